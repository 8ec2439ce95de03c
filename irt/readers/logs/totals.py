"""Holds each run's samples against the total that its log states.

A log that is cut short, or is read by the wrong rule, gives another mean than the harness reported.
Such a run is refused, unless the difference is explained. Two explanations are accepted, and the
user is told of either: the total counts unscored samples as failures, or it is not meant as their
mean. Where there is no mean to check, the number of samples is checked.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from irt.errors import IrtError, notify, option
from irt.readers.logs.runs import Run, Sample, ScoredRun
from irt.text.phrases import count, listing

_TOLERANCE = 1e-4  # Some harnesses round their totals to a hundredth of a percent.


def check_totals(scored_runs: Sequence[ScoredRun]) -> None:
    """Refuse a run whose samples do not give its stated mean. Runs with one summary go together."""
    runs_by_total: dict[tuple[object, str], list[Run]] = defaultdict(list)
    for position, (run, metric) in enumerate(scored_runs):
        if metric in run.stated_means:
            scope = (run.summary, run.model, run.task) if run.summary else position
            runs_by_total[scope, metric].append(run)
        else:
            _check_size(run)
            _explain_other_total(run, metric)
    for (_, metric), runs in runs_by_total.items():
        samples = [sample for run in runs for sample in run.samples]
        first = runs[0]
        _check_total(first.summary or first.place, samples, metric, first.stated_means[metric])


def report_unlogged(runs: Sequence[Run]) -> None:
    """Name what has a total and no log, since the matrix then covers less than its summary."""
    for summary, names in dict.fromkeys(run.unlogged for run in runs if run.unlogged):
        if names:
            notify(f"Found no log of {listing(names)}, for which {summary} has totals.")


def gives_mean(scores: Sequence[float], stated: float) -> bool:
    """Tell whether some scores have the stated mean, to within 0.0001."""
    return bool(scores) and abs(fmean(scores) - stated) <= _TOLERANCE


def _check_total(place: str, samples: list[Sample], metric: str, stated: float) -> None:
    scored = [(sample.id, sample.scores[metric]) for sample in samples if sample.has_score(metric)]
    if _give_total(scored, stated):
        return
    unscored = [(sample.id, 0.0) for sample in samples if not sample.has_score(metric)]
    mean = fmean(score for _, score in scored)
    if unscored and _give_total(scored + unscored, stated):
        notify(
            f"{place} states {stated:.4f} for {metric}, counting "
            f"{count(len(unscored), 'unscored sample')} as 0. Here those are unobserved, which "
            f"gives {mean:.4f}."
        )
        return
    raise IrtError(
        f"{place} states {stated:.4f} for {metric}, but its samples give {mean:.4f}. Check that "
        f"its {count(len(samples), 'sample')} are all that were run. If its total is not their "
        f"mean, or is out of date, pass {option('ignore_totals', True)} to take the samples."
    )


def _check_size(run: Run) -> None:
    if run.is_finished and run.stated_size and len(run.samples) < run.stated_size:
        raise IrtError(
            f"{run.place} has {len(run.samples):,} of its run's {run.stated_size:,} samples. "
            f"Restore the others, or pass {option('ignore_totals', True)} to take these."
        )


def _explain_other_total(run: Run, metric: str) -> None:
    if metric not in run.other_totals:
        return
    stated = run.other_totals[metric]
    scores = [sample.scores[metric] for sample in run.samples if sample.has_score(metric)]
    if not (gives_mean(scores, stated) or gives_mean(scores, stated / 100)):
        notify(
            f"{run.place} has a total of {stated:.4g} for {metric}, which need not be a plain "
            f"mean. The matrix has its {count(len(scores), 'sample')}, whose mean is "
            f"{fmean(scores):.4f}."
        )


def _give_total(scores: list[tuple[str, float]], stated: float) -> bool:
    """Some harnesses average over attempts, and others over each item's mean. Either will do."""
    over_attempts = [score for _, score in scores]
    return gives_mean(over_attempts, stated) or gives_mean(_means_by_item(scores), stated)


def _means_by_item(scores: list[tuple[str, float]]) -> list[float]:
    scores_by_item = defaultdict(list)
    for item, score in scores:
        scores_by_item[item].append(score)
    return [fmean(its_scores) for its_scores in scores_by_item.values()]
