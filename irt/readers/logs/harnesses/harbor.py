"""Reads the results of Harbor, which runs agents in containers.

Harbor calls an attempt a trial and an item a task, and writes a file for each trial:
`<job>/<task>__<suffix>/result.json`. The job's own `result.json` sums them up, and they are held
against it.

    id                            the trial's own id
    task_name, source             the item, and the data set that it is from
    agent_info                    the agent's `name`, with the model in `model_info.name`
    verifier_result.rewards       scores under any names, of which `reward` is the default
    reward_valid                  false if the reward says nothing about the agent
    agent_result                  the cost and tokens; with several steps, in each of `step_results`
    trial_uri                     the trial's folder, with its transcript
    config.source_trial.trial_id  the trial that this one grades again, if any

A pass is a reward of 1. As in Harbor's own totals:

- A trial with a false `reward_valid`, as after a rate limit, is unscored even if it has a reward.
- Any other trial gets 0 for each reward that it lacks and another trial of its data set has, or for
  `reward` if none has any. Older versions have no `reward_valid`, so a crash is a failure there.

A regrade takes the place of the trial that it grades again.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from irt.data.columns import TRANSCRIPT_URL
from irt.errors import IrtError
from irt.io import jsonfiles
from irt.readers import account
from irt.readers.logs import log_files
from irt.readers.logs.fields import filled_fields, named_fields, nested, plain_text, total_spent
from irt.readers.logs.log_files import folder_of, has_keys, load_if_present
from irt.readers.logs.runs import Harness, Run, Sample, Unlogged

_NAME = "Harbor"
_KIND = f"a trial's result from {_NAME}"
_RESULT_FILE = "result.json"
_DEFAULT_REWARD = "reward"
# A valid trial without rewards scores 0 under this name, until other trials show the true names.
_UNKNOWN_REWARD = ""


def recognises(path: Path) -> bool:
    """Tell whether this is a trial's result, and not the job's, which may repeat the trials."""
    return has_keys(path, "task_name", "agent_info")


def read(path: Path) -> list[Run]:
    """Read a trial's result, as a run of one sample. Its model is `<agent>/<language model>`."""
    with jsonfiles.shaped_like(path, _KIND):
        trial = log_files.load(path)
        agent = trial["agent_info"]
        scaffold = str(agent["name"])
        llm = nested(agent, "model_info", "name")
        model_settings = (
            named_fields(agent, ["version"])
            | named_fields(agent.get("model_info"), ["provider"])
            | filled_fields(nested(trial, "config", "agent", "kwargs"))
        )
        run = Run(
            place=str(path),
            model="/".join(filter(None, [scaffold, llm])),
            task=str(trial.get("source") or _NAME),
            samples=[_sample(trial)],
            default_metrics=(_DEFAULT_REWARD,),
            model_settings=model_settings,
            subject_columns={"scaffold": scaffold, "llm": llm},
            regrades=plain_text(nested(trial, "config", "source_trial", "trial_id")),
        )
    return [run]


def _sample(trial: dict[str, Any]) -> Sample:
    scores = {}
    if trial.get("reward_valid") is not False:
        rewards = nested(trial, "verifier_result", "rewards") or {_UNKNOWN_REWARD: 0}
        scores = {name: float(reward) for name, reward in rewards.items()}

    steps = [trial] if trial.get("agent_result") else trial.get("step_results") or []
    usages = [step.get("agent_result") or {} for step in steps]
    input_tokens = [usage.get("n_input_tokens") for usage in usages]
    output_tokens = [usage.get("n_output_tokens") for usage in usages]
    return Sample(
        str(trial["task_name"]),
        scores,
        attempt_id=plain_text(trial.get("id")),
        response_columns={
            "reason": nested(trial, "exception_info", "exception_type"),
            TRANSCRIPT_URL: plain_text(trial.get("trial_uri")),
            "cost": total_spent(*(usage.get("cost_usd") for usage in usages)),
            "tokens": total_spent(*input_tokens, *output_tokens),
        },
    )


def reconcile(runs: list[Run]) -> list[Run]:
    """Apply the rules that need all trials: those on regrades and on missing rewards.

    Items keep their bare names, unless two data sets have an item of the same name. Then every
    item is `<data set>/<name>`.
    """
    rewards_by_dataset: dict[str, set[str]] = defaultdict(set)
    datasets_by_item = defaultdict(set)
    for run in runs:
        [sample] = run.samples
        rewards_by_dataset[run.task] |= sample.scores.keys() - {_UNKNOWN_REWARD}
        datasets_by_item[sample.id].add(run.task)
    has_unique_ids = all(len(datasets) == 1 for datasets in datasets_by_item.values())

    reconciled = []
    for run in _without_regraded(runs):
        [sample] = run.samples
        if sample.scores:
            rewards = rewards_by_dataset[run.task] or {_DEFAULT_REWARD}
            scores = {name: sample.scores.get(name, 0.0) for name in rewards}
            sample = replace(sample, scores=scores)
        reconciled.append(replace(run, samples=[sample], has_unique_ids=has_unique_ids))
    return _with_totals_of_jobs(reconciled)


def _with_totals_of_jobs(runs: list[Run]) -> list[Run]:
    """Give the trials what their job's result says, unless some on disk are not among them."""
    runs_by_job = defaultdict(list)
    for run in runs:
        runs_by_job[folder_of(Path(run.place)).parent].append(run)
    with_totals = {}
    for folder, its_runs in runs_by_job.items():
        if len(its_runs) != len(list(folder.glob(f"*/{_RESULT_FILE}"))):
            continue
        job_file = folder / _RESULT_FILE
        with jsonfiles.shaped_like(job_file, f"a job's result from {_NAME}"):
            job = load_if_present(job_file)
            totals = nested(job, "stats", "evals") or {}
            lacking = sorted(totals.keys() - set(map(_key_in_job, its_runs)))
            for run in its_runs:
                with_totals[run.place] = replace(
                    run,
                    stated_means=_stated_means(totals.get(_key_in_job(run), {}), run),
                    summary=str(job_file),
                    unlogged=Unlogged(str(job_file), tuple(lacking)),
                    is_finished=job.get("finished_at", True) is not None,
                )
    return [with_totals.get(run.place, run) for run in runs]


def _key_in_job(run: Run) -> str:
    """A job has totals for each `<agent>__<language model>__<data set>`."""
    dataset = "adhoc" if run.task == _NAME else run.task
    return "__".join(filter(None, [*run.subject_columns.values(), dataset]))


def _stated_means(totals: dict[str, Any], run: Run) -> dict[str, float]:
    """Return the job's mean. It is headed so only if there is one reward."""
    rewards = run.samples[0].scores
    for metric in totals.get("metrics") or []:
        if "mean" in metric and len(rewards) == 1:
            return dict.fromkeys(rewards, float(metric["mean"]))
    return {}


def _without_regraded(runs: list[Run]) -> list[Run]:
    """Leave out each trial that was graded again, and all but the first of its regrades."""
    regrades = _first_regrades(runs)
    kept = []
    for run in runs:
        was_regraded = run.samples[0].attempt_id in regrades
        is_further_regrade = run.regrades is not None and regrades[run.regrades] is not run
        if was_regraded or is_further_regrade:
            account.note_skipped(Path(run.place), "for which a regrade stands")
        else:
            kept.append(run)
    return kept


def _first_regrades(runs: list[Run]) -> dict[str, Run]:
    """Return the first regrade of each trial, by that trial's id. Any others must agree with it."""
    regrades: dict[str, Run] = {}
    for run in runs:
        if run.regrades is None:
            continue
        first = regrades.setdefault(run.regrades, run)
        if first.samples[0].scores != run.samples[0].scores:
            raise IrtError(
                f"{first.place} and {run.place} regrade one trial differently. Leave one out."
            )
    return regrades


HARNESS = Harness(_NAME, recognises, read, reconcile)
