"""CPU and wall time of a piece of work."""

import time
from collections.abc import Callable
from typing import NamedTuple

from tasks.runtime.machine import cpu_seconds


class Seconds(NamedTuple):
    cpu: float
    wall: float


def timed(work: Callable[[], object]) -> Seconds:
    """The CPU time includes that of the child processes that ``work`` waits for."""
    cpu, wall = cpu_seconds(), time.perf_counter()
    work()
    return Seconds(cpu_seconds() - cpu, time.perf_counter() - wall)
