"""Flags that rest on who passes an item."""

import numpy as np
from scipy.special import betainc

from irt import models
from irt.analysis.audit.findings import FALSE_DISCOVERY_RATE, Case, Reasons
from irt.analysis.audit.shapes import Shapes
from irt.analysis.inference import benjamini_hochberg
from irt.arrays import Floats, positions, ratio, sum_by
from irt.errors import without_notices
from irt.models.fitted import predictor_of

_TRIVIAL_RATE = 0.95
_FLAKY_RATIO = 1.5
_WEAK_AT_THE_TOP = 0.5


def inverted(case: Case, shapes: Shapes) -> Reasons:
    """The longest list of items whose mean chance of not falling is within the discovery rate."""
    order = np.argsort(-shapes.falling, kind="stable")
    false_share = np.cumsum(1 - shapes.falling[order]) / np.arange(1, len(order) + 1)
    chosen = order[(false_share <= FALSE_DISCOVERY_RATE) & (shapes.falling[order] > 0.5)]
    (top, n_top), (bottom, n_bottom) = case.among_strongest, case.among_weakest
    is_reversed = ~(ratio(top, n_top) >= ratio(bottom, n_bottom))
    return {
        item: (
            f"weaker subjects do better: {bottom[item]:.0f} of the {n_bottom[item]} weakest pass "
            f"it, but {round(top[item]) or 'none'} of the {n_top[item]} strongest"
        )
        for item in chosen[is_reversed[chosen]]
    }


def unsolved(case: Case) -> Reasons:
    tiers, order = case.matrix.items.get("tier"), case.matrix.benchmark.tier_order
    easiest = np.zeros(len(case.matrix.items), bool)
    if tiers is not None and tiers.nunique() > 1 and order:
        easiest = (tiers == min(tiers.dropna().unique(), key=order.index)).to_numpy()
    reasons = {}
    for item in positions(case.cells.solve_rate == 0):
        n = case.cells.subjects_per_item[item]
        who = (
            f"none of {case.subjects(n)} passes it"
            if n > 1
            else "the only subject that ran it fails"
        )
        though = ", though it is in the easiest tier" if easiest[item] else ""
        reasons[item] = f"{who}{though}: it may be hard or broken"
    return reasons


def trivial(case: Case) -> Reasons:
    passed, ran = case.among_weakest
    rates, n = case.cells.solve_rate, case.cells.subjects_per_item
    reasons, weakest = {}, ratio(passed, ran)
    for item in positions((rates >= _TRIVIAL_RATE) & (weakest >= 0.9) & (n > 1)):
        nearly = (
            f"{rates[item]:.0%} of attempts pass, and {weakest[item]:.0%} among the {ran[item]} "
            "weakest"
        )
        reasons[item] = f"all {case.subjects(n[item])} pass it" if rates[item] == 1 else nearly
    return reasons


def flaky(case: Case) -> Reasons:
    """Trials disagree more than on other items of the same difficulty.

    The yardstick is the Rasch fit, since a slope of the item's own would absorb the noise.
    """
    cells = case.cells.take(case.cells.trials > 1)
    if not len(cells) or case.fit is None:
        return {}
    with without_notices():
        chance = predictor_of(models.fit(case.matrix, "rasch")).cells(cells.subject, cells.item)
    successes, trials = cells.successes.astype(float), cells.trials.astype(float)
    most = (trials // 2) * (trials - trials // 2)
    split = successes * (trials - successes) / most  # 0 if all trials agree, 1 if evenly divided
    unexplained = chance * (1 - chance) * trials * (trials - 1) / most
    n_items, n = cells.shape[1], cells.subjects_per_item
    observed = sum_by(cells.item, n_items, split)
    expected = sum_by(cells.item, n_items, unexplained) * split.sum() / unexplained.sum()
    # A binomial tail: no sum of values from 0 to 1 with this mean varies more.
    p_values = betainc(
        observed + 1e-9, n - observed + 1, np.nan_to_num(ratio(expected, n)).clip(1e-9, 1)
    )
    is_flaky = np.zeros(n_items, bool)
    is_flaky[n > 0] = benjamini_hochberg(p_values[n > 0], FALSE_DISCOVERY_RATE)
    n_mixed = sum_by(cells.item, n_items, split > 0)
    return {
        item: (
            f"{n_mixed[item]:.0f} of {case.subjects(n[item])} both pass and fail it across trials, "
            f"{observed[item] / expected[item]:.1f} times the disagreement expected"
        )
        for item in positions(is_flaky & (observed >= _FLAKY_RATIO * expected))
    }


def failed_by_the_best(case: Case, top_failure: Floats) -> Reasons:
    """No flag, but the reason why an item without one may still stand high in the list."""
    (top, n_top), (rest, _) = case.among_strongest, case.tally(~case.strongest)
    n = case.cells.subjects_per_item
    reasons = {}
    for item in positions((top_failure > _WEAK_AT_THE_TOP) & (n_top > 0) & (2 * top <= n_top)):
        best = f"the {n_top[item]} strongest" if n_top[item] > 1 else "the strongest"
        who = f"{best} of {case.subjects(n[item])}"
        if top[item] >= 0.5:
            opening = f"only {top[item]:.0f} of {who} {'passes' if top[item] < 1.5 else 'pass'} it"
        else:
            opening = f"{who} {'all fail' if n_top[item] > 1 else 'fails'} it"
        weaker = f"{rest[item]:.0f} weaker {'one passes' if rest[item] < 1.5 else 'ones pass'}"
        reasons[item] = (
            f"{opening}, while {weaker}"
            if rest[item] > 0.5
            else f"{opening}, as nearly all others do"
        )
    return reasons
