"""A random sample of responses to label, and how large it must be."""

import numpy as np
import pandas as pd

from irt.arrays import Z95
from irt.data import ResponseMatrix
from irt.data.columns.secrets import rewritten
from irt.data.privacy import notice_protected
from irt.data.response_matrix import cells_of
from irt.data.suite import benchmark_codes, benchmarks_of, item_scales
from irt.errors import IrtError, option
from irt.interface import public
from irt.io.labels import as_text, codes_of
from irt.stats.prediction_powered import labels_needed
from irt.subjects.labels import LABEL, Labels, correction_of, strata_of, with_labels
from irt.subjects.labels.reading import check_has_real_trials
from irt.text.secrets import without_credentials_in_code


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
    what labelling everything would give. It hides the grader's verdict, and keeps any `labels` so
    far. Those count toward `n` among responses of their own verdict, so after labelling the
    failures you are given passes. Subjects share their items where they can, which steadies their
    differences.

    >>> irt.label_sheet(irt.simulate(3, 100), 20).shape
    (60, 4)
    """
    if (n is None) == (margin is None):
        raise IrtError(f"Give one of {option('n')}, for each subject, and {option('margin')}.")
    check_has_real_trials(matrix)
    matrix = with_labels(matrix, labels)
    n = _plan(matrix, margin) if margin is not None else n or 0
    responses, random = matrix.responses, np.random.default_rng(seed)
    item, trial = codes_of(responses["item"]), responses["trial"].to_numpy()
    lots = random.random((trial.max(), len(matrix.items)))[trial - 1, item]
    known = responses.get(LABEL, pd.Series(np.nan, responses.index))
    rows = responses.assign(
        lot=lots,
        label=known,
        part=benchmark_codes(matrix.items, matrix.benchmark)[item],
        stratum=strata_of(matrix),
    )
    rows = _drawn(rows.sort_values("lot", kind="stable"), n)
    scales = item_scales(matrix.items, matrix.benchmark)
    sheet = pd.DataFrame({role: as_text(rows[role]) for role in ("subject", "item")})
    about = {
        name: sheet["item"].map(matrix.items[name])
        for name in ("text", "choices", "key")
        if name in matrix.items
    }
    if "answer" in rows:  # A sheet goes to other people.
        about["answer"] = rewritten(rows["answer"], without_credentials_in_code)
    notice_protected(matrix.benchmark, list(about), "The sheet")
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


def _drawn(rows: pd.DataFrame, n: int) -> pd.DataFrame:
    """The labelled rows, and then as many of each stratum as the first `n` by lot would give it.

    A stratum that earlier labels missed gets at least one, so that a label speaks for it.
    """
    owners = [rows["subject"], rows["part"]]
    is_early = rows.groupby(owners, observed=True).cumcount() < n
    has_begun = rows["label"].notna().groupby(owners, observed=True).transform("any")
    n_early = is_early.groupby(rows["stratum"]).transform("sum")
    rows = rows.assign(wanted=np.maximum(n_early, has_begun))
    rows = rows.sort_values("label", key=pd.Series.isna, kind="stable")
    is_wanted = rows.groupby("stratum").cumcount() < rows["wanted"]
    return rows[is_wanted | rows["label"].notna()]


def _plan(matrix: ResponseMatrix, margin: float) -> int:
    """For the neediest subject. Where it has too few labels, the grader is taken to say nothing."""
    if not 0 < margin < 1:
        raise IrtError(f"The margin is {margin:g}. Give a share of the scale, such as 0.03.")
    needed = 1
    for benchmark in benchmarks_of(matrix).values():
        strata = correction_of(benchmark).strata
        at_most = np.full(len(strata.subject), 0.25)
        if not cells_of(benchmark).is_binary:
            by_subject = benchmark.responses.groupby("subject", observed=False)["response"]
            at_most = by_subject.var().fillna(0.25).to_numpy()[strata.subject]
        strata = strata._replace(variance=np.where(strata.n_labels > 1, strata.variance, at_most))
        needed = max(needed, labels_needed(strata, (margin / Z95) ** 2))
    return needed
