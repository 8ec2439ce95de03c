"""`irt.review`, which starts a review of a matrix's suspect items, on a page or in a sheet."""

import getpass
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.versions.verdicts import COLUMNS, Sources, each_source
from irt.errors import IrtError
from irt.interface import public
from irt.io.paths import PathLike
from irt.models import Fit
from irt.present.study import Study
from irt.reviewing.queue import Queue
from irt.reviewing.shared_table import SharedTable
from irt.reviewing.sheet import write_sheet
from irt.reviewing.verdict_file import VerdictFile
from irt.subjects.labels.reading import Labels

_SECONDS_TO_NOTICE_CLOSING = 0.05


def _close_nothing() -> None:
    """Stand in for `Review.close` where no page is served."""


@dataclass(frozen=True)
class Review:
    """A review that has been started. A `with` block closes it at its end.

    Attributes:
        path: The file that the verdicts go to.
        url: The address of the page. It is empty for a sheet.
        close: Call it to stop serving the page.
        notices: The notices that were given while it started.
    """

    path: Path
    url: str = ""
    close: Callable[[], None] = field(default=_close_nothing, repr=False)
    notices: tuple[str, ...] = field(default=(), repr=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@public
def review(
    matrix: ResponseMatrix,
    path: PathLike,
    *,
    sheet: int | None = None,
    reviewer: str | None = None,
    verdicts: Sources | None = None,
    opinions: Sources | None = None,
    references: pd.DataFrame | PathLike | None = None,
    labels: Labels = None,
    port: int = 0,
    fit: Fit | None = None,
    force: bool = False,
) -> Review:
    """Serve a page that goes through the suspects and saves each verdict to the CSV `path`.

    It returns at once; open the result's `url`. On the page, `reviewer` is by default the login
    name. `verdicts` are those of other files, which are only read. The suspects are the items most
    likely to be flawed, by `irt.audit`, which explains `opinions`, `references` and `labels`. The
    page follows the files of verdicts and opinions as they grow, so a judge may still be running.

    `sheet` is a number of items. With it, that many are written to a CSV or xlsx file instead, to
    be filled in. A sheet that has been written in is replaced only with `force`.

    >>> with irt.review(irt.simulate(10, 40), "verdicts.csv") as review:
    ...     review.url.startswith("http://127.0.0.1:")
    True
    """
    verdicts_file = SharedTable(Path(path), matrix, tuple(COLUMNS))
    _check_not_among(path, verdicts)
    study = Study(matrix, fit, references, verdicts, opinions, labels)
    study.notice_limits_of_audit()
    if sheet is not None:
        write_sheet(study, verdicts_file.path, sheet, reviewer or "", force)
        return Review(verdicts_file.path)
    _ = study.audited  # This gives the notices on verdicts and opinions, before the page opens.
    return _serve(Queue(study, VerdictFile(verdicts_file, reviewer or _login_name())), port)


def _check_not_among(path: PathLike, other_verdicts: Sources | None) -> None:
    for source in each_source(other_verdicts):
        if isinstance(source, str | Path) and Path(source).resolve() == Path(path).resolve():
            raise IrtError(
                f"{path} is both to be written and among the verdicts to read. Give it once."
            )


def _serve(queue: Queue, port: int) -> Review:
    """Start serving the page in the background, after checking that its file can be used."""
    from irt.reviewing.server import bound_server  # Only a page needs Flask.

    verdicts_file = queue.file.table
    verdicts_file.check_is_csv()
    queue.standing()  # A file that cannot be read is refused here, and not later on the page.
    server, url = bound_server(queue, port)
    if not verdicts_file.path.exists():
        with verdicts_file.editing():
            pass  # This writes the headings, and so shows that verdicts can be saved there.
    serving = threading.Thread(
        target=server.serve_forever, args=(_SECONDS_TO_NOTICE_CLOSING,), daemon=True
    )
    serving.start()
    return Review(verdicts_file.path, url, server.shutdown)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # The user of a container may have no name.
        return ""
