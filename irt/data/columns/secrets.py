"""Tables without the credentials that a harness logs in its errors and settings."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irt.io.labels import TEXT, as_categories
from irt.text import secrets

ANSWER_COLUMNS = ["answer", "output"]


def text_columns(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes(exclude=["number", "bool", "datetime"]).columns)


def without_credentials(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name in columns:
        pattern = secrets.CREDENTIAL_IN_CODE if name in ANSWER_COLUMNS else secrets.CREDENTIAL
        if secrets.names_a_credential(name):
            table[name] = rewritten(table[name], lambda _: secrets.MASK)
        elif _has_match(table[name], pattern):
            masked = partial(secrets.without_credentials, pattern=pattern)
            table[name] = rewritten(table[name], masked)
    return table


def rewritten(column: "pd.Series[str]", rewrite: Callable[[str], str]) -> "pd.Series[Any]":
    """Each distinct text is rewritten once."""
    labels = as_categories(column).categories
    new_labels = labels.map(rewrite)
    if labels.equals(new_labels):
        return column
    texts = column.astype(TEXT).map(dict(zip(labels, new_labels, strict=True))).astype(TEXT)
    return texts.astype("category") if column.dtype == "category" else texts


def _has_match(column: "pd.Series[str]", pattern: str) -> bool:
    """Arrow searches millions of texts in the time that Python takes for thousands."""
    labels = pa.array(as_categories(column).categories, pa.large_string())
    return bool(pc.any(pc.match_substring_regex(labels, pattern)).as_py())
