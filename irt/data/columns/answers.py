"""The answers that subjects gave, held against each other and against the items' keys.

An answer is a value of the responses' column `answer`. An item's `key` is the answer that should
pass. Both are compared in their `normal_form`.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.errors import IrtError, notify
from irt.io.ids import TEXT, codes_of
from irt.text.phrases import count, listing

KEY_JOINT = " | "  # It parts the answers of a key that accepts several.
# Each alternative captures the part of an answer that counts.
_DRESSED_ANSWER = re.compile(
    r"^\((\w)\)\.?$"  # A letter in brackets.
    r"|^(-?\d*\.\d*[1-9])0+\.?$"  # A decimal that ends in zeros.
    r"|^(.+?)(?:\.0+\.?|\.)$"  # Anything else with only zeros after a point, or a final point.
)
# These two decide `Votes.is_multiple_choice`.
_MOST_CHOICES = 10
_SHARE_AMONG_CHOICES = 0.99
_LONGEST_LABEL = 3  # An answer of up to so many characters is a label, such as A, and not text.
_MANY_RESPONSES = 20
# Keys are foreign, or meant for other results, if they contradict at least `_MANY_RESPONSES` and
# this share of the answers that can be checked. Random keys on four choices contradict about half.
_FOREIGN_SHARE = 0.25


class Votes(NamedTuple):
    """The answers to each item, counted. An item's rival is its commonest failing answer.

    Of failing answers that are equally common, one is taken.

    A near copy is a subject whose results are almost those of another, as for one model run twice.

    Attributes:
        n_answers: For each item, the number of responses with an answer.
        n_passes: For each item, how many of those passed.
        rival: For each item, the rival. It means nothing where `n_rival` is 0.
        n_rival: For each item, the number of failing responses that gave the rival.
        n_rival_subjects: For each item, the number of subjects that gave the rival, counting a
            subject and its near copies as one.
        n_rival_copies: For each item, the number of near copies that this count leaves out.
        n_distinct: The number of different answers in the whole matrix.
        is_multiple_choice: Whether the 10 commonest answers make up over 99% of all in the matrix.
    """

    n_answers: Ints
    n_passes: Ints
    rival: "pd.Index[str]"
    n_rival: Ints
    n_rival_subjects: Ints
    n_rival_copies: Ints
    n_distinct: int
    is_multiple_choice: bool

    @property
    def agreement(self) -> Floats:
        """The rival's share of each item's answers, or NaN where there are none."""
        return ratio(self.n_rival, self.n_answers)


def normal_form(answer: str) -> str:
    """Return an answer in the form in which it is compared.

    Case, outer spaces and a final full stop do not count. Nor do brackets round a single character,
    or zeros at the end of a decimal. So `(C)`, `c.` and `C` are one answer, and so are `18.0` and
    `18`, or `2.50.` and `2.5`.
    """
    return _DRESSED_ANSWER.sub(r"\1\2\3", answer.strip()).casefold()


def accepted_keys(key: object) -> list[str]:
    """Return the answers that a key accepts. A key that is missing accepts none."""
    return key.split(KEY_JOINT) if isinstance(key, str) and key else []


def is_accepted(answer: object, key: object) -> bool:
    """Whether an answer is the key, or one of the answers that it lists."""
    if not (isinstance(answer, str) and isinstance(key, str)):
        return False
    form = normal_form(answer)
    return any(form == normal_form(right) for right in (key, *accepted_keys(key)))


def count_votes(responses: pd.DataFrame, n_items: int, original: Ints) -> Votes | None:
    """Count the answers to each item, or return None if the responses have no answers.

    `original` gives, for each subject, the code of the one that it nearly copies, or else its own.
    """
    if "answer" not in responses:
        return None
    labels = responses["answer"].cat.categories
    form_of_label, forms = pd.factorize(_normal_forms(labels))
    votes = pd.DataFrame(
        {name: codes_of(responses[name]) for name in ("item", "subject", "answer")}
    )
    votes["passed"] = responses["response"].to_numpy()
    votes["form"] = form_of_label[votes["answer"]]
    votes["original"] = original[votes["subject"]]
    votes = votes[votes["answer"] >= 0]

    rivals = _commonest_failing_answers(votes).reindex(range(n_items), fill_value=0)
    share_of_commonest = votes["form"].value_counts(normalize=True).head(_MOST_CHOICES).sum()
    item = votes["item"].to_numpy()
    return Votes(
        n_answers=sum_by(item, n_items).astype(int),
        n_passes=sum_by(item, n_items, votes["passed"].to_numpy()).astype(int),
        rival=labels[rivals["answer"].to_numpy()],
        n_rival=rivals["n_responses"].to_numpy(),
        n_rival_subjects=rivals["n_originals"].to_numpy(),
        n_rival_copies=(rivals["n_subjects"] - rivals["n_originals"]).to_numpy(),
        n_distinct=len(forms),
        is_multiple_choice=bool(share_of_commonest > _SHARE_AMONG_CHOICES),
    )


def notice_contradicted_keys(responses: pd.DataFrame, items: pd.DataFrame) -> None:
    """Give a notice if any outcome contradicts the keys, or if answers and keys differ in form.

    Only passes and failures are checked, and not scores. `_against_keys` says what a contradiction
    is. A few point to the grader or to single keys, and many to the wrong set of keys. The forms
    are looked at only if no answer can be checked, as when answers are letters and keys are
    numbers.
    """
    if not _can_check_keys(responses, items):
        return
    is_checkable, is_contradicted = _against_keys(responses, items)
    if is_contradicted.any():
        ids = items.index[np.unique(codes_of(responses["item"])[is_contradicted])]
        notify(
            f"The keys contradict {count(is_contradicted.sum(), 'response')}, where the key fails "
            f"or another answer passes, on {count(len(ids), 'item')}: {listing(ids)}. Check that "
            "the keys belong to these results."
        )
    elif not is_checkable.any():
        complaint = _other_notation(responses, items)
        if complaint:
            notify(complaint)


def refuse_foreign_keys(responses: pd.DataFrame, items: pd.DataFrame, place: object) -> None:
    """Refuse keys, from the file `place`, that plainly belong to other results than these.

    They do if they contradict at least 20 responses and a quarter of those that can be checked.
    They do too if none can be checked, of 20 responses or more, and `_other_notation` complains.
    With such keys the audit would accuse sound items, and a revision would misgrade. Where the
    responses are scores, nothing is refused.
    """
    if not _can_check_keys(responses, items):
        return
    is_checkable, is_contradicted = _against_keys(responses, items)
    n_checkable = is_checkable.sum()
    n_contradicted = is_contradicted.sum()
    if n_contradicted >= max(_MANY_RESPONSES, _FOREIGN_SHARE * n_checkable):
        raise IrtError(
            f"{place}: the keys contradict {n_contradicted:,} of {n_checkable:,} responses, "
            "where the key fails or another answer passes. Give the keys of these results, or "
            "take that column out."
        )
    if not n_checkable and len(responses) >= _MANY_RESPONSES:
        complaint = _other_notation(responses, items)
        if complaint:
            raise IrtError(f"{place}: {complaint}")


def _normal_forms(answers: "pd.Index[str]") -> "pd.Index[str]":
    forms: pd.Index[str] = answers.map(normal_form, na_action="ignore").astype(TEXT)
    return forms


def _commonest_failing_answers(votes: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each item that has a failing answer, about the commonest one."""
    by_form = votes[votes["passed"] == 0].groupby(["item", "form"])
    counts = by_form.agg(
        n_responses=("answer", "size"),
        n_subjects=("subject", "nunique"),
        n_originals=("original", "nunique"),
        answer=("answer", "first"),
    )
    return counts.sort_values("n_responses", kind="stable").groupby("item").last()


def _can_check_keys(responses: pd.DataFrame, items: pd.DataFrame) -> bool:
    """Whether there are answers and keys, and the outcomes are passes and not scores."""
    return "answer" in responses and "key" in items and responses["response"].dtype.kind != "f"


def _against_keys(responses: pd.DataFrame, items: pd.DataFrame) -> tuple[Bools, Bools]:
    """Mark the responses that can be checked, and those of them that contradict the key.

    A response can be checked if its item has a single key, and its answer is the key of any item.
    It should then pass if and only if that is its own item's key. Other answers may be free text
    that a grader had to interpret, and are evidence of nothing.
    """
    key_of_item, keys = pd.factorize(_normal_forms(pd.Index(items["key"])))
    labels = _normal_forms(responses["answer"].cat.categories)
    # The added -1, for "no key", is where the code -1 of a missing answer points.
    key_of_label = np.append(pd.Index(keys).get_indexer(labels), -1)
    key_given = key_of_label[codes_of(responses["answer"])]

    item = codes_of(responses["item"])
    has_single_key = items["key"].notna() & ~items["key"].str.contains(KEY_JOINT, regex=False)
    is_checkable = (key_given >= 0) & has_single_key.to_numpy()[item]
    should_pass = key_given == key_of_item[item]
    passed = responses["response"].to_numpy() == 1
    return is_checkable, is_checkable & (should_pass != passed)


def _other_notation(responses: pd.DataFrame, items: pd.DataFrame) -> str:
    """Return a complaint if answers and keys seem to name the choices in different ways.

    It is called when no answer can be checked against a key. It complains if every answer is a
    short label, some pass all the same, and some item has a single key. The answers may then be A,
    B and C, and the keys 0, 1 and 2. Otherwise it returns an empty text.
    """
    keys = _normal_forms(pd.Index(items["key"].dropna())).unique()
    single_keys = keys[~keys.str.contains(KEY_JOINT, regex=False)]
    answers = _normal_forms(responses["answer"].cat.categories)
    some_pass = (responses["response"] == 1).any()
    if not (len(single_keys) and some_pass and answers.str.len().max() <= _LONGEST_LABEL):
        return ""
    return (
        f"No answer ({listing(answers, 3)}) is ever a key ({listing(single_keys, 3)}). Write both "
        "alike, such as in letters."
    )
