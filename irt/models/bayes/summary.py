"""From a Bayesian engine's draws to estimates: posterior means, errors, intervals and curves.

A testlet is one subject on one group of items. Its effect is what the subject adds to its ability
there, its level is the ability + that effect, and `group_spread` is the sd of all the effects.
`skills` are abilities on dimensions past the first, and `loading` the items' slopes on those.

The default fit is the one by variational EM, from which the engine started. Its nodes are the
evenly spaced abilities at which each item's curve, its expected response, is held.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from irt.arrays import Array, Floats, Ints
from irt.models.bayes import rotation
from irt.models.bayes.density import Density
from irt.models.bayes.observations import Observations
from irt.models.bayes.starts import hyper_name
from irt.models.em.priors import LOG_SD
from irt.models.engine_output import Estimates
from irt.models.families import Graded
from irt.models.logistic import FAIL, PASS, floor_and_ceiling, probabilities
from irt.models.prediction import Curves, Predictor, Skills

_COLLECTED = (
    "ability",
    "difficulty",
    "discrimination",
    "guess",
    "slip",
    "skills",
    "loading",
    "cuts",
)
_KEPT_IN_FIT = ("ability", "difficulty", "discrimination", "guess", "slip", "group_spread")
_DRAWS_FOR_CURVES = 200
_LEAST_UNIT = 1e-2  # for subjects that are all alike


@dataclass(frozen=True, eq=False)
class ParameterDraws:
    """Draws on the scale where the subjects' posterior means have standard deviation 1.

    If that sd is under 0.01 in the sampler's units, 0.01 is taken as the unit.

    Attributes:
        values: By name, each parameter's draws, which are on its first axis.
        level_mean, level_sd: The mean and sd of each testlet's level, whose draws are too many to
            keep. They are empty if items have no groups.
    """

    values: dict[str, Array]
    level_mean: Floats
    level_sd: Floats

    @property
    def asymptotes(self) -> list[Floats]:
        """The draws of `guess` and `slip`, the logits that set any floor and ceiling of a curve."""
        return [self.values[name] for name in ("guess", "slip") if name in self.values]

    def by_chain(self, n_chains: int) -> dict[str, Array]:
        """Return the variables that a fit keeps, each as chains x draws x any more axes."""
        return {
            name: self.values[name].reshape(n_chains, -1, *self.values[name].shape[1:])
            for name in _KEPT_IN_FIT
            if name in self.values
        }


@torch.inference_mode()
def collect_draws(
    density: Density, vectors: Iterable[Tensor], data: Observations
) -> ParameterDraws:
    """Turn each of a sampler's vectors into the model's parameters, and gather those."""
    subjects = subject_of_testlet(data)
    level_sum = np.zeros(len(subjects))
    level_sum_of_squares = np.zeros(len(subjects))
    collected = defaultdict(list)
    for vector in vectors:
        tensors, _ = density.resolve(vector)
        parameters = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        for name in _COLLECTED:
            if name in parameters:
                collected[name].append(parameters[name].astype(np.float32))
        if "effect" in parameters:
            level = (parameters["ability"][subjects] + parameters["effect"]).astype(float)
            level_sum += level
            level_sum_of_squares += level**2
            collected["group_spread"].append(np.exp(parameters[hyper_name("effect")][LOG_SD]))

    values = {name: np.array(draws) for name, draws in collected.items()}
    n_draws = len(values["ability"])
    level_mean = level_sum / n_draws
    level_sd = np.sqrt(np.maximum(level_sum_of_squares / n_draws - level_mean**2, 0))

    unit = max(float(values["ability"].mean(axis=0).std()), _LEAST_UNIT)
    for name in values.keys() & {"ability", "difficulty", "group_spread"}:
        values[name] /= unit
    values["discrimination"] *= unit
    return ParameterDraws(values, level_mean / unit, level_sd / unit)


def estimates_from(draws: ParameterDraws, data: Observations, default_fit: Estimates) -> Estimates:
    """Summarise the draws. The default fit lends its nodes, and its list of testlets.

    An estimate is the mean of its draws, its error their sd, and its interval their middle 95%.
    With several dimensions, the numbered abilities and loadings are rotated by varimax.
    """
    ability_draws = draws.values["ability"].astype(float)
    ability = ability_draws.mean(axis=0)
    subjects = _error_and_interval(ability_draws)
    items = _item_columns(draws, data.grades)

    effects = default_fit.predictor.effects
    if effects:
        group_sd = float(draws.values["group_spread"].mean())
        effects = replace(effects, group_sd=group_sd, mean=draws.level_mean, sd=draws.level_sd)

    skills = None
    if "skills" in draws.values:
        loading_draws = draws.values["loading"].reshape(*draws.values["difficulty"].shape, -1)
        skills = Skills(*rotation.aligned_means(draws.values["skills"], loading_draws))
        loadings = np.column_stack([items["discrimination"], skills.loadings])
        axes = rotation.varimax(loadings)
        subjects |= _numbered("ability", np.column_stack([ability, skills.abilities]) @ axes)
        items |= _numbered("loading", loadings @ axes)

    curves = _mean_curves(draws, data.grades, default_fit.predictor.curves)
    return Estimates(Predictor(curves, ability, subjects["se"], effects, skills), items, subjects)


def subject_of_testlet(data: Observations) -> Ints:
    """Return the code of each testlet's subject. There are none if items have no groups."""
    if data.testlet is None:
        return np.empty(0, int)
    _, first_rows = np.unique(data.testlet, return_index=True)
    return data.subject[first_rows]


def _item_columns(draws: ParameterDraws, grades: Graded | None) -> dict[str, Floats]:
    difficulty = draws.values["difficulty"]
    slope = draws.values["discrimination"]
    columns = {
        "difficulty": difficulty.mean(axis=0, dtype=float),
        **_error_and_interval(difficulty),
        "discrimination": slope.mean(axis=0, dtype=float),
        "discrimination_se": slope.std(axis=0, dtype=float),
    }
    for name, asymptote in floor_and_ceiling(draws.asymptotes).items():
        columns[name] = asymptote.mean(axis=0)
    if grades:
        thresholds = difficulty[:, None] + draws.values["cuts"] / slope[:, None]
        columns |= grades.threshold_columns(thresholds.mean(axis=0))
    return columns


def _error_and_interval(draws: Floats) -> dict[str, Floats]:
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    return {"se": draws.std(axis=0, dtype=float), "lower": lower, "upper": upper}


def _numbered(name: str, by_dimension: Floats) -> dict[str, Floats]:
    return {f"{name}_{number}": column for number, column in enumerate(by_dimension.T, 1)}


def _mean_curves(draws: ParameterDraws, grades: Graded | None, default_curves: Curves) -> Curves:
    """Average each item's expected response over up to 200 draws, at the default fit's nodes."""
    points = default_curves.nodes.points
    n_draws, n_items = draws.values["difficulty"].shape
    totals = np.zeros((2, len(points), n_items), np.float32)  # of the mean, and of 1 - the mean
    for draw in range(0, n_draws, math.ceil(n_draws / _DRAWS_FOR_CURVES)):
        slope = draws.values["discrimination"][draw]
        z = slope * (points[:, None] - draws.values["difficulty"][draw])
        if grades:
            totals += np.exp(grades.log_means_at(z - draws.values["cuts"][draw][:, None]))
        else:
            totals += probabilities(z, [asymptote[draw] for asymptote in draws.asymptotes])
    return replace(default_curves, logits=np.log(totals[PASS] / totals[FAIL]))
