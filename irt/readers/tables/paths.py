"""Takes columns from a file's path, by a pattern such as `{subject}/{task}.jsonl`.

A pattern is matched against the end of the path. Each name in braces is a *field*, and stands for
text without a slash. So does `*`, whose text is not kept. A field becomes a column of the file's
table, with one value on every row.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from irt.errors import IrtError, option
from irt.io import files
from irt.io.ids import normal_id
from irt.io.tables.grid import Grid
from irt.readers import account
from irt.readers.tables.options import TableOptions
from irt.text.phrases import listing, quoted

Fields = dict[str, str]  # What one path has for each field, by the field's name.

_FIELD = re.compile(r"\{([^\W\d]\w*)\}")
_ROLES_OF_FIELDS = ("subject", "item", "response", "trial")


def fields_by_file(paths: list[Path], pattern: str) -> dict[Path, Fields]:
    """Return the fields of each file, at or below the paths, that is like the pattern.

    Other files within a folder are skipped. One that the user named itself is refused.
    """
    expression = _as_expression(pattern)
    fields = {}
    skipped = []
    for root, file in files.walk(paths):
        match = expression.search(_full_path(file))
        if match:
            fields[file] = match.groupdict()
        elif file == root:
            raise _unlike_pattern(files.absolute(file), pattern)
        else:
            skipped.append(file)
            account.note_skipped(file, "unlike the pattern, and so not read")
    named_but_skipped = [file for file in skipped if file in paths]
    if named_but_skipped:
        raise _unlike_pattern(files.absolute(named_but_skipped[0]), pattern)
    if not fields:
        raise _unlike_pattern(files.absolute(skipped[-1]) if skipped else listing(paths), pattern)
    return fields


def is_like(path: Path, pattern: str) -> bool:
    """Tell whether the end of a path matches the pattern."""
    return bool(_as_expression(pattern).search(_full_path(path)))


def with_roles_of_fields(options: TableOptions, fields: Fields) -> TableOptions:
    """Give a field such as `{subject}` its role, unless the user named a column for that role."""
    named: dict[str, Any] = {
        f"{role}_column": role
        for role in _ROLES_OF_FIELDS
        if role in fields and not options.named(role)
    }
    return replace(options, **named)


def with_fields(grid: Grid, fields: Fields) -> Grid:
    """Add a column for each field. A column that had its name becomes `<name> (as given)`."""
    if not fields:
        return grid
    header = tuple(f"{name} (as given)" if name in fields else name for name in grid.header)
    columns = {name: [value] * grid.n_rows for name, value in fields.items()}
    return replace(grid, header=header).with_columns(columns)


def _full_path(path: Path) -> str:
    return normal_id(files.absolute(path).as_posix())


def _as_expression(pattern: str) -> re.Pattern[str]:
    """Turn a pattern into a regular expression. A field that occurs twice must match one text."""
    # Literal text and the names of fields take turns, starting with text.
    pieces = _FIELD.split(normal_id(pattern).replace("\\", "/"))
    expression = ""
    seen_fields = set()
    for position, piece in enumerate(pieces):
        if position % 2 == 0:
            expression += re.escape(piece).replace(r"\*", "[^/]*")
        elif piece in seen_fields:
            expression += f"(?P={piece})"
        else:
            expression += f"(?P<{piece}>[^/]+?)"
            seen_fields.add(piece)
    return re.compile(f"(?:^|/){expression}$")


def _unlike_pattern(path: Path | str, pattern: str) -> IrtError:
    return IrtError(
        f"The end of the path {path} is not like {quoted(pattern)}. Correct "
        f"{option('path_pattern')}; a name in braces or a * stands for text without a slash."
    )
