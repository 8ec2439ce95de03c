"""Trying the way of selecting on subjects that it did not use.

Items always look good on the subjects that chose them. So the subjects are split at random, items
are chosen again on one half, and the strongest of the other half are ranked by those items. Random
items, the hardest items and all items are judged in the same way, for comparison.

Only observed responses count. Two subjects are compared on the items that both ran, and are tied if
they share none of those that were chosen.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from irt.arrays import Z95, Bools, Floats, Ints, sum_rows
from irt.forms.choosing import FixedMerits, Pool
from irt.forms.selections.criterion import Selector, marked_choice
from irt.forms.selections.panel import Panel
from irt.stats.rank_correlation import kendall_tau_of_leads

LEAST_SUBJECTS = 8
SELECTED = "selected"
RANDOM = "random"
HARDEST = "hardest"
ALL = "all"

_CELLS_TRIED = 12_000_000  # subjects x items x splits, so a large matrix gets fewer splits
_LEAST_SPLITS = 2
_MOST_SPLITS = 20
_LEAST_TRIED = 4  # subjects in each split
_MOST_TRIED = 60
_RANDOM_DRAWS = 3  # in each split


@dataclass(frozen=True, eq=False)
class Trial:
    """How each way of picking items did on unseen subjects, on average over the splits.

    Attributes:
        by_way: A row for each way. `tau` is Kendall's, between the subjects' order on its items
            and on all. `accuracy` is their mean on those of its items that they ran, and
            `separated` the share of their pairs that its items tell apart.
        bias: How much more the subjects that chose the items get on them than unseen subjects
            that are as good.
        gain_se: The standard error of the selection's tau less that of random items, over splits.
        n_splits: How many times the subjects were split.
        n_tried: How many unseen subjects were ranked each time.
        n_unseen: How many were unseen each time.
        has_gaps: Whether some subjects did not run some items.
    """

    by_way: pd.DataFrame
    bias: float
    gain_se: float
    n_splits: int
    n_tried: int
    n_unseen: int
    has_gaps: bool

    @property
    def selected_tau(self) -> float:
        return float(self.by_way["tau"][SELECTED])

    @property
    def random_tau(self) -> float:
        return float(self.by_way["tau"][RANDOM])

    @property
    def surely_beats_random(self) -> bool:
        return self.selected_tau - self.random_tau > Z95 * self.gain_se


def try_selection(panel: Panel, pool: Pool, tilt: float) -> Trial:
    """Repeat the selection on random halves of the subjects, under the same rules.

    There are 2 to 20 splits, fewer for a larger panel. Each ranks the strongest unseen subjects: as
    many as a quarter of all subjects, kept from 4 to 60. The panel needs `LEAST_SUBJECTS`.

    `tilt` is how strongly the selection favours hard items. It is not tuned again on each half.
    """
    random = np.random.default_rng(0)
    n_subjects = len(panel.responses)
    n_splits = int(np.clip(_CELLS_TRIED // panel.responses.size, _LEAST_SPLITS, _MOST_SPLITS))
    n_tried = int(np.clip(n_subjects // 4, _LEAST_TRIED, _MOST_TRIED))

    rows = []
    biases = []
    for split in range(n_splits):
        is_used = random.permutation(n_subjects) % 2 == 0
        used = panel.of_subjects(is_used)
        tried = panel.of_subjects(_strongest_of(panel, ~is_used, n_tried))
        on_all = tried.leads(tried.every_item)
        is_selected = Selector(used, pool).select(tilt)
        for way, is_chosen in [(SELECTED, is_selected), *_rival_choices(used, pool, random)]:
            rows.append(
                {"items": way, "split": split, **_quality(tried, is_chosen, on_all, pool.bundle)}
            )
        biases.append(_bias(panel, is_used, is_selected))

    by_split = pd.DataFrame(rows).groupby(["items", "split"]).mean()
    gains = by_split["tau"][SELECTED] - by_split["tau"][RANDOM]
    return Trial(
        by_way=by_split.groupby("items").mean().loc[[SELECTED, RANDOM, HARDEST, ALL]],
        bias=float(np.mean(biases)),
        gain_se=float(np.std(gains, ddof=1) / np.sqrt(n_splits)),
        n_splits=n_splits,
        n_tried=n_tried,
        n_unseen=n_subjects // 2,
        has_gaps=panel.has_gaps,
    )


def _strongest_of(panel: Panel, is_candidate: Bools, n_subjects: int) -> Ints:
    candidates = np.flatnonzero(is_candidate)
    return candidates[np.argsort(-panel.totals[candidates], kind="stable")[:n_subjects]]


def _rival_choices(used: Panel, pool: Pool, random: np.random.Generator) -> list[tuple[str, Bools]]:
    """Pick items in the other ways. They keep to the groups and quotas, and may take any item."""
    free_pool = replace(pool, is_allowed=used.every_item, is_required=~used.every_item)
    choices = []
    for _ in range(_RANDOM_DRAWS):
        lots = FixedMerits(random.random(len(pool.bundle_sizes)))
        choices.append((RANDOM, marked_choice(free_pool, lots, n_rounds=1)))
    hardness = FixedMerits(pool.bundle_means(-used.responses.mean(axis=0)))
    choices.append((HARDEST, marked_choice(free_pool, hardness, n_rounds=1)))
    choices.append((ALL, used.every_item))
    return choices


def _bias(panel: Panel, is_used: Bools, is_selected: Bools) -> float:
    """Return b in the regression, over all subjects, y = b u + c_0 + c_1 t + c_2 t^2.

    y is how far a subject is above the items' means, on the selected items that it ran, and t is
    its total. u is 1 if the subject was used to select them, and otherwise 0.
    """
    n_ran = np.maximum(panel.is_observed.sum(axis=0), 1)
    item_means = np.sum(panel.responses, axis=0, where=panel.is_observed) / n_ran
    above_means = panel.observed_means(is_selected, panel.responses - item_means.astype(np.float32))
    ran_any = ~np.isnan(above_means)
    design = np.column_stack([is_used, np.vander(panel.totals, 3)])
    coefficients, *_ = np.linalg.lstsq(design[ran_any], above_means[ran_any], rcond=None)
    return float(coefficients[0])


def _quality(tried: Panel, is_chosen: Bools, on_all: Floats, groups: Ints) -> dict[str, float]:
    """Judge some items by the tried subjects, whose `leads` on all items are `on_all`."""
    share_an_item = ~np.isnan(on_all)
    leads = np.nan_to_num(tried.leads(is_chosen))
    return {
        "tau": np.nan_to_num(kendall_tau_of_leads(leads[share_an_item], on_all[share_an_item])),
        "accuracy": pd.Series(tried.observed_means(is_chosen)).mean(),
        "separated": _share_separated(tried, is_chosen, groups[is_chosen]),
    }


def _share_separated(tried: Panel, is_chosen: Bools, groups: Ints) -> float:
    """Return the share of pairs of subjects with |sum_g d_g| > 1.96 sqrt(sum_g d_g^2).

    d_g is the difference between the two subjects' totals on the chosen items of group g. The sums
    are over the groups of which both ran all of those.
    """
    n_gaps = sum_rows((~tried.is_observed[:, is_chosen]).T.astype(np.float32), groups)
    ran = (n_gaps == 0).astype(np.float32)
    totals = sum_rows(tried.responses[:, is_chosen].T, groups) * ran
    on_shared = totals.T @ ran
    squares_on_shared = (totals**2).T @ ran
    squares = squares_on_shared + squares_on_shared.T - 2 * totals.T @ totals
    is_separated = np.abs(on_shared - on_shared.T) > Z95 * np.sqrt(squares.clip(1e-6))
    return float(is_separated[np.triu_indices(len(squares), 1)].mean())
