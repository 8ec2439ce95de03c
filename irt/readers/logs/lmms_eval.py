"""lmms-eval: `<model>/<time>_samples_<task>.jsonl`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.io import files, jsonfiles
from irt.readers.logs.runs import Run, Sample, plain_text

NAME = "lmms-eval"
_FILE = re.compile(r"\d{8}_\d{6}_samples_(.+)\.jsonl", re.I)


def recognises(path: Path) -> bool:
    return bool(_FILE.fullmatch(path.name))


def read(path: Path) -> Iterator[Run]:
    samples = []
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, f"a samples file of {NAME}"):
            samples.append(_sample(row))
    # A sample may be scored again under the name of its own split.
    shared = set.intersection(*(set(one.scores) for one in samples)) if samples else set()
    model = files.absolute(path).parent.name.replace("__", "/")
    yield Run(
        str(path), model, _FILE.findall(path.name)[0], samples, tuple(shared) * (len(shared) == 1)
    )


def _sample(row: dict[str, Any]) -> Sample:
    values = {
        name: v.get("score") if isinstance(v, dict) else v
        for name, v in row.items()
        if name not in ("doc_id", "doc", "target")
    }
    scores = {name: float(v) for name, v in values.items() if isinstance(v, int | float)}
    return Sample(
        str(row["doc_id"]),
        scores,
        text=plain_text(row.get("input")),
        key=plain_text(row.get("target")),
        answers=dict.fromkeys(scores, plain_text(row.get("filtered_resps"))),
    )
