"""What a user can say about a table that the table does not say itself.

A matrix keeps these options, in `Benchmark.reading`, so that later results are read alike.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Literal, Self, get_args

import numpy as np

from irt.data.scales import SHARES, Scale
from irt.errors import IrtError, option
from irt.io.tables import names
from irt.text.phrases import listing, quoted

Rows = Literal["responses", "subjects", "items"]
Blank = Literal["unobserved", "fail"]
Counts = Literal["trials", "tests"]
Repeats = Literal["trials", "last"]
Lookalikes = Literal["same", "distinct"]

# The roles whose column the user can name, each with the option `<role>_column`.
NAMED_ROLES = ("subject", "item", "response", "trial", "test")

_CHOICES = {
    "rows": get_args(Rows),
    "blank": get_args(Blank),
    "counts": get_args(Counts),
    "repeats": get_args(Repeats),
    "lookalikes": get_args(Lookalikes),
}
# The scale and the threshold are not among these, since a matrix keeps them in its scale.
_SAVED = (
    *_CHOICES,
    *(f"{role}_column" for role in NAMED_ROLES),
    "columns",
    "pass_word",
    "fail_word",
    "missing",
    "sheet",
    "records",
    "path_pattern",
)
_ABSOLUTE_PATH = re.compile(r"[/\\~]|[A-Za-z]:")


@dataclass(frozen=True)
class TableOptions:
    """The arguments of `read_table` that bear on responses, as its docstring describes them.

    `scale` holds its `min_score`, `max_score` and `lower_is_better`. Four more fields are set only
    where later results are read by an earlier matrix's options.

    Attributes:
        are_saved: A matrix kept the options, and the user did not give them for this table.
        adapts: The options were given for another table, so those that do not fit are dropped.
        is_of_suite: The table has several benchmarks, and `scale` may not be that of every row.
        skips_outside: Values that the scale excludes are another benchmark's, and are left out.
    """

    rows: Rows | None = None
    subject_column: str | Sequence[str] = ()
    item_column: str | Sequence[str] = ()
    response_column: str | None = None
    trial_column: str | None = None
    test_column: str | None = None
    threshold: float | None = None
    scale: Scale = SHARES
    blank: Blank | None = None
    counts: Counts | None = None
    repeats: Repeats | None = None
    lookalikes: Lookalikes | None = None
    columns: Sequence[str] = ()
    pass_word: Sequence[str] = ()
    fail_word: Sequence[str] = ()
    missing: Sequence[str] = ()
    sheet: str | None = None
    records: str | None = None
    path_pattern: str | None = None
    are_saved: bool = False
    adapts: bool = False
    is_of_suite: bool = False
    skips_outside: bool = False

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in allowed:
                raise IrtError(
                    f"{option(name)} is {quoted(value)}. Choose {listing(allowed, last='or')}."
                )
        self.scale.check_threshold(self.threshold)

    @classmethod
    def from_reading(cls, reading: Mapping[str, Any]) -> Self:
        """Restore the options that a matrix kept. Lists become tuples, so that it has a hash."""
        saved: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in reading.items()
            if name in _SAVED
        }
        return cls(**saved, are_saved=True)

    def to_reading(self) -> dict[str, Any]:
        """Return the options for a matrix to keep.

        It may be published, so an absolute `path_pattern` loses its leading folders.
        """
        saved = {name: getattr(self, name) for name in _SAVED}
        saved["path_pattern"] = _without_local_folders(self.path_pattern or "")
        saved["reader"] = "table"
        return saved

    def named(self, role: str) -> list[str]:
        """Return the headings that the user gave for one of the `NAMED_ROLES`."""
        headings = getattr(self, f"{role}_column") or []
        return [headings] if isinstance(headings, str) else list(headings)

    @property
    def named_columns(self) -> list[str]:
        """The headings that the user gave, for all roles."""
        return [heading for role in NAMED_ROLES for heading in self.named(role)]

    @property
    def names_item_and_response(self) -> bool:
        return bool(self.item_column and self.response_column)

    @property
    def user_words(self) -> dict[str, float]:
        """The value of each of the user's own words, in lower case: 1, 0, or NaN for no result."""
        values = {
            **dict.fromkeys(self.pass_word, 1.0),
            **dict.fromkeys(self.fail_word, 0.0),
            **dict.fromkeys(self.missing, np.nan),
        }
        return {word.strip().lower(): value for word, value in values.items()}

    def fitted_to(self, header: Sequence[str]) -> Self:
        """If the options adapt, drop those that describe another layout than this header's.

        A role's columns are dropped if the header has none of them. `rows` and `columns` are both
        dropped if it has an outcome and a usual heading for the item, and so is of a long table.
        `rows` also goes if the first heading is a usual one for a subject or an item, and `columns`
        if no heading matches it.
        """
        if not self.adapts:
            return self
        keys = names.keys_of(header)
        dropped: dict[str, Any] = {}
        for role in NAMED_ROLES:
            if not names.columns_headed(names.keys_of(self.named(role)), keys):
                dropped[f"{role}_column"] = None

        has_outcome = any(names.names_an_outcome(heading) for heading in header)
        is_long = has_outcome and bool(names.usual_columns("item", keys))
        says_what_rows_are = any(
            names.is_usual_for(header[0], role) for role in ("subject", "item")
        )
        has_chosen_columns = any(
            fnmatchcase(heading, pattern) for heading in header for pattern in self.columns
        )
        if is_long or says_what_rows_are:
            dropped["rows"] = None
        if is_long or not has_chosen_columns:
            dropped["columns"] = ()
        return replace(self, **dropped)


def _without_local_folders(pattern: str) -> str:
    """Cut an absolute pattern down to start at its first name in braces, or at its last part.

    It still matches the files that it did, since a pattern is matched against the end of a path.
    """
    if not _ABSOLUTE_PATH.match(pattern):
        return pattern
    parts = re.split(r"[/\\]", pattern)
    while len(parts) > 1 and "{" not in parts[0]:
        parts.pop(0)
    return "/".join(parts)
