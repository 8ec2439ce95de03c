"""Columns that come from a file's path, by a pattern such as `{subject}/{task}.jsonl`."""

import re
from dataclasses import replace
from pathlib import Path

from irt.errors import IrtError, option
from irt.io import files
from irt.io.ids import normal_id
from irt.io.tables.grid import Grid
from irt.readers import account
from irt.readers.tables.options import TableOptions
from irt.text.phrases import listing, quoted

_ROLES = ("subject", "item", "response", "trial")


def fields_by_file(paths: list[Path], pattern: str) -> dict[Path, dict[str, str]]:
    """Of the files at or below the paths whose own path ends like the pattern."""
    expression = _expression(normal_id(pattern))
    found = {}
    others = []
    for root, file in files.walk(paths):
        if match := expression.search(normal_id(files.absolute(file).as_posix())):
            found[file] = match.groupdict()
        else:
            others.append(file)
            account.note_skipped(file, "unlike the pattern, and so not read")
        if file == root and not match:
            break
    if not found or set(others) & set(paths):
        raise IrtError(
            f"The end of the path {files.absolute(others[-1]) if others else listing(paths)} is "
            f"not like {quoted(pattern)}. Correct {option('path_pattern')}; a name in braces or "
            "a * stands for text without a slash."
        )
    return found


def is_like(path: Path, pattern: str) -> bool:
    return bool(_expression(normal_id(pattern)).search(normal_id(files.absolute(path).as_posix())))


def with_roles(options: TableOptions, fields: dict[str, str]) -> TableOptions:
    """A field that is named after a role has that role, unless the user gave it other columns."""
    given = {
        f"{role}_column": role for role in _ROLES if role in fields and not options.named(role)
    }
    return replace(options, **given)  # type: ignore[arg-type]


def with_fields(grid: Grid, fields: dict[str, str]) -> Grid:
    if not fields:
        return grid
    header = tuple(f"{name} (as given)" if name in fields else name for name in grid.header)
    columns = {name: [value] * len(grid.cells) for name, value in fields.items()}
    return replace(grid, header=header).with_columns(columns)


def _expression(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"\{([^\W\d]\w*)\}", pattern.replace("\\", "/"))
    parts = (
        re.escape(piece).replace(r"\*", "[^/]*")
        if k % 2 == 0
        else f"(?P={piece})"
        if piece in pieces[1:k:2]
        else f"(?P<{piece}>[^/]+?)"
        for k, piece in enumerate(pieces)
    )
    return re.compile(f"(?:^|/){''.join(parts)}$")
