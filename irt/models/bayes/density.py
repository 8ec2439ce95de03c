"""The joint density that NUTS samples and SVI approximates, as a function of one flat vector.

    log joint = log prior (this module) + log-likelihood (`likelihood.py`)

The priors are those of the default fit, the one by variational EM that is made first. Each set of
random effects, such as the items' log slopes, is normal, and its mean and log sd (together its
hyperparameters) have normal priors. Three changes of variables make the density easy to sample:

1. Abilities are standardised inside the model, so nothing trades off against their origin and unit.
2. Each set of random effects is centred as far as the data determine it. See `PartlyCentred`.
3. The vector is measured from the default fit, in that fit's standard errors. So a sampler starts
   in place, with the right step sizes.

`log_joint` is the definition. `gradient.py` repeats it for the commonest models, for speed, so a
change here or in `likelihood.py` that touches those must be made there too.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from irt.arrays import Array
from irt.models.bayes import likelihood
from irt.models.bayes.gradient import AnalyticDensity, has_formulas
from irt.models.bayes.likelihood import Parameters, Rows
from irt.models.bayes.observations import Observations
from irt.models.bayes.starts import SCALAR_PRIOR_SD, Start, hyper_name
from irt.models.em.priors import CENTRE, MEAN, WIDTH


@dataclass(frozen=True)
class PartlyCentred:
    """Random effects, values ~ N(m, sd^2), in coordinates `raw` that suit the amount of data.

        values = m + sd u,   u = (raw - c (m - m0) / sd0) x (sd0 / sd)^c

    m0 and sd0 are m and sd at the start. With the centring c = 0, `raw` is u, which suits effects
    that the data say little of. With c = 1, `raw` is (values - m0) / sd0, which suits those that
    the data pin down.

    Attributes:
        centring: c, from 0 to 1.
        start: m0 and log sd0.
        hyperprior: For m and for log sd, the CENTRE and WIDTH of its normal prior (2 x 2).
    """

    centring: float
    start: Tensor
    hyperprior: Tensor

    def resolve(self, hyper: Tensor, raw: Tensor) -> tuple[Tensor, Tensor]:
        """Return the values, and the log prior of `raw` and of `hyper`, which is m and log sd.

            log prior = -(|u|^2 + |h|^2) / 2 - n c log(sd / sd0)

        h is `hyper`, less its prior's centres and over its widths. The last term is the log
        Jacobian of the n effects.
        """
        mean, log_sd = hyper.unbind()
        _, start_log_sd = self.start.unbind()
        shift, log_stretch = (self.centring * (hyper - self.start)).unbind()
        u = (raw - shift / start_log_sd.exp()) * (-log_stretch).exp()

        hyper_z = (hyper - self.hyperprior[:, CENTRE]) / self.hyperprior[:, WIDTH]
        log_jacobian = -len(raw) * log_stretch
        return mean + log_sd.exp() * u, -(u @ u + hyper_z @ hyper_z) / 2 + log_jacobian


class Density:
    """The log joint density of a model, given its responses and its start.

    Attributes:
        n_rows: The number of rows of responses.
    """

    def __init__(
        self, data: Observations, start: Start, device: torch.device, dtype: torch.dtype
    ) -> None:
        self._device = device
        self._dtype = dtype

        columns = [getattr(data, name) for name in Rows._fields]
        self._rows = Rows._make(
            None if column is None else self._tensor(column) for column in columns
        )
        self.n_rows = len(data.item)
        self._n_subjects = data.cells.shape[0]
        self._grade_shares = self._tensor(data.grades.shares) if data.grades else None
        self._cut_weights = self._tensor(data.grades.cut_weights) if data.grades else None

        self._size_of_piece = {name: piece.centre.size for name, piece in start.pieces().items()}
        centre, scale = start.whole_vector()
        self._centre = self._tensor(centre)
        self._scale = self._tensor(scale)

        self._start = start
        self._typical_ability_sd = start.typical_ability_sd
        self._random_effects = {
            name: PartlyCentred(
                effects.centring, self._tensor(effects.hyper), self._tensor(effects.hyperprior)
            )
            for name, effects in start.random_effects.items()
        }

        self._analytic = None
        if device.type == "cpu" and has_formulas(data, start):
            self._analytic = AnalyticDensity(data, start)

    def zeros(self) -> Tensor:
        """Return the vector that stands for the default fit."""
        return torch.zeros_like(self._centre)

    def common_moves(self) -> Tensor:
        """Return `Start.common_moves` as a tensor."""
        return self._tensor(self._start.common_moves())

    def log_joint(self, vector: Tensor, rows: Tensor | None = None) -> Tensor:
        """Return the log density up to a constant. Given `rows`, estimate it from just those."""
        parameters, log_prior = self.resolve(vector)
        batch = self._rows if rows is None else self._rows.take(rows)
        scaling = self.n_rows / len(batch.item)
        return log_prior + likelihood.log_likelihood(parameters, batch) * scaling

    def value(self, vector: Tensor) -> float:
        """Return `log_joint` of all the rows as a number, by `gradient.py` if it can."""
        if self._analytic:
            value, _ = self.summed_value_and_gradient(vector[None])
            return value
        return float(self.log_joint(vector))

    def gradient(self, vector: Tensor, rows: Tensor | None = None) -> Tensor:
        """Return the gradient of `log_joint`: by `gradient.py` if it can, or else by autograd."""
        if self._analytic and rows is None:
            _, gradients = self.summed_value_and_gradient(vector[None])
            return gradients[0]
        vector = vector.detach().requires_grad_()
        return torch.autograd.grad(self.log_joint(vector, rows), vector)[0]

    def summed_value_and_gradient(self, vectors: Tensor) -> tuple[float, Tensor]:
        """Return the sum of `log_joint` over some vectors (chains x size), and their gradients."""
        vectors = vectors.detach()
        if self._analytic:
            value, gradients = self._analytic.value_and_gradient(vectors.numpy())
            return value, torch.from_numpy(gradients).to(self._dtype)
        total = torch.vmap(self.log_joint)(vectors.requires_grad_()).sum()
        return total.item(), torch.autograd.grad(total, vectors)[0]

    def expected_responses(self, vector: Tensor) -> Tensor:
        """Return each row's probability of a pass, or its expected score."""
        parameters, _ = self.resolve(vector)
        return likelihood.expected_responses(parameters, self._rows, self._grade_shares)

    def resolve(self, vector: Tensor) -> tuple[Parameters, Tensor]:
        """Return the model's parameters by name, and the log prior of the vector.

        The first dimension of ability is `ability`, and any further ones are `skills`. A scalar,
        such as a log slope that all items share, has the prior N(0, `SCALAR_PRIOR_SD`^2).
        """
        flat = torch.addcmul(self._centre, self._scale, vector)
        pieces = flat.split(list(self._size_of_piece.values()))
        raw = dict(zip(self._size_of_piece, pieces, strict=True))

        (ability, *skills), log_prior = self._standardised(raw["ability"])
        parameters = {"ability": ability}
        if skills:
            parameters["skills"] = torch.stack(skills, dim=1)
        for name, effects in self._random_effects.items():
            hyper = raw[hyper_name(name)]
            parameters[hyper_name(name)] = hyper
            parameters[name], of_effects = effects.resolve(hyper, raw[name])
            log_prior = log_prior + of_effects
        for name in self._start.scalars:
            parameters[name] = raw[name]
            log_prior = log_prior - raw[name] @ raw[name] / (2 * SCALAR_PRIOR_SD**2)
        return parameters | self._item_parameters(parameters), log_prior

    def _item_parameters(self, parameters: Parameters) -> Parameters:
        """Derive `difficulty`, `discrimination` and any `cuts` from the parameters with priors.

        Under the graded model, a cut is the logit at which an item passes from one grade to the
        next. The cuts are running sums of the gaps between them, less their weighted mean.
        """
        log_slope = parameters["log_slope"]
        is_common = "log_slope" in self._start.scalars
        typical_log_slope = log_slope if is_common else parameters[hyper_name("log_slope")][MEAN]
        # Difficulty's prior is stated in logits, so it is divided by the typical slope.
        difficulty = parameters["logit_difficulty"] * (-typical_log_slope).exp()
        derived = {
            "difficulty": difficulty,
            "discrimination": log_slope.exp().expand_as(difficulty),
        }
        if self._cut_weights is not None:
            gaps = [parameters[f"log_gap_{k}"].exp() for k in range(len(self._cut_weights) - 1)]
            cuts = torch.stack([torch.zeros_like(difficulty), *gaps]).cumsum(0)
            derived["cuts"] = cuts - self._cut_weights @ cuts
        return derived

    def _standardised(self, raw: Tensor) -> tuple[list[Tensor], Tensor]:
        """Give each dimension of ability mean 0, variance 1 and no correlation with those before.

        What these steps (Gram and Schmidt's) remove does not enter the likelihood, so its prior
        changes no result. Its log prior is returned too. Each mean, each overlap with an earlier
        dimension and each sd - 1 is N(0, s^2 / n), for n subjects whose median standard error is s.
        That is as tight as the abilities' posterior, so the sampler meets no direction that is far
        wider than the rest.
        """
        n = self._n_subjects
        dimensions: list[Tensor] = []
        removed = []
        for values in raw.view(-1, n):
            mean = values.mean()
            values = values - mean
            removed.append(mean)
            for earlier in dimensions:
                overlap = values @ earlier / n
                values = values - overlap * earlier
                removed.append(overlap)
            sd = (values @ values / n).sqrt()
            dimensions.append(values / sd)
            removed.append(sd - 1)
        excess = torch.stack(removed)
        return dimensions, excess @ excess * (-n / (2 * self._typical_ability_sd**2))

    def _tensor(self, values: Array) -> Tensor:
        is_index = values.dtype.kind == "i"
        return torch.tensor(values, dtype=None if is_index else self._dtype, device=self._device)
