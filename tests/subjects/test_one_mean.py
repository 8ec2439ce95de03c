"""A subject has one figure, wherever it is shown."""

import io

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import simulate
from tests.support.kinds import KINDS


@pytest.fixture(scope="module")
def revised_suite():
    """One subject skipped the hard benchmark, so its mean over what it ran flatters it."""
    random = np.random.default_rng(0)
    ability = np.linspace(-2, 2, 12)[:, None]
    ids = [f"m{k:02}" for k in range(12)]
    parts = []
    for name, level in (("easy", -2), ("middling", 0), ("hard", 2)):
        passes = random.logistic(size=(12, 60)) < ability - level - random.normal(size=60)
        wide = pd.DataFrame(passes * 1, ids, [f"q{k}" for k in range(60)])
        wide = wide.drop("m04") if name == "hard" else wide
        parts.append(irt.ResponseMatrix.from_wide(wide).with_facts(name=name))
    verdicts = pd.DataFrame({"item": ["easy/q1"], "verdict": "drop"})
    return irt.revise(irt.merge(parts, suite=True), verdicts)


def card_of(matrix, folder):
    irt.publish(matrix, "owner/name", dry_run=folder)
    return (folder / "README.md").read_text()


def test_the_card_of_a_revised_suite_gives_a_subject_one_figure_and_rank(revised_suite, tmp_path):
    ranked = irt.rank(revised_suite).loc["m04"]
    assert ranked["accuracy"] < ranked[["easy", "middling"]].mean() - 0.1
    rows = card_of(revised_suite, tmp_path / "card").splitlines()
    [move] = [row.strip("| ").split(" | ") for row in rows if row.startswith("| m04 |")]
    assert move[2] == f"{ranked['accuracy']:.1%}"
    assert move[4] == str(ranked["rank"])
    assert any("m04 did not run every item" in row for row in rows)


def test_the_moves_of_a_selection_are_said_to_be_biased(revised_suite, tmp_path):
    warning = "These results were used to choose the items"
    assert warning in card_of(irt.select(simulate(12, 60).matrix, 20), tmp_path / "selected")
    assert warning not in card_of(revised_suite, tmp_path / "revised")


def test_a_card_leaves_out_moves_that_a_later_change_has_outdated(revised_suite, tmp_path):
    narrowed = revised_suite.where(benchmark=["easy", "middling"])
    assert "Before and after" not in card_of(narrowed, tmp_path / "card")


@pytest.mark.parametrize("kind", KINDS)
def test_a_ranking_is_drawn_from_its_columns_alone(kind):
    matrix = KINDS[kind](np.linspace(-1, 1, 6), 0)
    names = matrix.subjects.assign(name=[f"Model {id_}" for id_ in matrix.subjects.index])
    ranking = irt.rank(matrix.with_columns(subjects=names), "accuracy")
    ax = irt.plot_ranking(pd.read_csv(io.StringIO(ranking.to_csv()), index_col="subject"))
    figures = ranking.get("mean_score", ranking["accuracy"])
    assert list(ax.lines[0].get_xdata()) == pytest.approx(list(figures))
    labels = [label.get_text().lstrip("†*") for label in ax.get_yticklabels()]
    assert labels == [f"Model {id_}" for id_ in ranking.index]


def test_plots_give_scores_in_their_own_units_and_direction():
    errors = pd.DataFrame([[1, 2, 3], [5, 6, 7]], ["a", "b"], ["x", "y", "z"])
    matrix = irt.ResponseMatrix.from_wide(errors, max_score=10, lower_is_better=True)
    ax = irt.plot_ranking(irt.rank(matrix))
    assert list(ax.lines[0].get_xdata()) == [2, 6]
    assert ax.get_xlabel() == "mean score (lower is better), with 95% interval"
    assert [text.get_text() for text in irt.plot_pairs(irt.pairs(matrix)).texts] == ["-4.00"]


@pytest.mark.parametrize(("passed", "failed"), [("success", "failure"), ("Solved", "✗")])
def test_labels_take_the_words_that_results_do(passed, failed):
    matrix = simulate(3, 30).matrix
    labels = matrix.responses[["subject", "item"]].assign(label=np.resize([1, 1, 0], 90))
    in_words = labels.assign(label=labels["label"].map({1: passed, 0: failed}))
    assert list(irt.rank(matrix, labels=in_words)["accuracy"]) == pytest.approx([2 / 3] * 3)
