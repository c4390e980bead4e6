"""Two pool workers against one, each on one core, on the SVMs' training and prediction shards."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.data import prepared
from benchmarks.markdown import markdown_table
from pipeline.goals import Goal, option
from tasks.base.checkpoint import MANIFEST
from tasks.base.task import Stage, setting, upstream
from tasks.io.files import link_tree
from tasks.members.linear.settings import LinearSettings
from tasks.members.registry import declarations
from tasks.members.task import Request, plan_member
from tasks.runtime.machine import allowed_cores
from tasks.text.task import Sources

SETTINGS = LinearSettings(shards=8, predict_shards=2)


class Borrow(Stage):
    """A prepared stage, in the benchmark's own work folder."""

    workdir: Path = setting(fingerprinted=False)
    source: Path = setting()

    label = "borrowed"

    def build(self, folder: Path) -> None:
        link_tree(self.source, folder)
        (folder / MANIFEST).unlink()


class AwaitShards(Stage):
    shards: tuple[Stage, ...] = upstream()

    label = "shards"

    def build(self, folder: Path) -> None:
        """Only its requirements matter."""


class Shards(Goal):
    link = "shards"
    inputs: str = option("The folders of the corpus, tokens and features, one a line")

    def plan(self) -> Stage:
        folders = map(Path, self.inputs.splitlines())
        sources = Sources(*(Borrow(workdir=self.folder, source=folder) for folder in folders))
        systems = [
            plan_member(Request(name, declarations()[name], sources, SETTINGS))
            for name in ("svm", "svm-tuned")
        ]
        wholes = [stage for system in systems for stage in system]
        return AwaitShards(shards=tuple(part for whole in wholes for part in whole.parts()))


def run_pool(goal: Shards, url: str, cores: list[int]) -> tuple[float, float]:
    """The seconds from the first shard's start to the last one's end, and of the whole command."""
    shards = goal.result.requires()
    for stage in (*shards, goal.result):
        shutil.rmtree(stage.folder, ignore_errors=True)
    command = [sys.executable, "-m", "luigi", "--module", "benchmarks.pool", "Shards"]
    command += ["--inputs", goal.inputs, "--workdir", goal.workdir, "--scheduler-url", url]
    started = time.perf_counter()
    workers = [
        subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=partial(os.sched_setaffinity, 0, {core}),
        )
        for core in cores
    ]
    for worker in workers:
        errors = worker.communicate()[1]
        if worker.returncode:
            sys.exit(errors)
    whole = time.perf_counter() - started
    ends = {shard: (shard.folder / MANIFEST).stat().st_mtime for shard in shards}
    starts = [end - shard.checkpoint.manifest()["wall_s"] for shard, end in ends.items()]
    return max(ends.values()) - min(starts), whole


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="by default the sample")
    cores = allowed_cores()[:2]
    inputs = "\n".join(str(stage.folder) for stage in prepared(parser.parse_args(argv).corpus))
    if len(cores) < 2:
        sys.exit("This benchmark needs two cores.")
    serve = [sys.executable, "-m", "pipeline.cli", "scheduler", "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as workdir,
        subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as scheduler,
    ):
        try:
            url, goal = scheduler.stdout.readline().strip(), Shards(inputs=inputs, workdir=workdir)
            # The first run compiles, and joins the SVMs that the timed ones predict with.
            run_pool(goal, url, cores)
            one, two = run_pool(goal, url, cores[:1]), run_pool(goal, url, cores)
        finally:
            scheduler.terminate()
    rows = [
        [name, f"{alone:.1f} s", f"{pooled:.1f} s", f"{alone / pooled:.2f}×"]
        for name, alone, pooled in zip(("The shards", "With start-up"), one, two, strict=True)
    ]
    title = f"{len(goal.result.requires())} shards"
    print(markdown_table([title, "One worker", "Two workers", "Speed-up"], rows))


if __name__ == "__main__":
    main()
