"""Which curve a benchmark is fitted with, and what is known of its floor beforehand.

A curve may have a floor, for guessing, and a ceiling, for slips. These are its asymptotes. An
anchor is an earlier fit, whose scale a new one is to take.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data.columns.choices import chance_of_guessing
from irt.models.logistic import GUESS, SLIP
from irt.models.options import SPECIFICATIONS, Sampling, Specification

LEAST_SHARED_ITEMS = 20  # for a link to an anchor by items


class Curve(NamedTuple):
    """The model to fit, and each item's chance of a lucky guess if any item's is known."""

    specification: Specification
    chance: Floats | None = None


def curve_for(
    items: pd.DataFrame, model: str, engine: str, sampling: Sampling, anchor: pd.DataFrame | None
) -> Curve:
    """Settle what `auto` means here. `anchor` is the anchor's table of items.

    `mml` has no priors to steady an asymptote, and several dimensions take none, so there it is the
    2PL. With an anchor that has 20 or more of these items, it is their curve there, since
    difficulties under two curves do not compare. Their mean floor then stands for the chance,
    unless the items have choices.
    """
    specification = SPECIFICATIONS[model]
    shared = None if anchor is None else anchor.reindex(items.index).dropna(subset="difficulty")
    known_floor = 0.0
    if model == "auto" and (engine == "mml" or sampling.dimensions > 1):
        specification = SPECIFICATIONS["2pl"]
    elif model == "auto" and shared is not None and len(shared) >= LEAST_SHARED_ITEMS:
        known_floor, ceiling = mean_floor_and_ceiling(shared)
        has_asymptote = {GUESS: known_floor > 0, SLIP: ceiling < 1}
        specification = Specification(tuple(kind for kind, has in has_asymptote.items() if has))

    if not (specification.learns_asymptotes or GUESS in specification.asymptotes):
        return Curve(specification)
    chance = chance_of_guessing(items)
    if not chance.any():
        chance = np.full(len(items), known_floor)
    return Curve(specification, chance if chance.any() else None)


def name_of_curve(items: Mapping[str, Floats]) -> str:
    """Return the simplest named model that has the asymptotes among these columns of a fit."""
    if "ceiling" in items:
        return "4pl"
    return "3pl" if "floor" in items else "2pl"


def mean_floor_and_ceiling(items: pd.DataFrame) -> tuple[float, float]:
    """Return the means over a fit's items, which are 0 and 1 if its curves have no asymptotes."""
    floor = float(items["floor"].mean()) if "floor" in items else 0.0
    ceiling = float(items["ceiling"].mean()) if "ceiling" in items else 1.0
    return floor, ceiling
