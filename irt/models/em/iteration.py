"""One iteration of the default fit: items, then their priors, then abilities."""

import numpy as np

from irt.arrays import Floats, Ints
from irt.models.em import misfit
from irt.models.em.abilities import Abilities
from irt.models.em.coupling import allow_for_effects, mixed_derivatives, outer_sums, widened
from irt.models.em.groups import BY_VARIANCE, PLAIN, Groups, TestletPosteriors
from irt.models.em.item_posterior import ItemSummary, ItemUpdate
from irt.models.em.items import Items
from irt.models.em.priors import GAP_HYPERPRIOR, HYPERPRIOR, MEAN, ItemPrior
from irt.models.estimates import Estimates
from irt.models.families import PASS_FAIL, Graded
from irt.models.logistic import DIFFICULTY, EXTRAS, FAIL, LOG_SLOPE, PASS, linear_predictor
from irt.models.nodes import Nodes
from irt.models.options import Specification
from irt.models.prediction import Curves, GroupEffects, Predictor
from irt.models.sufficient_statistics import SufficientStatistics

_CURVE_MARGIN = 1.2  # in sds of ability: saved curves reach this far past the nodes
_LOOSE_SD = 0.1  # Below it, an ability's uncertainty adds under 1% to an item's variance.
_NODE_SPACING = 1.4  # in logits of a steep item, which six-point interpolation follows closely
_WIDEST_SPACING = 0.8  # in sds of ability, so that the normal prior is followed too
_COVERED_SDS = 3.5  # of each subject's posterior
_LOGISTIC_VARIANCE = 0.35  # 1 / 1.7^2: a logistic curve is near the normal one at z / 1.7


class State:
    """The fit in progress, on the scale where the population of abilities is standard normal."""

    def __init__(
        self,
        statistics: SufficientStatistics,
        specification: Specification,
        groups: Groups | None,
        blocks: Ints,
    ) -> None:
        self.statistics, self.specification, self.groups = statistics, specification, groups
        self.mean, self.prior, start = _rough_guess(statistics, specification)
        # A typical response has a variance of 0.16, so sd = 2.5 / slope / sqrt(n).
        self.sd = np.minimum(2.5 / self.prior.slope / np.sqrt(statistics.per_row.sum(axis=0)), 1)
        self.items = Items(statistics.per_item.sum(axis=0), start, blocks, statistics.family)
        self.testlets: TestletPosteriors | None = None
        self.nodes = Nodes(0, 0, 0).refitted(*self._needs())
        self.counts = statistics.counts(self.nodes.weights(self.mean))

    def iterate(self) -> float:
        """Update everything once. Gives the largest movement, in standard errors."""
        update = self.items.update(self.counts, self.nodes.points, self.prior)
        self.last = update, self.counts, self.nodes.points
        movements = [update.movement, *self._update_priors(update)]
        movements += self._update_abilities(update.log_curves)
        return float(max(movements)) + 1e-9

    def better_model(self) -> str | None:
        """The tests are worked out for passes and failures alone."""
        if self.statistics.family != PASS_FAIL:
            return None
        return misfit.better_model(self.specification, *self.last, PASS_FAIL)

    def estimates(self, group_of_item: Ints | None) -> Estimates:
        # Curves reach past these subjects, for plots and for the better ones that a bank will meet.
        extra = int(np.clip(np.ceil(_CURVE_MARGIN / self.nodes.step), 1, 32))
        step = self.nodes.step
        nodes = Nodes(self.nodes.first - extra * step, step, self.nodes.count + 2 * extra)
        summary = self.items.summarise(self.counts, self.nodes.points, self.prior, nodes.points)
        covariance = self._item_covariance(summary, summary.logits[extra:-extra])
        mean = summary.mean.astype(float)
        own = summary.covariance[LOG_SLOPE, LOG_SLOPE]
        slope = np.exp(mean[LOG_SLOPE] + own / 2)  # a lognormal's mean
        slope_variance = self._log_scale_variance()
        if not self.prior.common_slope:
            slope_variance += covariance[LOG_SLOPE, LOG_SLOPE]
            slope_variance += self.prior.added_variance(mean[LOG_SLOPE], own)
        items = {
            "difficulty": mean[DIFFICULTY],
            "se": np.sqrt(covariance[DIFFICULTY, DIFFICULTY]),
            "discrimination": slope,
            "discrimination_se": slope * np.sqrt(slope_variance),
            **self.statistics.family.item_columns(np.vstack([np.log(slope), mean[1:]])),
        }
        effects = None
        if self.groups and (testlets := self.testlets) and group_of_item is not None:
            effects = GroupEffects(
                self.groups.group_sd,
                group_of_item,
                testlets.subject,
                testlets.group,
                testlets.mean,
                testlets.sd,
            )
        predictor = Predictor(
            Curves(nodes, summary.logits, self.statistics.family.of_means),
            self.mean,
            self.sd,
            effects,
        )
        return Estimates(predictor, items, details={"prior": self.prior.values.tolist()})

    def _update_priors(self, update: ItemUpdate) -> list[float]:
        moments, movements = update.moments, []
        if self.groups and self.testlets:
            points, offsets = self.nodes.points, self.items.offsets
            moments, unseen = allow_for_effects(update, self.testlets, self.prior, points, offsets)
            movements.append(self.groups.improve(self.testlets.squared_effect, unseen))
        self.prior, movement = self.prior.improved(moments)
        return [*movements, movement]

    def _update_abilities(self, log_curves: Floats) -> list[float]:
        """Find the subjects' posteriors, fix their scale, and count the responses anew."""
        nodes, groups, slope = self.nodes, self.groups, self._steep_slope()
        if groups:
            found = Abilities.given(groups.log_likelihood(log_curves, nodes, slope), nodes)
        else:
            found = Abilities.given(self.statistics.totals(log_curves), nodes)
        origin = float(found.mean.mean())
        unit = float(np.sqrt(found.mean.var() + (found.sd**2).mean()))
        abilities = found.rescaled(origin, unit)
        movements = [float(np.abs((abilities.mean - self.mean) / abilities.sd).max())]
        self.mean, self.sd = abilities.mean, abilities.sd
        if self.prior.common_slope:  # Nothing else moves the slope that all items share.
            self.prior = self.prior.rescaled(unit)
            movements.append(abs(np.log(unit)) / np.sqrt(max(self._log_scale_variance(), 1e-6)))
        self.nodes = nodes.refitted(*self._needs())
        if groups:
            weights, scale = found.weights(nodes), (origin, unit)
            self.testlets = groups.posteriors(log_curves, nodes, slope, weights, scale, self.nodes)
            self.counts = self.testlets.counts[PLAIN]
        else:
            self.counts = self.statistics.counts(abilities.weights(self.nodes))
        return movements

    def _item_covariance(self, summary: ItemSummary, logits: Floats) -> Floats:
        """Of log slope and difficulty, allowing for abilities that are themselves uncertain."""
        covariance = summary.covariance.astype(float)
        if self.testlets:
            sd, by_variance = self.testlets.sd, self.testlets.counts[BY_VARIANCE]
        elif self.sd.max() > _LOOSE_SD:
            weights = self.nodes.weights(self.mean) * self.sd[:, None].astype(np.float32) ** 2
            sd, by_variance = self.sd, self.statistics.counts(weights)
        else:
            return covariance
        variance, family = float(np.mean(sd**2)), self.statistics.family
        if isinstance(family, Graded):
            z = linear_predictor(self.nodes.points, summary.mean)
            log_curves = family.log_terms(z, summary.mean[EXTRAS])
        else:
            log_curves = family.log_terms(logits)
        derivatives = mixed_derivatives(log_curves, summary.mean, self.nodes.points, variance)
        widest_slope = np.maximum(covariance[LOG_SLOPE, LOG_SLOPE], self.prior.sd[LOG_SLOPE] ** 2)
        covariance = widened(covariance, outer_sums(derivatives, by_variance))
        covariance[LOG_SLOPE, LOG_SLOPE] = np.minimum(
            covariance[LOG_SLOPE, LOG_SLOPE], widest_slope
        )
        return covariance

    def _log_scale_variance(self) -> float:
        """How uncertain the abilities' sd is, in logs."""
        return float(np.mean(self.sd**2)) / len(self.sd)

    def _steep_slope(self) -> float:
        """Steeper than 93% of items."""
        return self.prior.steep_slope(1.5)

    def _needs(self) -> tuple[float, float, float]:
        """The range that the nodes must cover, and their largest spacing."""
        sd = self.groups.group_sd if self.groups else 0.0
        step = min(_NODE_SPACING / self._steep_slope(), _WIDEST_SPACING)
        reach = _COVERED_SDS * np.hypot(self.sd, sd) + step / 2
        return float((self.mean - reach).min()), float((self.mean + reach).max()), step


def _rough_guess(
    statistics: SufficientStatistics, specification: Specification
) -> tuple[Floats, ItemPrior, Floats]:
    """Abilities, a prior and item parameters, from the log odds of the margins."""
    family = statistics.family
    by_item, by_subject = (
        family.margins(one) + 0.5 for one in (statistics.per_item, statistics.per_row)
    )
    difficulty = np.log(by_item[FAIL] / by_item[PASS])
    faced = statistics.totals([difficulty[None]] * len(statistics.parts))[
        :, 0
    ] / statistics.per_row.sum(axis=0)
    # A margin averages over the other side's sd, which draws its log odds toward 0.
    ability = (
        np.log(by_subject[PASS] / by_subject[FAIL])
        * np.sqrt(1 + _LOGISTIC_VARIANCE * difficulty.var())
        + faced
    )
    ability = ability.astype(float) - ability.mean()
    slope = max(float(ability.std()), 0.2)
    difficulty = difficulty * np.sqrt(1 + _LOGISTIC_VARIANCE * slope**2)
    hyperprior = HYPERPRIOR[: specification.n_parameters]
    values = hyperprior[:, :, 0].copy()
    if isinstance(family, Graded):
        log_gaps = family.rough_log_gaps(statistics.per_item)
        hyperprior = np.array([*hyperprior, *[GAP_HYPERPRIOR] * len(log_gaps)])
        values = hyperprior[:, :, 0].copy()
        values[EXTRAS, MEAN] = log_gaps
        # A mean grade moves less than the logit of any one cut does.
        stretch = 1 + np.exp(log_gaps).sum() / 4
        slope, difficulty, ability = slope * stretch, difficulty * stretch, ability * stretch
    values[LOG_SLOPE, MEAN] = np.log(slope)
    values[DIFFICULTY] = difficulty.mean(), np.log(max(difficulty.std(), 0.5))
    prior = ItemPrior(values, specification.common_slope, hyperprior)
    start = np.repeat(prior.mean[:, None], len(difficulty), axis=1)
    start[DIFFICULTY] = difficulty / slope
    return ability / slope, prior, start
