"""`irt.shorten` and `irt.ItemBank`.

An item bank keeps the fitted parameters of a benchmark's items, so that a new subject can be scored
from a few of them. Its short form is the set of items chosen for that. The reference subjects are
those that the bank was made from, and a suite is a matrix of several benchmarks.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import ITEM_COLUMNS, shareable
from irt.data.protection import public_items
from irt.data.suite import Weights
from irt.errors import IrtError
from irt.forms.banks.bank import Bank
from irt.forms.banks.folder import read_bank, write_bank
from irt.forms.banks.proposing import can_stop, propose_items
from irt.forms.banks.responses import Responses, check_scales, match_responses
from irt.forms.banks.scoring import PUBLIC_FIELDS, estimate_subject, score_subjects
from irt.forms.banks.shortening import FormRules, make_bank
from irt.interface import public
from irt.io.ids import text_of, texts_of
from irt.io.paths import PathLike
from irt.io.tables.in_memory import as_pandas, is_frame
from irt.models import Fit
from irt.present.forms.banks import describe_bank, scores_frame
from irt.readers.opening import read
from irt.text import notebook
from irt.text.phrases import listing

# One subject's results so far.
SoFar = Responses | pd.Series | pd.DataFrame

# Columns of a bank's items.
_PARAMETERS = ["difficulty", "se", "discrimination"]
_SHOWN_IN_NOTEBOOKS = (*shareable(ITEM_COLUMNS), *_PARAMETERS)
_NEVER_PROTECTED = (*_SHOWN_IN_NOTEBOOKS, "on_prior", "in_form", "excluded")


@dataclass(frozen=True, eq=False, repr=False)
class ItemBank(Bank):
    """A calibrated benchmark, which places new subjects. Make one with `irt.shorten`.

    Attributes:
        form: The ids of the short form.
        items: Every item, with its frozen `difficulty` and `discrimination`.
        subjects: The reference subjects, with their full-benchmark `accuracy` and `ability`.

    >>> matrix = irt.simulate(10, 40)
    >>> bank = irt.shorten(matrix, 8)
    >>> bank.score(matrix.where(subject="sim-0", item=bank.form))["n_items"].item()
    8
    """

    @property
    def error(self) -> float | None:
        """The form's mean absolute error of accuracy, on subjects like the reference ones.

        It is measured on subjects that were held out of making a form, and is None if it was not
        measured, as for a form of every item.
        """
        return self.holdouts.similar.error

    @property
    def random_error(self) -> float | None:
        """The same error for the plain accuracy on as many random items."""
        return self.holdouts.similar.random_error

    @property
    def stronger_error(self) -> float | None:
        """The error on subjects stronger than the reference ones, or later if they have dates."""
        return self.holdouts.ahead.error

    @property
    def stronger_random_error(self) -> float | None:
        """The same error as `stronger_error`, for the plain accuracy on as many random items."""
        return self.holdouts.ahead.random_error

    @public
    def score(self, matrix: ResponseMatrix | pd.DataFrame) -> pd.DataFrame:
        """Place each subject of `matrix` from whichever of the bank's items it ran. Best first.

        `accuracy`, `lower` and `upper` predict the whole benchmark. `rank` is the place that the
        subject would take among the reference subjects, and `infit` is its sum of squared residuals
        over the sum expected, which is near 1 for a usual pattern of responses. `caution` names any
        reason to doubt a row, and is otherwise empty. A frame of results is read as by `irt.read`.
        """
        if isinstance(matrix, pd.DataFrame):
            matrix = read(matrix)
        return scores_frame(score_subjects(self, matrix), self.benchmark.scale)

    def propose(self, responses: SoFar, n: int = 1) -> list[str]:
        """Return the next `n` items to run, given a subject's responses so far by item id.

        Give `None` for an item that could not be run, and it is not proposed again. The responses
        may also be a series by item id, or a frame of one subject's results as `irt.read` takes it.
        There a blank stands for `None`.
        """
        return propose_items(self, _by_item(self, responses), n)

    def estimate(self, responses: SoFar) -> "pd.Series[float]":
        """Return one row of `score`, for a subject's responses by item id."""
        estimate = estimate_subject(self, match_responses(self, _by_item(self, responses)))
        return pd.Series({name: getattr(estimate, name) for name in PUBLIC_FIELDS}, dtype=float)

    def is_precise(self, responses: SoFar, margin: float = 0.03) -> bool:
        """Say whether to stop running items.

        That is when the 95% interval of accuracy reaches no further than `margin` either way, or
        when no item is left.
        """
        return can_stop(self, _by_item(self, responses), margin)

    def without_protected_text(self) -> Self:
        """Keep only ids, parameters, tiers, groups and splits of items that must not be public."""
        if not self.benchmark.protected:
            return self
        return replace(self, items=public_items(self.items, self.benchmark, _NEVER_PROTECTED))

    @public
    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a bank folder. Its `form.txt` lists the form's ids, one on each line.

        Unless `force`, it replaces only an earlier bank of the same benchmark that nobody has
        edited.
        """
        write_bank(self, path, force)

    @classmethod
    @public
    def load(cls, path: PathLike) -> Self:
        """Open a bank folder, or `hf://OWNER/NAME[@revision]`."""
        return cls(**vars(read_bank(path)))

    def __repr__(self) -> str:
        return f"<ItemBank {self.benchmark.title}: {' '.join(describe_bank(self))}>"

    def _repr_html_(self) -> str:
        form = self.items.loc[list(self.form)]
        form[_PARAMETERS] = form[_PARAMETERS].mask(form["on_prior"])  # The data did not fix them.
        return notebook.summary(
            f"Item bank: {self.benchmark.title}",
            [*describe_bank(self), *self.notices],
            form.filter(_SHOWN_IN_NOTEBOOKS),
        )


@public
def shorten(
    matrix: ResponseMatrix,
    n: int | None = None,
    *,
    whole_groups: bool = False,
    balance_tiers: bool = False,
    avoid: Iterable[str] = (),
    fit: Fit | None = None,
    weight: Weights = None,
) -> ItemBank:
    """Calibrate a bank, with the `n` items that best predict accuracy on all of them.

    The form is chosen to suit abilities from those of the matrix's weaker subjects to well beyond
    its strongest. For a suite it predicts the overall figure, which is the weighted mean over the
    benchmarks.

    Args:
        n: The length of the form. Without it, the form is every item.
        whole_groups: Take all of a group of related items, or none of it.
        balance_tiers: Give each tier (the benchmark's own label of difficulty) the share that it
            has in the benchmark.
        avoid: Ids to keep out of the form, such as the audit's suspects. They still count
            toward the accuracy that is predicted; to drop them altogether, use `matrix.without`.
        fit: The default fit of this matrix, if it is already at hand. That of a larger matrix is
            refused, since the form's error would not hold for it.
        weight: The weights of a suite's benchmarks in the overall figure, by name. Each is 1 by
            default.

    >>> len(irt.shorten(irt.simulate(10, 40), 8).form)
    8
    """
    rules = FormRules(n, whole_groups, balance_tiers, texts_of(avoid))
    return ItemBank(**vars(make_bank(matrix, rules, fit, weight)))


def _by_item(bank: Bank, responses: SoFar) -> Responses:
    """Return one subject's results as shares by item id, with None for a blank."""
    if is_frame(responses):
        responses = _only_row(bank, as_pandas(responses))
    if not isinstance(responses, pd.Series):
        return responses  # type: ignore[return-value]
    return {text_of(item): None if pd.isna(share) else share for item, share in responses.items()}


def _only_row(bank: Bank, frame: pd.DataFrame) -> "pd.Series[float]":
    """Return the mean response to each item, from a frame of one subject's results."""
    if frame.empty:
        return pd.Series(dtype=float)
    matrix = read(frame)
    if len(matrix.subjects) > 1:
        raise IrtError(
            f"The frame has the results of {listing(matrix.subjects.index)}. Give those of one "
            "subject, or use bank.score for several."
        )
    check_scales(bank, matrix)
    return matrix.wide().iloc[0]
