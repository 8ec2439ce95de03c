"""The findings of the two gates, `compare` and `trend`, as sentences.

A gate is a check that fails if results drop by more than a limit that the user gave. `compare`
judges a pair of subjects, a candidate against a baseline. `trend` judges each series, which is the
runs of one model over time.

A finding is a place (a slice, or part, of the items, and in a trend a series), a verdict, and one
of the reasons in `irt.subjects.gates.reasons`. It is either a failure or a doubt. A doubt is
inconclusive, and fails the gate only if the user asked for that.
"""

import shlex
from typing import assert_never

from irt.data.scales import Scale
from irt.errors import option
from irt.subjects.gates import reasons
from irt.subjects.gates.limits import OVERALL
from irt.subjects.gates.outcome import Finding, GateOutcome, Place
from irt.subjects.metrics import metric_name
from irt.text.phrases import count


def finding_in_words(finding: Finding, metric: str = "accuracy") -> str:
    """Say why a gate failed, or why it is in doubt."""
    place, _, reason = finding
    if isinstance(reason, reasons.Lack):
        return f"{lack_in_words(reason, metric)}. {_remedy(reason)}"
    if isinstance(reason, reasons.PairFailure):
        return _failure_of_pair(reason, place, metric)
    if isinstance(reason, reasons.PairDoubt):
        return _doubt_of_pair(reason, place, metric)
    return _finding_on_series(reason, place)


def failures_in_words(gate: GateOutcome | None, metric: str = "accuracy") -> tuple[str, ...]:
    """Return a sentence for each failure. With no gate, there are none."""
    if gate is None:
        return ()
    return tuple(finding_in_words(failure, metric) for failure in gate.failures)


def doubts_in_words(gate: GateOutcome | None, metric: str = "accuracy") -> tuple[str, ...]:
    """Return a sentence for each doubt. With no gate, there are none."""
    if gate is None:
        return ()
    return tuple(finding_in_words(doubt, metric) for doubt in gate.doubts)


def lack_in_words(lack: reasons.Lack, metric: str = "accuracy") -> str:
    """Say what is missing, in a clause with no full stop."""
    match lack:
        case reasons.MissingItems(run, n_items, baseline):
            others = "earlier runs have" if baseline is None else f"{baseline} has"
            return f"{run} lacks {count(n_items, _unit(metric))} that {others}"
        case reasons.LostTrials(run, n_items):
            return (
                f"{run} is short of trials on {count(n_items, 'item')}, and looks too good if "
                "failures were lost or tried again"
            )
        case reasons.AbsentSeries(series, last_run):
            return f"{series} has no run since {last_run}, though others have"
    assert_never(lack)


def advice_on_history(gate: GateOutcome) -> str:
    """Say what to do about the failures of a trend. It is empty where only doubts failed it.

    The options in it are marked by `option`, so that Python and the command line can each spell
    them in their own way.
    """
    sentences = _advice_on_falls([failure.reason for failure in gate.failures])
    sentences += [sentence for failure in gate.failures for sentence in _advice(failure.reason)]
    return " ".join(dict.fromkeys(sentences))


def _advice_on_falls(all_reasons: list[reasons.Reason]) -> list[str]:
    """Say how to accept a drop. The run is named if every drop is one step, at that same run."""
    falls = [reason for reason in all_reasons if isinstance(reason, reasons.Fall)]
    if not falls:
        return []
    are_steps = all(
        isinstance(fall, reasons.FallSince) and not fall.has_several_steps for fall in falls
    )
    runs = {fall.run for fall in falls}
    accepting = f"{option('accept')} the first run at the new level"
    if are_steps and len(runs) == 1:
        accepting = option("accept", shlex.quote(runs.pop()))
    return ["If a run crashed, run it again.", f"If the drop is expected, give {accepting}."]


def _unit(metric: str) -> str:
    return "group" if metric == "group_accuracy" else "item"


def _remedy(lack: reasons.Lack) -> str:
    if isinstance(lack, reasons.AbsentSeries):
        return "Run it, or leave it out if it is retired."
    return "Finish the run."


def _failure_of_pair(reason: reasons.PairFailure, place: Place, metric: str) -> str:
    match reason:
        case reasons.SureDrop(change):
            return f"{_drop(change, place, metric)}, which is over the limit and beyond noise."
        case reasons.PlainDrop(change):
            return (
                f"{_drop(change, place, metric)}. That is sure on these groups, though they are "
                "too few to speak for others."
            )
        case reasons.UnsureDrop(change):
            return f"{_drop(change, place, metric)}, which is over the limit, though within noise."
        case reasons.CrashedCandidate():
            return "The candidate has only the worst result, as if its run had crashed."
    assert_never(reason)


def _doubt_of_pair(reason: reasons.PairDoubt, place: Place, metric: str) -> str:
    drop = _drop(reason.change, place, metric)
    match reason:
        case reasons.SureOnlyAlone(_, n_slices):
            return (
                f"{drop}, which is over the limit. Among {n_slices:,} slices, one such drop could "
                "be chance. To settle it, give a limit to that slice alone."
            )
        case reasons.NeedsLabels():
            remedy = "label more"
        case reasons.NeedsItems(_, n_items, n_needed):
            remedy = f"run both on about {count(n_needed, _unit(metric))} like these {n_items:,}"
        case reasons.NeedsGroups(_, n_groups, n_needed, is_sure_among_items):
            remedy = f"run both on about {count(n_needed, 'group')} like these {n_groups:,}"
            if is_sure_among_items:
                remedy += " or, if only these groups matter, slice by group"
        case _:
            assert_never(reason)
    return f"{drop}, which is over the limit but within noise. To settle it, {remedy}."


def _drop(change: float, place: Place, metric: str) -> str:
    """Return a clause such as `In hard, accuracy drops 4.0 points`."""
    scale = place.scale
    verb = "rises" if scale.lower_is_better else "drops"
    return f"{_opening(place)}, {metric_name(metric, scale)} {verb} {scale.shown_gap(change)}"


def _opening(place: Place) -> str:
    return "Overall" if place.slice == OVERALL else f"In {place.slice}"


def _finding_on_series(reason: reasons.SeriesReason, place: Place) -> str:
    who = f"{_opening(place)}, {place.series or 'the result'}"
    match reason:
        case reasons.FallSince() | reasons.FallToNothing() | reasons.NewLow():
            return f"{who} is {_fall(reason, place.scale)}."
        case reasons.UnsureBetweenGroups(fall):
            return (
                f"{who} is {_fall(fall, place.scale)}. That is clear on these items, but their "
                "groups differ too much to say that it would hold on others."
            )
        case reasons.PossibleFall(fall):
            return f"{who} may be {_fall(fall, place.scale)}. More runs will settle it."
        case reasons.Unsteady():
            return (
                f"{who} varies so much from one run to the next that only a large drop could be "
                "found."
            )
        case reasons.NeverSound():
            name = place.series or "The history"
            return f"{name} has only the worst result in every run, as if each had crashed."
        case reasons.FirstRun(run):
            return f"{run} is the first run of its series."
    assert_never(reason)


def _fall(fall: reasons.Fall, scale: Scale) -> str:
    """Return a phrase such as `down 4.0 points since run-7`."""
    direction = "up" if scale.lower_is_better else "down"
    size = f"{direction} {scale.shown_gap(fall.change)}"
    match fall:
        case reasons.FallSince(_, run, is_last_run, has_several_steps):
            when = f"at the last run, {run}" if is_last_run else f"since {run}"
            return f"{size} {when} in several steps" if has_several_steps else f"{size} {when}"
        case reasons.FallToNothing(_, run):
            return f"{size}, with only the worst result at the last run, {run}"
        case reasons.NewLow(_, run, worst_early_run):
            return f"{size} at the last run, {run}, against the worst early run, {worst_early_run}"
    assert_never(fall)


def _advice(reason: reasons.Reason) -> list[str]:
    accept = option("accept")
    allowing = f"To gate only on what was run, give {option('allow_missing', True)}."
    match reason:
        case reasons.NeverSound():
            return [
                f"If the runs crashed, run again. If that result is true, give {accept} its last "
                "run."
            ]
        case reasons.MissingItems():
            return [f"If the items are retired, give {accept} a run without them.", allowing]
        case reasons.LostTrials():
            return [allowing]
        case reasons.AbsentSeries(series):
            return [f"If {series} is retired, leave it out with {_leaving_out(reason)}.", allowing]
    return []


def _leaving_out(absent: reasons.AbsentSeries) -> str:
    """Return the option that leaves a series out, with its condition if one column names it."""
    if len(absent.columns) != 1:
        return option("where")
    [column] = absent.columns
    return option("where", shlex.quote(f"{column}!={absent.series}"))
