"""What an item bank holds. `irt.ItemBank` adds the methods that users call."""

from dataclasses import dataclass

import pandas as pd

from irt.data import Benchmark
from irt.forms.banks.calibration import Calibration
from irt.forms.banks.holdout import Holdouts


@dataclass(frozen=True, eq=False)
class Bank:
    """A calibrated benchmark, against which new subjects are placed.

    Attributes:
        form: The ids of the short form, which are the items that a new subject should run.
        items: Every item, with its columns and its fitted `difficulty`, `se` and `discrimination`,
            which new subjects do not change. `on_prior` marks the items whose estimates rest on the
            prior, as when all pass them or none does. `in_form` marks those of the form, and
            `excluded` those that a new subject is never asked to run.
        subjects: The reference subjects, which the bank was made from, with their `ability`, its
            `se`, and their `accuracy` on the whole benchmark.
        benchmark: The name, scale and other facts of the matrix that it was made from.
        calibration: Each item's expected response at each ability, and how responses vary together,
            in the order of `items`.
        holdouts: The form's errors on subjects that were held out.
        notices: What was assumed or skipped in making it.
    """

    form: tuple[str, ...]
    items: pd.DataFrame
    subjects: pd.DataFrame
    benchmark: Benchmark
    calibration: Calibration
    holdouts: Holdouts
    notices: tuple[str, ...] = ()
