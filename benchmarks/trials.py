"""Time, memory and disk of one stage, run in a process of its own."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from typing import Any, NamedTuple

from tasks.base.task import Stage, lineage
from tasks.io.files import files_under
from tasks.runtime import progress
from tasks.runtime.machine import peak_memory


class Trial(NamedTuple):
    cpu_s: float
    peak_gb: float
    projected: bool = False
    disk_gb: float = 0.0

    @classmethod
    def of(cls, stage: Stage) -> "Trial":
        facts = stage.checkpoint.manifest()
        # Stages that link one file share its size.
        files = (path.stat() for path in files_under(stage.folder).values())
        size = sum(file.st_size / file.st_nlink for file in files)
        return cls(facts["cpu_s"], facts["peak_memory_mb"] / 1024, disk_gb=size / 2**30)

    def cells(self) -> list[str]:
        seconds = f"{self.cpu_s:,.0f}" + (" (projected)" if self.projected else "")
        return [seconds, f"{self.peak_gb:.1f}", "" if self.projected else f"{self.disk_gb:.2f}"]


class _EnoughError(Exception):
    pass


_job: Callable[[], Any]


def _run_job() -> Any:
    return _job()


def apart(job: Callable[[], Any]) -> Any:
    """In a forked process, which inherits the job."""
    global _job
    _job = job
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        return child.submit(_run_job).result()


def finish(goal: Stage) -> Trial:
    for stage in lineage(goal):
        if not stage.complete():
            apart(stage.run)
    return Trial.of(goal)


def start(stage: Stage, seconds: float) -> Trial:
    """Stops at the first sign of progress after ``seconds`` of steady work."""
    marks: list[tuple[float, float]] = []

    def listen(fraction: float, note: str) -> None:
        if fraction > (marks[-1][0] if marks else 0):
            marks.append((fraction, time.process_time()))
            if marks[-1][1] - marks[0][1] > seconds:
                raise _EnoughError

    def attempt() -> Trial:
        with (
            stage.checkpoint.drafting() as draft,
            progress.listening(listen),
            suppress(_EnoughError),
        ):
            stage.build(draft)
        (first, began), (last, ended) = marks[0], marks[-1]
        peak = peak_memory() / 2**30
        return Trial(began + (ended - began) * (1 - first) / (last - first), peak, True)

    for required in stage.requires():
        finish(required)
    trial: Trial = apart(attempt)
    return trial
