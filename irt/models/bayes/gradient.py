"""The density of the commonest models with its gradient, worked out by hand.

On a small matrix nearly all of autograd's time is overhead. `Density` defines the model, and the
tests hold this against it. Each step gives its value and a function that carries a gradient back.
"""

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from irt.arrays import Array, Floats
from irt.models.bayes.observations import Observations
from irt.models.bayes.starts import SCALAR_PRIOR_SD, RandomEffects, Start

_FAMILIES = {"logit_difficulty", "log_slope", "effect", "loading"}
_MOST_ROWS = 1 << 17  # Past this the overhead no longer counts.


class HandDensity:
    def __init__(self, data: Observations, start: Start) -> None:
        sizes, self._centre, self._scale = start.layout
        ends = np.cumsum(list(sizes.values())).tolist()
        self._at = {
            name: slice(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)
        }
        self._families = {name: _Effects(one) for name, one in start.families.items()}
        self._data, self._shape = data, data.cells.shape
        self._per_subject = np.bincount(data.subject)
        self._passes, self._totals = (
            np.float32(data.passes),
            np.float32(data.passes + data.failures),
        )
        self._tightness = self._shape[0] / float(np.median(start.ability_sd)) ** 2

    @classmethod
    def if_possible(cls, data: Observations, start: Start) -> Self | None:
        is_plain = _FAMILIES.issuperset(start.families) and data.by_grade is None
        return cls(data, start) if is_plain and len(data.item) <= _MOST_ROWS else None

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        raw, at = self._centre + self._scale * vector, self._at
        abilities, log_joint, back_to_raw = _standardised(
            raw[at["ability"]].reshape(-1, self._shape[0]), self._tightness
        )
        values, backs = {}, {}
        for name, family in self._families.items():
            values[name], own, backs[name] = family.resolve(raw[at[f"{name} hyper"]], raw[at[name]])
            log_joint += own
        typical = at.get("log_slope hyper", at["log_slope"]).start
        unit, is_common = np.exp(-raw[typical]), "log_slope" not in values
        log_slope = np.full(self._shape[1], raw[typical]) if is_common else values["log_slope"]
        difficulty = values["logit_difficulty"] * unit
        log_likelihood, by = self._likelihood(abilities, np.exp(log_slope), difficulty, values)

        gradient = np.zeros(len(raw))
        gradient[at["ability"]] = back_to_raw(by["ability"]).ravel()
        by["logit_difficulty"] = by["difficulty"] * unit
        for name, back in backs.items():
            gradient[at[f"{name} hyper"]], gradient[at[name]] = back(by[name])
        gradient[typical] -= by["difficulty"] @ difficulty
        if is_common:
            log_joint -= raw[typical] ** 2 / (2 * SCALAR_PRIOR_SD**2)
            gradient[typical] += by["log_slope"].sum() - raw[typical] / SCALAR_PRIOR_SD**2
        return log_joint + log_likelihood, gradient * self._scale

    def _likelihood(
        self, abilities: Floats, slope: Floats, difficulty: Floats, values: dict[str, Floats]
    ) -> tuple[float, dict[str, Floats]]:
        """With its derivative by each argument. Rows are in the order of their subjects."""
        item, testlet, n_items = self._data.item, self._data.testlet, self._shape[1]
        levels, slopes = abilities.repeat(self._per_subject, axis=1), slope[item]
        lead = levels[0] - difficulty[item]
        if testlet is not None:
            lead += values["effect"][testlet]
        logits = general = slopes * lead
        if len(abilities) > 1:
            loadings = values["loading"].reshape(n_items, -1).T.take(item, axis=1)
            logits = general + (levels[1:] * loadings).sum(axis=0)
        z = logits.astype(np.float32).clip(-60, 60)
        odds = np.exp(z)
        terms = self._passes * z - self._totals * np.log(1 + odds)
        residuals = (self._passes - self._totals * odds / (1 + odds)).astype(float)
        by_level = (residuals * slopes)[None]
        by: dict[str, Array] = {
            "difficulty": -slope * np.bincount(item, residuals, n_items),
            "log_slope": np.bincount(item, residuals * general, n_items),
        }
        if testlet is not None:
            by["effect"] = np.bincount(testlet, by_level[0])
        if len(abilities) > 1:
            by["loading"] = np.column_stack(
                [np.bincount(item, residuals * one, n_items) for one in levels[1:]]
            ).ravel()
            by_level = np.vstack([by_level, residuals * loadings])
        by["ability"] = np.add.reduceat(
            by_level, np.cumsum(self._per_subject) - self._per_subject, axis=1
        )
        return float(terms.sum(dtype=float)), by


class _Effects:
    def __init__(self, family: RandomEffects) -> None:
        self._centring, self._origin = family.centring, family.hyper
        self._centre, self._width = family.hyperprior
        self._unit = math.exp(-family.hyper[1])

    def resolve(
        self, hyper: Floats, raw: Floats
    ) -> tuple[Floats, float, Callable[[Floats], tuple[Floats, Floats]]]:
        shift, stretch = self._centring * (hyper - self._origin)
        shrink, sd = np.exp(-stretch), np.exp(hyper[1])
        standard, surprise = (
            (raw - shift * self._unit) * shrink,
            (hyper - self._centre) / self._width,
        )

        def back(by_value: Floats) -> tuple[Floats, Floats]:
            by_standard = sd * by_value - standard
            by_raw = by_standard * shrink
            by_mean = by_value.sum() - self._centring * self._unit * by_raw.sum()
            by_sd = sd * (by_value @ standard) - self._centring * (
                by_standard @ standard + len(raw)
            )
            return np.array([by_mean, by_sd]) - surprise / self._width, by_raw

        log_prior = -(standard @ standard + surprise @ surprise) / 2 - len(raw) * stretch
        return hyper[0] + sd * standard, float(log_prior), back


def _standardised(
    raw: Floats, tightness: float
) -> tuple[Floats, float, Callable[[Floats], Floats]]:
    """Gram and Schmidt's steps, as in `Density`: raw = mean + triangle @ done."""
    k, n = raw.shape
    mean = raw.sum(axis=1, keepdims=True) / n
    done, triangle = raw - mean, np.zeros((k, k))
    for d in range(k):
        triangle[d, :d] = done[:d] @ done[d] / n
        done[d] -= triangle[d, :d] @ done[:d]
        triangle[d, d] = np.sqrt(done[d] @ done[d] / n)
        done[d] /= triangle[d, d]
    excess = triangle - np.eye(k)

    def back(by_done: Floats) -> Floats:
        by_raw = np.empty_like(raw)
        for d in reversed(range(k)):
            own, earlier = done[d], done[:d]
            by_rest = (by_done[d] - own * (own @ by_done[d]) / n) / triangle[d, d]
            by_rest -= tightness * excess[d, d] * own / n
            by_share = -(earlier @ by_rest + tightness * excess[d, :d]) / n
            by_done[:d] += by_share[:, None] * (raw[d] - mean[d]) - triangle[d, :d, None] * by_rest
            by_raw[d] = by_rest + by_share @ earlier
        return np.asarray(by_raw - (by_raw.sum(axis=1, keepdims=True) + tightness * mean) / n)

    return done, -tightness * float((mean**2).sum() + (excess**2).sum()) / 2, back
