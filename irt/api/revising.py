"""`irt.revise` as users call it. The method is in `irt.data.versions.revisions`."""

from irt.data import ResponseMatrix
from irt.data.versions.revisions import apply_verdicts
from irt.data.versions.verdicts import Sources
from irt.interface import public
from irt.subjects.standings import with_moves_recorded


@public
def revise(
    matrix: ResponseMatrix, verdicts: Sources, *, allow_unmatched: bool = False
) -> ResponseMatrix:
    """Drop items, change keys and score the answers again. The result's `errata` record it.

    An item's key is the answer that passes. `verdicts` is a table with `verdict` (keep, rekey or
    drop) by `item`, and perhaps `new_key`, `note` and `reviewer`; or a list of such tables. A new
    key `A | C` accepts both answers. Where an item holds several tests, a drop that names one under
    `test` drops that test alone. Items on which reviewers disagree are left as they are.

    A new key that is none of the item's choices, and that no subject gave as an answer, is refused
    as a likely slip unless `allow_unmatched`.

    >>> verdicts = pd.DataFrame({"item": ["item-07"], "verdict": "drop", "note": "No figure."})
    >>> revised = irt.revise(irt.simulate(10, 40), verdicts)
    >>> revised.shape, revised.errata["note"].item()
    ((10, 39), 'No figure.')
    """
    revised = apply_verdicts(matrix, verdicts, allow_unmatched)
    return with_moves_recorded(matrix, revised)
