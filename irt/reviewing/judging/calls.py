"""A judge's pass over some items. Each reply is saved as it comes, and never asked for again."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing import TimeoutError as NotYetError
from multiprocessing.pool import IMapIterator, ThreadPool

from irt import progress
from irt.errors import IrtError, notify
from irt.items.audit.item_view import ItemView
from irt.reviewing.judging import prompts
from irt.reviewing.judging.endpoint import Endpoint
from irt.reviewing.judging.faults import UnansweredError, UnusableError
from irt.reviewing.shared_table import SharedTable
from irt.text.phrases import count, listing

ANSWERED, JUDGED = "answered", "judged"  # Any other status says why the reply was unusable.
_MOST_FAILURES_IN_A_ROW = 3
_MOST_UNUSABLE_AT_FIRST = 8
_LAST_WAIT = 2.0  # seconds


@dataclass
class JudgeCalls:
    shared_table: SharedTable
    judge: str
    instructions: str
    _stop: threading.Event = field(default_factory=threading.Event)
    _has_opinion: threading.Event = field(default_factory=threading.Event)
    _unusable: list[UnusableError] = field(default_factory=list)

    def outstanding(self, items: list[str]) -> dict[str, str]:
        """The items still to be judged, each with the judge's own answer if that is saved."""
        return {
            item: row["answer"]
            for item, row in self._saved(items).items()
            if not row["flawed"] and row["status"] in ("", ANSWERED)
        }

    def run(
        self, endpoint: Endpoint, views: list[ItemView], answers: dict[str, str], workers: int
    ) -> None:
        failures: list[UnansweredError] = []
        in_a_row = 0
        with progress.step("Judging", len(views)) as advance:
            # The first goes alone, so that a wrong key or model name costs one call.
            for batch in (views[:1], views[1:]):
                with self._pool(workers) as pool:
                    calls = pool.imap_unordered(
                        lambda view: self._judge(endpoint, view, answers[view.id]), batch
                    )
                    for _ in batch:
                        failure = _awaited(calls)
                        failures += [failure] if failure else []
                        in_a_row = in_a_row + 1 if failure else 0
                        if in_a_row >= min(_MOST_FAILURES_IN_A_ROW, len(views)):
                            raise IrtError(
                                f"{failures[-1].message} The opinions so far are saved, and the "
                                "next run continues."
                            )
                        advance(1)
        if failures:
            notify(
                f"No reply came for {count(len(failures), 'item')}, which the next run asks again. "
                f"{failures[-1].message}"
            )

    def notice_blanks(self, items: list[str]) -> None:
        causes = Counter(
            row["status"]
            for row in self._saved(items).values()
            if not row["flawed"] and row["status"] not in ("", ANSWERED)
        )
        if causes:
            notify(
                f"The opinion is blank for {count(causes.total(), 'item')}, where the reply was "
                f"unusable: {listing(f'{n:,} {cause}' for cause, n in causes.most_common())}. The "
                "column reason says why. To ask again, delete those rows."
            )

    @contextmanager
    def _pool(self, workers: int) -> Iterator[ThreadPool]:
        """Calls under way are paid for, so they end and are saved; but Ctrl-C waits only a moment.

        An executor would not do, since Python waits for its threads before it ends.
        """
        pool, patience = ThreadPool(workers), None
        try:
            yield pool
        except BaseException as error:
            self._stop.set()
            if isinstance(error, KeyboardInterrupt):
                patience = _LAST_WAIT
                notify("The opinions so far are saved, and the next run continues.")
            raise
        finally:
            pool.close()
            (ending := threading.Thread(target=pool.join, daemon=True)).start()
            ending.join(patience)

    def _judge(self, endpoint: Endpoint, view: ItemView, answer: str) -> UnansweredError | None:
        try:
            if not answer and not self._stop.is_set():
                answer = endpoint.ask(
                    prompts.blind(view, self.instructions), prompts.Attempt
                ).answer
                self._save(view.id, answer=answer, status=ANSWERED)
            if not self._stop.is_set():
                opinion = endpoint.ask(
                    prompts.informed(view, self.instructions, answer), prompts.Opinion
                )
                self._save(view.id, status=JUDGED, **{name: str(value) for name, value in opinion})
                self._has_opinion.set()
        except UnusableError as error:
            self._save(view.id, status=error.cause, reason=error.evidence)
            self._unusable.append(error)
            if len(self._unusable) >= _MOST_UNUSABLE_AT_FIRST and not self._has_opinion.is_set():
                raise IrtError(
                    f"The first {_MOST_UNUSABLE_AT_FIRST} replies were all unusable, so the run "
                    f"stopped. Try another model or prompt. The last was {error.cause}. "
                    f"{error.evidence}"
                ) from None
        except UnansweredError as error:
            return error
        return None

    def _saved(self, items: list[str]) -> dict[str, dict[str, str]]:
        rows = self.shared_table.read()
        return {
            item: rows.get(rows.find(item, "judge", [self.judge]), ["flawed", "answer", "status"])
            for item in items
        }

    def _save(self, item: str, **fields: str) -> None:
        fields = {name: re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text) for name, text in fields.items()}
        with self.shared_table.editing() as rows:
            rows.put(rows.find(item, "judge", [self.judge]), item, {"judge": self.judge, **fields})


def _awaited(calls: "IMapIterator[UnansweredError | None]") -> UnansweredError | None:
    while True:
        with suppress(NotYetError):  # On Windows only a timed wait sees Ctrl-C.
            return calls.next(0.2)
