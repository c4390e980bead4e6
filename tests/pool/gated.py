"""A ``--module`` for Luigi: meshline's goals and a toy one, with a gate to hold stages at.

The first process to bring a stage whose label starts with $HOLD as far as publishing (or every
one, given $HOLD_ALL) leaves a file named by its pid in the folder $GATE and waits for ``open``.
"""

import json
import os
import signal
import time
from pathlib import Path

from pipeline.goals import Goal, option
from pipeline.pool import host
from tasks.base import checkpoint
from tasks.base.errors import InputError
from tasks.base.task import Stage, setting, upstream
from tasks.runtime import progress
from tasks.runtime.machine import usable_cores
from tasks.runtime.shared_listings import agreed

_publish = checkpoint.Checkpoint.publish


def _publish_at_gate(self, draft, facts):
    gate = Path(os.environ["GATE"])
    wanted = self.name.startswith(os.environ.get("HOLD", "/"))
    if wanted and ("HOLD_ALL" in os.environ or _is_first(gate)):
        (gate / f"{os.getpid()}.held").touch()
        while not (gate / "open").exists():
            time.sleep(0.02)
    _publish(self, draft, facts)
    with (gate / "built").open("a") as built:
        built.write(self.name + "\n")


def _is_first(gate):
    try:
        (gate / "taken").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


if "TRY_CARDS" not in os.environ:
    host.card_works = lambda device: True
checkpoint.Checkpoint.publish = _publish_at_gate
checkpoint.CLAIM_LAPSES_AFTER_S = float(os.environ.get("LAPSE", checkpoint.CLAIM_LAPSES_AFTER_S))

FAULTS = {
    "bug": lambda: 1 / 0,
    "killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "aborted": lambda: os._exit(3),
    "memory": lambda: bytearray(1 << 60),
    "disk": lambda: Path("/dev/full").write_text("x"),
}


class Step(Stage):
    workdir = setting(fingerprinted=False)
    name = setting()
    after = upstream(default=())

    @property
    def label(self):
        return self.name

    def build(self, folder):
        progress.report(0.5, "halfway")
        fault = os.environ.get("FAULT") if self.name == "b" else None
        if fault == "input":
            raise InputError("b.txt is unusable; mend it.")
        if fault:
            FAULTS[fault]()
        texts = [(stage.folder / "scores.txt").read_text().strip() for stage in self.after]
        (folder / "scores.txt").write_text(f"{self.name}({' '.join(texts)})\n")
        seen = {
            "worker": os.getppid(),
            "cores": usable_cores(),
            "devices": os.environ.get("CUDA_VISIBLE_DEVICES"),
        }
        (folder / "seen.json").write_text(json.dumps(seen))


class GpuStep(Step):
    wants_gpu = True


class Toy(Goal):
    """first, then a stage for each file in ``inputs``, then last."""

    link = "latest"
    inputs = option("A folder", default="inputs")

    def plan(self):
        first = Step(workdir=self.folder, name="first")
        names = agreed("names", lambda: sorted(path.name for path in Path(self.inputs).iterdir()))
        middle = tuple(
            (GpuStep if "gpu" in name else Step)(workdir=self.folder, name=name, after=(first,))
            for name in names
        )
        return Step(workdir=self.folder, name=os.environ.get("LAST", "last"), after=middle)
