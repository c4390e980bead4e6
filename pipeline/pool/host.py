"""The host's cores, memory and GPUs, shared among the workers that run on it."""

import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import psutil

from pipeline.pool.config import pool
from tasks.io.locks import Lock, first_free
from tasks.runtime.machine import allowed_cores, host_memory, usable_cores, usable_memory

# A broken driver can hang.
_CARD_TIMEOUT_S = 300


class Gpu(NamedTuple):
    lock: Lock
    device: str
    """Its entry for ``CUDA_VISIBLE_DEVICES``."""


class Slot(NamedTuple):
    """The locks that one running task holds."""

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
    """The devices that nvidia-smi lists and CUDA_VISIBLE_DEVICES allows, by UUID."""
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


def card_works(device: str) -> bool:
    """Whether torch can train on it. A child tries, since CUDA here would spoil later forks."""
    child = multiprocessing.get_context("fork").Process(target=_try_card, args=(device,))
    child.start()
    try:
        child.join(_CARD_TIMEOUT_S)
        return child.exitcode == 0
    finally:
        child.kill()


def _try_card(device: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ["CUDA_VISIBLE_DEVICES"] = device
    from tasks.members.convolution.device import choose_device

    sys.exit(choose_device("auto").type != "cuda")


class Host:
    """Allots cores and GPUs as locks in the work folder, which a killed worker releases."""

    def __init__(self, workdir: Path) -> None:
        self._locks = workdir / "locks" / f"host-{socket.gethostname()}"
        self._task_memory = _task_memory()
        self._cores = allowed_cores()[: max(1, round(host_memory() / self._task_memory))]

    @cached_property
    def gpus(self) -> dict[str, str]:
        """The devices that torch can train on, by UUID. Only a run with GPU stages tries them."""
        return {uuid: device for uuid, device in find_gpus().items() if card_works(device)}

    def has_memory_to_spare(self) -> bool:
        return bool(psutil.virtual_memory().available >= self._task_memory)

    def take_core(self, workers: int) -> Lock | None:
        """Lock a free core. With more ``workers`` than cores, there are that many locks."""
        extra = (f"extra-{number}" for number in range(workers - len(self._cores)))
        return self._take([*(f"core-{core}" for core in self._cores), *extra])

    def take_gpu(self) -> Gpu | None:
        for uuid, device in self.gpus.items():
            if lock := self._take([uuid.replace("/", "-")]):
                return Gpu(lock, device)
        return None

    def _take(self, names: Iterable[str]) -> Lock | None:
        return first_free(self._locks / name for name in names)
