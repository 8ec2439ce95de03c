"""Terminal-Bench: `<agent>/<run>/results.json`."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from irt.io import files, jsonfiles
from irt.readers.attempt_tests import TestList, named_tests
from irt.readers.logs.runs import Run, Sample, mentions, plain_text, settings_of, total

NAME = "Terminal-Bench"
_KIND = f"a results file of {NAME}"


def recognises(path: Path) -> bool:
    return mentions(path, "results", "trial_name", "is_resolved")


def read(path: Path) -> Iterator[Run]:
    content, about = jsonfiles.load(path), path.with_name("run_metadata.json")
    with jsonfiles.shaped_like(path, _KIND):
        facts = jsonfiles.load(about) if about.is_file() else {}
        agent = {"scaffold": facts.get("agent_name"), "llm": facts.get("model_name")}
        samples = jsonfiles.each(partial(_sample, Counter()), content["results"], path, _KIND)
        name = files.absolute(path).parent.parent.name if path.name == "results.json" else path.stem
        if name == "runs" and any(agent.values()):  # the harness's own folder, shared by all agents
            name = "/".join(filter(None, agent.values()))
        yield Run(
            str(path),
            name,
            NAME,
            samples,
            model_settings=settings_of(agent) | settings_of(facts, "agent_kwargs"),
            stated={"resolved": float(content["accuracy"])} if "accuracy" in content else {},
            of_subject=agent,
            has_unique_ids=True,
        )


def _sample(trials: Counter[str], result: dict[str, Any]) -> Sample:
    """Null is a failure, and an agent that timed out may still have passed."""
    trials[task := str(result["task_id"])] += 1
    failed_tests = [k for k, v in (result.get("parser_results") or {}).items() if v != "passed"]
    mode = result.get("failure_mode")
    return Sample(
        task,
        {"resolved": float(result["is_resolved"] is True)},
        trials[task],
        plain_text(result.get("instruction")),
        tests={"resolved": _tests(result.get("parser_results") or {})},
        uid=plain_text(result.get("id")),
        of_response={
            "reason": mode if mode not in (None, "unset", "none") else ", ".join(failed_tests),
            "tokens": total(result.get("total_input_tokens"), result.get("total_output_tokens")),
        },
    )


def _tests(results: dict[str, str]) -> TestList | None:
    """A name may have its error after it. A file's name means that its tests could not start."""
    outcomes = {name.partition(" - ")[0]: value == "passed" for name, value in results.items()}
    return None if any(name.endswith(".py") for name in outcomes) else named_tests(outcomes)
