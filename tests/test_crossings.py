"""What must hold wherever two features meet."""

import io
import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import irt
from irt.data.scales import SHARES
from tests.support.kinds import (
    ANALYSES,
    COMMANDS,
    EVERY_KIND,
    benchmark,
    benchmarks_of_suite,
    true_accuracy,
)

ABILITY = np.linspace(-1.5, 1.5, 12)
each_kind = pytest.mark.parametrize("kind", EVERY_KIND)
each_analysis = pytest.mark.parametrize("analysis", ANALYSES)


@cache
def example(kind):
    return EVERY_KIND[kind](ABILITY, 0)


@cache
def result(kind, analysis):
    return ANALYSES[analysis](example(kind))


def assert_same_figures(found, expected, tolerance=1e-4):
    """The same rows, and the same numbers in every column of `expected` that is in shares."""
    figures = expected.select_dtypes(["number", "bool"]).filter(regex="^(?!mean_score|score_)")
    assert figures.size
    assert sorted(map(str, found.index)) == sorted(map(str, figures.index))
    found, figures = (
        one.sort_index(kind="stable").astype(float) for one in (found[figures.columns], figures)
    )
    pd.testing.assert_frame_equal(found, figures, atol=tolerance, check_index_type=False)


def without_prefix(table, name):
    return table.rename(
        index=lambda label: label.removeprefix(f"{name}/") if isinstance(label, str) else label
    )


@each_kind
def test_saving_and_loading_changes_nothing(kind, tmp_path):
    example(kind).save(tmp_path / "m")
    loaded = irt.read(tmp_path / "m")
    assert str(loaded.benchmark.scale) == str(example(kind).benchmark.scale)
    assert loaded.benchmark.history == example(kind).benchmark.history
    for name, analyse in ANALYSES.items():
        pd.testing.assert_frame_equal(analyse(loaded), result(kind, name), obj=name)


@each_kind
def test_a_saved_fit_does_as_a_new_one(kind, tmp_path):
    irt.fit(example(kind)).save(tmp_path / "fit")
    fit = irt.Fit.load(tmp_path / "fit")
    for name in ("rank", "audit", "audit summary", "similar", "dif", "split ability"):
        assert_same_figures(ANALYSES[name](example(kind), fit=fit), result(kind, name), 1e-3)


@pytest.mark.parametrize("kind", ["scores", "groups", "lower is better", "revision", "tests"])
def test_a_suite_of_one_is_its_benchmark(kind):
    other = benchmark(ABILITY, 0, "other")
    one = irt.merge(example(kind), other, suite=True).where(benchmark="quiz")
    for name, analyse in ANALYSES.items():
        assert_same_figures(without_prefix(analyse(one), "quiz"), result(kind, name))


@pytest.mark.parametrize("alone", benchmarks_of_suite(ABILITY, 0), ids=lambda m: m.benchmark.name)
def test_a_benchmark_inside_a_suite_is_itself_alone(alone):
    name, suite = alone.benchmark.name, example("mixed suite")

    def inside(analysis):
        table = result("mixed suite", analysis)
        return without_prefix(table[table.index.str.startswith(f"{name}/")], name)

    ranking = irt.rank(suite, by="benchmark").query("benchmark == @name")
    assert_same_figures(ranking, irt.rank(alone).drop(columns="ability"))
    figures = ["baseline", "candidate", "difference", "lower", "upper", "n_items"]
    rows = (irt.compare(one, "s09", "s01").table for one in (suite, alone))
    assert list(next(rows).loc[name, figures]) == pytest.approx(list(next(rows).iloc[0][figures]))
    assert_same_figures(inside("fit items"), irt.fit(alone).items[["infit", "outfit"]])
    assert_same_figures(inside("audit"), irt.audit(alone))
    assert_same_figures(inside("audit summary"), irt.audit_summary(alone))
    assert_same_figures(inside("dif"), ANALYSES["dif"](alone))


@each_analysis
def test_zeros_and_ones_given_as_scores_are_passes_and_failures(analysis):
    plain = example("pass or fail")
    scored = replace(
        plain,
        responses=plain.responses.astype({"response": float}),
        benchmark=replace(plain.benchmark, scale=SHARES),
    )
    assert_same_figures(ANALYSES[analysis](scored), result("pass or fail", analysis))


@pytest.mark.parametrize("kind", ["pass or fail", "scores"])
def test_a_reversed_scale_is_the_plain_one(kind):
    reversed_ = EVERY_KIND[kind](ABILITY, 0, lower_is_better=True)
    for name, analyse in ANALYSES.items():
        assert_same_figures(analyse(reversed_), result(kind, name))


@each_kind
def test_intervals_cover(kind):
    levels, differences = [], []
    truth = true_accuracy(ABILITY, kind)
    for seed in range(15):
        matrix = EVERY_KIND[kind](ABILITY, seed)
        ranking = irt.rank(matrix).sort_index()
        levels.extend((ranking["lower"] <= truth) & (truth <= ranking["upper"]))
        for k in (0, 4, 8):
            row = irt.compare(matrix, f"s{k:02}", f"s{k + 3:02}").table.iloc[0]
            differences.append(row["lower"] <= truth[k + 3] - truth[k] <= row["upper"])
    assert np.mean(levels) >= 0.9
    assert np.mean(differences) >= 0.88


@each_kind
def test_tests_keep_their_level_where_there_is_nothing_to_find(kind):
    """Every subject is as good as its neighbour, and no item favours a scaffold."""
    alarms = {"gate": [], "ranks": [], "dif": [], "copies": [], "patterns": []}
    for seed in range(8):
        matrix = EVERY_KIND[kind](ABILITY[::2].repeat(2), seed)
        fit = irt.fit(matrix)
        for k in (0, 4, 8):
            pair = f"s{k:02}", f"s{k + 1:02}"
            alarms["gate"].append(
                not irt.compare(matrix, *pair, by="topic", max_drop=0, allow_missing=True)
            )
            alarms["ranks"].append(irt.rank(matrix.where(subject=pair))["rank_best"].max() > 1)
        alarms["dif"].append(ANALYSES["dif"](matrix, fit=fit)["flagged"].any())
        checks = irt.audit_summary(matrix, fit=fit)["ok"]
        for name in ("copies", "patterns"):
            alarms[name].extend(~checks.filter(regex=f"{name}$"))
    assert {
        name: np.mean(raised) for name, raised in alarms.items() if np.mean(raised) > 0.15
    } == {}


@each_kind
def test_every_command_prints_every_format(kind, cli):
    example(kind).save("m")
    for name, *options in COMMANDS:
        out = {
            form: cli(name, "m", *options, "--format", form).out
            for form in ("table", "markdown", "latex", "csv", "json")
        }
        assert len(pd.read_csv(io.StringIO(out["csv"]))) == len(json.loads(out["json"])) > 0
        for form in ("table", "markdown", "latex"):
            assert out[form].strip()
            assert not {"nan", "nan%", "None", "<NA>"} & set(out[form].split()), (name, form)


@each_kind
def test_what_is_shared_keeps_protected_text_back(kind, tmp_path):
    matrix = example(kind)
    irt.publish(matrix, "owner/name", dry_run=tmp_path / "hub")
    page = irt.report(matrix, tmp_path / "report.html").read_text()
    published = irt.read(tmp_path / "hub")
    assert_same_figures(irt.rank(published), result(kind, "rank"))
    assert ("text" in published.items) == ("private riddle" in page) == (kind != "protected")
    assert len(published.tests) == len(matrix.tests)
    # Only tests tell why attempts fail, and protection leaves no topic to explain by.
    unmade = "".join(re.findall(r'<details class="unmade">.*?</details>', page, re.DOTALL))
    assert unmade.count("<p>") == (kind != "tests") + (kind == "protected")
