"""What holds for the commands as a whole: formats, help, messages and the terminal."""

import csv
import io
import os
import pty
import subprocess
import sys

import pytest
import typer

import irt
from irt.cli import app
from tests.support import IRT, ROOT, contents, run_irt, write

EXAMPLE = ROOT / "matrices/example.csv"
PAIR = ("planner_sim-aspen", "reactor_sim-aspen")
TABLES = [
    ("rank",),
    ("rank", "--by", "tier", "--metric", "group_accuracy"),
    ("rank", "--parts"),
    ("compare", *PAIR, "--by", "split"),
    ("fit",),
    ("fit", "--items", "--model", "3pl"),
    ("validate", "--model", "rasch", "--folds", "2"),
    ("audit",),
    ("sample",),
]


@pytest.mark.parametrize("words", TABLES, ids=" ".join)
def test_every_table_has_three_formats(cli, demo, words):
    command = words[0], demo / "appworld", *words[1:]
    rows, lines = (
        cli(*command, "--format", "json").table,
        list(csv.reader(io.StringIO(cli(*command, "--format", "csv").out))),
    )
    assert (lines[0], len(lines) - 1) == (list(rows), len(rows))
    text = cli(*command).out
    assert rows.iloc[0, 0] in text
    assert max(map(len, text.splitlines())) <= 80


def test_json_has_the_stated_columns_unrounded_and_null(cli, demo, agents):
    done = cli("rank", demo / "appworld", "--where", f"subject={PAIR[0]}", "--format", "json")
    assert (
        " ".join(done.table)
        == "subject rank accuracy lower upper rank_best rank_worst ability n_items coverage"
        " n_successes n_responses n_groups partial"
    )
    assert done.table["accuracy"].item() == agents.wide().loc[PAIR[0]].mean()
    assert '"ability": null' in done.out
    assert done.err.startswith("Note: Ability is left empty.")


def test_selection(cli, demo):
    selection = (
        "--where",
        "split=test_normal",
        "--where",
        "scaffold=planner",
        "--where",
        "scaffold=reactor",
        "--pool",
        "llm",
    )
    table = cli("rank", demo / "appworld", *selection, "--format", "json").table
    assert table[["n_items", "n_responses"]].to_numpy().tolist() == [[168, 336]] * 6


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_audits_output_leaves_items_out(cli, demo, tmp_path, form):
    flagged = write(tmp_path / "flagged", cli("audit", demo / "appworld", "--format", form).out)
    findings = cli("audit", demo / "appworld", "--format", "json").table["findings"]
    n_sound_or_easy = findings.map({"trivial", "outgrown", "mistiered"}.issuperset).sum()
    ranked = cli("rank", demo / "appworld", "--exclude", flagged, "--format", "json").table
    assert set(ranked["n_items"]) == {n_sound_or_easy}
    cli("shorten", demo / "appworld", "--avoid", flagged, "-o", "bank")
    assert len((tmp_path / "bank/form.txt").read_text().split()) == (findings.map(len) == 0).sum()


def test_the_gate_sets_the_exit_status(cli, demo):
    assert (
        "Failed."
        in cli(
            "compare",
            demo / "appworld",
            *PAIR,
            "--max-drop",
            0.01,
            "--format",
            "markdown",
            status=1,
        ).out
    )
    assert "Passed" in cli("compare", demo / "appworld", *PAIR[::-1], "--max-drop", 0.01).out


def test_a_build_records_its_facts_and_no_path(cli, tmp_path):
    facts = (
        "--name",
        "Quiz",
        "--domain",
        "maths",
        "--link",
        "paper=https://example.org/?a=b",
        "--rename",
        "sim-large=big",
    )
    done = cli("build", "table", EXAMPLE, *facts)
    assert "Wrote matrices/example" in done.out
    assert "big" in done.out
    benchmark = irt.read("matrices/example").benchmark
    assert (benchmark.name, benchmark.domains, benchmark.links) == (
        "Quiz",
        ("maths",),
        {"paper": "https://example.org/?a=b"},
    )
    assert benchmark.command.startswith("irt build table example.csv --")
    cli("build", "table", EXAMPLE, *facts, "-o", "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "matrices/example")
    assert str(ROOT).encode() not in contents(tmp_path / "again")["matrix.json"]


def test_a_failed_build_leaves_the_matrix_whole(cli, tmp_path):
    cli("build", "table", EXAMPLE, "-o", "m")
    before = contents(tmp_path / "m")
    done = cli(
        "build", "table", write(tmp_path / "bad.csv", "model,q\na,maybe\n"), "-o", "m", status=2
    )
    assert (done.out, done.err.count("\n"), contents(tmp_path / "m")) == ("", 1, before)


def test_the_commands_that_write_files(cli, demo, tmp_path):
    cli("merge", demo / "appworld", EXAMPLE, "-o", "merged")
    assert len(irt.read("merged").subjects) == 18 + len(irt.read(EXAMPLE).subjects)
    cli("fit", EXAMPLE, "-o", "fit", "--plots", "plots")
    cli("rank", EXAMPLE, "--plot", "plots/ranking.svg")
    cli("heatmap", EXAMPLE, "-o", "plots/heatmap.pdf")
    cli("report", "merged", "-o", "plots/report.html")
    cli("export", EXAMPLE, "--to", "wide-csv", "-o", "plots/wide.csv")
    cli("gallery", EXAMPLE, "merged", "-o", "site")
    assert (len(contents(tmp_path / "plots")), len(contents(tmp_path / "site"))) == (7, 3)
    assert irt.Fit.load("fit").converged


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("rank", "nowhere"), "does not exist"),
        (("rank", "."), "is not a matrix"),
        (("rank", EXAMPLE, "--where", "tier"), "COLUMN=VALUE"),
        (("rank", EXAMPLE, "--metric", "f1"), "Choose accuracy"),
        (("rank", EXAMPLE, "--by", "topic"), "no column"),
        (("audit", EXAMPLE, "--flag", "odd"), "Choose from"),
        (("score", "nowhere", EXAMPLE), "saved bank"),
        (("report", EXAMPLE, "-o", EXAMPLE / "x.html"), "Check the path"),
        (("grade", "--problems", "p", "-o", "out"), "either GENERATIONS or --reference-solutions"),
        (("publish", EXAMPLE, "a/b", "--dry-run", "--public"), "Write --dry-run DIR."),
        (("fit", EXAMPLE, "--items", "items.csv"), "give it to irt build table"),
        (("publish", EXAMPLE, "a/b", "--dry-run", "-h"), "is followed by -h"),
        (("publish", "--dry-run", EXAMPLE, "a/b"), "OWNER/NAME is missing. Here --dry-run takes"),
        (("fit", "--items", "items.csv", EXAMPLE), 'takes no value, and is given "items.csv"'),
        (("rank", EXAMPLE, "--model", "rasch"), "pass it as --fit"),
        (("fit", EXAMPLE, "stray"), 'irt fit has no use for "stray"'),
        (("review", EXAMPLE, "--sheet", "v.xlsx", "-o", "v.csv"), "The file goes after -o"),
        (("review", EXAMPLE, "--sheet", "0", "-o", "v.csv"), "the number of items to review"),
    ],
)
def test_mistakes_get_one_message(cli, words, message):
    assert message in cli(*words, status=2).err


def test_names_cannot_drive_the_terminal(cli, tmp_path):
    write(tmp_path / "t.csv", "model,q,r\n\x1b[2J[red]a,1,0\nb,0,0\n")
    for done in (cli("rank", "t.csv"), cli("build", "table", "t.csv"), cli("sample", "t.csv")):
        assert "\x1b" not in done.out + done.err
        assert "[red]a" in done.out


def test_long_names_fold_on_a_terminal(tmp_path):
    write(tmp_path / "t.csv", f"model,q,r\n{'x' * 100},1,0\nb,0,0\n")
    reader, writer = pty.openpty()
    subprocess.run(
        [IRT, "rank", tmp_path / "t.csv"],
        stdout=writer,
        env=os.environ | {"TERM": "dumb"},
        check=True,
    )
    lines = os.read(reader, 1 << 16).decode().splitlines()
    for end in (reader, writer):
        os.close(end)
    assert max(map(len, lines)) <= 80
    table = lines[next(n for n, line in enumerate(lines) if "─" in line) :]
    assert "".join(table).count("x") == 100


def test_a_closed_pipe_is_no_error(demo):
    done = subprocess.run(
        f"{IRT} audit {demo}/apps --format json | head -1",
        shell=True,
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("[\n", "")


def test_help_fits_and_imports_nothing_heavy(cli):
    commands = [(name,) for name in typer.main.get_command(app).commands]
    assert ("rank",) in commands
    for words in (
        *commands,
        *(("build", source) for source in ("appworld", "apps", "table", "logs")),
    ):
        assert max(map(len, cli(*words, "--help").out.splitlines())) <= 80
    command = [sys.executable, "-X", "importtime", "-m", "irt", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert {"numpy", "pandas", "typer"} & set(imports) == {"typer"}


def test_the_demo_finds_what_it_planted_and_ends_with_the_gallery(tmp_path):
    done = run_irt("demo", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "sympy__sympy-18763  suspicion" in done.stdout
    audited = irt.audit(irt.read(tmp_path / "matrices/demo/appworld"))
    assert audited["findings"].explode().eq("inverted").sum() == 6
    assert done.stdout.split()[-1] == str(tmp_path / "matrices/demo/gallery/index.html")
    assert [irt.read(tmp_path / "matrices/demo" / name).shape for name in ("appworld", "apps")] == [
        (18, 585),
        (12, 5000),
    ]


def test_the_help_groups_every_command_by_its_job(cli):
    shown = cli("--help").out
    jobs = "Start", "Rank", "Watch over time", "Find and fix bad items", "Ask why", "Share"
    assert all(f"{job}:" in shown for job in (*jobs, "Run less"))
    for name, command in typer.main.get_command(app).commands.items():
        assert f"\n  {name} " in shown
        assert command.name == name


def test_a_common_wrong_name_is_answered_with_the_right_one(cli):
    assert "Did you mean 'compare'?" in cli("diff", status=2).err


def test_the_shell_completes_commands_and_options():
    for words, expected in (("irt sim", "similar"), ("irt rank --met", "--metric")):
        asked = {
            "_IRT_COMPLETE": "complete_bash",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        assert run_irt(env=os.environ | asked).stdout.strip() == expected


def test_each_id_takes_the_first_pattern_that_it_is_like(cli, tmp_path):
    (tmp_path / "r.csv").write_text("model,item,passed\nreact/gpt,q,1\nllama_plan,q,0\n")
    patterns = ("--subject-pattern", "{scaffold}/{llm}", "--subject-pattern", "{llm}_{scaffold}")
    cli("build", "table", "r.csv", *patterns, "-o", "m")
    assert irt.read(tmp_path / "m").subjects["llm"].to_dict() == {
        "llama_plan": "llama",
        "react/gpt": "gpt",
    }


def test_rank_opens_with_who_leads_and_n_only_shortens_the_list(cli):
    source = ROOT / "matrices/swebench-verified"
    said = " ".join(cli("rank", source, "-n", 3).out.split())
    assert "tie for first at 79.2%, but any of 17 agents may be first. # subject" in said
    assert "The table shows 3 of 134 rows." in said
    assert "coverage" not in said
    every_row = cli("rank", source, "--format", "csv").out.splitlines()
    assert cli("rank", source, "-n", 3, "--format", "csv").out.splitlines() == every_row[:4]
    by_repo = cli("rank", source, "-n", 2, "--by", "repo", "--format", "csv").out.splitlines()
    assert len(by_repo) == 1 + 2 * 12


def test_a_log_of_both_streams_has_the_answer_first_and_the_picture_last(tmp_path):
    pair = ["Direct/gpt-4o", "CodeSIM/gpt-4o"]
    done = subprocess.run(
        [IRT, "compare", ROOT / "matrices/apps-tests", *pair, "--plot", "change.png"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    )
    first, *_, last = done.stdout.splitlines()
    assert first == "CodeSIM/gpt-4o is clearly better than Direct/gpt-4o, by 22.4 points."
    assert last == "Wrote change.png."
    assert (tmp_path / "change.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "opening"),
    [
        (
            ["rank", "--metric", "score"],
            "CodeSIM/grok-4.1-fast leads by score, but any of 11 models may be first.",
        ),
        (["audit", "--flag", "unsolved"], "5 of the 49 items have the finding unsolved."),
        (["fit", "-n", "2"], "4pl fit of 31 subjects x 49 items"),
    ],
)
def test_the_answer_comes_first(cli, words, opening):
    command, *options = words
    assert cli(command, ROOT / "matrices/apps-tests", *options).out.startswith(opening)


def test_a_long_revision_lists_the_subjects_whose_rank_changed(cli, tmp_path):
    write(tmp_path / "v.csv", "item,verdict\nsympy__sympy-18763,drop\n")
    said = cli("revise", ROOT / "matrices/swebench-verified", "v.csv", "-o", "v2").out
    assert "changed the rank of 22 of 134 agents" in said
    rows = [line.split() for line in said.splitlines() if line.startswith("202")]
    assert len(rows) == 20
    assert all(before != after for *_, before, after in rows)
