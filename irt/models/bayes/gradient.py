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

One call takes a vector from each of a sampler's chains, since on small arrays NumPy's time goes by
the number of calls. So the arrays that pass between the steps have the chains on their first axis,
and a log density is the sum of theirs.
"""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from irt.arrays import Array, Floats, Ints
from irt.models.bayes.observations import Observations
from irt.models.bayes.starts import SCALAR_PRIOR_SD, RandomEffects, Start, hyper_name
from irt.models.em.priors import LOG_SD, MEAN

_COVERED_EFFECTS = {"logit_difficulty", "log_slope", "effect", "loading"}
_MOST_ROWS = 1 << 17  # Past so many responses autograd's overhead is small, and it has threads.
_LARGEST_LOGIT = 60  # Its exp fits single precision, and no probability past it can matter.

Arrays = dict[str, Floats]


def has_formulas(data: Observations, start: Start) -> bool:
    """Say whether `AnalyticDensity` covers this model, and is worth using on so many responses."""
    is_covered = _COVERED_EFFECTS.issuperset(start.random_effects) and data.grades is None
    return is_covered and len(data.item) <= _MOST_ROWS


class AnalyticDensity:
    """The same function of the same vector as `Density.log_joint`, with its gradient.

    A vector stands for centre + scale x vector, which is cut into named pieces, called `raw`.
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

    def value_and_gradient(self, vectors: Floats) -> tuple[float, Floats]:
        """Return the vectors' summed log density, up to a constant, and its derivatives.

        Where the abilities cannot be standardised, they are -infinity and zeros.
        """
        flat = self._centre + self._scale * vectors
        raw: Arrays = {name: flat[:, place] for name, place in self._place_of_piece.items()}
        # A sampler may try a point so far out that this overflows. It then rejects the point.
        with np.errstate(all="ignore"):
            try:
                log_joint, by_raw = self._of_pieces(raw)
            except np.linalg.LinAlgError:
                return -np.inf, np.zeros(vectors.shape)
            return log_joint, self._scale * np.concatenate([by_raw[name] for name in raw], axis=1)

    def _of_pieces(self, raw: Arrays) -> tuple[float, Arrays]:
        """Go forward from the vectors' pieces to the log density, and back to its derivatives.

        With t the typical log slope, difficulty = logit_difficulty x exp(-t). So D(t) gains
        -sum difficulty x D(difficulty). t is the mean of the log slopes' prior or, if all items
        share one slope, the log of that slope, which then has a normal prior of its own.
        """
        n_chains = len(raw["ability"])
        raw_abilities = raw["ability"].reshape(n_chains, -1, self._n_subjects)
        abilities = _Standardised(raw_abilities, self._tightness)
        effects = {
            name: _PartlyCentred(start, raw[hyper_name(name)], raw[name])
            for name, start in self._random_effects.items()
        }
        values = {name: step.values for name, step in effects.items()}
        values["abilities"] = abilities.values
        log_joint = abilities.log_prior + sum(step.log_prior for step in effects.values())

        is_common = "log_slope" not in effects
        if is_common:
            typical = raw["log_slope"]
            values["log_slope"] = typical.repeat(self._n_items, axis=1)
            log_joint -= _sum_of_squares(typical) / (2 * SCALAR_PRIOR_SD**2)
        else:
            typical = raw[hyper_name("log_slope")][:, MEAN, None]
        values["difficulty"] = values["logit_difficulty"] * np.exp(-typical)

        log_likelihood, by_value = self._responses.value_and_gradient(values)

        by_value["logit_difficulty"] = by_value["difficulty"] * np.exp(-typical)
        by_typical = -_total(values["difficulty"] * by_value["difficulty"])
        by_raw = {"ability": abilities.gradient(by_value["abilities"]).reshape(n_chains, -1)}
        for name, step in effects.items():
            by_raw[hyper_name(name)], by_raw[name] = step.gradient(by_value[name])
        if is_common:
            by_prior = -typical / SCALAR_PRIOR_SD**2
            by_raw["log_slope"] = by_typical + _total(by_value["log_slope"]) + by_prior
        else:
            by_raw[hyper_name("log_slope")][:, MEAN, None] += by_typical
        return log_joint + log_likelihood, by_raw


class _Responses:
    """The likelihood of `likelihood.py`. For the row of subject s and item j,

        z = slope_j x lead + sum_d skill_ds loading_jd,   lead = ability_s + effect - difficulty_j
        log-likelihood = sum of passes x z - trials x log(1 + exp(z)),   trials = passes + failures
        D(z) = passes - trials x logistic(z),   the residual

    A parameter's derivative is the sum, over its rows, of the residual x the derivative of z by it.
    z is kept within 60 of 0.
    """

    def __init__(self, data: Observations) -> None:
        n_subjects, n_items = data.cells.shape
        self._subjects = _Codes(data.subject, n_subjects)
        self._items = _Codes(data.item, n_items)
        self._testlets = None
        if data.testlet is not None:
            self._testlets = _Codes(data.testlet, data.testlet.max() + 1)
        self._passes = data.passes.astype(np.float32)
        self._trials = (data.passes + data.failures).astype(np.float32)

    def value_and_gradient(self, values: Arrays) -> tuple[float, Arrays]:
        """Return the chains' summed log-likelihood, and its derivatives by the `values` used.

        The rows are many, so each chain takes its turn. Arrays for all at once are slower.
        """
        log_likelihood = 0.0
        by_values = defaultdict(list)
        for chain in range(len(values["abilities"])):
            of_chain, gradient = self._of_chain({name: values[name][chain] for name in values})
            log_likelihood += of_chain
            for name, derivatives in gradient.items():
                by_values[name].append(derivatives)
        return log_likelihood, {name: np.array(by_values[name], float) for name in by_values}

    def _of_chain(self, values: Arrays) -> tuple[float, dict[str, Array]]:
        """Take one chain's values, whose `abilities` are dimensions x subjects."""
        subjects = self._subjects
        items = self._items
        ability, *skills = (subjects.spread(dimension) for dimension in values["abilities"])
        lead = ability - items.spread(values["difficulty"])
        if self._testlets:
            lead += self._testlets.spread(values["effect"])
        slope = items.spread(np.exp(values["log_slope"]))
        z = slope * lead
        # Each item's loadings lie side by side.
        loadings = [items.spread(values["loading"][d :: len(skills)]) for d in range(len(skills))]
        for skill, loading in zip(skills, loadings, strict=True):
            z += skill * loading

        log_likelihood, residual = self._of_logits(z)

        by_lead = residual * slope
        by_skills = [subjects.sum(residual * loading) for loading in loadings]
        gradient = {
            "abilities": np.array([subjects.sum(by_lead), *by_skills]),
            "difficulty": -items.sum(by_lead),
            "log_slope": items.sum(by_lead * lead),
        }
        if self._testlets:
            gradient["effect"] = self._testlets.sum(by_lead)
        if skills:
            by_loadings = [items.sum(residual * skill) for skill in skills]
            gradient["loading"] = np.column_stack(by_loadings).ravel()
        return log_likelihood, gradient

    def _of_logits(self, logits: Array) -> tuple[float, Array]:
        z = logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        odds = np.exp(z)
        odds_plus_one = odds + 1
        terms = self._passes * z - self._trials * np.log(odds_plus_one)
        residual = self._passes - self._trials * odds / odds_plus_one
        return float(terms.sum(dtype=float)), residual


class _Codes:
    """Which subject, item or testlet each row has. It takes their values to the rows, and back.

    The rows' values are in single precision, whose exp and log are several times as fast.
    """

    def __init__(self, code_of_row: Ints, n_codes: int) -> None:
        n_rows = len(code_of_row)
        self._code_of_row = code_of_row
        self._membership = csr_array(
            (np.ones(n_rows, np.float32), (code_of_row, np.arange(n_rows))), (n_codes, n_rows)
        )

    def spread(self, of_codes: Floats) -> Array:
        """Give each row the value of its code."""
        return of_codes.astype(np.float32).take(self._code_of_row)

    def sum(self, of_rows: Array) -> Array:
        """Give each code the sum over its rows."""
        return np.asarray(self._membership @ of_rows)


class _PartlyCentred:
    """The n random effects of `density.PartlyCentred`, and their log prior.

        u = (raw - c (m - m0) / sd0) x (sd0 / sd)^c,   values = m + sd u
        log prior = -(|u|^2 + |h|^2) / 2 - n c log(sd / sd0)

    m and sd are the effects' mean and sd, m0 and sd0 those at the start, and c the centring. h is
    `hyper`, which is m and log sd, less its prior's centres and over its prior's widths.
    """

    def __init__(self, start: RandomEffects, hyper: Floats, raw: Floats) -> None:
        mean = hyper[:, MEAN, None]
        log_sd = hyper[:, LOG_SD, None]
        start_mean, start_log_sd = start.hyper
        prior_centres, self._prior_widths = start.hyperprior.T
        log_stretch = start.centring * (log_sd - start_log_sd)

        self._n = raw.shape[1]
        self._centring = start.centring
        self._sd = np.exp(log_sd)
        self._pull = start.centring * np.exp(-start_log_sd)  # c / sd0
        self._shrinkage = np.exp(-log_stretch)  # (sd0 / sd)^c
        self._u = (raw - self._pull * (mean - start_mean)) * self._shrinkage
        self._h = (hyper - prior_centres) / self._prior_widths

        self.values = mean + self._sd * self._u
        squares = _sum_of_squares(self._u) + _sum_of_squares(self._h)
        self.log_prior = -squares / 2 - self._n * float(log_stretch.sum())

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
        by_mean = _total(by_values) - self._pull * _total(by_raw)
        by_log_sd = self._sd * _total(by_values * u) - self._centring * (_total(by_u * u) + self._n)
        return np.concatenate([by_mean, by_log_sd], axis=1) - self._h / self._prior_widths, by_raw


class _Standardised:
    """The abilities A (dimensions x n subjects), with mean 0, variance 1 and no correlation.

        raw = mean + L A,   log prior = -tightness (|mean|^2 + |L - I|^2) / 2

    L is the Cholesky factor of raw's covariance, whose entries are the overlaps and sds that Gram
    and Schmidt's steps remove in `Density`. With one dimension it is just the sd. The tightness is
    the prior's precision, n / (the abilities' median standard error)^2.
    """

    def __init__(self, raw: Floats, tightness: float) -> None:
        _, n_dimensions, n = raw.shape
        self._tightness = tightness
        self._mean = _total(raw) / n
        centred = raw - self._mean
        self._factor = np.linalg.cholesky(centred @ _transposed(centred) / n)
        self._inverse = np.linalg.inv(self._factor)
        self._excess = self._factor - np.eye(n_dimensions)

        self.values = self._inverse @ centred
        squares = _sum_of_squares(self._mean) + _sum_of_squares(self._excess)
        self.log_prior = -tightness * squares / 2

    def gradient(self, by_values: Floats) -> Floats:
        """Return D(raw), given the likelihood's derivatives G by the abilities.

            M      = -tightness L'(L - I) - G A'
            D(raw) = L'^-1 (G - G's mean over subjects + S A / n) - tightness x mean / n

        A prime transposes, and S is the symmetric matrix that has M's lower triangle.
        """
        _, n_dimensions, n = by_values.shape
        of_prior = -self._tightness * _transposed(self._factor) @ self._excess
        m = of_prior - by_values @ _transposed(self.values)
        symmetric = np.where(np.tri(n_dimensions, dtype=bool), m, _transposed(m))
        centred = by_values - _total(by_values) / n
        by_centred = _transposed(self._inverse) @ (centred + symmetric @ self.values / n)
        return np.asarray(by_centred - self._tightness * self._mean / n)


def _total(values: Floats) -> Floats:
    """Sum along the last axis, and keep that axis, so that the result broadcasts."""
    return np.asarray(values.sum(axis=-1, keepdims=True))


def _sum_of_squares(values: Floats) -> float:
    return float(np.vdot(values, values))


def _transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(-1, -2)
