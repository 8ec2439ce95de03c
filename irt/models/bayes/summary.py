"""From posterior draws to estimates."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from torch import Tensor

from irt.arrays import Array, Floats
from irt.models.bayes import rotation
from irt.models.bayes.density import Density
from irt.models.bayes.observations import Observations
from irt.models.estimates import Estimates
from irt.models.families import Graded, Likelihood
from irt.models.logistic import floor_and_ceiling, probabilities
from irt.models.prediction import Curves, GroupEffects, Predictor

_KEPT = ("ability", "difficulty", "discrimination", "guess", "slip", "skills", "loading", "cuts")
_DRAWS_FOR_CURVES = 200


def resolved(density: Density, vectors: Iterable[Tensor], data: Observations) -> dict[str, Array]:
    """The draws of each parameter, on the scale where the mean abilities have sd 1.

    Group effects are too many to keep, so only the mean and sd of ability + effect are.
    """
    kept, moments = defaultdict(list), np.zeros(2)[:, None]
    subject_of_testlet = (
        None
        if data.testlet is None
        else data.subject[np.unique(data.testlet, return_index=True)[1]]
    )
    for vector in vectors:
        found = {name: value.cpu().numpy() for name, value in density.resolve(vector)[0].items()}
        for name in found.keys() & _KEPT:
            kept[name].append(found[name].astype(np.float32))
        if subject_of_testlet is not None:
            level = (found["ability"][subject_of_testlet] + found["effect"]).astype(float)
            moments = moments + np.array([level, level**2])
            kept["group_spread"].append(np.exp(found["effect hyper"][1]))
    draws = {name: np.array(kept[name]) for name in sorted(kept)}
    if subject_of_testlet is not None:
        mean, second = moments / len(draws["ability"])
        draws |= {"testlet_mean": mean, "testlet_sd": np.sqrt(np.maximum(second - mean**2, 0))}
    unit = max(float(draws["ability"].mean(axis=0).std()), 1e-2)
    for name in draws.keys() & {
        "ability",
        "difficulty",
        "group_spread",
        "testlet_mean",
        "testlet_sd",
    }:
        draws[name] /= unit
    draws["discrimination"] *= unit
    return draws


def estimates_from(draws: dict[str, Array], start: Estimates, family: Likelihood) -> Estimates:
    ability, slope = draws["ability"].astype(float), draws["discrimination"]
    asymptotes = [draws[name] for name in ("guess", "slip") if name in draws]
    subjects = _interval(ability)
    items = {
        "difficulty": draws["difficulty"].mean(axis=0, dtype=float),
        **_interval(draws["difficulty"]),
        "discrimination": slope.mean(axis=0, dtype=float),
        "discrimination_se": slope.std(axis=0, dtype=float),
        **{name: values.mean(axis=0) for name, values in floor_and_ceiling(asymptotes).items()},
    }
    if isinstance(family, Graded):
        thresholds = draws["difficulty"][:, None] + draws["cuts"] / slope[:, None]
        items |= family.thresholds(thresholds.mean(axis=0))
    mean, effects, skills = ability.mean(axis=0), None, None
    if old := start.predictor.effects:
        group_sd = float(draws["group_spread"].mean())
        effects = GroupEffects(
            group_sd,
            old.group_of_item,
            old.subject,
            old.group,
            draws["testlet_mean"],
            draws["testlet_sd"],
        )
    if "skills" in draws:
        skills = rotation.aligned_means(draws["skills"], draws["loading"].reshape(*slope.shape, -1))
        loadings = np.column_stack([items["discrimination"], skills[1]])
        turn = rotation.varimax(loadings)
        subjects |= {
            f"ability_{k}": v
            for k, v in enumerate((np.column_stack([mean, skills[0]]) @ turn).T, 1)
        }
        items |= {f"loading_{k}": v for k, v in enumerate((loadings @ turn).T, 1)}
    predictor = Predictor(
        _curves(draws, asymptotes, start, family), mean, subjects["se"], effects, skills
    )
    return Estimates(predictor, items, subjects)


def _interval(draws: Floats) -> dict[str, Floats]:
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    return {"se": draws.std(axis=0, dtype=float), "lower": lower, "upper": upper}


def _curves(
    draws: dict[str, Array], asymptotes: list[Floats], start: Estimates, family: Likelihood
) -> Curves:
    nodes, n_draws = start.predictor.curves.nodes, len(draws["ability"])
    totals = np.zeros((2, nodes.count, draws["difficulty"].shape[1]), np.float32)
    for k in range(0, n_draws, -(-n_draws // _DRAWS_FOR_CURVES)):
        z = draws["discrimination"][k] * (nodes.points[:, None] - draws["difficulty"][k])
        if isinstance(family, Graded):
            totals += np.exp(family.log_means_at(z - draws["cuts"][k][:, None]))
        else:
            totals += probabilities(z, [one[k] for one in asymptotes])
    return replace(start.predictor.curves, logits=np.log(totals[0] / totals[1]))
