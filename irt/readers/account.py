"""What a build took for each part of a response, and from where. Readers say so as they go."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.text.phrases import count, listing, one_line, quoted, shortened

Options = tuple[tuple[str, str], ...]


@dataclass
class Account:
    """`options` has, for each file, the keywords and values that would leave nothing to guess."""

    sources: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by role
    passed_over: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by why
    remarks: list[str] = field(default_factory=list)
    options: list[Options] = field(default_factory=list)

    def lines(self, matrix: ResponseMatrix) -> Iterator[tuple[str, str]]:
        """Each with its heading."""
        scale, most = matrix.benchmark.scale, cells_of(matrix).trials.max()
        found = {
            "subject": _examples(matrix.subjects.index),
            "item": _examples(matrix.items.index),
            "response": f"mean {scale.shown(matrix.responses['response'].mean())}",
            "trial": f"up to {most:,} of an item" if most > 1 else "one of each item",
        }
        for role, values in found.items():
            sources = listing(dict.fromkeys(self.sources[role]), 3) if self.sources[role] else ""
            yield role, f"{sources}: {values}".removeprefix(": ")
        yield "scale", str(scale)
        for why, paths in self.passed_over.items():
            yield "other", f"{count(len(paths), 'file')}, {why}: {listing(paths, 3)}"
        for remark in dict.fromkeys(self.remarks):
            yield "other", remark


_current: ContextVar[Account | None] = ContextVar("reading", default=None)


@contextmanager
def recording() -> Iterator[Account]:
    token = _current.set(reading := Account())
    try:
        yield reading
    finally:
        _current.reset(token)


def note_sources(options: Options | None = None, **sources: str) -> None:
    if reading := _current.get():
        for role, source in sources.items():
            reading.sources[role] += [source] * bool(source)
        reading.options += [] if options is None else [options]


def note_skipped(path: Path, why: str) -> None:
    if reading := _current.get():
        reading.passed_over[why].append(path)


def remark(remark: str) -> None:
    """For the account alone: something that was done, on which no figure depends."""
    if reading := _current.get():
        reading.remarks.append(remark)


def _examples(ids: "pd.Index[str]") -> str:
    some = [quoted(shortened(one_line(id_), 50)) for id_ in ids[:2]]
    return f"{len(ids):,}, such as {listing(some)}" if len(ids) > 2 else listing(some)
