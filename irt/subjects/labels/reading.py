"""A user's tables of trusted labels, matched with the responses that they are of.

A label is a trusted verdict on one response, by which `correction` corrects an automatic grader. A
table has `subject`, `item`, `label` and perhaps `trial`. The correction needs a sample that was not
chosen by what the labels turned out to be, so a table that plainly was is refused.
"""

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data import ResponseMatrix
from irt.data.storage.trials import made_from_counts
from irt.data.suite import benchmarks_of
from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.errors import IrtError, notify, option
from irt.io.paths import PathLike
from irt.subjects.labels.correction import with_labels_attached
from irt.text.phrases import count, listing, quoted

_Source = pd.DataFrame | PathLike
Labels = _Source | Sequence[_Source] | None

_TOO_MANY_FOR_CHANCE = 20  # labels that all overturn the grader
_STEPS_THAT_NARROW = ("select", "exclude", "choose", "revise")


def with_labels(matrix: ResponseMatrix, labels: Labels, metric: str = "accuracy") -> ResponseMatrix:
    """Read one table of labels or several, and attach them to the matrix. None attaches nothing."""
    if labels is None:
        return matrix
    if metric != "accuracy":
        raise IrtError(
            f"Labels of single responses can correct accuracy, but not {metric}. Leave out "
            f"{option('metric')} or {option('labels')}."
        )
    return with_labels_attached(matrix, read_labels(matrix, labels))


def read_labels(matrix: ResponseMatrix, labels: _Source | Sequence[_Source]) -> Floats:
    """Return each response's label as a share of its scale, or NaN if it has none."""
    check_has_real_trials(matrix)
    sources = _sources_by_place(labels)
    tables = [_read(source, matrix, place) for place, source in sources.items()]
    table = pd.concat(tables, ignore_index=True)
    if table.empty:
        raise IrtError(
            f"The matrix has none of the responses that are labelled in {listing(sources)}. "
            "Correct the ids, or label some of this selection."
        )
    _check_no_two_disagree(table)
    for place, from_one_place in table.groupby("place", sort=False):
        _check_not_chosen_by_label(matrix, from_one_place, str(place))

    by_response = np.full(len(matrix.responses), np.nan)
    by_response[table["row"]] = table["share"]
    return by_response


def check_has_real_trials(matrix: ResponseMatrix) -> None:
    """Refuse a matrix whose trials were made up from counts, such as "3 of 5 passed"."""
    if made_from_counts(matrix.responses).any():
        raise IrtError(
            "These results were built from counts, which do not say which attempts passed, so a "
            "label cannot be matched with its attempt. Build them with a row for each attempt."
        )


def _sources_by_place(labels: _Source | Sequence[_Source]) -> dict[str, _Source]:
    """Return each table under the name by which a message points to it."""
    is_single = isinstance(labels, pd.DataFrame | str | os.PathLike)
    sources = [labels] if is_single else list(labels)  # type: ignore[arg-type]
    if not sources:
        raise IrtError(f"{option('labels')} has no table in it. Give one, or leave it out.")
    by_place: dict[str, _Source] = {}
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            by_place[str(source)] = source
        elif isinstance(source, pd.DataFrame):
            place = f"Frame {number} of labels" if len(sources) > 1 else "The frame of labels"
            by_place[place] = source
        else:
            raise IrtError(
                f"{option('labels')} holds a {type(source).__name__}. Give paths or frames."
            )
    return by_place


def _read(source: _Source, matrix: ResponseMatrix, place: str) -> pd.DataFrame:
    """Return a table's labels, each with its response's `row`, its `share` and its `place`."""
    table = read_by_item(source, "labels", ["subject", "label"])
    table = with_ids_restored(table, matrix.items.index)
    table = with_ids_restored(table.reset_index().set_index("subject"), matrix.subjects.index)
    table = _with_rows_of_responses(_filled_in(table, place).reset_index(), matrix, place)
    return table.assign(share=_shares(table, matrix, place), place=place)


def _filled_in(table: pd.DataFrame, place: str) -> pd.DataFrame:
    """Keep the rows that have a label. Stop if the blanks look like labels too.

    Someone may mark only the passes, and mean a blank as a failure. That is suspected if there are
    four labels or more, all the same, with a blank somewhere above the last.
    """
    is_blank = table["label"].isna()
    if is_blank.all():
        raise IrtError(f"{place} has no label yet. Fill in its column label.")
    written = table["label"].dropna().str.lower()
    last_filled = np.flatnonzero(~is_blank)[-1]
    has_one_word = written.nunique() == 1 and len(written) > 3
    if has_one_word and is_blank.iloc[:last_filled].any():
        raise IrtError(
            f"{place} has only {quoted(written.iloc[0])} and blanks, so a blank may mean the "
            "opposite. Fill the blanks in, up to the last row that was checked."
        )
    if is_blank.any():
        notify(f"{place}: passed over {count(is_blank.sum(), 'row')} with no label.")
    return table[~is_blank]


def _with_rows_of_responses(
    table: pd.DataFrame, matrix: ResponseMatrix, place: str
) -> pd.DataFrame:
    """Add the `row` of each label's response in `matrix.responses`.

    A label that fits several responses is an error. So is one that fits none, unless the matrix was
    narrowed, as by a selection. Then it is passed over.
    """
    has_trials = "trial" in table and table["trial"].notna().any()
    keys = ["subject", "item", "trial"] if has_trials else ["subject", "item"]
    responses = matrix.responses[keys].astype(str).assign(row=np.arange(len(matrix.responses)))
    table = table[[*keys, "label"]].fillna("").astype(str)
    if has_trials:
        table["trial"] = table["trial"].str.removesuffix(".0")
    matched = table.reset_index(names="label_number").merge(responses, "left", on=keys)

    matches_several = matched["label_number"].duplicated()
    if matches_several.any():
        raise IrtError(
            f"{place}: there are several trials of {_named(matched[matches_several])}. Say which "
            "one was labelled, in a column trial."
        )
    is_unmatched = matched["row"].isna()
    if is_unmatched.any():
        # A matrix that was narrowed lacks some responses by design. In any other, it is a slip.
        if not any(step.action in _STEPS_THAT_NARROW for step in matrix.benchmark.history):
            raise IrtError(
                f"{place}: the matrix has no response of {_named(matched[is_unmatched])}. Correct "
                "the ids, or take those rows out."
            )
        notify(f"{place}: passed over {count(is_unmatched.sum(), 'label')} outside the selection.")
    return matched[~is_unmatched].astype({"row": int})


def _shares(table: pd.DataFrame, matrix: ResponseMatrix, place: str) -> "pd.Series[float]":
    """Return each label as a share of its benchmark's scale, or refuse one that is not on it."""
    texts = table["label"].str.strip().str.lower()
    texts = texts.str.replace(r"^(\d+),(\d\d?)$", r"\1.\2", regex=True)  # a decimal comma
    shares = pd.Series(np.nan, table.index)
    for benchmark in benchmarks_of(matrix).values():
        scale = benchmark.benchmark.scale
        values = scale.read_labels(texts[table["item"].isin(benchmark.items.index)])
        unreadable = table.loc[values.index[values.isna()]]
        if len(unreadable):
            raise IrtError(
                f"{place}: the label of {_named(unreadable[:1])} is "
                f"{quoted(unreadable['label'].iloc[0])}. Give {scale.label_rule}, or leave it "
                "blank."
            )
        shares[values.index] = values
    return shares


def _check_no_two_disagree(table: pd.DataFrame) -> None:
    disputed = table[table.groupby("row")["share"].transform("nunique") > 1]
    if disputed.empty:
        return
    first = disputed[disputed["row"] == disputed["row"].iloc[0]].drop_duplicates("share")
    claims = [f"{quoted(row['label'])} in {row['place']}" for _, row in first.iterrows()]
    raise IrtError(
        f"There are two labels for {_named(disputed)}. For the first of these, they are "
        f"{listing(claims)}. Keep one for each response."
    )


def _check_not_chosen_by_label(matrix: ResponseMatrix, table: pd.DataFrame, place: str) -> None:
    """Refuse a table whose rows seem to have been kept for their labels, since it is no sample.

    A label overturns the grader if it turns a pass into a failure, or the reverse. There are two
    signs:

    - A subject has 20 labels or more, and every one overturns the grader.
    - All of the labels are the same, and 20 or more overturn the grader. This is let through if
      several subjects have equally many labels, as on a drawn sheet that has lost no row.
    """
    graded = matrix.responses["response"].to_numpy(float)[table["row"]]
    overturns = (table["share"] - graded).abs() == 1
    by_subject = overturns.groupby(table["subject"]).agg(["all", "size"])
    has_only_mistakes = by_subject["all"] & (by_subject["size"] >= _TOO_MANY_FOR_CHANCE)
    if has_only_mistakes.any():
        raise IrtError(
            f"{place}: every label of {listing(by_subject.index[has_only_mistakes])} overturns the "
            "grader, as if only its mistakes were written down. Add the responses that were "
            "checked and found to be graded rightly, or leave these labels out."
        )
    is_whole_sheet = len(by_subject) > 1 and by_subject["size"].nunique() == 1
    is_one_sided = table["share"].nunique() == 1 and overturns.sum() >= _TOO_MANY_FOR_CHANCE
    if is_one_sided and not is_whole_sheet:
        raise IrtError(
            f"{place}: every label is {quoted(table['label'].iloc[0])}, as if the other responses "
            "that were checked were not written down. Add those, or leave these labels out."
        )


def _named(table: pd.DataFrame) -> str:
    """Name the first few responses of a table, as "model-a on item-1"."""
    return listing(dict.fromkeys(table["subject"] + " on " + table["item"]), 3)
