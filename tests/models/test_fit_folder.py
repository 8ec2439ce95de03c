"""Fits that are saved and opened again, by this version and from earlier formats."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import matrix_of, noticed
from tests.support.kinds import KINDS

FIXTURES = Path(__file__).parents[1] / "fixtures"


def manifest_of(folder):
    return json.loads((folder / "fit.json").read_text())


def as_format_2(folder, *dropped):
    fields = {name: value for name, value in manifest_of(folder).items() if name not in dropped}
    (folder / "fit.json").write_text(json.dumps(fields | {"format": 2}))


@pytest.fixture
def suite():
    return KINDS["mixed suite"](np.linspace(-1.5, 1.5, 12), 0)


@pytest.mark.parametrize("old", ["format-1", "format-2"])
def test_an_old_fit_is_saved_again_in_the_current_format(old, tmp_path):
    fit = irt.Fit.load(FIXTURES / old / "fit")
    fit.save(tmp_path / "fit")
    again = irt.Fit.load(tmp_path / "fit")
    assert manifest_of(tmp_path / "fit")["format"] == 3
    pd.testing.assert_frame_equal(again.items, fit.items)
    pd.testing.assert_frame_equal(again.predict(), fit.predict())
    assert (repr(again), again.details) == (repr(fit), fit.details)


def test_a_fit_saved_without_bounds_gets_them(tmp_path):
    fit = irt.fit(matrix_of(np.hstack([np.tri(6), np.zeros((6, 1)), np.full((6, 1), np.nan)])))
    fit.save(tmp_path / "fit")
    as_format_2(tmp_path / "fit", "notices", "benchmarks")
    fit.items.drop(columns="bound").reset_index().to_parquet(tmp_path / "fit/items.parquet")
    assert list(irt.Fit.load(tmp_path / "fit").items["bound"]) == [-1, 0, 0, 0, 0, 0, 1, 0]


def test_a_suite_keeps_the_fit_of_each_benchmark(suite, tmp_path):
    irt.fit(suite).save(tmp_path / "fit")
    audit = irt.audit(suite, fit=irt.Fit.load(tmp_path / "fit"))
    pd.testing.assert_frame_equal(audit, irt.audit(suite))
    assert not any("takes the suite as one" in notice for notice in audit.attrs["notices"])


def test_only_an_old_suite_may_lack_its_benchmarks_folders(suite, tmp_path):
    irt.fit(suite).save(tmp_path / "fit")
    shutil.rmtree(tmp_path / "fit/benchmarks")
    with pytest.raises(irt.IrtError, match="does not exist"):
        irt.Fit.load(tmp_path / "fit")
    as_format_2(tmp_path / "fit")
    assert len(irt.Fit.load(tmp_path / "fit").subjects) == 12


def test_a_fit_that_took_a_suite_as_one_still_serves_the_audit():
    pytest.importorskip("pyro")
    wide = irt.simulate(12, 40).wide()
    halves = [
        irt.ResponseMatrix.from_wide(half).with_facts(name=name)
        for name, half in (("a", wide.iloc[:, :20]), ("b", wide.iloc[:, 20:]))
    ]
    suite = irt.merge(*halves, suite=True)
    with noticed("takes the suite as one"):
        fit = irt.fit(suite, dimensions=2, draws=20)
    with noticed("takes the suite as one, so each benchmark was fitted anew"):
        assert len(irt.audit(suite, fit=fit)) == 40
