"""A random sample of responses for someone to label, and how large it must be.

A run is one subject's responses on one benchmark. A stratum is the part of a run to which the
grader gave a like verdict, and a label speaks only for its own stratum.
"""

import numpy as np
import pandas as pd

from irt.arrays import Z95, Floats, Ints
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmark_codes, benchmarks_of
from irt.errors import IrtError, option
from irt.io.ids import codes_of
from irt.stats.prediction_powered import labels_needed
from irt.subjects.labels.correction import correction_of, labels_of, strata_of
from irt.subjects.labels.reading import Labels, check_has_real_trials, with_labels

_MOST_VARIANCE = 0.25  # of any values from 0 to 1


def draw_sample(
    matrix: ResponseMatrix, n: int | None, margin: float | None, labels: Labels, seed: int
) -> pd.DataFrame:
    """Draw `n` responses of each run, or as many as bring every figure within `margin`.

    `margin` is the half-width of a 95% interval for the figure that labelling every response would
    give, as a share of the scale. Earlier `labels` count toward their strata's quotas, and all are
    kept, so a run may get more than `n` rows (see `_drawn`).

    Returns:
        Rows of `matrix.responses`, with `label` as a share of the scale. Those that `labels` has
        already labelled come first, and the others have NaN.
    """
    if (n is None) == (margin is None):
        raise IrtError(f"Give one of {option('n')}, for each subject, and {option('margin')}.")
    check_has_real_trials(matrix)
    matrix = with_labels(matrix, labels)
    if margin is not None:
        n = _size_for_margin(matrix, margin)

    responses = matrix.responses
    item = codes_of(responses["item"])
    candidates = responses.assign(
        lot=_lots(item, responses["trial"].to_numpy(), len(matrix.items), seed),
        label=labels_of(matrix),
        benchmark_code=benchmark_codes(matrix.items, matrix.benchmark)[item],
        stratum=strata_of(matrix),
    )
    return _drawn(candidates.sort_values("lot", kind="stable"), n or 0)


def _lots(item: Ints, trial: Ints, n_items: int, seed: int) -> Floats:
    """Give each response a random number, the same for all subjects on one item and trial.

    Subjects then share their sampled items, which steadies the differences between them.
    """
    lots = np.random.default_rng(seed).random((trial.max(), n_items))
    return lots[trial - 1, item]


def _drawn(by_lot: pd.DataFrame, n: int) -> pd.DataFrame:
    """Keep the labelled rows, and add others until each stratum has its quota.

    `by_lot` is in the order of the random lots. A stratum's quota is how many of its run's first
    `n` rows are in it. Where a run has earlier labels, it is at least 1, so that none is unchecked.
    """
    run = [by_lot["subject"], by_lot["benchmark_code"]]
    is_among_first = by_lot.groupby(run, observed=True).cumcount() < n
    quota = is_among_first.groupby(by_lot["stratum"]).transform("sum")
    run_has_labels = by_lot["label"].notna().groupby(run, observed=True).transform("any")
    rows = by_lot.assign(quota=quota.clip(lower=run_has_labels.astype(int)))

    labelled_first = rows.sort_values("label", key=pd.Series.isna, kind="stable")
    is_within_quota = labelled_first.groupby("stratum").cumcount() < labelled_first["quota"]
    return labelled_first[is_within_quota | labelled_first["label"].notna()]


def _size_for_margin(matrix: ResponseMatrix, margin: float) -> int:
    """Return the fewest labels for each run at which 1.96 standard errors are within `margin`.

    `labels_needed` has the variance. A stratum with under two labels cannot show how much its
    labels vary, so it takes its subject's entry in `_cautious_variances`.
    """
    if not 0 < margin < 1:
        raise IrtError(f"The margin is {margin:g}. Give a share of the scale, such as 0.03.")
    n_needed = 1
    for benchmark in benchmarks_of(matrix).values():
        strata = correction_of(benchmark).strata
        cautious = _cautious_variances(benchmark)[strata.subject]
        strata = strata._replace(variance=np.where(strata.n_labels > 1, strata.variance, cautious))
        n_needed = max(n_needed, labels_needed(strata, most_variance=(margin / Z95) ** 2))
    return n_needed


def _cautious_variances(benchmark: ResponseMatrix) -> Floats:
    """Return, by subject, a variance for labels about which the grader tells nothing.

    For passes and failures it is 1/4. For scores it is the variance of the subject's graded scores,
    or 1/4 if it has under two.
    """
    if cells_of(benchmark).is_binary:
        return np.full(len(benchmark.subjects), _MOST_VARIANCE)
    by_subject = benchmark.responses.groupby("subject", observed=False)["response"]
    return by_subject.var().fillna(_MOST_VARIANCE).to_numpy()
