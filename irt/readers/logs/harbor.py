"""Harbor: `<job>/<task>__<suffix>/result.json`, one for each trial."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from irt.errors import IrtError
from irt.io import jsonfiles
from irt.readers import account
from irt.readers.logs.runs import Run, Sample, mentions, plain_text, settings_of, total, within

NAME = "Harbor"
_NO_REWARD = ""


def recognises(path: Path) -> bool:
    """The job's own result.json has statistics, and repeats the trials or none."""
    return mentions(path, "task_name", "agent_info") and not mentions(path, "n_total_trials")


def read(path: Path) -> Iterator[Run]:
    trial = jsonfiles.load(path)
    with jsonfiles.shaped_like(path, f"a trial's result from {NAME}"):
        info, steps = trial["agent_info"], trial.get("step_results") or ()
        spent = [
            one.get("agent_result") or {}
            for one in ([trial] if trial.get("agent_result") else steps)
        ]
        agent = {"scaffold": str(info["name"]), "llm": within(info, "model_info", "name")}
        rewards = within(trial, "verifier_result", "rewards") or {_NO_REWARD: 0}
        is_valid = trial.get("reward_valid") is not False  # If not, the fault was not the agent's.
        sample = Sample(
            str(trial["task_name"]),
            {name: float(value) for name, value in rewards.items() if is_valid},
            uid=plain_text(trial.get("id")),
            of_response={
                "reason": within(trial, "exception_info", "exception_type"),
                "cost": total(*(one.get("cost_usd") for one in spent)),
                "tokens": total(
                    *(one.get(f"n_{way}_tokens") for one in spent for way in ("input", "output"))
                ),
            },
        )
        yield Run(
            str(path),
            "/".join(filter(None, agent.values())),
            str(trial.get("source") or NAME),
            [sample],
            ("reward",),
            model_settings=settings_of(info, "version")
            | settings_of(info.get("model_info"), "provider")
            | settings_of(within(trial, "config", "agent", "kwargs")),
            of_subject=agent,
            replaces=within(trial, "config", "source_trial", "trial_id"),
        )


def reconciled(runs: list[Run]) -> Iterator[Run]:
    """A reward that a trial lacks is 0, a regrade replaces its trial, and task names may clash."""
    rewards, datasets = defaultdict[str, set[str]](set), defaultdict(set)
    for run in runs:
        rewards[run.task] |= run.samples[0].scores.keys() - {_NO_REWARD}
        datasets[run.samples[0].id].add(run.task)
    is_unique = all(len(own) == 1 for own in datasets.values())
    for run in _without_regraded(runs):
        [sample] = run.samples
        scores = {
            name: sample.scores.get(name, 0)
            for name in rewards[run.task] or ["reward"]
            if sample.scores
        }
        yield replace(run, samples=[replace(sample, scores=scores)], has_unique_ids=is_unique)


def _without_regraded(runs: list[Run]) -> Iterator[Run]:
    regrade_of: dict[str | None, Run] = {}
    for run in runs:
        if run.replaces:
            first = regrade_of.setdefault(run.replaces, run)
            if first.samples[0].scores != run.samples[0].scores:
                raise IrtError(
                    f"{first.place} and {run.place} regrade one trial differently. Leave one out."
                )
    for run in runs:
        is_replaced = run.samples[0].uid in regrade_of
        is_second_regrade = regrade_of.get(run.replaces, run) is not run
        if is_replaced or is_second_regrade:
            account.note_skipped(Path(run.place), "for which a regrade stands")
        else:
            yield run
