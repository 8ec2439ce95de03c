"""Running a command of an earlier commit beside the present one."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAST_RELEASE = "46c7149"


def earlier_commit() -> str:
    return os.environ.get("IRT_AGAINST", LAST_RELEASE)


@cache
def _checkout(commit: str) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    command = ["git", "archive", commit, "irt"]
    archive = subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    for home in (folder.name, ROOT):  # Neither version is to pay for compiling.
        compileall.compile_dir(Path(home, "irt"), quiet=1)
    return folder


def run_python(*arguments: object, is_earlier: bool = False) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output, with that version of irt on the path."""
    earlier_home = _checkout(earlier_commit()).name
    home = earlier_home if is_earlier else ROOT
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(
        command, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output
