"""Turns the text of an option into the value that the library takes, or refuses it.

An option that can be repeated arrives as a list of texts, or as None if it was not given.
"""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import irt
from irt.errors import IrtError

if TYPE_CHECKING:
    from irt import Fit

_OVERALL = "overall"  # the library's name for the slice that holds every item


def pairs(texts: list[str] | None, flag: str, form: str) -> list[tuple[str, str]]:
    """Split each `NAME=VALUE` at its first equals sign. The value may be empty, and the name not.

    `flag` and `form` are for the error, which reads as "--link takes KIND=URL".
    """
    names_and_values = []
    for text in texts or []:
        name, equals_sign, value = text.partition("=")
        if not name or not equals_sign:
            raise IrtError(f'{flag} takes {form}, not "{text}".')
        names_and_values.append((name, value))
    return names_and_values


def saved_fit(path: Path | None) -> "Fit | None":
    """Load the fit that `--fit` names, if it was given."""
    return irt.Fit.load(path) if path else None


def sheet_length(text: str) -> int:
    """Read the N of `irt review --sheet N`. People may give a file there, or a worksheet's name."""
    if not text.isdecimal() or int(text) < 1:
        raise IrtError(
            f'Here --sheet takes the number of items to review, and was given "{text}". The file '
            "goes after -o, as in --sheet 50 -o verdicts.xlsx."
        )
    return int(text)


def weights(texts: list[str] | None) -> dict[str, float]:
    """Read each `--weight NAME=W` as a benchmark's weight. Two weights for one are refused."""
    weight_of: dict[str, float] = {}
    for name, text in pairs(texts, "--weight", "NAME=W"):
        try:
            weight = float(text)
        except ValueError:
            raise IrtError("--weight takes a name and a number, as in mmlu=2.") from None
        if name in weight_of and weight_of[name] != weight:
            raise IrtError(
                f"--weight gives {name} both {weight_of[name]:g} and {weight:g}. Keep one."
            )
        weight_of[name] = weight
    return weight_of


def limits(texts: list[str] | None) -> float | dict[str, float] | None:
    """Read each `--max-drop [SLICE=]X`: how far a model may fall, overall or on a slice of items.

    Of two limits for one slice, the smaller holds.

    Returns:
        None if there is no limit, a number if there is only the overall one, and otherwise the
        limits by slice, in which the overall one is called "overall".
    """
    if not texts:
        return None
    limit_of: dict[str, float] = {}
    for text in texts:
        name, _, number = text.rpartition("=")  # A slice's name may hold an equals sign.
        slice_name = name.strip() or _OVERALL
        limit_of[slice_name] = min(_share_of_scale(number), limit_of.get(slice_name, math.inf))
    if list(limit_of) == [_OVERALL]:
        return limit_of[_OVERALL]
    return limit_of


def _share_of_scale(text: str) -> float:
    """Read a limit, which is at least 0 and below 1. No drop could exceed a larger one."""
    try:
        share = float(text)
    except ValueError:
        share = None
    if share is None or not 0 <= share < 1:
        raise IrtError(
            f'The largest drop is "{text}". Give a share of the scale, such as 0.02 for 2%, '
            "or for one slice, NAME=0.02."
        )
    return share
