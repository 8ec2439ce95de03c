import json

import pytest

import irt
from irt.readers.appworld.bundles import write_bundle
from tests.support import DATA, cells, needs_data, noticed, refused, write


def evaluation(**aggregate):
    individual = {
        "3650990_1": {
            "success": True,
            "difficulty": 1,
            "num_tests": 2,
            "passes": [{}, {}],
            "failures": [],
        },
        "27e1026_1": {
            "success": False,
            "difficulty": 3,
            "num_tests": 4,
            "passes": [{}],
            "failures": [{}],
        },
    }
    return {"aggregate": aggregate, "individual": individual}


def report(passed, total):
    return (
        f"Num Passed Tests : {passed}\nNum Failed Tests : {total - passed}\nNum Total  Tests : "
        f"{total}\n"
    )


def test_two_splits_in_bundles_are_one_subject(tmp_path):
    metadata = json.dumps({"method": {"name": "ReAct"}, "llm": {"name": "M", "tooltip": "m-1"}})
    old = {"individual": {"0000001_2": {"passes_fully": True, "difficulty": 2}}}
    for split, content in (("test_normal", evaluation()), ("test_challenge", old)):
        members = {
            f"bot_{split}/metadata.json": metadata,
            f"bot_{split}/evaluations/{split}.json": json.dumps(content),
        }
        write_bundle(tmp_path / f"runs/bot_{split}/leaderboard.bundle", members)
    write_bundle(
        tmp_path / "data.bundle", {"data/tasks/3650990_1/specs.json": '{"instruction": "Made up."}'}
    )
    matrix = irt.read_appworld(tmp_path / "runs", tasks=tmp_path / "data.bundle")
    assert matrix.subjects.to_dict("index") == {"bot": {"llm": "m-1", "scaffold": "ReAct"}}
    assert matrix.items.loc["3650990_1"].tolist() == [
        "Made up.",
        "1",
        "3650990",
        "test_normal",
        "3",
    ]
    assert matrix.responses["score"].tolist()[1:] == [0.25, 1]
    assert matrix.benchmark.protected
    assert str(tmp_path) not in json.dumps(matrix.benchmark.to_json())


@pytest.mark.parametrize(
    ("file", "given", "subject"),
    [
        (
            "experiments/outputs/bot/lab/m1/test_normal/evaluations/test_normal.json",
            ".",
            "bot/lab/m1",
        ),
        ("bot_dev/evaluations/dev.json", "bot_dev", "bot"),
        ("bot_mine/evaluations/mine.json", "bot_mine/evaluations/mine.json", "bot"),
        ("bot/test_normal/evaluations/test_normal.json", "bot/test_normal", "bot"),
        ("bot/test_normal.json", "bot/test_normal.json", "bot"),
        ("results/bot_test_normal.json", "results", "bot"),
        ("test_normal/bot/evaluations/test_normal.json", ".", "bot"),
        ("test_normal/bot_test_normal/evaluations/test_normal.json", ".", "bot"),
    ],
)
def test_subjects_are_named_without_their_split(tmp_path, file, given, subject):
    write(tmp_path / file, evaluation())
    assert list(irt.read_appworld(tmp_path / given).subjects.index) == [subject]


def test_a_crashed_run_is_read_from_its_reports(tmp_path):
    write(tmp_path / "bot/tasks/a_1/evaluation/report.md", report(3, 3))
    write(tmp_path / "bot/tasks/a_2/evaluation/report.md", report(1, 4))
    matrix = irt.read_appworld(tmp_path)
    assert matrix.responses[["response", "score"]].to_numpy().tolist() == [[1, 1], [0, 0.25]]


def test_single_task_files_only_fill_gaps(tmp_path):
    write(tmp_path / "bot/evaluations/dev.json", evaluation())
    for task in ("27e1026_1", "new_1"):
        write(
            tmp_path / f"bot/evaluations/on_only_{task}.json",
            {"individual": {task: {"success": True}}},
        )
    matrix = irt.read_appworld(tmp_path)
    assert cells(matrix) == {("bot", "27e1026_1"): 0, ("bot", "3650990_1"): 1, ("bot", "new_1"): 1}


def test_a_wrong_aggregate_is_refused(tmp_path):
    write(tmp_path / "bot/evaluations/dev.json", evaluation(task_goal_completion=75.0))
    with refused("states a task_goal_completion of 75.0, but its tasks give 50.0"):
        irt.read_appworld(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "bot/leaderboard.bundle",
            "version https://git-lfs.github.com/spec/v1\n",
            "leaderboard.bundle.*git lfs pull",
        ),
        ("bot/leaderboard.bundle", "short", "not an AppWorld bundle"),
        (
            "bot/evaluations/dev.json",
            {"aggregate": {"task_goal_completion": 1}},
            "dev.json holds only aggregates",
        ),
        ("bot/evaluations/dev.json", '{"individual": {', "dev.json is not valid JSON"),
        (
            "bot/evaluations/dev.json",
            {"individual": {"a_1": {"success": "no"}}},
            'task a_1: success is "no"',
        ),
        ("bot/tasks/a_1/evaluation/report.md", "cut", "report.md lacks sound counts"),
        ("bot/log.txt", "", "Found no AppWorld results"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, name, content, message):
    write(tmp_path / name, content)
    with refused(message):
        irt.read_appworld(tmp_path)


def test_a_truncated_bundle_is_refused(tmp_path):
    bundle = tmp_path / "a.bundle"
    write_bundle(bundle, {"bot/evaluations/dev.json": json.dumps(evaluation())})
    write(bundle, bundle.read_bytes()[:-30])
    with refused("truncated"):
        irt.read_appworld(bundle)


def test_two_runs_under_one_name_are_not_mixed(tmp_path):
    for folder, success in (("a", True), ("b", False)):
        text = json.dumps({"individual": {"t_1": {"success": success}}})
        write(tmp_path / folder / "bot/evaluations/dev.json", text)
        write_bundle(tmp_path / f"{folder}.bundle", {"bot/evaluations/dev.json": text})
    assert cells(irt.read_appworld(tmp_path / "a", tmp_path / "b")) == {
        ("a/bot", "t_1"): 1,
        ("b/bot", "t_1"): 0,
    }
    with refused("a.bundle.*b.bundle.*different results"):
        irt.read_appworld(tmp_path / "a.bundle", tmp_path / "b.bundle")


@needs_data
def test_the_real_bundles_give_the_official_figures():
    folder = DATA / "appworld/leaderboard"
    matrix = irt.read_appworld(folder).where(split="test_normal")
    assert matrix.subjects["official_entry"].nunique() == 14
    entries = json.loads((folder / "experiments/outputs/_leaderboard.json").read_text())
    official = {
        (e["method"]["name"], e["llm"]["tooltip"]): e["test_normal"]["all"] for e in entries
    }
    for metric, name in (
        ("accuracy", "task_goal_completion"),
        ("group_accuracy", "scenario_goal_completion"),
    ):
        for row in irt.rank(matrix, metric).join(matrix.subjects).to_dict("records"):
            assert 100 * row[metric] == pytest.approx(
                official[row["scaffold"], row["llm"]][name], abs=0.056
            )


def test_a_scenario_short_of_a_task_is_not_complete(tmp_path):
    tasks = ["aaaaaaa_1", "aaaaaaa_2", "bbbbbbb_1", "bbbbbbb_2", "bbbbbbb_3"]
    individual = {task: {"success": task < "b"} for task in tasks}
    write(tmp_path / "bot/evaluations/dev.json", {"individual": individual})
    assert irt.rank(irt.read_appworld(tmp_path), "group_accuracy")["group_accuracy"].item() == 0


def test_a_tooltip_that_is_no_id_and_mixed_data_versions(tmp_path):
    for name, tooltip, version in (("a", "openai", "0.1.0"), ("b", "gpt-4o-mini", "0.2.0")):
        write(tmp_path / name / "evaluations/dev.json", {"individual": {"t_1": {"success": True}}})
        write(tmp_path / name / "metadata.json", {"llm": {"name": "GPT", "tooltip": tooltip}})
        write(tmp_path / name / "tasks/t_1/version/data.txt", version)
    with refused(r"different versions.*0.1.0 \(a\) and 0.2.0 \(b\).*data_version="):
        irt.read_appworld(tmp_path)
    with noticed(r"Left out.*0.2.0 \(b\)"):
        old = irt.read_appworld(tmp_path, data_version="0.1.0")
    new = irt.read_appworld(tmp_path / "b")
    assert [old.subjects["llm"].item(), new.subjects["llm"].item()] == ["GPT", "gpt-4o-mini"]
    with refused("different versions of the benchmark's data: 0.1.0 and 0.2.0"):
        irt.merge(old, new)
    with refused('No run is on version "9"'):
        irt.read_appworld(tmp_path, data_version="9")


def test_tasks_that_ran_and_were_never_evaluated_do_not_vanish(tmp_path):
    for task in ("a_1", "a_2"):
        write(tmp_path / f"bot/tasks/{task}/logs/environment_io.md", "A step.")
    write(tmp_path / "bot/tasks/a_1/evaluation/report.md", report(3, 3))
    with refused("bot ran 1 task with no evaluation: a_2.*partial=True"):
        irt.read_appworld(tmp_path)
    assert cells(irt.read_appworld(tmp_path, partial=True)) == {("bot", "a_1"): 1}


def test_tasks_that_a_whole_evaluation_lacks_are_named(tmp_path):
    write(tmp_path / "bot/evaluations/dev.json", evaluation())
    write(tmp_path / "bot/tasks/a_1/logs/nested/calls.jsonl", "")
    with noticed("bot ran 1 task with no evaluation: a_1. Its figures are over the other 2"):
        irt.read_appworld(tmp_path)


def test_an_agent_that_was_never_evaluated_is_named_and_the_task_data_is_not(tmp_path):
    write(tmp_path / "bot/evaluations/dev.json", evaluation())
    write(tmp_path / "droid/tasks/a_1/dbs/mail.jsonl", "")
    write(tmp_path / "data/tasks/a_1/dbs/mail.jsonl", "")
    write(tmp_path / "data/tasks/a_1/specs.json", {})
    with noticed(r"having no evaluation inside: droid\."):
        irt.read_appworld(tmp_path)


def test_a_run_that_records_no_version_goes_with_the_chosen_one(tmp_path):
    for name in ("a", "b"):
        write(tmp_path / name / "evaluations/dev.json", evaluation())
    write(tmp_path / "b/tasks/3650990_1/version/data.txt", "0.2.0")
    assert list(irt.read_appworld(tmp_path, data_version="0.1.0").subjects.index) == ["a"]


def test_one_run_on_two_versions_of_the_data_is_refused(tmp_path):
    for task, version in (("a_1", "0.1.0"), ("a_2", "0.2.0")):
        write(tmp_path / f"bot/tasks/{task}/evaluation/report.md", report(1, 1))
        write(tmp_path / f"bot/tasks/{task}/version/data.txt", version)
    with refused("bot ran its tasks on different versions .*: 0.1.0 and 0.2.0"):
        irt.read_appworld(tmp_path)


def test_an_evaluation_is_known_by_its_own_keys_wherever_they_lie(tmp_path):
    write(tmp_path / "bot_dev.json", {"notes": "x" * 2_000_000} | evaluation())
    write(tmp_path / "settings.json", {"report": {"aggregate": True}})
    assert irt.read_appworld(tmp_path).shape == (1, 2)


def test_folders_by_split_hold_one_agent(tmp_path):
    for split in ("dev", "train"):
        content = {"individual": {f"{split}_1": {"success": True}}}
        write(tmp_path / split / f"bot/evaluations/{split}.json", content)
    for paths in ([tmp_path], [tmp_path / "dev", tmp_path / "train"]):
        assert cells(irt.read_appworld(*paths)) == {("bot", "dev_1"): 1, ("bot", "train_1"): 1}


def test_experiments_of_two_models_are_not_one_agent(tmp_path):
    for split, llm in (("test_normal", "owl"), ("test_challenge", "wren")):
        content = {"individual": {f"{llm}_1": {"success": True}}}
        write(tmp_path / f"bot_{split}/evaluations/{split}.json", content)
        write(tmp_path / f"bot_{split}/metadata.json", {"llm": {"name": llm}})
    with refused('gives bot the llm "owl", and its other experiment "wren"'):
        irt.read_appworld(tmp_path)


def test_a_task_with_two_levels_is_refused(tmp_path):
    for level in (1, 2):
        content = {"individual": {"a_1": {"success": True, "difficulty": level}}}
        write(tmp_path / f"bot{level}/evaluations/dev.json", content)
    with refused("a_1 level 2, and another run gives it 1"):
        irt.read_appworld(tmp_path)
