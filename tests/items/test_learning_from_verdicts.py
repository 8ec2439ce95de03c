"""How verdicts and opinions change the audit's table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from irt.data.benchmark import Erratum
from irt.data.versions.verdicts import read_verdicts
from irt.items.audit.after_review import reviewed
from irt.items.audit.assessment import suspects_first
from tests.support import matrix_of

TOPICS = np.array(["law"] * 12 + ["art"] * 12 + ["maths"] * 4 + [None] * 2)
MATRIX = matrix_of(np.ones((1, 30)), topic=TOPICS)
ITEMS = MATRIX.items.index
NO_OPINIONS = pd.DataFrame({"judge": [], "flawed": []})


def first_table():
    random = np.random.default_rng(0)
    columns = {
        "suspicion": random.random(30),
        "solve_rate": np.append(np.nan, random.random(29)),
        "assessment": "hard",
        "findings": [["unsolved"]] * 30,
        "suggested_key": "B",
    }
    return pd.DataFrame(columns, ITEMS)


def verdicts_on(positions, verdict, **columns):
    frame = pd.DataFrame({"item": ITEMS[positions], "verdict": verdict, **columns})
    return read_verdicts(frame, ITEMS)


@pytest.mark.parametrize("n_flawed", [1, 9], ids=["mostly sound", "mostly flawed"])
def test_suspicion_moves_by_a_logistic_regression_of_the_verdicts(n_flawed):
    first = first_table()
    decided = [*range(0, 24, 2), 28]
    is_flawed = np.arange(13) < n_flawed
    said = np.random.default_rng(1).random((30, 2))
    said[20:, 0] = np.nan
    said[:8, 1] = np.nan
    said[25] = np.nan
    opinions = pd.concat(
        pd.DataFrame({"judge": judge, "flawed": said[:, k]}, ITEMS).dropna()
        for k, judge in enumerate("ab")
    )

    n_judges = np.maximum((~np.isnan(said)).sum(axis=1, keepdims=True), 1)
    features = np.nan_to_num(
        np.c_[first["solve_rate"], TOPICS == "law", TOPICS == "art", said / n_judges]
    )
    prior_mean = np.array([-3, 0, 0, 0, 1, 1])
    prior_sd = np.array([2, 1, 0.8, 0.8, 1, 1])

    def loss(coefficients):
        logits = coefficients[0] + 4 * first["suspicion"].to_numpy() + features @ coefficients[1:]
        misfit = np.logaddexp(0, logits[decided]) - is_flawed * logits[decided]
        return misfit.sum() + (((coefficients - prior_mean) / prior_sd) ** 2).sum() / 2

    effects = minimize(loss, prior_mean).x[1:]
    effects[-2:] = np.maximum(effects[-2:], 0)
    expected = first["suspicion"] + features @ effects / 4
    expected -= min(expected.min(), 0)
    expected.iloc[decided] = 0

    verdicts = verdicts_on(decided, np.where(is_flawed, "drop", "keep"))
    table = reviewed(first, MATRIX, verdicts, opinions)
    assert table["suspicion"][ITEMS].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-4)
    assert table["suspicion"][:17].is_monotonic_decreasing
    assert set(table.index[17:]) == set(ITEMS[decided])


def test_suspicion_is_raised_alike_until_none_is_negative():
    first = first_table().assign(suspicion=np.where(np.arange(30) < 6, 1.0, 0.0), solve_rate=0.0)
    table = reviewed(first, MATRIX, verdicts_on(list(range(6)), "keep"), NO_OPINIONS)
    suspicion = table["suspicion"][ITEMS]
    assert suspicion[6:12].tolist() == [0] * 6  # the rest of the topic that proved sound
    assert suspicion[12:].nunique() == 1
    assert suspicion.iloc[12] > 0.05


def test_an_item_is_a_suspect_from_a_mean_opinion_of_a_half():
    opinions = pd.DataFrame(
        {"judge": list("abab"), "flawed": [0.75, 0.25, 0.75, 0.24]}, ITEMS[[0, 0, 1, 1]]
    )
    table = reviewed(first_table(), MATRIX, read_verdicts(None, ITEMS), opinions).loc[ITEMS[:3]]
    assert table["assessment"].tolist() == ["suspect", "hard", "hard"]
    assert table["judge"][:2].tolist() == ["a, b", "a, b"]
    assert table["judged_flawed"].tolist() == pytest.approx([0.5, 0.495, np.nan], nan_ok=True)


def erratum(position, verdict, test=""):
    blank = dict.fromkeys(Erratum._fields, "")
    fields = {"revision": 1, "item": ITEMS[position], "verdict": verdict, "test": test}
    return Erratum(**(blank | fields))


@pytest.mark.parametrize(
    ("verdict", "test", "errata", "assessment"),
    [
        ("keep", "", [], "fine"),
        ("drop", "", [], "suspect"),
        ("drop", "", [erratum(0, "drop")], "suspect"),  # It is flawed while it is still there.
        ("drop", "", [erratum(0, "rekey")], "suspect"),
        ("drop", "", [erratum(0, "drop", test="3")], "suspect"),
        ("drop", "3", [erratum(0, "drop", test="3")], "fine"),
        ("drop", "3", [erratum(1, "drop", test="3")], "suspect"),
    ],
)
def test_a_flawed_item_is_a_suspect_until_a_revision_applies_its_verdict(
    verdict, test, errata, assessment
):
    matrix = replace(MATRIX, benchmark=replace(MATRIX.benchmark, errata=tuple(errata)))
    table = reviewed(first_table(), matrix, verdicts_on([0], verdict, test=test), NO_OPINIONS)
    decided = table.iloc[-1]
    assert (decided.name, decided["assessment"]) == (ITEMS[0], assessment)
    flags = ["unrevised"] if assessment == "suspect" else []
    assert (decided["suspicion"], decided["findings"]) == (0, flags)
    assert table["suggested_key"].count() == 29
    assert table["verdict"].count() == 1


def test_suspects_come_before_hard_items_and_those_before_the_rest():
    audited = pd.DataFrame({"assessment": ["fine", "hard", "suspect", "fine", "hard", "suspect"]})
    assert list(suspects_first(audited).index) == [2, 5, 1, 4, 0, 3]
