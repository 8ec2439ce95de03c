"""Audits of benchmarks with faults planted in them, and what reviewers and judges then say."""

import tempfile
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit

import irt
from tests.golden.commands import printed
from tests.golden.pins import Whole
from tests.support import frame, matrix_of, simulate, with_trials
from tests.support.scores import scores


@cache
def quiz(options="BCD"):
    """Tiers, wrong keys, an inverted item, misplaced items, duplicates and a copied subject."""
    random = np.random.default_rng(5)
    ability = np.linspace(-2, 2, 28)
    difficulty = np.linspace(-3.5, 2.5, 90)
    difficulty[[10, 80]] = [3, -5]
    chance = expit(1.5 * (ability[:, None] - difficulty))
    chance[:, 40] = expit(-3 * ability)
    chance[:, [3, 70, 73, 76]] = 0
    wrong = random.choice(list(options), chance.shape)
    answers = np.where(random.random(chance.shape) < chance, "A", wrong)
    answers[20] = answers[21]
    ids = frame(chance)
    items = pd.DataFrame({"key": "A", "topic": np.resize(["law", "art", "code"], 90)}, ids.columns)
    items["tier"] = np.repeat(["easy", "medium", "hard"], 30)
    items["text"] = [f"Question {number}" for number in range(90)]
    items.loc[["q0031", "q0052", "q0053"], "text"] = "Question  30"
    items.loc[["q0001", "q0004", "q0007", "q0013", "q0016", "q0019", "q0034"], "key"] = "D"
    rows = pd.DataFrame(answers, ids.index, ids.columns).rename_axis(index="subject")
    rows = rows.reset_index().melt("subject", var_name="item", value_name="answer")
    rows["response"] = rows["answer"] == rows["item"].map(items["key"])
    with warnings.catch_warnings(action="ignore", category=irt.Notice):
        return irt.ResponseMatrix.from_long(rows, items)


@cache
def programs():
    """Eight tests an item. Nobody passes the last test of the first four, each for its reason.

    On the first all give a wrong answer, on the second all run out of time, and on the third some
    do. The fourth has two such tests, and the fifth has three, which is too many to be faulty.
    """
    random = np.random.default_rng(6)
    chance = expit(np.linspace(1, 4, 12)[:, None] - np.linspace(-1, 2, 30))
    passed = random.random((12, 30, 8)) < chance[..., None]
    passed[:, :5, 7] = False
    passed[:, 3:5, 6] = False
    passed[:, 4, 5] = False
    subject, item, test = np.indices(passed.shape).reshape(3, -1)
    is_slow = (item == 1) | ((item == 2) & (subject % 2 == 0)) | (item % 7 == 6)
    ids = frame(chance)
    rows = pd.DataFrame({"subject": ids.index[subject], "item": ids.columns[item]})
    rows["test"] = test + 1
    rows["response"] = passed.ravel().astype(int)
    rows["reason"] = np.where(is_slow, "time-out", "wrong answer")
    rows["output"] = np.where(subject % 3 == 0, "41", "42")
    rows.loc[passed.ravel(), ["reason", "output"]] = None
    return read_by_test(rows)


def read_by_test(rows):
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore", category=irt.Notice),
    ):
        rows.to_parquet(f"{folder}/tests.parquet")
        return irt.read_table(f"{folder}/tests.parquet", test_column="test")


def with_statuses():
    """Programs that fail in every way, on problems of which two allow several outputs."""
    rows = simulate(12, 40, 12).matrix.responses
    statuses = np.resize(["wrong answer", "runtime error", "compile error"], len(rows))
    rows = rows.assign(status=np.where(rows["response"] == 1, "passed", statuses))
    texts = [f"Solve problem {number}." for number in range(40)]
    texts[3] = "If there are several answers, print any of them."
    texts[6] = "Output the pairs in any order."
    items = pd.DataFrame({"text": texts}, frame(np.zeros((1, 40))).columns)
    return irt.ResponseMatrix.from_long(rows, items)


def flaky():
    chance = expit(4 * (np.linspace(-2, 2, 20)[:, None] - np.linspace(-2, 2, 40)))
    chance[:, [5, 20]] = 0.5
    return with_trials(np.random.default_rng(7).random((20, 40, 5)) < chance[..., None])


def shifted(shift, n_subjects=16, **columns):
    chance = expit(shift + np.linspace(-1, 1, n_subjects)[:, None] - np.linspace(-3, 3, 60))
    return matrix_of(np.random.default_rng(8).random(chance.shape) < chance, **columns)


def with_a_leak():
    """One subject passes the hard items and fails the easy ones."""
    values = shifted(0).wide().to_numpy(copy=True)
    values[8] = np.arange(60) >= 30
    return matrix_of(values)


def audited(matrix, **options):
    """Return every item in digest, each flagged one in words, and the checks of the whole."""
    items = irt.audit(matrix, **options)
    is_flagged = items["findings"].map(lambda flags: bool(set(flags) - {"trivial", "outgrown"}))
    flagged = items.loc[is_flagged, ["suspicion", "assessment", "reason"]].sort_index()
    return [items, Whole(flagged), irt.audit_summary(matrix, audited=items)]


VERDICTS = pd.DataFrame(
    {
        "item": ["q0001", "q0004", "q0003", "q0070", "q0086", "q0089"],
        "verdict": ["rekey", "rekey", "drop", "keep", "keep", "keep"],
        "new_key": ["A", "A", None, None, None, None],
    }
)
OPINIONS = pd.DataFrame(
    {
        "item": ["q0001", "q0070", "q0007", "q0050", "q0001", "q0086", "q0050", "q0060"],
        "judge": ["wise"] * 4 + ["rash"] * 4,
        "flawed": [0.9, 0.1, 0.8, 0.3, 0.2, 0.9, 0.7, 0.45],
    }
)
REFERENCES = pd.DataFrame(
    {"verdict": ["all fail", "no tests", "passes", "passes"], "n_rejected": [2, 0, 1, 0]},
    ["q0000", "q0001", "q0003", "q0004"],
)


def reviewed(**tables):
    by_item = {name: table.set_index("item") for name, table in tables.items()}
    items = irt.audit(quiz(), **by_item)
    return [items, items.drop(columns="reason").head(8)]


def revised():
    matrix = irt.revise(quiz(), VERDICTS)
    return [irt.rank(matrix), irt.audit(matrix), matrix.errata[["verdict", "new_key"]]]


def as_printed():
    command = "audit m --verdicts verdicts.csv --opinions opinions.csv"
    return printed(quiz(), command, "similar m", "sample m", verdicts=VERDICTS, opinions=OPINIONS)


TIERS = np.repeat(["easy", "medium", "hard"], 20)

CASES = {
    "multiple choice": lambda: audited(quiz()),
    "open answers": lambda: audited(quiz(("D", *map(str, range(12))))),
    "tests and time-outs": lambda: audited(programs()),
    "statuses and references": lambda: audited(with_statuses(), references=REFERENCES),
    "flaky": lambda: audited(flaky()),
    "saturated": lambda: audited(shifted(4.5)),
    "simply hard": lambda: audited(shifted(-4)),
    "five subjects": lambda: audited(shifted(0, 5)),
    "one subject": lambda: audited(shifted(0, 1)),
    "tiers inverted": lambda: audited(shifted(0, tier=TIERS[::-1])),
    "tiers within noise": lambda: audited(shifted(0, tier=np.resize(TIERS[::-20], 60))),
    "a leak": lambda: audited(with_a_leak()),
    "scores": lambda: audited(scores(16, 40, 3, on_bounds=0.3).matrix),
    "verdicts": partial(reviewed, verdicts=VERDICTS),
    "opinions": partial(reviewed, opinions=OPINIONS),
    "verdicts and opinions": partial(reviewed, verdicts=VERDICTS, opinions=OPINIONS),
    "revised": revised,
    "causes of failure": lambda: printed(programs(), "compare m s0011 s0000"),
    "printed": as_printed,
}
