"""Turns runs into responses: it chooses the metric, numbers the trials and checks the totals."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from irt.data.columns.answers import normal_form
from irt.data.scales import Scale
from irt.data.versions.comparability import check_one_metric
from irt.data.versions.setups import RUN_SETTINGS, settings_column, subject_ids
from irt.errors import IrtError, notify, option
from irt.readers import account
from irt.readers.collector import Collector
from irt.readers.logs.runs import Run, Sample, letter_of
from irt.readers.logs.subjects import setup_of
from irt.text.local_paths import without_paths
from irt.text.phrases import count, listing, quoted, shortened

ANSWER_LENGTH = 200
REASON_LENGTH = 400
_STATED_PRECISION = 1e-4  # Some harnesses round to a hundredth of a percent.
_LETTERS = re.compile(r"\W*[A-Z](\W+[A-Z])*\W*")  # an answer such as B or "A, C"


@dataclass(frozen=True)
class Scoring:
    metrics: list[str]
    threshold: float | None
    scale: Scale
    comparable: bool = False
    ignore_totals: bool = False

    def __post_init__(self) -> None:
        self.scale.check_threshold(self.threshold)

    def metric_of(self, run: Run) -> str | None:
        names = sorted(
            {name for s in run.samples for name, score in s.scores.items() if not math.isnan(score)}
        )
        if len(names) < 2 and not (names and self.metrics):
            return names[0] if names else None
        for wanted in self.metrics or run.default_metrics:
            matches = [n for n in names if wanted in (*n.split(","), n.partition(":")[0])]
            if wanted in names or len(matches) == 1:
                return wanted if wanted in names else matches[0]
        cause = (
            f"no single match for {listing(self.metrics)}" if self.metrics else "several metrics"
        )
        raise IrtError(
            f"{run.place} has {cause}. Choose with {option('metric')}, once for each kind of task, "
            f"from: {listing(map(quoted, names), 20, 'or')}."
        )

    def outcome(self, score: float, place: str) -> dict[str, float]:
        if self.scale.excludes(score):
            raise IrtError(
                f"{place}, {score:g}, {self.scale.rule}; or choose another with {option('metric')}."
            )
        share = self.scale.shares(score)
        if self.threshold is None:
            return {"response": share}
        return {"response": self.scale.reaches(score, self.threshold), "score": share}


class Builder:
    def __init__(self, collector: Collector, scoring: Scoring) -> None:
        self._collector = collector
        self._scoring = scoring
        self._documents: dict[str, tuple[str, str]] = {}
        self._first_keyed: dict[str, tuple[str, Sample]] = {}
        self._last_trial: Counter[tuple[str, str]] = Counter()
        self._uids: dict[tuple[str, str, str], tuple[str, float]] = {}
        self._scored: set[tuple[str, str, int]] = set()  # by subject, item and logged trial
        self._unscored: set[tuple[str, str, int]] = set()

    def add_all(self, runs: Sequence[Run]) -> list[tuple[str, Run]]:
        """Add the responses of all runs. Gives each run that has any, with its subject."""
        judged = []
        lone_attempts = []
        for run in runs:
            if metric := self._scoring.metric_of(run):
                judged.append((run, metric))
            elif len(run.samples) == 1:  # Some harnesses write a file for each attempt.
                lone_attempts.append(run)
            else:
                notify(f"Left out {run.place}: none of its samples is scored.")
        if not self._scoring.comparable:
            _check_metrics(judged)

        setups = [setup_of(run, metric) for run, metric in judged]
        subjects = subject_ids([(setup.model, setup) for setup in setups])
        for subject, (run, metric) in zip(subjects, judged, strict=True):
            self._add(run, subject, metric)
        cells = settings_column(zip(subjects, setups, strict=True))
        for subject in cells.index:
            self._collector.subjects[subject][RUN_SETTINGS] = cells[subject]

        _account_for_metrics(judged)
        for run in lone_attempts:
            account.note_skipped(Path(run.place), "of attempts with no score")
        n_unobserved = len(self._unscored - self._scored)  # A retry may have scored some since.
        if n_unobserved:
            notify(f"Left unobserved: {count(n_unobserved, 'errored or unscored sample')}.")
        return [(subject, run) for subject, (run, _) in zip(subjects, judged, strict=True)]

    def _add(self, run: Run, subject: str, metric: str) -> None:
        self._check_metric(run, metric)
        scored = []
        for sample in run.samples:
            attempt = (subject, run.item(sample.id), sample.trial)
            if math.isnan(sample.scores.get(metric, math.nan)):
                self._unscored.add(attempt)
            else:
                self._scored.add(attempt)
                scored.append(sample)
        if len(scored) == len(run.samples) and not self._scoring.ignore_totals:
            _check_stated(run, metric)
        fresh = [sample for sample in scored if self._is_fresh(run, subject, sample, metric)]
        earlier = {s.id: self._last_trial[subject, run.item(s.id)] for s in fresh}
        for sample in fresh:
            self._add_sample(run, subject, sample, metric, earlier[sample.id] + sample.trial)
        if fresh:
            self._collector.subjects[subject] |= _given(run.of_subject)

    def _check_metric(self, run: Run, metric: str) -> None:
        is_reversed = metric.partition(",")[0] in run.lower_is_better
        if is_reversed and not self._scoring.scale.lower_is_better:
            raise IrtError(
                f"{run.place}: its results say that lower is better for {metric}. Build such tasks "
                f"on their own with {option('lower_is_better', True)}, or choose another "
                f"{option('metric')}."
            )
        for sample in run.samples:
            if metric in sample.unreadable:
                raise IrtError(
                    f"{run.place}, sample {sample.id}: {metric} is "
                    f"{quoted(sample.unreadable[metric])}, which is neither C, I, P, N nor a "
                    f"number. Score it again, or choose another {option('metric')}."
                )

    def _is_fresh(self, run: Run, subject: str, sample: Sample, metric: str) -> bool:
        if sample.uid is None:
            return True
        key, logged = (subject, sample.id, sample.uid), (run.place, sample.scores[metric])
        place, score = first = self._uids.setdefault(key, logged)
        if score != sample.scores[metric]:
            raise IrtError(
                f"{place} and {run.place} score one attempt at {quoted(sample.id)} differently. "
                "Leave one out."
            )
        return first is logged

    def _add_sample(self, run: Run, subject: str, sample: Sample, metric: str, trial: int) -> None:
        item = run.item(sample.id)
        self._last_trial[subject, item] = max(trial, self._last_trial[subject, item])
        sample = _in_order_of(self._collector.items[item], sample)
        self._describe(item, run, sample)
        place = f"{run.place}, sample {sample.id}: {metric}"
        columns = _given(sample.of_response) | self._scoring.outcome(sample.scores[metric], place)
        if reason := columns.pop("reason", None):
            text = shortened(without_paths(str(reason)), REASON_LENGTH)
            columns["reason"] = None if columns["response"] == 1 else text
        answer = shortened(sample.answers.get(metric) or "", ANSWER_LENGTH) or None
        self._collector.add(
            run.place, subject, item, trial, sample.tests.get(metric), answer=answer, **columns
        )

    def _describe(self, item: str, run: Run, sample: Sample) -> None:
        if sample.document is not None:
            place, document = self._documents.setdefault(item, (run.place, sample.document))
            if document != sample.document:
                raise IrtError(
                    f"{place} and {run.place} have different questions under the id "
                    f"{quoted(item)}. They ran different versions or orders of the task; "
                    "build them separately."
                )
        columns = self._collector.items[item]
        known = {"task": run.task, "text": sample.text, "key": sample.key}
        if isinstance(sample.choices, list):
            known["choices"] = json.dumps(list(map(str, sample.choices)), ensure_ascii=False)
        for name, value in _given(known | sample.of_item).items():
            columns.setdefault(name, value)
        if sample.key and not self._scoring.comparable:
            place, first = self._first_keyed.setdefault(item, (run.place, sample))
            if not _is_same_key(first, sample):
                raise IrtError(
                    f"{place} and {run.place} graded {quoted(item)} by different keys. Build them "
                    f"separately, or pass {option('comparable', True)} to join them as they are."
                )


def _is_same_key(first: Sample, other: Sample) -> bool:
    keys = [str(first.key), str(other.key)]
    if not all(_LETTERS.fullmatch(key) for key in keys):
        return normal_form(keys[0]) == normal_form(keys[1])
    # A log that does not list the choices shows a shuffle only in its prompt.
    may_be_shuffled = not other.choices and first.text != other.text
    letters = [set(re.findall("[A-Z]", key)) for key in keys]
    return may_be_shuffled or letters[0] == letters[1]


def _in_order_of(item: dict[str, Any], sample: Sample) -> Sample:
    """Where a run shuffled the choices, its letters become those of the first run."""
    first = json.loads(item.get("choices", "[]"))
    own = list(map(str, sample.choices)) if isinstance(sample.choices, list) else []
    if own != first and sorted(own) == sorted(first):
        letters = {letter_of(k): letter_of(first.index(choice)) for k, choice in enumerate(own)}

        def moved(text: str | None) -> str | None:
            is_letters = text and _LETTERS.fullmatch(text)
            return (
                re.sub("[A-Z]", lambda m: letters.get(m[0], m[0]), text)
                if text and is_letters
                else text
            )

        return replace(
            sample, key=moved(sample.key), answers={k: moved(v) for k, v in sample.answers.items()}
        )
    is_other_letter = len(sample.key or "") == 1 and item.get("key", sample.key) != sample.key
    return replace(sample, answers={}) if is_other_letter and not own else sample


def _check_metrics(judged: Sequence[tuple[Run, str]]) -> None:
    by_task = defaultdict(set)
    for run, metric in judged:
        by_task[run.task].add(metric)
    for task, metrics in by_task.items():
        check_one_metric(task, metrics)


def _account_for_metrics(judged: Sequence[tuple[Run, str]]) -> None:
    """Say which metrics were taken and, if some order of `metric` options does that, give it."""
    choices = {
        (metric, frozenset(name for sample in run.samples for name in sample.scores))
        for run, metric in judged
    }
    metrics = sorted({metric for metric, _ in choices})
    # The first that a run has is taken, so the rarest go first.
    order = sorted(metrics, key=lambda name: sum(name in offered for _, offered in choices))
    is_repeatable = all(
        next(name for name in order if name in offered) == taken for taken, offered in choices
    )
    account.note_sources(
        tuple(("metric", name) for name in order) if is_repeatable else None,
        response=f"the metric {listing(map(quoted, metrics))}",
        trial="epochs, repeats and separate runs",
    )


def _check_stated(run: Run, metric: str) -> None:
    """Harnesses average over items or over attempts, which differ where repeats are uneven."""
    if metric not in run.stated:
        return
    by_item = defaultdict(list)
    for sample in run.samples:
        by_item[sample.id].append(sample.scores[metric])
    over_items = fmean(map(fmean, by_item.values()))
    over_attempts = fmean(sample.scores[metric] for sample in run.samples)
    stated = run.stated[metric]
    if min(abs(over_items - stated), abs(over_attempts - stated)) > _STATED_PRECISION:
        raise IrtError(
            f"{run.place} states {stated:.4f} for {metric}, but its samples give {over_items:.4f}. "
            "If its total is not a mean of these samples, or is out of date, pass "
            f"{option('ignore_totals', True)} to take the samples."
        )


def _given(columns: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value if isinstance(value, int | float) else str(value)
        for name, value in columns.items()
        if value not in (None, "", [], {})
    }
