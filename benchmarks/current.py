"""The ``current`` profile, whole, against a loopback mirror of synthetic files.

Memory is the most that the run's processes held together, sampled every second, with shared and
mapped pages counted once. The run is then given again with the mirror shut.
"""

import argparse
import os
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from benchmarks.data import WORKDIR, prepared
from benchmarks.markdown import markdown_table
from benchmarks.mirror import write_mirror
from benchmarks.timing import timed
from benchmarks.trials import apart
from tasks.io.files import files_under, read_json


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        """The run says what it fetches."""


@contextmanager
def served(folder: Path) -> Iterator[str]:
    handler = partial(_QuietHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _memory(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total


def measured(command: list[str | Path]) -> list[str]:
    """The command's CPU time, wall time and peak memory."""
    peaks = [0]

    def run() -> None:
        direct = os.environ | {"no_proxy": "127.0.0.1"}
        with subprocess.Popen(command, stdout=sys.stderr, env=direct) as process:
            watched = psutil.Process(process.pid)
            while process.returncode is None:
                peaks.append(_memory(watched))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
        if process.returncode:
            sys.exit("The run failed; its own message is above.")

    before, seconds = time.process_time(), timed(run)
    # This process serves the files and samples the memory, which is no part of the run.
    cpu_s = seconds.cpu - (time.process_time() - before)
    return [f"{cpu_s:,.0f} s", f"{seconds.wall:,.0f} s", f"{max(peaks) / 1e9:.1f} GB"]


def _size(folder: Path) -> str:
    """Files that are linked from several places count once."""
    files = (path.stat() for path in files_under(folder).values())
    return f"{sum({file.st_ino: file.st_size for file in files}.values()) / 1e6:,.0f} MB"


def _stages(workdir: Path) -> str:
    seconds, counts, peaks = Counter(), Counter(), Counter()
    for facts in map(read_json, workdir.glob("checkpoints/*/manifest.json")):
        name = facts["label"].partition("-shard")[0].partition("-pubmed")[0]
        seconds[name] += facts["cpu_s"]
        counts[name] += 1
        peaks[name] = max(peaks[name], facts["peak_memory_mb"] * 2**20 / 1e9)
    rows = (
        [f"`{name}`", str(counts[name]), f"{cpu_s:,.0f}", f"{peaks[name]:.1f}"]
        for name, cpu_s in seconds.most_common(12)
    )
    return markdown_table(["Stage", "Tasks", "CPU seconds", "Peak GB of one"], rows)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="the real corpus to mix; the default is the sample")
    parser.add_argument("--citations", type=int, default=200_000)
    parser.add_argument("--updates", type=int, default=30, help="NLM adds about one file a day")
    parser.add_argument("--workers", type=int, default=8, help="16 GB gets at most 8")
    parser.add_argument("--work", type=Path, default=WORKDIR / "current", help="needs about 10 GB")
    options = parser.parse_args(argv)
    work = options.work.absolute()
    mirror, workdir, config = work / f"mirror-{options.updates}", work / "runs", work / "run.toml"
    apart(
        lambda: write_mirror(
            prepared(options.corpus).open(), options.citations, options.updates, mirror
        )
    )
    shutil.rmtree(workdir, ignore_errors=True)
    command = [sys.executable, "-m", "luigi", "--module", "pipeline", "FullRun", "--config", config]
    command += ["--workdir", workdir, "--workers", str(options.workers)]
    with served(mirror) as url:
        config.write_text(
            f'extends = "current"\n[corpus.nlm]\nurl = "{url}"\n'
            f'mesh_url = "{url}/desc{{year}}.gz"\nrecent_citations = {options.citations}\n'
        )
        first = measured(command)
    sizes = [_size(workdir / part) for part in ("downloads", "", "latest/model")]
    rows = [["First run", *first, *sizes], ["Again, offline", *measured(command), "", "", ""]]
    header = ["", "CPU time", "Wall time", "Peak memory", "Downloads", "Work folder", "Model"]
    print(markdown_table(header, rows), _stages(workdir), sep="\n\n")


if __name__ == "__main__":
    main()
