"""Which parameters a Bayesian model has, with their priors, and where its search starts.

It starts at the default fit, the one by variational EM, and takes that fit's standard errors as the
scales of its steps. Where the default fit has no such estimate a rough guess serves, since a start
changes no posterior.

A set of random effects, such as the items' log slopes, shares one normal prior. That prior's mean
and log sd are its hyperparameters, and their own normal priors are its hyperprior.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

from irt.arrays import Floats, sum_by
from irt.errors import IrtError
from irt.models.bayes.observations import Observations
from irt.models.em.priors import GAP_HYPERPRIOR, GROUP_HYPERPRIOR, HYPERPRIOR, LOG_SD, MEAN, WIDTH
from irt.models.engine_output import Estimates
from irt.models.logistic import DIFFICULTY, EXTRAS, GUESS, LOG_SLOPE, SLIP, logit
from irt.models.options import Specification

# A parameter that is not a random effect has a normal prior with mean 0 and this sd, which is the
# same as the prior on the mean of the log slopes.
SCALAR_PRIOR_SD = float(HYPERPRIOR[LOG_SLOPE, MEAN, WIDTH])

# Each hyperprior is [[centre, width] of the mean, [centre, width] of the log sd].
_WIDTH_OF_ZERO = 1e-3  # for a mean that is 0 by definition
_ZERO_MEAN_HYPERPRIOR = np.array([[0, _WIDTH_OF_ZERO], GROUP_HYPERPRIOR])
_CREDIT_HYPERPRIOR = np.array([[0.0, 3.0], [0.0, 0.8]])

_LEAST_LOG_SLOPE_SD = 0.02
_ASYMPTOTE_SD = 0.7  # The data say little of an asymptote's logit, so this is near its prior's.
_LEAST_ABILITY_SPREAD = 0.5  # The default fit's is 1, unless the subjects are all alike.
_LEAST_CENTRING = 0.1


class Piece(NamedTuple):
    """A stretch of the sampler's vector. Its entries v stand for centre + scale x v."""

    centre: Floats
    scale: Floats


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """A first estimate of some random effects: their values, each one's error, and their prior."""

    values: Floats
    sd: Floats
    hyperprior: Floats

    @cached_property
    def hyper(self) -> Floats:
        """The effects' mean and log sd, where sd^2 = the values' variance + mean(error^2).

        The mean is 0 if the hyperprior fixes it there.
        """
        has_free_mean = self.hyperprior[MEAN, WIDTH] > _WIDTH_OF_ZERO
        mean = self.values.mean() if has_free_mean else 0.0
        return np.array([mean, np.log(self.values.var() + np.mean(self.sd**2)) / 2])

    @cached_property
    def centring(self) -> float:
        """The share of the effects' variance that the data explain: the values' variance / sd^2."""
        return float(self.values.var() / np.exp(2 * self.hyper[LOG_SD]))

    def hyper_piece(self) -> Piece:
        """Return the mean and log sd, with rough errors of sd / sqrt(n) and 1.5 / sqrt(n).

        n is the number of effects x max(`centring`, 0.1). Neither error may exceed the width of its
        hyperprior.
        """
        n_seen = len(self.values) * max(self.centring, _LEAST_CENTRING)
        errors = np.array([np.exp(self.hyper[LOG_SD]), 1.5]) / np.sqrt(n_seen)
        return Piece(self.hyper, np.minimum(errors, self.hyperprior[:, WIDTH]))

    def standardised_piece(self) -> Piece:
        """Return the values and their errors, standardised by the effects' mean and sd."""
        mean, log_sd = self.hyper
        return Piece((self.values - mean) / np.exp(log_sd), self.sd / np.exp(log_sd))


@dataclass(frozen=True, eq=False)
class Start:
    """All of a model's parameters, at their first values.

    Attributes:
        abilities: Dimensions x subjects.
        scalars: By name, the parameters that are not random effects, such as a shared log slope.
        random_effects: By name, each set of random effects.
    """

    abilities: Piece
    scalars: dict[str, Piece]
    random_effects: dict[str, RandomEffects]

    @property
    def typical_ability_sd(self) -> float:
        """The median standard error of the abilities, each of which `start_from` caps at 1."""
        return float(np.median(self.abilities.scale))

    def pieces(self) -> dict[str, Piece]:
        """Return the pieces of the sampler's vector, by name and in their order."""
        pieces = {"ability": self.abilities} | self.scalars
        for name, effects in self.random_effects.items():
            pieces[hyper_name(name)] = effects.hyper_piece()
            pieces[name] = effects.standardised_piece()
        return pieces

    def whole_vector(self) -> Piece:
        """Return the pieces joined end to end."""
        pieces = self.pieces().values()
        return Piece(
            np.concatenate([piece.centre.ravel() for piece in pieces]),
            np.concatenate([piece.scale.ravel() for piece in pieces]),
        )

    def common_moves(self) -> Floats:
        """Return the directions of the vector in which many parameters may well move as one.

        They are the columns of the result. Each set of random effects has two: its values shift
        together, or spread apart from their start. Each scalar and hyperparameter is one too.
        """
        moves_of_pieces = []
        for name, piece in self.pieces().items():
            if name == "ability":  # The model standardises these, so neither move does anything.
                moves = np.empty((piece.centre.size, 0))
            elif name in self.random_effects:
                moves = np.column_stack([1 / piece.scale, piece.centre / piece.scale])
            else:
                moves = np.eye(piece.centre.size)
            moves_of_pieces.append(moves)
        return np.asarray(block_diag(*moves_of_pieces))


def hyper_name(name: str) -> str:
    """Return the name under which the mean and log sd of some random effects go."""
    return f"{name} hyper"


def start_from(
    default_fit: Estimates, data: Observations, specification: Specification, dimensions: int
) -> Start:
    """List the parameters of the model, each at the default fit's estimate or at a guess."""
    items = default_fit.items
    slope = items["discrimination"]
    root_n = np.sqrt(len(data.item))  # A parameter that all rows share has an error near 1 / this.
    scalars = {}
    random_effects = {"logit_difficulty": _difficulties_in_logits(items)}
    if specification.common_slope:
        scalars["log_slope"] = Piece(np.log(slope[:1]), np.array([3 / root_n]))
    else:
        sd = np.maximum(items["discrimination_se"] / slope, _LEAST_LOG_SLOPE_SD)
        random_effects["log_slope"] = RandomEffects(np.log(slope), sd, HYPERPRIOR[LOG_SLOPE])

    random_effects |= _asymptotes(default_fit)
    random_effects |= _gaps_between_grades(default_fit, data)
    random_effects |= _group_effects(default_fit)
    if specification.partial_credit:
        random_effects |= _partial_credit(data)
        rise_and_log_precision = np.array([0.2, 1.0])
        scalars["beta"] = Piece(rise_and_log_precision, np.full(2, 2 / root_n))

    abilities = [_first_dimension(default_fit)]
    if dimensions > 1:
        skills, random_effects["loading"] = _further_dimensions(default_fit, data, dimensions)
        abilities.extend(skills)
    ability_sd = np.tile(np.minimum(default_fit.predictor.ability_sd, 1), (dimensions, 1))
    return Start(Piece(np.array(abilities), ability_sd), scalars, random_effects)


def _difficulties_in_logits(items: dict[str, Floats]) -> RandomEffects:
    typical_slope = np.exp(np.log(items["discrimination"]).mean())
    return RandomEffects(
        items["difficulty"] * typical_slope, items["se"] * typical_slope, HYPERPRIOR[DIFFICULTY]
    )


def _asymptotes(default_fit: Estimates) -> dict[str, RandomEffects]:
    """Invert floor = logistic(guess) and ceiling = 1 - (1 - floor) logistic(slip)."""
    assert default_fit.hyperprior is not None
    hyperprior = default_fit.hyperprior[EXTRAS]  # That of the floor follows any choices.
    items = default_fit.items
    sd = np.full(len(items["difficulty"]), _ASYMPTOTE_SD)
    effects = {}
    if "floor" in items:
        effects["guess"] = RandomEffects(logit(items["floor"]), sd, hyperprior[GUESS])
    if "ceiling" in items:
        slip = logit((1 - items["ceiling"]) / (1 - items["floor"]))
        effects["slip"] = RandomEffects(slip, sd, hyperprior[SLIP])
    return effects


def _gaps_between_grades(default_fit: Estimates, data: Observations) -> dict[str, RandomEffects]:
    """Start the graded model's log gaps, each the distance in logits between two thresholds.

    Gap k lies between the thresholds on either side of grade k + 1, counting from 0. The precision
    of its log is taken as the prior's, plus 1 for each of the item's responses with that grade.
    """
    if data.by_grade is None:
        return {}
    items = default_fit.items
    thresholds = np.array([items[name] for name in items if name.startswith("threshold_")])
    gaps = np.diff(thresholds, axis=0) * items["discrimination"]
    prior_sds = np.exp(np.array(default_fit.details["prior"])[EXTRAS, LOG_SD])
    effects = {}
    for k, (gap, prior_sd) in enumerate(zip(gaps, prior_sds, strict=True)):
        n_with_grade = sum_by(data.item, len(gap), data.by_grade[:, k + 1])
        sd = (prior_sd**-2 + n_with_grade) ** -0.5
        effects[f"log_gap_{k}"] = RandomEffects(np.log(gap), sd, GAP_HYPERPRIOR)
    return effects


def _group_effects(default_fit: Estimates) -> dict[str, RandomEffects]:
    testlets = default_fit.predictor.effects
    if not testlets:
        return {}
    effect = testlets.mean - default_fit.predictor.ability[testlets.subject]
    sd = np.minimum(testlets.sd, testlets.group_sd)
    return {"effect": RandomEffects(effect, sd, _ZERO_MEAN_HYPERPRIOR)}


def _partial_credit(data: Observations) -> dict[str, RandomEffects]:
    """Guess the two item parameters of the model in which a failure may earn a partial score.

    `gap` governs how often a failure earns anything, and `credit` how much it then earns.
    """
    assert data.score is not None
    n_items = data.cells.shape[1]
    n_partial = sum_by(data.item, n_items, data.score > 0)
    n_nothing = sum_by(data.item, n_items, data.score == 0)
    mean_score = (sum_by(data.item, n_items, np.nan_to_num(data.score)) + 0.5) / (n_partial + 1)
    gap = 1 + np.log((n_partial + 1) / (n_nothing + 1))
    sd = (1 + n_partial) ** -0.5
    return {
        "gap": RandomEffects(gap, 1.5 * sd, _CREDIT_HYPERPRIOR),
        "credit": RandomEffects(logit(mean_score), sd, _CREDIT_HYPERPRIOR),
    }


def _first_dimension(default_fit: Estimates) -> Floats:
    """Return the default fit's abilities or, if their sd is under 0.5, evenly spaced ones."""
    ability = default_fit.predictor.ability
    if ability.std() < _LEAST_ABILITY_SPREAD:  # Any order will do. This one has an sd near 1.
        return np.linspace(-1.7, 1.7, len(ability))
    return ability


def _further_dimensions(
    default_fit: Estimates, data: Observations, dimensions: int
) -> tuple[Floats, RandomEffects]:
    """Return the skills (further dimensions x subjects) and the items' loadings on them.

    A skill is an ability on a dimension past the first, and a loading is an item's slope on it. The
    skills start as the leading singular vectors of the default fit's residuals, with a mean square
    of 1. An item's loading is sum residual x skill / (2 + sum m (1 - m)), over its cells with the
    expectations m. That is one step of a ridge regression.
    """
    cells = data.cells
    n_subjects, n_items = cells.shape
    if dimensions >= min(n_subjects - 1, n_items):
        raise IrtError(
            f"{n_subjects} subjects and {n_items} items cannot show {dimensions} dimensions. "
            "Ask for fewer."
        )
    expected = default_fit.predictor.cells(cells.subject, cells.item)
    residuals = csr_array((cells.means - expected, (cells.subject, cells.item)), cells.shape)
    fixed_start = np.linspace(1, 2, min(cells.shape))  # The search would otherwise start at random.
    smallest_first, _, _ = svds(residuals, dimensions - 1, v0=fixed_start)
    skills = smallest_first.T[::-1] * np.sqrt(n_subjects)

    ridge = 2
    information = sum_by(cells.item, n_items, expected * (1 - expected))[:, None] + ridge
    loadings = (residuals.T @ skills.T) / information
    sd = np.repeat(information**-0.5, dimensions - 1)
    return skills, RandomEffects(loadings.ravel(), sd, _ZERO_MEAN_HYPERPRIOR)
