"""Which items a file means to leave out, and what that does to the ranking."""

from pathlib import Path

import pandas as pd

from irt.analysis.audit.findings import TOO_EASY
from irt.analysis.audit.labels import compared_text
from irt.analysis.ranking import standings
from irt.errors import IrtError, command, notify, option
from irt.matrix import ResponseMatrix
from irt.matrix.columns.naming import display_names
from irt.matrix.versions.side_tables import read_id_list, with_ids_restored
from irt.matrix.versions.verdicts import VERDICTS, read_verdicts
from irt.text.phrases import count, listing


def items_to_leave_out(path: Path, matrix: ResponseMatrix, spares_easy: bool = True) -> list[str]:
    """Of a list, every id. Of a table of flags, verdicts or opinions, those that it is against."""
    table = _as_read(path, matrix.items.index)
    if "findings" in table:
        is_out = _flagged(table, matrix, path, spares_easy)
    elif name := next(
        (name for name in table.columns if name.endswith(("flawed", "flagged"))), None
    ):
        marks = table[name].str.lower().replace({"true": "1", "yes": "1"})
        is_out = pd.to_numeric(marks, errors="coerce") >= 0.5
        _notice_spared(path, ~is_out, f"not marked as {name}")
    else:
        is_out = pd.Series("verdict" not in table, table.index)
        if is_out.any() and len(table.columns):
            notify(f"{path}: took every row, whatever its {listing(table.columns, 3, 'or')}.")
    if "verdict" not in table:
        return list(table.index[is_out].unique())
    verdicts = read_verdicts(table, matrix.items.index, str(path))
    verdicts.notice_disagreements()
    verdict = verdicts.decided["verdict"]
    is_mendable = (verdict == "rekey") | (verdicts.decided["test"] != "")
    mended = [one.item for one in matrix.benchmark.errata if one.verdict == "rekey" or one.test]
    is_sound = (verdict == "keep") | (is_mendable & verdict.index.isin(mended))
    _notice_spared(path, is_sound, "that a reviewer kept or put right")
    if n_rekeyed := (is_mendable & ~is_sound).sum():
        notify(
            f"{path}: left out {count(n_rekeyed, 'item')} with a wrong key or test. To mend them "
            f"instead, use {command('revise')}."
        )
    return [*table.index[is_out].difference(verdict.index), *verdict.index[~is_sound]]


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
    _notice_spared(path, ~is_out, "with no flag")
    is_whole = not is_out.all() or matrix.items.index.isin(table.index).all()
    if is_whole and spares_easy:
        is_easy = is_out & flags.map(set(TOO_EASY).issuperset).astype(bool)
        why = (
            "that are only trivial or outgrown, since without them the best subjects lose what "
            f"they pass. To leave them out too, make the file with {option('flag', 'outgrown')} "
            f"and {option('flag', 'trivial')}"
        )
        _notice_spared(path, is_easy, why)
        is_out &= ~is_easy
    is_copy = flags.map(lambda own: "duplicate" in own).astype(bool)
    if not is_copy.all():  # Then a copy with a fault of its own goes for that.
        is_copy &= flags.map({"duplicate", *TOO_EASY}.issuperset).astype(bool)
    texts = compared_text(matrix.items)
    staying = texts[~texts.index.isin(table.index[is_out])]
    copies = texts[texts.index.isin(table.index[is_copy]) & ~texts.isin(staying)].dropna()
    is_first = pd.Series(table.index.isin(copies.drop_duplicates().index), table.index)
    _notice_spared(path, is_first, "as the one copy of a duplicate")
    return is_out & ~is_first


def _notice_spared(path: Path, is_spared: "pd.Series[bool]", why: str) -> None:
    if is_spared.any():
        notify(f"{path}: spared {count(is_spared.sum(), 'item')} {why}.")


def rank_moves(before: ResponseMatrix, after: ResponseMatrix) -> str:
    """A sentence on how the ranks differ, with the largest moves."""
    ranks = pd.DataFrame({"old": standings(before)["rank"], "new": standings(after)["rank"]})
    ranks = ranks.dropna().rename(index=display_names(before.subjects)).sort_values("new")
    moves = (ranks["new"] - ranks["old"]).abs().sort_values(ascending=False, kind="stable")
    if not moves.any():
        return "No rank changes."
    largest = ranks.loc[moves.index[moves > 0]].itertuples()
    named = (f"{name} from {old:.0f} to {new:.0f}" for name, old, new in largest)
    subjects = count(len(ranks), before.benchmark.subject_noun)
    leader = f" {ranks.index[0]} is now first." * bool(ranks["old"].iloc[0] > 1)
    return f"The rank changes for {(moves > 0).sum():,} of {subjects}: {listing(named)}.{leader}"
