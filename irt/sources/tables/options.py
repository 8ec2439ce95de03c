"""What a user can say about a table that the table does not say itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from irt.errors import IrtError
from irt.matrix.scales import SHARES, Scale
from irt.text.phrases import listing, quoted

Rows = Literal["responses", "subjects", "items"]
Blank = Literal["unobserved", "fail"]
Counts = Literal["trials", "tests"]


@dataclass(frozen=True)
class TableOptions:
    rows: Rows | None = None
    subject_column: str | Sequence[str] = ()
    item_column: str | Sequence[str] = ()
    response_column: str | None = None
    trial_column: str | None = None
    threshold: float | None = None
    scale: Scale = SHARES
    blank: Blank | None = None
    counts: Counts | None = None
    columns: Sequence[str] = ()
    test_column: str | None = None
    skips_outside: bool = False  # values that the scale excludes, which are another benchmark's

    def __post_init__(self) -> None:
        for name, allowed in (
            ("rows", get_args(Rows)),
            ("blank", get_args(Blank)),
            ("counts", get_args(Counts)),
        ):
            if (value := getattr(self, name)) not in (None, *allowed):
                raise IrtError(f"{name} is {quoted(value)}. Choose {listing(allowed, last='or')}.")
        self.scale.check_threshold(self.threshold)

    @property
    def is_explicit(self) -> bool:
        return bool(self.item_column and self.response_column)

    @property
    def named_columns(self) -> list[str]:
        return [
            name
            for role in ("subject", "item", "response", "trial", "test")
            for name in self.named(role)
        ]

    def named(self, role: str) -> list[str]:
        """The columns that the user gave for a role."""
        given = getattr(self, f"{role}_column", None) or []
        return [given] if isinstance(given, str) else list(given)
