"""Fits, rankings and explanations with the options and the data that the kinds do not reach."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import irt
from tests.golden import tables
from tests.golden.commands import printed
from tests.golden.on_kinds import example
from tests.support import matrix_of, simulate
from tests.support.scores import grades, scores


def fitted(make_matrix, *arguments):
    fit = irt.fit(make_matrix(), *arguments)
    abilities = np.array([-2.0, 0.0, 1.5])
    return [
        {"converged": fit.converged, "log likelihood": fit.log_likelihood},
        {"reliability": fit.reliability, "information": np.ravel(fit.information(abilities))},
        {"curves": np.asarray(fit.curves(abilities)).mean(axis=1)},
        fit.subjects,
        fit.items,
    ]


def with_extremes():
    """A subject that passes everything and one that passes nothing, and two such items."""
    values = simulate(20, 40, 17).matrix.wide().to_numpy(copy=True)
    values[:, 0] = 1
    values[:, 1] = 0
    values[0] = 1
    values[1] = 0
    return matrix_of(values)


def unconnected():
    values = simulate(20, 40, 18).matrix.wide().to_numpy(copy=True)
    values[:10, :20] = np.nan
    values[10:, 20:] = np.nan
    return matrix_of(values)


def uneven():
    """The strong ran the hard items and the weak the easy ones, so that plain means mislead."""
    chance = expit(np.linspace(-2, 2, 14)[:, None] - np.linspace(-3, 3, 120))
    values = (np.random.default_rng(19).random(chance.shape) < chance).astype(float)
    values[:7, 80:] = np.nan
    values[7:, :40] = np.nan
    return matrix_of(values)


def anchored():
    """Later subjects, for whom the first three items have become easy."""
    values = simulate(80, 50, 20).matrix.wide().to_numpy(copy=True)
    values[40:, :3] = 1
    matrix = matrix_of(values)
    ids = matrix.subjects.index
    earlier = irt.fit(matrix.where(subject=ids[:40]))
    fit = irt.fit(matrix.where(subject=ids[36:]), anchor=earlier)
    return [fit.subjects, fit.items]


def described():
    """Items whose difficulty follows a topic, a length and a word in their text."""
    random = np.random.default_rng(21)
    topic = random.choice(["law", "art", "code"], 150)
    length = random.lognormal(3, 1, 150).round() + 1
    words = random.choice(["prove", "name", "list", "count", "find", "sum", "sort"], (150, 3))
    difficulty = (topic == "law") + 0.5 * np.log(length / 20) + 1.5 * (words == "prove").any(axis=1)
    chance = expit(np.linspace(-1, 3, 24)[:, None] - difficulty - random.normal(0, 0.4, 150))
    texts = [f"Please {' and '.join(row)} these." for row in words]
    return matrix_of(random.random(chance.shape) < chance, topic=topic, length=length, text=texts)


def explained(**options):
    result = irt.explain(described(), **options)
    new = pd.DataFrame({"topic": ["law", "new"], "length": [5, 90], "text": ["Prove.", "Name."]})
    return [
        {"correlation": result.correlation, "beats chance": result.beats_chance},
        result.effects,
        result.terms,
        result.items,
        result.predict(new),
    ]


def favoured(**options):
    return irt.dif(tables.with_two_groups(simulate(80, 32, 9).matrix), "kind", "new", **options)


def ranked(kind, *arguments, **options):
    return irt.rank(example(kind), *arguments, **options)


CASES = {
    "2pl": partial(fitted, tables.quiz),
    "3pl": partial(fitted, lambda: simulate(60, 40, 22, floor=0.25).matrix, "3pl"),
    "4pl of a crowd": partial(fitted, tables.crowd, "4pl"),
    "rasch of scores": partial(fitted, lambda: scores(20, 30, 23).matrix, "rasch"),
    "scores in groups": partial(fitted, lambda: scores(20, 30, 24, group_spread=0.7).matrix),
    "grades": partial(fitted, lambda: grades(24, 20, 25).matrix, "graded"),
    "grades by mml": partial(fitted, lambda: grades(200, 6, 26).matrix, "graded", "mml"),
    "rasch by mml": partial(fitted, tables.crowd, "rasch", "mml"),
    "extremes": partial(fitted, with_extremes),
    "unconnected": partial(fitted, unconnected),
    "anchored": anchored,
    "validate grades": lambda: irt.validate(grades(16, 20, 27).matrix, folds=2),
    "simulate": lambda: irt.simulate(5, 30, seed=1).items,
    "rank uneven": lambda: irt.rank(uneven()),
    "rank extremes": lambda: irt.rank(with_extremes(), "ability"),
    "rank by several metrics": partial(ranked, "trials", ["pass^2", "accuracy", "pass@3"]),
    "rank by score": partial(ranked, "tests", "score"),
    "rank a suite by benchmark": partial(ranked, "skipped benchmark", by="benchmark"),
    "pairs by ability": lambda: irt.pairs(uneven(), "ability").set_index(["subject", "other"]),
    "pairs of a begun benchmark": lambda: irt.pairs(tables.suite()).set_index(["subject", "other"]),
    "explain": explained,
    "explain with text": partial(explained, text=True),
    "dif across topics": partial(favoured, across="topic"),
    "dif across a condition": partial(favoured, across="topic<1"),
    "printed uneven": lambda: printed(uneven(), "rank m", "validate m --folds 2 --model 2pl"),
    "printed explanation": lambda: printed(described(), "explain m --text"),
}
