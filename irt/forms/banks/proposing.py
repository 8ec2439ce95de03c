"""Adaptive testing: which of a bank's items one subject should run next, and when to stop."""

import numpy as np

from irt.errors import IrtError
from irt.forms.banks.bank import Bank
from irt.forms.banks.form import VarianceReduction
from irt.forms.banks.placing import estimate_ability
from irt.forms.banks.responses import Matched, Responses, is_among, match_responses
from irt.forms.banks.scoring import estimate_subject
from irt.forms.choosing import Pool, choose

_REACH = 0.75  # Items are proposed for abilities within the estimate +- (its se + this much).


def propose_items(bank: Bank, responses: Responses, n_items: int) -> list[str]:
    """Return the ids of `n_items` for the subject to run next, or of all that are left.

    They are chosen by `VarianceReduction`, to narrow the interval of its accuracy on the whole
    bank. An item that the bank excludes is never proposed, nor is one whose response is None since
    it could not be run.
    """
    matched = match_responses(bank, responses)
    n_in_bank = len(bank.items)
    was_run = np.isin(np.arange(n_in_bank), matched.items)
    could_not_run = [item for item, response in responses.items() if response is None]
    n_run = int(was_run.sum())
    pool = Pool(
        size=n_run + n_items,
        bundle=np.arange(n_in_bank),
        stratum=np.zeros(n_in_bank, int),
        quotas=np.array([n_run + n_items], float),
        is_allowed=~bank.items["excluded"].to_numpy(bool) & ~is_among(bank, could_not_run),
        is_required=was_run,
    )
    chosen = choose(pool, _criterion(bank, matched, pool))
    return list(bank.items.index[chosen[n_run:]])


def _criterion(bank: Bank, matched: Matched, pool: Pool) -> VarianceReduction:
    """Aim at abilities near the subject's or, before any response, at the bank's whole range."""
    calibration = bank.calibration
    if len(matched.items):
        ability, se = estimate_ability(calibration, matched.items, matched.responses)
        covariance = calibration.between(ability - _REACH - se, ability + _REACH + se)
        solve_rates = covariance.mean
    else:
        low, top, future = calibration.span
        covariance = calibration.between(low, future)
        solve_rates = calibration.curves_at(top)
    return VarianceReduction(covariance, solve_rates, pool, bands_per_place=1)


def can_stop(bank: Bank, responses: Responses, margin: float) -> bool:
    """Say whether both arms of accuracy's 95% interval are within `margin`, or no item is left."""
    check_margin(margin)
    estimate = estimate_subject(bank, match_responses(bank, responses))
    is_used_up = bank.items["excluded"].to_numpy(bool) | is_among(bank, responses.keys())
    return bool(estimate.margin <= margin or is_used_up.all())


def check_margin(margin: float) -> None:
    """Refuse a margin that is no share of the scale, as when it was given in points."""
    if not 0 <= margin < 1:
        raise IrtError(f"The margin is {margin:g}. Give a fraction, such as 0.03 for 3 points.")
