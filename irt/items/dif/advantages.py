"""The advantage of one group of subjects on each item, or on each set of items: `irt.dif`.

The subjects (models or agents) are parted into a focal group, which is under study, and a reference
group. An advantage is how much better the first does than the second at equal ability, in logits.
A set is the items that share a value of a column, such as a topic. `item_model` has the regression.
This module runs it, and decides what is flagged.
"""

import math
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from irt.arrays import Z95, Bools, Floats
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import stacked_results
from irt.errors import IrtError, notify, option
from irt.items.dif.groups import SubjectGroups, split_items, split_subjects
from irt.items.dif.item_model import ItemModels
from irt.items.dif.matching import match_on_ability
from irt.models.fitting import by_benchmark, fit_of
from irt.models.result import Fit
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.text.phrases import listing

_SET_COLUMNS = ["n_items", "advantage", "lower", "upper", "p"]
_TAKEN_NAMES = (*_SET_COLUMNS, "flagged", "items", "meaning")  # by the frame and its table
_LEAST_IN_SET = 5  # items
_LEAST_USUAL_SETS = 2  # that must stay to be compared with
_MOSTLY_ABILITY = 0.6  # of the variance in who is focal, that ability explains


@dataclass(frozen=True, eq=False)
class Advantages:
    """The focal group's advantage on items, or on sets of items.

    Attributes:
        table: A row for each item or set, smallest `p` first. It has the `advantage`, its 95%
            interval `lower` to `upper`, and whether it is `flagged` at a false discovery rate of
            5% (Benjamini and Hochberg, 1995). An item also has each group's plain mean, in
            `focal_rate` and `other_rate`. A set has `n_items`.
        is_by_set: Whether the rows are sets.
        focal_name: The focal group's condition, such as `scaffold = react`.
        n_focal: The number of subjects with responses in the focal group.
        n_reference: That in the other group.
        is_confounded: Whether ability explains over 60% of the variance in who is focal.
        has_too_few: Whether the subjects are so few that, among so many items, even one that
            parts the groups perfectly could be chance. It is never so of sets.
    """

    table: pd.DataFrame
    is_by_set: bool
    focal_name: str
    n_focal: int
    n_reference: int
    is_confounded: bool
    has_too_few: bool


def find_advantages(
    matrix: ResponseMatrix, by: str, focal: object, across: str | None, fit: Fit | None
) -> Advantages:
    """Part the subjects by a column, and compare them by item or, given `across`, by set."""
    groups = split_subjects(matrix, by, focal)
    comparison = GroupComparison(matrix, fit_of(matrix, fit), groups)
    return comparison.by_set(across) if across else comparison.by_item()


class GroupComparison:
    """Two groups of a matrix's subjects, to be compared by item, by set or both."""

    def __init__(self, matrix: ResponseMatrix, fit: Fit, groups: SubjectGroups) -> None:
        self._matrix = matrix
        self._fit = fit
        self._groups = groups
        # Matching is slow, and on a single benchmark items and sets need the same one.
        self._matched = cache(partial(match_on_ability, groups=groups))

    def by_item(self) -> Advantages:
        """Test each item within its benchmark. A benchmark with too few subjects is left out."""
        matrix = self._matrix
        benchmarks = by_benchmark(matrix, self._fit, self._test_benchmark, IrtError)
        tables = {name: tested.table for name, tested in benchmarks.items()}
        table = stacked_results(tables, matrix.benchmark).reindex(matrix.items.index)
        table.insert(list(table.columns).index("p") + 1, "flagged", _flagged(table["p"]))

        # With m ways to part the subjects, no two-sided permutation p can be under 2 / m. They are
        # too few if that is above Bonferroni's level for this many items.
        n_partings = max(tested.n_partings for tested in benchmarks.values())
        has_too_few = n_partings < 2 * len(matrix.items) / ALPHA
        return self._result(table, is_by_set=False, has_too_few=has_too_few)

    def by_set(self, across: str) -> Advantages:
        """Test each set of items against the other items. A set may span several benchmarks."""
        labels = split_items(self._matrix.items, across)
        if labels.name in _TAKEN_NAMES:
            labels = labels.rename(f"item {labels.name}")
        table = _test_sets(self._matched(self._matrix, self._fit), labels)
        if table.empty:
            raise IrtError(
                f"No {labels.name} has {_LEAST_IN_SET} items that enough subjects of both groups "
                f"ran, beside other items. Give {option('across')} another column."
            )
        untested = sorted(set(labels.dropna()) - set(table.index))
        if untested:
            notify(f"Not tested, with too few items or subjects: {listing(untested)}.")
        return self._result(table, is_by_set=True, has_too_few=False)

    def _test_benchmark(self, benchmark: ResponseMatrix, fit: Fit) -> "_TestedItems":
        item_models = self._matched(benchmark, fit)
        n_partings = math.comb(len(item_models.is_focal), int(item_models.is_focal.sum()))
        return _TestedItems(_test_items(benchmark, item_models, self._groups), n_partings)

    def _result(self, table: pd.DataFrame, is_by_set: bool, has_too_few: bool) -> Advantages:
        has_responses = cells_of(self._matrix).items_per_subject > 0
        return Advantages(
            table=table.sort_values("p", kind="stable"),
            is_by_set=is_by_set,
            focal_name=self._groups.name,
            n_focal=int((self._groups.is_focal & has_responses).sum()),
            n_reference=int((self._groups.is_reference & has_responses).sum()),
            is_confounded=_is_confounded(self._fit, self._groups),
            has_too_few=has_too_few,
        )


@dataclass(frozen=True, eq=False)
class _TestedItems:
    """One benchmark's rows, and the number of ways to part its subjects into groups so large."""

    table: pd.DataFrame
    n_partings: int


def _test_items(
    benchmark: ResponseMatrix, item_models: ItemModels, groups: SubjectGroups
) -> pd.DataFrame:
    """Give each item's advantage, interval and p, which are blank unless both groups ran it."""
    advantage, se = item_models.advantages()
    margin = Z95 * _errors_agreeing_with_test(advantage, se, item_models.p_values)
    table = pd.DataFrame(
        {
            "advantage": advantage,
            "lower": advantage - margin,
            "upper": advantage + margin,
            "p": item_models.p_values,
        },
        benchmark.items.index,
    )
    cells = cells_of(benchmark)
    focal_rate = cells.take(groups.is_focal[cells.subject]).solve_rate
    other_rate = cells.take(groups.is_reference[cells.subject]).solve_rate
    table[np.isnan(focal_rate) | np.isnan(other_rate)] = np.nan
    return table.assign(focal_rate=focal_rate, other_rate=other_rate)


def _errors_agreeing_with_test(advantage: Floats, se: Floats, p_values: Floats) -> Floats:
    """Adjust standard errors so that a 95% interval excludes 0 exactly where p < 0.05.

    `se` is from the curvature of the log posterior, and p is from a score test, so the two can
    disagree near that line. There the test, which is the more exact on few subjects, gives the
    error: se = |advantage| / z, with z the normal quantile of 1 - p / 2, and p kept from 1e-300 to
    0.99 so that z is finite and above 0.
    """
    excludes_zero = np.abs(advantage) > Z95 * se
    disagrees = excludes_zero != (p_values < ALPHA)
    z = -ndtri(np.clip(p_values, 1e-300, 0.99) / 2)
    return np.where(disagrees, np.abs(advantage) / z, se)


def _test_sets(item_models: ItemModels, labels: "pd.Series[str]") -> pd.DataFrame:
    """Test each set against the items of the other usual sets.

    At first every set is usual. But a set with a real advantage would give all others the opposite
    one. So the clearest flagged set stops counting as usual, and all are tested again, until no
    further one is flagged or at most two of the tested sets are still usual.
    """
    unusual: list[str] = []
    while True:
        is_usual = (labels.notna() & ~labels.isin(unusual)).to_numpy()
        table = _test_sets_against(item_models, labels, is_usual)
        newly_flagged = table.index[table["flagged"]].difference(unusual, sort=False)
        if newly_flagged.empty or len(table) - len(unusual) <= _LEAST_USUAL_SETS:
            return table
        unusual.append(newly_flagged[0])


def _test_sets_against(
    item_models: ItemModels, labels: "pd.Series[str]", is_usual: Bools
) -> pd.DataFrame:
    """Give a row for each set that can be tested, smallest p first. Intervals are Student's.

    A set needs 5 items, and enough subjects for `ItemModels.regress_set`.
    """
    sizes = labels.value_counts().sort_index()
    rows = {}
    for label, n_items in sizes[sizes >= _LEAST_IN_SET].items():
        is_in_set = labels.isin([label]).to_numpy()
        regression = item_models.regress_set(is_in_set, is_usual & ~is_in_set)
        if regression is None:
            continue
        advantage = regression.coefficients[-1]
        se = np.sqrt(regression.covariance[-1, -1])
        margin = stdtrit(regression.degrees_of_freedom, 1 - ALPHA / 2) * se
        p = 2 * stdtr(regression.degrees_of_freedom, -abs(advantage) / se)
        rows[label] = (n_items, advantage, advantage - margin, advantage + margin, p)
    table = pd.DataFrame.from_dict(rows, "index", columns=_SET_COLUMNS)
    table["flagged"] = _flagged(table["p"])
    return table.rename_axis(str(labels.name)).sort_values("p", kind="stable")


def _flagged(p_values: "pd.Series[float]") -> Bools:
    """Apply Benjamini and Hochberg's rule. A blank is no test, and is never flagged."""
    return benjamini_hochberg(p_values.fillna(1).to_numpy(float), ALPHA, p_values.count())


def _is_confounded(fit: Fit, groups: SubjectGroups) -> bool:
    """Say whether the squared correlation of ability with being focal is above 0.6."""
    ability = fit.subjects["ability"].to_numpy()
    is_used = groups.is_known & ~np.isnan(ability)
    if not np.ptp(ability[is_used]):
        return False
    correlation = np.corrcoef(ability[is_used], groups.is_focal[is_used])[0, 1]
    return bool(correlation**2 > _MOSTLY_ABILITY)
