"""Outside results, local or downloaded, as a ResponseMatrix."""

from irt import remote
from irt.errors import IrtError
from irt.matrix import ResponseMatrix, folder
from irt.sources import files, measurement_db
from irt.sources.tables import Attributes, described_by, read_table
from irt.storage import PathLike


def read(path: PathLike, items: Attributes = None) -> ResponseMatrix:
    """Open a matrix folder, a table file, a measurement-db benchmark, or `hf://OWNER/NAME`.

    `items` is a table, or a frame indexed by item id, with more columns about the items.
    For a table that needs options, use `read_table`.
    """
    if remote.is_remote(path):
        path = remote.fetch_folder(str(path), measurement_db.TABLES, [folder.FORMAT.manifest])
    if str(path) == "-" or not (source := files.existing(path)).is_dir():
        try:
            return read_table(path, items=items)
        except IrtError as error:
            if " --" not in str(error):
                raise
            raise IrtError(
                f"{error} Such options belong to irt build table; other irt build commands read "
                "AppWorld and APPS results and harness logs."
            ) from None
    if folder.FORMAT.holds(source):
        matrix = ResponseMatrix(*folder.read(source))
    elif tables := measurement_db.tables_folder(source):
        matrix = measurement_db.read_measurement_db(tables)
    else:
        raise IrtError(
            f"{path} is not a matrix: it has no {folder.FORMAT.manifest}. "
            "Make one from results with irt build."
        )
    return described_by(matrix, items, "item")
