"""Explaining difficulty, finding copies and finding DIF, on real results."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, real, real_wide, timed
from irt.stats.classification import auc


def explaining() -> Iterator[Row]:
    for what, result in (*_new_items(), *_from_text(), *_copies(), *_leaks()):
        yield {"What": what, "Result": result}


def _new_items() -> Iterator[tuple[str, str]]:
    wide, attributes = (
        real_wide(f"swebench-verified/{name}") for name in ("responses.csv", "attributes.csv.gz")
    )
    fold, aucs, covered = np.arange(wide.shape[1]) % 5, [], []
    for k in range(5):
        known, new = (
            irt.ResponseMatrix.from_wide(wide.loc[:, fold != k], items=attributes),
            wide.loc[:, fold == k],
        )
        fit = irt.fit(known)
        predicted = irt.explain(known, fit=fit).predict(attributes.loc[new.columns])
        lead = np.subtract.outer(
            fit.subjects.loc[wide.index, "ability"].to_numpy(), predicted["difficulty"].to_numpy()
        )
        aucs.append(auc(new.to_numpy(float).ravel(), lead.ravel()))
        covered.extend(
            new.mean().between(predicted["solve_rate_lower"], predicted["solve_rate_upper"])
        )
    yield (
        "SWE-bench Verified, new tasks from 15 attributes",
        f"AUC {np.mean(aucs):.3f}; {np.mean(covered):.0%} of solve rates within their intervals",
    )


def _from_text() -> Iterator[tuple[str, str]]:
    for name, results, items in (
        ("GSM8K", "gsm8k/answers.csv.gz", "gsm8k/items.csv"),
        ("MMLU", "mmlu/responses.csv.gz", "mmlu/items.csv.gz"),
    ):
        matrix = irt.read(real(f"matrices/{results}"), items=real(f"matrices/{items}"))
        yield (
            f"{name}, from the text alone",
            f"held-out correlation {irt.explain(matrix, [], True).correlation:.2f}",
        )


def _copies() -> Iterator[tuple[str, str]]:
    matrix = irt.read(real("matrices/metabench/responses.csv.gz"))
    seconds, pairs = timed(lambda: irt.similar(matrix))
    yield (
        "metabench, 5,041 x 249",
        f"{pairs['near_copy'].sum():,} pairs of near copies, in {seconds:.1f} s",
    )


def _leaks() -> Iterator[tuple[str, str]]:
    wide, random = real_wide("gsm8k-openllm/responses.csv"), np.random.default_rng(1)

    def flagged(responses: pd.DataFrame, is_focal: np.ndarray) -> np.ndarray:
        subjects = pd.DataFrame({"kind": np.where(is_focal, "a", "b")}, wide.index)
        found = irt.dif(irt.ResponseMatrix.from_wide(responses, subjects=subjects), "kind", "a")
        return found.loc[wide.columns, "flagged"].to_numpy()

    for n_focal in (5, 25):
        n_alarms, n_found, n_flagged = 0, 0, 0
        for _ in range(20):
            is_focal, is_leaked = (
                random.permutation(len(wide)) < n_focal,
                random.permutation(wide.shape[1]) < 60,
            )
            n_alarms += flagged(wide, is_focal).any()
            learnt = np.outer(is_focal, is_leaked) & (random.random(wide.shape) < 0.8)
            found = flagged(wide.mask(learnt, 1), is_focal)
            n_found, n_flagged = n_found + found[is_leaked].sum(), n_flagged + found.sum()
        yield (
            f"GSM8K, a simulated leak of 60 items to {n_focal} of 150 models",
            f"{n_found / 1200:.0%} found, and {1 - n_found / max(n_flagged, 1):.0%} of flags "
            f"false; with no leak, any flag in {n_alarms} of 20 splits",
        )
