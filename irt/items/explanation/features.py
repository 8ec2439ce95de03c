"""Everything about items that difficulty is explained by: their attributes and their text.

An attribute is a column of the items, coded as numbers (see `attributes`). Text gives two more
attributes, its length and its count of numbers, and a TF-IDF weight for each term, or word.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from irt.arrays import Floats
from irt.data.columns import GROUP, GROUP_SIZE, Role, role_of
from irt.errors import IrtError, notify, option
from irt.io.ids import as_text
from irt.io.tables.names import key_of
from irt.items.explanation.attributes import LEAST_ITEMS, Attribute, Quantity, attribute_of
from irt.stats.terms import Vocabulary
from irt.text.phrases import listing

_LENGTH = "characters in the text"
_N_NUMBERS = "numbers in the text"
TEXT_MEASURES = (_LENGTH, _N_NUMBERS)
_NUMBER = r"[0-9]+(?:[.,][0-9]+)*"


class Design(NamedTuple):
    """Some items, coded for a regression. Each table has a row for each item.

    Attributes:
        attributes: A column for each of each attribute's `values`, in order.
        terms: A column for each term of the vocabulary. There are none if text is not used.
    """

    attributes: Floats
    terms: "sparse.csr_array[np.float64]"

    def joined(self) -> "sparse.csr_array[np.float64]":
        """Put the attributes' columns and the terms' side by side."""
        return sparse.csr_array(sparse.hstack([sparse.csr_array(self.attributes), self.terms]))


@dataclass(frozen=True, eq=False)
class Features:
    """The attributes that were chosen and, if text is used, its vocabulary."""

    attributes: list[Attribute]
    vocabulary: Vocabulary | None

    @property
    def terms(self) -> list[str]:
        return self.vocabulary.terms if self.vocabulary else []

    def design(self, items: pd.DataFrame) -> Design:
        """Code items that have all the columns needed."""
        items = self._with_text_measures(items)
        no_columns = np.zeros((len(items), 0))
        blocks = [attribute.design(items[attribute.name]) for attribute in self.attributes]
        if self.vocabulary:
            terms = self.vocabulary.weights(_texts(items))
        else:
            terms = sparse.csr_array(no_columns)
        return Design(np.hstack([no_columns, *blocks]), terms)

    def unfamiliar_columns(self, items: pd.DataFrame) -> list[str]:
        """List, for each item, the columns in which the regression has learnt nothing of its value.

        That is a label or a blank with no effect of its own, or a number outside the range seen.
        """
        items = self._with_text_measures(items)
        marks = {
            attribute.name: attribute.is_unfamiliar(items[attribute.name])
            for attribute in self.attributes
        }
        is_unfamiliar = pd.DataFrame(marks, range(len(items)))
        return [", ".join(is_unfamiliar.columns[row]) for row in is_unfamiliar.to_numpy(bool)]

    def conformed(self, new_items: pd.DataFrame) -> pd.DataFrame:
        """Index a user's new items by id, and spell their columns as the matrix does.

        The ids are the column `item` or, without one, the index. Headings match whatever their case
        and spacing. It is an error if a needed one is lacking.
        """
        if "item" in new_items:
            items = new_items.set_index("item")
        else:
            items = new_items.rename_axis("item")
        names = [attribute.name for attribute in self.attributes]
        spellings = {key_of(name): name for name in (*names, "text") if name not in items}
        items = items.rename(
            columns={name: spellings.get(key_of(str(name)), name) for name in items.columns}
        )

        if self.vocabulary:
            names = [name for name in names if name not in TEXT_MEASURES] + ["text"]
        lacking = [name for name in names if name not in items]
        if lacking:
            raise IrtError(
                f"The new items have no column {listing(lacking, last='or')}; they have "
                f"{listing(items.columns, 10)}. Add it, or explain by other columns."
            )
        return items

    def _with_text_measures(self, items: pd.DataFrame) -> pd.DataFrame:
        return items.assign(**_text_measures(items)) if self.vocabulary else items


def has_text(items: pd.DataFrame) -> bool:
    """Say whether the items have at least 5 different texts, which is enough to learn from."""
    return "text" in items and items["text"].nunique() >= LEAST_ITEMS


def choose_features(items: pd.DataFrame, by: list[str] | None, use_text: bool) -> Features:
    """Learn how to code the columns `by`, or every usable one if it is None, and the text."""
    if use_text and not has_text(items):
        raise IrtError(f"The items have no text, or hardly any. Add it with {option('items')}.")
    attributes = _usable_attributes(items) if by is None else _named_attributes(items, by)

    if use_text:
        return Features([*attributes, *_text_attributes(items)], Vocabulary.of(_texts(items)))
    if not attributes:
        advice = f"Use {option('text', True)}, or add" if "text" in items else "Add"
        raise IrtError(
            f"The items have no attribute to explain difficulty by. {advice} columns with "
            f"{option('items')}."
        )
    return Features(attributes, None)


def _usable_attributes(items: pd.DataFrame) -> list[Attribute]:
    """Try all columns but the items' content (such as their text), `url`, and group and its size.

    A group of related items is held out whole, so its effect could not help to predict them.
    """
    names = [
        name
        for name in items.columns
        if role_of(name) is not Role.CONTENT and name not in (GROUP, GROUP_SIZE, "url")
    ]
    attributes, unusable = _learn_attributes(items, names)
    if unusable:
        notify(f"Some columns were not used, since {_why_unusable(unusable)}")
    return attributes


def _named_attributes(items: pd.DataFrame, names: list[str]) -> list[Attribute]:
    attributes, unusable = _learn_attributes(items, names)
    if unusable:
        raise IrtError(f"Nothing can be learnt where {_why_unusable(unusable)} Leave that out.")
    return attributes


def _learn_attributes(items: pd.DataFrame, names: list[str]) -> tuple[list[Attribute], list[str]]:
    """Return the attributes of these columns, and the names of the columns that make none."""
    attributes = []
    unusable = []
    for name in names:
        attribute = attribute_of(items[name])
        if attribute:
            attributes.append(attribute)
        else:
            unusable.append(name)
    return attributes, unusable


def _why_unusable(names: list[str]) -> str:
    return f"too few items share a value, or differ in it: {listing(names)}."


def _text_attributes(items: pd.DataFrame) -> list[Attribute]:
    """Return the text's length and its count of numbers, as far as they vary."""
    measures = _text_measures(items)
    length = Quantity.of(measures[_LENGTH])
    n_numbers = Quantity.of(measures[_N_NUMBERS])
    if n_numbers:  # Both are blank where the text is, and one of them is enough to say so.
        n_numbers = replace(n_numbers, marks_blanks=False)
    return [measure for measure in (length, n_numbers) if measure]


def _text_measures(items: pd.DataFrame) -> pd.DataFrame:
    texts = as_text(items["text"])
    measures = {_LENGTH: texts.str.len(), _N_NUMBERS: texts.str.count(_NUMBER)}
    return pd.DataFrame(measures, dtype=float)


def _texts(items: pd.DataFrame) -> list[str]:
    return as_text(items["text"]).fillna("").tolist()
