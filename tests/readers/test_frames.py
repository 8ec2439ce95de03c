"""A frame gives the matrix that the same table gives from a file."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import irt

LONG = pd.DataFrame(
    {
        "model": ["a", "a", "a", "b", "b", "b"],
        "task_id": ["q1", "q2", "q3"] * 2,
        "correct": [1, 0, 1, 0, 0, 1],
    }
)
IDS = LONG[["model", "task_id"]]
COUNTS = IDS.assign(successes=[3, 0, 1, 2, 2, 0], trials=3)
WIDE = LONG.pivot(index="model", columns="task_id", values="correct")
WITH_GAP = [1, None, 1, 0, 0, 1]

# Each has a frame, whether its index holds ids, and any options.
TABLES = {
    "long": (LONG, False, {}),
    "filtered": (LONG.iloc[[5, 0, 2, 3]], False, {}),
    "counts": (COUNTS, False, {}),
    "grouped": (COUNTS.groupby(["model", "task_id"]).sum(), True, {}),
    "index that repeats a column": (LONG.set_index("model", drop=False), False, {}),
    "wide": (WIDE, True, {}),
    "wide with a column of ids": (WIDE.reset_index(), False, {}),
    "items down": (WIDE.T, True, {}),
    "pivot with two levels": (LONG.pivot(index="model", columns="task_id"), True, {}),
    "unnamed axes": (WIDE.rename_axis(index=None, columns=None), True, {"rows": "subjects"}),
    "array": (pd.DataFrame(np.tri(3, 4, dtype=int)), True, {"rows": "subjects"}),
    "words": (IDS.assign(result=["pass", "fail", "PASS"] * 2), False, {}),
    "own words": (
        IDS.assign(result=["AC", "WA", "AC"] * 2),
        False,
        {"pass_word": "AC", "fail_word": "WA"},
    ),
    "lists": (IDS.assign(correct=[[1, 0], [0, 0], [1, 1]] * 2), False, {"counts": "trials"}),
    "scores": (IDS.assign(score=[1, 2.5, 10] * 2), False, {"min_score": 1, "max_score": 10}),
    "single precision": (IDS.assign(score=np.float32([0.1, 0.7, 1] * 2)), False, {}),
    "tests": (
        pd.concat([LONG.assign(check="x"), LONG.assign(check="y", correct=1)]),
        False,
        {"test_column": "check"},
    ),
    "NaN": (IDS.assign(correct=WITH_GAP), False, {}),
    "NaN fails": (IDS.assign(correct=WITH_GAP), False, {"blank": "fail"}),
    "nullable": (IDS.assign(correct=pd.array(WITH_GAP, "Int64")), False, {}),
    "booleans": (IDS.assign(correct=pd.array(WITH_GAP, "boolean"), open=True), False, {}),
    "objects": (IDS.assign(correct=[True, None, "pass", 0, 0.0, pd.NA]), False, {}),
    "categories": (LONG.astype("category"), False, {}),
    "Arrow's types": (LONG.convert_dtypes(dtype_backend="pyarrow"), False, {}),
    "dates": (LONG.assign(date=pd.to_datetime(["2025-01-31"] * 3 + [None] * 3)), False, {}),
    "own headings": (
        LONG.set_axis(["who", "what", "how"], axis=1).iloc[1:],
        False,
        {"subject_column": "who", "item_column": "what", "response_column": "how"},
    ),
    "one subject": (LONG.iloc[:3, 1:], False, {}),
}


def assert_same(matrix, expected):
    for table in ("responses", "subjects", "items", "tests"):
        pd.testing.assert_frame_equal(getattr(matrix, table), getattr(expected, table))
    assert matrix.benchmark.scale == expected.benchmark.scale


@pytest.mark.parametrize("name", TABLES)
def test_a_frame_is_read_as_its_file_is(name, tmp_path):
    frame, has_ids_in_index, options = TABLES[name]
    before = frame.copy()
    frame.to_csv(tmp_path / "frame.csv", index=has_ids_in_index)
    from_file = irt.read_table(tmp_path / "frame.csv", **options)
    assert_same(irt.read_table(frame, **options), from_file)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "table",
    [
        pl.from_pandas(LONG),
        pa.Table.from_pandas(LONG),
        LONG.to_dict("records"),
        LONG.groupby(["model", "task_id"])["correct"].mean(),
        [LONG[:2], pl.from_pandas(LONG[2:])],
        pd.concat({"a": LONG.iloc[:3, 1:], "b": LONG.iloc[3:, 1:]}, names=["model"]),
        WIDE.rename_axis(index=None),
        WIDE.astype(bool),
    ],
)
def test_other_forms_of_a_table_are_read_too(table):
    assert_same(irt.read(path=table), irt.read(LONG))


def test_frames_without_subjects_are_numbered():
    frames = [LONG.iloc[:3, 1:], LONG.iloc[3:, 1:]]
    assert list(irt.read(frames).subjects.index) == ["frame-1", "frame-2"]


def test_ids_that_a_gap_made_floats_are_whole_numbers():
    frame = LONG.assign(task_id=[7, 8, 123456789012] * 2).reindex(range(7))
    assert list(irt.read(frame).items.index) == ["123456789012", "7", "8"]


def test_lists_may_be_arrays():
    lists = IDS.assign(correct=[[True, False], [False, False], [True, True]] * 2)
    from_arrays = irt.read_table(pl.from_pandas(lists), counts="trials")
    assert_same(from_arrays, irt.read_table(lists, counts="trials"))


def test_an_export_of_a_suite_reads_back(tmp_path):
    scores = irt.read_table(IDS.assign(score=[1, 4, 10] * 2), min_score=1, max_score=10)
    suite = irt.merge(irt.read(LONG).with_facts(name="x"), scores.with_facts(name="y"), suite=True)
    path = irt.export(suite, "csv", tmp_path / "suite.csv")
    matrix = irt.read(pd.read_csv(path))
    assert_same(matrix, irt.read(path))
    assert matrix.benchmark.benchmarks["y"].scale == scores.benchmark.scale


def test_a_sum_and_a_count_by_groupby_are_counts():
    attempts = irt.read(COUNTS).responses.groupby(["subject", "item"], observed=True)
    assert_same(irt.read(attempts["response"].agg(["sum", "count"])), irt.read(COUNTS))
    assert_same(irt.read(attempts.agg({"response": ["count", "sum"]})), irt.read(COUNTS))


def test_from_long_takes_counts():
    assert_same(irt.ResponseMatrix.from_long(COUNTS), irt.read(COUNTS))
    passed = COUNTS.rename(columns={"successes": "passed"})
    assert len(irt.ResponseMatrix.from_long(passed).responses) == 18


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (IDS.assign(correct=[1, 0, -1] * 2).iloc[3:], "The frame, row 5"),
        (IDS.assign(correct=[1, 0, -1] * 2).set_index("model"), "The frame, position 2"),
        ([LONG, IDS.assign(correct=7)], "Frame 2, row 0.*max_score=.*irt.read_table"),
        (LONG[:0], "The frame is empty"),
        (LONG[["model"]], "only the column model"),
        (COUNTS.pivot(index="model", columns="task_id"), "2 levels of headings"),
        ([LONG, 3], "a path or a frame, not int"),
        ([], "no table to read"),
    ],
)
def test_an_error_names_its_place(table, message):
    with pytest.raises(irt.IrtError, match=message):
        irt.read(table)


@pytest.mark.parametrize("option", ["path_pattern", "sheet", "records"])
def test_an_option_for_files_is_refused(option):
    with pytest.raises(irt.IrtError, match=f"{option}="):
        irt.read_table(LONG, **{option: "x"})


def test_a_frame_of_items_may_have_its_ids_in_a_column():
    items = pd.DataFrame({"task_id": ["q3", "q1", "q2"], "topic": list("zxy")}, [9, 4, 6])
    for table in (items, pl.from_pandas(items)):
        assert list(irt.read(LONG, table).items["topic"]) == list("xyz")
    own = {"task_id": "what"}
    matrix = irt.read_table(
        LONG.rename(columns=own), item_column="what", items=items.rename(columns=own)
    )
    assert list(matrix.items["topic"]) == list("xyz")


def test_merge_takes_frames():
    assert_same(irt.merge(irt.read(LONG[:3]), LONG[3:]), irt.read(LONG))
    assert_same(irt.merge([LONG[:3], pl.from_pandas(LONG[3:])]), irt.read(LONG))


def test_a_bank_takes_frames():
    matrix = irt.simulate(10, 40)
    bank = irt.shorten(matrix, 8)
    run = matrix.where(subject="sim-0", item=bank.form)
    pd.testing.assert_frame_equal(bank.score(run.responses), bank.score(run))

    so_far = run.wide().iloc[0].to_dict() | {bank.form[0]: None}
    series = pd.Series(so_far, name="correct").rename_axis("task_id")
    for responses in (series, series.reset_index()):
        assert bank.propose(responses, 32) == bank.propose(so_far, 32)
        assert bank.estimate(responses).equals(bank.estimate(so_far))
    assert bank.propose(LONG[:0]) == bank.propose({})
    with pytest.raises(irt.IrtError, match="those of one subject"):
        bank.propose(matrix.responses)


def test_side_tables_may_be_frames_of_any_library():
    matrix = irt.simulate(10, 40)
    verdicts = pl.DataFrame({"item": ["item-07"], "verdict": ["drop"]})
    assert irt.revise(matrix, [verdicts]).shape == (10, 39)
    assert "item-07" in irt.select(matrix, 5, include=verdicts).items.index


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_frame_of_items_has_the_headings_of_its_file(is_indexed, tmp_path):
    items = pd.DataFrame(
        {"task_id": ["q1", "q2", "q3"], "question": ["A?", "B?", "C?"], "answer": ["x", "y", "z"]}
    )
    items.to_csv(tmp_path / "items.csv", index=False)
    from_frame = irt.read(LONG, items=items.set_index("task_id") if is_indexed else items)
    assert from_frame.items["key"].tolist() == ["x", "y", "z"]
    pd.testing.assert_frame_equal(from_frame.items, irt.read(LONG, tmp_path / "items.csv").items)


def test_read_takes_the_options_of_a_table():
    grades = IDS.assign(grade=[1, 4, 10, 7, 7, 7])
    matrix = irt.read(grades, response_column="grade", min_score=1, max_score=10)
    assert matrix.wide().loc["a"].tolist() == pytest.approx([0, 1 / 3, 1])


def test_dates_get_no_time_of_day_that_they_did_not_have():
    dates = pd.DataFrame({"date": pd.to_datetime(["2025-01-31", None])}, ["a", "b"])
    kept = irt.read(LONG).with_columns(subjects=dates).subjects["date"]
    assert kept["a"] == "2025-01-31"
    assert pd.isna(kept["b"])
