"""The lists of a report, which its script draws, searches, sorts and saves."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from irt.io.labels import TEXT
from irt.present.pages.packing import coded, numbers
from irt.present.pages.payload import is_interactive, opinions_in_words
from irt.present.study import Study
from irt.present.tables import Column, Row, Table
from irt.present.tables.table import PLAIN, rows_of
from irt.text.phrases import shortened

MOST_ROWS = 50_000
_IN_QUESTIONS = ("suspicion", "findings", "reason", "text")


def listed(table: Table, study: Study, **options: bool | int) -> dict[str, Any]:
    """`options` are those of the script's List. A table of items shows each one's text too."""
    frame = table.shown.head(MOST_ROWS)
    is_of_items, rows = frame.index.name == "item", rows_of(frame)
    columns = [
        _column(one, rows)
        for one in table.columns
        if not (is_of_items and one.name in _IN_QUESTIONS)
    ]
    columns += [_questions(frame.index, study)] if is_of_items else []
    data = {"title": table.title, "length": len(frame), "columns": columns, **options}
    return {"table": table, "data": data, "length": len(table.shown)}


def _column(column: Column, rows: Sequence[Row]) -> dict[str, Any]:
    texts, fields = [PLAIN.cell(column, row) for row in rows], [row[column.name] for row in rows]
    content: dict[str, Any] = {"heading": column.heading, "kind": column.kind}
    if column.kind == "name" and column.name in ("subject", "other"):
        content["notes"] = _texts(fields)  # They are searched and saved by their ids too.
    if not column.is_text:
        texts = [text.replace("-", "−") for text in texts]
        content["values"] = numbers(np.array(fields, float), 6)
    if column.ends and rows:
        # The bars' axis spans the intervals, and the heading gives its ends. An effect's has 0 too.
        ends = np.array([[row[end] for row in rows] for end in column.ends], float)
        known = np.append(
            ends[~np.isnan(ends)], [0] * (column.name != "accuracy" or bool(np.isnan(ends).all()))
        )
        axis = [float(known.min()), float(known.max())]
        extent = column.text({**rows[0], **dict(zip(column.ends, axis, strict=True))}).replace(
            "-", "−"
        )
        content |= {"ends": [numbers(end, 6) for end in ends], "axis": axis}
        content["heading"] += f" (axis {extent})"
    return content | {"texts": _texts(texts)}


def _questions(items: "pd.Index[str]", study: Study) -> dict[str, Any]:
    """Each item's text over what the audit says of it. An explorer has the text already."""
    audited, known = study.audited.loc[items], study.matrix.items
    opinions = opinions_in_words(study).reindex(items).fillna("")
    texts = (" ".join(pair).strip() for pair in zip(audited["reason"], opinions, strict=True))
    column = {
        "heading": "Why" if audited["reason"].ne("").all() else "Task",
        "kind": "why",
        "texts": _texts(texts),
    }
    column["flags"] = _texts(audited["findings"].map(" ".join))
    if "text" in known and not is_interactive(study.matrix):
        column["notes"] = _texts(
            shortened(text, 400) for text in known.loc[items, "text"].fillna("")
        )
    return column


def _texts(texts: Iterable[object]) -> dict[str, Any]:
    return coded(pd.Series(list(map(str, texts)), dtype=TEXT))
