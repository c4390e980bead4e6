"""Reruns the benchmarks, one process at a time, and prints their tables.

Runs and peers are kept in ``runs/benchmarks`` and the user's cache, so it resumes. Delete that
folder to time the runs again.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

WORK = Path("runs/benchmarks")
GROUPS = ("speed", "accuracy", "papers", "scale")
Command = list[str | Path]


def _goal(goal: str, config: str | Path, workdir: Path, corpus: Command) -> Command:
    return [
        "luigi",
        "--module",
        "pipeline",
        goal,
        "--config",
        config,
        "--workdir",
        workdir,
        *corpus,
    ]


def commands(group: str, corpus: Command, name: str) -> Iterator[Command]:
    run, quick, here = WORK / name, WORK / f"{name}-quick", Path(__file__).parent
    if group in ("speed", "accuracy"):
        yield _goal("FullRun", "default", run, corpus)
    if group == "speed":
        yield _goal("FullRun", "quick", quick, corpus)
        yield ["benchmarks.reading"]
        for job in ("overhead", "features", "svm", "pecos", "cnn", "llda", "pool"):
            yield [f"benchmarks.{job}", *corpus]
        yield ["benchmarks.peers", "speed", "--run", run, "--quick", quick, *corpus]
    if group == "accuracy":
        yield ["benchmarks.peers", "accuracy", "--run", run, *corpus]
        yield ["benchmarks.evidence", "--run", run, "--plot", run / "calibration.svg", *corpus]
    if group == "papers":
        yield _goal("FullRun", here / "mule-paper.toml", WORK / f"{name}-mule", corpus)
        yield _goal("Drift", here / "mule-paper.toml", WORK / f"{name}-mule", corpus)
        yield _goal("FullRun", here / "cnn-paper.toml", WORK / f"{name}-cnn", corpus)
    if group == "scale":
        yield ["benchmarks.dedupe"]
        for job in ("text", "members", "record", "quick"):
            yield ["benchmarks.scale", job, *corpus]
        yield ["benchmarks.current", *corpus]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="these groups")
    parser.add_argument("--corpus", type=Path, help="a corpus file; the default is the sample")
    options = parser.parse_args(argv)
    corpus: Command = ["--corpus", options.corpus] if options.corpus else []
    name = options.corpus.name.partition(".")[0] if options.corpus else "sample"
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    for group in options.only:
        for command in commands(group, corpus, name):
            print(f"\n## python -m {' '.join(map(str, command))}\n", flush=True)
            if subprocess.run([sys.executable, "-m", *command], env=one_thread).returncode:
                sys.exit(f"{command[0]} failed; its own message is above.")


if __name__ == "__main__":
    main()
