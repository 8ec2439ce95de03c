"""The cause of each failed attempt, and how causes are counted and put into words."""

import pandas as pd
import pytest

import irt
from irt.subjects.failures.breakdown import break_down
from irt.subjects.failures.lone import lone_failures
from irt.subjects.failures.on_items import Cause, SharedCause, causes_of
from tests.support import long, matrix_of, refused, write

WITH_STATUS = ("subject", "item", "response", "status", "reason")


@pytest.fixture
def with_tests(tmp_path):
    def build(attempts, names="abcd"):
        """Read attempts such as {("model", "item"): "1101"}, with a digit for each test."""
        rows = [
            (subject, item, name, int(passed))
            for (subject, item), results in attempts.items()
            for name, passed in zip(names, results, strict=False)
        ]
        path = tmp_path / "tests.csv"
        pd.DataFrame(rows, columns=["subject", "item", "test", "response"]).to_csv(
            path, index=False
        )
        return irt.read_table(path, test_column="test")

    return build


def causes(matrix):
    return irt.failures(matrix).set_index("cause")["count"].to_dict()


SILENT = (False, "wrong answer", "")
WRONG = (False, "wrong answer", "7")
CRASH = (-1, "ValueError: no")
SLOW = (-1, "time-out after 4 s")


def graded(tmp_path, programs_by_subject):
    """Read runs as irt grade writes them. A test is its verdict, and then any record of it."""
    for subject, programs in programs_by_subject.items():
        files = {"all_results": {}, "failures": {}, "reasons": {}}
        for number, tests in enumerate(programs):
            records = {str(k): test[1:] for k, test in enumerate(tests, 1) if test[1:]}
            files["all_results"][number] = [[verdict for verdict, *_ in tests]]
            files["failures"][number] = [records]
            files["reasons"][number] = [next((record[0] for record in records.values()), "")]
        for name, content in files.items():
            write(tmp_path / f"runs/{subject}/{name}.json", content)
    return irt.read_apps(tmp_path / "runs", split="train", true_ids="as-given")


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ([WRONG, (True,)], "wrong answer"),
        ([WRONG, CRASH, CRASH], "crashed"),
        ([WRONG, WRONG, CRASH], "crashed"),
        ([CRASH, SLOW, (-1,)], "timed out"),
        ([(False,), (-1,)], "crashed or timed out"),
        ([SILENT, SILENT, (False,)], "printed nothing"),
        ([SILENT], "printed nothing"),
        ([SILENT, WRONG], "wrong answer"),
        ([SILENT, (True,)], "wrong answer"),
        ([(-2,)], "did not compile"),
    ],
)
def test_a_programs_cause_is_from_all_of_its_tests(tmp_path, tests, cause):
    graded(tmp_path, {"m": [tests]}).save(tmp_path / "m")
    assert causes(irt.read(tmp_path / "m")) == {cause: 1}


def test_a_users_own_words_for_a_wrong_answer_are_no_crash(tmp_path):
    text = "model,item,test,passed,status,reason\nm,q,1,0,wrong answer,expected 3\n"
    matrix = irt.read_table(write(tmp_path / "t.csv", text), test_column="test")
    assert causes(matrix) == {"wrong answer": 1}


def test_the_report_of_a_single_run_says_why_it_fails(tmp_path):
    page = irt.report(graded(tmp_path, {"m": [[SILENT], [CRASH]]}), tmp_path / "r.html").read_text()
    assert "Of 2 failed attempts" in page


def test_a_comparison_counts_the_programs_that_print_nothing(tmp_path):
    programs = {"old": [[(True,), (True,)]] * 7, "new": [[WRONG] * 2] * 5 + [[SILENT] * 2] * 2}
    said = irt.compare(graded(tmp_path, programs), "old", "new").to_markdown()
    assert "by cause: wrong answer (5) and printed nothing (2)." in said
    assert "never called it" in said
    assert "One cause" not in said


@pytest.mark.parametrize(
    ("status", "reason", "cause"),
    [
        ("runtime error", "test 3 of 9: time-out after 4 s", "timed out"),
        ("runtime error", "KeyError: 'timeout'", "crashed"),
        ("runtime error", None, "crashed or timed out"),
        (None, "agent_timeout", "timed out"),
        (None, "AgentTimeoutError", "timed out"),
        (None, "Time Limit Exceeded", "timed out"),
        (None, "AssertionError", "not known"),
        (None, "SyntaxError: no", "did not compile"),
        (None, "runtime error or time-out", "crashed or timed out"),
        (None, 'gave "7"', "wrong answer"),
        (None, "max_steps", "max_steps"),
        ("Refused", None, "refused"),
        ("failed", None, "not known"),
    ],
)
def test_a_status_or_a_reason_may_state_the_cause(status, reason, cause):
    rows = [("m", "p", 0, status, reason), ("m", "q", 0, "halted", None)]
    assert causes(long(*rows, columns=WITH_STATUS)) == {cause: 1, "halted": 1}


def test_a_short_reason_is_a_cause_if_it_recurs_and_is_not_protected():
    rows = [("m", item, 0, None, "empty patch") for item in "pqr"]
    rows += [("m", "s", 0, None, "odd"), ("m", "t", 0, "compile error", None)]
    matrix = long(*rows, columns=WITH_STATUS)
    assert causes(matrix) == {"empty patch": 3, "did not compile": 1, "not known": 1}
    assert causes(matrix.with_facts(protected=True)) == {"not known": 4, "did not compile": 1}


def test_a_status_that_passes_have_too_is_no_cause():
    rows = [("m", "p", 1, "200", "A"), ("m", "q", 0, "200", "B"), ("m", "r", 0, "503", None)]
    matrix = long(*rows, columns=("subject", "item", "response", "status", "answer"))
    assert causes(matrix) == {"wrong answer": 1, "503": 1}


def test_errors_in_logs_are_causes(tmp_path):
    details = [{"ALL": "invalid syntax (__test__.py, line 8)"}, {"ALL": "No module named 'x'"}, {}]
    attempts = {f"B/{k}": [{"status": "fail", "details": each}] for k, each in enumerate(details)}
    path = write(tmp_path / "m_eval_results.json", {"eval": attempts})
    assert causes(irt.read_logs(path)) == {"did not compile": 1, "crashed": 1, "not known": 1}
    sample = {"id": 1, "epoch": 1, "input": "?", "scores": {"match": {"value": "I"}}}
    samples = [sample | {"error": {"message": "RuntimeError('no')"}}]
    log = {"status": "success", "eval": {"task": "quiz", "model": "m"}, "samples": samples}
    assert causes(irt.read_logs(write(tmp_path / "log.json", log))) == {"crashed": 1}


def test_a_gap_is_no_answer_only_for_a_subject_whose_answers_are_logged():
    rows = [("m", "p", 1, "A"), ("m", "q", 0, "B"), ("m", "r", 0, None), ("m", "s", 0, None)]
    rows += [("n", "p", 1, None), ("n", "q", 0, None)]
    table = irt.failures(long(*rows, columns=("subject", "item", "response", "answer")))
    assert table.to_numpy().tolist() == [
        ["m", "gave no answer", 2, 2 / 3],
        ["m", "wrong answer", 1, 1 / 3],
        ["n", "not known", 1, 1.0],
    ]


def test_causes_are_counted_in_each_tier_that_has_a_failure():
    matrix = long(
        ("m", "p", 0, "compile error", None),
        ("m", "q", 0, "runtime error", "time-out"),
        ("m", "r", 0, "runtime error", "KeyError"),
        ("m", "s", 1, None, None),
        ("n", "p", 0, None, None),
        ("n", "q", 0, "runtime error", "time-out"),
        columns=WITH_STATUS,
    )

    def counted(tiers):
        return break_down(matrix.with_columns(items=pd.DataFrame({"tier": tiers}, list("pqrs"))))

    counts = counted(["hard", "hard", None, "easy"])
    assert list(counts.overall) == ["did not compile", "timed out", "crashed", "not known"]
    assert counts.overall.to_numpy().tolist() == [[1, 1, 1, 0], [0, 1, 0, 1]]
    assert {tier: table.to_numpy().tolist() for tier, table in counts.by_tier.items()} == {
        "hard": [[1, 1, 0, 0], [0, 1, 0, 1]],
        "(none)": [[0, 0, 1, 0]],
    }
    assert counted(["hard"] * 4).by_tier == {}


def test_tests_alone_give_causes_but_bare_results_do_not(with_tests):
    assert causes(with_tests({("m", "p"): "110"})) == {"wrong answer": 1}
    assert irt.failures(matrix_of([[1, 1]])).empty
    unknown = long(("m", "p", 0, None, None), ("m", "q", 1, "passed", None), columns=WITH_STATUS)
    for matrix in (matrix_of([[0, 1]]), unknown):
        with refused("do not say how any attempt failed"):
            irt.failures(matrix)


def test_the_command_leads_with_the_commonest_cause(cli, tmp_path):
    programs = {"a": [[SILENT], [SILENT], [WRONG]], "b": [[(True,)], [(True,)], [CRASH]]}
    graded(tmp_path, programs).save(tmp_path / "m")
    lead, headings, _, first, second, *_ = cli("failures", tmp_path / "m").out.splitlines()
    assert lead == 'Of 4 failed attempts, the commonest cause is "printed nothing" (50%).'
    assert headings.split("  ")[-3:] == ["crashed", "printed nothing", "wrong answer"]
    assert [first.split(), second.split()] == [list("b31100"), list("a33021")]
    table = cli("failures", tmp_path / "m", "--format", "json").table
    assert list(table) == ["subject", "cause", "count", "share"]


def test_a_lone_failure_is_of_one_subject_among_three_or_more(with_tests):
    matrix = with_tests(
        {
            ("l", "p"): "1111",
            ("m", "p"): "1101",
            ("n", "p"): "0100",
            ("l", "q"): "01",
            ("m", "q"): "11",
            ("l", "r"): "10",
            ("m", "r"): "11",
            ("n", "r"): "11",
        }
    )
    lone = lone_failures(matrix)[["subject", "item", "tests"]]
    assert lone.to_numpy().tolist() == [["l", "r", ["b"]], ["n", "p", ["a", "d"]]]


def test_a_cause_is_of_the_subject_and_the_items_that_were_asked_about():
    matrix = long(
        ("m", "p", 0, None, "theirs"),
        ("n", "p", 0, None, "too long"),
        ("n", "q", 0, "compile error", None),
        ("n", "r", 0, None, None),
        ("n", "s", 0, None, "not asked"),
        columns=WITH_STATUS,
    )
    assert causes_of(matrix, "n", list("pqr")).by_item == {
        "p": Cause("too long", None),
        "q": Cause("did not compile", None),
    }


@pytest.mark.parametrize(
    ("names", "shared"), [("abc", SharedCause("b", True, 3, 5)), ("123", None)], ids=str
)
def test_a_test_is_a_shared_cause_unless_its_id_is_a_mere_number(with_tests, names, shared):
    results = {"p": "101", "q": "101", "r": "100", "s": "011", "t": "110"}
    matrix = with_tests({("m", item): tests for item, tests in results.items()}, names)
    found = causes_of(matrix, "m", list(results))
    assert found.shared == shared
    assert found.by_item["p"] == Cause("wrong answer", names[1])


@pytest.mark.parametrize(
    ("status", "shared"),
    [("wrong answer", None), ("compile error", SharedCause("did not compile", False, 3, 3))],
)
def test_any_cause_but_a_wrong_answer_may_be_shared(status, shared):
    rows = [("m", item, 0, status, None) for item in "pqr"]
    assert causes_of(long(*rows, columns=WITH_STATUS), "m", list("pqr")).shared == shared
