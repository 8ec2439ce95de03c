"""A ranking as a frame for programs, and as tables and sentences for people.

A user may ask for several metrics. Each has a `Ranking`, and the first gives the order. A slice is
a part of the items that is ranked on its own, and a suite is a matrix of several benchmarks.
"""

from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np
import pandas as pd

from irt.data.columns.naming import short_names
from irt.data.columns.ordering import ordered
from irt.data.suite import named_benchmarks
from irt.models import Fit
from irt.models.result import unusual_results
from irt.present.subjects import marks
from irt.present.subjects.ranking_columns import columns_of_metric, columns_of_ranking, floor_column
from irt.present.tables import Table
from irt.present.tables.units import in_own_units
from irt.subjects.metrics import scale_of_metric
from irt.subjects.ranking import Ranking
from irt.subjects.ranking.agreement import LEAST_COMPARED, benchmark_agreement
from irt.subjects.ranking.result import RankedSlice, as_ordered_by
from irt.text.phrases import listing

_BY_ABILITY = (
    "The subjects ran such different items that their plain means would mislead, so the order "
    "follows ability."
)
_OF_FURTHER_METRICS = ("lower", "upper", "rank", "rank_best", "rank_worst")


def ranking_frame(rankings: Sequence[Ranking]) -> pd.DataFrame:
    """Return the fields that programs get, in Python and as CSV or JSON.

    They include the metric, the units and the names, so that `irt.plot_ranking` can draw the frame
    without the matrix.
    """
    first, *others = rankings
    frame = pd.concat(_in_own_units(first, ranked) for ranked in first.slices.values())
    if first.against:  # Its columns stay together, after any in the scale's units.
        of_frontier = [first.against, "on_frontier", "against_coverage"]
        frame = frame[[*frame.columns.drop(of_frontier), *of_frontier]].copy()
    for ranking in others:
        _add_metric(frame, ranking)
    lower_is_better = [
        scale_of_metric(ranked.facts, first.metric).lower_is_better
        for ranked in first.slices.values()
    ]
    if any(lower_is_better):
        n_rows = [len(ranked.frame) for ranked in first.slices.values()]
        frame["lower_is_better"] = np.repeat(lower_is_better, n_rows)
    if has_own_names(first) and "name" not in frame:
        frame["name"] = frame.index.map(first.names)
    return frame


def has_own_names(ranking: Ranking) -> bool:
    """Say whether any subject is shown under a name that its id does not give."""
    return ranking.names != short_names(list(ranking.names))


def first_rows(frame: pd.DataFrame, by: str | None, n: int | None) -> pd.DataFrame:
    """Keep the first `n` rows of a `ranking_frame` for each value of `by`, or all of them."""
    if n is None:
        return frame
    return frame.groupby(by, sort=False).head(n) if by else frame.head(n)


def ranking_tables(rankings: Sequence[Ranking], n_shown: int | None = None) -> list[Table]:
    """Return a table for each slice, with the notes under the last.

    If only the first rows of each will be shown, the notes explain only the marks in those.
    """
    first, *others = rankings
    frame = ranking_frame(rankings)
    shown_rows = first_rows(frame, first.by, n_shown)
    tables: list[Table] = []
    for label, ranked in first.slices.items():
        rows = frame[frame[first.by] == label] if first.by else frame
        rows, _ = as_ordered_by(rows, first.metric)
        ran_slice = rows[rows["n_items"] > 0] if first.by else None
        shown = columns_of_ranking(first, ranked)
        for other in others:
            # Ability has a plain column already, which gives way to the one with an interval.
            shown = [column for column in shown if column.name != other.metric]
            shown += columns_of_metric(other.metric, ranked.facts)
            if "floor" in other.frame:
                shown.append(floor_column(f"{other.metric} floor", other.metric, ranked.facts))
        is_last = len(tables) == len(first.slices) - 1
        notes = [" ".join(_notes(first, shown_rows)), *findings_of(first)] if is_last else []
        tables.append(Table("Ranking", rows, shown, _lead(first, label), notes, ran_slice))
    return tables


def findings_of(ranking: Ranking) -> tuple[str, ...]:
    """Say how a suite's benchmarks agree, and who stands out on one.

    There are no findings for a single benchmark, for a ranking in slices, or if the metric is
    ability.
    """
    is_of_whole_suite = named_benchmarks(ranking.matrix.benchmark) and ranking.by is None
    if not is_of_whole_suite or ranking.metric == "ability":
        return ()
    return (*_on_agreement(ranking), *_on_unusual_results(ranking))


def _in_own_units(ranking: Ranking, ranked: RankedSlice) -> pd.DataFrame:
    return in_own_units(ranked.frame, ranking.metric, scale_of_metric(ranked.facts, ranking.metric))


def _add_metric(frame: pd.DataFrame, ranking: Ranking) -> None:
    """Add a further metric's figure, interval and ranks to the rows of the first."""
    slice_column = [ranking.by] if ranking.by else []
    wanted_rows = frame.set_index(slice_column, append=True).index if ranking.by else frame.index
    rows = ranking.frame.set_index(slice_column, append=True) if ranking.by else ranking.frame
    rows = rows.reindex(wanted_rows)
    frame[ranking.metric] = rows[ranking.metric].to_numpy()
    for name in _OF_FURTHER_METRICS:
        frame[f"{ranking.metric} {name}"] = rows[name].array
    if "floor" in rows:
        frame[f"{ranking.metric} floor"] = rows["floor"].array
    if "partial" in rows and rows["partial"].any():
        frame[f"{ranking.metric} partial"] = rows["partial"].array


def _lead(ranking: Ranking, label: str) -> list[str]:
    if ranking.by:
        return [label if label.startswith(f"{ranking.by} ") else f"{ranking.by} {label}"]
    if ranking.ordered_by != ranking.metric:
        return [_BY_ABILITY]
    return []


def _notes(ranking: Ranking, frame: pd.DataFrame) -> Iterator[str]:
    """Yield the sentences that say how to read the table. `frame` has every metric's columns."""
    scale = ranking.matrix.benchmark.scale
    yield 'The column "ranks" gives the best and the worst place that a subject may truly hold.'
    if ranking.ordered_by != "ability" and "n_groups" in frame:
        yield _on_groups(frame["n_groups"])
    if frame.filter(regex="(^| )partial$").eq(True).any(axis=None):
        yield marks.PARTIAL
    if ranking.fit and not ranking.is_corrected and _has_bound(ranking.fit, frame.index):
        yield marks.BOUND
    if not frame.filter(regex="(^| )floor$").columns.empty:
        yield '"doing nothing" is the score from the tests that pass if an agent changes nothing.'
    if "chose_items" in frame:
        yield marks.CHOSE_ITEMS
    if scale.raw.lower_is_better and ranking.metric != "ability":
        yield f"The responses are {scale}."
    if "predicted" in frame:
        yield _on_weights(ranking.weights)
    if ranking.has_predictions:
        yield marks.PREDICTED
    if ranking.is_corrected:
        yield marks.CORRECTED
        yield scale.words.on_faults
    if ranking.has_unchecked:
        yield marks.UNCHECKED
    if ranking.against:
        yield _on_frontier(ranking.against, frame)


def _has_bound(fit: Fit, subjects: "pd.Index[str]") -> bool:
    return bool(fit.subjects["bound"][fit.subjects.index.isin(subjects)].any())


def _on_frontier(against: str, frame: pd.DataFrame) -> str:
    lesser = "an earlier" if ordered(frame[against]).dtype.kind == "M" else "a lower"
    return f"A subject is on the frontier if none does better with the same or {lesser} {against}."


def _on_groups(n_groups: "pd.Series[int]") -> str:
    most = n_groups.max()
    if most == 1:
        return "Each interval is of one group, and allows for other items of that group alone."
    fewest = int(n_groups[n_groups > 0].min()) if n_groups.any() else 0
    number = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return f"The items come in {number} groups of related ones, and the intervals allow for that."


def _on_weights(weights: "pd.Series[float]") -> str:
    how = "equally" if weights[weights > 0].nunique() == 1 else "by their weights"
    if weights.all():
        return f"In the overall figure, the benchmarks count {how}."
    left_out = listing(weights.index[weights == 0])
    return f"In the overall figure, the benchmarks other than {left_out} count {how}."


def _on_agreement(ranking: Ranking) -> Iterator[str]:
    between_pairs = benchmark_agreement(ranking)
    if not between_pairs:
        yield (
            f"No two benchmarks share {LEAST_COMPARED} subjects with different results, so their "
            "rankings cannot be compared."
        )
        return
    least = min(between_pairs.values())
    first, second = next(pair for pair, value in between_pairs.items() if value == least)
    if len(between_pairs) == 1:
        yield f"{first} and {second} order the subjects with a rank correlation of {least:.2f}."
        return
    yield (
        "A typical pair of these benchmarks orders the subjects with a rank correlation of "
        f"{median(between_pairs.values()):.2f}. {first} and {second} agree least, at {least:.2f}."
    )


def _on_unusual_results(ranking: Ranking) -> Iterator[str]:
    """Say who does far better or worse on a benchmark than its other results predict."""
    unusual = unusual_results(ranking.fit) if ranking.fit else []
    places: dict[str, list[str]] = {"better": [], "worse": []}
    for subject, benchmark, z in unusual:
        places["better" if z > 0 else "worse"].append(f"{ranking.names[subject]} on {benchmark}")
    for word, named in places.items():
        if named:
            results = "One result is" if len(named) == 1 else f"{len(named):,} results are"
            yield f"{results} far {word} than the subject's others suggest: {listing(named)}."
