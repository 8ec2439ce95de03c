"""Starts a bubblewrap sandbox for one untrusted program, and talks to the supervisor inside it.

Bubblewrap is a Linux tool that isolates a process. The supervisor is a script that runs the program
once for each test, and reports how it ended. In the sandbox, a program

- has no network, sees no process outside, and gets none of the user's environment;
- can read only what `_mount_options` lays out, and write files only to a small, empty /tmp;
- has no privileges, even if irt runs as root;
- ends when irt does, even if irt is killed.

The limits on time, memory and output are set inside, by `irt.grading.supervisor`. If the settings
ask for no sandbox, the supervisor runs in a temporary folder with only those limits.
"""

import functools
import json
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from irt.errors import IrtError, option
from irt.grading.settings import Settings
from irt.limits import MIB

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_NUMPY_FOLDER = Path(np.__file__).parent
_SUPERVISOR_INSIDE = "/supervisor.py"
_PACKAGES_INSIDE = "/packages"
_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom")
_PYTHON_OPTIONS = (
    *("-S", "-s", "-P"),  # Import no installed package, and nothing from beside the script.
    "-B",  # Write no bytecode.
    *("-W", "ignore"),
    *("-X", "utf8"),
)
_SPARE_USERS = range(60_600, 61_100)  # ids that systems leave unassigned
_SUPERVISORS_SECONDS = 60.0  # what the supervisor itself may take, beyond a test's time
_ERROR_BYTES_READ = 4000
# What to do about a failure, by a pattern for bubblewrap's own words.
_ADVICE_ON_FAILURE = {
    "Unknown option": "This bubblewrap is too old. Install 0.5.0 or later.",
    "namespace|[ug]id map|loopback|not permitted|Permission denied": (
        "bubblewrap must be allowed to create namespaces; see docs/grading.md."
    ),
}


class SandboxError(IrtError):
    """The sandbox itself failed. This is never a verdict on a program."""


class Reply(NamedTuple):
    """How one run of the program ended.

    Attributes:
        code: Its exit status, or minus the number of the signal that killed it.
        timed_out: Whether it went over its time, on the CPU or on the clock.
        flooded: Whether it reached the limit on output.
        dirty: Whether it left a trace in its folder, so that the sandbox must not be used again.
        stdout: What it printed, or "" if it `flooded`.
        stderr: The end of its error output.
        result: The value that its function returned, as JSON, if one was called.
    """

    code: int
    timed_out: bool = False
    flooded: bool = False
    dirty: bool = False
    stdout: str = ""
    stderr: str = ""
    result: str = ""


class Sandbox:
    """A running sandbox that holds one program. Close it, or use it in a `with` block."""

    def __init__(self, code: str, settings: Settings) -> None:
        self._settings = settings
        with ExitStack() as cleanup:
            self._error_log = cleanup.enter_context(tempfile.TemporaryFile())
            folder = None
            if not settings.sandboxed:
                folder = cleanup.enter_context(
                    tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
                )
            self._process = cleanup.enter_context(
                subprocess.Popen(
                    _command(settings),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._error_log,
                    bufsize=0,
                    cwd=folder,
                    env=_environment(),
                    start_new_session=True,
                )
            )
            cleanup.callback(self._process.kill)
            assert self._process.stdin
            os.set_blocking(self._process.stdin.fileno(), False)  # so that `_send` has a deadline
            self._exchange(json.dumps(_job(code, settings, self._process.pid)))
            self._cleanup = cleanup.pop_all()  # It has started, so the cleaning waits for `close`.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Kill the sandbox, with every process in it or, with no sandbox, just the supervisor."""
        self._cleanup.close()

    def ask(self, request: str) -> Reply:
        """Run the program once. `request` is JSON, as `irt.grading.supervisor` describes it."""
        return Reply(**self._exchange(request))

    def _exchange(self, line: str) -> dict[str, Any]:
        """Send the supervisor a line of JSON, and parse the line that it answers."""
        deadline = time.monotonic() + self._settings.patience + _SUPERVISORS_SECONDS
        try:
            self._send(line.encode() + b"\n", deadline)
            return dict(json.loads(self._receive_line(deadline)))
        except (BrokenPipeError, ValueError):
            log = self._error_log.fileno()
            start = max(os.fstat(log).st_size - _ERROR_BYTES_READ, 0)
            errors = os.pread(log, _ERROR_BYTES_READ, start)
            raise _failure(errors.decode(errors="replace")) from None

    def _send(self, data: bytes, deadline: float) -> None:
        pipe = self._process.stdin
        assert pipe
        unsent = memoryview(data)
        while unsent:
            _, is_writable, _ = select.select([], [pipe], [], max(deadline - time.monotonic(), 0))
            if not is_writable:
                raise BrokenPipeError
            n_sent = pipe.write(unsent) or 0
            unsent = unsent[n_sent:]

    def _receive_line(self, deadline: float) -> bytes:
        """Return the next line, or as much as came before the deadline or the supervisor's end."""
        pipe = self._process.stdout
        assert pipe
        parts = []
        while True:
            seconds_left = max(deadline - time.monotonic(), 0)
            is_readable, _, _ = select.select([pipe], [], [], seconds_left)
            part = pipe.read(MIB) if is_readable else b""
            parts.append(part)
            if not part or part.endswith(b"\n"):
                return b"".join(parts)


def _failure(errors: str) -> SandboxError:
    """Explain a sandbox's end by its error output. Namespaces are blamed only if that shows it."""
    last_line = errors.strip().rpartition("\n")[2]
    advice = "Run the command again."
    for pattern, fitting_advice in _ADVICE_ON_FAILURE.items():
        if "bwrap" in errors and re.search(pattern, errors):
            advice = fitting_advice
            break
    cause = last_line or "it gave no answer, as when the machine is short of time or memory"
    return SandboxError(f"The sandbox failed ({cause}). {advice} Finished verdicts are kept.")


def _job(code: str, settings: Settings, process_id: int) -> dict[str, object]:
    """Return the supervisor's first message, which has the fields of its class `Job`."""
    user = None
    if settings.sandboxed and os.geteuid() == 0:
        # The limit on processes does not bind root, so root's programs run as another user. It is
        # counted by user, so sandboxes that run at once should have different ones.
        user = _SPARE_USERS[process_id % len(_SPARE_USERS)]
    return {
        "code": code,
        "packages": _PACKAGES_INSIDE if settings.sandboxed else str(_NUMPY_FOLDER.parent),
        "sandboxed": settings.sandboxed,
        "user": user,
        "cpu_seconds": settings.timeout,
        "clock_seconds": settings.patience,
        "memory_bytes": settings.memory * MIB,
        "output_bytes": settings.output * MIB,
        "processes": settings.processes,
        "watched_bytes": _scratch_bytes(settings) if _needs_watching(settings) else None,
    }


def _environment() -> dict[str, str]:
    """Return all of the environment that a program gets."""
    variables = {
        "LC_ALL": "C.UTF-8",
        "PYTHONHASHSEED": "0",  # so that sets have the same order each time
        # Further threads and arenas would count against the limits on processes and memory.
        "OPENBLAS_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "1",
    }
    if sys.platform == "darwin":
        variables["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"] = "YES"
    return variables


def _command(settings: Settings) -> list[str]:
    """Return the command line that starts the supervisor."""
    if not settings.sandboxed:
        return [_python(), *_PYTHON_OPTIONS, str(_SUPERVISOR)]
    size = None if _needs_watching(settings) else _scratch_bytes(settings)
    return [*_python_in_sandbox(_bubblewrap(), size), _SUPERVISOR_INSIDE]


def _python() -> str:
    """A virtual environment is not visible in the sandbox, so this is the interpreter behind it."""
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def _scratch_bytes(settings: Settings) -> int:
    return 2 * settings.output * MIB


def _needs_watching(settings: Settings) -> bool:
    """Whether /tmp cannot be given a size, so that the supervisor must watch how full it gets."""
    return settings.sandboxed and not _takes_size(_bubblewrap())


@functools.cache
def _takes_size(bubblewrap: str) -> bool:
    """Try `--size`, which bubblewrap lacks before 0.7.0, and refuses if it is installed setuid."""
    trial = subprocess.run(
        [*_python_in_sandbox(bubblewrap, MIB), "-c", ""],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=_environment(),
        check=False,
    )
    return b"--size" not in trial.stderr


def _bubblewrap() -> str:
    bubblewrap = shutil.which("bwrap")
    if not bubblewrap:
        raise SandboxError(
            "The programs are untrusted, and bubblewrap, their sandbox, is not installed. On Debian"
            " or Ubuntu run `apt install bubblewrap`; on macOS, use the container in"
            " docs/grading.md. To run them with full access to this machine,"
            f" pass {option('unsafe', True)}."
        )
    return bubblewrap


def _python_in_sandbox(bubblewrap: str, scratch_bytes: int | None) -> list[str]:
    mounts = _mount_options(_python(), scratch_bytes)
    return [bubblewrap, *_isolation_options(), *mounts, _python(), *_PYTHON_OPTIONS]


def _isolation_options() -> list[str]:
    options = ["--die-with-parent", "--as-pid-1", "--new-session", "--cap-drop", "ALL"]
    for namespace in ("ipc", "pid", "net", "uts", "cgroup-try"):
        options.append(f"--unshare-{namespace}")
    if os.geteuid() == 0:
        # The supervisor keeps these, and the program loses them as it becomes another user.
        for capability in ("CAP_SETUID", "CAP_SETGID", "CAP_KILL"):
            options += ["--cap-add", capability]
    else:
        options.append("--unshare-user")
    return [*options, "--hostname", "sandbox"]


def _mount_options(python: str, scratch_bytes: int | None) -> list[str]:
    """Lay out all that a program can see.

    That is Python, NumPy, the system's libraries and the supervisor, all read-only, with three
    devices and an empty /tmp.
    """
    python_libraries = (f"{sys.base_prefix}/lib", f"{sys.base_prefix}/lib64")
    path_inside = {path: path for path in (*_SYSTEM_LIBRARIES, python, *python_libraries)}
    path_inside[str(_NUMPY_FOLDER)] = f"{_PACKAGES_INSIDE}/numpy"
    path_inside[f"{_NUMPY_FOLDER}.libs"] = f"{_PACKAGES_INSIDE}/numpy.libs"
    path_inside[str(_SUPERVISOR)] = _SUPERVISOR_INSIDE

    options = [] if scratch_bytes is None else ["--size", str(scratch_bytes)]
    options += ["--perms", "1777", "--tmpfs", "/tmp", "--chdir", "/tmp"]
    for outside, inside in path_inside.items():
        options += ["--perms", "755", "--dir", str(Path(inside).parent)]
        options += ["--ro-bind-try", outside, inside]
    for device in _DEVICES:
        options += ["--perms", "755", "--dir", "/dev", "--dev-bind", device, device]
    options += ["--symlink", "/tmp", "/dev/shm"]  # where multiprocessing keeps its locks
    return [*options, "--remount-ro", "/"]
