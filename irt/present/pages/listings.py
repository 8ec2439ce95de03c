"""Prepares a `Table` to be one of a report's lists, which its script draws, searches and sorts.

Python writes the text of every cell, so that a list reads as the same table does in the terminal.
The script report/columns.js reads what is made here.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from irt.io.ids import TEXT
from irt.present.pages.packing import coded, numbers
from irt.present.pages.payload import is_interactive
from irt.present.study import Study
from irt.present.tables import Column, Row, Table
from irt.present.tables.table import PLAIN, rows_of
from irt.text.phrases import shortened

_MOST_ROWS = 50_000
_FIGURE_PLACES = 6
_LONGEST_QUESTION = 400
# In a list of items, the one column of `_why_column` takes the place of these.
_REPLACED_COLUMNS = ("suspicion", "findings", "reason", "text")
# The fields of a table that hold a subject's id. A table of pairs has both.
_SUBJECT_FIELDS = ("subject", "other")


def listed(table: Table, study: Study, **options: bool | int) -> dict[str, Any]:
    """Return a table as a list, for the macro `listed` of the templates.

    `options` go to the script's `List`. `page` is the number of rows to show at first, `isOrdered`
    says that they come in the order of the first column, and `printsAll=False` keeps a printed
    list to the rows on show.

    The result has the `table` itself, for its sentences, and its full `length`. Its `data` is
    what the page embeds: the options, the `title`, the `columns`, and the `length` of the part
    that is held, which is at most the first 50,000 rows. A column with nothing in it is left out.
    """
    frame = table.shown.head(_MOST_ROWS)
    rows = rows_of(frame)
    if frame.index.name == "item":
        kept = [column for column in table.columns if column.name not in _REPLACED_COLUMNS]
        columns = [_embedded_column(column, rows) for column in kept]
        columns.append(_why_column(frame.index, study))
    else:
        columns = [_embedded_column(column, rows) for column in table.columns]
    columns = [column for column in columns if not _is_blank(column, study)]
    data = {"title": table.title, "length": len(frame), "columns": columns, **options}
    return {"table": table, "data": data, "length": len(table.shown)}


def _is_blank(column: dict[str, Any], study: Study) -> bool:
    """Say whether an embedded column has rows, and would show nothing in any of them."""
    shows_questions = column["kind"] == "why" and "text" in study.matrix.items
    return column["texts"]["labels"] == [""] and not shows_questions


def _embedded_column(column: Column, rows: Sequence[Row]) -> dict[str, Any]:
    """Return a column's `heading`, its `kind`, and the `texts` of its cells.

    Figures also have their `values` to sort by, and perhaps `tieBreakers`. Subjects' names have
    their ids as `notes`, so that they are searched and saved by those too. Intervals have what
    `_interval_fields` gives.
    """
    texts = [PLAIN.cell(column, row) for row in rows]
    values = [row[column.name] for row in rows]
    embedded: dict[str, Any] = {"heading": column.heading, "kind": column.kind}
    if column.kind == "name" and column.name in _SUBJECT_FIELDS:
        embedded["notes"] = _coded_texts(values)
    if not column.is_text:
        texts = [_with_minus_signs(text) for text in texts]
        embedded["values"] = numbers(np.array(values, float), _FIGURE_PLACES)
    if column.tie_breaker:
        tie_breakers = np.array([row[column.tie_breaker] for row in rows], float)
        embedded["tieBreakers"] = numbers(tie_breakers)
    if column.ends and rows:
        embedded.update(_interval_fields(column, rows))
    embedded["texts"] = _coded_texts(texts)
    return embedded


def _interval_fields(column: Column, rows: Sequence[Row]) -> dict[str, Any]:
    """Return the intervals' `ends`, the `axis` of their bars, and a `heading` that gives the axis.

    The axis spans all the intervals. It takes in 0 as well, since that is what an effect or a
    change is compared with, unless the column is `accuracy` and has some interval.
    """
    lower_field, upper_field = column.ends
    lower_ends = np.array([row[lower_field] for row in rows], float)
    upper_ends = np.array([row[upper_field] for row in rows], float)
    spanned = np.concatenate([lower_ends, upper_ends])
    spanned = spanned[~np.isnan(spanned)]
    if column.name != "accuracy" or len(spanned) == 0:
        spanned = np.append(spanned, 0)
    axis_start = float(spanned.min())
    axis_end = float(spanned.max())
    # The column writes the axis as it would an interval, so that it has the same units.
    write_span = column.span or column.text
    axis_in_words = write_span({**rows[0], lower_field: axis_start, upper_field: axis_end})
    return {
        "ends": [numbers(lower_ends, _FIGURE_PLACES), numbers(upper_ends, _FIGURE_PLACES)],
        "axis": [axis_start, axis_end],
        "heading": f"{column.heading} (axis {_with_minus_signs(axis_in_words)})",
    }


def _why_column(items: "pd.Index[str]", study: Study) -> dict[str, Any]:
    """Return the column that shows each item's question, and under it what the audit says.

    Its `texts` are the audit's reasons with any model judges' opinions, and its `findings` the
    audit's. The script takes the questions from the copy of the matrix that the page embeds. Only
    if the matrix is too large to embed are they given here, shortened, as `notes`.
    """
    matrix = study.matrix
    audited = study.audited.loc[items]
    worded = study.worded_opinions.reindex(items).fillna("")
    opinions = worded["summary"].mask(worded["summary"] == "", worded["lines"])
    remarks = [
        f"{reason} {opinion}".strip()
        for reason, opinion in zip(audited["reason"], opinions, strict=True)
    ]
    all_have_reasons = audited["reason"].ne("").all()
    embedded = {
        "heading": "Why" if all_have_reasons else "About it",
        "kind": "why",
        "texts": _coded_texts(remarks),
        "findings": _coded_texts(" ".join(findings) for findings in audited["findings"]),
    }
    if "text" in matrix.items and not is_interactive(matrix):
        questions = matrix.items.loc[items, "text"].fillna("")
        embedded["notes"] = _coded_texts(shortened(text, _LONGEST_QUESTION) for text in questions)
    return embedded


def _coded_texts(values: Iterable[object]) -> dict[str, Any]:
    return coded(pd.Series([str(value) for value in values], dtype=TEXT))


def _with_minus_signs(figures: str) -> str:
    return figures.replace("-", "−")
