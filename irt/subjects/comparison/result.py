"""A comparison, and what it says."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt.data.scales import PASS_OR_FAIL, Scale
from irt.present import markdown
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import Unit, change_on, share_of
from irt.subjects.comparison.rules import Limits, has_passed
from irt.subjects.failures import NO_CAUSES, Causes
from irt.subjects.metrics import metric_name
from irt.text import notebook
from irt.text.phrases import count, listing

_MOVES = ("newly_failed", "newly_solved")


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare`. A gate is true if it `passed`, so it can be asserted.

    Attributes:
        table: A row for the whole and for each slice. Under a gate, `verdict` is `ok`,
            `regression`, `inconclusive`, or `incomplete` if missing results fail it. Otherwise it
            is `better`, `worse` or `within noise`.
            `p` is that of the row alone, and is under 0.05 just where its interval excludes 0.
            `detectable` is the smallest true drop that would be found four times in five. On
            scores its figures are shares of the `scale`, and `newly_failed` and `newly_solved` list
            the items that moved by a quarter of it.
        failures: Why the gate failed, a sentence each.
        caveats: What limits the verdicts, a sentence each.
        lacks_results: Whether missing items or trials are among the failures.

    >>> irt.compare(irt.simulate(10, 400), "sim-9", "sim-6").table["verdict"].item()
    'better'
    """

    baseline: str
    candidate: str
    metric: str
    max_drop: Limits
    table: pd.DataFrame
    failures: tuple[str, ...]
    caveats: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    lacks_results: bool = False
    _by_labels: bool = False
    _scales: tuple[Scale, ...] = ()  # of each row
    _doubts: tuple[str, ...] = ()  # for each inconclusive row, what would settle it
    _limits: tuple[float, ...] = ()  # of each row; NaN if it is not gated
    _selection: tuple[str, ...] = ()  # what was done to the matrix
    _causes: Causes = NO_CAUSES

    @property
    def scale(self) -> Scale:
        return self._scales[0] if self._scales else PASS_OR_FAIL

    @property
    def passed(self) -> bool:
        """Whether the gate did not fail. Without `max_drop` there is none, and this raises."""
        return has_passed(self.max_drop, self.failures)

    @property
    def conclusion(self) -> str:
        """It opens with Failed, Inconclusive or Passed, if there is a gate."""
        scale, total = self.scale, self.table.iloc[0]
        if self.max_drop is None:
            way = "higher" if scale.changes(total["difference"]) >= 0 else "lower"
            gap = scale.shown_gap(total["difference"])
            outcome = [
                f"Overall, {self.candidate} is {gap} {way}: {total['verdict']}. No gate was set."
            ]
        elif self.failures:
            outcome = ["Failed.", *self.failures]
        elif self._doubts:
            rest = f"So it is for {count(len(self._doubts) - 3, 'more slice')}."
            outcome = ["Inconclusive.", *self._doubts[:3], *[rest] * (len(self._doubts) > 3)]
        else:
            limit = "its limit"
            if not isinstance(self.max_drop, Mapping):
                share = f" ({100 * self.max_drop:g}% of the scale)" * (scale != PASS_OR_FAIL)
                limit = scale.shown_gap(self.max_drop) + share
            outcome = [f"Passed: no {'rise' if scale.lower_is_better else 'drop'} is over {limit}."]
            if len(gated := self.table.index[np.isfinite(self._limits)]) < len(self._limits):
                outcome = [f"Passed in {listing(gated)} only, since nothing else has a limit."]
                if len(worse := self.table.index[self.table["verdict"] == "worse"]):
                    outcome.append(f"It is worse, beyond noise, in {listing(worse)}.")
        direction = ["Lower is better."] * scale.lower_is_better
        return " ".join([*outcome, *direction, *self._reach(), *self.caveats])

    def to_markdown(self) -> str:
        """A summary for a pull request."""
        table = table_of(self)
        moved = (
            f"**{heading}:** {markdown.escape(listing(items, 20, length=200))}"
            for heading, items in self._moved().items()
            if items
        )
        parts = (
            f"### {markdown.escape(table.title)}",
            markdown.escape(self.conclusion),
            table.to_markdown(),
            markdown.escape(self._causes.summary),
        )
        done = markdown.escape(" ".join(self._selection[-5:]))
        return (
            "\n\n".join(filter(None, [*parts, *moved, done and f"**Of the matrix:** {done}"]))
            + "\n"
        )

    def __bool__(self) -> bool:
        return self.passed

    def _repr_html_(self) -> str:
        counts = {name: self.table[name].map(len) for name in _MOVES}
        lines = [self.conclusion, *self.notices]
        return notebook.summary(table_of(self).title, lines, self.table.assign(**counts))

    def __repr__(self) -> str:
        return f"<Comparison of {self.candidate} against {self.baseline}. {self.conclusion}>"

    def _moved(self) -> dict[str, list[str]]:
        headings = self.scale.move_headings
        if len({scale.move_headings for scale in self._scales}) > 1:
            headings = "Newly failed or much worse", "Newly solved or much better"
        failed, solved = self.table.iloc[0][list(_MOVES)]
        why = self._causes.by_item
        failed = [f"{item} ({why[item]})" if item in why else item for item in failed]
        return dict(zip(headings, (failed, solved), strict=True))

    def _reach(self) -> Iterator[str]:
        if self._by_labels:
            return
        smallest, has_slices = self.table.iloc[0].get("detectable", np.nan), len(self.table) > 1
        found = "fail the gate" if np.isfinite(self._limits[:1]).any() else "be found"
        found += " in the first row" * has_slices + " four times in five."
        if np.isnan(smallest) and self.failures:  # It would seem to deny the verdict.
            return
        if np.isnan(smallest):
            yield f"Overall, no loss is large enough to {found}"
        else:
            yield f"Overall, it takes a true loss of {self.scale.shown_gap(smallest)} to {found}"
        if has_slices:
            yield "Another row may show a smaller one."


def table_of(result: Comparison, is_narrow: bool = False) -> Table:
    """A narrow one, for a terminal, does not count the items that moved in each slice."""
    label = str(result.table.index.name)
    scales = dict(zip(result.table.index, result._scales, strict=False))

    def level(row: Row) -> Unit:
        return share_of(scales.get(row[label], PASS_OR_FAIL))

    def change(row: Row) -> Unit:
        return change_on(scales.get(row[label], PASS_OR_FAIL))

    def limit(row: Row) -> str:
        value = dict(zip(scales, result._limits, strict=True))[row[label]]
        return change(row).shown(-value)

    counts = [
        Column("newly_failed", "lost", lambda row: f"{len(row['newly_failed']):,}"),
        Column("newly_solved", "gained", lambda row: f"{len(row['newly_solved']):,}"),
    ]
    shown = [
        columns.words(label, kind="name")._replace(is_users_label=True),
        columns.figure("baseline", "baseline", level),
        columns.figure("candidate", "candidate", level),
        columns.figure("difference", "change", change),
        columns.interval("difference", change),
        *([] if is_narrow else counts),
        *[Column("verdict", "limit", limit)] * isinstance(result.max_drop, Mapping),
        columns.words("verdict"),
    ]
    title = (
        f"{result.candidate} against {result.baseline}: {metric_name(result.metric, result.scale)}"
    )
    if result.max_drop is not None:
        title = f"{re.split('[.:]', result.conclusion)[0]}: {title}"
    moved = [
        f"{heading} ({len(ids):,}): {listing(ids, 3, length=200)}."
        for heading, ids in result._moved().items()
    ]
    return Table(
        title,
        result.table,
        shown,
        [result.conclusion],
        [*moved, *filter(None, [result._causes.summary])],
    )
