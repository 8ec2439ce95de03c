"""Our own exports, which must read back as the matrix that they were made from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.columns import AS_GIVEN, BENCHMARK, TIER
from irt.data.columns.exported import CORNERS
from irt.data.columns.tiers import infer_tier_order
from irt.data.contents import recorded
from irt.data.operations.rescaling import on_scale
from irt.data.scales import Scale, scores_between
from irt.data.versions.suites import as_benchmark, benchmark_names, suite_of
from irt.errors import IrtError, option
from irt.io.ids import as_text
from irt.io.tables.grid import Grid
from irt.readers.tables.options import TableOptions


def says_suite(grid: Grid, options: TableOptions) -> bool:
    """A long export of a suite has each item's benchmark in a column, and again before its id."""
    if options.is_of_suite:  # The caller parts the benchmarks, by a suite that it knows.
        return False
    if grid.header[0] in CORNERS:
        return CORNERS[grid.header[0]].is_suite
    if not {"subject", "item", BENCHMARK} <= set(grid.header):
        return False
    columns = [grid.header.index("item"), grid.header.index(BENCHMARK)]
    items, benchmarks = pd.DataFrame(grid.cells[:, columns]).drop_duplicates().to_numpy().T
    pairs = zip(grid.texts(items), grid.texts(benchmarks), strict=True)
    is_prefixed = all(item.startswith(f"{benchmark}/") for item, benchmark in pairs)
    return is_prefixed and options.named("item") in ([], ["item"])


def with_plain_corner(grid: Grid, options: TableOptions) -> tuple[Grid, TableOptions]:
    """A wide export whose first heading states facts, as an ordinary wide table."""
    if grid.header[0] not in CORNERS:
        return grid, options
    if CORNERS[grid.header[0]].lower_is_better and not (
        options.scale.lower_is_better or options.is_of_suite
    ):
        raise IrtError(
            f"{grid.place} says that lower is better. Give {option('lower_is_better', True)}, "
            f"with {option('min_score')} and {option('max_score')} unless they are 0 and 1."
        )
    plain = replace(grid, header=("subject", *grid.header[1:]))
    return plain, replace(options, columns=options.columns or ("*",))


def as_exported_suite(matrix: ResponseMatrix, options: TableOptions) -> ResponseMatrix:
    """With each benchmark on its own scale, and with its own tiers."""
    benchmarks = []
    observed = matrix.items.index[cells_of(matrix).subjects_per_item > 0]
    for name in sorted(set(benchmark_names(observed))):
        benchmark = scaled(as_benchmark(matrix, name), options)
        tiers = benchmark.items.get(TIER, pd.Series()).dropna()
        benchmarks.append(benchmark.with_facts(tier_order=infer_tier_order(tiers)))
    return recorded(suite_of(benchmarks), "build")


def scaled(matrix: ResponseMatrix, options: TableOptions) -> ResponseMatrix:
    """One benchmark of shares, on the scale that the user gave or that the export shows."""
    if options.threshold is not None:
        return on_scale(matrix, options.scale, options.threshold)
    if options.scale.is_unit and (shown := _scale_shown(matrix.responses)):
        return on_scale(replace(matrix, responses=matrix.responses.drop(columns=AS_GIVEN)), shown)
    # Beside a verdict of 1 or 0, the user's scale is the score's.
    is_judged = "score" in matrix.responses and matrix.responses["response"].isin((0, 1)).all()
    return on_scale(matrix, scores_between(0, 1, False) if is_judged else options.scale)


def _scale_shown(responses: pd.DataFrame) -> Scale | None:
    """An export has each share beside its value: value = worst + share * (best - worst)."""
    if AS_GIVEN not in responses:
        return None
    shares = responses["response"].to_numpy(float)
    values = responses[AS_GIVEN]
    if values.dtype.kind not in "if":
        values = pd.to_numeric(as_text(values).astype(object), errors="coerce")
    scores = values.to_numpy(float)
    low, high = shares.argmin(), shares.argmax()
    if shares[low] == shares[high] or not np.isfinite(scores).all():
        return None
    slope = (scores[high] - scores[low]) / (shares[high] - shares[low])
    worst = round(scores[low] - slope * shares[low], 8) + 0.0  # Adding 0 makes -0 into 0.
    best = round(worst + slope, 8) + 0.0
    if worst == best or not np.allclose(worst + shares * (best - worst), scores):
        return None
    return scores_between(min(worst, best), max(worst, best), lower_is_better=best < worst)
