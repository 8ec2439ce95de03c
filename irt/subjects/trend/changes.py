"""Where a series of runs changes, and by how much.

The search itself is `irt.stats.change_points`. Here each change gets the steady runs on both sides
of it, and then its size, its kind, and the ids of its runs and items.

A series is one model's runs in order, and a run's level is the mean that it would get on all of the
series' items. A `Split` says where a change lies, and a `Span` is some consecutive runs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from scipy.special import ndtri

from irt.arrays import Z95, Bools
from irt.stats.change_points import Span, Split, find_outliers, find_splits
from irt.subjects.gates.outcome import Place
from irt.subjects.moved_items import MovedItems
from irt.subjects.trend.contrast import Contrast, contrast, moved_between, turnover
from irt.subjects.trend.series import Series

_UNSTEADY_INFLATION = 4  # times the variance that the items explain
_RUNS_TO_TELL = 6
_LEAST_P = 1e-30  # A smaller one would claim more precision than any test has.

Kind = Literal["step", "drift", "behaviour"]


class Estimate(NamedTuple):
    """A figure, with its 95% interval."""

    value: float
    lower: float
    upper: float


class Change(NamedTuple):
    """A change, with the steady runs before it and after it."""

    split: Split
    before: Span
    after: Span


@dataclass(frozen=True, eq=False)
class Track:
    """One model's runs on one slice of the items, with the changes among them.

    Attributes:
        place: The names of the series and the slice, and the slice's scale.
        series: All of the runs.
        is_outlier: Which of those are single bad or odd runs.
        sound: The runs that are no outliers. The changes are among these.
        changes: The changes, in order.
        alpha: The chance of a false alarm at which they were looked for.
    """

    place: Place
    series: Series
    is_outlier: Bools
    sound: Series
    changes: list[Change]
    alpha: float


@dataclass(frozen=True, eq=False)
class MeasuredChange:
    """A change as users see it. Runs are named by their ids.

    Attributes:
        place: The series and slice in which it is.
        kind: A `step` or a `drift` moves the level. In a change of `behaviour`, other items pass.
        run: The first run after it. Of a drift, this is `earliest`.
        earliest: The first run that might be `run`, or that in which a drift begins.
        latest: The last that might be, or that in which a drift ends.
        is_confirmed: Whether two runs or more lie after it, or after the middle of a drift.
        size: The steady runs after it against those before.
        these_items_only: Whether its interval is from the test between runs, and so says nothing
            of other items.
        turnover: For a change of behaviour, how much the items changed, whichever way.
        p: The p-value of the test that found it, with no allowance for the many places tried. It
            is about `turnover` if there is one, and otherwise about `size`.
        moved: The items that were lost and gained.
    """

    place: Place
    kind: Kind
    run: str
    earliest: str
    latest: str
    is_confirmed: bool
    size: Contrast
    these_items_only: bool
    turnover: Estimate | None
    p: float
    moved: MovedItems

    @property
    def settled(self) -> str:
        """The first run that has the new level."""
        return self.latest if self.kind == "drift" else self.run


def follow(place: Place, series: Series, alpha: float) -> Track:
    """Set the outliers of a series aside, and find the changes among its other runs."""
    is_outlier = find_outliers(series.runs)
    sound = series.take(~is_outlier)
    return Track(place, series, is_outlier, sound, find_changes(sound, alpha), alpha)


def find_changes(series: Series, alpha: float) -> list[Change]:
    """Return the changes in order. If nothing changed, the chance of any is about `alpha` or less.

    A change's two sides reach to the changes next to it, and each has at least one run.
    """
    splits = find_splits(series.runs, alpha)
    changes = []
    for number, split in enumerate(splits):
        start = splits[number - 1].steady_from if number > 0 else 0
        stop = splits[number + 1].steady_until if number + 1 < len(splits) else series.n_runs
        # A drift may reach as far as the next change. Even so, each side keeps one run.
        before = Span(min(start, split.steady_until - 1), split.steady_until)
        after = Span(split.steady_from, max(stop, split.steady_from + 1))
        changes.append(Change(split, before, after))
    return changes


def measure_changes(track: Track) -> Iterator[MeasuredChange]:
    """Yield each change of a track, unless its two sides have no item in common.

    A change's interval is that of `contrast`, which asks what other items might have shown. Many
    runs can show a change on too few items for that. Its interval is then taken from their test.
    """
    series = track.sound
    for split, before, after in track.changes:
        size = contrast(series, before, after)
        if size is None:
            continue
        kind = _kind(split, size)
        p = split.p if split.p_of_level is None else split.p_of_level
        moves = None
        these_items_only = kind != "behaviour" and not size.excludes_zero
        if kind == "behaviour":
            moves = _from_test(turnover(series, before, after), p)
        elif these_items_only:
            p = p if split.moves_level else size.p_between_runs
            _, lower, upper = _from_test(size.change, p)
            size = size._replace(lower=lower, upper=upper)
        yield MeasuredChange(
            place=track.place,
            kind=kind,
            run=series.ids[split.steady_until],
            earliest=series.ids[split.earliest],
            latest=series.ids[split.latest],
            is_confirmed=split.at < series.n_runs - 1,
            size=size,
            these_items_only=these_items_only,
            turnover=moves,
            p=p,
            moved=moved_between(series, before, after),
        )


def _from_test(value: float, p: float) -> Estimate:
    """Give a figure the interval value (1 +- 1.96 / z), for the normal z with this two-sided p.

    That is Altman and Bland's (2011). It is kept from -1 to 1.
    """
    z = -ndtri(max(p, _LEAST_P) / 2)
    margin = abs(value) * Z95 / z
    return Estimate(value, max(value - margin, -1), min(value + margin, 1))


def is_unsteady(series: Series, changes: list[Change]) -> bool:
    """Say whether successive runs differ by over four times the variance that their items explain.

    `Runs.luck` estimates that ratio. A series with a change is never unsteady if it has under six
    runs, since there one true step cannot be told from unsteadiness.
    """
    if changes and series.n_runs < _RUNS_TO_TELL:
        return False
    return series.runs.luck().inflation > _UNSTEADY_INFLATION


def _kind(split: Split, size: Contrast) -> Kind:
    """Name a change. It is a step if the test of the level, or its contrast, shows a new level."""
    if split.is_drift:
        return "drift"
    return "step" if split.moves_level or size.shows_new_level else "behaviour"
