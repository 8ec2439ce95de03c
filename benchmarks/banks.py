"""The error of short forms on real results: for stronger, later and similar models."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, real_wide

HELM = ("commonsense", "gsm", "legalbench", "math", "med_qa", "mmlu")
DRAWS = 10  # All subjects answer one form, whose luck does not average out, so several are drawn.
RANDOM_FORMS = 50
BATCH = 10  # items proposed at a time


class Split(NamedTuple):
    """The responses (subjects x items) that a bank is made from, and those that it is tried on."""

    reference: pd.DataFrame
    held_out: pd.DataFrame


def short_forms() -> Iterator[Row]:
    """Give the errors in points, as their mean and sd over the draws, for each trial."""
    helm = [real_wide(f"helm-lite/{name}.csv.gz") for name in HELM]
    gsm8k = real_wide("gsm8k-openllm/responses.csv")
    verified = real_wide("swebench-verified/responses.csv")
    lite = real_wide("swebench-lite/responses.csv")
    trials = [
        ("Six HELM sets", "the strongest 30%", 50, [_by_strength(wide) for wide in helm]),
        ("GSM8K", "the strongest 30%", 100, [_by_strength(gsm8k)]),
        ("SWE-bench Lite", "the strongest 30%", 50, [_by_strength(lite)]),
        ("SWE-bench Verified", "all after the first 70", 50, [Split(verified[:70], verified[70:])]),
        ("GSM8K", "a random fifth", 100, _fifths(gsm8k)),
        ("SWE-bench Verified", "a random fifth", 50, _fifths(verified)),
    ]
    for name, held_out, n_items, splits in trials:
        by_draw = 100 * pd.DataFrame([_one_draw(splits, n_items, draw) for draw in range(DRAWS)])
        mean = by_draw.mean()
        sd = by_draw.std()
        yield {
            "Benchmark": name,
            "Held out": held_out,
            "Items": n_items,
            "Form": f"{mean['Form']:.1f} ± {sd['Form']:.1f}",
            "Adaptive": f"{mean['Adaptive']:.1f} ± {sd['Adaptive']:.1f}",
            "Random": f"{mean['Random']:.1f}",
            "Bias": f"{mean['Bias']:z.1f} ± {sd['Bias']:.1f}",
            "Covered": f"{mean['Covered']:.0f}%",
        }


def _by_strength(wide: pd.DataFrame) -> Split:
    """Let the weaker half predict the strongest 30%."""
    weakest_first = wide.iloc[np.argsort(wide.mean(axis=1).to_numpy(), kind="stable")]
    return Split(weakest_first[: len(wide) // 2], weakest_first[-int(0.3 * len(wide)) :])


def _fifths(wide: pd.DataFrame) -> list[Split]:
    fold_of_subject = np.random.default_rng(0).permutation(len(wide)) % 5
    return [
        Split(wide[fold_of_subject != fold], wide[fold_of_subject == fold]) for fold in range(5)
    ]


def _one_draw(splits: list[Split], n_items: int, draw: int) -> pd.Series:
    """Average the errors over the splits, with a form of this draw's own in each.

    A form's candidates are drawn by the items' order, so shuffling the ids gives another form.
    """
    by_split = []
    for number, split in enumerate(splits):
        ids = split.reference.columns
        order = np.random.default_rng([draw, number]).permutation(len(ids))
        shuffled = Split(
            split.reference.iloc[:, order].set_axis(ids, axis=1),
            split.held_out.iloc[:, order].set_axis(ids, axis=1),
        )
        by_split.append(_errors(shuffled, n_items).mean())
    return pd.DataFrame(by_split).mean()


def _errors(split: Split, n_items: int) -> pd.DataFrame:
    """Give each held-out subject's errors: by the form, adaptively, and by random items."""
    bank = irt.shorten(irt.ResponseMatrix.from_wide(split.reference), n_items)
    new = split.held_out
    truth = new.mean(axis=1)
    scores = bank.score(irt.ResponseMatrix.from_wide(new[list(bank.form)])).loc[new.index]
    adaptive = new.apply(_adaptive_accuracy, axis=1, bank=bank, n_items=n_items)
    random_errors = [
        (new.sample(n_items, axis=1, random_state=seed).mean(axis=1) - truth).abs()
        for seed in range(RANDOM_FORMS)
    ]
    return pd.DataFrame(
        {
            "Form": (scores["accuracy"] - truth).abs(),
            "Adaptive": (adaptive - truth).abs(),
            "Random": sum(random_errors) / RANDOM_FORMS,
            "Bias": scores["accuracy"] - truth,
            "Covered": truth.between(scores["lower"], scores["upper"]),
        }
    )


def _adaptive_accuracy(answers: pd.Series, bank: irt.ItemBank, n_items: int) -> float:
    responses: dict[str, float] = {}
    while len(responses) < n_items:
        responses |= answers[bank.propose(responses, BATCH)].to_dict()
    return bank.estimate(responses)["accuracy"]
