"""The base of every goal: its plan, its run record and the link to its result."""

import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import luigi
import xxhash

from pipeline.pool.records import Run
from tasks.base.errors import MeshlineError, SettingsError
from tasks.base.task import Stage, lineage, verify
from tasks.io.files import read_json, write_json
from tasks.io.locks import Lock, is_held
from tasks.runtime import shared_listings as listing
from tasks.runtime.terminal import say


def absolute(path: str | Path) -> Path:
    return Path(path).expanduser().absolute()


class _Text(luigi.Parameter[str]):
    """A string parameter that also accepts a path or a number from Python."""

    def normalize(self, x: Any) -> Any:
        return "" if x is None else str(x)


def option(description: str, default: str = "") -> Any:
    return _Text(description=description, default=default, positional=False)


class Goal(luigi.Task):
    """Complete when ``workdir/link`` points to the checkpoint of the last stage that it plans."""

    link: ClassVar[str]
    summary: ClassVar[str] = "scores.txt"
    """The file of the result that is printed at the end."""
    build_stages: ClassVar[Callable[["Goal"], None]]
    """Runs the goal in a worker of meshline's. ``entry.install`` sets it."""
    is_running = False
    """Whether meshline's worker has it. To any other worker it is one task with no requirements."""

    workdir: str = option("The folder for checkpoints and results", default="runs")

    def plan(self) -> Stage:
        """The last stage, whose folder is the result."""
        raise NotImplementedError

    @property
    def folder(self) -> Path:
        return absolute(self.workdir).resolve()

    @cached_property
    def result(self) -> Stage:
        return self.plan()

    @cached_property
    def record(self) -> Run:
        return Run(
            workdir=self.folder,
            goal=self.task_family,
            arguments={name: str(value) for name, value in self.param_kwargs.items() if value},
            link=self.link,
            result=self.result.checkpoint.name,
            checkpoints=[stage.checkpoint.name for stage in lineage(self.result)],
            started=time.time(),
        )

    def priorities(self) -> dict[str, float]:
        """Each stage's priority by task id, raised a little for each stage in a chain after it."""
        stages = lineage(self.result)
        priority = {stage.task_id: float(stage.priority) for stage in stages}
        for stage in reversed(stages):
            for required in stage.requires():
                inherited = priority[stage.task_id] + 0.001
                priority[required.task_id] = max(priority[required.task_id], inherited)
        return priority

    def requires(self) -> list[Stage]:
        return [self.result] if self.is_running else []

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.folder / self.link)

    def complete(self) -> bool:
        if not self.is_running:
            self._forget_plan()
            try:
                self.result  # noqa: B018
            except (MeshlineError, OSError):
                return False  # Running it reports the cause.
        return self.record.is_linked() and self.result.checkpoint.is_intact(thorough=True)

    def run(self) -> None:
        if not self.is_running:
            self.build_stages()
            return
        verify([self.result])
        # A relative link lets the work folder be moved, or mounted elsewhere.
        fresh = self.folder / "locks" / f"{uuid.uuid4().hex}.link"
        fresh.symlink_to(self.result.folder.relative_to(self.folder))
        fresh.replace(self.folder / self.link)

    def print_result(self) -> None:
        summary = self.result.folder / self.summary
        if summary.exists():
            sys.stdout.write(summary.read_text(encoding="utf-8"))
            sys.stdout.flush()
        say(f"The results are in {Path(self.workdir) / self.link}")

    @contextmanager
    def running(self, *, pooled: bool) -> Iterator[None]:
        """Plan the stages and require them, and show the run as running, within this context."""
        self._forget_plan()
        self._check_link()
        with ExitStack() as cleanup:
            if pooled:
                self._plan_with_pool(cleanup)
            task_id = f"{self.task_family}-{self.result.task_id}"
            cleanup.callback(vars(self).update, task_id=self.task_id, is_running=False)
            self.task_id, self.is_running = task_id, True
            cleanup.enter_context(self.record.running())
            if not self.complete():
                self.record.save()
            yield

    def _forget_plan(self) -> None:
        """Luigi reuses task objects, and the inputs may have changed since the last plan."""
        for name in ("result", "record"):
            vars(self).pop(name, None)

    def _check_link(self) -> None:
        link = self.folder / self.link
        if self.folder.exists() and not self.folder.is_dir():
            raise SettingsError(f"--workdir {self.workdir} is a file; name a folder.")
        if link.exists() and not link.is_symlink():
            raise SettingsError(
                f"{link} is in the way of the link to the results; move it or use another "
                "--workdir."
            )

    def _plan_with_pool(self, cleanup: ExitStack) -> None:
        """Plan with the listings that the pool's first worker saved, or save them as the first."""
        request = {**self.param_kwargs, "workdir": self.task_family}
        key = xxhash.xxh3_64_hexdigest(repr(sorted(request.items())).encode())
        place = self.folder / "locks" / f"pool-{key}"
        members, saved = place.with_suffix(".members"), place.with_suffix(".json")
        with Lock(place):
            joining = is_held(members)
            answers = read_json(saved) if joining else {}
            with listing.sharing(answers):
                planned = self.result.checkpoint.name
                if listing.agreed("result", lambda: planned) != planned:
                    raise SettingsError(
                        f"The pool at work in {self.folder} started with other settings, inputs "
                        "or code than this worker has; restore them, or stop the pool first."
                    )
            if not joining:
                write_json(saved, answers)
            cleanup.enter_context(Lock(members, shared=True))
