"""The audit's table, brought up to date with what reviewers and model judges have said.

A verdict is a reviewer's decision to keep an item, drop it, or rekey it (change its official
answer). An opinion is a language model's probability that an item is flawed. Both change the order
of the undecided items, which is by suspicion: a score from 0 to about 1, or more with direct
evidence of a flaw. A revision applies verdicts to the matrix, and records each as an erratum.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints
from irt.data import ResponseMatrix
from irt.data.versions.mending import is_mended
from irt.data.versions.verdicts import Verdicts
from irt.io.ids import TEXT
from irt.items.audit.assessment import FINE, SUSPECT
from irt.items.audit.categories import category_columns
from irt.items.audit.findings import JUDGED_FLAWED, UNREVISED
from irt.items.audit.opinions import DOUBTED_FROM
from irt.items.audit.suspicion import DECIMALS
from irt.stats.regression import logistic_mode


class _Prior(NamedTuple):
    """A normal prior on a coefficient, in logits."""

    mean: float
    sd: float


# With these two, 5% of items are flawed at a suspicion of 0, and about 70% at 1. The slope is all
# but fixed, since the items that get reviewed have too narrow a range of suspicion to show it.
_INTERCEPT = _Prior(-3.0, 2.0)
_SUSPICION_SLOPE = _Prior(4.0, 1e-3)
_SOLVE_RATE_SLOPE = _Prior(0.0, 1.0)
_CATEGORY_EFFECT = _Prior(0.0, 0.8)
_TRUST = _Prior(1.0, 1.0)  # Before any verdict, an opinion of 1 adds 0.25 to suspicion.


def reviewed(
    first_table: pd.DataFrame, matrix: ResponseMatrix, verdicts: Verdicts, opinions: pd.DataFrame
) -> pd.DataFrame:
    """Return `Audit.first_table` with the most suspect item first, and decided items last.

    Suspicion is moved by `_learnt_suspicion`, and then raised alike for all items until none is
    negative. With opinions the table gains the columns `judged_flawed` and `judge`. With verdicts,
    whether given here or applied by an earlier revision of the matrix, it gains `verdict`.
    """
    is_in_matrix = first_table.index.get_indexer(verdicts.decided.index) >= 0
    is_flawed = verdicts.is_flawed[is_in_matrix]
    suspicion = _learnt_suspicion(first_table, category_columns(matrix), opinions, is_flawed)
    suspicion -= min(suspicion.min(), 0)
    table = first_table.assign(suspicion=suspicion.round(DECIMALS))
    if len(opinions):
        table = _with_opinions(table, opinions)

    # An erratum that drops one test is no verdict on its item.
    applied = {
        erratum.item: erratum.verdict for erratum in matrix.benchmark.errata if not erratum.test
    }
    verdict = pd.Series(applied | verdicts.decided["verdict"].to_dict(), dtype=TEXT)
    verdict = verdict.reindex(table.index)
    is_decided = verdict.notna()
    if is_decided.any():
        mended = verdicts.decided.index[is_mended(verdicts.decided, matrix)]
        unmended = is_flawed.index[is_flawed].difference(mended)
        table = _with_verdicts(table, verdict, unmended)
    return table.iloc[np.lexsort((-table["suspicion"], is_decided))]


def _with_opinions(table: pd.DataFrame, opinions: pd.DataFrame) -> pd.DataFrame:
    """Add each item's judges and their mean opinion. A mean of 0.5 or more is a finding."""
    mean_opinion = opinions["flawed"].groupby(level=0).mean().reindex(table.index)
    # Summing the names is far quicker than joining them item by item.
    judges = (opinions["judge"] + ", ").groupby(level=0).sum().str.removesuffix(", ")
    judged = table.assign(judged_flawed=mean_opinion, judge=judges)
    return _as_suspects(judged, (mean_opinion >= DOUBTED_FROM).to_numpy(), JUDGED_FLAWED)


def _with_verdicts(
    table: pd.DataFrame, verdict: "pd.Series[str]", unmended: "pd.Index[str]"
) -> pd.DataFrame:
    """Clear the suspicion and findings of each item with a verdict.

    It becomes fine, unless it is `unmended`: found flawed, with no revision yet that applied that
    verdict. It is then a suspect, with the finding `unrevised`.
    """
    is_decided = verdict.notna()
    findings: list[list[str]] = [
        [] if decided else findings
        for findings, decided in zip(table["findings"].tolist(), is_decided.tolist(), strict=True)
    ]
    cleared = table.assign(
        suspicion=table["suspicion"].mask(is_decided, 0.0),
        findings=pd.Series(findings, table.index),
        suggested_key=table["suggested_key"].mask(is_decided),
        assessment=table["assessment"].mask(is_decided, FINE),
        verdict=verdict,
    )
    return _as_suspects(cleared, table.index.isin(unmended), UNREVISED)


def _as_suspects(table: pd.DataFrame, is_marked: Bools, finding: str) -> pd.DataFrame:
    """Give the marked items a further finding, and make them suspects."""
    findings = [
        [*findings, finding] if marked else findings
        for findings, marked in zip(table["findings"].tolist(), is_marked.tolist(), strict=True)
    ]
    return table.assign(
        findings=pd.Series(findings, table.index),
        assessment=table["assessment"].mask(is_marked, SUSPECT),
    )


def _learnt_suspicion(
    first_table: pd.DataFrame,
    categories: pd.DataFrame,
    opinions: pd.DataFrame,
    is_flawed: "pd.Series[bool]",
) -> "pd.Series[float]":
    """Move suspicion by a logistic regression of the verdicts, at its posterior mode.

        logit P(flawed) = intercept + 4 suspicion + shift
        shift = b solve_rate + the effects of the item's categories (its topic, source and so on)
                + sum over its judges of trust_j opinion_j / the number of its judges

    The intercept, the slope b, the effects and each judge's trust_j are learnt, under the priors at
    the top of this module. An item that nobody ran has a solve_rate of 0 here.

    The result is suspicion + shift / 4, with any negative trust taken as 0. With no verdicts each
    coefficient is at its prior mean, so the shift is the item's mean opinion, or 0 if it has none.
    """
    suspicion: pd.Series[float] = first_table["suspicion"]
    decided = first_table.index.get_indexer(is_flawed.index)
    memberships = _memberships(categories, decided)
    by_judge = _opinions_by_judge(opinions, first_table.index)
    solve_rate = np.nan_to_num(first_table["solve_rate"].to_numpy())
    features = np.column_stack([solve_rate, memberships, by_judge])
    priors = [
        _INTERCEPT,
        _SUSPICION_SLOPE,
        _SOLVE_RATE_SLOPE,
        *[_CATEGORY_EFFECT] * memberships.shape[1],
        *[_TRUST] * by_judge.shape[1],
    ]

    design = np.column_stack(
        [np.ones(len(decided)), suspicion.to_numpy()[decided], features[decided]]
    )
    coefficients = logistic_mode(
        design,
        np.asarray(is_flawed, float),
        np.array([prior.mean for prior in priors]),
        np.array([prior.sd for prior in priors]),
    )
    effects = coefficients[2:]  # These are the features', after the intercept and the slope.
    # A judge that does worse than chance is ignored, and not reversed.
    first_judge = len(effects) - by_judge.shape[1]
    effects[first_judge:] = effects[first_judge:].clip(min=0)
    shift: Floats = features @ effects
    return suspicion + shift / _SUSPICION_SLOPE.mean


def _memberships(categories: pd.DataFrame, decided: Ints) -> Bools:
    """Return items x categories, true where the item is in the category.

    Only a category with an item among `decided` can get an effect, so the others have no column.
    """
    blocks = [np.empty((len(categories), 0), bool)]
    for _, column in categories.items():
        codes, _ = pd.factorize(column)  # A missing value has the code -1.
        decided_codes = np.unique(codes[decided])
        blocks.append(codes[:, None] == decided_codes[decided_codes >= 0])
    return np.hstack(blocks)


def _opinions_by_judge(opinions: pd.DataFrame, items: "pd.Index[str]") -> Floats:
    """Return items x judges: each opinion over the item's number of judges, or 0 for none."""
    by_judge = opinions.pivot(columns="judge", values="flawed").reindex(items)
    n_judges = by_judge.count(axis=1).clip(lower=1)
    return by_judge.div(n_judges, axis=0).fillna(0).to_numpy()
