"""Recognises irt's own exports, so that they read back as the matrix that they were made from.

A table has no room for facts about its benchmark, so an export shows them in two ways:

- A suite, which is a matrix of several benchmarks, has item ids of the form `<benchmark>/<id>`. A
  long export repeats the benchmark in a column. A wide one says "suite" in its *corner*, the
  heading of its first column, which also says if lower is better.
- A long export of scores has each response as a share from 0 to 1, and in the column `AS_GIVEN` the
  same in the benchmark's own units. The two together give the scale.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.columns import AS_GIVEN, BENCHMARK, TIER
from irt.data.columns.exported import CORNERS
from irt.data.columns.tiers import infer_tier_order
from irt.data.contents import recorded
from irt.data.operations.rescaling import on_scale
from irt.data.scales import SHARES, Scale, scores_between
from irt.data.versions.suites import as_benchmark, benchmark_names, suite_of
from irt.errors import IrtError, option
from irt.io.ids import as_text
from irt.io.tables.grid import Grid
from irt.readers.tables.options import TableOptions

_DECIMALS_OF_ENDS = 8  # Rounding there undoes the floating-point error of the shares.


def declares_suite(grid: Grid, options: TableOptions) -> bool:
    """Tell whether a table says that its item ids start with their benchmarks' names.

    A wide one says so in its corner. A long one must have the columns `subject`, `item` and
    `benchmark`, with every id starting so, and the user must not have named another column for the
    item. It is false whenever the table is read for a suite that is already known.
    """
    if options.is_of_suite:  # The caller parts the benchmarks, by a suite that it knows.
        return False
    corner = CORNERS.get(grid.header[0])
    if corner:
        return corner.is_suite
    if not {"subject", "item", BENCHMARK} <= set(grid.header):
        return False
    if options.named("item") not in ([], ["item"]):
        return False
    columns = [grid.header.index("item"), grid.header.index(BENCHMARK)]
    distinct_pairs = pd.DataFrame(grid.cells[:, columns]).drop_duplicates().to_numpy()
    items = grid.texts(distinct_pairs[:, 0])
    benchmarks = grid.texts(distinct_pairs[:, 1])
    return all(item.startswith(f"{name}/") for item, name in zip(items, benchmarks, strict=True))


def with_plain_corner(grid: Grid, options: TableOptions) -> tuple[Grid, TableOptions]:
    """Turn a wide export whose corner states facts into an ordinary table of subjects.

    Its other columns are all results, unless the user chose some. If the corner says that lower is
    better, the user must say so too, unless the table is read for a suite that is already known.
    """
    corner = CORNERS.get(grid.header[0])
    if not corner:
        return grid, options
    if corner.lower_is_better and not (options.scale.lower_is_better or options.is_of_suite):
        raise IrtError(
            f"{grid.place} says that lower is better. Give {option('lower_is_better', True)}, "
            f"with {option('min_score')} and {option('max_score')} unless they are 0 and 1."
        )
    plain_grid = replace(grid, header=("subject", *grid.header[1:]))
    return plain_grid, replace(options, columns=options.columns or ("*",))


def as_exported_suite(matrix: ResponseMatrix, options: TableOptions) -> ResponseMatrix:
    """Make a suite by the items' ids, giving each benchmark its own scale and order of tiers.

    A benchmark with no responses is left out.
    """
    observed_items = matrix.items.index[cells_of(matrix).subjects_per_item > 0]
    benchmarks = []
    for name in sorted(set(benchmark_names(observed_items))):
        benchmark = with_scale(as_benchmark(matrix, name), options)
        tiers = benchmark.items.get(TIER, pd.Series()).dropna()
        benchmarks.append(benchmark.with_facts(tier_order=infer_tier_order(tiers)))
    return recorded(suite_of(benchmarks), "build")


def with_scale(matrix: ResponseMatrix, options: TableOptions) -> ResponseMatrix:
    """Record one benchmark's scale, which is the user's but for two cases with no threshold.

    If the user's is the default of 0 to 1 and an export shows a scale, it is the export's.
    Otherwise, passes and failures with a `score` beside them are on the scale of 0 to 1.
    """
    if options.threshold is not None:
        return on_scale(matrix, options.scale, options.threshold)
    responses = matrix.responses
    if options.scale.is_unit and AS_GIVEN in responses:
        exported_scale = _scale_of_export(responses)
        if exported_scale is not None:
            matrix = replace(matrix, responses=responses.drop(columns=AS_GIVEN))
            return on_scale(matrix, exported_scale)
    if "score" in responses and responses["response"].isin((0, 1)).all():
        return on_scale(matrix, SHARES)  # The user's scale was for the scores beside the passes.
    return on_scale(matrix, options.scale)


def _scale_of_export(responses: pd.DataFrame) -> Scale | None:
    """Return the scale on which every row has `score = worst + share * (best - worst)`, if any.

    The share is the row's `response`, the score its `AS_GIVEN`, and worst and best are the scale's
    ends. The line is drawn through the lowest share and the highest, so those must differ, and is
    checked on all the others.
    """
    shares = responses["response"].to_numpy(float)
    as_given = responses[AS_GIVEN]
    if as_given.dtype.kind not in "if":
        as_given = pd.to_numeric(as_text(as_given).astype(object), errors="coerce")
    scores = as_given.to_numpy(float)
    lowest = shares.argmin()
    highest = shares.argmax()
    if shares[lowest] == shares[highest] or not np.isfinite(scores).all():
        return None
    slope = (scores[highest] - scores[lowest]) / (shares[highest] - shares[lowest])
    worst = _rounded(scores[lowest] - slope * shares[lowest])
    best = _rounded(worst + slope)
    if worst == best or not np.allclose(worst + shares * (best - worst), scores):
        return None
    return scores_between(min(worst, best), max(worst, best), lower_is_better=best < worst)


def _rounded(end: float) -> float:
    return round(end, _DECIMALS_OF_ENDS) + 0.0  # Adding 0 makes -0 into 0.
