"""Files of programs or verdicts whose rows name their models."""

import json

import pytest

import irt
from tests.support import refused, totals, write, write_lines

RIGHT, WRONG = "print(input())", "print(0)"


@pytest.fixture
def grade(tmp_path, sandbox):
    tests = json.dumps({"inputs": ["7"], "outputs": ["7"]})
    rows = [{"id": number, "question": "", "input_output": tests} for number in (40, 50)]
    problems = write_lines(tmp_path / "test.jsonl", rows)

    def grade_and_read(path):
        counts = irt.grade(path, problems, tmp_path / "out")
        matrix = irt.read_apps(tmp_path / "out")
        assert sorted(counts.index) == list(matrix.subjects.index)
        return totals(matrix)

    return grade_and_read


@pytest.fixture(params=["programs", "verdicts"])
def read(request, tmp_path):
    """Writes files of `(model, problem, passes)`, and gives the totals by way of either reader."""

    def write_and_read(**rows_by_file):
        for name, rows in rows_by_file.items():
            records = [
                {"model": model, "task_id": task, "is_solved": ok, "code": RIGHT if ok else WRONG}
                for model, task, ok in rows
            ]
            write_lines(tmp_path / f"in/{name}.jsonl", records)
        if request.param == "programs":
            return request.getfixturevalue("grade")(tmp_path / "in")
        return totals(irt.read_apps(tmp_path / "in"))

    return write_and_read


def test_each_model_in_a_file_is_a_subject(read):
    rows = [("lab/owl", 40, True), ("wren", 40, False), ("lab/owl", 40, False), ("wren", 50, False)]
    assert read(all=rows) == {"lab/owl": (1, 2), "wren": (0, 2)}


def test_shards_of_one_model_are_one_subject(read):
    assert read(a=[("owl", 40, True)], b=[("owl", 50, False)]) == {"owl": (1, 2)}


def test_two_runs_of_one_model_stay_apart(read):
    found = read(direct=[("owl", 40, True)], cot=[("owl", 40, False)])
    assert found == {"direct/owl": (1, 1), "cot/owl": (0, 1)}


def test_a_path_is_neither_published_nor_followed(read, tmp_path):
    found = read(
        all=[("/home/al/a/tuned", 40, True), ("/home/al/b/tuned", 40, False), ("..", 40, True)]
    )
    assert [subject.partition("=")[0] for subject in found] == ["..", "tuned@path", "tuned@path"]
    assert not (tmp_path / "all_results.json").exists()


def test_rows_with_and_without_a_model_are_refused(read):
    with refused('Some rows of all name a model, such as "owl", and others do not'):
        read(all=[("owl", 40, True), (None, 50, True)])


def test_a_suffix_in_capitals_hides_no_file(grade, tmp_path):
    write_lines(tmp_path / "in/owl.JSONL", [{"task_id": 40, "code": RIGHT, "is_solved": True}])
    assert grade(tmp_path / "in") == totals(irt.read_apps(tmp_path / "in")) == {"owl": (1, 1)}


def test_models_that_would_share_a_folder_are_refused(grade, tmp_path):
    rows = [{"model": model, "task_id": 40, "code": RIGHT} for model in ("Owl", "owl")]
    with refused('"Owl" and "owl" would share the folder'):
        grade(write_lines(tmp_path / "all.jsonl", rows))


def test_livecodebenchs_array_is_graded_by_id_and_the_programs_are_kept(grade, tmp_path):
    rows = [
        {
            "question_id": "50",
            "code_list": [f"```python\n{RIGHT}\n```", WRONG],
            "output_list": ["", ""],
        },
        {"question_id": "40", "code_list": [RIGHT]},
    ]
    write(tmp_path / "in/owl.json", rows)
    assert grade(tmp_path / "in") == {"owl": (2, 3)}
    kept = json.loads((tmp_path / "out/owl/programs.json").read_text())
    assert kept == {"40": [RIGHT], "50": [RIGHT, WRONG]}
