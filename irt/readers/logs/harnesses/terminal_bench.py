"""Reads the results of Terminal-Bench.

A run is one file, `<agent>/<run>/results.json`. It states its total as `accuracy`, and lists the
attempts in `results`:

    id                     the attempt's own id
    task_id, instruction   the item and its text
    is_resolved            true for a pass; false and null are both failures
    failure_mode           what went wrong; an agent that timed out may still have passed
    parser_results         each test's name, with "passed" or "failed"
    recording_path         the recording of its terminal

`run_metadata.json` is read if it is beside the results. It has `agent_name`, `model_name` and the
agent's settings in `agent_kwargs`.
"""

from pathlib import Path
from typing import Any

from irt.data.columns import TRANSCRIPT_URL
from irt.io import jsonfiles
from irt.readers.attempt_tests import TestList, named_tests
from irt.readers.logs import log_files
from irt.readers.logs.fields import filled_fields, named_fields, plain_text, total_spent
from irt.readers.logs.log_files import folder_of, has_keys, load_if_present, mentions
from irt.readers.logs.runs import Harness, Run, Sample, with_trials_numbered

_NAME = "Terminal-Bench"
_KIND = f"a results file of {_NAME}"
_METRIC = "resolved"
_NO_FAILURE_MODE = (None, "unset", "none")


def recognises(path: Path) -> bool:
    """Tell whether this is a run's results file."""
    return mentions(path, "trial_name", "is_resolved") and has_keys(path, "results")


def read(path: Path) -> list[Run]:
    """Read a results file, with its run's metadata if that is there."""
    with jsonfiles.shaped_like(path, _KIND):
        content = log_files.load(path)
        metadata = load_if_present(path.with_name("run_metadata.json"))
        agent = filled_fields(
            {"scaffold": metadata.get("agent_name"), "llm": metadata.get("model_name")}
        )
        samples = jsonfiles.each(_sample, content["results"], path, _KIND)
        run = Run(
            place=str(path),
            model=_agent_name(path, agent),
            task=_NAME,
            samples=with_trials_numbered(samples),
            has_unique_ids=True,
            stated_means={_METRIC: float(content["accuracy"])} if "accuracy" in content else {},
            model_settings=agent | named_fields(metadata, ["agent_kwargs"]),
            subject_columns=agent,
        )
    return [run]


def _agent_name(path: Path, agent: dict[str, Any]) -> str:
    """Name the agent by its folder, or by its file if that was renamed.

    By default the harness puts all agents' runs in the folder `runs`. The name is then
    `<scaffold>/<llm>`.
    """
    name = folder_of(path).parent.name if path.name == "results.json" else path.stem
    if name == "runs" and agent:
        return "/".join(agent.values())
    return name


def _sample(result: dict[str, Any]) -> Sample:
    test_results = result.get("parser_results") or {}
    reason = result.get("failure_mode")
    if reason in _NO_FAILURE_MODE:
        reason = ", ".join(name for name, outcome in test_results.items() if outcome != "passed")
    tokens = total_spent(result.get("total_input_tokens"), result.get("total_output_tokens"))
    return Sample(
        str(result["task_id"]),
        {_METRIC: float(result["is_resolved"] is True)},
        text=plain_text(result.get("instruction")),
        tests={_METRIC: _tests(test_results)},
        attempt_id=plain_text(result.get("id")),
        response_columns={
            "reason": reason,
            "tokens": tokens,
            TRANSCRIPT_URL: plain_text(result.get("recording_path")),
        },
    )


def _tests(test_results: dict[str, str]) -> TestList | None:
    """Return an attempt's tests, or None if it lists none or they could not start.

    A failed test's name may be followed by ` - ` and its error. If a whole file of tests fails to
    load, the file's name, ending in `.py`, stands in place of theirs.
    """
    passed = {
        name.partition(" - ")[0]: outcome == "passed" for name, outcome in test_results.items()
    }
    if any(name.endswith(".py") for name in passed):
        return None
    return named_tests(passed)


HARNESS = Harness(_NAME, recognises, read)
