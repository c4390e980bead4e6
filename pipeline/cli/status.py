"""``meshline status``."""

import json
import shlex
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pipeline.cli.workdir import label_of, require_workdir
from pipeline.output.text import one_line
from pipeline.pool.records import Run, read_runs
from tasks.base.checkpoint import Checkpoint
from tasks.io.files import read_json


def run(options: Namespace) -> int:
    runs = [_facts(found) for found in read_runs(require_workdir(options.workdir))]
    if options.format == "json":
        print(json.dumps({"runs": runs}, indent=1))
    else:
        blocks = ("\n".join(map(one_line, _lines(facts, options.stages))) for facts in runs)
        print("\n\n".join(blocks) or f"No run is recorded in {options.workdir}.")
    return 0


def _facts(run: Run) -> dict[str, Any]:
    state: str = run.state()
    stages = run.stage_states()
    checkpoint = Checkpoint(run.workdir, run.result)
    result = run.workdir / run.link if run.is_linked() else checkpoint.folder
    if state == "done" and stages.get(run.result) != "done":
        state = "damaged"
    micro_f = {}
    with suppress(OSError, ValueError, KeyError):
        metrics = read_json(checkpoint.folder / "metrics.json")
        micro_f = {metrics["default"]: metrics["systems"][metrics["default"]]["micro_f"]}
    return {
        "goal": run.goal,
        "arguments": run.arguments,
        "state": state,
        "started": run.started,
        "finished": run.finished,
        "error": run.error if state == "failed" else None,
        "result": str(result) if state == "done" else None,
        "micro_f": micro_f if state == "done" else {},
        "stages": stages,
    }


def _lines(facts: dict[str, Any], every_stage: bool) -> Iterator[str]:
    flags = {f"--{name}": str(value) for name, value in facts["arguments"].items() if value}
    words = (word for flag in flags.items() for word in flag[: 1 if flag[1] == "True" else 2])
    command = shlex.join([facts["goal"], *words])
    yield f"{facts['state']:<8} {command}"
    ended = f", finished {_when(facts['finished'])}" if facts["finished"] else ""
    yield _detail("started", _when(facts["started"]) + ended)
    stages = facts["stages"]
    counts = Counter(stages.values())
    yield _detail("stages", ", ".join(f"{count} {state}" for state, count in counts.items()))
    for name, state in stages.items():
        if every_stage or state in ("running", "failed"):
            yield _detail(state, label_of(name) or name)
    if facts["error"]:
        yield _detail("cause", facts["error"])
    if facts["result"]:
        yield _detail("result", facts["result"])
    for system, score in facts["micro_f"].items():
        yield _detail("micro-F", f"{score:.3f} ({system})")
    if facts["state"] not in ("done", "running"):
        yield _detail("next", f"luigi --module pipeline {command}")


def _detail(name: str, text: str) -> str:
    return f"  {name:<8} {text}"


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
