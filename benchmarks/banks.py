"""Short forms on real results: for stronger, later and similar models."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, real_wide

HELM = ("commonsense", "gsm", "legalbench", "math", "med_qa", "mmlu")
DRAWS = 10
Split = tuple[pd.DataFrame, pd.DataFrame]


def short_forms() -> Iterator[Row]:
    """All subjects answer one form, whose luck does not average out, so each row draws several."""
    helm = [real_wide(f"helm-lite/{name}.csv.gz") for name in HELM]
    gsm8k, verified, lite = (
        real_wide(f"{name}/responses.csv")
        for name in ("gsm8k-openllm", "swebench-verified", "swebench-lite")
    )
    for name, held_out, n, splits in (
        ("Six HELM sets", "the strongest 30%", 50, [_by_strength(wide) for wide in helm]),
        ("GSM8K", "the strongest 30%", 100, [_by_strength(gsm8k)]),
        ("SWE-bench Lite", "the strongest 30%", 50, [_by_strength(lite)]),
        ("SWE-bench Verified", "all after the first 70", 50, [(verified[:70], verified[70:])]),
        ("GSM8K", "a random fifth", 100, _fifths(gsm8k)),
        ("SWE-bench Verified", "a random fifth", 50, _fifths(verified)),
    ):
        found = pd.DataFrame([_one_draw(splits, n, draw) for draw in range(DRAWS)]) * 100
        mean, sd = found.mean(), found.std()
        yield {
            "Benchmark": name,
            "Held out": held_out,
            "Items": n,
            **{key: f"{mean[key]:.1f} ± {sd[key]:.1f}" for key in ("Form", "Adaptive")},
            "Random": f"{mean['Random']:.1f}",
            "Bias": f"{mean['Bias']:z.1f} ± {sd['Bias']:.1f}",
            "Covered": f"{mean['Covered']:.0f}%",
        }


def _one_draw(splits: list[Split], n: int, draw: int) -> pd.Series:
    """Candidates are drawn by the items' order, so shuffled ids give another form."""
    rows = []
    for k, split in enumerate(splits):
        places = np.random.default_rng([draw, k]).permutation(split[0].shape[1])
        known, new = (part.iloc[:, places].set_axis(part.columns, axis=1) for part in split)
        rows.append(_scored(known, new, n).mean())
    return pd.DataFrame(rows).mean()


def _by_strength(wide: pd.DataFrame) -> Split:
    ordered = wide.iloc[np.argsort(wide.mean(axis=1).to_numpy(), kind="stable")]
    return ordered[: len(wide) // 2], ordered[-int(0.3 * len(wide)) :]


def _fifths(wide: pd.DataFrame) -> list[Split]:
    fold = np.random.default_rng(0).permutation(len(wide)) % 5
    return [(wide[fold != k], wide[fold == k]) for k in range(5)]


def _scored(known: pd.DataFrame, new: pd.DataFrame, n: int) -> pd.DataFrame:
    bank, truth = irt.shorten(irt.ResponseMatrix.from_wide(known), n), new.mean(axis=1)
    scores = bank.score(irt.ResponseMatrix.from_wide(new[list(bank.form)])).loc[new.index]
    randoms = [
        (new.sample(n, axis=1, random_state=k).mean(axis=1) - truth).abs() for k in range(50)
    ]
    return pd.DataFrame(
        {
            "Form": (scores["accuracy"] - truth).abs(),
            "Adaptive": (
                new.apply(lambda answers: _adaptive(bank, answers, n), axis=1) - truth
            ).abs(),
            "Random": sum(randoms) / len(randoms),
            "Bias": scores["accuracy"] - truth,
            "Covered": truth.between(scores["lower"], scores["upper"]),
        }
    )


def _adaptive(bank: irt.ItemBank, answers: pd.Series, n: int) -> float:
    responses: dict[str, float] = {}
    while len(responses) < n:
        responses |= answers[bank.propose(responses, 10)].to_dict()
    return bank.estimate(responses)["accuracy"]
