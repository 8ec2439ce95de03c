"""Any matrix is one or more benchmarks. This is the one place that maps work over them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from irt import progress
from irt.arrays import Floats, Ints, code_type
from irt.data.benchmark import Benchmark
from irt.data.columns import BENCHMARK
from irt.data.response_matrix import ResponseMatrix, narrowed
from irt.data.scales import Scale
from irt.data.storage.responses import in_stored_form
from irt.errors import IrtError, collecting_notices, notify, option, without_notices
from irt.io.labels import categorical, codes_of
from irt.text.phrases import listing, quoted

T = TypeVar("T")
U = TypeVar("U")
Weights = Mapping[str, float] | None


def benchmarks_of(matrix: ResponseMatrix) -> dict[str, ResponseMatrix]:
    """Each that has responses, under its name, with the matrix's ids and all of its subjects."""
    names = list(matrix.benchmark.benchmarks)
    if len(names) == 1:
        return {names[0]: matrix}
    codes, responses = benchmark_codes(matrix.items, matrix.benchmark), matrix.responses
    of_response = codes.astype(code_type(len(names)))[codes_of(responses["item"])]
    ends = np.cumsum(np.bincount(of_response, minlength=len(names)))
    benchmarks = {}
    for k, rows in enumerate(np.split(np.argsort(of_response, kind="stable"), ends[:-1])):
        if len(rows):
            own, items = responses.take(rows), matrix.items[codes == k]
            position = (np.cumsum(codes == k) - 1).astype(code_type(len(items)))
            own["item"] = categorical(position[codes_of(own["item"])], items.index)
            facts = replace(matrix.benchmark, name=names[k])
            one = replace(matrix, responses=in_stored_form(own), items=items, benchmark=facts)
            benchmarks[names[k]] = narrowed(one)
    return benchmarks


def each_benchmark(
    benchmarks: Mapping[str, U], work: Callable[[U], T], excused: type[IrtError] | None = None
) -> dict[str, T]:
    """Work on each of `benchmarks_of`, or on what was made of them.

    Of several, a notice or an error names its benchmark, and one that raises an `excused` error is
    left out with a notice, unless all do.
    """
    if len(benchmarks) == 1:
        return {name: work(one) for name, one in benchmarks.items()}
    results, heard, errors = {}, defaultdict(list), []
    with progress.step("Benchmarks", len(benchmarks)) as advance:
        for name, one in benchmarks.items():
            with without_notices(), collecting_notices() as notices:
                try:
                    results[name] = work(one)
                except IrtError as error:
                    errors.append(type(error)(f"{name}: {error.message}"))
                    if not (excused and isinstance(error, excused)):
                        raise errors[-1] from None
                    notify(f"Left out. {error.message}")
            for message in dict.fromkeys(notice.message for notice in notices):
                heard[message].append(name)
            advance(1)
    if errors and not results:
        raise errors[0]
    for message, names in heard.items():
        notify(f"{listing(names)}: {message}")
    return results


def benchmark_columns(facts: Benchmark) -> list[str]:
    """The columns that say which benchmark a row is of. A single benchmark needs none."""
    return [BENCHMARK] if facts.is_suite else []


def named_benchmarks(facts: Benchmark) -> list[str]:
    """The benchmarks that a result must tell apart by name. A single benchmark needs no name."""
    return list(facts.benchmarks) if facts.is_suite else []


def check_single_benchmark(facts: Benchmark, refusal: str) -> None:
    """Stop, with the message `refusal`, work that makes sense only for one benchmark."""
    if facts.is_suite:
        raise IrtError(refusal)


def stacked_results(frames: Mapping[str, pd.DataFrame], facts: Benchmark) -> pd.DataFrame:
    """One frame from one for each benchmark. Of a suite, it gains the column `benchmark`."""
    return pd.concat(
        frame.assign(**{BENCHMARK: name}) if facts.is_suite else frame
        for name, frame in frames.items()
    )


def benchmark_codes(items: pd.DataFrame, facts: Benchmark) -> Ints:
    """Each item's place among `facts.benchmarks`."""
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


def checked_weights(facts: Benchmark, given: Weights) -> "pd.Series[float]":
    """By benchmark, adding up to 1. One that is not named has the weight 1."""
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
    """Each item's share of the overall figure."""
    codes = benchmark_codes(items, facts)
    return np.asarray(checked_weights(facts, weight).to_numpy()[codes] / np.bincount(codes)[codes])


def item_scales(items: pd.DataFrame, facts: Benchmark) -> dict[str, Scale]:
    scales = [one.scale for one in facts.benchmarks.values()]
    return {
        item: scales[k] for item, k in zip(items.index, benchmark_codes(items, facts), strict=True)
    }
