"""The fit of a whole matrix serves a selection of it, and no other matrix."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import irt

pytestmark = pytest.mark.filterwarnings("ignore::irt.Notice")


def benchmark(name, seed):
    """Two trials of 24 subjects on 80 items in groups of four. The first subject ran only half."""
    simulated = irt.simulate(24, 80, seed)
    first = simulated.responses.assign(trial=1)
    is_flipped = np.random.default_rng(seed).random(len(first)) < 0.1
    rows = pd.concat([first, first.assign(trial=2, response=first["response"] ^ is_flipped)])
    rows = rows[(rows["subject"].cat.codes > 0) | (rows["item"].cat.codes < 40)]
    position = np.arange(80)
    items = simulated.items.assign(group=position // 4, half=position // 40, odd=position % 2)
    subjects = simulated.subjects.assign(team=list("xy") * 12, wave=list("aab") * 8)
    subjects = subjects.drop(columns="true_ability")
    return irt.ResponseMatrix.from_long(rows, items, subjects).with_facts(name=name)


@pytest.fixture(scope="module")
def single():
    matrix = benchmark("one", 0)
    return matrix, irt.fit(matrix)


@pytest.fixture(scope="module")
def suite():
    matrix = irt.merge([benchmark(name, 0) for name in ("one", "two", "three")], suite=True)
    return matrix, irt.fit(matrix)


SELECTIONS = {
    "subjects": lambda matrix: matrix.where(wave="a"),
    "items": lambda matrix: matrix.where(half=1),
    "responses": lambda matrix: matrix.where(trial=2),
    "in steps": lambda matrix: matrix.without(matrix.items.index[:5]).where(wave="a", odd=1),
}


@pytest.fixture(params=["single", "suite"])
def fitted(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("name", SELECTIONS)
def test_abilities_are_the_wholes_and_means_the_selections(fitted, name):
    matrix, fit = fitted
    part = SELECTIONS[name](matrix)
    ranking = irt.rank(part, "ability", fit=fit)
    ran = ranking[ranking["n_items"] > 0]
    assert ran["ability"].equals(fit.subjects["ability"][ran.index])
    assert ran["lower"].equals(fit.subjects["lower"][ran.index])
    assert sorted(ran["rank"]) == list(range(1, len(ran) + 1))
    assert ranking.drop(index=ran.index)["ability"].isna().all()
    full = ran.index.drop(matrix.subjects.index[0], errors="ignore")
    assert ran["accuracy"][full].to_numpy() == pytest.approx(irt.rank(part)["accuracy"][full])
    is_noticed = any("was selected" in notice for notice in ranking.attrs["notices"])
    assert is_noticed == (name != "subjects")


@pytest.mark.parametrize("name", SELECTIONS)
def test_every_analysis_takes_it(fitted, name, tmp_path):
    matrix, fit = fitted
    part = SELECTIONS[name](matrix)
    assert set(irt.audit(part, fit=fit).index) == set(part.items.index)
    irt.audit_summary(part, fit=fit)
    irt.pairs(part, fit=fit)
    irt.health(part, fit=fit)
    irt.dif(part, "team", "x", fit=fit)
    irt.explain(part, ["true_difficulty"], fit=fit)
    irt.select(part, 12, fit=fit)
    irt.plot_items(fit, matrix=part)
    assert not irt.similar(part, fit=fit)["near_copy"].any()
    page = irt.report(part, tmp_path / "report.html", fit=fit).read_text()
    assert f"Fitted to 24 subjects x {len(matrix.items)} items before this selection" in page


def test_the_audit_has_the_wholes_difficulties(single):
    matrix, fit = single
    audited = irt.audit(matrix.where(half=0, wave="a"), fit=fit)
    whole = irt.audit(matrix, fit=fit).loc[audited.index]
    assert audited["difficulty"].equals(whole["difficulty"])


def test_two_subjects_are_as_alike_in_a_selection_of_subjects(fitted):
    matrix, fit = fitted
    pair = ["subject", "other"]
    whole = irt.similar(matrix, fit=fit).reset_index().set_index(pair)["correlation"]
    part = irt.similar(matrix.where(wave="a"), fit=fit).reset_index().set_index(pair)["correlation"]
    assert part.to_numpy() == pytest.approx(whole[part.index].to_numpy(), abs=1e-4)


def test_a_suites_predictions_are_kept(suite):
    matrix, fit = suite
    partial = matrix.subjects.index[0]
    whole = irt.rank(matrix, fit=fit).loc[partial]
    part = irt.rank(matrix.where(wave="a", benchmark=["three", "two"]), fit=fit).loc[partial]
    assert part["predicted"]
    assert part["two"] == pytest.approx(whole["two"])


def test_one_benchmark_of_a_suite_has_its_own_fit(suite):
    matrix, fit = suite
    part = matrix.where(benchmark="two")
    pd.testing.assert_frame_equal(irt.rank(part, "ability", fit=fit), irt.rank(part, "ability"))


def test_a_saved_fit_serves_a_command(cli, single):
    matrix, fit = single
    matrix.save("m")
    fit.save("f")
    done = cli("rank", "m", "--fit", "f", "--where", "wave=a", "--top", "5", "--format", "csv")
    ability = pd.read_csv(io.StringIO(done.out), index_col="subject")["ability"]
    assert ability.to_numpy() == pytest.approx(fit.subjects["ability"][ability.index], abs=1e-3)


def test_a_selection_of_other_responses_is_refused(single):
    matrix, fit = single
    edited = matrix.where(wave="a")
    edited.responses.loc[0, "response"] ^= 1
    first, second, *_ = matrix.subjects.index
    others = [
        benchmark("one", 1).where(wave="a"),
        edited,
        edited.where(half=0),
        matrix.where(wave="a").rename({first: second, second: first}),
    ]
    for other in others:
        with pytest.raises(irt.IrtError, match="other subjects or items"):
            irt.rank(other, fit=fit)


def test_the_fit_of_a_part_does_not_serve_the_whole(single):
    matrix, _ = single
    with pytest.raises(irt.IrtError, match="other responses"):
        irt.rank(matrix, fit=irt.fit(matrix.where(trial=1)))


def test_a_fit_that_does_not_record_its_responses_serves_only_the_whole(single):
    matrix, fit = single
    details = {name: value for name, value in fit.details.items() if name != "responses"}
    earlier = replace(fit, details=details)
    irt.rank(matrix, fit=earlier)
    with pytest.raises(irt.IrtError, match="earlier version"):
        irt.rank(matrix.where(wave="a"), fit=earlier)


def test_a_bank_needs_a_fit_of_its_own(single):
    matrix, fit = single
    with pytest.raises(irt.IrtError, match="fit of its own matrix"):
        irt.shorten(matrix.where(wave="a"), 8, fit=fit)
