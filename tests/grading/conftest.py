import itertools
import json
from typing import NamedTuple

import pytest

import irt
from tests.support import write, write_lines


class Graded(NamedTuple):
    """What `irt.grade` wrote about one program."""

    results: list
    reason: str = ""
    failures: dict = {}  # noqa: RUF012

    @property
    def passed(self):
        return all(result is True for result in self.results)


@pytest.fixture
def verdict(tmp_path, sandbox):
    """Grades one program on one problem. `stored` is its tests as JSON, if they are not lists."""
    folders = (tmp_path / f"grading-{number}" for number in itertools.count())

    def grade(code, inputs=("",), outputs=("ok",), fn_name=None, stored=None, **options):
        folder = next(folders)
        tests = stored or json.dumps({"inputs": inputs, "outputs": outputs, "fn_name": fn_name})
        problem = {"id": 0, "question": "", "input_output": tests}
        irt.grade(
            write(folder / "m.json", {"0": code}),
            write_lines(folder / "test.jsonl", [problem]),
            folder / "out",
            **{"timeout": 1, "memory": 512} | options,
        )
        names = ("all_results.json", "reasons.json", "failures.json")
        return Graded(
            *(json.loads((folder / "out/m" / name).read_text())["0"][0] for name in names)
        )

    return grade
