"""The public names: their examples, their errors and what their results keep."""

import doctest
import inspect
import json
import re
import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import irt
from irt.data import cells_of
from irt.models.families import PASS_FAIL
from irt.models.sufficient_statistics import SufficientStatistics
from tests.support import ROOT, assert_same, long, matrix_of, refused, simulate, write


@pytest.fixture(scope="module")
def matrix():
    return irt.simulate(10, 40)


@pytest.mark.parametrize("name", irt.__all__)
def test_the_example_runs(name, tmp_path, monkeypatch):
    if name.startswith("grade") and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    if name == "judge":
        pytest.importorskip("openai")
    monkeypatch.chdir(tmp_path)
    known = {"irt": irt, "json": json, "Path": Path, "pd": pd, "warnings": warnings}
    test = doctest.DocTestParser().get_doctest(
        inspect.getdoc(getattr(irt, name)), known, name, None, 0
    )
    assert any(f"irt.{name}" in e.source for e in test.examples) or name[0].isupper()
    assert doctest.DocTestRunner().run(test) == (0, max(len(test.examples), 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: irt.fit(m.wide()), "`matrix` must be a ResponseMatrix, not DataFrame"),
        (lambda m: irt.report("r.html", m), "`matrix` must be a ResponseMatrix, not str"),
        (lambda m: irt.plot_items(m, irt.fit(m)), "`fit` must be a Fit"),
        (lambda m: irt.read(m), "must be a path"),
        (lambda m: irt.read_logs(["a.json", "b.json"]), "separate arguments"),
        (lambda m: irt.shorten(m, "5"), "`n` must be a whole number"),
        (lambda m: irt.merge([m, "b.csv"]), "must be a ResponseMatrix"),
        (lambda m: irt.rank(m, metrik="score"), "It takes matrix, metric"),
        (lambda m: m.with_facts(title="x"), "no fact title"),
        (lambda m: irt.ResponseMatrix.from_long("a.csv"), "use irt.read"),
    ],
)
def test_a_wrong_argument_is_named(matrix, call, message):
    with refused(message) as caught:
        call(matrix)
    assert isinstance(caught.value, TypeError)


def test_each_front_end_spells_an_option(cli, matrix):
    with refused("Give max_drop= too") as caught:
        irt.compare(matrix, "sim-0", "sim-1", fail_inconclusive=True)
    assert caught.value.options == ("max_drop",)
    matrix.save("m")
    done = cli("compare", "m", "sim-0", "sim-1", "--fail-inconclusive", status=2)
    assert "Give --max-drop too" in done.err


def test_the_library_names_no_flag():
    for file in (ROOT / "irt").rglob("*.py"):
        of_other_programs = ("sandbox.py", "tasks.py", "inspect_task.py")
        if "cli" not in file.relative_to(ROOT).parts and file.name not in (
            "errors.py",
            *of_other_programs,
        ):
            assert not re.findall(r"(?<![\w-])--(?!log_samples)[a-z][\w-]+", file.read_text()), file


def test_results_keep_their_notices(tmp_path):
    grouped = simulate(200, 12, group_spread=0.5).matrix
    irt.fit(grouped, method="mml").save(tmp_path / "fit")
    fit = irt.Fit.load(tmp_path / "fit")
    assert "mml has no group effect" in fit.notices[0]
    assert "mml has no group effect" in fit._repr_html_()
    assert "Ability is left empty" in irt.rank(matrix_of([[1, 0]])).attrs["notices"][0]
    assert "not avoided: q" in irt.shorten(grouped, 5, avoid=["q", "q0000"]).notices[0]
    one_of_two = pd.DataFrame({"text": ["Why?"]}, ["q"])
    assert "lacks 1 item" in long(("a", "q", 1), ("a", "r", 0), items=one_of_two).notices[0]


RECORDS = [
    {"Model": m, "task_id": q, "is_correct": y, "question": f"{q}?"}
    for m, q, y in (("a", "q", True), ("a", "r", False), ("b", "q", None), ("b", "r", True))
]


@pytest.mark.parametrize(
    "make",
    [
        list,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).set_index(["Model", "task_id"]),
        pa.Table.from_pylist,
        lambda rows: pytest.importorskip("polars").DataFrame(rows),
        lambda rows: pytest.importorskip("datasets").Dataset.from_list(rows),
    ],
)
def test_from_long_takes_any_table(make):
    texts = pd.DataFrame({"text": ["q?", "r?"]}, ["q", "r"])
    expected = long(("a", "q", 1), ("a", "r", 0), ("b", "r", 1), items=texts)
    assert_same(irt.ResponseMatrix.from_long(make(RECORDS)), expected)


def test_from_long_does_not_choose_between_two_outcomes():
    with refused('could be in "correct" or "passed"'):
        irt.ResponseMatrix.from_long([{"model": "a", "item": "q", "correct": 1, "passed": 0}])


def test_a_transposed_frame_with_named_axes_is_turned(matrix):
    assert irt.ResponseMatrix.from_wide(matrix.wide().T).wide().equals(matrix.wide())


def test_other_spellings(matrix, tmp_path):
    matrix.with_facts(license="mit").save(tmp_path / "m")
    assert irt.ResponseMatrix.load(tmp_path / "m").benchmark.license == "mit"
    fit = irt.fit(matrix)
    assert irt.fit(matrix, method=fit.method).subjects.equals(fit.subjects)
    assert irt.shorten(matrix, 5, fit=fit).form == irt.shorten(matrix, 5).form


def test_the_simulator_keeps_its_truth():
    matrix = irt.simulate(200, 200, seed=3)
    fit = irt.fit(matrix)
    assert fit.subjects["ability"].corr(matrix.subjects["true_ability"]) > 0.97
    assert fit.items["difficulty"].corr(matrix.items["true_difficulty"]) > 0.95


def test_a_ranking_is_drawn_whatever_the_order_of_its_columns(matrix):
    ranking = irt.rank(matrix)
    ranking = pd.DataFrame({name: ranking[name] for name in ranking.columns[::-1]})
    ax = irt.plot_ranking(ranking.assign(family="x"))
    assert list(ax.lines[0].get_xdata()) == list(ranking["accuracy"])
    assert ax._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("kind", "type_"), [("matrix", irt.ResponseMatrix), ("fit", irt.Fit), ("bank", irt.ItemBank)]
)
def test_a_field_of_a_later_version_is_passed_over(kind, type_, tmp_path):
    manifest = (
        shutil.copytree(ROOT / "tests/fixtures/format-1" / kind, tmp_path / "a") / f"{kind}.json"
    )
    write(manifest, json.loads(manifest.read_text()) | {"later": {"x": [1]}})
    type_.load(tmp_path / "a").save(tmp_path / "b")
    assert "later" not in json.loads((tmp_path / f"b/{kind}.json").read_text())


def test_only_covariates_move_suspicion():
    values, kinds = simulate(20, 60, 3).matrix.wide().to_numpy(copy=True), np.repeat(["a", "b"], 30)
    values[:, :15] = 0
    plain, noted, by_topic = (
        irt.audit(matrix_of(values, **columns))["suspicion"]
        for columns in ({}, {"note": kinds}, {"topic": kinds})
    )
    declared = irt.audit(matrix_of(values, note=kinds).with_facts(covariates="note"))["suspicion"]
    assert (noted.equals(plain), by_topic.equals(plain), declared.equals(by_topic)) == (
        True,
        False,
        True,
    )


def test_fractions_are_not_taken_as_counts(matrix):
    cells = cells_of(matrix)
    with refused("fractions"):
        SufficientStatistics.of(replace(cells, successes=cells.successes / 2), PASS_FAIL)


def test_a_report_fits_once(matrix, tmp_path, monkeypatch):
    calls, fit = [], irt.models.estimate
    monkeypatch.setattr(
        "irt.models.fitting.estimate", lambda *a, **k: calls.append(a) or fit(*a, **k)
    )
    irt.publish(matrix, "lab/quiz", dry_run=tmp_path / "dry")
    assert len(calls) == 1
