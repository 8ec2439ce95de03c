"""Who leads: on each block of items, and on a suite as a whole.

A block is a set of items that the same subjects ran. Its contenders are the subjects with a full
run of it, since only their means can be compared as they are, and any that is ahead of those
already. A ragged block has too few full runs. All then contend, in the order of the default
ranking, except for any that ran under a quarter as many items as the median subject did.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data import Benchmark, ResponseMatrix, cells_of, subset
from irt.data.blocks import FULL_RUN, Block, blocks_of
from irt.data.suite import named_benchmarks
from irt.errors import without_notices
from irt.io.ids import codes_of
from irt.models import Fit
from irt.models.fitting import fit_if_possible, fit_like
from irt.subjects.ranking import Ranking, default_ranking
from irt.subjects.uneven import needs_fit_to_rank

_LEAST_OF_USUAL_RUN = 0.25


@dataclass(frozen=True, eq=False)
class Contest:
    """The subjects that can be compared on some items, in order.

    Attributes:
        name: The block's name, or "" for a suite as a whole.
        facts: The description of its benchmark, or of the suite.
        rows: The contenders' rows of a ranking among themselves, best first.
        n_items: How many of the items anyone ran.
        is_ragged: Whether the contenders ran different items.
    """

    name: str
    facts: Benchmark
    rows: pd.DataFrame
    n_items: int
    is_ragged: bool

    @property
    def leaders(self) -> list[str]:
        """The ids of those that tie for first. Usually there is one."""
        return list(self.rows.index[self.rows["rank"] == 1])

    @property
    def n_maybe_first(self) -> int:
        """How many may be first, since no other is surely better."""
        return int((self.rows["rank_best"] == 1).sum())

    @property
    def has_partial_leader(self) -> bool:
        """Whether the first contender lacks a full run."""
        return bool(self.rows["n_items"].iloc[0] < FULL_RUN * self.n_items)

    @property
    def is_by_ability(self) -> bool:
        """Whether the order follows ability, and not the subjects' means."""
        return "ranked_by" in self.rows


@dataclass(frozen=True, eq=False)
class Contests:
    """Every contest of a matrix.

    Attributes:
        ranking: The default ranking of the whole matrix.
        blocks: The matrix's blocks.
        by_block: Each block's contest, under its name.
        overall: That of a suite as a whole. It is None for a single benchmark, and for a suite on
            which nobody has an overall figure.
    """

    ranking: Ranking
    blocks: list[Block[ResponseMatrix]]
    by_block: dict[str, Contest]
    overall: Contest | None

    @property
    def have_same_contenders(self) -> bool:
        """Whether the same subjects contend on every block."""
        return len({frozenset(contest.rows.index) for contest in self.by_block.values()}) == 1

    @property
    def telling(self) -> list[Contest]:
        """The contests that say who leads. A suite's own is enough if all ran all of it."""
        if self.overall is None:
            return list(self.by_block.values())
        if self.have_same_contenders:
            return [self.overall]
        return [self.overall, *self.by_block.values()]

    @property
    def left_out(self) -> list[str]:
        """The subjects that have responses but contend nowhere, in the ranking's order."""
        contenders = {id_ for contest in self.telling for id_ in contest.rows.index}
        return [id_ for id_ in self.ranking.frame.index if id_ not in contenders]


def contests_of(ranking: Ranking) -> Contests:
    """Rank the contenders on each block, and on a whole suite. `ranking` is a `default_ranking`."""
    blocks = blocks_of(ranking.matrix)
    is_suite = bool(named_benchmarks(ranking.matrix.benchmark))
    with without_notices():
        by_block = {block.name: _contest_on(block, ranking) for block in blocks}
        overall = _overall_contest(ranking, by_block.values()) if is_suite else None
    return Contests(ranking, blocks, by_block, overall)


def contests_in(matrix: ResponseMatrix, fit: Fit | None) -> Contests:
    """Rank a matrix, and return its contests. Without a `fit`, one is made only for gaps."""
    if fit is not None or needs_fit_to_rank(matrix):
        with without_notices():
            fit = fit_if_possible(matrix, fit, consequence="")
    return contests_of(default_ranking(matrix, fit))


def _contest_on(block: Block[ResponseMatrix], ranking: Ranking) -> Contest:
    n_run = block.cells.items_per_subject
    has_run = n_run > 0
    ran_enough = n_run >= _LEAST_OF_USUAL_RUN * np.median(n_run[has_run])
    is_contender = ran_enough if block.is_ragged else _full_or_ahead(block)
    is_whole_matrix = len(block.items) == len(ranking.matrix.items)
    if is_whole_matrix and (is_contender == has_run).all():
        rows = ranking.frame
    else:
        part = subset(
            block.benchmark, block.is_member, _responses_of(block.benchmark, is_contender)
        )
        rows = default_ranking(part, fit_like(part, None) if block.is_ragged else None).frame
    return Contest(block.name, block.benchmark.benchmark, rows, block.n_items_run, block.is_ragged)


def _full_or_ahead(block: Block[ResponseMatrix]) -> Bools:
    """Mark the full runs, and any partial one that would beat them all if it failed the rest."""
    cells = block.cells
    at_least = cells.accuracy * cells.items_per_subject / block.n_items_run
    return np.asarray(block.is_full_run | (at_least > cells.accuracy[block.is_full_run].max()))


def _overall_contest(ranking: Ranking, by_block: Iterable[Contest]) -> Contest | None:
    """Rank all that contend on any block. Benchmarks that one of them skipped are predicted."""
    matrix = ranking.matrix
    contenders = {id_ for contest in by_block for id_ in contest.rows.index}
    rows = ranking.frame
    if len(contenders) < len(rows):
        is_contender = matrix.subjects.index.isin(contenders)
        part = subset(matrix, responses=_responses_of(matrix, is_contender))
        fit = fit_like(part, None) if needs_fit_to_rank(part) else None
        rows = default_ranking(part, fit).frame
    rows = rows[rows["rank"].notna()]
    if rows.empty:
        return None
    n_items = int(np.count_nonzero(cells_of(matrix).subjects_per_item))
    is_ragged = bool((rows["n_items"] < FULL_RUN * n_items).any())
    return Contest("", matrix.benchmark, rows, n_items, is_ragged)


def _responses_of(matrix: ResponseMatrix, is_marked: Bools) -> Bools:
    """Mark the responses of the marked subjects."""
    return np.asarray(is_marked[codes_of(matrix.responses["subject"])])
