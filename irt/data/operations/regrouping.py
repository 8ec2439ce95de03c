"""Changing who the subjects are: renaming them, and pooling several into one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Ints
from irt.data.columns.attributes import as_ids, tidy_attributes
from irt.data.contents import (
    Contents,
    Matrix,
    check_edits,
    recorded,
    replace_facts,
    stored_tests,
    with_tests,
)
from irt.data.history import subjects_that_chose
from irt.data.storage.responses import in_order, in_stored_form
from irt.data.storage.trials import made_from_counts, marked_as_counts
from irt.errors import IrtError
from irt.io.ids import as_normal_text, codes_of, normal_id, recoded
from irt.text.phrases import listing, quoted


def renamed(matrix: Matrix, names: Mapping[str, str]) -> Matrix:
    """Give subjects new ids, in the tables and in the history, by a map from old id to new."""
    check_edits(matrix)
    old_ids = matrix.subjects.index
    names = {
        old if old in old_ids else normal_id(old): normal_id(new) for old, new in names.items()
    }
    unknown = [old for old in names if old not in old_ids]
    if unknown:
        raise IrtError(
            f"Cannot rename {listing(map(quoted, unknown))}: no such subject. "
            f"The subjects are {listing(old_ids, 12)}."
        )
    new_ids = as_ids(pd.Index([names.get(old, old) for old in old_ids]), "subject")
    subjects = matrix.subjects.set_axis(new_ids).sort_index()
    subject_of_row = recoded(codes_of(matrix.responses["subject"]), new_ids, subjects.index)
    matrix = with_new_ids(matrix, matrix.responses.assign(subject=subject_of_row), subjects)
    return with_history_renamed(matrix, names)


def pooled(matrix: Matrix, column: str) -> Matrix:
    """Make one subject, a pool, of all that share a value of `column`.

    A subject with no value is a pool of its own. A pool's trials are numbered one member after
    another: each member's numbers are raised by the sum of the earlier members' highest. A pool
    keeps the columns on which all of its members agree.
    """
    check_edits(matrix)
    pool_of_subject = _pool_ids(matrix.subjects, column)
    members = matrix.subjects.set_axis(pool_of_subject).groupby("subject")
    agreed = members.first().where(members.nunique(dropna=False) == 1)
    pools = tidy_attributes(agreed, "subject")

    responses = matrix.responses
    # Trials that were made from counts, such as "3 of 5 passed", are recognised by their passes
    # coming first. Putting several subjects' trials end to end hides that, so they are marked.
    is_counted = made_from_counts(responses)
    if is_counted.any():
        responses = in_stored_form(marked_as_counts(responses, is_counted))
    codes = codes_of(responses["subject"])
    responses = responses.assign(
        subject=recoded(codes, pool_of_subject, pools.index),
        trial=responses["trial"] + _earlier_runs(matrix, pool_of_subject, column)[codes],
    )
    result = recorded(with_new_ids(matrix, responses, pools), "pool", column, matrix)

    chose_items = matrix.subjects.index.isin(subjects_that_chose(matrix.benchmark.history))
    *earlier_steps, pooling = result.benchmark.history
    pooling = pooling._replace(choosers=tuple(pool_of_subject[chose_items].unique()))
    return replace_facts(result, history=(*earlier_steps, pooling))


def with_new_ids(
    matrix: Matrix,
    responses: pd.DataFrame,
    subjects: pd.DataFrame | None = None,
    items: pd.DataFrame | None = None,
) -> Matrix:
    """Return the matrix with these tables, put in order, and with its tests following their rows.

    `responses` has the matrix's rows in their old order, under new ids or trial numbers.
    """
    tests = stored_tests(matrix).moved(matrix.responses, responses)
    return replace(
        with_tests(matrix, tests),
        responses=in_order(responses).reset_index(drop=True),
        subjects=matrix.subjects if subjects is None else subjects,
        items=matrix.items if items is None else items,
    )


def with_history_renamed(matrix: Matrix, names: Mapping[str, str]) -> Matrix:
    """Give subjects new ids in the history alone, by a map from old id to new."""
    history = tuple(step.renamed(names) for step in matrix.benchmark.history)
    return replace_facts(matrix, history=history)


def _pool_ids(subjects: pd.DataFrame, column: str) -> "pd.Index[str]":
    """Return each subject's pool: its value of `column`, or its own id if it has none."""
    if column not in subjects:
        raise IrtError(
            f"Subjects have no column {quoted(column)} to pool by. "
            f"Their columns: {listing(subjects.columns, 12)}."
        )
    values = as_normal_text(subjects[column])
    alone = subjects.index[values.isna()]
    clashing = alone[alone.isin(values)]
    if len(clashing):
        raise IrtError(
            f"Subject {quoted(clashing[0])} has no {column}, and its id is the {column} of "
            f"another. Give it a {column}, or rename it."
        )
    return pd.Index(values.fillna(subjects.index.to_series()), name="subject")


def _earlier_runs(matrix: Contents, pool_of_subject: "pd.Index[str]", column: str) -> Ints:
    """For each subject, add up the highest trial numbers of the members before it in its pool."""
    responses = matrix.responses
    n_runs = np.zeros(len(matrix.subjects), np.int16)
    np.maximum.at(n_runs, codes_of(responses["subject"]), responses["trial"].to_numpy())
    by_pool = pd.Series(n_runs, dtype=int).groupby(pool_of_subject.to_numpy())
    last_run = by_pool.cumsum().to_numpy()
    if last_run.max() > limits.TRIALS:
        raise IrtError(
            f"Pooling by {column} gives one subject {last_run.max():,} trials, over the limit of "
            f"{limits.TRIALS:,}. Pool by a column with more values."
        )
    return np.asarray(last_run - n_runs, np.int16)
