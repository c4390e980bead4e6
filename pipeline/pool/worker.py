"""Luigi's worker, changed to stay until its goal is complete or cannot be, and to say which."""

# Luigi's worker classes have no annotations.
# mypy: disable-error-code="no-untyped-call"

import signal
import sys
import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import luigi
from luigi.cmdline_parser import CmdlineParser
from luigi.task_status import DONE, FAILED, PENDING, UNKNOWN
from luigi.worker import KeepAliveThread

from pipeline.pool.child import STOP_SIGNALS
from pipeline.pool.config import AUTOMATIC_WORKERS, check_config_path
from pipeline.pool.dispatch import with_attempts
from pipeline.pool.failures import explain
from pipeline.pool.goal import Goal
from pipeline.pool.host import tasks_that_fit
from pipeline.pool.shift import Drained, Shift
from pipeline.pool.warmup import choose_kernel_cache
from tasks.base.errors import MeshlineError, SettingsError
from tasks.base.task import Stage
from tasks.runtime.machine import usable_cores

_FIRST_CONTACT_ATTEMPTS = 5
_KEPT = "Finished stages are kept; run the same command to go on."


class _Stopped(KeyboardInterrupt):
    """Luigi lets only this kind of exception pass through it."""


def _stop(number: int, frame: object) -> None:
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    raise _Stopped(number)


def conclude(message: str) -> None:
    sys.stderr.write(f"meshline: {message}\n")


class GoalWorker(luigi.worker.Worker):
    """With no meshline goal in its graph, it works as Luigi's own does."""

    def __init__(self, scheduler: Any, worker_processes: int, assistant: bool) -> None:
        automatic = worker_processes == AUTOMATIC_WORKERS
        processes = tasks_that_fit() if automatic else worker_processes
        super().__init__(scheduler, worker_processes=processes, assistant=assistant)
        self.cores = usable_cores() if automatic else min(processes, usable_cores())
        self.pooled = isinstance(scheduler, luigi.RemoteScheduler)
        self.roots: list[luigi.Task] = []
        self._goals: list[Goal] = []
        self._priorities: dict[str, float] = {}
        self._shift: Shift | None = None
        self._error: Exception | None = None
        self._leaving = ExitStack()

    def __enter__(self) -> Self:
        self._keep_alive_thread = self.ping_as(self._id)
        return self

    def ping_as(self, name: str) -> KeepAliveThread:
        # Forks wait for a ping, so it must not retry.
        scheduler, interval = with_attempts(self._scheduler, 1), self._config.ping_interval
        thread = KeepAliveThread(scheduler, name, interval, self._handle_rpc_message)
        thread.daemon = True
        thread.start()
        self._leaving.callback(thread.stop)
        return thread

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._leaving:
            if self._shift:
                self._shift.end()
            super().__exit__(kind, error, trace)
            if isinstance(error, _Stopped):
                number = error.args[0]
                conclude(f"Stopped by {signal.Signals(number).name}. {_KEPT}")
                if number != signal.SIGINT or CmdlineParser.get_instance():
                    raise SystemExit(128 + number) from None
            elif self._error:
                self._report(self._error)
            elif not error:
                for goal in self._goals:
                    goal.announce()

    def add(self, task: luigi.Task, multiprocess: bool = False, processes: int = 0) -> bool:
        self.roots.append(task)
        try:
            return not self._error and self.schedule(task)
        except Exception as error:
            if not self._goals:
                raise
            self._error = error
            self._add_task_history.append((task, UNKNOWN, False))
            return False

    def schedule(self, task: luigi.Task) -> bool:
        return bool(super().add(task))

    def _validate_task(self, task: luigi.Task) -> None:
        """Luigi calls this first for every task, so a goal may lie anywhere in the graph."""
        super()._validate_task(task)
        if isinstance(task, Goal) and not any(task is goal for goal in self._goals):
            self._goals.append(task)
            if not self._shift:
                self._begin(task.folder)
            self._leaving.enter_context(task.under_way(pooled=self.pooled))
            self._priorities |= task.priorities()

    def _begin(self, workdir: Path) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                self._leaving.callback(signal.signal, number, signal.signal(number, _stop))
        check_config_path()
        if self.worker_processes < 1:
            raise SettingsError("--workers must be at least 1; leave it out to use every core.")
        if self.pooled:
            with_attempts(self._scheduler, _FIRST_CONTACT_ATTEMPTS).ping(worker=self._id)
        elif CmdlineParser.get_instance() and luigi.interface.core().scheduler_url:
            raise SettingsError(
                "Both a scheduler's URL and the local scheduler are asked for; drop "
                "--local-scheduler, or local_scheduler from your Luigi configuration."
            )
        choose_kernel_cache(workdir)
        self._shift = Shift(self, workdir)

    def _log_complete_error(self, task: luigi.Task, tb: str) -> None:
        if self._goals:
            raise RuntimeError(f"{task} cannot be scheduled: {tb.splitlines()[-1]}\n{tb}")
        super()._log_complete_error(task, tb)

    _log_dependency_error = _log_complete_error

    def _add_task(self, **report: Any) -> None:
        task = self._scheduled_tasks.get(report["task_id"])
        if self._shift and task:
            if report["status"] == PENDING and report["runnable"] is False:
                raise MeshlineError(f"The input {task} does not exist; make it and run again.")
            report["worker"] = self._shift.name_for(task)
            report["priority"] = self._priorities.get(task.task_id, task.priority)
        super()._add_task(**report)

    def run(self) -> bool:
        if not self._goals:
            return bool(super().run())
        if self._error or not self._shift:
            return False
        try:
            self._shift.work()
            for goal in self._goals:
                goal.record.save_as_done()
        except Exception as error:
            self._error = error
            if self._shift.blamed:
                self._add_task_history.append((self._shift.blamed, FAILED, None))
            return False
        # Luigi's exit code counts what other workers did, and failures since mended, against it.
        self._add_task_history += [(task, DONE, None) for task in self._scheduled_tasks.values()]
        return True

    def _report(self, error: Exception) -> None:
        goal = self._goals[-1]
        if isinstance(error, Drained):
            conclude(f"Stopped on request before the goal was complete. {_KEPT}")
            return
        message = explain(error, goal.task_family, goal.folder).message
        blamed = self._shift.blamed if self._shift else None
        stage = blamed.checkpoint.name if isinstance(blamed, Stage) else None
        for goal in self._goals:
            # The disk may be full, or planning may not have got as far as a record.
            with suppress(OSError):
                if "record" in vars(goal) and not goal.complete():
                    replace(goal.record, error=message, failed_stage=stage).save()
        conclude(message)
