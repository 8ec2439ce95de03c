"""Tables of what a matrix is made of, and of what was done to it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data import cells_of
from irt.data.benchmark import Benchmark, Erratum
from irt.data.columns.naming import display_names
from irt.data.response_matrix import ResponseMatrix
from irt.data.versions.revisions import describe_errata
from irt.present.tables import columns
from irt.present.tables.columns import ITEM, WHOLE, share_of
from irt.present.tables.table import Table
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


def moves_table(
    moves: pd.DataFrame, matrix: ResponseMatrix, title: str = "Before and after"
) -> Table:
    """From each subject's `accuracy_` and `rank_`, `before` and `after`. It is in the new order."""
    frame = moves.astype({"rank_before": "Int64", "rank_after": "Int64"}).sort_values(
        "rank_after", kind="stable"
    )
    scale, n_moved = (
        matrix.benchmark.scale,
        (frame["rank_before"] - frame["rank_after"]).abs().gt(0).sum(),
    )
    shown = [
        columns.subject(display_names(matrix.subjects)),
        columns.figure("accuracy_before", f"{scale.words.subject_mean} before", share_of(scale)),
        columns.figure("accuracy_after", "after", share_of(scale)),
        columns.figure("rank_before", "rank before", WHOLE),
        columns.figure("rank_after", "rank after", WHOLE),
    ]
    moved = (
        f"The rank changes for {n_moved:,} of {count(len(frame), matrix.benchmark.subject_noun)}."
    )
    return Table(title, frame, shown, notes=[moved])


def last_version_table(matrix: ResponseMatrix) -> Table | None:
    """How the last selection or revision moved the subjects that are still here."""
    step = next((one for one in reversed(matrix.benchmark.history) if one.moves), None)
    own = [one for one in step.moves if one[0] in matrix.subjects.index] if step else []
    if not (step and own):
        return None
    moves = pd.DataFrame(own).set_index("subject").astype(float)
    what = "selection" if step.action == "choose" else "revision"
    table = moves_table(moves, matrix)
    return replace(table, lead=[f"Before and after the last {what}."])
