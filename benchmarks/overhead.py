"""Whole runs, and what Luigi, imports and compilation add to them.

The first has no compiled kernel, as after installing. The second has them, and a new work folder.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.markdown import markdown_table
from benchmarks.timing import timed
from tasks.base.checkpoint import MANIFEST
from tasks.io.files import read_json

_calls = threading.local()


def _logging(function: Callable[..., Any], kind: str, log: Path) -> Callable[..., Any]:
    """Logs the CPU time of the outermost calls in each of the worker's children."""
    worker = os.getpid()

    def logged(*arguments: Any) -> Any:
        if os.getpid() == worker or getattr(_calls, "nested", False):
            return function(*arguments)
        _calls.nested, started = True, time.thread_time()
        try:
            return function(*arguments)
        finally:
            _calls.nested = False
            with log.open("a") as lines:
                lines.write(f"{kind} {time.thread_time() - started}\n")

    return logged


def watched_luigi() -> None:
    """The ``luigi`` command, with a log's path before its arguments."""
    from luigi.cmdline import luigi_run
    from numba.core.dispatcher import Dispatcher

    log = Path(sys.argv.pop(1))
    machinery: Any = importlib.import_module("importlib._bootstrap")
    machinery._find_and_load = _logging(machinery._find_and_load, "imports", log)
    Dispatcher.compile = _logging(Dispatcher.compile, "kernels", log)
    luigi_run(sys.argv[1:])  # type: ignore[no-untyped-call]


def measure(options: Sequence[str], kernels: str) -> list[str]:
    with tempfile.TemporaryDirectory() as workdir:
        log = Path(workdir, "overhead.log")
        command = [sys.executable, "-c", "import benchmarks.overhead as o; o.watched_luigi()", log]
        command += ["--module", "pipeline", "FullRun", "--workdir", workdir, *options]
        variables = os.environ | {"NUMBA_CACHE_DIR": kernels}
        quietly = partial(subprocess.run, capture_output=True, check=True)
        whole = timed(partial(quietly, command, env=variables))
        manifests = Path(workdir).glob(f"checkpoints/*/{MANIFEST}")
        outside = whole.cpu - sum(read_json(path)["cpu_s"] for path in manifests)
        inside = {"imports": 0.0, "kernels": 0.0}
        for kind, seconds in map(str.split, log.read_text().splitlines()):
            inside[kind] += float(seconds)
    parts = outside + inside["imports"], inside["kernels"]
    cells = [f"{seconds:.1f}" for seconds in (whole.wall, whole.cpu, *parts)]
    return [*cells, f"{sum(parts) / whole.cpu:.1%}"]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to FullRun.")
    options = parser.parse_known_args(argv)[1]
    with tempfile.TemporaryDirectory() as kernels:
        rows = [[name, *measure(options, kernels)] for name in ("First", "Later")]
    header = ["Run", "Seconds", "CPU seconds", "Luigi and imports", "Kernels", "Their share"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
