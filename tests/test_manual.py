"""What the README, the manual and the notebooks show really runs."""

import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import irt
from tests.support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
PAGES.append(ROOT / "matrices/README.md")
EXAMPLE = re.compile(r"```(console|pycon)\n(.*?)```", re.DOTALL)
# The reference's examples are the docstrings', which have a test of their own.
WITH_EXAMPLES = [
    page for page in PAGES if EXAMPLE.search(page.read_text()) and page.name != "api.md"
]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def check_commands(example):
    """Run each line that starts with $, with those that continue it, and compare what it prints."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    steps = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", example, re.MULTILINE)
    assert steps
    for command, shown in steps:
        done = subprocess.run(
            ["bash", "-c", command.replace("\n> ", "\n")],
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        assert doctest.OutputChecker().check_output(shown, done.stdout, LOOSELY), done.stdout


def check_python(example, names):
    test = doctest.DocTestParser().get_doctest(example, names, "example", None, 0)
    outcome = doctest.DocTestRunner(optionflags=LOOSELY).run(test, clear_globs=False)
    assert outcome.attempted > 0
    assert outcome.failed == 0
    names.update(test.globs)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_a_page_prints_what_it_shows(page, demo, tmp_path, monkeypatch, request):
    if "$ irt grade" in page.read_text():
        request.getfixturevalue("sandbox")
    shutil.copytree(demo, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, example in EXAMPLE.findall(page.read_text()):
        if language == "console":
            check_commands(example)
        else:
            with pd.option_context("display.width", 100, "display.max_columns", 20):
                check_python(example, names)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#]*)(?:#([^)]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if heading:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert heading in anchors


def test_the_readme_and_the_site_list_every_page():
    readme = (ROOT / "README.md").read_text()
    site = (ROOT / "mkdocs.yml").read_text()
    for page in (ROOT / "docs").rglob("*.md"):
        assert f"({name_of(page)})" in readme
        assert name_of(page).removeprefix("docs/") in site


def test_the_reference_pages_are_current():
    pages = runpy.run_path(str(ROOT / "scripts/reference_pages.py"))["PAGES"]
    for name, write in pages.items():
        is_current = (ROOT / "docs" / name).read_text("utf-8") == write()
        assert is_current, f"docs/{name} is out of date. Run scripts/reference_pages.py."


@pytest.mark.parametrize("name", ["swebench-verified", "apps-tests", "apps-train"])
def test_the_real_results_have_their_credit_and_no_text(name):
    matrix = irt.read(ROOT / "matrices" / name)
    assert matrix.benchmark.licence == "mit"
    assert matrix.benchmark.credit
    assert set(matrix.items) <= {"tier", "repo"}
    assert set(matrix.responses) <= {"subject", "item", "trial", "response", "score", "status"}
    assert set(matrix.tests) <= {"subject", "item", "trial", "test", "passed"}


def test_each_work_that_the_code_cites_is_in_the_references():
    listed = (ROOT / "docs/references.md").read_text()
    code = " ".join(" ".join(p.read_text().split()) for p in (ROOT / "irt").rglob("*.py"))
    cited = re.findall(r"\(([A-Z][\w, ]+), (\d{4})\)", code)
    assert len(cited) > 15
    assert [work for work in cited if "{} ({})".format(*work) not in listed] == []


def test_the_citation_and_the_changelog_have_the_version():
    assert f"\nversion: {irt.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {irt.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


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
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}}).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code" and re.search(r"plot|heatmap", cell.source.splitlines()[-1]):
            pictures = [output for output in cell.outputs if "image/png" in output.get("data", {})]
            assert len(pictures) == 1
