"""Ids that differ only in case, spacing or a final .0, as after a trip through a spreadsheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from irt.errors import IrtError, option
from irt.io.ids import TEXT, as_categories, codes_of, recoded
from irt.readers import account
from irt.readers.tables.options import Lookalikes
from irt.text.phrases import listing, quoted

# A few items that were renamed over time stay apart, which moves no subject's mean. With more
# than this share of them, subjects would be compared on far fewer items than they share.
_MANY_ITEMS = 0.25


def common_spellings(
    tables: list[pd.DataFrame], role: str, choice: Lookalikes | None
) -> dict[str, str]:
    """The spelling that each id is to take, for those that are to become one with another."""
    if choice == "distinct":
        return {}
    ids = {id_ for table in tables for id_ in as_categories(table[role]).categories}
    groups = _alike(ids)
    if not groups:
        return {}
    other = "item" if role == "subject" else "subject"
    involved = [id_ for group in groups for id_ in group]
    rows = [table.loc[table[role].isin(involved), [role, other]].astype(TEXT) for table in tables]
    partners = pd.concat(rows).groupby(role)[other].agg(set).to_dict()
    if choice == "same":
        return {
            id_: max(group, key=lambda spelling: len(partners[spelling]))
            for group in groups
            for id_ in group
        }
    # Ids that stand side by side, for one subject or on one item, are two things.
    doubtful = [
        group for group in groups if not set.intersection(*(partners[id_] for id_ in group))
    ]
    if doubtful and (role == "subject" or sum(map(len, doubtful)) > _MANY_ITEMS * len(ids)):
        raise IrtError(
            f"The {role}s {listing(map(quoted, doubtful[0]))} differ only in case, spacing or a "
            f"final .0, and no {other} has both. If such ids are one {role}, pass "
            f"{option('lookalikes', 'same')}; if not, {option('lookalikes', 'distinct')}."
        )
    for group in doubtful:
        account.remark(f"kept apart the items {listing(map(quoted, group))}")
    return {}


def respelt(column: "pd.Series[str]", spellings: dict[str, str]) -> pd.Categorical:
    ids = pd.Index([spellings.get(id_, id_) for id_ in column.cat.categories], dtype=TEXT)
    return recoded(codes_of(column), ids, as_categories(ids).categories)


def _alike(ids: Iterable[str]) -> list[list[str]]:
    by_bare_form = defaultdict(list)
    for id_ in sorted(ids):
        bare = re.sub(r"\s|\.0+$", "", unicodedata.normalize("NFKC", id_).casefold())
        by_bare_form[bare].append(id_)
    return [group for group in by_bare_form.values() if len(group) > 1]
