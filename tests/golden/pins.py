"""Results as lines of text, and whether two such texts agree apart from rounding.

A file of pins has a heading, `## name`, for each case. Under it a table is CSV, and a sentence for
people begins with `>`. A long table shows a few rows, and then two lines that depend on all of
them: `mean` and `check`.
"""

import re
import warnings
import zlib
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import irt

_MOST_ROWS = 16  # in a table that is pinned whole
_ROWS_SHOWN = 3  # of a longer one
_NUMBER = re.compile(r"(?<![\w.])([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?%?)")


class Tolerance(NamedTuple):
    relative: float
    absolute: float


# The engines work in float32, whose rounding differs between processors.
COARSE = Tolerance(2e-3, 1e-3)
FINE = Tolerance(2e-4, 2e-5)


class Whole(NamedTuple):
    """A table to be pinned row by row, however long it is."""

    table: pd.DataFrame


def pin_path(name):
    return Path(__file__).parent / "pinned" / f"{name}.txt"


def write_pins(path, lines_by_case):
    sections = ["\n".join([f"## {case}", *lines, ""]) for case, lines in lines_by_case.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(sections), encoding="utf-8", newline="\n")


@cache
def read_pins(path):
    lines_by_case = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            lines = lines_by_case.setdefault(line.removeprefix("## "), [])
        elif line:
            lines.append(line)
    return lines_by_case


def record(case):
    """Run a case, and return its result or its refusal as lines, followed by its notices."""
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always", irt.Notice)
        try:
            result = case()
        except irt.IrtError as error:
            result = f"Refused: {error}"
    said = {str(notice.message) for notice in notices if notice.category is irt.Notice}
    return lines_of([result, [f"Notice: {sentence}" for sentence in sorted(said)]])


def lines_of(result):
    """Write out a table, a text, a dictionary of values, or a list of any of those."""
    if isinstance(result, str):
        return [f"> {' '.join(line.split())}" for line in result.splitlines() if line.strip()]
    if isinstance(result, dict):
        return [f"{name}: {_cell(value)}" for name, value in result.items()]
    if isinstance(result, Whole):
        return _csv(_labelled(result.table))
    if isinstance(result, pd.DataFrame):
        table = _labelled(result)
        return _csv(table) if len(table) <= _MOST_ROWS else _digest(table)
    return [line for part in result for line in lines_of(part)]


def _labelled(table):
    return table.set_axis([_cell(label) for label in table.index])


def _cell(value):
    if isinstance(value, list | tuple | np.ndarray | pd.Index):
        return " ".join(_cell(part) for part in value)
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{round(float(value), 7) + 0.0:.5g}"  # Adding 0 turns -0 into 0.
    return " ".join(str(value).split())


def _csv(table):
    lines = [",".join(["", *map(str, table.columns)])]
    for row in table.itertuples():
        lines.append(",".join(_cell(value) for value in row))
    return lines


def _digest(table):
    """Pin a few rows, and sum up the rest. Rows go by label, since rounding may reorder ties."""
    table = table.sort_index(kind="stable")
    shown = table.iloc[np.linspace(0, len(table) - 1, _ROWS_SHOWN).astype(int)]
    means = [f"mean of {len(table)}"]
    checks = [f"check {_checksum(table.index)}"]
    for _, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            mean, check = _sum_up(column.to_numpy(float, na_value=np.nan))
        else:
            mean, check = "", _checksum(column)
        means.append(mean)
        checks.append(check)
    return [*_csv(shown), ",".join(means), ",".join(checks)]


def _sum_up(values):
    """Return the mean, and a sum with weights of either sign, which shows a change in one row."""
    is_known = np.isfinite(values)
    if not is_known.any():
        return "", ""
    mean = values[is_known].mean()
    weights = np.random.default_rng(0).uniform(0.1, 0.2, len(values))
    weights[1::2] *= -1
    # The mean is added, so that the relative tolerance has the column's size to work on.
    check = mean + weights @ np.where(is_known, values - mean, 1)
    return _cell(mean), _cell(check)


def _checksum(cells):
    """Sum up words and whole numbers, but not figures that were rounded for people."""
    text = re.sub(r"\d+\.\d+%?|\d+%", "", "\n".join(_cell(cell) for cell in cells))
    return f"x{zlib.crc32(text.encode()):08x}"


def differences(found, pinned, tolerance):
    """Return a description of each line that differs by more than rounding."""
    return [
        f"found:  {new}\npinned: {old}"
        for new, old in zip_longest(found, pinned, fillvalue="")
        if not _is_same(new.rstrip(), old.rstrip(), tolerance)
    ]


def _is_same(found, pinned, tolerance):
    new = _NUMBER.split(found)
    old = _NUMBER.split(pinned)
    if new[::2] != old[::2]:
        return False
    is_sentence = pinned.startswith(">")
    numbers = zip(new[1::2], old[1::2], strict=True)
    return all(_is_close(first, second, tolerance, is_sentence) for first, second in numbers)


def _is_close(found, pinned, tolerance, is_sentence):
    if found.endswith("%") != pinned.endswith("%"):
        return False
    expected = float(pinned.rstrip("%"))
    allowed = tolerance.absolute + tolerance.relative * abs(expected)
    if pinned.endswith("%") or (is_sentence and "." in pinned):
        # A figure that was rounded for people may fall either way in its last digit.
        n_decimals = len(pinned.rstrip("%").partition(".")[2])
        allowed += 10.0**-n_decimals
    return abs(float(found.rstrip("%")) - expected) <= allowed
