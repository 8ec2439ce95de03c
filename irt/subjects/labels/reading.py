"""Tables of labels, matched to the responses that they are of."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike as AnyPath

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.storage.trials import made_from_counts
from irt.data.suite import benchmarks_of
from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.errors import IrtError, notify, option
from irt.io.storage import PathLike
from irt.subjects.labels.correction import LABEL, stratified
from irt.text.phrases import count, listing, quoted

Labels = pd.DataFrame | PathLike | Sequence[pd.DataFrame | PathLike] | None
_TOO_MANY_FOR_CHANCE = 20
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "pass", "passed", "correct", "right"), 1.0),
    **dict.fromkeys(("false", "no", "n", "fail", "failed", "incorrect", "wrong"), 0.0),
}


def with_labels(matrix: ResponseMatrix, given: Labels, metric: str = "accuracy") -> ResponseMatrix:
    """The matrix with each response's label, from one table or several, and its stratum."""
    if given is None:
        return matrix
    if metric != "accuracy":
        raise IrtError(
            f"Labels of single responses can correct accuracy, but not {metric}. Leave out "
            f"{option('metric')} or {option('labels')}."
        )
    check_has_real_trials(matrix)
    sources = _by_place(given)
    tables = [_read(source, matrix, place) for place, source in sources.items()]
    table = pd.concat(tables, ignore_index=True)
    if table.empty:
        raise IrtError(
            f"The matrix has none of the responses that are labelled in {listing(sources)}. "
            "Correct the ids, or label some of this selection."
        )
    _check_agreement(table)
    for place, own in table.groupby("place", sort=False):
        _check_not_chosen_by_label(matrix, own, str(place))
    labels = np.full(len(matrix.responses), np.nan)
    labels[table["row"]] = table["share"]
    return stratified(replace(matrix, responses=matrix.responses.assign(**{LABEL: labels})))


def check_has_real_trials(matrix: ResponseMatrix) -> None:
    if made_from_counts(matrix.responses).any():
        raise IrtError(
            "These results were built from counts, which do not say which attempts passed, so a "
            "label cannot be matched with its attempt. Build them with a row for each attempt."
        )


def _by_place(given: Labels) -> dict[str, pd.DataFrame | PathLike]:
    """Each table under its name for messages."""
    sources = [given] if isinstance(given, pd.DataFrame | str | AnyPath) else list(given or ())
    if not sources:
        raise IrtError(f"{option('labels')} has no table in it. Give one, or leave it out.")
    found: dict[str, pd.DataFrame | PathLike] = {}
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | AnyPath):
            found[str(source)] = source
        elif isinstance(source, pd.DataFrame):
            found[f"Frame {number} of labels" if sources[1:] else "The frame of labels"] = source
        else:
            raise IrtError(
                f"{option('labels')} holds a {type(source).__name__}. Give paths or frames."
            )
    return found


def _read(source: pd.DataFrame | PathLike, matrix: ResponseMatrix, place: str) -> pd.DataFrame:
    """The labels with their `place`, the `row` of their response and their `share` of the scale."""
    table = read_by_item(source, "labels", ["subject", "label"])
    table = with_ids_restored(table, matrix.items.index)
    table = with_ids_restored(table.reset_index().set_index("subject"), matrix.subjects.index)
    is_blank = table["label"].isna()
    if is_blank.all():
        raise IrtError(f"{place} has no label yet. Fill in its column label.")
    given = table["label"].dropna().str.lower()
    last_filled = np.flatnonzero(~is_blank)[-1]
    if given.nunique() == 1 and len(given) > 3 and is_blank.iloc[:last_filled].any():
        raise IrtError(
            f"{place} has only {quoted(given.iloc[0])} and blanks, so a blank may mean the "
            "opposite. Fill the blanks in, up to the last row that was checked."
        )
    if is_blank.any():
        notify(f"{place}: passed over {count(is_blank.sum(), 'row')} with no label.")
    table = _located(table[~is_blank].reset_index(), matrix, place)
    return table.assign(share=_shares(table, matrix, place), place=place)


def _check_not_chosen_by_label(matrix: ResponseMatrix, table: pd.DataFrame, place: str) -> None:
    """A list of the grader's mistakes, or of the right answers, is no sample of its verdicts."""
    graded = matrix.responses["response"].to_numpy(float)[table["row"]]
    overturns = (table["share"] - graded).abs() == 1
    by_subject = overturns.groupby(table["subject"]).agg(["all", "size"])
    suspect = by_subject.index[by_subject["all"] & (by_subject["size"] >= _TOO_MANY_FOR_CHANCE)]
    if len(suspect):
        raise IrtError(
            f"{place}: every label of {listing(suspect)} overturns the grader, as if only its "
            "mistakes were written down. Add the responses that were checked and found to be "
            "graded rightly, or leave these labels out."
        )
    # A sheet that has lost no row has as many for each subject.
    is_whole_sheet = len(by_subject) > 1 and by_subject["size"].nunique() == 1
    is_one_sided = table["share"].nunique() == 1 and overturns.sum() >= _TOO_MANY_FOR_CHANCE
    if is_one_sided and not is_whole_sheet:
        raise IrtError(
            f"{place}: every label is {quoted(table['label'].iloc[0])}, as if the other responses "
            "that were checked were not written down. Add those, or leave these labels out."
        )


def _check_agreement(table: pd.DataFrame) -> None:
    disputed = table[table.groupby("row")["share"].transform("nunique") > 1]
    if disputed.empty:
        return
    first = disputed[disputed["row"] == disputed["row"].iloc[0]].drop_duplicates("share")
    claims = [f"{quoted(row['label'])} in {row['place']}" for _, row in first.iterrows()]
    raise IrtError(
        f"There are two labels for {_named(disputed)}. For the first of these, they are "
        f"{listing(claims)}. Keep one for each response."
    )


def _located(table: pd.DataFrame, matrix: ResponseMatrix, place: str) -> pd.DataFrame:
    """With the `row` of each label's response."""
    keys = ["subject", "item", *["trial"] * bool("trial" in table and table["trial"].count())]
    known = matrix.responses[keys].astype(str).assign(row=np.arange(len(matrix.responses)))
    table = table[[*keys, "label"]].fillna("").astype(str)
    if "trial" in keys:
        table["trial"] = table["trial"].str.removesuffix(".0")
    found = table.reset_index().merge(known, "left", on=keys)
    if (is_vague := found["index"].duplicated()).any():
        raise IrtError(
            f"{place}: there are several trials of {_named(found[is_vague])}. Say which one was "
            "labelled, in a column trial."
        )
    if (is_unknown := found["row"].isna()).any():
        is_narrowed = any(
            step.action in ("select", "exclude", "choose", "revise")
            for step in matrix.benchmark.history
        )
        if not is_narrowed:
            raise IrtError(
                f"{place}: the matrix has no response of {_named(found[is_unknown])}. Correct the "
                "ids, or take those rows out."
            )
        notify(f"{place}: passed over {count(is_unknown.sum(), 'label')} outside the selection.")
    return found[~is_unknown].astype({"row": int})


def _shares(table: pd.DataFrame, matrix: ResponseMatrix, place: str) -> "pd.Series[float]":
    """A number is on its benchmark's scale, as the responses were given."""
    texts = (
        table["label"].str.strip().str.lower().str.replace(r"^(\d+),(\d\d?)$", r"\1.\2", regex=True)
    )
    shares = pd.Series(np.nan, table.index)
    for one in benchmarks_of(matrix).values():
        scale, own = one.benchmark.scale, texts[table["item"].isin(one.items.index)]
        numbers = pd.to_numeric(own, errors="coerce")
        if scale.has_scores:
            found, rule = (
                scale.shares(numbers).mask(scale.excludes(numbers.to_numpy())),
                f"a score of {' to '.join(scale.ends)}",
            )
        else:
            found, rule = numbers.where(numbers.isin((0, 1))), "pass or fail"
            found = (found if scale.pass_mark is not None else scale.raw.shares(found)).fillna(
                own.map(_WORDS)
            )
        if len(odd := table.loc[found.index[found.isna()]]):
            raise IrtError(
                f"{place}: the label of {_named(odd[:1])} is {quoted(odd['label'].iloc[0])}. Give "
                f"{rule}, or leave it blank."
            )
        shares[found.index] = found
    return shares


def _named(table: pd.DataFrame) -> str:
    return listing(dict.fromkeys(table["subject"] + " on " + table["item"]), 3)
