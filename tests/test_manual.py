"""What the README, the manual and the notebooks show really runs."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import irt
from tests.support import ROOT

README = (ROOT / "README.md").read_text()
RECIPES = sorted((ROOT / "docs/recipes").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md")), *RECIPES]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.S)


def test_the_readmes_commands_and_code(cli, tmp_path, capsys):
    (tmp_path / "matrices").mkdir()
    shutil.copy(ROOT / "matrices/example.csv", tmp_path / "matrices")
    shutil.copytree(ROOT / "matrices/apps-train", tmp_path / "matrices/apps-train")
    assert blocks("text")[0] in cli("audit", "matrices/apps-train").out
    lines = [
        shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines()
    ]
    commands = [words[1:] for words in lines if words[0] == "irt"]
    assert len(commands) == 3
    for words in commands:
        cli(*words)
    [code] = blocks("python")
    exec(code, {})
    assert "sim-large" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#]+)(?:#([^)]+))?\)", page.read_text()):
        assert (page.parent / target).exists()
        if heading:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M)
            assert heading in [text.lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("page", RECIPES, ids=lambda page: page.stem)
def test_a_recipe_prints_what_it_shows(page, demo, tmp_path, request):
    if "irt grade" in page.read_text():
        request.getfixturevalue("sandbox")
    shutil.copytree(demo / "raw", tmp_path / "demo/raw")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    session = "".join(re.findall(r"```console\n(.*?)```", page.read_text(), re.S))
    steps = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", session, re.M)
    assert len(steps) > 3
    for command, shown in steps:
        done = subprocess.run(
            ["bash", "-c", command.replace("\n> ", "\n")],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert done.returncode == 0, done.stdout
        assert doctest.OutputChecker().check_output(shown, done.stdout, flags), done.stdout


def test_each_work_that_the_code_cites_is_in_the_references():
    listed = (ROOT / "docs/references.md").read_text()
    code = " ".join(" ".join(p.read_text().split()) for p in (ROOT / "irt").rglob("*.py"))
    cited = re.findall(r"\(([A-Z][\w, ]+), (\d{4})\)", code)
    assert len(cited) > 15
    assert [work for work in cited if "{} ({})".format(*work) not in listed] == []


def test_the_citation_has_the_version():
    assert f"\nversion: {irt.__version__}\n" in (ROOT / "CITATION.cff").read_text()


@pytest.mark.parametrize(("typed", "meant"), [("diff", "compare"), ("rnak", "rank")])
def test_a_wrong_command_names_the_one_that_was_meant(cli, typed, meant):
    assert f"Did you mean '{meant}'?" in cli(typed, status=2).err


@pytest.mark.filterwarnings("ignore::DeprecationWarning:jupyter_core")
@pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem
)
def test_notebooks_run_and_store_no_output(path, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in notebook.cells:
        if cell.source.endswith(".figure"):
            assert "image/png" in cell.outputs[-1]["data"]
