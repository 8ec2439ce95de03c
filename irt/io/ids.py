"""Holds ids, and other names of categories, as text: singly, in columns and as categoricals.

An id is always text, so 7 and "7" are one id. Three terms are used here:

- A *gap* is a missing value. It stays a gap, and never becomes the text "nan".
- A categorical column has a list of distinct texts, its *labels*, and for each row a *code*: the
  position of its label in that list, or -1 for a gap.
- Text is *normal* if it is in Unicode's form NFC. An accented letter may be written as one
  character or, as macOS does, as two. Ids use one, so that the two forms match.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irt.arrays import Ints, code_type
from irt.errors import IrtError

# What pandas 3 calls "str". In pandas 2 that name would turn a gap into the text "nan".
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)

_GAP = -1
_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+)?)")


# Single values


def text_of(value: object) -> str:
    """Return a value as text. Pandas turns 7 into 7.0 beside a gap, so 7.0 gives "7"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def normal_id(value: object) -> str:
    """Return a value as normal text."""
    return unicodedata.normalize("NFC", text_of(value))


def texts_of(values: object) -> list[str]:
    """Return one id or several as a list of normal texts. A string is one, and not its letters."""
    if isinstance(values, pd.DataFrame):
        raise IrtError("Expected ids, not a frame. Give its index, or one of its columns.")
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [normal_id(value) for value in values]
    return [normal_id(values)]


def natural_key(text: str) -> list[str | float]:
    """Return a sort key under which "level 2" comes before "level 10"."""
    parts = _NUMBER.split(text)  # Text and numbers take turns, starting with text.
    return [float(part) if position % 2 else part for position, part in enumerate(parts)]


# Columns of text


def normal_ids(texts: "pd.Index[str]") -> "pd.Index[str]":
    """Return each text in its normal form."""
    is_ascii = pc.string_is_ascii(pa.array(texts, pa.large_string()))
    if pc.all(is_ascii, min_count=0).as_py():  # ASCII is normal already, and this test is fast.
        return texts
    return texts.str.normalize("NFC").astype(TEXT)


def respellings(ids: "pd.Index[str]") -> dict[str, str]:
    """Map each id that is not normal to its normal form, unless two ids would then be one."""
    normal = normal_ids(ids)
    is_respelt = (normal != ids) & ~normal.duplicated(keep=False)
    return dict(zip(ids[is_respelt], normal[is_respelt], strict=True))


def as_text(values: "pd.Series[Any]") -> "pd.Series[str]":
    """Return a column of any type as text, with each value as `text_of` writes it."""
    if values.dtype == TEXT:
        return values
    return pd.Series(as_categories(values), index=values.index, name=values.name).astype(TEXT)


def as_normal_text(values: "pd.Series[Any]") -> "pd.Series[str]":
    """Return a column of any type as normal text, to be matched against what a user gave."""
    normal = with_normal_labels(as_categories(values))
    return pd.Series(normal, index=values.index, name=values.name).astype(TEXT)


def with_text_typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Give the type `TEXT` to text and labels that pandas 2 holds as objects. It edits `frame`."""
    for name, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            labels = column.cat.categories
            if labels.dtype == object and labels.inferred_type in ("string", "empty"):
                frame[name] = categorical(codes_of(column), labels.astype(TEXT))
        elif column.dtype == object and pd.api.types.infer_dtype(column) == "string":
            frame[name] = column.astype(TEXT)
    return frame


def is_number(values: "pd.Series[Any]") -> bool:
    """Tell whether a column has a numeric type, which includes true and false."""
    return bool(pd.api.types.is_numeric_dtype(values.dtype))


# Categorical columns


def as_categories(values: "pd.Series[Any] | pd.Index[Any]") -> pd.Categorical:
    """Return values of any type as a categorical whose labels are text, sorted and all in use."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        already_coded = pd.Categorical(values)
        codes = already_coded.codes
        distinct = already_coded.categories
    elif pd.api.types.is_object_dtype(values):
        # It may hold lists, which have no hash, so each value is made text first.
        codes, distinct = pd.factorize(values.map(text_of, na_action="ignore"))
    else:
        codes, distinct = pd.factorize(values)

    if distinct.dtype != TEXT:
        distinct = pd.Index([text_of(value) for value in distinct], dtype=TEXT)
    is_used = np.zeros(len(distinct) + 1, bool)  # A gap's code marks the spare place at the end.
    is_used[codes] = True
    labels = distinct[is_used[:-1]].unique().sort_values()
    return recoded(codes, distinct, labels)


def with_normal_labels(values: pd.Categorical) -> pd.Categorical:
    """Make the labels normal. If any changes, they are sorted, and two forms of one are merged."""
    labels = normal_ids(values.categories)
    if labels.equals(values.categories):
        return values
    return recoded(values.codes, labels, labels.unique().sort_values())


def recoded(codes: Ints, old: "pd.Index[str]", new: "pd.Index[str]") -> pd.Categorical:
    """Carry codes from the labels `old` to the labels `new`. A label that `new` lacks is a gap."""
    if old.equals(new):
        return categorical(codes, new)
    # A gap's code picks the last entry, so that it stays a gap.
    new_code_of = np.append(new.get_indexer(old), _GAP).astype(code_type(len(new)))
    return categorical(new_code_of[codes], new)


def categorical(codes: Ints, labels: "pd.Index[str]") -> pd.Categorical:
    """Make a categorical of codes and their labels. For speed, the codes are not checked."""
    categories: pd.Index[Any] = labels.rename(None)
    return pd.Categorical.from_codes(codes, categories, validate=False)


def codes_of(column: "pd.Series[Any]") -> Ints:
    """Return the codes of a categorical column, without a copy."""
    assert isinstance(column.array, pd.Categorical)
    return column.array.codes
