"""The scale of passes and failures."""

from dataclasses import dataclass, field

import numpy as np

from irt.arrays import Floats, Ints
from irt.data.scales.scale import Scale, Words
from irt.text.phrases import count, percent


@dataclass(frozen=True)
class PassFail(Scale):
    """`source` and `threshold` say how raw values became passes, so that later ones do too."""

    source: Scale | None = field(default=None, compare=False)
    threshold: float | None = field(default=None, compare=False)

    has_scores = False
    format = 1
    metrics = ("accuracy", "group_accuracy", "score", "compiled", "pass@K")
    score_column = "score"
    colours = ("#f2b270", "#17458f")  # With white, three steps of lightness: hue is never needed.
    swatches = ("incorrect", "partly solved", "correct")
    level_headings = ("Solved by", "Partly solved by", "Failed by")
    move_headings = ("Newly failed", "Newly solved")
    words = Words(
        responses="passes",
        verb="passes",
        subject_mean="accuracy",
        item_mean="solve rate",
        item_figure="{} solved",
        expected="probability of success",
        at_difficulty="has an even chance of passing it",
        best="that all pass",
        worst="that none passes",
        varied="with both passes and failures",
        constant="is passed by all or by none",
        misfit="Passes hard items while failing easy ones",
    )

    @property
    def raw(self) -> Scale:
        return self.source or self

    @property
    def pass_mark(self) -> float | None:
        return self.threshold

    def figure(self, share: float, rough: bool) -> str:
        return percent(share, 1 - rough)

    def shown_gap(self, gap: float) -> str:
        return f"{100 * abs(gap):.{2 if 1e-9 < abs(gap) < 5e-4 else 1}f} points"

    def tick(self, score: float, position: float = 0) -> str:
        return f"{100 * score:zg}%"

    def levels(self, means: Floats) -> Ints:
        return np.select([means == 1, means == 0], [0, 2], 1)

    def moves(self, old: Floats, new: Floats) -> Floats:
        """An item is solved if at least half of its trials pass."""
        return np.subtract(new >= 0.5, old >= 0.5, dtype=float)

    def outcome(self, subjects: str, n_subjects: int, total: float, attempts: int) -> str:
        """Subjects are counted only where each tried once; otherwise attempts are."""
        n, passes = n_subjects, round(total)
        if attempts > n:
            share = {0: "none", attempts: "all"}.get(passes, f"{passes:,}")
            return f"{subjects} {'pass' if n > 1 else 'passes'} {share} of {attempts:,} attempts"
        if n == 1:
            return f"{subjects} {'passes' if passes else 'fails'} it"
        if passes in (0, n):
            return f"{subjects} {'both' if n == 2 else 'all'} {'pass' if passes else 'fail'} it"
        return f"{passes:,} of {subjects} {'passes' if passes == 1 else 'pass'} it"

    def describe_items(self, means: Floats) -> str:
        never, always = (f"{n:,}" if (n := (means == end).sum()) else "none" for end in (0, 1))
        return (
            f"Of {count(len(means), 'item')}, {never} went unsolved, and {always} passed on every "
            "attempt."
        )

    def __str__(self) -> str:
        if self.threshold is not None:
            return f"passes and failures, by a threshold of {self.threshold:g} on {self.raw}"
        return "passes and failures" + " (lower is better, so 0 passes)" * self.raw.lower_is_better
