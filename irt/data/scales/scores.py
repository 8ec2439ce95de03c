"""The scale of scores between two bounds, on which a response is any share from 0 to 1.

A share is a score's distance from the worse bound, over the distance between the two. So 7 on a
scale from 1 to 10 is the share 2/3. The base class `Scale` says what each method is for.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt.arrays import Floats, Ints
from irt.data.scales.scale import BAD, GOOD, MIDDLING, Numbers, Scale, Words, mean_over_runs

# These limits are shares. A move is the change in one item's mean, from some runs to others.
_GOOD_FROM = 2 / 3
_BAD_UP_TO = 1 / 3
_LARGE_MOVE = 0.25
_ROUNDING_ERROR = 1e-9  # A share that misses one of those limits by so little is on it.


@dataclass(frozen=True)
class Scores(Scale):
    """Scores that may take any value from `min_score` to `max_score`."""

    has_scores = True
    response_type = np.float64
    score_column = "response"
    # They darken all the way, and the change of hue tells near shades apart.
    colours = ("#fbe58c", "#45b5a8", "#122b6b")
    words = Words(
        responses="scores",
        verb="scores",
        subject_mean="mean score",
        item_mean="mean score",
        item_figure="mean score {}",
        expected="expected score",
        at_difficulty="is expected to score halfway up the scale",
        best="with only the best score",
        worst="with only the worst",
        solved_by_someone="have had more than the worst score",
        constant="gives all the same score",
        misfit="scored far better on some items, and worse on others, than ability explains",
        label="a score",
        on_faults='"too kind" and "too harsh" are the grader\'s mean errors, up and down.',
    )

    def figure(self, share: float, rough: bool) -> str:
        decimals = max(self.places - 1, 0) if rough else self.places
        return f"{self.scores(share):z.{decimals}f}"

    def shown_gap(self, gap: float) -> str:
        return f"{abs(gap) * self.width:.{self.places}f}"

    def fields_in_own_units(self, **shares: Numbers) -> dict[str, Numbers]:
        return {name: self.scores(values) for name, values in shares.items()}

    def read_labels(self, texts: "pd.Series[str]") -> "pd.Series[float]":
        numbers = pd.to_numeric(texts, errors="coerce")
        return self.shares(numbers).mask(self.excludes(numbers.to_numpy()))

    @property
    def label_rule(self) -> str:
        return f"a score of {' to '.join(self.ends)}"

    def written_label(self, share: float) -> str:
        return f"{self.scores(share):g}"

    def tick(self, score: float, position: float = 0) -> str:
        return f"{score:zg}"

    def levels(self, means: Floats) -> Ints:
        """A result is good in the best third of the scale, and bad in the worst third."""
        is_good = means >= _GOOD_FROM - _ROUNDING_ERROR
        is_bad = means <= _BAD_UP_TO + _ROUNDING_ERROR
        return np.select([is_good, is_bad], [GOOD, BAD], MIDDLING)

    @property
    def level_phrases(self) -> tuple[str, str, str]:
        good = f"{self.scores(_GOOD_FROM):.3g}"
        bad = f"{self.scores(_BAD_UP_TO):.3g}"
        return (
            f"scored {good} or better",
            f"scored between {bad} and {good}",
            f"scored {bad} or worse",
        )

    def moves(self, before: Floats, after: Floats) -> Floats:
        """Return the change in each item's mean, or 0 if it is under a quarter of the scale.

        It is 0 too for an item that no run on one side ran.
        """
        change = mean_over_runs(after, ~np.isnan(after)) - mean_over_runs(before, ~np.isnan(before))
        return np.where(np.abs(change) >= _LARGE_MOVE - _ROUNDING_ERROR, change, 0.0)

    @property
    def move_headings(self) -> tuple[str, str]:
        amount = f"by {_LARGE_MOVE * self.width:g} or more"
        return f"Worse {amount}", f"Better {amount}"

    def outcome(self, subjects: str, n_subjects: int, total: float, attempts: int) -> str:
        verb = "score" if n_subjects > 1 else "scores"
        phrase = f"{subjects} {verb} {self.shown(total / attempts)}"
        return f"{phrase} on average" if attempts > 1 else phrase

    def describe_items(self, means: Floats) -> str:
        worst = self.shown(float(np.nanmin(means)))
        best = self.shown(float(np.nanmax(means)))
        return f"The mean score is {worst} on the hardest item, and {best} on the easiest."

    def __str__(self) -> str:
        extent = f"scores from {self.min_score:g} to {self.max_score:g}"
        return f"{extent} (lower is better)" if self.lower_is_better else extent


SHARES = Scores()  # From 0 to 1, so that each score is its own share.


def scores_between(min_score: float, max_score: float, lower_is_better: bool) -> Scores:
    """Return the scale for a user's options, as plain floats and a bool that JSON can hold."""
    return Scores(float(min_score), float(max_score), bool(lower_is_better))
