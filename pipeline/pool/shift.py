"""A worker's loop: take a seat, ask for a task, fork it, and deal with how it ends."""

import sys
import time
from collections import Counter
from multiprocessing.connection import wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

import luigi
from luigi.task_register import load_task
from luigi.task_status import DONE, FAILED, PENDING

from pipeline.pool.child import Child, Outcome, name_of
from pipeline.pool.dispatch import Dispatch
from pipeline.pool.failures import Failure
from pipeline.pool.host import Host, Seat
from pipeline.pool.warmup import preload
from tasks.base.errors import MeshlineError
from tasks.base.task import Stage
from tasks.runtime.terminal import say

if TYPE_CHECKING:
    from pipeline.pool.worker import GoalWorker

_RETRIES = {"rebuild its inputs": 3, "run it alone": 1}
_LOOK_AROUND_EVERY_S = 1.0


class Drained(Exception):
    """The worker was asked to finish its running tasks and leave, and has."""


class Shift:
    def __init__(self, worker: "GoalWorker", workdir: Path) -> None:
        self.blamed: luigi.Task | None = None
        """The task whose failure ended the shift."""
        self._worker = worker
        self._workdir = workdir
        self._tasks: dict[str, luigi.Task] = worker._scheduled_tasks
        self._host = Host(workdir)
        self._dispatch = Dispatch(worker._scheduler, worker._id, worker.host)
        self._routed = False
        self._children: dict[str, Child] = {}
        self._held: dict[str, str] = {}
        self._verdicts: dict[str, str] = {}
        self._to_run_alone: list[tuple[luigi.Task, Seat]] = []
        self._retries: Counter[tuple[str, str]] = Counter()
        self._unbuilt: dict[str, Stage] = {}
        self._looked_around = time.monotonic()

    def name_for(self, task: luigi.Task) -> str:
        """The name under which this worker offers to run the task."""
        if not _wants_gpu(task) or not (self._worker.pooled or self._host.gpus):
            return self._dispatch.name
        if not self._routed:
            self._routed = True
            self._worker.ping_as(self._dispatch.gpu_name)
        return self._dispatch.gpu_name

    def work(self) -> None:
        """Returns once every root task is complete, and raises when one cannot be."""
        self._introduce()
        if self._unbuilt:
            slots = self._worker.worker_processes
            say(f"{len(self._unbuilt)} stages to run, up to {slots} at a time on this host")
        while self._children or not self._is_finished():
            if self._worker._stop_requesting_work and not self._children:
                raise Drained
            if not self._start_next():
                self._collect()
                self._look_around()

    def end(self) -> None:
        for child in self._children.values():
            child.stop()
            child.seat.release()
        for _, seat in self._to_run_alone:
            seat.release()
        for stage in self._tasks.values():
            vars(stage).pop("verified", None)
        self._dispatch.leave(self._held, self._verdicts)

    def _is_finished(self) -> bool:
        self._worker.roots[:] = [root for root in self._worker.roots if not root.complete()]
        return not self._worker.roots

    def _introduce(self) -> None:
        details, goal = dict(self._worker._worker_info), self._worker.roots[0].task_id
        self._dispatch.introduce(details, goal, len(self._host.gpus), routed=self._routed)
        stages = (task for task in self._tasks.values() if isinstance(task, Stage))
        self._unbuilt = {stage.task_id: stage for stage in stages if not stage.complete()}

    def _reschedule(self) -> None:
        """Tell the scheduler again what the disk says is done and what is not."""
        for root in self._worker.roots:
            self._worker.schedule(root)
        if self._worker.roots:
            self._introduce()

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
            Seat(core, gpu).release()
            raise
        if gpu and not (task and _wants_gpu(task)):
            gpu.lock.release()
            gpu = None
        if not task:
            core.release()
            return False
        self._held[task.task_id] = self.name_for(task)
        self._fork(task, Seat(core, gpu))
        return True

    def _has_room(self) -> bool:
        if self._worker._stop_requesting_work:
            return False
        if any(self._retries[task_id, "run it alone"] for task_id in self._held):
            return False
        return not self._children or (
            len(self._children) < self._worker.worker_processes and self._host.has_memory_to_spare()
        )

    def _ask(self, *, has_gpu: bool) -> luigi.Task | None:
        stands_in = self._routed and not self._host.gpus and not self._dispatch.pool_has_gpu()
        reply = self._dispatch.ask(
            list(self._held), routed=self._routed, for_gpu=has_gpu or stands_in
        )
        if reply["worker_state"] != "active":
            self._worker._stop_requesting_work = True
        # A restarted scheduler may offer a task that is already running here.
        return None if reply["task_id"] in self._held else self._tasks.get(reply["task_id"])

    def _fork(self, task: luigi.Task, seat: Seat) -> None:
        reporter = self._dispatch.reporter(task, self.name_for(task))
        child = Child(task, reporter, seat, self._worker.cores, self._workdir)
        self._children[task.task_id] = child
        preload(task.modules if isinstance(task, Stage) else ())
        child.start()

    def _collect(self) -> None:
        answers = [child.answers for child in self._children.values()]
        idle = len(answers) < self._worker.worker_processes and self._preload_ahead()
        wait(answers, 0 if idle else self._worker._config.wait_interval)
        for task_id, child in list(self._children.items()):
            if outcome := child.outcome():
                del self._children[task_id]
                child.answers.close()
                self._settle(child, outcome)

    def _preload_ahead(self) -> bool:
        """Use a spare core to import one of the modules that later stages will need."""
        wanted = (module for stage in reversed(self._unbuilt.values()) for module in stage.modules)
        module = next((module for module in wanted if module not in sys.modules), None)
        preload([module] if module else [])
        return module is not None

    def _settle(self, child: Child, outcome: Outcome) -> None:
        task, failure = child.task, outcome.failure
        retried = failure is not None and self._may_retry(task, failure)
        if failure and retried and failure.remedy == "run it alone":
            self._to_run_alone.append((task, child.seat))
            return
        child.seat.release()
        if failure and retried:
            self._report(task, FAILED, expl=failure.message)
            self._reschedule()
        elif failure:
            self.blamed, self._verdicts[task.task_id] = task, failure.message
            raise MeshlineError(failure.message)
        elif outcome.new_requirements:
            required = [load_task(*description) for description in outcome.new_requirements]
            for requirement in required:
                self._worker.schedule(requirement)
            self._report(task, PENDING, new_deps=[each.task_id for each in required])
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
        resources = task.process_resources()
        self._worker._add_task(
            task_id=task.task_id, status=status, runnable=None, resources=resources, **details
        )
        del self._held[task.task_id]

    def _note_success(self, task: luigi.Task, seconds: float) -> None:
        self._worker.roots[:] = [root for root in self._worker.roots if root is not task]
        if isinstance(task, Stage):
            for required in task.requires():
                required.verified = True
            self._unbuilt.pop(task.task_id, None)
            left = "" if self._worker.pooled else f", {len(self._unbuilt)} to go"
            say(f"{name_of(task)}: done in {seconds:.1f} s{left}")

    def _look_around(self) -> None:
        if time.monotonic() - self._looked_around < _LOOK_AROUND_EVERY_S:
            return
        self._looked_around = time.monotonic()
        if self._worker.pooled and (given_up := self._dispatch.given_up(self._tasks)):
            self.blamed = self._tasks[given_up[0]]
            raise MeshlineError(given_up[1])
        if self._dispatch.is_stalled():
            self._reschedule()


def _wants_gpu(task: luigi.Task) -> bool:
    return isinstance(task, Stage) and task.wants_gpu
