"""`irt.read`, which works out what a path or an address holds, and opens it as a matrix.

Every command opens its input here, and most inputs are saved matrices. The readers of other sources
are slow to import, so each is imported only when it is needed.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.storage.folder import FORMAT
from irt.errors import IrtError, command
from irt.interface import public
from irt.io import files, remote
from irt.io.paths import PathLike

# A list holds paths, frames, or the records of one table.
Tables = PathLike | pd.DataFrame | pd.Series | Sequence[Any]


@public
def read(
    path: Tables, items: pd.DataFrame | PathLike | None = None, **options: Any
) -> ResponseMatrix:
    """Make a matrix of a frame, a table file or logs, or open one that was saved.

    A saved one is a folder, `hf://OWNER/NAME`, or a benchmark of measurement-db.

    A table may be a file, a frame of pandas, Polars or Arrow, a series as `groupby` gives it, or a
    list of records. A frame gives the same matrix as the same table in a file, with its ids in
    columns or in its index. A list of frames or of files is read as one matrix.

    `items` is a file or a frame with the items' ids, and more columns about them. A table also
    takes the `options` of `read_table`, such as `subjects` or `max_score`.

    >>> irt.simulate(10, 40).save("quiz")
    >>> irt.read("quiz").shape
    (10, 40)
    >>> irt.read(pd.DataFrame({"model": ["a", "b"], "task_id": "q", "correct": [1, 0]})).shape
    (2, 1)
    """
    if options:
        from irt.readers.tables import read_table

        return read_table(path, items=items, **options)
    if not isinstance(path, str | os.PathLike):
        return _read_with_no_options(path, items)
    if remote.is_remote(path):
        path = _download(str(path))
    matrix = _read_built_folder(Path(path))
    if matrix is None:
        return _read_table_or_logs(path, items)
    if items is None:
        return matrix

    from irt.readers.tables import described_by

    return described_by(matrix, items, "item")


def _download(address: str) -> Path:
    """Fetch a saved matrix or a measurement-db benchmark. Both have the same three tables."""
    from irt.readers import measurement_db

    optional = [FORMAT.manifest, *FORMAT.optional_files, measurement_db.FACTS]
    return remote.fetch_folder(address, measurement_db.TABLES, optional)


def _read_built_folder(path: Path) -> ResponseMatrix | None:
    """Return the saved matrix or the measurement-db benchmark at `path`, if it holds either."""
    if FORMAT.holds(path):
        return ResponseMatrix.load(path)

    from irt.readers import measurement_db

    folder = measurement_db.tables_folder(path)
    return measurement_db.read_measurement_db(folder) if folder else None


def _read_table_or_logs(path: PathLike, items: pd.DataFrame | PathLike | None) -> ResponseMatrix:
    from irt.readers import logs

    is_folder = Path(path).is_dir()
    if is_folder and not any(logs.format_of(file) for _, file in files.walk([path])):
        raise IrtError(
            f"{path} is not a matrix: it has no {FORMAT.manifest}. "
            f"Make one from results with {command('build')}."
        )
    return _read_with_no_options(path, items)


def _read_with_no_options(tables: Tables, items: pd.DataFrame | PathLike | None) -> ResponseMatrix:
    """If the table or the log needs an option, the error names the command that takes it."""
    from irt.readers.tables import read_table
    from irt.readers.tables.assembling import is_logs

    try:
        return read_table(tables, items=items)  # It recognises logs too.
    except IrtError as error:
        if not error.options:
            raise
        is_log = isinstance(tables, str | os.PathLike) and is_logs(Path(tables))
        build = command("build logs" if is_log else "build table")
        raise IrtError(f"{error.message} Such options belong to {build}.") from None
