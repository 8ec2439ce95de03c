"""Logs of general harnesses, and how samples become responses."""

import json
import shutil

import pytest

import irt
from irt.io.archives import zipfile
from tests.support import DATA, cells, needs_data, noticed, refused, write, write_lines

TIME = "2025-01-02T03-04-05.678"


def lm_eval_row(doc_id, value, filter_="none", question="Why?"):
    fields = {"doc": {"question": question}, "target": "work #### 4", "filtered_resps": ["5"]}
    return {
        "doc_id": doc_id,
        "filter": filter_,
        "metrics": ["exact_match"],
        "exact_match": value,
    } | fields


def lm_eval_log(folder, rows, time=TIME):
    write_lines(folder / f"samples_my_task_{time}.jsonl", rows)


def inspect_log(values, **extra):
    samples = [
        {
            "id": k // 2,
            "epoch": k % 2 + 1,
            "input": f"Q{k // 2}",
            "target": "A",
            "scores": {"judge": {"value": value, "answer": "B"}} if value else {},
        }
        for k, value in enumerate(values)
    ]
    return {
        "version": 2,
        "status": "success",
        "eval": {"task": "quiz", "model": "lab/m"},
        **extra,
        "samples": samples,
    }


def test_lm_eval_joins_on_ids_and_names_the_model_without_its_path(tmp_path):
    lm_eval_log(tmp_path / "lab__a", [lm_eval_row(0, 1.0), lm_eval_row(1, 0.0)])
    lm_eval_log(tmp_path / "b", [lm_eval_row(1, 1.0)])
    write(tmp_path / f"b/results_{TIME}.json", {"model_name": "/home/someone/tuned"})
    matrix = irt.read_logs(tmp_path)
    assert cells(matrix) == {
        ("lab/a", "my_task/0"): 1,
        ("lab/a", "my_task/1"): 0,
        ("tuned", "my_task/1"): 1,
    }
    assert matrix.items.loc["my_task/0", ["text", "key"]].tolist() == ["Why?", "4"]
    assert set(matrix.responses["answer"]) == {"5"}


def test_checkpoints_of_one_model_are_separate_subjects(tmp_path):
    for step in ("step1", "step2"):
        lm_eval_log(tmp_path / step, [lm_eval_row(0, 1.0)])
        config = {"model_args": f"pretrained=lab/m,revision={step}"}
        write(tmp_path / step / f"results_{TIME}.json", {"model_name": "lab/m", "config": config})
    assert list(irt.read_logs(tmp_path).subjects.index) == ["lab/m@step1", "lab/m@step2"]


def test_an_inspect_manifest_and_a_scorer_of_labels_are_passed_over(tmp_path):
    log = inspect_log(["C"])
    log["samples"][0]["scores"]["kind"] = {"value": "refusal"}
    write(tmp_path / "log.json", log)
    write(tmp_path / "logs.json", {"log.json": inspect_log([])})
    assert cells(irt.read_logs(tmp_path)) == {("lab/m", "quiz/0"): 1}


def test_filters_are_a_choice_and_not_trials(tmp_path):
    lm_eval_log(tmp_path / "m", [lm_eval_row(0, 0.0, "strict"), lm_eval_row(0, 1.0, "flexible")])
    with refused('metric=.*"exact_match,flexible" or "exact_match,strict"'):
        irt.read_logs(tmp_path)
    assert irt.read_logs(tmp_path, metric="flexible").responses["response"].tolist() == [1]


def test_separate_runs_are_trials_but_a_copy_is_not(tmp_path):
    lm_eval_log(tmp_path / "a/m", [lm_eval_row(0, 1.0)])
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    lm_eval_log(tmp_path / "a/m", [lm_eval_row(0, 0.0)], TIME + "9")
    assert irt.read_logs(tmp_path).responses["trial"].tolist() == [1, 2]


def log_with_one_attempt_twice(folder, values, **fields):
    log = inspect_log(values)
    for sample in log["samples"]:
        sample |= {"epoch": 1} | fields
    return write(folder / "log.json", log)


def test_unnumbered_repeats_that_disagree_name_their_file_once(tmp_path):
    path = log_with_one_attempt_twice(tmp_path, ["C", "I"])
    with refused('lists "quiz/0" twice, with judge of 1 and 0.*a log of its own') as error:
        irt.read_logs(path)
    assert str(error.value).count("log.json") == 1


def test_a_trial_numbered_0_is_refused_with_its_file(tmp_path):
    with refused("log.json has a trial 0. Number trials from 1"):
        irt.read_logs(log_with_one_attempt_twice(tmp_path, ["C", "C"], epoch=0))


def test_one_attempt_id_with_two_scores_names_its_file_once(tmp_path):
    path = log_with_one_attempt_twice(tmp_path, ["C", "I"], uuid="u")
    with refused('^Two samples in .* score one attempt at "0" differently') as error:
        irt.read_logs(path)
    assert str(error.value).count("log.json") == 1


def test_unnumbered_repeats_that_agree_count_once(tmp_path):
    matrix = irt.read_logs(log_with_one_attempt_twice(tmp_path, ["C", "C"]))
    assert matrix.responses["trial"].tolist() == [1]


def test_shuffled_choices_take_the_letters_of_the_first_run(tmp_path):
    for model, choices, key, answer in (("a", "xyz", "A", "B"), ("b", "zxy", "B", "C")):
        log = inspect_log(["I"], eval={"task": "quiz", "model": model})
        [sample] = log["samples"]
        sample |= {"choices": list(choices), "target": key}
        sample["scores"]["judge"]["answer"] = answer
        write(tmp_path / f"{model}.json", log)
    matrix = irt.read_logs(tmp_path)
    assert matrix.items["key"].tolist() == ["A"]
    assert matrix.responses["answer"].tolist() == ["B", "B"]


def test_another_document_under_one_id_is_refused(tmp_path):
    lm_eval_log(tmp_path / "a", [lm_eval_row(0, 1.0)])
    lm_eval_log(tmp_path / "b", [lm_eval_row(0, 1.0, question="How?")])
    with refused("different questions"):
        irt.read_logs(tmp_path)


def test_choices_by_likelihood_become_letters(tmp_path):
    row = {"doc_id": 0, "doc": {"question": "Pick", "choices": ["x", "y"]}, "target": 0, "acc": 0.0}
    lm_eval_log(tmp_path / "m", [row | {"filtered_resps": [["-2.5", "False"], ["-1.5", "False"]]}])
    matrix = irt.read_logs(tmp_path)
    assert (matrix.items["key"].item(), matrix.responses["answer"].item()) == ("A", "B")


@pytest.mark.parametrize("method", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspect_epochs_are_trials_and_unscored_is_unobserved(tmp_path, method):
    log = inspect_log(["C", "I", "N", None])
    if method is None:
        write(tmp_path / "log.json", log)
    else:
        with zipfile.ZipFile(tmp_path / "log.eval", "w", method) as archive:
            for k, sample in enumerate(log.pop("samples")):
                archive.writestr(f"samples/{k}.json", json.dumps(sample))
            archive.writestr("header.json", json.dumps(log))
    with noticed("1 errored or unscored sample"):
        assert cells(irt.read_logs(tmp_path)) == {("lab/m", "quiz/0"): 0.5, ("lab/m", "quiz/1"): 0}


def test_a_value_that_is_no_score_is_not_passed_over(tmp_path):
    with refused('sample 0: judge is "refusal"'):
        irt.read_logs(write(tmp_path / "log.json", inspect_log(["C", "refusal"])))


def test_an_unfinished_run_needs_a_retry_or_a_decision(tmp_path):
    write(tmp_path / "first.json", inspect_log(["C"], status="cancelled"))
    with refused("first.json: this run of lab/m did not finish.*partial=True"):
        irt.read_logs(tmp_path)
    matrix = irt.read_logs(tmp_path, partial=True)
    assert matrix.benchmark.description == "Runs of lab/m did not finish."
    write(tmp_path / "retry.json", inspect_log(["C", "I"]))
    assert irt.read_logs(tmp_path).benchmark.description == ""


def test_runs_graded_by_different_keys_are_refused(tmp_path):
    for model, key in (("a", "A"), ("b", "B")):
        log = inspect_log(["C"], eval={"task": "quiz", "model": model})
        log["samples"][0]["target"] = key
        write(tmp_path / f"{model}.json", log)
    with refused('graded "quiz/0" by different keys.*comparable=True'):
        irt.read_logs(tmp_path)
    assert irt.read_logs(tmp_path, comparable=True).shape == (2, 1)


def test_a_log_must_name_its_task(tmp_path):
    write(tmp_path / "log.json", inspect_log(["C"], eval={"task": "", "model": "m"}))
    with refused("does not name its model and task"):
        irt.read_logs(tmp_path)


def test_partial_credit_is_a_score_unless_cut(tmp_path):
    write(tmp_path / "log.json", inspect_log(["P"]))
    assert irt.read_logs(tmp_path).responses["response"].tolist() == [0.5]
    assert irt.read_logs(tmp_path, threshold=1).responses[
        ["response", "score"]
    ].to_numpy().tolist() == [[0, 0.5]]


def test_a_stated_accuracy_that_disagrees_is_refused(tmp_path):
    results = {
        "completed_samples": 2,
        "scores": [{"name": "judge", "metrics": {"accuracy": {"value": 1}}}],
    }
    write(tmp_path / "log.json", inspect_log(["C", "I"], results=results))
    with refused("states 1.0000 for judge, but its samples give 0.5000"):
        irt.read_logs(tmp_path)


def test_helm_takes_exact_match_and_skips_perturbed_copies(tmp_path):
    stats = [
        {"name": {"name": name}, "mean": mean} for name, mean in (("f1", 0.3), ("exact_match", 1))
    ]
    entry = {"instance_id": "id1", "train_trial_index": 0, "stats": stats}
    write(
        tmp_path / "run/per_instance_stats.json",
        [entry, entry | {"perturbation": {"name": "typos"}}],
    )
    write(
        tmp_path / "run/run_spec.json",
        {"name": "quiz:model=lab_m,part=a", "adapter_spec": {"model": "lab/m"}},
    )
    references = [{"output": {"text": "yes"}, "tags": ["correct"]}]
    state = {
        "instance": {"id": "id1", "input": {"text": "So?"}, "references": references},
        "train_trial_index": 0,
    }
    write(
        tmp_path / "run/scenario_state.json",
        {"request_states": [state | {"result": {"completions": [{"text": " yes"}]}}]},
    )
    matrix = irt.read_logs(tmp_path)
    assert cells(matrix) == {("lab/m", "quiz:part=a/id1"): 1}
    assert [*matrix.items.iloc[0][["text", "key"]], matrix.responses["answer"].item()] == [
        "So?",
        "yes",
        "yes",
    ]


def test_every_eval_ever_leaves_errors_unobserved(tmp_path):
    row = {"model_id": "m", "evaluation_name": "quiz", "evaluation": {"is_correct": False}}
    write_lines(
        tmp_path / "x.jsonl", [row | {"sample_id": 1}, row | {"sample_id": 2, "error": "timeout"}]
    )
    assert cells(irt.read_logs(tmp_path)) == {("m", "quiz/1"): 0}


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("openai/gpt-4o", "openai/gpt-4o"),
        ("hf//data/me/m", "m"),
        ("C:\\me\\m", "m"),
        ("./out/m/checkpoint-50", "m/checkpoint-50"),
    ],
)
def test_only_local_paths_are_shortened(model, name, tmp_path):
    log = write(tmp_path / "log.json", inspect_log(["C"], eval={"task": "quiz", "model": model}))
    assert list(irt.read_logs(log).subjects.index) == [name]


@needs_data
def test_real_samples_that_were_cut_short_do_not_pass_for_their_run():
    with refused("states 0.7500 for exact_match,strict-match, but its samples give 0.3333"):
        irt.read_logs(DATA / "formats/lm_eval")
    assert len(irt.read_logs(DATA / "formats/lm_eval", ignore_totals=True).subjects) > 1


@needs_data
@pytest.mark.parametrize("folder", ["inspect_eval", "inspect_json", "helm", "every_eval_ever"])
def test_real_logs_agree_with_what_they_state(folder):
    assert len(irt.read_logs(DATA / "formats" / folder, threshold=1).subjects) > 1


@needs_data
def test_a_real_inspect_log_gives_its_own_accuracy():
    [log] = (DATA / "formats/inspect_eval").glob("2025-09-23*")
    assert irt.read_logs(log).responses["response"].mean() == 0.63


def test_a_named_file_that_is_no_log_stops_the_build(tmp_path):
    row = {"model_id": "a", "evaluation_name": "quiz", "sample_id": 1}
    (tmp_path / "a.jsonl").write_text(json.dumps(row | {"evaluation": {"is_correct": True}}))
    (tmp_path / "b.jsonl").write_text(json.dumps({"model": "b", "item": 1, "correct": True}))
    with refused("b.jsonl is not a log of a known harness"):
        irt.read_logs(tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    assert list(irt.read_logs(tmp_path).subjects.index) == ["a"]
