"""A bubblewrap sandbox with the supervisor inside, and the conversation with it."""

import contextlib
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np

from irt.errors import IrtError, option
from irt.grading.settings import Settings

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
_ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
} | ({"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"} if sys.platform == "darwin" else {})
_GRACE = 60.0  # seconds that the supervisor itself may take
_SPARE_USERS = range(60_600, 61_100)  # ids that systems leave unassigned


class SandboxError(IrtError):
    """The sandbox itself failed. This is never a verdict on a program."""


class Sandbox:
    """Holds one program. Use as a context, which leaves no process behind."""

    def __init__(self, code: str, settings: Settings) -> None:
        self._settings, self._cleanup = settings, contextlib.ExitStack()
        self._code = code

    def __enter__(self) -> Self:
        settings, packages = self._settings, _numpy_folder().parent
        with self._cleanup as cleanup:
            self._errors = cleanup.enter_context(tempfile.TemporaryFile())
            folder = (
                None
                if settings.sandboxed
                else cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            )
            self._process = cleanup.enter_context(
                subprocess.Popen(
                    _command(settings),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._errors,
                    bufsize=0,
                    cwd=folder,
                    env=_ENVIRONMENT,
                    start_new_session=True,
                )
            )
            cleanup.callback(self._process.kill)
            # The limit on processes does not bind root, so root's programs run as another user.
            user = (
                _SPARE_USERS[self._process.pid % len(_SPARE_USERS)]
                if settings.sandboxed and os.geteuid() == 0
                else None
            )
            extras = {
                "code": self._code,
                "user": user,
                "patience": settings.patience,
                "packages": "/packages" if settings.sandboxed else str(packages),
            }
            self.ask(asdict(settings) | extras)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def ask(self, request: dict[str, Any] | str) -> dict[str, Any]:
        """Send one request, as a mapping or as JSON, and wait for the reply."""
        process, deadline = self._process, time.monotonic() + self._settings.patience + _GRACE
        assert process.stdin
        assert process.stdout
        unsent = memoryview(
            (request if isinstance(request, str) else json.dumps(request)).encode() + b"\n"
        )
        parts: list[bytes] = []
        with contextlib.suppress(BrokenPipeError, ValueError):
            while unsent:
                unsent = unsent[process.stdin.write(unsent) :]
            while select.select([process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
                parts.append(process.stdout.read(1 << 20))
                if not parts[-1] or parts[-1].endswith(b"\n"):
                    break
            return dict(json.loads(b"".join(parts)))
        cause = (
            os.pread(self._errors.fileno(), 4000, 0)
            .decode(errors="replace")
            .strip()
            .rpartition("\n")[2]
        )
        raise SandboxError(
            f"The sandbox failed ({cause or 'it gave no answer'}). bubblewrap must be allowed to "
            "create namespaces; see docs/grading.md. Finished verdicts are kept."
        )


def _command(settings: Settings) -> list[str]:
    python = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    interpreter = [python, "-S", "-s", "-B", "-P", "-W", "ignore", "-X", "utf8"]
    if not settings.sandboxed:
        return [*interpreter, str(_SUPERVISOR)]
    if not (bubblewrap := shutil.which("bwrap")):
        raise SandboxError(
            "The programs are untrusted, and bubblewrap, their sandbox, is not installed. On Debian"
            " or Ubuntu run `apt install bubblewrap`; on macOS, use the container in"
            " docs/grading.md. To run them with full access to this machine,"
            f" pass {option('unsafe', True)}."
        )
    command = [bubblewrap, "--die-with-parent", "--as-pid-1", "--new-session", "--cap-drop", "ALL"]
    command += [f"--unshare-{kind}" for kind in ("ipc", "pid", "net", "uts", "cgroup-try")]
    if os.geteuid() == 0:  # The supervisor keeps these; the program loses them with its user id.
        command += [
            word for name in ("SETUID", "SETGID", "KILL") for word in ("--cap-add", f"CAP_{name}")
        ]
    else:
        command += ["--unshare-user"]
    command += _mounts(python, scratch_bytes=2 * settings.output * 2**20)
    return [*command, "--hostname", "sandbox", "--remount-ro", "/", *interpreter, "/supervisor.py"]


def _mounts(python: str, scratch_bytes: int) -> list[str]:
    """All that a program can see: Python, NumPy, three devices and an empty /tmp."""
    numpy = _numpy_folder()
    shared = (*_SYSTEM_LIBRARIES, python, f"{sys.base_prefix}/lib", f"{sys.base_prefix}/lib64")
    visible = {path: path for path in shared} | {
        str(numpy): "/packages/numpy",
        f"{numpy}.libs": "/packages/numpy.libs",
        str(_SUPERVISOR): "/supervisor.py",
    }
    words = ["--perms", "1777", "--size", str(scratch_bytes), "--tmpfs", "/tmp", "--chdir", "/tmp"]
    for source, target in visible.items():
        words += ["--perms", "755", "--dir", str(Path(target).parent)]
        words += ["--ro-bind-try", source, target]
    for device in ("/dev/null", "/dev/zero", "/dev/urandom"):
        words += ["--perms", "755", "--dir", "/dev", "--dev-bind", device, device]
    return [*words, "--symlink", "/tmp", "/dev/shm"]  # where multiprocessing keeps its locks


def _numpy_folder() -> Path:
    return Path(np.__file__).parent
