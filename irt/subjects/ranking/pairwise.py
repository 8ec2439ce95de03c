"""Every two subjects, by the test that gives the ranges of ranks."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations

import pandas as pd

from irt import progress
from irt.arrays import Z95
from irt.data import ResponseMatrix, scales
from irt.data.suite import Weights
from irt.errors import IrtError, option, without_notices
from irt.interface import public
from irt.models import Fit
from irt.present.tables import Table, columns
from irt.present.tables.columns import SIGNED, Unit, change_on
from irt.stats.multiplicity import ALPHA
from irt.stats.paired import Difference
from irt.subjects.estimator import Estimator
from irt.subjects.labels import CORRECTED, Labels
from irt.subjects.metrics import metric_name, scale_of_metric
from irt.subjects.ranking import DEFAULT_METRIC, overall_of, rankings_of
from irt.subjects.ranking.result import UNCHECKED, Ranking
from irt.subjects.ranking.uneven import as_ordered_by

_MOST_SUBJECTS = 500


@public
def pairs(
    matrix: ResponseMatrix,
    metric: str = DEFAULT_METRIC,
    *,
    fit: Fit | None = None,
    weight: Weights = None,
    labels: Labels = None,
) -> pd.DataFrame:
    """A row for every two subjects, with the higher ranked as `subject` and the lower as `other`.

    `difference`, its 95% interval and `p` are those of `compare`, on the items that both ran.
    `p_adjusted` allows for a subject's comparisons with all the others, by Bonferroni's rule, and
    is under 0.05 just where the ranges of ranks tell the two apart. A pair that shares no item has
    no difference, and one is `partial` if either lacks results that others have.
    In a suite, a difference is `predicted` if it takes in a benchmark that is
    predicted for either, which `compare` leaves out. Arguments are as for `rank`.

    >>> len(irt.pairs(irt.simulate(10, 40)))
    45
    """
    return pairs_of(rankings_of(matrix, metric, None, fit, weight, None, labels)[0])


def pairs_of(ranking: Ranking) -> pd.DataFrame:
    matrix, (frame, metric) = ranking.matrix, as_ordered_by(ranking.frame, ranking.metric)
    ids = frame.index[frame["rank"].notna()]
    if not 2 <= len(ids) <= _MOST_SUBJECTS:
        raise IrtError(
            f"Pairs are for 2 to {_MOST_SUBJECTS} ranked subjects, and there are {len(ids):,}. "
            f"Choose them with {option('where')}."
        )
    differ, rows = (_by_ability if metric == "ability" else _by_items)(ranking), []
    with progress.step("Comparing pairs", math.comb(len(ids), 2)) as advance:
        for first, second in combinations(matrix.subjects.index.get_indexer(ids).tolist(), 2):
            rows.append((*matrix.subjects.index[[first, second]], *differ(first, second)))
            advance(1)
    table = pd.DataFrame(rows, columns=["subject", "other", "difference", "lower", "upper", "p"])
    table["p_adjusted"] = (table["p"] * (len(ids) - 1)).clip(upper=1)
    if metric != "ability":
        table["partial"] = (
            table[["subject", "other"]].isin(list(ids[frame["partial"][ids]])).any(axis=1)
        )
    if "predicted" in frame:
        counted = set(ranking.weights.index[ranking.weights > 0])
        marked = [id_ for id_ in ids if counted.intersection(frame["predicted"][id_])]
        table["predicted"] = table[["subject", "other"]].isin(marked).any(axis=1)
    scale = scales.to_json(scale_of_metric(matrix.benchmark, metric))
    table.attrs |= {"metric": metric, "scale": scale, "names": ranking.names}
    return table


def _by_items(ranking: Ranking) -> Callable[[int, int], Difference]:
    matrix, metric, by_labels = ranking.matrix, ranking.metric, "uncorrected" in ranking.frame
    with without_notices():  # The ranking has given them.
        estimator = Estimator.of(matrix, metric, ranking.weights, by_labels)
        fit = ranking.fit if metric == "accuracy" and not by_labels else None
        figures, weights, _ = overall_of(matrix, estimator, fit, ranking.weights.index)
    return partial(estimator.difference, figures, weights.to_numpy())


def _by_ability(ranking: Ranking) -> Callable[[int, int], Difference]:
    assert ranking.fit
    ability, se = ranking.fit.subjects[["ability", "se"]].to_numpy().T

    def differ(first: int, second: int) -> Difference:
        lead, sd = ability[first] - ability[second], math.hypot(se[first], se[second])
        p = math.erfc(abs(lead) / sd / math.sqrt(2))
        return Difference(lead, lead - Z95 * sd, lead + Z95 * sd, p)

    return differ


def pairs_table(table: pd.DataFrame, ranking: Ranking) -> Table:
    metric, scale, names = (
        table.attrs["metric"],
        scales.from_json(table.attrs["scale"]),
        table.attrs["names"],
    )
    unit = SIGNED if metric == "ability" else change_on(scale)
    p_value = Unit(lambda p: "<0.001" if p < 0.001 else f"{p:.3f}")
    shown = [
        columns.subject(names),
        columns.subject(names, "other", "other"),
        columns.figure("difference", f"lead in {metric_name(metric, scale)}", unit),
        columns.interval("difference", unit),
        columns.figure("p", "p", p_value),
        columns.figure("p_adjusted", "adjusted", p_value),
    ]
    note = (
        f"{(table['p_adjusted'] < ALPHA).sum():,} of {len(table):,} pairs differ at an adjusted p "
        "under 0.05. That allows for one subject's many comparisons, as the ranges of ranks do."
    )
    notes = [note]
    if "partial" in table and table["partial"].any():
        shown.append(columns.mark("partial", "one lacks results"))
    if "predicted" in table and table["predicted"].any():
        shown.append(columns.mark("predicted", "partly predicted"))
    if "uncorrected" in ranking.frame:
        notes.append(CORRECTED)
        if ranking.frame["unchecked"].any():
            notes.append(UNCHECKED)
    return Table("Pairs", table, shown, notes=notes, shrinks=True)
