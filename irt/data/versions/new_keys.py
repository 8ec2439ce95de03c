"""Checking the new key that a reviewer typed for an item. A key is the answer that should pass.

A revision checks each one before it applies any, and the review page checks it as it is saved.
"""

import re

from irt.data.columns.answers import KEY_JOINT, accepted_keys, is_accepted, normal_form
from irt.data.columns.choices import label_of, labelled_choices, with_choices
from irt.data.response_matrix import ResponseMatrix
from irt.data.versions.regrading import count_unexplained
from irt.errors import IrtError
from irt.text.phrases import count, listing, quoted

_BETWEEN_LABELS = re.compile(r"\s*[,;/|]\s*|\s+or\s+|\s+")  # As in `A, C` or `A or C`.
_ORNAMENT = re.compile(r"[\s$€£%,]")  # What may dress a number without changing it.


def checked_key(matrix: ResponseMatrix, item: str, typed: str) -> str:
    """Return a typed key as it is stored, if the item's responses can be scored again by it.

    If the old key is the label of a choice, such as `B`, the new one is stored as a label too, even
    if the reviewer typed the choice's text.
    """
    check_rescorable(matrix, item)
    answers = [answer.strip() for answer in accepted_keys(typed) if answer.strip()]
    if not answers:
        raise IrtError(f"The new key of {item} is empty. Give the answer that should pass.")
    old_key = str(matrix.items.loc[item, "key"])
    choices = choices_of(matrix, item, old_key)
    if any(normal_form(label) == normal_form(accepted_keys(old_key)[0]) for label in choices):
        labels = _labels_named(answers, choices)
        if labels is None:
            raise IrtError(
                f"The new key of {item} is {quoted(typed)}. Give one of "
                f"{listing(choices, 30, 'or')}, or several, as in A | C."
            )
        answers = labels
    else:
        _check_spelling(matrix, item, answers)
    return KEY_JOINT.join(dict.fromkeys(answers))


def check_rescorable(matrix: ResponseMatrix, item: str) -> None:
    """Refuse to change an item's key, unless the old key explains how every answer was graded."""
    responses = matrix.responses[matrix.responses["item"] == item]
    if "answer" not in responses or responses["answer"].isna().all():
        raise IrtError(
            f"The key of {item} cannot be changed, since the matrix has no answers to it to score "
            "again. Drop the item, or build the matrix with a column answer."
        )
    key = matrix.items.loc[item].get("key")
    if not isinstance(key, str):
        raise IrtError(
            f"{item} has no key to check its answers by. Build the matrix with a column key."
        )
    n_unexplained = count_unexplained(responses, key)
    if n_unexplained:
        raise IrtError(
            f"The key of {item} cannot be changed: comparing answers with the old key does not "
            f"give back {n_unexplained:,} of its {count(len(responses), 'response')}. Drop the "
            "item, or grade it again."
        )


def choices_of(matrix: ResponseMatrix, item: str, key: str) -> dict[str, str]:
    """Return an item's choices by label, if it has any, in letters or numbers to suit `key`."""
    row = with_choices(matrix.items.loc[[item]]).iloc[0]
    return labelled_choices(row.get("choices"), key)


def _labels_named(answers: list[str], choices: dict[str, str]) -> list[str] | None:
    """Return the sorted labels of the choices that the answers name, or None if one names none.

    A single answer that names none is first tried as a list, such as `A, C` or `A or C`.
    """
    if len(answers) == 1 and label_of(answers[0], choices) is None:
        answers = _BETWEEN_LABELS.split(answers[0])
    labels = [label_of(answer, choices) for answer in answers]
    if None in labels:
        return None
    return sorted(label for label in labels if label)


def _check_spelling(matrix: ResponseMatrix, item: str, keys: list[str]) -> None:
    """Refuse a key such as $1,800 if no answer is written so, but some are written 1800."""
    answers = matrix.responses["answer"][matrix.responses["item"] == item].dropna().unique()
    answers_by_bare_form = {_bare_form(answer): answer for answer in answers}
    for key in keys:
        meant = answers_by_bare_form.get(_bare_form(key))
        if meant and not any(is_accepted(answer, key) for answer in answers):
            raise IrtError(
                f"No answer to {item} is {quoted(key)}, but some are {quoted(meant)}. Write the "
                "key as the answers are written."
            )


def _bare_form(answer: str) -> str:
    return normal_form(_ORNAMENT.sub("", answer))
