"""Every use of Luigi's private names, behind public ones. A test checks that they exist."""

# Luigi's worker classes have no annotations.
# mypy: disable-error-code="no-untyped-call"

import copy
import multiprocessing
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

import luigi
from luigi.rpc import RequestsFetcher
from luigi.task_status import PENDING
from luigi.worker import KeepAliveThread, TaskProcess

from tasks.base.errors import MeshlineError


def intercept_runs(handler: Callable[..., luigi.execution_summary.LuigiRunResult]) -> None:
    """Have Luigi's command and ``luigi.build`` call ``handler(original, tasks, ...)``."""
    original = luigi.interface._schedule_and_run
    luigi.interface._schedule_and_run = partial(handler, original)


def with_attempts(scheduler: Any, attempts: int) -> Any:
    """A new connection to a remote scheduler that tries at most so often, or the local one."""
    if not isinstance(scheduler, luigi.RemoteScheduler):
        return scheduler
    client = copy.copy(scheduler)
    client._rpc_retry_attempts = min(attempts, scheduler._rpc_retry_attempts)
    client._fetcher = RequestsFetcher()
    return client


def listen(scheduler: luigi.scheduler.Scheduler, port: int, address: str) -> int:
    """Serve the scheduler on the running event loop. Returns the port."""
    from luigi import server

    return int(server._init_api(scheduler, port, address)[0][1])


class ExplainedProcess(TaskProcess):
    """Luigi's task process, which reports ``explain(error)`` when its task raises."""

    explain: Callable[[BaseException], object]

    def _handle_run_exception(self, ex: BaseException) -> object:
        super()._handle_run_exception(ex)
        return self.explain(ex)


class Worker(luigi.worker.Worker):
    """Luigi's worker, used to schedule a graph that another loop runs. Scheduling errors raise."""

    placement: Callable[[luigi.Task], dict[str, Any]]
    """Gives a task's ``worker`` name and ``priority``, for each report to the scheduler."""

    def __init__(self, scheduler: Any, processes: int, **options: Any) -> None:
        super().__init__(scheduler, worker_processes=processes, **options)
        if multiprocessing.parent_process():
            # Luigi holds this while it forks a task, so in that task it is locked for good.
            luigi.worker.fork_lock = threading.Lock()
        self.name: str = self._id
        self.scheduler = scheduler
        self.pooled = isinstance(scheduler, luigi.RemoteScheduler)
        self.tasks: dict[str, luigi.Task] = self._scheduled_tasks
        self.details = dict(self._worker_info)
        self.wait_interval: float = self._config.wait_interval
        self._pings = ExitStack()

    def __enter__(self) -> Self:
        self._keep_alive_thread = self.ping_as(self.name)
        return self

    def __exit__(self, *exception: Any) -> None:
        self._pings.close()
        super().__exit__(*exception)

    def ping_as(self, name: str) -> KeepAliveThread:
        # Forks wait for a ping, so it must not retry.
        scheduler, interval = with_attempts(self.scheduler, 1), self._config.ping_interval
        thread = KeepAliveThread(scheduler, name, interval, self._handle_rpc_message)
        thread.daemon = True
        thread.start()
        self._pings.callback(thread.stop)
        return thread

    @property
    def draining(self) -> bool:
        """Whether it must start no more tasks, as after SIGUSR1."""
        return bool(self._stop_requesting_work)

    def drain(self) -> None:
        self._stop_requesting_work = True

    def report(self, task: luigi.Task, status: str, **details: Any) -> None:
        """Tell the scheduler how a task that this worker ran has ended."""
        details |= {"resources": task.process_resources(), "runnable": None}
        self._add_task(task_id=task.task_id, status=status, **details)

    def record(self, task: luigi.Task, status: str) -> None:
        """Set a task's status in Luigi's summary of the run, without telling the scheduler."""
        self._add_task_history.append((task, status, None))

    def _add_task(self, **report: Any) -> None:
        task = self.tasks[report["task_id"]]
        if report["status"] == PENDING and report["runnable"] is False:
            raise MeshlineError(f"The input {task} does not exist; make it and run again.")
        super()._add_task(**report | self.placement(task))

    def _log_complete_error(self, task: luigi.Task, tb: str) -> None:
        raise RuntimeError(f"{task} cannot be scheduled: {tb.splitlines()[-1]}\n{tb}")

    _log_dependency_error = _log_complete_error
