"""Putting a fit on the scale of an earlier one, through the subjects and items that they share.

Each kind gives an estimate of the line old = shift + stretch x new. The two are averaged by their
precisions. Subjects and items that have clearly changed are left out, and the line is found again.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import ndtr

from irt.arrays import Bools, Floats
from irt.errors import IrtError, notify
from irt.models.details import Anchoring
from irt.models.fitted import Fit, predictor_of, scale_of
from irt.models.rescaling import rescaled
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.text.phrases import count, listing

LEAST_SUBJECTS, LEAST_ITEMS = 5, 20
_JACKKNIFE_BLOCKS = 30
_LEVELS = np.linspace(0.05, 0.95, 10)


class Link(NamedTuple):
    line: Floats  # shift and stretch
    covariance: Floats


def anchored(fit: Fit, anchor: Fit) -> Fit:
    _check_alike(fit, anchor)
    subjects = _measured(fit.subjects).intersection(_measured(anchor.subjects))
    items = (
        fit.items["difficulty"]
        .dropna()
        .index.intersection(anchor.items["difficulty"].dropna().index)
    )
    moved = rescaled(fit, *_link(fit, anchor, subjects, items).line)
    changed = subjects[_has_moved(moved.subjects.loc[subjects], anchor.subjects.loc[subjects])]
    drifted = items[_has_moved(moved.items.loc[items], anchor.items.loc[items])]
    subjects, items = subjects.difference(changed), items.difference(drifted)
    link = _link(fit, anchor, subjects, items)
    link = link._replace(covariance=link.covariance + _misfit(fit, anchor, items))
    result = rescaled(fit, link.line[0], link.line[1], link.covariance)
    drift = result.items["difficulty"] - anchor.items["difficulty"].reindex(result.items.index)
    if len(drifted):
        worst = drift[drifted].sort_values(key=abs, ascending=False)
        named = (
            f"{item} ({'harder' if by > 0 else 'easier'} by {abs(by):.1f})"
            for item, by in worst.items()
        )
        notify(
            f"{count(len(drifted), 'item')} drifted since the anchor, and did not count toward the "
            f"link: {listing(named)}."
        )
    if len(changed):
        notify(f"Left out of the link, having changed since the anchor: {listing(changed)}.")
    shared: Anchoring = {
        "subjects": len(subjects),
        "items": len(items),
        "se": float(np.sqrt(link.covariance[0, 0])),
    }
    return replace(
        result,
        items=result.items.assign(drift=drift, drifted=result.items.index.isin(drifted)),
        details=result.details | {"anchor": shared},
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


def _measured(table: pd.DataFrame) -> "pd.Index[str]":
    return table.index[~table["on_prior"]]


def _link(fit: Fit, anchor: Fit, subjects: "pd.Index[str]", items: "pd.Index[str]") -> Link:
    links = []
    if len(subjects) >= LEAST_SUBJECTS:
        links.append(_by_subjects(fit.subjects.loc[subjects], anchor.subjects.loc[subjects]))
    if len(items) >= LEAST_ITEMS:
        links.append(_by_items(fit, anchor, items))
    if not links:
        raise IrtError(
            f"The anchor shares {count(len(subjects), 'subject')} and {count(len(items), 'item')} "
            f"with this matrix, unchanged. A link needs {LEAST_SUBJECTS} subjects or {LEAST_ITEMS} "
            "items, under the same ids."
        )
    precisions = [np.linalg.inv(link.covariance + 1e-9 * np.eye(2)) for link in links]
    covariance = np.linalg.inv(np.sum(precisions, axis=0))
    return Link(
        covariance @ sum(p @ link.line for p, link in zip(precisions, links, strict=True)),
        covariance,
    )


def _misfit(fit: Fit, anchor: Fit, items: "pd.Index[str]") -> Floats:
    """The covariance that a wrong model adds: d d' (1 - 2 / chi^2), and none if that is negative.

    d is half the gap between the lines that the easy and the hard items give, and chi^2 its test.
    They agree if the model holds, and part if, say, hard items have a floor that it lacks.
    """
    if len(items) < 2 * LEAST_ITEMS:
        return np.zeros((2, 2))
    order = (
        (fit.items["difficulty"].rank() + anchor.items["difficulty"].rank())[items]
        .sort_values()
        .index
    )
    easy, hard = (
        _by_items(fit, anchor, half)
        for half in (order[: len(order) // 2], order[len(order) // 2 :])
    )
    gap = hard.line - easy.line
    chi_squared = float(gap @ np.linalg.pinv(easy.covariance + hard.covariance) @ gap)
    return np.asarray(np.outer(gap, gap) / 4 * max(1 - 2 / (chi_squared + 1e-9), 0))


def _by_subjects(new: pd.DataFrame, old: pd.DataFrame) -> Link:
    """The line that matches their mean and their standard deviation (Marco, 1977)."""
    x, y = new["ability"].to_numpy(), old["ability"].to_numpy()

    def line(kept: Bools) -> Floats:
        stretch = (y[kept].std() + 1e-9) / (x[kept].std() + 1e-9)
        return np.array([y[kept].mean() - stretch * x[kept].mean(), stretch])

    return _jackknifed(line, np.arange(len(x)))


def _by_items(fit: Fit, anchor: Fit, items: "pd.Index[str]") -> Link:
    """The line under which both fits expect the same total on them (Stocking and Lord, 1983)."""
    levels = fit.subjects["ability"].quantile(_LEVELS).to_numpy()
    grid = np.linspace(
        anchor.subjects["ability"].min() - 8, anchor.subjects["ability"].max() + 8, 400
    )
    new, old = fit.curves(levels)[items].to_numpy(), anchor.curves(grid)[items].to_numpy()

    def line(kept: Bools) -> Floats:
        expected, curve = new @ kept / kept.sum(), old @ kept / kept.sum()
        start = np.array([np.interp(expected.mean(), curve, grid) - levels.mean(), 1.0])
        gaps = lambda v: np.interp(v[0] + v[1] * levels, grid, curve) - expected  # noqa: E731
        return np.asarray(least_squares(gaps, start, bounds=([-np.inf, 1e-3], np.inf)).x)

    effects, position = predictor_of(fit).effects, fit.items.index.get_indexer(items)
    groups = pd.factorize(effects.group_of_item[position])[0] if effects else position
    return _jackknifed(line, groups if len(set(groups)) >= LEAST_ITEMS else position)


def _jackknifed(line: Callable[[Bools], Floats], clusters: np.ndarray) -> Link:
    block = np.unique(clusters, return_inverse=True)[1] % _JACKKNIFE_BLOCKS
    lines = np.array([line(block != k) for k in range(block.max() + 1)])
    return Link(line(block >= 0), np.cov(lines.T, ddof=0) * (len(lines) - 1))


def _has_moved(new: pd.DataFrame, old: pd.DataFrame) -> Bools:
    """By z tests at a false discovery rate of 5%. They are cautious where responses are shared."""
    z = (new.iloc[:, 0] - old.iloc[:, 0]) / np.hypot(new["se"], old["se"])
    return (
        benjamini_hochberg(2 * ndtr(-z.abs().fillna(0).to_numpy()), ALPHA)
        if len(z)
        else np.zeros(0, bool)
    )
