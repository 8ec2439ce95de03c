import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import irt
from tests.support import DATA, cells, needs_data, noticed, refused, run_irt, totals, write

CLEAN = "subject,item,response\nmé,007,1\nmé,7,0\nNA,007,0\nNA,27e1026_1,1\n"
WIDE = "model,007,7,27e1026_1\nmé,1,0,\nNA,0,,1\n"
CELLS = {("mé", "007"): 1, ("mé", "7"): 0, ("NA", "007"): 0, ("NA", "27e1026_1"): 1}
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"item": str}, keep_default_na=False)
NESTED = {"mé": {"007": 1, "7": 0}, "NA": {"007": False, "27e1026_1": True}}


def in_words(passed, failed):
    return CLEAN.replace(",1\n", f",{passed}\n").replace(",0\n", f",{failed}\n")


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


SAME = {
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "european": in_words("1.0", "0.0").replace(",", ";").replace(".", ",").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "excel's hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "title, blanks and footnote": "Results, March\n\n" + CLEAN + ",,\n\nMade by hand\n",
    "spaces": CLEAN.replace(",", " ,\xa0 "),
    "padded quotes": CLEAN.replace(",007,", ', "007" ,'),
    "other names": CLEAN.replace("subject,item,response", "Model Name,taskId,IS_CORRECT"),
    "two files joined": CLEAN.replace("NA,007", "subject,item,response\nNA,007"),
    "totals row": CLEAN + "Total,,2\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "pandas index": FRAME.to_csv(),
    **{
        f"{a} and {b}": in_words(a, b)
        for a, b in [
            ("TRUE", "False"),
            ("pass", "FAIL"),
            ("yes", "no"),
            ("✔️", "x"),
            ("100%", "0%"),
            ("correct", "incorrect"),
        ]
    },
    "counts": in_words("2,2", "0,3").replace("response", "successes,trials") + "NA,7,0,0\n",
    "wide": WIDE,
    "wide with no corner": WIDE.removeprefix("model"),
    "wide with an index": ",model,007,7,27e1026_1\n0,mé,1,0,\n1,NA,0,,1\n",
    "wide with totals": "model,007,7,27e1026_1,Mean\nmé,1,0,n/a,0.5\nNA,0,,1,0.5\nTotal,1,0,1,\n",
    "wide with remarks": (
        "model,007,7,27e1026_1,is_open,n_correct,Remarks\nmé,1,0,,1,1,fine\nNA,0,,1,0,1,\n"
    ),
    "full-width digits": in_words("１", "０"),
    "wide with one full-width digit": WIDE.replace("mé,1", "mé,１"),
    "passed of attempts": in_words("3,3", "0,2").replace("response", "passed,attempts"),
    "tests passed": in_words("3,3", "1,2").replace("response", "tests_passed,total"),
    "json by model": {
        name: own[["item", "response"]].to_dict("records") for name, own in FRAME.groupby("subject")
    },
    "wide by item": "task_id,mé,NA\n007,1,0\n7,0,\n27e1026_1,,1\n",
    "parquet": FRAME.to_parquet(),
    "wide parquet": FRAME.pivot(index="subject", columns="item", values="response").to_parquet(),
    **{
        f"json {form}": FRAME.to_json(orient=form)
        for form in ("records", "columns", "index", "split", "table")
    },
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json wrapped": {"version": 1, "results": FRAME.to_dict("records")},
    "json nested": NESTED,
    "py-irt": "\n".join(
        json.dumps({"subject_id": name, "responses": own}) for name, own in NESTED.items()
    ),
    "xlsx": workbook(results=[["Title"], [], list(FRAME), *FRAME.to_numpy().tolist()]),
}


@pytest.fixture
def read(tmp_path):
    return lambda content, **options: irt.read_table(
        write(tmp_path / "results.csv", content), **options
    )


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_cells(read, form):
    assert cells(read(SAME[form])) == CELLS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a,q,-1\n", 'results.csv, row 6: response "-1" is not from 0 to 1'),
        (CLEAN + "a,q,2\n", 'row 6: response "2"'),
        (CLEAN + "a,q,timeout\n", 'row 6: response "timeout"'),
        (WIDE + "a,1,-9,0\n", 'row 4, column "7": response "-9"'),
        (CLEAN + ",q,1\n", "row 6 has no subject"),
        (CLEAN + "a,q,1,0\n", 'row 6: "0" stands in a column with no name'),
        (CLEAN + 'a,"q,1\nb,q,1\n', "line 6: a quote is out of place"),
        ("subject,item,trial,response\na,q9,1,1\na,q9,1,0\n", '"q9", trial 1, has two different'),
        ("subject,item,successes,trials\na,q8,6,5\n", '6 successes in 5 trials, for "a" on "q8"'),
        ("subject,item,successes,trials\na,q,1,1.000\n", '"1.000" is not a count'),
        ("subject,item,successes\na,q,1\n", "counts successes but has no column of trials"),
        ("model,q1,q1\na,1,0\n", 'two columns are named "q1"'),
        ("q1,q2\n1,0\n1,1\n0,1\n", "first column holds results"),
        ("subject,item,response\n", "no rows"),
        ("", "is empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged gzip"),
        (workbook(a=[["model", "q1", "q2"], ["m", 1, "=B2"]]), 'response "=B2"'),
    ],
)
def test_bad_tables_are_refused_with_the_place(read, text, message):
    with refused(message):
        read(text)


@pytest.mark.parametrize(
    ("text", "option", "options", "expected"),
    [
        ("model,item,score\na,q,5\n", "max_score=", {"max_score": 10}, {("a", "q"): 0.5}),
        (
            "model,item,score\na,q,70\n",
            "max_score=",
            {"max_score": 100, "threshold": 80},
            {("a", "q"): 0},
        ),
        (",a\nq,1\nr,0\n", "rows=.items", {"rows": "items"}, {("a", "q"): 1, ("a", "r"): 0}),
        (
            "model,q,r,s,t,u\na,✓,✓,✓,✓,\n",
            "blank=",
            {"blank": "fail"},
            {("a", i): int(i != "u") for i in "qrstu"},
        ),
        (
            "model,item,response,correct\na,q,yes,0\n",
            "response_column=",
            {"response_column": "correct"},
            {("a", "q"): 0},
        ),
        (
            "model,item,response,score\na,q,yes,0\n",
            "response_column=",
            {"response_column": "score"},
            {("a", "q"): 0},
        ),
        (
            "model,temperature,q\na,0,1\na,1,0\nb,0,1\nb,1,1\n",
            "trial_column=",
            {"trial_column": "temperature"},
            {("a", "q"): 0.5, ("b", "q"): 1},
        ),
        ("model,item,ok\na,q,1\n", "response_column=", {"response_column": "OK"}, {("a", "q"): 1}),
        (
            "who,what,ok\na,q,1\nb,r,0\n",
            "item_column=",
            {"subject_column": "who", "item_column": "what", "response_column": "ok"},
            {("a", "q"): 1, ("b", "r"): 0},
        ),
        (
            "model,task,doc_id,correct\na,x,0,1\na,y,0,0\na,x,1,1\na,y,1,1\n",
            'column "task" tells them apart',
            {"item_column": ["task", "doc_id"]},
            {("a", "x/0"): 1, ("a", "y/0"): 0, ("a", "x/1"): 1, ("a", "y/1"): 1},
        ),
        (
            "model,agent,item,pass\nm,a,q,1\nm,b,q,0\nn,a,q,0\n",
            "subject_column=",
            {"subject_column": ["agent", "model"]},
            {("a/m", "q"): 1, ("b/m", "q"): 0, ("a/n", "q"): 0},
        ),
        (
            workbook(a=[["x"]], b=[["model", "q"], ["m", True]]),
            "sheet=",
            {"sheet": "b"},
            {("m", "q"): 1},
        ),
    ],
)
def test_an_unclear_table_names_the_option_that_settles_it(read, text, option, options, expected):
    with refused(option):
        read(text)
    assert cells(read(text, **options)) == expected


def test_scores_are_kept(read):
    assert read("model,q,r\na,0.25,1\n", threshold=1).responses["score"].tolist() == [0.25, 1]
    assert read("model,item,passed,score\na,q,no,0.75\n").responses["score"].tolist() == [0.75]


def test_a_models_words_under_response_are_not_the_outcome(read):
    assert cells(read("model,item,response,correct\na,q,Paris,1\na,r,42,0\n")) == {
        ("a", "q"): 1,
        ("a", "r"): 0,
    }


def test_mmlus_subject_is_a_topic(read):
    rows = "math,1,1\nmath,2,0\nbio,3,1\nbio,4,1\n"
    assert list(read("subject,question_id,correct\n" + rows).subjects.index) == ["results"]
    with_model = "".join(f"{model},{row}\n" for model in "ab" for row in rows.split())
    assert list(read("model,subject,question_id,correct\n" + with_model).subjects.index) == [
        "a",
        "b",
    ]


def test_a_row_counter_is_not_the_item(read):
    matrix = read("id,model,question,correct\n1,a,Why?,1\n2,b,Why?,0\n")
    assert cells(matrix) == {("a", "Why?"): 1, ("b", "Why?"): 0}


@pytest.mark.parametrize("labels", [(0, 1), (7, 10**9), ("run 9", "run 10")])
def test_trials_may_have_any_labels(read, labels):
    matrix = read("model,item,trial,pass\na,q,{1},0\na,q,{0},1\n".format(*labels))
    assert matrix.responses[["trial", "response"]].to_numpy().tolist() == [[1, 1], [2, 0]]


def test_other_columns_go_to_what_they_describe(read):
    matrix = read(
        "model,item,pass,Tier,size,secs\na,q,1,easy,7,1.5\na,r,0,hard,7,2\nb,q,1,easy,70,3\n"
    )
    assert matrix.items["tier"].tolist() == list(matrix.benchmark.tier_order) == ["easy", "hard"]
    assert matrix.subjects["size"].tolist() == [7, 70]
    assert matrix.responses["secs"].tolist() == [1.5, 2, 3]


def test_an_items_table_is_joined_by_id_as_typed(read, tmp_path):
    items = write(
        tmp_path / "items.tsv", 'Question\tTask ID\tcode\n"two\nlines"\t007\t01\nshort\t7\t1\n'
    )
    with noticed("lacks 1 item: 27e1026_1"):
        matrix = read(CLEAN, items=items)
    assert matrix.items.dropna().to_dict("index") == {
        "007": {"text": "two\nlines", "code": "01"},
        "7": {"text": "short", "code": "1"},
    }


def test_a_file_for_each_model(tmp_path):
    paths = [
        write(tmp_path / "m-1.5.csv", "id,correct\nq,1\n"),
        write(tmp_path / "other.json", {"q": False}),
    ]
    assert cells(irt.read_table(*paths)) == {("m-1.5", "q"): 1, ("other", "q"): 0}


def test_lookalike_ids_that_stand_side_by_side_are_two(read):
    assert read("model,q\ngpt4,1\nGPT 4,0\n").shape == (2, 1)


def test_one_item_of_many_that_was_respelt_stays_apart(read):
    rows = "".join(f"{model},q{k},1\n" for model in "ab" for k in range(20))
    assert read(f"model,item,correct\n{rows}a,Goal,1\nb,goal,0\n").shape == (2, 22)


@pytest.mark.parametrize(
    ("text", "same", "distinct"),
    [
        ("model,item,correct\na,7,1\nb,7,1\nc,7.0,0\n", (3, 1), (3, 2)),
        ("model,q1,q2\ngpt4,1,\nGPT 4,,0\n", (1, 2), (2, 2)),
    ],
)
def test_lookalike_ids_that_never_meet_are_asked_about(read, text, same, distinct):
    with refused('lookalikes="same"'):
        read(text)
    assert read(text, lookalikes="same").shape == same
    assert read(text, lookalikes="distinct").shape == distinct


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("model,sort,sum\na,1,0\n", ["sort", "sum"]),
        ("model,x,y,all\na,1,0,0\nb,1,1,1\n", ["x", "y"]),
        ("model,item,correct\na,sort,1\na,sum,0\n", ["sort", "sum"]),
        ("model,item,score\na,x,0.2\na,y,0.5\na,Average,0.35\n", ["x", "y"]),
        ("model,item,response\na,x,0.2\na,y,0.5\na,count,0.9\n", ["count", "x", "y"]),
        ("model,item,successes,trials\na,x,1,5\na,y,2,5\na,all,3,10\n", ["x", "y"]),
    ],
)
def test_a_total_is_told_from_an_item_of_such_a_name(read, text, items):
    assert list(read(text).items.index) == items


def test_a_mean_that_is_not_the_plain_one_is_asked_about(read):
    text = "model,item,score\na,x,0.2\na,y,0.5\na,overall,0.45\n"
    with refused('row 4: "overall" may be a total'):
        read(text)
    assert read(text, item_column="item", response_column="score").shape == (1, 3)


def test_a_last_row_of_blanks_is_failures_where_blanks_are(read):
    matrix = read("item,a,b\nsort,1,\nsearch,,\n", blank="fail")
    assert totals(matrix) == {"a": (1, 2), "b": (0, 2)}


def test_a_group_that_was_only_partly_run_is_not_taken_as_whole(read, tmp_path):
    items = write(tmp_path / "items.csv", "item,group\nq1,g\nq2,g\nq3,h\nq4,h\n")
    matrix = read("model,q1,q2,q3\na,1,0,1\n", items=items)
    assert irt.rank(matrix, "group_accuracy")["group_accuracy"].item() == 0


def test_keys_of_other_results_are_refused(read, tmp_path):
    rows = "".join(f"a,q{k},{'AB'[k % 2]},1\n" for k in range(40))
    keys = "".join(f"q{k},{'BA'[k % 2]}\n" for k in range(40))
    items = write(tmp_path / "items.csv", "item,key\n" + keys)
    with refused("keys contradict 40 of 40"):
        read("model,item,answer,correct\n" + rows, items=items)


def test_a_threshold_given_as_a_share_is_refused(read):
    with refused("not as a share"):
        read("model,item,score\na,q,70\na,r,20\n", max_score=100, threshold=0.5)


def test_a_percentage_needs_a_scale_of_shares_or_of_100(read):
    text = "model,item,score\na,q,70%\n"
    with refused('row 2: response "70%" is a percentage'):
        read(text, min_score=1, max_score=10)
    assert cells(read(text)) == cells(read(text, max_score=100)) == {("a", "q"): 0.7}


def test_like_named_files_in_folders_are_asked_about(tmp_path):
    paths = [
        write(tmp_path / model / f"{task}.csv", "id,correct\n0,1\n")
        for model in "ab"
        for task in "xy"
    ]
    with refused("may each be one task"):
        irt.read_table(*paths)
    assert irt.read_table(*paths, path_pattern="{subject}/{task}.csv").shape == (2, 2)
    each = {"path_pattern": "{folder}/{file}.csv", "subject_column": ["folder", "file"]}
    assert irt.read_table(*paths, **each).shape == (4, 1)


def test_a_link_to_missing_results_stops_the_build(tmp_path):
    write(tmp_path / "a.csv", "id,correct\n0,1\n")
    (tmp_path / "b.csv").symlink_to("gone.csv")
    with refused("link to nothing"):
        irt.read_table(tmp_path, path_pattern="{subject}.csv")


def test_the_fast_reader_agrees_with_the_careful_one(read):
    random = np.random.default_rng(0)
    rows = [
        f'model {k % 7},"item, {k // 7:05}",{random.choice(["1", "0", ""])}\n'
        for k in range(60_000)
    ]
    text = "subject,item,response\n" + "".join(rows[:9]) + "\n" + "".join(rows[9:])
    assert cells(read(text)) == cells(read("A title\n" + text))
    with refused('row 60003: response "2"'):
        read(text + "a,b,2\n")


@pytest.mark.parametrize("n_items", [10, 100_000])
def test_a_dash_means_the_same_in_a_table_of_any_size(read, n_items):
    rows = "".join(f"a,q{k},{k % 2}\n" for k in range(n_items))
    text = f"model,item,correct\n{rows}b,q0,-\nb,q1,1\n"
    failed = read(text, blank="fail").where(subject="b")
    assert cells(failed) == {("b", "q0"): 0, ("b", "q1"): 1}
    with noticed("left unobserved 1 row"):
        assert cells(read(text).where(subject="b")) == {("b", "q1"): 1}


def test_standard_input(tmp_path):
    assert run_irt("build", "table", "-", "-o", tmp_path / "m", input=CLEAN).returncode == 0
    assert cells(irt.read(tmp_path / "m")) == CELLS


@needs_data
def test_real_counts_agree_with_their_py_irt_form():
    counts = irt.read(DATA / "matrices/terminal-bench/counts.csv")
    assert counts.wide().equals(irt.read(DATA / "formats/py_irt/counts/responses.jsonl").wide())


def test_a_blank_result_at_the_end_of_two_columns_is_no_footnote(tmp_path):
    path = write(tmp_path / "m.csv", "item,correct\nq1,1\nq2,\nq3,\nRun on 3 May\n")
    with noticed('1 closing row with no results: "Run on 3 May"'):
        matrix = irt.read_table(path, blank="fail")
    assert cells(matrix) == {("m", "q1"): 1, ("m", "q2"): 0, ("m", "q3"): 0}


def test_an_id_that_reads_as_an_infinite_number_stays_an_id(tmp_path):
    matrix = irt.read_table(write(tmp_path / "t.csv", ",q1,q2\n1e999,1,0\n"), rows="subjects")
    assert cells(matrix) == {("1e999", "q1"): 1, ("1e999", "q2"): 0}


@pytest.mark.parametrize("name", ["\0", "index"])
def test_restated_rows_fold_whatever_their_columns_are_called(read, tmp_path, name):
    rows = [{"item": item, name: "x"} for item in ("q1", "q1", "q2")]
    matrix = read("model,q1,q2\na,1,0\n", items=write(tmp_path / "items.json", rows))
    assert matrix.items[name].to_dict() == {"q1": "x", "q2": "x"}


def test_an_item_named_like_a_total_is_kept_where_the_others_are_blank(read):
    assert cells(read("model,item,score\na,x,\na,y,\na,count,0.5\n")) == {("a", "count"): 0.5}


def test_a_list_whose_commas_stand_on_their_own_lines_is_not_json_lines(read):
    text = '[{"item": "q", "pass": 1}\n,\n{"item": "r", "pass": 0}]'
    assert cells(read(text)) == {("results", "q"): 1, ("results", "r"): 0}


def test_a_sheet_that_cannot_be_chosen_is_explained(tmp_path):
    results = pd.DataFrame({"subject": "a", "item": ["q", "r"], "response": [1, 0]})
    with pd.ExcelWriter(tmp_path / "two.xlsx") as workbook:
        results.to_excel(workbook, sheet_name="old", index=False)
        results.to_excel(workbook, sheet_name="new", index=False)
    with refused('nothing in a sheet "nope", only in "old" and "new"'):
        irt.read_table(tmp_path / "two.xlsx", sheet="nope")
    with refused("Save the table of items as a file of its own"):
        irt.read_table(tmp_path / "two.xlsx", sheet="new", items=tmp_path / "two.xlsx")


def test_a_sheet_or_records_that_no_file_could_have_are_refused(tmp_path):
    results = pd.DataFrame({"subject": "a", "item": ["q", "r"], "response": [1, 0]})
    results.to_excel(tmp_path / "a.xlsx", sheet_name="new", index=False)
    results.assign(subject="b").to_csv(tmp_path / "b.csv", index=False)
    with refused("sheet.* chooses a table within a workbook, and .*b.csv is not a workbook"):
        irt.read_table(tmp_path / "b.csv", sheet="new")
    with refused("records.* chooses a table within JSON, and .*a.xlsx is not JSON"):
        irt.read_table(tmp_path / "a.xlsx", records="results")
    assert irt.read_table(tmp_path / "b.csv", tmp_path / "a.xlsx", sheet="new").shape == (2, 2)


def test_a_history_that_began_as_a_workbook_takes_a_later_csv(cli):
    results = pd.DataFrame({"subject": "a", "item": ["q", "r"], "response": [1, 0]})
    results.to_excel("first.xlsx", sheet_name="new", index=False)
    results.to_csv("second.csv", index=False)
    cli("build", "table", "first.xlsx", "--sheet", "new", "-o", "first")
    cli("add", "history", "first", "--date", "2025-01-01")
    cli("add", "history", "second.csv", "--date", "2025-01-02")
    assert irt.read("history").shape == (2, 2)


def test_an_items_cost_with_a_currency_is_analysed_as_the_plain_number_is(read):
    passed = np.random.default_rng(0).random((8, 60)) < np.linspace(0.9, 0.1, 60)

    def with_costs(written):
        rows = [
            f"m{s};q{j};{int(value)};{written.format(j + 10)}"
            for (s, j), value in np.ndenumerate(passed)
        ]
        return read("\n".join(["model;item;pass;cost", *rows]))

    in_euros, plain = with_costs("0,{} €"), with_costs("0.{}")
    pd.testing.assert_frame_equal(irt.explain(in_euros).effects, irt.explain(plain).effects)
