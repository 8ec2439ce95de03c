"""The benchmark as a whole."""

from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from irt.analysis.audit.findings import Case
from irt.analysis.audit.labels import ordered_tiers
from irt.arrays import Z95, Bools
from irt.models import Fit
from irt.models.design import group_codes
from irt.phrases import count, listing, tier_name

ENOUGH_SUBJECTS = 8
_SATURATED = 0.9
_ABNORMAL_INFIT = 1.3

Check = tuple[str, bool, str]


def checks(case: Case, flagged: Bools) -> Iterator[Check]:
    n = case.n_subjects
    if n < ENOUGH_SUBJECTS:
        yield "subjects", False, too_few(case)
    if case.fit:
        yield _information(case, case.fit)
    yield _saturation(case)
    if len(ordered_tiers(case)) > 1:
        yield _tier_order(case)
    if case.fit and n >= ENOUGH_SUBJECTS:
        yield _abnormal_subjects(case.fit)
    if n > 1 and flagged.any():
        yield _ranking_shift(case, flagged)


def too_few(case: Case) -> str:
    return (
        f"With only {case.subjects(case.n_subjects)}, a broken item cannot be told from a hard "
        f"one, nor a trivial one from an easy one. Findings firm up from about {ENOUGH_SUBJECTS}."
    )


def _information(case: Case, fit: Fit) -> Check:
    n_items, n_mixed = len(fit.items), int((~fit.items["on_prior"]).sum())
    levels = fit.subjects["ability"].quantile(np.linspace(0.025, 0.975, 20))
    chance = fit.curves(levels.to_numpy())
    by_item = (chance * (1 - chance)).mean() * fit.items["discrimination"] ** 2
    shares = by_item.dropna().sort_values(ascending=False).cumsum() / by_item.sum()
    return "information", n_mixed >= n_items / 2, (
        f"{n_mixed:,} of {n_items:,} items tell subjects apart; on the rest all pass or all fail. "
        f"The best {(shares < 0.5).sum() + 1:,} carry half of the information."
    )  # fmt: skip


def _saturation(case: Case) -> Check:
    best = float(np.nanmax(case.cells.accuracy))
    passes = f"the best subject passes {best:.1%}"
    if best >= _SATURATED:
        finding = f"The benchmark is saturated: {passes}, which leaves little room to improve."
        return "saturation", False, finding
    return "saturation", True, f"The benchmark is not saturated: {passes}."


def _tier_order(case: Case) -> Check:
    items, order = case.matrix.items, ordered_tiers(case)
    rates = pd.Series(case.cells.solve_rate, items.index)
    mean = rates.groupby(items["tier"]).mean()
    variance = rates.groupby([items["tier"], group_codes(items)]).mean().groupby(level=0).sem() ** 2
    figures = ", ".join(f"{mean[tier]:.0%} in {tier_name(tier)}" for tier in order)
    pairs = combinations(order, 2)
    if any(
        mean[hard] - mean[easy] > Z95 * np.sqrt(variance[easy] + variance[hard])
        for easy, hard in pairs
    ):
        finding = f"The tiers are inverted: a harder one is solved more often ({figures})."
        return "tiers", False, f"{finding} Check the grader and the labels."
    if any(mean[hard] >= mean[easy] for easy, hard in pairwise(order)):
        return "tiers", False, f"The tiers are out of order, though within noise ({figures})."
    return "tiers", True, f"The tiers are in the right order, by solve rate ({figures})."


def _abnormal_subjects(fit: Fit) -> Check:
    infit = fit.subjects["infit"].dropna()
    usual, spread = infit.median(), 1.48 * (infit - infit.median()).abs().median()
    odd = infit[(infit > _ABNORMAL_INFIT) & (infit > usual + 3 * spread)].sort_values(
        ascending=False
    )
    if odd.empty:
        return "patterns", True, "No subject has an abnormal pattern of passes."
    names = listing((f"{name} (infit {value:.1f})" for name, value in odd.items()), 3)
    return (
        "patterns",
        False,
        f"Passes hard items while failing easy ones, as after a leak or a faulty run: {names}.",
    )


def _ranking_shift(case: Case, flagged: Bools) -> Check:
    cells, ids = case.cells, case.matrix.subjects.index
    kept = cells.take(~flagged[cells.item])
    before, after = (
        pd.Series(c.accuracy, ids).round(12).rank(method="min", ascending=False)
        for c in (cells, kept)
    )
    moves, without = (after - before).abs(), f"Without the {count(flagged.sum(), 'flagged item')}"
    if not len(kept):
        return "ranking", False, f"{without}, nothing is left to rank by."
    if not moves.any():
        return "ranking", True, f"{without}, the ranking is the same."
    mover = str(moves.idxmax())
    return "ranking", bool(moves.max() <= max(2, len(ids) / 10)), (
        f"{without}, {case.subjects((moves > 0).sum())} change rank; {mover} moves most, "
        f"from {before[mover]:.0f} to {after[mover]:.0f}."
    )  # fmt: skip
