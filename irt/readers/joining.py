"""Results that are to join a benchmark or to meet its bank, read as that benchmark's were."""

import json
import shlex
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irt.data import cells_of
from irt.data.benchmark import Benchmark
from irt.data.contents import recorded
from irt.data.operations.rescaling import on_scale
from irt.data.response_matrix import ResponseMatrix
from irt.data.scales import SHARES, Scale
from irt.data.scales.scores import Scores
from irt.data.storage import folder
from irt.data.versions.suites import (
    as_benchmark,
    benchmark_names,
    file_stem,
    named_by_paths,
    suite_of,
)
from irt.errors import IrtError, collecting_notices, command, notify, option, without_notices
from irt.io.ids import TEXT
from irt.readers import logs, measurement_db, read
from irt.readers.logs.builder import Scoring
from irt.readers.saved_options import with_read_options
from irt.readers.tables import with_date_order
from irt.readers.tables.assembling import is_logs, read_responses
from irt.readers.tables.options import TableOptions
from irt.readers.tables.paths import is_like
from irt.text.phrases import listing

# In a table of several benchmarks, what one says of these holds for it alone.
_OWN_OPTIONS = ("blank", "counts", "repeats", "metric", "all_ids")
_ENOUGH_SCORES = 10  # to tell that a table is on another scale


def read_for(
    source: str, facts: Benchmark, items: "pd.Index[str]", adapts: bool = True
) -> ResponseMatrix:
    """Read by the benchmark's scale and options. A matrix that was built already keeps its own.

    `items` are the benchmark's ids. With `adapts`, the table may be laid out in another way.
    """
    if not is_raw(source) or not any(map(_has_options, facts.benchmarks.values())):
        return read(source)
    if facts.parts:
        return _read_for_suite(source, facts, items, adapts)
    options = replace(TableOptions.from_reading(facts.reading), adapts=adapts)
    are_passes = facts.scale.pass_mark is not None and _holds_passes(source, options, facts.reading)
    matrix = _read(source, _on_scale(options, facts.scale, are_passes), facts.reading)
    _refuse_shares(matrix, source)
    notify(f"Read {source} like its benchmark: {_described(matrix.benchmark.scale, facts)}.")
    return matrix


def read_to_merge(sources: Sequence[str], as_suite: bool) -> list[ResponseMatrix]:
    """Raw results are read for the matrices among them."""
    built = {source: read(source) for source in sources if not is_raw(source)}
    known = [matrix.benchmark for matrix in built.values()] or [Benchmark()]
    is_suite = as_suite or any(facts.parts for facts in known)
    benchmarks = {name: one for facts in known for name, one in facts.benchmarks.items()}
    target = Benchmark().with_parts(list(benchmarks.values())) if is_suite else known[0]
    items = pd.Index([id_ for matrix in built.values() for id_ in matrix.items.index], dtype=TEXT)
    matrices = [built.get(source) or read_for(source, target, items) for source in sources]
    return named_by_paths(matrices, sources) if is_suite else matrices


def is_raw(source: str) -> bool:
    path = Path(source)
    return path.exists() and not (folder.FORMAT.holds(path) or measurement_db.tables_folder(path))


def _read_for_suite(
    source: str, facts: Benchmark, items: "pd.Index[str]", adapts: bool
) -> ResponseMatrix:
    """The table is read once to find its benchmarks, and then by each one's own options."""
    benchmarks = facts.benchmarks
    # The file may be of one benchmark, without the suite's ids. Then its name may say which.
    namesake = benchmarks.get(file_stem(source), Benchmark())
    alone = namesake if namesake.has_own_name else Benchmark()
    if not benchmark_names(items).isin(benchmarks).any():
        return read_for(source, alone, items, adapts)
    of_any = {name: value for one in facts.parts[::-1] for name, value in one.reading.items()}
    shared = {name: value for name, value in of_any.items() if name not in _OWN_OPTIONS}

    def options_of(reading: Mapping[str, Any]) -> TableOptions:
        return replace(TableOptions.from_reading(reading), adapts=adapts, is_of_suite=True)

    widest = _widest([one.scale for one in facts.parts])
    with without_notices(), collecting_notices() as notices:
        overview = replace(options_of(of_any), scale=widest, blank="unobserved")
        everything = _read(source, overview, of_any)
    ids = everything.items.index[cells_of(everything).subjects_per_item > 0]
    is_known = benchmark_names(ids).isin(benchmarks)
    if not ids[is_known].isin(items).any():
        return read_for(source, alone, items, adapts)
    if "blank" not in of_any:  # Otherwise what the overview left out may count after all.
        for notice in notices:
            notify(notice.message)
    if not is_known.all():
        notify(f"Ignored, being of no benchmark of the suite: {listing(ids[~is_known])}.")

    tables: dict[tuple[TableOptions, str], ResponseMatrix] = {}
    parts = []
    readings = []
    listed = set(benchmark_names(everything.items.index))
    failing = {name for name, one in benchmarks.items() if one.reading.get("blank") == "fail"}
    observed = everything.responses["item"]
    for name in sorted(set(benchmark_names(ids[is_known])) | (listed & failing)):
        reading = shared | benchmarks[name].reading
        scale = benchmarks[name].scale
        is_own = observed.str.startswith(f"{name}/")
        values = widest.scores(everything.responses["response"][is_own].astype(float))
        options = _on_scale(options_of(reading), scale, bool(values.isin((0, 1)).all()))
        if options.scale.excludes(values.to_numpy()).any():
            raise IrtError(f"{source} has values for {name} that are not {scale}. Correct them.")
        key = (options, json.dumps(reading))
        if key not in tables:
            with without_notices():
                tables[key] = _read(source, replace(options, skips_outside=True), reading)
        part = on_scale(as_benchmark(tables[key], name), options.scale, options.threshold)
        _refuse_shares(part, source)
        parts.append(part)
        readings.append(f"{name} as {_described(part.benchmark.scale, benchmarks[name])}")
    notify(f"Read {source} like each benchmark: {listing(readings, 10)}.")
    return recorded(suite_of(parts), "build")


def _has_options(facts: Benchmark) -> bool:
    is_plain = facts.scale.raw.is_unit and facts.scale.pass_mark is None
    return not is_plain or bool(facts.reading.keys() - {"reader"})


def _described(scale: Scale, facts: Benchmark) -> str:
    """The scale, and the options that were given besides it."""
    given = [
        option(name, shlex.quote(value))
        for name, values in facts.reading.items()
        if name not in ("reader", "all_ids")
        for value in ([values] if isinstance(values, str) else values)
    ]
    return f"{scale}, with {listing(given, 12)}" if given else str(scale)


def _holds_passes(source: str, options: TableOptions, reading: Mapping[str, Any]) -> bool:
    with suppress(IrtError), without_notices():
        return cells_of(_read(source, options, reading)).is_binary
    return False


def _widest(scales: Collection[Scale]) -> Scale:
    ends = [end for one in scales for end in (0.0, 1.0, one.raw.min_score, one.raw.max_score)]
    return Scores(min(ends), max(ends))


def _on_scale(options: TableOptions, scale: Scale, are_passes: bool) -> TableOptions:
    """What is only ever 0 or 1 has been through any threshold already."""
    if are_passes and scale.pass_mark is not None:
        return options
    raw = scale.raw if scale.raw.has_scores else SHARES
    return replace(options, scale=raw, threshold=scale.pass_mark)


def _refuse_shares(matrix: ResponseMatrix, source: str) -> None:
    """Shares, or passes and failures, would lie at the very bottom of a scale from 0 to 100."""
    scale = matrix.benchmark.scale
    shares = matrix.responses["response"]
    if scale.pass_mark is not None:
        shares = matrix.responses.get("score", shares)
    scores = scale.raw.scores(shares.to_numpy(float))
    is_within_one = np.all((scores >= 0) & (scores <= 1)) and np.ptp(scores) > 0
    may_be_rare_errors = scale.raw.lower_is_better and np.isin(scores, (0, 1)).all()
    can_tell = scale.raw.max_score > 2 and len(scores) >= _ENOUGH_SCORES
    if can_tell and is_within_one and not may_be_rare_errors:
        raise IrtError(
            f"{source} has no value over 1, and its benchmark has {scale.raw}. If they are "
            f"on that scale, build them with {command('build table')} and "
            f"{option('max_score', f'{scale.raw.max_score:g}')}, and give that matrix. If "
            "not, convert them."
        )


def _read(source: str, options: TableOptions, reading: Mapping[str, Any]) -> ResponseMatrix:
    """By `options`, and by what `reading` says of logs and of dates."""
    path = Path(source)
    pattern = options.path_pattern
    if options.adapts and pattern and path.is_file() and not is_like(path, pattern):
        options = replace(options, path_pattern=None)
    try:
        if reading.get("reader") == "logs" and is_logs(path):
            matrix = _read_logs(path, options, reading)
        else:
            matrix = read_responses([path], options)
    except IrtError as error:
        raise IrtError(
            f"{error.message} It was read like the results that it joins. To read it in another "
            f"way, make a matrix of it with {command('build')}, and give that."
        ) from None
    return with_date_order(matrix, reading.get("date_order"))


def _read_logs(path: Path, options: TableOptions, reading: Mapping[str, Any]) -> ResponseMatrix:
    scoring = Scoring(reading.get("metric", []), options.threshold, options.scale)
    with tempfile.TemporaryDirectory() as scratch:
        all_ids = None
        if "all_ids" in reading:
            all_ids = Path(scratch, "ids.json")
            all_ids.write_text(json.dumps([{"item": id_} for id_ in reading["all_ids"]]), "utf-8")
        return with_read_options(logs.read_scored([path], scoring, all_ids), reading)
