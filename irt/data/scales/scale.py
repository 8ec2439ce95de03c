"""What every scale does: turn raw scores into shares and back, and show shares to people.

A score is a value in the benchmark's own units, such as 7 on a scale from 1 to 10. A share is how
irt stores it: 0 at the worse end of the scale and 1 at the better. Every analysis works on shares.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

from irt.arrays import Array, Bools, Floats, Ints, ratio
from irt.errors import IrtError, option
from irt.text.phrases import BLANK, span

Numbers = TypeVar("Numbers", bound=Any)  # A number, an array or a series.

# The levels into which `Scale.levels` sorts results.
GOOD = 0
MIDDLING = 1
BAD = 2

_SCORE_DECIMALS = 12  # Rounding there undoes the floating-point error of a share.
_MEAN_DECIMALS = 6  # Further ones are noise, since a cell's mean is kept in single precision.


class Words(NamedTuple):
    """The phrases with which sentences speak of a scale's responses.

    Attributes:
        responses: As in "an abnormal pattern of <passes>".
        verb: As in "the best model <passes> 71%".
        subject_mean: The name of a subject's mean response.
        item_mean: The name of an item's mean response.
        item_figure: A template for an item's mean, which goes at the braces.
        expected: The name of the response that the fitted model expects at a given ability.
        at_difficulty: The end of "A subject whose ability equals an item's difficulty ...".
        best: The end of "12 items ...", where every response is the best.
        worst: The same, where every response is the worst.
        solved_by_someone: The end of "90% of all items ...", where some response is not the worst.
        constant: The end of "Every item with a finding ...", where responses do not differ.
        misfit: The end of "This subject has ...", where its pattern of responses is abnormal.
        label: As in "put <pass or fail> in each empty label".
        on_faults: A sentence that explains the table of a grader's errors. Those are measured
            against trusted labels, which are a person's own grades of some responses.
    """

    responses: str
    verb: str
    subject_mean: str
    item_mean: str
    item_figure: str
    expected: str
    at_difficulty: str
    best: str
    worst: str
    solved_by_someone: str
    constant: str
    misfit: str
    label: str
    on_faults: str


@dataclass(frozen=True)
class Scale(ABC):
    """The range and the direction of a benchmark's scores.

    Each kind of scale also sets these class attributes.

    Attributes:
        has_scores: Whether a response may lie between the two ends.
        response_type: The NumPy type in which responses are stored.
        score_column: The column of the responses to average when a user asks for the metric
            `score`, which gives partial credit.
        words: Its phrases.
        colours: The colours of its responses, from worst to best.
        swatches: A legend's names for the worst, a middling and the best response, if it has any.
    """

    min_score: float = 0.0
    max_score: float = 1.0
    lower_is_better: bool = False

    has_scores: ClassVar[bool]
    response_type: ClassVar[type[np.number[Any]]]
    score_column: ClassVar[str]
    words: ClassVar[Words]
    colours: ClassVar[tuple[str, ...]]
    swatches: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        if not (self.min_score < self.max_score and math.isfinite(self.width)):
            raise IrtError(
                f"The maximum score is {self.max_score:g}. It must be above {self.min_score:g}, "
                f"the minimum, and both must be finite. Set them with {option('min_score')} and "
                f"{option('max_score')}."
            )

    @property
    def raw(self) -> "Scale":
        """The scale on which the results were given, before any were turned into passes."""
        return self

    @property
    def pass_mark(self) -> float | None:
        """The worst raw score that passes, if a threshold made the responses."""
        return None

    @property
    def is_unit(self) -> bool:
        """Whether every score equals its share."""
        return self.min_score == 0 and self.max_score == 1 and not self.lower_is_better

    @property
    def width(self) -> float:
        """The distance between the two ends, in the scale's units."""
        return self.max_score - self.min_score

    # Scores and shares

    def shares(self, scores: Numbers) -> Numbers:
        """Return each score's distance from the worse end, as a share of the width."""
        distance = self.max_score - scores if self.lower_is_better else scores - self.min_score
        return cast("Numbers", distance / self.width)

    def scores(self, shares: Numbers) -> Numbers:
        """Return the scores that have these shares."""
        worst = self.max_score if self.lower_is_better else self.min_score
        return cast("Numbers", np.round(worst + self.changes(shares), _SCORE_DECIMALS))

    def changes(self, shares: Numbers) -> Numbers:
        """Turn differences of shares into differences of scores."""
        worst_to_best = -self.width if self.lower_is_better else self.width
        return cast("Numbers", shares * worst_to_best)

    def excludes(self, scores: Array | float) -> Bools:
        """Mark the scores that lie outside the scale. NaN is not marked."""
        return cast("Bools", (scores < self.min_score) | (scores > self.max_score))

    @property
    def rule(self) -> str:
        """The words that follow a score in an error, when the scale excludes it."""
        return (
            f"is not from {self.min_score:g} to {self.max_score:g}. If it is a score, give the "
            f"scale's ends with {option('min_score')} and {option('max_score')}"
        )

    def reaches(self, scores: Numbers, threshold: float) -> Numbers:
        """Mark the scores that are at least as good as `threshold`."""
        return cast("Numbers", scores <= threshold if self.lower_is_better else scores >= threshold)

    def check_threshold(self, threshold: float | None) -> None:
        """Refuse a threshold that every score would reach, or that none could."""
        if threshold is None or 0 < self.shares(threshold) <= 1:
            return
        if self.lower_is_better:
            allowed = f"at least {self.min_score:g} and below"
        else:
            allowed = f"above {self.min_score:g} and at most"
        raise IrtError(
            f"The threshold is {threshold:g}. It must be {allowed} "
            f"the maximum score, {self.max_score:g}; set that with {option('max_score')}."
        )

    # Figures for people

    @property
    def places(self) -> int:
        """The number of decimals, 0 or more, that show about a thousandth of the scale."""
        return max(3 - round(math.log10(self.width)), 0)

    @property
    def ends(self) -> tuple[str, str]:
        """The worst score and the best, as text."""
        return f"{self.scores(0.0):g}", f"{self.scores(1.0):g}"

    def shown(self, share: float, rough: bool = False) -> str:
        """Write a share as `71.3%` or `7.42`, with a decimal less if `rough`. NaN is a blank."""
        return BLANK if math.isnan(share) else self.figure(share, rough)

    def shown_span(self, low: float, high: float) -> str:
        """Write an interval of shares in the scale's units, with the smaller number first."""
        if self.lower_is_better:
            return span(high, low, self.shown)
        return span(low, high, self.shown)

    def shown_rate(self, share: float) -> str:
        """Write an item's mean with its name, as `71% solved` or `mean score 7.4`."""
        return self.words.item_figure.format(self.shown(share, rough=True))

    def shown_change(self, change: float) -> str:
        """Write a difference of shares as `+2.1`, with no unit. The sign is that of the scores."""
        if math.isnan(change):
            return BLANK
        sign = "-" if self.changes(change) < 0 else "+"
        number, _, _unit = self.shown_gap(change).partition(" ")
        return sign + number

    # What each kind of scale does in its own way

    @abstractmethod
    def figure(self, share: float, rough: bool) -> str:
        """Write a share, which is not NaN, in the scale's units."""

    @abstractmethod
    def shown_gap(self, gap: float) -> str:
        """Write the size of a difference of shares, as `2.1 points` or `0.19`."""

    @abstractmethod
    def fields_in_own_units(self, **shares: Numbers) -> dict[str, Numbers]:
        """Return these shares as scores, under the same names, for a result to report as well.

        A scale whose shares are already the figures that people know returns none.
        """

    @abstractmethod
    def read_labels(self, texts: "pd.Series[str]") -> "pd.Series[float]":
        """Turn a person's grades, in lower case, into shares. One not on the scale is NaN."""

    @property
    @abstractmethod
    def label_rule(self) -> str:
        """What a label must be, for an error about one that cannot be read."""

    @abstractmethod
    def written_label(self, share: float) -> str:
        """Write a label as `read_labels` reads it."""

    @abstractmethod
    def tick(self, score: float, position: float = 0) -> str:
        """Write a score for a plot's axis. Matplotlib passes the `position`."""

    @abstractmethod
    def levels(self, means: Floats) -> Ints:
        """Sort subjects' mean shares on an item into `GOOD`, `MIDDLING` and `BAD`."""

    @property
    @abstractmethod
    def level_phrases(self) -> tuple[str, str, str]:
        """What is said of the subjects at each of the three levels, as in "3 models solved it"."""

    @abstractmethod
    def moves(self, before: Floats, after: Floats) -> Floats:
        """Return each item's change from some runs to others.

        Both arrays are runs x items, and hold a run's mean share on an item, or NaN if it did not
        run it. The change is above 0 if `after` is the better, and 0 if it is too small to list.
        """

    @property
    @abstractmethod
    def move_headings(self) -> tuple[str, str]:
        """The headings of the items that moved down, and of those that moved up."""

    @abstractmethod
    def outcome(self, subjects: str, n_subjects: int, total: float, attempts: int) -> str:
        """Say how some `subjects`, such as "the 4 strongest models", did on an item.

        `total` is the sum of their shares over all of their `attempts`.
        """

    @abstractmethod
    def describe_items(self, means: Floats) -> str:
        """Return a sentence on the extremes of the items' mean shares, or "" if none stands out."""


def mean_over_runs(values: Floats | Bools, ran: Bools) -> Floats:
    """Average a runs x items array over the runs that `ran` each item, to six decimals.

    An item that none ran gets NaN.
    """
    totals = np.sum(values, axis=0, dtype=float, where=ran)
    return ratio(totals, ran.sum(axis=0)).round(_MEAN_DECIMALS)
