"""Asks a model judge about items, several at a time, and saves each reply as it comes.

Each item takes two calls. The judge first answers it *blind*, without the item's key (the answer
that counts as right). Then it is shown the key and how the tested models did, and gives its opinion
on whether the item is flawed.

Calls cost money, so a run stops early when it looks hopeless: after three items in a row got no
reply (or all, if there are fewer), after eight unusable replies with no opinion yet, or at once for
a fault that every call would meet, such as a wrong API key. A reply is unusable if it is a refusal,
cut off or malformed.
"""

import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.pool import IMapIterator, ThreadPool
from typing import NamedTuple

import pandas as pd

from irt import progress
from irt.errors import IrtError, notify
from irt.present.items.item_view import ItemView
from irt.reviewing.judging import prompts
from irt.reviewing.judging.endpoint import Endpoint
from irt.reviewing.judging.faults import UnansweredError, UnusableError
from irt.reviewing.judging.opinion_file import ANSWERED, JUDGED, OpinionFile
from irt.text.phrases import count

_MOST_FAILURES_IN_A_ROW = 3
_MOST_UNUSABLE_AT_FIRST = 8
_SECONDS_AFTER_CTRL_C = 2.0
_SECONDS_BETWEEN_LOOKS = 0.2
_CHARACTERS_PER_TOKEN = 4  # a rule of thumb for English
_CAN_CONTINUE = "The opinions so far are saved, and the next run continues."


class Question(NamedTuple):
    """What to ask about one item.

    Attributes:
        view: All that is known of the item.
        instructions: What the judge is told that a flaw is.
        saved_answer: Its blind answer from an earlier run, which saves the first call; or "".
    """

    view: ItemView
    instructions: str
    saved_answer: str


def estimate_costs(questions: list[Question]) -> pd.DataFrame:
    """Return each item's number of `calls`, the `tokens` that they send, and the last `prompt`.

    Tokens are estimated as one for every four characters.
    """
    rows = []
    for view, instructions, saved_answer in questions:
        last_call = prompts.informed(view, instructions, saved_answer or "...")
        calls = [last_call] if saved_answer else [prompts.blind(view, instructions), last_call]
        n_characters = sum(len(message["content"]) for call in calls for message in call)
        prompt = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in last_call)
        rows.append((view.id, len(calls), n_characters // _CHARACTERS_PER_TOKEN, prompt))
    return pd.DataFrame(rows, columns=["item", "calls", "tokens", "prompt"]).set_index("item")


def ask_all(questions: list[Question], endpoint: Endpoint, file: OpinionFile, workers: int) -> None:
    """Put the questions to the judge, `workers` at a time, and save its replies in the file."""
    asker = _Asker(endpoint, file)
    most_in_a_row = min(_MOST_FAILURES_IN_A_ROW, len(questions))
    failures: list[UnansweredError] = []
    n_in_a_row = 0
    with progress.step("Judging", len(questions)) as advance:
        # The first goes alone, so that a wrong API key or model name costs one call.
        for batch in (questions[:1], questions[1:]):
            with _threads(workers, asker.stop) as pool:
                outcomes = pool.imap_unordered(asker.ask, batch)
                for _ in batch:
                    failure = _next_outcome(outcomes)
                    if failure is None:
                        n_in_a_row = 0
                    else:
                        failures.append(failure)
                        n_in_a_row += 1
                        if n_in_a_row >= most_in_a_row:
                            raise IrtError(f"{failure.message} {_CAN_CONTINUE}")
                    advance(1)
    if failures:
        notify(
            f"No reply came for {count(len(failures), 'item')}, which the next run asks again. "
            f"{failures[-1].message}"
        )


class _Asker:
    """Asks about one item at a time, in any thread. Once `stop` is set, it starts no new call."""

    def __init__(self, endpoint: Endpoint, file: OpinionFile) -> None:
        self.stop = threading.Event()
        self._endpoint = endpoint
        self._file = file
        self._has_had_opinion = False
        self._unusable_replies: list[UnusableError] = []  # Threads can safely append to a list.

    def ask(self, question: Question) -> UnansweredError | None:
        """Ask and save. If no reply came, return the error, since other items may still work."""
        try:
            self._make_calls(question)
        except UnansweredError as error:
            return error
        except UnusableError as error:
            self._file.save(question.view.id, status=error.cause, reason=error.evidence)
            self._unusable_replies.append(error)
            is_too_many = len(self._unusable_replies) >= _MOST_UNUSABLE_AT_FIRST
            if is_too_many and not self._has_had_opinion:
                raise IrtError(
                    f"The first {_MOST_UNUSABLE_AT_FIRST} replies were all unusable, so the run "
                    f"stopped. Try another model or prompt. The last was {error.cause}. "
                    f"{error.evidence}"
                ) from None
        return None

    def _make_calls(self, question: Question) -> None:
        view, instructions, answer = question
        if not answer and not self.stop.is_set():
            attempt = self._endpoint.ask(prompts.blind(view, instructions), prompts.Attempt)
            answer = attempt.answer
            self._file.save(view.id, answer=answer, status=ANSWERED)
        if not self.stop.is_set():
            messages = prompts.informed(view, instructions, answer)
            opinion = self._endpoint.ask(messages, prompts.Opinion)
            fields = {name: str(value) for name, value in opinion.model_dump().items()}
            self._file.save(view.id, status=JUDGED, **fields)
            self._has_had_opinion = True


@contextmanager
def _threads(n_threads: int, stop: threading.Event) -> Iterator[ThreadPool]:
    """Give a pool of threads, and set `stop` if the block fails.

    Calls under way are paid for, so they may end and be saved; but Ctrl-C waits only a moment for
    them. An executor would not do, since Python waits for its threads before it exits.
    """
    pool = ThreadPool(n_threads)
    longest_wait = None
    try:
        yield pool
    except KeyboardInterrupt:
        stop.set()
        longest_wait = _SECONDS_AFTER_CTRL_C
        notify(_CAN_CONTINUE)
        raise
    except BaseException:
        stop.set()
        raise
    finally:
        pool.close()
        # A pool's own `join` has no time-out, but that of a thread which waits for it has.
        waiter = threading.Thread(target=pool.join, daemon=True)
        waiter.start()
        waiter.join(longest_wait)


def _next_outcome(outcomes: "IMapIterator[UnansweredError | None]") -> UnansweredError | None:
    while True:
        with suppress(multiprocessing.TimeoutError):  # On Windows only a timed wait sees Ctrl-C.
            return outcomes.next(_SECONDS_BETWEEN_LOOKS)
