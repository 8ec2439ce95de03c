"""BFCL: a score file has the totals and the failures, and its result file has every id."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.errors import IrtError
from irt.io import files, jsonfiles
from irt.readers.logs.runs import Run, Sample, mentions, plain_text, total, within

NAME = "BFCL"


def recognises(path: Path) -> bool:
    return mentions(path, "accuracy", "correct_count", "total_count") and path.stem.endswith(
        "_score"
    )


def read(path: Path) -> Iterator[Run]:
    result_file, model = _result_file(files.absolute(path))
    with jsonfiles.shaped_like(path, f"a score file of {NAME}"):
        totals, *failed = (row for _, row in jsonfiles.rows(path))
        failures = {str(within(row, "prompt", "id") or row["id"]): row for row in failed}
        results = [row for _, row in jsonfiles.rows(result_file)]
        ids = {str(row["id"]) for row in results}
        if len(ids) != totals["total_count"] or not ids.issuperset(failures):
            raise IrtError(
                f"{path} scores {totals['total_count']} items, which are not the {len(ids)} of "
                f"{result_file}. Run `bfcl evaluate` again."
            )
        samples = [_sample(row, failures.get(str(row["id"]))) for row in results]
        stated = {"valid": float(totals["accuracy"])}
    category = re.sub(r"^(BFCL_v\d+|gorilla_openfunctions_v\d+_test)_|_score$", "", path.stem)
    yield Run(str(path), model, category, samples, stated=stated, has_unique_ids=True)


def _result_file(path: Path) -> tuple[Path, str]:
    """The one at the same place below `result` as this is below `score`, and the model."""
    name = f"{path.stem.removesuffix('_score')}_result.json"
    for home in path.parents:
        below = path.parent.relative_to(home)
        if home.name == "score" and (file := home.with_name("result") / below / name).is_file():
            return file, below.parts[0] if below.parts else home.parent.name
    if path.with_name(name).is_file():
        return path.with_name(name), path.parent.name
    raise IrtError(
        f"{path} lists only failures. The passes are in result/<model>/**/{name}: put that folder "
        "beside the folder score."
    )


def _sample(result: dict[str, Any], failure: dict[str, Any] | None) -> Sample:
    reason = within(failure, "error_type") or within(failure, "error", "error_type")
    tokens = _summed([result.get("input_token_count"), result.get("output_token_count")])
    return Sample(
        str(result["id"]),
        {"valid": float(failure is None)},
        text=plain_text(within(failure, "prompt", "question")),
        of_response={"reason": reason, "tokens": tokens},
    )


def _summed(counts: Any) -> float | None:
    """A conversation has a count for each step of each turn."""
    return total(*map(_summed, counts)) if isinstance(counts, list) else total(counts)
