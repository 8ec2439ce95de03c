"""The entry point of the `irt` command: it runs a command, and turns a failure into a message.

| Exit status | Meaning |
|---|---|
| 0 | Done. |
| 1 | The check that `--max-drop` asks of `compare` or `trend` failed, as on too large a drop. |
| 2 | Bad input, or a failure outside irt, such as a full disk. |
| 3 | A bug in irt. |

Release pipelines act on status 1, so nothing else may end with it, as an uncaught exception would.
"""

import atexit
import gc
import os
import signal
import sys
import traceback
from typing import NoReturn

from irt.cli import console, streams
from irt.cli.application import app
from irt.errors import IrtError, in_shell
from irt.io import inputs

_BAD_INPUT = 2
_BUG = 3
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status.

    Args:
        arguments: The words after `irt`. By default they are the process's own, and then its
            signals, standard streams and garbage collector are set up too. A program that passes
            words keeps its own.
    """
    if arguments is None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up, as on Ctrl-C.
        streams.prepare_standard_streams()
        # Python would spend a sixth of a short command searching imported modules for garbage.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    try:
        _run(arguments)
    except IrtError as error:
        _fail(error.spelt(in_shell), _BAD_INPUT)
    except MemoryError:
        _fail(
            "This needs more memory than there is. Narrow the input, or use a larger machine.",
            _BAD_INPUT,
        )
    except OSError as error:
        _fail(_message_of_system_error(error), _BAD_INPUT)
    except Exception:
        traceback.print_exc()
        _fail("This is a fault in irt. Please report it, with the lines above.", _BUG)


def _run(arguments: list[str] | None) -> None:
    with console.reporting(), inputs.guarded():
        try:
            app(arguments, prog_name="irt")
        finally:
            sys.stdout.flush()  # A full disk must show now, while it can still be reported.


def _message_of_system_error(error: OSError) -> str:
    place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
    return f"{place}{error.strerror or error}. Check the path, its permissions and the free space."


def _fail(message: str, status: int) -> NoReturn:
    console.say(message, "Error")
    sys.exit(status)
