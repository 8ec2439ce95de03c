"""Which series were due in the latest round of runs, and have no run in it."""

import numpy as np
import pandas as pd

_RECENT = 5  # gaps between runs, which show how often a series is run
_ROUND_SHARE = 0.75  # of the time between rounds, since their jobs do not start on the minute
_DAY: pd.Timedelta = pd.Timedelta(days=1)
_NIGHT: pd.Timedelta = _ROUND_SHARE * _DAY


def absent_series(runs: pd.DataFrame) -> set[str]:
    """Those that have gone their usual number of rounds without a run.

    Gaps are counted in rounds, so a weekend on which nothing runs is no gap. The usual one is the
    lower median of the latest few, so a night that a series once missed does not excuse the next.
    """
    rounds_ago = _rounds_ago(runs)
    absent = set()
    for name, rounds in rounds_ago.groupby(runs["series"]):
        latest_first = np.unique(rounds)
        gaps = np.diff(latest_first)[:_RECENT]
        usual = np.quantile(gaps, 0.5, method="lower") if len(gaps) else 1
        if latest_first[0] >= usual:
            absent.add(str(name))
    return absent


def _rounds_ago(runs: pd.DataFrame) -> "pd.Series[int]":
    """For each run, 0 if it is of the latest round, 1 if of the one before, and so on."""
    when = runs["when"]
    if when.dtype.kind != "M":
        return when.rank(method="dense", ascending=False).astype(int) - 1
    usual_gap = _longest_usual_gap(runs)
    rounds_ago: dict[pd.Timestamp, int] = {}
    n_later = 0
    times = when.drop_duplicates().sort_values(ascending=False)
    start = _start_of_round(times.iloc[0], usual_gap)
    for time in times:
        if time < start:
            n_later += 1
            start = _start_of_round(time, usual_gap)
        rounds_ago[time] = n_later
    return when.map(rounds_ago)


def _longest_usual_gap(runs: pd.DataFrame) -> pd.Timedelta:
    """Of any series, lately. It is a day where no series has two runs."""
    gaps = runs.drop_duplicates(["series", "when"]).groupby("series")["when"].diff().dropna()
    if gaps.empty:
        return _DAY
    recent = gaps.groupby(runs["series"]).tail(_RECENT)
    longest: pd.Timedelta = recent.groupby(runs["series"]).median().max()
    return longest


def _start_of_round(end: pd.Timestamp, usual_gap: pd.Timedelta) -> pd.Timestamp:
    """A round is a day or a night across midnight, unless all series run several times a day."""
    if usual_gap < _NIGHT:
        return end - _ROUND_SHARE * usual_gap
    return min(end.normalize(), end - _NIGHT)
