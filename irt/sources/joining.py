"""Results that are to join a benchmark or to meet its bank, read on that benchmark's scale."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from irt.errors import IrtError, Notice, collecting_notices, notify, without_notices
from irt.io.labels import TEXT
from irt.matrix import cells_of
from irt.matrix.benchmark import Benchmark
from irt.matrix.response_matrix import ResponseMatrix, on_scale, recorded
from irt.matrix.scales import Scale
from irt.matrix.scales.scores import Scores
from irt.matrix.storage import folder
from irt.matrix.versions.suites import (
    as_benchmark,
    benchmark_names,
    file_stem,
    named_by_paths,
    suite_of,
)
from irt.sources import measurement_db, read
from irt.sources.tables import read_responses
from irt.sources.tables.options import TableOptions
from irt.text.phrases import listing


def read_for(source: str, facts: Benchmark, items: "pd.Index[str]") -> ResponseMatrix:
    """`items` are the benchmark's ids. A matrix that was built already keeps its own scale."""
    scales = {name: one.scale for name, one in facts.benchmarks.items()}
    if not _is_raw(source) or all(map(_is_plain, scales.values())):
        return read(source)
    if not facts.parts:
        return _read_on(source, facts.scale)
    with without_notices(), collecting_notices() as notices:
        everything = _read(source, TableOptions(scale=(widest := _widest(scales.values()))))
    ids = everything.items.index[cells_of(everything).subjects_per_item > 0]
    if not ids.isin(items).any():  # It is one benchmark, which the suite may have by that name.
        return read_for(source, facts.benchmarks.get(file_stem(source), Benchmark()), items)
    _repeat(notices)
    if len(strange := ids[~benchmark_names(ids).isin(scales)]):
        notify(f"Ignored, being of no benchmark of the suite: {listing(strange)}.")
    by_options: dict[TableOptions, ResponseMatrix] = {}
    benchmarks = []
    for name in sorted(scales.keys() & set(benchmark_names(ids))):
        given, scale = as_benchmark(everything, name), scales[name]
        are_passes = bool(
            widest.scores(given.responses["response"].astype(float)).isin((0, 1)).all()
        )
        options = replace(_options(scale, are_passes), skips_outside=True)
        if options not in by_options:
            with without_notices():
                by_options[options] = _read(source, options)
        if by_options[options].responses["item"].isin(given.items.index).sum() < len(
            given.responses
        ):
            raise IrtError(f"{source} has values for {name} that are not {scale}. Correct them.")
        benchmarks.append(
            on_scale(as_benchmark(by_options[options], name), options.scale, options.threshold)
        )
    own = (f"{one.benchmark.name} as {one.benchmark.scale}" for one in benchmarks)
    notify(f"Read {source} on each benchmark's scale: {listing(own, 10)}.")
    return recorded(suite_of(benchmarks), "build")


def read_to_merge(sources: Sequence[str], as_suite: bool) -> list[ResponseMatrix]:
    """Raw results are read for the matrices among them."""
    built = {source: read(source) for source in sources if not _is_raw(source)}
    known = [matrix.benchmark for matrix in built.values()] or [Benchmark()]
    is_suite = as_suite or any(facts.parts for facts in known)
    benchmarks = {name: one for facts in known for name, one in facts.benchmarks.items()}
    target = Benchmark().with_parts(list(benchmarks.values())) if is_suite else known[0]
    items = pd.Index([id_ for matrix in built.values() for id_ in matrix.items.index], dtype=TEXT)
    scales = [one.scale for one in benchmarks.values()]

    def read_raw(source: str) -> ResponseMatrix:
        """Where higher is better, a file of passes and failures gives the two ends of any scale."""
        may_be_ends = not (
            all(map(_is_plain, scales)) or any(s.raw.lower_is_better for s in scales)
        )
        return (
            read(source)
            if may_be_ends and _holds_passes(source)
            else read_for(source, target, items)
        )

    matrices = [built.get(source) or read_raw(source) for source in sources]
    return named_by_paths(matrices, sources) if is_suite else matrices


def _is_raw(source: str) -> bool:
    path = Path(source)
    return path.exists() and not (folder.FORMAT.holds(path) or measurement_db.tables_folder(path))


def _is_plain(scale: Scale) -> bool:
    return scale.raw.is_unit and scale.pass_mark is None


def _holds_passes(source: str) -> bool:
    with suppress(IrtError), without_notices():
        return cells_of(read(source)).is_binary
    return False


def _widest(scales: Collection[Scale]) -> Scale:
    ends = [end for one in scales for end in (0.0, 1.0, one.raw.min_score, one.raw.max_score)]
    return Scores(min(ends), max(ends))


def _options(scale: Scale, are_passes: bool) -> TableOptions:
    """What is only ever 0 or 1 has been through any threshold already."""
    if are_passes and scale.pass_mark is not None:
        return TableOptions()
    return TableOptions(scale=scale.raw, threshold=scale.pass_mark)


def _read_on(source: str, scale: Scale) -> ResponseMatrix:
    options = _options(scale, scale.pass_mark is not None and _holds_passes(source))
    with without_notices(), collecting_notices() as notices:
        matrix = _read(source, options)
    _repeat(notices)
    notify(f"Read {source} on its benchmark's scale, as {matrix.benchmark.scale}.")
    return matrix


def _repeat(notices: list[Notice]) -> None:
    """All but advice on a scale, which here is not the user's to choose."""
    for notice in notices:
        if "threshold" not in notice.options:
            notify(notice.message)


def _read(source: str, options: TableOptions) -> ResponseMatrix:
    return read_responses([Path(source)], options, {})
