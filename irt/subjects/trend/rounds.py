"""Which series were due in the latest round of runs, and have no run in it.

A series is the runs of one model. A round is the runs that belong together, such as one night's.
`runs` is always the table of a `History`: a row for each run, earliest first, with the name of its
`series` and its `when`, which is a time or a number.
"""

import numpy as np
import pandas as pd

_RECENT = 5  # gaps between runs, which show how often a series is run
_ROUND_SHARE = 0.75  # of the time between rounds, since their jobs do not start on the minute
_DAY: pd.Timedelta = pd.Timedelta(days=1)
_NIGHT: pd.Timedelta = _ROUND_SHARE * _DAY


def absent_series(runs: pd.DataFrame) -> set[str]:
    """Return the series that have gone their usual number of rounds without a run.

    Gaps are counted in rounds, so a weekend on which nothing runs is no gap. The usual gap is the
    lower median of the latest five, so a night that a series once missed does not excuse the next.
    A series with one run is due in every round.
    """
    absent = set()
    for name, rounds_of_runs in _rounds_ago(runs).groupby(runs["series"]):
        rounds_ago = np.unique(rounds_of_runs)  # The latest comes first.
        gaps = np.diff(rounds_ago)[:_RECENT]
        usual_gap = np.quantile(gaps, 0.5, method="lower") if len(gaps) else 1
        if rounds_ago[0] >= usual_gap:
            absent.add(str(name))
    return absent


def _rounds_ago(runs: pd.DataFrame) -> "pd.Series[int]":
    """Give each run 0 if it is of the latest round, 1 if it is of the one before, and so on.

    Where runs are ordered by a number, each value is a round.
    """
    when = runs["when"]
    if not pd.api.types.is_datetime64_any_dtype(when):
        return when.rank(method="dense", ascending=False).astype(int) - 1

    usual_gap = _longest_usual_gap(runs)
    latest_first = when.drop_duplicates().sort_values(ascending=False)
    start_of_round = _start_of_round(latest_first.iloc[0], usual_gap)
    n_later_rounds = 0
    rounds_ago: dict[pd.Timestamp, int] = {}
    for time in latest_first:
        if time < start_of_round:
            n_later_rounds += 1
            start_of_round = _start_of_round(time, usual_gap)
        rounds_ago[time] = n_later_rounds
    return when.map(rounds_ago)


def _longest_usual_gap(runs: pd.DataFrame) -> pd.Timedelta:
    """Return the median recent gap of the least frequent series, or a day if none has a gap."""
    gaps = runs.drop_duplicates(["series", "when"]).groupby("series")["when"].diff().dropna()
    if gaps.empty:
        return _DAY
    recent_gaps = gaps.groupby(runs["series"]).tail(_RECENT)
    longest: pd.Timedelta = recent_gaps.groupby(runs["series"]).median().max()
    return longest


def _start_of_round(end: pd.Timestamp, usual_gap: pd.Timedelta) -> pd.Timestamp:
    """Return when the round began whose last run is at `end`.

    A round covers that date and the 18 hours before `end`, so a night may cross midnight. If
    `usual_gap` is under 18 hours, it covers three quarters of that gap instead.
    """
    if usual_gap < _NIGHT:
        return end - _ROUND_SHARE * usual_gap
    return min(end.normalize(), end - _NIGHT)
