"""Reads the results of tau-bench and of its successor, tau2-bench.

In both, an agent talks with a user, who is played by another model. A file is one run on one
domain, such as airline, which is the task. Each domain numbers its items alike. A pass is a reward
of 1, after rounding to five decimals. Runs on one domain with different models as the user are
different subjects, where the file or its name says who played the user.

A file of tau-bench is a list of episodes:

    task_id, trial   the item, and the attempt from 0
    reward           the score
    traj             the conversation, which opens with the agent's policy
    info             the user's instruction in `task.instruction`, or the `error` of a crash

It names neither the model nor the domain, so those are taken from its path and from the policy.

A file of tau2-bench is an object:

    info          the model in `agent_info.llm`, and the domain in `environment_info.domain_name`
    tasks         each item's `id` and `user_scenario`
    simulations   the attempts, with `task_id`, `trial` from 0 and `reward_info.reward`

Instead of `simulations` it may have a `simulation_index`, with each in `simulations/<id>.json`. As
in tau2-bench's own totals, a simulation whose `termination_reason` is `infrastructure_error` is
unscored, and any other without a reward is a failure.
"""

import re
from functools import partial
from pathlib import Path
from typing import Any

from irt.errors import IrtError
from irt.io import jsonfiles
from irt.readers.logs import log_files
from irt.readers.logs.fields import filled_fields, named_fields, nested, plain_text, total_spent
from irt.readers.logs.log_files import folder_of, has_keys, mentions
from irt.readers.logs.runs import Harness, Run, Sample

_NAME = "tau-bench or tau2-bench"
_KIND = f"a results file of {_NAME}"
_METRIC = "reward"
_REWARD_DECIMALS = 5  # Rounding lets a reward such as 0.9999999 be a pass.
_UNKNOWN_DOMAIN = "tau-bench"
_DOMAIN = re.compile(r"[-_]?(airline|retail|telecom)", re.IGNORECASE)
_POLICY_TITLE_LENGTH = 100  # A policy names its domain in its title.
# The name that tau-bench gives a file: `<agent>_range_<first>-<last>_user-<user>_<time>`.
_DEFAULT_STEM = re.compile(r"(?P<agent>.*)_range_\d+--?\d+_(?P<user>user-.*)_\d+")
_LLM_SETTINGS = ("temperature", "reasoning_effort", "thinking")
_INSTRUCTION_FIELDS = ("reason_for_call", "known_info", "task_instructions")
_ORDINARY_ENDINGS = ("user_stop", "agent_stop")


def recognises(path: Path) -> bool:
    """Tell whether this is a results file of either version."""
    if mentions(path, "agent_info", "user_info", "num_trials") and has_keys(path, "info"):
        return True
    return has_keys(path, "task_id", "reward", "traj")


def read(path: Path) -> list[Run]:
    """Read a results file of either version."""
    with jsonfiles.shaped_like(path, _KIND):
        content = log_files.load(path)
        if isinstance(content, list):
            return [_tau_run(path, content)]
        return [_tau2_run(path, content)]


def reconcile(runs: list[Run]) -> list[Run]:
    """Where several runs are of unknown domains, refuse any that logs no instruction.

    The others' instructions are compared later, as fingerprints, which shows if domains differ.
    """
    runs_of_no_domain = [run for run in runs if run.task == _UNKNOWN_DOMAIN]
    if len(runs_of_no_domain) < 2:
        return runs
    for run in runs_of_no_domain:
        if not any(sample.fingerprint for sample in run.samples):
            raise IrtError(
                f"{run.place} does not name its domain, and each domain numbers its tasks alike. "
                "Put airline, retail or telecom in the file's name."
            )
    return runs


def _scores(reward: Any) -> dict[str, float]:
    return {_METRIC: round(float(reward), _REWARD_DECIMALS)}


# tau-bench


def _tau_run(path: Path, episodes: list[dict[str, Any]]) -> Run:
    default_stem = _DEFAULT_STEM.fullmatch(path.stem)
    if default_stem:
        model = default_stem["agent"]
        settings = {"user": default_stem["user"]}
    else:
        model = _DOMAIN.sub("", path.stem).strip("-_")
        settings = {}
    return Run(
        place=str(path),
        model=model or folder_of(path).name,
        task=_domain(path, episodes),
        samples=jsonfiles.each(_episode_sample, episodes, path, _KIND),
        task_settings=settings,
    )


def _domain(path: Path, episodes: list[dict[str, Any]]) -> str:
    """Look for the domain in the file's name, then in the agent's policy, then in the folder's."""
    first_messages = (episode["traj"][0] for episode in episodes if episode.get("traj"))
    policy = plain_text(next(first_messages, None)) or ""
    for text in (path.stem, policy[:_POLICY_TITLE_LENGTH], folder_of(path).name):
        domain = _DOMAIN.search(text)
        if domain:
            return domain[1].lower()
    return _UNKNOWN_DOMAIN


def _episode_sample(episode: dict[str, Any]) -> Sample:
    instruction = plain_text(nested(episode, "info", "task", "instruction"))
    return Sample(
        str(episode["task_id"]),
        _scores(episode["reward"]),
        trial=int(episode.get("trial", 0)) + 1,
        text=instruction,
        fingerprint=instruction,
        response_columns={"reason": nested(episode, "info", "error")},
    )


# tau2-bench


def _tau2_run(path: Path, content: dict[str, Any]) -> Run:
    info = content["info"]
    agent = info["agent_info"]
    instructions = {str(task["id"]): _instructions(task) for task in content.get("tasks") or []}
    read_sample = partial(_simulation_sample, instructions=instructions)
    model_settings = named_fields(agent, ["implementation"])
    model_settings |= named_fields(agent.get("llm_args"), _LLM_SETTINGS)
    return Run(
        place=str(path),
        model=str(agent["llm"]),
        task=str(info["environment_info"]["domain_name"]),
        samples=jsonfiles.each(read_sample, _simulations(path, content), path, _KIND),
        model_settings=model_settings,
        task_settings=filled_fields({"user": nested(info, "user_info", "llm")}),
        subject_columns={"llm": agent["llm"], "scaffold": agent.get("implementation")},
    )


def _simulations(path: Path, content: dict[str, Any]) -> Any:
    if content.get("simulations") or not content.get("simulation_index"):
        return content["simulations"]
    # Only the last part of an id is used, so that none can lead out of the folder.
    names = [Path(entry["id"]).name for entry in content["simulation_index"]]
    return [jsonfiles.load(path.parent / "simulations" / f"{name}.json") for name in names]


def _instructions(task: dict[str, Any]) -> str | None:
    """Return what the user was told to do, which is a text or an object with several parts."""
    instructions = nested(task, "user_scenario", "instructions")
    if isinstance(instructions, dict):
        return plain_text([instructions.get(field) for field in _INSTRUCTION_FIELDS])
    return plain_text(instructions)


def _simulation_sample(simulation: dict[str, Any], instructions: dict[str, str | None]) -> Sample:
    task_id = str(simulation["task_id"])
    ending = simulation.get("termination_reason")
    reward = nested(simulation, "reward_info", "reward") or 0
    return Sample(
        task_id,
        {} if ending == "infrastructure_error" else _scores(reward),
        trial=int(simulation.get("trial") or 0) + 1,
        text=instructions.get(task_id),
        attempt_id=plain_text(simulation.get("id")),
        response_columns={
            "cost": total_spent(simulation.get("agent_cost")),
            "reason": None if ending in _ORDINARY_ENDINGS else ending,
        },
    )


HARNESS = Harness(_NAME, recognises, read, reconcile)
