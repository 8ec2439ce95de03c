"""Change points in runs of the same items, by binary segmentation on two paired statistics."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from irt.arrays import Bools, Floats, Ints, ratio
from irt.stats.groups import GroupSpread, jackknife, totals_by_group
from irt.stats.paired import paired_z

_LEVEL_SHARE, _BEHAVIOUR_SHARE = 0.5, 0.25  # of alpha; the rest is for looking again in halves
_BETWEEN_RUNS_SHARE = 0.1  # of the level's
_LEAST_HALVED = 12
_LIKELY_PLACES = 7.35  # the fall in z^2 that bounds 95% of a change's places (Siegmund, 1988)
_PRIOR_RUNS, _FURTHER_DEGREES = 2, 6  # Until runs show otherwise, they share little luck.
_SOME_ITEMS = 1.0  # the paired z of three items that change
_MOST_BORROWED = 20  # degrees of freedom, that other runs lend to a variance between groups
_OUTLYING = 4.0  # standard deviations
_STEADY = 2.0  # times the items' variance
_LONGEST_DIP = 4  # runs
_UNSHARED = 2 / 3  # What a difference is worth, since neighbouring ones share a run.
Span = tuple[int, int]  # of runs


class Split(NamedTuple):
    """`at` is the first run after the change, which may lie from `earliest` to `latest`."""

    at: int
    earliest: int
    latest: int
    p: float
    moves_level: bool
    is_drift: bool = False

    def is_sure(self, alpha: float, n_runs: int) -> bool:
        """Enough so for a gate."""
        return self.p <= gate_alpha(alpha, n_runs)


def gate_alpha(alpha: float, n_runs: int) -> float:
    """The level of one try of a gate, which tries again after every run.

    The first runs get least of `alpha`, since they cannot show how much luck runs share.
    """
    return alpha / 4 / (n_runs + 8)


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs x items, in order and 0 where unobserved. Each group's items follow its start."""

    values: Floats
    ran: Floats
    weights: Floats
    starts: Ints

    def take(self, rows: Bools | slice) -> Self:
        return type(self)(self.values[rows], self.ran[rows], self.weights, self.starts)

    @property
    def has_groups(self) -> bool:
        return 1 < len(self.starts) < len(self.weights)

    def between_groups(self, first: Span, second: Span) -> tuple[float, GroupSpread]:
        """The change from some runs to others, and its variance between groups.

        A few groups say little of that variance, but the changes between other successive runs
        show it too. Their mean variance v stands for v (1 / n1 + 1 / n2) / 2 between n1 and n2
        runs. The two estimates are pooled by their degrees of freedom, of which only so many are
        borrowed, since the groups may drift as well as jump about.
        """
        changes = self.means(*second) - self.means(*first)
        sizes = self.weights * ~np.isnan(changes)
        totals = np.nan_to_num(changes) * sizes
        change = float(totals.sum() / max(sizes.sum(), 1e-30))
        own = jackknife(totals_by_group(totals, self.starts), totals_by_group(sizes, self.starts))
        others = np.delete(self._successive_group_variance, second[0] - 1)
        others = others[~np.isnan(others)]
        if not len(others):
            return change, own
        lent = others.mean() / 2 * (1 / (first[1] - first[0]) + 1 / (second[1] - second[0]))
        borrowed = np.minimum(_UNSHARED * len(others) * own.degrees, _MOST_BORROWED)
        degrees = own.degrees + borrowed
        return change, GroupSpread(
            (own.degrees * own.variance + borrowed * lent) / degrees, degrees
        )

    def means(self, start: int, stop: int) -> Floats:
        """Of each item over these runs."""
        return ratio(*(one[start:stop].sum(axis=0, dtype=float) for one in (self.values, self.ran)))

    @cached_property
    def levels(self) -> Floats:
        """What each run would get on all items, by least squares under value = run + item."""
        weighted, is_run = self.ran * self.weights, self.ran.any(axis=0)
        totals, per_item = self.values.sum(axis=0, dtype=float), np.maximum(self.ran.sum(axis=0), 1)
        normal = (
            np.diag(weighted.sum(axis=1, dtype=float))
            - (weighted / per_item).astype(float) @ self.ran.T
        )
        effects = np.linalg.lstsq(
            normal,
            self.values @ self.weights.astype(float) - weighted @ (totals / per_item),
            rcond=1e-6,
        )[0]
        items = ((totals - effects @ self.ran) / per_item)[is_run]
        return np.asarray(effects + np.average(items, weights=self.weights[is_run]))

    def inflation(self, but: int = -1) -> tuple[float, float]:
        """How many times the items' variance a run's is, and the estimate's degrees of freedom.

        It is the variance of the z between successive runs, without steps, nor that before `but`.
        """
        z = np.delete(self._successive[0], [but - 1] * (but > 0))
        if len(z := z[~np.isnan(z)]) < 2:
            return 1.0, np.inf
        z = z - np.median(z)
        z = z[z**2 <= _OUTLYING**2 * max(np.median(z**2) / 0.455, 1)]
        degrees = _UNSHARED * (len(z) - 1)
        pooled = (_PRIOR_RUNS + degrees * z.var(ddof=min(len(z) - 1, 1))) / (_PRIOR_RUNS + degrees)
        return max(float(pooled), 1.0), degrees + _FURTHER_DEGREES

    def outliers(self) -> Bools:
        """Runs that pass nothing between others that pass some, or stand apart from both sides."""
        totals = self.values.sum(axis=1)
        is_sound = totals >= min(3, totals.max())
        is_between = np.maximum.accumulate(is_sound) & np.maximum.accumulate(is_sound[::-1])[::-1]
        is_outlier: Bools = (totals == 0) & is_between
        if is_outlier.any() and totals.any() and np.median(totals[totals > 0]) >= 3:
            is_outlier[~is_outlier] = self.take(~is_outlier).outliers()
            return is_outlier
        is_outlier = self._partial_crashes()
        rest = self.take(~is_outlier) if is_outlier.any() else self
        inflation = rest.inflation()[0] if len(totals) > 5 else 1.0
        is_outlier[~is_outlier] = rest._excursions() > _OUTLYING * np.sqrt(inflation)
        return is_outlier

    def _partial_crashes(self) -> Bools:
        """Low runs that hide by swelling the luck that they are judged against.

        Where they are many, they take part in most of the differences between runs. A crash only
        lowers a run, so the dips are set aside. They are crashes if most runs are left, and those
        are steady beside their depth. Luck leaves no such gap between the good runs and the bad.
        """
        no_runs = np.zeros(len(self.values), bool)
        if len(self.values) < 4 or self.inflation()[0] <= _STEADY:
            return no_runs
        depths = self._dip_depths()
        is_dip = depths > _OUTLYING
        if not 0 < is_dip.sum() < len(is_dip) / 2:
            return no_runs
        # The last run and the largest step that is left may be true changes, which are no luck.
        rest = self.take(~is_dip)
        if len(rest.values) > 4:
            rest = rest.take(slice(-1))
        step = int(np.abs(np.nan_to_num(rest._successive[0])).argmax()) + 1
        luck = rest.inflation(but=step)[0]
        least_depth = _OUTLYING * np.sqrt(luck) * (1 if luck <= _STEADY else 2)
        return is_dip if np.median(depths[is_dip]) > least_depth else no_runs

    def _dip_depths(self) -> Floats:
        """How far each run lies below the best of the next few runs on both sides, as a z.

        The first run has only one side, so it takes the next two to put it in a dip.
        """
        levels = self.levels
        rims = levels.copy()
        rims[0] = levels[1:3].min()
        for at in range(1, len(levels) - 1):
            earlier = levels[max(at - _LONGEST_DIP, 0) : at]
            later = levels[at + 1 : at + 1 + _LONGEST_DIP]
            rims[at] = min(earlier.max(), later.max())
        item_noise = np.sqrt(np.nanmedian(self._successive[1])) + 1e-9
        return np.asarray((rims - levels) / item_noise)

    def _excursions(self) -> Floats:
        """How far each run stands apart from the runs on both sides.

        It is the lesser |z| of the step in and the step out, and 0 unless the level comes back.
        """
        levels = self.levels
        z = np.abs(np.nan_to_num(self._successive[0]))
        gaps = np.abs(np.diff(levels))
        is_back = np.abs(levels[2:] - levels[:-2]) < np.minimum(gaps[1:], gaps[:-1]) / 2
        heights = np.zeros(len(levels))
        heights[1:-1] = np.where(is_back, np.minimum(z[1:], z[:-1]), 0)
        return heights

    def splits(self, alpha: float) -> list[Split]:
        """With at most `alpha` probability of any, if nothing changed."""
        n = len(self.values)
        each = alpha / max(n - 1, 1)

        def search(start: int, stop: int) -> list[int]:
            found, half = self._best(start, stop, each), (stop - start) // 2
            # A change that is later undone may show only in a part.
            for first in (start, start + half // 2, stop - half) * (2 * half >= _LEAST_HALVED):
                found = found or self._best(first, first + half, each / 5)
            return [*search(start, found.at), found.at, *search(found.at, stop)] if found else []

        # Each is placed and tested again between its neighbours, which the search did not know.
        splits: list[Split] = []
        for stop in [*search(0, n), n][1:]:
            if found := self._best(splits[-1].at if splits else 0, stop, each):
                splits.append(found)
        return self._with_drifts(splits)

    def _best(self, start: int, stop: int, alpha: float) -> Split | None:
        if stop - start < 2:
            return None
        values, ran = self.values[start:stop], self.ran[start:stop]
        n = np.maximum(ran.sum(axis=0), 1)
        residuals, before = values - ran * (values.sum(axis=0) / n), ran.cumsum(axis=0)[:-1]
        sizes = before * (1 - before / n)  # n1 n2 / n, for each split and item
        level = self._level(start, residuals, sizes, alpha * _LEVEL_SHARE)
        behaviour = self._behaviour(start, residuals, ran, sizes, alpha * _BEHAVIOUR_SHARE)
        if not (level and behaviour):
            return level or behaviour
        # A swap of models moves the level a little too, and the behaviour places it better.
        is_near = level.earliest <= behaviour.at <= level.latest
        return behaviour._replace(moves_level=True) if is_near and behaviour.p < level.p else level

    def _level(self, start: int, residuals: Floats, sizes: Floats, alpha: float) -> Split | None:
        """`paired_z` of the items' changes, as a t statistic that allows for the runs' luck.

        As in `PairedTest`, the change must be sure between groups too.
        """
        heights = np.abs((residuals @ self.weights).cumsum()[:-1]) / np.sqrt(
            sizes @ self.weights**2 + 1e-30
        )
        best = int(heights.argmax())
        totals = residuals[: best + 1].sum(axis=0, dtype=float) * self.weights
        totals = totals.round(12) * (np.abs(totals) > 1e-5 * self.weights.min())
        z = paired_z(totals)
        inflation, degrees = self.inflation(start + best + 1)
        # The changes' own size swells sum d^2, so a large one is surer than z alone would say.
        t = z / np.sqrt(inflation * max(1 - z**2 / np.count_nonzero(totals), 0.02)) if z > 0 else 0
        p = 2 * float(max(ndtr(-z), stdtr(min(degrees, 1e6), -t)))
        at = start + best + 1
        stop = start + len(residuals)
        if p <= alpha and self.has_groups:
            change, spread = self.between_groups((start, at), (at, stop))
            p = max(p, 2 * spread.tail(abs(change)))
        if p > alpha and z >= _SOME_ITEMS:
            t, p = self._between_runs(start, at, stop)
            p /= _BETWEEN_RUNS_SHARE
        return _placed(start, heights, t, p, True) if p <= alpha else None

    def _between_runs(self, start: int, at: int, stop: int) -> tuple[float, float]:
        """Student's t and its p, for a change on too few items to be sure of by those alone.

        The runs count as n (1 - r) / (1 + r), for their autocorrelation r within the two sides.
        """
        before, after, n = self.levels[start:at], self.levels[at:stop], stop - start
        if n < _LEAST_HALVED or len(before) < 2:  # One odd first run is no earlier level.
            return 0.0, 1.0
        residuals = np.append(before - before.mean(), after - after.mean())
        r = residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-12)
        # Two means and their best place lower r by so much.
        variance, r = residuals @ residuals / (n - 2), r + (3 + 9 * r) / n
        # Other changes swell both, but hardly touch the differences between near runs.
        one, two = (np.mean((residuals[lag:] - residuals[:-lag]) ** 2) for lag in (1, 2))
        if (most := two / (one + 1e-12) - 1 + 2.5 / np.sqrt(n)) < min(r, 0.5):
            variance, r = min(variance, one / 2 / (1 - max(most, 0))), most
        r, one_item = np.clip(r, 0, 0.95), 1 / np.median(self.ran[start:stop].sum(axis=1))
        variance, share = max(variance, one_item**2), (1 - r) / (1 + r)
        t = abs(after.mean() - before.mean()) / np.sqrt(
            variance / share * n / len(before) / len(after)
        )
        return float(t), 2 * float(stdtr(max(n * share - 2, 1), -t))

    def _behaviour(
        self, start: int, residuals: Floats, ran: Floats, sizes: Floats, alpha: float
    ) -> Split | None:
        """Whether items differ more between the two sides than among all runs, level aside."""
        if len(residuals) < 3:
            return None
        variance = (residuals**2).mean(axis=0)
        luck = ratio(residuals.sum(axis=1), ran @ variance).astype(np.float32)
        residuals = residuals - np.nan_to_num(luck)[:, None] * ran * variance
        residuals -= ran * (residuals.sum(axis=0) / np.maximum(ran.sum(axis=0), 1))
        excess = _excess(residuals, ran, residuals.cumsum(axis=0)[:-1], sizes)
        best = int((heights := excess @ self.weights).argmax())
        z = self._z(excess[best])
        p = ndtr(-z)
        if p > alpha:
            return None
        # Items that each wander by themselves differ across any split at all.
        sides = [side for side in (slice(best + 1), slice(best + 1, None)) if len(ran[side]) >= 4]
        if sides and all(
            self._z(_excess_of_halves(residuals[one], ran[one])) > 1.5 for one in sides
        ):
            return None
        return _placed(start, heights.clip(0), z, p, False)

    def _with_drifts(self, splits: list[Split]) -> list[Split]:
        """Steps that go one way become a drift, if a ramp follows the levels better."""
        edges = [0, *(one.at for one in splits), len(self.values)]
        ways = np.sign(np.diff([self.levels[a:b].mean() for a, b in pairwise(edges)]))
        found, first = [], 0
        for last, split in enumerate(splits):
            goes_on = (
                last + 1 < len(splits)
                and splits[last + 1].moves_level
                and ways[last + 1] == ways[last]
            )
            if not (split.moves_level and goes_on):
                steps, own = splits[first : last + 1], edges[first : last + 3]
                ramp = split.moves_level and _ramp(self.levels, own, self._level_variance)
                p = min(one.p for one in steps)
                found += [Split(sum(ramp) // 2, *ramp, p, True, True)] if ramp else steps
                first = last + 1
        return found

    @cached_property
    def _successive(self) -> tuple[Floats, Floats]:
        """Between each two runs: z, and the variance of the difference of their means."""
        both = self.ran[1:] * self.ran[:-1]
        changes = np.diff(self.values, axis=0) * both * self.weights
        squared = (changes**2).sum(axis=1, dtype=float)
        return ratio(changes.sum(axis=1), np.sqrt(squared)), ratio(
            squared, (both @ self.weights) ** 2
        )

    @cached_property
    def _successive_group_variance(self) -> Floats:
        """Between each two runs. It is NaN where they share fewer than two groups."""
        sizes = self.ran[1:] * self.ran[:-1] * self.weights.astype(float)
        totals = totals_by_group(np.diff(self.values, axis=0) * sizes, self.starts)
        sizes = totals_by_group(sizes, self.starts)
        is_told = np.count_nonzero(sizes, axis=1) > 1
        return np.where(is_told, jackknife(totals, sizes).variance, np.nan)

    @property
    def _level_variance(self) -> float:
        return float(np.nanmedian(self._successive[1])) / 2 * self.inflation()[0]

    def _z(self, by_item: Floats) -> float:
        """How surely the total is above 0: the lesser z, of that among items and among groups."""
        terms = (by_item * (np.abs(by_item) > 1e-6) * self.weights).astype(float)
        z = float(terms.sum() / np.sqrt(terms @ terms + 1e-30))
        if z <= 0 or not self.has_groups:
            return z
        sizes = totals_by_group(self.weights.astype(float), self.starts)
        spread = jackknife(totals_by_group(terms, self.starts), sizes)
        return min(z, -float(ndtri(spread.tail(terms.sum() / sizes.sum()))))


def _excess(residuals: Floats, ran: Floats, before: Floats, sizes: Floats) -> Floats:
    """Each item's sum of squares between the sides, less its mean over all orders of runs."""
    variance = (residuals**2).sum(axis=0) / np.maximum(ran.sum(axis=0) - 1, 1)
    return np.asarray((before**2 / np.maximum(sizes, 0.5) - variance) * (sizes > 0.25))


def _excess_of_halves(values: Floats, ran: Floats) -> Floats:
    n, half = np.maximum(ran.sum(axis=0), 1), len(ran) // 2
    residuals, before = values - ran * (values.sum(axis=0) / n), ran[:half].sum(axis=0)
    return _excess(residuals, ran, residuals[:half].sum(axis=0), before * (1 - before / n))


def _placed(start: int, heights: Floats, z: float, p: float, moves_level: bool) -> Split:
    likely = start + 1 + np.flatnonzero((z * heights / heights.max()) ** 2 >= z**2 - _LIKELY_PLACES)
    return Split(
        start + 1 + int(heights.argmax()), int(likely[0]), int(likely[-1]), float(p), moves_level
    )


def _ramp(levels: Floats, edges: list[int], variance: float) -> tuple[int, int] | None:
    """The first and last runs of a rise or fall that fits better than these steps, by AIC."""
    start, stop = edges[0], edges[-1]
    of_steps = sum(levels[a:b].var() * (b - a) for a, b in pairwise(edges))
    places = np.unique(np.linspace(start, stop - 1, 40).round().astype(int))
    low, high = (one.ravel() for one in np.meshgrid(places, places))
    low, high = low[is_long := high - low >= 4], high[is_long]
    if not len(low):
        return None
    shapes = ((np.arange(start, stop) - low[:, None]) / (high - low)[:, None]).clip(0, 1)
    shapes -= shapes.mean(axis=1, keepdims=True)
    own = levels[start:stop] - levels[start:stop].mean()
    errors = own @ own - (shapes @ own) ** 2 / (shapes**2).sum(axis=1)
    best = int(errors.argmin())
    is_better = errors[best] + variance * (4 - 4 * (len(edges) - 3)) < of_steps
    is_better |= len(edges) > 5 and errors[best] < own @ own / 20  # Many steps nearly in line
    return (int(low[best]) + 1, int(high[best])) if is_better else None
