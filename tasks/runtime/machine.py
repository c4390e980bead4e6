"""The cores and memory that a run may use, and the CPU time and memory that it has used."""

import math
import os
import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path

CORES_VARIABLE = "MESHLINE_CORES"
"""A worker passes its budget to its tasks in this environment variable."""

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def allowed_cores() -> list[int]:
    """The numbers of the cores that this process may be put on."""
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """The cores that this process may use, which under Slurm or in a container are not all."""
    limits = [len(allowed_cores()), *_positive_variables(CORES_VARIABLE, "SLURM_CPUS_PER_TASK")]
    limits += [math.ceil(int(quota) / int(period)) for quota, period in _group_limits("cpu.max")]
    return min(limits)


def host_memory() -> int:
    """The host's physical memory, in bytes."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def usable_memory() -> int:
    """The bytes that this process and its children may use."""
    limits = [
        host_memory(),
        *(megabytes << 20 for megabytes in _positive_variables("SLURM_MEM_PER_NODE")),
    ]
    limits += [
        (megabytes << 20) * usable_cores() for megabytes in _positive_variables("SLURM_MEM_PER_CPU")
    ]
    limits += [int(limit) for (limit,) in _group_limits("memory.max")]
    return min(limits)


def cpu_seconds() -> float:
    """The CPU time of this process and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_memory() -> int:
    """This process's peak in bytes, with the pages of mapped files that were read."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak << 10


def _positive_variables(*variables: str) -> list[int]:
    values = (os.environ.get(variable, "") for variable in variables)
    return [int(value) for value in values if value.isdigit() and int(value)]


def _group_limits(name: str) -> Iterator[list[str]]:
    """The fields of this limit in each control group above the process that sets it."""
    if not _MEMBERSHIP.exists():
        return
    group = Path(_MEMBERSHIP.read_text().rpartition("0::/")[2].strip())
    for level in (group, *group.parents):
        file = _GROUPS / level / name
        if file.exists() and (fields := file.read_text().split())[0] != "max":
            yield fields
