"""A grader corrected by random labels, against all of the labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, real


def correction() -> Iterator[Row]:
    for name, n, is_shuffled in (
        ("evouna-nq", 150, False),
        ("humaneval-plus", 50, False),
        ("evouna-nq", 50, True),
    ):
        rows = pd.read_csv(real(f"matrices/{name}/responses.csv.gz"), dtype={"item": str})
        if is_shuffled:
            rows["response"] = np.random.default_rng(0).permutation(rows["response"])
        matrix = irt.ResponseMatrix.from_long(rows[["subject", "item", "response"]])
        truth, fit, found = rows.groupby("subject")["label"].mean(), irt.fit(matrix), []
        for seed in range(100, 140):
            labels = rows.groupby("subject").sample(n, random_state=seed)
            ranking = irt.rank(matrix, labels=labels, fit=fit)
            found.append(
                ranking.assign(truth=truth, alone=labels.groupby("subject")["label"].mean())
            )
        table = pd.concat(found)
        errors = table[["uncorrected", "alone", "accuracy"]].sub(table["truth"], axis=0)
        headings = "The grader's error, in points", "The labels' alone", "Corrected"
        yield {
            "Set": name + ", with the verdicts shuffled" * is_shuffled,
            "Labels a subject": str(n),
            **{
                one: f"{100 * error:.1f}"
                for one, error in zip(headings, (errors**2).mean() ** 0.5, strict=True)
            },
            "Covered": f"{table['truth'].between(table['lower'], table['upper']).mean():.0%}",
        }
