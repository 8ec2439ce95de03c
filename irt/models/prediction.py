"""Probabilities of success, averaged over what is uncertain."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from irt.arrays import Array, Bools, Floats, Ints, blocks, check_dense
from irt.models.families import PASS_FAIL, Family
from irt.models.logistic import expit, logit
from irt.models.nodes import Nodes

_OFFSETS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
NORMAL_POINTS = list(zip(_OFFSETS.tolist(), (_WEIGHTS / _WEIGHTS.sum()).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Curves:
    """Each item's logit of success at the nodes (nodes x items), over the item's posterior."""

    nodes: Nodes
    logits: Floats
    family: Family = PASS_FAIL
    asymptotes: tuple[Floats, Floats] | None = None  # each item's floor and ceiling

    def at(self, abilities: Floats) -> Floats:
        """The probability of success, abilities x items."""
        return expit(self.logits_at(abilities))

    def logits_at(self, abilities: Floats) -> Floats:
        """Past the nodes a curve goes on as a logistic one, between its floor and its ceiling."""
        weights = self.nodes.weights(abilities)
        logits: Floats = weights @ self.logits
        if self.asymptotes:
            floor, ceiling = self.asymptotes
            is_beyond = (abilities < self.nodes.first) | (abilities > self.nodes.last)
            rise = logit(np.clip((expit(self.logits) - floor) / (ceiling - floor), 1e-6, 1 - 1e-6))
            logits[is_beyond] = logit(floor + (ceiling - floor) * expit(weights[is_beyond] @ rise))
        return logits

    def logits_of(self, abilities: Floats, items: Ints) -> Floats:
        """One logit for each pair of an ability and an item."""
        rows, weights = self.nodes.stencil(abilities)
        result: Floats = (self.logits[rows, items[:, None]] * weights).sum(axis=1)
        return result

    def of_items(self, items: Ints) -> Self:
        return replace(self, logits=self.logits[:, items], family=self.family.of_items(items))

    def blurred(self, group_sd: float) -> Self:
        """The curves for an ability that varies about its value by a normal of this sd."""
        probability = np.sum(
            [w * self.at(self.nodes.points + group_sd * x) for x, w in NORMAL_POINTS], axis=0
        )
        return replace(self, logits=logit(np.clip(probability, 1e-6, 1 - 1e-6)))

    def information(self, abilities: Floats) -> Floats:
        """Fisher information of one response, abilities x items."""
        gap = self.nodes.step / 10
        slopes = (self.logits_at(abilities + gap) - self.logits_at(abilities - gap)) / (2 * gap)
        return self.family.information(self.at(abilities), slopes)


@dataclass(frozen=True, eq=False)
class GroupEffects:
    """Where a subject has answered in a group: the posterior of its ability + effect there."""

    group_sd: float
    group_of_item: Ints
    subject: Ints
    group: Ints
    mean: Floats
    sd: Floats

    @cached_property
    def _keys(self) -> Ints:
        return np.asarray(
            self.subject.astype(np.int64) * (self.group_of_item.max() + 1) + self.group
        )

    def find(self, subject: Ints, item: Ints) -> Ints:
        """The testlet of each cell, or -1."""
        keys = subject.astype(np.int64) * (self.group_of_item.max() + 1) + self.group_of_item[item]
        testlet = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[testlet] == keys, testlet, -1)


@dataclass(frozen=True, eq=False)
class Predictor:
    """`skills` holds further dimensions, as subjects x D and items x D factors of the logit."""

    curves: Curves
    ability: Floats
    ability_sd: Floats
    effects: GroupEffects | None = None
    skills: tuple[Floats, Floats] | None = None

    @cached_property
    def marginal_curves(self) -> Curves:
        """The curves against ability alone, for a subject whose group effects are unknown."""
        return self.curves.blurred(self.effects.group_sd) if self.effects else self.curves

    def rescaled(self, origin: float, unit: float) -> Self:
        old, effects = self.curves.nodes, self.effects
        curves = replace(
            self.curves, nodes=Nodes((old.first - origin) / unit, old.step / unit, old.count)
        )
        if effects:
            effects = replace(
                effects,
                group_sd=effects.group_sd / unit,
                mean=(effects.mean - origin) / unit,
                sd=effects.sd / unit,
            )
        return type(self)(
            curves, (self.ability - origin) / unit, self.ability_sd / unit, effects, self.skills
        )

    def embedded(self, has_subject: Bools, has_item: Bools, group_of_item: Ints) -> Self:
        """With places for subjects and items that had no responses, which are taken as typical."""
        if has_subject.all() and has_item.all():
            return self
        typical = logit(expit(self.curves.logits).mean(axis=1).clip(1e-6, 1 - 1e-6))
        curves = replace(self.curves, logits=_embedded(self.curves.logits.T, has_item, typical).T)
        ability = _embedded(self.ability, has_subject, 0)
        sd = _embedded(self.ability_sd, has_subject, 1)
        effects = self.effects and replace(
            self.effects,
            group_of_item=group_of_item,
            subject=np.flatnonzero(has_subject)[self.effects.subject],
        )
        skills = self.skills and (
            _embedded(self.skills[0], has_subject, 0),
            _embedded(self.skills[1], has_item, 0),
        )
        return type(self)(curves, ability, sd, effects, skills)

    def cells(self, subject: Ints, item: Ints) -> Floats:
        probability = np.zeros(len(item))
        for block in blocks(len(item), 1 << 14):
            rows, columns = subject[block], item[block]
            mean, sd, extra = self.ability[rows], self.ability_sd[rows], 0.0
            if self.effects:
                testlet = self.effects.find(rows, columns)
                mean = np.where(testlet < 0, mean, self.effects.mean[testlet])
                sd = np.where(
                    testlet < 0, np.hypot(sd, self.effects.group_sd), self.effects.sd[testlet]
                )
            if self.skills:
                extra = (self.skills[0][rows] * self.skills[1][columns]).sum(axis=1)
            for offset, weight in _quadrature(sd):
                probability[block] += weight * expit(
                    self.curves.logits_of(mean + offset * sd, columns) + extra
                )
        return probability

    def dense(self) -> Floats:
        shape = len(self.ability), self.curves.logits.shape[1]
        check_dense(*shape, "The predictions")
        probability = np.zeros(shape)
        for block in blocks(shape[0], (1 << 20) // shape[1]):
            if self.effects or self.skills:
                subject, item = np.indices(probability[block].shape).reshape(2, -1)
                probability[block] = self.cells(subject + block.start, item).reshape(-1, shape[1])
                continue
            mean, sd = self.ability[block], self.ability_sd[block]
            for offset, weight in _quadrature(self.ability_sd):
                probability[block] += weight * self.curves.at(mean + offset * sd)
        return np.clip(probability, 1e-9, 1 - 1e-9, out=probability)


def group_information(total: Array, size: Array, group_sd: float) -> Floats:
    """Less than its items' `total`, since they do not average the group's effect away."""
    return np.asarray(total / (1 + group_sd**2 * total * (1 - 1 / size)))


def _embedded(rows: Floats, is_present: Bools, filler: Floats | float) -> Floats:
    full = np.full((len(is_present), *rows.shape[1:]), filler, rows.dtype)
    full[is_present] = rows
    return full


def _quadrature(sd: Floats) -> list[tuple[float, float]]:
    return NORMAL_POINTS if sd.max() > 0.1 else [(-1.0, 0.5), (1.0, 0.5)]
