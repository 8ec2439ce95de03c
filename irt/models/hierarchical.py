"""The default fit: items and abilities both integrated out, under priors learnt from the matrix.

Each iteration turns the subjects' posteriors into counts at the nodes, the counts into item
posteriors, and those into expected log curves, from which the subjects' posteriors follow. That is
variational EM with posteriors of free form. The scale is fixed anew each time, and the priors move
by scoring steps, which removes the two slow directions of plain EM. See docs/models.md.
"""

from dataclasses import replace

import numpy as np

from irt import progress
from irt.arrays import Floats, Ints
from irt.matrix import Cells
from irt.models.abilities import Abilities
from irt.models.coupling import allow_for_effects, mixed_derivatives, outer_sums, widened
from irt.models.estimates import Estimates, error_on_fixed_scale
from irt.models.evidence import Evidence
from irt.models.groups import Groups, UnitPosteriors
from irt.models.items import Items
from irt.models.logistic import N_PARAMETERS, floor_and_ceiling, log_chances
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, GroupEffects, Predictor
from irt.models.priors import HYPERPRIOR, ItemPrior

MAX_ITERATIONS = 500
TOLERANCE = 0.15  # the distance still to go, in standard errors
_BEYOND = 1.2  # how far the saved curves reach past the nodes
_LOOSE = 0.1  # an ability's sd, past which it matters to the items
_NODE_SPACING = 1.4  # in logits of a steep item


def fit_hierarchical(
    cells: Cells,
    evidence: Evidence,
    model: str,
    group_of_item: Ints | None = None,
    correlation: float = 0.0,
    tolerance: float = TOLERANCE,
) -> Estimates:
    groups = None if group_of_item is None else Groups(cells, group_of_item, correlation, 0.5)
    state = _State(evidence, model, groups)
    movement, remaining, iterations = np.inf, np.inf, 0
    with progress.step("Fitting", 1) as advance:
        shown = 0.0
        while remaining > tolerance and iterations < MAX_ITERATIONS:
            previous, movement = movement, state.iterate()
            # Steps shrink geometrically, so their ratio tells how far there is still to go.
            remaining = movement / (1 - min(movement / previous, 0.9))
            iterations += 1
            done = max(shown, 1 - np.log1p(remaining) / np.log1p(100))
            advance(done - shown)
            shown = done
    estimates = state.estimates(group_of_item).standardised()
    se = error_on_fixed_scale(estimates.predictor.ability, estimates.predictor.ability_sd)
    advice = (
        f"The fit had not settled after {iterations} iterations. This happens when subjects share "
        "few items, or the model has more parameters than the data can tell apart. Try a simpler "
        "model (rasch or 2pl), or method nuts."
    )
    return replace(
        estimates,
        subjects={"se": se},
        advice=advice if remaining > tolerance else "",
        details=estimates.details | {"iterations": iterations},
    )


class _State:
    """The fit in progress, on the scale where the population of abilities is standard normal."""

    def __init__(self, evidence: Evidence, model: str, groups: Groups | None) -> None:
        self.evidence, self.groups = evidence, groups
        self.mean, self.prior, start = _rough_guess(evidence, model)
        self.sd = np.minimum(2.5 / self.prior.slope / np.sqrt(evidence.per_row.sum(axis=0)), 1)
        self.items = Items(evidence.per_item.sum(axis=0), start)
        self.units: UnitPosteriors | None = None
        self.nodes = Nodes(0, 0, 0).refitted(*self._needs())
        self.counts = evidence.counts(self.nodes.weights(self.mean))

    def iterate(self) -> float:
        """Update everything once. Gives the largest movement, in standard errors."""
        update = self.items.update(self.counts, self.nodes.points, self.prior)
        log_curves, moments, movements = update.log_curves, update.moments, [update.movement]
        if self.groups and self.units:
            moments, unseen = allow_for_effects(update, self.units, self.prior, self.nodes.points)
            movements.append(self.groups.improve(self.units.squared_effect, unseen))
        self.prior, prior_movement = self.prior.improved(moments)
        nodes, groups, slope = self.nodes, self.groups, self._steep_slope()
        log_likelihood = (
            groups.log_likelihood(log_curves, nodes, slope)
            if groups
            else self.evidence.totals(log_curves)
        )
        found = Abilities.given(log_likelihood, nodes)
        origin = float(found.mean.mean())
        unit = float(np.sqrt(found.mean.var() + (found.sd**2).mean()))
        abilities = found.rescaled(origin, unit)
        movements += [prior_movement, np.abs((abilities.mean - self.mean) / abilities.sd).max()]
        self.mean, self.sd = abilities.mean, abilities.sd
        if self.prior.common_slope:  # Nothing else moves the slope that all items share.
            self.prior = self.prior.rescaled(0, unit)
            movements.append(
                abs(np.log(unit)) * np.sqrt(min(len(self.mean) / (self.sd**2).mean(), 1e6))
            )
        self.nodes = nodes.refitted(*self._needs())
        if groups:
            self.units = groups.posteriors(
                log_curves, nodes, slope, found.weights(nodes), (origin, unit), self.nodes
            )
            self.counts = self.units.counts[0]
        else:
            self.counts = self.evidence.counts(abilities.weights(self.nodes))
        return float(max(movements)) + 1e-9

    def estimates(self, group_of_item: Ints | None) -> Estimates:
        points, effects = self.nodes.points, None
        # Curves reach past these subjects, for plots and for the better ones that a bank will meet.
        extra = int(np.clip(np.ceil(_BEYOND / self.nodes.step), 1, 32))
        nodes = replace(
            self.nodes,
            first=self.nodes.first - extra * self.nodes.step,
            count=self.nodes.count + 2 * extra,
        )
        summary = self.items.summarise(self.counts, points, self.prior, nodes.points)
        if self.groups and self.units and group_of_item is not None:
            effects = GroupEffects(self.groups.spread, group_of_item, *self.units[1:5])
        covariance = summary.covariance.astype(float)
        if self.units or self.sd.max() > _LOOSE:
            weights = self.nodes.weights(self.mean) * self.sd[:, None].astype(np.float32) ** 2
            by_variance = self.units.counts[1] if self.units else self.evidence.counts(weights)
            variance = float(np.mean((self.units or self).sd ** 2))
            derivatives = mixed_derivatives(
                log_chances(summary.logits[extra:-extra], ()), summary.mean, points, variance
            )
            covariance = widened(covariance, outer_sums(derivatives, by_variance))
            covariance[0, 0] = covariance[0, 0].clip(
                max=np.maximum(summary.covariance[0, 0], self.prior.spread[0] ** 2)
            )
        mean = summary.mean.astype(float)
        slope = np.exp(mean[0] + summary.covariance[0, 0] / 2)
        slope_variance = covariance[0, 0]
        if self.prior.common_slope:
            slope_variance = np.mean(self.sd**2) / len(self.sd)
        items = {
            "difficulty": mean[1],
            "se": np.sqrt(covariance[1, 1]),
            "discrimination": slope,
            "discrimination_se": slope * np.sqrt(slope_variance),
            **floor_and_ceiling(mean[2:]),
        }
        predictor = Predictor(Curves(nodes, summary.logits), self.mean, self.sd, effects)
        return Estimates(predictor, items, details={"prior": self.prior.values.tolist()})

    def _steep_slope(self) -> float:
        return float(np.exp(self.prior.mean[0] + 1.5 * self.prior.spread[0]))

    def _needs(self) -> tuple[float, float, float]:
        """The range that the nodes must cover, and their largest spacing."""
        spread = self.groups.spread if self.groups else 0.0
        step = min(_NODE_SPACING / self._steep_slope(), 0.8)
        reach = 3.5 * np.hypot(self.sd, spread) + step / 2
        return float((self.mean - reach).min()), float((self.mean + reach).max()), step


def _rough_guess(evidence: Evidence, model: str) -> tuple[Floats, ItemPrior, Floats]:
    """Abilities, a prior and item parameters, from the log odds of the margins."""
    by_item, by_subject = evidence.per_item + 0.5, evidence.per_row + 0.5
    hardness = np.log(by_item[1] / by_item[0])
    faced = evidence.totals(np.array([[hardness], [hardness]]))[:, 0] / evidence.per_row.sum(axis=0)
    # A margin averages over the other side's spread, which draws its log odds toward 0.
    ability = np.log(by_subject[0] / by_subject[1]) * np.sqrt(1 + 0.35 * hardness.var()) + faced
    ability = ability.astype(float) - ability.mean()
    slope = max(float(ability.std()), 0.2)
    hardness = hardness * np.sqrt(1 + 0.35 * slope**2)
    values = HYPERPRIOR[: N_PARAMETERS[model], :, 0].copy()
    values[0, 0] = np.log(slope)
    values[1] = hardness.mean(), np.log(max(hardness.std(), 0.5))
    prior = ItemPrior(values, common_slope=model == "rasch")
    start = np.repeat(prior.mean[:, None], len(hardness), axis=1)
    start[1] = hardness / slope
    return ability / slope, prior, start
