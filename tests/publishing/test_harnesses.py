"""Exports that run. The real harnesses run where HARNESS_ENV names an environment that has them."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import contents, matrix_of, noticed, refused, write

HARNESSES = Path(os.environ.get("HARNESS_ENV", "")) / "bin"
needs_harnesses = pytest.mark.skipif(
    "HARNESS_ENV" not in os.environ, reason="scripts/test-harnesses runs this"
)
# Given no usage, the mock model would download a tokenizer.
ALWAYS_B = """
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
reply = ModelOutput.from_content("mockllm", "Let me think.\\nANSWER: b")
reply.usage = ModelUsage()
eval("task.py", model=get_model("mockllm/model", custom_outputs=[reply] * 4), display="none")
"""


def quiz(has_choices=True):
    """The second key was corrected to B, and the third accepts A and B."""
    answers = np.array([list("ABAB"), list("AAAA"), list("BBBB")])
    ids = ["007", "law/é 2", "3", "4"]
    items = pd.DataFrame(
        {"text": [f"Question {k} {{{{x}}}}?" for k in range(4)], "key": list("AAAB")}, ids
    )
    items = items.assign(choices=[["yes", "no", "never"]] * 4) if has_choices else items
    rows = (
        pd.DataFrame(answers, list("xyz"), ids)
        .stack()
        .rename_axis(["subject", "item"])
        .rename("answer")
        .reset_index()
    )
    rows["response"] = rows["answer"] == rows["item"].map(items["key"])
    verdicts = pd.DataFrame({"item": ids[1:3], "verdict": "rekey", "new_key": ["B", "A | B"]})
    return irt.revise(
        irt.ResponseMatrix.from_long(rows, items).with_facts(name="My quiz"), verdicts
    )


@pytest.mark.parametrize("harness", ["lm-eval", "inspect"])
def test_a_task_has_our_ids_corrected_keys_and_a_list_of_choices(harness, tmp_path):
    irt.export(quiz(), harness, tmp_path / "task")
    rows = list(map(json.loads, (tmp_path / "task/items.jsonl").read_text().splitlines()))
    accepted = {"007": ["A"], "law/é 2": ["B"], "3": ["A", "B"], "4": ["B"]}
    assert {row["irt_item"]: row["accepted"] for row in rows} == accepted
    assert rows[0]["choices"] == ["yes", "no", "never"]
    assert rows[0]["prompt"].endswith("?\nA. yes\nB. no\nC. never")


def test_only_an_earlier_export_is_replaced(tmp_path):
    irt.export(quiz(), "lm-eval", tmp_path / "task")
    with (tmp_path / "task/task.yaml").open("a") as settings:
        settings.write("num_fewshot: 5\n")
    with refused("task.yaml changed after irt wrote"):
        irt.export(quiz(), "lm-eval", tmp_path / "task")
    irt.export(quiz(), "inspect", tmp_path / "task", force=True)
    assert set(contents(tmp_path / "task")) == {"items.jsonl", "task.py"}
    with refused("left alone"):
        irt.export(quiz(), "inspect", write(tmp_path / "mine/task.py", "mine").parent)


def test_protected_text_makes_no_task_and_the_advice_works(tmp_path):
    protected = quiz().with_facts(protected=True)
    with refused("Protected text is never exported.*ids"):
        irt.export(protected, "lm-eval", tmp_path / "task")
    irt.export(protected, "ids", tmp_path / "ids.txt")
    assert (tmp_path / "ids.txt").read_text("utf-8").splitlines() == list(protected.items.index)


def test_apps_ids_are_its_runners_folders(tmp_path):
    matrix = irt.ResponseMatrix.from_wide(pd.DataFrame([[1, 0]], ["a"], ["test/0004", "test/0010"]))
    irt.export(matrix, "ids", tmp_path / "test.json")
    assert json.loads((tmp_path / "test.json").read_text()) == ["APPS/test/0004", "APPS/test/0010"]


def test_a_key_that_is_no_choice_is_refused(tmp_path):
    matrix = matrix_of(np.eye(2), text=["a", "b"], key=["A", "Z"], choices=[["yes", "no"]] * 2)
    with refused("none of the choices, for 1 item: q0001"):
        irt.export(matrix, "lm-eval", tmp_path / "task")


def test_a_dry_run_says_what_changes(tmp_path):
    irt.publish(quiz().where(subject=["x", "y"]), "lab/quiz", dry_run=tmp_path / "dry")
    rekey = pd.DataFrame({"item": ["007"], "verdict": "rekey", "new_key": "B"})
    with noticed(r"Adds 1 subject: z. Removes 1 item: 4. Changes 1 key: 007 \(A → B\)"):
        irt.publish(irt.revise(quiz(), rekey).without(["4"]), "lab/quiz", dry_run=tmp_path / "dry")


def test_the_commit_describes_what_changes(hub):
    irt.publish(quiz(), "lab/quiz")
    assert irt.publish(quiz().without(["4"]), "lab/quiz").changes.startswith("Removes 1 item: 4.")
    assert hub.repositories["lab/quiz"].description.startswith("Removes 1 item: 4")


def merged_back(matrix, logs):
    merged = irt.merge(matrix, run := irt.read_logs(logs))
    assert merged.shape == (4, 4)
    pd.testing.assert_frame_equal(merged.items[matrix.items.columns], matrix.items)
    return merged.wide().loc[run.subjects.index[0]]


@needs_harnesses
@pytest.mark.parametrize("has_choices", [True, False])
def test_the_circle_through_lm_eval(has_choices, tmp_path):
    irt.export(matrix := quiz(has_choices), "lm-eval", tmp_path / "task")
    options = (
        "--model dummy --include_path task --tasks irt_my_quiz --log_samples --output_path out"
    )
    subprocess.run([HARNESSES / "lm_eval", *options.split()], cwd=tmp_path, check=True)
    stated = json.loads(next(tmp_path.rglob("results_*.json")).read_text())["results"][
        "irt_my_quiz"
    ]
    assert (
        merged_back(matrix, tmp_path / "out").mean()
        == stated["acc,none" if has_choices else "exact_match,none"]
    )


@needs_harnesses
@pytest.mark.parametrize("has_choices", [True, False])
def test_the_circle_through_inspect(has_choices, tmp_path):
    irt.export(matrix := quiz(has_choices), "inspect", tmp_path / "task")
    subprocess.run([HARNESSES / "python", "-c", ALWAYS_B], cwd=tmp_path / "task", check=True)
    passed = merged_back(matrix, tmp_path / "task/logs")
    assert passed.to_dict() == {"007": 0, "law/é 2": 1, "3": 1, "4": 1}
