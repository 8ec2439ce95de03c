"""Which responses a label speaks for, and what the labels say of the grader."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, ratio
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmark_codes
from irt.io.labels import codes_of, natural_key
from irt.stats.prediction_powered import Corrected, corrected
from irt.subjects.metrics import cell_of_response

# Columns of the responses. No user's column has such a name.
LABEL = "\0label"
_STRATUM = "\0stratum"
_GUESS = "\0guess"
LABEL_COLUMNS = [LABEL, _STRATUM, _GUESS]
CORRECTED = "The figures are corrected by the labels."
_BANDS = 4  # of a subject's scores
_PLAINLY_APART = 3.5  # standard errors


def stratified(labelled: ResponseMatrix) -> ResponseMatrix:
    """With each response's stratum, and the best guess at it should that have no label.

    Labels of the first items prove nothing about later ones with the same verdict, but they are a
    better guess than the grader is. Labels of the easiest items are not.
    """
    kinds = _kinds_of(labelled)
    graded = labelled.responses["response"].to_numpy(float)
    guesses = _corrected(labelled, kinds, graded).values.clip(0, 1)
    ids = labelled.items.index
    places = pd.Index(sorted(ids, key=natural_key)).get_indexer(ids).astype(float)
    traits = [*_traits_of(labelled), places[codes_of(labelled.responses["item"])]]
    strata = _split_until_even(kinds, traits, ~np.isnan(_labels_of(labelled)))
    columns = {_STRATUM: strata, _GUESS: np.where(np.isnan(guesses), graded, guesses)}
    return replace(labelled, responses=labelled.responses.assign(**columns))


def correction_of(benchmark: ResponseMatrix) -> Corrected:
    responses = benchmark.responses
    guesses = responses[_GUESS] if _GUESS in responses else responses["response"]
    return _corrected(benchmark, strata_of(benchmark), guesses.to_numpy(float))


def strata_of(matrix: ResponseMatrix) -> Ints:
    """For each response, a code that it shares with those that its label can speak for."""
    if _STRATUM in matrix.responses:
        return matrix.responses[_STRATUM].to_numpy(int)
    return _kinds_of(matrix)


def agreement(matrix: ResponseMatrix) -> pd.DataFrame:
    """By subject: its labels, and the grader's faults as shares of all its responses.

    Each label counts for its stratum's responses. On scores, a fault counts by its size.
    `unchecked` is the share of responses that no label speaks for. A fault is not known where
    most of the responses that could have it are among those.
    """
    responses = matrix.responses
    graded = responses["response"].astype(float)
    errors = graded - _labels_of(matrix)
    expected = _faults(errors).groupby(strata_of(matrix)).transform("mean")
    expected["unchecked"] = expected["false_passes"].isna()
    expected = expected.fillna(_faults(graded - responses[_GUESS]))
    subject = responses["subject"].to_numpy()
    table = expected.groupby(subject).mean().reindex(matrix.subjects.index)
    n_labels = errors.groupby(subject).count().reindex(matrix.subjects.index, fill_value=0)
    for fault, is_possible in (("false_passes", graded > 0), ("false_failures", graded < 1)):
        share_unchecked = expected["unchecked"][is_possible].groupby(subject[is_possible]).mean()
        is_unknown = share_unchecked.reindex(table.index) > 0.5
        table.loc[is_unknown | (n_labels == 0), fault] = np.nan
    table.insert(0, "agreement", 1 - table["false_passes"] - table["false_failures"])
    table.insert(0, "n_labels", n_labels)
    return table


def _faults(errors: "pd.Series[float]") -> pd.DataFrame:
    return pd.DataFrame(
        {"false_passes": errors.clip(lower=0), "false_failures": errors.clip(upper=0).abs()}
    )


def _corrected(matrix: ResponseMatrix, strata: Ints, guesses: Floats) -> Corrected:
    return corrected(
        subject=codes_of(matrix.responses["subject"]),
        stratum=pd.factorize(strata)[0],
        graded=matrix.responses["response"].to_numpy(float),
        labels=_labels_of(matrix),
        guesses=guesses,
        weights=1 / cells_of(matrix).trials[cell_of_response(matrix)],
        n_subjects=matrix.shape[0],
    )


def _kinds_of(matrix: ResponseMatrix) -> Ints:
    """For each response, a code that it shares with those of its subject, benchmark and verdict.

    Scores go by quarters of the subject's own, with the scale's two ends apart. Where the labels
    are plainly not spread over a kind, as when they are of the hardest items, it is split.
    """
    responses = matrix.responses
    item = codes_of(responses["item"])
    graded = responses["response"].astype(float)
    owners = [codes_of(responses["subject"]), benchmark_codes(matrix.items, matrix.benchmark)[item]]
    by_owner = graded.groupby(owners)
    quantile = (by_owner.rank() - 0.5) / by_owner.transform("size")
    band = np.select([graded == 0, graded == 1], [-1, _BANDS], np.floor(quantile * _BANDS))
    kinds = graded.groupby([*owners, band]).ngroup().to_numpy(int)
    return _split_until_even(kinds, _traits_of(matrix), ~np.isnan(_labels_of(matrix)))


def _traits_of(matrix: ResponseMatrix) -> list[Floats]:
    """What bears on whether a verdict is right: its score, and its item's solve rate."""
    solve_rate = cells_of(matrix).solve_rate[codes_of(matrix.responses["item"])]
    return [matrix.responses["response"].to_numpy(float), solve_rate]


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
