"""What a ranking does only for several benchmarks: it predicts gaps, and says how they agree."""

from collections.abc import Collection, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from irt.arrays import Z95
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmark_codes
from irt.errors import notify, option
from irt.models import Fit
from irt.models.fitted import predictor_of
from irt.models.linking import LEAST_LINKING
from irt.models.prediction import NORMAL_POINTS
from irt.stats.intervals import Intervals
from irt.subjects.estimator import Figures
from irt.subjects.headlines import FULL_RUN
from irt.text.phrases import listing

LEAST_RUN = 0.25  # of the weight; with less, an overall figure would be mostly prediction
_LEAST_COMPARED = 5


def completed(figures: Figures, matrix: ResponseMatrix, fit: Fit) -> Figures:
    """Predict the benchmarks that a subject skipped, and the rest of those that it began.

    The fit may be of more items than the matrix, or of fewer benchmarks.
    """
    predictor, cells, effects = predictor_of(fit), cells_of(matrix), predictor_of(fit).effects
    if effects is None or "predictable" not in fit.details:
        return figures
    codes, in_fit = (
        benchmark_codes(matrix.items, matrix.benchmark),
        fit.items.index.get_indexer(matrix.items.index),
    )
    mean, variance = figures.intervals.mean.copy(), figures.variance
    is_predicted, shared = figures.is_predicted.copy(), figures.shared.copy()
    for k, name in enumerate(matrix.benchmark.benchmarks):
        coverage, items = (
            figures.coverage[:, k],
            np.flatnonzero((codes == k) & (cells.subjects_per_item > 0)),
        )
        is_wanted = np.where(coverage > 0, coverage < FULL_RUN, name in fit.details["predictable"])
        subjects = np.flatnonzero(is_wanted & fit.subjects["ability"].notna().to_numpy())
        if not (len(subjects) and len(items) and f"effect_{name}" in fit.subjects):
            continue
        is_open, seen = np.ones((len(subjects), len(items)), bool), coverage[subjects]
        for row in np.flatnonzero(seen):
            is_open[row] = ~np.isin(items, cells.item[cells.row(subjects[row])])
        testlet = effects.find(subjects, in_fit[items[:1]].repeat(len(subjects)))
        level, sd, curves = (
            effects.mean[testlet],
            effects.sd[testlet],
            predictor.curves.of_items(in_fit[items]),
        )
        offsets, masses = np.array(NORMAL_POINTS).T
        rests = np.array([(curves.at(level + x * sd) * is_open).mean(axis=1) for x in offsets])
        expected_rest = masses @ rests
        of_level = masses @ (rests - expected_rest) ** 2
        typical = np.nanmedian(variance[:, k])
        mean[subjects, k] = seen * np.nan_to_num(mean[subjects, k]) + expected_rest
        variance[subjects, k] = np.where(
            seen > 0, np.fmax(variance[subjects, k], of_level), of_level + typical
        )
        # A partial run with no failure in it may have lost just its failures.
        has_no_failure = figures.intervals.mean[subjects, k] == 1
        if_all_failed = (expected_rest / Z95) ** 2 * has_no_failure
        variance[subjects, k] = np.fmax(variance[subjects, k], if_all_failed)
        shared[subjects, k] = np.sqrt(of_level) * predictor.ability_sd[subjects] / sd * (seen == 0)
        is_predicted[subjects, k] = True
    half, (_, lower, upper) = Z95 * np.sqrt(variance), figures.intervals
    ends = np.where(is_predicted, [mean - half, mean + half], [lower, upper])
    intervals = Intervals(mean, *ends)
    return figures._replace(intervals=intervals, is_predicted=is_predicted, shared=shared)


def usable_weights(
    figures: Figures, weights: "pd.Series[float]", named: Collection[str]
) -> "pd.Series[float]":
    """Without any benchmark that most of the subjects lack, unless it was `named` with a weight.

    It would leave them all with no overall figure. Most of the weight must remain.
    """
    is_placed = (run := figures.coverage @ weights.to_numpy()) >= min(0.5, run.max())
    is_lacked = np.isnan(figures.intervals.mean[is_placed]).mean(axis=0) > 0.5
    is_lacked &= (weights.to_numpy() > 0) & ~weights.index.isin(named)
    if not 0 < weights[is_lacked].sum() < 0.5:
        return weights
    notify(
        f"The overall figure leaves out {listing(weights.index[is_lacked])}, which most subjects "
        f"lack and which cannot be predicted. To count one, give it a {option('weight')}."
    )
    return weights.mask(is_lacked, 0).div(weights[~is_lacked].sum())


def overall_where_known(
    figures: Figures, weights: "pd.Series[float]", ids: "pd.Index[str]"
) -> Intervals:
    overall = figures.overall(weights.to_numpy())
    if (is_thin := figures.coverage @ weights.to_numpy() < LEAST_RUN - 1e-9).any():
        notify(
            "No overall figure for those that ran under a quarter of the suite: "
            f"{listing(ids[is_thin])}."
        )
    if (is_blocked := np.isnan(overall.mean) & ~is_thin).any():
        is_lacked = np.isnan(figures.intervals.mean[is_blocked]).any(axis=0) & (
            weights.to_numpy() > 0
        )
        notify(
            f"No overall figure for {listing(ids[is_blocked])}, for want of "
            f"{listing(weights.index[is_lacked], last='or')}. Only accuracy is predicted, and for "
            f"that {LEAST_LINKING} or more subjects must tie a benchmark to the rest. To leave one "
            f"out, give it a {option('weight')} of 0."
        )
    return Intervals(*np.where(is_thin, np.nan, overall))


def benchmark_columns(figures: Figures, matrix: ResponseMatrix) -> pd.DataFrame:
    names = pd.Index(list(matrix.benchmark.benchmarks))
    return pd.DataFrame(figures.intervals.mean, matrix.subjects.index, names).assign(
        n_predicted=(figures.is_predicted & (figures.coverage == 0)).sum(axis=1),
        predicted=pd.Series(
            [list(names[row]) for row in figures.is_predicted], matrix.subjects.index
        ),
    )


def agreement(ranking: pd.DataFrame, names: list[str]) -> Iterator[str]:
    """How far the benchmarks agree and which adds least, from figures that were not predicted."""
    own = pd.DataFrame(
        {
            name: ranking[name].where(np.array([name not in p for p in ranking["predicted"]]))
            for name in names
        }
    )
    by_pair = own.corr("spearman", _LEAST_COMPARED)
    pairs = pd.Series(
        {f"{a} and {b}": by_pair.loc[a, b] for a, b in combinations(names, 2)}, dtype=float
    ).dropna()
    if pairs.empty:
        yield (
            f"Agreement is not measured, since no two benchmarks share {_LEAST_COMPARED} subjects "
            "that differ."
        )
    elif len(pairs) == 1:
        yield f"{pairs.index[0]} order the subjects with a rank correlation of {pairs.iloc[0]:.2f}."
    else:
        yield (
            "Between pairs of benchmarks, the median rank correlation is "
            f"{pairs.median():.2f}; {pairs.idxmin()} agree least ({pairs.min():.2f})."
        )
        standard = (own - own.mean()) / own.std()
        with np.errstate(invalid="ignore"):
            rest = pd.Series(
                {
                    name: own[name].corr(
                        standard.drop(columns=name).mean(axis=1), min_periods=_LEAST_COMPARED
                    )
                    for name in names
                }
            )
        yield (
            f"{rest.idxmax()} adds least: it follows the mean of the others most closely "
            f"(correlation {rest.max():.2f})."
        )


def unusual(fit: Fit | None, names: dict[str, str]) -> Iterator[str]:
    """Who does far better or worse on a benchmark than its other results predict."""
    for word, sign in (("strong", 1), ("weak", -1)):
        found = [
            f"{names[s]} on {b}"
            for s, b, z in (fit.details.get("unusual", ()) if fit else ())
            if z * sign > 0
        ]
        if found:
            yield f"Unusually {word}, given its other results: {listing(found)}."
