"""Starts a review, as a page or as a sheet."""

import getpass
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from irt.data import ResponseMatrix
from irt.data.versions.verdicts import COLUMNS, Sources, each_source
from irt.errors import IrtError
from irt.interface import public
from irt.io.storage import PathLike
from irt.models import Fit
from irt.present.study import Study
from irt.reviewing.queue import Queue
from irt.reviewing.shared_table import SharedTable
from irt.reviewing.sheet import write_sheet


@dataclass(frozen=True)
class Review:
    """The verdicts go to `path`. The page is served at `url` until `close`; a sheet has none."""

    path: Path
    url: str = ""
    close: Callable[[], None] = field(default=lambda: None, repr=False)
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
    references: PathLike | None = None,
    port: int = 0,
    fit: Fit | None = None,
    force: bool = False,
) -> Review:
    """Serve a page that goes through the suspects and saves each verdict to the CSV `path`.

    It returns at once; open the result's `url`. With `sheet`, it writes that many items to a CSV or
    xlsx file instead, to be filled in, and replaces a sheet that was written in only with `force`.
    `verdicts` are those of other files, which are only read.
    On the page, `reviewer` is by default the login name.

    >>> with irt.review(irt.simulate(10, 40), "verdicts.csv") as review:
    ...     review.url.startswith("http://127.0.0.1:")
    True
    """
    shared_table = SharedTable(Path(path), matrix, tuple(COLUMNS))
    if any(
        isinstance(one, str | Path) and Path(one).resolve() == shared_table.path.resolve()
        for one in each_source(verdicts)
    ):
        raise IrtError(
            f"{path} is both to be written and among the verdicts to read. Give it once."
        )
    study = Study(matrix, fit, references, verdicts, opinions)
    study.notice_limits_of_audit()
    if sheet is not None:
        write_sheet(study, Path(path), sheet, reviewer or "", force)
        return Review(shared_table.path)
    from irt.reviewing.server import bound_server

    shared_table.check_is_csv()
    queue = Queue(study, shared_table, reviewer or _login())
    queue.standing()  # A file that cannot be used is refused now, and not on the page.
    server, url = bound_server(queue, port)
    if not shared_table.path.exists():
        with shared_table.editing():
            pass
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    return Review(shared_table.path, url, server.shutdown)


def _login() -> str:
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return ""
