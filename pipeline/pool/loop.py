"""A worker's loop: take a slot, ask the scheduler for a task, fork it, and handle its end."""

import sys
import time
from collections import Counter
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import luigi
from luigi.task_status import DONE, FAILED

from pipeline.pool.child import Child, name_of
from pipeline.pool.client import SchedulerClient
from pipeline.pool.failures import Failure
from pipeline.pool.goal import Goal
from pipeline.pool.host import Host, Slot
from pipeline.pool.luigi_adapter import Worker
from pipeline.pool.warmup import preload
from tasks.base.errors import MeshlineError
from tasks.base.task import Stage
from tasks.runtime.terminal import say

_RETRIES = {"rebuild its inputs": 3, "run it alone": 1}
_CHECK_POOL_EVERY_S = 1.0


class Drained(Exception):
    """The worker was asked to finish its running tasks and exit, and has finished them."""


class TaskLoop:
    def __init__(self, worker: Worker, workdir: Path, cores: int) -> None:
        self.failed_task: luigi.Task | None = None
        """The task whose failure ended the loop."""
        self._worker = worker
        self._workdir = workdir
        self._cores = cores
        self._tasks = worker.tasks
        self._goals: list[Goal] = []
        self._priorities: dict[str, float] = {}
        self._host = Host(workdir)
        self._client = SchedulerClient(worker.scheduler, worker.name, worker.host)
        self._routed = False
        self._children: dict[str, Child] = {}
        self._held: dict[str, str] = {}
        self._causes: dict[str, str] = {}
        self._to_run_alone: list[tuple[luigi.Task, Slot]] = []
        self._retries: Counter[tuple[str, str]] = Counter()
        self._unbuilt: dict[str, Stage] = {}
        self._pool_checked = time.monotonic()
        worker.placement = self._placement

    def add(self, goal: Goal) -> None:
        self._goals.append(goal)
        self._priorities |= goal.priorities()
        self._worker.add(goal)  # type: ignore[no-untyped-call]

    def run(self) -> None:
        """Returns once every goal is complete, and raises when one cannot be."""
        self._register()
        if self._unbuilt:
            slots = self._worker.worker_processes
            say(f"{len(self._unbuilt)} stages to run, up to {slots} at a time on this host")
        while self._children or not self._is_finished():
            if self._worker.draining and not self._children:
                raise Drained
            if not self._start_next():
                self._collect()
                self._check_pool()

    def close(self) -> None:
        """Kill the running tasks and return them to the scheduler."""
        for child in self._children.values():
            child.stop()
            child.slot.release()
        for _, slot in self._to_run_alone:
            slot.release()
        for stage in self._tasks.values():
            vars(stage).pop("verified", None)
        self._client.leave(self._held, self._causes)

    def _placement(self, task: luigi.Task) -> dict[str, Any]:
        priority = self._priorities.get(task.task_id, task.priority)
        return {"worker": self._name_for(task), "priority": priority}

    def _name_for(self, task: luigi.Task) -> str:
        """The name under which this worker offers to run the task."""
        if not _wants_gpu(task) or not (self._worker.pooled or self._host.gpus):
            return self._client.name
        if not self._routed:
            self._routed = True
            self._worker.ping_as(self._client.gpu_name)
        return self._client.gpu_name

    def _is_finished(self) -> bool:
        self._goals = [goal for goal in self._goals if not goal.complete()]
        return not self._goals

    def _register(self) -> None:
        goal, gpus = self._goals[0].task_id, len(self._host.gpus) if self._routed else 0
        self._client.register(self._worker.details, goal, gpus, routed=self._routed)
        stages = (task for task in self._tasks.values() if isinstance(task, Stage))
        self._unbuilt = {stage.task_id: stage for stage in stages if not stage.complete()}

    def _reschedule(self) -> None:
        """Send the scheduler the graph again, with what is complete on disk now."""
        for goal in self._goals:
            self._worker.add(goal)  # type: ignore[no-untyped-call]
        if self._goals:
            self._register()

    def _start_next(self) -> bool:
        if self._to_run_alone and not self._children:
            self._fork(*self._to_run_alone.pop())
            return True
        if not self._has_room():
            return False
        core = self._host.take_core(self._worker.worker_processes)
        if not core:
            return False
        gpu = self._host.take_gpu() if self._routed else None
        try:
            task = self._ask(has_gpu=gpu is not None)
        except BaseException:
            Slot(core, gpu).release()
            raise
        if gpu and not (task and _wants_gpu(task)):
            gpu.lock.release()
            gpu = None
        if not task:
            core.release()
            return False
        self._held[task.task_id] = self._name_for(task)
        self._fork(task, Slot(core, gpu))
        return True

    def _has_room(self) -> bool:
        if self._worker.draining:
            return False
        if any(self._retries[task_id, "run it alone"] for task_id in self._held):
            return False
        return not self._children or (
            len(self._children) < self._worker.worker_processes and self._host.has_memory_to_spare()
        )

    def _ask(self, *, has_gpu: bool) -> luigi.Task | None:
        gpu_work_on_cpu = self._routed and not self._host.gpus and not self._client.pool_has_gpu()
        reply = self._client.ask(
            list(self._held), routed=self._routed, for_gpu=has_gpu or gpu_work_on_cpu
        )
        if reply["worker_state"] != "active":
            self._worker.drain()
        # A restarted scheduler may offer a task that is already running here.
        return None if reply["task_id"] in self._held else self._tasks.get(reply["task_id"])

    def _fork(self, task: luigi.Task, slot: Slot) -> None:
        name = self._name_for(task)
        child = Child(
            task, name, self._client.reporter(task, name), slot, self._cores, self._workdir
        )
        self._children[task.task_id] = child
        preload(task.modules if isinstance(task, Stage) else ())
        child.start()

    def _collect(self) -> None:
        answers = [child.answers for child in self._children.values()]
        idle = len(answers) < self._worker.worker_processes and self._preload_ahead()
        wait(answers, 0 if idle else self._worker.wait_interval)
        for task_id, child in list(self._children.items()):
            if child.has_ended():
                del self._children[task_id]
                child.answers.close()
                self._handle_end(child)

    def _preload_ahead(self) -> bool:
        """Use a spare core to import one of the modules that later stages will need."""
        wanted = (module for stage in reversed(self._unbuilt.values()) for module in stage.modules)
        module = next((module for module in wanted if module not in sys.modules), None)
        preload([module] if module else [])
        return module is not None

    def _handle_end(self, child: Child) -> None:
        task, failure = child.task, child.failure
        retried = failure is not None and self._may_retry(task, failure)
        if failure and retried and failure.remedy == "run it alone":
            self._to_run_alone.append((task, child.slot))
            return
        child.slot.release()
        if failure and retried:
            self._report(task, FAILED, expl=failure.message)
            self._reschedule()
        elif failure:
            self.failed_task, self._causes[task.task_id] = task, failure.message
            raise MeshlineError(failure.message)
        else:
            self._report(task, DONE)
            self._note_success(task, time.monotonic() - child.started)

    def _may_retry(self, task: luigi.Task, failure: Failure) -> bool:
        remedy = failure.remedy
        if not remedy or self._retries[task.task_id, remedy] >= _RETRIES[remedy]:
            return False
        self._retries[task.task_id, remedy] += 1
        say(f"{failure.message.partition(';')[0]}; trying again")
        return True

    def _report(self, task: luigi.Task, status: str, **details: Any) -> None:
        self._worker.report(task, status, **details)
        del self._held[task.task_id]

    def _note_success(self, task: luigi.Task, seconds: float) -> None:
        self._goals = [goal for goal in self._goals if goal is not task]
        if isinstance(task, Stage):
            for required in task.requires():
                required.verified = True
            self._unbuilt.pop(task.task_id, None)
            left = "" if self._worker.pooled else f", {len(self._unbuilt)} to go"
            say(f"{name_of(task)}: done in {seconds:.1f} s{left}")

    def _check_pool(self) -> None:
        """Stop if another worker's task has failed, and reschedule if nothing can run."""
        if time.monotonic() - self._pool_checked < _CHECK_POOL_EVERY_S:
            return
        self._pool_checked = time.monotonic()
        if self._worker.pooled and (failed := self._client.failed_elsewhere(self._tasks)):
            self.failed_task = self._tasks[failed[0]]
            raise MeshlineError(failed[1])
        if self._client.is_stalled():
            self._reschedule()


def _wants_gpu(task: luigi.Task) -> bool:
    return isinstance(task, Stage) and task.wants_gpu
