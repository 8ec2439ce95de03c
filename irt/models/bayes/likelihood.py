"""The likelihood of the responses in PyTorch, for the Bayesian engines.

For subject s and item j, the logit is

    z = discrimination_j (ability_s + effect - difficulty_j) + sum_d skills_sd loading_jd

The effect is what the subject adds to its ability on the item's group, and a testlet is such a pair
of a subject and a group. The sum runs over any dimensions past the first: `skills` are the
subject's abilities on them, and `loading` the item's slopes. `Parameters` holds each of these under
its name, as far as the model has it, and also:

    guess, slip         in the 3PL and 4PL, the logits that set an item's floor and ceiling
    cuts                in the graded model, the z that gives an even chance of reaching each grade
    gap, credit, beta   under partial credit, what sets a failure's score; see `log_partial_credit`
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

Parameters = dict[str, Tensor]

_TINY = 1e-30  # It keeps a log finite where two cuts coincide, or where a `gap` is 0.
_LARGEST_CREDIT_LOGIT = 8  # Past it, a beta distribution would all but collapse.


class Rows(NamedTuple):
    """The responses as a long table: the columns of `Observations`, as tensors.

    `passes`, `failures` and `by_grade` (rows x grades) are weighted counts. `score` is that of a
    failure under partial credit, and NaN where it is unknown or the row is a pass.
    """

    subject: Tensor
    item: Tensor
    passes: Tensor
    failures: Tensor
    testlet: Tensor | None
    score: Tensor | None
    by_grade: Tensor | None

    def take(self, positions: Tensor) -> "Rows":
        """Return the rows at these positions."""
        return Rows._make(None if column is None else column[positions] for column in self)


def log_likelihood(parameters: Parameters, rows: Rows) -> Tensor:
    """Return the sum over the rows of passes x log P(pass) + failures x log P(fail).

    Under the graded model the sum is over the grades. Under partial credit, a failure with a known
    score has the probability of that score in place of P(fail).
    """
    z = _logits(parameters, rows)
    if rows.by_grade is not None:
        return (rows.by_grade.T * _log_grade_probabilities(z, parameters, rows.item)).sum()
    log_pass, log_fail = log_probabilities(z, parameters, rows.item)
    if rows.score is not None:
        log_score = log_partial_credit(z, parameters, rows.item, rows.score)
        log_fail = torch.where(rows.score.isnan(), log_fail, log_score)
    return rows.passes @ log_pass + rows.failures @ log_fail


def expected_responses(parameters: Parameters, rows: Rows, grade_shares: Tensor | None) -> Tensor:
    """Return each row's probability of a pass or, given the grades, its expected grade."""
    z = _logits(parameters, rows)
    if grade_shares is not None:
        return grade_shares @ _log_grade_probabilities(z, parameters, rows.item).exp()
    log_pass, _ = log_probabilities(z, parameters, rows.item)
    return log_pass.exp()


def log_probabilities(z: Tensor, parameters: Parameters, item: Tensor) -> tuple[Tensor, Tensor]:
    """Return log P(pass) and log P(fail), as `irt.models.logistic` does in NumPy.

        P(pass) = g + (1 - g) (1 - s) logistic(z)

    g is logistic(guess) and s is logistic(slip). Each is 0 if the model lacks it.
    """
    log_pass = logsigmoid(z)
    log_fail = log_pass - z
    if "slip" in parameters:  # The share logistic(slip) of passes become failures.
        slip = parameters["slip"].index_select(0, item)
        log_fail = torch.logaddexp(log_fail, log_pass + logsigmoid(slip))
        log_pass = log_pass + logsigmoid(-slip)
    if "guess" in parameters:  # Then the share logistic(guess) of failures become passes.
        guess = parameters["guess"].index_select(0, item)
        log_pass = torch.logaddexp(logsigmoid(guess), log_pass + logsigmoid(-guess))
        log_fail = log_fail + logsigmoid(-guess)
    return log_pass, log_fail


def log_partial_credit(z: Tensor, parameters: Parameters, item: Tensor, score: Tensor) -> Tensor:
    """Return the log probability, or density, of failing with this score (Kubinec, 2023).

        P(pass) = logistic(z),   P(pass, or score > 0) = logistic(z + softplus(gap_j))

    A score strictly between 0 and a pass has a beta distribution. `beta` holds two numbers, the
    rise and the log precision. The distribution's mean is logistic(credit_j + rise x z), with that
    logit kept within 8 of 0.
    """
    gap = softplus(parameters["gap"]).index_select(0, item)
    log_nothing = logsigmoid(-z - gap)
    log_between = logsigmoid(z + gap) + logsigmoid(-z) + _log_one_minus_exp(-gap)

    rise, log_precision = parameters["beta"].unbind()
    mean_logit = parameters["credit"].index_select(0, item) + rise * z
    mean = mean_logit.clamp(-_LARGEST_CREDIT_LOGIT, _LARGEST_CREDIT_LOGIT).sigmoid()
    precision = log_precision.exp()
    beta = torch.distributions.Beta(mean * precision, (1 - mean) * precision, validate_args=False)
    # Rows that do not use the beta still need a finite density there, or their gradient is NaN.
    safe_score = torch.where(score > 0, score, 0.5)
    return torch.where(score > 0, log_between + beta.log_prob(safe_score), log_nothing)


def _logits(parameters: Parameters, rows: Rows) -> Tensor:
    ability = parameters["ability"].index_select(0, rows.subject)
    if rows.testlet is not None:
        ability = ability + parameters["effect"].index_select(0, rows.testlet)
    slope = parameters["discrimination"].index_select(0, rows.item)
    difficulty = parameters["difficulty"].index_select(0, rows.item)
    z = slope * (ability - difficulty)
    if "skills" in parameters:
        skills = parameters["skills"].index_select(0, rows.subject)
        loadings = parameters["loading"].view(-1, skills.shape[1]).index_select(0, rows.item)
        z = z + (skills * loadings).sum(1)
    return z


def _log_grade_probabilities(z: Tensor, parameters: Parameters, item: Tensor) -> Tensor:
    """Return log P(grade) as grades x rows, where F_k = logistic(z - cut_k) is P(reaching cut k).

    A middle grade has F_k - F_k+1, which equals F_k (1 - F_k+1) (1 - exp(cut_k - cut_k+1)).
    """
    cuts = parameters["cuts"]  # cuts x items
    cut_logits = z - cuts.index_select(1, item)
    log_reached = logsigmoid(cut_logits)
    log_missed = log_reached - cut_logits
    log_room = _log_one_minus_exp(-cuts.diff(dim=0)).index_select(1, item)
    log_between = log_reached[:-1] + log_missed[1:] + log_room
    return torch.cat([log_missed[:1], log_between, log_reached[-1:]])


def _log_one_minus_exp(negative: Tensor) -> Tensor:
    return (-negative.expm1()).clamp(min=_TINY).log()
