"""Running less: selections with a target or a balance, and banks of groups and of suites."""

from functools import partial

import numpy as np
import pandas as pd

import irt
from tests.golden.audits import quiz
from tests.golden.commands import printed
from tests.support import simulate
from tests.support.scores import scores


def plain(n_subjects=40):
    matrix = simulate(n_subjects, 120, 13).matrix
    tiers = np.repeat(["easy", "medium", "hard"], [60, 45, 15])
    return matrix.with_columns(items=pd.DataFrame({"tier": tiers}, matrix.items.index))


def in_groups():
    return simulate(30, 90, 14, group_spread=0.7).matrix


def essays():
    return scores(30, 50, 16).matrix


def suite(quiz_of=simulate):
    parts = {"quiz": quiz_of(30, 60, 15).matrix, "essays": scores(30, 40, 15).matrix}
    return irt.merge([part.with_facts(name=name) for name, part in parts.items()], suite=True)


def selected(make_matrix, n, **options):
    return {"items": irt.select(make_matrix(), n, **options).items.index}


def without_intervals(placed):
    """On passes and failures, rounding decides among tied items in the trial that sets them."""
    return placed.drop(columns=placed.filter(regex="lower|upper|rank_").columns)


def banked(make_matrix, n, **options):
    """Calibrate on all but five subjects, and place those from the form."""
    matrix = make_matrix()
    ids = matrix.subjects.index
    bank = irt.shorten(matrix.where(subject=ids[5:]), n, **options)
    placed = bank.score(matrix.where(subject=ids[:5], item=bank.form)).sort_index()
    result = [
        {"form": sorted(bank.form)},
        bank.items[["difficulty", "discrimination"]],
        bank.subjects[["accuracy", "ability"]],
    ]
    if matrix.responses["response"].isin([0, 1]).all():
        return [*result, without_intervals(placed)]
    errors = ("error", "random_error", "stronger_error", "stronger_random_error")
    return [*result, placed, {name: getattr(bank, name) for name in errors}]


def doubtful_scores():
    """Subjects with only the best score, the worst, or the hard items, and one with three items."""
    bank = irt.shorten(essays(), 30)
    difficulty = bank.items.loc[list(bank.form), "difficulty"].sort_index()
    rows = {"all": 1.0, "none": 0.0, "odd": 1.0 * (difficulty > difficulty.median())}
    wide = pd.DataFrame(rows | {"brief": pd.Series([0.9, 0.2, 0.6], difficulty.index[:3])})
    return bank.score(irt.ResponseMatrix.from_wide(wide.T))


def adaptive(make_matrix):
    """Run the items that the bank proposes for one subject, three at a time."""
    matrix = make_matrix()
    bank = irt.shorten(matrix)
    results = matrix.wide().iloc[0]
    so_far = {}
    for _ in range(4):
        so_far |= results[bank.propose(so_far, 3)].to_dict()
    return {"items": list(so_far)}


CASES = {
    "select": partial(selected, plain, 30),
    "select hard items": partial(selected, plain, 30, target=0.6),
    "select easy items": partial(selected, plain, 30, target=0.93),
    "select out of reach": partial(selected, plain, 60, target=0.1),
    "select in balance": partial(selected, plain, 24, balance="tier", target=0.7),
    "select with a tier too small": partial(selected, plain, 75, balance="tier"),
    "select groups": partial(selected, in_groups, 31, include=["q0004"]),
    "select without suspects": partial(selected, quiz, 30, include=["q0052", "q0003"]),
    "select of a suite": partial(selected, suite, 30),
    "select on five subjects": partial(selected, partial(plain, 5), 20),
    "bank": partial(banked, plain, 20),
    "bank in balance": partial(banked, plain, 16, balance_tiers=True, avoid=["q0010", "q0011"]),
    "bank of groups": partial(banked, in_groups, 18, whole_groups=True),
    "bank of scores": partial(banked, essays, 10),
    "bank of scores in groups": partial(
        banked, lambda: scores(30, 60, 17, group_spread=0.6).matrix, 12, whole_groups=True
    ),
    "bank of a suite": partial(banked, partial(suite, scores), 20, weight={"quiz": 2}),
    "doubtful scores": doubtful_scores,
    "adaptive": partial(adaptive, plain),
    "adaptive in groups": partial(adaptive, in_groups),
    "printed selection": lambda: printed(plain(), "select m -n 30 --target 0.6 -o next"),
    "printed bank": lambda: printed(essays(), "shorten m -n 10 -o bank", "score bank m"),
}
