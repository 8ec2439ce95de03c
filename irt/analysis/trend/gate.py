"""The gate on a history: is a drop in force, and was enough run to tell?"""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.analysis.comparison.rules import MISSING_ADVICE, is_total_failure, short_of_trials
from irt.analysis.estimator import Estimator
from irt.analysis.trend.ordering import History
from irt.analysis.trend.rounds import absent_series
from irt.analysis.trend.series import Change, Contrast, Series
from irt.arrays import Ints
from irt.errors import IrtError, option
from irt.matrix.columns import GROUP
from irt.matrix.scales import Scale
from irt.stats.change_points import gate_alpha
from irt.text.phrases import count

_MUCH_LUCK = 4  # times the items' variance
_RUNS_TO_TELL = 6  # Among fewer, one step looks like luck.


@dataclass(frozen=True)
class Verdicts:
    """Sentences: why the gate fails, why it cannot be sure, and what else limits it.

    `advice` is what to do about the failures. `beyond_groups` are the drops that are sure among
    the items, where the groups are so few that hardly any drop could be sure between them.
    """

    failures: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    beyond_groups: list[str] = field(default_factory=list)


class Lack(NamedTuple):
    """Results that are missing, and what to do about it."""

    fact: str
    advice: str = MISSING_ADVICE
    retiring: str = f"If the items are retired, give {option('accept')} a run without them."


class Gate(NamedTuple):
    """Of one series on one slice, which `place` names."""

    place: str
    limit: float
    scale: Scale
    alpha: float

    def judge(self, series: Series, changes: list[Change], verdicts: Verdicts) -> None:
        """Add its failure or its doubt, if it has one."""
        drop = self._sure_drop(series, changes)
        if drop:
            verdicts.failures.append(f"{self.place}: {drop}.")
            verdicts.advice.append(
                f"If a run crashed, run it again. If the change is known, give {option('accept')} "
                "a run since it."
            )
            return
        if series.runs.has_groups:
            items = series.without_groups()
            drop = self._sure_drop(items, list(items.changes(self.alpha)))
        if drop:
            verdicts.doubts.append(
                f"{self.place}: {drop}, which is sure among the items but not between their groups."
            )
            if self._has_too_few_groups(series):
                verdicts.beyond_groups.append(f"{self.place}: {drop}.")
            return
        drop = self._drop_in_force(series, changes, must_be_sure=False)
        drop = drop or self._low_last_run(series, changes)
        if drop:
            verdicts.doubts.append(f"{self.place} may be {drop}. More runs will settle it.")
        elif is_unsteady(series, changes):
            verdicts.doubts.append(
                f"{self.place}: the runs go up and down far more than their items explain, so only "
                "a large drop could be found."
            )

    def _sure_drop(self, series: Series, changes: list[Change]) -> str:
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

    def _drop_in_force(self, series: Series, changes: list[Change], must_be_sure: bool) -> str:
        """The largest fall from the runs before any change to those since the last, in words."""
        worst = -self.limit - 1e-9
        words = ""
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
            words = f"{self._fall(worst)} {when} {since}"
            if not is_last:
                words += " in several steps"
        return words

    def _low_last_run(self, series: Series, changes: list[Change]) -> str:
        """Whether the last run is down, if only among items, against the steady runs before."""
        last = len(series.ids) - 1
        first = changes[-1].after[0] if changes else 0
        found = series.contrast((first, last), (last, last + 1)) if first < last else None
        if not found or not self._is_over(found):
            return ""
        if found.difference.upper >= 0 and found.test.item_p() > self.alpha:
            return ""
        return f"{self._fall(found.difference.difference)} at the last run, {series.ids[last]}"

    def _crash(self, series: Series) -> str:
        """Whether the last run has only the worst result, against the runs before any such."""
        sound = np.flatnonzero(series.runs.values.any(axis=1))
        n_runs = len(series.ids)
        if not len(sound) or sound[-1] == n_runs - 1:
            return ""
        found = series.contrast((0, sound[-1] + 1), (n_runs - 1, n_runs))
        if not (found and is_total_failure(found.test, found.after, self.limit, self.alpha)):
            return ""
        fall = self._fall(found.difference.difference)
        return f"{fall}, with only the worst result at the last run, {series.ids[-1]}"

    def _new_low(self, series: Series) -> str:
        """Whether the last run is surely below even the worst run of the first half."""
        n_runs = len(series.ids)
        worst = int(series.levels[: n_runs // 2].argmin())
        found = series.contrast((worst, worst + 1), (n_runs - 1, n_runs))
        if not found or not self._is_over(found) or found.test.p() > self.alpha:
            return ""
        return (
            f"{self._fall(found.difference.difference)} at the last run, {series.ids[-1]}, against "
            f"the worst early run, {series.ids[worst]}"
        )

    def _is_over(self, found: Contrast) -> bool:
        return found.difference.difference < -self.limit - 1e-9

    def _fall(self, difference: float) -> str:
        way = "up" if self.scale.lower_is_better else "down"
        return f"{way} {self.scale.shown_gap(difference)}"


def is_unsteady(series: Series, changes: list[Change]) -> bool:
    """Whether successive runs differ far more than their items explain."""
    if changes and len(series.ids) < _RUNS_TO_TELL:
        return False
    return series.runs.inflation()[0] > _MUCH_LUCK


def judge_never_sound(series: Series, name: str, verdicts: Verdicts) -> None:
    """Fail a series that has only ever had the worst result, since it has no drop to show."""
    if series.runs.values.any():
        return
    verdicts.failures.append(
        f"{name or 'The history'} has only the worst result in every run, as if each had crashed."
    )
    verdicts.advice.append(
        f"If the runs crashed, run again. If that result is true, give {option('accept')} its last "
        "run."
    )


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
                f"{name} has no run since {ids[positions[-1]]}, though others have",
                "run it or, if it is retired, leave it out",
                f"If {name} is retired, leave it out with {_leaving_out(name, history)}.",
            )
    for positions in gated.values():
        if not len(positions):
            continue
        earlier = positions[:-1]
        last = int(positions[-1])
        n_missing = sum(len(np.setdiff1d(old, new)) for old, new in _items(estimator, positions))
        if n_missing:
            yield Lack(f"{ids[last]} lacks {count(n_missing, 'item')} that earlier runs have")
        short = short_of_trials(estimator, earlier, last, ids[last])
        if short:
            yield Lack(short, retiring="")


def check_groups_can_tell(verdicts: Verdicts) -> None:
    """Stop where the gate would stay open for lack of groups."""
    if verdicts.beyond_groups:
        raise IrtError(
            f"{verdicts.beyond_groups[0]} That is sure among the items, but their groups are so "
            "few that hardly any drop could be sure between them. Give "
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
