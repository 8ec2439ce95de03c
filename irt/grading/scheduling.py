"""Spreads work over cores or a cluster, and keeps each verdict as soon as it is known."""

import hashlib
import json
import os
import platform
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from irt.errors import IrtError, notify, option
from irt.extras import require
from irt.grading.cases import Case, dumped
from irt.grading.judging import Verdict, check_sandbox, judge
from irt.grading.settings import Settings
from irt.text.phrases import count

JOURNAL = ".verdicts.jsonl"


@dataclass(frozen=True)
class Job:
    label: Any
    programs: list[str]
    cases: list[Case]
    thorough: bool = True

    def key(self, settings: Settings) -> str:
        """Changes with the program, the tests or the rules, so that no stale verdict is reused."""
        tests = [[*case.requests, case.expected] for case in self.cases]
        tests += [[case.checker.code] for case in self.cases[:1] if case.checker]
        return hashlib.sha256(
            dumped([self.programs, tests, self.thorough, repr(settings)]).encode()
        ).hexdigest()


def run_jobs(
    jobs: Iterable[Job],
    settings: Settings,
    folder: Path,
    workers: int | None,
    scheduler: str | None,
) -> Iterator[tuple[Any, Verdict]]:
    """Each job's label and verdict, in any order. Only a few jobs are in memory at a time."""
    known = _read_journal(folder / JOURNAL)
    earlier, n_resumed = set(known), 0
    running: dict[Future[Verdict], str] = {}
    waiting: dict[str, list[Any]] = {}
    with _executor(workers, scheduler) as (executor, width, stop):
        executor.submit(check_sandbox, settings).result()
        folder.mkdir(parents=True, exist_ok=True)
        lock = threading.Lock()

        def keep(key: str, future: Future[Verdict]) -> None:
            if not future.cancelled() and future.exception() is None:
                with lock, (folder / JOURNAL).open("a", encoding="utf-8") as journal:
                    journal.write(
                        f"\n{json.dumps([key, *future.result()])}"
                    )  # A torn line spoils no other.

        def finished(most_left: int) -> Iterator[tuple[Any, Verdict]]:
            while len(running) > most_left:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    key = running.pop(future)
                    known[key] = future.result()
                    yield from ((label, known[key]) for label in waiting.pop(key))

        for job in jobs:
            key = job.key(settings)
            if key in known:
                n_resumed += key in earlier
                yield job.label, known[key]
            elif key in waiting:
                waiting[key].append(job.label)
            else:
                future = executor.submit(
                    judge, job.programs, job.cases, settings, job.thorough, stop
                )
                future.add_done_callback(partial(keep, key))
                running[future], waiting[key] = key, [job.label]
                yield from finished(width)
        yield from finished(0)
    if n_resumed:
        notify(f"Reused {count(n_resumed, 'verdict')} from an earlier run into this folder.")


def _read_journal(path: Path) -> dict[str, Verdict]:
    known = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, TypeError):  # the line that an interruption cut short
            key, *fields = json.loads(line)
            # Earlier versions kept no outputs, so their failures are run again.
            if (verdict := Verdict(*fields)).passed or len(fields) == len(Verdict._fields):
                known[key] = verdict
    return known


@contextmanager
def _executor(
    workers: int | None, scheduler: str | None
) -> Iterator[tuple[Executor, int, threading.Event | None]]:
    """An executor, how many jobs to keep in flight, and a signal that stops local ones."""
    if workers is not None and workers < 1:
        raise IrtError(f"Cannot grade with {workers} workers. Give 1 or more.")
    if scheduler is None:
        if platform.system() == "Windows":
            raise IrtError(
                "Grading needs fork, which Windows lacks. Run it under WSL, in the container of "
                f"docs/grading.md, or on Linux workers with {option('scheduler')}."
            )
        workers = (
            workers
            or (
                len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
            )
            or 1
        )
        pool, stop = ThreadPoolExecutor(workers), threading.Event()
        try:
            yield pool, 4 * workers, stop
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        return
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise IrtError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check the address."
        ) from None
    with client:
        if not (n_threads := sum(client.nthreads().values())):
            notify("The cluster has no workers yet. Waiting for one.")
        try:
            yield client.get_executor(pure=False), 4 * (workers or max(n_threads, 64)), None
        except (distributed.KilledWorker, CancelledError) as error:
            raise IrtError(
                f"The cluster failed ({error}). Run the command again; finished verdicts are kept."
            ) from None
