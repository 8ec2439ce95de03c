"""A fit on the scale of an earlier one."""

import numpy as np
import pytest
from scipy.special import expit

import irt
from tests.support import matrix_of, noticed, refused, simulate
from tests.support.scores import grades


def fit(wide, **options):
    return irt.fit(irt.ResponseMatrix.from_wide(wide), **options)


def generations(seed, shape=(80, 300)):
    """The matrix, its mostly weaker half, and every true ability on the scale of that half."""
    truth = simulate(*shape, seed)
    noisy = truth.ability + np.random.default_rng(seed + 100).normal(size=shape[0])
    is_early, wide = noisy < np.median(noisy), truth.matrix.wide()
    return (
        wide,
        is_early,
        (truth.ability - truth.ability[is_early].mean()) / truth.ability[is_early].std(),
    )


def test_shared_subjects_stay_where_they_were():
    wide, is_early, _ = generations(0)
    early = fit(wide[is_early])
    later, loose = fit(wide, anchor=early), fit(wide)
    assert (later.subjects["ability"] - early.subjects["ability"]).abs().mean() < 0.05
    assert not later.items["drifted"].any()
    assert later.predict().to_numpy() == pytest.approx(loose.predict().to_numpy(), abs=2e-3)


@pytest.mark.parametrize("through", ["items", "subjects"])
def test_errors_hold_the_links_uncertainty(through):
    covered = []
    for seed in range(12):
        wide, is_early, truth = generations(seed)
        if through == "items":
            early, new = wide[is_early].iloc[:, :150], wide[~is_early].iloc[:, 110:]
        else:
            early, new = (
                wide[is_early].iloc[:, :150],
                wide.drop(wide.index[is_early][10:]).iloc[:, 150:],
            )
        found = fit(new, anchor=fit(early)).subjects
        own = truth[wide.index.get_indexer(found.index)]
        covered.append(np.mean((found["lower"] <= own) & (own <= found["upper"])))
    assert 0.89 <= np.mean(covered) <= 0.99


def test_drifted_items_are_named():
    wide, is_early, _ = generations(1, (200, 100))
    leaked = wide.mean().sort_values().index[15:20]
    wide.loc[~is_early, leaked] = np.random.default_rng(0).binomial(1, 0.95, (100, 5))
    with noticed(r"5 items drifted.*easier by"):
        items = fit(wide[~is_early], anchor=fit(wide[is_early])).items
    assert set(items.index[items["drifted"]]) == set(leaked)


def test_too_little_in_common_is_refused():
    wide = simulate(20, 60).matrix.wide()
    with refused("shares 2 subjects and 10 items"):
        fit(wide.iloc[8:, 20:], anchor=fit(wide.iloc[:10, :30]))
    with refused("The anchor is a fit of scores"):
        fit(wide, anchor=irt.fit(grades(20, 60).matrix))


def test_the_command_chains_anchors(cli, tmp_path):
    wide, is_early, _ = generations(0, (30, 100))
    for name, table in (("early", wide[is_early]), ("all", wide)):
        irt.ResponseMatrix.from_wide(table).save(tmp_path / name)
    cli("fit", "early", "-o", "first")
    assert "anchored to within" in " ".join(
        cli("fit", "all", "--anchor", "first", "-o", "second", "--items").out.split()
    )
    ability = irt.Fit.load(tmp_path / "second").subjects["ability"]
    assert (
        f"{ability.max():.2f}" in cli("rank", "all", "--fit", "second", "--metric", "ability").out
    )


def test_errors_allow_for_a_floor_that_the_model_lacks():
    covered = []
    for seed in range(10):
        truth = simulate(80, 300, seed, floor=0.25)
        noisy = truth.ability + np.random.default_rng(seed + 100).normal(size=80)
        is_early, wide = noisy < np.median(noisy), truth.matrix.wide()
        later = fit(wide[~is_early], anchor=fit(wide[is_early])).subjects
        early = truth.ability[is_early]
        ability = (truth.ability[~is_early] - early.mean()) / early.std()
        covered.extend((later["lower"] <= ability) & (ability <= later["upper"]))
    assert np.mean(covered) >= 0.9


def test_items_that_measure_something_else_do_not_make_every_subject_a_changed_one():
    random = np.random.default_rng(0)
    ability = random.normal(0, 1, 60)
    other_skill = ability + random.normal(0, 0.3, 60)
    other_skill[7] += 2.5

    def results(skill, prefix):
        passed = random.random((60, 1500)) < expit(skill[:, None] - random.normal(0, 1, 1500))
        return matrix_of(passed).wide().add_prefix(prefix)

    anchor = fit(results(ability, "old-"))
    linked = fit(results(other_skill, "new-"), anchor=anchor)
    assert linked.details["anchor"]["subjects"] == 59
    assert linked.notices[-1].endswith(
        f"having changed since the anchor: {anchor.subjects.index[7]}."
    )


def test_the_error_of_the_link_does_not_lower_the_reliability(tmp_path):
    wide = simulate(12, 400).matrix.wide()
    linked = fit(wide.iloc[:, 200:], anchor=fit(wide.iloc[:6, :200]))
    linked.save(tmp_path / "fit")
    alone = fit(wide.iloc[:, 200:])
    assert irt.Fit.load(tmp_path / "fit").reliability == pytest.approx(alone.reliability)
