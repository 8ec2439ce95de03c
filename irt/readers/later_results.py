"""Reads results that are to join a matrix or be scored on a bank, as the earlier ones were read.

A `Benchmark` holds a matrix's facts. Among them are its scale, such as scores from 0 to 10 that
pass at 7, and its `reading`: the saved options by which its tables or logs were read, such as that
a blank is a failure. A later table that was read in another way would differ for no reason of the
model's. Only *raw* results, which are tables and logs, are read by those facts. A matrix that was
built already keeps its own. Later results that are all 0 or 1 are taken to have been through any
threshold already.

A suite is a matrix of several benchmarks, its `parts`. Each has its own scale and options, and its
items have ids like `<benchmark>/<id>`.
"""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.benchmark import Benchmark
from irt.data.contents import recorded
from irt.data.operations.rescaling import on_scale
from irt.data.scales import SHARES, Scale
from irt.data.scales.scores import Scores
from irt.data.storage.folder import FORMAT
from irt.data.versions.suites import (
    as_benchmark,
    benchmark_names,
    file_stem,
    named_by_paths,
    suite_of,
)
from irt.errors import (
    IrtError,
    Notice,
    collecting_notices,
    command,
    notify,
    option,
    without_notices,
)
from irt.io.ids import TEXT
from irt.readers import logs, measurement_db
from irt.readers.logs import Scoring
from irt.readers.opening import read
from irt.readers.saved_options import with_read_options
from irt.readers.tables import with_date_order
from irt.readers.tables.assembling import is_logs, read_responses
from irt.readers.tables.options import TableOptions
from irt.readers.tables.paths import is_like
from irt.text.phrases import listing

SavedOptions = Mapping[str, Any]  # What `Benchmark.reading` holds.

# In a table of several benchmarks, each of these holds only for the benchmark that saved it. Any
# other option describes the table's layout, and so holds for all of them.
_OPTIONS_OF_ONE_BENCHMARK = ("blank", "counts", "repeats", "metric", "all_ids")
_ENOUGH_SCORES = 10  # to tell that a table is on another scale
_N_BENCHMARKS_LISTED = 10
_N_OPTIONS_LISTED = 12


def read_like(
    source: str, facts: Benchmark, item_ids: "pd.Index[str]", adapts: bool = True
) -> ResponseMatrix:
    """Read `source` by the scale and the saved options in `facts`, and give a notice of them.

    It is read as `irt.read` would, with no such notice, if it is not raw, or if the earlier results
    ran from 0 to 1 and were read with no option.

    Args:
        source: A path, or an address on the Hub.
        facts: Those of the earlier results.
        item_ids: The items of the earlier results.
        adapts: Whether the table may have another layout than the earlier ones. Saved options that
            do not fit it, such as the name of a column that it lacks, are then dropped.
    """
    benchmarks = facts.benchmarks.values()
    if not is_raw(source) or all(map(_was_read_by_default, benchmarks)):
        return read(source)
    if facts.parts:
        return _read_like_suite(source, facts, item_ids, adapts)
    return _read_like_benchmark(source, facts, adapts)


def read_to_merge(sources: Sequence[str], as_suite: bool) -> list[ResponseMatrix]:
    """Read the inputs of a merge, in order. Raw ones are read like the matrices among them.

    With `as_suite`, or if one of the matrices is a suite, they are read like a suite of all those
    matrices' benchmarks, and any input without a name is named after its path. Otherwise they are
    read like the first matrix.
    """
    built = {source: read(source) for source in sources if not is_raw(source)}
    known_facts = [matrix.benchmark for matrix in built.values()] or [Benchmark()]
    item_ids = pd.Index(
        [id_ for matrix in built.values() for id_ in matrix.items.index], dtype=TEXT
    )

    def read_all_like(facts: Benchmark) -> list[ResponseMatrix]:
        return [
            built[source] if source in built else read_like(source, facts, item_ids)
            for source in sources
        ]

    if not as_suite and not any(facts.parts for facts in known_facts):
        return read_all_like(known_facts[0])
    benchmarks: dict[str, Benchmark] = {}
    for facts in known_facts:
        benchmarks |= facts.benchmarks
    suite = Benchmark().with_parts(list(benchmarks.values()))
    return named_by_paths(read_all_like(suite), sources)


def is_raw(source: str) -> bool:
    """Whether `source` is a local file or folder, and neither a matrix nor of measurement-db."""
    path = Path(source)
    return path.exists() and not (FORMAT.holds(path) or measurement_db.tables_folder(path))


def _was_read_by_default(facts: Benchmark) -> bool:
    has_plain_scale = facts.scale.raw.is_unit and facts.scale.pass_mark is None
    return has_plain_scale and facts.reading.keys() <= {"reader"}


# One benchmark


def _read_like_benchmark(source: str, facts: Benchmark, adapts: bool) -> ResponseMatrix:
    options = replace(TableOptions.from_reading(facts.reading), adapts=adapts)
    has_threshold = facts.scale.pass_mark is not None
    # Results that are only ever 0 or 1 have been through the threshold already.
    if not (has_threshold and _holds_only_passes_and_failures(source, options, facts.reading)):
        options = _with_scale(options, facts.scale)
    matrix = _read_raw(source, options, facts.reading)
    _check_not_shares(matrix, source)
    notify(f"Read {source} like its benchmark: {_describe_reading(matrix, facts)}.")
    return matrix


def _holds_only_passes_and_failures(
    source: str, options: TableOptions, saved: SavedOptions
) -> bool:
    try:
        with without_notices():
            return cells_of(_read_raw(source, options, saved)).is_binary
    except IrtError:  # As for a score over 1. Any other fault is met again in the real reading.
        return False


def _with_scale(options: TableOptions, scale: Scale) -> TableOptions:
    """Add the range and the threshold by which the earlier results were put on `scale`."""
    # Where the earlier results were all 0 or 1, the later ones may still lie in between.
    score_range = SHARES if scale.raw.is_unit else scale.raw
    return replace(options, scale=score_range, threshold=scale.pass_mark)


def _check_not_shares(matrix: ResponseMatrix, source: str) -> None:
    """Refuse values from 0 to 1 where the scale goes well beyond, as one from 0 to 100 does.

    They are most likely shares of the scale, or passes and failures, and would be read as the very
    lowest scores. They are refused if the scale goes above 2, there are at least ten of them, and
    they are not all equal. If lower is better, 0s and 1s alone are let through, since they may be
    counts of rare errors.
    """
    scale = matrix.benchmark.scale
    shares = matrix.responses["response"]
    if scale.pass_mark is not None:  # The column `score` has the values from before the threshold.
        shares = matrix.responses.get("score", shares)
    scores = scale.raw.scores(shares.to_numpy(float))

    can_tell = scale.raw.max_score > 2 and len(scores) >= _ENOUGH_SCORES
    look_like_shares = np.all((scores >= 0) & (scores <= 1)) and np.ptp(scores) > 0
    may_be_rare_errors = scale.raw.lower_is_better and np.isin(scores, (0, 1)).all()
    if can_tell and look_like_shares and not may_be_rare_errors:
        raise IrtError(
            f"{source} has no value over 1, and its benchmark has {scale.raw}. If they are "
            f"on that scale, build them with {command('build table')} and "
            f"{option('max_score', f'{scale.raw.max_score:g}')}, and give that matrix. If "
            "not, convert them."
        )


def _describe_reading(matrix: ResponseMatrix, earlier: Benchmark) -> str:
    """Name the scale of `matrix`, and the saved options of `earlier` except for `all_ids`."""
    options = []
    for name, saved_value in earlier.reading.items():
        if name not in ("reader", "all_ids"):  # One is no option, and the other is too long.
            values = [saved_value] if isinstance(saved_value, str) else saved_value
            options += [option(name, shlex.quote(value)) for value in values]
    scale = matrix.benchmark.scale
    return f"{scale}, with {listing(options, _N_OPTIONS_LISTED)}" if options else str(scale)


# A suite


class _Overview(NamedTuple):
    """A first reading of a table, which shows which benchmarks it has and what their values are.

    Attributes:
        matrix: The results, with every blank left unobserved.
        scale: The scale that they were read on, which is wide enough for every benchmark.
        saved: The options of all of the benchmarks. Where they differ, the first one's are kept.
        notices: The notices of that reading, which the user has not been given.
    """

    matrix: ResponseMatrix
    scale: Scale
    saved: SavedOptions
    notices: list[Notice]

    @property
    def answered_ids(self) -> "pd.Index[str]":
        """The ids of the items that have a response."""
        return self.matrix.items.index[cells_of(self.matrix).subjects_per_item > 0]

    def values_of(self, benchmark: str) -> "pd.Series[float]":
        """Return one benchmark's results, in the table's own units."""
        responses = self.matrix.responses
        is_of_benchmark = responses["item"].str.startswith(f"{benchmark}/")
        return self.scale.scores(responses["response"][is_of_benchmark].astype(float))


def _read_like_suite(
    source: str, suite: Benchmark, item_ids: "pd.Index[str]", adapts: bool
) -> ResponseMatrix:
    """Read a table once to find its benchmarks, and then by each one's own scale and options.

    A table that has none of the suite's ids is taken for a single benchmark with ids of its own,
    and is read like the benchmark that its file is named after, if there is one.
    """
    suite_ids = item_ids[benchmark_names(item_ids).isin(suite.benchmarks)]
    if suite_ids.empty:
        return read_like(source, _namesake_of(source, suite), item_ids, adapts)
    overview = _read_overview(source, suite, adapts)
    if not overview.answered_ids.isin(suite_ids).any():
        return read_like(source, _namesake_of(source, suite), item_ids, adapts)

    _notify_of_left_out(overview, suite)
    parts = _read_parts(source, _benchmarks_in(overview, suite), overview, adapts)
    readings = [
        f"{name} as {_describe_reading(part, suite.benchmarks[name])}"
        for name, part in parts.items()
    ]
    notify(f"Read {source} like each benchmark: {listing(readings, _N_BENCHMARKS_LISTED)}.")
    return recorded(suite_of(list(parts.values())), "build")


def _namesake_of(source: str, suite: Benchmark) -> Benchmark:
    """Return the benchmark that the file is named after, or else facts that set no option."""
    benchmark = suite.benchmarks.get(file_stem(source), Benchmark())
    return benchmark if benchmark.has_own_name else Benchmark()


def _read_overview(source: str, suite: Benchmark, adapts: bool) -> _Overview:
    saved: dict[str, Any] = {}
    for benchmark in reversed(suite.parts):
        saved |= benchmark.reading
    scale = _scale_that_spans(benchmark.scale for benchmark in suite.parts)
    options = replace(_options_for_suite(saved, adapts), scale=scale, blank="unobserved")
    with without_notices(), collecting_notices() as notices:
        matrix = _read_raw(source, options, saved)
    return _Overview(matrix, scale, saved, notices)


def _scale_that_spans(scales: Iterable[Scale]) -> Scale:
    ends = [0.0, 1.0]
    for scale in scales:
        ends += [scale.raw.min_score, scale.raw.max_score]
    return Scores(min(ends), max(ends))


def _options_for_suite(saved: SavedOptions, adapts: bool) -> TableOptions:
    return replace(TableOptions.from_reading(saved), adapts=adapts, is_of_suite=True)


def _notify_of_left_out(overview: _Overview, suite: Benchmark) -> None:
    if "blank" not in overview.saved:  # Otherwise the blanks that it left out may count after all.
        for notice in overview.notices:
            notify(notice.message)
    ids = overview.answered_ids
    stray_ids = ids[~benchmark_names(ids).isin(suite.benchmarks)]
    if not stray_ids.empty:
        notify(f"Ignored, being of no benchmark of the suite: {listing(stray_ids)}.")


def _benchmarks_in(overview: _Overview, suite: Benchmark) -> list[Benchmark]:
    """Return the benchmarks that the table has results for. Blanks are results if they fail."""
    answered = set(benchmark_names(overview.answered_ids))
    listed = set(benchmark_names(overview.matrix.items.index))
    benchmarks = []
    for name, benchmark in sorted(suite.benchmarks.items()):
        blanks_fail = benchmark.reading.get("blank") == "fail"
        if name in answered or (blanks_fail and name in listed):
            benchmarks.append(benchmark)
    return benchmarks


def _read_parts(
    source: str, benchmarks: list[Benchmark], overview: _Overview, adapts: bool
) -> dict[str, ResponseMatrix]:
    """Read the table by each benchmark's options, and keep that benchmark's items, by its name."""
    layout = {
        name: value
        for name, value in overview.saved.items()
        if name not in _OPTIONS_OF_ONE_BENCHMARK
    }
    tables: dict[tuple[TableOptions, str], ResponseMatrix] = {}  # Equal options share a reading.
    parts = {}
    for benchmark in benchmarks:
        saved = layout | benchmark.reading
        values = overview.values_of(benchmark.name)
        options = _options_for_suite(saved, adapts)
        # Results that are only ever 0 or 1 have been through any threshold already.
        if benchmark.scale.pass_mark is None or not values.isin((0, 1)).all():
            options = _with_scale(options, benchmark.scale)
        if options.scale.excludes(values.to_numpy()).any():
            raise IrtError(
                f"{source} has values for {benchmark.name} that are not {benchmark.scale}. "
                "Correct them."
            )

        key = (options, json.dumps(saved))
        if key not in tables:
            with without_notices():
                tables[key] = _read_raw(source, replace(options, skips_outside=True), saved)
        part = as_benchmark(tables[key], benchmark.name)
        part = on_scale(part, options.scale, options.threshold)
        _check_not_shares(part, source)
        parts[benchmark.name] = part
    return parts


# Calling the readers


def _read_raw(source: str, options: TableOptions, saved: SavedOptions) -> ResponseMatrix:
    """Read a table or logs. `saved` adds what `options` lack: those for logs, and for dates."""
    path = Path(source)
    pattern = options.path_pattern
    if options.adapts and pattern and path.is_file() and not is_like(path, pattern):
        options = replace(options, path_pattern=None)
    try:
        if saved.get("reader") == "logs" and is_logs(path):
            matrix = _read_logs(path, options, saved)
        else:
            matrix = read_responses([path], options)
    except IrtError as error:
        raise IrtError(
            f"{error.message} It was read like the results that it joins. To read it in another "
            f"way, make a matrix of it with {command('build')}, and give that."
        ) from None
    return with_date_order(matrix, saved.get("date_order"))


def _read_logs(path: Path, options: TableOptions, saved: SavedOptions) -> ResponseMatrix:
    scoring = Scoring(saved.get("metric", []), options.threshold, options.scale)
    return with_read_options(logs.read_scored([path], scoring, saved.get("all_ids")), saved)
