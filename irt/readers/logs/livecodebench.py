"""LiveCodeBench: `<model>/Scenario.*_eval_all.json`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from irt.data.columns import TIER
from irt.errors import IrtError
from irt.io import files, jsonfiles
from irt.readers.logs.runs import Run, Sample, mentions, plain_text, settings_of, within

NAME = "LiveCodeBench"
_KIND = f"a results file of {NAME}"
_FILE = re.compile(r"(?:Scenario\.)?([a-z]+)_\d+_([\d.]+)(_cot)?_eval(_all)?\.json", re.I)


def recognises(path: Path) -> bool:
    is_named = path.name.lower().endswith("_eval_all.json")  # Its verdicts may lie far in.
    verdicts = ["graded_list", "contest_date"] * (not is_named)
    return bool(_FILE.fullmatch(path.name)) or mentions(path, "question_id", *verdicts)


def read(path: Path) -> Iterator[Run]:
    named = _FILE.fullmatch(path.name)
    if named and not named[4]:
        if (full := path.with_name(f"{path.stem}_all.json")).is_file():
            return
        raise IrtError(
            f"{path} has positions and no ids. Give {full.name}, which is written with it."
        )
    problems, summary_file = (
        jsonfiles.load(path),
        path.with_name(path.name.replace("_eval_all", "_eval")),
    )
    with jsonfiles.shaped_like(path, _KIND):
        samples = list(chain(*jsonfiles.each(_samples, problems, path, _KIND)))
        stated = [problem["pass@1"] for problem in problems if "pass@1" in problem]
        if summary_file != path and summary_file.is_file():
            with suppress(LookupError):
                stated = [jsonfiles.load(summary_file)[0]["pass@1"]]
        yield Run(
            str(path),
            files.absolute(path).parent.name if named else path.stem,
            named[1] if named else "codegeneration",
            samples,
            task_settings=settings_of(
                {"temperature": named[2], "cot": named[3] and "yes"} if named else {}
            ),
            stated={"passed": fmean(stated)} if stated else {},
        )


def _samples(problem: dict[str, Any]) -> list[Sample]:
    columns = {
        TIER: problem.get("difficulty"),
        "date": str(problem.get("contest_date") or "")[:10],
        "platform": problem.get("platform"),
    }
    notes = problem.get("metadata")
    return [
        Sample(
            str(problem["id"] if "id" in problem else problem["question_id"])
            + (f"/{problem['test_id']}" if "test_id" in problem else ""),
            {"passed": float(graded)},
            k + 1,
            plain_text(problem.get("question_content")),
            of_item=columns,
            of_response={
                "reason": _reason(notes[k]) if isinstance(notes, list) and k < len(notes) else None
            },
        )
        for k, graded in enumerate(problem["graded_list"])
    ]


def _reason(note: Any) -> Any:
    with suppress(ValueError, RecursionError):
        return within(json.loads(note) if isinstance(note, str) else note, "error_message")
