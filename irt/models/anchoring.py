"""Putting a fit on the scale of an earlier one, the anchor, through what the two share.

The link is a line: the anchor's ability = shift + stretch x the new fit's. The shared subjects give
one estimate of it if there are at least 5, and the shared items another if there are at least 20.
Where there are both, they are averaged by their precisions. A subject with only the best result, or
only the worst, does not count as shared. Subjects and items whose estimates differ significantly
under that line are then left out, and the line is found again.

An item's curve is its expected response as a function of ability.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import ndtr

from irt.arrays import Bools, Floats, Ints
from irt.errors import IrtError, notify
from irt.models.curve import LEAST_SHARED_ITEMS
from irt.models.details import Anchoring
from irt.models.rescaling import rescaled
from irt.models.result import Fit, predictor_of, scale_of
from irt.models.tables import estimate_name
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.text.phrases import count, listing

LEAST_SUBJECTS = 5  # for a link by shared subjects

_JACKKNIFE_BLOCKS = 30
_MATCHED_QUANTILES = np.linspace(0.05, 0.95, 10)  # of the new abilities, where curves are compared
_GRID_POINTS = 400  # The anchor's curves are read at so many abilities,
_GRID_MARGIN = 8  # which reach this far past its subjects.
_MEDIAN_OF_ABSOLUTE_Z = 0.675  # for a standard normal
_LEAST_STRETCH = 1e-3
_TINY = 1e-9  # It keeps a divisor above 0.


class _Link(NamedTuple):
    line: Floats  # the shift and the stretch
    covariance: Floats  # of those two


def anchored(fit: Fit, anchor: Fit) -> Fit:
    """Return the fit on the anchor's scale, with the link's uncertainty added to every error.

    Its items gain the columns `drift`, their change in difficulty since the anchor, and `drifted`,
    which marks those that changed significantly and so were left out of the link.
    """
    _check_alike(fit, anchor)
    subjects = _measured_subjects(fit).intersection(_measured_subjects(anchor))
    items = _fitted_items(fit).intersection(_fitted_items(anchor))

    trial = rescaled(fit, *_link(fit, anchor, subjects, items).line)
    changed = _moved_rows(trial.subjects.loc[subjects], anchor.subjects.loc[subjects])
    drifted = _moved_rows(trial.items.loc[items], anchor.items.loc[items])
    subjects = subjects.difference(changed)
    items = items.difference(drifted)

    link = _link(fit, anchor, subjects, items)
    shift, stretch = link.line
    covariance = link.covariance + _covariance_from_misfit(fit, anchor, items)
    result = rescaled(fit, shift, stretch, covariance)

    drift = result.items["difficulty"] - anchor.items["difficulty"].reindex(result.items.index)
    _note_left_out(changed, drift[drifted])
    anchoring: Anchoring = {
        "subjects": len(subjects),
        "items": len(items),
        "se": float(np.sqrt(covariance[0, 0])),
    }
    return replace(
        result,
        items=result.items.assign(drift=drift, drifted=result.items.index.isin(drifted)),
        details=result.details | {"anchor": anchoring, "reliability": fit.reliability},
    )


def _check_alike(fit: Fit, anchor: Fit) -> None:
    if scale_of(fit) != scale_of(anchor):
        raise IrtError(
            f"The anchor is a fit of {scale_of(anchor)}, and these are {scale_of(fit)}. Build both "
            "alike."
        )
    if predictor_of(fit).skills or predictor_of(anchor).skills:
        raise IrtError(
            "Only fits of one dimension can be linked. Leave out the anchor, or the dimensions."
        )


def _measured_subjects(fit: Fit) -> "pd.Index[str]":
    """Leave out the subjects with no responses, or with only the best or only the worst result."""
    return fit.subjects.index[~fit.subjects["on_prior"]]


def _fitted_items(fit: Fit) -> "pd.Index[str]":
    return fit.items.index[fit.items["difficulty"].notna()]


def _link(fit: Fit, anchor: Fit, subjects: "pd.Index[str]", items: "pd.Index[str]") -> _Link:
    """Average the subjects' and the items' lines l_i by their precisions P_i.

    covariance = (sum_i P_i)^-1,   line = covariance x sum_i P_i l_i
    """
    links = []
    if len(subjects) >= LEAST_SUBJECTS:
        links.append(_link_by_subjects(fit, anchor, subjects))
    if len(items) >= LEAST_SHARED_ITEMS:
        links.append(_link_by_items(fit, anchor, items))
    if not links:
        raise IrtError(
            f"The anchor shares {count(len(subjects), 'subject')} and {count(len(items), 'item')} "
            f"with this matrix, unchanged. A link needs {LEAST_SUBJECTS} subjects or "
            f"{LEAST_SHARED_ITEMS} items, under the same ids."
        )
    total_precision = np.zeros((2, 2))
    weighted_lines = np.zeros(2)
    for link in links:
        precision = np.linalg.inv(link.covariance + _TINY * np.eye(2))
        total_precision += precision
        weighted_lines += precision @ link.line
    covariance = np.linalg.inv(total_precision)
    return _Link(covariance @ weighted_lines, covariance)


def _link_by_subjects(fit: Fit, anchor: Fit, subjects: "pd.Index[str]") -> _Link:
    new = fit.subjects["ability"][subjects].to_numpy()
    old = anchor.subjects["ability"][subjects].to_numpy()
    return _jackknifed(partial(_line_matching_moments, new, old), np.arange(len(subjects)))


def _line_matching_moments(new: Floats, old: Floats, is_kept: Bools) -> Floats:
    """Return the line that gives the kept subjects their old mean and sd (Marco, 1977)."""
    stretch = (old[is_kept].std() + _TINY) / (new[is_kept].std() + _TINY)
    return np.array([old[is_kept].mean() - stretch * new[is_kept].mean(), stretch])


def _link_by_items(
    fit: Fit,
    anchor: Fit,
    items: "pd.Index[str]",
    curves_of: Callable[[Fit, Floats], pd.DataFrame] = Fit.curves,
) -> _Link:
    """Find the line that matches the two fits' curves, and its covariance by the jackknife.

    The curves are compared at ten quantiles of the new abilities, from 5% to 95%. If the items fall
    into 20 or more groups, such as scenarios, the jackknife leaves out whole groups.
    """
    abilities = fit.subjects["ability"].quantile(_MATCHED_QUANTILES).to_numpy()
    old_abilities = anchor.subjects["ability"]
    grid = np.linspace(
        old_abilities.min() - _GRID_MARGIN, old_abilities.max() + _GRID_MARGIN, _GRID_POINTS
    )
    new_curves = curves_of(fit, abilities)[items].to_numpy()
    old_curves = curves_of(anchor, grid)[items].to_numpy()

    clusters = fit.items.index.get_indexer(items)
    effects = predictor_of(fit).effects
    if effects:
        group_codes, groups = pd.factorize(effects.group_of_item[clusters])
        if len(groups) >= LEAST_SHARED_ITEMS:
            clusters = group_codes
    line_of = partial(_line_matching_curves, abilities, new_curves, grid, old_curves)
    return _jackknifed(line_of, clusters)


def _line_matching_curves(
    abilities: Floats, new_curves: Floats, grid: Floats, old_curves: Floats, is_kept: Bools
) -> Floats:
    """Return the line under which both fits expect the same score (Stocking and Lord, 1983).

    It minimises sum_x (T_old(shift + stretch x) - T_new(x))^2 over the `abilities` x, where T is a
    fit's mean curve over the kept items. The curves are abilities x items, and grid x items. The
    stretch is at least 0.001.
    """
    new_mean = new_curves @ is_kept / is_kept.sum()
    old_mean = old_curves @ is_kept / is_kept.sum()

    def differences(line: Floats) -> Floats:
        shift, stretch = line
        return np.asarray(np.interp(shift + stretch * abilities, grid, old_mean) - new_mean)

    first_shift = np.interp(new_mean.mean(), old_mean, grid) - abilities.mean()
    lowest = [-np.inf, _LEAST_STRETCH]
    return np.asarray(least_squares(differences, [first_shift, 1.0], bounds=(lowest, np.inf)).x)


def _jackknifed(line_of: Callable[[Bools], Floats], clusters: Ints) -> _Link:
    """Find the line from all, and its covariance from leaving out each of n blocks of clusters.

    `clusters` has a code for each subject or item, and those with one code are left out together.
    The clusters are dealt into at most 30 blocks. With d_b the line without block b, less the mean
    of those lines, the covariance is (n - 1) / n x sum_b d_b d_b'.
    """
    _, cluster_codes = np.unique(clusters, return_inverse=True)
    block_of = cluster_codes % _JACKKNIFE_BLOCKS
    lines = np.array([line_of(block_of != block) for block in range(block_of.max() + 1)])
    covariance = np.cov(lines.T, ddof=0) * (len(lines) - 1)
    return _Link(line_of(np.ones(len(clusters), bool)), covariance)


def _covariance_from_misfit(fit: Fit, anchor: Fit, items: "pd.Index[str]") -> Floats:
    """Return the covariance that a wrong model adds: d d' x max(1 - 2 / chi^2, 0).

    The easier and the harder half of the items each give a line. The two agree if the model holds,
    and differ if, say, hard items can be guessed and the model does not allow for it. d is half
    their difference, and chi^2 is Wald's statistic for that difference, whose mean by chance is 2.
    With fewer than 40 items, nothing is added.

    The halves' curves are taken as shares of their ceilings. Stronger subjects may otherwise do
    better on the easy half than the anchor's curves allow at any ability, so that no line fits.
    """
    if len(items) < 2 * LEAST_SHARED_ITEMS:
        return np.zeros((2, 2))
    rank_sums = fit.items["difficulty"].rank() + anchor.items["difficulty"].rank()
    easiest_first = rank_sums[items].sort_values().index
    half = len(items) // 2
    easy = _link_by_items(fit, anchor, easiest_first[:half], _shares_of_ceilings)
    hard = _link_by_items(fit, anchor, easiest_first[half:], _shares_of_ceilings)
    gap = hard.line - easy.line
    chi_squared = float(gap @ np.linalg.pinv(easy.covariance + hard.covariance) @ gap)
    return np.asarray(np.outer(gap, gap) / 4 * max(1 - 2 / (chi_squared + _TINY), 0))


def _shares_of_ceilings(fit: Fit, abilities: Floats) -> pd.DataFrame:
    return fit.curves(abilities) / fit.items.get("ceiling", 1)


def _moved_rows(new: pd.DataFrame, old: pd.DataFrame) -> "pd.Index[str]":
    """Return the subjects or items whose estimates differ, at a false discovery rate of 5%.

    Each has a two-sided test of z = (new - old) / sqrt(se_new^2 + se_old^2). That is cautious where
    the two fits share responses. If most of them differ by more than their errors, it is the two
    matrices that measure somewhat different things. So z is divided by its robust sd,
    median |z| / 0.675, where that is over 1.
    """
    if new.empty:
        return new.index
    name = estimate_name(new)
    z = (new[name] - old[name]) / np.hypot(new["se"], old["se"])
    sizes = z.abs().fillna(0).to_numpy()
    spread = max(float(np.median(sizes)) / _MEDIAN_OF_ABSOLUTE_Z, 1)
    p_values = 2 * ndtr(-sizes / spread)
    return new.index[benjamini_hochberg(p_values, ALPHA)]


def _note_left_out(changed_subjects: "pd.Index[str]", drift: "pd.Series[float]") -> None:
    if len(drift):
        largest_first = drift.sort_values(key=abs, ascending=False)
        named = [
            f"{item} ({'harder' if change > 0 else 'easier'} by {abs(change):.1f})"
            for item, change in largest_first.items()
        ]
        notify(
            f"{count(len(drift), 'item')} drifted since the anchor, and did not count toward the "
            f"link: {listing(named)}."
        )
    if len(changed_subjects):
        notify(
            f"Left out of the link, having changed since the anchor: {listing(changed_subjects)}."
        )
