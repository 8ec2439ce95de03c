"""The columns that irt knows, what each is for, and the types that every column is brought to."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

import pandas as pd

from irt.data.columns.secrets import text_columns, without_credentials
from irt.errors import IrtError, notify
from irt.io.labels import TEXT, as_text, is_number, normal_ids
from irt.io.tables.names import key_of
from irt.text.phrases import count, listing, quoted


class Role(Enum):
    DESIGN = auto()  # says which response this is, or how items are arranged
    OUTCOME = auto()
    CONTENT = auto()  # the benchmark's or the subject's own words
    COVARIATE = auto()  # sorts items into kinds, which an analysis may lean on
    ANNOTATION = auto()  # kept and shown, but it moves no result


class Column(NamedTuple):
    """A protected matrix shares only what is marked so, and thus none of a user's own columns."""

    role: Role
    is_shareable: bool = False


TIER, GROUP, BENCHMARK = "tier", "group", "benchmark"
GROUP_SIZE = "group_size"  # how many items a group has, where the matrix lacks some
AS_GIVEN = "score (as given)"  # in its own units, and not a share
TRIAL_FROM = "trial_from"
FROM_COUNTS = "counts"  # its value for a trial that was made from a count
KEY = ["subject", "item", "trial"]
RESPONSE_COLUMNS = {
    **dict.fromkeys(KEY, Column(Role.DESIGN, is_shareable=True)),
    **dict.fromkeys(("response", "score", "status"), Column(Role.OUTCOME, is_shareable=True)),
    "reason": Column(Role.ANNOTATION),
    "answer": Column(Role.CONTENT),
    TRIAL_FROM: Column(Role.DESIGN, is_shareable=True),
}
SUBJECT_COLUMNS = {
    "name": Column(Role.ANNOTATION, is_shareable=True),
    **dict.fromkeys(("llm", "scaffold"), Column(Role.COVARIATE, is_shareable=True)),
}
ITEM_COLUMNS = {
    "text": Column(Role.CONTENT),
    **dict.fromkeys((TIER, GROUP, "split"), Column(Role.DESIGN, is_shareable=True)),
    "key": Column(Role.CONTENT),
    "choices": Column(Role.CONTENT),
    "url": Column(Role.ANNOTATION),
    GROUP_SIZE: Column(Role.DESIGN, is_shareable=True),
}
# Users' own columns that have a role by their name. Any other is an annotation.
_COVARIATES = (
    "topic, subtopic, category, subcategory, subjectasgiven, task, subtask, tasktype, type, "
    "domain, field, area, discipline, skill, subset, source, dataset, benchmark, repo, repository, "
    "platform, language"
)
_USUAL_ROLES = {
    **dict.fromkeys(_COVARIATES.split(", "), Role.COVARIATE),
    "options": Role.CONTENT,
}

PASSED = "passed"
WRONG_ANSWER = "wrong answer"
RUNTIME_ERROR = "runtime error"
COMPILE_ERROR = "compile error"


def role_of(name: str) -> Role:
    """Of a column of items or of responses."""
    known = ITEM_COLUMNS.get(name) or RESPONSE_COLUMNS.get(name)
    return known.role if known else _USUAL_ROLES.get(key_of(name), Role.ANNOTATION)


def covariates_of(items: pd.DataFrame, declared: Iterable[str]) -> list[str]:
    """The item columns that are covariates by their names, or that the user `declared` so."""
    return [name for name in items.columns if name in declared or role_of(name) is Role.COVARIATE]


def shareable(columns: dict[str, Column]) -> list[str]:
    return [name for name, column in columns.items() if column.is_shareable]


def as_ids(values: "pd.Index[Any]", role: str) -> "pd.Index[str]":
    if isinstance(values, pd.MultiIndex):
        raise IrtError(f"The {role} ids have several levels. Join them into one string each.")
    ids = pd.Index(as_text(pd.Series(values)), name=role)
    if ids.hasnans or (ids == "").any():
        raise IrtError(f"An id is missing among the {role}s. Give every {role} an id.")
    if ids.has_duplicates:
        raise IrtError(
            f"The {role} id {quoted(ids[ids.duplicated()][0])} stands more than once. "
            f"Give each {role} its own id."
        )
    return ids


def as_new_ids(values: "pd.Index[Any]", role: str) -> "pd.Index[str]":
    """Ids as they come from outside, in one Unicode form."""
    return as_ids(normal_ids(as_ids(values, role)), role)


def tidy_attributes(table: pd.DataFrame, role: str) -> pd.DataFrame:
    """Bring a table of subjects or items to its stored form: sorted, typed, known columns first."""
    known = ITEM_COLUMNS if role == "item" else SUBJECT_COLUMNS
    if role in table.columns:
        table = table.set_index(role)
    table = table.rename(columns=str).set_axis(as_ids(table.index, role))
    if table.columns.has_duplicates:
        repeated = listing(table.columns[table.columns.duplicated()])
        raise IrtError(f"The table of {role}s repeats the column {repeated}. Rename or drop one.")
    columns = {
        name: as_text(table[name]) if name in known or not is_number(table[name]) else table[name]
        for name in in_stored_order(table.columns, known)
        if table[name].notna().any()
    }
    tidy = pd.DataFrame(columns, table.index, pd.Index(list(columns), dtype=TEXT)).sort_index()
    return without_logged_credentials(tidy)


def without_logged_credentials(table: pd.DataFrame) -> pd.DataFrame:
    """Masked on the way in, since a matrix gets committed and its reasons printed.

    The benchmark's own words and the answers stay whole, as an example key may be the task.
    """
    annotations = [name for name in text_columns(table) if role_of(name) is Role.ANNOTATION]
    return without_credentials(table, annotations)


def check_not_misspelt(unknown: "pd.Index[str]", ids: "pd.Index[str]", holder: str) -> None:
    """An id that matches nothing may be of another matrix. One that nearly matches is a slip."""
    if unknown.empty:
        return

    def folded(id_: str) -> str:
        return re.sub(r"[\W_]+", " ", id_.casefold())

    by_folded = {folded(id_): id_ for id_ in ids}
    slips = [id_ for id_ in unknown if folded(id_) in by_folded]
    if slips:
        raise IrtError(
            f"{holder} spells {count(len(slips), 'id')} otherwise than the matrix, such as "
            f"{quoted(slips[0])} for {quoted(by_folded[folded(slips[0])])}. Write them alike."
        )


def joined_attributes(table: pd.DataFrame, extra: pd.DataFrame, role: str) -> pd.DataFrame:
    extra = tidy_attributes(extra, role)
    if not extra.index.isin(table.index).all():
        extra = extra.set_axis(as_new_ids(extra.index, role))
    unmatched = table.index.difference(extra.index)
    if len(unmatched) == len(table):
        raise IrtError(
            f"No id in the table of {role}s ({listing(extra.index, 3)}) matches one in the "
            f"responses ({listing(table.index, 3)}). Index it by the same ids."
        )
    check_not_misspelt(extra.index.difference(table.index), unmatched, f"The table of {role}s")
    if len(unmatched):
        notify(f"The table of {role}s lacks {count(len(unmatched), role)}: {listing(unmatched)}.")
    if role == "item":
        extra = _with_group_sizes(extra, table.index)
    return tidy_attributes(extra.reindex(table.index).combine_first(table), role)


def _with_group_sizes(items: pd.DataFrame, present: "pd.Index[str]") -> pd.DataFrame:
    """Where only part of a group was run, record its size, so that it is not taken as whole."""
    if GROUP not in items or GROUP_SIZE in items:
        return items
    groups = items[GROUP].dropna()
    is_present = groups.index.isin(present)
    if not groups[is_present].isin(groups[~is_present]).any():
        return items
    return items.assign(**{GROUP_SIZE: groups.map(groups.value_counts())})


def in_stored_order(names: Iterable[str], known: dict[str, Column]) -> list[str]:
    present = set(names)
    return [name for name in known if name in present] + sorted(present - set(known))
