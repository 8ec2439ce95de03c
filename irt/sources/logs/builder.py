"""Turns runs into responses: it chooses the metric, numbers the trials and checks the totals."""

import json
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from irt.errors import IrtError, notify, option
from irt.matrix.scales import Scale
from irt.sources import reading
from irt.sources.collecting import Collector
from irt.sources.logs.runs import Run, Sample, letter_of
from irt.text.local_paths import without_paths
from irt.text.phrases import count, listing, quoted, shortened

ANSWER_LENGTH = 200
REASON_LENGTH = 400
_STATED_PRECISION = 1e-4  # Some harnesses round to a hundredth of a percent.


@dataclass(frozen=True)
class Scoring:
    metrics: list[str]
    threshold: float | None
    scale: Scale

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
    def __init__(self, collector: Collector, scoring: Scoring, all_ids: list[str] | None) -> None:
        self._collector, self._scoring, self._all_ids = collector, scoring, all_ids
        self._documents: dict[str, tuple[str, str]] = {}
        self._metrics: dict[str, set[str]] = defaultdict(set)
        self._last_trial: Counter[tuple[str, str]] = Counter()
        self._uids: dict[tuple[str, str, str], tuple[str, float]] = {}
        self._rerun: set[str] = set()
        self._rekeyed: set[str] = set()
        self._unscored: set[tuple[str, str, object]] = set()
        self._unlisted: dict[str, Run] = {}
        self._has_full_list: set[str] = set()
        self._choices: set[tuple[str, frozenset[str]]] = set()  # a run's metric, among its own
        self._n_repeated = 0

    def add(self, run: Run, subject: str) -> None:
        if run.unlisted == "needed":
            run = self._with_failures(run)
        if (metric := self._scoring.metric_of(run)) is None:
            if len(run.samples) == 1:
                self._unscored.add((subject, run.item(run.samples[0].id), run.place))
            else:
                notify(f"Skipped {run.place}: none of its samples is scored.")
            return
        if (
            metric.partition(",")[0] in run.lower_is_better
            and not self._scoring.scale.lower_is_better
        ):
            raise IrtError(
                f"{run.place}: its results say that lower is better for {metric}. Build such tasks "
                f"on their own with {option('lower_is_better', True)}, or choose another "
                f"{option('metric')}."
            )
        self._metrics[run.task].add(metric)
        self._choices.add((metric, frozenset(name for one in run.samples for name in one.scores)))
        if run.unlisted == "crashed":
            self._unlisted[subject] = run
        else:
            self._has_full_list.add(subject)
        scored = [s for s in run.samples if not math.isnan(s.scores.get(metric, math.nan))]
        if len(scored) == len(run.samples):
            _check_stated(run, metric)
        self._unscored |= {
            (subject, run.item(s.id), s.uid or (run.place, s.trial))
            for s in run.samples
            if math.isnan(s.scores.get(metric, math.nan))
        }
        fresh = [sample for sample in scored if self._is_fresh(run, subject, sample, metric)]
        earlier = {s.id: self._last_trial[subject, run.item(s.id)] for s in fresh}
        if any(earlier.values()):
            self._rerun.add(f"{subject} on {run.task}")
        for sample in fresh:
            self._add_sample(run, subject, sample, metric, earlier[sample.id] + sample.trial)
        if fresh:
            self._collector.subjects[subject] |= _given(run.of_subject)

    def summarise(self) -> None:
        self._add_crashes()
        metrics = sorted(set().union(*self._metrics.values()))
        notify(f"Judged by {listing(metrics)}.")
        # The first that a run has is taken, so the rarest go first.
        order = sorted(metrics, key=lambda name: sum(name in own for _, own in self._choices))
        is_same = all(next(filter(own.__contains__, order)) == one for one, own in self._choices)
        words = tuple(("metric", name) for name in order) if is_same else None
        reading.took(
            words,
            response=f"the metric {listing(map(quoted, metrics))}",
            trial="epochs, repeats and separate runs",
        )
        if mixed := [task for task, metrics in self._metrics.items() if len(metrics) > 1]:
            notify(
                f"Runs of one task have different metrics, and may not compare: {listing(mixed)}."
            )
        if self._unscored:
            unscored = count(len(self._unscored), "errored or unscored sample")
            notify(f"Passed over {unscored}. Unless run again, they are unobserved.")
        if self._n_repeated:
            notify(f"Counted once: {count(self._n_repeated, 'attempt')} that two logs hold.")
        if self._rerun:
            notify(f"Took separate runs as trials: {listing(sorted(self._rerun))}.")
        if self._rekeyed:
            notify(f"Runs give different keys; kept the first: {listing(sorted(self._rekeyed))}.")

    def _with_failures(self, run: Run) -> Run:
        if self._all_ids is None:
            raise IrtError(
                f"{run.place} lists only the passes and a few failures, which would give too high "
                f"a total. Give a list of every id with {option('all_ids')}."
            )
        listed = {sample.id for sample in run.samples}
        if strange := sorted(listed - set(self._all_ids)):
            raise IrtError(
                f"{run.place} has ids that the list of all lacks: {listing(strange)}. Give the "
                "list of this run's benchmark."
            )
        return replace(run, samples=run.samples + _failures(run, self._all_ids, listed))

    def _add_crashes(self) -> None:
        for subject, run in self._unlisted.items():
            if subject in self._has_full_list:
                continue
            if self._all_ids is None:
                notify(
                    f"{subject} has reports only of the items that could be evaluated, so its "
                    f"total may be too high. Give a list of every id with {option('all_ids')}."
                )
                continue
            listed = {id_ for id_ in self._all_ids if self._last_trial[subject, run.item(id_)]}
            for sample in _failures(run, self._all_ids, listed):
                self._add_sample(run, subject, sample, next(iter(sample.scores)), 1)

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
        self._n_repeated += first is not logged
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
            if columns.setdefault(name, value) != value and name == "key":
                self._rekeyed.add(item)


def _in_order_of(item: dict[str, Any], sample: Sample) -> Sample:
    """Where a run shuffled the choices, its letters become those of the first run."""
    first = json.loads(item.get("choices", "[]"))
    own = list(map(str, sample.choices)) if isinstance(sample.choices, list) else []
    if own != first and sorted(own) == sorted(first):
        letters = {letter_of(k): letter_of(first.index(choice)) for k, choice in enumerate(own)}

        def moved(text: str | None) -> str | None:
            is_letters = text and re.fullmatch(r"\W*[A-Z](\W+[A-Z])*\W*", text)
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


def _failures(run: Run, all_ids: list[str], listed: set[str]) -> list[Sample]:
    """With the metric and the `uid` of the run's other samples."""
    like = run.samples[0] if run.samples else Sample("", dict.fromkeys(run.default_metrics, 0))
    scores = dict.fromkeys(like.scores, 0.0)
    return [
        Sample(id_, scores, uid=like.uid) for id_ in dict.fromkeys(all_ids) if id_ not in listed
    ]


def _check_stated(run: Run, metric: str) -> None:
    if metric in run.stated:
        by_item = defaultdict(list)
        for sample in run.samples:
            by_item[sample.id].append(sample.scores[metric])
        mean = fmean(map(fmean, by_item.values()))
        if abs(mean - run.stated[metric]) > _STATED_PRECISION:
            notify(
                f"{run.place} states {run.stated[metric]:.4f} for {metric}, but its samples "
                f"give {mean:.4f}. The samples were used."
            )


def _given(columns: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value if isinstance(value, int | float) else str(value)
        for name, value in columns.items()
        if value not in (None, "", [], {})
    }
