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
from multiprocessing.context import ForkProcess
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import luigi
import psutil
from luigi.worker import TaskProcess, TaskStatusReporter, fork_lock

from pipeline.pool.failures import Failure, explain, explain_death
from pipeline.pool.host import Seat
from tasks.base.task import Stage
from tasks.runtime.machine import CORES_VARIABLE

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Outcome(NamedTuple):
    failure: Failure | None
    new_requirements: list[Any]
    """What a task's ``run`` yielded and still needs, as Luigi passes it. Stages yield nothing."""


def name_of(task: luigi.Task) -> str:
    return task.title if isinstance(task, Stage) else str(task.task_family)


class Child(TaskProcess):
    """Answers on a pipe of its own, since a kill could leave Luigi's shared queue locked."""

    # Spawning would import the libraries and plan the graph again for every task.
    _Popen = staticmethod(ForkProcess._Popen)  # type: ignore[assignment]

    def __init__(
        self, task: luigi.Task, reporter: TaskStatusReporter, seat: Seat, cores: int, workdir: Path
    ) -> None:
        self.answers, self._sender = multiprocessing.Pipe(duplex=False)
        super().__init__(
            task,
            reporter._worker_id,
            SimpleNamespace(put=self._sender.send),
            reporter,
            use_multiprocessing=True,
            check_unfulfilled_deps=False,
            check_complete_on_run=True,
        )
        self.seat = seat
        self.started = time.monotonic()
        self._workdir = workdir
        self._environment = {**_ONE_THREAD, CORES_VARIABLE: str(cores)}
        if isinstance(task, Stage):
            self._environment["CUDA_VISIBLE_DEVICES"] = seat.gpu.device if seat.gpu else ""

    def start(self) -> None:
        # Until the child has its own handlers, the worker's must not run in it.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            with fork_lock:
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

    def _handle_run_exception(self, ex: BaseException) -> Failure:
        super()._handle_run_exception(ex)
        return explain(ex, name_of(self.task), self._workdir)

    def outcome(self) -> Outcome | None:
        """None while it runs."""
        alive = self.is_alive()
        if self.answers.poll():
            with suppress(EOFError, OSError):
                _, _, failure, _, new_requirements = self.answers.recv()
                failed = isinstance(failure, Failure)
                return Outcome(failure if failed else None, new_requirements or [])
        elif alive:
            return None
        self.join()
        return Outcome(explain_death(self.exitcode or 0, name_of(self.task), self._workdir), [])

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
