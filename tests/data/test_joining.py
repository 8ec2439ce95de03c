"""Results that join a matrix, a revision or a bank are read as that benchmark's own were."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irt
from irt.data import scales
from irt.data.operations.rescaling import on_scale
from irt.data.scales.scores import Scores
from tests.support import contents, noticed, refused, write
from tests.support.kinds import KINDS, benchmarks_of_suite

ABILITY = np.linspace(-1.5, 1.5, 12)


def write_run(path, subject, values):
    rows = "".join(f"{subject},{item},{value}\n" for item, value in values.items())
    return write(Path(path), f"model,item,score\n{rows}")


def errors(n):
    return {f"q{k}": int(k < n) for k in range(100)}


def test_a_table_of_errors_stays_one_after_saving(cli):
    cli("build", "table", write_run("old.csv", "old", errors(10)), "--lower-is-better", "-o", "old")
    write_run("new.csv", "new", errors(90))
    assert "lower is better" in cli("merge", "old", "new.csv", "-o", "all").err
    assert irt.rank(irt.read("all"))["accuracy"].to_dict() == pytest.approx(
        {"old": 0.9, "new": 0.1}
    )
    cli("build", "table", "new.csv", "-o", "new")
    assert "--lower-is-better" in cli("merge", "old", "new", "-o", "mixed", status=2).err


def test_a_threshold_holds_for_later_results(cli):
    write_run("old.csv", "old", {"a": 9, "b": 3})
    cli("build", "table", "old.csv", "--max-score", 10, "--threshold", 7, "-o", "old")
    cli("merge", "old", write_run("new.csv", "new", {"a": 6, "b": 7}), "-o", "all")
    assert irt.read("all").wide().loc["new"].tolist() == [0, 1]


def test_a_suite_and_its_bank_read_each_benchmark_on_its_scale(cli):
    suite = KINDS["mixed suite"](ABILITY, 0)
    suite.save("suite")
    irt.shorten(suite, weight={"errors": 3}).save("bank")
    write_run("new.csv", "new", {i: 2 if "errors" in i else 1 for i in suite.items.index})
    cli("merge", "suite", "new.csv", "-o", "all")
    assert irt.rank(irt.read("all")).loc["new", ["quiz", "errors"]].tolist() == pytest.approx(
        [1, 0.8]
    )
    scored = cli("score", "bank", "new.csv", "--format", "json").table
    assert scored["accuracy"].item() == pytest.approx((1 + 3 * 0.8) / 4)


@pytest.fixture
def revision(cli):
    """The key of q0 is now B, and q1 is dropped."""
    rows = [(a, f"q{k}", int(a == "A"), a) for a in "AB" for k in range(3)]
    table = pd.DataFrame(rows, columns=["model", "item", "correct", "answer"])
    table.to_csv("old.csv", index=False)
    table.assign(model="new " + table["model"]).to_csv("new.csv", index=False)
    irt.read("old.csv", pd.DataFrame({"key": "A"}, ["q0", "q1", "q2"])).save("v1")
    verdicts = {"item": ["q0", "q1"], "verdict": ["rekey", "drop"], "new_key": ["B", ""]}
    irt.revise(irt.read("v1"), pd.DataFrame(verdicts)).save("v2")


@pytest.mark.usefixtures("revision")
def test_results_that_join_a_revision_get_its_verdicts(cli):
    cli("merge", "v2", "new.csv", "-o", "all")
    assert irt.read("all").wide().loc["new B"].to_dict() == {"q0": 1, "q2": 0}
    pd.read_csv("new.csv").drop(columns="answer").to_csv("bare.csv", index=False)
    assert "keys were revised: q0" in cli("merge", "v2", "bare.csv", "-o", "bare").err
    assert irt.read("bare").wide().loc["new A"].dropna().to_dict() == {"q2": 1}


@pytest.mark.usefixtures("revision")
def test_nothing_is_written_over_a_revision_or_a_part_of_it(cli):
    before = contents(Path("v2"))
    assert "revision" in cli("merge", "v1", "new.csv", "-o", "v2", status=2).err
    with refused("revision"):
        irt.read("v1").save("v2")
    with refused("part of a saved matrix"):
        irt.report(irt.read("v1"), "v2/matrix.json")
    with refused("part of a saved matrix"):
        irt.export(irt.read("v1"), "parquet", "v2/items.parquet")
    assert contents(Path("v2")) == before


def test_history_counts_each_step():
    matrix = KINDS["revision"](ABILITY, 0).without(["q05"]).where(scaffold="plain").pool("llm")
    steps = [(one.action, *one.after[:2]) for one in matrix.benchmark.history]
    assert steps == [
        ("build", 12, 90),
        ("revise", 12, 88),
        ("exclude", 12, 87),
        ("select", 6, 87),
        ("pool", 6, 87),
    ]
    assert "87 items (1 fewer)" in str(matrix.benchmark.history[2])


def test_a_benchmark_that_shares_no_subject_blocks_no_prediction():
    quiz, other = benchmarks_of_suite(ABILITY, 0)
    apart = irt.simulate(4, 30).with_facts(name="apart")
    suite = irt.merge(quiz, other.where(subject=other.subjects.index[1:]), apart, suite=True)
    with noticed("leaves out apart"):
        ranking = irt.rank(suite)
    assert ranking.loc["s00", "predicted"] == ["errors"]
    assert ranking.loc[quiz.subjects.index, "accuracy"].notna().all()


@dataclass(frozen=True)
class Stars(Scores):
    symbol: str = "*"

    def figure(self, share, rough):
        return f"{self.scores(share):.1f}{self.symbol}"


def test_a_new_kind_of_scale_is_saved_and_shown(cli, monkeypatch):
    monkeypatch.setattr("irt.data.scales.saving.KINDS", (*scales.KINDS, Stars))
    quiz, errors = benchmarks_of_suite(ABILITY, 0)
    irt.merge(quiz, on_scale(errors, Stars(1, 5, symbol="★")), suite=True).save("suite")
    assert "★" in cli("rank", "suite").out
    rows = irt.sample(irt.read("suite"), 30).filter(like="errors/", axis=0)
    assert list(rows["mean_score"]) == pytest.approx(list(1 + 4 * rows["solve_rate"]))
    on_scale(quiz, Stars(1, 5), threshold=4).save("passes")
    assert irt.read("passes").benchmark.scale.raw == Stars(1, 5)
    monkeypatch.setattr("irt.data.scales.saving.KINDS", scales.KINDS[:2])
    with refused("does not know the scale"):
        irt.ResponseMatrix.load(Path("suite"))
