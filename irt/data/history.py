"""What was done to a matrix, step by step, so that a dataset's card or a report can say it.

The steps are kept in `Benchmark.history`, oldest first, and `contents.recorded` adds one. To pool
subjects is to make one subject, a pool, of several.
"""

from collections.abc import Container, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

from irt.text.phrases import count, listing

# "select" keeps what meets a condition, as `where` does. "choose" is `irt.select`, which picks
# items by the subjects' results.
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
    "revise": "Revised the items, with",
}


class Size(NamedTuple):
    """The numbers of a matrix's subjects, items and responses."""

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
    """One thing that was done to a matrix. As a string, it is a sentence that says so.

    Attributes:
        action: What was done.
        detail: The words that follow the action's verb. They are published, so they name no id,
            and no value that the matrix may since have lost.
        before: The size of the matrix that it was done to. A build or a merge has none.
        after: The size of the matrix that it gave.
        source: The name of the matrix that it was done to, if that was later merged into another.
        moves: How each subject stood before and after, if the step chose or revised items.
        choosers: If the step pooled subjects, the pools that took in a subject whose results had
            been used to choose the items.
    """

    action: Action
    detail: str
    before: Size | None
    after: Size
    source: str = ""
    moves: tuple[Move, ...] = ()
    choosers: tuple[str, ...] = ()

    def __str__(self) -> str:
        before = self.before or self.after
        counts = [
            _count_and_change("subject", before.subjects, self.after.subjects),
            _count_and_change("item", before.items, self.after.items),
            _count_and_change("response", before.responses, self.after.responses),
        ]
        done = f"{_VERBS[self.action]} {self.detail}".strip()
        sentence = f"{done}, giving {listing(counts)}."
        return f"{self.source}: {sentence}" if self.source else sentence

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Return the step with new ids for subjects, by a map from old id to new."""
        moves = tuple(
            move._replace(subject=names.get(move.subject, move.subject)) for move in self.moves
        )
        choosers = tuple(names.get(subject, subject) for subject in self.choosers)
        return self._replace(moves=moves, choosers=choosers)

    def naming_only(self, subjects: Container[str]) -> Self:
        """Return the step without what it says of any subject but these."""
        return self._replace(
            moves=tuple(move for move in self.moves if move.subject in subjects),
            choosers=tuple(subject for subject in self.choosers if subject in subjects),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the step as a saved matrix holds it, with every field under its name."""
        return self._asdict() | {
            "before": self.before._asdict() if self.before else None,
            "after": self.after._asdict(),
            "moves": [move._asdict() for move in self.moves],
        }

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        """Return the step that `to_json` described."""
        return cls(
            action=content["action"],
            detail=content["detail"],
            before=Size(**content["before"]) if content["before"] else None,
            after=Size(**content["after"]),
            source=content["source"],
            moves=tuple(Move(**move) for move in content["moves"]),
            choosers=tuple(content["choosers"]),
        )


def subjects_that_chose(history: Iterable[Step]) -> set[str]:
    """Return the subjects by whose results the items were chosen, and the pools that hold one.

    Their figures on those items are biased by the choice.
    """
    subjects: set[str] = set()
    for step in history:
        if step.action == "choose":
            subjects.update(move.subject for move in step.moves)
        subjects.update(step.choosers)
    return subjects


def _count_and_change(noun: str, old: int, new: int) -> str:
    """Return `87 items (1 fewer)`, or just `87 items` if the number has not changed."""
    if new == old:
        return count(new, noun)
    direction = "fewer" if new < old else "more"
    return f"{count(new, noun)} ({abs(new - old):,} {direction})"
