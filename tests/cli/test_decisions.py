"""What someone in a hurry acts on: the gate, the order, what is left out, and dates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import irt
from tests.support import frame, matrix_of, refused, simulate, write
from tests.support.kinds import KINDS

PAIR = "s0000", "s0001"


def pair(both, only_old, only_new, neither, **columns):
    counts = both, only_old, only_new, neither
    return matrix_of(np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], counts, axis=1), **columns)


def test_a_comparison_is_as_true_as_its_gate():
    matrix = pair(50, 100, 0, 50)
    assert not irt.compare(matrix, *PAIR, max_drop=0.02)
    assert irt.compare(matrix, *PAIR[::-1], max_drop=0.02)


def test_a_result_with_no_gate_is_neither_true_nor_false():
    matrix = irt.simulate(2, 100)
    for result in (irt.compare(matrix, *matrix.subjects.index), irt.trend(matrix, "true_ability")):
        with refused("Give max_drop="):
            bool(result)
        with refused("Give max_drop="):
            _ = result.passed


def test_inconclusive_goes_first_with_what_would_settle_it(cli):
    pair(25, 12, 7, 17).save("m")
    heading, _, first, *_ = cli(
        "compare", "m", *PAIR, "--max-drop", 0.02, "--format", "markdown"
    ).out.splitlines()
    assert heading.startswith("### Inconclusive")
    needed = int(first.split("about ")[1].split()[0])
    assert needed == irt.power(irt.read("m"), *PAIR, drop=5 / 61)["n_items"].iloc[1]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--max-drop 0.1", 0),
        ("--max-drop 0.1 --by topic --by language", 1),
        ("--max-drop 0.02 --max-drop 0.5", 1),
        ("--max-drop 0.5 --max-drop overall=0.02", 1),
        ("--by topic --max-drop 0.1 --max-drop law=0.6", 0),
        ("--by topic --max-drop law=0.1 --max-drop law=0.6", 1),
        ("--by topic --max-drop lwa=0.1", 2),
        ("--max-drop 0.1 --max-drop 2", 2),
    ],
)
def test_repeated_options_add_up(cli, options, status):
    pair(0, 30, 0, 570, topic=["law"] * 60 + ["maths"] * 540, language=["en", "fr"] * 300).save("m")
    cli("compare", "m", *PAIR, *options.split(), status=status)


def test_two_weights_for_one_benchmark_are_refused(cli):
    KINDS["mixed suite"](np.zeros(3), 0).save("m")
    done = cli("rank", "m", "--weight", "quiz=2", "--weight", "quiz=3", status=2)
    assert "both 2 and 3" in done.err


def test_a_ranking_has_the_slices_of_each_column(cli):
    pair(1, 1, 1, 1, topic=list("aabb"), language=list("acac")).save("m")
    table = cli("rank", "m", "--by", "topic", "--by", "language", "--format", "json").table
    assert list(table["slice"].unique()) == ["a", "b", "a (language)", "c"]


@pytest.fixture(scope="module")
def sparse():
    """The weaker half ran only the easier half of the items."""
    random, ability = np.random.default_rng(0), np.linspace(-1.5, 1.5, 16)
    difficulty = np.linspace(-4, 4, 200)
    values = 1.0 * (random.random((16, 200)) < expit(ability[:, None] - difficulty))
    values[:8, 70:] = np.nan
    dates = pd.DataFrame({"usd": np.arange(16.0)}, frame(values).index)
    return matrix_of(values).with_columns(subjects=dates)


def test_where_means_mislead_the_order_follows_ability(sparse, cli):
    ranking = irt.rank(sparse, against="usd")
    assert set(ranking["ranked_by"]) == {"ability"}
    by_ability, plain = irt.rank(sparse, "ability"), irt.rank(sparse, "accuracy")
    assert plain.index[0] < "s0008" <= ranking.index[0]
    assert ranking[["rank", "rank_best", "rank_worst"]].equals(
        by_ability[["rank", "rank_best", "rank_worst"]]
    )
    assert ranking[["accuracy", "lower", "upper"]].equals(
        plain.loc[ranking.index, ["accuracy", "lower", "upper"]]
    )
    assert ranking["on_frontier"].iloc[0]
    assert irt.plot_ranking(irt.rank(sparse)).get_xlabel().startswith("ability")
    assert irt.heatmap(sparse).get_yticklabels()[0].get_text().startswith(ranking.index[0])
    sparse.save("m")
    assert "the order follows ability" in cli("rank", "m").out
    cli("publish", "m", "lab/quiz", "--dry-run", "card")
    assert f"| 1 | {ranking.index[0]} |" in Path("card/README.md").read_text()


def test_cells_missing_at_random_leave_the_order_to_the_means():
    for seed in range(5):
        ranking = irt.rank(KINDS["missing cells"](np.linspace(-1, 1, 20), seed))
        assert ranking["accuracy"].is_monotonic_decreasing


def test_a_reason_counts_only_those_that_ran_the_item(sparse):
    assert "The 8 models that ran it all fail it" in " ".join(irt.audit(sparse)["reason"])


@pytest.mark.parametrize(("n", "n_items"), [(14, 300), (100, 60)])
def test_discriminations_are_covered(n, n_items):
    """The luck of the subjects' sd hits all slopes at once, so it is averaged over exactly."""
    covered, sds = [], stats.chi.ppf(np.linspace(0.01, 0.99, 50), n - 1) / np.sqrt(n)
    for seed in range(10):
        matrix = irt.simulate(n, n_items, seed=seed)
        items = irt.fit(matrix).items
        truth = matrix.items["true_discrimination"] * matrix.subjects["true_ability"].std(ddof=0)
        errors = (items["discrimination"] - truth / sd for sd in sds)
        covered.extend((one.abs() < 1.96 * items["discrimination_se"]).mean() for one in errors)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_a_strong_group_effect_needs_no_notice():
    assert irt.fit(simulate(20, 150, group_spread=1.2).matrix).notices == ()


def left_by(cli, *files):
    options = [word for file in files for word in ("--exclude", file)]
    done = cli("export", "m", *options, "--to", "items", "-o", "left.csv")
    return set(irt.read("m").items.index) - set(pd.read_csv("left.csv")["item"]), done.err


def audit_file(cli, *options):
    return write(Path("audit.csv"), cli("audit", "m", *options, "--format", "csv").out)


def test_the_audits_whole_file_spares_items_that_are_only_easy(cli):
    (matrix := simulate(16, 200).matrix).save("m")
    flags = irt.audit(matrix)["findings"].explode().dropna()
    easy = set(flags.index[flags.isin(["trivial", "outgrown"])])
    gone, said = left_by(cli, audit_file(cli))
    assert gone == set(flags.index) - easy
    assert f"spared {len(easy)} items that are only trivial, outgrown or mistiered" in said
    gone, said = left_by(cli, audit_file(cli, "--flag", "outgrown", "--flag", "trivial"))
    assert gone == easy
    before, after = (irt.rank(one)["rank"] for one in (matrix, matrix.without(easy)))
    mover = (after - before).abs().idxmax()
    assert f"{mover} from {before[mover]} to {after[mover]}" in said


def test_verdicts_opinions_and_lists_add_up_and_spare_what_is_sound(cli):
    simulate(6, 20).matrix.save("m")
    write(Path("v.csv"), "item,verdict,new_key\nq0000,Drop,\nq0001,keep,\nq0002,,\nq0003,rekey,B\n")
    write(Path("o.csv"), "item,judge,flawed\nq0004,j,0.9\nq0005,j,0.1\n")
    write(Path("d.csv"), "item,advantage,flagged\nq0006,2,True\nq0007,0,False\n")
    write(Path("ids.txt"), "q0008\n")
    gone, _ = left_by(cli, "v.csv", "o.csv", "d.csv", "ids.txt")
    assert gone == {"q0000", "q0003", "q0004", "q0006", "q0008"}


def test_one_copy_of_a_duplicate_stays(cli):
    values = np.tile(np.arange(12)[:, None] % 2, 7)
    values[:, 5:] = 0
    matrix_of(values, text=["a", "a", "a ", "b", "c", "d", "d"]).save("m")
    assert left_by(cli, audit_file(cli, "--flag", "duplicate"))[0] == {"q0001", "q0002", "q0006"}
    assert left_by(cli, audit_file(cli))[0] == {"q0001", "q0002", "q0005", "q0006"}


def test_a_card_tells_its_history_and_its_fit(cli):
    KINDS["revision"](np.linspace(-1, 1, 12), 0).save("m")
    selection = "m", "--exclude", write(Path("ids.txt"), "q10\nq11\nq12"), "--pool", "llm"
    cli("fit", *selection, "--model", "rasch", "-o", "fit")
    cli("publish", *selection, "lab/quiz", "--fit", "fit", "--dry-run", "card")
    card = Path("card/README.md").read_text()
    for words in (
        "88 items (2 fewer)",
        "85 items (3 fewer)",
        "Pooled the subjects by llm",
        "rasch",
    ):
        assert words in card
    assert pd.read_parquet("card/item_parameters.parquet")["discrimination"].nunique() == 1


@pytest.mark.parametrize(
    "dates",
    [
        ["2025-01-04T09:00", "2025-01-05T00:00", "2025-01-05 12:00:00Z", "2025-02-01"],
        ["20250104", "20250105", "2025-01-05", "2025/02/01"],
        [20250104, 20250105, 20250105, 20250201],
    ],
)
def test_a_date_stands_for_all_of_it_however_it_is_written(cli, dates):
    matrix = simulate(4, 20).matrix
    matrix.with_columns(subjects=pd.DataFrame({"date": dates}, matrix.subjects.index)).save("m")
    for condition, kept in {
        "<=2025-01-05": "012",
        ">2025-01-05": "3",
        ">=20250105": "123",
        "<20250105": "0",
        "=2025-01-05": "12",
        "!=20250105": "03",
        "<=2025-01": "012",
        "=2025": "0123",
        ">20250199": "3",
    }.items():
        table = cli("rank", "m", "--where", f"date{condition}", "--format", "json").table
        assert "".join(sorted(table["subject"].str[-1])) == kept, condition
    assert "2025-01-04" in cli("rank", "m", "--against", "date").out


def test_a_date_in_an_id_is_taken_whole(cli):
    write(Path("t.csv"), "model,item,correct\ngpt-4o-2024-08-06,q,1\nold-v1,q,0\n")
    cli("build", "table", "t.csv", "--subject-pattern", "{llm}-{date}", "-o", "m")
    assert irt.read("m").subjects[["llm", "date"]].to_numpy().tolist() == [
        ["gpt-4o", "2024-08-06"],
        ["old", "v1"],
    ]


def test_a_gate_says_what_it_did_not_look_at(cli):
    pair(0, 100, 0, 100, topic=["law"] * 100 + ["maths"] * 100).save("m")
    options = "--by", "topic", "--max-drop", "maths=0.05", "--format", "markdown"
    comment = cli("compare", "m", *PAIR, *options, "--where", "item!=q0000").out
    assert comment.startswith("### Passed in maths only")
    assert "worse, beyond noise, in overall and law" in comment
    assert "199 items (1 fewer)" in comment


def test_a_run_that_lost_its_failed_trials_fails():
    rows = KINDS["trials"](np.zeros(2), 0).responses
    matrix = irt.ResponseMatrix.from_long(
        rows.query("subject == 's00' or response == 1 or trial == 1")
    )
    [failure] = irt.compare(matrix, "s00", "s01", max_drop=0.02).failures
    assert failure.startswith("s01 is short of trials")
    assert irt.compare(matrix, "s00", "s01", max_drop=0.02, allow_missing=True)


def test_an_exclusion_never_misreads_a_file_in_silence(cli):
    simulate(6, 20).matrix.save("m")
    assert left_by(cli, write(Path("a.csv"), "item,decision\nq0000,keep\nq0001,drop"))[0] == {
        "q0001"
    }
    assert left_by(cli, write(Path("b.csv"), "item,topic\nq0000,law"))[0] == {"q0000"}
    write(Path("c.txt"), cli("audit", "m").out)
    assert "text for people" in cli("rank", "m", "--exclude", "c.txt", status=2).err
