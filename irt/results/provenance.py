"""Tables of what a matrix is made of, and of what was done to it."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from irt.matrix import cells_of
from irt.matrix.benchmark import Benchmark, Erratum
from irt.matrix.response_matrix import ResponseMatrix
from irt.matrix.versions.revisions import describe_errata
from irt.results import columns
from irt.results.columns import ITEM, WHOLE
from irt.results.table import Table
from irt.text.phrases import count


def benchmarks_table(benchmarks: Iterable[ResponseMatrix]) -> Table:
    frame = pd.DataFrame(
        {
            "benchmark": facts.name,
            "items": one.shape[1],
            "subjects": np.count_nonzero(cells_of(one).items_per_subject),
            "responses": str(facts.scale),
            "licence": (facts.licence or "not stated")
            + "; the text is protected" * facts.protected,
            "credit": facts.credit,
        }
        for one in benchmarks
        for facts in one.benchmark.benchmarks.values()
    )
    counts = (columns.figure(name, name, WHOLE) for name in frame.columns[1:3])
    shown = [
        columns.words("benchmark", kind="name"),
        *counts,
        *map(columns.words, frame.columns[3:]),
    ]
    return Table("Benchmarks", frame, shown)


def errata_table(errata: Sequence[Erratum]) -> Table:
    """Changes first."""
    ordered = sorted(errata, key=lambda one: one.verdict == "keep")
    frame = pd.DataFrame([one._asdict() | {"change": one.change} for one in ordered])
    shown = [ITEM, *map(columns.words, ("revision", "change", "reviewer", "note"))]
    return Table("Errata", frame, shown, [f"Since the first version: {describe_errata(errata)}."])


def history_in_words(facts: Benchmark, most: int = 40) -> list[str]:
    """A sentence for each of the last steps. A build alone needs none."""
    steps = facts.history if any(step.action != "build" for step in facts.history) else ()
    cut = [f"{count(len(steps) - most, 'earlier step')} not listed."] * (len(steps) > most)
    return [*cut, *map(str, steps[-most:])]
