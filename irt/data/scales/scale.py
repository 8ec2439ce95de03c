"""What every scale does: read raw values as shares, and put shares into figures and words."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np

from irt.arrays import Array, Bools, Floats, Ints
from irt.errors import IrtError, option
from irt.text.phrases import BLANK, span

Numbers = TypeVar("Numbers", bound=Any)


class Words(NamedTuple):
    """How a scale's responses are spoken of. Each comment shows one in use."""

    responses: str  # an abnormal pattern of ...
    verb: str  # the best model ... 71%
    subject_mean: str
    item_mean: str
    item_figure: str  # an item's mean, at the braces
    expected: str  # what an item's curve gives
    at_difficulty: str  # A subject whose ability equals an item's difficulty ...
    best: str  # 12 items ...
    worst: str
    varied: str
    constant: str  # Every flagged item ...
    misfit: str  # of a subject whose pattern is abnormal


@dataclass(frozen=True)
class Scale(ABC):
    """A response is stored as a share of its scale: 0 at the worse end, and 1 at the better."""

    min_score: float = 0.0
    max_score: float = 1.0
    lower_is_better: bool = False

    has_scores: ClassVar[bool]  # whether a response may lie between the ends
    format: ClassVar[int]  # of the oldest folder that can hold it
    metrics: ClassVar[tuple[str, ...]]
    score_column: ClassVar[str]  # of the responses, which the metric `score` averages
    words: ClassVar[Words]
    colours: ClassVar[tuple[str, ...]]  # from worst to best
    swatches: ClassVar[tuple[str, ...]] = ()  # the names of worst, middling and best, in a legend

    def __post_init__(self) -> None:
        if not (self.min_score < self.max_score and math.isfinite(self.width)):
            raise IrtError(
                f"The maximum score is {self.max_score:g}. It must be above {self.min_score:g}, "
                f"the minimum, and both must be finite. Set them with {option('min_score')} and "
                f"{option('max_score')}."
            )

    @property
    def raw(self) -> "Scale":
        """The scale on which the benchmark's results are given."""
        return self

    @property
    def pass_mark(self) -> float | None:
        """The worst raw value that passes, where a threshold made the responses."""
        return None

    @property
    def is_unit(self) -> bool:
        """Whether a score is its own share."""
        return (self.min_score, self.max_score, self.lower_is_better) == (0, 1, False)

    @property
    def width(self) -> float:
        return self.max_score - self.min_score

    @property
    def places(self) -> int:
        """The decimals that show about a thousandth of the scale."""
        return max(3 - round(math.log10(self.width)), 0)

    @property
    def ends(self) -> tuple[str, str]:
        """The worst score and the best."""
        return f"{self.scores(0.0):g}", f"{self.scores(1.0):g}"

    def shares(self, scores: Numbers) -> Numbers:
        gained = self.max_score - scores if self.lower_is_better else scores - self.min_score
        return cast("Numbers", gained / self.width)

    def scores(self, shares: Numbers) -> Numbers:
        worst = self.max_score if self.lower_is_better else self.min_score
        return cast("Numbers", np.round(worst + self.changes(shares), 12))

    def changes(self, shares: Numbers) -> Numbers:
        """Differences of shares, as differences of scores."""
        return cast("Numbers", shares * (-self.width if self.lower_is_better else self.width))

    def excludes(self, scores: Array | float) -> Bools:
        return cast("Bools", (scores < self.min_score) | (scores > self.max_score))

    def reaches(self, scores: Numbers, threshold: float) -> Numbers:
        return cast("Numbers", scores <= threshold if self.lower_is_better else scores >= threshold)

    def check_threshold(self, threshold: float | None) -> None:
        if threshold is not None and not 0 < self.shares(threshold) <= 1:
            low, high = ("at least", "below") if self.lower_is_better else ("above", "at most")
            raise IrtError(
                f"The threshold is {threshold:g}. It must be {low} {self.min_score:g} and {high} "
                f"the maximum score, {self.max_score:g}; set that with {option('max_score')}."
            )

    @property
    def rule(self) -> str:
        """For an error about a value that the scale excludes."""
        return (
            f"is not from {self.min_score:g} to {self.max_score:g}. If it is a score, give the "
            f"scale's ends with {option('min_score')} and {option('max_score')}"
        )

    def shown(self, share: float, rough: bool = False) -> str:
        """`71.3%`, or `7.42`."""
        return self.figure(share, rough) if share == share else BLANK

    def shown_span(self, low: float, high: float) -> str:
        """Smaller number first."""
        return span(high, low, self.shown) if self.lower_is_better else span(low, high, self.shown)

    def shown_rate(self, share: float) -> str:
        return self.words.item_figure.format(self.shown(share, rough=True))

    def shown_change(self, change: float) -> str:
        """`+2.1`, in points or in the scale's units."""
        sign = "-" if self.changes(change) < 0 else "+"
        return sign + self.shown_gap(change).partition(" ")[0] if change == change else BLANK

    @abstractmethod
    def figure(self, share: float, rough: bool) -> str:
        """A share that is known, in the scale's units."""

    @abstractmethod
    def shown_gap(self, gap: float) -> str:
        """The size of a difference: `2.1 points`, or `0.19`."""

    @abstractmethod
    def tick(self, score: float, position: float = 0) -> str:
        """The label of a score on a plot's axis."""

    @abstractmethod
    def levels(self, means: Floats) -> Ints:
        """For each cell's mean: 0 if good, 1 if middling and 2 if bad."""

    @property
    @abstractmethod
    def level_headings(self) -> tuple[str, str, str]:
        """Each goes before a number of subjects."""

    @abstractmethod
    def moves(self, old: Floats, new: Floats) -> Floats:
        """Each cell's change between two subjects, or 0 if it is too small to list."""

    @property
    @abstractmethod
    def move_headings(self) -> tuple[str, str]:
        """Of the items that moved down, and up."""

    @abstractmethod
    def outcome(self, subjects: str, n_subjects: int, total: float, attempts: int) -> str:
        """How some `subjects`, such as "the 4 strongest models", did on an item."""

    @abstractmethod
    def describe_items(self, means: Floats) -> str:
        """A sentence on the range of the items' means."""
