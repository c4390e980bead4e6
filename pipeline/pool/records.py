"""The records of the runs made in a work folder."""

import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from tasks.base.checkpoint import Checkpoint
from tasks.io.files import read_json, write_json
from tasks.io.locks import Lock, is_held

RunState = Literal["done", "running", "failed", "stopped"]
StageState = Literal["done", "running", "failed", "waiting"]


@dataclass(frozen=True)
class Run:
    """The latest attempt at one result, kept in ``workdir/records``."""

    workdir: Path
    goal: str
    arguments: dict[str, str]
    link: str
    result: str
    checkpoints: list[str]
    """The names of the result and of everything upstream, each after its own inputs."""
    started: float
    finished: float | None = None
    error: str | None = None
    failed_stage: str | None = None

    @property
    def _file(self) -> Path:
        return self.workdir / "records" / f"{self.result}.json"

    @property
    def _workers(self) -> Path:
        return self.workdir / "locks" / f"{self.result}.workers"

    def save(self) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "workdir"}
        self._file.parent.mkdir(parents=True, exist_ok=True)
        draft = self._file.with_name(f"{uuid.uuid4().hex}.draft")
        try:
            write_json(draft, fields)
            draft.replace(self._file)
        finally:
            draft.unlink(missing_ok=True)

    def save_as_done(self) -> None:
        """Save it as finished now, unless an earlier run with this result has finished."""
        if not any(run.result == self.result and run.finished for run in read_runs(self.workdir)):
            replace(self, finished=time.time()).save()

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)

    def running(self) -> Lock:
        """The shared lock that each of the run's workers holds until it ends."""
        return Lock(self._workers, shared=True)

    def is_linked(self) -> bool:
        link = self.workdir / self.link
        return link.is_symlink() and link.readlink().name == self.result

    def state(self) -> RunState:
        if is_held(self._workers):
            return "running"
        if self.finished:
            return "done"
        return "failed" if self.error else "stopped"

    def stage_states(self) -> dict[str, StageState]:
        return {name: self._stage_state(name) for name in self.checkpoints}

    def _stage_state(self, name: str) -> StageState:
        checkpoint = Checkpoint(self.workdir, name)
        if checkpoint.is_intact():
            return "done"
        if checkpoint.is_claimed():
            return "running"
        return "failed" if name == self.failed_stage else "waiting"


def read_runs(workdir: Path) -> list[Run]:
    """The recorded runs, newest first. Damaged records are skipped."""
    runs = []
    for file in (workdir / "records").glob("*.json"):
        with suppress(FileNotFoundError, ValueError, TypeError):
            runs.append(Run(workdir=workdir, **read_json(file)))
    return sorted(runs, key=lambda run: run.started, reverse=True)
