"""Logs of code and agent benchmarks, and what makes runs one subject or two."""

import json
from functools import reduce
from operator import getitem

import pandas as pd
import pytest

import irt
from irt import limits
from tests.readers.test_logs import TIME, inspect_log, lm_eval_row
from tests.support import (
    DATA,
    assert_same,
    needs_data,
    noticed,
    refused,
    totals,
    write,
    write_lines,
)
from tests.support.harnesses import LOGS, write_logs


@pytest.mark.parametrize("name", LOGS)
def test_each_gives_its_total_by_any_way_in(name, tmp_path):
    write_logs(tmp_path, name)
    matrix = irt.read_logs(tmp_path)
    assert totals(matrix) == {"m": (1, 2)}
    assert not matrix.notices
    assert_same(irt.read(tmp_path), matrix)


@pytest.mark.parametrize("name", sorted(set(LOGS) - {"harbor"}))
def test_a_log_given_as_a_table_is_recognised(name, tmp_path):
    assert totals(irt.read_table(write_logs(tmp_path, name))) == {"m": (1, 2)}


@pytest.mark.parametrize("name", LOGS)
def test_each_keeps_to_the_limits(name, tmp_path, monkeypatch):
    write_logs(tmp_path, name)
    for limit in ("JSON_BYTES", "LINE_BYTES", "TABLE_BYTES"):
        monkeypatch.setattr(limits, limit, 8)
    with refused("limit"):
        irt.read_logs(tmp_path)


@pytest.mark.parametrize("name", LOGS)
def test_a_git_lfs_pointer_is_named(name, tmp_path):
    pointer = write(write_logs(tmp_path, name), "version https://git-lfs.github.com/spec/v1\n")
    for read in (lambda: irt.read_logs(tmp_path), lambda: irt.read(pointer)):
        with refused("is a Git LFS pointer"):
            read()


@pytest.mark.parametrize(
    ("name", "keys", "field"),
    [
        ("tau-bench", [], "reward"),
        ("tau2-bench", ["simulations"], "task_id"),
        ("terminal-bench", ["results"], "is_resolved"),
        ("livecodebench", [], "graded_list"),
        ("promptfoo", ["results", "results"], "success"),
    ],
)
def test_a_faulty_record_is_named(name, keys, field, tmp_path):
    write_logs(tmp_path, name)
    path = tmp_path / next(iter(LOGS[name]))
    content = json.loads(path.read_text())
    del reduce(getitem, keys, content)[1][field]
    write(path, content)
    with refused(f"record 2 lacks the field '{field}'"):
        irt.read_logs(tmp_path)


def test_columns_are_kept(tmp_path):
    for name in ("terminal-bench", "harbor", "livecodebench"):
        write_logs(tmp_path / name, name)
    assert list(irt.read(tmp_path / "terminal-bench").responses["reason"].dropna()) == ["crash"]
    assert irt.read(tmp_path / "harbor").responses["cost"].sum() == 1
    assert irt.read(tmp_path / "livecodebench").benchmark.tier_order == ("easy", "hard")


def test_a_stated_total_is_checked(tmp_path):
    path = write_logs(tmp_path, "terminal-bench")
    write(path, json.loads(path.read_text()) | {"accuracy": 0.25})
    with refused("states 0.2500 for resolved, but its samples give 0.5000.*ignore_totals="):
        irt.read_logs(path)
    assert totals(irt.read_logs(path, ignore_totals=True)) == {"m": (1, 2)}


def test_a_total_over_attempts_or_one_that_is_no_mean_is_explained(tmp_path):
    outcomes = (("a", True), ("a", True), ("b", False))
    results = [{"task_id": task, "trial_name": "", "is_resolved": y} for task, y in outcomes]
    path = write(tmp_path / "m/1/results.json", {"accuracy": 2 / 3, "results": results})
    assert totals(irt.read_logs(path)) == {"m": (2, 3)}

    rows = [lm_eval_row(k, float(k > 0)) for k in range(3)]
    path = write_lines(tmp_path / f"n/samples_t_{TIME}.jsonl", rows)
    summary = {
        "results": {"t": {"exact_match,none": 1.0}},
        "n-samples": {"t": {"effective": 3}},
        "configs": {"t": {"metric_list": [{"metric": "exact_match", "aggregation": "median"}]}},
    }
    write(tmp_path / f"n/results_{TIME}.json", summary)
    assert totals(irt.read_logs(path)) == {"n": (2, 3)}


def test_a_list_of_passes_needs_all_ids(tmp_path):
    write(tmp_path / "m/results/results.json", {"no_generation": ["b"], "resolved": ["a"]})
    with refused("lists only the passes.*all_ids="):
        irt.read_logs(tmp_path)
    assert totals(irt.read_logs(tmp_path, all_ids=write(tmp_path / "ids", "a\nb\nc"))) == {
        "m": (1, 3)
    }
    with refused("list of all lacks: a"):
        irt.read_logs(tmp_path, all_ids=write(tmp_path / "ids", "b\nc"))


def test_reports_alone_lack_the_crashes(tmp_path):
    write(tmp_path / "m/a/report.json", {"a": {"patch_exists": True, "resolved": True}})
    with noticed("leave out any empty ones.*all_ids="):
        assert "totals of m are over the patches" in irt.read_logs(tmp_path).benchmark.description
    assert totals(irt.read_logs(tmp_path, all_ids=write(tmp_path / "ids", "a\nb"))) == {"m": (1, 2)}


def passing_report(folder, instance):
    report = {instance: {"patch_exists": True, "resolved": True}}
    return write(folder / instance / "report.json", report)


def test_a_patch_that_left_no_report_is_a_failure(tmp_path):
    first = passing_report(tmp_path / "m", "a")
    passing_report(tmp_path / "m", "b")
    write(tmp_path / "m/c/patch.diff", "")
    assert totals(irt.read_logs(tmp_path)) == {"m": (2, 3)}
    assert totals(irt.read_logs(first)) == {"m": (1, 1)}


def test_each_run_fails_the_instances_that_it_has_no_report_on(tmp_path):
    for run, instances in (("first", "ab"), ("second", "a")):
        for instance in instances:
            passing_report(tmp_path / "runs" / run / "m", instance)
    with refused("second/m has no report on 1 item that other runs have.*all_ids="):
        irt.read_logs(tmp_path / "runs")
    matrix = irt.read_logs(tmp_path / "runs", all_ids=write(tmp_path / "ids", "a\nb\nc"))
    assert totals(matrix) == {"m": (3, 6)}


def test_a_list_of_all_ids_is_not_ignored(tmp_path):
    log = write_logs(tmp_path, "terminal-bench")
    assert totals(irt.read_logs(log, all_ids=write(tmp_path / "ids", "a\nb"))) == {"m": (1, 2)}
    with refused("c were not run"):
        irt.read_logs(log, all_ids=write(tmp_path / "ids", "a\nb\nc"))


def test_runs_of_unknown_domains_are_not_joined_blindly(tmp_path):
    episodes = LOGS["tau-bench"]["m-airline.json"]
    assert totals(irt.read_logs(write(tmp_path / "runs/a.json", episodes))) == {"a": (1, 2)}
    write(tmp_path / "runs/b.json", episodes)
    with refused("does not name its domain"):
        irt.read_logs(tmp_path / "runs")


def test_two_regrades_of_one_trial_must_agree(tmp_path):
    def regrade(name, reward):
        trial = LOGS["harbor"]["job/a__1/result.json"] | {
            "id": name,
            "verifier_result": {"rewards": {"reward": reward}},
            "config": {"source_trial": {"trial_id": "a"}},
        }
        write(tmp_path / name / "result.json", trial)

    write_logs(tmp_path, "harbor")
    regrade("again", 0)
    regrade("once more", 0)
    assert totals(irt.read_logs(tmp_path)) == {"m": (0, 2)}
    regrade("once more", 1)
    with refused("regrade one trial differently"):
        irt.read_logs(tmp_path)


def test_bfcl_without_its_results_is_not_told_to_drop_its_totals(tmp_path):
    score = write_logs(tmp_path, "bfcl")
    (tmp_path / "result").rename(tmp_path / "elsewhere")
    with refused("lists only failures"):
        irt.read(score)


def test_inspects_retries_invalidations_and_scored_errors(tmp_path):
    log = inspect_log(["C", "I", "C"])
    for k, sample in enumerate(log["samples"]):
        sample["uuid"] = f"u{k}"
    log["samples"][1]["error"], log["samples"][2]["invalidation"] = {"message": "x"}, {"by": "me"}
    write(tmp_path / "first.json", log | {"status": "error"})
    write(tmp_path / "retry.json", log)
    assert list(totals(irt.read_logs(tmp_path)).values()) == [(1, 2)]


def test_settings_part_subjects_only_where_they_differ(tmp_path):
    def subjects(*runs):
        for k, (task, config) in enumerate(runs):
            log = inspect_log(["C"])
            log["eval"] |= {"model": "m", "task": task}
            write(tmp_path / f"{k}.json", log | {"plan": {"config": config}})
        return list(irt.read_logs(tmp_path).subjects.index)

    assert subjects(("a", {"max_tokens": 5}), ("b", {"max_tokens": 9})) == ["m"]
    assert subjects(("a", {"max_connections": 5}), ("a", {})) == ["m"]
    assert subjects(("a", {"temperature": 1}), ("a", {})) == ["m", "m@temperature=1"]
    assert subjects(("a", {"reasoning_effort": "low"}), ("b", {})) == [
        "m",
        "m@reasoning_effort=low",
    ]


def test_questions_that_differ_only_in_their_picture(tmp_path):
    log = inspect_log(["C", "I"])
    for k, sample in enumerate(log["samples"]):
        content = [
            {"type": "text", "text": "What is this?"},
            {"type": "image", "image": f"data:{k}"},
        ]
        sample |= {"id": k, "input": [{"role": "user", "content": content}]}
    assert irt.read_logs(write(tmp_path / "log.json", log)).items["text"].nunique() == 2


def test_lm_evals_output_file_and_quantisation(tmp_path):
    for name, arguments in (("1", "pretrained=m"), ("2", "pretrained=m,load_in_4bit=True")):
        write_lines(tmp_path / f"samples_t_{TIME}{name}.jsonl", [lm_eval_row(0, 1.0)])
        write(
            tmp_path / f"a_{TIME}{name}.json",
            {"model_name": "m", "config": {"model_args": arguments}},
        )
    assert list(irt.read_logs(tmp_path).subjects.index) == ["m", "m@load_in_4bit=True"]


def test_two_documents_under_one_id_in_one_file(tmp_path):
    rows = [lm_eval_row(0, 1.0), lm_eval_row(0, 1.0) | {"doc": {"question": "another"}}]
    with refused("two different documents"):
        irt.read_logs(write_lines(tmp_path / f"samples_t_{TIME}.jsonl", rows))


def test_helms_settings_and_main_metric(tmp_path):
    figures = {"exact_match": 0, "final_number_exact_match": 1}
    stats = [{"name": {"name": name}, "mean": mean} for name, mean in figures.items()]
    for model, rest in (("a", ""), ("b", ",stop=none")):
        spec = {"name": f"gsm:model={model}{rest}", "adapter_spec": {"model": model}}
        write(tmp_path / model / "run_spec.json", spec)
        entry = {"instance_id": "id1", "train_trial_index": 0, "stats": stats}
        write(tmp_path / model / "per_instance_stats.json", [entry])
    assert irt.read_logs(tmp_path).wide().to_dict() == {"gsm/id1": {"a": 1, "b": 1}}


def test_every_eval_evers_score_on_a_scale_of_its_own(tmp_path):
    row = {"model_id": "m", "evaluation_name": "t", "sample_id": 1}
    path = write_lines(
        tmp_path / "x.jsonl", [row | {"evaluation": {"score": 3, "is_correct": True}}]
    )
    with refused("max_score="):
        irt.read_logs(path)
    found = irt.read_logs(path, max_score=10, threshold=7).responses
    assert found[["response", "score"]].to_numpy().tolist() == [[0, 0.3]]


def test_measurement_dbs_interactors_direction_and_licence(tmp_path):
    tables = {
        "responses": {
            "subject_id": "s",
            "item_id": "q",
            "trial": 1,
            "interactors": ["x", "y"],
            "response": 0,
        },
        "subjects": {"subject_id": ["s"]},
        "items": {"item_id": ["q"]},
        "benchmarks": {"license": ["mit"], "response_scale": [{"direction": "lower_is_better"}]},
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_parquet(tmp_path / f"{name}.parquet")
    matrix = irt.read(tmp_path)
    assert (totals(matrix), matrix.benchmark.licence) == ({"s": (2, 2)}, "mit")


@needs_data
@pytest.mark.parametrize(
    "folder",
    [
        "bfcl",
        "bigcodebench",
        "livecodebench",
        "promptfoo",
        "swebench_experiments",
        "terminal_bench",
    ],
)
def test_real_files_agree_with_their_stated_totals(folder):
    assert not irt.read_logs(DATA / "formats" / folder).notices
