"""A check of each model judge: how often its opinions of items agree with reviewers' verdicts.

A judge is a language model, and its opinion is a probability that an item is flawed.
"""

from dataclasses import dataclass

import pandas as pd

from irt.items.audit.opinions import DOUBTED_FROM


@dataclass(frozen=True)
class JudgeRecord:
    """What one judge said, held against the verdicts.

    Attributes:
        judge: Its name.
        n_read: The items on which it gave an opinion.
        n_doubted: Those that it thinks at least as likely flawed as not.
        n_verdicts: The items that it read and that have a verdict.
        n_agreed: Those of them that it doubts and are flawed, or does not and are sound.
    """

    judge: str
    n_read: int
    n_doubted: int
    n_verdicts: int
    n_agreed: int

    @property
    def tested(self) -> bool:
        """Whether there is a verdict to hold it against."""
        return self.n_verdicts > 0

    @property
    def ok(self) -> bool:
        """Whether it agreed with at least half of the verdicts."""
        return self.n_agreed >= self.n_verdicts / 2


def check_judges(opinions: pd.DataFrame, is_flawed: "pd.Series[bool]") -> list[JudgeRecord]:
    """Return each judge's record. `is_flawed` holds the verdicts. Both are indexed by item."""
    records = []
    for judge, probabilities in opinions.groupby("judge")["flawed"]:
        is_doubted = probabilities >= DOUBTED_FROM
        on_decided = is_doubted[is_doubted.index.isin(is_flawed.index)]
        record = JudgeRecord(
            judge=str(judge),
            n_read=len(is_doubted),
            n_doubted=int(is_doubted.sum()),
            n_verdicts=len(on_decided),
            n_agreed=int((on_decided == is_flawed[on_decided.index]).sum()),
        )
        records.append(record)
    return records
