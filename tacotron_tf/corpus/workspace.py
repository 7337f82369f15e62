"""A store while it is being built: its lock, its worker processes and its journal of work done."""

import contextlib
import json
import os
import signal
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

import loky
from threadpoolctl import threadpool_limits

from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.settings import FeatureSettings
from tacotron_tf.corpus.store import Streams
from tacotron_tf.errors import CorpusError, SettingsError
from tacotron_tf.io.atomic import remove_partials, take_lock, write_text
from tacotron_tf.io.folders import FEATURE_STORE
from tacotron_tf.io.outputs import check_folder
from tacotron_tf.progress import progress

Job = TypeVar("Job")
Result = TypeVar("Result")

JOURNAL = "journal.jsonl"
_JOBS_WORTH_A_PROCESS = 100  # Starting one takes a second or two.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Journal:
    """Small results by content key, appended as they come, so that a killed run loses none."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._records: dict[str, Any] = {}
        self._used: set[str] = set()
        self._file = path.open("a+", encoding="utf-8", errors="replace", buffering=1)
        self._file.seek(0)
        for line in self._file:
            # A torn or damaged line is work to do again.
            with contextlib.suppress(ValueError, TypeError, RecursionError):
                key, record, *checksum = json.loads(line)
                if not checksum or line == _line(key, record):  # The first release wrote none.
                    self._records[key] = record
        self._file.write("\n")

    def get(self, key: str, default: Any = None) -> Any:
        self._used.add(key)
        return self._records.get(key, default)

    def put(self, key: str, record: Any) -> None:
        self._used.add(key)
        self._records[key] = record
        self._file.write(_line(key, record))

    def close(self, failure: type | None, *_: object) -> None:
        """After a run that succeeded, it forgets whatever that had no use for."""
        self._file.close()
        if failure is None:
            used = sorted(self._used & self._records.keys())
            write_text(self._path, "".join(_line(key, self._records[key]) for key in used))


def _line(key: str, record: Any) -> str:
    checksum = zlib.crc32(json.dumps([key, record]).encode())
    return json.dumps([key, record, checksum]) + "\n"


class Workspace(contextlib.ExitStack):
    """Open it with `with`. It takes only a new or empty folder, or a feature store.

    Args:
        root: The store's folder.
        workers: How many threads or processes share the work; one for each core if None.
    """

    def __init__(self, root: Path, workers: int | None = None) -> None:
        super().__init__()
        self.root, self.streams = root, Streams(root)
        self._workers = workers or loky.cpu_count()
        self._processes: Executor | None = None

    def __enter__(self) -> Self:
        try:
            check_folder(self.root, "--output", FEATURE_STORE)
        except SettingsError as error:
            raise CorpusError(str(error)) from None
        busy = CorpusError(f"Another command is writing to {self.root}. Wait for it to end.")
        with contextlib.ExitStack() as exits:
            exits.callback(take_lock(self.root, busy))
            for below in ("", "cuts/*", "streams/*/*"):  # A worker that is killed leaves some.
                exits.callback(remove_partials, self.root, below)
            self.journal = Journal(self.root / JOURNAL)
            exits.push(self.journal.close)
            # The work is spread clip by clip, so a library's own threads would only contend.
            exits.enter_context(threadpool_limits(1))
            self._threads = exits.enter_context(ThreadPoolExecutor(self._workers))
            self.enter_context(exits.pop_all())
        return self

    def in_threads(
        self, work: Callable[[Job], Result], jobs: Sequence[Job], label: str = ""
    ) -> Iterator[Result]:
        """Results in order, for work that mostly runs outside the interpreter's lock."""
        return progress(self._run(self._threads, work, jobs), len(jobs), label)

    def in_processes(
        self, work: Callable[[Job], Result], jobs: Sequence[Job], label: str = ""
    ) -> Iterator[Result]:
        """Results in order. `work` and the jobs must pickle."""
        workers = min(self._workers, len(jobs) // _JOBS_WORTH_A_PROCESS)
        if self._processes is None and workers > 1:
            # Unlike multiprocessing, loky neither forks TensorFlow nor runs the user's script anew.
            pool = loky.ProcessPoolExecutor(
                workers, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
            )
            self._processes = self.enter_context(pool)
        return progress(self._run(self._processes or self._threads, work, jobs), len(jobs), label)

    def record(self, work: Callable[[Job], Any], jobs: Mapping[str, Job], label: str = "") -> None:
        """Does the jobs in processes, and puts each result in the journal under its job's key."""
        results = self.in_processes(work, list(jobs.values()), label)
        for key, result in zip(jobs, results, strict=True):
            self.journal.put(key, result)

    def _run(
        self, pool: Executor, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[Result]:
        """Keeps only a few small batches in flight, which bounds memory and the wait on Ctrl-C."""
        size = max(1, min(16, len(jobs) // (4 * self._workers)))
        pending: deque[Future[list[Result]]] = deque()
        try:
            for start in range(0, len(jobs), size):
                pending.append(pool.submit(_run_batch, work, jobs[start : start + size]))
                if len(pending) > 2 * self._workers:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except loky.BrokenProcessPool as error:
            raise CorpusError(
                "A worker process died, perhaps for lack of memory. "
                "Run `prepare` again with fewer --workers; it resumes."
            ) from error


class Preparation:
    """What every step of one `prepare` works with: what to make, where, and what it finds wrong."""

    def __init__(self, recipe: FeatureSettings, space: Workspace, findings: Findings) -> None:
        self.recipe, self.mel, self.corpus = recipe, recipe.mel, recipe.corpus
        self.space, self.streams, self.journal = space, space.streams, space.journal
        self.findings = findings


def _run_batch(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    return [work(job) for job in jobs]


def _follow_parent(parent: int) -> None:
    """Makes a worker leave Ctrl-C and SIGTERM to its parent, and end if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if os.name == "posix":  # On Windows the parent's id outlives it, and may be a launcher's.
        threading.Thread(target=watch, daemon=True).start()
