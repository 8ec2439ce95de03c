"""What a matrix is made of, and what was done to it, for the report and the dataset card.

A suite is a matrix of several benchmarks. An erratum is a reviewer's verdict on an item, to keep,
rekey or drop it, that a revision of the matrix has applied.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.benchmark import Benchmark, Erratum
from irt.data.history import Step
from irt.data.versions.revisions import describe_errata
from irt.present.tables import columns
from irt.present.tables.columns import ITEM, WHOLE
from irt.present.tables.table import Table
from irt.text.phrases import count

MOST_STEPS_LISTED = 40  # of a history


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
    licence = licence_in_words(facts)
    return {
        "benchmark": facts.name,
        "items": len(benchmark.items),
        "subjects": np.count_nonzero(cells_of(benchmark).items_per_subject),
        "responses": str(facts.scale),
        "licence": f"{licence}; the text is protected" if facts.protected else licence,
        "credit": facts.credit,
    }


def scale_in_words(facts: Benchmark) -> str:
    """Say what the responses are, such as "scores from 1 to 10"."""
    return "each benchmark has its own scale" if facts.has_mixed_scales else str(facts.scale)


def licence_in_words(facts: Benchmark) -> str:
    """Name the licence of a matrix, or else those of its benchmarks."""
    if facts.licence:
        return facts.licence
    licences = [part.licence or "not stated" for part in facts.benchmarks.values()]
    return ", ".join(dict.fromkeys(licences))


def errata_table(errata: Sequence[Erratum]) -> Table:
    """List the verdicts that revisions applied, with those that changed something first."""
    changes_first = sorted(errata, key=lambda erratum: erratum.verdict == "keep")
    last_changed = {
        erratum.item: erratum.revision for erratum in errata if erratum.verdict != "keep"
    }
    frame = pd.DataFrame(
        erratum._asdict() | {"change": _change_of(erratum, last_changed.get(erratum.item))}
        for erratum in changes_first
    )
    optional = [name for name in ("reviewer", "note") if (frame[name] != "").any()]
    shown = [ITEM, *(columns.words(name) for name in ("revision", "change", *optional))]
    lead = f"These verdicts have been applied since the first version: {describe_errata(errata)}."
    return Table("Errata", frame, shown, [lead])


def _change_of(erratum: Erratum, last_changed: int | None) -> str:
    """Word an erratum, so that a `keep` does not seem to deny another revision's change."""
    if erratum.verdict != "keep" or last_changed is None:
        return erratum.change
    if last_changed < erratum.revision:
        return f"kept as revision {last_changed} left it"
    return f"kept, but changed in revision {last_changed}"


def steps_since_built(facts: Benchmark) -> list[Step]:
    """Return the steps that changed a matrix after `facts.command` had built or merged it."""
    starts = [k for k, step in enumerate(facts.history) if step.action in ("build", "merge")]
    return list(facts.history[max(starts, default=-1) + 1 :])


def version_in_words(facts: Benchmark) -> str:
    """Say how a matrix differs from the benchmark that it is named after, or "" if it does not.

    It is "revision 2", "a selection of its items", "a part of its results" or two of these.
    """
    actions = {step.action for step in steps_since_built(facts)}
    phrases = []
    if facts.errata:
        phrases.append(f"revision {max(erratum.revision for erratum in facts.errata)}")
    if "choose" in actions:
        phrases.append("a selection of its items")
    elif actions & {"select", "exclude"}:
        phrases.append("a part of its results")
    return ", ".join(phrases)


def history_in_words(facts: Benchmark) -> list[str]:
    """Give a sentence for each of the last 40 steps in a matrix's history, and count any others.

    The list is empty if the matrix was only built, and never changed.
    """
    steps = facts.history
    if all(step.action == "build" for step in steps):
        return []
    sentences = [str(step) for step in steps[-MOST_STEPS_LISTED:]]
    if len(steps) > MOST_STEPS_LISTED:
        sentences.insert(0, f"{count(len(steps) - MOST_STEPS_LISTED, 'earlier step')} not listed.")
    return sentences
