"""Matching subjects on ability, so that a test of DIF compares like with like.

DIF, or differential item functioning, is an item's being easier for one group at equal ability.
Two things would mislead its test. Near copies, such as two runs of one model, are not independent
evidence, so those in one group are merged. And items that help a group raise its estimated ability,
which hides their own advantage and gives other items a false one. So ability is measured again
without them, which is known as purification.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from irt import models
from irt.arrays import Bools, Floats, Ints, ratio, sum_rows
from irt.data import ResponseMatrix, cells_of, subset
from irt.errors import IrtError, without_notices
from irt.items.dif.groups import SubjectGroups
from irt.items.dif.item_model import ItemModels
from irt.items.similarity import over_all_benchmarks
from irt.models.result import Fit, predictor_of
from irt.stats.multiplicity import ALPHA, benjamini_hochberg

_LEAST_SUBJECTS = 6
_LEAST_SLOPE_SD = 0.3
_PURIFYING_ROUNDS = 3
_PURIFYING_RATE = 2 * ALPHA  # It starts only if some item is flagged at this false discovery rate.
_UNUSUAL = 2.5  # standard errors from the median advantage, past which an item is left out
_MOST_LEFT_OUT = 0.8  # of the items


@dataclass(frozen=True, eq=False)
class _DistinctSubjects:
    """The subjects of the two groups, with near copies in the same group counted as one.

    Attributes:
        is_used: Marks the matrix's subjects that are in a group and have responses.
        codes: For each of those, the distinct subject that it is a part of.
        is_focal: Marks the distinct subjects of the focal group.
    """

    is_used: Bools
    codes: Ints
    is_focal: Bools

    @classmethod
    def of(cls, matrix: ResponseMatrix, fit: Fit, groups: SubjectGroups) -> Self:
        is_used = groups.is_known & (cells_of(matrix).items_per_subject > 0)
        original = over_all_benchmarks(matrix, fit).original
        keys = np.column_stack([original, groups.is_focal])[is_used]
        _, first_members, codes = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        return cls(is_used, codes.ravel(), groups.is_focal[is_used][first_members])

    def average(self, by_subject: Floats) -> Floats:
        """Average the rows of the subjects that count as one, passing over NaN."""
        rows = by_subject[self.is_used]
        totals = sum_rows(np.nan_to_num(rows), self.codes)
        counts = sum_rows((~np.isnan(rows)).astype(float), self.codes)
        return ratio(totals, counts)


def match_on_ability(matrix: ResponseMatrix, fit: Fit, groups: SubjectGroups) -> ItemModels:
    """Set up every item's regression, on distinct subjects and with purified abilities.

    It needs 6 distinct subjects, with some in each group. The prior on an item's slope is centred
    on the fit's median slope. Its sd is the largest of the slopes' sd, half that median and 0.3.
    """
    subjects = _DistinctSubjects.of(matrix, fit, groups)
    _check_enough(subjects, groups)

    cells = cells_of(matrix)
    responses = subjects.average(cells.dense(cells.means, dtype=np.float32)).T
    predictor = predictor_of(fit)
    slopes = fit.items["discrimination"]
    item_models = ItemModels(
        responses=np.nan_to_num(responses),
        is_observed=~np.isnan(responses),
        ability=subjects.average(predictor.ability),
        is_focal=subjects.is_focal,
        slope_mean=slopes.median(),
        slope_sd=max(slopes.std(), abs(slopes.median()) / 2, _LEAST_SLOPE_SD),
        fit_dispersion=np.full(len(responses), predictor.curves.family.dispersion, float),
        has_shares=cells.repeated or not cells.is_binary,
    )
    return _purified(item_models, matrix, subjects)


def _check_enough(subjects: _DistinctSubjects, groups: SubjectGroups) -> None:
    n_focal = subjects.is_focal.sum()
    n_reference = len(subjects.is_focal) - n_focal
    if n_focal + n_reference < _LEAST_SUBJECTS or not n_focal or not n_reference:
        raise IrtError(
            f"There are too few subjects to tell: {n_focal} with {groups.name} and {n_reference} "
            f"without, not counting near copies. Give {_LEAST_SUBJECTS} or more, with some in "
            "each group."
        )


def _purified(
    item_models: ItemModels, matrix: ResponseMatrix, subjects: _DistinctSubjects
) -> ItemModels:
    """Refit the abilities without the items of unusual advantage, at most three times.

    An item's advantage is how much easier it is for the group under study, at equal ability. It is
    unusual if it is over 2.5 standard errors from the median one. The rounds stop early if the
    unusual items stay the same, or are over 80% of all. Nothing is refitted unless some item shows
    DIF at a false discovery rate of 10%.
    """
    if not benjamini_hochberg(item_models.p_values, _PURIFYING_RATE).any():
        return item_models
    is_left_out = np.zeros(len(matrix.items), bool)
    for _ in range(_PURIFYING_ROUNDS):
        advantage, se = item_models.advantages()
        is_unusual = np.abs(advantage - np.median(advantage)) > _UNUSUAL * se
        if (is_unusual == is_left_out).all() or is_unusual.mean() > _MOST_LEFT_OUT:
            break
        is_left_out = is_unusual
        with without_notices():
            purer_fit = models.estimate(subset(matrix, ~is_left_out))
        ability = subjects.average(predictor_of(purer_fit).ability)
        item_models = replace(item_models, ability=ability)
    return item_models
