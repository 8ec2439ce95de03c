"""The fit on responses that its model does not quite describe."""

import numpy as np
import pytest

import irt
from tests.support import DATA, matrix_of, needs_data, refused, simulate


def test_validation_bears_out_the_floor_that_the_default_finds():
    losses = irt.validate(simulate(14, 2000, floor=0.25).matrix, folds=3)
    assert losses.loc["auto", "behind"] < 0.0005
    assert losses.loc["2pl", "behind"] > 2 * losses.loc["2pl", "behind_se"]


@needs_data
def test_halves_of_real_multiple_choice_results_agree_within_their_errors():
    matrix, random, z = (
        irt.read(DATA / "matrices/mmlu/responses.csv.gz"),
        np.random.default_rng(7),
        [],
    )
    for _ in range(8):
        half = random.random(5700) < 0.5
        a, b = (irt.fit(matrix.without(matrix.items.index[k])).subjects for k in (half, ~half))
        z.extend((a["ability"] - b["ability"]) / np.hypot(a["se"], b["se"]))
    assert 0.75 < np.std(z) < 1.25


@needs_data
def test_large_groups_of_loose_items_converge():
    folder = DATA / "matrices/mmlu"
    matrix = irt.read(folder / "responses.csv.gz", items=folder / "items.csv.gz")
    grouped = matrix.with_columns(items=matrix.items[["topic"]].set_axis(["group"], axis=1))
    assert irt.fit(grouped).converged


def test_a_prior_on_its_bound_converges():
    fit = irt.fit(simulate(10, 300, 1, slope_spread=3).matrix, "2pl")
    assert (fit.converged, fit.details["prior"][0][1]) == (True, 0.3)


@pytest.mark.parametrize("model", ["3pl", "4pl"])
def test_curves_stay_between_floor_and_ceiling(model):
    fit = irt.fit(simulate(30, 100, floor=0.2).matrix, model)
    low, high = fit.curves([-200, 200]).to_numpy()
    assert low == pytest.approx(fit.items["floor"], abs=0.03)
    assert (low >= fit.items["floor"] - 1e-6).all()
    assert (high <= fit.items.get("ceiling", 1) + 1e-6).all()


def test_a_value_on_the_prior_is_shown_as_a_bound(cli):
    matrix = matrix_of(np.hstack([np.tri(6), np.zeros((6, 1))]))
    matrix.save("m")
    items = irt.fit(matrix).items
    rows = [line for line in cli("fit", "m", "--items").out.splitlines() if line.startswith("q0")]
    assert items["bound"].tolist() == [-1, 0, 0, 0, 0, 0, 1]
    assert rows[0].split()[:3] == ["q0000", "<", f"{items['upper'].iloc[0]:.2f}"]
    assert rows[6].split()[:3] == ["q0006", ">", f"{items['lower'].iloc[-1]:.2f}"]


def test_a_fit_of_other_responses_is_refused():
    wide = simulate(12, 50).matrix.wide()
    fit = irt.fit(irt.ResponseMatrix.from_wide(wide))
    irt.rank(irt.ResponseMatrix.from_wide(wide), fit=fit)
    wide.iloc[3, 7] = 1 - wide.iloc[3, 7]
    with refused("other responses"):
        irt.rank(irt.ResponseMatrix.from_wide(wide), fit=fit)
