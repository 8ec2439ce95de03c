"""The log joint density of `density.py` and its gradient, by formulas in NumPy.

On a small matrix nearly all of autograd's time is overhead, and these formulas are several times as
fast. They cover the Rasch model and the 2PL, with or without groups and further dimensions.
`density.py` defines the model, and the tests compare this module with autograd on that definition.

An `effect` is what a subject adds to its ability on one group of items, and a testlet is such a
pair of a subject and a group. `skills` are a subject's abilities on the dimensions past the first,
and `loading` holds the items' slopes on those.

Each step from the vector to the likelihood is a class. Making one computes the step's values, and
its `gradient` is the chain rule through it. In formulas D(x) is the derivative of the log density
by x, and in code it is `by_x`.
"""

import numpy as np

from irt.arrays import Floats
from irt.models.bayes.observations import Observations
from irt.models.bayes.starts import SCALAR_PRIOR_SD, RandomEffects, Start, hyper_name
from irt.models.em.priors import MEAN

_COVERED_EFFECTS = {"logit_difficulty", "log_slope", "effect", "loading"}
_MOST_ROWS = 1 << 17  # Past so many responses autograd's overhead is small, and it has threads.

Arrays = dict[str, Floats]


def has_formulas(data: Observations, start: Start) -> bool:
    """Say whether `AnalyticDensity` covers this model, and is worth using on so many responses."""
    is_covered = _COVERED_EFFECTS.issuperset(start.random_effects) and data.grades is None
    return is_covered and len(data.item) <= _MOST_ROWS


class AnalyticDensity:
    """The same function of the same vector as `Density.log_joint`, with its gradient.

    The vector stands for centre + scale x vector, which is cut into named pieces, called `raw`.
    """

    def __init__(self, data: Observations, start: Start) -> None:
        self._responses = _Responses(data)
        self._n_subjects, self._n_items = data.cells.shape
        self._random_effects = start.random_effects
        self._tightness = self._n_subjects / start.typical_ability_sd**2
        self._centre, self._scale = start.whole_vector()

        self._place_of_piece = {}
        first = 0
        for name, piece in start.pieces().items():
            self._place_of_piece[name] = slice(first, first + piece.centre.size)
            first += piece.centre.size

    def value_and_gradient(self, vector: Floats) -> tuple[float, Floats]:
        """Return the log density up to a constant, and its derivative by each entry.

        Where the abilities cannot be standardised, they are -infinity and zeros.
        """
        flat = self._centre + self._scale * vector
        raw: Arrays = {name: flat[place] for name, place in self._place_of_piece.items()}
        # A sampler may try a point so far out that this overflows. It then rejects the point.
        with np.errstate(all="ignore"):
            try:
                log_joint, by_raw = self._of_pieces(raw)
            except np.linalg.LinAlgError:
                return -np.inf, np.zeros(len(vector))
            return log_joint, self._scale * np.concatenate([by_raw[name] for name in raw])

    def _of_pieces(self, raw: Arrays) -> tuple[float, Arrays]:
        """Go forward from the vector's pieces to the log density, and back to its derivatives.

        With t the typical log slope, difficulty = logit_difficulty x exp(-t). So D(t) gains
        -sum difficulty x D(difficulty). t is the mean of the log slopes' prior or, if all items
        share one slope, the log of that slope, which then has a normal prior of its own.
        """
        abilities = _Standardised(raw["ability"].reshape(-1, self._n_subjects), self._tightness)
        effects = {
            name: _PartlyCentred(start, raw[hyper_name(name)], raw[name])
            for name, start in self._random_effects.items()
        }
        values = {name: step.values for name, step in effects.items()}
        log_joint = abilities.log_prior + sum(step.log_prior for step in effects.values())

        is_common = "log_slope" not in effects
        if is_common:
            typical = raw["log_slope"][0]
            values["log_slope"] = np.full(self._n_items, typical)
            log_joint -= typical**2 / (2 * SCALAR_PRIOR_SD**2)
        else:
            typical = raw[hyper_name("log_slope")][MEAN]
        values["difficulty"] = values["logit_difficulty"] * np.exp(-typical)

        log_likelihood, by_value = self._responses.value_and_gradient(abilities.values, values)

        by_value["logit_difficulty"] = by_value["difficulty"] * np.exp(-typical)
        by_typical = -values["difficulty"] @ by_value["difficulty"]
        by_raw = {"ability": abilities.gradient(by_value["abilities"]).ravel()}
        for name, step in effects.items():
            by_raw[hyper_name(name)], by_raw[name] = step.gradient(by_value[name])
        if is_common:
            by_typical += by_value["log_slope"].sum() - typical / SCALAR_PRIOR_SD**2
            by_raw["log_slope"] = np.array([by_typical])
        else:
            by_raw[hyper_name("log_slope")][MEAN] += by_typical
        return log_joint + log_likelihood, by_raw


class _Responses:
    """The likelihood of `likelihood.py`. For the row of subject s and item j,

        z = slope_j x lead + sum_d skill_ds loading_jd,   lead = ability_s + effect - difficulty_j
        log-likelihood = sum of passes x z - (passes + failures) log(1 + exp(z))
        D(z) = passes - (passes + failures) logistic(z),   the residual

    A parameter's derivative is the sum, over its rows, of the residual x the derivative of z by it.
    The rows must be in the order of their subjects, and every subject must have some.
    """

    def __init__(self, data: Observations) -> None:
        self._item = data.item
        self._testlet = data.testlet
        self._n_items = data.cells.shape[1]
        self._n_rows_of_subject = np.bincount(data.subject)
        self._first_row_of_subject = np.cumsum(self._n_rows_of_subject) - self._n_rows_of_subject
        self._passes = data.passes.astype(np.float32)
        self._trials = (data.passes + data.failures).astype(np.float32)

    def value_and_gradient(self, abilities: Floats, values: Arrays) -> tuple[float, Arrays]:
        """Return the log-likelihood, and its derivatives by `abilities` and by the `values` used.

        `abilities` is dimensions x subjects: the ability, and then any skills.
        """
        ability, *skills = abilities.repeat(self._n_rows_of_subject, axis=1)
        slope_of_item = np.exp(values["log_slope"])
        slope = slope_of_item[self._item]
        lead = ability - values["difficulty"][self._item]
        if self._testlet is not None:
            lead += values["effect"][self._testlet]
        z = slope * lead
        # Each item's loadings lie side by side.
        loadings = [values["loading"][d :: len(skills)][self._item] for d in range(len(skills))]
        for skill, loading in zip(skills, loadings, strict=True):
            z += skill * loading

        log_likelihood, residual = self._of_logits(z)

        by_lead = residual * slope
        by_skills = [self._sum_by_subject(residual * loading) for loading in loadings]
        gradient = {
            "abilities": np.array([self._sum_by_subject(by_lead), *by_skills]),
            "difficulty": -self._sum_by_item(by_lead),
            "log_slope": self._sum_by_item(by_lead * lead),
        }
        if self._testlet is not None:
            gradient["effect"] = np.bincount(self._testlet, by_lead)
        if skills:
            by_loadings = [self._sum_by_item(residual * skill) for skill in skills]
            gradient["loading"] = np.column_stack(by_loadings).ravel()
        return log_likelihood, gradient

    def _of_logits(self, logits: Floats) -> tuple[float, Floats]:
        z = logits.astype(np.float32)  # Its exp and log are several times as fast.
        softplus = np.maximum(z, 0) + np.log(1 + np.exp(-np.abs(z)))  # log(1 + exp(z))
        terms = self._passes * z - self._trials * softplus
        residual = self._passes - self._trials * np.exp(z - softplus)
        return float(terms.sum(dtype=float)), residual.astype(float)

    def _sum_by_subject(self, of_rows: Floats) -> Floats:
        return np.add.reduceat(of_rows, self._first_row_of_subject)

    def _sum_by_item(self, of_rows: Floats) -> Floats:
        return np.asarray(np.bincount(self._item, of_rows, self._n_items), float)


class _PartlyCentred:
    """The n random effects of `density.PartlyCentred`, and their log prior.

        u = (raw - c (m - m0) / sd0) x (sd0 / sd)^c,   values = m + sd u
        log prior = -(|u|^2 + |h|^2) / 2 - n c log(sd / sd0)

    m and sd are the effects' mean and sd, m0 and sd0 those at the start, and c the centring. h is
    `hyper`, which is m and log sd, less its prior's centres and over its prior's widths.
    """

    def __init__(self, start: RandomEffects, hyper: Floats, raw: Floats) -> None:
        mean, log_sd = hyper
        start_mean, start_log_sd = start.hyper
        prior_centres, self._prior_widths = start.hyperprior.T
        log_stretch = start.centring * (log_sd - start_log_sd)

        self._centring = start.centring
        self._sd = np.exp(log_sd)
        self._pull = start.centring * np.exp(-start_log_sd)  # c / sd0
        self._shrinkage = np.exp(-log_stretch)  # (sd0 / sd)^c
        self._u = (raw - self._pull * (mean - start_mean)) * self._shrinkage
        self._h = (hyper - prior_centres) / self._prior_widths

        self.values = mean + self._sd * self._u
        self.log_prior = float(
            -(self._u @ self._u + self._h @ self._h) / 2 - len(raw) * log_stretch
        )

    def gradient(self, by_values: Floats) -> tuple[Floats, Floats]:
        """Return D(hyper) and D(raw), given the likelihood's derivatives g by the values.

        D(u)      = sd g - u
        D(raw)    = D(u) (sd0 / sd)^c
        D(m)      = sum g - (c / sd0) sum D(raw) - h_m / width_m
        D(log sd) = sd g.u - c (D(u).u + n) - h_sd / width_sd
        """
        u = self._u
        by_u = self._sd * by_values - u
        by_raw = by_u * self._shrinkage
        by_mean = by_values.sum() - self._pull * by_raw.sum()
        by_log_sd = self._sd * (by_values @ u) - self._centring * (by_u @ u + len(u))
        return np.array([by_mean, by_log_sd]) - self._h / self._prior_widths, by_raw


class _Standardised:
    """The abilities A (dimensions x n subjects), with mean 0, variance 1 and no correlation.

        raw = mean + L A,   log prior = -tightness (|mean|^2 + |L - I|^2) / 2

    L is the Cholesky factor of raw's covariance, whose entries are the overlaps and sds that Gram
    and Schmidt's steps remove in `Density`. With one dimension it is just the sd. The tightness is
    the prior's precision, n / (the abilities' median standard error)^2.
    """

    def __init__(self, raw: Floats, tightness: float) -> None:
        n_dimensions, n = raw.shape
        self._tightness = tightness
        self._mean = raw.sum(axis=1, keepdims=True) / n
        centred = raw - self._mean
        self._factor = np.linalg.cholesky(centred @ centred.T / n)
        self._inverse = np.linalg.inv(self._factor)
        self._excess = self._factor - np.eye(n_dimensions)

        self.values = self._inverse @ centred
        squares = np.vdot(self._mean, self._mean) + np.vdot(self._excess, self._excess)
        self.log_prior = float(-tightness * squares / 2)

    def gradient(self, by_values: Floats) -> Floats:
        """Return D(raw), given the likelihood's derivatives G by the abilities.

            M      = -tightness L'(L - I) - G A'
            D(raw) = L'^-1 (G - G's mean over subjects + S A / n) - tightness x mean / n

        A prime transposes, and S is the symmetric matrix that has M's lower triangle.
        """
        n_dimensions, n = by_values.shape
        m = -self._tightness * self._factor.T @ self._excess - by_values @ self.values.T
        symmetric = np.where(np.tri(n_dimensions, dtype=bool), m, m.T)
        centred = by_values - by_values.sum(axis=1, keepdims=True) / n
        by_centred = self._inverse.T @ (centred + symmetric @ self.values / n)
        return np.asarray(by_centred - self._tightness * self._mean / n)
