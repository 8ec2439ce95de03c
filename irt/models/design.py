"""What the layout of a matrix allows a fit to say: who ran what, and which items belong together.

A cell is the responses of one subject to one item. A group is a set of items that share a scenario
or a source, and so are not independent. A block is a set of items that the same subjects ran.
"""

import numpy as np
import pandas as pd

from irt.arrays import Ints, sum_by
from irt.data import Cells
from irt.data.columns import GROUP
from irt.errors import IrtError, option
from irt.stats.groups import kish_count
from irt.text.phrases import listing

_ENOUGH_GROUPS = 15  # for a sum over groups to have a normal tail
_MOST_NAMED = 3  # sets of subjects, and subjects of each, that an error names

# A block must be large, and a good part of the subjects must have skipped it. So a few responses
# that are missing here and there do not make one.
_LARGEST_SHARE_OF_SUBJECTS = 0.75
_FEWEST_BLOCK_ITEMS = 20
_MOST_BLOCKS = 20  # So each holds at least a twentieth of the items.


class NoScaleError(IrtError):
    """The responses cannot place the subjects on one scale."""


def check_linked(cells: Cells, subjects: "pd.Index[str]") -> None:
    """Raise `NoScaleError` unless the subjects can be placed on one scale.

    That takes at least two subjects and two items, and a chain of shared items from each subject to
    every other. Every subject and item of `cells` must have a response. `subjects` gives their ids.
    """
    n_subjects, n_items = cells.shape
    if n_subjects < 2:
        raise NoScaleError(
            "Only one subject has responses, so ability cannot be told from difficulty. "
            "Merge in other subjects' results, or score it against an item bank."
        )
    if n_items < 2:
        raise NoScaleError(
            "Only one item has responses, so ability cannot be told from difficulty. "
            "Add more items."
        )
    n_run = cells.items_per_subject
    if n_run.min() + n_run.max() > n_items:  # Then each shares an item with the one that ran most.
        return
    n_sets, set_of_subject = _linked_sets(cells)
    if n_sets > 1:
        examples = ", ".join(
            f"[{listing(subjects[set_of_subject == code], _MOST_NAMED)}]"
            for code in range(min(n_sets, _MOST_NAMED))
        )
        raise NoScaleError(
            f"The subjects fall into {n_sets:,} sets that share no items, so they have no common "
            f"scale: {examples}. Run some items in common, or fit each set on its own with "
            f"{option('where')}."
        )


def group_codes(items: pd.DataFrame) -> Ints:
    """Return the code of each item's group, from 0. An item without one is a group of its own."""
    if GROUP not in items:
        return np.arange(len(items))
    codes, _ = pd.factorize(items[GROUP], sort=True)
    is_alone = codes < 0
    codes[is_alone] = codes.max(initial=-1) + 1 + np.arange(is_alone.sum())
    return codes


def has_groups(codes: Ints) -> bool:
    """Whether an effect of these groups can be told from ability and from chance.

    It cannot if all items are in one group, or if each item is a group of its own.
    """
    n_groups = int(np.count_nonzero(np.bincount(codes)))
    return 1 < n_groups < len(codes)


def cluster_codes(items: pd.DataFrame) -> Ints:
    """Return the code of each item's independent unit, for a check about this benchmark alone.

    The units are the groups, if they are worth at least 15 of equal size by Kish's count,
    (sum of sizes)^2 / sum of sizes^2. A sum over fewer is not close to normal, so each item is then
    its own unit, and the check says nothing of how other groups might have turned out. A figure
    that must hold for other groups too uses `irt.stats.groups` instead.
    """
    codes = group_codes(items)
    has_enough = kish_count(np.bincount(codes).astype(float)) >= _ENOUGH_GROUPS
    return codes if has_enough else np.arange(len(items))


def block_codes(cells: Cells) -> Ints:
    """Return the code of each item's block, from 0.

    A block counts if at most three quarters of the subjects ran it, and it holds at least 20 items
    and at least a twentieth of all. The items in no such block, if there are any, share the code 0.
    """
    n_subjects, n_items = cells.shape
    is_partly_run = cells.subjects_per_item <= _LARGEST_SHARE_OF_SUBJECTS * n_subjects
    fewest_items = max(_FEWEST_BLOCK_ITEMS, n_items / _MOST_BLOCKS)
    # The items of a block have equally many subjects, which is quick to rule out.
    if np.bincount(cells.subjects_per_item[is_partly_run]).max(initial=0) < fewest_items:
        return np.zeros(n_items, int)

    # Each subject gets a random number, so that their sum identifies the set that ran an item.
    marks = np.random.default_rng(0).integers(1, 1 << 30, n_subjects).astype(np.int32)
    signature = np.where(is_partly_run, sum_by(cells.item, n_items, marks[cells.subject]), 0)
    signatures, sizes = np.unique(signature[is_partly_run], return_counts=True)
    codes = pd.Index(signatures[sizes >= fewest_items]).get_indexer(pd.Index(signature))
    return np.asarray(codes - codes.min())


def _linked_sets(cells: Cells) -> tuple[int, Ints]:
    """Count the sets of subjects that shared items tie together, and give each subject's set."""
    from scipy.sparse import csr_array  # These are slow to import.
    from scipy.sparse.csgraph import connected_components

    # The graph's vertices are the subjects and then the items, and each cell is an edge.
    n_subjects, n_items = cells.shape
    n_vertices = n_subjects + n_items
    edge_ends = cells.item.astype(np.int32) + n_subjects
    first_edges = np.append(cells.row_starts, np.full(n_items, len(cells)))
    graph = csr_array((np.ones(len(cells), bool), edge_ends, first_edges), (n_vertices, n_vertices))
    n_sets, set_of_vertex = connected_components(graph, directed=False)
    return n_sets, set_of_vertex[:n_subjects]
