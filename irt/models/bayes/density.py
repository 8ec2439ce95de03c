"""The joint density that NUTS samples and SVI approximates, over one flat vector.

The priors are the default fit's. Three things make it easy to sample. Abilities are standardised
inside the model, so that nothing trades off against their origin and unit. Each family of random
effects is centred as far as the data determine it. And the vector is measured from the default fit,
in that fit's standard errors, so that a sampler starts in place with the right step sizes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from irt.arrays import Array
from irt.models.bayes.observations import Observations
from irt.models.bayes.starts import SCALAR_PRIOR_SD, Start
from irt.models.families import Graded

Parameters = dict[str, Tensor]


class _Rows(NamedTuple):
    subject: Tensor
    item: Tensor
    passes: Tensor
    failures: Tensor
    testlet: Tensor | None
    score: Tensor | None
    by_grade: Tensor | None

    def take(self, rows: Tensor) -> "_Rows":
        return _Rows._make(column if column is None else column[rows] for column in self)


@dataclass(frozen=True)
class _Effects:
    """Values of one family: normal, with a mean and log sd that have normal priors."""

    centring: float
    origin: Tensor  # the mean and log sd at the start
    hyperprior: Tensor  # their centres and widths

    def resolve(self, hyper: Tensor, raw: Tensor) -> tuple[Tensor, Tensor]:
        """The values, and their log prior with the Jacobian of the partial centring."""
        shift, stretch = (self.centring * (hyper - self.origin)).unbind()
        standard = (raw - shift / self.origin[1].exp()) * (-stretch).exp()
        surprise = (hyper - self.hyperprior[0]) / self.hyperprior[1]
        log_prior = -(standard @ standard + surprise @ surprise) / 2 - len(raw) * stretch
        mean, log_sd = hyper.unbind()
        return mean + log_sd.exp() * standard, log_prior


class Density:
    def __init__(
        self, data: Observations, start: Start, device: torch.device, dtype: torch.dtype
    ) -> None:
        def tensor(values: Array) -> Tensor:
            return torch.tensor(
                values, dtype=None if values.dtype.kind == "i" else dtype, device=device
            )

        columns = (getattr(data, name) for name in _Rows._fields)
        self._rows = _Rows._make(None if values is None else tensor(values) for values in columns)
        self.n_rows, self._n_subjects = len(data.item), data.cells.shape[0]
        self._ability_sd = float(np.median(start.ability_sd))
        self._effects = {
            name: _Effects(family.centring, tensor(family.hyper), tensor(family.hyperprior))
            for name, family in start.families.items()
        }
        self._sizes, centre, scale = start.layout
        self._centre, self._scale = tensor(centre), tensor(scale)
        self._scalars = list(start.scalars)
        self._grades = None
        if isinstance(data.family, Graded):
            self._grades, self._cut_weights = (
                tensor(data.family.shares),
                tensor(data.family.cut_weights),
            )

    def zeros(self) -> Tensor:
        """The default fit."""
        return torch.zeros_like(self._centre)

    def log_joint(self, vector: Tensor, rows: Tensor | None = None) -> Tensor:
        """Up to a constant. With `rows`, an unbiased estimate from those rows alone."""
        parameters, log_prior = self.resolve(vector)
        batch = self._rows if rows is None else self._rows.take(rows)
        return log_prior + _log_likelihood(parameters, batch) * (self.n_rows / len(batch.item))

    def resolve(self, vector: Tensor) -> tuple[Parameters, Tensor]:
        """The model's parameters, and their log prior."""
        pieces = torch.addcmul(self._centre, self._scale, vector).split(list(self._sizes.values()))
        raw = dict(zip(self._sizes, pieces, strict=True))
        abilities, log_prior = self._standardised(raw["ability"])
        found = {"ability": abilities[0]}
        if len(abilities) > 1:
            found["skills"] = torch.stack(abilities[1:], dim=1)
        for name, effects in self._effects.items():
            found[name], own = effects.resolve(raw[f"{name} hyper"], raw[name])
            found[f"{name} hyper"], log_prior = raw[f"{name} hyper"], log_prior + own
        for name in self._scalars:
            found[name] = raw[name]
            log_prior = log_prior - raw[name] @ raw[name] / (2 * SCALAR_PRIOR_SD**2)
        # Difficulty's prior is stated in logits, so it is divided by the typical slope.
        typical = found.get("log_slope hyper", found["log_slope"])[0]
        found["difficulty"] = found["logit_difficulty"] * (-typical).exp()
        found["discrimination"] = found["log_slope"].exp().expand_as(found["difficulty"])
        if self._grades is not None:
            log_gaps = [found[name] for name in self._effects if name.startswith("log_gap")]
            sums = torch.stack(
                [torch.zeros_like(found["difficulty"]), *map(torch.exp, log_gaps)]
            ).cumsum(0)
            found["cuts"] = sums - self._cut_weights @ sums
        return found, log_prior

    def probability(self, parameters: Parameters) -> Tensor:
        """Of a pass on each row, or its expected score."""
        if self._grades is not None:
            logits = _logits(parameters, self._rows)
            return (
                self._grades @ _log_grade_probabilities(logits, parameters, self._rows.item).exp()
            )
        return log_probabilities(_logits(parameters, self._rows), parameters, self._rows.item)[
            0
        ].exp()

    def _standardised(self, raw: Tensor) -> tuple[list[Tensor], Tensor]:
        """Dimensions of mean 0 and variance 1, uncorrelated, and a prior on what that removes.

        What is removed does not enter the likelihood, so its prior changes no result. It is as
        tight as the abilities' own posterior, which leaves the sampler no long direction.
        """
        n, removed = self._n_subjects, []
        done: list[Tensor] = []
        for values in raw.view(-1, n):
            removed.append(values.mean())
            values = values - removed[-1]
            for earlier in done:
                removed.append(values @ earlier / n)
                values = values - removed[-1] * earlier
            sd = (values @ values / n).sqrt()
            removed.append(sd - 1)
            done.append(values / sd)
        excess = torch.stack(removed)
        return done, excess @ excess * (-n / (2 * self._ability_sd**2))


def log_probabilities(
    logits: Tensor, parameters: Parameters, item: Tensor
) -> tuple[Tensor, Tensor]:
    """log P(pass) and log P(fail), as in `irt.models.logistic`."""
    passes = logsigmoid(logits)
    fails = passes - logits
    if "slip" in parameters:
        slip = parameters["slip"].index_select(0, item)
        passes, fails = (
            passes + logsigmoid(-slip),
            torch.logaddexp(fails, passes + logsigmoid(slip)),
        )
    if "guess" in parameters:
        guess = parameters["guess"].index_select(0, item)
        passes = torch.logaddexp(logsigmoid(guess), passes + logsigmoid(-guess))
        fails = fails + logsigmoid(-guess)
    return passes, fails


def _logits(parameters: Parameters, rows: _Rows) -> Tensor:
    ability = parameters["ability"].index_select(0, rows.subject)
    if rows.testlet is not None:
        ability = ability + parameters["effect"].index_select(0, rows.testlet)
    slope, difficulty = (
        parameters[name].index_select(0, rows.item) for name in ("discrimination", "difficulty")
    )
    logits = slope * (ability - difficulty)
    if "skills" in parameters:
        loadings = parameters["loading"].view(-1, parameters["skills"].shape[1])
        logits = logits + (
            parameters["skills"].index_select(0, rows.subject) * loadings.index_select(0, rows.item)
        ).sum(1)
    return logits


def _log_likelihood(parameters: Parameters, rows: _Rows) -> Tensor:
    logits = _logits(parameters, rows)
    if rows.by_grade is not None:
        return (rows.by_grade.T * _log_grade_probabilities(logits, parameters, rows.item)).sum()
    passes, fails = log_probabilities(logits, parameters, rows.item)
    if rows.score is not None:
        fails = torch.where(
            rows.score.isnan(),
            fails,
            _log_partial_credit(logits, parameters, rows.item, rows.score),
        )
    return rows.passes @ passes + rows.failures @ fails


def _log_grade_probabilities(logits: Tensor, parameters: Parameters, item: Tensor) -> Tensor:
    """Grades x rows, as in `irt.models.families.graded`."""
    cut_logits = logits - parameters["cuts"].index_select(1, item)
    reached = logsigmoid(cut_logits)
    missed = reached - cut_logits
    room = (-(-parameters["cuts"].diff(dim=0)).expm1()).clamp(min=1e-30).log().index_select(1, item)
    return torch.cat([missed[:1], reached[:-1] + missed[1:] + room, reached[-1:]])


def _log_partial_credit(
    logits: Tensor, parameters: Parameters, item: Tensor, score: Tensor
) -> Tensor:
    """Ordered beta: P(pass) = logistic(z), P(score > 0) = logistic(z + gap), a beta between."""
    gap = softplus(parameters["gap"]).index_select(0, item)
    nothing = logsigmoid(-logits - gap)
    between = logsigmoid(logits + gap) + logsigmoid(-logits) + (-(-gap).expm1()).log()
    rise, log_precision = parameters["beta"].unbind()
    mean = (parameters["credit"].index_select(0, item) + rise * logits).clamp(-8, 8).sigmoid()
    share = torch.where(score > 0, score, 0.5)
    beta = torch.distributions.Beta(
        mean * log_precision.exp(), (1 - mean) * log_precision.exp(), validate_args=False
    )
    return torch.where(score > 0, between + beta.log_prob(share), nothing)
