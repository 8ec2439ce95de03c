"""Checks of a benchmark's items as a set: difficulty, tests, information and tiers.

Each result has `ok`, and `tested`, which is False if the check could not have failed. A subject is
a model or an agent, and a tier is the benchmark's own label of an item's difficulty.
"""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from irt.arrays import sum_by
from irt.data.columns import TIER
from irt.items.audit.case import Case
from irt.items.audit.surprise import UNUSUAL
from irt.items.audit.tallies import TestTallies
from irt.models import Fit
from irt.models.design import group_codes
from irt.models.result import predictor_of
from irt.stats.groups import independent_units, jackknife
from irt.stats.multiplicity import ALPHA

_FEW_TESTS = 2
_ABILITY_QUANTILES = np.linspace(0.025, 0.975, 20)


@dataclass(frozen=True)
class Difficulty:
    """Whether the benchmark is easy enough for failure by the strongest to be a sign of a flaw.

    Attributes:
        unsolved_share: The share of its items that the strongest quarter of the subjects would
            all fail, if none were flawed.
        has_references, has_answers, has_test_results: Which other evidence of flaws is at hand:
            how the benchmark's own solutions did, the answers given, and results test by test.
    """

    unsolved_share: float
    has_references: bool
    has_answers: bool
    has_test_results: bool

    tested = True

    @property
    def ok(self) -> bool:
        """Whether that share is at most 20%, so that such a failure is unusual."""
        return self.unsolved_share <= UNUSUAL


def check_difficulty(case: Case) -> Difficulty:
    """Check whether the benchmark is simply hard."""
    return Difficulty(
        unsolved_share=case.surprise.unsolved_share,
        has_references=case.references is not None,
        has_answers="answer" in case.matrix.responses,
        has_test_results=has_several_tests(case) or case.matrix.benchmark.is_of_tests,
    )


def has_several_tests(case: Case) -> bool:
    """Say whether any item has results on several tests. A single test adds no evidence."""
    return case.tests is not None and bool(case.tests.count_by_item().max() > 1)


@dataclass(frozen=True)
class TestCoverage:
    """How well the items are covered by the tests inside them.

    Attributes:
        n_tests: The tests of all items.
        n_items: The items that have any.
        n_never_deciding: The tests that are never an attempt's only failure.
        thinly_tested: The ids of the items with only one or two tests.
    """

    n_tests: int
    n_items: int
    n_never_deciding: int
    thinly_tested: list[str]

    tested = True

    @property
    def ok(self) -> bool:
        """Whether no item is thinly tested."""
        return not self.thinly_tested


def check_tests(tests: TestTallies) -> TestCoverage:
    """Count the tests, and find the items that have few."""
    n_tests = tests.count_by_item()
    item_ids = tests.results["item"].cat.categories
    return TestCoverage(
        n_tests=int(n_tests.sum()),
        n_items=int(np.count_nonzero(n_tests)),
        n_never_deciding=int(np.count_nonzero(~tests.is_deciding)),
        thinly_tested=list(item_ids[(n_tests > 0) & (n_tests <= _FEW_TESTS)]),
    )


@dataclass(frozen=True)
class Information:
    """How many of the items can tell subjects apart.

    Attributes:
        n_items: The items that were run.
        n_mixed: Those whose responses are not all the same.
        n_holding_half: The fewest of those that hold half of their information; None if there are
            under two.
    """

    n_items: int
    n_mixed: int
    n_holding_half: int | None

    tested = True

    @property
    def ok(self) -> bool:
        """Whether at least half of the items are mixed."""
        return self.n_mixed >= self.n_items / 2


def check_information(case: Case, fit: Fit) -> Information:
    """Count the mixed items, and see how unevenly their information is spread.

    An item's information is Fisher's, about ability. It is averaged over 20 quantiles of the
    subjects' abilities.
    """
    n_items = int(np.count_nonzero(case.cells.subjects_per_item))
    n_mixed = int(case.is_mixed.sum())
    if n_mixed < 2:
        return Information(n_items, n_mixed, n_holding_half=None)
    abilities = fit.subjects["ability"].quantile(_ABILITY_QUANTILES).to_numpy()
    by_ability = predictor_of(fit).marginal_curves.information(abilities)
    information = pd.Series(by_ability.mean(axis=0, dtype=float)[case.is_mixed])
    running_total = information.sort_values(ascending=False).cumsum()
    n_short_of_half = int((running_total < information.sum() / 2).sum())
    return Information(n_items, n_mixed, n_holding_half=n_short_of_half + 1)


@dataclass(frozen=True)
class TierOrder:
    """Whether the tiers that are meant to be harder have lower solve rates.

    Attributes:
        mean_rates: Each tier's mean solve rate, from the easiest tier to the hardest.
        is_inverted: Whether some tier has a clearly higher rate than an easier one.
    """

    mean_rates: dict[str, float]
    is_inverted: bool

    tested = True

    @property
    def ok(self) -> bool:
        """Whether the rate falls from each tier to the next."""
        neighbours = pairwise(self.mean_rates.values())
        is_out_of_order = any(harder >= easier for easier, harder in neighbours)
        return not (self.is_inverted or is_out_of_order)


def check_tier_order(case: Case) -> TierOrder:
    """Compare every two tiers. They are inverted if, with m for half a mean's 95% interval,

        mean of the harder - mean of the easier > sqrt(m_harder^2 + m_easier^2)

    A tier's mean is that of its items' solve rates. Tiers of under 5 items are passed over, and m
    is infinite where under two of a tier's items were run.
    """
    items = case.matrix.items
    rates = pd.Series(case.cells.solve_rate, items.index)
    means = rates.groupby(items[TIER]).mean()
    margins = {tier: _margin_of_mean(rates[items[TIER] == tier], items) for tier in case.tiers}
    is_inverted = any(
        means[harder] - means[easier] > np.hypot(margins[easier], margins[harder])
        for easier, harder in combinations(case.tiers, 2)
    )
    return TierOrder({tier: float(means[tier]) for tier in case.tiers}, is_inverted)


def _margin_of_mean(rates: "pd.Series[float]", items: pd.DataFrame) -> float:
    """Return half of the mean's 95% interval, by a jackknife over the groups of related items."""
    rates = rates.dropna()
    if len(rates) < 2:
        return np.inf
    units = independent_units(group_codes(items.loc[rates.index]))
    n_units = units.max() + 1
    totals = sum_by(units, n_units, rates.to_numpy())
    sizes = sum_by(units, n_units)
    return float(jackknife(totals, sizes).margin(ALPHA))
