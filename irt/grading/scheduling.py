"""Spreads the grading of programs over this machine's cores, or over a Dask cluster.

No work is done twice: a job with the same programs, tests and settings as another gets that one's
verdict (its results on the tests), whether it is from this grading or from an earlier one into the
same folder.
"""

import hashlib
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
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from irt.errors import IrtError, notify, option
from irt.extras import require
from irt.grading.cases import Case, to_json
from irt.grading.journal import Journal
from irt.grading.runner import check_sandbox
from irt.grading.settings import Settings
from irt.grading.testing import grade_programs
from irt.grading.verdicts import Verdict
from irt.text.phrases import count

Label = TypeVar("Label")

_JOBS_PER_WORKER = 4  # Enough are queued to keep it busy, and few enough to spare memory.
_LEAST_WORKERS_ASSUMED = 64  # of a cluster, which more may join after the grading starts
_SECONDS_TO_CONNECT = 15


@dataclass(frozen=True)
class Job(Generic[Label]):
    """Programs to grade on one problem.

    Attributes:
        label: Whatever tells the caller which job a verdict is for.
        programs: They are tried in turn until one passes.
        cases: The problem's tests, of which there must be at least one.
        runs_every_test: If false, a program is run only until its first failure.
    """

    label: Label
    programs: list[str]
    cases: list[Case]
    runs_every_test: bool = True

    def key(self, settings: Settings) -> str:
        """Return a digest of all that can change the verdict: the job, the settings and Python."""
        tests = [[*case.requests, case.function, case.expected] for case in self.cases]
        checker = self.cases[0].checker  # All tests of a problem have the same.
        if checker:
            tests.append([checker.code])
        python = platform.python_version_tuple()[:2]
        description = to_json([self.programs, tests, self.runs_every_test, repr(settings), python])
        return hashlib.sha256(description.encode()).hexdigest()


@dataclass(frozen=True)
class Workers:
    """Where jobs run.

    Attributes:
        number: How many run at once on this machine. By default it is one for each core. A
            cluster decides that itself, and the number then only sets how many jobs are queued.
        scheduler: The address of a Dask cluster, or None for this machine.
    """

    number: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.number is not None and self.number < 1:
            raise IrtError(f"Cannot grade with {self.number} workers. Give 1 or more.")


class _Pool(NamedTuple):
    """Workers that are ready. `stop`, which cancels the jobs under way, is None on a cluster."""

    executor: Executor
    n_workers: int
    stop: threading.Event | None


def run_jobs(
    jobs: Iterable[Job[Label]], settings: Settings, workers: Workers, folder: Path
) -> Iterator[tuple[Label, Verdict]]:
    """Yield each job's label and verdict, in any order, and keep the verdicts in `folder`.

    Only a few jobs are taken from `jobs` at a time, since a problem's tests can be large.
    """
    journal = Journal(folder)
    earlier_verdicts = journal.read()
    n_reused = 0
    with _open_pool(workers) as pool:
        pool.executor.submit(check_sandbox, settings).result()
        folder.mkdir(parents=True, exist_ok=True)
        queue: _Queue[Label] = _Queue(pool, settings, journal)
        for job in jobs:
            key = job.key(settings)
            if key in earlier_verdicts:
                n_reused += 1
                yield job.label, earlier_verdicts[key]
            else:
                yield from queue.add(key, job)
        yield from queue.wait_until(most_running=0)
    if n_reused:
        notify(f"Reused {count(n_reused, 'verdict')} from an earlier run into this folder.")


class _Queue(Generic[Label]):
    """The jobs of one grading. Those with the same key share one piece of work."""

    def __init__(self, pool: _Pool, settings: Settings, journal: Journal) -> None:
        self._pool = pool
        self._settings = settings
        self._journal = journal
        self._key_of_running: dict[Future[Verdict], str] = {}
        self._labels_waiting: dict[str, list[Label]] = {}
        self._finished: dict[str, Verdict] = {}

    def add(self, key: str, job: Job[Label]) -> Iterator[tuple[Label, Verdict]]:
        """Take a job, and yield any verdicts that come in before there is room for the next."""
        if key in self._finished:
            yield job.label, self._finished[key]
        elif key in self._labels_waiting:
            self._labels_waiting[key].append(job.label)
        else:
            self._start(key, job)
            yield from self.wait_until(most_running=_JOBS_PER_WORKER * self._pool.n_workers)

    def wait_until(self, most_running: int) -> Iterator[tuple[Label, Verdict]]:
        """Yield verdicts as they come, until at most `most_running` jobs are queued or running."""
        while len(self._key_of_running) > most_running:
            for future in wait(self._key_of_running, return_when=FIRST_COMPLETED).done:
                key = self._key_of_running.pop(future)
                self._finished[key] = future.result()
                for label in self._labels_waiting.pop(key):
                    yield label, self._finished[key]

    def _start(self, key: str, job: Job[Label]) -> None:
        future = self._pool.executor.submit(
            grade_programs,
            job.programs,
            job.cases,
            self._settings,
            job.runs_every_test,
            self._pool.stop,
        )
        future.add_done_callback(partial(self._keep_verdict, key))
        self._key_of_running[future] = key
        self._labels_waiting[key] = [job.label]

    def _keep_verdict(self, key: str, future: Future[Verdict]) -> None:
        if not future.cancelled() and future.exception() is None:
            self._journal.add(key, future.result())


def _open_pool(workers: Workers) -> AbstractContextManager[_Pool]:
    if workers.scheduler is None:
        return _local_pool(workers.number or _n_usable_cores())
    return _cluster_pool(workers.scheduler, workers.number)


def _n_usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # A container or a batch job may get only some.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def _local_pool(n_workers: int) -> Iterator[_Pool]:
    """Threads are enough, since each only waits for its sandbox's process."""
    if platform.system() == "Windows":
        raise IrtError(
            "Grading needs fork, which Windows lacks. Run it under WSL, in the container of "
            f"docs/grading.md, or on Linux workers with {option('scheduler')}."
        )
    executor = ThreadPoolExecutor(n_workers)
    stop = threading.Event()
    try:
        yield _Pool(executor, n_workers, stop)
    finally:
        stop.set()
        executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster_pool(scheduler: str, n_workers: int | None) -> Iterator[_Pool]:
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise IrtError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check the address."
        ) from None
    with client:
        n_threads = sum(client.nthreads().values())
        if n_threads == 0:
            notify("The cluster has no workers yet. Waiting for one.")
        n_workers = n_workers or max(n_threads, _LEAST_WORKERS_ASSUMED)
        try:
            yield _Pool(client.get_executor(pure=False), n_workers, stop=None)
        except (distributed.KilledWorker, CancelledError) as error:
            raise IrtError(
                f"The cluster failed ({error}). Run the command again; finished verdicts are kept."
            ) from None
