"""The checks inside one answer are not its trials."""

import pytest

import irt
from tests.support import noticed, refused, totals, write, write_lines

OUTCOMES = {"add": [True] * 4, "flip": [True, False, True]}


def answers(key, outcomes=OUTCOMES, id_field="task_id", **entry_fields):
    return [
        {
            id_field: item,
            key: [
                {"passed": passed} | {field: f"{stem}{k}" for field, stem in entry_fields.items()}
                for k, passed in enumerate(its_outcomes)
            ],
        }
        for item, its_outcomes in outcomes.items()
    ]


def read(tmp_path, rows, **options):
    return totals(irt.read_table(write_lines(tmp_path / "m.jsonl", rows), **options))["m"]


@pytest.mark.parametrize("key", ["checks", "tests", "testCases", "assertions"])
@pytest.mark.parametrize("entry_fields", [{}, {"name": "t"}, {"test_id": "t"}])
def test_an_answer_passes_only_if_all_of_its_checks_do(tmp_path, key, entry_fields):
    assert read(tmp_path, answers(key, **entry_fields)) == (1, 2)


def test_checks_are_found_within_a_run_and_give_a_score(tmp_path):
    run = {"model": "owl", "results": answers("checks")}
    responses = irt.read_table(write(tmp_path / "run.json", run)).responses
    assert responses["subject"].tolist() == ["owl", "owl"]
    assert responses["score"].tolist() == pytest.approx([1, 2 / 3])


def test_two_answers_to_one_item_are_its_trials(tmp_path):
    assert read(tmp_path, answers("checks") * 2) == (2, 4)


def test_options_that_lead_to_the_checks_do_not_make_them_trials(tmp_path):
    rows = answers("checks", id_field="name")
    assert read(tmp_path, rows, item_column="name") == (1, 2)
    assert read(tmp_path, rows, item_column="name", records="checks") == (1, 2)
    with refused('counts="tests"'):
        read(tmp_path, rows, item_column="name", response_column="passed")
    assert read(tmp_path, rows, item_column="name", response_column="passed", counts="tests") == (
        1,
        2,
    )


def test_checks_may_be_named_as_tests_or_as_items(tmp_path):
    rows = answers("checks", name="t")
    assert read(tmp_path, rows, test_column="name") == (1, 2)
    assert read(tmp_path, rows, item_column=["task_id", "name"]) == (6, 7)


def test_attempts_may_each_have_checks(tmp_path):
    attempts = [{"tests": row["tests"]} for row in answers("tests", name="t")]
    assert read(tmp_path, [{"id": item, "attempts": attempts} for item in "ab"]) == (2, 4)


@pytest.mark.parametrize("response", ["checks.passed", "tests passed"])
def test_the_checks_may_be_named_as_the_response(tmp_path, response):
    rows = answers("checks", {"a": [True, False], "b": [False, False]})
    assert read(tmp_path, rows, response_column=response) == (0, 2)


def test_an_answer_with_no_checks_is_a_blank(tmp_path):
    rows = answers("checks", {"crashed": []} | OUTCOMES)
    with noticed("left unobserved 1 row"):
        assert read(tmp_path, rows) == (1, 2)
    assert read(tmp_path, rows, blank="fail") == (1, 3)


def test_checks_in_other_shapes(tmp_path):
    assert read(tmp_path, answers("checks", model="judge")) == (1, 2)
    by_name = [{"task_id": item, "checks": dict(enumerate(ys))} for item, ys in OUTCOMES.items()]
    assert read(tmp_path, by_name) == (1, 2)
    own_ids = [
        {
            "id": item,
            "tags": [],
            "checks": [{"id": f"{item}{k}", "passed": y} for k, y in enumerate(ys)],
        }
        for item, ys in ({"crashed": []} | OUTCOMES).items()
    ]
    assert read(tmp_path, own_ids) == (1, 2)
    flat = [
        {"task_id": item, "check": f"{item}{k}", "passed": y}
        for item, ys in OUTCOMES.items()
        for k, y in enumerate(ys)
    ]
    with refused('test_column="check"'):
        read(tmp_path, flat)


def test_runs_that_share_their_tests_are_no_answers(tmp_path):
    runs = answers("tests", {"a": [1, 1, 1], "b": [1, 0, 1]}, id_field="id", test_id="t")
    rows = [run | {"model": run["id"]} for run in runs]
    assert totals(irt.read_table(write(tmp_path / "runs.json", rows))) == {"a": (3, 3), "b": (2, 3)}


def test_entries_that_count_their_own_tests_are_not_checks(tmp_path):
    counted = [{"passed": 1, "total": 1}, {"passed": 1, "total": 3}]
    rows = [{"task_id": item, "attempts": counted} for item in "ab"]
    assert read(tmp_path, rows, counts="tests") == (2, 4)
    by_model = [{"model": model} | entry for model, entry in zip("mn", counted, strict=True)]
    rows = [{"task_id": item, "results": by_model} for item in "ab"]
    assert read(tmp_path, rows, counts="tests") == (2, 2)


def test_attempts_are_trials(tmp_path):
    assert read(tmp_path, answers("attempts")) == (6, 7)
    assert read(tmp_path, answers("attempts", {"a": [1, 0], "b": [1]})) == (2, 3)
    assert read(tmp_path, [{"task_id": item, "attempts": [True, False]} for item in "ab"]) == (2, 4)
    assert read(tmp_path, answers("results", seed="")) == (6, 7)
    assert read(tmp_path, answers("results", {"a": [1, 0], "b": [1, 1]})) == (3, 4)


@pytest.mark.parametrize(
    "rows",
    [
        answers("results"),
        answers("criteria", {"a": [1, 0], "b": [1, 1]}),
        answers("results", {"a": [1, 0], "b": [1, 1]}, check="t"),
    ],
)
def test_a_list_that_could_be_either_is_asked_about(tmp_path, rows):
    with refused('under ".*".*counts="trials".*counts="tests"'):
        read(tmp_path, rows)
    assert read(tmp_path, rows, counts="tests") == (1, 2)
    assert read(tmp_path, rows, counts="trials")[1] > 2
