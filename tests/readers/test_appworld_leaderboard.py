import json
import shutil

import pytest

import irt
from tests.support import DATA, needs_data, noticed, refused, totals, write
from tests.support.leaderboards import (
    OFFICIAL_FILE,
    evaluation_of,
    pack,
    submission,
    tasks_of,
    unpack,
    write_leaderboard,
)

WHOLE = {"bot": (6, 12), "droid": (12, 12)}
NAME = "bot_test_normal"
EVALUATION = f"{NAME}/evaluations/test_normal.json"
SOUND = submission("bot", "test_normal", 3)
POINTER = "version https://git-lfs.github.com/spec/v1\n"


@pytest.fixture
def clone(tmp_path):
    return write_leaderboard(tmp_path / "clone", bot=3, droid=6)


def read_without_notice(*paths):
    with irt.errors.collecting_notices() as notices:
        matrix = irt.read_appworld(*paths)
    assert not notices
    return matrix


def reversed_passes():
    """The same totals, from the other level."""
    tasks = evaluation_of("test_normal", 3)["individual"]
    return {"individual": {k: v | {"success": not v["success"]} for k, v in tasks.items()}}


def test_the_matrix_and_its_card_record_the_match(clone, tmp_path):
    matrix = read_without_notice(clone)
    assert totals(matrix) == WHOLE
    assert matrix.subjects.loc["bot", ["official_entry", "llm"]].tolist() == ["botN-botC", "Owl"]
    assert "_leaderboard.json" in [file.name for file in matrix.benchmark.files]

    irt.publish(matrix, "you/appworld", dry_run=tmp_path / "preview")
    card = (tmp_path / "preview/README.md").read_text()
    assert "matched its figures on the official leaderboard" in card
    assert "neither inspected nor tuned on" in card


@pytest.mark.parametrize(
    ("members", "why"),
    [
        (submission("bot", "test_normal", 6), "task goal completion is 100.0, and .* is 50.0"),
        (SOUND | {EVALUATION: reversed_passes()}, "completion on level 1 is 0.0"),
        (SOUND | {EVALUATION: {"aggregate": {"task_goal_completion": 50}}}, "only aggregates"),
        (SOUND | {EVALUATION: "{"}, "not valid JSON"),
        (SOUND | {f"{NAME}/metadata.json": {"id": "other"}}, "no entry"),
        (SOUND | {f"{NAME}/tasks/n0_2/version/data.txt": "0.2.0"}, "different versions"),
        ({f"{NAME}/metadata.json": {"id": "botN"}}, "holds no evaluation"),
    ],
)
def test_a_submission_that_is_not_confirmed_costs_only_itself(clone, members, why):
    pack(clone, NAME, members)
    with noticed(f"Left out {NAME}.*{why}"):
        matrix = irt.read_appworld(clone)
    assert totals(matrix) == WHOLE | {"bot": (3, 6)}
    assert f"and were left out: {NAME}." in matrix.benchmark.description


def test_an_agent_that_lost_a_split_does_not_gain_by_it(tmp_path):
    clone = write_leaderboard(tmp_path, bot=3, droid=6)
    write(clone / "experiments/outputs/bot_test_challenge/leaderboard.bundle", "cut short")
    with noticed("Left out bot_test_challenge.*truncated"):
        ranking = irt.rank(irt.read_appworld(clone))
    assert ranking["partial"].to_dict() == {"droid": False, "bot": True}


def test_a_part_of_a_split_is_not_confirmed_by_an_equal_percentage(clone):
    members = submission("droid", "test_normal", 6)
    tasks = members["droid_test_normal/evaluations/test_normal.json"]["individual"]
    del tasks["n1_3"]
    pack(clone, "droid_test_normal", members)
    with noticed("Left out droid_test_normal. It has 5 tasks, and others have 6"):
        irt.read_appworld(clone)


def test_reports_stand_in_for_an_evaluation_of_aggregates(clone):
    reports = {
        f"{NAME}/tasks/{task}/evaluation/report.md": (
            f"Num Passed Tests : {int(position < 3)}\nNum Total  Tests : 1\n"
        )
        for position, task in enumerate(tasks_of("test_normal"))
    }
    pack(clone, NAME, SOUND | reports | {EVALUATION: {"aggregate": {}}})
    assert totals(read_without_notice(clone)) == WHOLE


@pytest.mark.parametrize(
    "stowaway",
    [
        submission("bot", "test_normal", 6, name=f"{NAME}_backup"),
        submission("bot", "test_normal", 6, name=f"old/{NAME}"),
        submission("bot", "test_normal", 6, name=f"a_{NAME}"),
        {f"{NAME}/evaluations/test_challenge.json": evaluation_of("test_challenge", 6)},
    ],
)
def test_what_was_packed_along_is_no_part_of_a_submission(clone, stowaway):
    pack(clone, NAME, SOUND | stowaway)
    assert totals(read_without_notice(clone)) == WHOLE


def test_a_backup_is_left_out_of_a_bundle_with_no_leaderboard(tmp_path):
    bundle = pack(tmp_path, NAME, SOUND | submission("bot", "test_normal", 6, f"{NAME}_backup"))
    assert totals(irt.read_appworld(bundle)) == {"bot": (3, 6)}


def test_an_unpacked_backup_is_no_agent(clone):
    unpack(clone, SOUND | submission("bot", "test_normal", 3, name=f"{NAME}_backup"))
    with noticed(f"Left out the folder {NAME}_backup.*a copy.*remove the id"):
        assert totals(irt.read_appworld(clone)) == WHOLE


def test_a_submission_that_was_evaluated_again_replaces_its_stale_bundle(clone):
    pack(clone, NAME, submission("bot", "test_normal", 6))
    unpack(clone, SOUND)
    assert totals(read_without_notice(clone)) == WHOLE


def test_a_stale_submission_is_left_out_unpacked_too(clone):
    stale = submission("bot", "test_normal", 6)
    pack(clone, NAME, stale)
    unpack(clone, stale)
    with noticed(f"Left out {NAME}"):
        assert totals(irt.read_appworld(clone))["bot"] == (3, 6)


def test_a_folder_that_disagrees_is_named_though_its_bundle_is_taken(clone):
    unpack(clone, submission("bot", "test_normal", 6))
    with noticed(f"Left out the folder {NAME}. Its task goal completion is 100.0"):
        assert totals(irt.read_appworld(clone)) == WHOLE


def test_an_own_run_under_an_official_name_is_refused(clone):
    unpack(clone, {"bot_dev/evaluations/dev.json": {"individual": {"d_1": {"success": True}}}})
    with refused("Runs of your own have the name of the leaderboard's bot"):
        irt.read_appworld(clone)


@needs_data
def test_a_real_agent_with_only_the_easier_split_does_not_come_first(tmp_path):
    clone = shutil.copytree(DATA / "appworld/leaderboard", tmp_path / "clone")
    write(clone / "experiments/outputs/plan_exec_gpt4o_test_challenge/leaderboard.bundle", "cut")
    ranking = irt.rank(irt.read_appworld(clone))
    assert list(ranking.index[:2]) == ["react_gpt4o", "plan_exec_gpt4o"]


def test_a_users_own_run_needs_no_entry_and_gets_no_mark(clone):
    mine = submission("mine", "test_normal", 5)
    unpack(clone, mine)
    assert totals(read_without_notice(clone)) == WHOLE | {"mine": (5, 6)}
    pack(clone, "mine_test_normal", mine)
    with noticed("Took mine_test_normal as your own run"):
        matrix = irt.read_appworld(clone)
    assert totals(matrix) == WHOLE | {"mine": (5, 6)}
    assert matrix.subjects["official_entry"].isna().tolist() == [False, False, True]


def test_a_bundle_with_no_entry_is_taken_only_if_it_is_named(clone):
    bundle = pack(clone, "vole_test_normal", submission("vole", "test_normal", 6))
    with noticed("Left out vole_test_normal. The leaderboard has no entry"):
        assert totals(irt.read_appworld(clone)) == WHOLE
    for paths in ([bundle, clone], [clone, bundle]):
        with noticed("Took vole_test_normal as your own run"):
            assert totals(irt.read_appworld(*paths)) == WHOLE | {"vole": (6, 6)}


def test_a_named_bundle_is_checked_too(clone):
    bundle = pack(clone, NAME, submission("bot", "test_normal", 6))
    with refused(f"confirm no submission.*{NAME}. Its task goal completion is 100.0"):
        irt.read_appworld(bundle)


def test_entries_without_results_are_named(clone):
    for name in ("bot_test_normal", "bot_test_challenge", "droid_test_normal"):
        shutil.rmtree(clone / "experiments/outputs" / name)
    with noticed(r"2 agents .*: bot with Owl and droid with Owl \(on test_normal\)"):
        irt.read_appworld(clone)


def test_a_clone_without_git_lfs_is_refused_though_it_has_a_plain_bundle(clone):
    first, *others = sorted(clone.rglob("*.bundle"))
    plain = first.read_bytes()
    write(first, POINTER)
    with noticed("Left out bot_test_challenge.*git lfs pull"):
        irt.read_appworld(clone)

    write(first, plain)
    for bundle in others:
        write(bundle, POINTER)
    with refused("git lfs pull"):
        irt.read_appworld(clone)


def test_a_damaged_entry_costs_only_its_agent(clone):
    first, second = json.loads((clone / OFFICIAL_FILE).read_text())
    write(clone / OFFICIAL_FILE, [first | {"id": None}, second])
    with noticed("Passed over an entry.*_leaderboard.json, entry 1"):
        assert totals(irt.read_appworld(clone)) == {"droid": (12, 12)}


def test_damaged_metadata_in_an_unpacked_submission_costs_nothing(clone):
    unpack(clone, SOUND | {f"{NAME}/metadata.json": "{"})
    with noticed(f"Left out the folder {NAME}.*not valid JSON"):
        assert totals(irt.read_appworld(clone)) == WHOLE


def test_a_copy_does_not_displace_the_submission(clone):
    unpack(clone, submission("bot", "test_normal", 3, name=f"a_{NAME}"))
    with noticed(f"Left out the folder a_{NAME}. It has the id of {NAME}"):
        assert totals(irt.read_appworld(clone)) == WHOLE


def test_a_pattern_that_names_every_bundle_admits_no_stranger(clone):
    pack(clone, "vole_test_normal", submission("vole", "test_normal", 6))
    assert totals(irt.read_appworld(*clone.rglob("*.bundle"))) == WHOLE
