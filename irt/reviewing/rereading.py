"""Follows files that others are still writing: a judge's opinions, or a colleague's verdicts."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from irt.data.versions.verdicts import Sources, each_source
from irt.errors import without_notices

Content = TypeVar("Content")


class Rereader(Generic[Content]):
    """Gives what `read` makes of some files or frames, and reads again when a file has changed."""

    def __init__(self, sources: Sources | None, read: Callable[[Sources | None], Content]) -> None:
        self._sources = sources
        self._read = read
        self._paths = [
            Path(source) for source in each_source(sources) if not isinstance(source, pd.DataFrame)
        ]
        self._last: tuple[list[tuple[int, int]], Content] | None = None

    def current(self) -> Content:
        """Return the content as the files have it now."""
        stats = [path.stat() for path in self._paths]
        stamps = [(stat.st_mtime_ns, stat.st_size) for stat in stats]
        if self._last is None or self._last[0] != stamps:
            with without_notices():  # The review gave those when it started.
                self._last = (stamps, self._read(self._sources))
        return self._last[1]
