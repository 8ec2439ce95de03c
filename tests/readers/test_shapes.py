"""Tables in the shapes that people publish: read rightly, or refused with the option that helps."""

import numpy as np
import pandas as pd
import pytest

import irt
from irt.data.columns.naming import short_names
from tests.support import noticed, refused, totals, write, write_lines

OUTCOMES = {"a": {"q1": True, "q2": False, "q3": False}, "b": {"q1": True, "q2": True, "q3": False}}
LONG = pd.DataFrame(
    [(m, q, int(y)) for m, row in OUTCOMES.items() for q, y in row.items()],
    columns=["model", "item", "correct"],
)
LISTS = {"a": {"q1": [1, 0, 1], "q2": [1]}, "b": {"q1": [1], "q2": [1]}}
RETRIED = "model,item,correct\na,q,0\na,r,1\na,q,1\na,r,"
RECORDS, ITEMS = LONG.to_dict("records"), ["q1", "q2", "q3"]


def by_item(cell):
    return [{"task_id": q} | cell({m: row[q] for m, row in OUTCOMES.items()}) for q in ITEMS]


def objects(outcomes):
    return {key: {"passed": y, "seconds": 3} for key, y in outcomes.items()}


NESTED = {
    "maps of objects": {m: objects(row) for m, row in OUTCOMES.items()},
    "maps under a key": {"config": {"temperature": 0}, "results": OUTCOMES},
    "beside other lists": {"models": [{"model": "a"}], "accuracy": 1, "entries": RECORDS},
    "deep under keys": {"version": 2, "data": {"total": 6, "rows": RECORDS}},
    "runs": [
        {
            "model": m,
            "id": 7,
            "score": 1,
            "items": [{"task": q, "ok": 0, "pass": y} for q, y in row.items()],
        }
        for m, row in OUTCOMES.items()
    ],
    "items": by_item(lambda own: {"tries": [{"model": m, "correct": y} for m, y in own.items()]}),
    "an object for each model": by_item(objects),
    "models in an object": by_item(lambda own: {"results": own}),
    "objects in an object": by_item(lambda own: {"results": objects(own)}),
    "metrics": [{"model": m, "id": q, "metrics": {"correct": y}} for m, q, y in LONG.to_numpy()],
}


def assert_right(matrix):
    assert matrix.wide().T.to_dict() == OUTCOMES


@pytest.mark.parametrize("shape", NESTED)
def test_nested_json_needs_no_option(shape, tmp_path):
    assert_right(irt.read(write(tmp_path / "r.json", NESTED[shape])))


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_dotted_paths(suffix, tmp_path):
    rows = [
        {"run": {"by": {"x": m}}, "doc": {"n": q}, "judge": {"ok": y}}
        for m, q, y in LONG.to_numpy()
    ]
    path = write_lines(tmp_path / f"r.{suffix}", rows)
    if suffix == "parquet":
        pd.DataFrame(rows).to_parquet(path)
    assert_right(
        irt.read_table(
            path, subject_column="run.by.x", item_column="doc.n", response_column="judge.ok"
        )
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "frame",
    [
        LONG.set_index(["model", "item"]),
        LONG.pivot(index="model", columns="item"),
        LONG.pivot(index="item", columns="model"),
    ],
    ids=["two levels", "pivot", "pivot by item"],
)
def test_frames_as_pandas_saves_them(frame, suffix, tmp_path):
    (frame.to_csv if suffix == "csv" else frame.to_excel)(tmp_path / f"r.{suffix}")
    assert_right(irt.read(tmp_path / f"r.{suffix}"))


def test_rs_write_table(tmp_path):
    rows = (f'"{k}" "{m}" "{q}" {y}' for k, (m, q, y) in enumerate(LONG.to_numpy(), 1))
    assert_right(
        irt.read(write(tmp_path / "r.txt", "\n".join(['"model" "item" "correct"', *rows])))
    )


@pytest.mark.parametrize(
    ("content", "asked", "options", "right"),
    [
        ({"dev": RECORDS, "test": RECORDS[:1], "n": 1}, "records=", {"records": "test"}, (1, 1)),
        (
            "model,item,success,acc\na,1,true,1\na,2,true,0",
            "response_column=",
            {"response_column": "acc"},
            (1, 2),
        ),
        (
            "model,item,success,score\na,1,1,.2\na,2,1,1",
            "response_column=",
            {"threshold": 1, "response_column": "score"},
            (1, 2),
        ),
        ("model,item,correct,total\na,1,1,5\na,2,0,5", "counts=", {"counts": "trials"}, (1, 10)),
        ("model,item,passed,total\na,1,1,1\na,2,1,5", "counts=", {"counts": "tests"}, (1, 2)),
        (
            "model,id,q,pass\na,1,x,1\na,2,y,0\nb,3,x,1\nb,4,y,0",
            "counts the rows",
            {"item_column": "q"},
            (1, 2),
        ),
        (
            "model,id,text,pass\na,2,Red?,1\na,2,Blue?,0",
            "another text",
            {"item_column": ["id", "text"]},
            (1, 2),
        ),
        ("model,q1,q2,q3,distilled\na,1,0,1,1\nb,0,0,1,0", "columns=", {"columns": "q*"}, (2, 3)),
        ("item,a,b,tricky\nq,1,0,yes\nr,1,1,no", "columns=", {"columns": ["a", "b"]}, (2, 2)),
        (
            "model,item,result\na,1,AC\na,2,WA\na,3,CE",
            "pass_word=",
            {"pass_word": "AC", "fail_word": ["WA", "CE"]},
            (1, 3),
        ),
        ("model,item,pass\na,1,1\na,2,-1.0\na,3,0", "missing=", {"missing": -1}, (1, 2)),
        ("model,id,passed,total\na,1,7,10\na,2,5,5", "counts=", {"counts": "trials"}, (12, 15)),
        ("model,id,passed,total\na,1,7,10\na,2,5,5", "counts=", {"counts": "tests"}, (1, 2)),
        ("model,id,passed,failed\na,1,7,3\na,2,5,0", "counts=", {"counts": "tests"}, (1, 2)),
        ('model,id,correct\na,1,"[True, False]"\na,2,[1]', "counts=", {"counts": "trials"}, (2, 3)),
        (
            [
                {"model": "a", "id": k, "passed": ["pass", y]}
                for k, y in enumerate(["pass", "fail"])
            ],
            "counts=",
            {"counts": "tests"},
            (1, 2),
        ),
        (LISTS, "counts=", {"counts": "trials"}, (3, 4)),
        (LISTS, "counts=", {"counts": "tests"}, (1, 2)),
        (
            "model,item,correct,em\na,1,1,0\na,2,0,0",
            '"correct" or "em"',
            {"response_column": "correct"},
            (1, 2),
        ),
        ("model,sort,has_cycle,x\na,1,1,0\nb,0,0,0", "columns=", {"columns": "*"}, (2, 3)),
        (RETRIED, "repeats=", {"repeats": "last"}, (2, 2)),
        (RETRIED, "repeats=", {"repeats": "trials"}, (2, 3)),
        (",a,b,c\nlaw,1,0,1\nart,0,0,1", "rows=", {"rows": "items"}, (1, 2)),
        (",a,gpt-4,llama-3\nq1,1,0,1\nq2,0,0,1", "rows=", {"rows": "items"}, (1, 2)),
        (
            "model,split,id,pass\na,dev,1,1\na,test,1,0\nb,dev,1,1\nb,dev,1,1",
            "more than one split",
            {"item_column": ["split", "id"]},
            (1, 2),
        ),
        (
            {"model": "a", "results": [{"id": 1, "pass": 1}], "retried": [{"id": 2, "pass": 0}]},
            "records=",
            {"records": "results"},
            (1, 1),
        ),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(content, asked, options, right, tmp_path):
    path = write(tmp_path / "r", content)
    with refused(asked):
        irt.read_table(path)
    assert totals(irt.read_table(path, **options))["a"] == right


@pytest.mark.parametrize(
    ("content", "right"),
    [
        ("model,id,tests_passed,num_tests\na,1,7,10\na,2,5,5", (1, 2)),
        ("model,id,n_correct,n_samples\na,1,7,10\na,2,5,5", (12, 15)),
        ("model,id,successes,n\na,1,7,10\na,2,5,5", (12, 15)),
        ('model,id,correct\na,1,"[True, False]"\na,2,"[1, 1]"', (3, 4)),
        ("model,item,correct\na,q,0\na,r,1\na,q,1\na,r,1", (3, 4)),
        ("task_id,has_image,a,b\nq,1,1,0\nr,0,0,0", (1, 2)),
        ("model,finetuned,q1,q2\na,1,1,0\nb,0,0,0", (1, 2)),
        (",law,art\na,1,0\ngpt-4,0,0\nllama-3,1,1", (1, 2)),
    ],
)
@pytest.mark.filterwarnings("error::irt.Notice")
def test_a_table_that_leaves_no_doubt_needs_no_option_and_no_notice(content, right, tmp_path):
    assert totals(irt.read_table(write(tmp_path / "r", content)))["a"] == right


def test_a_row_with_no_count_is_left_out(tmp_path):
    path = write(tmp_path / "r", "model,id,successes,trials\na,1,,10\na,2,5,5")
    with noticed("left unobserved 1 row"):
        assert totals(irt.read_table(path)) == {"a": (5, 5)}


def test_a_count_that_is_marked_missing_is_no_failure_where_blanks_are(tmp_path):
    rows = "model,id,successes,trials\na,1,1,2\na,2,,2\na,3,-,2\na,4,NA,2\na,5,skip,2"
    with noticed("left unobserved 2 rows"):
        matrix = irt.read_table(write(tmp_path / "r", rows), blank="fail", missing="skip")
    assert totals(matrix) == {"a": (1, 6)}


def test_a_later_blank_does_not_replace_the_result_of_a_test(tmp_path):
    path = write(tmp_path / "r", "model,item,test,passed\na,q,1,0\na,q,1,1\na,q,1,\na,r,1,0")
    assert totals(irt.read_table(path, test_column="test", repeats="last")) == {"a": (1, 2)}


def test_an_attempt_with_fewer_tests_does_not_pass_by_them(tmp_path):
    rows = "model,item,test,passed\na,q,1,1\na,q,2,1\na,q,3,1\na,q,4,1\nb,q,1,1\nb,q,2,0\n"
    stopped = irt.read_table(write(tmp_path / "r", rows), test_column="test")
    assert stopped.responses[["response", "score"]].to_numpy().tolist() == [[1, 1], [0, 0.25]]
    path = write(tmp_path / "r", rows + "c,q,1,1\n")
    with refused('"c" passes every test listed'):
        irt.read_table(path, test_column="test")
    assert totals(irt.read_table(path, test_column="test", blank="fail"))["c"] == (0, 1)
    assert "c" not in totals(irt.read_table(path, test_column="test", blank="unobserved"))


def test_a_maps_keys_are_its_ids(tmp_path):
    rows = {str(k): {"question": "Find x.", "correct": k == 0} for k in range(3)}
    assert list(irt.read(write(tmp_path / "m.json", rows)).items.index) == ["0", "1", "2"]


def test_a_column_that_differs_between_files_stays_with_the_responses(tmp_path):
    paths = [
        write(tmp_path / f"{m}.csv", f"id,area,said,pass\nq,x,{m}1,1\nr,y,{m}2,0") for m in "ab"
    ]
    matrix = irt.read_table(*paths)
    assert (list(matrix.items), matrix.responses["said"].nunique()) == (["area"], 4)


def test_a_difficulty_in_words_is_the_tier(tmp_path):
    matrix = irt.read(write(tmp_path / "m.csv", "id,difficulty,pass\nq,Hard,1\nr,Easy,0"))
    assert (list(matrix.items), matrix.benchmark.tier_order) == (
        ["tier", "difficulty"],
        ("Easy", "Hard"),
    )


def test_no_python_error_reaches_the_user(tmp_path):
    with refused("record 2 does not have one value for each of model, item and pass"):
        irt.read(write(tmp_path / "r.json", {"model": ["a", "b"], "item": ["q"], "pass": [1, 0]}))


def test_long_ids_get_names_and_columns(cli, tmp_path):
    ids = ["Plan/m1/T0/Run-1/Results", "Plan/m1/T0/Run-2/Results", "Direct/m2/T0/Run-1/Results"]
    assert list(short_names(ids).values()) == ["Plan/m1/Run-1", "Plan/m1/Run-2", "Direct/m2"]
    pd.DataFrame(np.tri(3), pd.Index(ids, name="model"), ITEMS).to_csv("r.csv")
    cli("build", "table", "r.csv", "--subject-pattern", "{scaffold}/{llm}/*", "-o", "m")
    assert irt.read("m").subjects.loc[ids[2]].to_dict() == {"llm": "m2", "scaffold": "Direct"}
    assert ("Direct/m2 " in cli("rank", "m").out, "Results" in cli("rank", "m").out) == (
        True,
        False,
    )
    assert irt.compare(irt.read("m"), "Direct/m2", ids[0]).baseline == ids[2]


DOUBTFUL = {
    "a status beside a nested verdict": (
        [
            {"model": m, "id": q, "status": "success", "metrics": {"em": y}}
            for m, q, y in LONG.to_numpy()
        ],
        'could be in "status" or "metrics.em"',
    ),
    "answers": ("model,id,response,gold\na,q,yes,yes\na,r,no,no\n", "not yet graded"),
    "wide answers": ("item,answer,a,b\nq,yes,yes,no\nr,no,no,no\n", "not yet graded"),
    "a count of failures": ("model,item,passed,failed\na,q,1,0\na,r,1,3\n", "a count out of"),
    "a column of errors": ("model,q,r,s\na,1,timeout,1\nb,0,error,1\n", "fail_word"),
    "marks": ("model,q,r,s\na,O,X,O\nb,X,X,O\n", "pass_word"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_what_may_not_be_an_outcome_is_refused(tmp_path, name):
    content, message = DOUBTFUL[name]
    with refused(message):
        irt.read_table(write(tmp_path / "t", content))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (
            {
                m: {"total": 3, "correct": sum(row.values()), "results": row}
                for m, row in OUTCOMES.items()
            },
            {},
        ),
        (
            {m: {"n": 3, "accuracy": 0.5, "results": objects(row)} for m, row in OUTCOMES.items()},
            {},
        ),
        (
            LONG.assign(passed=1, failed=3 - 3 * LONG["correct"])
            .drop(columns="correct")
            .to_csv(index=False),
            {"counts": "tests"},
        ),
        (
            [{"model": m, "item": q, "tests": [1, y]} for m, q, y in LONG.to_numpy()],
            {"counts": "tests", "response_column": "tests"},
        ),
        ("item,a,b,any_solved\nq1,1,1,1\nq2,0,1,1\nq3,0,0,0\n", {}),
    ],
)
def test_totals_beside_the_results_are_not_results(tmp_path, content, options):
    assert_right(irt.read_table(write(tmp_path / "t", content), **options))


def test_nested_ids_keep_their_whole_path(tmp_path):
    content = {"a": {"math": {"q1": 1, "q2": 1}}, "b": {"code": {"q1": 0, "q2": 0}}}
    assert list(irt.read_table(write(tmp_path / "t", content)).items.index) == [
        "code.q1",
        "code.q2",
        "math.q1",
        "math.q2",
    ]


def test_a_list_of_outcomes_for_each_model(tmp_path):
    path = write(tmp_path / "t", {m: list(row.values()) for m, row in OUTCOMES.items()})
    assert totals(irt.read_table(path, rows="subjects")) == {"a": (1, 3), "b": (2, 3)}


def test_a_subject_that_may_be_a_topic(tmp_path):
    path = write(tmp_path / "a.csv", "id,subject,correct\n0,law,1\n0,algebra,0\n")
    with refused("may be the model, or a topic"):
        irt.read_table(path)
    assert totals(irt.read_table(path, subject_column="subject"))["law"] == (1, 1)
    assert totals(irt.read_table(path, item_column=["subject", "id"])) == {"a": (1, 2)}


def test_frames_are_guarded_as_files_are():
    rows = pd.DataFrame({"model": ["a", "b"], "item": 1})
    with refused("disagrees with"):
        irt.ResponseMatrix.from_long(rows.assign(success=True, accuracy=[0, 1]))
    with refused("may be a count"):
        irt.ResponseMatrix.from_long(rows.assign(passed=1, total=[5, 1]))


def test_frames_with_no_index_give_their_ids_in_a_column():
    texts = [{"task_id": 1, "text": "one"}, {"task_id": 2, "text": "two"}]
    matrix = irt.ResponseMatrix.from_wide([{"model": 0, "1": 1, "2": 0}], items=texts)
    assert matrix.items["text"].to_dict() == {"1": "one", "2": "two"}


def test_an_object_may_hold_each_models_result_as_a_float(tmp_path):
    rows = by_item(lambda own: {"results": {model: float(y) for model, y in own.items()}})
    assert_right(irt.read(write(tmp_path / "r.json", rows)))


def test_any_word_for_a_pass_is_a_verdict_above_its_checks(tmp_path):
    checks = [{"passed": True}, {"passed": False}]
    rows = [
        {"model": model, "task": item, "verdict": "correct" if y else "wrong", "checks": checks}
        for model, item, y in LONG.to_numpy()
    ]
    assert_right(irt.read(write(tmp_path / "r.json", rows)))


def test_objects_by_subject_and_item_may_be_called_responses(tmp_path):
    path = write(tmp_path / "r.json", NESTED["maps of objects"])
    assert_right(irt.read_table(path, rows="responses"))
