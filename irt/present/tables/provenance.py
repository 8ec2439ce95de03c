"""What a matrix is made of, and what was done to it, for the report and the dataset card.

A suite is a matrix of several benchmarks. An erratum is a reviewer's verdict on an item, to keep,
rekey or drop it, that a revision of the matrix has applied.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.benchmark import Benchmark, Erratum
from irt.data.versions.revisions import describe_errata
from irt.present.tables import columns
from irt.present.tables.columns import ITEM, WHOLE
from irt.present.tables.table import Table
from irt.text.phrases import count

_MOST_STEPS = 40


def benchmarks_table(benchmarks: Iterable[ResponseMatrix]) -> Table:
    """List the benchmarks of a suite, as `benchmarks_of` gives them, with size and licence."""
    frame = pd.DataFrame([_described(benchmark) for benchmark in benchmarks])
    shown = [
        columns.words("benchmark", kind="name"),
        columns.figure("items", "items", WHOLE),
        columns.figure("subjects", "subjects", WHOLE),
        columns.words("responses"),
        columns.words("licence"),
        columns.words("credit"),
    ]
    return Table("Benchmarks", frame, shown)


def _described(benchmark: ResponseMatrix) -> dict[str, object]:
    [facts] = benchmark.benchmark.benchmarks.values()
    licence = facts.licence or "not stated"
    return {
        "benchmark": facts.name,
        "items": len(benchmark.items),
        "subjects": np.count_nonzero(cells_of(benchmark).items_per_subject),
        "responses": str(facts.scale),
        "licence": f"{licence}; the text is protected" if facts.protected else licence,
        "credit": facts.credit,
    }


def errata_table(errata: Sequence[Erratum]) -> Table:
    """List the verdicts that revisions applied, with those that changed something first."""
    changes_first = sorted(errata, key=lambda erratum: erratum.verdict == "keep")
    frame = pd.DataFrame(
        [erratum._asdict() | {"change": erratum.change} for erratum in changes_first]
    )
    shown = [ITEM, *(columns.words(name) for name in ("revision", "change", "reviewer", "note"))]
    return Table("Errata", frame, shown, [f"Since the first version: {describe_errata(errata)}."])


def history_in_words(facts: Benchmark) -> list[str]:
    """Give a sentence for each of the last 40 steps in a matrix's history, and count any others.

    The list is empty if the matrix was only built, and never changed.
    """
    steps = facts.history
    if all(step.action == "build" for step in steps):
        return []
    sentences = [str(step) for step in steps[-_MOST_STEPS:]]
    if len(steps) > _MOST_STEPS:
        sentences.insert(0, f"{count(len(steps) - _MOST_STEPS, 'earlier step')} not listed.")
    return sentences
