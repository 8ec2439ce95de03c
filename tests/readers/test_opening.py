"""`irt.read` opens a saved matrix of any format, here or on the Hub."""

import subprocess
import sys

import pandas as pd
import pytest

import irt
from tests.support import ROOT, assert_same, contents
from tests.support.hub_stand_in import Repository

FIXTURES = ROOT / "tests/fixtures"
SAVED_MATRICES = sorted(file.parent for file in FIXTURES.glob("format-*/*/matrix.json"))


@pytest.mark.parametrize(
    "folder", SAVED_MATRICES, ids=lambda folder: folder.relative_to(FIXTURES).as_posix()
)
def test_each_saved_format_opens_from_the_hub_as_from_disk(hub, folder):
    hub.repositories["lab/old"] = Repository(private=False)
    hub.repositories["lab/old"].commit(contents(folder))
    downloaded = irt.read("hf://lab/old")
    local = irt.read(folder)
    assert_same(downloaded, local)
    pd.testing.assert_frame_equal(downloaded.tests, local.tests)
    assert downloaded.benchmark.to_json() == local.benchmark.to_json()
    assert downloaded.benchmark.history == local.benchmark.history
    assert downloaded.benchmark.errata == local.benchmark.errata


def test_opening_a_saved_matrix_imports_no_reader():
    program = (
        "import sys, irt\n"
        "irt.read(sys.argv[1])\n"
        "print(*sorted(name for name in sys.modules if name.startswith('irt.readers.')))"
    )
    arguments = [sys.executable, "-c", program, FIXTURES / "format-3/matrix"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True, timeout=300)
    assert done.stdout.split() == ["irt.readers.opening"]
