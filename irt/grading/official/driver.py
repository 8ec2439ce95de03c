"""Runs a program on all of its tests, as APPS's official harness does.

The sandbox is given this file as its program, and calls `run_tests`. So it may import nothing of
irt's. It never sees an expected output.

The harness loads a program once, as a module named `tmp_sol`, and runs every test in that process.
A program that reads standard input first becomes the body of a function, which each test calls.
"""

import builtins
import contextlib
import fractions
import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import types
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

# All that a program may use without importing it.
PRELUDE = """\
import collections, fractions, heapq, itertools, math, random, sys, time
import numpy as np
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from functools import lru_cache
from heapq import *
from itertools import accumulate, combinations, permutations, product
from math import ceil, cos, exp, fabs, floor, gcd, log, log2, sin, sqrt, tan
from typing import List, Tuple
"""
DISABLED = {
    builtins: "exit help quit",
    os: "chdir chmod chown chroot fchdir fchmod fchown fork forkpty getcwd kill killpg lchflags "
    "lchmod lchown putenv remove removedirs rename renames replace rmdir setuid system truncate "
    "unlink",
    shutil: "chown move rmtree",
    subprocess: "Popen",
}
HIDDEN_MODULES = ("ipdb", "joblib", "psutil", "resource", "tkinter")
# Python's and Linux's defaults, which the sandbox raises.
RECURSION_LIMIT = 1000
INTEGER_DIGITS = 4300
STACK_BYTES = 8 * 2**20

Outcome = dict[str, Any]  # Its one key is `printed`, `returned` or `fault`.


class TimeIsUpError(Exception):
    """A test took too long. As in the harness, a program can catch this."""


def run_tests(program: str, function: str | None, inputs: list[Any], seconds: float) -> Outcome:
    """Return each test's outcome as `outcomes`, or the `fault` that kept the program from loading.

    Each input is a text, or the arguments for `function`. Loading and each test get `seconds` on
    the clock, and the result has the time of them all together, as `seconds`.
    """
    start = time.monotonic()
    withdraw_allowances()
    try:
        with time_limit(seconds):
            entry_point = load(program, function)
    except Exception as error:
        return {"fault": in_words(error)}
    run_test = call_with if function else feed
    outcomes = [outcome_of(partial(run_test, entry_point, given), seconds) for given in inputs]
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    sys.set_int_max_str_digits(0)  # The outcomes must still be written.
    return {"outcomes": outcomes, "seconds": time.monotonic() - start}


def withdraw_allowances() -> None:
    """Undo what the sandbox does to help a program, and disable what the harness disables."""
    sys.setrecursionlimit(RECURSION_LIMIT)
    sys.set_int_max_str_digits(INTEGER_DIGITS)
    with contextlib.suppress(ValueError, OSError):  # macOS refuses it.
        _, ceiling = resource.getrlimit(resource.RLIMIT_STACK)
        resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, ceiling))
    vars(fractions).pop("gcd", None)
    for module, names in DISABLED.items():
        vars(module).update(dict.fromkeys(names.split()))
    sys.modules.update(dict.fromkeys(HIDDEN_MODULES))  # type: ignore[arg-type]


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TimeIsUpError`, once, if the block takes longer than this on the clock."""

    def interrupt(*_: object) -> None:
        print("time is up")  # noqa: T201 - The harness prints too, which spoils a late answer.
        raise TimeIsUpError(f"time-out after {seconds:g} s")

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def load(program: str, function: str | None) -> Callable[..., Any]:
    """Load the program, and return what each test calls. `__name__` is never `__main__`."""
    module = types.ModuleType("tmp_sol")
    sys.modules[module.__name__] = module
    source = PRELUDE + (program if function else as_function(program))
    exec(compile(source, "program.py", "exec", dont_inherit=True), vars(module))
    owner = module.Solution() if function and "class Solution" in program else module
    entry_point: Callable[..., Any] = getattr(owner, function or "code")
    return entry_point


def as_function(program: str) -> str:
    """Make a program the body of a function `code`, apart from the imports that it starts with.

    This works on the text, so the lines of a long string are indented too. The program's variables
    become local ones, which its functions cannot reach with `global`.
    """
    lines = program.split("\n")
    n_imports = 0
    while n_imports < len(lines) and lines[n_imports].startswith(("from ", "import ")):
        n_imports += 1
    body = [f"\t{line}" for line in lines[n_imports:]]
    opening = ["stdin, stdout = sys.stdin, sys.stdout", "def code():"]
    return "\n".join([*lines[:n_imports], *opening, *body, ""])


def outcome_of(test: Callable[[], Outcome], seconds: float) -> Outcome:
    """Run one test. An exception fails only this test, but an exit ends them all."""
    try:
        with time_limit(seconds):
            return test()
    except Exception as error:
        return {"fault": in_words(error)}


def feed(entry_point: Callable[[], Any], text: str) -> Outcome:
    """Run a program on an input, and keep what it prints to `sys.stdout`.

    That and `sys.stdin` are only `StringIO`, with no `buffer`. The name `stdin` is still the real
    stream, which is empty, but has stand-ins for three methods. Any file that is opened holds the
    input.
    """
    lines = text.split("\n")
    printed = io.StringIO()
    vars(printed).update(close=lambda _: None)  # As in the harness, `close()` is a `TypeError`.
    with (
        contextlib.redirect_stdout(printed),
        mock.patch.multiple(
            sys.stdin,
            read=lambda *_: text,
            readline=partial(lambda unread, *_: next(unread), iter(lines)),
            readlines=lambda *_: list(lines),
        ),
        mock.patch("sys.stdin", io.StringIO(text)),
        mock.patch("builtins.open", mock.mock_open(read_data=text)),
        contextlib.suppress(SystemExit),
    ):
        entry_point()
    return {"printed": printed.getvalue()}


def call_with(function: Callable[..., Any], arguments: Any) -> Outcome:
    """Call a function. If its first argument is a map with integer keys, it gets only that."""
    with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
        arguments = [{int(key): value for key, value in arguments[0].items()}]
    return {"returned": tagged(function(*arguments))}


def tagged(value: Any) -> Any:
    """Write a value for JSON, and keep what decides `==`, such as whether a sequence is a tuple.

    `matching.untagged` undoes this. A value that can equal nothing in JSON is kept as its name.
    """
    if isinstance(value, np.ndarray | np.number | np.bool_):  # Each is compared entry by entry.
        return {"array": tagged(value.tolist())}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [tagged(entry) for entry in value]
    if isinstance(value, tuple):
        return {"tuple": [tagged(entry) for entry in value]}
    if isinstance(value, dict):
        return {"dict": [[tagged(key), tagged(entry)] for key, entry in value.items()]}
    if isinstance(value, fractions.Fraction | Decimal):  # It may equal a plain number.
        for kind in (int, float):
            with contextlib.suppress(ArithmeticError, ValueError):
                if value == kind(value):
                    return kind(value)
    return {"other": type(value).__name__}


def in_words(error: Exception) -> str:
    """Say what went wrong, as the last line of a traceback does."""
    return str(error) if isinstance(error, TimeIsUpError) else f"{type(error).__name__}: {error}"
