"""Suites: merging, ranking, comparing and sharing; frontiers; and tables for a paper."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from irt.present.latex import escape
from irt.stats.factor import OneFactor
from tests.support import assert_same, contents, frame, long, matrix_of, noticed, refused, simulate
from tests.support.kinds import benchmark
from tests.support.scores import grades

SECRET = "Keep this wording private"


def wides(sizes=(400, 60, 120, 200), n_subjects=40, seed=0, effect=0.3):
    """Simulated benchmarks, from easy to hard."""
    random = np.random.default_rng(seed)
    ability = random.normal(size=(n_subjects, 1))
    return {
        f"b{k}": frame(
            random.random((n_subjects, n))
            < expit(
                1.3
                * (ability + random.normal(0, effect, ability.shape) - random.normal(k - 1.5, 1, n))
            )
        )
        for k, n in enumerate(sizes)
    }


def suite_of(tables):
    return irt.merge(
        [irt.ResponseMatrix.from_wide(t).with_facts(name=name) for name, t in tables.items()],
        suite=True,
    )


def means(tables):
    return pd.DataFrame({name: table.mean(axis=1) for name, table in tables.items()})


@pytest.fixture(scope="module")
def mixed():
    """One protected benchmark, one open, and one of grades."""
    passes = simulate(12, 60).matrix.wide().to_numpy()
    closed = matrix_of(passes, text=SECRET, group=np.arange(60) // 3, tier=["2", "1"] * 30)
    open_ = matrix_of(
        passes[:, :30],
        text=[f"Open question {k}" for k in range(30)],
        group=np.arange(30) // 2,
        tier=["hard", "easy"] * 15,
    )
    return irt.merge(
        closed.with_facts(name="closed", licence="other", protected=True, credit="By some."),
        open_.with_facts(name="open", licence="mit"),
        grades(12, 40).matrix.with_facts(name="judged"),
        suite=True,
    )


def test_each_benchmark_keeps_its_identity(mixed, tmp_path):
    mixed.save(tmp_path / "suite")
    assert_same(loaded := irt.read(tmp_path / "suite"), mixed)
    assert loaded.benchmark == mixed.benchmark
    assert loaded.items.loc["open/q0003", ["benchmark", "group"]].tolist() == ["open", "open/1"]
    open_, judged = (loaded.where(benchmark=name).benchmark for name in ("open", "judged"))
    assert (open_.tier_order, open_.protected, open_.scale.has_scores) == (
        ("easy", "hard"),
        False,
        False,
    )
    assert str(judged.scale) == "scores from 1 to 5"


def test_only_the_protected_benchmarks_text_is_withheld(mixed, cli, tmp_path):
    mixed.save(tmp_path / "suite")
    cli("publish", "suite", "owner/name", "--dry-run", "out/hub")
    cli("report", "suite", "-o", "out/report.html")
    cli("export", "suite", "--to", "csv", "-o", "out/long.csv")
    irt.publish(irt.shorten(mixed, 12), "owner/bank", dry_run=tmp_path / "out/bank")
    files = contents(tmp_path / "out")
    assert not any(SECRET.encode() in content for content in files.values())
    assert all(b"Open question" in files[name] for name in ("report.html", "long.csv"))
    for table in (
        irt.read(tmp_path / "out/hub").items,
        irt.ItemBank.load(tmp_path / "out/bank").items,
    ):
        assert table["text"].groupby(table["benchmark"]).count().to_dict() == {
            "closed": 0,
            "judged": 0,
            "open": 30,
        }
    assert (
        b"| closed | 60 | 12 | passes and failures | other; the text is protected | By some. |"
        in files["hub/README.md"]
    )


def test_results_and_benchmarks_join_later():
    tables = wides()
    early = suite_of({"b0": tables["b0"][:30], "b1": tables["b1"]})
    late = irt.ResponseMatrix.from_wide(tables["b0"][30:35]).with_facts(name="b0")
    by_suite_ids = irt.ResponseMatrix.from_wide(tables["b0"][35:].add_prefix("b0/"))
    grown = irt.merge(
        early, late, by_suite_ids, suite_of({name: tables[name] for name in ("b2", "b3")})
    )
    assert_same(grown, suite_of(tables))


def test_files_name_benchmarks_and_near_ids_can_be_joined(cli, tmp_path):
    for folder, model in (("maths", "GPT-4o"), ("code", "openai/gpt_4o-2024-08-06")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "run.csv").write_text(f"model,item,correct\n{model},0,1\nb,0,0\n")
    command = "merge", "maths/run.csv", "code/run.csv", "--suite", "-o", "suite"
    assert "GPT-4o / openai/gpt_4o-2024-08-06" in cli(*command).err
    assert "two ids" not in cli(*command, "--rename", "openai/gpt_4o-2024-08-06=GPT-4o").err
    assert irt.read(tmp_path / "suite").wide().loc["GPT-4o"].to_dict() == {
        "code/0": 1,
        "maths/0": 1,
    }


def test_an_agent_is_not_taken_for_its_bare_model(cli):
    long(("gpt-4o", "0", 1), ("b", "0", 0)).save("maths")
    agents = long(("react_gpt4o", "0", 1), ("b", "0", 0))
    agents.save("unmarked")
    scaffolds = pd.DataFrame({"scaffold": ["react", None]}, ["react_gpt4o", "b"])
    agents.with_columns(subjects=scaffolds).save("marked")
    assert "two ids" in cli("merge", "maths", "unmarked", "--suite", "-o", "one").err
    assert "two ids" not in cli("merge", "maths", "marked", "--suite", "-o", "two").err


def test_benchmarks_count_alike_unless_weighted():
    suite, own = suite_of(wides()), means(wides())
    ranking = irt.rank(suite).sort_index()
    assert ranking["accuracy"].tolist() == pytest.approx(own.mean(axis=1))
    assert ranking[list(own)].to_numpy() == pytest.approx(own.to_numpy())
    weighted = irt.rank(suite, weight={"b0": 2, "b3": 0}).sort_index()
    assert weighted["accuracy"].tolist() == pytest.approx(own @ [0.5, 0.25, 0.25, 0])
    with refused('Cannot give "b9" a weight, since the suite has no such'):
        irt.rank(suite, weight={"b9": 1})


def test_skipping_the_hard_benchmark_does_not_pay():
    found = []
    for seed in range(6):
        tables = wides(seed=seed)
        truth = means(tables).mean(axis=1)[::2]
        whole = irt.rank(suite_of(tables)).loc[truth.index]
        rows = irt.rank(suite_of(tables | {"b3": tables["b3"].drop(truth.index)})).loc[truth.index]
        assert rows["predicted"].tolist() == [["b3"]] * 20
        assert (rows["upper"] - rows["lower"] > whole["upper"] - whole["lower"]).mean() > 0.9
        found.append(rows.assign(truth=truth))
    rows = pd.concat(found)
    assert abs((rows["accuracy"] - rows["truth"]).mean()) < 0.005
    assert rows["truth"].between(rows["lower"], rows["upper"]).mean() > 0.93


def test_a_partial_run_is_completed_and_a_thin_one_is_not_placed():
    tables = wides(sizes=[200] * 5)
    whole, easy = tables["b2"].loc["s0001"].mean(), tables["b2"].mean().nlargest(80).index
    tables["b2"].loc["s0001", ~tables["b2"].columns.isin(easy)] = np.nan
    tables |= {name: tables[name].drop("s0000") for name in list(tables)[1:]}
    with noticed("under a quarter of the suite: s0000"):
        ranking = irt.rank(suite_of(tables))
    assert ranking.loc["s0000", ["rank", "accuracy"]].isna().all()
    assert ranking.loc["s0001", ["n_predicted", "predicted"]].tolist() == [0, ["b2"]]
    assert ranking.loc["s0001", "b2"] == pytest.approx(whole, abs=0.07)


def test_benchmarks_that_share_no_subject_give_no_overall_figure(tmp_path):
    tables = wides(sizes=(30, 30), n_subjects=10)
    suite = suite_of({"b0": tables["b0"][:5], "b1": tables["b1"][5:]})
    with noticed("3 or more subjects must tie"):
        assert irt.rank(suite)["accuracy"].isna().all()
    irt.publish(suite, "owner/name", dry_run=tmp_path / "out")
    card = (tmp_path / "out/README.md").read_text()
    assert "- 5 models ran the 30 items of b0. " in card
    assert "- 5 models ran the 30 items of b1. " in card


def test_who_is_unusually_strong_where():
    tables = wides(sizes=[200] * 5)
    weak = means(tables).mean(axis=1).idxmin()
    assert not any(
        "others suggest" in text for text in irt.rank(suite_of(tables)).attrs["findings"]
    )
    tables["b2"].loc[weak] = 1.0 * (tables["b2"].mean() > 0.25)
    assert (
        f"One result is far better than the subject's others suggest: {weak} on b2."
        in irt.rank(suite_of(tables)).attrs["findings"]
    )
    assert irt.fit(suite_of(tables)).subjects["effect_b2"].idxmax() == weak


def test_the_common_factor_is_recovered_and_covered():
    random = np.random.default_rng(0)
    factor, loading = random.normal(size=(2000, 1)), np.array([0.9, 0.6, 1.0])
    values = [0.5, 0, -1] + factor * loading + random.normal(0, [0.5, 0.7, 0.4], (2000, 3))
    values[random.random(values.shape) < 0.2] = np.nan
    model = OneFactor.fitted(values, np.full(values.shape, 0.04))
    assert model.loading == pytest.approx(loading, abs=0.06)
    assert model.unique + 0.04 == pytest.approx([0.25, 0.49, 0.16], abs=0.05)
    mean, variance = model.factor()
    assert np.mean(np.abs(mean - factor[:, 0]) < 1.96 * np.sqrt(variance)) == pytest.approx(
        0.95, abs=0.02
    )


def test_a_suites_fit_is_saved_and_taken_by_other_commands(mixed, cli, tmp_path):
    mixed.save(tmp_path / "suite")
    cli("fit", "suite", "-o", "fit")
    for command in ("rank", "audit"):
        assert cli(command, "suite", "--fit", "fit").out == cli(command, "suite").out
    assert (
        f"{irt.rank(mixed.where(benchmark='judged'))['mean_score'].max():.2f}"
        in cli("rank", "suite").out
    )


def test_the_gate_holds_on_each_benchmark(mixed):
    tables = {"large": frame(np.ones((2, 2000))), "small": frame([[1] * 40, [0] * 12 + [1] * 28])}
    result = irt.compare(suite_of(tables), "s0000", "s0001", max_drop=0.2)
    assert result.table["difference"].to_dict() == pytest.approx(
        {"overall": -0.15, "large": 0, "small": -0.3}
    )
    assert result.failures == (
        "In small, accuracy drops 30.0 points, which is over the limit and beyond noise.",
    )
    assert irt.compare(suite_of(tables), "s0000", "s0001", max_drop=0.2, weight={"small": 0}).passed
    before = 1 + 4 * mixed.where(benchmark="judged").wide().loc["s0000"].mean()
    assert f"| judged | {before:.2f} |" in irt.compare(mixed, "s0000", "s0001").to_markdown()


def test_each_benchmark_is_audited_as_it_would_be_alone(mixed):
    alone, within = irt.audit(mixed.where(benchmark="open")), irt.audit(mixed)
    pd.testing.assert_frame_equal(within.loc[alone.index, alone.columns], alone, atol=1e-4)
    assert irt.audit_summary(mixed).loc["judged/saturation", "finding"].startswith("judged ")


def test_ability_allows_for_skipped_items():
    truth = simulate(20, 300)
    wide, weakest = truth.matrix.wide(), truth.ability.argmin()
    wide.iloc[weakest, truth.difficulty > -1] = np.nan
    matrix = irt.ResponseMatrix.from_wide(wide)
    by_mean, by_ability = (
        irt.rank(matrix, metric).loc[wide.index[weakest]] for metric in ("accuracy", "ability")
    )
    assert by_mean["rank"] < 16 < by_ability["rank"] <= by_ability["rank_worst"] == 20


@pytest.fixture
def costed(tmp_path):
    subjects = pd.DataFrame(
        {
            "usd": [1, 2, 2, 9, None],
            "date": ["2024-01-05", "2023-06", "2025-01-01", "2024-03-01", None],
        },
        list("a&_de"),
    )
    rows = [
        (s, q, q < n, 10 * n)
        for s, n in zip("a&_de", (2, 5, 4, 5, 6), strict=True)
        for q in range(8)
    ]
    long(*rows, columns=["subject", "item", "response", "tokens"], subjects=subjects).save(
        tmp_path / "m"
    )
    return irt.read(tmp_path / "m")


@pytest.mark.parametrize(("column", "front"), [("usd", "&ad"), ("date", "&d"), ("tokens", "&_ade")])
def test_the_frontier(costed, column, front):
    ranking = irt.rank(costed, against=column)
    assert "".join(sorted(ranking.index[ranking["on_frontier"]])) == front
    assert {text.get_text() for text in irt.plot_ranking(ranking).texts} >= set(front)


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        (["usd>1", "usd<9"], "&_"),
        (["usd != 2"], "ade"),
        (["date>=2024-03-01"], "_d"),
    ],
)
def test_where_compares_numbers_and_dates(costed, cli, conditions, kept):
    rows = json.loads(
        cli("rank", "m", "--format", "json", *(f"--where={one}" for one in conditions)).out
    )
    assert "".join(sorted(row["subject"] for row in rows)) == kept


def test_where_refuses_what_has_no_order(costed, cli):
    assert "so it has no order" in cli("rank", "m", "--where", "subject>3", status=2).err
    assert "Give a date" in cli("rank", "m", "--where", "date>soon", status=2).err


@pytest.mark.parametrize(
    "command",
    [
        ["rank"],
        ["fit"],
        ["compare", "&", "_"],
        ["audit", "--flag", "unsolved"],
        ["sample"],
        ["validate", "--model", "2pl"],
    ],
)
def test_tables_for_a_paper(costed, cli, command):
    latex, markdown = (
        cli(command[0], "m", *command[1:], "--format", form).out for form in ("latex", "markdown")
    )
    assert "| ---" in markdown
    body, _, after = latex.partition("\\end{tabular}")
    assert len({row.count(" & ") for row in body.splitlines() if row.endswith("\\\\")}) == 1
    assert all(line.startswith("%") for line in after.splitlines() if line)
    assert command != ["rank"] or r"\& & 62.5\%" in body


def test_latex_has_opening_quotes_and_no_ligature_of_a_backtick():
    assert escape('"a" or ("b")?`') == r"``a'' or (``b'')?\textasciigrave{}"


def test_a_benchmark_of_no_weight_has_no_part_in_predictions_or_costs():
    def part(name, wide, cost):
        rows = (
            wide.stack().dropna().rename_axis(["subject", "item"]).rename("response").reset_index()
        )
        return irt.ResponseMatrix.from_long(rows.assign(cost=cost)).with_facts(name=name)

    wide = irt.simulate(12, 120).wide()
    parts = [
        part("a", wide.iloc[:, :60], 1),
        part("b", wide.iloc[2:, 60:], 5),
        part("apart", wide.rename(index="x{}".format), 100),
    ]
    ranking = irt.rank(
        irt.merge(parts, suite=True), weight={"apart": 0, "b": 3}, against="cost"
    ).loc[wide.index]
    assert ranking["accuracy"].notna().all()
    # The first two skipped b, and a cost of a alone would put them on the frontier.
    assert ranking["cost"].tolist() == pytest.approx([np.nan] * 2 + [4] * 10, nan_ok=True)


def test_a_run_that_lost_only_its_failures_has_an_interval_that_allows_for_them():
    ability = np.linspace(-1, 1, 12)
    whole, other = (benchmark(ability, seed, name) for seed, name in enumerate("ab"))
    rows = whole.responses
    subject = whole.subjects.index[5]
    lossy = irt.ResponseMatrix.from_long(
        rows[(rows["subject"] != subject) | (rows["response"] == 1)]
    )
    truth = irt.rank(irt.merge(whole, other, suite=True)).loc[subject, "accuracy"]
    row = irt.rank(irt.merge(lossy.with_facts(name="a"), other, suite=True)).loc[subject]
    assert row["predicted"] == ["a"]
    assert row["lower"] <= truth < row["accuracy"] - 0.1
