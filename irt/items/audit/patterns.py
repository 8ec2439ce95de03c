"""Flags that rest on who passes an item."""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc

from irt import models
from irt.arrays import Bools, positions, ratio, sum_by
from irt.data.columns import TIER
from irt.errors import without_notices
from irt.items.audit.case import Case, Tallies
from irt.items.audit.findings import (
    FALSE_DISCOVERY_RATE,
    FailedByTheBest,
    Finding,
    Flaky,
    Inverted,
    Outgrown,
    Trivial,
    Unsolved,
)
from irt.models.fitted import predictor_of
from irt.stats.multiplicity import benjamini_hochberg

_TRIVIAL_RATE = 0.95
_TRIVIAL_AMONG_WEAKEST = 0.9
_LEAST_STRONGEST = 3
_FLAKY_RATIO = 1.5
_WEAK_AT_THE_TOP = 0.5


def inverted(case: Case) -> Iterator[Finding]:
    """The longest list of items whose expected share of false ones is within the rate."""
    falling = case.shapes.falling
    order = np.argsort(-falling, kind="stable")
    false_share = np.cumsum(1 - falling[order]) / np.arange(1, len(order) + 1)
    chosen = order[(false_share <= FALSE_DISCOVERY_RATE) & (falling[order] > 0.5)]
    for item in chosen[(case.weakest.rate > case.strongest.rate)[chosen]].tolist():
        yield Finding(item, "inverted", Inverted(case.weakest.of(item), case.strongest.of(item)))


def unsolved(case: Case) -> Iterator[Finding]:
    tiers, order = case.matrix.items.get(TIER), case.matrix.benchmark.tier_order
    easiest = np.zeros(len(case.matrix.items), bool)
    if tiers is not None and tiers.nunique() > 1 and order:
        easiest = (tiers == order[0]).to_numpy()
    for item in positions(case.cells.solve_rate == 0):
        detail = Unsolved(
            case.everyone.of(item), bool(easiest[item]), bool(case.surprise.is_surprising[item])
        )
        yield Finding(item, "unsolved", detail)


def trivial(case: Case) -> Iterator[Finding]:
    for item in positions(_is_trivial(case)):
        yield Finding(item, "trivial", Trivial(case.everyone.of(item), case.weakest.of(item)))


def outgrown(case: Case) -> Iterator[Finding]:
    """It still tells weaker subjects apart, but no longer the strongest."""
    is_spent = (case.strongest.rate == 1) & (case.strongest.n_distinct >= _LEAST_STRONGEST)
    for item in positions(is_spent & ~_is_trivial(case)):
        yield Finding(item, "outgrown", Outgrown(case.strongest.of(item)))


def _is_trivial(case: Case) -> Bools:
    is_easy = (case.everyone.rate >= _TRIVIAL_RATE) & (case.weakest.rate >= _TRIVIAL_AMONG_WEAKEST)
    return is_easy & (case.everyone.n_distinct > 1)


def flaky(case: Case) -> Iterator[Finding]:
    """Trials disagree more than on other items of the same difficulty.

    The yardstick is the Rasch fit, since a slope of the item's own would absorb the noise.
    """
    cells = case.cells.take(case.cells.trials > 1)
    if not len(cells) or case.fit is None:
        return
    with without_notices():
        probability = predictor_of(models.fit(case.matrix, "rasch")).cells(
            cells.subject, cells.item
        )
    trials = cells.trials.astype(float)
    most = (trials // 2) * (trials - trials // 2)
    split = trials * cells.scatter / most  # 0 if all trials agree, 1 if evenly divided
    if not cells.is_binary:  # Scores seldom span the scale, so the widest split seen stands for 1.
        split = split.round(12) / max(split.max(), 1e-9)
    unexplained = probability * (1 - probability) * trials * (trials - 1) / most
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
    for item in positions(is_flaky & (observed >= _FLAKY_RATIO * expected)):
        excess = float(observed[item] / expected[item])
        yield Finding(item, "flaky", Flaky(int(n_mixed[item]), int(n[item]), excess))


def failed_by_the_best(case: Case) -> Iterator[Finding]:
    """No flag, but the reason why an item without one may still stand high in the list."""
    strongest = case.strongest
    others = Tallies._make(
        whole - part for whole, part in zip(case.everyone, strongest, strict=True)
    )
    for item in positions((case.shapes.top_failure > _WEAK_AT_THE_TOP) & (strongest.rate <= 0.5)):
        yield Finding(item, None, FailedByTheBest(strongest.of(item), others.of(item)))
