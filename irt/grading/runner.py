"""Runs one program on request after request, in a sandbox that is replaced whenever it must be.

A request is the input of one test. Two rules hold. First, no test sees what an earlier one left
behind. Second, a failure of the sandbox itself is an error, never a failed test. A program is
blamed for it only if it brings down two sandboxes in a row, and a program that is known to be right
then works in a third.
"""

import json
import signal
import threading
from concurrent.futures import CancelledError

from irt.grading.sandbox import Reply, Sandbox, SandboxError
from irt.grading.settings import Settings
from irt.text.local_paths import without_paths
from irt.text.phrases import shortened

TIMED_OUT = "time-out"  # how `fault_of` begins its words for a program that ran out of time

_N_SANDBOXES_TRIED = 2  # One may die by accident, but two do not.
_LONGEST_FAULT = 200
_BROUGHT_DOWN_SANDBOX = Reply(code=255, stderr="the program brought down its sandbox")


class Runner:
    """Runs one program. It starts no sandbox until it is asked something, and must be closed.

    Once `stop` is set, by another thread, the next request raises `CancelledError`.
    """

    def __init__(self, code: str, settings: Settings, stop: threading.Event | None) -> None:
        self.settings = settings
        self._code = code
        self._stop = stop
        self._sandbox: Sandbox | None = None

    def ask(self, request: str) -> Reply:
        """Run the program once. `request` is JSON, as `irt.grading.supervisor` describes it."""
        for _ in range(_N_SANDBOXES_TRIED):
            if self._stop and self._stop.is_set():
                raise CancelledError
            if self._sandbox is None:
                self._sandbox = Sandbox(self._code, self.settings)
            try:
                reply = self._sandbox.ask(request)
            except SandboxError:
                self.close()
                continue
            if reply.dirty:
                self.close()
            return reply
        check_sandbox(self.settings)
        return _BROUGHT_DOWN_SANDBOX

    def close(self) -> None:
        """End the present sandbox. A further request would start another."""
        if self._sandbox is not None:
            self._sandbox.close()
            self._sandbox = None


def check_sandbox(settings: Settings) -> None:
    """Raise `SandboxError` unless a program that is known to be right passes."""
    with Sandbox("print(input())", settings) as sandbox:
        reply = sandbox.ask(json.dumps({"stdin": "sound\n"}))
    if reply.stdout != "sound\n":
        raise SandboxError(
            f"A trial program failed in the sandbox ({fault_of(reply, settings)}). Check the "
            "limits, and see docs/grading.md."
        )


def fault_of(reply: Reply, settings: Settings) -> str:
    """Say in a few words why a program did not end well, or return "" if it did."""
    if reply.flooded:
        return f"output over {settings.output} MiB"
    if reply.timed_out:
        return f"{TIMED_OUT} after {settings.timeout:g} s"
    if reply.code == 0:
        return ""
    last_line = reply.stderr.strip().rpartition("\n")[2]
    if "MemoryError" in last_line:
        return f"memory over {settings.memory} MiB"
    if reply.code < 0:
        return f"killed by a signal ({signal.strsignal(-reply.code)})"
    return shortened(without_paths(last_line), _LONGEST_FAULT) or f"exit status {reply.code}"
