"""Finds people in what will be shared: e-mail addresses, login names, and columns of names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from irt.text.secrets import MASK

_PERSON_HEADING = re.compile(
    r"""
    # A role, perhaps after other words and before a detail: task_author, rater2, owner_email
    (.*[\W_])?
    (annotator|assignee|author|contact|contributor|labell?er|owner|rater|reviewer
     |submitter|validator|expert|writer) s?
    ([\W_]? (id|name|e-?mail|\d+))?

    | user ([\W_]? (id|name))?
    | worker [\W_]? id
    | login | phone | address
    | (\w+ed|run|written) [\W_] by      # created_by, run by
    """,
    re.VERBOSE | re.IGNORECASE,
)
_EMAIL_ADDRESS = re.compile(r"[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,}\b")
# The name of a home folder.
_LOGIN_NAME = re.compile(
    r"""
    (?: (?<= /home/ )
      | (?<= [/\\] Users [/\\] )
      | (?<= \\ Users \\\\ )            # with its backslashes doubled, as in JSON
    )
    \w [\w.-]*
    (?: [ ] [A-Z]\w+ (?=[/\\]) )?       # On Windows it is often a full name.
    """,
    re.VERBOSE,
)


def names_a_person(column: str) -> bool:
    """Tell whether a column's heading says that it holds people, as `annotator_id` does."""
    return _PERSON_HEADING.fullmatch(column) is not None


def without_addresses(text: str) -> str:
    """Mask each e-mail address."""
    return _EMAIL_ADDRESS.sub(MASK, text) if "@" in text else text


@dataclass(frozen=True)
class AnswerMask:
    """Takes people out of a model's answers, which may quote the machine that the model ran on.

    Call it on each answer. An e-mail address or the name of a home folder becomes `[person 1]`,
    `[person 2]` and so on. Each keeps its number from call to call, so that answers which were
    the same still are, and those which differed still do. Names that differ only in case are one
    person.

    Attributes:
        spared: The addresses and names to leave as they are, in lower case.
    """

    spared: frozenset[str]
    _numbers: dict[str, int] = field(default_factory=dict)

    @classmethod
    def sparing(cls, task_texts: Iterable[str]) -> Self:
        """Spare anyone whom the tasks mention, since that is no secret and may be the answer."""
        names: list[str] = []
        for text in task_texts:
            if _may_name_someone(text):
                names += _EMAIL_ADDRESS.findall(text)
                names += _LOGIN_NAME.findall(text)
        return cls(frozenset(name.lower() for name in names))

    def __call__(self, answer: str) -> str:
        if not _may_name_someone(answer):
            return answer
        answer = _EMAIL_ADDRESS.sub(self._stand_in, answer)
        return _LOGIN_NAME.sub(self._stand_in, answer)

    def _stand_in(self, match: re.Match[str]) -> str:
        name = match[0].lower()
        if name in self.spared:
            return match[0]
        number = self._numbers.setdefault(name, len(self._numbers) + 1)
        return f"[person {number}]"


def _may_name_someone(text: str) -> bool:
    """Rule out most text at far less cost than the patterns would."""
    return "@" in text or "/home/" in text or "Users" in text
