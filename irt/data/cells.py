"""Responses summed for each subject and item: the arrays that models and analyses work on.

A cell is one subject on one item, with all of its trials. A code is a position among the matrix's
sorted subjects or items. A response is a share of its scale, from 0 (worst) to 1 (best).
`irt.data.cells_of` gives the cells of a matrix.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from irt import threads
from irt.arrays import Array, Bools, Floats, Ints, blocks, check_dense, ratio, sum_by

_CELLS_AT_A_TIME = 1 << 17  # This keeps the temporary arrays small.


@dataclass(frozen=True, eq=False)
class Cells:
    """One entry for each observed cell, ordered by subject and then by item.

    Attributes:
        subject: The code of the cell's subject.
        item: The code of its item.
        successes: The sum of its responses. These are integers if every response is 0 or 1.
        trials: The number of its responses.
        shape: The numbers of subjects and of items, of which some may have no cell.
        squares: The sum of its squared responses, if there are scores and repeated trials.
        by_grade: For the graded model, cells x grades, with the number of responses at each grade.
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
        """Sum the responses of each cell. They must be ordered by subject and then by item.

        No two responses of a cell may have the same `trial`, which counts from 1. `response` must
        have an integer type if it holds only 0 and 1.
        """
        if trial.max(initial=1) == 1:
            # Each response is a cell, so nothing is copied, and the counts take no memory.
            ones = np.broadcast_to(np.int8(1), len(item))
            return cls(subject, item, response, ones, shape)
        starts = np.flatnonzero(starts_cell(subject, item))
        if response.dtype.kind == "f":
            successes = np.add.reduceat(response, starts, dtype=np.float64)
            squares = np.add.reduceat(response**2, starts)
        else:
            successes = np.add.reduceat(response, starts, dtype=np.int32)
            squares = None
        trials = np.diff(starts, append=len(item)).astype(np.int32)
        return cls(subject[starts], item[starts], successes, trials, shape, squares)

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def repeated(self) -> bool:
        """Whether any cell has more than one trial."""
        is_one_value = self.trials.strides == (0,)  # It is broadcast, so its first entry will do.
        trials = self.trials[:1] if is_one_value else self.trials
        return bool(trials.max(initial=1) > 1)

    @property
    def is_binary(self) -> bool:
        """Whether the cells were made from nothing but 0 and 1, whatever the scale allows."""
        return self.successes.dtype.kind != "f"

    @property
    def means(self) -> Array:
        """Each cell's mean response."""
        return self.successes / self.trials if self.repeated else self.successes

    @property
    def scatter(self) -> Floats:
        """The sum of squares of responses y about their cell's mean: sum(y^2) - sum(y) mean(y)."""
        if self.squares is not None:
            squares = self.squares
        elif self.is_binary:
            squares = self.successes  # 0 and 1 are their own squares.
        else:
            return np.zeros(len(self))  # Scores without `squares` have one trial each.
        scatter = squares - self.successes.astype(float) * self.means
        return np.asarray(np.maximum(scatter, 0))  # Rounding can leave it just below 0.

    @cached_property
    def row_starts(self) -> Ints:
        """Where each subject's cells begin, followed by where the last subject's end."""
        codes = np.arange(self.shape[0], dtype=self.subject.dtype)
        return np.append(np.searchsorted(self.subject, codes), len(self))

    def row(self, subject: int) -> slice:
        """Return where the cells of the subject with this code lie."""
        return slice(self.row_starts[subject], self.row_starts[subject + 1])

    @property
    def items_per_subject(self) -> Ints:
        """The number of items that each subject ran."""
        return np.diff(self.row_starts)

    @cached_property
    def subjects_per_item(self) -> Ints:
        """The number of subjects that ran each item."""
        return sum_by(self.item, self.shape[1]).astype(np.int64)

    @cached_property
    def accuracy(self) -> Floats:
        """Each subject's mean of its cells' means, so that items weigh alike. NaN for no cells."""
        return ratio(sum_by(self.subject, self.shape[0], self.means), self.items_per_subject)

    @cached_property
    def solve_rate(self) -> Floats:
        """Each item's mean response, in which all trials weigh alike. NaN for no cells."""
        n_items = self.shape[1]
        successes = sum_by(self.item, n_items, self.successes)
        if self.repeated:
            return ratio(successes, sum_by(self.item, n_items, self.trials))
        return ratio(successes, self.subjects_per_item)

    def take(self, keep: Bools | Ints) -> Self:
        """Return the cells that `keep` marks, or lists in rising order, under the same codes."""
        subject = self.subject[keep]
        # Where all counts are 1, a slice of them takes no memory.
        trials = self.trials[keep] if self.repeated else self.trials[: len(subject)]
        return replace(
            self,
            subject=subject,
            item=self.item[keep],
            successes=self.successes[keep],
            trials=trials,
            squares=None if self.squares is None else self.squares[keep],
            by_grade=None if self.by_grade is None else self.by_grade[keep],
        )

    def restricted(self, subjects: Bools, items: Bools) -> Self:
        """Return the cells of the marked subjects and items, coded by their places among those."""
        if subjects.all() and items.all():
            return self
        kept = self.take(subjects[self.subject] & items[self.item])
        new_subject_code = (np.cumsum(subjects) - 1).astype(self.subject.dtype)
        new_item_code = (np.cumsum(items) - 1).astype(self.item.dtype)
        return replace(
            kept,
            subject=new_subject_code[kept.subject],
            item=new_item_code[kept.item],
            shape=(int(subjects.sum()), int(items.sum())),
        )

    def dense(self, values: Array, fill: float = np.nan, dtype: type = np.float64) -> Array:
        """Spread a value for each cell over a subjects x items array, with `fill` in the gaps."""
        n_subjects, n_items = self.shape
        check_dense(n_subjects, n_items, "A subjects x items view")
        if len(self) == n_subjects * n_items:
            # The caller may write to the result, so it must not be a view of the cells' arrays.
            must_copy = values is self.successes or values is self.trials
            return values.astype(dtype, copy=must_copy).reshape(self.shape)
        flat: Array = np.full(n_subjects * n_items, fill, dtype)

        def spread(block: slice) -> None:
            position = self.subject[block] * np.intp(n_items) + self.item[block]
            flat[position] = values[block].astype(dtype)

        threads.each(spread, blocks(len(self), _CELLS_AT_A_TIME))
        return flat.reshape(self.shape)


def starts_cell(subject: Ints, item: Ints) -> Bools:
    """Mark each row of ordered responses that is the first of its cell."""
    is_first = np.ones(len(item), bool)
    is_first[1:] = (subject[1:] != subject[:-1]) | (item[1:] != item[:-1])
    return is_first
