"""Which responses a trusted label speaks for, and what the labels say of the grader.

A verdict is what the automatic grader gave a response, from 0 to 1. A label is what someone
trusted gave it, on the same scale.

A label speaks for its stratum: the responses of the same subject, on the same benchmark, to which
the grader gave a like verdict. That is right if the labelled ones are a random sample of the
stratum. Where they plainly are not, as when only the hardest items were labelled, the stratum is
split until they are, and a part may then be left with no label.

`irt.stats.prediction_powered` has the estimate itself.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, ratio
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmark_codes
from irt.io.ids import codes_of, natural_key
from irt.stats.prediction_powered import Corrected, corrected
from irt.subjects.metrics import cell_of_response

# Hidden columns of the responses. No user's column begins with a null character.
_LABEL = "\0label"
_STRATUM = "\0stratum"
_GUESS = "\0guess"
LABEL_COLUMNS = [_LABEL, _STRATUM, _GUESS]

_N_BANDS = 4  # into which a subject's scores are divided
_PLAINLY_UNEVEN = 3.5  # standard errors, which a random sample is off by once in 2,000 times


def with_labels_attached(matrix: ResponseMatrix, labels: Floats) -> ResponseMatrix:
    """Attach to each response its label or NaN, its stratum, and a guess at its true value.

    The guess serves if the stratum has no label. Suppose that only the first items were labelled.
    They prove nothing about later ones with the same verdict, so those become a stratum of their
    own, but the labels are still a better guess for them than the grader is. Labels of only the
    easiest items would be no better guess for the hard ones. So guesses come from strata that are
    split by score and difficulty, and not yet by the order of the items' ids.
    """
    labelled = replace(matrix, responses=matrix.responses.assign(**{_LABEL: labels}))
    graded = matrix.responses["response"].to_numpy(float)
    coarse_strata = _strata_by_verdict(labelled)
    guesses = _corrected(labelled, coarse_strata, guesses=graded).values.clip(0, 1)
    guesses = np.where(np.isnan(guesses), graded, guesses)  # of a subject with no label

    ids = matrix.items.index
    place_of_item = pd.Index(sorted(ids, key=natural_key)).get_indexer(ids).astype(float)
    traits = [*_traits_of(labelled), place_of_item[codes_of(matrix.responses["item"])]]
    strata = _split_until_even(coarse_strata, traits, is_labelled=~np.isnan(labels))
    responses = labelled.responses.assign(**{_STRATUM: strata, _GUESS: guesses})
    return replace(labelled, responses=responses)


def labels_of(matrix: ResponseMatrix) -> Floats:
    """Return each response's label, as a share of its scale, or NaN."""
    if _LABEL in matrix.responses:
        return matrix.responses[_LABEL].to_numpy(float)
    return np.full(len(matrix.responses), np.nan)


def strata_of(matrix: ResponseMatrix) -> Ints:
    """Return a code for each response's stratum, whether or not labels are attached."""
    if _STRATUM in matrix.responses:
        return matrix.responses[_STRATUM].to_numpy(int)
    return _strata_by_verdict(matrix)


def correction_of(benchmark: ResponseMatrix) -> Corrected:
    """Correct one benchmark's responses by the labels that are attached to it."""
    responses = benchmark.responses
    guesses = responses[_GUESS] if _GUESS in responses else responses["response"]
    return _corrected(benchmark, strata_of(benchmark), guesses.to_numpy(float))


def agreement(matrix: ResponseMatrix) -> pd.DataFrame:
    """Estimate how often the grader is wrong about each subject, from the attached labels.

    For a verdict x and its label y, a false pass is max(x - y, 0) and a false failure is
    max(y - x, 0), so on scores a fault counts by its size. Every response is taken to have the
    mean faults of its stratum's labels, or else those of its guess.

    Returns:
        By subject: `n_labels`; `false_passes` and `false_failures`, as means over all of its
        responses; `agreement`, which is 1 less both; and `unchecked`, the share of its responses
        whose stratum has no label. A fault is NaN if most of the responses that could have it are
        unchecked, or if the subject has no label.
    """
    ids = matrix.subjects.index
    subject = matrix.responses["subject"].to_numpy()
    graded = matrix.responses["response"].astype(float)
    errors = graded - labels_of(matrix)

    expected = _faults(errors).groupby(strata_of(matrix)).transform("mean")
    expected["unchecked"] = expected["false_passes"].isna()
    expected = expected.fillna(_faults(graded - matrix.responses[_GUESS]))
    table = expected.groupby(subject).mean().reindex(ids)

    n_labels = errors.groupby(subject).count().reindex(ids, fill_value=0)
    could_have = {"false_passes": graded > 0, "false_failures": graded < 1}
    for fault, is_possible in could_have.items():
        share_unchecked = expected["unchecked"][is_possible].groupby(subject[is_possible]).mean()
        is_unknown = (share_unchecked.reindex(ids) > 0.5) | (n_labels == 0)
        table.loc[is_unknown, fault] = np.nan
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
        labels=labels_of(matrix),
        guesses=guesses,
        weights=1 / cells_of(matrix).trials[cell_of_response(matrix)],  # Each item counts once.
        n_subjects=len(matrix.subjects),
    )


def _strata_by_verdict(matrix: ResponseMatrix) -> Ints:
    """Code each response by its subject, its benchmark and its band of verdicts.

    A failure (0) and a pass (1) are each a band. A score in between is banded by the quarter in
    which it ranks among all of the subject's responses on that benchmark. A stratum is then split
    if its labelled responses differ from the rest in score or in difficulty.
    """
    responses = matrix.responses
    graded = responses["response"].astype(float)
    subject = codes_of(responses["subject"])
    benchmark = benchmark_codes(matrix.items, matrix.benchmark)[codes_of(responses["item"])]

    by_run = graded.groupby([subject, benchmark])
    quantile = (by_run.rank() - 0.5) / by_run.transform("size")
    band = np.select([graded == 0, graded == 1], [-1, _N_BANDS], np.floor(quantile * _N_BANDS))
    strata = graded.groupby([subject, benchmark, band]).ngroup().to_numpy(int)
    return _split_until_even(strata, _traits_of(matrix), ~np.isnan(labels_of(matrix)))


def _traits_of(matrix: ResponseMatrix) -> list[Floats]:
    """Return what bears on whether each verdict is right: its score, and its item's solve rate."""
    solve_rate = cells_of(matrix).solve_rate[codes_of(matrix.responses["item"])]
    return [matrix.responses["response"].to_numpy(float), solve_rate]


def _split_until_even(strata: Ints, traits: list[Floats], is_labelled: Bools) -> Ints:
    """Cut a stratum in two at a trait's mean, if its labelled responses have |z| > 3.5 in it.

    A trait has a number for each response, and z is `_z_of_sample`. The cutting is repeated until
    no stratum is cut.
    """
    while True:
        highest_code = strata.max()
        for trait in traits:
            mean_of_stratum = np.bincount(strata, trait) / np.bincount(strata)
            centred = trait - mean_of_stratum[strata]
            is_uneven = np.abs(_z_of_sample(strata, centred, is_labelled)) > _PLAINLY_UNEVEN
            is_split_off = is_uneven[strata] & (centred > 0)
            strata = pd.factorize(2 * strata + is_split_off)[0]
        if strata.max() == highest_code:
            return strata


def _z_of_sample(strata: Ints, centred: Floats, is_sampled: Bools) -> Floats:
    """Return how unusual each stratum's sample is, had it been drawn without replacement.

        z = sum over the sample of t / sqrt(n (N - n) / (N (N - 1)) sum over the stratum of t^2)

    The trait t is centred in its stratum, which has N responses, and n of them are in the sample.
    """
    n_all = np.bincount(strata)
    n_sampled = np.bincount(strata, is_sampled)
    squares = np.bincount(strata, centred**2)
    variance = ratio(squares * n_sampled * (n_all - n_sampled), n_all * (n_all - 1.0))
    return np.asarray(np.bincount(strata, centred * is_sampled) / np.sqrt(variance + 1e-9))
