"""Decides who runs what ``luigi`` or ``luigi.build`` is given.

Goals alone go to meshline's worker. Any other graph stays with Luigi's own worker and the
user's own settings, and a goal in it is one task.
"""

# mypy: disable-error-code="no-untyped-call"

import os
import signal
import socket
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from types import TracebackType
from typing import Any

import luigi
from luigi.cmdline_parser import CmdlineParser
from luigi.execution_summary import LuigiRunResult
from luigi.retcodes import retcode
from luigi.task_register import Register, TaskClassNotFoundException

from pipeline.pool.config import packaged_defaults, scheduler_url
from pipeline.pool.goal import Goal
from pipeline.pool.luigi_adapter import intercept_runs
from pipeline.pool.worker import Stopped, print_error, run_goals
from tasks.base.errors import MeshlineError

_MOST_TASKS_SEARCHED = 10_000
_outer_options: ContextVar[dict[str, Any]] = ContextVar("outer_options")


def install() -> None:
    intercept_runs(_run)
    Goal.build_stages = _run_as_one_task


def _run(
    luigis_own: Callable[..., LuigiRunResult],
    tasks: Iterable[Any],
    worker_scheduler_factory: object = None,
    override_defaults: dict[str, Any] | None = None,
) -> LuigiRunResult:
    tasks, options = list(tasks), override_defaults or {}
    if not worker_scheduler_factory:
        if tasks and all(isinstance(task, Goal) for task in tasks):
            return _run_only_goals(tasks, options)
        if _has_no_scheduler(options) and _holds_goal(tasks):
            options = {**options, "local_scheduler": True}
    token = _outer_options.set(options)
    try:
        return luigis_own(tasks, worker_scheduler_factory, options)
    finally:
        _outer_options.reset(token)


def _run_only_goals(goals: list[Goal], options: dict[str, Any]) -> LuigiRunResult:
    is_command = "luigi.cmdline" in sys.modules and CmdlineParser.get_instance()
    if is_command:
        # Otherwise every forked task starts a thread for each core, only to leave them idle.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with packaged_defaults():
        try:
            worker, failure = run_goals(goals, luigi.interface.core(**options))
        except Stopped as stop:
            if stop.number == signal.SIGINT and not CmdlineParser.get_instance():
                raise
            raise SystemExit(128 + stop.number) from None
        if failure and is_command:
            # Luigi has already read its exit codes, without meshline's defaults.
            raise SystemExit(getattr(retcode(), failure.retcode))
        return LuigiRunResult(worker, failure is None)


def _run_as_one_task(goal: Goal) -> None:
    """Run a goal's stages on this host, from inside a task of the user's own worker."""
    options = {**_outer_options.get({}), "local_scheduler": True, "scheduler_url": ""}
    with packaged_defaults():
        try:
            _, failure = run_goals([goal], luigi.interface.core(**options), nested=True)
        except Stopped as stop:
            # The signal was meant for the user's worker too, whose handler is now restored.
            signal.raise_signal(stop.number)
            raise
    if failure:
        raise MeshlineError(failure.message)


def _has_no_scheduler(options: dict[str, Any]) -> bool:
    """Whether none is named and none listens at Luigi's default address, so Luigi would fail."""
    with packaged_defaults():
        core = luigi.interface.core(**options)
        if core.local_scheduler or scheduler_url(core):
            return False
    core = luigi.interface.core(**options)
    with suppress(OSError), socket.create_connection((core.scheduler_host, core.scheduler_port), 5):
        return False
    return True


def _holds_goal(roots: list[Any]) -> bool:
    """A breadth-first search, which is bounded because a graph of dates may have no end."""
    found, seen = list(roots), set[str]()
    for task in found:
        if isinstance(task, Goal):
            return True
        # Luigi reports a faulty task itself, when it schedules it.
        with suppress(Exception):
            if task.task_id not in seen and len(seen) < _MOST_TASKS_SEARCHED:
                seen.add(task.task_id)
                found += task.deps()
    return False


def explain_unknown_goal(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """A ``sys.excepthook`` that lists the goals when Luigi's command is given another name."""
    if not isinstance(error, TaskClassNotFoundException):
        sys.__excepthook__(kind, error, trace)
        return
    goals = [name for name in Register.task_names() if hasattr(Register.get_task_cls(name), "link")]
    print_error(f"{str(error).partition('. ')[0]}; choose among {', '.join(goals)}.")
