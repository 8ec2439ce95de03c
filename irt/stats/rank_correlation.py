"""Kendall's rank correlation. SciPy has it too, in a module that takes a second to import."""

import numpy as np

from irt.arrays import Floats, blocks

_DECIMALS = 6  # Figures that differ only past these are tied.
_PAIRS_AT_A_TIME = 1 << 20


def kendall_tau(first: Floats, second: Floats) -> float:
    """Return tau-b between two figures for each subject, or NaN if all are tied on either."""
    sums = np.zeros(3)
    for rows in blocks(len(first), _PAIRS_AT_A_TIME // max(len(first), 1)):
        sums += _sums(first[rows, None] - first, second[rows, None] - second)
    return _tau(sums)


def kendall_tau_of_leads(first: Floats, second: Floats) -> float:
    """Return tau-b from two measures of how far one subject leads another, for each pair."""
    return _tau(_sums(first, second))


def _sums(first: Floats, second: Floats) -> Floats:
    first_signs = np.sign(first.round(_DECIMALS)).ravel()
    second_signs = np.sign(second.round(_DECIMALS)).ravel()
    return np.array(
        [first_signs @ second_signs, first_signs @ first_signs, second_signs @ second_signs]
    )


def _tau(sums: Floats) -> float:
    """Return sum s t / sqrt(sum s^2 sum t^2), for the signs s and t of the pairs' two leads."""
    agreement, untied_first, untied_second = sums
    if untied_first * untied_second == 0:
        return np.nan
    return float(agreement / np.sqrt(untied_first * untied_second))
