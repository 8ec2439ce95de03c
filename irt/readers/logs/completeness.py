"""Deals with logs that lack part of their run, and so would give too high a total.

A run is one model on one task, as `runs` describes. Its log can fall short in two ways:

- It omits failures, as some of SWE-bench's do. Given a list of every item's id, those are added.
- The run did not finish. Quick and easy items tend to finish first, so a part can flatter it.
"""

from collections.abc import Sequence
from dataclasses import replace

from irt.errors import IrtError, notify, option
from irt.readers.logs.runs import Omits, Run, Sample
from irt.readers.logs.subjects import NamedRun
from irt.text.phrases import count, listing

# Omitted failures


def check_no_list_is_needed(runs: Sequence[Run]) -> None:
    """Refuse runs that are known to omit failures, when the user gave no list of every id.

    A log that omits only empty patches, where the model submitted nothing, may have had none. It is
    refused only if another run of its task has an item that it lacks.
    """
    remedy = f"Give a list of every id with {option('all_ids')}."
    for run in runs:
        if run.omits is Omits.MOST_FAILURES:
            raise IrtError(
                f"{run.place} lists only the passes and a few failures, which would give too high "
                f"a total. {remedy}"
            )
        if run.omits is Omits.EMPTY_PATCHES:
            missing_ids = _ids_on_task(runs, run.task) - _ids_in(run)
            if missing_ids:
                raise IrtError(
                    f"{run.place} has no report on {count(len(missing_ids), 'item')} that other "
                    f"runs have, such as {min(missing_ids)}. An empty patch leaves none, and is a "
                    f"failure. {remedy}"
                )


def with_omitted_failures(runs: Sequence[Run], all_ids: Sequence[str]) -> list[Run]:
    """Give each run that omits failures a failed sample for each of `all_ids` that it lacks.

    Such a run is refused if it has an id that is not in `all_ids`. If no run omits failures, the
    list is refused if it has an id that none of them has.
    """
    if all(run.omits is Omits.NOTHING for run in runs):
        _check_all_were_run(runs, all_ids)
    return [run if run.omits is Omits.NOTHING else _completed(run, all_ids) for run in runs]


def _check_all_were_run(runs: Sequence[Run], all_ids: Sequence[str]) -> None:
    """Refuse a list with ids that no run has, where the user would expect those to be failures."""
    missing_ids = set(all_ids)
    for run in runs:
        missing_ids -= _ids_in(run)
        missing_ids -= {run.item_id(sample) for sample in run.samples}
    if runs and missing_ids:
        raise IrtError(
            f"These logs list their failures, so {listing(sorted(missing_ids), 3)} were not run, "
            f"and cannot count as failures. Leave {option('all_ids')} out."
        )


def _completed(run: Run, all_ids: Sequence[str]) -> Run:
    logged_ids = _ids_in(run)
    unknown_ids = logged_ids.difference(all_ids)
    if unknown_ids:
        raise IrtError(
            f"{run.place} has ids that the list of all lacks: {listing(sorted(unknown_ids))}. "
            "Give the list of this run's benchmark."
        )
    if run.samples:
        scores = dict.fromkeys(run.samples[0].scores, 0.0)
        # All samples of such a log share an attempt id, so a second log of the run adds nothing.
        attempt_id = run.samples[0].attempt_id
    else:
        scores = dict.fromkeys(run.default_metrics, 0.0)
        attempt_id = None
    failures = [
        Sample(sample_id, scores, attempt_id=attempt_id)
        for sample_id in dict.fromkeys(all_ids)
        if sample_id not in logged_ids
    ]
    return replace(run, samples=run.samples + failures, omits=Omits.NOTHING)


def _ids_in(run: Run) -> set[str]:
    return {sample.id for sample in run.samples}


def _ids_on_task(runs: Sequence[Run], task: str) -> set[str]:
    return {sample.id for run in runs if run.task == task for sample in run.samples}


# Unfinished runs


def check_finished(named_runs: Sequence[NamedRun]) -> None:
    """Refuse a run that did not finish, unless its subject has a finished run of the same task."""
    unfinished = _unfinished(named_runs)
    if unfinished:
        first = unfinished[0]
        raise IrtError(
            f"{first.run.place}: this run of {first.subject} did not finish, so its total may be "
            "far from the whole run's. Finish it or leave it out; or pass "
            f"{option('partial', True)} to take the samples that it scored."
        )


def _unfinished(named_runs: Sequence[NamedRun]) -> list[NamedRun]:
    finished = {(named.subject, named.run.task) for named in named_runs if named.run.is_finished}
    return [named for named in named_runs if (named.subject, named.run.task) not in finished]


# What is still lacking


def caveat_on_totals(named_runs: Sequence[NamedRun]) -> str:
    """Say, for the benchmark's description, which subjects' totals cover less than their runs.

    Empty patches that may be missing also get a notice, since no option of the user's allowed that.
    """
    sentences = []
    unfinished = {named.subject for named in _unfinished(named_runs)}
    if unfinished:
        sentences.append(f"Runs of {listing(sorted(unfinished))} did not finish.")
    omitting = {named.subject for named in named_runs if named.run.omits is Omits.EMPTY_PATCHES}
    if omitting:
        sentence = (
            f"The totals of {listing(sorted(omitting))} are over the patches that were evaluated, "
            "and leave out any empty ones."
        )
        sentences.append(sentence)
        notify(f"{sentence} To count those too, list every id with {option('all_ids')}.")
    return " ".join(sentences)
