"""A release gate: is the candidate worse than the baseline?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from irt.data import cells_of
from irt.data.columns import GROUP
from irt.data.columns.naming import display_names
from irt.data.history import subjects_that_chose
from irt.data.response_matrix import ResponseMatrix
from irt.data.scales import Scale
from irt.data.suite import Weights, checked_weights
from irt.errors import IrtError, command, option, without_notices
from irt.interface import public
from irt.io.labels import normal_id
from irt.present.tables.units import changes_in_own_units
from irt.stats.multiplicity import ALPHA, holm
from irt.stats.paired import Difference
from irt.subjects.comparison.result import Comparison
from irt.subjects.comparison.rules import (
    MISSING_ADVICE,
    OVERALL,
    Limits,
    check_gate_options,
    families,
    family_sizes,
    is_crash,
    is_plain_drop,
    limits_of,
    named_limits,
    short_of_trials,
)
from irt.subjects.estimator import Estimator, Pair
from irt.subjects.failures import causes_of
from irt.subjects.labels import CORRECTED, Labels, with_labels
from irt.subjects.metrics import check_metric, metric_name, scale_of_metric
from irt.subjects.slices import gated_slices, heading_for
from irt.text.phrases import count, listing, quoted

_UNCORRECTED = "The items lost and gained are counted and listed by the grader alone."


@dataclass(frozen=True, eq=False)
class _Slice:
    """The two subjects on some of the items. `moves` has each shared item's change, if large."""

    label: str
    scale: Scale
    limit: float  # NaN if it is not gated
    n_tests: int  # how many slices, itself included, share one chance of a false alarm
    pair: Pair
    moves: "pd.Series[float]"
    by_labels: bool

    @property
    def difference(self) -> Difference:
        return self.pair.difference

    @property
    def has_unchecked(self) -> bool:
        """Whether some of its responses have no label that speaks for them."""
        return bool(self.pair.of_labels.below or self.pair.of_labels.above)

    @property
    def is_over(self) -> bool:
        return bool(self.difference.difference < -self.limit - 1e-12)

    @property
    def alpha(self) -> float:
        return ALPHA / self.n_tests

    @cached_property
    def is_plain_drop(self) -> bool:
        return is_plain_drop(self.pair.changes, self.pair.test, self.pair.means[1], self.alpha)

    @property
    def has_crashed(self) -> bool:
        """Whether the gated whole has only the worst result, as after a crash."""
        if self.label != OVERALL or np.isnan(self.limit):
            return False
        before, after = self.pair.means
        if before <= 0:  # One outage may have hit both runs.
            return bool(after <= 0)
        return self.is_over and is_crash(after, before * self.pair.n_items)

    def row(self, is_sure: bool) -> dict[str, object]:
        change, lower, upper, p = self.difference
        before = after = smallest = np.nan
        if self.pair.values:
            before, after = self.pair.means
        if self.pair.values and not self.by_labels:  # It would overlook the labels' own error.
            smallest = self.pair.components.detectable(np.nan_to_num(self.limit), self.n_tests)
        return {
            "baseline": before,
            "candidate": after,
            "difference": change,
            "lower": lower,
            "upper": upper,
            "p": p,
            "n_items": len(self.moves),
            "n_groups": self.pair.n_groups,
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
        if self.has_crashed:
            return "regression"
        if self.is_over:
            return "regression" if is_sure or self.is_plain_drop else "inconclusive"
        if not np.isnan(self.limit):
            return "ok"
        if not is_sure:
            return "within noise"
        return "worse" if self.difference.difference < 0 else "better"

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
    that and that differs from zero beyond noise; and on items or trials that only the baseline has,
    unless `allow_missing`. `max_drop` may give a limit for each slice, and that of `overall` then
    holds for the rest. The whole is tested alone, and the slices allow for their number.

    A suite is compared overall, with `weight` as for `rank`, and on each benchmark. `labels`
    correct the grader, as for `rank`.

    >>> matrix = irt.simulate(10, 40)
    >>> irt.compare(matrix, "sim-9", "sim-6", max_drop=0.02).passed
    True
    """
    baseline, candidate = subject_pair(matrix, baseline, candidate)
    check_gate_options(max_drop, fail_inconclusive)
    both = with_labels(matrix, labels, metric).where(subject=[baseline, candidate])
    check_metric(both, metric)
    codes = both.subjects.index.get_indexer(pd.Index([baseline, candidate]))
    weights = checked_weights(both.benchmark, weight)
    parts, by = gated_slices(both, by, weights, OVERALL)
    limits = limits_of(max_drop, list(parts))
    n_tests = family_sizes(limits)
    by_labels = labels is not None

    def compared(label: str, estimator: Estimator) -> _Slice:
        scale = scale_of_metric(parts[label].benchmark, metric)
        pair = estimator.pair(*codes)
        moves = _moves(estimator, *codes)
        return _Slice(label, scale, limits[label], n_tests[label], pair, moves, by_labels)

    whole = Estimator.of(both, metric, weights, by_labels)
    overall = compared(OVERALL, whole)
    if not overall.pair.values:
        advice = " Label some responses of each." if by_labels else ""
        raise IrtError(
            f"{baseline} and {candidate} have no item with a value of {metric} in common.{advice}"
        )
    rows = [overall]
    with without_notices():
        for label in list(parts)[1:]:
            rows.append(compared(label, Estimator.of(parts[label], metric, weights, by_labels)))
    sure = _sure_slices(rows, limits)
    table = pd.DataFrame(
        [row.row(row.label in sure) for row in rows],
        pd.Index(list(parts), name=heading_for(by)),
    )
    if GROUP not in both.items:
        del table["n_groups"]
    if table.index.name in table:
        raise IrtError(
            f"The comparison has its own column {quoted(by[0])}. Rename the items' column."
        )
    failures = []
    doubts = []
    for row in rows:
        failure = _failure(row, metric, row.label in sure, fail_inconclusive)
        if failure:
            failures.append(failure)
        elif row.is_over:
            doubts.append(_how_to_settle(row, metric))
    if by_labels:
        _check_labelled(rows, fail_inconclusive)
    if by_labels and not failures:
        _check_labels_suffice(overall, Estimator.of(both, metric, weights).pair(*codes))

    caveats = list(_caveats(table, rows))
    lacks = [
        _lack_of_items(overall, metric, baseline, candidate),
        short_of_trials(whole, codes[:1], codes[1], candidate),
    ]
    lacks = list(filter(None, lacks))
    lacks_results = bool(lacks) and max_drop is not None and not allow_missing
    if lacks_results:
        failures += [f"{lack}; {MISSING_ADVICE}." for lack in lacks]
        if table.loc[OVERALL, "verdict"] != "regression":
            table.loc[OVERALL, "verdict"] = "incomplete"
    else:
        caveats += [f"{lack}; only what both ran is compared." for lack in lacks]
    biased = sorted(subjects_that_chose(matrix.benchmark.history) & {baseline, candidate})
    if biased:
        caveats.append(
            "The change is biased, since the items were selected by the results of "
            f"{listing(biased)}. Compare them on the whole benchmark."
        )
    if by_labels:
        caveats += [CORRECTED, _UNCORRECTED]
    if not failures:
        _check_able_to_fail([row for row in rows if row.label in named_limits(max_drop)])
    scales = tuple(row.scale for row in rows)
    return Comparison(
        baseline,
        candidate,
        metric,
        max_drop,
        changes_in_own_units(table, scales),
        tuple(failures),
        tuple(caveats),
        lacks_results=lacks_results,
        _by_labels=by_labels,
        _scales=scales,
        _doubts=tuple(doubts),
        _limits=tuple(one.limit for one in rows),
        _selection=tuple(
            str(step) for step in matrix.benchmark.history if step.action not in ("build", "merge")
        ),
        _causes=causes_of(both, candidate, list(table["newly_failed"].iloc[0])),
    )


def _sure_slices(rows: list[_Slice], limits: dict[str, float]) -> set[str]:
    """Those whose difference is beyond noise, by Holm's rule within each family."""
    p = pd.Series({row.label: row.difference.p for row in rows})
    sure: set[str] = set()
    for family in families(limits):
        sure.update(p[family].index[holm(p[family].to_numpy(), ALPHA)])
    return sure


def _failure(row: _Slice, metric: str, is_sure: bool, fail_inconclusive: bool) -> str:
    """Why this row fails the gate, if it does."""
    if row.is_over and is_sure:
        return f"{row.drop(metric)}, beyond noise."
    if row.has_crashed:
        return "The candidate has only the worst result, as if its run had crashed."
    if not row.is_over:
        return ""
    if row.is_plain_drop:
        return (
            f"{row.drop(metric)}. That is sure on these groups, though they are too few to speak "
            "for others."
        )
    return f"{row.drop(metric)}, though within noise." if fail_inconclusive else ""


def _lack_of_items(overall: _Slice, metric: str, baseline: str, candidate: str) -> str:
    if not overall.pair.n_missing:
        return ""
    unit = "group" if metric == "group_accuracy" else "item"
    return f"{candidate} lacks {count(overall.pair.n_missing, unit)} that {baseline} has"


def _check_labelled(rows: list[_Slice], fail_inconclusive: bool) -> None:
    """Stop where responses that no label speaks for could hide a failure of the gate."""
    for row in rows:
        if np.isnan(row.limit) or row.moves.empty:
            continue
        if row.pair.values:
            noise = 0 if fail_inconclusive else float(row.pair.test.margin(row.alpha))
            worst = row.difference.difference - row.pair.of_labels.below
            fails_anyway = row.is_over and (fail_inconclusive or row.difference.p <= row.alpha)
            if fails_anyway or not row.has_unchecked or worst >= -max(row.limit, noise):
                continue
        raise IrtError(
            f"The gate cannot judge {quoted(row.label)}, since too many of its responses are "
            "unlike any that has a label. Label some passes and some failures of both subjects "
            f"there; {command('label')} draws them."
        )


def _check_labels_suffice(corrected: _Slice, by_grader: Pair) -> None:
    """Stop where the grader's verdicts fail the gate, and the labels are too few to clear it."""
    change, _, _, p = by_grader.difference
    if not (change < -corrected.limit and p <= ALPHA):
        return
    could_be_as_graded = corrected.difference.lower <= change
    if corrected.is_over or could_be_as_graded:
        raise IrtError(
            f"By the grader the candidate is down {corrected.scale.shown_gap(change)}, and the "
            f"labels are too few to confirm that or to clear it. Label more of both subjects' "
            f"responses; {command('label')} draws them."
        )


def _check_able_to_fail(named: list[_Slice]) -> None:
    """Stop where a limit that was set by name could not fail the gate, whatever the results."""
    for row in named:
        if not row.pair.values:
            raise IrtError(
                f"The two share no item of {quoted(row.label)}, so its limit gates nothing. Run "
                "both on it, or take that limit out."
            )
        if row.label == OVERALL and row.pair.means[0] <= 0:
            raise IrtError(
                "The baseline has only the worst result, as if its run had crashed, so no drop "
                f"could be seen. Run it again, or compare without {option('max_drop')}."
            )
        if row.is_over and row.pair.least_p > row.alpha:
            raise IrtError(
                f"The drop in {quoted(row.label)} is over the limit, but on "
                f"{count(row.pair.n_items, 'item')} not even a total failure would be sure. Add "
                f"items, or fail on any such drop with {option('fail_inconclusive', True)}."
            )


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


def _how_to_settle(one: _Slice, metric: str) -> str:
    if one.difference.p <= ALPHA:
        return (
            f"{one.drop(metric)}, over the limit and beyond noise alone, but not among "
            f"{one.n_tests:,} slices at once. To settle it, give a limit to that slice alone."
        )
    if one.by_labels:
        return f"{one.drop(metric)}, over the limit but within noise. To settle it, label more."
    noise, drop = one.pair.components, -one.difference.difference
    needed = max(noise.items_needed(drop, 0, one.n_tests), round(noise.n) + 1)
    unit = "group" if metric == "group_accuracy" else "item"
    more = f"{count(needed, unit)} like these {noise.n:,.0f}"
    if 1 < one.pair.n_groups < one.pair.n_items:
        n_groups = max(round(one.pair.n_groups * needed / noise.n), one.pair.n_groups + 1)
        more = f"{count(n_groups, 'group')} like these {one.pair.n_groups:,}"
        if one.pair.test.item_p() <= one.alpha:
            more += " or, if only these groups matter, slice by group"
    return (
        f"{one.drop(metric)}, over the limit but within noise. To settle it, run both on about "
        f"{more}."
    )


def _caveats(table: pd.DataFrame, rows: list[_Slice]) -> Iterator[str]:
    is_open = table["verdict"].isin(["inconclusive", "within noise"]).to_numpy()
    is_sure_alone = table["p"].to_numpy() <= ALPHA
    is_too_small = [bool(row.pair.values) and row.pair.least_p > row.alpha for row in rows]
    caveats = {
        "Beyond noise alone, but not among so many slices at once": is_open & is_sure_alone,
        "Too small for even a total failure to be sure": ~is_sure_alone & np.array(is_too_small),
        "The interval spans responses that are unlike any with a label": np.array(
            [row.has_unchecked for row in rows]
        ),
    }
    for caveat, applies in caveats.items():
        if applies.any():
            yield f"{caveat}: {listing(table.index[applies])}."


def subject_pair(matrix: ResponseMatrix, baseline: str, candidate: str) -> tuple[str, str]:
    """Their ids, given ids or names."""
    ids = {name: id_ for id_, name in display_names(matrix.subjects).items()}
    first, second = (ids.get(normal_id(given), normal_id(given)) for given in (baseline, candidate))
    if first == second:
        raise IrtError(
            f"The baseline and the candidate are both {quoted(first)}. Name two subjects."
        )
    return first, second
