"""What makes items hard, which subjects are alike, and whom items favour."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from tests.support import frame, matrix_of, noticed, refused, simulate, with_trials, write


def answered(difficulty, n_subjects=20, seed=0, **columns):
    random = np.random.default_rng(seed)
    ability = np.linspace(-1.65, 1.65, n_subjects)
    passed = random.random((n_subjects, len(difficulty))) < expit(
        1.5 * (ability[:, None] - difficulty)
    )
    return matrix_of(passed, **columns)


def test_effects_cover_the_truth_though_many_items_rest_on_the_prior():
    found = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        size, kind = random.normal(size=300), random.integers(0, 2, 300)
        matrix = answered(
            size + 1.5 * kind - 2.5 + random.normal(0, 0.7, 300), 14, seed, size=size, kind=kind
        )
        unit = 1.5 / irt.fit(matrix).items["discrimination"].median()  # The fit has its own.
        found.append(
            irt.explain(matrix).effects.assign(truth=unit * pd.Series({"size": 1, "kind": 1.5}))
        )
    found = pd.concat(found)
    assert irt.fit(matrix).items["on_prior"].mean() > 0.25
    assert (found["effect"] / found["truth"]).mean() == pytest.approx(1, abs=0.1)
    assert found["truth"].between(found["lower"], found["upper"]).mean() >= 0.85


def test_noise_that_a_group_shares_is_no_finding():
    beats, p_values = [], []
    for seed in range(25):
        random = np.random.default_rng(seed)
        difficulty, *noise = random.normal(size=(4, 30)).repeat(8, 1)
        matrix = answered(
            difficulty, seed=seed, group=np.arange(240) // 8, **dict(zip("abc", noise, strict=True))
        )
        found = irt.explain(matrix)
        beats.append(found.beats_chance)
        p_values.extend(found.effects["p"])
    assert sum(beats) <= 2
    assert np.mean(np.array(p_values) < 0.05) <= 0.12


def test_chance_is_said_first(cli, tmp_path):
    random = np.random.default_rng(0)
    answered(random.normal(size=200), x=random.normal(size=200)).save(tmp_path / "m")
    out = cli("explain", "m").out
    assert out.startswith("These items do not show that difficulty can be predicted from x")
    assert "no clear effect" in out
    assert "much harder than predicted" not in out


@pytest.fixture(scope="module")
def worded():
    random = np.random.default_rng(0)
    is_hard, is_easy = random.random((2, 400)) < 0.2
    filler = ["".join(word) for word in random.choice(list("abcdefg"), (60, 4))]
    texts = [
        " ".join([*random.choice(filler, 8), "integral" * int(hard), "add" * int(easy)]).ljust(60)
        for hard, easy in zip(is_hard, is_easy, strict=True)
    ]
    difficulty = 1.5 * is_hard - 1.5 * is_easy + random.normal(0, 0.4, 400)
    difficulty[np.flatnonzero(is_easy & ~is_hard)[0]] = 6
    return answered(difficulty, 40, text=texts), difficulty.argmax()


def test_terms_and_the_item_that_is_too_hard(worded):
    matrix, broken = worded
    found = irt.explain(matrix, text=True)
    assert np.sign(found.terms["effect"]).to_dict() == {"integral": 1, "add": -1}
    assert found.items.index[0] == matrix.items.index[broken]


def test_terms_of_protected_text_are_protected(worded, tmp_path):
    matrix = worded[0].with_facts(protected=True)
    assert "integral" in irt.report(matrix, tmp_path / "a.html", include_protected=True).read_text()
    assert "integral" not in irt.report(matrix, tmp_path / "b.html").read_text()


def test_new_items_are_covered(cli, tmp_path):
    random = np.random.default_rng(0)
    days, topic = random.integers(0, 2000, 900), random.choice(["a", "b", "c"], 900)
    difficulty = days / 1000 - (topic == "a") - 1 + random.normal(0, 0.6, 900)
    dates = (np.datetime64("2020-01-01") + days).astype(str)
    whole = answered(difficulty, 30, made=dates, topic=topic)
    whole.where(item=whole.items.index[:400]).save(tmp_path / "m")
    whole.items[400:].to_csv(tmp_path / "new.csv")
    assert "made a year later" in cli("explain", "m", "--plot", "e.png").out
    new = pd.read_csv(
        io.StringIO(cli("explain", "m", "--new", "new.csv", "--format", "csv").out), index_col=0
    )
    rates = whole.wide().mean()[400:]
    assert rates.between(new["solve_rate_lower"], new["solve_rate_upper"]).mean() == pytest.approx(
        0.95, abs=0.04
    )
    assert (new["solve_rate"] - rates).mean() == pytest.approx(0, abs=0.02)
    write(tmp_path / "odd.csv", "item,MADE,Topic\nx,2040-01-01,z\ny,n/a,a\n")
    odd = cli("explain", "m", "--new", "odd.csv", "--format", "json").table
    assert list(odd["unfamiliar"]) == ["made, topic", "made"]
    with refused("no column topic"):
        irt.explain(whole).predict(whole.items[["made"]])


def test_what_cannot_be_explained_is_refused():
    matrix = answered(np.linspace(-1, 1, 40), name=[f"n{k}" for k in range(40)])
    for arguments, message in (
        ({}, "no attribute"),
        ({"by": ["name"]}, "too few items share"),
        ({"by": "nme"}, 'no column "nme"'),
        ({"text": True}, "no text"),
    ):
        with refused(message):
            irt.explain(matrix, **arguments)


def test_a_column_of_the_wrong_table_is_said_to_be_so(cli):
    subjects = pd.DataFrame({"kind": ["a", "b"] * 10}, [f"s{k:04}" for k in range(20)])
    matrix = answered(np.linspace(-1, 1, 40), topic=["x", "y"] * 20).with_columns(subjects=subjects)
    with refused('"topic": it is a column of the items.*across="topic"'):
        irt.dif(matrix, "topic")
    with refused('"kind".*It is a column of the subjects.*irt.dif'):
        irt.explain(matrix, by=["kind"])
    matrix.save("m")
    assert "--across topic" in " ".join(cli("dif", "m", "--by", "topic", status=2).err.split())
    assert "irt dif" in " ".join(cli("explain", "m", "--by", "kind", status=2).err.split())


def test_each_kind_of_column_gets_a_step_that_suits_it():
    random = np.random.default_rng(0)
    first_day = np.datetime64("2024-01-01")
    matrix = answered(
        random.normal(size=200),
        lines=np.round(random.lognormal(4, 1.2, 200)),
        share=random.random(200) * 0.7,
        flag=random.integers(0, 2, 200),
        old=(first_day + random.integers(0, 2000, 200)).astype(str),
        new=(first_day + random.integers(0, 200, 200)).astype(str),
        size=np.where(np.arange(200) < 5, np.nan, random.normal(0, 50, 200)),
        topic=["a"] * 100 + ["b"] * 92 + ["c"] * 4 + ["d"] * 4,
    )
    effects = irt.explain(matrix).effects
    assert set(effects[["value", "n_items"]].itertuples(name=None)) == {
        ("lines", "twice as large", 200),
        ("share", "+0.2", 200),
        ("flag", "+1", 200),
        ("old", "a year later", 200),
        ("new", "30 days later", 200),
        ("size", "+50", 195),
        ("size", "(blank)", 5),
        ("topic", "a", 100),
        ("topic", "b", 92),
        ("topic", "(rare values)", 8),
    }
    by_topic = effects.loc["topic"]  # Each is against the average item.
    assert by_topic["effect"] @ by_topic["n_items"] == pytest.approx(0, abs=1e-9)


def with_copy(share_changed=0.02, n_subjects=12):
    wide = simulate(n_subjects, 600).matrix.wide()
    wide.iloc[1] = wide.iloc[0].mask(np.random.default_rng(1).random(600) < share_changed, 1)
    return wide


def test_a_near_copy_is_marked_and_counts_once(cli, tmp_path):
    wide = with_copy()
    wide.iloc[1, :100] = np.nan
    matrix = irt.ResponseMatrix.from_wide(wide)
    pairs = irt.similar(matrix)
    assert pairs.loc[pairs["near_copy"], ["subject", "other", "n_items"]].to_numpy().tolist() == [
        ["s0000", "s0001", 500]
    ]
    assert pairs["agreement"].iloc[0] == pytest.approx((wide.iloc[0] == wide.iloc[1]).sum() / 500)
    assert pairs.attrs["n_independent"] == pytest.approx(11, abs=0.15)
    assert (
        "s0001 is a near copy of s0000. So the audit counts 11 distinct models of 12."
        in irt.audit_summary(matrix).loc["copies", "finding"]
    )
    assert (
        irt.audit(matrix)["reason"]
        .str.contains(r"12 models \(11 without near copies\) all fail")
        .any()
    )
    matrix.save(tmp_path / "m")
    assert "near copy" in cli("similar", "m", "--plot", "s.png").out


@pytest.mark.parametrize("group_spread", [0, 1.5])
def test_independent_subjects_are_not_alike(group_spread):
    found = [
        irt.similar(simulate(30, 300, seed, group_spread=group_spread).matrix) for seed in range(10)
    ]
    assert sum(pairs["alike"].any() for pairs in found) <= 1


def test_failing_everything_is_not_copying():
    wide = simulate(20, 600).matrix.wide()
    wide.iloc[:2] = 0
    assert not irt.similar(irt.ResponseMatrix.from_wide(wide))["near_copy"].any()


def test_copies_do_not_make_a_dispute():
    """Three agree on a wrong answer, but they are one model."""
    wide = with_copy(0, 8)
    wide.iloc[2], wide["q0000"] = wide.iloc[0], [0, 0, 0, *[np.nan] * 5]
    rows = wide.stack().dropna().rename_axis(["subject", "item"]).rename("response").reset_index()
    rows["answer"] = np.where(rows["item"] == "q0000", "7", rows.index.astype(str))
    assert (
        "disputed_key" not in irt.audit(irt.ResponseMatrix.from_long(rows)).loc["q0000", "findings"]
    )


def kinds(wide, is_focal, **options):
    subjects = pd.DataFrame({"kind": np.where(is_focal, "new", "old")}, wide.index)
    return irt.ResponseMatrix.from_wide(wide, subjects=subjects, **options)


def test_a_leak_is_found_and_does_not_accuse_the_rest(cli, tmp_path):
    wide, is_focal = simulate(120, 200).matrix.wide(), np.arange(120) < 40
    leaked = wide.columns[wide.mean() < 0.5][:40]
    wide.loc[is_focal, leaked] = 1
    found = irt.dif(matrix := kinds(wide, is_focal), "kind", "new")
    assert found.loc[leaked, "flagged"].all()
    assert (found.loc[leaked, "lower"] > 0).all()
    assert (found["lower"] * found["upper"] > 0).equals(found["p"] < 0.05)
    assert found.drop(index=leaked)["flagged"].sum() <= 4
    assert found.drop(index=leaked)["advantage"].mean() == pytest.approx(0, abs=0.15)
    matrix.save(tmp_path / "m")
    done = cli("dif", "m", "--by", "kind", "--plot", "d.png")
    assert "This compares the 40 models with kind = new" in done.out
    assert "cheat" not in done.out


@pytest.mark.parametrize("design", ["few", "stronger", "copies", "scores"])
def test_no_item_is_flagged_without_cause(design):
    n_wrong = 0
    for seed in range(8):
        truth, random = (
            simulate(12 if design == "few" else 60, 200, seed),
            np.random.default_rng(seed),
        )
        wide, is_focal = truth.matrix.wide(), np.arange(len(truth.ability)) % 4 == 0
        if design == "stronger":
            is_focal = truth.ability + random.normal(0, 0.5, 60) > 0.5
        elif design == "copies":
            wide[is_focal] = np.tile(wide.iloc[0], (15, 1))
        elif design == "scores":
            wide = frame(random.beta(5 * truth.probability, 5 - 5 * truth.probability))
        n_wrong += irt.dif(kinds(wide, is_focal), "kind", "new")["flagged"].any()
    assert n_wrong <= 1


def test_a_set_shows_what_single_items_cannot():
    random, truth = np.random.default_rng(0), simulate(14, 600)
    is_focal, days = np.arange(14) < 4, np.arange(600)
    lead = truth.ability[:, None] - truth.difficulty + np.outer(is_focal, days < 200)
    matrix = with_trials(random.random((14, 600, 2)) < expit(lead)[..., None])
    matrix = matrix.with_columns(
        subjects=pd.DataFrame(
            {"released": np.where(is_focal, "2025-06-01", "2024-01-01")}, matrix.subjects.index
        ),
        items=pd.DataFrame(
            {"day": days, "topic": [f"t{day % 4}" for day in days]}, matrix.items.index
        ),
    )
    by_item = irt.dif(matrix, "released", ">=2025-01-01")
    assert "too few to show an advantage" in " ".join(by_item.attrs["findings"])
    early = irt.dif(matrix, "released", ">=2025-01-01", across="day<200").loc["< 200"]
    assert early["flagged"]
    assert early["lower"] < 1 < early["upper"]
    assert not irt.dif(matrix, "released", ">=2025-01-01", across="topic")["flagged"].any()
    with refused("No subject has released = soon"):
        irt.dif(matrix, "released", "soon")


def test_one_leaked_set_does_not_accuse_the_other_sets():
    wide, topic = simulate(60, 500).matrix.wide(), np.minimum(np.arange(500) // 60, 5)
    wide.iloc[0, topic == 5] = 1
    found = irt.dif(matrix_of(wide, topic=topic), "subject", "s0000", across="topic")
    assert list(found.index[found["flagged"]]) == ["5"]


def test_copies_are_found_where_they_are_most_of_the_subjects():
    wide = simulate(8, 1000).matrix.wide()
    wide.iloc[1:5] = np.tile(wide.iloc[0], (4, 1))
    assert irt.similar(irt.ResponseMatrix.from_wide(wide))["near_copy"].sum() == 10


def test_advantages_are_drawn_from_a_frames_columns_alone():
    wide = simulate(40, 30).matrix.wide()
    found = irt.dif(kinds(wide, np.arange(40) < 15), "kind")
    rebuilt = pd.DataFrame({name: found[name].to_numpy() for name in found}, found.index)
    drawn = irt.plot_effects(found)
    drawn_again = irt.plot_effects(rebuilt)
    assert drawn_again.get_xlabel() == drawn.get_xlabel()
    assert list(drawn_again.lines[0].get_xdata()) == sorted(found["advantage"].head(25))


def test_groups_that_differ_mostly_in_ability_are_said_to():
    truth = simulate(80, 60)
    is_extreme = np.abs(truth.ability) > 0.7
    apart = kinds(truth.matrix.wide()[is_extreme], truth.ability[is_extreme] > 0)
    mixed = kinds(truth.matrix.wide(), np.arange(80) % 2 == 0)
    assert "hardly overlap" in " ".join(irt.dif(apart, "kind").attrs["findings"])
    assert "hardly overlap" not in " ".join(irt.dif(mixed, "kind").attrs["findings"])


def test_blanks_in_words_are_on_neither_side():
    matrix = matrix_of(simulate(24, 60).matrix.wide(), p=["2020-01-01", "2025-01-01", "n/a"] * 20)
    sizes = pd.DataFrame({"size": ["7", "70", "n/a", "-"] * 6}, matrix.subjects.index)
    with noticed("Left out 12 subjects with no size"):
        found = irt.dif(matrix.with_columns(subjects=sizes), "size", ">=70", across="p>2024-01-01")
    assert found.reset_index()["n_items"].tolist() == [20, 20]


def test_an_attribute_of_a_few_groups_is_not_credited_with_their_luck():
    n_excluding = 0
    for seed in range(30):
        random, group = np.random.default_rng(seed), np.arange(240) // 30
        difficulty = random.normal(0, 0.8, 8)[group] + random.normal(0, 0.6, 240)
        matrix = answered(difficulty, 20, group=group, stars=random.normal(size=8)[group])
        [effect] = irt.explain(matrix, by=["stars"]).effects.to_dict("records")
        n_excluding += effect["lower"] * effect["upper"] > 0
    assert n_excluding <= 6  # With the groups ignored, it is two in three.
