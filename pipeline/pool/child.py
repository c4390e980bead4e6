"""The forked process that runs one task."""

# Luigi's worker classes have no annotations.
# mypy: disable-error-code="no-untyped-call"

import faulthandler
import gc
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from functools import partial
from multiprocessing.context import ForkProcess
from pathlib import Path
from types import SimpleNamespace

import luigi
import psutil
from luigi.worker import TaskStatusReporter

from pipeline.pool.failures import Failure, explain, explain_death
from pipeline.pool.host import Slot
from pipeline.pool.luigi_adapter import ExplainedProcess
from tasks.base.task import Stage
from tasks.runtime.machine import CORES_VARIABLE

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def name_of(task: luigi.Task) -> str:
    return task.title if isinstance(task, Stage) else str(task.task_family)


class Child(ForkProcess, ExplainedProcess):  # type: ignore[misc]
    """Always forked, since spawning would import the libraries and plan again for every task.

    It answers on a pipe of its own, since a kill could leave Luigi's shared queue locked.
    """

    def __init__(
        self,
        task: luigi.Task,
        worker_name: str,
        reporter: TaskStatusReporter,
        slot: Slot,
        cores: int,
        workdir: Path,
    ) -> None:
        self.answers, self._sender = multiprocessing.Pipe(duplex=False)
        ExplainedProcess.__init__(
            self,
            task,
            worker_name,
            SimpleNamespace(put=self._sender.send),
            reporter,
            use_multiprocessing=True,
            check_unfulfilled_deps=False,
            check_complete_on_run=True,
        )
        self.explain = partial(explain, name=name_of(task), workdir=workdir)
        self.failure: Failure | None = None
        self.slot = slot
        self.started = time.monotonic()
        self._workdir = workdir
        self._environment = {**_ONE_THREAD, CORES_VARIABLE: str(cores)}
        if isinstance(task, Stage):
            self._environment["CUDA_VISIBLE_DEVICES"] = slot.gpu.device if slot.gpu else ""

    def start(self) -> None:
        # Until the child has its own handlers, the worker's must not run in it.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            with luigi.worker.fork_lock:
                super().start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            self._sender.close()

    def run(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        faulthandler.enable(2)
        # The collector would touch, and so copy, every page of the worker's objects.
        gc.freeze()
        # Compilation and imports make many objects and little garbage.
        gc.set_threshold(200_000)
        os.environ.update(self._environment)
        threading.Thread(target=_end_with_worker, daemon=True).start()
        super().run()

    def has_ended(self) -> bool:
        """Once it has, ``failure`` is the cause, or None after a success."""
        alive = self.is_alive()
        if self.answers.poll():
            with suppress(EOFError, OSError):
                _, _, explanation, _, _ = self.answers.recv()
                self.failure = explanation if isinstance(explanation, Failure) else None
                return True
        elif alive:
            return False
        self.join()
        self.failure = explain_death(self.exitcode or 0, name_of(self.task), self._workdir)
        return True

    def stop(self) -> None:
        if self.pid and self.is_alive():
            _kill_tree(self.pid)
            self.join()


def _end_with_worker() -> None:
    if worker := multiprocessing.parent_process():
        worker.join()
        _kill_tree(os.getpid())


def _kill_tree(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in (*root.children(recursive=True), root):
            with suppress(psutil.NoSuchProcess):
                process.kill()
