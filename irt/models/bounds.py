"""Which subjects and items the responses only bound, and do not measure.

A subject that does no better than the floor of the curves could be any amount weaker, and one that
reaches their ceiling any amount stronger. Without asymptotes, those are the subjects that pass
nothing and everything. A bound is 1 if the value lies above some figure, -1 if below one, and
otherwise 0.
"""

import numpy as np

from irt.arrays import Floats, Ints
from irt.models.em import Sample

_CLEAR_Z = 1.645  # one-sided, at 5%


def subject_bounds(sample: Sample, items: dict[str, Floats]) -> Ints:
    """Bound each subject that is not clearly above the floor, or not clearly below the ceiling.

    `items` are the fit's columns. If items have choices, the subject must be clearly above chance
    too. Where neither is clear, the responses are too few to tell, and only the best or the worst
    result gives a bound.
    """
    gained, lost = sample.statistics.family.margins(sample.statistics.per_row)
    is_above_floor = (gained > _most_by_luck(sample, items.get("floor"))) & (
        gained > _most_by_luck(sample, sample.chance)
    )
    slips = 1 - items["ceiling"] if "ceiling" in items else None
    is_below_ceiling = lost > _most_by_luck(sample, slips)
    by_asymptotes = is_above_floor.astype(np.int8) - is_below_ceiling
    is_told = is_above_floor | is_below_ceiling
    return np.asarray(np.where(is_told, by_asymptotes, np.sign(gained) - np.sign(lost)), np.int8)


def item_bounds(sample: Sample) -> Ints:
    """Bound each item on which the subjects that count have only the best result, or the worst.

    An item that only blank runs tried is bounded by their failures.
    """
    gained, lost = sample.statistics.family.margins(sample.per_item)
    return np.asarray(np.where(gained > 0, np.sign(lost) - 1, 1), np.int8)


def _most_by_luck(sample: Sample, chance: Floats | None) -> Floats | float:
    """Return sum p + 1.645 sqrt(sum p (1 - p)) over each subject's responses, of chance p."""
    if chance is None:
        return 0.0
    moments = np.array([chance, chance * (1 - chance)], np.float32)
    mean, variance = sample.statistics.totals([moments, moments]).T
    return np.asarray(mean + _CLEAR_Z * np.sqrt(variance))
