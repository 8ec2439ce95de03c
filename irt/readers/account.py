"""The account of a build: where the readers found each part of a response, and what they skipped.

A response has four parts, its *roles*: the subject, the item, the trial and the response itself. A
command opens an account with `recording`, the readers add to it as they go, and the command prints
it. If no account is open, as in a call from Python, the functions that add to one do nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.text.phrases import count, listing, one_line, quoted, shortened

Options = tuple[tuple[str, str], ...]  # Pairs of an option's name and its value.

_N_LISTED = 3  # sources of a role, or skipped files
_N_EXAMPLE_IDS = 2
_EXAMPLE_LENGTH = 50  # characters


@dataclass
class Account:
    """What the readers have noted so far.

    Attributes:
        sources: For each role, phrases that say where it was found, such as "the tasks' ids".
        skipped: The files that were not read, under a phrase that says why.
        remarks: Anything else that was done.
        options: For each table, the options that would read it again with nothing to guess.
    """

    sources: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    skipped: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    remarks: list[str] = field(default_factory=list)
    options: list[Options] = field(default_factory=list)

    def lines(self, matrix: ResponseMatrix) -> Iterator[tuple[str, str]]:
        """Yield the heading and the text of each line on how `matrix` was read."""
        for role, summary in _summaries_by_role(matrix).items():
            sources = dict.fromkeys(self.sources[role])
            yield role, f"{listing(sources, _N_LISTED)}: {summary}" if sources else summary
        yield "scale", str(matrix.benchmark.scale)
        for why, paths in self.skipped.items():
            yield "other", f"{count(len(paths), 'file')}, {why}: {listing(paths, _N_LISTED)}"
        for text in dict.fromkeys(self.remarks):
            yield "other", text


_open_account: ContextVar[Account | None] = ContextVar("account", default=None)


@contextmanager
def recording() -> Iterator[Account]:
    """Open an account, to which any reader that is called within the block adds."""
    account = Account()
    token = _open_account.set(account)
    try:
        yield account
    finally:
        _open_account.reset(token)


def note_sources(options: Options | None = None, **sources: str) -> None:
    """Note where some roles were found, as in `item="the tasks' ids"`. An empty phrase is ignored.

    A reader of tables also gives the `options` that would read this file again.
    """
    account = _current_account()
    for role, source in sources.items():
        if source:
            account.sources[role].append(source)
    if options is not None:
        account.options.append(options)


def note_skipped(path: Path, why: str) -> None:
    """Note a file that was not read. `why` follows "3 files, ", as "with no results" does."""
    _current_account().skipped[why].append(path)


def remark(text: str) -> None:
    """Note something that was done. For what a Python caller must hear too, use `errors.notify`."""
    _current_account().remarks.append(text)


def _current_account() -> Account:
    """Return the open account, or else a new one that nobody will read."""
    return _open_account.get() or Account()


def _summaries_by_role(matrix: ResponseMatrix) -> dict[str, str]:
    """Say enough of each role's values for a user to see whether the right ones were taken."""
    mean = matrix.responses["response"].mean()
    most_trials = cells_of(matrix).trials.max()
    attempts = f"up to {most_trials:,} attempts" if most_trials > 1 else "one attempt"
    return {
        "subject": _examples(matrix.subjects.index),
        "item": _examples(matrix.items.index),
        "response": f"mean {matrix.benchmark.scale.shown(mean)}",
        "trial": f"{attempts} at each item",
    }


def _examples(ids: "pd.Index[str]") -> str:
    examples = [quoted(shortened(one_line(id_), _EXAMPLE_LENGTH)) for id_ in ids[:_N_EXAMPLE_IDS]]
    if len(ids) > len(examples):
        return f"{len(ids):,}, such as {listing(examples)}"
    return listing(examples)
