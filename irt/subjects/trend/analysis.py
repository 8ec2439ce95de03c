"""The steps of a trend, and its result. `irt.trend` and the report call this.

A run is a subject with a date, or with another number to order it by. A series is the runs of one
model. A slice is a part of the items, such as a tier, and all of the items are the slice `overall`.
A track is one series on one slice. If the user sets a limit on drops, there is a gate, which fails
while a larger drop is in force.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.scales import Scale
from irt.data.suite import Weights, checked_weights
from irt.errors import IrtError, without_notices
from irt.io.ids import texts_of
from irt.stats.multiplicity import ALPHA
from irt.subjects.estimator import Estimator
from irt.subjects.gates.limits import NO_GATE, OVERALL, GateOptions, Limits, limits_of
from irt.subjects.gates.outcome import GateOutcome, Place
from irt.subjects.slices import gated_slices
from irt.subjects.trend.changes import MeasuredChange, Track, follow, is_unsteady, measure_changes
from irt.subjects.trend.figures import figures_of_runs
from irt.subjects.trend.gate import judge_history
from irt.subjects.trend.history import History, history_of, with_accepted
from irt.subjects.trend.series import series_of


@dataclass(frozen=True, eq=False)
class TrendAnalysis:
    """The runs of a history, the changes among them, and what a gate makes of those.

    Attributes:
        over: The subjects' column that orders the runs.
        within: The subjects' columns that tell the series apart.
        scales: The scale of each slice, with `overall` first.
        runs: A row for each run, as `figures_of_runs` explains.
        changes: The changes in every track, in the order of `runs`.
        gate: The gate's decision, or None if no limit was set.
        accepted: The runs or dates from which the user asked the gate to start again.
        unsteady: The series whose runs vary so much that only a large change could be found. A gate
            has these among its doubts instead.
    """

    over: str
    within: tuple[str, ...]
    scales: dict[str, Scale]
    runs: pd.DataFrame
    changes: list[MeasuredChange]
    gate: GateOutcome | None
    accepted: list[str]
    unsteady: list[str]


def analyse_trend(
    matrix: ResponseMatrix,
    over: str,
    *,
    within: str | None = None,
    one_series: bool = False,
    by: str | Sequence[str] | None = None,
    weight: Weights = None,
    options: GateOptions = NO_GATE,
    accept: str | Sequence[str] = (),
) -> TrendAnalysis:
    """Put the runs in order, find the changes in each track, and judge them if there is a gate.

    The arguments are those of `irt.trend`, with the gate's gathered in `options`.
    """
    history = history_of(matrix, over, within, one_series, is_gate=options.is_set)
    weights = checked_weights(matrix.benchmark, weight)
    slices, sliced_by = gated_slices(matrix, by, weights, OVERALL)
    limits = limits_of(options.max_drop, list(slices))
    history = with_accepted(history, matrix.subjects[over], texts_of(accept))

    scales = {label: part.benchmark.scale for label, part in slices.items()}
    estimators = _estimators(slices, weights)
    tracks = _follow_tracks(history, estimators, scales, limits)
    overall_tracks = [track for track in tracks if track.place.slice == OVERALL]
    if not overall_tracks:
        raise IrtError(f"No subject with responses has a {over}. Give each run one.")

    gate = None
    if options.is_set:
        gate = judge_history(history, tracks, estimators[OVERALL], limits, options, sliced_by)

    runs = figures_of_runs(overall_tracks, estimators[OVERALL], matrix.subjects[over])
    return TrendAnalysis(
        over=over,
        within=history.within,
        scales=scales,
        runs=runs,
        changes=_changes_in_order(tracks, runs.index),
        gate=gate,
        accepted=texts_of(accept),
        unsteady=[] if gate else _unsteady_series(overall_tracks),
    )


def _estimators(
    slices: dict[str, ResponseMatrix], weights: "pd.Series[float]"
) -> dict[str, Estimator]:
    with without_notices():
        return {label: Estimator.of(part, "accuracy", weights) for label, part in slices.items()}


def _follow_tracks(
    history: History, estimators: dict[str, Estimator], scales: dict[str, Scale], limits: Limits
) -> list[Track]:
    """Find the changes in each series on each slice that it ran.

    By Bonferroni's rule, all of the series and all of the slices of a family (see `Limits`) share
    one chance of a false alarm.
    """
    tracks = []
    for label, estimator in estimators.items():
        alpha = ALPHA / limits.family_sizes[label] / len(history.positions)
        for name, positions in history.positions.items():
            series = series_of(estimator, positions, history.subjects)
            if series is not None:
                tracks.append(follow(Place(label, scales[label], name), series, alpha))
    return tracks


def _changes_in_order(tracks: list[Track], runs: "pd.Index[str]") -> list[MeasuredChange]:
    """Measure every change, and sort them as the `runs` are, and then by slice."""
    place_of_run = {run: place for place, run in enumerate(runs)}
    changes = [change for track in tracks for change in measure_changes(track)]
    return sorted(changes, key=lambda change: place_of_run[change.run])


def _unsteady_series(tracks: list[Track]) -> list[str]:
    return [track.place.series for track in tracks if is_unsteady(track.sound, track.changes)]
