"""The sentences that the commands print, with the first rows of each table."""

import io
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import partial

import pandas as pd

from irt.cli import main
from tests.golden.on_kinds import example

_TABLE_LINES = 4  # the headings, the rule and two rows


def printed(matrix, *commands, **files):
    """Run commands in a scratch folder, which has the matrix as `m` and each frame as a CSV file.

    Markdown is asked for where there is a choice, since it is not wrapped to a terminal's width.
    """
    texts = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        matrix.save("m")
        for name, table in files.items():
            pd.DataFrame(table).to_csv(f"{name}.csv", index=False)
        for command in commands:
            texts.append(_output_of(command.split()))
    return texts


def _output_of(words):
    has_formats = words[0] not in ("label", "propose", "shorten")
    if has_formats:
        words += ["--format", "markdown"]
    out = io.StringIO()
    err = io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), suppress(SystemExit):
        main(words)
    lines = _with_tables_cut(out.getvalue()) if has_formats else [_unwrapped(out.getvalue())]
    return "\n".join([f"$ irt {words[0]}", *lines, _unwrapped(err.getvalue())])


def _unwrapped(text):
    return " ".join(text.split())


def _with_tables_cut(text):
    n_table_lines = 0
    for line in text.splitlines():
        n_table_lines = n_table_lines + 1 if line.startswith("|") else 0
        if n_table_lines <= _TABLE_LINES and not set(line) <= set("|-: "):
            yield line


def _on_kind(kind, command):
    return printed(example(kind), command)


_KINDS = ["scores", "groups", "mixed suite", "skipped benchmark", "two blocks"]
_COMMANDS = {
    "rank": "rank m",
    "wide": "rank m --by topic --wide --show llm --intervals",
    "pairs": "rank m --pairs",
    "frontier": "rank m --against usd",
    "parts": "rank m --parts",
    "compare": "compare m s09 s01 --by topic --max-drop 0.02",
    "power": "power m",
    "fit": "fit m",
    "audit": "audit m",
    "similar": "similar m",
    "dif": "dif m --by scaffold --focal agentic",
    "explain": "explain m",
}

CASES = {
    f"{name}, {kind}": partial(_on_kind, kind, command)
    for name, command in _COMMANDS.items()
    for kind in _KINDS
}
