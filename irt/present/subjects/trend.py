"""Runs over time: the frames for programs, and the tables and sentences for people.

A series is the runs of one model. A slice is a part of the items, and `overall` is all of them. A
gate is a check that passes or fails the runs. It is set where the user gave a limit, which is the
largest drop that is accepted. Its doubts are findings that are inconclusive.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from irt.data.columns.ordering import ordered
from irt.io.ids import TEXT, as_text, text_of
from irt.present import markdown
from irt.present.subjects.gates import doubts_in_words, failures_in_words, lack_in_words
from irt.present.subjects.marks import PARTIAL_SIGN, PREDICTED_SIGN
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import PERCENT, WHOLE, Unit, change_on, share_of
from irt.present.tables.units import in_own_units
from irt.subjects.gates import reasons
from irt.subjects.gates.limits import OVERALL
from irt.subjects.gates.outcome import GateOutcome, Place, Verdict
from irt.subjects.trend.analysis import TrendAnalysis
from irt.subjects.trend.changes import Estimate, MeasuredChange
from irt.text.phrases import count, listing

_CHANGE_FIELDS = [
    "series",
    "slice",
    "subject",
    "when",
    "earliest",
    "latest",
    "kind",
    "confirmed",
    "before",
    "after",
    "difference",
    "lower",
    "upper",
    "adjusted",
    "these_items_only",
    "turnover",
    "turnover_lower",
    "turnover_upper",
    "p",
    "newly_failed",
    "newly_solved",
]
_MEANINGS = {
    "drift": "A drift is a gradual change, which is spread over the runs that its row names.",
    "behaviour": (
        "In a change of behaviour, different items pass than before, though the mean may be the "
        "same. A turnover of 10% means that one item in ten went from always passing to always "
        "failing, or back."
    ),
}
_ADJUSTED = (
    f"A figure marked {PREDICTED_SIGN} is adjusted: it includes predictions for the items of its "
    "series that were not run."
)
_THESE_ITEMS_ONLY = (
    f"An interval marked {PARTIAL_SIGN} holds for these items only. Too few of them changed to "
    "show that similar items would change too."
)
_MOST_LISTED = 3  # of failures, doubts, caveats, runs or items
_MOST_SERIES_WITH_ITEMS = 3
_MOST_CHANGES_IN_MARKDOWN = 10


def runs_frame(trend: TrendAnalysis) -> pd.DataFrame:
    """Return a row for each run. Under a gate, each series' last run has its `verdict`."""
    runs = in_own_units(trend.runs, "accuracy", trend.scales[OVERALL])
    if trend.gate is None:
        return runs
    series_of_last_runs = runs["series"].drop_duplicates(keep="last")
    return runs.assign(verdict=series_of_last_runs.map(trend.gate.verdict_on_series))


def changes_frame(trend: TrendAnalysis) -> pd.DataFrame:
    """Return a row for each change.

    Under a gate, it has the `verdict` on its series and slice, if that slice has a limit.
    """
    dates = as_text(trend.runs[trend.over])
    rows = [_fields_of_change(change, dates[change.run]) for change in trend.changes]
    changes = pd.DataFrame(rows, columns=_CHANGE_FIELDS)
    if trend.gate is None:
        return changes
    verdicts = [_verdict_on(change.place, trend.gate) for change in trend.changes]
    return changes.assign(verdict=pd.array(verdicts, TEXT))


def trend_conclusion(trend: TrendAnalysis) -> str:
    """Give the outcome of any gate, then how often the runs change, then what limits that.

    If the gate failed or is in doubt, it does not add that no change was found, which would seem to
    contradict that.
    """
    gate = trend.gate
    if gate is None:
        return " ".join([_how_many_changes(trend), *_remarks(trend)])

    sentences = [*_outcome(gate), *_on_empty_last_runs(trend, gate)]
    if trend.accepted:
        sentences.append(f"As you asked, the gate starts again from {listing(trend.accepted)}.")
    if trend.changes or not (gate.failures or gate.doubts):
        sentences.append(_how_many_changes(trend))
    return " ".join([*sentences, *_remarks(trend)])


def trend_caveats(trend: TrendAnalysis) -> tuple[str, ...]:
    """Say what limits the result, in a sentence each."""
    allowed = trend.gate.allowed if trend.gate else []
    sentences = [f"{lack_in_words(lack)}." for lack in allowed]
    if trend.unsteady:
        where = f" in {listing(trend.unsteady)}" if any(trend.unsteady) else ""
        sentences.append(
            f"The runs{where} vary so much from one to the next that only a large change could "
            "be found."
        )
    return tuple(sentences)


def changes_table(trend: TrendAnalysis) -> Table:
    """Describe the changes for people."""
    dates = trend.runs[trend.over].map(text_of)

    def unit_of_figure(row: Row) -> Unit:
        return share_of(trend.scales[row["slice"]])

    def unit_of_change(row: Row) -> Unit:
        return change_on(trend.scales[row["slice"]])

    def likely_dates(row: Row) -> str:
        earliest = dates[row["earliest"]]
        latest = dates[row["latest"]]
        return str(earliest) if earliest == latest else f"{earliest} to {latest}"

    shown = _series_column(trend)
    if len(trend.scales) > 1:
        shown.append(columns.words("slice"))
    shown += [
        columns.words("when", trend.over)._replace(is_users_label=True),
        Column("earliest", "likely range", likely_dates, "words"),
        Column("kind", "kind", _kind_in_words, "words"),
        _marked(columns.figure("before", "before", unit_of_figure)),
        _marked(columns.figure("after", "after", unit_of_figure)),
        columns.figure("difference", "change", unit_of_change),
        _marked(columns.interval("difference", unit_of_change), "these_items_only", PARTIAL_SIGN),
    ]
    frame = changes_frame(trend)
    # People see the interval of the figure that the test was about.
    is_of_behaviour = frame["kind"] == "behaviour"
    listed = frame.assign(**frame[["lower", "upper"]].mask(is_of_behaviour))
    if is_of_behaviour.any():
        shown.append(columns.figure("turnover", "turnover", PERCENT))
        shown.append(columns.interval("turnover", PERCENT, ("turnover_lower", "turnover_upper")))
    notes = [meaning for kind, meaning in _MEANINGS.items() if (frame["kind"] == kind).any()]
    if frame["these_items_only"].any():
        notes.append(_THESE_ITEMS_ONLY)
    if frame["adjusted"].any():
        notes.append(_ADJUSTED)
    if trend.runs["adjusted"].any() and not frame["adjusted"].all():
        notes.append("Before and after are compared on the items that were run on both sides.")
    notes += _notes_on_moved_items(trend.changes)
    return Table("Changes", frame, shown, [trend_conclusion(trend)], notes, listed)


def runs_table(trend: TrendAnalysis) -> Table:
    """Describe the runs for people."""
    runs = runs_frame(trend)
    scale = trend.scales[OVERALL]

    def date(row: Row) -> str:
        return text_of(row[trend.over])

    shown = [
        *_series_column(trend),
        columns.words("subject", "run", "name"),
        Column(trend.over, trend.over, date, "words", is_users_label=True),
    ]
    has_adjusted = bool(runs["adjusted"].any())
    if has_adjusted:
        shown.append(columns.figure("unadjusted", scale.words.subject_mean, share_of(scale)))
    label = "on all items" if has_adjusted else scale.words.subject_mean
    shown += [
        _marked(columns.figure("accuracy", label, share_of(scale))),
        columns.interval("accuracy", share_of(scale)),
        columns.figure("n_items", "items", WHOLE),
        columns.mark("outlier", "outlier"),
    ]
    if trend.gate is not None:
        shown.append(columns.words("verdict"))
    if runs["unlinked"].any():
        shown.append(columns.mark("unlinked", "no earlier item"))
    notes = [_ADJUSTED] if has_adjusted else []
    return Table("Runs", runs, shown, [trend_conclusion(trend)], notes)


def trend_markdown(trend: TrendAnalysis) -> str:
    """Write a summary for a pull request or a chat message.

    It lists the ten latest changes of all series, the latest first.
    """
    scale = trend.scales[OVERALL]
    last_runs = trend.runs.groupby("series")["unadjusted"].tail(1)
    figures = [f"{run} at {scale.shown(figure)}" for run, figure in last_runs.items()]
    heading = _heading(trend)
    after_heading = trend_conclusion(trend).removeprefix(f"{heading}.").strip()
    paragraphs = [f"### {markdown.escape(heading)}"]
    if after_heading:
        paragraphs.append(markdown.escape(after_heading))
    paragraphs.append(markdown.escape(f"Last: {listing(figures)}."))
    if trend.changes:
        table = changes_table(trend)
        times = table.shown["subject"].map(ordered(trend.runs[trend.over]))
        in_order = table.shown.loc[times.sort_values(kind="stable").index]
        latest = in_order[::-1].head(_MOST_CHANGES_IN_MARKDOWN)
        notes = list(table.notes)
        if len(latest) < len(trend.changes):
            notes.insert(0, f"These are the latest {len(latest)} of {len(trend.changes):,}.")
        paragraphs.append(replace(table, listed=latest).to_markdown())
        paragraphs.append(markdown.escape(" ".join(notes)))
    return "\n\n".join(paragraphs) + "\n"


def _fields_of_change(change: MeasuredChange, date: str) -> dict[str, object]:
    turnover = change.turnover or Estimate(math.nan, math.nan, math.nan)
    return {
        "series": change.place.series,
        "slice": change.place.slice,
        "subject": change.run,
        "when": date,
        "earliest": change.earliest,
        "latest": change.latest,
        "kind": change.kind,
        "confirmed": change.is_confirmed,
        "before": change.size.before,
        "after": change.size.after,
        "difference": change.size.change,
        "lower": change.size.lower,
        "upper": change.size.upper,
        "adjusted": change.size.is_adjusted,
        "these_items_only": change.these_items_only,
        "turnover": turnover.value,
        "turnover_lower": turnover.lower,
        "turnover_upper": turnover.upper,
        "p": change.p,
        "newly_failed": change.moved.worse,
        "newly_solved": change.moved.better,
    }


def _marked(column: Column, field: str = "adjusted", sign: str = PREDICTED_SIGN) -> Column:
    """Put a sign before the cells of the rows in which this field is true."""

    def text(row: Row) -> str:
        return (sign if row[field] else "") + column.text(row)

    return column._replace(text=text)


def _verdict_on(place: Place, gate: GateOutcome) -> Verdict | None:
    if place.slice not in gate.limits.by_slice:
        return None
    return gate.verdict_on_slice(place.slice, place.series)


def _heading(trend: TrendAnalysis) -> str:
    """Return the opening words of the conclusion."""
    gate = trend.gate
    if gate is None:
        return _how_many_changes(trend).removesuffix(".")
    if gate.failures:
        return "Failed"
    return "Inconclusive" if gate.doubts else _passed(gate)


def _outcome(gate: GateOutcome) -> list[str]:
    doubts = doubts_in_words(gate)
    if gate.failures:
        return ["Failed.", *_first_few(failures_in_words(gate), "failure"), *doubts[:1]]
    if doubts:
        return ["Inconclusive.", *_first_few(doubts, "doubt")]
    return [f"{_passed(gate)}: the latest runs show no drop over the limit."]


def _on_empty_last_runs(trend: TrendAnalysis, gate: GateOutcome) -> list[str]:
    """Name each series' last run if it has only the worst result, unless a failure has said so.

    Such a level can be accepted like any other, and the gate then cannot fail.
    """
    already_said = {
        failure.place.series
        for failure in gate.failures
        if isinstance(failure.reason, reasons.FallToNothing | reasons.NeverSound)
    }
    last_runs = trend.runs.groupby("series").tail(1)
    empty = last_runs.index[last_runs["blank"] & ~last_runs["series"].isin(already_said)]
    if empty.empty:
        return []
    return [
        f"The latest results are the worst possible in {listing(empty, _MOST_LISTED)}, as after a "
        "crash. At that level, the gate can catch no further drop."
    ]


def _passed(gate: GateOutcome) -> str:
    if gate.limits.covers_all:
        return "Passed"
    return f"Passed in {listing(gate.limits.by_slice)} only"


def _how_many_changes(trend: TrendAnalysis) -> str:
    n_runs_with_changes = len({change.run for change in trend.changes})
    runs = count(len(trend.runs), "run")
    if n_runs_with_changes:
        how_often = "once" if n_runs_with_changes == 1 else f"{n_runs_with_changes:,} times"
        return f"The results changed {how_often} in {runs}."
    return f"No change was found in {runs}."


def _remarks(trend: TrendAnalysis) -> list[str]:
    """Give up to three caveats, and name some outliers and runs with no item of an earlier one."""
    sentences = _first_few(trend_caveats(trend), "caveat")
    unlinked = trend.runs.index[trend.runs["unlinked"]]
    if len(unlinked):
        sentences.append(
            f"No change can be seen at {listing(unlinked, _MOST_LISTED)}, since no earlier run had "
            "any of the same items."
        )
    outliers = trend.runs[trend.runs["outlier"]]
    crashed = outliers.index[outliers["blank"]]
    if len(crashed):
        sentences.append(
            f"The trend leaves out {count(len(crashed), 'run')} that probably crashed, having "
            f"solved nothing while the runs around did better: {listing(crashed, _MOST_LISTED)}."
        )
    odd = outliers.index[~outliers["blank"]]
    if len(odd):
        dips = count(len(odd), "brief dip or spike", "brief dips or spikes")
        sentences.append(f"The trend leaves out {dips}: {listing(odd, _MOST_LISTED)}.")
    return sentences


def _first_few(sentences: Sequence[str], noun: str) -> list[str]:
    """Keep the first three sentences, and say how many more of the `noun` there are."""
    kept = list(sentences[:_MOST_LISTED])
    n_more = len(sentences) - len(kept)
    if n_more:
        kept.append(f"To see {count(n_more, f'more {noun}')}, take one model or slice at a time.")
    return kept


def _series_column(trend: TrendAnalysis) -> list[Column]:
    """Return the column of the series, or nothing if the only series has no name."""
    return [columns.words("series")] if trend.runs["series"].any() else []


def _kind_in_words(row: Row) -> str:
    return str(row["kind"]) if row["confirmed"] else f"{row['kind']}, unconfirmed"


def _notes_on_moved_items(changes: list[MeasuredChange]) -> list[str]:
    """Name the items that moved at a series' last change, in the first slice that shows it.

    That is done for only the last three of the series that changed. `changes` must be in the order
    of their runs, and those at one run in the order of their slices.
    """
    last_changes: dict[str, MeasuredChange] = {}
    for change in changes:
        so_far = last_changes.get(change.place.series)
        if so_far is None or change.run != so_far.run:
            last_changes[change.place.series] = change

    notes = []
    for change in list(last_changes.values())[-_MOST_SERIES_WITH_ITEMS:]:
        where = "" if change.place.slice == OVERALL else f" in {change.place.slice}"
        moved = {"worse": change.moved.worse, "better": change.moved.better}
        for direction, items in moved.items():
            if items:
                notes.append(
                    f"Since {change.settled}, results are much {direction} on "
                    f"{count(len(items), 'item')}{where}: {listing(items, _MOST_LISTED)}."
                )
    if len(last_changes) > _MOST_SERIES_WITH_ITEMS:
        notes.append(
            f"Items are named for only {_MOST_SERIES_WITH_ITEMS} of the {len(last_changes):,} "
            "series that changed."
        )
    return notes
