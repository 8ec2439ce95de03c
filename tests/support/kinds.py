"""One list of the kinds of matrix, and one of the analyses. Each analysis is tried on each kind.

A kind is a function of the subjects' abilities and a seed. All its responses are simulated.
"""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import irt

N_ITEMS = 90
_GROUP_SD = 0.7


def true_accuracy(ability, kind):
    """Over all the items that might have been drawn."""
    points, weights = np.polynomial.hermite_e.hermegauss(21)
    sd = np.hypot(1, _GROUP_SD * (kind == "groups"))
    return expit(ability[:, None] + sd * points) @ weights / weights.sum()


def benchmark(ability, seed, name="quiz", *, scores=False, trials=1, group=1, missing=0.0, **scale):
    random, n = np.random.default_rng([seed, *name.encode()]), len(ability)
    logits = ability[:, None] - random.normal(size=N_ITEMS // group).repeat(group)
    if group > 1:
        logits += random.normal(0, _GROUP_SD, (n, N_ITEMS // group)).repeat(group, axis=1)
    mean = expit(logits)[..., None].repeat(trials, axis=2)
    shares = random.beta(8 * mean, 8 * (1 - mean)) if scores else random.random(mean.shape) < mean
    shares = 1.0 - shares if scale.get("lower_is_better") else 1.0 * shares
    subjects = pd.DataFrame(
        {
            "llm": [f"llm-{k // 2}" for k in range(n)],
            "scaffold": np.resize(["plain", "agentic"], n),
            "usd": np.arange(1.0, n + 1),
        },
        [f"s{k:02}" for k in range(n)],
    )
    items = pd.DataFrame(
        {
            "text": [f"A private riddle, number {k}" for k in range(N_ITEMS)],
            "topic": np.repeat(["law", "maths"], N_ITEMS // 2),
        },
        [f"q{k:02}" for k in range(N_ITEMS)],
    )
    cells = pd.MultiIndex.from_product(
        [subjects.index, items.index, range(1, trials + 1)], names=["subject", "item", "trial"]
    )
    rows = pd.DataFrame({"response": shares.ravel() * scale.get("max_score", 1)}, cells)
    rows = rows[random.random(n * N_ITEMS).repeat(trials) >= missing].reset_index()
    items = items.assign(group=np.arange(N_ITEMS) // group) if group > 1 else items
    return irt.ResponseMatrix.from_long(rows, items, subjects, **scale).with_facts(name=name)


def benchmarks_of_suite(ability, seed):
    return [
        benchmark(ability, seed, trials=2),
        benchmark(ability, seed, "errors", scores=True, max_score=10, lower_is_better=True),
    ]


def _revision(ability, seed):
    verdicts = pd.DataFrame({"item": ["q00", "q01", "q02"], "verdict": ["drop", "drop", "keep"]})
    return irt.revise(benchmark(ability, seed), verdicts)


def with_tests(ability, seed):
    """Four tests in each item. A failed attempt fails one of them, and perhaps more."""
    matrix, random = benchmark(ability, seed), np.random.default_rng(seed)
    rows = matrix.responses.merge(pd.DataFrame({"test": range(1, 5)}), how="cross")
    first = random.integers(1, 5, len(matrix.responses)).repeat(4)
    rows["response"] |= (rows["test"] != first) & (random.random(len(rows)) < 0.5)
    with tempfile.TemporaryDirectory() as folder:
        rows.to_parquet(path := f"{folder}/tests.parquet")
        read = irt.read_table(
            path, test_column="test", items=matrix.items, subjects=matrix.subjects
        )
    return read.with_facts(name="quiz")


def with_a_skipped_benchmark(ability, seed):
    """A suite of three benchmarks. The second subject and the fifth did not run the last."""
    extra = benchmark(ability, seed, "extra")
    ran_it = extra.subjects.index.difference(["s01", "s04"])
    parts = [benchmark(ability, seed), benchmark(ability, seed, "exam")]
    return irt.merge([*parts, extra.where(subject=ran_it)], suite=True)


def in_two_blocks(ability, seed):
    """A third of the items are the split `challenge`, which every third subject did not run."""
    matrix = benchmark(ability, seed)
    items = matrix.items.assign(split=np.resize(["normal", "normal", "challenge"], N_ITEMS))
    rows = matrix.responses
    is_challenge = rows["item"].isin(items.index[items["split"] == "challenge"])
    is_skipped = is_challenge & rows["subject"].isin(matrix.subjects.index[1::3])
    blocks = irt.ResponseMatrix.from_long(rows[~is_skipped], items, matrix.subjects)
    return blocks.with_facts(name="quiz")


KINDS = {
    "pass or fail": benchmark,
    "scores": partial(benchmark, scores=True, max_score=10),
    "lower is better": partial(benchmark, lower_is_better=True),
    "trials": partial(benchmark, trials=3),
    "groups": partial(benchmark, group=3),
    "missing cells": partial(benchmark, missing=0.2),
    "mixed suite": lambda *given: irt.merge(benchmarks_of_suite(*given), suite=True),
    "revision": _revision,
    "tests": with_tests,
    "protected": lambda *given: benchmark(*given).with_facts(protected=True),
}

# In these, whole blocks of results are lacking, so that a figure may be predicted or partial.
RAGGED_KINDS = {
    "skipped benchmark": with_a_skipped_benchmark,
    "two blocks": in_two_blocks,
}
EVERY_KIND = KINDS | RAGGED_KINDS


def labels_for(matrix):
    """Trusted labels on a sheet of 30. One in five is the next subject's response instead."""
    rows = matrix.responses.astype({"subject": str, "item": str})
    rows = rows.sort_values(["item", "trial", "subject"])
    shares = rows.groupby("item")["response"].shift(-1).fillna(rows["response"]).astype(float)
    shares = shares.where(np.arange(len(rows)) % 5 == 0, rows["response"].astype(float))
    for name, facts in matrix.benchmark.benchmarks.items():
        is_its = rows["item"].str.startswith(f"{name}/") | ~rows["item"].str.contains("/")
        shares[is_its] = facts.scale.raw.scores(shares[is_its])
    sheet = irt.label_sheet(matrix, 30)[["subject", "item", "trial"]]
    return sheet.merge(rows[["subject", "item", "trial"]].assign(label=shares))


def _revised(matrix):
    dropped = matrix.items.index[5:9]
    return irt.rank(irt.revise(matrix, pd.DataFrame({"item": dropped, "verdict": "drop"})))


def _placed_from_a_form(matrix):
    bank = irt.shorten(matrix, 20)
    return bank.score(matrix.where(item=bank.form)).sort_index()


def _proposed(matrix):
    """The items to run next, and their order, after one subject's first ten responses."""
    bank = irt.shorten(matrix)
    so_far = dict(zip(matrix.items.index[:10], np.resize([1, 0], 10).tolist(), strict=True))
    return pd.DataFrame({"order": range(5)}, bank.propose(so_far, 5))


ANALYSES = {
    "rank": irt.rank,
    "rank by": partial(irt.rank, by="topic"),
    "rank by ability": partial(irt.rank, metric="ability"),
    "rank against": partial(irt.rank, against="usd"),
    "compare": lambda m: irt.compare(m, "s09", "s01", by="topic", max_drop=0.02).table,
    "power": lambda m: irt.power(m, "s01", "s02", drop=0.1),
    "fit subjects": lambda m: irt.fit(m).subjects,
    "fit items": lambda m: irt.fit(m).items,
    "audit": irt.audit,
    "audit summary": irt.audit_summary,
    "health": lambda m: irt.health(m).reset_index(drop=True),
    "sample": irt.sample,
    "validate": lambda m: irt.validate(m, ["rasch"], folds=2),
    "similar": irt.similar,
    "dif": partial(irt.dif, by="scaffold", focal="agentic"),
    "explain": lambda m: irt.explain(m, ["topic"]).effects,
    "split ability": irt.split_ability,
    "pairs": lambda m: irt.pairs(m).set_index(["subject", "other"]),
    "trend": lambda m: irt.trend(m, over="usd", one_series=True, by="topic").table,
    "select": lambda m: irt.rank(irt.select(m, 30, balance="topic")),
    "bank": _placed_from_a_form,
    "label sheet": lambda m: irt.label_sheet(m, 4).set_index(["subject", "item"])[["trial"]],
    "labels": lambda m: irt.rank(m, labels=labels_for(m)),
    "revise": _revised,
    "propose": _proposed,
}

COMMANDS = [
    ("rank", "--by", "topic"),
    ("compare", "s01", "s09", "--max-drop", 0.02, "--allow-missing"),
    ("rank", "--by", "topic", "--wide", "--show", "llm", "--intervals"),
    ("rank", "--pairs"),
    ("power",),
    ("fit", "--items"),
    ("audit",),
    ("health",),
    ("rank", "--by", "block", "--top", 6),
    ("sample",),
    ("similar",),
    ("dif", "--by", "scaffold", "--focal", "agentic"),
    ("explain", "--items"),
    ("trend", "--over", "usd", "--one-series", "--runs"),
    ("select", "-n", 30, "-o", "next"),
]
