"""Runs over time: when did something change, and is a drop still in force?"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import ratio
from irt.data import ResponseMatrix
from irt.data.columns import GROUP
from irt.data.suite import Weights, checked_weights
from irt.errors import IrtError, option, without_notices
from irt.interface import public
from irt.io.labels import TEXT, as_text, texts_of
from irt.present.tables.units import in_own_units
from irt.stats.change_points import Split
from irt.stats.multiplicity import ALPHA
from irt.subjects.comparison.rules import (
    OVERALL,
    Limits,
    check_gate_options,
    family_sizes,
    limits_of,
    named_limits,
)
from irt.subjects.estimator import Estimator
from irt.subjects.slices import gated_slices
from irt.subjects.trend.gate import (
    Finding,
    Gate,
    check_comparable,
    check_groups_can_tell,
    is_unsteady,
    missing_results,
    never_sound,
)
from irt.subjects.trend.ordering import gated_runs, history_of
from irt.subjects.trend.result import CHANGE_COLUMNS, Trend
from irt.subjects.trend.series import Change, Contrast, Series
from irt.text.phrases import listing, quoted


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
    one_series: bool = False,
    allow_missing: bool = False,
    fail_inconclusive: bool = False,
) -> Trend:
    """Order the subjects by the column `over`, and find the changes, overall and by `by`.

    Each value of the subjects' column `within` is a series of its own. By default that is each
    `model` or `agent`, where several are run side by side; `one_series` takes all runs as one.

    With `max_drop`, as for `compare`, it is a gate. It fails on a larger drop that is still in
    force at the last run. Unless `allow_missing`, it also fails if a series lacks its latest run,
    or that run lacks items or trials that earlier ones have. `accept` names a run, or a value of
    `over`, before which the gate does not look.

    >>> matrix = irt.simulate(2, 400)
    >>> irt.trend(matrix, over="true_ability").table["accuracy"].size
    2
    """
    check_gate_options(max_drop, fail_inconclusive)
    history = history_of(matrix, over, within, one_series, is_gate=max_drop is not None)
    order = history.positions()
    ids = matrix.subjects.index
    when = as_text(matrix.subjects[over])
    weights = checked_weights(matrix.benchmark, weight)
    parts, sliced_by = gated_slices(matrix, by, weights, OVERALL)
    limits = limits_of(max_drop, list(parts))
    gated, accepted = gated_runs(matrix, over, order, texts_of(accept))
    n_tests = family_sizes(limits)

    tables = []
    changes = []
    unsteady = []
    compared = set()
    findings = []
    caveats = []
    with without_notices():
        estimators = {label: Estimator.of(one, "accuracy", weights) for label, one in parts.items()}
    for label, estimator in estimators.items():
        alpha = ALPHA / n_tests[label]  # Bonferroni's rule
        for name, positions in order.items():
            whole = Series.of(estimator, positions, ids)
            if whole is None:
                continue
            is_outlier = whole.runs.outliers()
            series = whole.take(~is_outlier)
            # The list of changes allows for the number of series too. The gate does not.
            found = list(series.changes(alpha / len(order)))
            place = {"series": name, "slice": label}
            changes += [place | row for change in found for row in _described(series, when, change)]
            if label == OVERALL:
                table = _runs_table(whole, estimator, matrix)
                tables.append(table.assign(series=name, outlier=is_outlier))
                if is_unsteady(series, found):
                    unsteady.append(name or "the history")
                is_judged = not np.isnan(limits[label]) and name not in accepted
                if is_judged and len(whole.ids) > 1 and not whole.runs.values.any():
                    findings.append(never_sound(name))
            if len(series.ids) > 1:
                compared.add(label)
            recent = series.take(series.ids.isin(ids[gated[name]]))
            if not np.isnan(limits[label]) and len(recent.ids) > 1:
                if recent is not series or len(order) > 1:
                    found = list(recent.changes(alpha))
                gate = Gate(name, label, limits[label], parts[label].benchmark.scale, alpha)
                finding = gate.judge(recent, found)
                if finding:
                    findings.append(finding)
    if not tables:
        raise IrtError(f"No subject with responses has a {over}. Give each run one.")

    if max_drop is not None:
        for lack in missing_results(estimators[OVERALL], gated, history):
            if allow_missing:
                caveats.append(f"{lack.fact}.")
            else:
                findings.append(lack.as_finding())
        if all(finding.verdict == "inconclusive" for finding in findings):
            check_comparable(estimators[OVERALL], order, gated, ids)
            _check_limits_used(max_drop, compared)
            if not fail_inconclusive and GROUP not in sliced_by:
                check_groups_can_tell(findings)
        for name, positions in order.items():
            if len(positions) == 1 and len(gated[name]):
                sentence = f"{ids[positions[0]]} is the first run of its series."
                findings.append(Finding(name, OVERALL, "inconclusive", sentence))
    elif unsteady:
        caveats.append(
            "The runs go up and down far more than their items explain, so only a large change "
            f"could be found: {listing(unsteady)}."
        )
    failures = [finding.sentence for finding in findings if finding.verdict != "inconclusive"]
    doubts = [finding.sentence for finding in findings if finding.verdict == "inconclusive"]
    if fail_inconclusive:
        failures += doubts
        doubts = []

    runs = _joined(tables, matrix, over)
    position = pd.Series(np.arange(len(runs)), runs.index)
    listed = pd.DataFrame(changes, columns=CHANGE_COLUMNS).sort_values(
        "subject", key=lambda subjects: subjects.map(position), kind="stable", ignore_index=True
    )
    if max_drop is not None:
        runs, listed = _with_verdicts(runs, listed, findings, limits)
    advice = [sentence for finding in findings for sentence in finding.advice]
    return Trend(
        runs,
        listed,
        over,
        max_drop,
        tuple(failures),
        tuple(doubts),
        caveats=tuple(caveats),
        within=history.within,
        _advice=tuple(filter(None, dict.fromkeys(advice))),
        _scales={label: part.benchmark.scale for label, part in parts.items()},
        _gated=tuple(label for label, limit in limits.items() if not np.isnan(limit)),
    )


def _with_verdicts(
    runs: pd.DataFrame, changes: pd.DataFrame, findings: list[Finding], limits: dict[str, float]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A series' last run gets its worst verdict, and a change that of its series and slice."""

    def worst_verdict(series: str, slices: Collection[str]) -> str:
        found = {own.verdict for own in findings if own.series == series and own.slice in slices}
        verdicts = ("regression", "incomplete", "inconclusive")
        return next((verdict for verdict in verdicts if verdict in found), "ok")

    last_runs = runs["series"].drop_duplicates(keep="last")
    of_runs = last_runs.map(lambda series: worst_verdict(series, limits))
    of_changes = [
        None if np.isnan(limits[label]) else worst_verdict(series, [label])
        for series, label in zip(changes["series"], changes["slice"], strict=True)
    ]
    return runs.assign(verdict=of_runs), changes.assign(verdict=pd.array(of_changes, TEXT))


def _check_limits_used(max_drop: Limits, compared: set[str]) -> None:
    for label in named_limits(max_drop):
        if label not in compared:
            raise IrtError(
                f"No series has two runs of {quoted(label)}, so its limit gates nothing. Run it "
                f"again, or take that limit out of {option('max_drop')}."
            )


def _joined(tables: list[pd.DataFrame], matrix: ResponseMatrix, over: str) -> pd.DataFrame:
    runs = pd.concat(tables)
    if over in runs or over in ("subject", "verdict"):
        raise IrtError(f"The trend has its own column {quoted(over)}. Rename the subjects' column.")
    runs.insert(0, over, matrix.subjects[over])
    runs.insert(0, "series", runs.pop("series"))
    return in_own_units(runs, "accuracy", matrix.benchmark.scale)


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
    ran = series.runs.ran
    is_linked = (ran[1:] * np.maximum.accumulate(ran)[:-1]).any(axis=1)
    levels = plain if series.runs.ran.all() else series.levels
    return pd.DataFrame(
        {
            "accuracy": levels,
            "lower": np.maximum(levels - below, 0),
            "upper": np.minimum(levels + above, 1),
            "unadjusted": plain,
            "n_items": series.runs.ran.sum(axis=1).astype(int),
            "unlinked": np.append(False, ~is_linked),
        },
        series.ids,
    )


def _described(series: Series, when: "pd.Series[str]", change: Change) -> Iterator[dict[str, Any]]:
    split = change.split
    found = series.contrast(change.before, change.after)
    if found:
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
