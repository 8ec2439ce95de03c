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
        items: Every item, with its columns and its frozen `difficulty`, `se` and
            `discrimination`. `on_prior` marks those that its responses could not settle,
            `in_form` those of the form, and `excluded` those that are never to be proposed.
        subjects: The reference subjects, which the bank was made from, with their `ability`, its
            `se`, and their `accuracy` on the whole benchmark.
        benchmark: The facts of the matrix that it was made from.
        calibration: The items' curves, and how items vary together, in the order of `items`.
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
