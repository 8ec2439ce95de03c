"""Reads the ids of subjects and items, and finds those that may be one id spelt in two ways.

*Lookalikes* are ids that differ only in case, spacing, Unicode form or a final .0, as after a trip
through a spreadsheet. A `role` here is what the ids stand for, such as "subject" or "item".
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from irt.errors import IrtError, option
from irt.io.ids import TEXT, as_categories, categorical, codes_of, recoded
from irt.io.tables.grid import EMPTY, Grid
from irt.readers import account
from irt.readers.tables.options import Lookalikes
from irt.text.phrases import listing, quoted

OTHER_ROLE = {"subject": "item", "item": "subject"}

_ITEM_ID = re.compile(
    r"""
    \d[\d_.]*           # 17, or 2024_1.3
    | .+/\d+            # HumanEval/3
    | .+__.+-\d+        # django__django-11099
    | (.*[\W_])? ([qti]|id|item|task|problem|question|sample|test|case) [ _-]? \d+      # q17
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PART_OF_MODEL_ID = re.compile(
    r"gpt|claude|llama|gemini|gemma|mi[sx]tral|qwen|deepseek|model|agent|\d ?b\b", re.IGNORECASE
)
_IDS_SEARCHED = 200
_CHARACTERS_SEARCHED = 200

# A few items that were renamed over time stay apart, which moves no subject's mean. With more
# than this share of them, subjects would be compared on far fewer items than they share.
_MANY_ITEMS = 0.25


def read_ids(grid: Grid, columns: list[int], role: str) -> pd.Categorical:
    """Return the id on each row, which must have one. Several columns are joined with a slash."""
    for column in columns:
        is_empty = grid.cells[:, column] == EMPTY
        if is_empty.any():
            raise IrtError(
                f"{grid.at(int(is_empty.argmax()))} has no {role} in the column "
                f"{quoted(grid.header[column])}. Fill it in, or remove the row."
            )
    if len(columns) == 1:
        return grid.column(columns[0])

    codes = grid.joint_codes(columns)
    _, first_rows = np.unique(codes, return_index=True)
    parts_of_ids = grid.cells[first_rows][:, columns]
    ids = pd.Index(["/".join(grid.texts(parts)) for parts in parts_of_ids], dtype=TEXT)
    if ids.has_duplicates:
        raise IrtError(
            f"{grid.place}: two {role}s would both be {quoted(ids[ids.duplicated()][0])}. "
            "Give them one column of ids."
        )
    return categorical(codes, ids)


# What ids look like


def look_like_items(ids: Sequence[str]) -> bool:
    """Tell whether most of the first 200 ids are numbered, as `q17` and `HumanEval/3` are."""
    return _most_match(ids, _ITEM_ID.fullmatch)


def look_like_models(ids: Sequence[str]) -> bool:
    """Tell whether most of the first 200 ids are like `gpt-4`, `x-7b`, `model-a` or `agent2`."""
    return _most_match(ids, _PART_OF_MODEL_ID.search)


def _most_match(ids: Sequence[str], match: Callable[[str], object]) -> bool:
    sample = ids[:_IDS_SEARCHED]
    matching = [id_ for id_ in sample if match(id_[:_CHARACTERS_SEARCHED])]
    return len(matching) > len(sample) / 2


# Lookalikes


def common_spellings(
    tables: list[pd.DataFrame], role: str, choice: Lookalikes | None
) -> dict[str, str]:
    """Return the new spelling of each lookalike in these long tables, if `choice` is "same".

    Each takes the spelling that has the most partners: for a subject, the items that it ran, and
    for an item, the subjects that ran it. With any other choice, no id changes.

    With none, a group of lookalikes is *doubtful* if no partner is common to all of it. Doubtful
    subjects are refused. Doubtful items are refused if they are over a quarter of the items, and
    otherwise get a remark.
    """
    if choice == "distinct":
        return {}
    ids = {id_ for table in tables for id_ in as_categories(table[role]).categories}
    groups = _groups_of_lookalikes(ids)
    if not groups:
        return {}
    partners = _partners(tables, role, [id_ for group in groups for id_ in group])
    if choice is None:
        # Ids with a partner in common stand side by side, and so are two things.
        doubtful = [
            group for group in groups if not set.intersection(*(partners[id_] for id_ in group))
        ]
        _refuse_or_remark(doubtful, role, n_ids=len(ids))
        return {}
    spellings = {}
    for group in groups:
        commonest = max(group, key=lambda id_: len(partners[id_]))
        spellings.update(dict.fromkeys(group, commonest))
    return spellings


def respelt(column: "pd.Series[str]", spellings: dict[str, str]) -> pd.Categorical:
    """Return a categorical column of ids with their new spellings, merging those that now match."""
    ids = pd.Index([spellings.get(id_, id_) for id_ in column.cat.categories], dtype=TEXT)
    return recoded(codes_of(column), ids, as_categories(ids).categories)


def _groups_of_lookalikes(ids: Iterable[str]) -> list[list[str]]:
    ids_by_bare_form = defaultdict(list)
    for id_ in sorted(ids):
        bare_form = re.sub(r"\s|\.0+$", "", unicodedata.normalize("NFKC", id_).casefold())
        ids_by_bare_form[bare_form].append(id_)
    return [group for group in ids_by_bare_form.values() if len(group) > 1]


def _partners(tables: list[pd.DataFrame], role: str, ids: list[str]) -> dict[str, set[str]]:
    """Return, for each of these ids, the ids of the other role that share a row with it."""
    partners = defaultdict(set)
    for table in tables:
        rows = table[table[role].isin(ids)]
        for id_, partner in zip(rows[role], rows[OTHER_ROLE[role]], strict=True):
            partners[id_].add(partner)
    return partners


def _refuse_or_remark(doubtful_groups: list[list[str]], role: str, n_ids: int) -> None:
    """Refuse any doubtful subjects, or over a quarter of the items. Fewer items get a remark."""
    n_doubtful = sum(len(group) for group in doubtful_groups)
    n_allowed = 0 if role == "subject" else _MANY_ITEMS * n_ids
    if n_doubtful > n_allowed:
        raise IrtError(
            f"The {role}s {listing(map(quoted, doubtful_groups[0]))} differ only in case, spacing "
            f"or a final .0, and no {OTHER_ROLE[role]} has both. If such ids are one {role}, pass "
            f"{option('lookalikes', 'same')}; if not, {option('lookalikes', 'distinct')}."
        )
    for group in doubtful_groups:
        account.remark(f"kept apart the items {listing(map(quoted, group))}")
