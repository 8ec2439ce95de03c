"""A matrix as a container of one or more benchmarks.

A suite is a matrix of several benchmarks, each with its own scale. The items' column `benchmark`
says which one an item belongs to. `matrix.benchmark` holds the "facts", such as the name and the
scale, and for a suite it holds those of each benchmark as its `parts`.

Code outside `irt.data` is written for one benchmark. The functions here run it on each benchmark of
a matrix, and treat a single benchmark as a suite of one.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from irt import progress
from irt.arrays import Bools, Floats, Ints, code_type
from irt.data.benchmark import Benchmark
from irt.data.columns.known import BENCHMARK
from irt.data.contents import Matrix, check_edits
from irt.data.scales import Scale
from irt.data.storage.responses import in_stored_form
from irt.errors import IrtError, collecting_notices, notify, option, without_notices
from irt.io.ids import categorical, codes_of
from irt.text.phrases import listing, quoted

Input = TypeVar("Input")
Result = TypeVar("Result")
Weights = Mapping[str, float] | None  # A user's weights for some benchmarks, by name.


def benchmarks_of(matrix: Matrix) -> dict[str, Matrix]:
    """Return each benchmark that has responses as a matrix of its own, under its name.

    Each keeps the suite's item ids, and all of the suite's subjects.
    """
    names = list(matrix.benchmark.benchmarks)
    if len(names) == 1:
        return {names[0]: matrix}
    check_edits(matrix)
    benchmark_of_item = benchmark_codes(matrix.items, matrix.benchmark)
    compact_codes = benchmark_of_item.astype(code_type(len(names)))
    benchmark_of_row = compact_codes[codes_of(matrix.responses["item"])]

    # One sort finds the rows of all benchmarks, however many there are.
    order = np.argsort(benchmark_of_row, kind="stable")
    ends = np.cumsum(np.bincount(benchmark_of_row, minlength=len(names)))
    benchmarks = {}
    for code, rows in enumerate(np.split(order, ends[:-1])):
        if len(rows):
            name = names[code]
            benchmarks[name] = _one_benchmark(matrix, name, benchmark_of_item == code, rows)
    return benchmarks


def each_benchmark(
    benchmarks: Mapping[str, Input],
    work: Callable[[Input], Result],
    excused: type[IrtError] | None = None,
) -> dict[str, Result]:
    """Do `work` on each value of `benchmarks`, and return the results by the benchmarks' names.

    The values are the matrices from `benchmarks_of`, or anything else that each benchmark has. If
    there are several, a notice or an error names the benchmarks that it came from. A benchmark that
    raises an `excused` error is left out with a notice, unless all of them do.
    """
    if len(benchmarks) == 1:
        return {name: work(benchmark) for name, benchmark in benchmarks.items()}
    results = {}
    excused_errors = []
    names_by_notice = defaultdict(list)
    with progress.step("Benchmarks", len(benchmarks)) as advance:
        for name, benchmark in benchmarks.items():
            with without_notices(), collecting_notices() as notices:
                try:
                    results[name] = work(benchmark)
                except IrtError as error:
                    named_error = type(error)(f"{name}: {error.message}")
                    if excused is None or not isinstance(error, excused):
                        raise named_error from None
                    excused_errors.append(named_error)
                    notify(f"Left out. {error.message}")
            for message in dict.fromkeys(notice.message for notice in notices):
                names_by_notice[message].append(name)
            advance(1)
    if excused_errors and not results:
        raise excused_errors[0]
    for message, names in names_by_notice.items():
        notify(f"{listing(names)}: {message}")
    return results


def stacked_results(frames: Mapping[str, pd.DataFrame], facts: Benchmark) -> pd.DataFrame:
    """Stack a frame for each benchmark into one. For a suite, it gains the column `benchmark`."""
    if not facts.is_suite:
        return pd.concat(frames.values())
    return pd.concat(frame.assign(**{BENCHMARK: name}) for name, frame in frames.items())


def benchmark_columns(facts: Benchmark) -> list[str]:
    """Return the columns that say which benchmark a row is of. A single benchmark needs none."""
    return [BENCHMARK] if facts.is_suite else []


def named_benchmarks(facts: Benchmark) -> list[str]:
    """Return the benchmarks that a result must tell apart by name. A single one needs no name."""
    return list(facts.benchmarks) if facts.is_suite else []


def check_single_benchmark(facts: Benchmark, refusal: str) -> None:
    """Stop, with the message `refusal`, work that makes sense only for one benchmark."""
    if facts.is_suite:
        raise IrtError(refusal)


def benchmark_codes(items: pd.DataFrame, facts: Benchmark) -> Ints:
    """Return the position of each item's benchmark among `facts.benchmarks`."""
    names = pd.Index(list(facts.benchmarks))
    if len(names) == 1:
        return np.zeros(len(items), int)
    codes = names.get_indexer(pd.Index(items.get(BENCHMARK, [None])))
    if (codes < 0).any():
        raise IrtError(
            f"The items' column {BENCHMARK} was changed, and no longer names {listing(names)}. "
            "Merge the suite again."
        )
    return codes


def item_scales(items: pd.DataFrame, facts: Benchmark) -> dict[str, Scale]:
    """Return the scale of each item's benchmark, by item id."""
    scales = [benchmark.scale for benchmark in facts.benchmarks.values()]
    codes = benchmark_codes(items, facts)
    return {item: scales[code] for item, code in zip(items.index, codes, strict=True)}


def checked_weights(facts: Benchmark, given: Weights) -> "pd.Series[float]":
    """Return each benchmark's share in a subject's mean over the whole suite, by name.

    The shares are in proportion to the `given` weights. A benchmark not named there weighs 1.
    """
    if given and not facts.is_suite:
        raise IrtError(
            f"{option('weight')} is for the benchmarks of a suite, and this is one benchmark. "
            "Leave it out."
        )
    weights = pd.Series(1.0, list(facts.benchmarks))
    for name, weight in (given or {}).items():
        if name not in weights:
            raise IrtError(
                f"Cannot give {quoted(name)} a weight, since the suite has no such benchmark. "
                f"Name {listing(weights.index, 30, 'or')}."
            )
        if not (isinstance(weight, int | float | np.number) and 0 <= weight < np.inf):
            raise IrtError(
                f"Cannot give {quoted(name)} the weight {weight}. Give a finite number, 0 or more."
            )
        weights[name] = weight
    if not weights.any():
        raise IrtError("Every weight is 0. Give some benchmark more.")
    return weights / weights.sum()


def item_weights(items: pd.DataFrame, facts: Benchmark, weight: Weights = None) -> Floats:
    """Return each item's share in the mean: its benchmark's, split evenly among its items."""
    codes = benchmark_codes(items, facts)
    benchmark_shares = checked_weights(facts, weight).to_numpy()
    n_items = np.bincount(codes)
    return np.asarray(benchmark_shares[codes] / n_items[codes])


def without_absent_benchmarks(matrix: Matrix) -> Matrix:
    """Take out of a suite the facts and the columns of the benchmarks that it has no items of."""
    if not matrix.benchmark.is_suite:
        return matrix
    present = set(matrix.items[BENCHMARK].unique())
    parts = [part for part in matrix.benchmark.parts if part.name in present]
    if len(parts) == len(matrix.benchmark.parts):
        return matrix
    facts = matrix.benchmark.with_parts(parts)
    return replace(
        matrix,
        responses=matrix.responses.astype({"response": facts.scale.response_type}),
        subjects=_subjects_on(matrix.subjects, list(matrix.benchmark.benchmarks), present),
        items=matrix.items.dropna(axis=1, how="all"),
        benchmark=facts,
    )


def _one_benchmark(suite: Matrix, name: str, has_item: Bools, rows: Ints) -> Matrix:
    """Cut out the benchmark that has the marked items and these rows of responses."""
    items = suite.items[has_item]
    new_code = (np.cumsum(has_item) - 1).astype(code_type(len(items)))
    responses = suite.responses.take(rows)
    responses["item"] = categorical(new_code[codes_of(responses["item"])], items.index)
    facts = replace(suite.benchmark, name=name)
    benchmark = replace(suite, responses=in_stored_form(responses), items=items, benchmark=facts)
    return without_absent_benchmarks(benchmark)


def _subjects_on(subjects: pd.DataFrame, benchmarks: list[str], kept: set[str]) -> pd.DataFrame:
    """Narrow the columns of a suite's subjects to those of the `kept` benchmarks.

    A number that differs by benchmark, such as a cost, is held as `<benchmark>/<column>` for each,
    and their mean as `<column>`. That mean is taken again over the kept benchmarks. If only one is
    kept, its `<benchmark>/<column>` would repeat `<column>`, and is dropped.
    """
    table = subjects.copy(deep=False)
    for column in subjects:
        headings = {
            name: f"{name}/{column}" for name in benchmarks if f"{name}/{column}" in subjects
        }
        if not headings:
            continue
        kept_headings = [heading for name, heading in headings.items() if name in kept]
        table[column] = subjects[kept_headings].mean(axis=1)
        dropped = [
            heading for name, heading in headings.items() if name not in kept or len(kept) == 1
        ]
        table = table.drop(columns=dropped)
    return table.dropna(axis=1, how="all")
