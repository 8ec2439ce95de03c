"""Finding people in text: their addresses, their home folders and the columns that name them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from irt.text.secrets import MASK

_PERSON_HEADING = re.compile(
    r"(.*[\W_])?(annotator|assignee|author|contact|contributor|labell?er|owner|rater|reviewer"
    r"|submitter|validator|expert|writer)s?([\W_]?(id|name|e-?mail|\d+))?"
    r"|user([\W_]?(id|name))?|worker[\W_]?id|login|phone|address|(\w+ed|run|written)[\W_]by",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,}\b")
_LOGIN_NAME = re.compile(
    r"(?:(?<=/home/)|(?<=[/\\]Users[/\\])|(?<=\\Users\\\\))"
    r"\w[\w.-]*(?: [A-Z]\w+(?=[/\\]))?"  # On Windows it is often a full name.
)


def names_a_person(column: str) -> bool:
    return _PERSON_HEADING.fullmatch(column) is not None


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(MASK, text) if "@" in text else text


@dataclass(frozen=True)
class AnswerMask:
    """Takes people out of a model's answers, which may quote the machine that the model ran on.

    It replaces e-mail addresses and the names of home folders, apart from those that are `spared`.
    Each gets a number of its own, so that answers which differ still do.
    """

    spared: frozenset[str]
    _numbers: dict[str, int] = field(default_factory=dict)

    @classmethod
    def sparing(cls, task_texts: Iterable[str]) -> Self:
        """What the tasks themselves mention is no secret, and may be the right answer."""
        found: set[str] = set()
        for text in filter(_may_name_someone, task_texts):
            found.update(_ADDRESS.findall(text), _LOGIN_NAME.findall(text))
        return cls(frozenset(name.lower() for name in found))

    def __call__(self, answer: str) -> str:
        if not _may_name_someone(answer):
            return answer
        return _LOGIN_NAME.sub(self._masked, _ADDRESS.sub(self._masked, answer))

    def _masked(self, match: re.Match[str]) -> str:
        name = match[0].lower()
        if name in self.spared:
            return match[0]
        number = self._numbers.setdefault(name, len(self._numbers) + 1)
        return f"[person {number}]"


def _may_name_someone(text: str) -> bool:
    return "@" in text or "/home/" in text or "Users" in text
