"""What subjects' ids say: a short name to show, and columns that a pattern picks out of them."""

import re
from collections import defaultdict

import pandas as pd

from irt.data.columns.ordering import DAY
from irt.errors import IrtError, notify
from irt.io.ids import TEXT
from irt.text.phrases import listing, quoted

_KEPT_PARTS = 2  # A short name starts with these, as in organisation/model or scaffold/llm.
_COLUMN_IN_BRACES = r"\{([^\W\d]\w*)\}"
_ANY_TEXT = ".+?"


def display_names(subjects: pd.DataFrame) -> dict[str, str]:
    """Return the name to show for each subject, by id.

    It is the subject's value in the column `name`, provided that no other subject has that value,
    and that it is no subject's id or short name. Otherwise it is the id as `short_names` gives it.
    """
    names = short_names(list(subjects.index))
    taken = {*names, *names.values()}
    stated_names = subjects.get("name", pd.Series(dtype=TEXT)).dropna()
    for id_, name in stated_names.drop_duplicates(keep=False).items():
        if name not in taken:
            names[str(id_)] = name
    return names


def short_names(ids: list[str]) -> dict[str, str]:
    """Return a short name for each id, or the ids themselves if two names would be the same.

    Only an id of more than three parts, between slashes, is shortened. It keeps its first two
    parts, and loses each later part that all ids with that start have.
    """
    endings_by_start = defaultdict(list)
    for id_ in ids:
        parts = id_.split("/")
        endings_by_start[tuple(parts[:_KEPT_PARTS])].append(parts[_KEPT_PARTS:])
    names = {}
    for start, endings in endings_by_start.items():
        shared_parts = set(endings[0]).intersection(*endings)
        for ending in endings:
            telling_parts = [part for part in ending if part not in shared_parts]
            is_long = _KEPT_PARTS + len(ending) > 3
            kept_ending = telling_parts if is_long else ending
            names["/".join([*start, *ending])] = "/".join([*start, *kept_ending])
    are_distinct = len(set(names.values())) == len(ids)
    return names if are_distinct else {id_: id_ for id_ in ids}


def columns_from_ids(ids: "pd.Index[str]", *patterns: str) -> pd.DataFrame:
    """Return the columns that patterns such as `{scaffold}/{llm}/*` pick out of the ids.

    Each name in braces becomes a column, and `*` stands for anything. An id takes the first pattern
    that it matches. `{date}` takes a whole date if it can, even where the pattern's own separator
    stands inside it: `{date}-{llm}` splits `2025-01-31-gpt` after the 31.

    An id that matches no pattern gets an empty row and a notice. It is an error if none matches.
    """
    expressions = [
        _expression(pattern, date_expression)
        for pattern in patterns
        for date_expression in (DAY, _ANY_TEXT)
    ]
    rows = [_first_match(id_, expressions) for id_ in ids]
    unmatched = [id_ for id_, row in zip(ids, rows, strict=True) if not row]
    wanted = listing(map(quoted, patterns), last="or")
    if len(unmatched) == len(ids):
        raise IrtError(f"No subject is like {wanted}. They are {listing(ids, 3)}.")
    if unmatched:
        notify(f"Not like {wanted}: {listing(unmatched)}.")
    return pd.DataFrame(rows, ids)


def _first_match(id_: str, expressions: list[re.Pattern[str]]) -> dict[str, str]:
    for expression in expressions:
        match = expression.fullmatch(id_)
        if match:
            return match.groupdict()
    return {}


def _expression(pattern: str, date_expression: str) -> re.Pattern[str]:
    """Turn a user's pattern into a regular expression, with a named group for each column."""
    pieces = re.split(_COLUMN_IN_BRACES, pattern)  # Plain text and names of columns alternate.
    texts = [re.escape(text).replace(r"\*", ".*") for text in pieces[::2]]
    columns = pieces[1::2]
    if "subject" in columns:
        raise IrtError(
            f"The pattern {quoted(pattern)} names a column subject, which is the whole id. Call "
            "that part something else, such as {llm}."
        )
    if not columns or len(set(columns)) < len(columns):
        raise IrtError(
            f"The pattern {quoted(pattern)} must name each of its columns once, in braces, as in "
            "{scaffold}/{llm}/*."
        )
    expression = texts[0]
    for column, text_after in zip(columns, texts[1:], strict=True):
        value = date_expression if column == "date" else _ANY_TEXT
        expression += f"(?P<{column}>{value}){text_after}"
    return re.compile(expression)
