"""Masking, in a table's columns, the credentials that a harness logs in errors and settings.

`irt.text.secrets` says what a credential looks like. This module applies that to large tables. A
harness is the program that ran a benchmark.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irt.data.columns.known import Role, role_of
from irt.io.ids import TEXT, as_categories
from irt.text import secrets

ANSWER_COLUMNS = ["answer", "output"]  # They hold what a subject wrote, which is often code.


def text_columns(table: pd.DataFrame) -> list[str]:
    """Return the names of the columns that hold text, whether or not it is categorical."""
    return list(table.select_dtypes(exclude=["number", "bool", "datetime"]).columns)


def without_logged_credentials(table: pd.DataFrame) -> pd.DataFrame:
    """Mask the credentials in a table's annotations, such as its reasons for failures.

    It is done as a matrix is built, since matrices get committed and their reasons printed. The
    benchmark's own words and the answers stay whole, as an example key may be part of the task.
    """
    annotations = [name for name in text_columns(table) if role_of(name) is Role.ANNOTATION]
    return without_credentials(table, annotations)


def without_credentials(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Mask the credentials in these columns, and all of a column that is named like `api_key`.

    In `ANSWER_COLUMNS` only keys of well-known shapes are masked. Code may rightly assign a value
    to a name such as `password`, which in other columns is masked too.
    """
    table = table.copy(deep=False)
    for name in columns:
        pattern = secrets.CREDENTIAL_IN_CODE if name in ANSWER_COLUMNS else secrets.CREDENTIAL
        if secrets.names_a_credential(name):
            table[name] = rewritten(table[name], lambda _: secrets.MASK)
        elif _has_match(table[name], pattern):
            mask = partial(secrets.without_credentials, pattern=pattern)
            table[name] = rewritten(table[name], mask)
    return table


def rewritten(column: "pd.Series[str]", rewrite: Callable[[str], str]) -> "pd.Series[Any]":
    """Apply `rewrite` to a column, once for each distinct text. A categorical column stays so."""
    labels = as_categories(column).categories
    new_labels = labels.map(rewrite)
    if labels.equals(new_labels):
        return column
    replacements = dict(zip(labels, new_labels, strict=True))
    texts = column.astype(TEXT).map(replacements).astype(TEXT)
    return texts.astype("category") if column.dtype == "category" else texts


def _has_match(column: "pd.Series[str]", pattern: str) -> bool:
    # Arrow searches millions of texts in the time that Python takes for thousands.
    labels = pa.array(as_categories(column).categories, pa.large_string())
    return bool(pc.any(pc.match_substring_regex(labels, pattern)).as_py())
