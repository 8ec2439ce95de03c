"""Tries a call over the network again after a failure that may be temporary.

The callers download files, reach the Hugging Face Hub, or ask a language model to judge items. Each
says which failures may be temporary, and how long to wait. The loop is ours because no client
covers them: httpx repeats only a failed connection, the Hub's client repeats only some calls and
waits without a bound, and OpenAI's does not see an error in the body of a reply.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


class TransientError(Exception):
    """An attempt failed in a way that may be temporary.

    Attributes:
        final_error: What to raise if no further attempt is made.
        asked_wait: The seconds that the server asked us to wait, or None if it did not say.
    """

    def __init__(self, final_error: Exception, asked_wait: float | None = None) -> None:
        self.final_error = final_error
        self.asked_wait = asked_wait


def with_retries(
    attempt: Callable[[], T],
    pauses: Sequence[float],
    longest_wait: float = math.inf,
    sleep: Callable[[float], None] | None = None,
) -> T:
    """Return what `attempt` returns, calling it again whenever it raises `TransientError`.

    Args:
        attempt: It must be safe to repeat. Any other error that it raises ends the call at once.
        pauses: The seconds before each retry, so there are as many retries at most. A wait that
            the server asks for takes the place of a pause.
        longest_wait: If the server asks for more seconds than this, the call fails at once.
        sleep: What does the waiting, in place of `time.sleep`.
    """
    remaining_pauses = list(pauses)
    while True:
        try:
            return attempt()
        except TransientError as failure:
            asked_wait = failure.asked_wait
            is_wait_too_long = asked_wait is not None and asked_wait > longest_wait
            if is_wait_too_long or not remaining_pauses:
                raise failure.final_error from None
        pause = remaining_pauses.pop(0)
        (sleep or time.sleep)(pause if asked_wait is None else asked_wait)
