"""What was done to a matrix, step by step, so that a card or a report can say it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

from irt.text.phrases import count, listing

Action = Literal[
    "build", "select", "choose", "exclude", "score", "tests", "pool", "merge", "revise"
]
_VERBS: dict[Action, str] = {
    "build": "Built from the results",
    "select": "Selected by",
    "choose": "Chose",
    "exclude": "Excluded items",
    "score": "Took each attempt's score as its response",
    "tests": "Took each test as an item",
    "pool": "Pooled the subjects by",
    "merge": "Merged",
    "revise": "Revised, with",
}


class Size(NamedTuple):
    subjects: int
    items: int
    responses: int


class Move(NamedTuple):
    """A subject's figure and rank in the ranking, before and after a step. None is unknown."""

    subject: str
    accuracy_before: float | None
    accuracy_after: float | None
    rank_before: float | None = None
    rank_after: float | None = None


class Step(NamedTuple):
    """`detail` is published, so it names no id, and no value that the matrix may have lost.

    `source` names the matrix that it was done to, if that was later merged into another.
    A step that makes a new version has `moves`: how each subject stood before and after.
    """

    action: Action
    detail: str
    before: Size | None
    after: Size
    source: str = ""
    moves: tuple[Move, ...] = ()

    def __str__(self) -> str:
        counts = (
            count(new, noun)
            + (f" ({abs(new - old):,} {'fewer' if new < old else 'more'})" if new != old else "")
            for noun, old, new in zip(
                ("subject", "item", "response"), self.before or self.after, self.after, strict=True
            )
        )
        done = f"{_VERBS[self.action]} {self.detail}".strip()
        return f"{self.source}: " * bool(self.source) + f"{done}, giving {listing(counts)}."

    def renamed(self, names: Mapping[str, str]) -> Self:
        moves = (
            move._replace(subject=names.get(move.subject, move.subject)) for move in self.moves
        )
        return self._replace(moves=tuple(moves))

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        step = cls(**{name: content[name] for name in cls._fields if name in content})
        step = step._replace(moves=tuple(Move(*move) for move in step.moves))
        return step._replace(before=step.before and Size(*step.before), after=Size(*step.after))


def subjects_that_chose(history: Iterable[Step]) -> set[str]:
    """Those by whose results the items were selected, which biases them on those items."""
    selections = (step for step in history if step.action == "choose")
    return {move.subject for step in selections for move in step.moves}
