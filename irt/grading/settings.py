"""The limits and rules under which programs are graded. They are recorded beside the results."""

import math
from dataclasses import dataclass

from irt.errors import IrtError

_LEAST_MEMORY = 64  # MiB


@dataclass(frozen=True)
class Settings:
    """How programs are run and judged. A saved result is reused only under the same settings.

    Attributes:
        timeout: CPU seconds for each test.
        memory: MiB of address space for each process.
        loose: Whether printed output also passes by the lax rule of APPS's official harness,
            which is `irt.grading.official.matching.text_matches`.
        sandboxed: Whether programs run in a sandbox, and not with the user's own access.
        processes: How many processes and threads a program may have at once, in a sandbox.
        output: MiB that a program may print, and that any one of its files may hold.
        tolerance: By how much a decimal number may be off. It is relative for numbers above 1 in
            size, unless the expected one is an integer.
        rules: The version of the grading code. Raise it whenever a change to that code alters
            what passes, so that old results are not reused.
        most_timeouts: After so many time-outs, the remaining tests fail without being run.
        official: Whether programs are run and judged as the official harness does it. The time-out
            is then on the clock, and `loose`, `tolerance` and `most_timeouts` do not apply.
    """

    timeout: float = 4.0
    memory: int = 2048
    loose: bool = False
    sandboxed: bool = True
    processes: int = 16
    output: int = 32
    tolerance: float = 1e-6
    rules: int = 2
    most_timeouts: int = 3
    official: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.timeout < math.inf or self.memory < _LEAST_MEMORY:
            raise IrtError(
                f"A time-out of {self.timeout:g} s with {self.memory} MiB leaves no room to run. "
                f"Give a time-out above 0 and at least {_LEAST_MEMORY} MiB."
            )

    @property
    def patience(self) -> float:
        """Seconds on the clock for each test: more than its CPU time, for a busy machine."""
        return 2 * self.timeout + 1
