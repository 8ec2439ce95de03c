"""The tests inside items: read, carried through every change, audited and dropped."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from irt.present.subjects.failures import lone_failures_table
from irt.readers.account import recording
from tests.support import matrix_of, noticed, refused, write, write_lines
from tests.support.kinds import KINDS, benchmark

ABILITY = np.linspace(-1.5, 1.5, 12)
T, F = True, False


def apps(folder, runs, **options):
    """`runs` gives each subject's one sample for each problem."""
    for name, samples in runs.items():
        write(folder / name / "all_results.json", {k: [one] for k, one in enumerate(samples, 20)})
    return irt.read_apps(folder, split="train", **options)


def passes(matrix):
    return matrix.tests.groupby(["subject", "item"], observed=True)["passed"].agg(list).to_dict()


def assert_agrees(matrix):
    """The tests are those of exactly these attempts."""
    found = matrix.tests.groupby(["subject", "item", "trial"], observed=True)["passed"]
    own = matrix.responses.dropna(subset="score")
    assert found.mean().to_dict() == own.set_index(["subject", "item", "trial"])["score"].to_dict()


def test_only_a_whole_list_is_taken_for_tests(tmp_path):
    runs = {"a": [[T, F, -1], [T, T]], "b": [[-2], [-2, -2]], "c": [[F], [T, F]], "d": [[T], [F]]}
    with recording() as account:
        matrix = apps(tmp_path, runs)
    assert any(remark.startswith("1 attempt kept with only") for remark in account.remarks)
    assert passes(matrix) == {
        ("a", "train/0020"): [T, F, F],
        ("a", "train/0021"): [T, T],
        ("c", "train/0021"): [T, F],
    }
    by_test = matrix.on_tests()
    assert by_test.wide().loc["b"].tolist() == [0] * 5  # What did not compile passes no test.
    assert list(by_test.items["group"]) == ["train/0020"] * 3 + ["train/0021"] * 2
    assert list(irt.simulate(2, 2).tests) == ["subject", "item", "trial", "test", "passed"]
    with refused("each test's outcome"):
        irt.simulate(2, 2).on_tests()


def test_lists_that_stop_at_the_first_failure_invent_no_faulty_test(tmp_path):
    matrix = apps(tmp_path, {name: [[T, T, T, T, F]] * 12 for name in "abcd"})
    assert matrix.tests.empty


def test_lists_that_stop_at_the_first_failure_give_no_share_of_tests_passed(tmp_path):
    runs = {"cut": [[T, F]] * 12, "whole": [[T, F, T, F]] * 12}
    scores = apps(tmp_path, runs).responses.groupby("subject", observed=True)["score"].mean()
    assert scores.dropna().to_dict() == {"whole": 0.5}


def test_tests_follow_their_attempts_through_every_change(tmp_path):
    matrix = KINDS["tests"](ABILITY, 0)
    halves = [
        matrix.where(subject=matrix.subjects.index[part]) for part in (slice(7), slice(5, 12))
    ]
    suite = irt.merge(matrix, benchmark(ABILITY, 0, "other"), suite=True)
    dropped = irt.revise(matrix, pd.DataFrame({"item": ["q03"], "verdict": "drop"}))
    for changed in (
        matrix.where(topic="law", response=0),
        matrix.rename({"s00": "z", "s11": "a"}),
        matrix.pool("llm").without(["q05"]),
        irt.merge(halves[::-1]),
        suite.pool("scaffold"),
        suite.where(benchmark="quiz"),
        dropped,
        pickle.loads(pickle.dumps(matrix.pool("llm"))),
    ):
        assert_agrees(changed)
        changed.save(path := tmp_path / str(id(changed)))
        assert_agrees(irt.read(path))
    assert len(matrix.on_scores().tests) == len(matrix.tests)
    assert suite.on_tests().shape == (12, 360)


def test_a_command_that_needs_no_tests_does_not_read_them(cli):
    KINDS["tests"](ABILITY, 0).save("m")
    write(Path("m/tests.parquet"), "damaged")
    cli("rank", "m", "--pool", "llm", "--where", "topic=law")
    assert "tests.parquet is damaged" in cli("rank", "m", "--tests", status=2).err


def test_a_table_with_a_row_for_each_test(tmp_path):
    rows = "a,q,1,1,\na,q,2,0,slow\nb,q,2,1,\nb,q,1,1,\nc,q,1,1,\nc,q,2,,\n"
    matrix = irt.read_table(
        write(tmp_path / "t.csv", f"model,item,check,passed,reason\n{rows}"), test_column="check"
    )
    assert matrix.responses[["response", "score"]].to_numpy().tolist() == [[0, 0.5], [1, 1]]
    assert matrix.on_tests().responses["reason"].dropna().tolist() == ["slow"]
    with refused("two results on test"):
        irt.read_table(
            write(tmp_path / "u.csv", "model,item,trial,t,passed\na,q,1,x,1\na,q,1,x,0"),
            test_column="t",
        )


def test_logs_that_have_tests(tmp_path):
    status = {
        "FAIL_TO_PASS": {"success": ["new"], "failure": []},
        "PASS_TO_PASS": {"success": [], "failure": ["old"]},
        "FAIL_TO_FAIL": {"success": [], "failure": ["never"]},
    }
    report = {"x__y-1": {"patch_exists": T, "resolved": F, "tests_status": status}}
    older = {
        "base": [["success", [1, 1]], ["failed", [0]]],
        "plus": [["failed", [0]], ["failed", []]],
    }
    newer = [{"base_status": "pass", "plus_status": "fail", "plus_fail_tests": [[7]]}]
    trials = [
        {"task_id": task, "trial_name": "t", "is_resolved": F, "parser_results": results}
        for task, results in (
            ("x", {"a": "passed", "b - Error": "failed"}),
            ("y", {"t.py": "failed"}),
        )
    ]
    for name, content, metric, expected in (
        ("run/m/x__y-1/report.json", report, (), {"new": T, "old": F}),
        ("old_eval_results.json", {"eval": {"H/0": older}}, "base", {"base/1": T, "base/2": T}),
        ("new_eval_results.json", {"eval": {"H/0": newer}}, (), {"base": T, "plus": F}),
        ("agent/run/results.json", {"results": trials}, (), {"a": T, "b": F}),
    ):
        tests = irt.read_logs(write(tmp_path / name, content), metric=metric).tests
        assert list(zip(tests["test"], tests["passed"], strict=True)) == list(expected.items())


def test_a_requirements_words_stay_out_of_all_that_is_shared(cli):
    def requirement(k):
        return {"requirement": f"secret wording {k}", "trace": "secret trace"}

    for agent, n_passed in zip("abcde", (4, 3, 3, 3, 3), strict=True):
        tasks = {
            f"abc123{k}_1": {
                "success": n == 4,
                "passes": list(map(requirement, range(n))),
                "failures": list(map(requirement, range(n, 4))),
            }
            for k, n in enumerate([3, *[n_passed] * 4])
        }
        write(Path(f"runs/{agent}/evaluations/dev.json"), {"individual": tasks})
    cli("build", "appworld", "runs", "-o", "m")
    assert "secret wording 3" in " ".join(cli("audit", "m", "--include-protected").out.split())
    assert "secret" not in cli("audit", "m").out
    cli("report", "m", "-o", "by-default/report.html")
    comment = cli("compare", "m", "a", "b", "--format", "markdown").out
    digest = irt.audit(irt.read("m"))["suspect_tests"].iloc[0][0]
    assert f"One cause explains 4 of 4 newly failed: test {digest}." in comment
    cli("publish", "m", "lab/quiz", "--dry-run", "hub")
    cli("publish", "m", "lab/quiz", "--tests", "--dry-run", "by-test")
    tables = [pd.read_parquet(path).to_csv() for path in Path().glob("[hb]*/*.parquet")]
    pages = [path.read_text() for path in Path().glob("[hb]*/*.[mh][dt]*")]
    assert "secret" not in "".join([comment, *tables, *pages])
    assert len(irt.read("hub").tests) == 100


def test_an_attempts_only_test_is_no_cause_of_its_failure(cli):
    for agent, passed in (("a", True), ("b", False)):
        only = [{"requirement": "the task is done"}]
        task = {"success": passed, "passes": only * passed, "failures": only * (not passed)}
        tasks = {f"abc123{k}_1": task for k in range(6)}
        write(Path(f"runs/{agent}/evaluations/dev.json"), {"individual": tasks})
    cli("build", "appworld", "runs", "-o", "m")
    comment = cli("compare", "m", "a", "b", "--format", "markdown").out
    assert "abc1230" in comment
    assert "One cause" not in comment


def test_another_benchmarks_statuses_give_no_cause(cli):
    rows = "".join(
        f"{model},q{k},check{k}{j},{int(model == 'a')}\n"
        for model in "ab"
        for k in range(6)
        for j in range(2)
    )
    write(Path("tests.csv"), "model,item,test,passed\n" + rows)
    write(Path("code.csv"), "model,item,passed,status\na,x,1,passed\nb,x,1,passed\n")
    cli("build", "table", "tests.csv", "--test-column", "test", "-o", "alone")
    cli("merge", "alone", "code.csv", "--suite", "-o", "suite")
    for name in ("alone", "suite"):
        comment = cli("compare", name, "a", "b", "--format", "markdown").out
        assert "check00" in comment
        assert "One cause" not in comment


def test_a_hard_benchmark_has_no_suspects_and_says_so_first(cli):
    random = np.random.default_rng(1)
    ability = random.normal(size=(16, 1))
    hard, easy = (
        random.random((16, 400)) < expit(ability - random.normal(mean, 1.5, 400))
        for mean in (2.5, -2)
    )
    easy[:, :40] = False
    matrix_of(hard).save("m")
    answer, explanation = cli("audit", "m").out.split("This benchmark is simply hard")
    assert answer.startswith("There is no evidence of a flaw")
    assert "add reference solutions" in " ".join(explanation.split())
    assert set(irt.audit(matrix_of(hard))["assessment"]) == {"hard", "fine"}
    assert set(irt.audit(matrix_of(easy)).sort_index()["assessment"][:40]) == {"suspect"}
    cli("review", "m", "--sheet", 30, "-o", "sheet.csv")
    assert set(irt.audit(matrix_of(hard)).loc[pd.read_csv("sheet.csv")["item"], "assessment"]) == {
        "hard"
    }


@pytest.fixture
def faulty(tmp_path):
    """Test 3 of the first problem is wrong. The second has a hard test, which one passes."""
    near, far = [T, T, F, T, T], [F, T, F, -1, T]
    runs = {name: [near, near, [T] * 5] for name in "abcd"}
    runs |= {"e": [far, [T] * 5, near], "f": [[-2], far, far]}
    tests = json.dumps({"inputs": list("12345"), "outputs": list("vwxyz")})
    problems = [{"id": k, "question": f"Do {k}.", "input_output": tests} for k in (20, 21, 22)]
    return apps(tmp_path / "runs", runs, problems=write_lines(tmp_path / "train.jsonl", problems))


def test_a_faulty_test_is_named_and_shown(faulty):
    audited = irt.audit(faulty)
    assert audited["suspect_tests"].sort_index().tolist() == [["3"], [], []]
    assert audited["reason"].iloc[0] == (
        'All 4 attempts that pass the other 4 tests fail test 3. Test 3 has the input "3" and '
        'expects "x".'
    )
    assert "12 of the 15 tests in 3 items" in irt.audit_summary(faulty).loc["tests", "finding"]


def test_dropping_a_test_grades_again_and_holds_for_later_runs(faulty, tmp_path):
    verdicts = write(tmp_path / "v.csv", "item,Test,verdict\ntrain/0020,3,drop\n")
    irt.revise(faulty, verdicts).save(tmp_path / "v2")
    revised = irt.read(tmp_path / "v2")
    own = revised.where(item="train/0020").responses
    assert own["response"].tolist() == [1, 1, 1, 1, 0, 0]
    assert own["score"].tolist() == [1, 1, 1, 1, 0.5, 0]
    assert own["status"].tolist() == ["passed"] * 4 + ["wrong answer", "compile error"]
    assert revised.errata[["item", "test"]].to_numpy().tolist() == [["train/0020", "3"]]
    with refused("no new verdict"):
        irt.revise(revised, verdicts)
    assert irt.audit(faulty, verdicts=verdicts).loc["train/0020", "assessment"] == "suspect"
    assert irt.audit(revised, verdicts=verdicts).loc["train/0020", "assessment"] == "fine"
    later = apps(tmp_path / "later", {"g": [[T, T, F, T, T]] * 3})
    assert irt.merge(revised, later).wide().loc["g"].tolist() == [1, 0, 0]
    overall = irt.ResponseMatrix.from_long(
        pd.DataFrame({"subject": "h", "item": ["train/0020", "train/0021"], "response": 0})
    )
    with noticed("no result for each test"):
        assert irt.merge(revised, overall).wide().loc["h"].count() == 1
    for test, cause in (("9", "has no test"), ("1|2|3|4|5", "with no test")):
        with refused(cause):
            irt.revise(
                faulty, pd.DataFrame({"item": ["train/0020"], "verdict": "drop", "test": test})
            )


def test_a_failure_on_nothing_but_dropped_tests_becomes_unobserved(tmp_path):
    failed = {"second": "failed", "third": "failed"}
    for agent, results in {"a": {"first": "passed", **failed}, "b": failed}.items():
        trials = [
            {"task_id": "q", "trial_name": "t", "is_resolved": F, "parser_results": results},
            {"task_id": "r", "trial_name": "u", "is_resolved": T},
        ]
        write(tmp_path / agent / "run/results.json", {"results": trials})
    matrix = irt.read_logs(tmp_path)
    item = matrix.items.index[0]
    verdict = pd.DataFrame({"item": [item], "verdict": "drop", "test": "second | third"})
    assert irt.revise(matrix, verdict).wide()[item].tolist() == pytest.approx([1, np.nan], nan_ok=T)


def test_failures_by_cause_and_those_of_one_subject_alone(faulty):
    counts = irt.failures(faulty).set_index(["subject", "cause"])["count"]
    assert counts["f"].to_dict() == {"crashed or timed out": 2, "did not compile": 1}
    assert counts["a"].to_dict() == {"wrong answer": 2}
    lone = lone_failures_table(faulty).frame.set_index(["subject", "item"])["tests"]
    assert lone["e", "train/0020"] == lone["f", "train/0022"] == ["1", "4"]
    assert "train/0022 (test 3: wrong answer)" in irt.compare(faulty, "a", "e").to_markdown()


def test_tests_follow_a_renamed_subject_whatever_the_other_columns_are_called(tmp_path):
    rows = [
        {"subject": one, "item": item, "test": "t", "response": int(one == "a"), "\0": one + item}
        for one in "ab"
        for item in "qr"
    ]
    matrix = irt.read_table(write(tmp_path / "t.json", rows), test_column="test")
    renamed = matrix.rename({"a": "z"})
    assert passes(renamed) == {("b", "q"): [F], ("b", "r"): [F], ("z", "q"): [T], ("z", "r"): [T]}
    assert list(renamed.responses["\0"]) == ["bq", "br", "aq", "ar"]
