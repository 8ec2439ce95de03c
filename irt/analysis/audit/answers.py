"""Where the answers given are known: do subjects agree on something other than the key?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betainc

from irt.analysis.audit.findings import Case, Reasons
from irt.arrays import Floats, positions, ratio, sum_by
from irt.matrix.columns import codes_of
from irt.phrases import quoted

_LEAST_AGREEING = 3
_BY_CHANCE = 0.05
_NEARLY_ALL = 0.9


class Rivals(NamedTuple):
    agreement: Floats  # the share of an item's answers that are its commonest failing one, or NaN
    reasons: Reasons
    suggested: dict[int, str]


def rival_answers(case: Case) -> Rivals:
    responses, items = case.matrix.responses, case.matrix.items
    if "answer" not in responses:
        return Rivals(np.full(len(items), np.nan), {}, {})
    labels = responses["answer"].cat.categories
    same, distinct = pd.factorize(_normalised(labels))
    codes = codes_of(responses["answer"])
    table = pd.DataFrame(
        {
            "item": codes_of(responses["item"]),
            "subject": codes_of(responses["subject"]),
            "answer": same[codes],
            "label": codes,
        }
    )
    is_answered, is_pass = codes >= 0, responses["response"].to_numpy() == 1
    n_answers = sum_by(table["item"].to_numpy()[is_answered], len(items))
    wrong = table[is_answered & ~is_pass]
    votes = wrong.groupby(["item", "answer"]).agg(
        n=("label", "size"), n_subjects=("subject", "nunique"), label=("label", "first")
    )
    rival = (
        votes.sort_values("n", kind="stable")
        .reset_index()
        .groupby("item")
        .last()
        .reindex(range(len(items)), fill_value=0)
    )
    n_rival, n_wrong = rival["n"].to_numpy(), sum_by(wrong["item"].to_numpy(), len(items))
    agreement = ratio(n_rival, n_answers)
    n_passes = sum_by(table["item"].to_numpy()[is_pass], len(items))
    # With few options, wrong answers coincide by chance; with two, they always do.
    n_wrong_options = np.clip(len(distinct) - 1, 1, 9)
    by_chance = n_wrong_options * betainc(
        np.maximum(rival["n_subjects"], 1), n_wrong - n_rival + 1, 1 / n_wrong_options
    )
    is_disputed = (
        (agreement > 0.5)
        & (n_rival > 2 * n_passes)
        & (rival["n_subjects"] >= _LEAST_AGREEING)
        & ((by_chance < _BY_CHANCE) | (agreement >= _NEARLY_ALL))
    )
    keys = items.get("key", pd.Series(None, items.index, "str"))
    reasons, suggested = {}, {}
    for item in positions(is_disputed):
        answer, key = labels[rival["label"].iloc[item]], keys.iloc[item]
        votes_cast = f"{n_rival[item]} of {n_answers[item]:.0f} answers are {quoted(answer)}"
        if pd.notna(key) and _normalised(pd.Index([key, answer])).nunique() == 1:
            reasons[item] = f"{votes_cast}, which matches the key yet fails: check the grader"
        else:
            reasons[item] = f"{votes_cast}, " + (
                f"while the key is {quoted(key)}" if pd.notna(key) else "which fails"
            )
            suggested[item] = answer
    return Rivals(agreement, reasons, suggested)


def _normalised(answers: "pd.Index[str]") -> "pd.Index[str]":
    return (
        answers.str.strip()
        .str.replace(r"^\((\w)\)$|^(.+?)\.0*$", r"\1\2", regex=True)
        .str.casefold()
    )
