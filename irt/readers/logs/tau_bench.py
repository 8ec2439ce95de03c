"""tau-bench, a list of episodes, and tau2-bench, which has `simulations`."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from irt.errors import IrtError
from irt.io import files, jsonfiles
from irt.readers.logs.runs import Run, Sample, mentions, plain_text, settings_of, total, within

NAME = "tau-bench or tau2-bench"
_KIND = f"a results file of {NAME}"
_NO_DOMAIN = "tau-bench"
_DOMAIN = re.compile(r"[-_]?(airline|retail|telecom)", re.I)
_DEFAULT_NAME = re.compile(r"(.*)_range_\d+--?\d+_(user-.*)_\d+")


def recognises(path: Path) -> bool:
    return mentions(path, "task_id", "reward", "traj") or mentions(
        path, "agent_info", "user_info", "num_trials"
    )


def read(path: Path) -> Iterator[Run]:
    content = jsonfiles.load(path)
    with jsonfiles.shaped_like(path, _KIND):
        yield _episodes(path, content) if isinstance(content, list) else _simulations(path, content)


def reconciled(runs: list[Run]) -> list[Run]:
    """Runs that name no domain can be joined only where their instructions can be compared."""
    nameless = [run for run in runs if run.task == _NO_DOMAIN]
    for run in nameless:
        if len(nameless) > 1 and not any(sample.document for sample in run.samples):
            raise IrtError(
                f"{run.place} does not name its domain, and each domain numbers its tasks alike. "
                "Put airline, retail or telecom in the file's name."
            )
    return runs


def _episodes(path: Path, episodes: list[dict[str, Any]]) -> Run:
    """Ids repeat across domains, which only the file's name or the agent's policy gives."""
    policy = next((plain_text(e["traj"][0]) or "" for e in episodes if e.get("traj")), "")
    domain = _DOMAIN.search(f"{path.stem} {policy[:100]} {files.absolute(path).parent.name}")
    named = _DEFAULT_NAME.fullmatch(path.stem)
    model = named[1] if named else _DOMAIN.sub("", path.stem).strip("-_")
    return Run(
        str(path),
        model or files.absolute(path).parent.name,
        domain[1].lower() if domain else _NO_DOMAIN,
        jsonfiles.each(_episode, episodes, path, _KIND),
        task_settings={"user": named[2]} if named else {},
    )


def _episode(episode: dict[str, Any]) -> Sample:
    return Sample(
        str(episode["task_id"]),
        {"reward": round(float(episode["reward"]), 5)},
        int(episode.get("trial", 0)) + 1,
        text := plain_text(within(episode, "info", "task", "instruction")),
        document=text,
        of_response={"reason": within(episode, "info", "error")},
    )


def _simulations(path: Path, content: dict[str, Any]) -> Run:
    info, agent = content["info"], content["info"]["agent_info"]
    texts = {str(task["id"]): _scenario(task) for task in content.get("tasks") or ()}
    simulations = content.get("simulations") or [
        jsonfiles.load(path.parent / "simulations" / f"{Path(entry['id']).name}.json")
        for entry in content.get("simulation_index") or content["simulations"]
    ]
    samples = jsonfiles.each(partial(_simulation, texts), simulations, path, _KIND)
    return Run(
        str(path),
        str(agent["llm"]),
        str(info["environment_info"]["domain_name"]),
        samples,
        model_settings=settings_of(agent, "implementation")
        | settings_of(agent.get("llm_args"), "temperature", "reasoning_effort", "thinking"),
        task_settings=settings_of({"user": within(info, "user_info", "llm")}),
        of_subject={"llm": agent["llm"], "scaffold": agent.get("implementation")},
    )


def _simulation(texts: dict[str, str | None], one: dict[str, Any]) -> Sample:
    reward = round(float(within(one, "reward_info", "reward") or 0), 5)
    return Sample(
        task := str(one["task_id"]),
        {} if _ending(one) == "infrastructure_error" else {"reward": reward},
        int(one.get("trial") or 0) + 1,
        texts.get(task),
        uid=plain_text(one.get("id")),
        of_response={"cost": total(one.get("agent_cost")), "reason": _ending(one)},
    )


def _scenario(task: dict[str, Any]) -> str | None:
    given = within(task, "user_scenario", "instructions")
    parts = ("reason_for_call", "known_info", "task_instructions")
    return plain_text([given.get(name) for name in parts] if isinstance(given, dict) else given)


def _ending(simulation: dict[str, Any]) -> Any:
    reason = simulation.get("termination_reason")
    return None if reason in ("user_stop", "agent_stop") else reason
