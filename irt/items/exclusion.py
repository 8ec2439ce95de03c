"""Which items a file means to leave out."""

from pathlib import Path

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.versions.side_tables import read_id_list, with_ids_restored
from irt.data.versions.verdicts import VERDICTS, read_verdicts
from irt.errors import IrtError, notify, option
from irt.items.audit.findings import TOO_EASY
from irt.items.audit.labels import compared_text
from irt.items.marks import check_is_plain_list, marked_to_go
from irt.text.phrases import count


def items_to_leave_out(path: Path, matrix: ResponseMatrix, spares_easy: bool = True) -> list[str]:
    """Of a list, every id. Of a table of marks, flags or verdicts, those that it is against."""
    table = _as_read(path, matrix.items.index)
    is_out = marked_to_go(table, path)
    if is_out is None and "findings" in table:
        is_out = _flagged(table, matrix, path, spares_easy)
    if "verdict" in table:
        marked = [] if is_out is None else list(table.index[is_out])
        return _by_verdicts(table, marked, matrix, path)
    if is_out is None:
        check_is_plain_list(table, path, matrix.items.columns)
        return list(table.index.unique())
    return list(table.index[is_out].unique())


def _by_verdicts(
    table: pd.DataFrame, marked: list[str], matrix: ResponseMatrix, path: Path
) -> list[str]:
    """A verdict outweighs a mark. An item whose key or test a revision has mended stays."""
    verdicts = read_verdicts(table, matrix.items.index, str(path))
    errata = matrix.benchmark.errata
    mended = [erratum.item for erratum in errata if erratum.verdict == "rekey" or erratum.test]
    rows = pd.concat([verdicts.decided, verdicts.disputed])
    is_mendable = (rows["verdict"] == "rekey") | (rows["test"] != "")
    is_sound = (rows["verdict"] == "keep") | (is_mendable & rows.index.isin(mended))
    # Reviewers may differ on the remedy, and still agree that the item is flawed.
    flawed = rows.index.difference(rows.index[is_sound])
    undecided = verdicts.disputed[~verdicts.disputed.index.isin(flawed)]
    verdicts._replace(disputed=undecided).notice_disagreements()
    return [*pd.Index(marked).difference(verdicts.decided.index).union(flawed)]


def _as_read(path: Path, items: "pd.Index[str]") -> pd.DataFrame:
    """With ids as they were before a spreadsheet or Markdown, and verdicts under any heading."""
    table = with_ids_restored(read_id_list(path), items)
    ids = table.index.where(
        table.index.isin(items), table.index.str.replace(r"\\(\W|_)", r"\1", regex=True)
    )
    if len(ids) and not ids.isin(items).any() and ids.str.contains(r"\S+ +\S+ +\S").any():
        raise IrtError(
            f"{path} names no item of the matrix, and looks like text for people. Give a list of "
            "ids, or a table as CSV or JSON."
        )
    own = (
        name
        for name, cells in table.items()
        if cells.count() and cells.dropna().str.lower().isin(VERDICTS).all()
    )
    heading = "verdict" if "verdict" in table else next(own, None)
    return table.set_axis(ids).rename(columns={heading: "verdict"})


def _flagged(
    table: pd.DataFrame, matrix: ResponseMatrix, path: Path, spares_easy: bool
) -> "pd.Series[bool]":
    """The audit's whole file has every item, or some with no flag. Any other was chosen by flag."""
    flags = table["findings"].fillna("").str.findall(r"\w+").map(set)
    is_out = flags.map(bool).astype(bool)
    is_whole = not is_out.all() or matrix.items.index.isin(table.index).all()
    if is_whole and spares_easy:
        is_easy = is_out & flags.map(set(TOO_EASY).issuperset).astype(bool)
        if is_easy.any():
            notify(
                f"{path}: spared {count(is_easy.sum(), 'item')} that are only trivial or outgrown, "
                "since without them the best subjects lose what they pass. To leave them out too, "
                f"make the file with {option('flag', 'outgrown')} and {option('flag', 'trivial')}."
            )
        is_out &= ~is_easy
    is_copy = flags.map(lambda own: "duplicate" in own).astype(bool)
    if not is_copy.all():  # Then a copy with a fault of its own goes for that.
        is_copy &= flags.map({"duplicate", *TOO_EASY}.issuperset).astype(bool)
    texts = compared_text(matrix.items)
    staying = texts[~texts.index.isin(table.index[is_out])]
    copies = texts[texts.index.isin(table.index[is_copy]) & ~texts.isin(staying)].dropna()
    is_first = pd.Series(table.index.isin(copies.drop_duplicates().index), table.index)
    return is_out & ~is_first
