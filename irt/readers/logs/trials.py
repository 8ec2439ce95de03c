"""Decides which samples are separate attempts, and numbers them as the matrix's trials.

A run is one model on one task, and a sample is one attempt at an item, as `runs` describes. An
attempt that is logged twice counts once. Separate runs of one subject are further trials.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from irt.errors import IrtError
from irt.io.ids import normal_id
from irt.readers import account
from irt.readers.logs.runs import Sample, both_places
from irt.readers.logs.subjects import NamedRun
from irt.text.phrases import quoted


class _LoggedScore(NamedTuple):
    place: str
    score: float


class Trials:
    """Remembers the attempts of the runs so far. Its methods take samples that have a score."""

    def __init__(self) -> None:
        # By subject, sample id and attempt id:
        self._first_scores: dict[tuple[str, str, str], _LoggedScore] = {}
        # By subject and item id:
        self._last_trials: Counter[tuple[str, str]] = Counter()

    def without_copies(self, named: NamedRun, samples: Sequence[Sample]) -> list[Sample]:
        """Leave out each copy of an attempt that was seen before, as in the log of a retry.

        A copy has the same subject, `id` and `attempt_id`. One with another score is refused. A
        sample without an `attempt_id` is always kept.
        """
        new_samples = []
        for sample in samples:
            if sample.attempt_id is None:
                new_samples.append(sample)
                continue
            attempt = (named.subject, sample.id, sample.attempt_id)
            score = sample.scores[named.metric]
            first = self._first_scores.get(attempt)
            if first is None:
                self._first_scores[attempt] = _LoggedScore(named.run.place, score)
                new_samples.append(sample)
            elif first.score != score:
                raise IrtError(
                    f"{both_places(first.place, named.run.place)} score one attempt at "
                    f"{quoted(sample.id)} differently. Leave one out."
                )
        return new_samples

    def number(self, named: NamedRun, samples: Sequence[Sample]) -> list[int]:
        """Return each sample's trial in the matrix, which counts on from the subject's last.

        If earlier runs took an item as far as trial 2, this run's trial 1 becomes trial 3.
        """
        lowest = min((sample.trial for sample in samples), default=1)
        if lowest < 1:
            raise IrtError(f"{named.run.place} has a trial {lowest}. Number trials from 1.")
        cells = [(named.subject, named.run.item_id(sample)) for sample in samples]
        trials = [
            self._last_trials[cell] + sample.trial
            for cell, sample in zip(cells, samples, strict=True)
        ]
        for cell, trial in zip(cells, trials, strict=True):
            self._last_trials[cell] = max(self._last_trials[cell], trial)
        return trials


def without_unnumbered_repeats(named: NamedRun, samples: Sequence[Sample]) -> list[Sample]:
    """Keep the first of a run's samples that have the same id and trial, if their scores agree.

    If they disagree, nothing says whether the later one is a correction or another attempt, and
    the run is refused.
    """
    first_samples: dict[tuple[str, int], Sample] = {}
    for sample in samples:
        first = first_samples.setdefault((normal_id(sample.id), sample.trial), sample)
        first_score = first.scores[named.metric]
        score = sample.scores[named.metric]
        if score != first_score:
            raise IrtError(
                f"{named.run.place} lists {quoted(named.run.item_id(sample))} twice, with "
                f"{named.metric} of {first_score:g} and {score:g}, and does not number them as "
                "separate trials. Remove one, or put each repeat in a log of its own."
            )
    if len(first_samples) < len(samples):
        account.remark("samples that a log lists twice with the same score, counted once")
    return list(first_samples.values())
