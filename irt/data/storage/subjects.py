"""Changing who the subjects are: renaming and pooling."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from irt import limits
from irt.data.columns import as_ids, tidy_attributes
from irt.data.storage.responses import in_order, in_stored_form
from irt.data.storage.trials import made_from_counts, marked_as_counts
from irt.errors import IrtError
from irt.io.labels import as_normal_text, codes_of, normal_id, recoded
from irt.text.phrases import listing, quoted

Tables = tuple[pd.DataFrame, pd.DataFrame]


def renamed(responses: pd.DataFrame, subjects: pd.DataFrame, names: Mapping[str, str]) -> Tables:
    names = {
        old if old in subjects.index else normal_id(old): normal_id(new)
        for old, new in names.items()
    }
    if unknown := [name for name in names if name not in subjects.index]:
        raise IrtError(
            f"Cannot rename {listing(map(quoted, unknown))}: no such subject. "
            f"The subjects are {listing(subjects.index, 12)}."
        )
    new_ids = as_ids(subjects.index.map(lambda old: names.get(old, old)), "subject")
    table = subjects.set_axis(new_ids).sort_index()
    return _reassigned(responses, new_ids, table), table


def pooled(responses: pd.DataFrame, subjects: pd.DataFrame, column: str) -> Tables:
    """A run is one trial number of one subject. Runs are numbered through each pool."""
    if column not in subjects:
        raise IrtError(
            f"Subjects have no column {quoted(column)} to pool by. "
            f"Their columns: {listing(subjects.columns, 12)}."
        )
    values = as_normal_text(subjects[column])
    alone = subjects.index[values.isna()]
    if len(clashing := alone[alone.isin(values)]):
        raise IrtError(
            f"Subject {quoted(clashing[0])} has no {column}, and its id is the {column} of "
            f"another. Give it a {column}, or rename it."
        )
    new_ids = pd.Index(values.fillna(subjects.index.to_series()), name="subject")

    codes = codes_of(responses["subject"])
    n_runs = np.zeros(len(subjects), np.int16)
    np.maximum.at(n_runs, codes, responses["trial"].to_numpy())
    last_run = pd.Series(n_runs, dtype=int).groupby(new_ids.to_numpy()).cumsum().to_numpy()
    if last_run.max() > limits.TRIALS:
        raise IrtError(
            f"Pooling by {column} gives one subject {last_run.max():,} trials, over the limit of "
            f"{limits.TRIALS:,}. Pool by a column with more values."
        )
    trial = responses["trial"] + (last_run - n_runs).astype(np.int16)[codes]
    # Once runs follow each other, the order of the outcomes no longer tells of a count.
    if (is_counted := made_from_counts(responses)).any():
        responses = in_stored_form(marked_as_counts(responses, is_counted))

    members = subjects.set_axis(new_ids).groupby("subject")
    shared = members.first().where(members.nunique(dropna=False) == 1)
    table = tidy_attributes(shared, "subject")
    return _reassigned(responses.assign(trial=trial), new_ids, table), table


def _reassigned(
    responses: pd.DataFrame, new_ids: "pd.Index[str]", subjects: pd.DataFrame
) -> pd.DataFrame:
    subject = recoded(codes_of(responses["subject"]), new_ids, subjects.index)
    return in_order(responses.assign(subject=pd.Series(subject))).reset_index(drop=True)


def of_benchmarks(subjects: pd.DataFrame, names: list[str], kept: Collection[str]) -> pd.DataFrame:
    """Narrow a suite's subjects to some of its benchmarks.

    A number that differs by benchmark, such as a cost, stands as `<benchmark>/<column>`, and its
    mean as the column itself.
    """
    table = subjects.copy(deep=False)
    for column in subjects:
        if own := [name for name in names if f"{name}/{column}" in subjects]:
            table[column] = subjects[[f"{n}/{column}" for n in own if n in kept]].mean(axis=1)
            gone = (name for name in own if name not in kept or len(kept) == 1)
            table = table.drop(columns=[f"{name}/{column}" for name in gone])
    return table.dropna(axis=1, how="all")
