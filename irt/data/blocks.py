"""Blocks: the sets of items that the same subjects ran.

Most benchmarks are one block. One whose newer subjects ran only one split is two, and a suite has
at least one for each benchmark. Means can be compared as they are within a block, and not across.

A subject has a *full run* of some items if it ran nearly all of them. Gaps that are scattered, and
a run that stopped partway, make no block. Where who ran what has no simple pattern, the benchmark
stays one block, which is *ragged* if most of its subjects have no full run.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.data.cells import Cells
from irt.data.columns.known import TIER, covariates_of
from irt.data.contents import Matrix, cells_of
from irt.data.suite import benchmarks_of, named_benchmarks
from irt.io.ids import TEXT, as_text, natural_key
from irt.text.phrases import tier_name

BLOCK = "block"  # Users select and slice by this, as if it were a column of the items.
FULL_RUN = 0.95  # A share of the items. It is under 1 since a few failed calls are usual.

# A subject took a set of items if it ran this share of them, and skipped it up to the second.
_TAKEN = 0.75
_SKIPPED = 0.05
_LEAST_EXPLAINED = 0.75  # of the subjects, who must have taken or skipped every block
_LEAST_ITEMS = 10  # in a block
_LEAST_SHARE = 0.05  # of the items, in a block. A quick trial on fewer is only a partial run.
_MOST_VALUES_IN_NAME = 3
_MOST_BLOCKS = 12  # of one benchmark
_MOST_DISAGREEMENT = 0.1  # of their items, between two subjects that ran the same ones
_MOST_COMPARED_CELLS = 2 * 10**7
_MOST_COMPARED_SUBJECTS = 200


@dataclass(frozen=True, eq=False)
class Block(Generic[Matrix]):
    """Some items of one benchmark, which the same subjects ran.

    Attributes:
        name: It tells the block from the matrix's others, as `test_normal`, `mmlu` or `block 2`
            does. A matrix's only block has the benchmark's title.
        benchmark: The matrix of the whole benchmark, with all subjects.
        is_member: Marks the block's items among the benchmark's.
    """

    name: str
    benchmark: Matrix
    is_member: Bools

    @property
    def benchmark_name(self) -> str:
        """The name under which `benchmarks_of` has its benchmark."""
        [name] = self.benchmark.benchmark.benchmarks
        return name

    @property
    def items(self) -> "pd.Index[str]":
        """The ids of its items."""
        return self.benchmark.items.index[self.is_member]

    @cached_property
    def cells(self) -> Cells:
        """Its cells, under the benchmark's codes."""
        cells = cells_of(self.benchmark)
        return cells if self.is_member.all() else cells.take(self.is_member[cells.item])

    @property
    def n_items_run(self) -> int:
        """The number of its items that anyone ran."""
        return int(np.count_nonzero(self.cells.subjects_per_item))

    @property
    def is_full_run(self) -> Bools:
        """Marks the subjects that ran nearly all of it."""
        return full_runs(self.cells)

    @property
    def is_taker(self) -> Bools:
        """Marks the subjects that ran most of it."""
        return np.asarray(self.cells.items_per_subject >= _TAKEN * self.n_items_run)

    @property
    def is_ragged(self) -> bool:
        """Whether under half of the subjects that ran any of it have a full run."""
        return bool(self.is_full_run.sum() < np.count_nonzero(self.cells.items_per_subject) / 2)


def full_runs(cells: Cells) -> Bools:
    """Mark each subject that ran at least `FULL_RUN` of the items that any subject ran."""
    n_items_run = np.count_nonzero(cells.subjects_per_item)
    return np.asarray(cells.items_per_subject >= FULL_RUN * n_items_run)


def blocks_of(matrix: Matrix) -> list[Block[Matrix]]:
    """Return the blocks of each benchmark that has responses, those with more subjects first."""
    is_suite = bool(named_benchmarks(matrix.benchmark))
    blocks = []
    for benchmark_name, benchmark in benchmarks_of(matrix).items():
        members = _members_by_name(benchmark)
        for name, is_member in members.items():
            if len(members) == 1:
                name = benchmark_name if is_suite else matrix.benchmark.title
            elif is_suite:
                name = f"{benchmark_name}/{name}"
            blocks.append(Block(name, benchmark, is_member))
    return blocks


def block_of_items(matrix: Matrix) -> "pd.Series[str]":
    """Return the name of each item's block. It is missing in a benchmark that nobody ran."""
    names = [pd.Series(block.name, block.items, TEXT) for block in blocks_of(matrix)]
    return pd.concat(names).reindex(matrix.items.index).rename(BLOCK)


def with_blocks_as_column(matrix: Matrix) -> Matrix:
    """Make `block` mean these blocks, even if the items have a column of that name."""
    if BLOCK not in matrix.items:
        return matrix
    return replace(matrix, items=matrix.items.assign(**{BLOCK: block_of_items(matrix)}))


def have_different_takers(matrix: Matrix) -> bool:
    """Say whether the matrix has blocks that different subjects ran."""
    return len({block.is_taker.tobytes() for block in blocks_of(matrix)}) > 1


def _members_by_name(benchmark: Matrix) -> dict[str, Bools]:
    """Find one benchmark's blocks, and mark the items of each.

    A *cut* is a set of items that some subjects ran, and no others. Each cut divides the blocks so
    far, except where it would leave a piece of under 10 items, or a twentieth of all. The result
    stands if it has at most 12 blocks, and three quarters of the subjects took or skipped each.
    Otherwise there is one.
    """
    cells = cells_of(benchmark)
    was_run = cells.subjects_per_item > 0
    whole = {"": np.ones(len(was_run), bool)}
    is_partial = ~full_runs(cells) & (cells.items_per_subject > 0)
    if not is_partial.any():
        return whole

    columns = _columns_of_labels(benchmark)
    cuts, is_unexplained = _cuts_along_columns(cells, columns, is_partial)
    cuts += _cuts_that_subjects_share(cells, is_unexplained)
    codes = np.zeros(len(was_run), int)
    for cut in cuts:
        codes = _divided(codes, cut, was_run)
        if codes.max() >= _MOST_BLOCKS:
            return whole

    coverage = _coverage(cells, codes)[cells.items_per_subject > 0]
    if codes.max() == 0 or _took_or_skipped_each(coverage).mean() < _LEAST_EXPLAINED:
        return whole
    most_taken_first = np.argsort(-(coverage >= _TAKEN).sum(axis=0), kind="stable")
    members: dict[str, Bools] = {}
    for number, code in enumerate(most_taken_first, start=1):
        name = _name_by_column(columns, codes == code, was_run)
        name = name or f"block {number}"
        while name in members:  # Two columns may share a value.
            name += f" ({number})"
        members[name] = codes == code
    return members


def _columns_of_labels(benchmark: Matrix) -> pd.DataFrame:
    """Return, as text, the items' columns that sort them into 2 to 12 kinds. `split` is first."""
    items = benchmark.items
    names = [BLOCK, "split", TIER, *covariates_of(items, benchmark.benchmark.covariates)]
    labels = {name: as_text(items[name]) for name in names if name in items}
    if TIER in labels:
        labels[TIER] = labels[TIER].map(tier_name, na_action="ignore")
    columns = pd.DataFrame(labels, items.index)
    return columns.loc[:, columns.nunique(dropna=False).between(2, _MOST_BLOCKS)]


def _cuts_along_columns(
    cells: Cells, columns: pd.DataFrame, is_partial: Bools
) -> tuple[list[Bools], Bools]:
    """Return a cut for each set of a column's values that some subject took, skipping the rest.

    One subject is enough, since a run that stops by accident seldom stops at such a border. The
    second result marks the partial runs that no column explains.
    """
    cuts = []
    is_unexplained = is_partial.copy()
    for _, column in columns.items():
        codes, _ = pd.factorize(column, use_na_sentinel=False)
        coverage = _coverage(cells, codes)
        is_explained = is_unexplained & _took_or_skipped_each(coverage)
        cuts += [
            is_taken[codes] for is_taken in np.unique(coverage[is_explained] >= _TAKEN, axis=0)
        ]
        is_unexplained &= ~is_explained
    return cuts, is_unexplained


def _cuts_that_subjects_share(cells: Cells, is_candidate: Bools) -> list[Bools]:
    """Return a cut for each set of items that two subjects or more ran, the commonest first.

    Two subjects ran the same items if they disagree on at most a tenth of those that either ran,
    and on at most half of those that either skipped. The cut has the items that at least half of
    such subjects ran. Of very many subjects, an evenly spaced sample is compared.
    """
    n_items = cells.shape[1]
    candidates = np.flatnonzero(is_candidate)
    most_compared = np.clip(_MOST_COMPARED_CELLS // n_items, 2, _MOST_COMPARED_SUBJECTS)
    compared = candidates[:: 1 + len(candidates) // most_compared]
    ran = np.zeros((len(compared), n_items), np.float32)
    for row, subject in enumerate(compared):
        ran[row, cells.item[cells.row(subject)]] = 1

    both_ran = ran @ ran.T
    either_ran = np.add.outer(both_ran.diagonal(), both_ran.diagonal()) - both_ran
    either_skipped = np.count_nonzero(cells.subjects_per_item) - both_ran
    disagreements = either_ran - both_ran
    are_alike = disagreements <= np.minimum(_MOST_DISAGREEMENT * either_ran, either_skipped / 2)

    cuts = []
    is_free = np.ones(len(compared), bool)
    for row in np.argsort(-are_alike.sum(axis=1), kind="stable"):
        is_sharing = are_alike[row] & is_free
        if is_free[row] and is_sharing.sum() >= 2:
            cuts.append(ran[is_sharing].mean(axis=0) >= 0.5)
            is_free &= ~is_sharing
    return cuts


def _divided(codes: Ints, cut: Bools, was_run: Bools) -> Ints:
    """Divide each block in two along the cut, if both pieces have enough items that were run."""
    n_inside = np.bincount(codes, was_run & cut)
    n_outside = np.bincount(codes, was_run & ~cut)
    least_items = max(_LEAST_ITEMS, _LEAST_SHARE * was_run.sum())
    is_divided = np.minimum(n_inside, n_outside) >= least_items
    _, new_codes = np.unique(2 * codes + (is_divided[codes] & ~cut), return_inverse=True)
    return new_codes


def _coverage(cells: Cells, codes: Ints) -> Floats:
    """Return subjects x sets of items: the share that each ran, of the items that anyone ran.

    `codes` gives each item's set. A set that nobody ran counts as skipped.
    """
    n_subjects = cells.shape[0]
    n_sets = int(codes.max()) + 1
    pairs = cells.subject.astype(np.intp) * n_sets + codes[cells.item]
    n_run = sum_by(pairs, n_subjects * n_sets).reshape(n_subjects, n_sets)
    return np.nan_to_num(ratio(n_run, np.bincount(codes, cells.subjects_per_item > 0)))


def _took_or_skipped_each(coverage: Floats) -> Bools:
    """Mark the subjects that took some of the sets of items, and skipped all of the others."""
    is_taken = coverage >= _TAKEN
    return np.asarray((is_taken | (coverage <= _SKIPPED)).all(axis=1) & is_taken.any(axis=1))


def _name_by_column(columns: pd.DataFrame, is_member: Bools, was_run: Bools) -> str:
    """Join the values of the first column whose values tell the block's items from all others."""
    for _, column in columns.items():
        inside = column[is_member & was_run]
        if inside.notna().all() and not column[~is_member & was_run].isin(inside).any():
            values = sorted(inside.unique(), key=natural_key)
            if len(values) > _MOST_VALUES_IN_NAME:
                values = [*values[:2], f"{len(values) - 2} more"]
            return " + ".join(values)
    return ""
