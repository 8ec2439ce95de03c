"""A matrix keeps the options by which it was read, so that later results are read alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from irt.data import ResponseMatrix
from irt.data.versions.side_tables import read_id_list
from irt.io.paths import PathLike


def with_read_options(matrix: ResponseMatrix, options: Mapping[str, Any]) -> ResponseMatrix:
    """With these options, for each of its benchmarks. One that was not given is left out."""
    given = {
        name: value if isinstance(value, str) else list(value)
        for name, value in options.items()
        if value
    }
    facts = matrix.benchmark
    parts = tuple(replace(part, reading=part.reading | given) for part in facts.parts)
    return replace(matrix, benchmark=replace(facts, reading=facts.reading | given, parts=parts))


def with_log_options(
    matrix: ResponseMatrix, metrics: Sequence[str], all_ids: PathLike | None
) -> ResponseMatrix:
    """The list of ids is kept itself, since its file may be gone when the next run comes."""
    ids = [] if all_ids is None else list(read_id_list(Path(all_ids)).index)
    return with_read_options(matrix, {"reader": "logs", "metric": metrics, "all_ids": ids})
