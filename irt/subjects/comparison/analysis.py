"""Comparing a candidate with a baseline, overall and slice by slice. `irt.compare` calls this.

A subject is a model, or one run of it. A slice is a part of the items, such as a tier or one
benchmark of a suite, and all of the items are the slice `overall`.

If the user sets a limit on drops, there is a gate, which passes or fails the candidate. Labels are
trusted verdicts on some of the responses, by which an automatic grader is corrected.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import GROUP
from irt.data.columns.naming import display_names
from irt.data.history import Step, subjects_that_chose
from irt.data.operations.conditions import Condition
from irt.data.scales import Scale
from irt.data.suite import Weights, checked_weights
from irt.errors import IrtError, without_notices
from irt.io.ids import normal_id
from irt.stats.multiplicity import ALPHA
from irt.subjects.comparison.gate import judge_comparison
from irt.subjects.comparison.paired_slice import PairedSlice, Pairing, paired_slice, sure_slices
from irt.subjects.failures.on_items import Causes, causes_of
from irt.subjects.gates.limits import OVERALL, GateOptions, Limits, limits_of
from irt.subjects.gates.outcome import GateOutcome
from irt.subjects.gates.reasons import Lack
from irt.subjects.labels import Labels, with_labels
from irt.subjects.metrics import check_metric
from irt.subjects.slices import gated_slices, heading_for
from irt.text.phrases import quoted


@dataclass(frozen=True, eq=False)
class Caveats:
    """What limits the verdicts of a comparison. The first three list slices.

    Attributes:
        sure_only_alone: Those with p <= 0.05 that are not significant among so many slices.
        too_small: Those with so few items that not even a total failure would be significant.
        with_unlabelled_kinds: Those with responses that are unlike any that has a label.
        lacks: The candidate's missing results, where they fail no gate.
        chose_the_items: Either subject, if the items were selected by its results.
    """

    sure_only_alone: list[str]
    too_small: list[str]
    with_unlabelled_kinds: list[str]
    lacks: list[Lack]
    chose_the_items: list[str]


@dataclass(frozen=True, eq=False)
class ComparisonAnalysis:
    """A candidate against a baseline.

    Attributes:
        baseline: The id of the subject that is compared against.
        candidate: The id of the new subject.
        metric: What is compared, such as `accuracy`.
        by_labels: Whether labels corrected the grader.
        table: A row for each slice, with `overall` first. It has the two figures, their
            `difference` with its interval and `p`, counts of the items, lists of those that moved,
            the least `detectable` drop, and the `verdict`. Figures are shares of the scale, from 0
            for the worst result to 1 for the best.
        scales: The scale of each slice.
        gate: The gate's decision, or None if no limit was set.
        caveats: What limits the verdicts.
        causes: Why the candidate fails the items that it newly fails.
        alterations: The steps of the matrix's history, such as a selection, but no build or merge.
    """

    baseline: str
    candidate: str
    metric: str
    by_labels: bool
    table: pd.DataFrame
    scales: dict[str, Scale]
    gate: GateOutcome | None
    caveats: Caveats
    causes: Causes
    alterations: list[Step]


def compare_subjects(
    matrix: ResponseMatrix,
    baseline: str,
    candidate: str,
    *,
    metric: str,
    by: str | Sequence[str] | None,
    weight: Weights,
    labels: Labels,
    options: GateOptions,
) -> ComparisonAnalysis:
    """Take the paired difference on each slice, and judge the differences if there is a gate."""
    baseline, candidate = subject_pair(matrix, baseline, candidate)
    either = Condition([baseline, candidate])  # A mistyped id must not be read as a comparison.
    pair_matrix = with_labels(matrix, labels, metric).where(subject=either)
    check_metric(pair_matrix, metric)
    weights = checked_weights(pair_matrix.benchmark, weight)
    parts, sliced_by = gated_slices(pair_matrix, by, weights, OVERALL)
    limits = limits_of(options.max_drop, list(parts))
    pairing = Pairing(baseline, candidate, metric, weights, by_labels=labels is not None)

    slices = _paired_slices(pairing, parts, limits)
    overall = slices[0]
    table = _figures(slices, heading_for(sliced_by), has_groups=GROUP in matrix.items)

    gate = None
    if options.is_set:
        by_grader = _without_labels(pairing, pair_matrix, limits)
        gate = judge_comparison(slices, limits, options, by_grader)
    sure = sure_slices(slices, limits)
    table["verdict"] = [_verdict(paired, paired.label in sure, gate) for paired in slices]

    history = matrix.benchmark.history
    return ComparisonAnalysis(
        baseline=baseline,
        candidate=candidate,
        metric=metric,
        by_labels=pairing.by_labels,
        table=table,
        scales={paired.label: paired.place.scale for paired in slices},
        gate=gate,
        caveats=_caveats(
            slices,
            table["verdict"],
            lacks=gate.allowed if gate else overall.lacks,
            chose_the_items=sorted(subjects_that_chose(history) & {baseline, candidate}),
        ),
        causes=causes_of(pair_matrix, candidate, overall.moved.worse),
        alterations=[step for step in history if step.action not in ("build", "merge")],
    )


def subject_pair(matrix: ResponseMatrix, baseline: str, candidate: str) -> tuple[str, str]:
    """Return the ids of two different subjects, each of which is given by its id or its name."""
    id_of_name = {name: id_ for id_, name in display_names(matrix.subjects).items()}
    baseline = normal_id(baseline)
    candidate = normal_id(candidate)
    baseline = id_of_name.get(baseline, baseline)
    candidate = id_of_name.get(candidate, candidate)
    if baseline == candidate:
        raise IrtError(
            f"The baseline and the candidate are both {quoted(baseline)}. Name two subjects."
        )
    return baseline, candidate


def _paired_slices(
    pairing: Pairing, parts: dict[str, ResponseMatrix], limits: Limits
) -> list[PairedSlice]:
    """Pair the two subjects on each slice, with `overall` first."""
    overall = paired_slice(pairing, OVERALL, parts[OVERALL], limits)
    if overall.is_empty:
        advice = " Label some responses of each." if pairing.by_labels else ""
        raise IrtError(
            f"{pairing.baseline} and {pairing.candidate} have no item with a value of "
            f"{pairing.metric} in common.{advice}"
        )
    with without_notices():  # They would repeat those on all of the items.
        others = [paired_slice(pairing, label, parts[label], limits) for label in limits.slices[1:]]
    return [overall, *others]


def _without_labels(pairing: Pairing, matrix: ResponseMatrix, limits: Limits) -> PairedSlice | None:
    """Pair the two on all of the items as the grader has them, if labels corrected it."""
    if not pairing.by_labels:
        return None
    return paired_slice(replace(pairing, by_labels=False), OVERALL, matrix, limits)


def _figures(slices: list[PairedSlice], heading: str, has_groups: bool) -> pd.DataFrame:
    """Tabulate all but the verdicts. `heading` names the index, which has the slices' labels."""
    labels = pd.Index([paired.label for paired in slices], name=heading)
    table = pd.DataFrame([_row(paired) for paired in slices], labels)
    if not has_groups:
        del table["n_groups"]
    if heading in (*table.columns, "verdict"):
        raise IrtError(
            f"The comparison has its own column {quoted(heading)}. Rename the items' column."
        )
    return table


def _row(paired: PairedSlice) -> dict[str, object]:
    baseline, candidate = paired.means
    return {
        "baseline": baseline,
        "candidate": candidate,
        "difference": paired.change,
        "lower": paired.difference.lower,
        "upper": paired.difference.upper,
        "p": paired.difference.p,
        "n_items": paired.moved.n_shared,
        "n_groups": paired.pair.n_groups,
        "n_missing": paired.pair.n_missing,
        "newly_failed": paired.moved.worse,
        "newly_solved": paired.moved.better,
        "detectable": paired.detectable_drop(),
    }


def _verdict(paired: PairedSlice, is_sure: bool, gate: GateOutcome | None) -> str:
    """Give the gate's verdict on a slice that has a limit, and otherwise say which way it went.

    A change that is not sure is "within noise". The gate's "incomplete" holds even with no limit.
    """
    if paired.is_empty:
        return "no shared items"
    if gate is not None:
        verdict = gate.verdict_on_slice(paired.label)
        # Missing results make `overall` incomplete, even where it has no limit.
        if paired.limit is not None or verdict == "incomplete":
            return verdict
    if not is_sure:
        return "within noise"
    return "worse" if paired.change < 0 else "better"


def _caveats(
    slices: list[PairedSlice],
    verdicts: "pd.Series[str]",
    lacks: list[Lack],
    chose_the_items: list[str],
) -> Caveats:
    sure_only_alone = []
    too_small = []
    for paired in slices:
        is_sure_alone = paired.difference.p <= ALPHA
        if is_sure_alone and verdicts[paired.label] in ("inconclusive", "within noise"):
            sure_only_alone.append(paired.label)
        if not is_sure_alone and paired.is_too_small:
            too_small.append(paired.label)
    with_unlabelled_kinds = [paired.label for paired in slices if paired.has_unlabelled_kinds]
    return Caveats(sure_only_alone, too_small, with_unlabelled_kinds, lacks, chose_the_items)
