"""The gate on a whole history: is a drop in force in any series, and was enough run to tell?

A series is the runs of one model, and a track is one series on one slice of the items. `falls.py`
judges each track that has a limit. This module adds the results that are missing. A gate that could
not have failed must not pass, so where it had too little to compare, it stops with an error that
says what to do. The one exception is a last run that the user has accepted, which passes.

The user can accept a run or a date as the new normal. The gate then looks only at runs from there
on. A doubt is an inconclusive finding, which fails the gate only if the user asks for that.
"""

from collections.abc import Iterator

import numpy as np

from irt.arrays import Bools, Ints
from irt.data.columns import GROUP
from irt.data.scales import Scale
from irt.errors import IrtError, option
from irt.stats.change_points.outages import LONGEST_CRASH, blank_stretches
from irt.stats.multiplicity import ALPHA
from irt.subjects.estimator import Estimator
from irt.subjects.gates import reasons
from irt.subjects.gates.limits import OVERALL, GateOptions, Limits
from irt.subjects.gates.outcome import Finding, GateOutcome, Place
from irt.subjects.gates.rules import count_short_of_trials
from irt.subjects.trend.changes import Track, find_changes
from irt.subjects.trend.falls import GatedSeries, judge_series
from irt.subjects.trend.history import History
from irt.subjects.trend.rounds import absent_series
from irt.subjects.trend.series import Series
from irt.text.phrases import quoted


class TooFewGroupsError(IrtError):
    """The gate would stay open for lack of groups.

    `doubt` is the drop that it cannot settle. `irt.trend` words that, ahead of this message.
    """

    def __init__(self, doubt: Finding) -> None:
        super().__init__(
            f"With so few groups, hardly any drop could be sure. Give {option('by', GROUP)} to "
            f"judge each group by its own items, or {option('fail_inconclusive', True)}."
        )
        self.doubt = doubt


def judge_history(
    history: History,
    tracks: list[Track],
    estimator: Estimator,
    limits: Limits,
    options: GateOptions,
    sliced_by: list[str],
) -> GateOutcome:
    """Decide the gate. It fails on a regression in any track, and on missing results.

    The `options` may allow missing results, and may make doubts fail it too. `estimator` has the
    results on all of the items, and `sliced_by` the items' columns that made the slices.
    """
    scale = next(track.place.scale for track in tracks if track.place.slice == OVERALL)
    findings: list[Finding] = []
    for track in tracks:
        if track.place.slice in limits.by_slice:
            findings += _judge_track(track, history, limits)
    allowed = []
    for series, lack in _missing_results(history, estimator):
        if options.allow_missing:
            allowed.append(lack)
        else:
            findings.append(Finding(Place(OVERALL, scale, series), "incomplete", lack))
    failures = [finding for finding in findings if finding.verdict != "inconclusive"]
    doubts = [finding for finding in findings if finding.verdict == "inconclusive"]

    if not failures:
        _check_some_series_has_two_runs(history)
        _check_last_runs_share_items(history, estimator)
        _check_named_limits_apply(tracks, limits)
        if not options.fail_inconclusive and GROUP not in sliced_by:
            _check_groups_can_tell(doubts)
    doubts += _first_runs(history, scale)

    if options.fail_inconclusive:
        failures += doubts
        doubts = []
    return GateOutcome(options.max_drop, limits, failures, doubts, allowed)


def _missing_results(history: History, estimator: Estimator) -> Iterator[tuple[str, reasons.Lack]]:
    """Yield a series' name with each thing that it lacks: its latest run, or items or trials.

    Items and trials are held against its earlier runs, but not those before an accepted one.
    """
    absent = absent_series(history.runs)
    for name, positions in history.positions.items():
        if name in absent:
            last_run = history.subjects[positions[-1]]
            yield name, reasons.AbsentSeries(name, last_run, history.within)

    for name, positions in history.gated_positions.items():
        if not len(positions):
            continue
        last_run = history.subjects[positions[-1]]
        n_missing = sum(
            len(np.setdiff1d(earlier, latest))
            for earlier, latest in _earlier_and_latest_items(estimator, positions)
        )
        if n_missing:
            yield name, reasons.MissingItems(last_run, n_missing)
        n_short = count_short_of_trials(estimator, positions[:-1], int(positions[-1]))
        if n_short:
            yield name, reasons.LostTrials(last_run, n_short)


def _judge_track(track: Track, history: History, limits: Limits) -> Iterator[Finding]:
    """Judge a track as if its series were alone, so that no other model blunts the gate on it.

    On `overall`, several runs that all have only the worst result are a regression, unless the user
    accepted the series. `judge_series` then gets the gated runs that are no outliers and in no past
    outage, if there are two or more.
    """
    place = track.place
    if place.slice == OVERALL and place.series not in history.accepted and _never_sound(track):
        yield Finding(place, "regression", reasons.NeverSound())

    gated_runs = history.subjects[history.gated_positions[place.series]]
    series = track.sound.take(track.sound.ids.isin(gated_runs))
    series = series.take(~_is_in_past_outage(series))
    if series.n_runs < 2:
        return
    alpha = ALPHA / limits.family_sizes[place.slice]  # Bonferroni's rule, over the slices alone
    # The track's own changes will do, if they were looked for in the same runs at the same level.
    is_same_search = series is track.sound and alpha == track.alpha
    changes = track.changes if is_same_search else find_changes(series, alpha)
    finding = judge_series(GatedSeries(place, series, changes, limits.by_slice[place.slice], alpha))
    if finding is not None:
        yield finding


def _is_in_past_outage(series: Series) -> Bools:
    """Mark the outages that ended. One would hide a drop from the runs before it to those after."""
    is_marked = np.zeros(series.n_runs, bool)
    for blank in blank_stretches(series.runs):
        is_between_runs = blank.start > 0 and blank.stop < series.n_runs
        is_marked[blank.rows] = is_between_runs and blank.n_runs > LONGEST_CRASH
    return is_marked


def _never_sound(track: Track) -> bool:
    """Say whether there are several runs, and all have only the worst result."""
    return track.series.n_runs > 1 and not track.series.runs.values.any()


def _first_runs(history: History, scale: Scale) -> Iterator[Finding]:
    """Doubt each series that has a single run, unless a later date was accepted."""
    for name, positions in history.positions.items():
        if len(positions) == 1 and len(history.gated_positions[name]):
            reason = reasons.FirstRun(history.subjects[positions[0]])
            yield Finding(Place(OVERALL, scale, name), "inconclusive", reason)


def _earlier_and_latest_items(estimator: Estimator, positions: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield, for each benchmark with a weight, the items of the earlier runs and of the last."""
    for name in estimator.counted:
        cells = estimator.values[name]
        times_run = np.bincount(cells.item[np.isin(cells.subject, positions[:-1])])
        yield np.flatnonzero(times_run), cells.of_subject(int(positions[-1])).item


def _check_some_series_has_two_runs(history: History) -> None:
    if all(len(positions) == 1 for positions in history.positions.values()):
        raise IrtError(
            "No series has two runs, so the gate has nothing to compare. Add a baseline run, or if "
            f"these are versions of one model, give {option('one_series', True)}. If a job builds "
            "this history, check that it keeps the earlier runs."
        )


def _check_last_runs_share_items(history: History, estimator: Estimator) -> None:
    for positions in history.gated_positions.values():
        if len(positions) < 2:
            continue
        benchmarks = _earlier_and_latest_items(estimator, positions)
        if not any(np.isin(latest, earlier).any() for earlier, latest in benchmarks):
            raise IrtError(
                f"{history.subjects[positions[-1]]} has no item in common with the runs before it, "
                "so the gate has nothing to compare. Run it again, or start from it with "
                f"{option('accept')}."
            )


def _check_named_limits_apply(tracks: list[Track], limits: Limits) -> None:
    compared = {track.place.slice for track in tracks if track.sound.n_runs > 1}
    for label in limits.named:
        if label not in compared:
            raise IrtError(
                f"No series has two runs of {quoted(label)}, so its limit gates nothing. Run it "
                f"again, or take that limit out of {option('max_drop')}."
            )


def _check_groups_can_tell(doubts: list[Finding]) -> None:
    for doubt in doubts:
        if isinstance(doubt.reason, reasons.UnsureBetweenGroups) and doubt.reason.lacks_groups:
            raise TooFewGroupsError(doubt)
