"""Which curve a benchmark is fitted with, and what is known of its floor beforehand.

A curve may have a floor, for guessing, and a ceiling, for slips. These are its asymptotes. An
anchor is an earlier fit, whose scale a new one is to take.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data.columns.choices import chance_of_guessing
from irt.errors import IrtError
from irt.models.logistic import GUESS, SLIP
from irt.models.options import SPECIFICATIONS, Sampling, Specification
from irt.models.result import Fit, found_its_curve, mean_floor_and_ceiling

LEAST_SHARED_ITEMS = 20  # for a link to an anchor by items


class Curve(NamedTuple):
    """The model to fit, and each item's chance of a lucky guess if any item's is known."""

    specification: Specification
    chance: Floats | None = None


def curve_for(
    items: pd.DataFrame, model: str, engine: str, sampling: Sampling, anchor: Fit | None
) -> Curve:
    """Settle what `auto` means here.

    `mml` has no priors to steady an asymptote, and several dimensions take none, so there it is the
    2PL. Estimates under two curves do not compare, so an anchor lends its curve in two cases:

    - It has 20 or more of these items. Their mean floor there then stands for the chance, unless
      the items have choices.
    - It made no search for its curve, as when a model is named. That curve may be wrong, and then
      it bends the scale in a way that only the same curve repeats.

    Raises:
        IrtError: If the model cannot take the curve that the shared items have in the anchor.
    """
    specification = SPECIFICATIONS[model]
    if model == "auto" and (engine == "mml" or sampling.dimensions > 1):
        specification = SPECIFICATIONS["2pl"]

    known_floor = 0.0
    if anchor is not None:
        shared = anchor.items.reindex(items.index).dropna(subset="difficulty")
        shares_items = len(shared) >= LEAST_SHARED_ITEMS
        of_anchor = _asymptotes_of(shared if shares_items else anchor.items)
        lends_curve = shares_items or not found_its_curve(anchor)
        if specification.learns_asymptotes and lends_curve:
            specification = Specification(of_anchor)
        if shares_items:
            _check_same_curve(specification.asymptotes, of_anchor)
            known_floor, _ = mean_floor_and_ceiling(shared)

    if not (specification.learns_asymptotes or GUESS in specification.asymptotes):
        return Curve(specification)
    chance = chance_of_guessing(items)
    if not chance.any():
        chance = np.full(len(items), known_floor)
    return Curve(specification, chance if chance.any() else None)


def _asymptotes_of(items: pd.DataFrame) -> tuple[int, ...]:
    floor, ceiling = mean_floor_and_ceiling(items)
    has_asymptote = {GUESS: floor > 0, SLIP: ceiling < 1}
    return tuple(kind for kind, has in has_asymptote.items() if has)


def _check_same_curve(asymptotes: tuple[int, ...], of_anchor: tuple[int, ...]) -> None:
    curve = _simplest_model_with(asymptotes)
    anchors_curve = _simplest_model_with(of_anchor)
    if curve != anchors_curve:
        raise IrtError(
            f"The anchor gives these items the curves of the {anchors_curve}, and this fit would "
            f"give them those of the {curve}. Items that have not changed would then seem to have "
            "drifted. Use the default model and method, which take the anchor's curves, or fit "
            "the anchor again in the same way as this."
        )


def _simplest_model_with(asymptotes: Collection[int]) -> str:
    if SLIP in asymptotes:
        return "4pl"
    return "3pl" if GUESS in asymptotes else "2pl"


def name_of_curve(items: Mapping[str, Floats]) -> str:
    """Return the simplest named model that has the asymptotes among these columns of a fit."""
    column_of = {GUESS: "floor", SLIP: "ceiling"}
    return _simplest_model_with([kind for kind, column in column_of.items() if column in items])
