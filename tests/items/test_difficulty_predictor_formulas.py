"""Predicting difficulty from items' columns and text: the priors, the intervals and the test."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import irt
from irt.data import cells_of
from irt.items.explanation import prediction
from irt.items.explanation.difficulty import DifficultyLikelihood
from irt.items.explanation.features import choose_features, has_text
from irt.items.explanation.prediction import fit_predictor, held_out_correlation
from irt.stats.ridge import Ridge
from tests.support import refused, simulate

N_ITEMS = 40


@pytest.fixture(scope="module")
def truth():
    return simulate(30, N_ITEMS)


@pytest.fixture(scope="module")
def likelihood(truth):
    return DifficultyLikelihood.of(cells_of(truth.matrix), irt.fit(truth.matrix))


@pytest.fixture(scope="module")
def items(truth):
    columns = {
        "steps": truth.difficulty + np.random.default_rng(1).normal(0, 0.8, N_ITEMS),
        "topic": np.repeat(["algebra", "logic", "sets"], [20, 13, 7]),
        "text": [f"{['add', 'prove'][item % 2]} case {'x' * item}" for item in range(N_ITEMS)],
    }
    return pd.DataFrame(columns)


def predictor_for(items, likelihood, use_text=False, n_clusters=N_ITEMS):
    features = choose_features(items, ["steps", "topic"], use_text)
    clusters = np.arange(N_ITEMS) % n_clusters
    return fit_predictor(features, features.design(items), likelihood, clusters)


def test_a_new_items_intervals_follow_from_the_unexplained_variance(items, likelihood):
    predictor = replace(predictor_for(items, likelihood), unexplained=0.36)
    rows = predictor.predict(items[:6])
    coded = predictor.features.design(items[:6]).attributes
    difficulty = predictor.ridge.intercept + coded @ predictor.ridge.coefficients

    def n_solving(difficulty):
        return expit(likelihood.slope * (likelihood.abilities[:, None] - difficulty)).sum(axis=0)

    offsets = 0.6 * stats.norm.ppf((np.arange(200) + 0.5) / 200)
    mean_solving = np.mean([n_solving(difficulty + offset) for offset in offsets], axis=0)
    assert rows["difficulty"].to_numpy() == pytest.approx(difficulty)
    assert rows["lower"].to_numpy() == pytest.approx(difficulty - 1.96 * 0.6, abs=1e-4)
    assert rows["upper"].to_numpy() == pytest.approx(difficulty + 1.96 * 0.6, abs=1e-4)
    assert rows["solve_rate"].to_numpy() == pytest.approx(mean_solving / 30, abs=2e-3)
    fewest = np.floor(n_solving(difficulty + 1.96 * 0.6))
    most = np.ceil(n_solving(difficulty - 1.96 * 0.6))
    assert rows["solve_rate_lower"].to_numpy() == pytest.approx(fewest / 30)
    assert rows["solve_rate_upper"].to_numpy() == pytest.approx(most / 30)


@pytest.mark.parametrize("error", [1.5, 0])
def test_the_unexplained_variance_is_the_excess_of_the_held_out_errors(
    items, likelihood, error, monkeypatch
):
    mean, variance = likelihood.population
    measured = likelihood.measure(mean, variance)
    errors = np.linspace(0, error, N_ITEMS)
    ridge = Ridge(0, np.zeros(4), measured.value - mean - errors)
    monkeypatch.setattr(prediction, "cross_validated_ridge", lambda *_: ridge)
    predictor = predictor_for(items, likelihood)
    excess = np.average(errors**2 - measured.variance, weights=(variance + measured.variance) ** -2)
    assert predictor.unexplained == pytest.approx(excess if error else variance / 100)
    assert predictor.held_out_difficulty == pytest.approx(measured.value - errors)


@pytest.mark.parametrize("use_text", [False, True])
def test_every_attribute_is_expected_to_explain_alike(items, likelihood, use_text, monkeypatch):
    tried = []

    def recording(design, values, weights, folds, priors):
        tried.extend(priors)
        return Ridge(0, np.zeros(design.shape[1]), np.zeros(N_ITEMS))

    monkeypatch.setattr(prediction, "cross_validated_ridge", recording)
    features = predictor_for(items, likelihood, use_text).features
    spreads = []
    for attribute in features.attributes:
        lengths = items["text"].str.len()
        coded = attribute.design(items.get(attribute.name, lengths))
        spreads += [coded.var(axis=0).sum() * len(features.attributes)] * coded.shape[1]
    term_shares = [0.02, 0.15, 0.6] if use_text else [None]
    shares = [
        [*(of_attributes / np.array(spreads)), *[of_terms] * len(features.terms)]
        for of_attributes, of_terms in product([0.01, 0.1, 1], term_shares)
    ]
    assert bool(features.terms) == use_text
    np.testing.assert_allclose(np.square(tried), likelihood.population.variance * np.array(shares))


@pytest.mark.parametrize(("n_clusters", "n_held_together"), [(5, 5), (4, N_ITEMS)])
def test_groups_are_held_out_whole_if_there_are_five(
    items, likelihood, n_clusters, n_held_together
):
    predictor = predictor_for(items, likelihood, n_clusters=n_clusters)
    assert predictor.holds_out_groups == (n_clusters == 5)
    assert len(set(predictor.held_together)) == n_held_together


@pytest.mark.parametrize("sizes", [[1] * 60, [12, 10, 8, 8, 6, 6, 4, 2, 2, 2]])
def test_predictions_beat_chance_past_students_value_on_clustered_errors(sizes):
    random = np.random.default_rng(0)
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    difficulty = random.normal(size=len(sizes))[clusters] + random.normal(0, 0.5, 60)
    noise = random.normal(size=60)
    critical = stats.t.ppf(0.975, 60**2 / np.square(sizes).sum() - 1)
    verdicts = set()
    for strength in np.linspace(0, 4, 50) ** 2 / 4:
        predicted = strength * difficulty + noise
        ranks = stats.rankdata([predicted, difficulty], axis=1)
        products = stats.zscore(ranks, axis=1).prod(axis=0)
        spearman = products.mean()
        totals = pd.Series(products - spearman).groupby(clusters).sum()
        se = np.sqrt(2 * max((totals**2).sum(), 60)) / 60
        predictor = SimpleNamespace(ridge=Ridge(0, None, predicted), held_together=clusters)
        correlation, beats_chance = held_out_correlation(predictor, difficulty)
        assert correlation == pytest.approx(spearman)
        assert beats_chance == (spearman / se > critical)
        verdicts.add(beats_chance)
    assert verdicts == {False, True}


def test_predictions_that_are_all_alike_have_no_correlation():
    predictor = SimpleNamespace(ridge=Ridge(0, None, np.zeros(9)), held_together=np.arange(9))
    assert held_out_correlation(predictor, np.arange(9.0)) == (0, False)


def test_five_different_texts_are_enough_to_learn_from():
    assert has_text(pd.DataFrame({"text": list("abcde")}))
    assert not has_text(pd.DataFrame({"text": list("abcdd")}))
    assert not has_text(pd.DataFrame({"topic": list("abcde")}))


def test_content_groups_and_links_explain_nothing_by_default(items):
    labels = items["topic"]
    features = choose_features(items.assign(group=labels, url=labels, text=labels), None, False)
    assert [attribute.name for attribute in features.attributes] == ["steps", "topic"]


def test_new_items_need_the_text_but_not_its_measures(items):
    features = choose_features(items, ["steps"], True)
    new_items = pd.DataFrame({"item": ["new"], "Steps": [99], "TEXT": ["add case xx"]})
    conformed = features.conformed(new_items)
    assert features.unfamiliar_columns(conformed) == ["steps"]
    with refused("The new items have no column text; they have steps"):
        features.conformed(new_items.drop(columns="TEXT"))
