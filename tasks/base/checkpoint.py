"""A stage's output folder, which is published atomically and checked against checksums."""

import os
import shutil
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tasks.base.errors import CheckpointError, MeshlineError
from tasks.io.files import file_digest, files_under, read_json, write_json
from tasks.io.locks import Lock, is_held
from tasks.runtime.terminal import say

MANIFEST = "manifest.json"
CLAIM_LAPSES_AFTER_S = 20.0
_FULL_BELOW_BYTES = 1 << 20


class DiskFullError(MeshlineError):
    def __init__(self, place: Path | str) -> None:
        super().__init__(
            f"The disk that holds {place} is full; free some space, for example with "
            "`meshline clean`, and run the same command again."
        )


def disk_is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _FULL_BELOW_BYTES


@dataclass(frozen=True)
class Checkpoint:
    """The output of one stage, ``workdir/checkpoints/name``."""

    workdir: Path
    name: str

    @property
    def folder(self) -> Path:
        return self.workdir / "checkpoints" / self.name

    @property
    def scratch(self) -> Path:
        """Unfinished work. It outlives a kill, and is removed once the checkpoint is published."""
        return self.workdir / "partial" / self.name

    @property
    def _claim(self) -> Path:
        return self.workdir / "locks" / self.name

    def manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] = read_json(self.folder / MANIFEST)
        return manifest

    def is_intact(self, *, thorough: bool = False) -> bool:
        """Whether it is as published. Only files with a new date are read, unless ``thorough``."""
        try:
            # NFS shows what another host has just published only once the folder is reopened.
            os.close(os.open(self.folder.parent, os.O_RDONLY))
            for name, (size, written, digest) in self.manifest()["files"].items():
                status = (self.folder / name).stat()
                suspect = thorough or status.st_mtime_ns != written
                if status.st_size != size or (
                    suspect and file_digest(self.folder / name) != digest
                ):
                    return False
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return False
        return True

    def is_claimed(self) -> bool:
        """Whether a process is building it now."""
        return is_held(self._claim)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Wait until no other process is building this checkpoint.

        A killed process's claim ends at once, and that of a frozen process or a lost host lapses.
        """
        with ExitStack() as cleanup:
            lock = Lock(self._claim)
            if lock.acquire(wait=False) or self._wait_for_claim(lock):
                cleanup.callback(lock.release)
            done = threading.Event()
            cleanup.callback(done.set)
            threading.Thread(target=self._renew_claim, args=(done,), daemon=True).start()
            yield

    def _wait_for_claim(self, lock: Lock) -> bool:
        """True once the lock is acquired, or False if its holder stops renewing it."""
        say(f"{self.name}: waiting for another process that is building it")
        renewed, noticed = 0, time.monotonic()
        while not lock.acquire(wait=False):
            # Hosts' clocks differ, so only a change of date counts. Opening refreshes it on NFS.
            with self._claim.open() as claim:
                date = os.fstat(claim.fileno()).st_mtime_ns
            if date != renewed:
                renewed, noticed = date, time.monotonic()
            elif time.monotonic() - noticed > CLAIM_LAPSES_AFTER_S:
                return False
            time.sleep(0.1)
        return True

    def _renew_claim(self, done: threading.Event) -> None:
        while not done.wait(CLAIM_LAPSES_AFTER_S / 10):
            with suppress(OSError):
                os.utime(self._claim)

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """A new folder to fill and ``publish``. Earlier attempts' drafts are deleted."""
        self._sweep_drafts()
        draft = self._new_draft()
        draft.mkdir()
        _live_marker(draft).touch()
        try:
            yield draft
        except Exception as error:
            # Libraries word a full disk in their own ways, and the next step frees it.
            if not isinstance(error, MeshlineError) and disk_is_full(self.workdir):
                raise DiskFullError(self.workdir) from error
            if not _live_marker(draft).exists():
                raise self._taken_over() from error
            raise
        finally:
            _live_marker(draft).unlink(missing_ok=True)
            shutil.rmtree(draft, ignore_errors=True)

    def publish(self, draft: Path, facts: Mapping[str, object]) -> None:
        """Move the draft into place, with a manifest. It succeeds too if another process has."""
        try:
            self._publish(draft, facts)
        except (OSError, CheckpointError):
            if not self.is_intact():
                raise
        self._sweep_drafts()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _publish(self, draft: Path, facts: Mapping[str, object]) -> None:
        files = {}
        for name, path in files_under(draft).items():
            status = path.stat()
            files[name] = [status.st_size, status.st_mtime_ns, file_digest(path)]
        write_json(draft / MANIFEST, {**facts, "files": files})
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        if self.folder.exists() and not self.is_intact():
            self.discard()
        if not _live_marker(draft).exists():
            raise self._taken_over()
        draft.rename(self.folder)

    def discard(self) -> None:
        """Remove it, first by one rename so that no reader sees half of it."""
        self._remove(self.folder)

    def _sweep_drafts(self) -> None:
        for marker in self.scratch.glob("draft-*.live"):
            marker.unlink(missing_ok=True)
        for draft in list(self.scratch.glob("draft-*")):
            self._remove(draft)

    def _remove(self, folder: Path) -> None:
        renamed = self._new_draft()
        with suppress(FileNotFoundError):
            folder.rename(renamed)
        shutil.rmtree(renamed, ignore_errors=True)

    def _new_draft(self) -> Path:
        self.scratch.mkdir(parents=True, exist_ok=True)
        return self.scratch / f"draft-{uuid.uuid4().hex}"

    def _taken_over(self) -> CheckpointError:
        return CheckpointError(
            f"Another process removed the unfinished work in {self.scratch}; run the same "
            "command again."
        )


def _live_marker(draft: Path) -> Path:
    """A file that is deleted before its draft is, so that a half-deleted one is never published."""
    return draft.with_suffix(".live")
