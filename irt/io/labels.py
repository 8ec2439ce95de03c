"""Values as ids and labels: text, coded against its distinct values."""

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


def text_of(value: object) -> str:
    """A value as an id or label. Pandas turns 7 into 7.0 beside a gap, so 7.0 is "7"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def normal_id(value: object) -> str:
    """An accented letter may be one character or two, as macOS writes it. Ids use one (NFC)."""
    return unicodedata.normalize("NFC", text_of(value))


def normal_ids(texts: "pd.Index[str]") -> "pd.Index[str]":
    """`normal_id` of each. Gaps stay gaps."""
    if pc.all(pc.string_is_ascii(pa.array(texts, pa.large_string())), min_count=0).as_py():
        return texts
    return texts.str.normalize("NFC").astype(TEXT)


def respellings(ids: "pd.Index[str]") -> dict[str, str]:
    """The normal form of each id that has another, unless two ids would then be one."""
    normal = normal_ids(ids)
    is_changed = (normal != ids) & ~normal.duplicated(keep=False)
    return dict(zip(ids[is_changed], normal[is_changed], strict=True))


def with_normal_labels(values: pd.Categorical) -> pd.Categorical:
    """With sorted labels, of which two forms of one have become one."""
    labels = normal_ids(values.categories)
    if labels.equals(values.categories):
        return values
    return recoded(values.codes, labels, labels.unique().sort_values())


def texts_of(values: object) -> list[str]:
    """One id or label, or several, as a list. A string is one, and not its letters."""
    if isinstance(values, pd.DataFrame):
        raise IrtError("Expected ids, not a frame. Give its index, or one of its columns.")
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return [normal_id(value) for value in (values if is_several else [values])]  # type: ignore[attr-defined]


def as_categories(values: "pd.Series[Any] | pd.Index[Any]") -> pd.Categorical:
    """Values as text, coded against their sorted distinct values. Gaps stay gaps."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        coded = pd.Categorical(values)
        codes, distinct = coded.codes, coded.categories
    else:
        is_mixed = pd.api.types.is_object_dtype(values)  # It may hold lists, which have no hash.
        codes, distinct = pd.factorize(values.map(text_of, "ignore") if is_mixed else values)
    texts = (
        distinct if distinct.dtype == TEXT else pd.Index([text_of(v) for v in distinct], dtype=TEXT)
    )
    used = np.zeros(len(texts) + 1, bool)
    used[codes] = True
    labels = texts[used[:-1]].unique().sort_values()
    return recoded(codes, texts, labels)


def recoded(codes: Ints, old: "pd.Index[str]", new: "pd.Index[str]") -> pd.Categorical:
    """Carry codes from one list of labels to another."""
    if not old.equals(new):
        codes = np.append(new.get_indexer(old), -1).astype(code_type(len(new)))[codes]
    return categorical(codes, new)


def categorical(codes: Ints, labels: "pd.Index[str]") -> pd.Categorical:
    categories: pd.Index[Any] = labels.rename(None)
    return pd.Categorical.from_codes(codes, categories, validate=False)


def codes_of(column: "pd.Series[Any]") -> Ints:
    """The codes of a categorical column, without a copy."""
    assert isinstance(column.array, pd.Categorical)
    return column.array.codes


def as_text(values: "pd.Series[Any]") -> "pd.Series[str]":
    if values.dtype == TEXT:
        return values
    return pd.Series(as_categories(values), index=values.index, name=values.name).astype(TEXT)


def as_normal_text(values: "pd.Series[Any]") -> "pd.Series[str]":
    """To be matched against ids or labels that a user gave."""
    labels = with_normal_labels(as_categories(values))
    return pd.Series(labels, index=values.index, name=values.name).astype(TEXT)


def with_text_typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Pandas 2 holds text as objects, unless it is told."""
    for name, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            if (labels := column.cat.categories).dtype == object and labels.inferred_type in (
                "string",
                "empty",
            ):
                frame[name] = categorical(codes_of(column), labels.astype(TEXT))
        elif column.dtype == object and pd.api.types.infer_dtype(column) == "string":
            frame[name] = column.astype(TEXT)
    return frame


def is_number(values: "pd.Series[Any]") -> bool:
    return bool(pd.api.types.is_numeric_dtype(values.dtype))


def natural_key(text: str) -> list[str | float]:
    """A sort key under which "level 2" comes before "level 10"."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", text)
    return [float(part) if position % 2 else part for position, part in enumerate(parts)]
