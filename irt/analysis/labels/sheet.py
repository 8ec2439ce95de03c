"""A random sample of responses to label, and how large it must be."""

import numpy as np
import pandas as pd

from irt.analysis.labels import LABEL, Labels, correction_of, with_labels
from irt.arrays import Z95
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io.labels import as_text, codes_of
from irt.matrix import ResponseMatrix
from irt.matrix.privacy import notice_protected
from irt.matrix.response_matrix import cells_of
from irt.matrix.suite import benchmark_codes, benchmarks_of, item_scales
from irt.stats.prediction_powered import labels_needed
from irt.text.phrases import count


@public
def label_sheet(
    matrix: ResponseMatrix,
    n: int | None = None,
    *,
    margin: float | None = None,
    labels: Labels = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A random sample of responses, with a column `label` to fill in for `rank` or `compare`.

    It has `n` for each subject and benchmark, or as many as bring its figure within `margin` of
    what labelling everything would give. It keeps any `labels` so far, and hides the grader's
    verdict. Subjects share their items where they can, which steadies their differences.

    >>> irt.label_sheet(irt.simulate(3, 100), 20).shape
    (60, 4)
    """
    if (n is None) == (margin is None):
        raise IrtError(f"Give one of {option('n')}, for each subject, and {option('margin')}.")
    matrix = with_labels(matrix, labels)
    n = _plan(matrix, margin, labels is not None) if margin is not None else n or 0
    responses, random = matrix.responses, np.random.default_rng(seed)
    item, trial = codes_of(responses["item"]), responses["trial"].to_numpy()
    lots = random.random((trial.max(), len(matrix.items)))[trial - 1, item]
    known = responses.get(LABEL, pd.Series(np.nan, responses.index))
    rows = responses.assign(
        lot=lots - known.notna(),
        label=known,
        part=benchmark_codes(matrix.items, matrix.benchmark)[item],
    )
    rows = rows.sort_values("lot", kind="stable")
    rows = rows[
        (rows.groupby(["subject", "part"], observed=True).cumcount() < n) | rows["label"].notna()
    ]
    scales = item_scales(matrix.items, matrix.benchmark)
    sheet = pd.DataFrame({role: as_text(rows[role]) for role in ("subject", "item")})
    about = {
        name: sheet["item"].map(matrix.items[name])
        for name in ("text", "choices", "key")
        if name in matrix.items
    }
    about |= {"answer": rows["answer"]} if "answer" in rows else {}
    notice_protected(matrix.benchmark, list(about), "The sheet")
    if "answer" not in about:
        notify("The matrix has no answers, so look each response up in your own logs.")
    written = [
        ""
        if share != share
        else f"{scales[id_].scores(share):g}"
        if scales[id_].has_scores
        else "pass"
        if share
        else "fail"
        for id_, share in zip(sheet["item"], rows["label"], strict=True)
    ]
    return sheet.assign(trial=rows["trial"], **about, label=written).reset_index(drop=True)


def _plan(matrix: ResponseMatrix, margin: float, has_pilot: bool) -> int:
    """For the neediest subject. Without labels, the grader is taken to say nothing."""
    if not 0 < margin < 1:
        raise IrtError(f"The margin is {margin:g}. Give a share of the scale, such as 0.03.")
    needed = 1.0
    for one in benchmarks_of(matrix).values():
        by_subject = one.responses.groupby("subject", observed=False)["response"]
        unknown = 0.25 if cells_of(one).is_binary else by_subject.var().to_numpy()
        variance = np.nan_to_num(correction_of(one).residual_variance, nan=-1)
        variance, sizes = np.where(variance < 0, unknown, variance), by_subject.size().to_numpy()
        needed = max(
            needed,
            float(
                np.nanmax(labels_needed(variance[sizes > 0], sizes[sizes > 0], (margin / Z95) ** 2))
            ),
        )
    gap = matrix.benchmark.scale.shown_gap
    basis = (
        "by the labels so far"
        if has_pilot
        else f"at most; with a first 50 as {option('labels')}, probably fewer"
    )
    whose = "subject and benchmark" if matrix.benchmark.is_suite else "subject"
    notify(
        f"To come within {gap(margin)} of labelling everything, each {whose} needs "
        f"{count(int(needed), 'label')} ({basis}). Intervals also allow for other items."
    )
    return int(needed)
