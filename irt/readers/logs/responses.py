"""Turns the samples of all runs into the responses, items and subjects of a matrix.

A run is one model on one task, and a sample is one attempt at an item, as `runs` describes. A
sample with no score under its run's metric gives no response: it is unobserved, and not a failure.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from irt.errors import IrtError, notify, option
from irt.readers.collector import Collector
from irt.readers.logs.fields import filled_fields
from irt.readers.logs.items import Item
from irt.readers.logs.runs import Run, Sample
from irt.readers.logs.scoring import Scoring
from irt.readers.logs.subjects import NamedRun, columns_by_subject
from irt.readers.logs.trials import Trials, without_unnumbered_repeats
from irt.text.local_paths import without_paths
from irt.text.phrases import count, shortened

# A matrix keeps enough characters to recognise an answer or a failure, and no whole transcripts.
_ANSWER_LENGTH = 200
_REASON_LENGTH = 400


def collect_responses(named_runs: Sequence[NamedRun], scoring: Scoring) -> Collector:
    """Return a collector with a response for each scored attempt, and its item and subject."""
    collector = Collector()
    items: dict[str, Item] = {}
    trials = Trials()
    for named in named_runs:
        samples = [sample for sample in named.run.samples if sample.has_score(named.metric)]
        samples = trials.without_copies(named, samples)
        samples = [_matched_to_item(items, named.run, sample, scoring) for sample in samples]
        samples = without_unnumbered_repeats(named, samples)
        for sample, trial in zip(samples, trials.number(named, samples), strict=True):
            collector.add(
                named.run.place,
                named.subject,
                named.run.item_id(sample),
                trial,
                tests=sample.tests.get(named.metric),
                **_response_columns(named, sample, scoring),
            )

    for item in items.values():
        collector.items[item.id] = _as_cells(item.columns)
    for subject, columns in columns_by_subject(named_runs).items():
        collector.subjects[subject] = _as_cells(columns)
    _report_unscored(named_runs)
    return collector


def _matched_to_item(items: dict[str, Item], run: Run, sample: Sample, scoring: Scoring) -> Sample:
    """Check a sample against its item, and return it with its choices' letters in the item's order.

    `items` gains the item if it is new, and whatever the sample adds to what is known of it.
    """
    item_id = run.item_id(sample)
    if item_id not in items:
        items[item_id] = Item(item_id)
    item = items[item_id]
    sample = item.aligned(sample)
    item.check_question(run, sample)
    if not scoring.comparable:
        item.check_key(run, sample)
    item.describe(run, sample)
    return sample


def _response_columns(named: NamedRun, sample: Sample, scoring: Scoring) -> dict[str, Any]:
    """Return a sample's row of responses, with its answer and its reason for failure shortened.

    The reason is kept only if the response is under 1, and loses any local paths.
    """
    answer = sample.answers.get(named.metric)
    columns: dict[str, Any] = {"answer": shortened(answer, _ANSWER_LENGTH) if answer else None}
    columns |= _as_cells(filled_fields(sample.response_columns))
    columns |= sample.columns_by_metric.get(named.metric, {})
    columns |= _outcome(named, sample, scoring)
    reason = columns.pop("reason", None)
    if reason and columns["response"] != 1:
        columns["reason"] = shortened(without_paths(str(reason)), _REASON_LENGTH)
    return columns


def _outcome(named: NamedRun, sample: Sample, scoring: Scoring) -> dict[str, float]:
    """Return the `response`, which is the score as a share from 0 (worst) to 1 (best).

    With a threshold, the response is instead whether the score reaches it, and the share is kept
    as `score`.
    """
    score = sample.scores[named.metric]
    if scoring.scale.excludes(score):
        raise IrtError(
            f"{named.run.place}, sample {sample.id}: {named.metric}, {score:g}, "
            f"{scoring.scale.rule}; or choose another with {option('metric')}."
        )
    share = scoring.scale.shares(score)
    if scoring.threshold is None:
        return {"response": share}
    return {"response": scoring.scale.reaches(score, scoring.threshold), "score": share}


def _as_cells(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Keep numbers as they are and make text of all else, so that a table can hold any value."""
    return {
        name: value if isinstance(value, int | float) else str(value)
        for name, value in columns.items()
    }


def _report_unscored(named_runs: Sequence[NamedRun]) -> None:
    """Say how many attempts have no score, less those that another log, such as a retry, scored."""
    unscored = _attempts(named_runs, scored=False)
    if unscored:
        unscored -= _attempts(named_runs, scored=True)
    if unscored:
        notify(f"Left unobserved: {count(len(unscored), 'errored or unscored sample')}.")


def _attempts(named_runs: Sequence[NamedRun], *, scored: bool) -> set[tuple[str, str, int]]:
    """Return the subject, item and logged trial of the samples that have a score, or have none."""
    return {
        (named.subject, named.run.item_id(sample), sample.trial)
        for named in named_runs
        for sample in named.run.samples
        if sample.has_score(named.metric) == scored
    }
