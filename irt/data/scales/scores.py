"""The scale of scores between two bounds."""

from dataclasses import dataclass

import numpy as np

from irt.arrays import Floats, Ints
from irt.data.scales.scale import Scale, Words
from irt.text.phrases import count

_LARGE_MOVE = 0.25  # of the scale


@dataclass(frozen=True)
class Scores(Scale):
    has_scores = True
    format = 2
    metrics = ("accuracy", "score", "compiled")
    score_column = "response"
    colours = ("#fbe58c", "#45b5a8", "#122b6b")  # It darkens all the way; hue parts near shades.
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
        varied="on which scores differ",
        constant="gives all the same score",
        misfit="Scores far from what its ability predicts",
    )

    def figure(self, share: float, rough: bool) -> str:
        return f"{self.scores(share):z.{max(self.places - rough, 0)}f}"

    def shown_gap(self, gap: float) -> str:
        return f"{abs(gap) * self.width:.{self.places}f}"

    def tick(self, score: float, position: float = 0) -> str:
        return f"{score:zg}"

    def levels(self, means: Floats) -> Ints:
        return np.select([means >= 2 / 3 - 1e-9, means <= 1 / 3 + 1e-9], [0, 2], 1)

    @property
    def level_headings(self) -> tuple[str, str, str]:
        low, high = (f"{self.scores(share):.3g}" for share in (1 / 3, 2 / 3))
        return f"{high} or better from", f"Between {low} and {high} from", f"{low} or worse from"

    def moves(self, old: Floats, new: Floats) -> Floats:
        return np.where(np.abs(new - old) >= _LARGE_MOVE - 1e-9, new - old, 0.0)

    @property
    def move_headings(self) -> tuple[str, str]:
        by = f"by {_LARGE_MOVE * self.width:g} or more"
        return f"Worse {by}", f"Better {by}"

    def outcome(self, subjects: str, n_subjects: int, total: float, attempts: int) -> str:
        mean = self.shown(total / attempts) + " on average" * (attempts > 1)
        return f"{subjects} {'score' if n_subjects > 1 else 'scores'} {mean}"

    def describe_items(self, means: Floats) -> str:
        worst, best = (self.shown(float(end)) for end in (np.nanmin(means), np.nanmax(means)))
        return f"The {count(len(means), 'item')} have {self}, with means from {worst} to {best}."

    def __str__(self) -> str:
        direction = " (lower is better)" * self.lower_is_better
        return f"scores from {self.min_score:g} to {self.max_score:g}{direction}"
