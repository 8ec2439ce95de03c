"""Reads the results of OpenCompass, if it was told to dump their details.

A run is one file, `results/<model>/<dataset>.json`. It states its total in percent, as `accuracy`
or `accuracy (N runs average)`. Its `details` have an entry for each item, which is known only by
its position. They are a list, or a map by position with a stray key `type`. An entry has:

    prompt                  the question
    predictions, or pred    the model's answer
    references, or answer   the key
    a verdict               the first of `_VERDICT_FIELDS` that it has, where true is a pass

In newer versions each field is a list, with a value for each trial. The cascade evaluator keeps the
answer and the key in `rule_evaluation`, whose own `correct` is only the first stage's verdict.

`AccEvaluator` logs no verdicts. So where an entry has none and the file states an accuracy, an
answer passes if it equals the first key as text, which is that evaluator's rule. If the file states
no accuracy, such an entry is left out.
"""

import re
from pathlib import Path
from typing import Any

from irt.io import jsonfiles
from irt.readers.logs.fields import as_list, plain_text
from irt.readers.logs.log_files import folder_of, mentions
from irt.readers.logs.runs import Harness, Run, Sample

_KIND = "a results file of OpenCompass"
_METRIC = "correct"
_VERDICT_FIELDS = ("cascade_correct", "correct", "is_correct")
_ACCURACY_FIELD = re.compile(r"accuracy( \(\d+ runs average\))?")


def recognises(path: Path) -> bool:
    """Tell whether this is a results file with details that hold verdicts or keys."""
    if folder_of(path).parent.name != "results":
        return False
    return any(mentions(path, "details", field) for field in (*_VERDICT_FIELDS, "references"))


def read(path: Path) -> list[Run]:
    """Read a results file."""
    with jsonfiles.shaped_like(path, _KIND):
        content = jsonfiles.load(path)
        entries = _entries_by_position(content["details"])
        stated_means = _stated_means(content)
        samples = []
        for position, entry in entries.items():
            verdicts = _logged_verdicts(entry)
            if verdicts is None and stated_means:
                verdicts = _verdicts_by_equal_text(entry)
            samples += _samples(position, entry, verdicts or [])
    run = Run(
        place=str(path),
        model=folder_of(path).name,
        task=path.stem,
        samples=samples,
        stated_means=stated_means,
    )
    return [run]


def _entries_by_position(details: Any) -> dict[str, Any]:
    if isinstance(details, list):
        return {str(position): entry for position, entry in enumerate(details)}
    return {position: entry for position, entry in details.items() if position != "type"}


def _stated_means(content: dict[str, Any]) -> dict[str, float]:
    for field, percent in content.items():
        if _ACCURACY_FIELD.fullmatch(field):
            return {_METRIC: percent / 100}
    return {}


def _logged_verdicts(entry: dict[str, Any]) -> list[Any] | None:
    for field in _VERDICT_FIELDS:
        if field in entry:
            return None if entry[field] is None else as_list(entry[field])
    return None


def _verdicts_by_equal_text(entry: dict[str, Any]) -> list[bool]:
    keys = _keys(entry)
    return [str(answer) == str(keys[0]) for answer in _answers(entry)]


def _samples(position: str, entry: dict[str, Any], verdicts: list[Any]) -> list[Sample]:
    prompt = entry.get("prompt")
    key = plain_text(_keys(entry)[:1])
    answers_by_trial = dict(enumerate(_answers(entry), 1))
    return [
        Sample(
            position,
            {_METRIC: float(verdict)},
            trial=trial,
            text=prompt if isinstance(prompt, str) else None,
            key=key,
            answers={_METRIC: plain_text(answers_by_trial.get(trial))},
        )
        for trial, verdict in enumerate(verdicts, 1)
    ]


def _answers(entry: dict[str, Any]) -> list[Any]:
    return _values_by_trial(entry, "predictions", "pred")


def _keys(entry: dict[str, Any]) -> list[Any]:
    return _values_by_trial(entry, "references", "answer")


def _values_by_trial(entry: dict[str, Any], long_name: str, short_name: str) -> list[Any]:
    """Return a field that has two names. The cascade evaluator has it under the short one."""
    for name in (long_name, short_name):
        if name in entry:
            return as_list(entry[name])
    return [stage.get(short_name) for stage in as_list(entry.get("rule_evaluation") or [])]


HARNESS = Harness("OpenCompass", recognises, read)
