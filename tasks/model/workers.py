"""Maps a function over a stream of batches on several cores, in order and in constant memory."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain
from threading import Thread
from typing import Any, TypeVar

from tasks.base.errors import MeshlineError

Kept = TypeVar("Kept")
Sent = TypeVar("Sent")
Result = TypeVar("Result")

_QUEUED_PER_WORKER = 2
_job: Callable[[Any], Any]


def map_in_order(
    job: Callable[[Sent], Result], work: Iterable[tuple[Kept, Sent]], workers: int
) -> Iterator[tuple[Kept, Result]]:
    """Each ``(kept, sent)`` gives ``(kept, job(sent))``; only ``sent`` travels to a worker.

    The first is done here, so that a short input starts no process, and forked workers inherit
    a model that is already loaded and compiled.
    """
    work = iter(work)
    for kept, sent in work:
        yield kept, job(sent)
        if workers > 1 and not _uses_gpu():
            break
    if (second := next(work, None)) is None:
        return
    # A spawned worker would load the model again, and import from the current folder.
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (job,))
    queued: deque[tuple[Kept, Future[Result]]] = deque()
    try:
        for kept, sent in chain([second], work):
            queued.append((kept, pool.submit(_run_job, sent)))
            if len(queued) > _QUEUED_PER_WORKER * workers:
                kept, result = queued.popleft()
                yield kept, result.result()
        for kept, result in queued:
            yield kept, result.result()
    except BrokenProcessPool:
        raise MeshlineError(
            "A worker process was killed, perhaps for lack of memory; try again with fewer workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _uses_gpu() -> bool:
    """A forked process cannot use a card that its parent has."""
    return "torch" in sys.modules and bool(sys.modules["torch"].cuda.is_initialized())


def _start_worker(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_job(sent: Any) -> Any:
    return _job(sent)
