"""A command replaces only its own earlier, unedited output for the same thing."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.image
import pytest

import irt
from tests.support import contents, refused, run_irt, write

WRITERS = [
    "build table {} -o out",
    "merge {} -o out",
    "select {} -n 10 -o out",
    "revise {} verdicts.csv -o out",
    "fit {} -o out",
    "shorten {} -n 5 -o out",
    "gallery {} -o out",
    "export {} --to lm-eval -o out",
    "export {} --to torch-measure -o out",
    "export {} --to csv -o out.csv",
    "export {} --to parquet -o out.parquet",
    "label {} -n 5 -o out.csv",
    "review {} --sheet 5 -o out.xlsx",
    "report {} -o out.html",
    "heatmap {} -o out.png",
    "heatmap {} -o out.pdf",
    "rank {} --plot out.svg",
]


def results(path, seed):
    matrix = irt.simulate(6, 30, seed=seed)
    table = matrix.responses.assign(key="A")
    table["text"] = f"Question {seed} on " + table["item"].astype(str)
    Path(path).parent.mkdir(exist_ok=True)
    table.to_csv(path, index=False)
    write(Path("verdicts.csv"), f"item,verdict\n{matrix.items.index[0]},drop\n")


def written(path):
    return contents(path) if path.is_dir() else path.read_bytes()


def edit(path):
    if path.is_dir():
        path = next(file for file in sorted(path.iterdir()) if file.name[0] != ".")
    path.write_bytes(path.read_bytes() + b"mine")


@pytest.mark.parametrize("line", WRITERS)
def test_every_writer_follows_the_rule(cli, line):
    maths, law = (line.format(f"{name}/results.csv").split() for name in ("maths", "law"))
    output = Path(maths[-1])
    results("maths/results.csv", seed=0)
    results("law/results.csv", seed=1)
    cli(*maths)
    first = written(output)

    results("maths/results.csv", seed=2)
    cli(*maths)
    updated = written(output)
    assert updated != first

    said = cli(*law, status=2).err
    assert ("from other input" in said, "--force" in said) == (True, True)
    assert written(output) == updated

    edit(output)
    edited = written(output)
    assert "--force" in cli(*maths, status=2).err
    assert written(output) == edited

    cli(*law, "--force")
    cli(*law)
    assert {path.name for path in Path().iterdir()} == {"maths", "law", "verdicts.csv", output.name}


@pytest.mark.parametrize("name", ["mine.csv", "mine.html"])
def test_a_users_file_is_left_alone(cli, name):
    results("r.csv", seed=0)
    write(Path(name), "item,verdict\nq1,drop\n")
    words = ["export", "r.csv", "--to", "csv"] if name.endswith("csv") else ["report", "r.csv"]
    assert "not known as irt's own" in cli(*words, "-o", name, status=2).err
    assert Path(name).read_text() == "item,verdict\nq1,drop\n"


def test_a_file_with_nothing_to_lose_is_replaced(cli, monkeypatch, tmp_path):
    results("r.csv", seed=0)
    write(Path("out.csv"), "")
    cli("export", "r.csv", "--to", "csv", "-o", "out.csv")
    monkeypatch.setenv("IRT_CACHE", str(tmp_path / "another machine"))
    cli("export", "r.csv", "--to", "csv", "-o", "out.csv")
    assert irt.read("out.csv").shape == (6, 30)


@pytest.mark.parametrize("line", ["build table r.csv -o history", "select r.csv -n 9 -o history"])
def test_only_add_writes_a_history(cli, line):
    results("r.csv", seed=0)
    cli("add", "history", "r.csv", "--date", "2026-01-01")
    before = contents(Path("history"))
    assert "holds the history of runs that irt add wrote" in cli(*line.split(), status=2).err
    with refused("force=True"):
        irt.read("history").where(model="sim-0").save("history")
    assert contents(Path("history")) == before


def test_inputs_may_be_added_but_not_dropped(cli):
    write(Path("a.csv"), "model,item,correct\na,q,1\n")
    write(Path("b.csv"), "model,item,correct\nb,q,0\n")
    cli("build", "table", "a.csv", "-o", "m")
    cli("build", "table", Path("a.csv").absolute(), "./b.csv", "-o", "m")
    cli("build", "table", "b.csv", "-o", "m", status=2)
    assert list(irt.read("m").subjects.index) == ["a", "b"]


def test_outputs_are_known_again_in_a_checkout_on_another_machine(cli, tmp_path, monkeypatch):
    lines = ["build table r.csv -o m", "report m -o m.html", "heatmap m -o m.png"]
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    results("r.csv", seed=0)
    for line in lines:
        cli(*line.split())
    monkeypatch.chdir(shutil.copytree(tmp_path / "here", tmp_path / "there"))
    monkeypatch.setenv("IRT_CACHE", str(tmp_path / "empty"))
    for file in (Path("m.html"), Path("m/matrix.json")):  # as Git does on Windows
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    results("r.csv", seed=1)
    for line in lines:
        cli(*line.split())
    assert irt.read("m").wide().equals(irt.read("r.csv").wide())


def test_a_receipt_leaves_a_picture_valid_and_names_no_path(cli, tmp_path):
    results("private-name.csv", seed=0)
    for ending in ("png", "svg", "pdf"):
        cli("heatmap", tmp_path / "private-name.csv", "-o", f"h.{ending}")
        assert tmp_path.name.encode() not in Path(f"h.{ending}").read_bytes()
    assert matplotlib.image.imread("h.png").ndim == 3
    assert ElementTree.parse("h.svg").getroot().tag.endswith("svg")
    pdf = Path("h.pdf").read_bytes()
    *_, offset, end = pdf.split()
    assert (pdf[int(offset) :][:4], end) == (b"xref", b"%%EOF")


def test_force_spares_the_other_files_of_a_folder_and_never_an_input(cli):
    results("r.csv", seed=0)
    cli("build", "table", "r.csv", "-o", "m")
    write(Path("m/notes/todo.txt"), "mine")
    assert "is an input" in cli("fit", "m", "-o", "m", "--force", status=2).err
    cli("fit", "r.csv", "-o", "m", "--force")
    assert Path("m/notes/todo.txt").read_text() == "mine"
    assert (Path("m/fit.json").exists(), Path("m/matrix.json").exists()) == (True, False)


def test_python_replaces_a_benchmark_only_by_itself(tmp_path):
    maths, law = (irt.simulate(3, 5).with_facts(name=name) for name in ("maths", "law"))
    maths.save(tmp_path / "m")
    maths.where(subject="sim-0").save(tmp_path / "m")
    with refused("for another benchmark.*force=True"):
        law.save(tmp_path / "m")
    law.save(tmp_path / "m", force=True)
    assert irt.read(tmp_path / "m").benchmark.name == "law"


KILLED_AT_A_RENAME = """
import os, signal, sys
from irt.cli import main

rename, calls = os.rename, []

def dying(*arguments):
    calls.append(arguments)
    if len(calls) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    rename(*arguments)

os.rename = dying
main(["add", "history", "r.csv", "--date", "2026-01-02"])
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends SIGKILL")
@pytest.mark.parametrize("rename", [1, 2, 3])
def test_a_kill_at_any_step_loses_nothing_and_the_next_run_clears_up(cli, rename):
    write(Path("r.csv"), "model,item,correct\nbot,q,1\n")
    cli("add", "history", "r.csv", "--date", "2026-01-01")
    write(Path("history/notes.txt"), "mine")
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, str(rename)])
    assert killed.returncode == -signal.SIGKILL
    cli("add", "history", "r.csv", "--date", "2026-01-03")
    assert {"bot@2026-01-01", "bot@2026-01-03"} <= set(irt.read("history").subjects.index)
    assert Path("history/notes.txt").read_text() == "mine"
    assert {path.name for path in Path().iterdir()} == {"history", "r.csv"}


def test_runs_added_at_once_all_arrive_and_leave_no_lock(tmp_path):
    write(tmp_path / "r.csv", "model,item,correct\nbot,q,1\n")

    def add(day):
        return run_irt("add", "history", "r.csv", "--date", f"2026-01-0{day}", cwd=tmp_path)

    with ThreadPoolExecutor(4) as pool:
        assert [done.returncode for done in pool.map(add, range(1, 5))] == [0] * 4
    assert len(irt.read(tmp_path / "history").subjects) == 4
    assert {path.name for path in tmp_path.iterdir()} == {"history", "r.csv"}


def test_an_option_of_one_value_is_refused_if_given_twice(cli):
    results("r.csv", seed=0)
    done = cli("build", "table", "r.csv", "--items", "a.csv", "--items", "b.csv", status=2)
    assert "--items was given 2 times" in done.err


def test_a_pattern_keeps_working_when_one_of_its_files_is_renamed(cli):
    for name in "ab":
        write(Path(f"runs/{name}.csv"), f"model,item,correct\n{name},q,1\n")
    cli("build", "table", *Path("runs").iterdir(), "-o", "m")
    Path("runs/b.csv").rename("runs/c.csv")
    cli("build", "table", *Path("runs").iterdir(), "-o", "m")
    write(Path("other/c.csv"), "model,item,correct\nz,q,1\n")
    cli("build", "table", "runs/a.csv", "other/c.csv", "-o", "m", status=2)


def test_a_table_is_known_again_in_a_copy_of_the_project(cli, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    results("r.csv", seed=0)
    cli("export", "r.csv", "--to", "wide-csv", "-o", "wide.csv")
    monkeypatch.chdir(shutil.copytree(tmp_path / "here", tmp_path / "there"))
    results("r.csv", seed=1)
    cli("export", "r.csv", "--to", "wide-csv", "-o", "wide.csv")
    assert irt.read("wide.csv").wide().equals(irt.read("r.csv").wide())


def test_protection_is_not_lost_by_a_forgotten_option(cli):
    results("r.csv", seed=0)
    cli("build", "table", "r.csv", "--protected", "-o", "m")
    assert "--protected again" in cli("build", "table", "r.csv", "-o", "m", status=2).err
    assert irt.read("m").benchmark.protected


def test_standard_input_replaces_only_the_same_benchmark(tmp_path):
    statuses = [
        run_irt("build", "table", "-", "-o", "m", input=text, cwd=tmp_path).returncode
        for text in (
            f"model,item,correct\n{row}\n" for row in ("a,q,1", "a,q,0", "b,q,0", "a,other,0")
        )
    ]
    assert statuses == [0, 0, 2, 2]
