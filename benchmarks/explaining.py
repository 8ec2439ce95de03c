"""Explaining difficulty, finding copies and finding DIF, on real results."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, real, real_wide, timed
from irt.stats.robust import auc

FOLDS = 5
LEAKS = 20  # simulated for each size of the focal group
LEAKED_ITEMS = 60
LEARNT_SHARE = 0.8  # the chance that a focal model passes a leaked item because of the leak


def explaining() -> Iterator[Row]:
    """Give one row for each trial of `explain`, `similar` and `dif`."""
    yield _new_items()
    yield _from_text("GSM8K", "gsm8k/answers.csv.gz", "gsm8k/items.csv")
    yield _from_text("MMLU", "mmlu/responses.csv.gz", "mmlu/items.csv.gz")
    yield _copies()
    gsm8k = real_wide("gsm8k-openllm/responses.csv")
    random = np.random.default_rng(1)
    for n_focal in (5, 25):
        yield _leaks(gsm8k, n_focal, random)


def _new_items() -> Row:
    """Predict each fifth of the tasks from the rest, and hold that against the real responses."""
    wide = real_wide("swebench-verified/responses.csv")
    attributes = real_wide("swebench-verified/attributes.csv.gz")
    fold_of_item = np.arange(wide.shape[1]) % FOLDS
    aucs = []
    is_covered = []
    for fold in range(FOLDS):
        training = irt.ResponseMatrix.from_wide(wide.loc[:, fold_of_item != fold], items=attributes)
        new = wide.loc[:, fold_of_item == fold]
        fit = irt.fit(training)
        predicted = irt.explain(training, fit=fit).predict(attributes.loc[new.columns])

        abilities = fit.subjects.loc[wide.index, "ability"].to_numpy()
        leads = np.subtract.outer(abilities, predicted["difficulty"].to_numpy())
        aucs.append(auc(new.to_numpy(float).ravel(), leads.ravel()))
        solve_rates = new.mean()
        is_covered.extend(
            solve_rates.between(predicted["solve_rate_lower"], predicted["solve_rate_upper"])
        )
    return {
        "What": "SWE-bench Verified, new tasks from 15 attributes",
        "Result": f"AUC {np.mean(aucs):.3f}; {np.mean(is_covered):.0%} of solve rates within their "
        "intervals",
    }


def _from_text(name: str, results: str, items: str) -> Row:
    matrix = irt.read(real(f"matrices/{results}"), items=real(f"matrices/{items}"))
    correlation = irt.explain(matrix, by=[], text=True).correlation
    return {
        "What": f"{name}, from the text alone",
        "Result": f"held-out correlation {correlation:.2f}",
    }


def _copies() -> Row:
    matrix = irt.read(real("matrices/metabench/responses.csv.gz"))
    seconds, pairs = timed(partial(irt.similar, matrix))
    return {
        "What": "metabench, 5,041 x 249",
        "Result": f"{pairs['near_copy'].sum():,} pairs of near copies, in {seconds:.1f} s",
    }


def _leaks(wide: pd.DataFrame, n_focal: int, random: np.random.Generator) -> Row:
    """Run `dif` on random groups of real models, with and without a leak to one group."""
    n_false_alarms = 0
    n_found = 0
    n_flagged = 0
    for _ in range(LEAKS):
        is_focal = random.permutation(len(wide)) < n_focal
        is_leaked = random.permutation(wide.shape[1]) < LEAKED_ITEMS
        if _flagged_items(wide, is_focal).any():
            n_false_alarms += 1
        is_learnt = np.outer(is_focal, is_leaked) & (random.random(wide.shape) < LEARNT_SHARE)
        is_flagged = _flagged_items(wide.mask(is_learnt, 1), is_focal)
        n_found += is_flagged[is_leaked].sum()
        n_flagged += is_flagged.sum()
    return {
        "What": f"GSM8K, a simulated leak of {LEAKED_ITEMS} items to {n_focal} of 150 models",
        "Result": f"{n_found / (LEAKS * LEAKED_ITEMS):.0%} found, and "
        f"{1 - n_found / max(n_flagged, 1):.0%} of flags false; with no leak, any flag in "
        f"{n_false_alarms} of {LEAKS} splits",
    }


def _flagged_items(wide: pd.DataFrame, is_focal: np.ndarray) -> np.ndarray:
    subjects = pd.DataFrame({"kind": np.where(is_focal, "a", "b")}, wide.index)
    advantages = irt.dif(irt.ResponseMatrix.from_wide(wide, subjects=subjects), "kind", "a")
    return advantages.loc[wide.columns, "flagged"].to_numpy()
