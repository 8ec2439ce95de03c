"""Scoring new subjects against a bank: accuracy with its interval, rank, and reasons for doubt.

The reference subjects are those that the bank was made from. `placing` has the prediction itself.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Z95
from irt.data import ResponseMatrix, cells_of
from irt.forms.banks.bank import Bank
from irt.forms.banks.placing import accuracy_bounds, misfit, place
from irt.forms.banks.responses import Matched, check_scales, positions_in_bank

RANK_FIELDS = ("rank", "rank_best", "rank_worst")
PUBLIC_FIELDS = ("accuracy", "lower", "upper", "ability", "se", *RANK_FIELDS, "infit", "n_items")
_LEAST_TELLING = 10  # items, before a run with no success at all looks broken
# A pattern of responses is odd if its misfit is both this large and this sure.
_ODD_INFIT = 1.3
_ODD_Z = 3.0
# Between these quantiles of the reference abilities, `_widening` goes from one factor to the other.
_AHEAD_QUANTILES = (0.7, 0.9)


class Estimate(NamedTuple):
    """One subject's result on the whole benchmark, as estimated from some of its items.

    Attributes:
        accuracy: The predicted accuracy.
        lower: The lower end of its 95% interval.
        upper: The upper end.
        ability: The ability on the bank's scale.
        se: Its standard error.
        rank: The place that it would take among the reference subjects.
        rank_best: The place at `upper`.
        rank_worst: The place at `lower`.
        infit: The squared residuals over their expectation, which is near 1 as a rule.
        n_items: How many of the bank's items it ran.
        is_all_worst: Whether it ran 10 items or more, and every response is the worst possible.
        is_odd: Whether its responses stray far from those expected, as when ids are misaligned:
            `infit` is over 1.3, and over 3 sds above its expectation.
    """

    accuracy: float
    lower: float
    upper: float
    ability: float
    se: float
    rank: int
    rank_best: int
    rank_worst: int
    infit: float
    n_items: int
    is_all_worst: bool
    is_odd: bool

    @property
    def margin(self) -> float:
        """The longer arm of the interval. Near 0 or 1 the other is cut short."""
        return max(self.upper - self.accuracy, self.accuracy - self.lower)


@dataclass(frozen=True, eq=False)
class Scores:
    """The estimates of several subjects. Both tables have a row for each, in the matrix's order.

    Attributes:
        figures: The `PUBLIC_FIELDS` of each estimate. If it ran no item, only `n_items` is set.
        doubts: A column of marks for each reason to doubt a row: `ran_nothing`, `is_above_all`
            and `is_below_all` (of the reference subjects in ability, so that its accuracy is
            extrapolated; never so if it ran every item), `is_all_worst` and `is_odd`.
    """

    figures: pd.DataFrame
    doubts: pd.DataFrame


def estimate_subject(bank: Bank, matched: Matched) -> Estimate:
    """Estimate one subject's result, with the interval accuracy +- 1.96 x widening x sd.

    The sd is the model's, and the widening corrects it by the errors seen on held-out subjects. The
    interval is cut to the accuracies that are still possible, given the responses.
    """
    items, responses = matched
    placement = place(bank.calibration, items, responses)
    accuracy = placement.accuracy
    ability = placement.ability

    margin = Z95 * _widening(bank, ability.mean) * placement.sd
    least, most = accuracy_bounds(bank.calibration, items, responses)
    lower = max(accuracy - margin, least)
    upper = min(accuracy + margin, most)
    infit, misfit_z = misfit(bank.calibration, items, responses, ability.mean)
    return Estimate(
        accuracy=accuracy,
        lower=lower,
        upper=upper,
        ability=ability.mean,
        se=ability.se,
        rank=_rank(bank, accuracy),
        rank_best=_rank(bank, upper),
        rank_worst=_rank(bank, lower),
        infit=infit,
        n_items=len(items),
        is_all_worst=len(items) >= _LEAST_TELLING and not responses.any(),
        is_odd=infit > _ODD_INFIT and misfit_z > _ODD_Z,
    )


def score_subjects(bank: Bank, matrix: ResponseMatrix) -> Scores:
    """Estimate each subject of a matrix, from whichever of the bank's items it ran."""
    check_scales(bank, matrix)
    positions = positions_in_bank(bank, matrix.items.index)
    cells = cells_of(matrix)
    means = cells.means.astype(float)
    estimates = {}
    for code, subject in enumerate(matrix.subjects.index):
        row = cells.row(code)
        matched = Matched(positions[cells.item[row]], means[row]).in_bank()
        if len(matched.items):
            estimates[subject] = estimate_subject(bank, matched)

    table = pd.DataFrame(
        list(estimates.values()), list(estimates), list(Estimate._fields), dtype=float
    ).reindex(matrix.subjects.index)
    table["n_items"] = table["n_items"].fillna(0).astype(int)
    figures = table[list(PUBLIC_FIELDS)].astype(dict.fromkeys(RANK_FIELDS, "Int64"))
    return Scores(figures, _doubts(bank, table))


def _doubts(bank: Bank, estimates: pd.DataFrame) -> pd.DataFrame:
    reference = bank.subjects["ability"]
    is_predicted = estimates["n_items"] < len(bank.items)
    return pd.DataFrame(
        {
            "ran_nothing": estimates["n_items"] == 0,
            "is_above_all": is_predicted & (estimates["ability"] > reference.max()),
            "is_below_all": is_predicted & (estimates["ability"] < reference.min()),
            "is_all_worst": estimates["is_all_worst"] == 1,
            "is_odd": estimates["is_odd"] == 1,
        }
    )


def _widening(bank: Bank, ability: float) -> float:
    """Return the factor by which to widen the interval of a subject of this ability.

    The bank measured one factor on held-out subjects like the reference ones, and another on
    stronger or later ones. The first holds up to the reference subjects' 70th percentile. From
    there to the 90th it rises in a straight line to the second, if that is larger.
    """
    similar = bank.holdouts.similar.widening
    ahead = max(similar, bank.holdouts.ahead.widening)
    abilities = np.quantile(bank.calibration.reference_abilities, _AHEAD_QUANTILES)
    return float(np.interp(ability, abilities, [similar, ahead]))


def _rank(bank: Bank, accuracy: float) -> int:
    """Return 1 plus the number of reference subjects that do better, beyond rounding."""
    return 1 + int((bank.subjects["accuracy"].to_numpy() > accuracy + 1e-9).sum())
