"""A grader corrected by some labels, against all of the labels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, real

SHUFFLED = "50 at random, with the verdicts shuffled"


def correction() -> Iterator[Row]:
    for name, how, draw in (
        ("evouna-nq", "150 at random", partial(_at_random, n=150)),
        ("humaneval-plus", "50 at random", partial(_at_random, n=50)),
        ("evouna-nq", "120 failures and 30 passes", partial(_by_verdict, failures=120, passes=30)),
        ("evouna-nq", "150 failures", partial(_by_verdict, failures=150, passes=0)),
        ("evouna-nq", SHUFFLED, partial(_at_random, n=50)),
    ):
        rows = pd.read_csv(real(f"matrices/{name}/responses.csv.gz"), dtype={"item": str})
        if how == SHUFFLED:
            rows["response"] = np.random.default_rng(0).permutation(rows["response"])
        matrix = irt.ResponseMatrix.from_long(rows[["subject", "item", "response"]])
        truth = rows.groupby("subject")["label"].mean()
        fit = irt.fit(matrix)
        found = []
        for seed in range(100, 140):
            labels = draw(rows, seed)
            ranking = irt.rank(matrix, labels=labels, fit=fit)
            alone = labels.groupby("subject")["label"].mean()
            found.append(ranking.assign(truth=truth, alone=alone))
        table = pd.concat(found)
        errors = table[["uncorrected", "alone", "accuracy"]].sub(table["truth"], axis=0)
        headings = "The grader's error, in points", "The labels' alone", "Corrected"
        yield {
            "Set": name,
            "Labels a subject": how,
            **{
                heading: f"{100 * error:.1f}"
                for heading, error in zip(headings, (errors**2).mean() ** 0.5, strict=True)
            },
            "Covered": f"{table['truth'].between(table['lower'], table['upper']).mean():.0%}",
            "Width": f"{100 * (table['upper'] - table['lower']).mean():.0f}",
        }


def _at_random(rows: pd.DataFrame, seed: int, n: int) -> pd.DataFrame:
    return rows.groupby("subject").sample(n, random_state=seed)


def _by_verdict(rows: pd.DataFrame, seed: int, failures: int, passes: int) -> pd.DataFrame:
    is_pass = rows["response"] == 1
    return pd.concat(
        [_at_random(rows[~is_pass], seed, failures), _at_random(rows[is_pass], seed, passes)]
    )
