"""A fit as arrays, and the expected responses that follow from it.

Every method of fitting gives a `Predictor`, and the analyses read it. An expected response is the
probability of a pass or, on scores, the expected share of the scale. It is averaged over what the
fit leaves uncertain, so it is less extreme than a curve through the point estimates.

Items may come in groups, such as the tasks of one scenario. On a group, a subject acts with its
ability plus an effect of its own. A testlet is one subject on one group.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from irt.arrays import Array, Bools, Floats, Ints, blocks, check_dense
from irt.models.families import PASS_FAIL, Family
from irt.models.logistic import expit, logit
from irt.models.nodes import Nodes


def _gauss_hermite_rule(n_points: int) -> list[tuple[float, float]]:
    offsets, weights = np.polynomial.hermite_e.hermegauss(n_points)
    return list(zip(offsets.tolist(), (weights / weights.sum()).tolist(), strict=True))


# Pairs of an offset x and a weight w: the mean of f over N(m, sd^2) is near sum w f(m + x sd).
NORMAL_POINTS = _gauss_hermite_rule(7)
_TWO_NORMAL_POINTS = [(-1.0, 0.5), (1.0, 0.5)]
_TWO_POINTS_UP_TO_SD = 0.1  # Over so narrow a normal, a curve is all but straight.

_EDGE = 1e-6  # A probability is kept this far from 0 and 1 before its logit is taken.
_PREDICTION_EDGE = 1e-9  # And a prediction this far, so that its logarithm is finite.
_CELLS_PER_BLOCK = 1 << 14
_DENSE_CELLS_PER_BLOCK = 1 << 20


@dataclass(frozen=True, eq=False)
class Curves:
    """Each item's expected response as a function of ability, averaged over the item's posterior.

    Attributes:
        nodes: The abilities at which the curves are held.
        logits: The logit of the expected response (nodes x items).
        family: How a response varies about its expectation.
        asymptotes: Each item's floor and ceiling, if the curves are to keep to them past the nodes.
    """

    nodes: Nodes
    logits: Floats
    family: Family = PASS_FAIL
    asymptotes: tuple[Floats, Floats] | None = None

    def at(self, abilities: Floats) -> Floats:
        """Return the expected responses (abilities x items)."""
        return expit(self.logits_at(abilities))

    def logits_at(self, abilities: Floats) -> Floats:
        """Return the logits of the expected responses (abilities x items).

        Past the nodes a curve goes on as a logistic one, from 0 to 1 or between its `asymptotes`.
        """
        weights = self.nodes.weights(abilities)
        logits: Floats = weights @ self.logits
        if self.asymptotes:
            floor, ceiling = self.asymptotes
            is_beyond = (abilities < self.nodes.first) | (abilities > self.nodes.last)
            rise_at_nodes = _finite_logit((expit(self.logits) - floor) / (ceiling - floor))
            rise_beyond = expit(weights[is_beyond] @ rise_at_nodes)
            logits[is_beyond] = logit(floor + (ceiling - floor) * rise_beyond)
        return logits

    def logits_of(self, abilities: Floats, items: Ints) -> Floats:
        """Return one logit for each pair of an ability and an item. It ignores `asymptotes`."""
        nodes, weights = self.nodes.stencil(abilities)
        logits: Floats = (self.logits[nodes, items[:, None]] * weights).sum(axis=1)
        return logits

    def of_items(self, items: Ints) -> Self:
        """Return the curves of the items at these positions. They must have no `asymptotes`."""
        return replace(self, logits=self.logits[:, items], family=self.family.of_items(items))

    def blurred(self, group_sd: float) -> Self:
        """Return the curves averaged over an unknown effect, N(0, group_sd^2), on the ability."""
        terms = [
            weight * self.at(self.nodes.points + group_sd * offset)
            for offset, weight in NORMAL_POINTS
        ]
        return replace(self, logits=_finite_logit(np.sum(terms, axis=0)))

    def information(self, abilities: Floats) -> Floats:
        """Return Fisher's information about ability in one response (abilities x items)."""
        gap = self.nodes.step / 10  # for a central difference
        slopes = (self.logits_at(abilities + gap) - self.logits_at(abilities - gap)) / (2 * gap)
        return self.family.information(self.at(abilities), slopes)


@dataclass(frozen=True, eq=False)
class GroupEffects:
    """The posterior of ability + effect on each testlet that has responses.

    Attributes:
        group_sd: The standard deviation of the effects.
        group_of_item: The code of each item's group.
        subject, group: The codes of each testlet, which are ordered by subject and then by group.
        mean, sd: The posterior mean and standard deviation of ability + effect on each testlet.
    """

    group_sd: float
    group_of_item: Ints
    subject: Ints
    group: Ints
    mean: Floats
    sd: Floats

    def find(self, subject: Ints, item: Ints) -> Ints:
        """Return the position of the testlet of each pair of a subject and an item, or -1."""
        keys = self._keys_of(subject, self.group_of_item[item])
        nearest = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[nearest] == keys, nearest, -1)

    def rescaled(self, origin: float, unit: float) -> Self:
        """Return the effects on the scale where an ability x is (x - origin) / unit."""
        return replace(
            self, group_sd=self.group_sd / unit, mean=(self.mean - origin) / unit, sd=self.sd / unit
        )

    def restricted(self, subjects: Ints, items: Ints) -> Self:
        """Keep the subjects and the items at these rising positions. Groups keep their codes."""
        group_of_item = self.group_of_item[items]
        is_kept = np.isin(self.subject, subjects) & np.isin(self.group, group_of_item)
        return replace(
            self,
            group_of_item=group_of_item,
            subject=np.searchsorted(subjects, self.subject[is_kept]),
            group=self.group[is_kept],
            mean=self.mean[is_kept],
            sd=self.sd[is_kept],
        )

    @cached_property
    def _keys(self) -> Ints:
        return self._keys_of(self.subject, self.group)

    def _keys_of(self, subject: Ints, group: Ints) -> Ints:
        """Give each testlet one number, which sorts as the testlets do."""
        n_groups = self.group_of_item.max() + 1
        return np.asarray(subject.astype(np.int64) * n_groups + group)


class Skills(NamedTuple):
    """The dimensions past the first. They add sum_d abilities[s, d] loadings[j, d] to a logit."""

    abilities: Floats  # subjects x further dimensions
    loadings: Floats  # items x further dimensions


@dataclass(frozen=True, eq=False)
class Predictor:
    """All that is needed to predict a response. Subjects and items are known by their positions.

    Attributes:
        curves: The items' curves, against ability + any group effect.
        ability, ability_sd: The posterior mean and standard deviation of each subject's ability.
        effects: The group effects, if the items have groups.
        skills: The further dimensions, if there are several.
    """

    curves: Curves
    ability: Floats
    ability_sd: Floats
    effects: GroupEffects | None = None
    skills: Skills | None = None

    @cached_property
    def marginal_curves(self) -> Curves:
        """The curves against ability alone, for a subject whose group effects are unknown."""
        return self.curves.blurred(self.effects.group_sd) if self.effects else self.curves

    def cells(self, subject: Ints, item: Ints) -> Floats:
        """Return the expected response of each pair of a subject and an item."""
        expected = np.zeros(len(item))
        for block in blocks(len(item), _CELLS_PER_BLOCK):
            mean, sd = self._acting_ability(subject[block], item[block])
            from_skills = self._logits_from_skills(subject[block], item[block])
            for offset, weight in _normal_points_for(sd):
                logits = self.curves.logits_of(mean + offset * sd, item[block]) + from_skills
                expected[block] += weight * expit(logits)
        return expected

    def dense(self) -> Floats:
        """Return the expected response of every subject on every item (subjects x items).

        Each is kept 1e-9 from 0 and 1, so that its logarithm is finite.
        """
        n_subjects = len(self.ability)
        n_items = self.curves.logits.shape[1]
        check_dense(n_subjects, n_items, "The predictions")
        expected = np.zeros((n_subjects, n_items))
        for block in blocks(n_subjects, _DENSE_CELLS_PER_BLOCK // n_items):
            if self.effects or self.skills:
                subject, item = np.indices(expected[block].shape).reshape(2, -1)
                expected[block] = self.cells(subject + block.start, item).reshape(-1, n_items)
            else:  # One ability serves for a whole row, which is much faster.
                for offset, weight in _normal_points_for(self.ability_sd):
                    abilities = self.ability[block] + offset * self.ability_sd[block]
                    expected[block] += weight * self.curves.at(abilities)
        return np.clip(expected, _PREDICTION_EDGE, 1 - _PREDICTION_EDGE, out=expected)

    def rescaled(self, origin: float, unit: float) -> Self:
        """Return the predictor on the scale where an ability x is (x - origin) / unit."""
        nodes = self.curves.nodes
        nodes = Nodes((nodes.first - origin) / unit, nodes.step / unit, nodes.count)
        return replace(
            self,
            curves=replace(self.curves, nodes=nodes),
            ability=(self.ability - origin) / unit,
            ability_sd=self.ability_sd / unit,
            effects=self.effects.rescaled(origin, unit) if self.effects else None,
        )

    def restricted(self, subjects: Ints, items: Ints) -> Self:
        """Keep the subjects and the items at these rising positions."""
        skills = self.skills
        return replace(
            self,
            curves=self.curves.of_items(items),
            ability=self.ability[subjects],
            ability_sd=self.ability_sd[subjects],
            effects=self.effects.restricted(subjects, items) if self.effects else None,
            skills=Skills(skills.abilities[subjects], skills.loadings[items]) if skills else None,
        )

    def embedded(self, has_subject: Bools, has_item: Bools, group_of_item: Ints) -> Self:
        """Make places for the subjects and items that had no responses, and so were not fitted.

        Such a subject gets the prior N(0, 1), and such an item the mean curve of the others.
        `has_subject` and `has_item` mark those that were fitted, and `group_of_item` covers all
        items.
        """
        if has_subject.all() and has_item.all():
            return self
        mean_curve = _finite_logit(expit(self.curves.logits).mean(axis=1))
        logits = _with_absent_rows(self.curves.logits.T, has_item, mean_curve).T
        effects = self.effects
        if effects:
            subject = np.flatnonzero(has_subject)[effects.subject]
            effects = replace(effects, group_of_item=group_of_item, subject=subject)
        skills = self.skills
        if skills:
            skills = Skills(
                _with_absent_rows(skills.abilities, has_subject, 0),
                _with_absent_rows(skills.loadings, has_item, 0),
            )
        return replace(
            self,
            curves=replace(self.curves, logits=logits),
            ability=_with_absent_rows(self.ability, has_subject, 0),
            ability_sd=_with_absent_rows(self.ability_sd, has_subject, 1),
            effects=effects,
            skills=skills,
        )

    def _acting_ability(self, subject: Ints, item: Ints) -> tuple[Floats, Floats]:
        """Return the mean and sd of ability + effect, for each pair of a subject and an item."""
        mean = self.ability[subject]
        sd = self.ability_sd[subject]
        if not self.effects:
            return mean, sd
        testlet = self.effects.find(subject, item)
        is_unseen = testlet < 0  # There the effect is known only by its prior.
        return (
            np.where(is_unseen, mean, self.effects.mean[testlet]),
            np.where(is_unseen, np.hypot(sd, self.effects.group_sd), self.effects.sd[testlet]),
        )

    def _logits_from_skills(self, subject: Ints, item: Ints) -> Floats | float:
        if not self.skills:
            return 0.0
        return np.asarray((self.skills.abilities[subject] * self.skills.loadings[item]).sum(axis=1))


def group_information(total: Array, size: Array, group_sd: float) -> Floats:
    """Return the information about ability in a group of `size` items.

        information = total / (1 + group_sd^2 x total x (1 - 1 / size))

    `total` is the sum of the items' information, each taken alone. The group has less, since its
    items share one effect and do not average it away. Their `marginal_curves` already allow for the
    effect on a single item, hence the 1 - 1 / size.
    """
    return np.asarray(total / (1 + group_sd**2 * total * (1 - 1 / size)))


def _finite_logit(probability: Floats) -> Floats:
    return logit(np.clip(probability, _EDGE, 1 - _EDGE))


def _with_absent_rows(rows: Floats, is_present: Bools, filler: Floats | float) -> Floats:
    all_rows = np.full((len(is_present), *rows.shape[1:]), filler, rows.dtype)
    all_rows[is_present] = rows
    return all_rows


def _normal_points_for(sd: Floats) -> list[tuple[float, float]]:
    return NORMAL_POINTS if sd.max() > _TWO_POINTS_UP_TO_SD else _TWO_NORMAL_POINTS
