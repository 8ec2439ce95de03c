"""Graders that give false passes and false failures, corrected by trusted labels."""

from functools import partial

import numpy as np

import irt
from tests.golden.commands import printed
from tests.support import matrix_of, simulate

# For each subject, the chance that a true failure is passed, and that a true pass is failed.
KINDNESS = np.array([0.4, 0.2, 0.0, 0.0, 0.1])
HARSHNESS = np.array([0.0, 0.05, 0.3, 0.0, 0.15])


def graded(in_groups=False):
    """Return the matrix as it was graded, and every response with its true `label`."""
    truth = simulate(5, 150, 11).matrix.wide().to_numpy()
    slip = np.where(truth == 1, HARSHNESS[:, None], KINDNESS[:, None])
    values = np.where(np.random.default_rng(11).random(truth.shape) < slip, 1 - truth, truth)
    columns = {"topic": np.resize(["law", "maths"], 150)}
    if in_groups:
        columns["group"] = np.arange(150) // 5
    matrix = matrix_of(values, **columns)
    rows = matrix.responses.astype({"subject": str, "item": str})
    rows = rows.sort_values(["subject", "item"], ignore_index=True)
    return matrix, rows.assign(label=truth.ravel().astype(int))


def labelled(which="index % 3 == 0", in_groups=False):
    matrix, rows = graded(in_groups)
    return matrix, rows.query(which)[["subject", "item", "label"]]


def ranked(*arguments, **options):
    matrix, labels = labelled(*arguments)
    return irt.rank(matrix, labels=labels, **options)


def paired(*arguments):
    matrix, labels = labelled(*arguments)
    return irt.pairs(matrix, labels=labels)


def compared(*arguments, **options):
    matrix, labels = labelled(*arguments)
    result = irt.compare(matrix, "s0001", "s0000", labels=labels, **options)
    return [result.table.drop(columns=["newly_failed", "newly_solved"]), result.conclusion]


def sheet(which=None, **options):
    matrix, labels = labelled(which) if which else (graded()[0], None)
    return irt.label_sheet(matrix, labels=labels, **options).set_index(["subject", "item"])


def as_printed():
    matrix, labels = labelled()
    return printed(
        matrix,
        "rank m --labels labels.csv",
        "compare m s0001 s0000 --labels labels.csv --max-drop 0.02",
        "label m --margin 0.08 --labels labels.csv -o more.csv",
        labels=labels,
    )


CASES = {
    "a third labelled": ranked,
    "by topic": partial(ranked, by="topic"),
    "in groups": partial(ranked, "index % 3 == 0", True),
    "a few labels": partial(ranked, "index % 25 == 0"),
    "all labelled": partial(ranked, "index >= 0"),
    "only failures labelled": partial(ranked, "response == 0 and index % 2 == 0"),
    "only passes labelled": partial(ranked, "response == 1 and index % 2 == 0"),
    "a subject without labels": partial(ranked, "index % 3 == 0 and subject != 's0002'"),
    "pairs": paired,
    "pairs with other items labelled": partial(paired, "index % 4 == 0"),
    "pairs in groups": partial(paired, "index % 3 == 0", True),
    "gate": partial(compared, by="topic", max_drop=0.02),
    "gate with only failures labelled": partial(compared, "response == 0", max_drop=0.02),
    "sheet for a margin": partial(sheet, margin=0.1),
    "sheet for a margin, with labels": partial(sheet, "index % 6 == 0", margin=0.05),
    "sheet after the failures": partial(sheet, "response == 0 and index % 5 == 0", n=20),
    "printed": as_printed,
}
