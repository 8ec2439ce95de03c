"""Selecting the items whose plain mean best tells strong subjects apart: `irt.select`."""

from dataclasses import dataclass

import numpy as np

from irt.arrays import Bools, Floats, Ints
from irt.data import ResponseMatrix, subset
from irt.errors import IrtError, without_notices
from irt.forms.choosing import Pool
from irt.forms.selections.criterion import Selector
from irt.forms.selections.eligible import Included, required_items, selection_pool
from irt.forms.selections.panel import panel_of
from irt.forms.selections.trial import LEAST_SUBJECTS, Trial, try_selection
from irt.items.audit import Audit
from irt.models import Fit
from irt.models.fitting import fit_if_possible
from irt.text.phrases import count

_NEAR_TARGET = 0.02


@dataclass(frozen=True)
class Aims:
    """What the user asks of a selection.

    Attributes:
        n_items: How many items it should have. It gets fewer if no more sound groups fit.
        target: The mean, as a share, that the strongest quarter of the subjects should get.
        balance: An item column, each of whose values should get an equal share.
        include: The items that must stay.
    """

    n_items: int
    target: float | None = None
    balance: str | None = None
    include: Included = None


@dataclass(frozen=True, eq=False)
class Selection:
    """The items that were chosen, and how near they come to the aims.

    Attributes:
        source: The matrix that they were chosen from.
        aims: What was asked for.
        pool: The rules that followed from that: what was allowed and required, and the quotas.
        is_chosen: Marks the chosen items of the source.
        top_mean: What the strongest quarter of the subjects gets on them.
        top_mean_before: What it gets on all items.
        seen_by_top: For each item, the share of that quarter that ran it. Where any did not, the
            two means take in what the fit expects of them.
        trial: How the method did on unseen subjects, or None with under 8 distinct subjects.
    """

    source: ResponseMatrix
    aims: Aims
    pool: Pool
    is_chosen: Bools
    top_mean: float
    top_mean_before: float
    seen_by_top: Floats
    trial: Trial | None

    @property
    def n_chosen(self) -> int:
        return int(self.is_chosen.sum())

    @property
    def n_required(self) -> int:
        return int(self.pool.is_required.sum())

    @property
    def n_barred(self) -> int:
        """The number of items kept out by rule, such as those the audit suspects and duplicates."""
        return int((~self.pool.is_allowed & ~self.is_chosen).sum())

    @property
    def n_unseen(self) -> int:
        """The number of chosen items that none of the strongest quarter of the subjects ran."""
        return int(np.count_nonzero(self.seen_by_top[self.is_chosen] == 0))

    @property
    def n_passed_over(self) -> int:
        """The number of items that none of that quarter ran, if not one of them was chosen."""
        return 0 if self.n_unseen else int(np.count_nonzero(self.seen_by_top == 0))

    @property
    def is_top_mean_observed(self) -> bool:
        """Whether the strongest quarter all ran every chosen item."""
        return bool((self.seen_by_top[self.is_chosen] == 1).all())

    @property
    def misses_target(self) -> bool:
        """Whether there is a target, and `top_mean` is over 0.02 from it."""
        target = self.aims.target
        return target is not None and abs(self.top_mean - target) > _NEAR_TARGET

    @property
    def stratum_sizes(self) -> Ints:
        """The number of items chosen for each value of `balance`, in each benchmark."""
        return np.bincount(self.pool.stratum, self.is_chosen).astype(int)

    @property
    def is_uneven(self) -> bool:
        """Whether the `stratum_sizes` differ by more than the size of the largest group."""
        return bool(np.ptp(self.stratum_sizes) > self.pool.bundle_sizes.max())

    def chosen_matrix(self) -> ResponseMatrix:
        """Return the source with only the chosen items."""
        return subset(self.source, self.is_chosen)


def select_items(matrix: ResponseMatrix, aims: Aims, fit: Fit | None) -> Selection:
    """Audit the items, choose among the sound ones, and try the method on unseen subjects."""
    _check_aims(aims, len(matrix.items))
    is_required = required_items(matrix, aims.include)
    with without_notices():
        fit = fit_if_possible(matrix, fit, consequence="")
        audit = Audit(matrix, fit)
        audited = audit.table
    pool = selection_pool(matrix, audited, aims.n_items, aims.balance, is_required)
    panel = panel_of(matrix, fit, audit.similarity)

    selector = Selector(panel, pool)
    # The tilt favours harder or easier items, until the strongest subjects get the target.
    tilt = 0.0 if aims.target is None else selector.tilt_for(aims.target)
    is_chosen = selector.select(tilt)
    if not is_chosen.any():
        raise IrtError(f"No whole group of sound items fits in {aims.n_items:,}. Ask for more.")

    can_be_tried = len(panel.responses) >= LEAST_SUBJECTS
    return Selection(
        source=matrix,
        aims=aims,
        pool=pool,
        is_chosen=is_chosen,
        top_mean=panel.top_quarter_mean(is_chosen),
        top_mean_before=panel.top_quarter_mean(panel.every_item),
        seen_by_top=panel.observed_by_top_quarter(),
        trial=try_selection(panel, pool, tilt) if can_be_tried else None,
    )


def _check_aims(aims: Aims, n_available: int) -> None:
    if not 1 <= aims.n_items <= n_available:
        raise IrtError(
            f"Cannot select {aims.n_items:,} of {count(n_available, 'item')}. Ask for 1 to "
            f"{n_available:,}."
        )
    if aims.target is not None and not 0 <= aims.target <= 1:
        raise IrtError(
            f"The target is {aims.target:g}. Give a share of the scale, such as 0.5 for 50%."
        )
