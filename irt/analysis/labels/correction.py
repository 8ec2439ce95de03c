"""Which responses a label speaks for, and what the labels say of the grader."""

import numpy as np
import pandas as pd

from irt.analysis.metrics import cell_of_response
from irt.arrays import Bools, Floats, Ints, ratio
from irt.io.labels import codes_of, natural_key
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.suite import benchmark_codes
from irt.stats.prediction_powered import Corrected, corrected

# Columns of the responses. No user's column has such a name.
LABEL = "\0label"
STRATUM = "\0stratum"
CORRECTED = "The figures are corrected by the labels."
_BANDS = 4  # of a subject's scores
_PLAINLY_APART = 3.5  # standard errors


def correction_of(benchmark: ResponseMatrix) -> Corrected:
    responses = benchmark.responses
    return corrected(
        subject=codes_of(responses["subject"]),
        stratum=pd.factorize(strata_of(benchmark))[0],
        graded=responses["response"].to_numpy(float),
        labels=_labels_of(benchmark),
        weights=1 / cells_of(benchmark).trials[cell_of_response(benchmark)],
        n_subjects=benchmark.shape[0],
    )


def strata_of(matrix: ResponseMatrix) -> Ints:
    """For each response, a code that it shares with those that its label can speak for.

    They are of one subject and benchmark, and have one verdict. Scores go by quarters of the
    subject's own, with the scale's two ends apart. Where a stratum's labels are plainly not spread
    over it, as when they are of the first items or the hardest, it is split until they are.
    """
    responses = matrix.responses
    if STRATUM in responses:
        return responses[STRATUM].to_numpy(int)
    item = codes_of(responses["item"])
    graded = responses["response"].astype(float)
    owners = [codes_of(responses["subject"]), benchmark_codes(matrix.items, matrix.benchmark)[item]]
    by_owner = graded.groupby(owners)
    quantile = (by_owner.rank() - 0.5) / by_owner.transform("size")
    band = np.select([graded == 0, graded == 1], [-1, _BANDS], np.floor(quantile * _BANDS))
    strata = graded.groupby([*owners, band]).ngroup().to_numpy(int)

    ids = matrix.items.index
    places = pd.Index(sorted(ids, key=natural_key)).get_indexer(ids).astype(float)
    traits = [graded.to_numpy(), cells_of(matrix).solve_rate[item], places[item]]
    return _split_until_even(strata, traits, ~np.isnan(_labels_of(matrix)))


def agreement(matrix: ResponseMatrix) -> pd.DataFrame:
    """By subject: its labels, and the grader's faults as shares of all its responses.

    Each label counts for its stratum's responses. On scores, a fault counts by its size.
    `unchecked` is the share of responses that no label speaks for. A fault is not known where
    most of the responses that could have it are among those.
    """
    responses = matrix.responses
    errors = responses["response"].astype(float) - _labels_of(matrix)
    faults = pd.DataFrame(
        {"false_passes": errors.clip(lower=0), "false_failures": errors.clip(upper=0).abs()}
    )
    expected = faults.groupby(strata_of(matrix)).transform("mean")
    expected["unchecked"] = expected["false_passes"].isna()
    subject = responses["subject"].to_numpy()
    table = expected.fillna(0).groupby(subject).mean().reindex(matrix.subjects.index)
    n_labels = errors.groupby(subject).count().reindex(matrix.subjects.index, fill_value=0)
    graded = responses["response"]
    for fault, is_possible in (("false_passes", graded > 0), ("false_failures", graded < 1)):
        share_unchecked = expected["unchecked"][is_possible].groupby(subject[is_possible]).mean()
        is_unknown = share_unchecked.reindex(table.index) > 0.5
        table.loc[is_unknown | (n_labels == 0), fault] = np.nan
    table.insert(0, "agreement", 1 - table["false_passes"] - table["false_failures"])
    table.insert(0, "n_labels", n_labels)
    return table


def _labels_of(matrix: ResponseMatrix) -> Floats:
    if LABEL in matrix.responses:
        return matrix.responses[LABEL].to_numpy(float)
    return np.full(len(matrix.responses), np.nan)


def _split_until_even(strata: Ints, traits: list[Floats], is_labelled: Bools) -> Ints:
    """Cut at a trait's mean any stratum whose labelled responses differ from the rest in it."""
    while True:
        n_strata = strata.max()
        for trait in traits:
            centred = trait - (np.bincount(strata, trait) / np.bincount(strata))[strata]
            is_uneven = np.abs(_sample_z(strata, centred, is_labelled)) > _PLAINLY_APART
            strata = pd.factorize(2 * strata + (is_uneven[strata] & (centred > 0)))[0]
        if strata.max() == n_strata:
            return strata


def _sample_z(strata: Ints, centred: Floats, is_sampled: Bools) -> Floats:
    """Of each stratum's sample's total, had it been drawn at random without replacement."""
    n_all = np.bincount(strata)
    n = np.bincount(strata, is_sampled)
    variance = ratio(np.bincount(strata, centred**2) * n * (n_all - n), n_all * (n_all - 1.0))
    return np.asarray(np.bincount(strata, centred * is_sampled) / np.sqrt(variance + 1e-9))
