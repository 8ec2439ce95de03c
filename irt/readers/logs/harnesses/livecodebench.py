"""Reads the results of LiveCodeBench. It calls a task a scenario.

A run is one file, `<model>/Scenario.<scenario>_<n>_<temperature>[_cot]_eval_all.json`. A file under
another name is taken for code generation, with the file's stem as the model. It holds a list of
problems:

    question_id   the item; some scenarios have an `id`, or add a `test_id`
    graded_list   a verdict for each attempt, of which true is a pass
    pass@1        the mean of those verdicts
    metadata      a note on each attempt, in JSON, whose `error_message` says why it failed
    question_content, difficulty, contest_date, platform

The file `..._eval.json` beside it opens with the run's total, `pass@1`. It knows problems only by
their positions, so it cannot be read alone.
"""

import json
import re
from pathlib import Path
from statistics import fmean
from typing import Any

from irt.data.columns import TIER
from irt.errors import IrtError
from irt.io import jsonfiles
from irt.readers.logs import log_files
from irt.readers.logs.fields import filled_fields, nested, plain_text
from irt.readers.logs.log_files import folder_of, has_keys, load_if_present
from irt.readers.logs.runs import Harness, Run, Sample

_KIND = "a results file of LiveCodeBench"
_METRIC = "passed"
_FILE_NAME = re.compile(
    r"(?:Scenario\.)?(?P<scenario>[a-z]+)_\d+_(?P<temperature>[\d.]+)(?P<cot>_cot)?"
    r"_eval(?P<all>_all)?\.json",
    re.IGNORECASE,
)
_DATE_LENGTH = len("2024-01-31")


def recognises(path: Path) -> bool:
    """Tell whether this is a results file, or the summary that is written with one."""
    if _FILE_NAME.fullmatch(path.name):
        return True
    if path.name.lower().endswith("_eval_all.json"):
        return has_keys(path, "question_id")
    return has_keys(path, "question_id", "graded_list", "contest_date")


def read(path: Path) -> list[Run]:
    """Read a results file. A summary gives no run, and is refused if its results are missing."""
    name = _FILE_NAME.fullmatch(path.name)
    if name and not name["all"]:
        _check_has_results(path)
        return []

    if name:
        model = folder_of(path).name
        task = name["scenario"]
        settings = {"temperature": name["temperature"], "cot": "yes" if name["cot"] else None}
    else:
        model = path.stem
        task = "codegeneration"
        settings = {}
    with jsonfiles.shaped_like(path, _KIND):
        problems = log_files.load(path)
        samples_by_problem = jsonfiles.each(_samples, problems, path, _KIND)
        run = Run(
            place=str(path),
            model=model,
            task=task,
            samples=[sample for samples in samples_by_problem for sample in samples],
            stated_means=_stated_means(path, problems),
            task_settings=filled_fields(settings),
        )
    return [run]


def _check_has_results(summary_file: Path) -> None:
    results_file = summary_file.with_name(f"{summary_file.stem}_all.json")
    if not results_file.is_file():
        raise IrtError(
            f"{summary_file} has positions and no ids. Give {results_file.name}, which is written "
            "with it."
        )


def _stated_means(path: Path, problems: list[dict[str, Any]]) -> dict[str, float]:
    """Return the total in the run's summary, or else the mean of the problems' own totals."""
    summary_file = path.with_name(path.name.replace("_eval_all", "_eval"))
    summary = load_if_present(summary_file) if summary_file != path else None
    if isinstance(summary, list) and summary and "pass@1" in summary[0]:
        return {_METRIC: float(summary[0]["pass@1"])}
    means = [problem["pass@1"] for problem in problems if "pass@1" in problem]
    return {_METRIC: fmean(means)} if means else {}


def _samples(problem: dict[str, Any]) -> list[Sample]:
    problem_id = str(problem["id"] if "id" in problem else problem["question_id"])
    if "test_id" in problem:
        problem_id += f"/{problem['test_id']}"
    text = plain_text(problem.get("question_content"))
    item_columns = {
        TIER: problem.get("difficulty"),
        "date": str(problem.get("contest_date") or "")[:_DATE_LENGTH],
        "platform": problem.get("platform"),
    }
    return [
        Sample(
            problem_id,
            {_METRIC: float(verdict)},
            trial=index + 1,
            text=text,
            item_columns=item_columns,
            response_columns={"reason": _error_message(problem.get("metadata"), index)},
        )
        for index, verdict in enumerate(problem["graded_list"])
    ]


def _error_message(notes: Any, index: int) -> Any:
    """Return why an attempt failed, or None if its note is missing or cannot be parsed."""
    if not isinstance(notes, list) or index >= len(notes):
        return None
    note = notes[index]
    if isinstance(note, str):
        try:
            note = json.loads(note)
        except (ValueError, RecursionError):
            return None
    return nested(note, "error_message")


HARNESS = Harness("LiveCodeBench", recognises, read)
