"""The choices of a multiple-choice question, and their letters. A is the first choice."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

# Capital letters that stand alone, with only spaces and punctuation around them.
_LETTERS = re.compile(r"\W*[A-Z](\W+[A-Z])*\W*")


def choices_in(value: Any) -> tuple[str, ...]:
    """Return a logged list of choices as texts. Anything but a list gives no choices."""
    return tuple(map(str, value)) if isinstance(value, list) else ()


def letter_of(index: int) -> str:
    """Return the letter of the choice at an index from 0. Past Z, the index stands for itself."""
    return ascii_uppercase[index] if 0 <= index < len(ascii_uppercase) else str(index)


def with_choices(question: str | None, choices: Sequence[str]) -> str | None:
    """Add a line such as `A. Paris` to a question for each of its choices, as far as Z."""
    if not question or not choices:
        return question
    lettered = zip(ascii_uppercase, choices, strict=False)
    return "\n".join([question, *(f"{letter}. {choice}" for letter, choice in lettered)])


def letters_in(answer: str) -> set[str]:
    """Return the letters of an answer such as `B`, `(B)` or `A, C`. Any other answer has none."""
    return set(re.findall("[A-Z]", answer)) if _LETTERS.fullmatch(answer) else set()


def relettered(answer: str | None, shown: Sequence[str], wanted: Sequence[str]) -> str | None:
    """Change an answer's letters from one order of the same choices to another.

    If the choices were `shown` as x, y and are `wanted` as y, x, then `A` becomes `B`. An answer
    that is not made of letters is returned as it is.
    """
    if not answer or not letters_in(answer):
        return answer
    new_letters = {
        letter_of(index): letter_of(wanted.index(choice)) for index, choice in enumerate(shown)
    }
    return "".join(new_letters.get(sign, sign) for sign in answer)
