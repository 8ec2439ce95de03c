"""Record what every command prints and writes on the real data, to hold a change against it.

    python -m benchmarks.record before            # on the old code
    python -m benchmarks.record after             # on the new
    diff -r --exclude=work before after

Words after the folder keep only the commands whose line has one of them, such as `rank` or `epoch`.
A matrix that those need is built first, unless it is already in the folder's `work`.
"""

import contextlib
import io
import json
import os
import re
import shlex
import shutil
import sys
import traceback
from pathlib import Path

import pandas as pd

from benchmarks.common import DATA
from irt.cli import main as run_irt

# A line that ends in `-o NAME` makes NAME, for the later lines that mention it.
COMMANDS = Path(__file__).with_name("recorded_commands.txt")
ROWS_KEPT = 400


def run(line: str) -> str:
    """Return the command's exit status, its notices and its output."""
    output = io.StringIO()
    notices = io.StringIO()
    status: object = 0
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(notices):
        try:
            run_irt(shlex.split(line))
        except SystemExit as end:
            status = end.code or 0
        except Exception:
            traceback.print_exc()
    return f"$ irt {line}\nstatus {status}\n{notices.getvalue()}\n{output.getvalue()}"


def described(path: Path) -> str:
    """Return a written file's content as text, so that two versions can be compared."""
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
        return "".join(map(described, files))
    heading = f"\n== {path}\n"
    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
        step = max(len(table) // ROWS_KEPT, 1)
        return f"{heading}{table.shape}\n{table[::step].to_csv()}"
    if path.suffix == ".json":
        return heading + json.dumps(json.loads(path.read_text()), indent=1, sort_keys=True)
    if path.suffix == ".html":
        prose = re.sub(r"(?s)<(script|style|svg)\b.*?</\1>|<[^>]*>", "\n", path.read_text())
        return heading + "\n".join(filter(None, map(str.strip, prose.splitlines())))
    if path.suffix in (".csv", ".md", ".txt", ".jsonl", ".yaml"):
        return heading + "\n".join(path.read_text().splitlines()[:ROWS_KEPT])
    return heading


def rounded(text: str) -> str:
    """Cut long decimals, whose last digits depend on the order of summation."""
    return re.sub(r"-?\d+\.\d{6,}(e-?\d+)?", lambda number: f"{float(number[0]):.4g}", text)


def written_by(line: str) -> str | None:
    match = re.search(r" (?:-o|--dry-run|--plots?) (\S+)$", line)
    return match[1] if match else None


def chosen(lines: list[str], words: list[str]) -> list[str]:
    """Return the lines that have one of `words`, after those that make what they need."""
    kept: list[str] = []
    needed: set[str] = set()
    for line in reversed(lines):
        product = written_by(line)
        is_asked = not words or any(word in line for word in words)
        if is_asked or (product in needed and not Path(str(product)).exists()):
            kept.insert(0, line)
            needed.update(re.split(r"[ /]", line))
    return kept


def main(folder: str, *words: str) -> None:
    records = Path(folder).absolute()
    data = DATA.resolve()
    work = records / "work"
    work.mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    if not Path("data").exists():
        Path("data").symlink_to(data)
    Path("verdicts.csv").write_text(
        "item,verdict,new_key\nvirology/1,drop,\nvirology/2,rekey,A\nanatomy/3,keep,\n"
    )
    lines = [line for line in COMMANDS.read_text().splitlines() if line and line[0] != "#"]
    for line in chosen(lines, list(words)):
        product = written_by(line)
        if product and Path(product).exists():
            remove(Path(product))
        text = run(line)
        if product and Path(product).exists():
            text += described(Path(product))
        name = re.sub(r"\W+", "-", line)[:150]
        (records / f"{name}.txt").write_text(rounded(text.replace(str(work), ".")))


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
