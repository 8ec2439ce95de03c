"""How far each subject's mean would vary over other items like these, and other groups of them.

This is `irt.stats.groups.jackknife` for all subjects at once. It works on the list of values and
not on a subjects x items table, so that a large and sparse matrix needs little memory.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints, ratio, sum_by
from irt.stats.groups import shifts_of_mean
from irt.stats.intervals import Sample
from irt.subjects.metrics import Values

_VALUES_AT_A_TIME = 1 << 20


class SamplingError(NamedTuple):
    """By subject: what its interval is made from, and how many groups of items it ran."""

    sample: Sample
    n_groups: Floats


class _Jackknife(NamedTuple):
    """By subject: its number of units, Kish's count of them, and the variance of its mean."""

    n_units: Floats
    kish_count: Floats
    variance: Floats


class _Units(NamedTuple):
    """Items, or groups of them, of some subjects. Each array has an entry for each unit."""

    subject: Ints
    total: Floats
    size: Floats


def sampling_error(values: Values) -> SamplingError:
    """Estimate the variance of each subject's mean, with items as the units and with groups.

    Where a subject ran only one group, its items stand in for the groups.
    """
    mean = values.means
    by_item = _jackknife(values, mean, by_group=False)
    by_group = _jackknife(values, mean, by_group=True) if values.has_groups else by_item
    # One group cannot show how groups differ, so there its items stand in for groups.
    by_unit = _Jackknife(*np.where(by_group.n_units == 1, by_item, by_group))
    sample = Sample(
        mean=mean,
        n_items=by_item.kish_count,
        item_variance=by_item.variance,
        n_groups=by_unit.kish_count,
        group_variance=by_unit.variance,
    )
    return SamplingError(sample, by_group.n_units)


def _jackknife(values: Values, mean: Floats, by_group: bool) -> _Jackknife:
    """Work out (G - 1) / G sum_g (mean without unit g - mean)^2, over each subject's G units."""
    n_subjects = values.n_subjects
    n_items = sum_by(values.subject, n_subjects)
    n_units = np.zeros(n_subjects)
    squared_sizes = np.zeros(n_subjects)
    squared_shifts = np.zeros(n_subjects)
    for subject, total, size in _units(values, by_group):
        shifts = shifts_of_mean(total, size, mean[subject], n_items[subject])
        n_units += sum_by(subject, n_subjects)
        squared_sizes += sum_by(subject, n_subjects, size**2)
        squared_shifts += sum_by(subject, n_subjects, shifts**2)
    return _Jackknife(
        n_units=n_units,
        kish_count=ratio(n_items**2, squared_sizes),
        variance=ratio(squared_shifts * (n_units - 1), n_units),
    )


def _units(values: Values, by_group: bool) -> Iterator[_Units]:
    """Yield every subject's units, about a million values at a time and never half a subject."""
    first_subjects = values.subject[::_VALUES_AT_A_TIME]
    starts = np.unique(np.searchsorted(values.subject, first_subjects))
    for start, stop in pairwise([*starts, len(values.subject)]):
        subject = values.subject[start:stop]
        value = values.value[start:stop].astype(float)
        if not by_group:
            yield _Units(subject, value, np.ones(len(value)))
            continue
        # One number holds both codes, with the subject's in its upper 32 bits.
        subject_and_group = subject.astype(np.int64) << 32 | values.group[start:stop]
        keys, unit = np.unique(subject_and_group, return_inverse=True)
        yield _Units(keys >> 32, sum_by(unit, len(keys), value), sum_by(unit, len(keys)))
