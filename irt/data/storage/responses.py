"""Bringing a table of responses to its stored form.

In that form there is one row for each attempt, ordered by `subject`, `item` and `trial`. The two
ids are categorical, with sorted categories, and so is any other text. `trial` counts from 1.
`response` is a share of its scale, from 0 (worst) to 1 (best). An unobserved attempt has no row.
"""

from typing import Any

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Array, Bools, Floats, Ints, blocks, code_type
from irt.data.cells import starts_cell
from irt.data.columns.attributes import as_new_ids
from irt.data.columns.confidence import with_probabilities_read
from irt.data.columns.known import (
    ATTRIBUTE_COLUMNS,
    KEY,
    PROBABILITIES,
    RESPONSE_COLUMNS,
    TRANSCRIPT_URL,
    in_stored_order,
)
from irt.data.columns.secrets import without_logged_credentials
from irt.data.scales import SHARES, Scale
from irt.errors import IrtError
from irt.io.ids import TEXT, as_categories, categorical, codes_of, is_number, with_normal_labels
from irt.text.phrases import listing, quoted

_HOW_TO_LEAVE_OUT = "Use NaN for unobserved."
_SCORE_RULE = "is not a share. Scale scores to run from 0 to 1."
_TRIAL_RULE = f"is not a trial number. Number trials from 1, up to {limits.TRIALS:,}."
# Two rows for one trial must agree on these. Any other column keeps its first value that is set.
_MUST_AGREE = ("response", "score", "answer")
_KEY_BITS = 63  # Those of a 64-bit integer, without its sign.
_ROWS_AT_A_TIME = 1 << 16  # So few keep the temporary arrays small.


def tidy_responses(frame: pd.DataFrame, scale: Scale = SHARES) -> pd.DataFrame:
    """Check a long table of scores on `scale`, and return it in the stored form.

    A row whose response is NaN goes, but its ids stay among the categories. Without a column
    `trial`, the rows of each subject and item are numbered in the order given. With one, rows for
    the same trial are folded by `without_repeats`. Credentials are masked in annotations, such as
    `reason`.
    """
    table = _typed_table(frame.rename(columns=str))
    scores = table["response"].to_numpy()
    _refuse_any(table, "response", scale.excludes(scores), f"{scale.rule}. {_HOW_TO_LEAVE_OUT}")
    if scores.dtype.kind == "f" and np.isnan(scores).any():
        table = table.take(np.flatnonzero(~np.isnan(scores)))
    table["response"] = as_shares(table["response"].to_numpy(), scale)
    if "score" in table:
        _refuse_any(table, "score", SHARES.excludes(table["score"].to_numpy()), _SCORE_RULE)
    table = with_probabilities_read(table)
    if "trial" in table:
        table["trial"] = _checked_trials(table)
        table = without_repeats(in_order(table))
    else:
        table = _with_trials_numbered(in_order(table))
    return in_stored_form(without_logged_credentials(table))


def responses_from_wide(frame: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Return the observed cells of a subjects x items frame of scores, as first trials."""
    frame = frame.set_axis(as_new_ids(frame.index, "subject"))
    frame = frame.set_axis(as_new_ids(frame.columns, "item"), axis=1)
    frame = frame.sort_index().sort_index(axis=1)
    scores = frame.to_numpy()
    if scores.dtype.kind not in "fiub":
        scores = np.column_stack([_as_floats(column) for _, column in frame.items()])
    is_observed = ~np.isnan(scores)
    n_responses = int(is_observed.sum())
    check_size(n_responses)
    is_off_scale = scale.excludes(scores)
    if is_off_scale.any():
        row, column = np.argwhere(is_off_scale)[0]
        raise IrtError(
            f"Subject {quoted(frame.index[row])} on item {quoted(frame.columns[column])}: "
            f"response {scores[row, column]:g} {scale.rule}. {_HOW_TO_LEAVE_OUT}"
        )
    n_subjects, n_items = scores.shape
    subject_codes = np.arange(n_subjects, dtype=code_type(n_subjects))
    item_codes = np.arange(n_items, dtype=code_type(n_items))
    responses = {
        "subject": categorical(subject_codes.repeat(is_observed.sum(axis=1)), frame.index),
        "item": categorical(np.broadcast_to(item_codes, scores.shape)[is_observed], frame.columns),
        "trial": np.ones(n_responses, np.int16),
        "response": as_shares(scores[is_observed], scale),
    }
    return pd.DataFrame(responses, copy=False)


def as_shares(scores: Array, scale: Scale) -> Array:
    """Return scores as shares of `scale`: as floats, or as int8 if every share is 0 or 1.

    The scores must lie on the scale, and none may be NaN.
    """
    shares = scores if scale.is_unit else scale.shares(scores.astype(float))
    has_fractions = shares.dtype.kind == "f" and ((shares > 0) & (shares < 1)).any()
    return shares.astype(np.float64 if has_fractions else np.int8, copy=False)


def in_stored_form(table: pd.DataFrame) -> pd.DataFrame:
    """Finish a table whose rows are in order already.

    The index is reset, empty columns are dropped, text becomes categorical with no unused category,
    and the columns that irt knows go first.
    """
    table = table.reset_index(drop=True)
    for name in table.columns.drop([*KEY, "response"]):
        if table[name].isna().all():
            del table[name]
        elif not is_number(table[name]):
            table[name] = as_categories(table[name])
    return table[in_stored_order(table.columns, RESPONSE_COLUMNS)]


def check_size(n_responses: int) -> None:
    """Refuse more responses than a matrix may hold."""
    if n_responses > limits.RESPONSES:
        raise IrtError(
            f"{n_responses:,} responses are over the limit of {limits.RESPONSES:,}. "
            "Split the results by benchmark or by subject."
        )


def sort_key(table: pd.DataFrame, rows: slice = slice(None)) -> Ints:
    """Return an integer for each row, which sorts as its subject, item and any trial do."""
    n_items = len(table["item"].cat.categories)
    key = codes_of(table["subject"])[rows] * np.int64(n_items)
    key += codes_of(table["item"])[rows]
    if "trial" in table:
        key *= limits.TRIALS + 1
        key += table["trial"].to_numpy()[rows]
    return key


def is_ordered(table: pd.DataFrame, strictly: bool = False) -> bool:
    """Whether the rows are in the order of `sort_key`; `strictly`, with no key repeated."""
    least_step = 1 if strictly else 0
    for block in blocks(len(table) - 1):
        with_next_row = slice(block.start, block.stop + 1)
        if np.diff(sort_key(table, with_next_row)).min() < least_step:
            return False
    return True


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Sort the rows by `sort_key`. Those with equal keys keep their order."""
    if is_ordered(table):
        return table
    order = _stable_order(sort_key(table))
    columns = {name: column.array.take(order) for name, column in table.items()}
    return pd.DataFrame(columns, copy=False)


def without_repeats(table: pd.DataFrame) -> pd.DataFrame:
    """Fold ordered rows for one trial into one. Refuse them if they differ in `_MUST_AGREE`.

    A gap differs from nothing. Each column keeps its first value that is set.
    """
    if is_ordered(table, strictly=True):
        return table
    repeats_previous = np.append(False, np.diff(sort_key(table)) == 0)
    is_involved = repeats_previous | np.append(repeats_previous[1:], False)
    involved = table[is_involved]
    attempt_of_row = np.cumsum(~repeats_previous)
    by_attempt = involved.groupby(attempt_of_row[is_involved])
    table = table.copy()
    for name in table.columns.drop(KEY):
        first_value = by_attempt[name].transform("first")  # It passes over gaps.
        differs = (involved[name] != first_value) & involved[name].notna()
        if name in _MUST_AGREE and differs.any():
            row = involved[differs].iloc[0]
            raise IrtError(
                f"{_place(row)}, trial {row['trial']}, has two different values of {name}: "
                f"{first_value[differs].iloc[0]} and {row[name]}. If these are separate attempts, "
                "give them different trial numbers or different subject ids; if not, remove one."
            )
        table.loc[is_involved, name] = first_value.array
    return table[~repeats_previous]


def split_off_attributes(
    responses: pd.DataFrame, role: str
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Move out of the responses the columns that describe items or subjects, as `role` says.

    Those are the columns, such as an item's `text`, that irt knows as attributes. One that has two
    values for some id stays. Return the remaining responses, and a table by id of the columns that
    were moved, or None if there are none.

    A `url` that `_may_be_of_transcripts` is copied, and not moved.
    """
    names = [name for name in ATTRIBUTE_COLUMNS[role] if name in responses]
    candidates = (column_of(responses, name, role) for name in names)
    columns = [column for column in candidates if column is not None]
    if not columns:
        return responses, None
    moved = [column.name for column in columns]
    if "url" in moved and _may_be_of_transcripts(responses):
        moved.remove("url")
    return responses.drop(columns=moved), pd.concat(columns, axis=1)


def _may_be_of_transcripts(responses: pd.DataFrame) -> bool:
    """Whether a `url` with one value for each item could be its transcript's, and not its source's.

    Nothing shows which it is if no item has two responses, as in a single run.
    """
    return TRANSCRIPT_URL not in responses and responses["item"].is_unique


def with_transcripts_as_url(responses: pd.DataFrame) -> pd.DataFrame:
    """Store `transcript_url` as `url`, if that name is free once the items' columns are out."""
    if TRANSCRIPT_URL not in responses or "url" in responses:
        return responses
    return in_stored_form(responses.rename(columns={TRANSCRIPT_URL: "url"}))


def column_of(table: pd.DataFrame, name: str, role: str) -> "pd.Series[str] | None":
    """Return each subject's or item's value of a column, or None if some id has two values."""
    values = as_categories(table[name])
    has_value = values.codes >= 0
    ids = table[role].cat.categories
    owner_of_row = codes_of(table[role])
    code_of_owner = np.full(len(ids), -1, values.codes.dtype)
    code_of_owner[owner_of_row[has_value]] = values.codes[has_value]
    if ((code_of_owner[owner_of_row] != values.codes) & has_value).any():
        return None
    return pd.Series(categorical(code_of_owner, values.categories), ids, name=name).astype(TEXT)


def _typed_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Check that a long table has the columns that it needs, and give every column its type."""
    missing = [name for name in ("subject", "item", "response") if name not in frame]
    if missing:
        raise IrtError(
            f"The table lacks the column {listing(missing)}; it has {listing(frame.columns, 10)}. "
            "A long table needs subject, item and response."
        )
    if frame.columns.has_duplicates:
        raise IrtError("The table has two columns of one name. Rename or drop one.")
    check_size(len(frame))
    table = pd.DataFrame({role: _coded_ids(frame[role], role) for role in ("subject", "item")})
    for name in frame.columns.drop(["subject", "item"]):
        table[name] = _typed_column(frame[name]).set_axis(table.index)
    return table


def _coded_ids(values: "pd.Series[Any]", role: str) -> pd.Categorical:
    ids = with_normal_labels(as_categories(values))
    # A gap has the code -1. An empty text sorts first, and so has the code 0.
    first_real_code = 1 if "" in ids.categories else 0
    is_missing = ids.codes < first_real_code
    if is_missing.any():
        row = values.index[int(is_missing.argmax())]
        raise IrtError(f"Row {row} has no {role} id. Fill it in, or remove the row.")
    return ids


def _typed_column(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return `trial`, `response`, `score` and any other numbers as numbers, and the rest coded."""
    if values.name in ("trial", "response"):
        is_numpy_number = isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiub"
        return values if is_numpy_number else pd.Series(_as_floats(values))
    if values.name == "score":
        return pd.Series(_as_floats(values))
    may_be_number = values.name in PROBABILITIES or values.name not in RESPONSE_COLUMNS
    if may_be_number and is_number(values):
        return values
    return pd.Series(as_categories(values))


def _as_floats(values: "pd.Series[Any]") -> Floats:
    if is_number(values):
        return values.to_numpy(float, na_value=np.nan)
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    is_unreadable = (numbers.isna() & values.notna()).to_numpy()
    if is_unreadable.any():
        row = int(is_unreadable.argmax())
        raise IrtError(
            f"Row {values.index[row]}, column {values.name}: {quoted(values.iloc[row])} is not a "
            "number. Use numbers, with NaN for unobserved; irt.read_table also reads words."
        )
    return numbers.to_numpy(float, na_value=np.nan)


def _checked_trials(table: pd.DataFrame) -> Ints:
    trial = table["trial"].to_numpy()
    is_valid = (trial >= 1) & (trial <= limits.TRIALS) & (np.trunc(trial) == trial)
    _refuse_any(table, "trial", ~is_valid, _TRIAL_RULE)
    return trial.astype(np.int16)


def _with_trials_numbered(table: pd.DataFrame) -> pd.DataFrame:
    """Number the ordered rows of each subject and item from 1."""
    is_first = starts_cell(codes_of(table["subject"]), codes_of(table["item"]))
    if is_first.all():
        return table.assign(trial=np.ones(len(table), np.int16))
    rows = np.arange(len(table))
    first_row_of_cell = np.maximum.accumulate(np.where(is_first, rows, 0))
    table = table.assign(trial=rows - first_row_of_cell + 1)
    _refuse_any(table, "trial", (table["trial"] > limits.TRIALS).to_numpy(), _TRIAL_RULE)
    return table.astype({"trial": np.int16})


def _stable_order(key: Ints) -> Ints:
    """Return the order of a stable sort of `key`, which is never negative. It may be overwritten.

    Sorting the key with the row number in its low bits is far faster than NumPy's stable argsort.
    """
    row_bits = len(key).bit_length()
    if int(key.max()).bit_length() + row_bits > _KEY_BITS:
        return np.argsort(key, kind="stable")
    for block in blocks(len(key), _ROWS_AT_A_TIME):
        key[block] = (key[block] << row_bits) | np.arange(block.start, block.stop)
    key.sort()
    key &= (1 << row_bits) - 1
    return key


def _refuse_any(table: pd.DataFrame, name: str, is_bad: Bools, rule: str) -> None:
    """Raise an error for the first row whose value in the column `name` breaks the `rule`."""
    if is_bad.any():
        row = table.iloc[int(is_bad.argmax())]
        raise IrtError(f"{_place(row)}: {name} {row[name]:g} {rule}")


def _place(row: "pd.Series[Any]") -> str:
    return f"Subject {quoted(row['subject'])} on item {quoted(row['item'])}"
