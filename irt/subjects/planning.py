"""How much must be run for the gate to see a drop."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.columns import GROUP
from irt.data.suite import Weights, checked_weights
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.present.tables import Table, columns
from irt.present.tables.columns import WHOLE, Unit
from irt.stats.power import VarianceComponents
from irt.subjects.comparison import subject_pair
from irt.subjects.estimator import Estimator, Pair
from irt.text.phrases import listing, percent

TRIALS = (1, 2, 4, 8)
_MOST_PAIRS = 51
_LITTLE_HELP = 0.8  # of the items needed at one trial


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
    neighbours in the ranking. `attrs["pair"]` names the two. If no item was run twice, what more
    trials would add is not known. It is then taken as nothing, and those rows are `assumed`.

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
    estimator = Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, weight))
    if baseline is None or candidate is None:
        codes = _typical_pair(matrix, estimator)
    else:
        ids = subject_pair(matrix, baseline, candidate)
        matrix.where(subject=ids)  # It names any that is unknown.
        codes = tuple(matrix.subjects.index.get_indexer(pd.Index(ids)))
    if not (codes and _is_usable(pair := estimator.pair(*codes))):
        raise IrtError("Planning needs two subjects with two or more items in common. Add results.")
    if lacking := [name for name, w in estimator.weights.items() if w and name not in pair.values]:
        notify(f"Left out of the plan, since the two did not both run them: {listing(lacking)}.")
    everyone = [cells_of(estimator.benchmarks[name]) for name in pair.values]
    shared = [
        cells.take(np.isin(cells.subject, codes) & np.isin(cells.item, old.item))
        for cells, (old, _) in zip(everyone, pair.values.values(), strict=True)
    ]
    now = pair.components
    trials_now = 1 / np.mean(1 / np.concatenate([cells.trials for cells in shared]))
    rows = [(round(now.n), round(trials_now), now.power(drop, max_drop))]
    for trials in TRIALS:
        plan = _components_at(trials, pair, shared, everyone)
        plan = replace(plan, n=plan.items_needed(drop, max_drop))
        rows.append((round(plan.n), trials, plan.power(drop, max_drop)))
    plans = pd.Index(["now", *["needed"] * len(TRIALS)], name="plan")
    table = pd.DataFrame(rows, plans, ["n_items", "trials", "power"])
    has_repeats = any(cells.repeated for cells in everyone)
    table["assumed"] = (table["trials"] > 1) & (not has_repeats)
    table.attrs["pair"] = tuple(matrix.subjects.index[list(codes)])
    return table


def power_table(
    matrix: ResponseMatrix, plans: pd.DataFrame, drop: float, max_drop: float, is_typical: bool
) -> Table:
    loss = f"a true loss of {matrix.benchmark.scale.shown_gap(drop)}"
    gate = f"a gate with a limit of {max_drop:g}"
    notes = [
        f"Power is the probability that {loss} overall fails the overall row of {gate}. A "
        "benchmark's own row may fail it too, so this is a floor. Items are counted over all "
        "benchmarks, in today's proportions."
        if matrix.benchmark.is_suite
        else f"Power is the probability that {loss} fails {gate} and no slices.",
        f"It rests on how much these disagree: {listing(plans.attrs['pair'])}.",
        "They are typical neighbours in the ranking. For a top model, name two at the top."
        * is_typical,
        "Items are taken as independent; if some are related, give them a group."
        * (GROUP not in matrix.items),
        _of_trials(plans),
    ]
    shown = [
        columns.words("plan"),
        columns.figure("n_items", "items", WHOLE),
        columns.figure("trials", "trials", WHOLE),
        columns.figure("power", "power", Unit(partial(percent, places=0))),
    ]
    # Where trials change nothing, one plan stands for all.
    listed = plans[:2] if plans["n_items"][1:].nunique() == 1 else plans
    return Table("Power", plans, shown, notes=[" ".join(filter(None, notes))], listed=listed)


def _is_usable(pair: Pair) -> bool:
    return pair.n_items >= 2


def _typical_pair(matrix: ResponseMatrix, estimator: Estimator) -> tuple[int, ...]:
    """Of neighbours in the ranking, those with the median error."""
    order = (
        pd.Series(cells_of(matrix).accuracy).dropna().sort_values(ascending=False, kind="stable")
    )
    neighbours = list(pairwise(order.index))
    pairs = {
        codes: estimator.pair(*codes) for codes in neighbours[:: 1 + len(neighbours) // _MOST_PAIRS]
    }
    usable = {codes: pair.components for codes, pair in pairs.items() if _is_usable(pair)}
    by_error = sorted(usable, key=lambda codes: usable[codes].variance / usable[codes].n)
    return by_error[len(by_error) // 2] if by_error else ()


def _components_at(
    trials: int, pair: Pair, shared: list[Cells], everyone: list[Cells]
) -> VarianceComponents:
    """The variance for each item changes by sum w^2 (n / n_b) within_b (1 / trials - 1 / now_b).

    The sum is over benchmarks b, of weight w and with n_b of the n items.
    """
    change = 0.0
    for changes, weight, cells, others in zip(
        pair.changes, pair.weights, shared, everyone, strict=True
    ):
        own, now = (
            VarianceComponents.of([changes], np.ones(1)),
            float(np.mean(1 / cells.trials)),
        )
        # What trials average away cannot be more than all of the noise.
        within = min(_within_cells(cells, others), own.variance / now)
        change += weight**2 * pair.components.n / own.n * within * (1 / trials - now)
    return pair.components.changed_by(change)


def _within_cells(pair: Cells, everyone: Cells) -> float:
    """The variance of a difference between single trials that repeating them would average away."""
    for cells in (pair, everyone):
        if cells.repeated:
            repeated = cells.take(cells.trials > 1)
            return 2 * float(np.mean(repeated.scatter / (repeated.trials - 1)))
    return 0.0


def _of_trials(plans: pd.DataFrame) -> str:
    if plans["assumed"].any():
        return "No item was run twice. To learn what more trials would add, repeat some."
    once, most = plans["n_items"].iloc[[1, -1]]
    if most <= _LITTLE_HELP * once:
        return ""
    return (
        f"More trials cannot help much: {TRIALS[-1]} of them save {percent(1 - most / once, 0)} of "
        "the items, since the two differ mostly in which items they can do. Add items."
    )
