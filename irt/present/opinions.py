"""Words a judge's opinions for a report or a review sheet.

A judge is a language model that has read an item and said how likely it is to be flawed. Every
sentence says that the opinion is a model's, so that nobody takes it for a person's verdict.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from irt.io.ids import TEXT
from irt.text.phrases import percent


def opinion_in_words(opinion: Mapping[Any, Any]) -> str:
    """Word one opinion, from its `judge`, the chance of a flaw (`flawed`), and its `reason`."""
    chance = percent(opinion["flawed"], 0)
    return f"Model-labelled by {opinion['judge']}: {chance} likely flawed. {opinion['reason']}"


def opinions_by_item(opinions: pd.DataFrame) -> "pd.Series[str]":
    """Return a text for each item in the index of `opinions`, with a line for each opinion."""
    lines = [opinion_in_words(opinion) for opinion in opinions.to_dict("records")]
    return pd.Series(lines, opinions.index, TEXT).groupby(level=0).agg("\n".join)
