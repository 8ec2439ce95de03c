"""Brings a table of responses to its stored form: coded, ordered, one row per trial."""

from typing import Any

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Array, Bools, Floats, Ints, blocks, code_type
from irt.data.columns import (
    KEY,
    RESPONSE_COLUMNS,
    as_new_ids,
    in_stored_order,
    without_logged_credentials,
)
from irt.data.scales import SHARES, Scale
from irt.data.storage.cells import starts_cell
from irt.errors import IrtError
from irt.io.labels import TEXT, as_categories, categorical, codes_of, is_number, with_normal_labels
from irt.text.phrases import listing, quoted


def tidy_responses(frame: pd.DataFrame, scale: Scale = SHARES) -> pd.DataFrame:
    """Check and order responses. Rows without one go, and their ids stay among the categories."""
    frame = frame.rename(columns=str)
    if missing := [name for name in ("subject", "item", "response") if name not in frame]:
        raise IrtError(
            f"The table lacks the column {listing(missing)}; it has {listing(frame.columns, 10)}. "
            "A long table needs subject, item and response."
        )
    if frame.columns.has_duplicates:
        raise IrtError("The table has two columns of one name. Rename or drop one.")
    check_size(len(frame))
    table = pd.DataFrame({role: _ids(frame[role], role) for role in ("subject", "item")})
    for name in frame.columns.drop(["subject", "item"]):
        table[name] = _typed(frame[name]).set_axis(table.index)
    response = table["response"].to_numpy()
    observed = ~np.isnan(response) if response.dtype.kind == "f" else np.True_
    _refuse(table, "response", scale.excludes(response), f"{scale.rule}. {UNOBSERVED}")
    if not observed.all():
        table = table.take(np.flatnonzero(observed))
    table["response"] = as_shares(table["response"].to_numpy(), scale)
    if "score" in table:
        _refuse(table, "score", ((table["score"] < 0) | (table["score"] > 1)).to_numpy())
    if "trial" in table:
        trial = table["trial"].to_numpy()
        _refuse(
            table, "trial", ~((trial >= 1) & (trial <= limits.TRIALS) & (np.trunc(trial) == trial))
        )
        table["trial"] = trial.astype(np.int16)
        table = without_repeats(in_order(table))
    else:
        table = _numbered(in_order(table))
    return in_stored_form(without_logged_credentials(table))


def stacked(frame: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """The observed cells of a subjects x items frame, as first trials."""
    frame = frame.set_axis(as_new_ids(frame.index, "subject"))
    frame = frame.set_axis(as_new_ids(frame.columns, "item"), axis=1)
    frame = frame.sort_index().sort_index(axis=1)
    values = frame.to_numpy()
    if values.dtype.kind not in "fiub":
        values = np.column_stack([as_floats(column) for _, column in frame.items()])
    observed = values == values
    check_size(int(observed.sum()))
    if (is_bad := scale.excludes(values)).any():
        row, column = np.argwhere(is_bad)[0]
        raise IrtError(
            f"Subject {quoted(frame.index[row])} on item {quoted(frame.columns[column])}: "
            f"response {values[row, column]:g} {scale.rule}. {UNOBSERVED}"
        )
    rows, columns = (np.arange(n, dtype=code_type(n)) for n in values.shape)
    responses = {
        "subject": categorical(rows.repeat(observed.sum(axis=1)), frame.index),
        "item": categorical(np.broadcast_to(columns, values.shape)[observed], frame.columns),
        "trial": np.ones(observed.sum(), np.int16),
        "response": as_shares(values[observed], scale),
    }
    return pd.DataFrame(responses, copy=False)


def as_shares(scores: Array, scale: Scale) -> Array:
    """Floats, or bytes if every one is on a bound."""
    shares = scores if scale.is_unit else scale.shares(scores.astype(float))
    if shares.dtype.kind != "f" or not ((shares > 0) & (shares < 1)).any():
        return shares.astype(np.int8, copy=False)
    return shares.astype(np.float64, copy=False)


def response_type(scale: Scale) -> type[np.number[Any]]:
    return np.float64 if scale.has_scores else np.int8


def in_stored_form(table: pd.DataFrame) -> pd.DataFrame:
    """Put known columns first, and drop the columns and labels that no row uses."""
    table = table.reset_index(drop=True)
    for name in table.columns.drop([*KEY, "response"]):
        if table[name].isna().all():
            del table[name]
        elif not is_number(table[name]):
            table[name] = as_categories(table[name])
    return table[in_stored_order(table.columns, RESPONSE_COLUMNS)]


def check_size(n_responses: int) -> None:
    if n_responses > limits.RESPONSES:
        raise IrtError(
            f"{n_responses:,} responses are over the limit of {limits.RESPONSES:,}. "
            "Split the results by benchmark or by subject."
        )


def is_ordered(table: pd.DataFrame, strictly: bool = False) -> bool:
    for block in blocks(len(table) - 1):
        steps = np.diff(sort_key(table, slice(block.start, block.stop + 1)))
        if steps.min() < int(strictly):
            return False
    return True


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    if is_ordered(table):
        return table
    order = _stable_order(sort_key(table))
    return pd.DataFrame(
        {name: column.array.take(order) for name, column in table.items()}, copy=False
    )


def without_repeats(table: pd.DataFrame) -> pd.DataFrame:
    """Fold ordered rows that restate one trial into one, and refuse those that disagree."""
    if is_ordered(table, strictly=True):
        return table
    is_repeat = np.append(False, np.diff(sort_key(table)) == 0)
    is_involved = is_repeat | np.append(is_repeat[1:], False)
    involved = table[is_involved]
    by_trial = involved.groupby(np.cumsum(~is_repeat)[is_involved])
    table = table.copy()
    for name in table.columns.drop(KEY):
        first = by_trial[name].transform("first")
        differs = (involved[name] != first) & involved[name].notna()
        if name in ("response", "score", "answer") and differs.any():
            row = involved[differs].iloc[0]
            raise IrtError(
                f"{_place(row)}, trial {row['trial']}, has two different values of {name}: "
                f"{first[differs].iloc[0]} and {row[name]}. If these are separate attempts, give "
                "them different trial numbers or different subject ids; if not, remove one."
            )
        table.loc[is_involved, name] = first.array
    return table[~is_repeat]


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    first = starts_cell(codes_of(table["subject"]), codes_of(table["item"]))
    if first.all():
        return table.assign(trial=np.ones(len(table), np.int16))
    rows = np.arange(len(table))
    table = table.assign(trial=rows - np.maximum.accumulate(rows * first) + 1)
    _refuse(table, "trial", (table["trial"] > limits.TRIALS).to_numpy())
    return table.astype({"trial": np.int16})


def sort_key(table: pd.DataFrame, rows: slice = slice(None)) -> Ints:
    n_items = len(table["item"].cat.categories)
    key = codes_of(table["subject"])[rows] * np.int64(n_items)
    key += codes_of(table["item"])[rows]
    if "trial" in table:
        key *= limits.TRIALS + 1
        key += table["trial"].to_numpy()[rows]
    return key


def _stable_order(key: Ints) -> Ints:
    """A stable argsort, which may overwrite `key`.

    Sorting the key with the row number in its low bits is far faster than NumPy's own.
    """
    row_bits = len(key).bit_length()
    if int(key.max()).bit_length() + row_bits > 63:
        return np.argsort(key, kind="stable")
    for block in blocks(len(key), 1 << 16):
        key[block] = key[block] << row_bits | np.arange(block.start, block.stop)
    key.sort()
    key &= (1 << row_bits) - 1
    return key


def _ids(values: "pd.Series[Any]", role: str) -> pd.Categorical:
    ids = with_normal_labels(as_categories(values))
    is_missing = ids.codes < int("" in ids.categories)  # "" sorts first
    if is_missing.any():
        row = values.index[int(is_missing.argmax())]
        raise IrtError(f"Row {row} has no {role} id. Fill it in, or remove the row.")
    return ids


def _typed(values: "pd.Series[Any]") -> "pd.Series[Any]":
    if values.name in ("trial", "response", "score"):
        is_compact = isinstance(values.dtype, np.dtype) and values.dtype.kind in "iubf"
        return values if is_compact and values.name != "score" else pd.Series(as_floats(values))
    if values.name not in RESPONSE_COLUMNS and is_number(values):
        return values
    return pd.Series(as_categories(values))


def as_floats(values: "pd.Series[Any]") -> Floats:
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


UNOBSERVED = "Use NaN for unobserved."
_RULES = {
    "score": "is not a share. Scale scores to run from 0 to 1.",
    "trial": f"is not a trial number. Number trials from 1, up to {limits.TRIALS:,}.",
}


def _refuse(table: pd.DataFrame, name: str, is_bad: Bools | Array, rule: str = "") -> None:
    if is_bad.any():
        row = table.iloc[int(is_bad.argmax())]
        raise IrtError(f"{_place(row)}: {name} {row[name]:g} {rule or _RULES[name]}")


def _place(row: "pd.Series[Any]") -> str:
    return f"Subject {quoted(row['subject'])} on item {quoted(row['item'])}"


def column_of(table: pd.DataFrame, name: str, role: str) -> "pd.Series[str] | None":
    """A column of responses as one of subjects or items, if it has one value for each."""
    values, owners = as_categories(table[name]), codes_of(table[role])
    ids, is_known = table[role].cat.categories, values.codes >= 0
    per_owner = np.full(len(ids), -1, values.codes.dtype)
    per_owner[owners[is_known]] = values.codes[is_known]
    if ((per_owner[owners] != values.codes) & is_known).any():
        return None
    return pd.Series(categorical(per_owner, values.categories), ids, name=name).astype(TEXT)
