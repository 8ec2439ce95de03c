"""The table of a paper: a row for each subject, and a column for each slice and metric.

A slice is a part of the items that is ranked on its own, such as a tier of difficulty.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data.columns import TIER
from irt.data.suite import named_benchmarks
from irt.errors import IrtError, option
from irt.io.ids import text_of
from irt.present.subjects import marks
from irt.present.subjects.ranking_columns import marked_figure, unit_of
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import BEST, TIED
from irt.subjects.metrics import metric_name, scale_of_metric
from irt.subjects.ranking import Ranking
from irt.subjects.ranking.result import as_ordered_by
from irt.subjects.slices import labels_in_order
from irt.text.phrases import listing, quoted, tier_name

# If over this share of the subjects may be the best, a column tells nothing. A note says so,
# unless there are only one or two subjects.
_NEARLY_ALL = 0.9


class _Part(NamedTuple):
    """Some of the table: fields by subject, and the columns in which people see them."""

    fields: pd.DataFrame
    shown: list[Column]


def wide_table(
    rankings: Sequence[Ranking], about: Sequence[str] = (), has_intervals: bool = False
) -> Table:
    """Put rankings side by side, slice by slice, in the order of the first.

    `about` names columns of the subjects to show. If they tell all subjects apart, they take the
    place of the subjects' names.

    Intervals are shown if `has_intervals`. They are also shown where trusted labels correct the
    grader but some kind of response has none, since only they show how far off a figure may be.
    """
    first = rankings[0]
    order = first.order
    has_intervals = has_intervals or first.has_unchecked

    parts = [_about_subjects(first, about)]
    for label in dict.fromkeys(label for ranking in rankings for label in ranking.slices):
        for ranking in rankings:
            if label in ranking.slices:
                parts.append(_of_slice(ranking, label, has_intervals))
    if "chose_items" in first.frame:
        parts.append(_Part(first.frame[["chose_items"]].groupby(level=0).any(), shown=[]))

    frame = pd.concat([part.fields.reindex(order) for part in parts], axis=1)
    _check_distinct(frame.columns)
    shown = [column for part in parts for column in part.shown]
    return Table("Results", frame, shown, notes=list(_notes(rankings, frame)), shrinks=True)


def _about_subjects(ranking: Ranking, about: Sequence[str]) -> _Part:
    subjects = ranking.matrix.subjects
    unknown = [name for name in about if name not in subjects]
    if unknown:
        raise IrtError(
            f"The subjects have no column {listing(map(quoted, unknown), last='or')} for "
            f"{option('show')}. They have {listing(subjects.columns, 12)}."
        )
    fields = subjects.loc[ranking.order, list(dict.fromkeys(about))]
    shown = [
        Column(name, name, partial(_users_value, field=name), "words", is_users_label=True)
        for name in fields.columns
    ]
    if not about or fields.duplicated().any():
        shown.insert(0, columns.subject(ranking.names))
    return _Part(fields, shown)


def _users_value(row: Row, field: str) -> str:
    return "" if pd.isna(row[field]) else text_of(row[field])


def _of_slice(ranking: Ranking, label: str, has_intervals: bool) -> _Part:
    """Return one metric on one slice, in fields named such as "tier 1 accuracy lower".

    A subject is marked `BEST` if its rank is 1, and otherwise `TIED` if its best possible rank is.
    """
    ranked = ranking.slices[label]
    rows, metric = as_ordered_by(ranked.frame, ranking.metric)
    heading = _heading_of_slice(ranking, label)
    field = f"{heading} {metric}".strip()

    ranks = rows[["rank", "rank_best"]].astype(float)
    fields = {
        field: rows[metric],
        f"{field} lower": rows["lower"],
        f"{field} upper": rows["upper"],
        f"{field} mark": np.select([ranks["rank"] == 1, ranks["rank_best"] == 1], [BEST, TIED], ""),
    }
    if "predicted" in rows:
        fields[f"{field} predicted"] = rows["predicted"].str.len().gt(0) & rows[metric].notna()
    if metric != "ability" and rows["partial"].any():
        fields[f"{field} partial"] = rows["partial"]

    unit = unit_of(metric, ranked.facts)
    name = metric_name(metric, scale_of_metric(ranked.facts, metric)).replace("_", " ")
    figure = Column(
        field,
        f"{name} (lower is better)" if unit.is_reversed else name,
        partial(marked_figure, field=field, unit=unit),
        group=heading,
        mark=lambda row: str(row[f"{field} mark"]),
    )
    shown = [figure]
    if has_intervals:
        interval = columns.interval(field, unit, (f"{field} lower", f"{field} upper"))
        shown.append(interval._replace(group=heading))
    return _Part(pd.DataFrame(fields, rows.index), shown)


def _heading_of_slice(ranking: Ranking, label: str) -> str:
    if label in labels_in_order(ranking.matrix, TIER):
        return tier_name(label)
    if ranking.by is None and named_benchmarks(ranking.matrix.benchmark):
        return "overall"
    return label


def _check_distinct(fields: "pd.Index[str]") -> None:
    repeated = fields[fields.duplicated()]
    if len(repeated):
        raise IrtError(
            f"The table has its own column {quoted(repeated[0])}. Rename the subjects' column."
        )


def _notes(rankings: Sequence[Ranking], frame: pd.DataFrame) -> Iterator[str]:
    share_maybe_best = frame.filter(regex=" mark$").ne("").mean()
    undecided = share_maybe_best.index[share_maybe_best > _NEARLY_ALL]
    if len(frame) > 2 and len(undecided):
        names = undecided.str.removesuffix(" mark").str.replace("group_accuracy", "group accuracy")
        yield f"There are too few items to tell the subjects apart by {listing(names, last='or')}."
    if any(ranking.has_predictions for ranking in rankings):
        yield marks.PREDICTED
    if rankings[0].is_corrected:
        yield marks.CORRECTED
    if rankings[0].has_unchecked:
        yield marks.UNCHECKED
    if frame.columns.str.endswith(" partial").any():
        yield marks.PARTIAL
    if "chose_items" in frame:
        yield marks.CHOSE_ITEMS
