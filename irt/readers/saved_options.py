"""Keeps in a matrix the options by which its tables or logs were read.

They go into `matrix.benchmark.reading`, each as a text or a list of texts, and are saved with the
matrix. `irt.readers.later_results` reads the next results by them.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from irt.data import ResponseMatrix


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
