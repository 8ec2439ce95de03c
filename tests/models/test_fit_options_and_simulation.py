"""Which options of a fit go together, and what `irt.simulate` draws."""

import inspect

import numpy as np
import pytest
from scipy.special import expit

import irt
from irt.models.options import Sampling, choose_engine
from tests.support import matrix_of, refused


@pytest.mark.parametrize(
    ("name", "least"), [("dimensions", 1), ("draws", 10), ("chains", 1), ("seed", 0)]
)
def test_a_setting_may_be_at_its_least_value_and_not_below(name, least):
    matrix = matrix_of(np.tri(4))
    assert irt.fit(matrix, "rasch", **{name: least}).method == "em"
    with refused(f"{name} is {least - 1}. It must be {least} or more"):
        irt.fit(matrix, **{name: least - 1})


def test_an_analysis_fits_with_the_same_settings_as_fit_does_by_default():
    parameters = inspect.signature(irt.fit).parameters
    assert vars(Sampling()) == {name: parameters[name].default for name in vars(Sampling())}


@pytest.mark.parametrize(
    ("model", "method", "settings", "engine"),
    [
        ("4pl", "auto", {}, "em"),
        ("graded", "mml", {}, "mml"),
        ("partial", "auto", {}, "svi"),
        ("2pl", "auto", {"dimensions": 2}, "svi"),
        ("2pl", "nuts", {"dimensions": 2, "device": "cuda"}, "nuts"),
    ],
)
def test_auto_is_em_unless_only_a_bayesian_engine_will_do(model, method, settings, engine):
    assert choose_engine(model, method, Sampling(**settings)) == engine


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "rasch", "dimensions": 2}, "Only the 2pl has several dimensions"),
        ({"model": "partial", "dimensions": 2}, "Only the 2pl has several dimensions"),
        ({"method": "em", "dimensions": 2}, "em fits neither"),
        ({"model": "partial", "method": "mml"}, "mml fits neither"),
        ({"device": "cuda"}, "Only nuts and svi can run on cuda"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message):
    with refused(message):
        irt.fit(matrix_of(np.tri(4)), **options)


@pytest.mark.parametrize(("model", "ends"), [("3pl", ["floor"]), ("4pl", ["floor", "ceiling"])])
def test_the_3pl_has_a_floor_and_the_4pl_a_ceiling_too(model, ends):
    columns = irt.fit(matrix_of(np.tri(4)), model).items.columns
    assert [name for name in ("floor", "ceiling") if name in columns] == ends


def test_simulated_items_have_the_stated_distributions():
    items = irt.simulate(1, 4000).items
    difficulty = items["true_difficulty"]
    log_slope = np.log(items["true_discrimination"])
    assert [difficulty.mean(), difficulty.std()] == pytest.approx([0, 1.5], abs=0.08)
    assert [log_slope.mean(), log_slope.std()] == pytest.approx([0, 0.4], abs=0.02)


def test_simulated_passes_follow_the_true_parameters():
    matrix = irt.simulate(400, 20)
    ability = matrix.subjects[["true_ability"]].to_numpy()
    difficulty, slope = matrix.items[["true_difficulty", "true_discrimination"]].to_numpy().T
    p = expit(slope * (ability - difficulty))
    z = (matrix.wide().to_numpy() - p) / np.sqrt(p * (1 - p))
    assert [z.mean(), z.std()] == pytest.approx([0, 1], abs=0.08)


def test_simulated_ids_are_padded_to_the_width_of_the_last():
    matrix = irt.simulate(10, 11)
    assert list(matrix.subjects.index[[0, -1]]) == ["sim-0", "sim-9"]
    assert list(matrix.items.index[[0, -1]]) == ["item-00", "item-10"]


def test_the_smallest_simulation_has_one_cell_and_the_default_seed_is_0():
    assert irt.simulate(1, 1).items.equals(irt.simulate(1, 1, seed=0).items)


@pytest.mark.parametrize("arguments", [(0, 1, 0), (1, 0, 0), (1, 1, -1)])
def test_an_empty_simulation_or_a_negative_seed_is_refused(arguments):
    with refused("Cannot simulate"):
        irt.simulate(*arguments)
