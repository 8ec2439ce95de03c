"""What every engine returns: arrays, in the order of the cells' codes."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from irt.arrays import Floats
from irt.models.details import Details
from irt.models.draws import Draws
from irt.models.prediction import Predictor

_LOCATIONS = ("difficulty", "lower", "upper", "threshold_")


@dataclass(frozen=True, eq=False)
class Estimates:
    """`items` has difficulty, se, discrimination, discrimination_se and any further columns.

    `subjects` has any columns besides ability, which is the predictor's. `advice` says what to do
    about a fit that did not converge, and is empty otherwise.
    """

    predictor: Predictor
    items: dict[str, Floats]
    subjects: dict[str, Floats] = field(default_factory=dict)
    advice: str = ""
    log_likelihood: float | None = None
    details: Details = field(default_factory=lambda: Details())
    draws: Draws | None = None

    def standardised(self) -> Self:
        """On the scale where abilities have mean 0 and standard deviation 1."""
        ability, sd = self.predictor.ability, self.predictor.ability_sd
        origin, unit = float(ability.mean()), float(ability.std())
        if unit < 1e-2 * sd.min():  # All alike: there is no sd to take as the unit.
            unit = 1.0
        items = {
            name: (v - origin) / unit if name.startswith(_LOCATIONS) else v
            for name, v in self.items.items()
        }
        items["se"] = items["se"] / unit
        for name in ("discrimination", "discrimination_se"):
            items[name] = items[name] * unit
        return replace(self, predictor=self.predictor.rescaled(origin, unit), items=items)


def error_on_fixed_scale(ability: Floats, sd: Floats) -> Floats:
    """Standard errors without the part that only shifts or stretches all abilities together.

    That part is each subject's leverage on the origin and unit. With a handful of subjects the
    leverage nears 1, which would hide the noise in their differences, so it is capped.
    """
    se: Floats = sd * np.sqrt(1 - np.minimum((1 + ability**2) / len(ability), 0.5))
    return se


def slope_errors(items: dict[str, Floats], ability_se: Floats) -> Floats:
    """The root mean squared error of each slope, per sd of the abilities' population.

    A fit's unit is the sd of n estimates. The population's is u times that, where log u is about
    N(2v + log(1 + mean se^2) / 2, v) for v = 1 / (2n - 2). The error is sqrt(E (u a - estimate)^2).
    """
    v = 1 / (2 * len(ability_se) - 2)
    mean = 2 * v + np.log1p(np.mean(ability_se**2)) / 2
    first, second = np.exp(mean + v / 2), np.exp(2 * mean + 2 * v)
    slope, se = items["discrimination"], items["discrimination_se"]
    return np.asarray(np.sqrt(second * se**2 + (second - 2 * first + 1) * slope**2))
