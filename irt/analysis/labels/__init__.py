"""Trusted labels of some responses. They ride in the matrix, so every slice of it keeps its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.analysis.metrics import Values, cell_of_response
from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.errors import IrtError, command, notify, option
from irt.io.labels import codes_of, natural_key
from irt.io.storage import PathLike
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.suite import benchmark_codes, benchmarks_of
from irt.matrix.versions.side_tables import read_by_item, with_ids_restored
from irt.stats.prediction_powered import Corrected, corrected
from irt.text.phrases import count, listing, quoted

Labels = pd.DataFrame | PathLike | None
LABEL = "\0label"  # No user's column has this name.
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "pass", "passed", "correct", "right"), 1.0),
    **dict.fromkeys(("false", "no", "n", "fail", "failed", "incorrect", "wrong"), 0.0),
}
_FEW_LABELS = 20
_PLAINLY_APART = 4.5  # standard errors; labels may come in clusters


def with_labels(matrix: ResponseMatrix, source: Labels, metric: str = "accuracy") -> ResponseMatrix:
    if source is None:
        return matrix
    if metric != "accuracy":
        raise IrtError(
            f"Labels of single responses can correct accuracy, but not {metric}. Leave out "
            f"{option('metric')} or {option('labels')}."
        )
    place = "The frame of labels" if isinstance(source, pd.DataFrame) else str(source)
    table = with_ids_restored(
        read_by_item(source, "labels", ["subject", "label"]), matrix.items.index
    )
    table = with_ids_restored(table.reset_index().set_index("subject"), matrix.subjects.index)
    if (is_blank := table["label"].isna()).all():
        raise IrtError(f"{place} has no label yet. Fill in its column label.")
    given = table["label"].dropna().str.lower()
    if (
        given.nunique() == 1
        and len(given) > 3
        and is_blank.iloc[: np.flatnonzero(~is_blank)[-1]].any()
    ):
        raise IrtError(
            f"{place} has only {quoted(given.iloc[0])} and blanks, so a blank may mean the "
            "opposite. Fill the blanks in, or remove their rows."
        )
    if is_blank.any():
        notify(f"{place}: passed over {count(is_blank.sum(), 'row')} with no label.")
    table = _located(table[~is_blank].reset_index(), matrix, place)
    shares = _shares(table, matrix, place)
    if (is_disputed := shares.groupby(table["row"]).transform("nunique") > 1).any():
        raise IrtError(f"{place} has two labels for {_named(table[is_disputed])}. Keep one.")
    labels = np.full(len(matrix.responses), np.nan)
    labels[table["row"]] = shares
    labelled = replace(matrix, responses=matrix.responses.assign(**{LABEL: labels}))
    _notice_doubts(labelled)
    return labelled


def correction_of(matrix: ResponseMatrix) -> Corrected:
    responses = matrix.responses
    labels = responses.get(LABEL, pd.Series(np.nan, responses.index)).to_numpy(float)
    return corrected(
        codes_of(responses["subject"]),
        responses["response"].to_numpy(float),
        labels,
        matrix.shape[0],
    )


def corrected_values(matrix: ResponseMatrix, graded: Values) -> Values:
    found, cells = correction_of(matrix), cells_of(matrix)
    means = sum_by(cell_of_response(matrix), len(cells), found.values) / cells.trials
    return replace(graded, value=means, unseen=np.nan_to_num(found.unseen)).take(~np.isnan(means))


def agreement(matrix: ResponseMatrix) -> pd.DataFrame:
    """By subject, as shares of its labels. On scores, each counts by the size of the error."""
    responses = matrix.responses
    errors = responses["response"] - responses.get(LABEL, np.nan)
    rates = {
        "agreement": 1 - errors.abs(),
        "false_passes": errors.clip(lower=0),
        "false_failures": errors.clip(upper=0).abs(),
    }
    by_subject = pd.DataFrame(rates).groupby(responses["subject"].to_numpy())
    table = pd.concat(
        [by_subject["agreement"].count().rename("n_labels"), by_subject.mean()], axis=1
    )
    return table.reindex(matrix.subjects.index).fillna({"n_labels": 0}).astype({"n_labels": int})


def _located(table: pd.DataFrame, matrix: ResponseMatrix, place: str) -> pd.DataFrame:
    """With the `row` of each label's response."""
    keys = ["subject", "item", *["trial"] * bool("trial" in table and table["trial"].count())]
    known = matrix.responses[keys].astype(str).assign(row=np.arange(len(matrix.responses)))
    table = table[[*keys, "label"]].fillna("").astype(str)
    if "trial" in keys:
        table["trial"] = table["trial"].str.removesuffix(".0")
    found = table.reset_index().merge(known, "left", on=keys)
    if (is_vague := found["index"].duplicated()).any():
        raise IrtError(
            f"{place}: there are several trials of {_named(found[is_vague])}. Say which one was "
            "labelled, in a column trial."
        )
    if (is_unknown := found["row"].isna()).any():
        is_narrowed = any(
            step.action in ("select", "exclude", "choose", "revise")
            for step in matrix.benchmark.history
        )
        if is_unknown.all() or not is_narrowed:
            raise IrtError(
                f"{place}: the matrix has no response of {_named(found[is_unknown])}. Correct the "
                "ids, or take those rows out."
            )
        notify(f"{place}: passed over {count(is_unknown.sum(), 'label')} outside the selection.")
    return found[~is_unknown].astype({"row": int})


def _shares(table: pd.DataFrame, matrix: ResponseMatrix, place: str) -> "pd.Series[float]":
    """A number is on its benchmark's scale, as the responses were given."""
    texts = (
        table["label"].str.strip().str.lower().str.replace(r"^(\d+),(\d\d?)$", r"\1.\2", regex=True)
    )
    shares = pd.Series(np.nan, table.index)
    for one in benchmarks_of(matrix).values():
        scale, own = one.benchmark.scale, texts[table["item"].isin(one.items.index)]
        numbers = pd.to_numeric(own, errors="coerce")
        if scale.has_scores:
            found, rule = (
                scale.shares(numbers).mask(scale.excludes(numbers.to_numpy())),
                f"a score of {' to '.join(scale.ends)}",
            )
        else:
            found, rule = numbers.where(numbers.isin((0, 1))), "pass or fail"
            found = (found if scale.pass_mark is not None else scale.raw.shares(found)).fillna(
                own.map(_WORDS)
            )
        if len(odd := table.loc[found.index[found.isna()]]):
            raise IrtError(
                f"{place}: the label of {_named(odd[:1])} is {quoted(odd['label'].iloc[0])}. Give "
                f"{rule}, or leave it blank."
            )
        shares[found.index] = found
    return shares


def _named(table: pd.DataFrame) -> str:
    return listing(dict.fromkeys(table["subject"] + " on " + table["item"]), 3)


def _notice_doubts(matrix: ResponseMatrix) -> None:
    responses, ids, n_subjects = matrix.responses, matrix.subjects.index, matrix.shape[0]
    subject = codes_of(responses["subject"])
    is_labelled = responses[LABEL].notna().to_numpy()
    n, n_all = sum_by(subject, n_subjects, is_labelled), sum_by(subject, n_subjects)
    if len(lacking := ids[(n == 0) & (n_all > 0)]):
        notify(f"With no label, there is no corrected figure for {listing(lacking)}.")
    if len(few := ids[(n > 0) & (n < np.minimum(_FEW_LABELS, n_all))]):
        notify(f"Under {_FEW_LABELS} labels say little of the grader, for {listing(few)}.")
    if doubt := doubt_of_sample(matrix):
        notify(f"{doubt} Draw a sample with {command('label')}.")


def doubt_of_sample(matrix: ResponseMatrix) -> str:
    """A sentence, if the labelled responses are plainly not a random sample."""
    responses, ids = matrix.responses, matrix.subjects.index
    subject, item = (codes_of(responses[role]) for role in ("subject", "item"))
    is_labelled = responses.get(LABEL, pd.Series(np.nan, responses.index)).notna().to_numpy()
    places = pd.Index(sorted(matrix.items.index, key=natural_key)).get_indexer(matrix.items.index)
    # Each benchmark is corrected by itself, so each may have its own share of labels.
    stratum = (
        subject * np.int64(len(matrix.benchmark.benchmarks))
        + benchmark_codes(matrix.items, matrix.benchmark)[item]
    )
    for what, values in (
        ("the grader's verdicts", responses["response"].to_numpy(float)),
        ("how hard their items are", cells_of(matrix).solve_rate[item]),
        ("where their items stand in the benchmark", places[item].astype(float)),
    ):
        is_apart = np.abs(_sample_z(stratum, values, is_labelled)) > _PLAINLY_APART
        if len(
            biased := ids[np.unique(np.flatnonzero(is_apart) // len(matrix.benchmark.benchmarks))]
        ):
            return (
                f"The labelled responses are not a random sample: they differ from the rest in "
                f"{what}, for {listing(biased)}. The corrected figures may be wrong."
            )
    return ""


def caveat_of(matrix: ResponseMatrix) -> str:
    """For any table of corrected figures."""
    return f"The figures are corrected by the labels. {doubt_of_sample(matrix)}".strip()


def _sample_z(stratum: Ints, values: Floats, is_sampled: Bools) -> Floats:
    """Of each stratum's sample's total, had it been drawn without replacement."""
    n_all = np.bincount(stratum)
    centred = values - ratio(np.bincount(stratum, values), n_all)[stratum]
    n = np.bincount(stratum, is_sampled)
    variance = ratio(np.bincount(stratum, centred**2) * n * (n_all - n), n_all * (n_all - 1.0))
    return np.asarray(np.bincount(stratum, centred * is_sampled) / np.sqrt(variance + 1e-9))
