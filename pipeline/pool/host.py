"""The host's cores, memory and GPUs, shared among the workers that run on it."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import psutil

from pipeline.pool.config import pool
from tasks.io.locks import Lock
from tasks.runtime.machine import allowed_cores, host_memory, usable_cores, usable_memory


class Gpu(NamedTuple):
    lock: Lock
    device: str
    """Its entry for ``CUDA_VISIBLE_DEVICES``."""


class Seat(NamedTuple):
    """What one running task holds."""

    core: Lock
    gpu: Gpu | None = None

    def release(self) -> None:
        self.core.release()
        if self.gpu:
            self.gpu.lock.release()


def _task_memory() -> int:
    return max(1, int(pool().task_memory_gb * (1 << 30)))


def tasks_that_fit() -> int:
    return max(1, min(usable_cores(), round(usable_memory() / _task_memory())))


def find_gpus() -> dict[str, str]:
    """The devices that this process may use, by UUID. Asking torch would spoil later forks."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1") or not shutil.which("nvidia-smi"):
        return {}
    query = ["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    if answer.returncode:
        return {}
    uuids = dict(line.split(", ") for line in answer.stdout.splitlines() if ", " in line)
    # Slurm numbers each job's devices from 0, so only a UUID tells two jobs' apart.
    devices = visible.split(",") if visible else uuids.values()
    return {uuids.get(device, device): device for device in devices}


class Host:
    """Hands out seats. They are locks in the work folder, so a killed worker gives its back."""

    def __init__(self, workdir: Path) -> None:
        self.gpus = find_gpus()
        self._locks = workdir / "locks" / f"host-{socket.gethostname()}"
        self._task_memory = _task_memory()
        self._cores = allowed_cores()[: max(1, round(host_memory() / self._task_memory))]

    def has_memory_to_spare(self) -> bool:
        return bool(psutil.virtual_memory().available >= self._task_memory)

    def take_core(self, workers: int) -> Lock | None:
        """A worker that was told to run more tasks than there are cores gets seats for them."""
        extra = (f"extra-{number}" for number in range(workers - len(self._cores)))
        return self._take([*(f"core-{core}" for core in self._cores), *extra])

    def take_gpu(self) -> Gpu | None:
        for uuid, device in self.gpus.items():
            if lock := self._take([uuid.replace("/", "-")]):
                return Gpu(lock, device)
        return None

    def _take(self, names: Iterable[str]) -> Lock | None:
        locks = (Lock(self._locks / name) for name in names)
        return next((lock for lock in locks if lock.acquire(wait=False)), None)
