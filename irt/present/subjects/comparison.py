"""A candidate against a baseline: its frame for programs, and its table and sentences for people.

Both are subjects. The table has a row for each slice, which is a part of the items, and the first
row, `overall`, is all of them. A gate is a check that passes or fails the candidate. It is set
where the user gave a limit, which is the largest drop that is accepted. Its doubts are findings
that are inconclusive. Labels are trusted verdicts on some responses, which correct the grader's.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from irt.data.scales import PASS_OR_FAIL
from irt.present import markdown
from irt.present.subjects.failures import causes_in_words, shared_cause_sentence
from irt.present.subjects.gates import doubts_in_words, failures_in_words, lack_in_words
from irt.present.subjects.marks import CORRECTED
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import Unit, change_on, share_of
from irt.present.tables.units import changes_in_own_units
from irt.subjects.comparison.analysis import ComparisonAnalysis
from irt.subjects.gates.limits import OVERALL
from irt.subjects.gates.outcome import GateOutcome
from irt.subjects.metrics import metric_name
from irt.text.phrases import count, listing

_MOST_DOUBTS = 3
_MOST_ALTERATIONS = 5
_ITEMS_IN_TERMINAL = 3
_ITEMS_IN_MARKDOWN = 20
_LONGEST_ITEM = 200  # characters, with the cause of its failure


def comparison_frame(comparison: ComparisonAnalysis) -> pd.DataFrame:
    """Return the fields that programs get, in Python and as CSV or JSON."""
    return changes_in_own_units(comparison.table, list(comparison.scales.values()))


def comparison_table(comparison: ComparisonAnalysis, is_narrow: bool = False) -> Table:
    """Describe the slices for people.

    A narrow table, for a terminal, lacks the columns that count the items lost and gained.
    """
    notes = [
        f"{heading} ({len(items):,}): {listing(items, _ITEMS_IN_TERMINAL, length=_LONGEST_ITEM)}."
        for heading, items in _moved_items(comparison).items()
        if items
    ]
    shared_cause = shared_cause_sentence(comparison.causes)
    if shared_cause:
        notes.append(shared_cause)
    return Table(
        comparison_title(comparison),
        comparison_frame(comparison),
        _columns(comparison, is_narrow),
        lead=[comparison_conclusion(comparison)],
        notes=notes,
    )


def comparison_markdown(comparison: ComparisonAnalysis) -> str:
    """Write a summary for a pull request."""
    paragraphs = [
        f"### {markdown.escape(comparison_title(comparison))}",
        markdown.escape(comparison_conclusion(comparison)),
        comparison_table(comparison).to_markdown(),
    ]
    shared_cause = shared_cause_sentence(comparison.causes)
    if shared_cause:
        paragraphs.append(markdown.escape(shared_cause))
    for heading, items in _moved_items(comparison).items():
        if items:
            named = listing(items, _ITEMS_IN_MARKDOWN, length=_LONGEST_ITEM)
            paragraphs.append(f"**{heading}:** {markdown.escape(named)}")
    if comparison.alterations:
        steps = " ".join(str(step) for step in comparison.alterations[-_MOST_ALTERATIONS:])
        paragraphs.append(f"**Of the matrix:** {markdown.escape(steps)}")
    return "\n\n".join(paragraphs) + "\n"


def comparison_title(comparison: ComparisonAnalysis) -> str:
    """Name the two subjects and the metric, after the outcome of any gate."""
    metric = metric_name(comparison.metric, comparison.scales[OVERALL])
    title = f"{comparison.candidate} against {comparison.baseline}: {metric}"
    gate = comparison.gate
    if gate is None:
        return title
    if gate.failures:
        return f"Failed: {title}"
    if gate.doubts:
        return f"Inconclusive: {title}"
    if gate.limits.covers_all:
        return f"Passed: {title}"
    return f"{_passed_in_part(gate)}: {title}"


def comparison_conclusion(comparison: ComparisonAnalysis) -> str:
    """Say which subject is better, or what the gate decided, and then give any caveats."""
    gate = comparison.gate
    sentences = _difference(comparison) if gate is None else _outcome(comparison, gate)
    if comparison.scales[OVERALL].lower_is_better:
        sentences.append("Lower is better.")
    return " ".join([*sentences, *_reach(comparison), *comparison_caveats(comparison)])


def comparison_caveats(comparison: ComparisonAnalysis) -> tuple[str, ...]:
    """Say what limits the verdicts, in a sentence each."""
    caveats = comparison.caveats
    sentences = []
    # A gate words its own doubts, which are the slices that are inconclusive.
    verdicts = comparison.table["verdict"]
    sure_only_alone = [name for name in caveats.sure_only_alone if verdicts[name] != "inconclusive"]
    if sure_only_alone:
        sentences.append(
            f"The change in {listing(sure_only_alone)} would be beyond noise by itself, but among "
            "so many slices it could be chance."
        )
    if caveats.too_small and comparison.gate:
        sentences.append(
            "There are too few items for the gate to catch even a total failure in "
            f"{listing(caveats.too_small)}."
        )
    if caveats.with_unlabelled_kinds:
        sentences.append(
            f"The interval is wide in {listing(caveats.with_unlabelled_kinds)}, since some kinds "
            "of response have no label."
        )
    for lack in caveats.lacks:
        sentences.append(
            f"{lack_in_words(lack, comparison.metric)}; only what both ran is compared."
        )
    if caveats.chose_the_items:
        sentences.append(
            "The change is biased, since the items were selected by the results of "
            f"{listing(caveats.chose_the_items)}. Compare them on the whole benchmark."
        )
    if comparison.by_labels:
        sentences.append(CORRECTED)
        sentences.append("The items lost and gained are counted and listed by the grader alone.")
    return tuple(sentences)


def _difference(comparison: ComparisonAnalysis) -> list[str]:
    """Say whether the candidate is better than the baseline."""
    change = comparison.table["difference"][OVERALL]
    verdict = comparison.table["verdict"][OVERALL]
    gap = comparison.scales[OVERALL].shown_gap(change)
    candidate = comparison.candidate
    overall = " overall" if len(comparison.table) > 1 else ""
    if verdict in ("better", "worse"):
        return [f"{candidate} is clearly {verdict} than {comparison.baseline}{overall}, by {gap}."]
    if change == 0:
        return [f"Neither is better{overall}: the two are level."]
    side = "ahead" if change > 0 else "behind"
    return [
        f"Neither is clearly better{overall}.",
        f"{candidate} is {gap} {side}, which is within noise.",
    ]


def _outcome(comparison: ComparisonAnalysis, gate: GateOutcome) -> list[str]:
    if gate.failures:
        return ["Failed.", *failures_in_words(gate, comparison.metric)]

    if gate.doubts:
        sentences = ["Inconclusive.", *doubts_in_words(gate, comparison.metric)[:_MOST_DOUBTS]]
        n_more = len(gate.doubts) - _MOST_DOUBTS
        if n_more > 0:
            sentences.append(f"The same goes for {count(n_more, 'more slice')}.")
        return sentences

    if gate.limits.covers_all:
        noun = "rise" if comparison.scales[OVERALL].lower_is_better else "drop"
        return [f"Passed: no {noun} is over {_limit_in_words(comparison, gate)}."]

    sentences = [f"{_passed_in_part(gate)}."]
    worse = comparison.table.index[comparison.table["verdict"] == "worse"]
    if len(worse):
        sentences.append(f"It is worse, beyond noise, in {listing(worse)}.")
    return sentences


def _passed_in_part(gate: GateOutcome) -> str:
    return f"Passed in {listing(gate.limits.by_slice)} only, since nothing else has a limit"


def _limit_in_words(comparison: ComparisonAnalysis, gate: GateOutcome) -> str:
    if isinstance(gate.max_drop, Mapping):
        return "its limit"
    scale = comparison.scales[OVERALL]
    limit = gate.limits.by_slice[OVERALL]
    if scale == PASS_OR_FAIL:
        return scale.shown_gap(limit)
    return f"{scale.shown_gap(limit)} ({100 * limit:g}% of the scale)"


def _reach(comparison: ComparisonAnalysis) -> list[str]:
    """Say how large a true drop the gate catches four times in five, so that a pass can be weighed.

    A gate that has failed needs no such sentence. Under labels the size is not known.
    """
    gate = comparison.gate
    if gate is None or gate.failures or comparison.by_labels:
        return []
    if OVERALL not in gate.limits.by_slice:
        return []

    scale = comparison.scales[OVERALL]
    detectable = comparison.table["detectable"][OVERALL]
    noun = "rise" if scale.lower_is_better else "drop"
    a_drop = f"an overall {noun}" if len(comparison.table) > 1 else f"a {noun}"
    if np.isnan(detectable):
        return [f"With these items, the gate cannot reliably catch {a_drop} of any size."]
    size = scale.shown_gap(detectable)
    return [f"With these items, the gate reliably catches {a_drop} of {size} or more."]


def _moved_items(comparison: ComparisonAnalysis) -> dict[str, list[str]]:
    """Return the lost items, each with its cause if known, and the gained, under their headings."""
    lost_heading, gained_heading = comparison.scales[OVERALL].move_headings
    if len({scale.move_headings for scale in comparison.scales.values()}) > 1:
        lost_heading = "Newly failed or much worse"
        gained_heading = "Newly solved or much better"
    causes = causes_in_words(comparison.causes)
    lost = [
        f"{item} ({causes[item]})" if item in causes else item
        for item in comparison.table["newly_failed"][OVERALL]
    ]
    return {lost_heading: lost, gained_heading: comparison.table["newly_solved"][OVERALL]}


def _columns(comparison: ComparisonAnalysis, is_narrow: bool) -> list[Column]:
    """Choose the columns. Each row is written on its own scale, since a suite may have several."""
    heading = str(comparison.table.index.name)
    gate = comparison.gate
    limits = gate.limits.by_slice if gate else {}

    def unit_of_figure(row: Row) -> Unit:
        return share_of(comparison.scales[row[heading]])

    def unit_of_change(row: Row) -> Unit:
        return change_on(comparison.scales[row[heading]])

    def limit(row: Row) -> str:
        return unit_of_change(row).shown(-limits.get(row[heading], np.nan))

    shown = [
        columns.words(heading, kind="name")._replace(is_users_label=True),
        columns.figure("baseline", "baseline", unit_of_figure),
        columns.figure("candidate", "candidate", unit_of_figure),
        columns.figure("difference", "change", unit_of_change),
        columns.interval("difference", unit_of_change),
    ]
    if not is_narrow:
        shown.append(_count_column("newly_failed", "lost"))
        shown.append(_count_column("newly_solved", "gained"))
    if gate and isinstance(gate.max_drop, Mapping):
        shown.append(Column("verdict", "limit", limit))
    shown.append(columns.words("verdict"))
    return shown


def _count_column(field: str, label: str) -> Column:
    return Column(field, label, lambda row: f"{len(row[field]):,}")
