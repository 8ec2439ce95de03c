"""Runs inside the sandbox as its first process, and forks a fresh child for each test.

It is started as a script, and imports only from the standard library. Requests and replies are
lines of JSON. It relays what the program wrote and never sees an expected output, so a program that
took it over could still pass only by giving the right answer. A checker has a sandbox to itself.
"""

import atexit
import builtins
import contextlib
import ctypes
import gc
import io
import json
import marshal
import math
import os
import re
import resource
import signal
import sys
import time
import types
from typing import Any, BinaryIO

# What the official harness puts before every program.
PRELUDE = """
import bisect, collections, fractions, functools, heapq, itertools
import math, random, re, string, sys, time
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from functools import lru_cache
from heapq import *
from itertools import accumulate, combinations, permutations, product
from math import ceil, cos, exp, fabs, floor, gcd, log, log2, sin, sqrt, tan
from typing import Dict, List, Optional, Set, Tuple
"""
MIB = 2**20
RESULT = 3  # the descriptor for a call's return value
STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr")
CHECKER_CRASHED = 3
PR_SET_DUMPABLE = 4
POOL_SIZE = 2  # A pool with a process for each core would pass the limit on processes.


def serve(job: dict[str, Any]) -> dict[str, Any]:
    """Answer requests until the input ends. Returns only in a child, with its request."""
    requests, replies = set_channel_aside()
    clean = snapshot()  # Only now, since the first temporary file leaves a trace.

    def reply(message: dict[str, Any]) -> None:
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()

    reply({"ready": True})
    while line := requests.readline():
        request: dict[str, Any] = json.loads(line)
        streams = [scratch_file() for _ in range(4)]
        with os.fdopen(streams[0], "wb", closefd=False) as given:
            given.write(request.get("stdin", "").encode(errors="replace"))
        os.lseek(streams[0], 0, os.SEEK_SET)
        for name, text in request.get("files", {}).items():
            with open(name, "w", encoding="utf-8", errors="replace") as file:  # noqa: PTH123
                os.fchmod(file.fileno(), 0o444)
                file.write(text)
        if (child := os.fork()) == 0:
            confine(job, streams)
            return request
        ending = await_child(child, job)
        if request.get("compile_only") and not ending["code"]:
            # No line of the program has run, so this is the compiler's own work.
            job["compiled"] = os.pread(streams[RESULT], job["output"] * MIB, 0)
            os.ftruncate(streams[RESULT], 0)
        limit = job["output"] * MIB
        sizes = [os.fstat(stream).st_size for stream in streams]
        output, result = (
            os.pread(streams[k], min(sizes[k], limit), 0).decode(errors="replace")
            for k in (1, RESULT)
        )
        errors = os.pread(streams[2], 2000, max(sizes[2] - 2000, 0)).decode(errors="replace")
        for stream in streams:
            os.close(stream)
        is_flooded = max(sizes[1:]) >= limit
        texts = {"stdout": "" if is_flooded else output, "result": result, "stderr": errors}
        for name in request.get("files", {}):
            with contextlib.suppress(OSError):
                os.remove(name)  # noqa: PTH107
        is_dirty = bool(os.listdir()) if "files" in request else snapshot() != clean  # noqa: PTH208
        reply(ending | texts | {"flooded": is_flooded, "dirty": is_dirty})
    os._exit(0)


def set_channel_aside() -> tuple[BinaryIO, BinaryIO]:
    """Gives the pipes of requests and replies, and leaves standard streams for the tests.

    Those are opened once, on empty files, since a child would copy a hundred pages to do it.
    """
    channel = os.fdopen(os.dup(0), "rb", closefd=False), os.fdopen(os.dup(1), "wb", closefd=False)
    for number in (0, 1):
        os.dup2(empty := scratch_file(), number)
        os.close(empty)
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.stdout = sys.__stdout__ = open(1, "w", encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    return channel


def scratch_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("stream")
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def snapshot() -> object:
    """Changes if a test leaves any trace in the one writable folder."""
    try:
        state = os.stat(".")  # noqa: PTH116
        return state.st_mode, state.st_mtime_ns, state.st_ctime_ns, os.listdir()  # noqa: PTH208
    except OSError:
        return None


def await_child(child: int, job: dict[str, Any]) -> dict[str, Any]:
    deadline = time.monotonic() + job["patience"]
    while (
        not (ended := os.wait4(child, os.WNOHANG))[0] and (left := deadline - time.monotonic()) > 0
    ):
        if hasattr(signal, "sigtimedwait"):
            signal.sigtimedwait([signal.SIGCHLD], left)
        else:  # macOS
            time.sleep(0.001)
    with contextlib.suppress(OSError):
        # -1 is every process, which is safe only as the first process of a namespace of our own.
        os.kill(-1 if job["sandboxed"] and os.getpid() == 1 else -child, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    pid, status, usage = ended
    code = os.waitstatus_to_exitcode(status)
    is_late = not pid or usage.ru_utime + usage.ru_stime > job["timeout"] or code == -signal.SIGXCPU
    return {"code": code, "timed_out": is_late}


def confine(job: dict[str, Any], streams: list[int]) -> None:
    os.setsid()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.closerange(len(streams), 1024)
    seconds = math.ceil(job["timeout"])
    limits = {
        resource.RLIMIT_AS: job["memory"] * MIB,
        resource.RLIMIT_FSIZE: job["output"] * MIB,
        resource.RLIMIT_NOFILE: 64,
        resource.RLIMIT_CORE: 0,
    }
    if job["sandboxed"]:  # Elsewhere it would count all of the user's processes.
        limits[resource.RLIMIT_NPROC] = job["processes"]
    for kind, value in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        set_limit(kind, *(value if ceiling < 0 else min(value, ceiling),) * 2)
    ceiling = resource.getrlimit(resource.RLIMIT_STACK)[1]  # Programs often raise this one.
    set_limit(resource.RLIMIT_STACK, 256 * MIB if ceiling < 0 else ceiling, ceiling)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    if job["user"] is not None:
        os.setgroups([])
        os.setgid(job["user"])
        os.setuid(job["user"])


def set_limit(kind: int, soft: int, hard: int) -> None:
    try:
        resource.setrlimit(kind, (soft, hard))
    except (ValueError, OSError):  # macOS refuses those on memory and the stack.
        if os.uname().sysname != "Darwin":
            raise


def prepare(job: dict[str, Any]) -> dict[str, Any]:
    """The names that a program starts with, imported once for all of its tests."""
    names: dict[str, Any] = {}
    exec(PRELUDE, names)
    if re.search(r"\bnp\.|\bnumpy\b", job["code"]):
        sys.path.append(job["packages"])
        exec("import numpy as np", names)
    if re.search("multiprocessing|ProcessPool", job["code"]):
        import multiprocessing

        # Any other way, such as the default since Python 3.14, needs the program as a file.
        multiprocessing.set_start_method("fork")
        forking = multiprocessing.get_context()
        vars(multiprocessing).update(
            set_start_method=lambda *_, **__: None, get_context=lambda *_, **__: forking
        )
    vars(builtins).update(exit=sys.exit, quit=sys.exit, open=with_streams(io.open))
    vars(io).update(open=open)
    vars(os).update(cpu_count=lambda: POOL_SIZE, process_cpu_count=lambda: POOL_SIZE)
    names["fractions"].gcd = math.gcd  # It was there when the reference solutions were written.
    return names | {"__file__": "program.py", "open": open_or_input}


def with_streams(real_open: Any) -> Any:
    """`open`, with the /dev/stdin and the like that a sandbox without /proc lacks."""

    def opened(file: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(file, str | os.PathLike) and os.fspath(file) in STREAMS:
            file = os.dup(STREAMS.index(os.fspath(file)))
        return real_open(file, *arguments, **options)

    return opened


def open_or_input(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
    """The program's own `open`. As in the official harness, any name gives the test's input."""
    try:
        return open(file, mode, *arguments, **options)  # noqa: PTH123
    except FileNotFoundError:
        if "r" not in mode:
            raise
    given = io.BytesIO(os.pread(0, os.fstat(0).st_size, 0))
    return given if "b" in mode else io.TextIOWrapper(given, "utf-8")


def compiled(code: str) -> types.CodeType:
    """As a module or, if legal only there, inside a function as in the official harness."""
    try:
        return compile(code, "program.py", "exec", dont_inherit=True)
    except SyntaxError:
        import ast

        body = ast.parse(code, "program.py").body
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    tree = ast.parse("def __program__(): pass\n__program__()")
    vars(tree.body[0])["body"] += [node for node in body if node not in imports]
    tree.body[:0] = imports
    return compile(tree, "program.py", "exec", dont_inherit=True)


def run(job: dict[str, Any], request: dict[str, Any], names: dict[str, Any]) -> None:
    if "files" in request:
        check(job["code"], list(request["files"]))
        return
    program = marshal.loads(job["compiled"]) if job.get("compiled") else compiled(job["code"])
    if request.get("compile_only"):
        with contextlib.suppress(ValueError):  # If it is too deep or large, each test compiles it.
            content = marshal.dumps(program)
            os.write(RESULT, content * (len(content) < job["output"] * MIB))
        return
    sys.setrecursionlimit(600_000)
    sys.argv = ["program.py"]
    module = types.ModuleType("solution" if "function" in request else "__main__")
    vars(module).update(names, stdin=sys.stdin, stdout=sys.stdout)
    sys.modules[module.__name__] = module
    if "function" not in request:
        with contextlib.suppress(SystemExit):  # Only the output counts, whatever the status.
            exec(program, vars(module))
    else:
        exec(program, vars(module))
        owner = (
            module.Solution()
            if hasattr(getattr(module, "Solution", None), request["function"])
            else module
        )
        arguments = [
            with_integer_keys(a) if request["integer_keys"] else a for a in request["arguments"]
        ]
        value = getattr(owner, request["function"])(*arguments)
        with os.fdopen(RESULT, "w") as result:
            json.dump(value, result, default=as_json)


def check(code: str, paths: list[str]) -> None:
    """Python ends with status 1 on an exception, which here would reject the output."""
    sys.argv = ["checker.py", *paths]
    try:
        exec(compile(code, "checker.py", "exec"), {"__name__": "__main__"})
    except Exception as error:
        sys.stderr.write(f"\n{type(error).__name__}: {error}\n")
        sys.exit(CHECKER_CRASHED)


def with_integer_keys(value: Any) -> Any:
    if isinstance(value, dict) and all(re.fullmatch(r"-?\d+", key) for key in value):
        return {int(key): with_integer_keys(item) for key, item in value.items()}
    return [with_integer_keys(item) for item in value] if isinstance(value, list) else value


def as_json(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value)
    if type(value).__name__ in ("Fraction", "Decimal"):
        return float(value)
    return list(value) if type(value).__name__ in ("deque", "range") else {"an object": repr(value)}


def has_nothing_to_finish() -> bool:
    """Whether the program has no thread, exit handler or finaliser, as an open file has."""
    threads = sys.modules.get("threading")
    if atexit._ncallbacks() or (threads and threads.active_count() > 1):
        return False
    return not any(hasattr(kind, "__del__") for kind in set(map(type, gc.get_objects())))


def main() -> None:
    sys.set_int_max_str_digits(0)
    job = json.loads(sys.stdin.buffer.readline())
    # A namespace's first process gets no signal from within that it has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    library = ctypes.CDLL(None)
    if job["sandboxed"]:
        library.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # No tracing by the program.
    names = prepare(job)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # so that it can be waited for
    flush_c_streams = library.fflush
    gc.freeze()  # Otherwise each child would copy every page as it exits.
    request = serve(job)
    gc.freeze()
    run(job, request, names)
    if has_nothing_to_finish():
        with contextlib.suppress(Exception):
            for stream in (sys.stdout, sys.stderr, sys.__stdout__):
                stream.flush()  # type: ignore[union-attr]
            flush_c_streams(None)
            os._exit(0)  # Python's own ending takes longer than most tests.


if __name__ == "__main__":
    main()
