"""OpenCompass: `results/<model>/<dataset>.json`, if its details were dumped."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.io import files, jsonfiles
from irt.readers.logs.runs import Run, Sample, mentions, plain_text

NAME = "OpenCompass"
_OUTCOMES = ("cascade_correct", "correct", "is_correct")  # in order of preference
_TOTAL = r"accuracy( \(\d+ runs average\))?"


def recognises(path: Path) -> bool:
    is_in_place = files.absolute(path).parent.parent.name == "results"
    return is_in_place and any(
        mentions(path, "details", name) for name in (*_OUTCOMES, "references")
    )


def read(path: Path) -> Iterator[Run]:
    content = jsonfiles.load(path)
    with jsonfiles.shaped_like(path, f"a results file of {NAME}"):
        details = content["details"]
        entries = enumerate(details) if isinstance(details, list) else details.items()
        totals = [value for name, value in content.items() if re.fullmatch(_TOTAL, name)]
        samples = [
            s
            for key, entry in entries
            if key != "type"
            for s in _samples(str(key), entry, bool(totals))
        ]
        stated = {"correct": totals[0] / 100} if totals else {}
    yield Run(str(path), files.absolute(path).parent.name, path.stem, samples, stated=stated)


def _samples(position: str, entry: dict[str, Any], is_accuracy: bool) -> Iterator[Sample]:
    """In the newer layout each field is a list, with a value for each repetition."""
    stages = _listed(entry.get("rule_evaluation") or [])
    answers = _listed(
        entry.get("predictions", entry.get("pred", [one.get("pred") for one in stages]))
    )
    references = _listed(
        entry.get("references", entry.get("answer", [one.get("answer") for one in stages]))
    )
    key, outcomes = (
        plain_text(references[:1]),
        next((entry[name] for name in _OUTCOMES if name in entry), None),
    )
    if outcomes is None:  # AccEvaluator compares the two as text, and writes only the total.
        outcomes = [str(answer) == str(references[0]) for answer in answers if is_accuracy]
    outcomes = _listed(outcomes)
    text = entry["prompt"] if isinstance(entry.get("prompt"), str) else None
    for k, outcome in enumerate(outcomes):
        answer = {"correct": plain_text(answers[k : k + 1])}
        yield Sample(position, {"correct": float(outcome)}, k + 1, text, key, answer)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
