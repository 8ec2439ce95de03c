"""Logs that lack part of their run: failures that are not listed, or samples never reached."""

from collections.abc import Sequence
from dataclasses import replace

from irt.errors import IrtError, notify, option
from irt.readers.logs.runs import Run, Sample
from irt.text.phrases import count, listing


def with_failures(runs: list[Run], all_ids: list[str] | None) -> list[Run]:
    """Where a log leaves out failures, add one for each of `all_ids` that it lacks."""
    if all_ids is None:
        for run in runs:
            if run.unlisted:
                _check_needs_no_list(run, runs)
        return runs
    if not any(run.unlisted for run in runs):
        _check_list_is_covered(runs, all_ids)
    return [_filled_up(run, all_ids) if run.unlisted else run for run in runs]


def _check_needs_no_list(run: Run, runs: list[Run]) -> None:
    remedy = f"Give a list of every id with {option('all_ids')}."
    if run.unlisted == "needed":
        raise IrtError(
            f"{run.place} lists only the passes and a few failures, which would give too high a "
            f"total. {remedy}"
        )
    known = {sample.id for other in runs if other.task == run.task for sample in other.samples}
    lacking = known.difference(sample.id for sample in run.samples)
    if lacking:
        raise IrtError(
            f"{run.place} has no report on {count(len(lacking), 'item')} that other runs have, "
            f"such as {min(lacking)}. An empty patch leaves none, and is a failure. {remedy}"
        )


def _check_list_is_covered(runs: list[Run], all_ids: list[str]) -> None:
    samples = [(run, sample.id) for run in runs for sample in run.samples]
    known = {id_ for _, id_ in samples} | {run.item(id_) for run, id_ in samples}
    lacking = set(all_ids) - known
    if runs and lacking:
        raise IrtError(
            f"These logs list their failures, so {listing(sorted(lacking), 3)} were not run, and "
            f"cannot count as failures. Leave {option('all_ids')} out."
        )


def _filled_up(run: Run, all_ids: list[str]) -> Run:
    listed = {sample.id for sample in run.samples}
    if strange := sorted(listed.difference(all_ids)):
        raise IrtError(
            f"{run.place} has ids that the list of all lacks: {listing(strange)}. Give the list of "
            "this run's benchmark."
        )
    # The failures have the metric and the `uid` of the run's other samples.
    like = run.samples[0] if run.samples else Sample("", dict.fromkeys(run.default_metrics, 0))
    scores = dict.fromkeys(like.scores, 0.0)
    failures = [
        Sample(id_, scores, uid=like.uid) for id_ in dict.fromkeys(all_ids) if id_ not in listed
    ]
    return replace(run, samples=run.samples + failures, unlisted=None)


def check_finished(runs: Sequence[tuple[str, Run]]) -> None:
    """Quick and easy samples finish first, so part of a run can flatter it.

    Each run comes with its subject. A later run of the same task, such as a retry, completes it.
    """
    unfinished = _unfinished(runs)
    if unfinished:
        subject, run = unfinished[0]
        raise IrtError(
            f"{run.place}: this run of {subject} did not finish, so its total may be far from the "
            f"whole run's. Finish it or leave it out; or pass {option('partial', True)} to take "
            "the samples that it scored."
        )


def _unfinished(runs: Sequence[tuple[str, Run]]) -> list[tuple[str, Run]]:
    finished = {(subject, run.task) for subject, run in runs if run.is_finished}
    return [(subject, run) for subject, run in runs if (subject, run.task) not in finished]


def caveat_on_totals(runs: Sequence[tuple[str, Run]]) -> str:
    """For the benchmark's description: whose totals are over less than their whole runs."""
    sentences = []
    unfinished = sorted({subject for subject, _ in _unfinished(runs)})
    if unfinished:
        sentences.append(f"Runs of {listing(unfinished)} did not finish.")
    without_list = sorted({subject for subject, run in runs if run.unlisted})
    if without_list:
        sentence = (
            f"The totals of {listing(without_list)} are over the patches that were evaluated, and "
            "leave out any empty ones."
        )
        sentences.append(sentence)
        notify(f"{sentence} To count those too, list every id with {option('all_ids')}.")
    return " ".join(sentences)
