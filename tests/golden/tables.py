"""Whole tables on seeded matrices, each pinned in the CSV file of its name."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import irt
from tests.support import matrix_of, simulate, with_trials
from tests.support.kinds import benchmarks_of_suite
from tests.support.scores import grades, scores

FOLDER = Path(__file__).parent


@cache
def quiz():
    """Multiple choice, with answers, keys, topics, tiers, three wrong keys and some gaps."""
    truth, random = simulate(16, 60, 1), np.random.default_rng(1)
    rows = truth.matrix.responses.sample(frac=0.97, random_state=1).astype({"item": str})
    wrong = random.choice(list("BCD"), len(rows), p=[0.6, 0.2, 0.2])
    rows["answer"] = np.where(rows["response"] == 1, "A", wrong)
    easiest = truth.matrix.items.index[np.argsort(truth.difficulty)]
    items = pd.DataFrame({"key": "A", "topic": list("xyz") * 20}, easiest)
    items["tier"] = np.repeat(["easy", "medium", "hard"], 20)
    items.loc[easiest[[0, 3, 24]], "key"] = "D"
    rows["response"] = (rows["answer"] == rows["item"].map(items["key"])).astype(int)
    parts = {"llm": list("abcd") * 4, "scaffold": sorted("wxyz" * 4)}
    return irt.ResponseMatrix.from_long(
        rows, items, pd.DataFrame(parts, truth.matrix.subjects.index)
    )


@cache
def scenarios():
    return simulate(14, 60, 2, group_spread=0.8).matrix


@cache
def repeats():
    probability = simulate(12, 40, 3).probability[..., None]
    probability[:, 0] = 0.5
    return with_trials(np.random.default_rng(3).random((12, 40, 4)) < probability)


@cache
def crowd():
    """Enough subjects for Newton's items, and so few items that abilities are loose."""
    return simulate(300, 12, 4).matrix


@cache
def blocks():
    values = simulate(20, 60, 5).matrix.wide().to_numpy(copy=True)
    values[:10, :20] = values[10:, 40:] = np.nan
    return matrix_of(values)


@cache
def judged():
    return grades(16, 40, 7).matrix


@cache
def suite():
    """Passes and scores, with a benchmark that some skipped and one that another only began."""
    passes, shares = simulate(16, 60, 8).matrix.wide(), scores(16, 30, 8).matrix.wide()
    begun = simulate(16, 40, 8).matrix.wide()
    begun.iloc[5, 15:] = np.nan
    wides = {"quiz": passes, "essays": shares[3:], "begun": begun}
    return irt.merge(
        [irt.ResponseMatrix.from_wide(wide).with_facts(name=name) for name, wide in wides.items()],
        suite=True,
    )


def with_two_groups(matrix):
    """Every other subject is new, and does better on the first three items."""
    wide, is_new = matrix.wide(), np.arange(len(matrix.subjects)) % 2 == 1
    wide.iloc[is_new, :3] = 1 - (1 - wide.iloc[is_new, :3]) * (wide.iloc[is_new, 3:6].to_numpy())
    return irt.ResponseMatrix.from_wide(
        wide,
        pd.DataFrame({"topic": np.arange(wide.shape[1]) // 8}, wide.columns),
        pd.DataFrame({"kind": np.where(is_new, "new", "old")}, wide.index),
    )


def fitted(matrix, *arguments):
    fit = irt.fit(matrix, *arguments)
    return pd.concat(
        [fit.subjects.head(20).assign(predicted=fit.predict().mean(axis=1)), fit.items]
    )


def banked():
    matrix = simulate(45, 60, 6).matrix
    bank = irt.shorten(matrix.where(subject=matrix.subjects.index[:40]), 12)
    scores = bank.score(matrix.where(subject=matrix.subjects.index[40:], item=bank.form))
    return scores.assign(form=" ".join(bank.form), error=bank.error, random=bank.random_error)


def suite_with_gaps():
    quiz, errors = benchmarks_of_suite(np.linspace(-1.5, 1.5, 12), 0)
    return irt.merge(quiz, errors.where(subject=errors.subjects.index[4:]), suite=True)


def anchored():
    matrix = simulate(40, 200, 3, floor=0.25).matrix
    ids = matrix.wide().mean(axis=1).sort_values(kind="stable").index
    return irt.fit(matrix.where(subject=ids[20:]), anchor=irt.fit(matrix.where(subject=ids[:20])))


TABLES = {
    "fit-2pl": lambda: fitted(quiz()),
    "fit-rasch": lambda: fitted(quiz(), "rasch"),
    "fit-4pl": lambda: fitted(quiz(), "4pl"),
    "fit-groups": lambda: fitted(scenarios()),
    "fit-trials": lambda: fitted(repeats()),
    "fit-blocks": lambda: fitted(blocks()),
    "fit-crowd": lambda: fitted(crowd()),
    "fit-mml": lambda: fitted(crowd(), "2pl", "mml"),
    "rank": lambda: irt.rank(quiz(), by="tier"),
    "rank-groups": lambda: irt.rank(scenarios(), "group_accuracy"),
    "rank-trials": lambda: irt.rank(repeats(), "pass@2"),
    "compare": lambda: irt.compare(quiz(), "s0001", "s0003", by="tier", max_drop=0.02).table,
    "compare-groups": lambda: irt.compare(scenarios(), "s0000", "s0001").table,
    "parts": lambda: irt.split_ability(quiz()),
    "validate": lambda: irt.validate(scenarios(), ["rasch", "2pl"], folds=3),
    "audit": lambda: irt.audit(quiz()).sort_index(),
    "audit-trials": lambda: irt.audit(repeats()).sort_index(),
    "audit-summary": lambda: irt.audit_summary(quiz()),
    "bank": banked,
    "fit-scores": lambda: fitted(scores(16, 30, 8).matrix),
    "fit-graded": lambda: fitted(judged(), "graded"),
    "fit-suite": lambda: fitted(suite()),
    "rank-scores": lambda: irt.rank(judged()),
    "rank-suite": lambda: irt.rank(suite(), weight={"quiz": 2}),
    "compare-scores": lambda: irt.compare(judged(), "s0000", "s0001").table,
    "compare-suite": lambda: irt.compare(suite(), "s0004", "s0006", max_drop=0.02).table,
    "power": lambda: irt.power(repeats(), drop=0.1),
    "power-suite": lambda: irt.power(suite(), "s0004", "s0006", drop=0.1),
    "audit-scores": lambda: irt.audit(judged()).sort_index(),
    "similar": lambda: irt.similar(scenarios()).head(20),
    "dif": lambda: irt.dif(with_two_groups(simulate(80, 32, 9).matrix), "kind", "new").sort_index(),
    "dif-scores": lambda: irt.dif(
        with_two_groups(scores(40, 32, 9).matrix), "kind", "new"
    ).sort_index(),
    "dif-sets": lambda: irt.dif(
        with_two_groups(scores(40, 32, 9).matrix), "kind", "new", across="topic"
    ),
    "rank-gaps": lambda: irt.rank(suite_with_gaps()).drop(columns="predicted"),
    "fit-anchored": lambda: anchored().subjects,
    "explain": lambda: irt.explain(quiz()).effects,
    "explain-items": lambda: irt.explain(quiz()).items.sort_index(),
}


def as_csv(name):
    return TABLES[name]().to_csv(float_format="%.5g", lineterminator="\n")
