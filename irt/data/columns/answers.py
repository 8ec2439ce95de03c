"""The answers that subjects gave, held against each other and against the keys."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.errors import IrtError, notify
from irt.io.labels import TEXT, codes_of
from irt.text.phrases import count, listing

KEY_JOINT = " | "
_DRESSING = re.compile(r"^\((\w)\)$|^(.+?)\.0*$|^(-?\d*\.\d*[1-9])0+$")
_MOST_CHOICES = 10
_MANY_RESPONSES = 20
_FOREIGN_SHARE = 0.25  # of the answers. Keys at random on four choices contradict about half.


class Votes(NamedTuple):
    """For each item. Its rival is its commonest failing answer."""

    n_answers: Ints
    n_passes: Ints
    rival: "pd.Index[str]"
    n_rival: Ints
    n_rival_subjects: Ints  # not counting near copies
    n_rival_copies: Ints
    n_distinct: int  # answers in the whole matrix
    is_multiple_choice: bool  # nearly all answers are among a few

    @property
    def agreement(self) -> Floats:
        """The rival's share of the answers; NaN where there are none."""
        return ratio(self.n_rival, self.n_answers)


def normal_form(answer: str) -> str:
    """`(C)`, `c.` and `C` are one answer, and so are `18.0` and `18`, or `2.50` and `2.5`."""
    return _DRESSING.sub(r"\1\2\3", answer.strip()).casefold()


def normalised(answers: "pd.Index[str]") -> "pd.Index[str]":
    forms: pd.Index[str] = answers.map(normal_form, na_action="ignore").astype(TEXT)
    return forms


def accepted_keys(key: object) -> list[str]:
    """A key that accepts several answers has them parted by ` | `."""
    return key.split(KEY_JOINT) if isinstance(key, str) and key else []


def is_accepted(answer: object, key: object) -> bool:
    if not (isinstance(answer, str) and isinstance(key, str)):
        return False
    return normal_form(answer) in map(normal_form, [key, *accepted_keys(key)])


def count_votes(responses: pd.DataFrame, n_items: int, original: Ints) -> Votes | None:
    """`original` gives, for each subject, the one of which it is a near copy, or else itself."""
    if "answer" not in responses:
        return None
    labels = responses["answer"].cat.categories
    same, distinct = pd.factorize(normalised(labels))
    table = pd.DataFrame(
        {name: codes_of(responses[name]) for name in ("item", "subject", "answer")}
    )
    table = table.assign(same=same[table["answer"]], passed=responses["response"].to_numpy())
    table = table.assign(original=original[table["subject"]])[table["answer"] >= 0]
    failing = (
        table[table["passed"] == 0]
        .groupby(["item", "same"])
        .agg(
            n=("answer", "size"),
            n_subjects=("subject", "nunique"),
            n_distinct=("original", "nunique"),
            answer=("answer", "first"),
        )
    )
    rival = failing.sort_values("n", kind="stable").groupby("item").last()
    rival = rival.reindex(range(n_items), fill_value=0)
    items = table["item"].to_numpy()
    return Votes(
        sum_by(items, n_items).astype(int),
        sum_by(items, n_items, table["passed"].to_numpy()).astype(int),
        labels[rival["answer"].to_numpy()],
        rival["n"].to_numpy(),
        rival["n_distinct"].to_numpy(),
        (rival["n_subjects"] - rival["n_distinct"]).to_numpy(),
        len(distinct),
        bool(table["same"].value_counts(normalize=True).head(_MOST_CHOICES).sum() > 0.99),
    )


def notice_contradicted_keys(responses: pd.DataFrame, items: pd.DataFrame) -> None:
    """A few such responses point to the grader or to single keys, and many to the wrong keys."""
    if "answer" not in responses or "key" not in items:
        return
    is_telling, is_odd = _against_keys(responses, items)
    if is_odd.any():
        ids = items.index[np.unique(codes_of(responses["item"])[is_odd])]
        notify(
            f"The keys contradict {count(is_odd.sum(), 'response')}, where the key fails or "
            f"another answer passes, on {count(len(ids), 'item')}: {listing(ids)}. Check that the "
            "keys belong to these results."
        )
    elif difference := _other_notation(responses, items, is_telling):
        notify(difference)


def refuse_foreign_keys(responses: pd.DataFrame, items: pd.DataFrame, place: object) -> None:
    """With keys of other results, the audit would accuse sound items and a revision misgrade."""
    if "answer" not in responses or "key" not in items or responses["response"].dtype.kind == "f":
        return
    is_telling, is_odd = _against_keys(responses, items)
    if is_odd.sum() >= max(_MANY_RESPONSES, _FOREIGN_SHARE * is_telling.sum()):
        raise IrtError(
            f"{place}: the keys contradict {is_odd.sum():,} of {is_telling.sum():,} responses, "
            "where the key fails or another answer passes. Give the keys of these results, or "
            "take that column out."
        )
    if len(responses) >= _MANY_RESPONSES and (
        difference := _other_notation(responses, items, is_telling)
    ):
        raise IrtError(f"{place}: {difference}")


def _against_keys(responses: pd.DataFrame, items: pd.DataFrame) -> tuple[Bools, Bools]:
    """Which answers are some item's key, and which of those have the wrong outcome for it.

    An answer that is its item's key should pass, and one that is another item's key should not.
    Other answers may be free text that a grader had to interpret, and are evidence of nothing.
    """
    key_codes, keys = pd.factorize(normalised(pd.Index(items["key"])))
    labels = normalised(responses["answer"].cat.categories)
    as_key = np.append(pd.Index(keys).get_indexer(labels), -1)[codes_of(responses["answer"])]
    item = codes_of(responses["item"])
    passed = responses["response"].to_numpy() == 1
    has_one_key = items["key"].notna() & ~items["key"].str.contains(KEY_JOINT, regex=False)
    is_telling = (as_key >= 0) & has_one_key.to_numpy()[item]
    return is_telling, is_telling & ((as_key == key_codes[item]) != passed)


def _other_notation(responses: pd.DataFrame, items: pd.DataFrame, is_telling: Bools) -> str:
    """A sentence, if the answers are short labels such as A and the keys are such as 0."""
    keys = normalised(pd.Index(items["key"].dropna())).unique()
    keys = keys[~keys.str.contains(KEY_JOINT, regex=False)]
    labels = normalised(responses["answer"].cat.categories)
    some_pass = (responses["response"] == 1).any()
    if is_telling.any() or not (len(keys) and some_pass and labels.str.len().max() < 4):
        return ""
    return (
        f"No answer ({listing(labels, 3)}) is ever a key ({listing(keys, 3)}). Write both alike, "
        "such as in letters."
    )
