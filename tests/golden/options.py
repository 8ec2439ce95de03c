"""Ways in that the other cases pass by: saved folders, exclusions, costs and awkward inputs."""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import irt
from tests.golden import audits, estimates, forms, graders, tables, trends
from tests.golden.commands import printed
from tests.golden.on_kinds import example
from tests.support import matrix_of, simulate
from tests.support.kinds import benchmark


def reloaded_fit(kind):
    with tempfile.TemporaryDirectory() as folder:
        irt.fit(example(kind)).save(f"{folder}/fit")
        fit = irt.Fit.load(f"{folder}/fit")
        figures = {name: value for name, value in fit.details.items() if isinstance(value, float)}
        return [dict(sorted(figures.items())), fit.predict().iloc[::4, ::20], fit.items]


def anchored_by_subjects():
    matrix = simulate(30, 120, 30).matrix
    ids = matrix.items.index
    return irt.fit(matrix.where(item=ids[60:]), anchor=irt.fit(matrix.where(item=ids[:60]))).items


def classical(model):
    fit = irt.fit(simulate(3000, 8, 35, floor=0.15).matrix, model, "mml")
    return [{"log likelihood": fit.log_likelihood}, fit.predict().mean().to_frame("mean")]


def sparse_suite():
    """Five benchmarks. Some subjects skip several, and one does far too well on one."""
    random = np.random.default_rng(32)
    ability = np.linspace(-1.5, 1.5, 20)
    parts = []
    for number, name in enumerate("abcde"):
        level = ability + random.normal(0, 0.3, 20)
        if name == "a":
            level[2] = 2.5
        part = benchmark(level, 0, name)
        skipping = {"c": [3, 9, 17], "d": [3, 9, 12], "e": [0, 3, 19]}.get(name, [])
        ran_it = part.subjects.index.delete(skipping)
        parts.append(part.where(subject=ran_it, item=part.items.index[: 90 - 10 * number]))
    return irt.merge(parts, suite=True)


def sparse_pairs():
    table = irt.pairs(sparse_suite()).set_index(["subject", "other"])
    return table[["difference", "lower", "upper", "p", "p_adjusted", "partial", "predicted"]]


def partly_run(offset):
    """Equal subjects, of which two ran only items that are `offset` logits easier."""
    difficulty = np.repeat([0, -offset], 100)
    chance = expit(np.linspace(-1, 1, 10)[:, None] - difficulty)
    values = (np.random.default_rng(33).random(chance.shape) < chance).astype(float)
    values[[2, 5], :100] = np.nan
    return irt.rank(matrix_of(values))


def against_tokens():
    """A cost on each response, which one subject lacks for half of them."""
    rows = example("pass or fail").responses
    tokens = 100.0 + 40 * (rows["subject"].cat.codes % 5) + np.arange(len(rows)) % 7
    is_lacking = (rows["subject"] == "s10") & (rows["item"].cat.codes % 2 == 0)
    matrix = irt.ResponseMatrix.from_long(rows.assign(completion_tokens=tokens.mask(is_lacking)))
    return irt.rank(matrix, against="completion_tokens")


def labelled_in_words():
    matrix, labels = graders.labelled()
    passes = np.resize(["pass", "Yes", "true", "correct"], len(labels))
    failures = np.resize(["fail", "No", "false", "wrong"], len(labels))
    words = np.where(labels["label"] == 1, passes, failures)
    return irt.rank(matrix, labels=labels.assign(label=words))


def excluding(**columns):
    table = {"item": ["q0001", "q0004", "q0040", "q0050"], **columns}
    return printed(audits.quiz(), "power m --exclude out.csv", out=table)


def excluding_the_audited():
    table = irt.audit(audits.quiz()).reset_index(names="item")
    table["findings"] = table["findings"].str.join(" ")
    return printed(audits.quiz(), "power m --exclude out.csv", out=table)


def explained_by_counts():
    """A skewed count with zeros and gaps, which is taken in logs."""
    matrix = estimates.described()
    counts = (matrix.items["length"] - 6).clip(lower=0).mask(np.arange(150) % 11 == 0)
    result = irt.explain(matrix.with_columns(items=counts.to_frame("steps")), ["steps", "topic"])
    return [result.effects, result.items]


def favoured_in_topics():
    """Twelve topics, in three of which the focal group does better."""
    is_new = np.arange(40) % 2 == 1
    topic = np.arange(120) // 10
    logits = np.linspace(-1, 1, 40)[:, None] + 1.5 * np.outer(is_new, topic < 3)
    matrix = matrix_of(np.random.default_rng(34).random(logits.shape) < expit(logits), topic=topic)
    kinds = pd.DataFrame({"kind": np.where(is_new, "new", "old")}, matrix.subjects.index)
    return irt.dif(matrix.with_columns(subjects=kinds), "kind", across="topic").sort_index()


def with_like_outputs():
    """Failures that resemble the expected output, as grading would record them in the folder.

    The stronger half give its words in another order on one item, and the weaker half on another.
    """
    with tempfile.TemporaryDirectory() as folder:
        audits.programs().save(f"{folder}/m")
        responses = pd.read_parquet(f"{folder}/m/responses.parquet")
        responses["status"] = np.where(responses["response"] == 1, "passed", "wrong answer")
        responses.to_parquet(f"{folder}/m/responses.parquet")
        tests = pd.read_parquet(f"{folder}/m/tests.parquet")
        is_strong = tests["subject"].astype(str) >= "s0006"
        is_reordered = tests["item"] == np.where(is_strong, "q0004", "q0001")
        is_alike = tests["item"].isin(["q0002", "q0028"])
        resemblance = np.select([is_reordered, is_alike], ["reordered", "same shape"], "")
        is_like = ~tests["passed"] & (is_reordered | is_alike)
        tests["resemblance"] = pd.Series(resemblance, tests.index).where(is_like)
        tests.to_parquet(f"{folder}/m/tests.parquet")
        references = pd.DataFrame({"verdict": "passes", "n_rejected": [1]}, ["q0002"])
        return audits.audited(irt.read(f"{folder}/m"), references=references)


def precise_enough():
    bank = irt.shorten(forms.essays())
    results = forms.essays().wide().iloc[0, :12].to_dict()
    return {f"within {margin}": bank.is_precise(results, margin) for margin in (0.01, 0.3)}


def slice_crashed():
    values = trends.passes(np.zeros(4))
    values[-1, trends.TOPICS == "law"] = 0
    return trends.trend(trends.nightly(values), by="topic", max_drop=0.02)


def crashed_on_few_items(level):
    values = trends.passes(np.full(5, level))
    values[:, 12:] = np.nan
    values[-1, :12] = 0
    return trends.trend(trends.nightly(values), max_drop=0.02)


CASES = {
    **{
        f"saved fit, {kind}": partial(reloaded_fit, kind)
        for kind in ("groups", "trials", "scores", "skipped benchmark")
    },
    "anchored by subjects": anchored_by_subjects,
    "3pl by mml": partial(classical, "3pl"),
    "sparse suite": lambda: irt.rank(sparse_suite()),
    "sparse suite, pairs": sparse_pairs,
    "sparse suite, fit": lambda: irt.fit(sparse_suite()).subjects,
    "sparse suite, printed": lambda: printed(sparse_suite(), "rank m", "rank m --wide"),
    "partial runs, a little easier": partial(partly_run, 0.5),
    "partial runs, much easier": partial(partly_run, 2.5),
    "against tokens": against_tokens,
    "labels in words": labelled_in_words,
    "exclude ids": excluding,
    "exclude by marks": partial(excluding, is_bad=[1, 0, 0.5, 0.4]),
    "exclude all but those kept": partial(excluding, keep=["yes", "no", "no", "y"]),
    "exclude by verdicts": partial(excluding, verdict=["drop", "keep", "drop", "keep"]),
    "exclude by an unclear column": partial(excluding, checked=[1, 0, 1, 1]),
    "exclude the audited": excluding_the_audited,
    "explain by counts": explained_by_counts,
    "dif in topics": favoured_in_topics,
    "dif by ability": lambda: printed(example("scores"), "dif m --by usd --focal >6"),
    "outputs like the expected": with_like_outputs,
    "precise enough": precise_enough,
    "slice crashed": slice_crashed,
    "crash on few items": partial(crashed_on_few_items, 1.0),
    "crash on few hard items": partial(crashed_on_few_items, -2.0),
    "several metrics, wide": lambda: printed(
        tables.repeats(), "rank m --wide --metric accuracy --metric pass@2"
    ),
}
