"""An item bank in words, and the scores of new subjects against it as a table.

A bank holds a benchmark's items with their parameters, as fitted on its reference subjects. Its
form is the short list of those items that a new subject should run, and from which the subject's
result on all items is predicted. The error to expect is the mean absolute error of such
predictions, for reference subjects that were held out.
"""

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.naming import display_names
from irt.data.scales import Scale
from irt.data.suite import benchmark_codes
from irt.forms.banks.bank import Bank
from irt.forms.banks.holdout import TRUSTED_FROM, Holdout
from irt.forms.banks.scoring import Estimate, Scores
from irt.present.tables import Table, columns
from irt.present.tables.columns import RANKS, WHOLE, share_of
from irt.present.tables.units import in_own_units
from irt.text.phrases import count

# The words for each column of `Scores.doubts`.
_CAUTIONS = {
    "ran_nothing": "ran none of the items",
    "is_above_all": "above every reference subject",
    "is_below_all": "below every reference subject",
    "is_all_worst": "every response is the worst: check the run",
    "is_odd": "odd pattern: check for misaligned ids or a leak",
}


def describe_bank(bank: Bank) -> list[str]:
    """Give a bank's size, and the errors to expect of its form."""
    holdouts = bank.holdouts
    scale = bank.benchmark.scale
    ahead = f"later subjects (by {holdouts.by_date})" if holdouts.by_date else "stronger subjects"
    sentences = [
        f"The short form has {len(bank.form):,} of the {count(len(bank.items), 'item')}, chosen "
        f"from the results of {count(len(bank.subjects), 'subject')}.",
        *_expected_error(holdouts.ahead, ahead, scale),
        *_expected_error(holdouts.similar, "subjects like these", scale),
    ]
    if holdouts.similar.error is not None and holdouts.ahead.error is None:
        sentences.append("The error on stronger subjects was not measured.")
    return [*sentences, *_too_few_held_out(bank)]


def _expected_error(holdout: Holdout, subjects: str, scale: Scale) -> list[str]:
    """Give one sentence, or none if the error was not measured."""
    if holdout.error is None or holdout.random_error is None:
        return []
    return [
        f"For {subjects}, it predicts {scale.words.subject_mean} with an average error of "
        f"{scale.shown_gap(holdout.error)}. As many random items would be off by "
        f"{scale.shown_gap(holdout.random_error)}."
    ]


def _too_few_held_out(bank: Bank) -> list[str]:
    """Give one sentence, or none if enough subjects were held out."""
    n_held_out = bank.holdouts.similar.n_subjects
    if n_held_out >= TRUSTED_FROM:
        return []
    return [
        f"Only {count(n_held_out, 'subject')} could be held out, so the bank's errors are "
        f"rough. They settle from about {TRUSTED_FROM} subjects that ran nearly every item."
    ]


def describe_estimate(estimate: Estimate, scale: Scale) -> str:
    """Say where one subject stands so far."""
    return (
        f"From {count(estimate.n_items, 'item')}, {scale.words.subject_mean} is "
        f"{scale.shown(estimate.accuracy)} (95% interval "
        f"{scale.shown_span(estimate.lower, estimate.upper)})."
    )


def scores_frame(scores: Scores, scale: Scale) -> pd.DataFrame:
    """Return the fields that programs get, with the best subject first."""
    doubts = scores.doubts.rename(columns=_CAUTIONS)
    cautions = ["; ".join(doubts.columns[applies]) for applies in doubts.to_numpy(bool)]
    frame = in_own_units(scores.figures.assign(caution=cautions), "accuracy", scale)
    return frame.sort_values("accuracy", ascending=False, kind="stable")


def scores_table(scores: Scores, bank: Bank, matrix: ResponseMatrix) -> Table:
    """Describe the scores of a matrix's subjects for people."""
    scale = bank.benchmark.scale
    shown = [
        columns.subject(display_names(matrix.subjects)),
        columns.figure("accuracy", scale.words.subject_mean, share_of(scale)),
        columns.interval("accuracy", share_of(scale)),
        columns.figure("rank", "rank", WHOLE),
        RANKS,
        columns.figure("ability", "ability"),
        columns.figure("se", "se"),
        columns.figure("n_items", "items", WHOLE),
    ]
    if scores.doubts.to_numpy().any():
        shown.append(columns.words("caution"))
    note = (
        f"{scale.words.subject_mean.capitalize()} is predicted for all {len(bank.items):,} items"
        f"{_over_benchmarks(bank)}. Ranks are among the {len(bank.subjects):,} reference subjects."
    )
    notes = [note, *_too_few_held_out(bank)]
    return Table("Scores", scores_frame(scores, scale), shown, notes=notes)


def _over_benchmarks(bank: Bank) -> str:
    """Give a clause on how several benchmarks are combined. One needs none."""
    n_benchmarks = len(bank.benchmark.benchmarks)
    if n_benchmarks == 1:
        return ""
    shares = np.bincount(benchmark_codes(bank.items, bank.benchmark), bank.calibration.weights)
    mean = "weighted mean" if np.ptp(shares) > 1e-9 else "mean"
    return f", as the {mean} over {n_benchmarks:,} benchmarks"
