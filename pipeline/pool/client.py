"""A worker's calls to Luigi's scheduler: registering, asking for tasks and leaving."""

# Luigi's worker classes have no annotations.
# mypy: disable-error-code="no-untyped-call"

import time
from contextlib import suppress
from typing import Any

import luigi
from luigi.rpc import RPCError
from luigi.task_status import DISABLED, FAILED, PENDING
from luigi.worker import TaskStatusReporter

from pipeline.pool.luigi_adapter import with_attempts

_FIRST_STALL_LIMIT_S = 1.0
_LONGEST_STALL_LIMIT_S = 20.0


class _Reporter(TaskStatusReporter):
    """Sends progress to the scheduler's page, and ignores a failure to do so."""

    def update_status_message(self, message: str) -> None:
        with suppress(RPCError):
            super().update_status_message(message)

    def update_progress_percentage(self, percentage: float) -> None:
        with suppress(RPCError):
            super().update_progress_percentage(percentage)


class SchedulerClient:
    """A worker registers under two names, and schedules GPU stages only under the second.

    It asks under that name only when it can take one, which Luigi's resources cannot express.
    ``routed`` says whether the second name is in use.
    """

    def __init__(self, scheduler: Any, name: str, host: str) -> None:
        self._scheduler = scheduler
        self.name = name
        self.gpu_name = f"{name} for GPU stages"
        self._host = host
        self._goal = ""
        self._stall_limit = _FIRST_STALL_LIMIT_S
        self._stalled_since: float | None = None

    def register(self, details: dict[str, Any], goal: str, gpus: int, *, routed: bool) -> None:
        self._goal = goal
        self._scheduler.add_worker(self.name, {**details, "first_task": goal})
        if routed:
            gpu_details = {**details, "first_task": goal, "workers": gpus, "gpus": gpus}
            self._scheduler.add_worker(self.gpu_name, gpu_details)

    def pool_has_gpu(self) -> bool:
        return any(
            worker.get("gpus") and worker["first_task"] == self._goal
            for worker in self._scheduler.worker_list(include_running=False)
            if worker["state"] == "active"
        )

    def ask(self, running: list[str], *, routed: bool, for_gpu: bool) -> dict[str, Any]:
        """The scheduler's reply, whose ``task_id`` is None if nothing is ready."""
        replies = []
        for name in [self.gpu_name, self.name] if for_gpu else [self.name]:
            reply = self._scheduler.get_work(worker=name, host=self._host, current_tasks=running)
            replies.append(reply)
            if reply["task_id"]:
                break
        if routed and not for_gpu and not reply["task_id"]:
            replies.append(self._scheduler.count_pending(worker=self.gpu_name))
        busy = reply["n_pending_tasks"] and any(each["running_tasks"] for each in replies)
        if reply["task_id"] or busy:
            self._stalled_since, self._stall_limit = None, _FIRST_STALL_LIMIT_S
        else:
            self._stalled_since = self._stalled_since or time.monotonic()
        return dict(reply)

    def reporter(self, task: luigi.Task, name: str) -> TaskStatusReporter:
        return _Reporter(with_attempts(self._scheduler, 1), task.task_id, name, None)

    def is_stalled(self) -> bool:
        """Whether the scheduler has lost the graph, or knows no worker for what is left of it."""
        if not self._stalled_since or time.monotonic() - self._stalled_since < self._stall_limit:
            return False
        self._stalled_since = None
        self._stall_limit = min(2 * self._stall_limit, _LONGEST_STALL_LIMIT_S)
        return True

    def failed_elsewhere(self, tasks: dict[str, luigi.Task]) -> tuple[str, str] | None:
        """The id of one of these tasks that another worker has disabled, and the cause."""
        for task_id in self._scheduler.task_list(DISABLED, limit=False).keys() & tasks.keys():
            cause = self._scheduler.fetch_error(task_id)["error"]
            return task_id, cause or f"The scheduler has disabled {task_id}; enable it on its page."
        return None

    def leave(self, held: dict[str, str], failed: dict[str, str]) -> None:
        """Return the ``held`` tasks (id: worker name), and disable the ``failed`` (id: cause)."""
        scheduler = with_attempts(self._scheduler, 1)
        with suppress(RPCError):
            for task_id, name in held.items():
                # A running task may only become done or failed.
                for status in (FAILED, DISABLED if task_id in failed else PENDING):
                    why = failed.get(task_id, "Its worker stopped.")
                    scheduler.add_task(task_id, status, runnable=False, worker=name, expl=why)
            for name in (self.name, self.gpu_name):
                scheduler.disable_worker(name)
