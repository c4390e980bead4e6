"""Timed steps that are done once, and the environments that they run in."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import Seconds, timed
from tasks.base.errors import MeshlineError
from tasks.corpus.sample import cache_folder
from tasks.io.files import read_json, write_json
from tasks.runtime.terminal import say

REPOSITORY = Path(__file__).resolve().parents[2]
INSTALLS = {
    "annif": ["annif[omikuji,nn]==1.5.0"],
    "omikuji": ["omikuji==0.5.2 scipy"],
    # Its declared requirements add gigabytes that only its transformer models use.
    "pecos": ["numpy<2 scipy<1.14 scikit-learn", "--no-deps libpecos==1.2.8"],
    "tomotopy": ["tomotopy==0.14.0"],
}
Command = Sequence[str | Path]


def peer_variables() -> dict[str, str]:
    """One thread, since idle threads that spin would count as the peer's CPU time."""
    return {**os.environ, "PYTHONPATH": str(REPOSITORY), "OMP_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Steps:
    """A step is done when its times are in ``folder/steps``; delete that file to redo it."""

    folder: Path

    def _record(self, name: str) -> Path:
        return self.folder / "steps" / f"{name}.json"

    def is_done(self, name: str) -> bool:
        return self._record(name).exists()

    def seconds(self, *names: str) -> Seconds:
        """What these steps took together."""
        times = [Seconds(**read_json(self._record(name))) for name in names]
        return Seconds(sum(one.cpu for one in times), sum(one.wall for one in times))

    def once(self, name: str, work: Callable[[], object]) -> None:
        if not self.is_done(name):
            say(f"{self.folder.name}: {name}")
            self._record(name).parent.mkdir(parents=True, exist_ok=True)
            write_json(self._record(name), timed(work)._asdict())

    def command(self, name: str, command: Command) -> None:
        self.once(name, lambda: self.execute(name, command))

    def execute(self, name: str, command: Command) -> None:
        """Run it in ``folder``, done before or not, with its output in a log."""
        path = self._record(name).with_suffix(".log")
        with path.open("wb") as log:
            done = subprocess.run(
                command, cwd=self.folder, env=peer_variables(), stdout=log, stderr=log
            )
        if done.returncode:
            raise MeshlineError(f"The step {name} failed; see {path}, then run this again.")


def add_work_option(parser: argparse.ArgumentParser) -> None:
    described = "the folder for the peers' environments, models and suggestions (%(default)s)"
    parser.add_argument("--work", type=Path, default=cache_folder() / "peers", help=described)


def installed(work: Path, peer: str) -> Path:
    """The ``bin`` folder of the peer's own environment, which the first call makes."""
    steps, uv = Steps(work.resolve() / "environments"), [sys.executable, "-m", "uv"]
    programs = steps.folder / peer / "bin"

    def install() -> None:
        steps.execute(peer, [*uv, "venv", "--allow-existing", "-p", sys.executable, peer])
        # Unlike pip, uv leaves bytecode to the first import, which would count against the peer.
        pip: Command = [*uv, "pip", "install", "--compile-bytecode", "-p", programs.parent]
        for packages in INSTALLS[peer]:
            steps.execute(peer, [*pip, *packages.split()])

    steps.once(peer, install)
    return programs


def worker(programs: Path, peer: str) -> Command:
    """Starts the peer's script in ``workers``, in its own environment."""
    return [programs / "python", "-m", f"benchmarks.peers.workers.run_{peer}"]
