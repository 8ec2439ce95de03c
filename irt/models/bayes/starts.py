"""Where the Bayesian engines start: at the default fit, with its standard errors as scales."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

from irt.arrays import Floats, sum_by
from irt.errors import IrtError
from irt.models.bayes.observations import Observations
from irt.models.em.priors import GAP_HYPERPRIOR, GROUP_HYPERPRIOR, HYPERPRIOR
from irt.models.estimates import Estimates
from irt.models.logistic import logit
from irt.models.options import Specification

SCALAR_PRIOR_SD = float(HYPERPRIOR[0, 0, 1])
_ZERO = 1e-3  # the width of the prior on a mean that is 0 by definition
_CENTRED = np.array([[0, _ZERO], GROUP_HYPERPRIOR]).T


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """Random effects with a shared normal prior. `hyperprior` is centres, then widths."""

    values: Floats
    sd: Floats
    hyperprior: Floats

    @property
    def hyper(self) -> Floats:
        """The mean and log sd."""
        mean = self.values.mean() if self.hyperprior[1, 0] > _ZERO else 0.0
        return np.array([mean, np.log(self.values.var() + np.mean(self.sd**2)) / 2])

    @property
    def centring(self) -> float:
        """The share of the variance that the data explain."""
        return float(self.values.var() / np.exp(2 * self.hyper[1]))


@dataclass(frozen=True, eq=False)
class Start:
    ability: Floats  # dimensions x subjects
    ability_sd: Floats
    families: dict[str, RandomEffects]
    scalars: dict[str, tuple[Floats, Floats]]  # values and scales

    @property
    def layout(self) -> tuple[dict[str, int], Floats, Floats]:
        """Of one flat vector: the size of each piece, and each entry's centre and scale."""
        pieces = {"ability": (self.ability, self.ability_sd)} | self.scalars
        for name, family in self.families.items():
            pieces |= _pieces(name, family)
        centres, scales = (
            np.concatenate([part.ravel() for part in parts])
            for parts in zip(*pieces.values(), strict=True)
        )
        return {name: centre.size for name, (centre, _) in pieces.items()}, centres, scales


def start_from(
    fit: Estimates, data: Observations, specification: Specification, dimensions: int
) -> Start:
    predictor, items, (n_subjects, n_items) = fit.predictor, fit.items, data.cells.shape
    slope, ones = items["discrimination"], np.ones(n_items)
    typical = np.exp(np.log(slope).mean())
    families = {
        "logit_difficulty": RandomEffects(
            items["difficulty"] * typical, items["se"] * typical, HYPERPRIOR[1].T
        )
    }
    scalars = {}
    if specification.common_slope:
        scalars["log_slope"] = np.log(slope[:1]), np.array([3 / np.sqrt(len(data.item))])
    else:
        families["log_slope"] = RandomEffects(
            np.log(slope), np.maximum(items["discrimination_se"] / slope, 0.02), HYPERPRIOR[0].T
        )
    if "floor" in items:
        families["guess"] = RandomEffects(logit(items["floor"]), 0.7 * ones, HYPERPRIOR[2].T)
    if "ceiling" in items:
        families["slip"] = RandomEffects(
            logit((1 - items["ceiling"]) / (1 - items["floor"])), 0.7 * ones, HYPERPRIOR[3].T
        )
    if data.by_grade is not None:
        thresholds = np.array([v for name, v in items.items() if name.startswith("threshold_")])
        for k, gap in enumerate(np.diff(thresholds, axis=0) * slope):
            prior_sd = np.exp(fit.details["prior"][2 + k][1])
            sd = (prior_sd**-2 + sum_by(data.item, n_items, data.by_grade[:, k + 1])) ** -0.5
            families[f"log_gap_{k}"] = RandomEffects(np.log(gap), sd, GAP_HYPERPRIOR.T)
    if effects := predictor.effects:
        families["effect"] = RandomEffects(
            effects.mean - predictor.ability[effects.subject],
            np.minimum(effects.sd, effects.group_sd),
            _CENTRED,
        )
    if specification.partial_credit:
        families |= _partial_credit(data)
        scalars["beta"] = np.array([0.2, 1.0]), np.full(2, 2 / np.sqrt(len(data.item)))
    ability = predictor.ability[None]
    if dimensions > 1:
        if dimensions >= min(n_subjects - 1, n_items):
            raise IrtError(
                f"{n_subjects} subjects and {n_items} items cannot show {dimensions} dimensions. "
                "Ask for fewer."
            )
        skills, families["loading"] = _further_dimensions(fit, data, dimensions - 1)
        ability = np.vstack([ability, skills])
    if ability[0].std() < 0.5:  # All alike, so any direction will do.
        ability[0] = np.linspace(-1.7, 1.7, n_subjects)
    return Start(
        ability, np.tile(np.minimum(predictor.ability_sd, 1), (dimensions, 1)), families, scalars
    )


def _partial_credit(data: Observations) -> dict[str, RandomEffects]:
    assert data.score is not None
    n_items, is_partial = data.cells.shape[1], data.score > 0
    n_partial, n_nothing = (
        sum_by(data.item, n_items, rows) for rows in (is_partial, data.score == 0)
    )
    credit = (sum_by(data.item, n_items, np.nan_to_num(data.score)) + 0.5) / (n_partial + 1)
    hyperprior, sd = np.array([[0.0, 0.0], [3.0, 0.8]]), (1 + n_partial) ** -0.5
    return {
        "gap": RandomEffects(1 + np.log((n_partial + 1) / (n_nothing + 1)), 1.5 * sd, hyperprior),
        "credit": RandomEffects(logit(credit), sd, hyperprior),
    }


def _further_dimensions(fit: Estimates, data: Observations, n: int) -> tuple[Floats, RandomEffects]:
    """From the leading singular vectors of the default fit's residuals."""
    cells = data.cells
    probability = fit.predictor.cells(cells.subject, cells.item)
    residuals = csr_array((cells.means - probability, (cells.subject, cells.item)), cells.shape)
    skills = svds(residuals, n, v0=np.linspace(1, 2, min(cells.shape)))[0].T[::-1] * np.sqrt(
        cells.shape[0]
    )
    information = sum_by(cells.item, cells.shape[1], probability * (1 - probability))[:, None] + 2
    loadings = (residuals.T @ skills.T) / information
    return skills, RandomEffects(loadings.ravel(), np.repeat(information**-0.5, n), _CENTRED)


def _pieces(name: str, family: RandomEffects) -> dict[str, tuple[Floats, Floats]]:
    mean, sd = family.hyper[0], np.exp(family.hyper[1])
    hyper_scale = np.minimum(
        np.array([sd, 1.5]) / np.sqrt(len(family.values) * max(family.centring, 0.1)),
        family.hyperprior[1],
    )
    return {
        f"{name} hyper": (family.hyper, hyper_scale),
        name: ((family.values - mean) / sd, family.sd / sd),
    }
