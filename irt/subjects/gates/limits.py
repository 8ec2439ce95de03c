"""How a gate is set: its options, and the limit on each slice.

A slice is a part of the items that is judged apart, such as a tier, or one benchmark of a suite.
All of the items together are the slice `overall`. A limit is the largest drop that is accepted, as
a share of the scale: 0.02 is two points of accuracy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irt.errors import IrtError, option
from irt.io.ids import text_of
from irt.text.phrases import listing, quoted

OVERALL = "overall"

# One limit for every slice, or limits by slice, or None for no gate.
MaxDrop = float | Mapping[str, float] | None


@dataclass(frozen=True)
class GateOptions:
    """What the user asked of a gate.

    Attributes:
        max_drop: The limits. Without them there is no gate, and results are only described.
        fail_inconclusive: Whether to fail on what is unsure too, such as a drop that is over the
            limit but within noise.
        allow_missing: Whether to judge what was run, where missing results would fail the gate.
    """

    max_drop: MaxDrop = None
    fail_inconclusive: bool = False
    allow_missing: bool = False

    def __post_init__(self) -> None:
        if self.fail_inconclusive and not self.is_set:
            raise IrtError(f"Only a gate can be inconclusive. Give {option('max_drop')} too.")

    @property
    def is_set(self) -> bool:
        return self.max_drop is not None


NO_GATE = GateOptions()


@dataclass(frozen=True, eq=False)
class Limits:
    """The slices and their limits.

    Attributes:
        slices: The label of every slice, with `overall` first.
        by_slice: The limit of each slice that has one, in the same order. The rest are not gated.
        named: The slices whose limit the user gave by name. A bare limit names `overall`.
    """

    slices: list[str]
    by_slice: dict[str, float]
    named: list[str]

    @property
    def covers_all(self) -> bool:
        """Whether every slice has a limit."""
        return len(self.by_slice) == len(self.slices)

    @cached_property
    def families(self) -> list[list[str]]:
        """The sets of slices that share one chance of a false alarm.

        They are `overall` alone, the other slices that have a limit, and those that have none. So
        no slice blunts the overall test, and a slice that is only looked at blunts no gate.
        """
        parts = [label for label in self.slices if label != OVERALL]
        gated = [label for label in parts if label in self.by_slice]
        ungated = [label for label in parts if label not in self.by_slice]
        return [family for family in ([OVERALL], gated, ungated) if family]

    @cached_property
    def family_sizes(self) -> dict[str, int]:
        """For each slice, how many share its chance of a false alarm, itself included."""
        return {label: len(family) for family in self.families for label in family}


def limits_of(max_drop: MaxDrop, slices: list[str]) -> Limits:
    """Give each slice its own limit or, failing that, the limit of `overall`, if there is one."""
    named = _named_limits(max_drop)
    for label, limit in named.items():
        _check_limit(label, limit, slices)
    by_slice = {}
    for label in slices:
        if label in named:
            by_slice[label] = named[label]
        elif OVERALL in named:
            by_slice[label] = named[OVERALL]
    return Limits(slices, by_slice, list(named))


def _named_limits(max_drop: MaxDrop) -> dict[str, float]:
    if max_drop is None:
        return {}
    if not isinstance(max_drop, Mapping):
        return {OVERALL: max_drop}
    if not max_drop:
        raise IrtError(f"{option('max_drop')} has no limit in it. Give one, or leave it out.")
    return {text_of(label): limit for label, limit in max_drop.items()}


def _check_limit(label: str, limit: float, slices: list[str]) -> None:
    if label not in slices:
        raise IrtError(
            f"There is no slice {quoted(label)} to give a limit. Name "
            f"{listing(slices, 12, 'or')}, or slice with {option('by')}."
        )
    if not (isinstance(limit, int | float | np.number) and 0 <= limit < 1):
        raise IrtError(
            f"The largest drop is {limit}. Give a share of the scale, such as 0.02 for 2%."
        )
