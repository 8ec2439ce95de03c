"""Runs inside the sandbox as its first process, and forks a fresh child for each test.

`irt.grading.sandbox` starts this file as a script, so it may import only the standard library. The
two exchange lines of JSON. The first line is a `Job`. Each later one is a request, one of

    {"compile_only": true}                      compile the program
    {"stdin": TEXT}                             run it on this input
    {"function": NAME, "arguments": LIST, "integer_keys": BOOL}     call one of its functions
    {"files": {NAME: TEXT, ...}}                run it as a checker of outputs, on these files

and is answered with the fields of `irt.grading.sandbox.Reply`.

The program runs only in a child, which has limits on its time, memory and output. In a sandbox it
also has one on processes, and cannot reach the pipes of requests and replies. A program's
supervisor never sees an expected output, so a program that took it over could still pass only by
giving the right answer. A checker, which judges outputs and so does see the expected one, runs
under a supervisor of its own.

Programs are from the coding benchmark APPS, and get the allowances that its own grader, the
*official harness*, gives them.
"""

# ruff: noqa: PTH107, PTH116, PTH123, PTH208 - Importing pathlib would slow every sandbox's start.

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
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

# What the official APPS harness puts before every program.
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
PROGRAM_FILE = "program.py"  # the name in tracebacks; there is no such file
RESULT = 3  # the child's descriptor for a call's return value, after the three standard ones
STANDARD_STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr")
CHECKER_CRASHED = 3  # an exit status that neither accepts nor rejects
PR_SET_DUMPABLE = 4  # from Linux's prctl.h
CORES_SHOWN = 2  # A pool with a process for each real core would pass the limit on processes.
MOST_OPEN_FILES = 64
DESCRIPTORS_CLOSED_BELOW = 1024
STACK_BYTES = 256 * 2**20
RECURSION_LIMIT = 600_000  # Contest programs recurse far deeper than Python's default allows.
STDERR_BYTES_KEPT = 2000
SECONDS_BETWEEN_LOOKS = 0.02  # at a folder that is watched
REAL_OPEN = io.open

Request = dict[str, Any]


class Job(NamedTuple):
    """The program, and the limits for each run of it."""

    code: str
    packages: str  # the folder that holds NumPy
    sandboxed: bool
    user: int | None  # the id to run it as, if the supervisor is root
    cpu_seconds: float
    clock_seconds: float
    memory_bytes: int  # for each process
    output_bytes: int  # for each stream or file
    processes: int
    watched_bytes: int | None  # what its folder may hold, where nothing else enforces that


class Streams(NamedTuple):
    """The supervisor's descriptors of the files that a child has as its 0, 1, 2 and 3."""

    stdin: int
    stdout: int
    stderr: int
    result: int


def main() -> None:
    """Prepare once, and serve requests. Each child goes on from there to run the program."""
    sys.set_int_max_str_digits(0)
    job = Job(**json.loads(sys.stdin.buffer.readline()))
    # A namespace's first process gets no signal from within that it has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    c_library = ctypes.CDLL(None)
    if job.sandboxed:
        c_library.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # The program cannot trace this process.
    flush_c_streams = c_library.fflush
    names = prepare_python(job)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # so that it can be waited for
    gc.freeze()  # Otherwise each child would copy every page of memory as it exits.

    request, bytecode = serve(job)

    gc.freeze()  # From here on, `gc.get_objects` gives only the program's own objects.
    carry_out(request, job, bytecode, names)
    exit_quickly_if_safe(flush_c_streams)


# The supervisor's own work


def serve(job: Job) -> tuple[Request, bytes]:
    """Answer requests until the input ends, and then exit.

    It returns only in a child, with that child's request and the program's bytecode if that is
    known. So the child ends as a script does, and waits for its threads and exit handlers.
    """
    requests, replies = set_pipes_aside()
    clean_state = state_of_folder()  # It comes second, as the first temporary file leaves a trace.
    bytecode = b""
    send(replies, {"ready": True})
    for line in requests:
        request: Request = json.loads(line)
        streams = open_streams(request.get("stdin", ""))
        write_files(request.get("files", {}))
        child = os.fork()
        if child == 0:
            confine(job, streams)
            return request, bytecode

        reply = await_child(child, job)
        if request.get("compile_only") and reply["code"] == 0 and not reply["timed_out"]:
            # No line of the program has run, so this is the compiler's own work.
            bytecode = os.pread(streams.result, job.output_bytes, 0)
            os.ftruncate(streams.result, 0)
        reply |= read_and_close(streams, job.output_bytes)
        if "files" in request:
            remove_files(request["files"])
            reply["dirty"] = bool(os.listdir())
        else:
            reply["dirty"] = state_of_folder() != clean_state
        send(replies, reply)
    os._exit(0)


def set_pipes_aside() -> tuple[BinaryIO, BinaryIO]:
    """Return the pipes of requests and replies, and leave the standard streams for the tests.

    `sys.stdin` and `sys.stdout` are opened here, once and on empty files, since a child would copy
    a hundred pages of memory to do it.
    """
    requests = os.fdopen(os.dup(0), "rb", closefd=False)
    replies = os.fdopen(os.dup(1), "wb", closefd=False)
    for descriptor in (0, 1):
        empty_file = nameless_file()
        os.dup2(empty_file, descriptor)
        os.close(empty_file)
    stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    vars(sys).update(stdin=stdin, __stdin__=stdin, stdout=stdout, __stdout__=stdout)
    return requests, replies


def send(replies: BinaryIO, message: dict[str, Any]) -> None:
    """Write one line of JSON to the pipe."""
    replies.write(json.dumps(message).encode() + b"\n")
    replies.flush()


def nameless_file() -> int:
    """Return the descriptor of a new, empty file that is in no folder."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("stream")
    import tempfile  # for macOS

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def open_streams(test_input: str) -> Streams:
    """Make a child's streams, with the test's input ready to be read."""
    streams = Streams(nameless_file(), nameless_file(), nameless_file(), nameless_file())
    with os.fdopen(streams.stdin, "wb", closefd=False) as stdin:
        stdin.write(test_input.encode(errors="replace"))
    os.lseek(streams.stdin, 0, os.SEEK_SET)
    return streams


def read_and_close(streams: Streams, limit: int) -> dict[str, Any]:
    """Return the part of the reply that says what the child wrote."""
    stdout_size = os.fstat(streams.stdout).st_size
    stderr_size = os.fstat(streams.stderr).st_size
    result_size = os.fstat(streams.result).st_size
    is_flooded = max(stdout_size, stderr_size, result_size) >= limit
    stdout = b"" if is_flooded else os.pread(streams.stdout, stdout_size, 0)
    stderr = os.pread(streams.stderr, STDERR_BYTES_KEPT, max(stderr_size - STDERR_BYTES_KEPT, 0))
    result = os.pread(streams.result, min(result_size, limit), 0)
    for stream in streams:
        os.close(stream)
    return {
        "flooded": is_flooded,
        "stdout": stdout.decode(errors="replace"),
        "stderr": stderr.decode(errors="replace"),
        "result": result.decode(errors="replace"),
    }


def write_files(texts: dict[str, str]) -> None:
    """Write a checker's files, read-only, into the working folder."""
    for name, text in texts.items():
        with open(name, "w", encoding="utf-8", errors="replace") as file:
            os.fchmod(file.fileno(), 0o444)
            file.write(text)


def remove_files(texts: dict[str, str]) -> None:
    """Remove a checker's files, unless it has done so itself."""
    for name in texts:
        with contextlib.suppress(OSError):
            os.remove(name)


def state_of_folder() -> object:
    """Return something that changes if a test leaves any trace in the one writable folder."""
    try:
        status = os.stat(".")
        return status.st_mode, status.st_mtime_ns, status.st_ctime_ns, os.listdir()
    except OSError:
        return None


def await_child(child: int, job: Job) -> dict[str, Any]:
    """Wait until the child ends or its time on the clock is up, and return how it ended."""
    deadline = time.monotonic() + job.clock_seconds
    while True:
        has_ended, status, usage = os.wait4(child, os.WNOHANG)
        seconds_left = deadline - time.monotonic()
        is_full = is_folder_overfull(job)
        if has_ended or is_full or seconds_left <= 0:
            break
        if job.watched_bytes:
            seconds_left = min(seconds_left, SECONDS_BETWEEN_LOOKS)
        if hasattr(signal, "sigtimedwait"):
            signal.sigtimedwait([signal.SIGCHLD], seconds_left)
        else:  # macOS
            time.sleep(0.001)
    kill_all_started_by(child, job)
    if is_full:
        return {"code": -signal.SIGXFSZ, "timed_out": False}
    code = os.waitstatus_to_exitcode(status)
    is_over_cpu_time = usage.ru_utime + usage.ru_stime > job.cpu_seconds or code == -signal.SIGXCPU
    return {"code": code, "timed_out": not has_ended or is_over_cpu_time}


def is_folder_overfull(job: Job) -> bool:
    """Tell whether the sandbox's /tmp, a file system in memory, is watched and holds too much."""
    if not job.watched_bytes:
        return False
    usage = os.statvfs("/tmp")
    return (usage.f_blocks - usage.f_bfree) * usage.f_frsize > job.watched_bytes


def kill_all_started_by(child: int, job: Job) -> None:
    """Kill the child and all that it started or, with no sandbox, just its process group."""
    # -1 is every process, which is safe only as the first process of a namespace of our own.
    # Elsewhere, -child is the child's process group.
    has_own_namespace = job.sandboxed and os.getpid() == 1
    with contextlib.suppress(OSError):
        os.kill(-1 if has_own_namespace else -child, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


# The Python that a program finds


def prepare_python(job: Job) -> dict[str, Any]:
    """Import once what every test needs, and return the names that a program starts with."""
    names: dict[str, Any] = {}
    exec(PRELUDE, names)
    if re.search(r"\bnp\.|\bnumpy\b", job.code):
        sys.path.append(job.packages)
        exec("import numpy as np", names)
    if re.search("multiprocessing|ProcessPool", job.code):
        make_multiprocessing_fork()
    vars(builtins).update(exit=sys.exit, quit=sys.exit, open=open_with_standard_streams)
    vars(io).update(open=open_with_standard_streams)
    vars(os).update(cpu_count=lambda: CORES_SHOWN, process_cpu_count=lambda: CORES_SHOWN)
    names["fractions"].gcd = math.gcd  # It was there when APPS's own solutions were written.
    return names | {"__file__": PROGRAM_FILE, "open": open_or_read_input}


def make_multiprocessing_fork() -> None:
    """Make `multiprocessing` start processes by forking, whatever the program asks for.

    Any other way, such as Python 3.14's default, imports the program from a file, and it has none.
    """
    import multiprocessing

    multiprocessing.set_start_method("fork")
    forking = multiprocessing.get_context()
    vars(multiprocessing).update(
        set_start_method=lambda *_, **__: None, get_context=lambda *_, **__: forking
    )


def open_with_standard_streams(file: Any, *arguments: Any, **options: Any) -> Any:
    """Open a file as `open` does, and also /dev/stdin and the like, which the sandbox lacks."""
    if isinstance(file, str | os.PathLike) and os.fspath(file) in STANDARD_STREAMS:
        file = os.dup(STANDARD_STREAMS.index(os.fspath(file)))
    return REAL_OPEN(file, *arguments, **options)


def open_or_read_input(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
    """Open a file for the program.

    Reading a file that does not exist gives the test's input, as in the official harness.
    """
    try:
        return open(file, mode, *arguments, **options)
    except FileNotFoundError:
        if "r" not in mode:
            raise
    test_input = io.BytesIO(os.pread(0, os.fstat(0).st_size, 0))
    return test_input if "b" in mode else io.TextIOWrapper(test_input, "utf-8")


# A child's work


def confine(job: Job, streams: Streams) -> None:
    """Give the child its streams and no other open file, set its limits, and give up root."""
    os.setsid()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    for descriptor, stream in enumerate(streams):
        os.dup2(stream, descriptor)
    os.closerange(len(streams), DESCRIPTORS_CLOSED_BELOW)

    lower_limit(resource.RLIMIT_AS, job.memory_bytes)
    lower_limit(resource.RLIMIT_FSIZE, job.output_bytes)
    lower_limit(resource.RLIMIT_NOFILE, MOST_OPEN_FILES)
    lower_limit(resource.RLIMIT_CORE, 0)
    if job.sandboxed:  # Elsewhere it would count all of the user's processes.
        lower_limit(resource.RLIMIT_NPROC, job.processes)
    # Programs often raise the limit on the stack, so its ceiling stays. A negative one is none.
    _, stack_ceiling = resource.getrlimit(resource.RLIMIT_STACK)
    stack_bytes = STACK_BYTES if stack_ceiling < 0 else stack_ceiling
    set_limit(resource.RLIMIT_STACK, stack_bytes, stack_ceiling)
    cpu_seconds = math.ceil(job.cpu_seconds)
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds + 1))

    if job.user is not None:
        os.setgroups([])
        os.setgid(job.user)
        os.setuid(job.user)


def lower_limit(kind: int, value: int) -> None:
    """Set a limit that the program cannot raise again. A lower ceiling that is in force stays."""
    _, ceiling = resource.getrlimit(kind)
    if ceiling >= 0:
        value = min(value, ceiling)
    set_limit(kind, value, value)


def set_limit(kind: int, value: int, ceiling: int) -> None:
    """Set a limit, and the ceiling up to which the program may raise it."""
    try:
        resource.setrlimit(kind, (value, ceiling))
    except (ValueError, OSError):  # macOS refuses those on memory and the stack.
        if os.uname().sysname != "Darwin":
            raise


def carry_out(request: Request, job: Job, bytecode: bytes, names: dict[str, Any]) -> None:
    """Do what the request asks. An exception ends the child with a traceback and status 1.

    But a checker's gives `CHECKER_CRASHED`. And a program that is run on an input may call `exit`
    with any status, which counts as 0.
    """
    if "files" in request:
        run_checker(job.code, list(request["files"]))
        return
    program = marshal.loads(bytecode) if bytecode else compile_program(job.code)
    if request.get("compile_only"):
        hand_back_bytecode(program, job.output_bytes)
    elif "function" in request:
        module = new_module("solution", names)
        exec(program, vars(module))
        call_function(module, request)
    else:
        module = new_module("__main__", names)
        with contextlib.suppress(SystemExit):  # Only the output counts, whatever the status.
            exec(program, vars(module))


def compile_program(code: str) -> types.CodeType:
    """Compile a program as a module or, if it is legal only there, as the body of a function.

    The official harness does the second, so a `return` at the top level passes.
    """
    try:
        return compile(code, PROGRAM_FILE, "exec", dont_inherit=True)
    except SyntaxError:
        import ast

        statements = ast.parse(code, PROGRAM_FILE).body
    # Imports stay outside, since `import *` is not legal in a function.
    imports = [node for node in statements if isinstance(node, ast.Import | ast.ImportFrom)]
    wrapper = ast.parse("def __program__(): pass\n__program__()")
    function = wrapper.body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body += [node for node in statements if node not in imports]
    wrapper.body = [*imports, *wrapper.body]
    return compile(wrapper, PROGRAM_FILE, "exec", dont_inherit=True)


def hand_back_bytecode(program: types.CodeType, limit: int) -> None:
    """Give the supervisor the bytecode. If it is too deep or too large, each test compiles anew."""
    with contextlib.suppress(ValueError):
        bytecode = marshal.dumps(program)
        if len(bytecode) < limit:
            os.write(RESULT, bytecode)


def new_module(name: str, names: dict[str, Any]) -> types.ModuleType:
    """Make the module in which the program runs, and set up the interpreter for it."""
    sys.setrecursionlimit(RECURSION_LIMIT)
    sys.argv = [PROGRAM_FILE]
    module = types.ModuleType(name)
    vars(module).update(names, stdin=sys.stdin, stdout=sys.stdout)
    sys.modules[name] = module
    return module


def call_function(module: types.ModuleType, request: Request) -> None:
    """Call the function, which may be a method of a class `Solution`, and write its value."""
    name = request["function"]
    is_method = hasattr(getattr(module, "Solution", None), name)
    owner = module.Solution() if is_method else module
    arguments = request["arguments"]
    if request["integer_keys"]:
        arguments = with_integer_keys(arguments)
    value = getattr(owner, name)(*arguments)
    with os.fdopen(RESULT, "w") as result:
        json.dump(value, result, default=as_plain_value)


def with_integer_keys(value: Any) -> Any:
    """Turn the keys of a dict into integers, if all of them are whole numbers.

    JSON writes the key 7 as "7". Lists and such dicts are searched for more, and other dicts not.
    """
    if isinstance(value, list):
        return [with_integer_keys(entry) for entry in value]
    if isinstance(value, dict) and all(re.fullmatch(r"-?\d+", key) for key in value):
        return {int(key): with_integer_keys(entry) for key, entry in value.items()}
    return value


def as_plain_value(value: Any) -> Any:
    """Stand in for a value that JSON lacks. An unknown object gets one that matches no answer."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value)
    if type(value).__name__ in ("Fraction", "Decimal"):
        return float(value)
    if type(value).__name__ in ("deque", "range"):
        return list(value)
    return {"an object": repr(value)}


def run_checker(code: str, paths: list[str]) -> None:
    """Run a checker. A crash gets its own status, since Python's 1 would reject the output."""
    sys.argv = ["checker.py", *paths]
    try:
        exec(compile(code, "checker.py", "exec"), {"__name__": "__main__"})
    except Exception as error:
        sys.stderr.write(f"\n{type(error).__name__}: {error}\n")
        sys.exit(CHECKER_CRASHED)


def exit_quickly_if_safe(flush_c_streams: Callable[[None], object]) -> None:
    """Skip Python's own ending, which takes longer than most tests, unless it could print more.

    It could if the program has a thread, an exit handler, or a finaliser as an open file has.
    """
    threading = sys.modules.get("threading")
    if atexit._ncallbacks() or (threading and threading.active_count() > 1):
        return
    types_in_use = {type(value) for value in gc.get_objects()}
    if any(hasattr(kind, "__del__") for kind in types_in_use):
        return
    with contextlib.suppress(Exception):
        for stream in (sys.stdout, sys.stderr, sys.__stdout__):
            stream.flush()  # type: ignore[union-attr]
        flush_c_streams(None)
        os._exit(0)


if __name__ == "__main__":
    main()
