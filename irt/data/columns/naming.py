"""What subjects' ids say: a short name for display, and columns by a pattern."""

import re
from collections import defaultdict

import pandas as pd

from irt.data.columns.ordering import DAY
from irt.errors import IrtError, notify
from irt.io.labels import TEXT
from irt.text.phrases import listing, quoted

_KEPT_PARTS = 2  # as in organisation/model, or scaffold/llm


def display_names(subjects: pd.DataFrame) -> dict[str, str]:
    """By id: the subject's `name` if no other has it as a name or an id, or else its short id."""
    names = short_names(list(subjects.index))
    given = subjects.get("name", pd.Series(dtype=TEXT)).dropna().drop_duplicates(keep=False)
    taken = {*names, *names.values()}
    return names | {str(id_): name for id_, name in given.items() if name not in taken}


def short_names(ids: list[str]) -> dict[str, str]:
    """Of an id like a path, the first two parts and whichever others tell it from its like."""
    alike = defaultdict(list)
    for id_ in ids:
        alike[tuple(id_.split("/")[:_KEPT_PARTS])].append(id_.split("/"))
    names = {}
    for start, paths in alike.items():
        for parts in paths:
            rest = [
                p
                for p in parts[_KEPT_PARTS:]
                if not all(p in other[_KEPT_PARTS:] for other in paths)
            ]
            names["/".join(parts)] = "/".join(
                [*start, *rest] if len(parts) > _KEPT_PARTS + 1 else parts
            )
    return names if len(set(names.values())) == len(ids) else {id_: id_ for id_ in ids}


def columns_from_ids(ids: "pd.Index[str]", *patterns: str) -> pd.DataFrame:
    """In `{scaffold}/{llm}/*`, each name in braces becomes a column, and `*` is anything.

    Each id takes the first pattern that it is like. `{date}` takes a whole date, if there is one.
    """
    expressions = [_expression(one, date) for one in patterns for date in (DAY, ".+?")]
    matches = [next(filter(None, (e.fullmatch(id_) for e in expressions)), None) for id_ in ids]
    wanted = listing(map(quoted, patterns), last="or")
    if not any(matches):
        raise IrtError(f"No subject is like {wanted}. They are {listing(ids, 3)}.")
    if not all(matches):
        notify(f"Not like {wanted}: {listing(ids[[match is None for match in matches]])}.")
    return pd.DataFrame([match.groupdict() if match else {} for match in matches], ids)


def _expression(pattern: str, date: str) -> re.Pattern[str]:
    pieces = re.split(r"\{([^\W\d]\w*)\}", pattern)
    columns = pieces[1::2]
    if not columns or len(set(columns)) < len(columns) or "subject" in columns:
        raise IrtError(
            f"The pattern {quoted(pattern)} must name each of its columns once, in braces, as in "
            "{scaffold}/{llm}/*."
        )
    expression = "".join(
        f"(?P<{piece}>{date if piece == 'date' else '.+?'})"
        if k % 2
        else re.escape(piece).replace(r"\*", ".*")
        for k, piece in enumerate(pieces)
    )
    return re.compile(expression)
