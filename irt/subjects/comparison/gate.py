"""The release gate: does the candidate fail against the baseline?

Each slice (all of the items, or a part of them) may have a limit, which is the largest drop that is
accepted. A drop is sure if the paired test finds it significant at 5%, after Holm's rule over its
family of slices (see `Limits.families`). `gates.rules` defines a crash and a plain drop, which fail
the gate without being sure. Where a limit that the user named could not have failed the gate, it
does not pass, but stops with an error that says what to do.

Labels are trusted verdicts on some of the responses. Where the user gives them, they correct the
automatic grader, and the gate also stops if they are too few to be relied on.
"""

from irt.errors import IrtError, command, option
from irt.stats.multiplicity import ALPHA
from irt.subjects.comparison.paired_slice import PairedSlice, sure_slices
from irt.subjects.gates import reasons
from irt.subjects.gates.limits import OVERALL, GateOptions, Limits
from irt.subjects.gates.outcome import Finding, GateOutcome
from irt.subjects.gates.rules import is_crash, is_plain_drop
from irt.text.phrases import count, quoted


def judge_comparison(
    slices: list[PairedSlice],
    limits: Limits,
    options: GateOptions,
    by_grader: PairedSlice | None,
) -> GateOutcome:
    """Decide the gate. It fails on a regression in any slice, and on missing results.

    A drop over the limit that is no regression is inconclusive. The `options` may make that fail
    too, and may allow missing results. `slices` has `overall` first. Where labels corrected the
    grader, `by_grader` is `overall` without that correction.
    """
    overall = slices[0]
    sure = sure_slices(slices, limits)
    failures = []
    doubts = []
    for paired in slices:
        regression = _regression(paired, is_sure=paired.label in sure)
        if regression is not None:
            failures.append(Finding(paired.place, "regression", regression))
        elif paired.is_over_limit and options.fail_inconclusive:
            reason = reasons.UnsureDrop(paired.change)
            failures.append(Finding(paired.place, "inconclusive", reason))
        elif paired.is_over_limit:
            doubts.append(Finding(paired.place, "inconclusive", _what_would_settle(paired)))

    if by_grader is not None:
        for paired in slices:
            _check_labels_cover(paired, options.fail_inconclusive)
        if not failures:
            _check_labels_clear_the_grader(overall, by_grader)
    allowed = []
    if options.allow_missing:
        allowed = overall.lacks
    else:
        failures += [Finding(overall.place, "incomplete", lack) for lack in overall.lacks]
    if not failures:
        for paired in slices:
            if paired.label in limits.named:
                _check_able_to_fail(paired)
    return GateOutcome(options.max_drop, limits, failures, doubts, allowed)


def _regression(paired: PairedSlice, is_sure: bool) -> reasons.PairFailure | None:
    """Say why a slice has regressed: by a crash, or by a drop over the limit, sure or plain."""
    if paired.is_over_limit and is_sure:
        return reasons.SureDrop(paired.change)
    if _has_crashed(paired):
        return reasons.CrashedCandidate()
    _, after = paired.means
    pair = paired.pair
    if paired.is_over_limit and is_plain_drop(pair.changes, pair.test, after, paired.alpha):
        return reasons.PlainDrop(paired.change)
    return None


def _has_crashed(paired: PairedSlice) -> bool:
    """Say whether the candidate has only the worst result, as if its run had crashed.

    Only `overall` can crash, since a small slice often has only the worst result by luck, and only
    if it has a limit. The drop must be over that, and beyond luck by `is_crash`. Neither is asked
    if the baseline too has only the worst result.
    """
    if paired.label != OVERALL or paired.limit is None:
        return False
    before, after = paired.means
    if before <= 0:  # One outage may have hit both runs.
        return bool(after <= 0)
    return paired.is_over_limit and is_crash(after, expected_passes=before * paired.pair.n_items)


def _what_would_settle(paired: PairedSlice) -> reasons.PairDoubt:
    """Say what would settle an inconclusive drop: fewer slices, or more labels, items or groups.

    The number of items or groups is that which gives 80% power, were the observed drop true, and is
    at least one more than there are.
    """
    pair = paired.pair
    if paired.difference.p <= ALPHA:
        return reasons.SureOnlyAlone(paired.change, n_slices=paired.n_tests)
    if paired.by_labels:
        return reasons.NeedsLabels(paired.change)

    items_needed = pair.components.items_needed(-paired.change, n_tests=paired.n_tests)
    items_needed = max(items_needed, pair.n_items + 1)
    if not 1 < pair.n_groups < pair.n_items:
        return reasons.NeedsItems(paired.change, pair.n_items, items_needed)
    groups_needed = max(round(pair.n_groups * items_needed / pair.n_items), pair.n_groups + 1)
    is_sure_among_items = pair.test.item_p() <= paired.alpha
    return reasons.NeedsGroups(paired.change, pair.n_groups, groups_needed, is_sure_among_items)


def _check_labels_cover(paired: PairedSlice, fail_inconclusive: bool) -> None:
    """Stop where responses that no label speaks for could hide a failure of the gate."""
    if paired.limit is None or not paired.moved.n_shared:
        return
    if paired.is_empty or _could_hide_a_failure(paired, paired.limit, fail_inconclusive):
        raise IrtError(
            f"The gate cannot judge {quoted(paired.label)}, since too many of its responses are "
            "unlike any that has a label. Label some passes and some failures of both subjects "
            f"there; {command('label')} draws them."
        )


def _could_hide_a_failure(paired: PairedSlice, limit: float, fail_inconclusive: bool) -> bool:
    """Say whether a slice that does not fail might, if its unchecked responses were labelled.

    Those are the responses unlike any that has a label. The worst case is that the candidate's are
    all truly failures, and the baseline's all passes. The slice might fail if its drop would then
    be over the limit and, unless inconclusive drops fail, over the paired test's margin too.
    """
    fails_anyway = paired.is_over_limit and (
        fail_inconclusive or paired.difference.p <= paired.alpha
    )
    if fails_anyway or not paired.has_unlabelled_kinds:
        return False
    noise = 0 if fail_inconclusive else float(paired.pair.test.margin(paired.alpha))
    worst_change = paired.change - paired.pair.of_labels.below
    return bool(worst_change < -max(limit, noise))


def _check_labels_clear_the_grader(corrected: PairedSlice, by_grader: PairedSlice) -> None:
    """Stop where the grader's verdicts fail the gate, and the labels are too few to clear it.

    They clear it if the corrected drop is within the limit, and its whole 95% interval lies above
    the difference by the grader.
    """
    graded = by_grader.difference
    fails_as_graded = by_grader.is_over_limit and graded.p <= ALPHA
    could_be_as_graded = corrected.difference.lower <= graded.difference
    if fails_as_graded and (corrected.is_over_limit or could_be_as_graded):
        gap = corrected.place.scale.shown_gap(graded.difference)
        raise IrtError(
            f"By the grader the candidate is down {gap}, and the labels are too few to confirm "
            f"that or to clear it. Label more of both subjects' responses; {command('label')} "
            "draws them."
        )


def _check_able_to_fail(paired: PairedSlice) -> None:
    """Stop where a limit that the user named could not fail the gate, whatever the results.

    That is so if the slice is empty, or is `overall` with a baseline that has only the worst
    result. A slice too small for any drop to be sure stops the gate only if its drop is over the
    limit.
    """
    if paired.is_empty:
        raise IrtError(
            f"The two share no item of {quoted(paired.label)}, so its limit gates nothing. Run "
            "both on it, or take that limit out."
        )
    before, _ = paired.means
    if paired.label == OVERALL and before <= 0:
        raise IrtError(
            "The baseline has only the worst result, as if its run had crashed, so no drop "
            f"could be seen. Run it again, or compare without {option('max_drop')}."
        )
    if paired.is_over_limit and paired.is_too_small:
        raise IrtError(
            f"The drop in {quoted(paired.label)} is over the limit, but on "
            f"{count(paired.pair.n_items, 'item')} not even a total failure would be sure. Add "
            f"items, or fail on any such drop with {option('fail_inconclusive', True)}."
        )
