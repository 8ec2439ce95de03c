"""A log is known by all of its content, and its samples must give its own total."""

import json

import pytest

import irt
from tests.support import cells, noticed, refused, totals, write, write_lines
from tests.support.harnesses import LOGS, TIME, write_logs

PADDING = "x" * 2_000_000
LMMS = "m/20260102_030405"


def passes(folder, **options):
    [found] = totals(irt.read_logs(folder, **options)).values()
    return found


# Recognising


@pytest.mark.parametrize(
    "name",
    [
        "swebench",
        "terminal-bench",
        "harbor",
        "evalplus",
        "livecodebench",
        "tau-bench",
        "tau2-bench",
        "promptfoo",
        "opencompass",
    ],
)
def test_a_log_is_found_behind_a_long_first_field(tmp_path, name):
    path = write_logs(tmp_path, name)
    content = json.loads(path.read_text())
    if isinstance(content, list):
        content[0] = {"notes": PADDING} | content[0]
    else:
        content = {"notes": PADDING} | content
    write(path, content)
    assert passes(tmp_path) == (1, 2)


def test_an_inspect_log_is_found_with_its_keys_in_any_order(tmp_path):
    sample = {"id": 1, "epoch": 1, "input": PADDING, "scores": {"judge": {"value": "C"}}}
    log = {"samples": [sample], "eval": {"task": "quiz", "model": "m"}, "status": "success"}
    write(tmp_path / "log.json", log)
    assert passes(tmp_path) == (1, 1)


def test_a_file_that_only_holds_a_log_deep_inside_is_none(tmp_path):
    write_logs(tmp_path, "promptfoo")
    for name in ("terminal-bench", "tau-bench", "tau2-bench", "swebench", "harbor"):
        write(tmp_path / f"{name}.json", {"copied": next(iter(LOGS[name].values()))})
    assert passes(tmp_path) == (1, 2)


def test_a_log_that_is_cut_short_is_not_passed_over(tmp_path):
    write_logs(tmp_path, "promptfoo")
    path = write_logs(tmp_path, "terminal-bench")
    write(path, path.read_text()[:-5])
    with refused("results.json is not valid JSON"):
        irt.read_logs(tmp_path)


def test_a_result_that_ends_before_its_telling_keys_is_not_passed_over(tmp_path):
    path = write_logs(tmp_path, "harbor")
    write(path, path.read_text()[:12])
    with refused("result.json is not valid JSON"):
        irt.read_logs(tmp_path)


def test_settings_with_a_logs_keys_are_no_log(tmp_path):
    write_logs(tmp_path, "promptfoo")
    write(tmp_path / "config.json", {"model": "m", "task": "t", "eval": {"batch": 4}})
    assert passes(tmp_path) == (1, 2)


def test_json_lines_behind_a_heading_are_not_passed_over(tmp_path):
    write_lines(tmp_path / "a.jsonl", [{"task_id": 4, "is_solved": True}])
    write_lines(tmp_path / "b.jsonl", [{"run": "b"}, {"task_id": 4, "is_solved": True}])
    with refused("b.jsonl, line 1 lacks the field"):
        irt.read_apps(tmp_path)


# Totals


def inspect_log(folder, values, accuracy, **header):
    samples = [
        {"id": k, "epoch": 1, "input": f"Q{k}", "scores": value and {"judge": {"value": value}}}
        for k, value in enumerate(values)
    ]
    scores = [{"name": "judge", "metrics": {"accuracy": {"value": accuracy}}}]
    header |= {"status": "success", "results": {"total_samples": 4, "scores": scores}}
    write(
        folder / "log.json", header | {"eval": {"task": "quiz", "model": "m"}, "samples": samples}
    )


def test_unscored_samples_explain_a_total_only_if_they_give_it(tmp_path):
    inspect_log(tmp_path, ["C", "I", None, None], 0.5)
    assert passes(tmp_path) == (1, 2)
    inspect_log(tmp_path, ["C", "I", None, None], 0.25)
    with noticed("states 0.2500 .* counting 2 unscored samples as 0.*gives 0.5000"):
        assert passes(tmp_path) == (1, 2)
    inspect_log(tmp_path, ["C", "I", None, None], 0.75)
    with refused("states 0.7500 for judge, but its samples give 0.5000"):
        passes(tmp_path)


def test_a_log_that_lost_samples_is_refused(tmp_path):
    inspect_log(tmp_path, ["C", "C"], 0.5)
    with refused("Check that its 2 samples are all that were run.*ignore_totals=True"):
        passes(tmp_path)
    assert passes(tmp_path, ignore_totals=True) == (2, 2)
    inspect_log(tmp_path, ["C", "C"], 0.5, invalidated=True)
    assert passes(tmp_path) == (2, 2)


def harbor_total(mean):
    evals = {"m__adhoc": {"metrics": [{"max": 1}, {"mean": mean}]}}
    return "job/result.json", {"n_total_trials": 2, "stats": {"evals": evals}}


def evalscope_total(metric):
    def summary(mean):
        subsets = [{"name": "other", "score": 0.1}, {"name": "main", "score": mean}]
        return "reports/m/quiz.json", {"metrics": [metric | {"categories": [{"subsets": subsets}]}]}

    return summary


def lmms_total(mean):
    config = {"metric_list": [{"metric": "overall", "aggregation": "mean"}]}
    return f"{LMMS}_results.json", {
        "results": {"quiz": {"overall,none": mean}},
        "configs": {"quiz": config},
    }


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("harbor", harbor_total),
        ("evalscope", evalscope_total({"name": "mean_acc"})),
        ("evalscope", evalscope_total({"identity": {"name": "acc", "aggregation": "mean"}})),
        ("lmms-eval", lmms_total),
    ],
)
def test_a_total_beside_the_log_is_checked(tmp_path, name, summary):
    write_logs(tmp_path, name)
    path, content = summary(0.5)
    write(tmp_path / path, content)
    assert passes(tmp_path) == (1, 2)
    write(tmp_path / path, summary(0.25)[1])
    with refused("states 0.2500 .* give 0.5000"):
        passes(tmp_path)


def test_a_total_that_is_no_mean_is_explained_and_the_samples_are_counted(tmp_path):
    write_logs(tmp_path, "lmms-eval")
    summary = {"results": {"quiz": {"overall,none": 170}}, "n-samples": {"quiz": {"effective": 2}}}
    write(tmp_path / f"{LMMS}_results.json", summary)
    with noticed("total of 170 for overall, which need not be a plain mean.*0.5000"):
        passes(tmp_path)
    write(tmp_path / f"{LMMS}_results.json", summary | {"n-samples": {"quiz": {"effective": 3}}})
    with refused("has 2 of its run's 3 samples"):
        passes(tmp_path)


def test_what_a_summary_has_and_no_log_does_is_named(tmp_path):
    write_logs(tmp_path, "evalscope")
    path, content = evalscope_total({"name": "mean_acc"})(0.5)
    write(tmp_path / path, content)
    with noticed("Found no log of quiz_other"):
        passes(tmp_path)


def test_an_unfinished_job_is_taken_only_on_request(tmp_path):
    write_logs(tmp_path, "harbor")
    write(tmp_path / "job/result.json", {"n_total_trials": 9, "finished_at": None})
    with refused("did not finish.*partial=True"):
        passes(tmp_path)
    assert passes(tmp_path, partial=True) == (1, 2)


def test_an_empty_file_is_not_taken_for_a_summary(tmp_path):
    write_logs(tmp_path, "harbor")
    write(tmp_path / "log.json", "")
    with noticed("log.json: it is empty"):
        passes(tmp_path)
    write(tmp_path / "job/c__1/result.json", "")
    with refused("c__1.result.json is empty"):
        passes(tmp_path)


def test_an_empty_report_on_an_instance_is_a_failure(tmp_path):
    write(tmp_path / "run/m/a__b-1/report.json", {"a__b-1": {"patch_exists": 1, "resolved": True}})
    write(tmp_path / "run/m/a__b-2/report.json", "")
    write(tmp_path / "run/m/a__b-3/patch.diff", "")
    assert passes(tmp_path) == (1, 3)


def test_chosen_trials_of_a_job_are_not_held_to_its_total(tmp_path):
    write_logs(tmp_path, "harbor")
    path, content = harbor_total(0.5)
    write(tmp_path / path, content)
    assert passes(tmp_path / "job/a__1") == (1, 1)


def test_helm_is_held_to_the_total_of_each_split(tmp_path):
    def stat(split, mean):
        return {"name": {"name": "exact_match", "split": split}, "count": 1, "mean": mean}

    entries = [
        {"instance_id": k, "train_trial_index": 0, "stats": [stat(split, score)]}
        for k, (split, score) in enumerate([("test", 1), ("test", 0), ("valid", 1)])
    ]
    write(tmp_path / "run_spec.json", {"name": "quiz", "adapter_spec": {"model": "m"}})
    write(tmp_path / "stats.json", [stat("test", 0.5), stat("valid", 1)])
    write(tmp_path / "per_instance_stats.json", entries)
    assert passes(tmp_path) == (2, 3)
    write(tmp_path / "per_instance_stats.json", entries[::2])
    with refused("states 0.7500 .* give 1.0000"):
        passes(tmp_path)


# OpenCompass


def opencompass(folder, questions, answers, **total):
    details = {
        str(k): {"prompt": question, "predictions": answer, "references": "A"}
        for k, (question, answer) in enumerate(zip(questions, answers, strict=True))
    }
    write(folder / "results/m/quiz.json", total | {"details": {"type": "GEN"} | details})


@pytest.mark.parametrize(
    ("questions", "accuracy", "expected"),
    [
        ("pqpq", 50, [1, 0.5]),  # The total is the last round's.
        ("ppqq", 75, [1, 0.5]),
        ("ppqr", 75, [1, 1, 1, 0]),
    ],
)
def test_a_repeated_data_set_gives_trials(tmp_path, questions, accuracy, expected):
    opencompass(tmp_path, questions, "AAAB", accuracy=accuracy)
    assert cells(irt.read_logs(tmp_path)) == {("m", f"quiz/{k}"): y for k, y in enumerate(expected)}


def test_copies_of_a_task_are_trials_and_are_held_to_pass_at_one(tmp_path):
    details = [{"task_id": [task], "is_correct": [k < 3]} for k, task in enumerate("aabb")]
    write(tmp_path / "results/m/code.json", {"code_pass@1": 75.0, "details": details})
    assert cells(irt.read_logs(tmp_path)) == {("m", "code/0"): 1, ("m", "code/1"): 0.5}
    write(tmp_path / "results/m/code.json", {"code_pass@1": 25.0, "details": details})
    with refused("states 0.2500"):
        passes(tmp_path)


def test_no_option_makes_up_verdicts(tmp_path):
    opencompass(tmp_path, "pq", ["A. tea", "B"], accuracy=50)
    with refused("no verdicts.*accuracy of 50.0, but 0 of its 2 answers equal their key"):
        passes(tmp_path, ignore_totals=True)


# lmms-eval


def lmms(folder, metrics):
    rows = [{"doc_id": k, "filtered_resps": "Hm."} | row for k, row in enumerate(metrics)]
    write_lines(folder / f"{LMMS}_samples_quiz.jsonl", rows)


def test_both_parts_of_mme_are_read_with_each_picture_as_a_group(tmp_path):
    parts = ["mme_perception_score", "mme_cognition_score"]
    lmms(tmp_path, [{parts[k // 2]: {"question_id": k // 2, "score": k > 0}} for k in range(4)])
    assert irt.read_logs(tmp_path).items["group"].tolist() == ["quiz/0"] * 2 + ["quiz/1"] * 2
    for metric in ([], parts, "mme_cognition_score+mme_perception_score"):
        assert passes(tmp_path, metric=metric) == (3, 4)
    assert passes(tmp_path, metric=parts[0]) == (1, 2)


@pytest.mark.parametrize(
    ("kind", "key", "parsed", "is_right"),
    [
        ("multiple-choice", "B", ["A", "B"], True),
        ("multiple-choice", "B", ["A"], False),
        ("open", "1,000.004", [["about", 1000.0]], True),
        ("open", "12", [["12 or 13"]], False),
        ("open", "Tea", [["green tea"]], True),
        ("open", "a", [["tea"]], False),
        ("open", ["x", "a"], [[" a", "a "]], True),
    ],
)
def test_mmmu_is_judged_by_its_own_rule(tmp_path, kind, key, parsed, is_right):
    details = {"question_type": kind, "answer": key, "parsed_pred": parsed}
    lmms(tmp_path, [{"mmmu_acc": details, "mmmu_acc_pass_at_k": details, "submission": {"a": 1}}])
    write(
        tmp_path / f"{LMMS}_results.json", {"results": {"quiz": {"mmmu_acc,none": int(is_right)}}}
    )
    assert passes(tmp_path) == (is_right, 1)


def test_mathvista_has_no_verdict_where_the_answer_is_withheld(tmp_path):
    details = [{"answer": key, "true_false": key == "7"} for key in ("7", "8", None)]
    lmms(tmp_path, [{"llm_as_judge_eval": each, "submission": each} for each in details])
    assert passes(tmp_path) == (1, 2)


# lm-eval 0.5


def lm_eval(folder, rows):
    rows = [{"doc_id": k, "doc": {"question": f"Q{k}"}} | row for k, row in enumerate(rows)]
    write_lines(folder / f"m/samples_quiz_{TIME}.jsonl", rows)


def test_choices_with_lists_of_repeats_give_their_answers(tmp_path):
    replies = [[["-4.0", "False"]], [["-0.5", "True"]]]
    lm_eval(tmp_path, [{"target": "1", "filtered_resps": replies, "metrics": ["acc"], "acc": 1}])
    matrix = irt.read_logs(tmp_path)
    assert (matrix.responses["answer"].item(), matrix.items["key"].item()) == ("B", "B")


def test_repeats_are_trials_with_their_own_answers(tmp_path):
    row = {
        "filtered_resps": [["4", "5", "6", "4"]],
        "metrics": ["pass@1(em)", "pass@4(em)"],
        "pass@1(em)": 0.5,
        "pass@4(em)": 1,
        "scores_per_repeat": {"em": [1, 0, 0, 1]},
    }
    lm_eval(tmp_path, [row])
    responses = irt.read_logs(tmp_path).responses
    assert responses["response"].tolist() == [1, 0, 0, 1]
    assert responses["answer"].tolist() == ["4", "5", "6", "4"]
    summed_up = irt.read_logs(tmp_path, metric="pass@4(em)")
    assert (totals(summed_up), list(summed_up.notices)) == ({"m": (1, 1)}, [])

    write(tmp_path / f"m/results_{TIME}.json", {"results": {"quiz": {"pass@1(em),none": 0.25}}})
    with refused("states 0.2500 for em"):
        passes(tmp_path)


# SWE-bench


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "no test results could be read"),
        (
            {"infra_failure_reason": "out of memory"},
            "no test results could be read (out of memory)",
        ),
        ({"patch_exists": False}, "no patch"),
    ],
)
def test_a_report_without_test_results_does_not_blame_the_patch(tmp_path, fields, reason):
    report = {"patch_exists": True, "patch_successfully_applied": False, "resolved": False}
    write(tmp_path / "run/m/a__b-1/report.json", {"a__b-1": report | fields})
    assert irt.read_logs(tmp_path).responses["reason"].item() == reason
