"""A trend, and what it says."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from irt.data.scales import Scale
from irt.errors import Notice
from irt.io.labels import text_of
from irt.present import markdown
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import WHOLE, Unit, change_on, share_of
from irt.present.tables.table import rows_of
from irt.subjects.comparison.rules import OVERALL, Limits, has_passed
from irt.text import notebook
from irt.text.phrases import count, listing

CHANGE_COLUMNS = [
    *("series", "slice", "subject", "when", "earliest", "latest", "kind", "confirmed"),
    *("before", "after", "difference", "lower", "upper", "p", "newly_failed", "newly_solved"),
]
_MOST_IN_SUMMARY = 10
_MOST_WITH_ITEMS = 3


@dataclass(frozen=True, eq=False)
class Trend:
    """The result of `trend`. A gate is true if it `passed`, so it can be asserted.

    Attributes:
        table: A row for each run, in order. `accuracy` and its interval are on all of the series'
            items, and `unadjusted` on the run's own. An `outlier` is a bad run, and is passed over.
            No change can be seen at one that is `unlinked`, having no item of an earlier run.
            Under a gate, each series' last run has a `verdict`, as in a `Comparison`.
        changes: A row for each change in each series and slice. `subject` is the first run after
            it, which may be any from `earliest` to `latest`. Its `kind` is `step`, `drift` (over
            those runs) or `behaviour` (the level stayed). One at the last run is not `confirmed`.
            Under a gate, `verdict` is that on its series and slice at the last run.
        failures: Why the gate failed, a sentence each.
        doubts: Why it may have missed a drop.
        caveats: What else limits the result, such as missing items that were allowed.
        within: The columns that tell the series apart.

    >>> irt.trend(irt.simulate(2, 400), over="true_ability", max_drop=0.02).passed
    True
    """

    table: pd.DataFrame
    changes: pd.DataFrame
    over: str
    max_drop: Limits
    failures: tuple[str, ...]
    doubts: tuple[str, ...]
    notices: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    _scales: Mapping[str, Scale] = field(default_factory=dict)  # by slice
    _gated: tuple[str, ...] = ()
    _advice: tuple[str, ...] = ()  # with its options not yet spelt

    @property
    def passed(self) -> bool:
        """Whether the gate did not fail. Without `max_drop` there is none, and this raises."""
        return has_passed(self.max_drop, self.failures)

    @property
    def conclusion(self) -> str:
        """It opens with Failed, Inconclusive or Passed, if there is a gate."""
        n_places = self.changes["subject"].nunique()
        found = f"It changes at {n_places:,} of" if n_places else "No change was found in"
        found += f" {count(len(self.table), 'run')}."
        if not n_places and (self.failures or self.doubts):
            found = ""  # It would seem to deny the gate's verdict.
        if self.max_drop is None:
            outcome = [found, "No gate was set."]
        elif self.failures:
            more = _more(self.failures, "failure")
            outcome = ["Failed.", *self.failures[:3], more, *self.doubts[:1], found]
        elif self.doubts:
            outcome = ["Inconclusive.", *self.doubts[:3], _more(self.doubts, "doubt"), found]
        else:
            only = f" in {listing(self._gated)} only" * (len(self._gated) < len(self._scales))
            outcome = [f"Passed{only}: no loss over the limit is in force.", found]
        outcome += [*self.caveats[:3], _more(self.caveats, "caveat")]
        unlinked = self.table.index[self.table["unlinked"]]
        if len(unlinked):
            outcome.append(
                f"No change can be seen at {listing(unlinked, 3)}, with no item of an earlier run."
            )
        if len(bad := self.table.index[self.table["outlier"]]):
            outcome.append(f"Passed over as single bad or odd runs: {listing(bad, 3)}.")
        return " ".join(filter(None, outcome))

    def to_markdown(self) -> str:
        """A summary for a pull request or a chat message, with the latest changes."""
        table, last = changes_table(self), self.table.groupby("series").tail(1)
        scale, latest = self._scales[OVERALL], self.changes[::-1][:_MOST_IN_SUMMARY]
        opening = re.split("[.:]", self.conclusion)[0]
        now = (f"{id_} at {scale.shown(value)}" for id_, value in last["accuracy"].items())
        parts = [
            f"### {markdown.escape(opening)}",
            markdown.escape(self.conclusion),
            markdown.escape(f"Last: {listing(now)}."),
        ]
        if len(latest):
            cut = f"These are the latest {len(latest)} of {len(self.changes):,}." * (
                len(latest) < len(self.changes)
            )
            parts += [
                replace(table, listed=latest).to_markdown(),
                markdown.escape(" ".join([cut, *table.notes])),
            ]
        return "\n\n".join(parts) + "\n"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Trend over {self.over}. {self.conclusion}>"

    def _repr_html_(self) -> str:
        counts = {name: self.changes[name].map(len) for name in CHANGE_COLUMNS[-2:]}
        return notebook.summary(
            f"Trend over {self.over}",
            [self.conclusion, *self.notices],
            self.changes.assign(**counts),
        )


def _more(sentences: tuple[str, ...], noun: str) -> str:
    n = len(sentences) - 3
    return f"Not listed: {count(n, f'more {noun}')}." * (n > 0)


def advice_on(result: Trend) -> Notice:
    """What to do about a gate's failures. It is empty where only doubts failed it."""
    return Notice(" ".join(result._advice))


def changes_table(result: Trend) -> Table:
    changes, when = result.changes, result.table[result.over].map(text_of)

    def level(row: Row) -> Unit:
        return share_of(result._scales[row["slice"]])

    def change(row: Row) -> Unit:
        return change_on(result._scales[row["slice"]])

    def between(row: Row) -> str:
        return " to ".join(dict.fromkeys(when[[row["earliest"], row["latest"]]]))

    shown = [
        *[columns.words("series")] * bool(result.table["series"].any()),
        *[columns.words("slice")] * (len(result._scales) > 1),
        columns.words("when", result.over)._replace(is_users_label=True),
        Column("earliest", "may lie in", between, "words"),
        Column(
            "kind",
            "kind",
            lambda row: row["kind"] + ", unconfirmed" * (not row["confirmed"]),
            "words",
        ),
        columns.figure("before", "before", level),
        columns.figure("after", "after", level),
        columns.figure("difference", "change", change),
        columns.interval("difference", change),
    ]
    meanings = {
        "drift": "A drift is spread over those runs.",
        "behaviour": "In a change of behaviour, other items pass; the level may be the same.",
    }
    notes = [words for kind, words in meanings.items() if kind in set(changes["kind"])]
    return Table("Changes", changes, shown, [result.conclusion], [*notes, *_moved_items(result)])


def _moved_items(result: Trend) -> Iterator[str]:
    """At each series' last change, in the first slice that shows it."""
    changes = result.changes
    is_last = changes["subject"] == changes.groupby("series")["subject"].transform("last")
    last = changes[is_last].drop_duplicates("series")
    for row in rows_of(last[-_MOST_WITH_ITEMS:]):
        where = f" in {row['slice']}" * (row["slice"] != OVERALL)
        since = f"from {row['latest' if row['kind'] == 'drift' else 'subject']} on"
        headings = result._scales[row["slice"]].move_headings
        for heading, ids in zip(headings, (row["newly_failed"], row["newly_solved"]), strict=True):
            if ids:
                yield f"{heading}{where}, on average {since} ({len(ids):,}): {listing(ids, 3)}."
    if len(last) > _MOST_WITH_ITEMS:
        yield f"Items are named for {_MOST_WITH_ITEMS} of the {len(last):,} series that changed."


def runs_table(result: Trend) -> Table:
    runs, scale = result.table, result._scales[OVERALL]
    shown = [
        *[columns.words("series")] * bool(runs["series"].any()),
        columns.words("subject", "run", "name"),
        Column(
            result.over,
            result.over,
            lambda row: text_of(row[result.over]),
            "words",
            is_users_label=True,
        ),
        columns.figure("accuracy", scale.words.subject_mean, share_of(scale)),
        columns.interval("accuracy", share_of(scale)),
        columns.figure("n_items", "items", WHOLE),
        columns.mark("outlier", "outlier"),
    ]
    if "verdict" in runs:
        shown.append(columns.words("verdict"))
    if runs["unlinked"].any():
        shown.append(columns.mark("unlinked", "no earlier item"))
    note = "Where items came and went, each figure is adjusted to all of its series' items."
    return Table(
        "Runs",
        runs,
        shown,
        [result.conclusion],
        [note] * (not np.allclose(runs["accuracy"], runs["unadjusted"])),
    )
