"""By whom, and beside which other items, each block of a benchmark is judged.

A block is a set of items that the same subjects ran. Its items are judged by those subjects, and
are held against all of the items that those subjects ran. So new runs of one split leave the audit
of another split just as it was.
"""

from typing import NamedTuple

import numpy as np

from irt.data import ResponseMatrix, subset
from irt.data.blocks import Block
from irt.io.ids import codes_of
from irt.items.audit.case import Case
from irt.models.fitting import fit_like


class BlockCase(NamedTuple):
    """A block, and the evidence on its items.

    Attributes:
        block: The block.
        case: Its subjects' responses, on its own items and on the `other_blocks`.
        other_blocks: The names of the benchmark's other blocks that all of its subjects ran.
    """

    block: Block[ResponseMatrix]
    case: Case
    other_blocks: list[str]


def cases_of_blocks(
    blocks: list[Block[ResponseMatrix]], benchmarks: dict[str, Case]
) -> dict[str, BlockCase]:
    """Give each block its case, under its name. `benchmarks` has the case of each benchmark."""
    cases = {}
    for block in blocks:
        others = [
            other
            for other in blocks
            if other is not block
            and other.benchmark is block.benchmark
            and other.is_taker[block.is_taker].all()
        ]
        case = _part_of(benchmarks[block.benchmark_name], block, others)
        cases[block.name] = BlockCase(block, case, [other.name for other in others])
    return cases


def _part_of(
    whole: Case, block: Block[ResponseMatrix], others: list[Block[ResponseMatrix]]
) -> Case:
    """Keep the responses of the block's subjects, to its items and to those of the `others`."""
    if block.is_member.all():
        return whole
    has_item = np.any([block.is_member, *(other.is_member for other in others)], axis=0)
    ran_block = block.cells.items_per_subject > 0
    part = subset(whole.matrix, has_item, ran_block[codes_of(whole.matrix.responses["subject"])])
    references = None if whole.references is None else whole.references[has_item]
    overturns = None if whole.overturns is None else whole.overturns[has_item]
    return Case(part, fit_like(part, whole.fit), references, whole.matrix, overturns)
