"""Runs over time: when did something change, and is a drop still in force?"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from irt.analysis.comparison import limits_of
from irt.analysis.comparison.result import OVERALL, Limits
from irt.analysis.estimator import FEW_GROUPS, Estimator
from irt.analysis.headlines import FULL_RUN
from irt.analysis.slices import gated_slices
from irt.analysis.trend.result import CHANGE_COLUMNS, Trend
from irt.analysis.trend.series import Contrast, Series, Span
from irt.arrays import Ints, ratio
from irt.errors import IrtError, command, notify, option, without_notices
from irt.interface import public
from irt.io.labels import as_text, natural_key, texts_of
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.columns.ordering import ordered, satisfies
from irt.matrix.scales import Scale
from irt.matrix.suite import Weights, checked_weights
from irt.results.units import in_own_units
from irt.stats.change_points import Split
from irt.stats.multiplicity import ALPHA
from irt.text.phrases import count, listing, quoted

_RECENT = 5  # runs, whose items the last one should have
_MUCH_LUCK = 4  # times the items' variance


@public
def trend(
    matrix: ResponseMatrix,
    over: str = "date",
    within: str | None = None,
    by: str | Sequence[str] | None = None,
    max_drop: Limits = None,
    *,
    accept: str | Sequence[str] = (),
    weight: Weights = None,
) -> Trend:
    """Order the subjects by the column `over`, and find the changes, overall and by `by`.

    Each value of the subjects' column `within` is a series of its own. With `max_drop`, as for
    `compare`, it is a gate: it fails on a larger drop that is still in force at the last run.
    `accept` names a run, or a value of `over`, before which the gate does not look.

    >>> matrix = irt.simulate(2, 400)
    >>> irt.trend(matrix, over="true_ability").table["accuracy"].size
    2
    """
    order = _runs_in_order(matrix, over, within)
    weights = checked_weights(matrix.benchmark, weight)
    parts = gated_slices(matrix, by, weights, OVERALL)[0]
    limits, accepted = (
        limits_of(max_drop, list(parts)),
        _accepted(matrix, over, order, texts_of(accept)),
    )
    alpha, ids, when = (
        ALPHA / len(parts) / len(order),
        matrix.subjects.index,
        as_text(matrix.subjects[over]),
    )
    tables, changes, failures, doubts = [], [], [], list[str]()
    unsteady: list[str] = []
    if within is None:
        doubts += _mixed_series(matrix.subjects.iloc[order[""]])
    for label, part in parts.items():
        with without_notices():
            estimator = Estimator.of(part, "accuracy", weights)
        if label == OVERALL and any(one.has_few_groups for one in estimator.values.values()):
            notify(FEW_GROUPS)
        for name, subjects in order.items():
            if not (whole := Series.of(estimator, subjects, ids)):
                continue
            is_outlier, place = whole.runs.outliers(), {"series": name, "slice": label}
            if label == OVERALL:
                tables.append(
                    _runs_table(whole, estimator, matrix).assign(series=name, outlier=is_outlier)
                )
                doubts += _doubts(whole, name)
            series = whole.take(~is_outlier)
            found = list(series.changes(alpha))
            if label == OVERALL and not found and series.runs.inflation()[0] > _MUCH_LUCK:
                unsteady.append(name or "the history")
            changes += [place | row for one in found for row in _described(series, when, *one)]
            gated = series.take(series.ids.isin(ids[subjects[accepted[name] :]]))
            if not np.isnan(limits[label]) and len(gated.ids) > 1:
                found = found if gated is series else list(gated.changes(alpha))
                where, gate = (
                    f"{name}, " * bool(name) + label,
                    (limits[label], part.benchmark.scale),
                )
                if drop := _drop_in_force(gated, found, *gate, alpha):
                    failures.append(f"{where}: {drop}.")
                elif drop := _drop_in_force(gated, found, *gate):
                    doubts.append(f"{where} may be {drop}. More runs will settle it.")
    if unsteady:
        notify(
            f"The runs go up and down far more than their items explain, so only a large change "
            f"could be found: {listing(unsteady)}. To judge two runs, use {command('compare')}."
        )
    runs = pd.concat(tables)
    if over in runs or over == "subject":
        raise IrtError(f"The trend has its own column {quoted(over)}. Rename the subjects' column.")
    runs.insert(0, over, matrix.subjects[over])
    runs.insert(0, "series", runs.pop("series"))
    listed = pd.DataFrame(changes, columns=CHANGE_COLUMNS)
    position = pd.Series(np.arange(len(runs)), runs.index)
    return Trend(
        in_own_units(runs, "accuracy", matrix.benchmark.scale),
        listed.sort_values(
            "subject", key=lambda one: one.map(position), kind="stable", ignore_index=True
        ),
        over,
        max_drop,
        tuple(failures),
        tuple(doubts),
        _scales={label: part.benchmark.scale for label, part in parts.items()},
        _gated=tuple(label for label, limit in limits.items() if not np.isnan(limit)),
    )


def _runs_in_order(matrix: ResponseMatrix, over: str, within: str | None) -> dict[str, Ints]:
    """By series, the subjects' positions."""
    subjects = matrix.subjects
    for name, argument in ((over, "over"), (within, "within")):
        if name is not None and name not in subjects:
            raise IrtError(
                f"The subjects have no column {quoted(name)} for {option(argument)}. They have "
                f"{listing(subjects.columns, 12)}; add more with {option('subjects')}."
            )
    table = pd.DataFrame(
        {"when": ordered(subjects[over]), "series": as_text(subjects[within]) if within else ""}
    )
    table = table.assign(position=np.arange(len(table)))[cells_of(matrix).items_per_subject > 0]
    if len(lacking := table.index[table.isna().any(axis=1)]):
        notify(f"Left out, having no {over}{f' or {within}' * bool(within)}: {listing(lacking)}.")
    table = table.dropna()
    table = table.loc[sorted(table.index, key=natural_key)].sort_values("when", kind="stable")
    if table.empty:
        raise IrtError(f"No subject with responses has a {over}. Give each run one.")
    if n_tied := table.duplicated(["series", "when"], keep=False).sum():
        advice = f" If they are of different models, give {option('within')}." * (within is None)
        notify(f"Ordered by id: {count(n_tied, 'run')} that share a {over} with another.{advice}")
    return {str(name): own["position"].to_numpy() for name, own in table.groupby("series")}


def _accepted(
    matrix: ResponseMatrix, over: str, order: dict[str, Ints], given: list[str]
) -> dict[str, int]:
    """By series, how many of its first runs the gate passes over."""
    subjects, firsts = matrix.subjects, dict.fromkeys(order, 0)
    for text in given:
        is_run = text in subjects.index
        try:
            marks = subjects.index == text if is_run else satisfies(subjects[over], ">=", text)
        except IrtError:
            raise IrtError(f"Cannot accept {quoted(text)}. Give a run's id, or a {over}.") from None
        if not marks.any():
            raise IrtError(
                f"Accepting {text}, which is after every run, would keep the gate open. Name a run."
            )
        for name, own in order.items():
            if len(later := np.flatnonzero(np.asarray(marks)[own])) or not is_run:
                firsts[name] = max(firsts[name], int(later.min(initial=len(own) - 1)))
    return firsts


def _mixed_series(subjects: pd.DataFrame) -> Iterator[str]:
    """Of runs in order. One model may follow another, but two that take turns hide each other."""
    for name in subjects.columns.intersection(["model", "agent"]):
        values = as_text(subjects[name]).dropna()
        if (values != values.shift()).sum() > values.nunique():
            notify(f"For a series of each {name}, give {option('within', name)}.")
            yield f"Runs of {listing(values.unique(), 3)} take turns, and were read as one series."


def _runs_table(series: Series, estimator: Estimator, matrix: ResponseMatrix) -> pd.DataFrame:
    """Each run's own interval, moved to the level that it would have on all of the items."""
    rows, weights = matrix.subjects.index.get_indexer(series.ids), estimator.weights.to_numpy()
    figures = np.array(estimator.figures().intervals)[:, rows]
    shares = ratio(
        weights * ~np.isnan(figures[0]),
        (weights * ~np.isnan(figures[0])).sum(axis=1, keepdims=True),
    )
    plain, below, above = (
        np.nansum(shares * figures[0], axis=1),
        *(np.sqrt(np.nansum((shares * (end - figures[0])) ** 2, axis=1)) for end in figures[1:]),
    )
    levels = plain if series.runs.ran.all() else series.levels
    return pd.DataFrame(
        {
            "accuracy": levels,
            "lower": np.maximum(levels - below, 0),
            "upper": np.minimum(levels + above, 1),
            "unadjusted": plain,
            "n_items": series.runs.ran.sum(axis=1).astype(int),
        },
        series.ids,
    )


def _doubts(series: Series, name: str) -> Iterator[str]:
    """Why the gate may have missed a drop at the last run."""
    ran, last = series.runs.ran, series.ids[-1]
    recent = ran[-_RECENT - 1 : -1]
    shared, sizes = recent @ ran[-1], recent.sum(axis=1)
    if len(ran) < 2:
        yield f"{name or 'The history'} has only one run, so nothing was compared."
    elif shared[k := int((shared / sizes).argmin())] < FULL_RUN * sizes[k]:
        fuller = series.ids[k - len(recent) - 1]
        yield f"{last} has only {shared[k]:,.0f} of the {sizes[k]:,.0f} items of {fuller}."
    if len(ran) > 1 and series.runs.values.any() and not series.runs.values[-1].any():
        yield f"{last} has only the worst result, as after a crash."
    is_linked = np.asarray((ran[1:] * np.maximum.accumulate(ran)[:-1]).any(axis=1))
    if len(apart := series.ids[1:][~is_linked]):
        notify(f"No change can be seen where no item was run before: {listing(apart)}.")


def _described(
    series: Series, when: "pd.Series[str]", split: Split, first: Span, second: Span
) -> Iterator[dict[str, Any]]:
    if found := series.contrast(first, second):
        yield {
            "subject": (subject := series.ids[split.earliest if split.is_drift else split.at]),
            "when": when[subject],
            "earliest": series.ids[split.earliest],
            "latest": series.ids[split.latest],
            "kind": "drift"
            if split.is_drift
            else "step"
            if _moves_level(split, found)
            else "behaviour",
            "confirmed": split.at < len(series.ids) - 1,
            "before": found.before,
            "after": found.after,
            "difference": found.difference.difference,
            "lower": found.difference.lower,
            "upper": found.difference.upper,
            "p": split.p,
            "newly_failed": list(found.moves.index[found.moves < 0]),
            "newly_solved": list(found.moves.index[found.moves > 0]),
        }


def _moves_level(split: Split, found: Contrast) -> bool:
    return split.moves_level or found.difference.lower * found.difference.upper > 0


def _drop_in_force(
    series: Series,
    changes: list[tuple[Split, Span, Span]],
    limit: float,
    scale: Scale,
    alpha: float | None = None,
) -> str:
    """The largest fall from the runs before any change to those since the last, in words.

    With `alpha`, only a change that is sure at that level counts.
    """
    worst, words = -limit - 1e-9, ""
    for split, before, _ in changes:
        found = series.contrast(before, changes[-1][2])
        is_sure = found and (
            found.difference.upper < 0 or (split is changes[-1][0] and split.moves_level)
        )
        is_sure = is_sure and (alpha is None or split.is_sure(alpha, len(series.ids)))
        if found and is_sure and found.difference.difference < worst:
            worst, since = found.difference.difference, series.ids[before[1]]
            way = "up" if scale.lower_is_better else "down"
            when = "at the last run," if since == series.ids[-1] else "since"
            words = f"{way} {scale.shown_gap(worst)} {when} {since}"
            words += " in several steps" * (split is not changes[-1][0])
    return words
