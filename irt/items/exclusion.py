"""Which items a file means to leave out, for the option `exclude`.

The file may be any of these, each with a row for each item:

- A plain list of ids. All of them go.
- A table with a column of marks. Under a heading such as `is_bad` the marked items go, and under
  one such as `keep` those marked 0 or no.
- The audit's table, whose column `findings` names what each item has. Items with any go. But as a
  rule one of each set of duplicates stays, and so do the items that are only too easy, or in
  the wrong tier.
- Reviewers' verdicts: keep, rekey (change the official answer) or drop. The items found flawed go.

A table that might mean only some of its rows, and does not say which, is refused.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.versions.mending import is_mended
from irt.data.versions.side_tables import read_id_list, with_ids_restored
from irt.data.versions.verdicts import VERDICTS, read_verdicts
from irt.errors import IrtError, notify, option
from irt.items.audit import NO_FLAW, compared_text
from irt.text.phrases import count, listing, quoted

# The headings of columns of marks.
_MEANS_OUT = re.compile(
    r"(is_?|to_|should_)?(bad|broken|contaminated|drop(ped)?|excluded?|flagged|flawed|invalid"
    r"|mislabell?ed|removed?|skip(ped)?|wrong)"
)
_MEANS_IN = re.compile(r"(is_?|to_|should_)?(good|included?|keep|kept|ok|valid)")
_WORDS_AS_NUMBERS = {"true": "1", "yes": "1", "y": "1", "x": "1", "false": "0", "no": "0", "n": "0"}
_MARKED_FROM = 0.5  # A mark may be a probability.

# The headings of columns that only describe an item.
_REMARKS = ("comment", "comments", "note", "notes", "question", "reason", "reviewer", "text", "why")
_SAYS_KEEP = r"(?i)\b(?:keep|fine|ok|okay)\b"

_MARKDOWN_ESCAPE = r"\\(\W|_)"
_THREE_WORDS = r"\S+ +\S+ +\S"


def items_to_leave_out(
    path: Path, matrix: ResponseMatrix, spares_harmless: bool = True
) -> list[str]:
    """Return the ids that the file rules out. Verdicts outweigh marks, and marks outweigh findings.

    With `spares_harmless`, items found only to be too easy or mistiered stay if the file is the
    audit's whole table. They still go if the file lists only some items, all with findings.
    """
    table = _read_table(path, matrix.items.index)
    is_out = _out_by_marks(table, path)
    if is_out is None and "findings" in table:
        is_out = _out_by_findings(table, matrix, path, spares_harmless)

    if "verdict" in table:
        marked = [] if is_out is None else list(table.index[is_out])
        return _out_by_verdicts(table, marked, matrix, path)
    if is_out is not None:
        return list(table.index[is_out].unique())
    _check_is_plain_list(table, path, matrix.items.columns)
    return list(table.index.unique())


def _read_table(path: Path, items: "pd.Index[str]") -> pd.DataFrame:
    """Read the file, indexed by the ids as they were before a spreadsheet or Markdown changed them.

    A column of verdicts is named `verdict`, whatever its heading was.
    """
    table = with_ids_restored(read_id_list(path), items)
    unescaped = table.index.str.replace(_MARKDOWN_ESCAPE, r"\1", regex=True)
    ids = table.index.where(table.index.isin(items), unescaped)
    if len(ids) and not ids.isin(items).any() and ids.str.contains(_THREE_WORDS).any():
        raise IrtError(
            f"{path} names no item of the matrix, and looks like text for people. Give a list of "
            "ids, or a table as CSV or JSON."
        )
    table = table.set_axis(ids)
    if "verdict" not in table:
        for heading, cells in table.items():
            if cells.count() and cells.dropna().str.lower().isin(VERDICTS).all():
                return table.rename(columns={heading: "verdict"})
    return table


def _out_by_marks(table: pd.DataFrame, path: Path) -> "pd.Series[bool] | None":
    """Mark the rows that a column such as `is_bad` or `keep` rules out; None if there is none.

    A number means yes from 0.5 up, and a row with an empty cell stays. Several such columns must
    agree, unless one is `exclude`, which then decides.
    """
    by_column = {}
    for heading in table.columns:
        if _MEANS_OUT.fullmatch(heading):
            by_column[heading] = _checked_marks(table[heading], path) >= _MARKED_FROM
        elif _MEANS_IN.fullmatch(heading):
            by_column[heading] = _checked_marks(table[heading], path) < _MARKED_FROM
    if not by_column:
        return None
    if "exclude" in by_column:
        return by_column["exclude"]
    first, *others = by_column.values()
    if not all(other.equals(first) for other in others):
        raise IrtError(
            f"{path} marks different items in its columns {listing(by_column)}. Head the one that "
            "decides exclude, with 1 for the items to go."
        )
    return first


def _checked_marks(cells: "pd.Series[str]", path: Path) -> "pd.Series[float]":
    marks = _as_numbers(cells)
    invalid = cells[cells.notna() & ~marks.between(0, 1)]
    if len(invalid):
        raise IrtError(
            f"{path}: the {cells.name} of {invalid.index[0]} is {quoted(invalid.iloc[0])}, which "
            "is no mark. Write 1 or 0, true or false, or yes or no."
        )
    return marks


def _as_numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read words such as yes as 1 or 0, and allow a decimal comma. Anything else is NaN."""
    digits = cells.str.strip().str.lower().replace(_WORDS_AS_NUMBERS).str.replace(",", ".")
    return pd.to_numeric(digits, errors="coerce").astype(float)


def _out_by_findings(
    table: pd.DataFrame, matrix: ResponseMatrix, path: Path, spares_harmless: bool
) -> "pd.Series[bool]":
    """Mark the audit's rows that have findings, but leave one of each set of duplicates.

    A duplicate that has another fault than being too easy is not spared, unless every row of the
    table is a duplicate.
    """
    findings = table["findings"].fillna("").str.findall(r"\w+").map(set)
    is_out = findings.map(bool).astype(bool)
    # The whole table has every item, or some with no finding. Any other was chosen by finding.
    is_whole_table = not is_out.all() or matrix.items.index.isin(table.index).all()
    if is_whole_table and spares_harmless:
        is_harmless = is_out & _has_only(findings, NO_FLAW)
        if is_harmless.any():
            notify(
                f"{path}: spared {count(is_harmless.sum(), 'item')} that are only trivial, "
                "outgrown or mistiered, which is no flaw. To leave them out too, make the file "
                f"with {option('flag')}."
            )
        is_out &= ~is_harmless

    is_duplicate = findings.map(lambda names: "duplicate" in names).astype(bool)
    if not is_duplicate.all():
        # The table is not just a list of duplicates, so one that has another fault is not spared.
        is_duplicate &= _has_only(findings, ["duplicate", *NO_FLAW])
    spared = _last_copies(matrix, table.index[is_out], table.index[is_duplicate])
    return is_out & ~table.index.isin(spared)


def _has_only(findings: "pd.Series[Any]", allowed: Collection[str]) -> "pd.Series[bool]":
    return findings.map(set(allowed).issuperset).astype(bool)


def _last_copies(
    matrix: ResponseMatrix, going: "pd.Index[str]", duplicates: "pd.Index[str]"
) -> "pd.Index[str]":
    """Return the `duplicates` to spare: the first with each text whose items are all `going`."""
    texts = compared_text(matrix.items)
    staying = texts[~texts.index.isin(going)]
    vanishing = texts[texts.index.isin(duplicates) & ~texts.isin(staying)].dropna()
    return vanishing.drop_duplicates().index


def _out_by_verdicts(
    table: pd.DataFrame, marked: list[str], matrix: ResponseMatrix, path: Path
) -> list[str]:
    """Return the items that all their reviewers found flawed, and the `marked` that are undecided.

    An item is undecided if it has no verdict, or its reviewers disagree. An item stays if its
    verdict asks for a new key or a dropped test, and the matrix has since been revised to mend it.
    """
    verdicts = read_verdicts(table, matrix.items.index, str(path))
    rows = pd.concat([verdicts.decided, verdicts.disputed])
    is_sound = (rows["verdict"] == "keep") | is_mended(rows, matrix)
    flawed = rows.index.difference(rows.index[is_sound])

    # Reviewers may differ on the remedy, and still agree that the item is flawed.
    still_disputed = verdicts.disputed[~verdicts.disputed.index.isin(flawed)]
    verdicts._replace(disputed=still_disputed).notice_disagreements()
    return list(pd.Index(marked).difference(verdicts.decided.index).union(flawed))


def _check_is_plain_list(table: pd.DataFrame, path: Path, item_columns: Collection[str]) -> None:
    """Refuse a table with a column that could be there to say which of its rows are to go."""
    for heading in table.columns:
        if _may_tell_rows_apart(heading, table[heading], item_columns):
            raise IrtError(
                f"{path} has a column {heading}, which may say that only some of its items are to "
                "go. Keep only the ids of those, or add a column exclude with 1 for each."
            )


def _may_tell_rows_apart(
    heading: str, cells: "pd.Series[str]", item_columns: Collection[str]
) -> bool:
    """Say whether a column has only marks of which some are no or blank, or a note that says keep.

    Any other column may too if it varies, unless it is a remark or a column of the matrix's items.
    """
    varies = cells.nunique(dropna=False) > 1
    numbers = _as_numbers(cells.dropna())
    holds_marks = len(numbers) > 0 and numbers.isin([0, 1]).all()
    if holds_marks and (varies or (numbers == 0).any()):
        return True
    if heading.startswith(("comment", "note")) and cells.str.contains(_SAYS_KEEP).any():
        return True
    is_description = heading in _REMARKS or heading in item_columns
    return varies and not is_description
