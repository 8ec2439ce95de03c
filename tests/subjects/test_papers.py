"""Several metrics, the wide table, all pairs, figures for print and the methods."""

import re

import numpy as np
import pytest

import irt
from irt.present.methods import methods_of
from irt.present.study import Study
from tests.support import matrix_of, refused, with_trials
from tests.support.kinds import KINDS

ABILITY = np.linspace(-1.5, 1.5, 12)


def test_passing_all_of_k_trials():
    matrix = with_trials(np.array([[[1, 1, 1, 0], [1, 1, 1, 1], [1, 0, 0, 0]]]))
    found = irt.rank(matrix, ["pass^2", "pass^4", "pass^1", "accuracy"]).iloc[0]
    assert list(found[["pass^2", "pass^4", "pass^1"]]) == pytest.approx(
        [1.5 / 3, 1 / 3, found["accuracy"]]
    )
    with refused("most here is 4"):
        irt.rank(matrix, "pass^5")


def test_a_further_metric_is_as_it_is_alone():
    matrix = KINDS["groups"](ABILITY, 0)
    both, alone = (
        irt.rank(matrix, one, "topic").set_index("topic", append=True).sort_index()
        for one in (["accuracy", "group_accuracy"], "group_accuracy")
    )
    for name in ("lower", "upper", "rank_worst"):
        assert list(both[f"group_accuracy {name}"]) == list(alone[name])


def test_the_wide_table_marks_the_best_and_what_may_be(cli):
    passes = np.array([[1] * 40 + [0] * 40, [1] * 39 + [0] * 11 + [1] * 30, [0] * 80])
    matrix_of(passes, split=["a_1"] * 40 + ["b"] * 40).rename({"s0000": "100% *x*"}).save("m")
    options = "rank", "m", "--by", "split", "--wide", "--format"
    table = cli(*options, "json").table.set_index("subject")
    assert table.filter(like="mark").to_numpy().tolist() == [
        ["tied", "best"],
        ["best", ""],
        ["", ""],
    ]
    assert r"| 100% \*x\* | **100.0%** | 0.0% |" in cli(*options, "markdown").out
    latex = cli(*options, "latex").out
    assert r"s0001 & \underline{97.5\%} & \textbf{75.0\%} \\" in latex
    assert r"\multicolumn{1}{c}{a\_1}" in latex
    assert "no column" in cli(*options, "csv", "--show", "llm", status=2).err


def with_a_skipped_benchmark():
    suite = KINDS["mixed suite"](ABILITY, 0)
    rows = suite.responses
    is_skipped = rows["subject"].isin(["s03", "s08"]) & rows["item"].str.startswith("errors")
    return suite.where(trial=lambda _: ~is_skipped)


@pytest.mark.parametrize("kind", [*KINDS, "predicted", "ability"])
def test_pairs_agree_with_the_ranks_and_with_compare(kind):
    matrix = (
        with_a_skipped_benchmark()
        if kind == "predicted"
        else KINDS.get(kind, KINDS["trials"])(ABILITY, 0)
    )
    metric = "ability" if kind == "ability" else "accuracy"
    pairs, ranking = irt.pairs(matrix, metric), irt.rank(matrix, metric)
    apart = pairs[pairs["p_adjusted"] < 0.05]
    better, worse = (
        apart[side].value_counts().reindex(ranking.index, fill_value=0)
        for side in ("other", "subject")
    )
    assert (list(ranking["rank_best"]), list(ranking["rank_worst"])) == (
        list(1 + better),
        list(12 - worse),
    )
    if kind in KINDS:
        row, names = pairs.iloc[5], ["difference", "lower", "upper"]
        compared = irt.compare(matrix, row["other"], row["subject"]).table.iloc[0]
        assert list(row[names]) == pytest.approx(list(compared[names]))


def test_figures_for_print_are_narrow_and_keep_their_text(cli, tmp_path):
    KINDS["groups"](ABILITY, 0).save("m")
    cli("rank", "m", "--pairs", "--plot", "pairs.svg")
    cli("fit", "m", "--plots", ".", "--plot-format", "pdf")
    picture = (tmp_path / "pairs.svg").read_text()
    assert 'width="324pt"' in picture
    assert re.search("<text[^>]*>s11", picture)
    assert b"/Type3" not in (tmp_path / "curves.pdf").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_the_methods_say_what_was_done_and_cite_just_that(kind):
    paragraph, bibtex = methods_of(Study(KINDS[kind](ABILITY, 0)))
    for words, kinds in {
        "with a jackknife variance": ["groups"],
        "trials, up to": ["trials", "mixed suite"],
        "without a response": ["missing cells"],
        "mean over 2 benchmarks": ["mixed suite"],
        ", giving 12 subjects": ["revision", "mixed suite"],
    }.items():
        assert (words in paragraph) == (kind in kinds), words
    cited = re.findall(r"\((\w+)[^()]*, (\d{4})\)", paragraph)
    assert {name.lower() + year for name, year in cited} == set(re.findall(r"@\w+{(\w+),", bibtex))


def test_the_methods_follow_the_fit_that_was_given():
    matrix = irt.simulate(30, 20)
    paragraph = methods_of(Study(matrix, irt.fit(matrix, "rasch", "mml"))).paragraph
    assert "Rasch model (Rasch, 1960), fitted by marginal maximum likelihood" in paragraph
