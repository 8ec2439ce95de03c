"""What the commands that make a matrix share: renaming, dry runs, and the command that is saved."""

import shlex
from pathlib import Path

import pytest

import irt
from tests.support import cells, write


def results(path, *models, item="q"):
    rows = "".join(f"{model},{item},1\n" for model in models)
    return write(Path(path), f"model,item,correct\n{rows}")


def test_the_saved_command_has_what_was_chosen_and_no_folder(cli):
    table = results("private/r.csv", "a").absolute()
    subjects = write(Path("private/s.csv"), "subject,llm\na,x\n")
    options = "--protected --domain law --domain maths --name 'A quiz' --min-score 0 --force"
    cli("build", "table", table, "--subjects", subjects, *shlex.split(options), "-o", "private/m")
    assert irt.read("private/m").benchmark.command == (
        "irt build table r.csv --subjects s.csv --name 'A quiz' --domain law --domain maths "
        "--protected"
    )
    cli("merge", "private/m", table, "-o", "merged")
    assert irt.read("merged").benchmark.command == "irt merge m r.csv"


@pytest.mark.parametrize(
    ("old", "new", "saved"),
    [
        ("lr=0.1", "tuned", "lr=0.1=tuned"),
        ("/private/models/big", "large", "big=large"),
        ("/private/models/big", "lab/large", "big=lab/large"),
        ("lab/big", "lab/large", "lab/big=lab/large"),
    ],
)
def test_a_renaming_is_applied_and_saved_without_its_folders(cli, old, new, saved):
    cli("build", "table", results("r.csv", old), "--rename", f"{old}={new}", "-o", "m")
    matrix = irt.read("m")
    assert list(matrix.subjects.index) == [new]
    assert matrix.benchmark.command == f"irt build table r.csv --rename {saved}"


def test_a_merge_renames_each_subject_once_and_before_it_joins_them(cli):
    sources = results("one.csv", "a", "b"), results("two.csv", "b2", item="r")
    renamings = "--rename a=b --rename b=c --rename b2=c"
    cli("merge", *sources, *renamings.split(), "-o", "m")
    assert set(cells(irt.read("m"))) == {("b", "q"), ("c", "q"), ("c", "r")}
    assert "nobody" in cli("merge", *sources, "--rename", "nobody=c", "-o", "n", status=2).err


def test_a_dry_run_gives_options_that_read_the_same_and_writes_nothing(cli):
    write(Path("r.csv"), "model,item,correct\na,q,sure\na,r,0\n")
    shown = cli("build", "table", "r.csv", "--pass-word", "sure", "--name", "N", "--dry-run").out
    assert [path.name for path in Path().iterdir()] == ["r.csv"]
    heading, *options = shlex.split(shown.splitlines()[-1])
    assert heading == "Options"
    assert "--name" not in options
    cli("build", "table", "r.csv", *options, "-o", "m")
    assert cells(irt.read("m")) == {("a", "q"): 1, ("a", "r"): 0}


@pytest.mark.parametrize(
    ("files", "folder"), [(["quiz.v2.csv"], "quiz"), (["a.csv", "b.csv"], "table")]
)
def test_a_matrix_is_named_for_its_only_file(cli, files, folder):
    cli("build", "table", *[results(file, f"model-{file}") for file in files])
    assert [path.name for path in Path("matrices").iterdir()] == [folder]
