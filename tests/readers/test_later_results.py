"""Results that join a history, a matrix or a bank are read as the earlier ones were."""

import json
from pathlib import Path

import pandas as pd
import pytest

import irt
from tests.support import cells, contents, matrix_of, refused, totals, write, write_lines

BLANKS = "model,item,correct\na,q1,1\na,q2,0\na,q3,\na,q4,\n"
CASES = {
    "blank": (BLANKS, ["--blank", "fail"], (1, 4)),
    "counts": ("model,item,passed,total\na,q1,7,10\na,q2,5,5\n", ["--counts", "tests"], (1, 2)),
    "columns": (
        "who,item,correct,strict\na,q1,1,1\na,q2,1,0\n",
        ["--subject-column", "who", "--response-column", "strict"],
        (1, 2),
    ),
    "words": (
        "model,item,result\na,q1,AC\na,q2,none\na,q3,-1\n",
        ["--pass-word", "AC", "--fail-word", "none", "--missing", "-1"],
        (1, 2),
    ),
    "rows": (",a\nlaw,1\nart,0\n", ["--rows", "items"], (1, 2)),
    "repeats": ("model,item,correct\na,q1,0\na,q1,1\na,q2,0\n", ["--repeats", "last"], (1, 2)),
    "tests": ("model,item,t,passed\na,q,1,1\na,q,2,0\n", ["--test-column", "t"], (0, 1)),
    "threshold": (
        "model,item,score\na,q1,8\na,q2,3\na,q3,\n",
        ["--max-score", "10", "--threshold", "7", "--blank", "fail"],
        (1, 3),
    ),
}


def start_history(cli, *build):
    cli("build", *build, "-o", "first")
    cli("add", "history", "first", "--date", "2026-01-01")


def totals_after_two_more_nights(cli, source):
    for day in (2, 3):
        cli("add", "history", source, "--date", f"2026-01-0{day}")
    return list(totals(irt.read("history")).values())


@pytest.mark.parametrize("case", CASES)
def test_a_history_reads_every_night_alike(cli, case):
    text, options, right = CASES[case]
    start_history(cli, "table", write(Path("night.csv"), text), *options)
    assert totals_after_two_more_nights(cli, "night.csv") == [right] * 3


def test_a_history_of_logs_keeps_its_metric(cli):
    rows = [{"doc_id": k, "doc": {"k": k}, "acc": 1, "acc_norm": k % 2} for k in range(4)]
    write_lines(Path("logs/samples_t_2026-03-01T10-00-00.jsonl"), rows)
    write(Path("logs/results_2026-03-01T10-00-00.json"), {"model_name": "m"})
    start_history(cli, "logs", "logs", "--metric", "acc_norm")
    assert totals_after_two_more_nights(cli, "logs") == [(2, 4)] * 3
    cli("build", "logs", "logs", "--metric", "acc", "-o", "other")
    assert "metric" in cli("add", "history", "other", "--date", "2026-01-04", status=2).err


def test_a_history_keeps_the_list_of_all_ids(cli):
    results = {"resolved": ["a__b-1"], "no_generation": [], "no_logs": []}
    write(Path("logs/agent/results/results.json"), results)
    ids = write(Path("ids.txt"), "a__b-1\na__b-2\na__b-3\n")
    start_history(cli, "logs", "logs", "--all-ids", ids)
    ids.unlink()
    assert totals_after_two_more_nights(cli, "logs") == [(1, 3)] * 3


def test_a_pattern_is_kept_without_its_folders(tmp_path, cli):
    write(Path("runs/a/law.csv"), "id,correct\n0,1\n1,0\n")
    pattern = f"{tmp_path}/runs/{{subject}}/{{task}}.csv".removeprefix("/")
    matrix = irt.read_table("runs", path_pattern="/" + pattern)
    matrix.save("first")
    assert not any(tmp_path.name.encode() in file for file in contents(Path("first")).values())
    cli("add", "history", "first", "--date", "2026-01-01")
    assert totals_after_two_more_nights(cli, "runs") == [(1, 2)] * 3


def test_a_history_refuses_a_run_that_cannot_be_read_alike(cli):
    start_history(cli, "table", write(Path("night.csv"), CASES["columns"][0]), *CASES["columns"][1])
    write(Path("night.csv"), "who,item,correct\na,q1,1\na,q2,1\n")
    assert "strict" in cli("add", "history", "night.csv", "--date", "2026-01-02", status=2).err


def test_a_run_that_was_built_with_its_blanks_left_out_is_refused(cli):
    start_history(cli, "table", write(Path("night.csv"), BLANKS), "--blank", "fail")
    for options in ([], ["--blank", "unobserved"]):
        cli("build", "table", "night.csv", *options, "-o", f"run{len(options)}")
        done = cli("add", "history", f"run{len(options)}", "--date", "2026-01-02", status=2)
        assert "blank" in done.err


def forget_the_options(folder):
    """Make the manifest that of a version which kept only the command."""
    file = Path(folder, "matrix.json")
    facts = json.loads(file.read_text())
    for name in ("reading", "history", "scale", "records_direction"):
        del facts[name]
    write(file, facts | {"format": 1})


def test_a_folder_with_only_its_command_is_read_by_that(cli):
    cli("build", "table", write(Path("night.csv"), BLANKS), "--blank", "fail", "-o", "first")
    forget_the_options("first")
    cli("add", "history", "first", "--date", "2026-01-01")
    assert totals_after_two_more_nights(cli, "night.csv") == [(1, 4)] * 3


def test_a_history_that_does_not_know_what_blanks_mean_asks_once(cli):
    matrix_of([[1, 0]]).rename({"s0000": "a"}).save("first")
    cli("add", "history", "first", "--date", "2026-01-01")
    write(Path("whole.csv"), "model,q0000,q0001\na,1,0\n")
    cli("add", "history", "whole.csv", "--date", "2026-01-02")
    write(Path("night.csv"), "model,q0000,q0001\na,1,\n")
    assert "--blank" in cli("add", "history", "night.csv", "--date", "2026-01-03", status=2).err
    cli("build", "table", "night.csv", "--blank", "fail", "-o", "third")
    cli("add", "history", "third", "--date", "2026-01-03")
    cli("add", "history", "night.csv", "--date", "2026-01-04")
    assert list(totals(irt.read("history")).values()) == [(1, 2)] * 4


@pytest.mark.parametrize(
    "later",
    [
        "who,what,ok\nb,law,1\nb,art,\n",
        "model,item,correct\nb,law,1\nb,art,\n",
        "model,law,art\nb,1,\n",
    ],
)
def test_a_merge_keeps_what_blanks_mean_in_any_layout(cli, later):
    write(Path("a.csv"), "who,what,ok\na,law,1\na,art,0\n")
    named = "--subject-column", "who", "--item-column", "what", "--response-column", "ok"
    cli("build", "table", "a.csv", *named, "--blank", "fail", "-o", "a")
    cli("merge", "a", write(Path("b.csv"), later), "-o", "both")
    assert totals(irt.read("both")) == {"a": (1, 2), "b": (1, 2)}


def test_a_later_table_that_names_its_rows_is_not_turned(cli):
    cli("build", "table", write(Path("a.csv"), ",a\nlaw,1\nart,0\n"), "--rows", "items", "-o", "a")
    cli("merge", "a", write(Path("b.csv"), "model,law,art\nb,1,1\n"), "-o", "both")
    assert totals(irt.read("both")) == {"a": (1, 2), "b": (2, 2)}


def test_each_benchmark_of_a_suite_keeps_its_own_options(cli):
    table = write(Path("t.csv"), "model,item,correct\na,q1,1\na,q2,0\n")
    strict = irt.read_table(table, blank="fail").with_facts(name="strict")
    irt.merge(strict, irt.read(table).with_facts(name="mild"), suite=True).save("suite")
    write(Path("b.csv"), "model,strict/q1,strict/q2,mild/q1,mild/q2\nb,,,0,\n")
    cli("merge", "suite", "b.csv", "-o", "both")
    later = cells(irt.read("both").where(subject="b"))
    assert later == {("b", "mild/q1"): 0, ("b", "strict/q1"): 0, ("b", "strict/q2"): 0}


def test_a_bank_reads_by_its_matrixs_options(cli):
    wide = irt.simulate(30, 20).wide()
    wide.to_csv("known.csv")
    irt.shorten(irt.read_table("known.csv", blank="fail")).save("bank")
    half_blank = pd.DataFrame([[1, None] * 10], pd.Index(["new"], name="model"), wide.columns)
    half_blank.to_csv("new.csv")
    scored = cli("score", "bank", "new.csv", "--format", "json").table
    assert (scored["n_items"].item(), scored["accuracy"].item()) == (20, 0.5)


def test_shares_do_not_join_scores_out_of_100(cli):
    wide = pd.DataFrame([range(10, 90, 5)], pd.Index(["a"], name="model")).add_prefix("q")
    irt.ResponseMatrix.from_wide(wide, max_score=100).save("m")
    (wide / 100).rename({"a": "b"}).to_csv("shares.csv")
    assert "no value over 1" in cli("merge", "m", "shares.csv", "-o", "both", status=2).err


def test_results_of_other_scales_or_thresholds_do_not_merge(tmp_path):
    def built(model, **options):
        path = write(tmp_path / f"{model}.csv", "item,score\nq,3\nr,8\n")
        return irt.read_table(path, max_score=10, **options)

    with refused("different thresholds: 5 and 7"):
        irt.merge(built("a", threshold=5), built("b", threshold=7))
    with refused("Some of these are passes and failures"):
        irt.merge(built("a"), built("b", threshold=7))
    ends = irt.read_table(write(tmp_path / "c.csv", "item,score\nq,0\nr,10\n"), max_score=10)
    assert totals(irt.merge(built("a"), ends))["c"] == (1, 2)


def test_leaving_out_a_misspelt_subject_is_refused(cli):
    irt.simulate(4, 20).save("m")
    assert "sim-0" in cli("rank", "m", "--where", "subject!=sim0", status=2).err


def add_night(cli, date, status=0, last_result=1):
    rows = "".join(f"m,q{k},{k % 2}\n" for k in range(40))
    write(Path("night.csv"), f"model,item,correct\n{rows}m,last,{last_result}\n")
    return cli("add", "history", "night.csv", "--date", date, status=status)


@pytest.mark.parametrize(
    "midnight", ["2026-01-02T00:00", "2026-01-02 00:00:00", "20260102T0000", "2026-01-02T02:00+02"]
)
def test_a_run_at_midnight_has_a_time_so_the_gate_can_order_its_day(cli, midnight):
    for date in ("2026-01-01", midnight, "2026-01-02T09:00"):
        add_night(cli, date)
    runs = list(irt.read("history").subjects.index)
    assert runs == ["m@2026-01-01", "m@2026-01-02T00:00", "m@2026-01-02T09:00"]
    assert "Passed" in cli("trend", "history", "--max-drop", 0.02).out


@pytest.mark.parametrize("step", [1, -1])
def test_a_recorded_run_is_known_again_with_or_without_midnight(cli, step):
    first, again = ["2026-01-02", "2026-01-02T00:00"][::step]
    add_night(cli, first)
    assert "has that run already" in add_night(cli, again).out
    assert "has other results" in add_night(cli, again, status=2, last_result=0).err
    assert list(irt.read("history").subjects.index) == [f"m@{first}"]
