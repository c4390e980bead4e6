"""The checkpointing Luigi task that every stage extends.

A stage declares its parameters with ``upstream()`` and ``setting()`` and fills a folder in
``build``. Its requirements, fingerprint and output follow from those declarations.
"""

# Luigi's Task has no annotations.
# mypy: disable-error-code="no-untyped-call"

import json
import time
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

import luigi
import xxhash
from pydantic_core import to_jsonable_python
from threadpoolctl import threadpool_limits

from tasks.base.checkpoint import Checkpoint
from tasks.base.errors import CheckpointError
from tasks.runtime import progress
from tasks.runtime.machine import cpu_seconds, peak_memory
from tasks.runtime.terminal import ProgressLines


class _Value(luigi.Parameter[Any]):
    """Holds a hashable Python value, which the graph passes and no command line does."""

    def __init__(self, *, fingerprinted: bool, **options: Any) -> None:
        super().__init__(significant=False, positional=False, **options)
        self.fingerprinted = fingerprinted

    def serialize(self, x: Any) -> str:
        return json.dumps(_plain(x), sort_keys=True)[:200]


def upstream(*, fingerprinted: bool = True, **options: Any) -> Any:
    """A stage whose folder ``build`` reads, or a tuple of them. Name every one that it reads.

    Shards are not ``fingerprinted``, since their number must not change the result.
    """
    return _Value(fingerprinted=fingerprinted, **options)


def setting(*, fingerprinted: bool = True, **options: Any) -> Any:
    """A settings section or plain value. Paths, threads and devices are not ``fingerprinted``."""
    return _Value(fingerprinted=fingerprinted, **options)


def _plain(value: Any) -> Any:
    if isinstance(value, Stage):
        return value.fingerprint
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    return to_jsonable_python(value)


def _stages_in(value: object) -> Iterator["Stage"]:
    if isinstance(value, Stage):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from _stages_in(part)


class Stage(luigi.Task):
    """Publishes one folder, named by a hash of everything that its content depends on."""

    task_namespace = "meshline"
    version: ClassVar[int] = 1
    """Raise it when the same inputs and settings come to give another output."""
    modules: tuple[str, ...] = ()
    """Fork-safe modules that ``build`` imports; the worker loads them once for all its children."""
    wants_gpu: bool = False
    """Whether it goes to a worker with a GPU, if the pool has one, and gets a device to itself."""
    verified = False
    """Set by a worker once one of its tasks has checked the checksums, so that others need not."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # One scheduler may serve several work folders, and runs that are sharded differently.
        context = [str(self.checkpoint.workdir), *(stage.task_id for stage in self.requires())]
        place = xxhash.xxh3_64_hexdigest(json.dumps(context).encode())[:8]
        self.task_id: str = f"{self.checkpoint.name}-{place}"

    def __repr__(self) -> str:
        # Luigi's own walks every path through the upstream graph, each time a task is made.
        return self.task_id

    def __hash__(self) -> int:
        return hash(self.task_id)

    @classmethod
    @cache
    def get_params(cls) -> list[tuple[str, Any]]:
        return list(super().get_params())

    @property
    def label(self) -> str:
        """The start of the folder's name, in lower case with hyphens."""
        raise NotImplementedError

    @cached_property
    def branch(self) -> str:
        """A suffix for stages that run on a resplit corpus, inherited from the first upstream."""
        return next((stage.branch for stage in self.requires()), "")

    @property
    def title(self) -> str:
        """The stage's name in progress lines and errors."""
        return self.label.removesuffix(self.branch) + self.branch

    def build(self, folder: Path) -> None:
        """Write the output. Heavy imports go here; BLAS and OpenMP start with one thread."""
        raise NotImplementedError

    def requires(self) -> list["Stage"]:
        values = tuple(self.param_kwargs.values())
        return list({stage.task_id: stage for stage in _stages_in(values)}.values())

    def parts(self) -> tuple["Stage", ...]:
        """The upstream stages, such as shards, whose CPU time counts as this one's."""
        return ()

    @cached_property
    def fingerprint(self) -> str:
        values = {
            name: _plain(self.param_kwargs[name])
            for name, parameter in self.get_params()
            if parameter.fingerprinted
        }
        text = json.dumps([type(self).__name__, self.version, values], sort_keys=True)
        return xxhash.xxh3_64_hexdigest(text.encode())

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """A stage with no upstream has a ``workdir`` setting, which the later ones inherit."""
        workdir = self.param_kwargs.get("workdir") or self.requires()[0].checkpoint.workdir
        return Checkpoint(workdir, f"{self.label}-{self.fingerprint}")

    @property
    def folder(self) -> Path:
        return self.checkpoint.folder

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.folder)

    def complete(self) -> bool:
        return self.checkpoint.is_intact()

    def run(self) -> None:
        with self.checkpoint.claimed():
            if self.complete():
                return
            verify(
                [stage for stage in self.requires() if not (stage.verified and stage.complete())]
            )
            started, cpu_before = time.perf_counter(), cpu_seconds()
            lines = ProgressLines(self.title, self._tell_scheduler)
            with self.checkpoint.drafting() as draft:
                try:
                    with progress.listening(lines), threadpool_limits(1):
                        self.build(draft)
                except Exception:
                    # Damage to an input since it was checked is the cause, whatever the symptom.
                    verify(self.requires())
                    raise
                wall_s, cpu_s = time.perf_counter() - started, cpu_seconds() - cpu_before
                self.checkpoint.publish(draft, self._facts(wall_s, cpu_s))

    def _tell_scheduler(self, fraction: float, note: str) -> None:
        # Luigi adds these two methods only while a worker runs the task.
        if show := getattr(self, "set_progress_percentage", None):
            show(round(100 * fraction))
        if note and (show := getattr(self, "set_status_message", None)):
            show(note)

    def _facts(self, wall_s: float, cpu_s: float) -> dict[str, object]:
        parts_cpu_s = sum(part.checkpoint.manifest()["total_cpu_s"] for part in self.parts())
        return {
            "label": self.label,
            "stage": type(self).__name__,
            "inputs": [stage.checkpoint.name for stage in self.requires()],
            "wall_s": wall_s,
            "cpu_s": cpu_s,
            "total_cpu_s": cpu_s + parts_cpu_s,
            "peak_memory_mb": peak_memory() / 2**20,
        }


def verify(stages: list[Stage]) -> None:
    """Check the checkpoints' checksums. Damaged ones are removed, and raise an error."""
    damaged = [stage for stage in stages if not stage.checkpoint.is_intact(thorough=True)]
    for stage in damaged:
        with stage.checkpoint.claimed():
            if not stage.checkpoint.is_intact(thorough=True):
                stage.checkpoint.discard()
    if damaged:
        raise CheckpointError(
            f"The checkpoint {damaged[0].folder} was damaged on disk and has been removed; "
            "run the same command again to rebuild it."
        )


def lineage(goal: Stage) -> list[Stage]:
    """The stage and everything upstream of it, each after its own requirements."""
    found: dict[str, Stage] = {}

    def visit(stage: Stage) -> None:
        if stage.task_id not in found:
            for required in stage.requires():
                visit(required)
            found[stage.task_id] = stage

    visit(goal)
    return list(found.values())


def build(*goals: Stage) -> None:
    """Runs the unfinished stages one by one in this process."""
    for goal in goals:
        for stage in lineage(goal):
            if not stage.complete():
                stage.run()
