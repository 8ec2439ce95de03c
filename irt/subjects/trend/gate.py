"""The gate on a history: is a drop in force, and was enough run to tell?"""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Ints
from irt.data.columns import GROUP
from irt.data.scales import Scale
from irt.errors import IrtError, option
from irt.stats.change_points import Span, gate_alpha
from irt.subjects.comparison.rules import (
    MISSING_ADVICE,
    OVERALL,
    is_crash,
    is_plain_drop,
    short_of_trials,
)
from irt.subjects.estimator import Estimator
from irt.subjects.trend.ordering import History
from irt.subjects.trend.rounds import absent_series
from irt.subjects.trend.series import Change, Contrast, Series
from irt.text.phrases import count

_MUCH_LUCK = 4  # times the items' variance
_RUNS_TO_TELL = 6  # Among fewer, one step looks like luck.


class Finding(NamedTuple):
    """Why one series does not pass on one slice.

    The `verdict` is `regression`, `incomplete` or `inconclusive`. A drop `lacks_groups` if it is
    sure among the items, and their groups are so few that hardly any drop could be between them.
    """

    series: str
    slice: str
    verdict: str
    sentence: str
    advice: tuple[str, ...] = ()
    lacks_groups: bool = False


class Drop(NamedTuple):
    """From some runs to others."""

    before: Span
    after: Span
    words: str


class Lack(NamedTuple):
    """Results that a series is missing, and what to do about it."""

    series: str
    fact: str
    advice: str = MISSING_ADVICE
    retiring: str = f"If the items are retired, give {option('accept')} a run without them."

    def as_finding(self) -> Finding:
        allowing = f"To gate only on what was run, give {option('allow_missing', True)}."
        sentence = f"{self.fact}; {self.advice}."
        return Finding(self.series, OVERALL, "incomplete", sentence, (self.retiring, allowing))


class Gate(NamedTuple):
    """Of the series of that `name`, on one slice."""

    name: str
    slice: str
    limit: float
    scale: Scale
    alpha: float

    @property
    def place(self) -> str:
        return f"{self.name}, {self.slice}" if self.name else self.slice

    def judge(self, series: Series, changes: list[Change]) -> Finding | None:
        """Its failure or its doubt, if it has one."""
        drop = self._sure_drop(series, changes)
        if drop:
            return self._regression(drop)
        if series.runs.has_groups:
            items = series.without_groups()
            drop = self._sure_drop(items, list(items.changes(self.alpha)))
        if drop:
            return self._judge_among_items(series, drop)
        drop = self._drop_in_force(series, changes, must_be_sure=False)
        drop = drop or self._low_latest_runs(series, changes)
        if drop:
            return self._doubt(f"{self.place} may be {drop.words}. More runs will settle it.")
        if is_unsteady(series, changes):
            return self._doubt(
                f"{self.place}: the runs go up and down far more than their items explain, so only "
                "a large drop could be found."
            )
        return None

    def _judge_among_items(self, series: Series, drop: Drop) -> Finding:
        """Of a drop that is sure among the items, but not between their groups."""
        found = series.contrast(drop.before, drop.after)
        if found and is_plain_drop(found.changes, found.test, found.after, self.alpha):
            return self._regression(drop)
        doubt = self._doubt(
            f"{self.place}: {drop.words}, which is sure among the items but not sure enough "
            "between their groups."
        )
        return doubt._replace(lacks_groups=self._has_too_few_groups(series))

    def _regression(self, drop: Drop) -> Finding:
        advice = (
            f"If a run crashed, run it again. If the change is known, give {option('accept')} a "
            "run since it."
        )
        sentence = f"{self.place}: {drop.words}."
        return Finding(self.name, self.slice, "regression", sentence, (advice,))

    def _doubt(self, sentence: str) -> Finding:
        return Finding(self.name, self.slice, "inconclusive", sentence)

    def _sure_drop(self, series: Series, changes: list[Change]) -> Drop | None:
        drop = self._drop_in_force(series, changes, must_be_sure=True) or self._crash(series)
        if not drop and is_unsteady(series, changes):
            return self._new_low(series)
        return drop

    def _has_too_few_groups(self, series: Series) -> bool:
        """Whether even the loss of half of the level could not be sure between the groups."""
        n_runs = len(series.ids)
        found = series.contrast((0, n_runs - 1), (n_runs - 1, n_runs))
        if not found:
            return False
        return bool(found.test.group_margin(gate_alpha(self.alpha, n_runs)) > found.before / 2)

    def _drop_in_force(
        self, series: Series, changes: list[Change], must_be_sure: bool
    ) -> Drop | None:
        """The largest fall from the runs before any change to those since the last."""
        worst = -self.limit - 1e-9
        drop = None
        for change in changes:
            found = series.contrast(change.before, changes[-1].after)
            if not found or found.difference.difference >= worst:
                continue
            is_last = change is changes[-1]
            if not (found.difference.upper < 0 or (is_last and change.split.moves_level)):
                continue
            if must_be_sure and not change.split.is_sure(self.alpha, len(series.ids)):
                continue
            worst = found.difference.difference
            since = series.ids[change.before[1]]
            when = "at the last run," if since == series.ids[-1] else "since"
            words = f"{self._fall(found)} {when} {since}"
            if not is_last:
                words += " in several steps"
            drop = Drop(change.before, changes[-1].after, words)
        if drop and must_be_sure and self._is_mended(series, drop):
            return None
        return drop

    def _is_mended(self, series: Series, drop: Drop) -> bool:
        """Whether the last run is back within the limit, and surely above the low runs."""
        last = _last_run(series)
        low = (drop.after[0], last[0])
        if low[0] >= low[1]:
            return False
        since_before = series.contrast(drop.before, last)
        since_low = series.contrast(low, last)
        if not since_before or not since_low:
            return False
        return not self._is_over(since_before) and since_low.difference.lower > 0

    def _low_latest_runs(self, series: Series, changes: list[Change]) -> Drop | None:
        """Whether the last few runs are down, if only among items, against the steady runs before.

        It tries the last run, and then twice as many runs at a time while those are over the limit.
        """
        n_runs = len(series.ids)
        first = changes[-1].after[0] if changes else 0
        n_latest = 1
        while 2 * n_latest <= n_runs - first:
            steady = (first, n_runs - n_latest)
            latest = (n_runs - n_latest, n_runs)
            found = series.contrast(steady, latest)
            if not found or not self._is_over(found):
                break
            if found.difference.upper < 0 or found.test.item_p() <= self.alpha:
                when = "at the last run," if n_latest == 1 else "since"
                return Drop(steady, latest, f"{self._fall(found)} {when} {series.ids[latest[0]]}")
            n_latest *= 2
        return None

    def _crash(self, series: Series) -> Drop | None:
        """Whether the last run has only the worst result, against the runs before any such."""
        sound = np.flatnonzero(series.runs.values.any(axis=1))
        last = _last_run(series)
        if not len(sound) or sound[-1] == last[0]:
            return None
        before = (0, int(sound[-1]) + 1)
        found = series.contrast(before, last)
        if not found or not self._is_over(found):
            return None
        # A small slice often has only the worst result by luck, so there the drop must be sure.
        n_attempts = float(series.runs.ran[before[1] :].sum())
        has_crashed = self.slice == OVERALL and is_crash(found.after, found.before * n_attempts)
        if not has_crashed and found.test.item_p() > self.alpha:
            return None
        words = f"{self._fall(found)}, with only the worst result at the last run, {series.ids[-1]}"
        return Drop(before, last, words)

    def _new_low(self, series: Series) -> Drop | None:
        """Whether the last run is surely below even the worst run of the first half."""
        worst = int(series.levels[: len(series.ids) // 2].argmin())
        before = (worst, worst + 1)
        found = series.contrast(before, _last_run(series))
        if not found or not self._is_over(found) or found.test.p() > self.alpha:
            return None
        words = (
            f"{self._fall(found)} at the last run, {series.ids[-1]}, against the worst early run, "
            f"{series.ids[worst]}"
        )
        return Drop(before, _last_run(series), words)

    def _is_over(self, found: Contrast) -> bool:
        return found.difference.difference < -self.limit - 1e-9

    def _fall(self, found: Contrast) -> str:
        way = "up" if self.scale.lower_is_better else "down"
        return f"{way} {self.scale.shown_gap(found.difference.difference)}"


def _last_run(series: Series) -> Span:
    return len(series.ids) - 1, len(series.ids)


def is_unsteady(series: Series, changes: list[Change]) -> bool:
    """Whether successive runs differ far more than their items explain."""
    if changes and len(series.ids) < _RUNS_TO_TELL:
        return False
    return series.runs.inflation()[0] > _MUCH_LUCK


def never_sound(name: str) -> Finding:
    """The failure of a series that has only ever had the worst result, and so shows no drop."""
    sentence = (
        f"{name or 'The history'} has only the worst result in every run, as if each had crashed."
    )
    advice = (
        f"If the runs crashed, run again. If that result is true, give {option('accept')} its last "
        "run."
    )
    return Finding(name, OVERALL, "regression", sentence, (advice,))


def missing_results(
    estimator: Estimator, gated: dict[str, Ints], history: History
) -> Iterator[Lack]:
    """What each series lacks tonight: its run, or items or trials that its earlier runs have.

    `gated` has the positions of each series' runs since any that was accepted.
    """
    ids = pd.Series(history.runs.index, history.runs["position"])
    absent = absent_series(history.runs)
    for name, positions in history.positions().items():
        if name in absent:
            yield Lack(
                name,
                f"{name} has no run since {ids[positions[-1]]}, though others have",
                "run it or, if it is retired, leave it out",
                f"If {name} is retired, leave it out with {_leaving_out(name, history)}.",
            )
    for name, positions in gated.items():
        if not len(positions):
            continue
        earlier = positions[:-1]
        last = int(positions[-1])
        n_missing = sum(len(np.setdiff1d(old, new)) for old, new in _items(estimator, positions))
        if n_missing:
            n_items = count(n_missing, "item")
            yield Lack(name, f"{ids[last]} lacks {n_items} that earlier runs have")
        short = short_of_trials(estimator, earlier, last, ids[last])
        if short:
            yield Lack(name, short, retiring="")


def check_groups_can_tell(findings: list[Finding]) -> None:
    """Stop where the gate would stay open for lack of groups."""
    for finding in findings:
        if finding.lacks_groups:
            raise IrtError(
                f"{finding.sentence} With so few groups, hardly any drop could be sure. Give "
                f"{option('by', GROUP)} to judge each group by its own items, or "
                f"{option('fail_inconclusive', True)}."
            )


def check_comparable(
    estimator: Estimator, order: dict[str, Ints], gated: dict[str, Ints], ids: "pd.Index[str]"
) -> None:
    """Stop where a last run has nothing to be held against, as `compare` does."""
    if all(len(positions) == 1 for positions in order.values()):
        raise IrtError(
            "No series has two runs, so the gate has nothing to compare. Add a baseline run, or if "
            f"these are versions of one model, give {option('one_series', True)}. If a job builds "
            "this history, check that it keeps the earlier runs."
        )
    for positions in gated.values():
        if len(positions) < 2:
            continue
        if not any(len(np.intersect1d(old, new)) for old, new in _items(estimator, positions)):
            raise IrtError(
                f"{ids[positions[-1]]} has no item in common with the runs before it, so the gate "
                f"has nothing to compare. Run it again, or start from it with {option('accept')}."
            )


def _items(estimator: Estimator, positions: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For each benchmark with a weight: the items of the runs before the last, and of the last."""
    for name in filter(estimator.weights.get, estimator.values):
        values = estimator.values[name]
        earlier = values.item[np.isin(values.subject, positions[:-1])]
        yield np.flatnonzero(np.bincount(earlier)), values.of_subject(int(positions[-1])).item


def _leaving_out(name: str, history: History) -> str:
    if len(history.within) != 1:
        return option("where")
    return option("where", shlex.quote(f"{history.within[0]}!={name}"))
