"""Chooses the metric that gives each run's responses, and checks the run's scores under it.

A run is one model on one task, a sample is one attempt at an item, and a metric is one of the ways
in which a log scores its samples. The module `runs` describes them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from irt.data.scales import Scale
from irt.data.versions.comparability import check_one_metric
from irt.errors import IrtError, notify, option
from irt.readers import account
from irt.readers.logs.runs import Run, ScoredRun
from irt.readers.logs.totals import check_totals, report_unlogged
from irt.text.phrases import listing, quoted

_JOINT_OF_PARTS = "+"  # in the name of a metric that is made of several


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


def score_runs(runs: Sequence[Run], scoring: Scoring) -> list[ScoredRun]:
    """Choose and check each run's metric. A run in which nothing was scored is left out."""
    scored_runs = []
    for run in runs:
        parts = _chosen_metrics(run, scoring.metrics)
        if parts:
            scored_runs.append(_with_parts_joined(run, parts))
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
        check_totals(scored_runs)
    report_unlogged(runs)
    _note_metrics(scored_runs)
    return scored_runs


def _chosen_metrics(run: Run, user_metrics: Sequence[str]) -> list[str]:
    """Return the metric to use for a run, or its parts, or nothing if it has no scores.

    That is the first of the user's metrics that matches one of the run's. If the user named none,
    it is the run's only metric, or else the first of its `default_metrics` that matches. A later
    match is a further part if it scores only other samples. If none matches, the run is refused.
    """
    samples_by_metric = defaultdict(set)
    for position, sample in enumerate(run.samples):
        for name in filter(sample.has_score, sample.scores):
            samples_by_metric[name].add(position)
    offered = sorted(samples_by_metric)
    if not offered or (len(offered) == 1 and not user_metrics):
        return offered

    parts = []
    covered: set[int] = set()
    for name in user_metrics or run.default_metrics:
        for wanted in [name] if name in offered else name.split(_JOINT_OF_PARTS):
            metric = _matching_metric(wanted, offered)
            if metric is not None and covered.isdisjoint(samples_by_metric[metric]):
                parts.append(metric)
                covered |= samples_by_metric[metric]
    if parts:
        return sorted(parts)
    fault = f"no single match for {listing(user_metrics)}" if user_metrics else "several metrics"
    raise IrtError(
        f"{run.place} has {fault}. Choose with {option('metric')}, once for each kind of task, "
        f"from: {listing(map(quoted, offered), 20, 'or')}."
    )


def _with_parts_joined(run: Run, parts: list[str]) -> ScoredRun:
    """Make one metric of several that score different samples, as the two parts of MME do."""
    metric = _JOINT_OF_PARTS.join(parts)
    if len(parts) == 1:
        return ScoredRun(_without_trials_summed_up(run, metric), metric)
    samples = []
    for sample in run.samples:
        part = next(filter(sample.has_score, parts), None)
        if part is None:
            samples.append(sample)
        else:
            scores = sample.scores | {metric: sample.scores[part]}
            answers = sample.answers | {metric: sample.answers.get(part)}
            samples.append(replace(sample, scores=scores, answers=answers))
    totals = [run.other_totals[part] for part in parts if part in run.other_totals]
    other_totals = {metric: sum(totals)} if len(totals) == len(parts) else {}  # as MME is reported
    return ScoredRun(replace(run, samples=samples, other_totals=other_totals), metric)


def _without_trials_summed_up(run: Run, metric: str) -> Run:
    """Keep only the first trials, if the metric is stored with those and sums up all of them.

    That is so of lm-eval's pass@k. The later trials would otherwise be reported as unscored.
    """
    later_trials = [sample for sample in run.samples if sample.trial > 1]
    if later_trials and all(
        sample.scores and metric not in sample.scores for sample in later_trials
    ):
        return replace(run, samples=[sample for sample in run.samples if sample.trial == 1])
    return run


def _matching_metric(wanted: str, offered: Sequence[str]) -> str | None:
    """Return the metric of that name, or else the only one that has it as a part.

    `exact_match,strict` has the parts `exact_match` and `strict`. `exact_match:test` has the part
    `exact_match`. lm-eval's totals have `acc,none` for `acc`.
    """
    for name in (wanted, wanted.removesuffix(",none")):
        if name in offered:
            return name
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
