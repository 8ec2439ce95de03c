"""The scale of passes and failures, on which a response is 1 or 0.

`Scale` says what each method is for.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from irt.arrays import Floats, Ints
from irt.data.scales.scale import BAD, GOOD, MIDDLING, Numbers, Scale, Words, mean_over_runs
from irt.text.outcomes import OUTCOME_WORDS
from irt.text.phrases import count, percent

_SOLVED = 0.5  # A subject has solved an item if at least this share of its trials pass.
_PLAIN_MOVE = 0.5  # in the share of the runs that solve an item
_ROUNDING_ERROR = 1e-9  # Two shares that differ by no more than this are equal.
_LEAST_VISIBLE_GAP = 5e-4  # With one decimal, a smaller gap would read as 0.0 points.


@dataclass(frozen=True)
class PassFail(Scale):
    """Passes and failures. All such scales are equal, however their passes were made.

    Attributes:
        source: The scale of the raw scores that became passes, if they were not 1 and 0. It is
            kept so that later results can be read in the same way.
        threshold: The worst raw score that passes. Without one, only the best score does.
    """

    source: Scale | None = field(default=None, compare=False)
    threshold: float | None = field(default=None, compare=False)

    has_scores = False
    response_type = np.int8
    score_column = "score"
    # These two and white differ in lightness, so nobody needs to tell hues apart.
    colours = ("#f2b270", "#17458f")
    swatches = ("incorrect", "partly solved", "correct")
    level_phrases = ("solved it", "solved it in some trials", "failed it")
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
        solved_by_someone="have been passed at least once",
        constant="is passed by all or by none",
        misfit="passed hard items while failing easy ones",
        label="pass or fail",
        on_faults="False passes and false failures are percentages of all responses.",
    )

    @property
    def raw(self) -> Scale:
        return self.source or self

    @property
    def pass_mark(self) -> float | None:
        return self.threshold

    def figure(self, share: float, rough: bool) -> str:
        return percent(share, 0 if rough else 1)

    def shown_gap(self, gap: float) -> str:
        """Write a gap in points, with a second decimal if one would show a real gap as 0.0."""
        decimals = 2 if _ROUNDING_ERROR < abs(gap) < _LEAST_VISIBLE_GAP else 1
        return f"{100 * abs(gap):.{decimals}f} points"

    def fields_in_own_units(self, **shares: Numbers) -> dict[str, Numbers]:
        """Add no field, since a share of passes has no other units to be shown in."""
        return {}

    def read_labels(self, texts: "pd.Series[str]") -> "pd.Series[float]":
        """Read a person's verdicts, such as `pass` or `0`, as 1 for a pass and 0 for a failure.

        A 1 or 0 is read as the results were, so 0 is a pass where lower is better. But if a
        threshold made the passes, 1 is always a pass.
        """
        numbers = pd.to_numeric(texts, errors="coerce")
        shares = numbers.where(numbers.isin((0, 1)))
        if self.threshold is None:  # After a threshold, 1 can only mean that the response passes.
            shares = self.raw.shares(shares)
        return shares.fillna(texts.map(OUTCOME_WORDS))

    @property
    def label_rule(self) -> str:
        return self.words.label

    def written_label(self, share: float) -> str:
        return "pass" if share else "fail"

    def tick(self, score: float, position: float = 0) -> str:
        return f"{100 * score:zg}%"

    def levels(self, means: Floats) -> Ints:
        """A result is good if every trial passed, and bad if none did."""
        return np.select([means == 1, means == 0], [GOOD, BAD], MIDDLING)

    def moves(self, before: Floats, after: Floats) -> Floats:
        """Return 1 for an item that is newly solved, -1 for one newly failed, and otherwise 0.

        A run solves an item if at least half of its trials pass. An item is newly failed if at
        least half of the runs before solved it, fewer than half of those after do, and that share
        fell by a half or more. So among many runs, an item that hovers about one half is not
        listed. With one run on each side, it is simply an item that the first solved and the
        second did not. Newly solved is the reverse. Only the runs that ran an item count for it.
        """
        old = mean_over_runs(before >= _SOLVED, ~np.isnan(before))
        new = mean_over_runs(after >= _SOLVED, ~np.isnan(after))
        direction = np.subtract(new >= _SOLVED, old >= _SOLVED, dtype=float)
        return np.where(np.abs(new - old) >= _PLAIN_MOVE - _ROUNDING_ERROR, direction, 0.0)

    def outcome(self, subjects: str, n_subjects: int, total: float, attempts: int) -> str:
        """Count the subjects that passed if each tried once, and otherwise count the attempts."""
        n_passes = round(total)
        if attempts > n_subjects:
            verb = "pass" if n_subjects > 1 else "passes"
            how_many = {0: "none", attempts: "all"}.get(n_passes, f"{n_passes:,}")
            return f"{subjects} {verb} {how_many} of {attempts:,} attempts"
        if n_subjects == 1:
            verb = "passes" if n_passes else "fails"
            return f"{subjects} {verb} it"
        if n_passes in (0, n_subjects):
            together = "both" if n_subjects == 2 else "all"
            verb = "pass" if n_passes else "fail"
            return f"{subjects} {together} {verb} it"
        verb = "passes" if n_passes == 1 else "pass"
        return f"{n_passes:,} of {subjects} {verb} it"

    def describe_items(self, means: Floats) -> str:
        n_unsolved = int((means == 0).sum())
        n_always_passed = int((means == 1).sum())
        items = count(len(means), "item")
        if n_unsolved and n_always_passed:
            return (
                f"Nobody solves {n_unsolved:,} of the {items}, and everybody always solves "
                f"{n_always_passed:,}."
            )
        if n_unsolved:
            return f"Nobody solves {n_unsolved:,} of the {items}."
        if n_always_passed:
            return f"Everybody always solves {n_always_passed:,} of the {items}."
        return ""

    def __str__(self) -> str:
        if self.threshold is not None:
            return f"passes and failures, by a threshold of {self.threshold:g} on {self.raw}"
        if self.raw.lower_is_better:
            return "passes and failures (lower is better, so 0 passes)"
        return "passes and failures"


PASS_OR_FAIL = PassFail()
