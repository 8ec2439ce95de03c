"""`irt.export`: a matrix in the formats that other tools read."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from irt.data import ResponseMatrix
from irt.data.privacy import without_secrets
from irt.data.suite import benchmark_columns
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io.outputs import Output, writing_file, writing_folder
from irt.io.paths import PathLike
from irt.publishing import formats, tasks
from irt.text.phrases import listing, quoted

Format = Literal[
    "csv", "wide-csv", "parquet", "py-irt", "torch-measure", "items", "ids", "lm-eval", "inspect"
]


class _Exporter(NamedTuple):
    """How one format is written.

    Attributes:
        write: Writes a matrix to a path.
        is_folder: Whether that path is a folder, and not a file.
        is_long: Whether it has a row for each response. Only then does the option `lean` apply.
        has_item_columns: Whether it holds the items' columns, and so would hold protected text.
        next_step: Says how to use what was written at a path, if that needs saying.
    """

    write: Callable[[ResponseMatrix, Path], None]
    is_folder: bool = False
    is_long: bool = False
    has_item_columns: bool = False
    next_step: Callable[[ResponseMatrix, Path], str] | None = None


_EXPORTERS: dict[Format, _Exporter] = {
    "csv": _Exporter(formats.write_long_csv, is_long=True, has_item_columns=True),
    "wide-csv": _Exporter(formats.write_wide_csv),
    "parquet": _Exporter(formats.write_long_parquet, is_long=True, has_item_columns=True),
    "py-irt": _Exporter(formats.write_py_irt),
    "torch-measure": _Exporter(
        formats.write_torch_measure,
        is_folder=True,
        has_item_columns=True,
        next_step=formats.how_to_load_torch_measure,
    ),
    "items": _Exporter(formats.write_items, has_item_columns=True),
    "ids": _Exporter(tasks.write_ids),
    "lm-eval": _Exporter(tasks.write_lm_eval, is_folder=True, next_step=tasks.how_to_run_lm_eval),
    "inspect": _Exporter(tasks.write_inspect, is_folder=True, next_step=tasks.how_to_run_inspect),
}


@public
def export(
    matrix: ResponseMatrix, to: Format, path: PathLike, *, lean: bool = False, force: bool = False
) -> Path:
    """Write `csv` or `parquet` (long), `wide-csv`, `py-irt` or the folder `torch-measure`.

    The long forms have a row for each response, with the columns of its subject and its item unless
    `lean`. `items` is the benchmark itself, in a .csv, .jsonl or .parquet file. `lm-eval` and
    `inspect` are folders that those harnesses run, and `ids` lists the items' ids, for a benchmark
    that has its own runner. Protected text is left out. Only an unedited export of the same
    benchmark is replaced, unless `force`.

    >>> irt.export(irt.simulate(10, 40), "wide-csv", "wide.csv").exists()
    True
    """
    if to not in _EXPORTERS:
        raise IrtError(f"There is no format {quoted(to)}. Choose {listing(_EXPORTERS, 20, 'or')}.")
    exporter = _EXPORTERS[to]
    if lean and not exporter.is_long:
        raise IrtError(f"{option('lean', True)} is for csv and parquet. Leave it out.")
    matrix.benchmark.check_not_source(Path(path))

    shared = without_secrets(matrix.without_protected_text())
    if lean:
        shared = _lean(shared)
    elif exporter.has_item_columns:
        _notice_withheld(matrix, shared)

    writing = writing_folder if exporter.is_folder else writing_file
    with writing(path, Output(f"{to} export", matrix.benchmark.name, force)) as scratch:
        exporter.write(shared, scratch)
    return Path(path)


def how_to_use(matrix: ResponseMatrix, to: Format, path: Path) -> str:
    """Say how to load or run an export, or return "" if its format needs no instructions."""
    next_step = _EXPORTERS[to].next_step
    return next_step(matrix, path) if next_step else ""


def _lean(matrix: ResponseMatrix) -> ResponseMatrix:
    """Drop the columns of subjects and items.

    A suite (a matrix of several benchmarks) keeps `benchmark`, so that it can be read back as one.
    """
    items = matrix.items[benchmark_columns(matrix.benchmark)]
    return replace(matrix, subjects=matrix.subjects[[]], items=items)


def _notice_withheld(matrix: ResponseMatrix, shared: ResponseMatrix) -> None:
    withheld = [
        name
        for name in matrix.items.columns
        if name not in shared.items or shared.items[name].count() < matrix.items[name].count()
    ]
    if withheld:
        notify(f"Left out the protected items' {listing(withheld, 12)}.")
