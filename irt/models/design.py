"""What the pattern of observed cells allows a fit to say."""

import numpy as np
import pandas as pd

from irt.arrays import Ints, sum_by
from irt.data import Cells
from irt.data.columns import GROUP
from irt.errors import IrtError, option
from irt.stats.groups import kish_count
from irt.text.phrases import listing

_ENOUGH_GROUPS = 15
_BLOCK_COVERAGE = 0.75
_SMALLEST_BLOCK = 20


class NoScaleError(IrtError):
    """The responses cannot place the subjects on one scale."""


def check_linked(cells: Cells, subjects: "pd.Index[str]") -> None:
    for n, noun, fix in (
        (
            cells.shape[0],
            "subject",
            "Merge in other subjects' results, or score it against an item bank.",
        ),
        (cells.shape[1], "item", "Add more items."),
    ):
        if n < 2:
            raise NoScaleError(
                f"Only one {noun} has responses, so ability cannot be told from difficulty. {fix}"
            )
    per_subject = cells.items_per_subject
    if per_subject.min() + per_subject.max() > cells.shape[1]:  # Then all overlap the fullest.
        return
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    size = sum(cells.shape)
    starts = np.append(cells.row_starts, np.full(cells.shape[1], len(cells)))
    links = np.ones(len(cells), bool), cells.item.astype(np.int32) + cells.shape[0], starts
    n_sets, labels = connected_components(csr_array(links, (size, size)), directed=False)
    if n_sets > 1:
        sets = (
            f"[{listing(subjects[labels[: len(subjects)] == k], 3)}]" for k in range(min(n_sets, 3))
        )
        raise NoScaleError(
            f"The subjects fall into {n_sets:,} sets that share no items, so they have no common "
            f"scale: {', '.join(sets)}. Run some items in common, or fit each set on its own with "
            f"{option('where')}."
        )


def group_codes(items: pd.DataFrame) -> Ints:
    """Each item's group, from 0. An item without one is a group of its own."""
    if GROUP not in items:
        return np.arange(len(items))
    codes = pd.factorize(items[GROUP], sort=True)[0]
    is_alone = codes < 0
    codes[is_alone] = codes.max(initial=-1) + 1 + np.arange(is_alone.sum())
    return codes


def cluster_codes(items: pd.DataFrame) -> Ints:
    """The independent units of a check that is about this benchmark alone.

    Those are its groups or, where Kish's count of them is too low for a normal tail, its items
    given the groups. A figure that must hold for other groups uses `irt.stats.groups` instead.
    """
    codes = group_codes(items)
    has_enough = kish_count(np.bincount(codes).astype(float)) >= _ENOUGH_GROUPS
    return codes if has_enough else np.arange(len(items))


def has_groups(codes: Ints) -> bool:
    """Whether an effect of these groups can be told from ability and from chance."""
    return 1 < int(np.count_nonzero(np.bincount(codes))) < len(codes)


def block_codes(cells: Cells) -> Ints:
    """From 1, the large sets of items that just the same subjects ran; 0 for all other items.

    A set counts only if it lacks a good part of the subjects, which stray gaps do not bring about.
    """
    n_subjects, n_items = cells.shape
    is_partial = cells.subjects_per_item <= _BLOCK_COVERAGE * n_subjects
    least = max(_SMALLEST_BLOCK, n_items / 20)
    if np.bincount(cells.subjects_per_item[is_partial]).max(initial=0) < least:
        return np.zeros(n_items, int)
    marks = np.random.default_rng(0).integers(1, 1 << 30, n_subjects)
    signature = sum_by(cells.item, n_items, marks.astype(np.int32)[cells.subject]) * is_partial
    signatures, sizes = np.unique(signature[is_partial], return_counts=True)
    codes = pd.Index(signatures[sizes >= least]).get_indexer(pd.Index(signature)) + 1
    return np.asarray(codes - codes.min())
