"""Keeps in a matrix the options by which its tables or logs were read.

They go into `matrix.benchmark.reading`, each as a text or a list of texts, and are saved with the
matrix. `irt.readers.later_results` reads the next results by them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from irt.data import ResponseMatrix
from irt.data.versions.side_tables import read_id_list
from irt.io.paths import PathLike


def with_read_options(matrix: ResponseMatrix, options: Mapping[str, Any]) -> ResponseMatrix:
    """Add options to those of the matrix, and of each benchmark if it is a suite of several.

    An option that is None or empty was not given, and is left out.
    """
    new_options = {
        name: value if isinstance(value, str) else list(value)
        for name, value in options.items()
        if value
    }
    facts = matrix.benchmark
    parts = tuple(replace(part, reading=part.reading | new_options) for part in facts.parts)
    facts = replace(facts, reading=facts.reading | new_options, parts=parts)
    return replace(matrix, benchmark=facts)


def with_log_options(
    matrix: ResponseMatrix, metrics: Sequence[str], all_ids: PathLike | None
) -> ResponseMatrix:
    """Record that the matrix was read from logs, by these metrics and this file of all item ids.

    The ids are kept in place of the file's path, since the file may be gone by the next run.
    """
    ids = [] if all_ids is None else list(read_id_list(Path(all_ids)).index)
    return with_read_options(matrix, {"reader": "logs", "metric": metrics, "all_ids": ids})
