"""Chooses the metric that gives each run's responses, and checks the run's scores under it.

A run is one model on one task, a sample is one attempt at an item, and a metric is one of the ways
in which a log scores its samples. The module `runs` describes them.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from irt.data.scales import Scale
from irt.data.versions.comparability import check_one_metric
from irt.errors import IrtError, notify, option
from irt.readers import account
from irt.readers.logs.runs import Run, Sample
from irt.text.phrases import listing, quoted

_TOTAL_TOLERANCE = 1e-4  # Some harnesses round their totals to a hundredth of a percent.


@dataclass(frozen=True)
class Scoring:
    """The user's choices on how a log's scores become responses.

    Attributes:
        metrics: The metrics to use, in order of preference. If it is empty, each log decides.
        threshold: The worst score that passes, or None to keep the scores as they are.
        scale: The range of the scores, and which end is better.
        comparable: Whether to join runs of one task that have different metrics or keys.
        ignore_totals: Whether to take the samples of a log whose own total disagrees with them.
    """

    metrics: list[str]
    threshold: float | None
    scale: Scale
    comparable: bool = False
    ignore_totals: bool = False

    def __post_init__(self) -> None:
        self.scale.check_threshold(self.threshold)


class ScoredRun(NamedTuple):
    """A run, and the metric that gives its responses. At least one sample has a score under it."""

    run: Run
    metric: str


def has_score(sample: Sample, metric: str) -> bool:
    """Tell whether a sample was scored under a metric. NaN is no score."""
    return not math.isnan(sample.scores.get(metric, math.nan))


def score_runs(runs: Sequence[Run], scoring: Scoring) -> list[ScoredRun]:
    """Choose and check each run's metric. A run in which nothing was scored is left out."""
    scored_runs = []
    for run in runs:
        metric = _chosen_metric(run, scoring.metrics)
        if metric:
            scored_runs.append(ScoredRun(run, metric))
        elif len(run.samples) == 1:  # Where each attempt has a file, there may be many of these.
            account.note_skipped(Path(run.place), "of attempts with no score")
        else:
            notify(f"Left out {run.place}: none of its samples is scored.")

    if not scoring.comparable:
        _check_one_metric_per_task(scored_runs)
    for run, metric in scored_runs:
        _check_direction(run, metric, scoring.scale)
        _check_readable(run, metric)
        if not scoring.ignore_totals:
            _check_stated_mean(run, metric)
    _note_metrics(scored_runs)
    return scored_runs


def _chosen_metric(run: Run, user_metrics: Sequence[str]) -> str | None:
    """Return the metric to use for a run, or None if it has no scores.

    That is the first of the user's metrics that matches one of the run's. If the user named none,
    it is the run's only metric, or else the first of its `default_metrics` that matches. If none
    matches, the run is refused.
    """
    offered = sorted(
        {name for sample in run.samples for name in sample.scores if has_score(sample, name)}
    )
    if not offered:
        return None
    if len(offered) == 1 and not user_metrics:
        return offered[0]
    for wanted in user_metrics or run.default_metrics:
        metric = _matching_metric(wanted, offered)
        if metric is not None:
            return metric
    fault = f"no single match for {listing(user_metrics)}" if user_metrics else "several metrics"
    raise IrtError(
        f"{run.place} has {fault}. Choose with {option('metric')}, once for each kind of task, "
        f"from: {listing(map(quoted, offered), 20, 'or')}."
    )


def _matching_metric(wanted: str, offered: Sequence[str]) -> str | None:
    """Return the metric of that name, or else the only one that has it as a part.

    `exact_match,strict` has the parts `exact_match` and `strict`. `exact_match:test` has the part
    `exact_match`.
    """
    if wanted in offered:
        return wanted
    matches = [
        name for name in offered if wanted in name.split(",") or wanted == name.partition(":")[0]
    ]
    return matches[0] if len(matches) == 1 else None


def _check_one_metric_per_task(scored_runs: Sequence[ScoredRun]) -> None:
    metrics_by_task = defaultdict(set)
    for run, metric in scored_runs:
        metrics_by_task[run.task].add(metric)
    for task, metrics in metrics_by_task.items():
        check_one_metric(task, metrics)


def _check_direction(run: Run, metric: str, scale: Scale) -> None:
    without_filter = metric.partition(",")[0]
    if without_filter in run.reversed_metrics and not scale.lower_is_better:
        raise IrtError(
            f"{run.place}: its results say that lower is better for {metric}. Build such tasks "
            f"on their own with {option('lower_is_better', True)}, or choose another "
            f"{option('metric')}."
        )


def _check_readable(run: Run, metric: str) -> None:
    for sample in run.samples:
        if metric in sample.unreadable:
            raise IrtError(
                f"{run.place}, sample {sample.id}: {metric} is "
                f"{quoted(sample.unreadable[metric])}, which is neither C, I, P, N nor a "
                f"number. Score it again, or choose another {option('metric')}."
            )


def _check_stated_mean(run: Run, metric: str) -> None:
    """Refuse a run whose samples do not give the mean that its log states, to within 0.0001.

    Some harnesses average over attempts, and others over each item's mean. The two differ where
    items have unequal numbers of trials, and either is accepted. A run with unscored samples is
    not checked, since harnesses differ in how they count those.
    """
    if metric not in run.stated_means:
        return
    if not all(has_score(sample, metric) for sample in run.samples):
        return
    scores_by_item = defaultdict(list)
    for sample in run.samples:
        scores_by_item[sample.id].append(sample.scores[metric])
    over_items = fmean(fmean(scores) for scores in scores_by_item.values())
    over_attempts = fmean(sample.scores[metric] for sample in run.samples)
    stated = run.stated_means[metric]
    if min(abs(over_items - stated), abs(over_attempts - stated)) > _TOTAL_TOLERANCE:
        raise IrtError(
            f"{run.place} states {stated:.4f} for {metric}, but its samples give {over_items:.4f}. "
            "If its total is not a mean of these samples, or is out of date, pass "
            f"{option('ignore_totals', True)} to take the samples."
        )


class _Choice(NamedTuple):
    """The metric that was taken for a run, and all that its samples have."""

    taken: str
    offered: frozenset[str]


def _note_metrics(scored_runs: Sequence[ScoredRun]) -> None:
    """Tell the build's account which metrics were taken, and which options would take them."""
    choices = set()
    for run, metric in scored_runs:
        offered = frozenset(name for sample in run.samples for name in sample.scores)
        choices.add(_Choice(metric, offered))
    metrics = sorted({choice.taken for choice in choices})
    account.note_sources(
        _options_that_repeat(choices),
        response=f"the metric {listing(map(quoted, metrics))}",
        trial="epochs, repeats and separate runs",
    )


def _options_that_repeat(choices: set[_Choice]) -> account.Options | None:
    """Return values of the option `metric` that make these same choices, or None.

    A run takes the first of the user's metrics that it has. So the order that is tried starts with
    the metric that is offered least often.
    """

    def times_offered(metric: str) -> int:
        return sum(metric in choice.offered for choice in choices)

    metrics = sorted({choice.taken for choice in choices})
    metrics.sort(key=times_offered)
    for choice in choices:
        first_match = next(metric for metric in metrics if metric in choice.offered)
        if first_match != choice.taken:
            return None
    return tuple(("metric", metric) for metric in metrics)
