"""How much must be run for the gate to see a drop."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.analysis.comparison import changes_between, gated_parts, paired_values, subject_pair
from irt.analysis.metrics import values_of
from irt.analysis.ranking import FEW_GROUPS
from irt.arrays import Floats
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.matrix import Cells, ResponseMatrix, cells_of
from irt.matrix.suites import Weights, checked_weights
from irt.stats.paired import Changes
from irt.stats.power import VarianceComponents
from irt.text.phrases import listing, percent

TRIALS = (1, 2, 4, 8)
_MOST_PAIRS = 51
_LITTLE_HELP = 0.8  # of the items needed at one trial


class _Part(NamedTuple):
    """A pair's results on one benchmark, on the items that both ran."""

    name: str
    changes: Changes
    cells: Cells
    has_few_groups: bool


class _Pair(NamedTuple):
    ids: tuple[str, str]
    noise: VarianceComponents
    parts: list[_Part]
    weights: Floats  # of the parts, adding up to 1
    n_tests: int  # that the gate makes


@public
def power(
    matrix: ResponseMatrix,
    baseline: str | None = None,
    candidate: str | None = None,
    *,
    drop: float = 0.02,
    max_drop: float = 0.0,
    weight: Weights = None,
) -> pd.DataFrame:
    """The probability that `compare`'s gate, set at `max_drop`, fails on a true drop of `drop`.

    The first row is the matrix as it is. The rest give the fewest items that reach 80% at 1, 2, 4
    and 8 trials. The noise is that between the two subjects or, without them, between typical
    neighbours in the ranking. `attrs["pair"]` names the two.

    Of a suite the drop is in the overall figure, with `weight` as for `compare`, and the benchmarks
    grow in proportion. The power is a floor, since a benchmark's own row may fail the gate too.

    >>> irt.power(irt.simulate(10, 400), drop=0.05)["trials"].tolist()
    [1, 1, 2, 4, 8]
    """
    if not 0 <= max_drop < drop < 1:
        raise IrtError(
            f"Cannot plan for a drop of {drop:g} with a gate at {max_drop:g}. Set "
            f"{option('drop')}, the true loss to be seen, above {option('max_drop')}: a gate "
            "misses at least half of the drops that are right at its limit. Both are shares of "
            "the scale, such as 0.04 and 0.02."
        )
    if (baseline is None) != (candidate is None):
        raise IrtError("Name both the baseline and the candidate, or neither.")
    weights = checked_weights(matrix.benchmark, weight)
    pair = (
        _typical_pair(matrix, weights)
        if baseline is None or candidate is None
        else _pair(matrix, weights, *subject_pair(matrix, baseline, candidate))
    )
    if pair is None:
        raise IrtError("Planning needs two subjects with two or more items in common. Add results.")
    if any(part.has_few_groups for part in pair.parts):
        notify(FEW_GROUPS)
    _notice_lacking(pair, weights)
    benchmarks = gated_parts(matrix, weights)
    everyone = [cells_of(benchmarks[part.name]) for part in pair.parts]
    trials_now = 1 / np.mean(1 / np.concatenate([part.cells.trials for part in pair.parts]))
    rows = [
        (round(pair.noise.n), round(trials_now), pair.noise.power(drop, max_drop, pair.n_tests))
    ]
    for trials in TRIALS:
        noise = _noise_at(trials, pair, everyone)
        noise = replace(noise, n=noise.items_needed(drop, max_drop, pair.n_tests))
        rows.append((round(noise.n), trials, noise.power(drop, max_drop, pair.n_tests)))
    table = pd.DataFrame(
        rows,
        pd.Index(["now", *["needed"] * len(TRIALS)], name="plan"),
        ["n_items", "trials", "power"],
    )
    _notice_trials(table, any(cells.repeated for cells in everyone))
    table.attrs["pair"] = pair.ids
    return table


def _pair(
    matrix: ResponseMatrix, weights: "pd.Series[float]", baseline: str, candidate: str
) -> _Pair | None:
    gated, parts = gated_parts(matrix.where(subject=[baseline, candidate]), weights), []
    for name, part in gated.items():
        old, new, _ = paired_values(values_of(part, "accuracy"), 0, 1)
        if len(old.value):
            cells = cells_of(part)
            shared = cells.take(cells.subjects_per_item[cells.item] == 2)
            parts.append(_Part(name, changes_between(old, new), shared, old.has_few_groups))
    if sum(len(part.changes.values) for part in parts) < 2:
        return None
    shares = np.array([weights.get(part.name, 1) for part in parts], float)
    noise = VarianceComponents.of([part.changes for part in parts], shares)
    n_tests = 1 + len(gated) * matrix.benchmark.is_suite
    return _Pair((baseline, candidate), noise, parts, shares / shares.sum(), n_tests)


def _typical_pair(matrix: ResponseMatrix, weights: "pd.Series[float]") -> _Pair | None:
    """Of neighbours in the ranking, those with the median error."""
    order = (
        pd.Series(cells_of(matrix).accuracy, matrix.subjects.index)
        .dropna()
        .sort_values(ascending=False, kind="stable")
    )
    neighbours = list(pairwise(order.index))
    found = filter(
        None,
        (_pair(matrix, weights, *ids) for ids in neighbours[:: 1 + len(neighbours) // _MOST_PAIRS]),
    )
    pairs = sorted(found, key=lambda pair: pair.noise.variance / pair.noise.n)
    return pairs[len(pairs) // 2] if pairs else None


def _noise_at(trials: int, pair: _Pair, everyone: list[Cells]) -> VarianceComponents:
    """The variance for each item changes by sum w^2 (n / n_b) within_b (1 / trials - 1 / now_b).

    The sum is over benchmarks b, of weight w and with n_b of the n items.
    """
    change = 0.0
    for part, weight, others in zip(pair.parts, pair.weights, everyone, strict=True):
        own, now = (
            VarianceComponents.of([part.changes], np.ones(1)),
            float(np.mean(1 / part.cells.trials)),
        )
        # What trials average away cannot be more than all of the noise.
        within = min(_within_cells(part.cells, others), own.variance / now)
        change += weight**2 * pair.noise.n / own.n * within * (1 / trials - now)
    return pair.noise.changed_by(change)


def _within_cells(pair: Cells, everyone: Cells) -> float:
    """The variance of a difference between single trials that repeating them would average away."""
    for cells in (pair, everyone):
        if cells.repeated:
            repeated = cells.take(cells.trials > 1)
            return 2 * float(np.mean(repeated.scatter / (repeated.trials - 1)))
    return 0.0


def _notice_lacking(pair: _Pair, weights: "pd.Series[float]") -> None:
    shared = {part.name for part in pair.parts}
    if lacking := [name for name in weights.index[weights > 0] if name not in shared]:
        notify(f"Left out of the plan, since the two did not both run them: {listing(lacking)}.")


def _notice_trials(table: pd.DataFrame, is_measured: bool) -> None:
    once, most = table["n_items"].iloc[[1, -1]]
    if not is_measured:
        notify(
            "No item was run twice, so what more trials would add is not known, and is taken as "
            "nothing. Under greedy decoding that is right. Otherwise repeat some items, and ask "
            "again."
        )
    elif most > _LITTLE_HELP * once:
        notify(
            f"More trials cannot help much: {TRIALS[-1]} of them save "
            f"{percent(1 - most / once, 0)} of the items, since the two differ mostly in which "
            "items they can do. Add items."
        )
