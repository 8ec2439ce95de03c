"""evalscope: `reviews/<model>/<benchmark>_<subset>.jsonl`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.data.columns.answers import KEY_JOINT
from irt.io import files, jsonfiles
from irt.readers.logs.runs import Run, Sample, plain_text

NAME = "evalscope"


def recognises(path: Path) -> bool:
    is_in_place = files.absolute(path).parent.parent.name == "reviews"
    return (
        is_in_place
        and path.suffix.lower() == ".jsonl"
        and "sample_score" in jsonfiles.first_row(path)
    )


def read(path: Path) -> Iterator[Run]:
    samples, trials = [], Counter[str]()
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, f"a review file of {NAME}"):
            samples.append(_sample(row, trials))
    yield Run(str(path), files.absolute(path).parent.name, path.stem, samples)


def _sample(row: dict[str, Any], trials: Counter[str]) -> Sample:
    """Repeats have an `index` each, and share a `group_id`."""
    score, group = row["sample_score"]["score"], row["sample_score"].get("group_id")
    trials[id_ := str(row["index"] if group is None else group)] += 1
    scores = {name: float(v) for name, v in score["value"].items() if isinstance(v, int | float)}
    asked = [one for one in row.get("messages") or () if one.get("role") == "user"]
    keys = row["target"] if isinstance(row.get("target"), list) else [row.get("target")]
    return Sample(
        id_,
        scores,
        trials[id_],
        plain_text(asked[-1:] or row.get("input")),
        KEY_JOINT.join(filter(None, map(plain_text, keys))) or None,
        dict.fromkeys(scores, plain_text(score.get("extracted_prediction"))),
    )
