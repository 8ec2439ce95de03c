"""Outside results, local or downloaded, as a ResponseMatrix."""

from pathlib import Path

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.storage import folder
from irt.errors import IrtError, command
from irt.interface import public
from irt.io import files, remote
from irt.io.paths import PathLike


@public
def read(path: PathLike, items: pd.DataFrame | PathLike | None = None) -> ResponseMatrix:
    """Open a matrix folder, a table, logs, a measurement-db benchmark, or `hf://OWNER/NAME`.

    `items` is a table, or a frame indexed by item id, with more columns about the items.
    For a table that needs options, use `read_table`.

    >>> irt.simulate(10, 40).save("quiz")
    >>> irt.read("quiz").shape
    (10, 40)
    """
    if items is None and not remote.is_remote(path) and folder.FORMAT.holds(path):
        return ResponseMatrix.load(path)  # before the readers' imports, which take a while
    from irt.readers import logs, measurement_db
    from irt.readers.tables import described_by, read_table

    if remote.is_remote(path):
        path = remote.fetch_folder(
            str(path),
            measurement_db.TABLES,
            [folder.FORMAT.manifest, *folder.FORMAT.optional_files, measurement_db.FACTS],
        )
    if folder.FORMAT.holds(path):
        return described_by(ResponseMatrix.load(path), items, "item")
    if tables := measurement_db.tables_folder(Path(path)):
        return described_by(measurement_db.read_measurement_db(tables), items, "item")
    if Path(path).is_dir() and not any(logs.format_of(file) for _, file in files.walk([path])):
        raise IrtError(
            f"{path} is not a matrix: it has no {folder.FORMAT.manifest}. "
            f"Make one from results with {command('build')}."
        )
    try:
        return read_table(path, items=items)
    except IrtError as error:
        if not error.options:
            raise
        is_log = Path(path).is_dir() or (Path(path).is_file() and logs.format_of(Path(path)))
        owner = command("build logs" if is_log else "build table")
        raise IrtError(f"{error.message} Such options belong to {owner}.") from None
