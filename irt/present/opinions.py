"""Words the opinions of model judges, for a report, the review page and a review sheet.

A judge is a language model that has read an item and said how likely it is to be flawed. Every
sentence says that the opinion is a model's, so that nobody takes it for a person's verdict.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import pandas as pd

from irt.io.ids import TEXT
from irt.items.audit.opinions import DOUBTED_FROM
from irt.text.phrases import count, listing, percent, quoted

Opinion = Mapping[Any, Any]  # a row of the table that `irt judge` writes

_FEWEST_SUMMED_UP = 3
_MOST_TALLIED = 3


def opinion_in_words(opinion: Opinion) -> str:
    """Word one opinion, from its `judge`, the chance of a flaw (`flawed`), and its `reason`."""
    chance = percent(opinion["flawed"], 0)
    return f"Model-labelled by {opinion['judge']}: {chance} likely flawed. {opinion['reason']}"


def summary_of_opinions(opinions: Sequence[Opinion]) -> str:
    """Sum up the opinions on one item, or return "" if they are few enough to read one by one."""
    if len(opinions) < _FEWEST_SUMMED_UP:
        return ""
    doubts = [opinion for opinion in opinions if opinion["flawed"] >= DOUBTED_FROM]
    sentences = [_how_many_doubt(len(doubts), len(opinions))]
    chances = [opinion["flawed"] for opinion in opinions]
    if not set(chances) <= {0, 1}:  # The mean of yeses and noes would only repeat their count.
        sentences.append(
            f"On average they put the chance of a flaw at {percent(fmean(chances), 0)}."
        )
    kinds = [doubt["kind"].replace("_", " ") for doubt in doubts if doubt["kind"] != "none"]
    if any(kinds):
        sentences.append(f"They call the flaw {_tally(kinds)}.")
    keys = [doubt["suggested_key"] for doubt in doubts]
    if any(keys):
        sentences.append(f"As its key they suggest {_tally(keys)}.")
    return " ".join(sentences)


def opinions_in_words(opinions: Sequence[Opinion]) -> list[str]:
    """Return a line for each opinion on one item, after their summary if they have one."""
    summary = summary_of_opinions(opinions)
    lines = [opinion_in_words(opinion) for opinion in opinions]
    return [summary, *lines] if summary else lines


def opinions_by_item(opinions: pd.DataFrame) -> pd.DataFrame:
    """Return for each item in the index a `summary`, which may be "", and `lines`, a line each."""
    by_item = defaultdict(list)
    for item, opinion in zip(opinions.index, opinions.to_dict("records"), strict=True):
        by_item[item].append(opinion)
    columns = {
        "summary": [summary_of_opinions(rows) for rows in by_item.values()],
        "lines": ["\n".join(map(opinion_in_words, rows)) for rows in by_item.values()],
    }
    return pd.DataFrame(columns, pd.Index(list(by_item), dtype=TEXT), dtype=TEXT)


def _how_many_doubt(n_doubting: int, n_judges: int) -> str:
    if n_doubting == 0:
        how_many = "None"
    elif n_doubting == n_judges:
        how_many = "All"
    else:
        how_many = f"{n_doubting:,}"
    verb = "thinks" if n_doubting <= 1 else "think"
    return f"{how_many} of the {count(n_judges, 'model judge')} {verb} that it is flawed."


def _tally(texts: Sequence[str]) -> str:
    """List the commonest texts, as in `"B" (12 judges) or "C" (1 judge)`. Blanks do not count."""
    counts = Counter(filter(None, texts)).most_common(_MOST_TALLIED)
    phrases = [f"{quoted(text)} ({count(n_judges, 'judge')})" for text, n_judges in counts]
    return listing(phrases, last="or", length=200)
