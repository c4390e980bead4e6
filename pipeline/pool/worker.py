"""Runs goals until they are complete or cannot be, then prints the result or the cause."""

# Luigi's classes have no annotations.
# mypy: disable-error-code="no-untyped-call"

import signal
import sys
import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import luigi
from luigi.cmdline_parser import CmdlineParser
from luigi.scheduler import Scheduler
from luigi.task_status import DONE, FAILED, UNKNOWN

from pipeline.pool.child import STOP_SIGNALS
from pipeline.pool.config import (
    AUTOMATIC_WORKERS,
    bypassing_proxy,
    check_config_path,
    luigi_logging,
    scheduler_url,
)
from pipeline.pool.failures import explain
from pipeline.pool.goal import Goal
from pipeline.pool.host import tasks_that_fit
from pipeline.pool.loop import Drained, TaskLoop
from pipeline.pool.luigi_adapter import Worker, with_attempts
from tasks.base.errors import SettingsError
from tasks.base.task import Stage
from tasks.runtime.machine import usable_cores

_FIRST_CONTACT_ATTEMPTS = 5
_KEPT = "Finished stages are kept; run the same command to go on."


class RunFailure(NamedTuple):
    message: str
    retcode: Literal["scheduling_error", "task_failed", "not_run"]
    """The key of its exit code in Luigi's ``[retcode]`` section."""


class Stopped(KeyboardInterrupt):
    """A stop signal arrived. Luigi catches every other kind of exception."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


def print_error(message: str) -> None:
    sys.stderr.write(f"meshline: {message}\n")


def run_goals(
    goals: list[Goal], core: Any, *, nested: bool = False
) -> tuple[Worker, RunFailure | None]:
    """``core`` is Luigi's ``[core]`` section. When ``nested``, SIGUSR1 is the outer worker's."""
    goals, url = list(dict.fromkeys(goals)), scheduler_url(core)
    automatic = core.workers == AUTOMATIC_WORKERS
    processes = tasks_that_fit() if automatic else core.workers
    cores = usable_cores() if automatic else min(processes, usable_cores())
    # Without pruning, a laptop that wakes from sleep does not take its own worker for dead.
    local = Scheduler(prune_on_get_work=False, record_task_history=False)
    # The graph's size is fixed, and a damaged checkpoint stops being complete.
    options: dict[str, Any] = {"task_limit": None, "cache_task_completion": False}
    if nested:
        options["no_install_shutdown_handler"] = True
    worker = Worker(luigi.RemoteScheduler(url) if url else local, processes, **options)
    loop, scheduled = None, False
    with luigi_logging(core), bypassing_proxy(url), ExitStack() as cleanup:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                cleanup.callback(signal.signal, number, signal.signal(number, _raise_stopped))
        try:
            with worker:
                _check(worker, core)
                with closing(loop := TaskLoop(worker, goals[0].folder, cores)):
                    for goal in goals:
                        cleanup.enter_context(goal.running(pooled=worker.pooled))
                        loop.add(goal)
                    scheduled = True
                    loop.run()
            for goal in goals:
                goal.record.save_as_done()
        except Stopped as stop:
            print_error(f"Stopped by {signal.Signals(stop.number).name}. {_KEPT}")
            raise
        except Exception as error:
            failed = loop.failed_task if loop else None
            message = _report(error, goals, failed)
            if not scheduled:
                worker.record(goals[-1], UNKNOWN)
                return worker, RunFailure(message, "scheduling_error")
            if failed:
                worker.record(failed, FAILED)
            return worker, RunFailure(message, "task_failed" if failed else "not_run")
        # Luigi's summary would count tasks that other workers ran, or that were retried, as faults.
        for task in worker.tasks.values():
            worker.record(task, DONE)
        for goal in goals:
            goal.print_result()
    return worker, None


def _raise_stopped(number: int, frame: object) -> None:
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    raise Stopped(number)


def _check(worker: Worker, core: Any) -> None:
    check_config_path()
    if worker.worker_processes < 1:
        raise SettingsError("--workers must be at least 1; leave it out to use every core.")
    if worker.pooled:
        with_attempts(worker.scheduler, _FIRST_CONTACT_ATTEMPTS).ping(worker=worker.name)
    elif CmdlineParser.get_instance() and core.scheduler_url:
        raise SettingsError(
            "Both a scheduler's URL and the local scheduler are asked for; drop "
            "--local-scheduler, or local_scheduler from your Luigi configuration."
        )


def _report(error: Exception, goals: list[Goal], failed: luigi.Task | None) -> str:
    """Print the cause as one line, save it in the unfinished goals' records, and return it."""
    if isinstance(error, Drained):
        message = f"Stopped on request before the goal was complete. {_KEPT}"
    else:
        message = explain(error, goals[-1].task_family, goals[-1].folder).message
        stage = failed.checkpoint.name if isinstance(failed, Stage) else None
        for goal in goals:
            # The disk may be full.
            with suppress(OSError):
                if goal.is_running and not goal.complete():
                    replace(goal.record, error=message, failed_stage=stage).save()
    print_error(message)
    return message
