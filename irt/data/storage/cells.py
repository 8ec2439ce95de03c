"""Responses summed per subject and item: the arrays that models and analyses work on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from irt.arrays import Array, Bools, Floats, Ints, blocks, check_dense, ratio, sum_by


@dataclass(frozen=True, eq=False)
class Cells:
    """One entry per observed cell, ordered by subject and then item. Codes index `shape`.

    `successes` is the sum of a cell's responses. Where trials have scores, `squares` is the sum of
    their squares. For the graded model, `by_grade` (cells x grades) counts each grade.
    """

    subject: Ints
    item: Ints
    successes: Array
    trials: Ints
    shape: tuple[int, int]
    squares: Floats | None = None
    by_grade: Array | None = None

    @classmethod
    def from_responses(
        cls, subject: Ints, item: Ints, trial: Ints, response: Array, shape: tuple[int, int]
    ) -> Self:
        if trial.max(initial=1) == 1:
            return cls(subject, item, response, np.broadcast_to(np.int8(1), len(item)), shape)
        starts = np.flatnonzero(starts_cell(subject, item))
        is_binary = response.dtype.kind != "f"
        successes = np.add.reduceat(response, starts, dtype=np.int32 if is_binary else np.float64)
        squares = None if is_binary else np.add.reduceat(response**2, starts)
        trials = np.diff(starts, append=len(item)).astype(np.int32)
        return cls(subject[starts], item[starts], successes, trials, shape, squares)

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def repeated(self) -> bool:
        """Whether any cell has more than one trial."""
        is_broadcast = self.trials.strides == (0,)
        return bool((self.trials[:1] if is_broadcast else self.trials).max(initial=1) > 1)

    @property
    def means(self) -> Array:
        return self.successes / self.trials if self.repeated else self.successes

    @property
    def is_binary(self) -> bool:
        """Whether every response is at an end of its scale, whatever the scale allows."""
        return self.successes.dtype.kind != "f"

    @property
    def scatter(self) -> Floats:
        """The sum of squares of each cell's trials about their mean."""
        if not self.is_binary and self.squares is None:
            return np.zeros(len(self))
        squares = self.successes if self.squares is None else self.squares
        return np.asarray(np.maximum(squares - self.successes.astype(float) * self.means, 0))

    @cached_property
    def row_starts(self) -> Ints:
        """Where each subject's cells begin, and then where the last subject's end."""
        codes = np.arange(self.shape[0], dtype=self.subject.dtype)
        return np.append(np.searchsorted(self.subject, codes), len(self))

    def row(self, subject: int) -> slice:
        """Where one subject's cells lie."""
        return slice(*self.row_starts[subject : subject + 2])

    @property
    def items_per_subject(self) -> Ints:
        return np.diff(self.row_starts)

    @cached_property
    def subjects_per_item(self) -> Ints:
        return sum_by(self.item, self.shape[1]).astype(np.int64)

    @cached_property
    def accuracy(self) -> Floats:
        return ratio(sum_by(self.subject, self.shape[0], self.means), self.items_per_subject)

    @cached_property
    def solve_rate(self) -> Floats:
        n_items = self.shape[1]
        trials = sum_by(self.item, n_items, self.trials) if self.repeated else None
        successes = sum_by(self.item, n_items, self.successes)
        return ratio(successes, self.subjects_per_item if trials is None else trials)

    def take(self, keep: Bools | Ints) -> Self:
        """The cells marked by `keep`, under the same codes."""
        subject = self.subject[keep]
        trials = self.trials[keep] if self.repeated else self.trials[: len(subject)]
        further = (None if one is None else one[keep] for one in (self.squares, self.by_grade))
        return type(self)(
            subject, self.item[keep], self.successes[keep], trials, self.shape, *further
        )

    def restricted(self, subjects: Bools, items: Bools) -> Self:
        """The cells of the marked subjects and items, coded anew."""
        if subjects.all() and items.all():
            return self
        kept = self.take(subjects[self.subject] & items[self.item])
        return replace(
            kept,
            subject=(np.cumsum(subjects) - 1).astype(self.subject.dtype)[kept.subject],
            item=(np.cumsum(items) - 1).astype(self.item.dtype)[kept.item],
            shape=(int(subjects.sum()), int(items.sum())),
        )

    def dense(self, values: Array, fill: float = np.nan, dtype: type = np.float64) -> Array:
        """Spread one value per cell over a subjects x items array."""
        check_dense(*self.shape, "A subjects x items view")
        if len(self) == self.shape[0] * self.shape[1]:
            is_own = values is self.successes or values is self.trials  # These must not be shared.
            return values.astype(dtype, copy=is_own).reshape(self.shape)
        flat: Array = np.full(self.shape[0] * self.shape[1], fill, dtype)
        for block in blocks(len(self), 1 << 16):
            position = self.subject[block] * np.intp(self.shape[1]) + self.item[block]
            flat[position] = values[block].astype(dtype)
        return flat.reshape(self.shape)


def starts_cell(subject: Ints, item: Ints) -> Bools:
    """Mark each row of ordered responses that is the first of its cell."""
    first = np.ones(len(item), bool)
    first[1:] = (subject[1:] != subject[:-1]) | (item[1:] != item[:-1])
    return first
