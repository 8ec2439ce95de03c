"""A release gate: is the candidate worse than the baseline?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from irt.analysis.comparison.result import OVERALL, Comparison, Limits
from irt.analysis.estimator import Estimator, Pair
from irt.analysis.failures import causes_of
from irt.analysis.labels import Labels, caveat_of, with_labels
from irt.analysis.metrics import check_metric, metric_name, scale_of_metric
from irt.analysis.slices import gated_slices, heading_for
from irt.errors import IrtError, notify, option, without_notices
from irt.interface import public
from irt.io.labels import text_of
from irt.matrix import cells_of
from irt.matrix.columns.naming import display_names
from irt.matrix.response_matrix import ResponseMatrix
from irt.matrix.scales import Scale
from irt.matrix.suite import Weights, checked_weights
from irt.models.design import ENOUGH_GROUPS
from irt.results.units import changes_in_own_units
from irt.stats.multiplicity import ALPHA, holm
from irt.stats.paired import Difference
from irt.text.phrases import count, listing, quoted

_UNCORRECTED = "The items lost and gained are counted and listed by the grader alone."


@dataclass(frozen=True, eq=False)
class _Slice:
    """The two subjects on some of the items. `moves` has each shared item's change, if large."""

    label: str
    scale: Scale
    limit: float  # NaN if it is not gated
    pair: Pair
    moves: "pd.Series[float]"

    @cached_property
    def difference(self) -> Difference:
        return (
            self.pair.difference if self.pair.values else Difference(np.nan, np.nan, np.nan, 1, 1)
        )

    @property
    def is_over(self) -> bool:
        return bool(self.difference.difference < -self.limit - 1e-12)

    def row(self, is_sure: bool, n_tests: int) -> dict[str, object]:
        change, lower, upper, *_ = self.difference
        before = after = smallest = np.nan
        if self.pair.values:
            before, after = self.pair.means
            smallest = self.pair.components.detectable(np.nan_to_num(self.limit), n_tests)
        return {
            "baseline": before,
            "candidate": after,
            "difference": change,
            "lower": lower,
            "upper": upper,
            "n_items": len(self.moves),
            "n_missing": self.pair.n_missing,
            "newly_failed": list(self.moves.index[self.moves < 0]),
            "newly_solved": list(self.moves.index[self.moves > 0]),
            # No more can be lost than the baseline has.
            "detectable": smallest if before >= smallest else np.nan,
            "verdict": self.verdict(is_sure),
        }

    def verdict(self, is_sure: bool) -> str:
        if not self.pair.values:
            return "no shared items"
        if not np.isnan(self.limit):
            return ("regression" if is_sure else "inconclusive") if self.is_over else "ok"
        return (
            ("worse" if self.difference.difference < 0 else "better") if is_sure else "within noise"
        )

    def drop(self, metric: str) -> str:
        way = "rises" if self.scale.lower_is_better else "drops"
        gap = self.scale.shown_gap(self.difference.difference)
        return f"{self.label}: {metric_name(metric, self.scale)} {way} {gap}"


@public
def compare(
    matrix: ResponseMatrix,
    baseline: str,
    candidate: str,
    *,
    metric: str = "accuracy",
    by: str | Sequence[str] | None = None,
    max_drop: Limits = None,
    fail_inconclusive: bool = False,
    allow_missing: bool = False,
    weight: Weights = None,
    labels: Labels = None,
) -> Comparison:
    """Compare two subjects, by id or name, on the items that both ran: overall and by `by`.

    With `max_drop`, a fraction, the comparison is a gate. It fails on a drop that is larger than
    that and that differs from zero beyond noise, allowing for the number of slices; and on items
    that only the baseline has. `max_drop` may give a limit for each slice, and that of `overall`
    then holds for the rest. A suite is compared overall, with `weight` as for `rank`, and on each
    benchmark. `labels` correct the grader, as for `rank`.

    >>> matrix = irt.simulate(10, 40)
    >>> irt.compare(matrix, "sim-9", "sim-6", max_drop=0.02).passed
    True
    """
    baseline, candidate = subject_pair(matrix, baseline, candidate)
    if fail_inconclusive and max_drop is None:
        raise IrtError(f"Only a gate can be inconclusive. Give {option('max_drop')} too.")
    both = with_labels(matrix, labels, metric).where(subject=[baseline, candidate])
    check_metric(both, metric)
    codes = both.subjects.index.get_indexer(pd.Index([baseline, candidate]))
    weights = checked_weights(both.benchmark, weight)
    parts, by = gated_slices(both, by, weights, OVERALL)
    limits = limits_of(max_drop, list(parts))

    def compared(label: str) -> _Slice:
        estimator = Estimator.of(parts[label], metric, weights, labels is not None)
        scale = scale_of_metric(parts[label].benchmark, metric)
        return _Slice(
            label, scale, limits[label], estimator.pair(*codes), _moves(estimator, *codes)
        )

    if not (overall := compared(OVERALL)).pair.values:
        raise IrtError(
            f"{baseline} and {candidate} have no item with a value of {metric} in common."
            + " Label some responses of each." * (labels is not None)
        )
    with without_notices():
        rows = [overall, *map(compared, list(parts)[1:])]
    is_sure = holm(np.array([one.difference.p for one in rows]), ALPHA)
    table = pd.DataFrame(
        [one.row(sure, len(rows)) for one, sure in zip(rows, is_sure, strict=True)],
        pd.Index(list(parts), name=heading_for(by)),
    )
    if table.index.name in table:
        raise IrtError(
            f"The comparison has its own column {quoted(by[0])}. Rename the items' column."
        )
    failures = [
        f"{one.drop(metric)}, {'beyond' if sure else 'though within'} noise."
        for one, sure in zip(rows, is_sure, strict=True)
        if one.is_over and (sure or fail_inconclusive)
    ]
    if n_missing := overall.pair.n_missing:
        unit = "group" if metric == "group_accuracy" else "item"
        lack = f"{candidate} lacks {count(n_missing, unit)} that {baseline} has"
        if max_drop is None or allow_missing:
            notify(f"{lack}. Only what both ran is compared.")
        else:
            failures.append(f"{lack}; finish the run, or allow missing items.")
    scales = tuple(one.scale for one in rows)
    undecided = [one for one, sure in zip(rows, is_sure, strict=True) if one.is_over and not sure]
    doubts = [_how_to_settle(one, metric, len(rows)) for one in undecided]
    lost = list(_lost_trials(both, *codes))
    if lost and max_drop is not None and not allow_missing:
        (failures if fail_inconclusive else doubts).insert(0, f"{lost.pop()} Finish the run.")
    return Comparison(
        baseline,
        candidate,
        metric,
        max_drop,
        changes_in_own_units(table, scales),
        tuple(failures),
        (
            *_caveats(table, rows),
            *lost,
            *(() if labels is None else (caveat_of(both), _UNCORRECTED)),
        ),
        _scales=scales,
        _doubts=tuple(doubts),
        _limits=tuple(one.limit for one in rows),
        _selection=tuple(
            str(step) for step in matrix.benchmark.history if step.action not in ("build", "merge")
        ),
        _causes=causes_of(both, candidate, list(table["newly_failed"].iloc[0])),
    )


def limits_of(given: Limits, labels: list[str]) -> dict[str, float]:
    limits = given if isinstance(given, Mapping) else {} if given is None else {OVERALL: given}
    limits = {text_of(label): limit for label, limit in limits.items()}
    if given is not None and not limits:
        raise IrtError(f"{option('max_drop')} has no limit in it. Give one, or leave it out.")
    for label, limit in limits.items():
        if label not in labels:
            raise IrtError(
                f"There is no slice {quoted(label)} to give a limit. Name "
                f"{listing(labels, 12, 'or')}, or slice with {option('by')}."
            )
        if not (isinstance(limit, int | float | np.number) and 0 <= limit < 1):
            raise IrtError(
                f"The largest drop is {limit}. Give a share of the scale, such as 0.02 for 2%."
            )
    return {label: limits.get(label, limits.get(OVERALL, np.nan)) for label in labels}


def _moves(estimator: Estimator, baseline: int, candidate: int) -> "pd.Series[float]":
    """By item that both ran, largest first, whatever the metric."""
    moves: dict[str, float] = {}
    for name in filter(estimator.weights.get, estimator.benchmarks):
        one = estimator.benchmarks[name]
        means = cells_of(one).dense(cells_of(one).means)[[baseline, candidate]]
        own = np.where(np.isnan(means).any(axis=0), np.nan, one.benchmark.scale.moves(*means))
        moves.update(zip(one.items.index, own.tolist(), strict=True))
    return (
        pd.Series(moves, dtype=float).dropna().sort_values(key=abs, ascending=False, kind="stable")
    )


def _how_to_settle(one: _Slice, metric: str, n_tests: int) -> str:
    if one.difference.p <= ALPHA:
        return (
            f"{one.drop(metric)}, over the limit and beyond noise alone, but not among "
            f"{n_tests:,} tests at once. To settle it, gate on that alone, with no other slice."
        )
    noise, drop = one.pair.components, -one.difference.difference
    needed = max(noise.items_needed(drop, 0, n_tests), round(noise.n) + 1)
    unit = "group" if metric == "group_accuracy" else "item"
    return (
        f"{one.drop(metric)}, over the limit but within noise. To settle it, run both on about "
        f"{count(needed, unit)} like these {noise.n:,.0f}."
    )


def _caveats(table: pd.DataFrame, rows: list[_Slice]) -> Iterator[str]:
    tests = pd.DataFrame([one.difference for one in rows], table.index)
    is_open, is_sure_alone = (
        table["verdict"].isin(["inconclusive", "within noise"]),
        tests["p"] <= ALPHA,
    )
    for applies, caveat in (
        (
            is_open & ~is_sure_alone & (table["lower"] * table["upper"] > 0),
            "The interval just excludes 0, but the test is a little stricter",
        ),
        (
            is_open & is_sure_alone,
            f"Beyond noise alone, but not under Holm's rule for {len(table):,} tests at once",
        ),
        (
            (table["n_items"] > 0) & ~is_sure_alone & (tests["least_p"] > ALPHA / len(table)),
            "Too small for even a total failure to be sure",
        ),
        (
            pd.Series([one.pair.has_few_groups for one in rows], table.index),
            f"Under {ENOUGH_GROUPS} groups, so they are taken as fixed and items as independent",
        ),
    ):
        if applies.any():
            yield f"{caveat}: {listing(table.index[applies])}."


def subject_pair(matrix: ResponseMatrix, baseline: str, candidate: str) -> tuple[str, str]:
    """Their ids, given ids or names."""
    ids = {name: id_ for id_, name in display_names(matrix.subjects).items()}
    first, second = (ids.get(text_of(given), text_of(given)) for given in (baseline, candidate))
    if first == second:
        raise IrtError(
            f"The baseline and the candidate are both {quoted(first)}. Name two subjects."
        )
    return first, second


def _lost_trials(pair: ResponseMatrix, baseline: int, candidate: int) -> Iterator[str]:
    """Fewer trials throughout are a choice. Fewer on some items may be failures that crashed."""
    old, new = cells_of(pair).dense(cells_of(pair).trials)[[baseline, candidate]]
    if n_fewer := int((new < old).sum()):
        notify(f"The candidate has fewer trials than the baseline on {count(n_fewer, 'item')}.")
    if n_short := int((new < np.minimum(old, np.nanmax(new))).sum()):
        yield (
            f"The candidate is short of trials on {count(n_short, 'item')}, and looks too good if "
            "those were failures."
        )
