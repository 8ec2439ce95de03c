"""The line that links a fit to its anchor, and that line's error, worked out another way."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from scipy.stats import norm

import irt
from irt.models.anchoring import anchored
from irt.models.prediction import Skills
from irt.models.rescaling import rescaled
from irt.models.result import predictor_of, with_arrays
from tests.support import noticed, refused, simulate


def two_fits(matrix):
    """A fit, and an anchor on another scale, from the same responses with more passes."""
    wide = matrix.wide()
    is_given_away = np.random.default_rng(1).random(wide.shape) < 0.15
    earlier = irt.ResponseMatrix.from_wide(wide.mask(is_given_away, 1.0), matrix.items)
    return irt.fit(matrix), rescaled(irt.fit(earlier), 0.7, 1.6)


@pytest.fixture(scope="module")
def fits():
    return two_fits(simulate(40, 41, 3).matrix)


def sharing(anchor, n_subjects, n_items):
    """Give other ids to all but the anchor's first subjects and items."""
    subjects = {name: f"old {name}" for name in anchor.subjects.index[n_subjects:]}
    items = {name: f"old {name}" for name in anchor.items.index[n_items:]}
    return replace(
        anchor, subjects=anchor.subjects.rename(subjects), items=anchor.items.rename(items)
    )


def jackknifed(line_of, ids, cluster_size=1):
    blocks = np.arange(len(ids)) // cluster_size % 30
    lines = np.array([line_of(ids[blocks != block]) for block in set(blocks)])
    deviations = lines - lines.mean(axis=0)
    return line_of(ids), (len(lines) - 1) / len(lines) * deviations.T @ deviations


def by_subjects(fit, anchor, n_subjects):
    def line_of(ids):
        new = fit.subjects["ability"][ids]
        old = anchor.subjects["ability"][ids]
        stretch = old.std() / new.std()
        return np.array([old.mean() - stretch * new.mean(), stretch])

    return jackknifed(line_of, fit.subjects.index[:n_subjects])


def by_items(fit, anchor, items, cluster_size=1):
    abilities = np.percentile(fit.subjects["ability"], range(5, 100, 10))
    new_curves = fit.curves(abilities).to_numpy()
    old_curves = predictor_of(anchor).marginal_curves

    def line_of(kept):
        target = new_curves[:, kept].mean(axis=1)

        def differences(line):
            return old_curves.at(line[0] + line[1] * abilities)[:, kept].mean(axis=1) - target

        return least_squares(differences, [1, 1], diff_step=1e-3, xtol=1e-4).x

    return jackknifed(line_of, np.asarray(items), cluster_size)


def assert_linked(result, fit, line, covariance):
    """Each ability moves along the line, and its variance gains that of the line at that point."""
    old = fit.subjects
    stretch = result.subjects["ability"].std() / old["ability"].std()
    gained = result.subjects["se"] ** 2 - (old["se"] * stretch) ** 2
    points = np.column_stack([np.ones(len(old)), old["ability"]])
    np.testing.assert_allclose(result.subjects["ability"], points @ line, atol=5e-3)
    np.testing.assert_allclose(gained, np.diag(points @ covariance @ points.T), rtol=0.015)
    assert result.details["anchor"]["se"] == pytest.approx(np.sqrt(covariance[0, 0]), rel=0.01)


@pytest.mark.parametrize(("n_subjects", "n_items"), [(5, 19), (40, 0)])
def test_shared_subjects_get_their_old_mean_and_sd(fits, n_subjects, n_items):
    fit, anchor = fits
    result = anchored(fit, sharing(anchor, n_subjects, n_items))
    assert_linked(result, fit, *by_subjects(fit, anchor, n_subjects))


@pytest.mark.parametrize("n_items", [20, 39])
def test_shared_items_get_their_old_mean_curve(fits, n_items):
    fit, anchor = fits
    result = anchored(fit, sharing(anchor, 4, n_items))
    assert_linked(result, fit, *by_items(fit, anchor, range(n_items)))
    drift = result.items["difficulty"] - anchor.items["difficulty"][:n_items]
    pd.testing.assert_series_equal(result.items["drift"], drift, check_names=False)


def test_the_two_lines_are_averaged_by_their_precisions(fits):
    fit, anchor = fits
    links = [by_subjects(fit, anchor, 12), by_items(fit, anchor, range(20))]
    covariance = np.linalg.inv(sum(np.linalg.inv(covariance) for _, covariance in links))
    line = covariance @ sum(np.linalg.solve(covariance, line) for line, covariance in links)
    result = anchored(fit, sharing(anchor, 12, 20))
    assert_linked(result, fit, line, covariance)
    assert (result.details["anchor"]["subjects"], result.details["anchor"]["items"]) == (12, 20)


@pytest.mark.parametrize(("n_groups", "cluster_size"), [(19, 1), (20, 3)])
def test_twenty_groups_of_items_are_left_out_whole(n_groups, cluster_size, monkeypatch):
    monkeypatch.setattr("irt.models.anchoring._covariance_from_misfit", lambda *_: 0)
    fit, anchor = two_fits(simulate(30, 3 * n_groups, group_spread=1).matrix)
    result = anchored(fit, sharing(anchor, 0, 3 * n_groups))
    assert_linked(result, fit, *by_items(fit, anchor, range(3 * n_groups), cluster_size))


@pytest.mark.parametrize("is_misfit", [False, True])
def test_from_forty_items_a_gap_between_the_easy_and_the_hard_adds_to_the_error(fits, is_misfit):
    fit, anchor = fits
    if not is_misfit:  # The items' curves differ by noise alone.
        predictor = predictor_of(rescaled(fit, 0.7, 1.6))
        logits = predictor.curves.logits + np.random.default_rng(0).normal(0, 0.2, 41)
        curves = replace(predictor.curves, logits=logits)
        anchor = with_arrays(anchor, replace(predictor, curves=curves), None)
    anchor = replace(anchor, items=rescaled(fit, 0.7, 1.6).items.assign(se=9.0))
    easiest_first = np.argsort(fit.items["difficulty"].to_numpy()[:40])
    easy, easy_covariance = by_items(fit, anchor, np.sort(easiest_first[:20]))
    hard, hard_covariance = by_items(fit, anchor, np.sort(easiest_first[20:]))
    chi_squared = (hard - easy) @ np.linalg.solve(easy_covariance + hard_covariance, hard - easy)
    assert (chi_squared > 2) == is_misfit

    line, covariance = by_items(fit, anchor, range(40))
    if is_misfit:
        covariance += np.outer((hard - easy) / 2, (hard - easy) / 2) * (1 - 2 / chi_squared)
    assert_linked(anchored(fit, sharing(anchor, 0, 40)), fit, line, covariance)


def with_changes(fit, z_by_item):
    """An anchor with the same curves, whose table puts some items so many errors easier."""
    items = fit.items.assign(se=0.75 * fit.items["se"])
    for item, z in z_by_item.items():
        items.loc[item, "difficulty"] -= z * 1.25 * fit.items.loc[item, "se"]
    return sharing(replace(fit, items=items), 0, 25)


@pytest.mark.parametrize(("share", "has_drifted"), [(0.98, False), (1.02, True), (-1.02, True)])
def test_a_lone_item_has_drifted_at_five_percent_over_the_number_of_items(fits, share, has_drifted):
    fit, _ = fits
    result = anchored(fit, with_changes(fit, {"q0003": share * norm.isf(0.025 / 25)}))
    assert result.items["drifted"].sum() == has_drifted
    assert result.details["anchor"]["items"] == 25 - has_drifted


def test_drifted_items_are_named_with_their_direction_and_the_largest_first(fits):
    fit, _ = fits
    fit = replace(fit, items=fit.items.assign(se=0.08))
    with noticed(r"2 items drifted.*q0005 \(easier by 0.9\).* q0003 \(harder by 0.6\)"):
        anchored(fit, with_changes(fit, {"q0003": 6, "q0005": -9}))


def test_a_subject_that_changed_is_left_out_of_the_link(fits):
    fit, _ = fits
    subjects = fit.subjects.copy()
    subjects.loc["s0002", "ability"] += 5
    with noticed(r"having changed since the anchor: s0002\."):
        result = anchored(fit, sharing(replace(fit, subjects=subjects), 40, 25))
    np.testing.assert_allclose(result.subjects["ability"], fit.subjects["ability"], atol=1e-3)


def test_a_subject_on_the_prior_or_an_item_without_a_fit_is_not_shared(fits):
    fit, anchor = fits
    anchor = sharing(anchor, 5, 20)
    subjects = anchor.subjects.assign(on_prior=np.arange(40) == 0)
    items = anchor.items.assign(difficulty=anchor.items["difficulty"].iloc[1:])
    with refused("shares 4 subjects and 19 items .* needs 5 subjects or 20 items"):
        anchored(fit, replace(anchor, subjects=subjects, items=items))


def test_neither_fit_may_have_further_dimensions(fits):
    fit, _ = fits
    skills = Skills(np.ones((40, 1)), np.ones((41, 1)))
    with_skills = with_arrays(fit, replace(predictor_of(fit), skills=skills), None)
    for pair in ((fit, with_skills), (with_skills, fit)):
        with refused("Only fits of one dimension can be linked"):
            anchored(*pair)
