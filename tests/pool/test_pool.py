"""Several workers on the toy goal, with a real scheduler on loopback."""

import os
import signal
import sys
from configparser import ConfigParser
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tasks.base.checkpoint import CLAIM_LAPSES_AFTER_S
from tests.pool.lab import REPOSITORY

SCORES = "last(a(first()) b(first()))\n"


@pytest.fixture
def scheduler(lab):
    return lab.scheduler()


def join(lab, scheduler, *arguments, **variables):
    options = ("--scheduler-url", scheduler.url, "--workers", 3, *arguments)
    worker = lab.luigi("Toy", *options, **variables)
    worker.until(lambda: "stages to run" in worker.err)
    return worker


def with_gpus(lab, visible):
    """Variables for a worker on a host whose nvidia-smi lists two devices."""
    tool = lab.folder / "bin" / "nvidia-smi"
    if not tool.exists():
        tool.parent.mkdir()
        tool.write_text("#!/bin/sh\necho '0, GPU-aaaa'\necho '1, GPU-bbbb'\n")
        tool.chmod(0o755)
    return {"PATH": f"{tool.parent}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": visible}


def test_workers_agree_on_the_listing_and_all_exit_0(lab, scheduler):
    first = join(lab, scheduler, HOLD="first")
    lab.held(first)
    (running,) = scheduler.api.task_list("RUNNING").values()
    with build_opener(ProxyHandler({})).open(scheduler.url) as page:
        assert b"Luigi Task" in page.read()
    assert (running["progress_percentage"], running["status_message"]) == (50, "halfway")

    (lab.folder / "inputs" / "late").touch()
    # The scheduler is its own stand-in for a proxy: it answers such requests with 404.
    second = join(lab, scheduler, http_proxy=scheduler.url, no_proxy="")
    other = lab.luigi("Toy", "--scheduler-url", scheduler.url, LAST="other")
    assert "started with other settings" in other.fails(35)
    lab.open_gate()
    assert first.succeeds().out == second.succeeds().out == SCORES
    assert sorted(lab.built()) == ["a", "b", "first", "last"]

    assert "late(" in lab.luigi("Toy", "--scheduler-port", scheduler.port).succeeds().out
    assert any(name.startswith("late") for name in scheduler.api.task_list("DONE"))


def test_every_worker_stops_with_the_cause_and_a_rerun_may_start_at_once(lab, scheduler):
    workers = [join(lab, scheduler, HOLD="first", FAULT="input") for _ in range(2)]
    lab.open_gate()
    for worker in workers:
        assert worker.fails(30) == "meshline: b.txt is unusable; mend it."
    assert join(lab, scheduler).succeeds().out == SCORES


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGSTOP])
def test_another_worker_takes_over_from_a_stopped_or_frozen_one(lab, number):
    # SIGTERM hands the task back, so that case must not need the scheduler's time limit.
    if number == signal.SIGSTOP:
        lab.configure(disconnect=3)
    scheduler = lab.scheduler()
    lost = join(lab, scheduler, HOLD="first")
    lab.held(lost)
    heir = join(lab, scheduler, LAPSE="1")
    os.killpg(lost.pid, number)
    assert heir.succeeds().out == SCORES
    if number == signal.SIGSTOP:
        lab.open_gate()
        os.killpg(lost.pid, signal.SIGCONT)
        assert lost.succeeds().out == SCORES
    assert lab.seen_by("first")["worker"] == heir.pid


@pytest.mark.parametrize("files", [["luigi.cfg"], ["luigi.cfg", "config/cluster.cfg"]])
def test_the_shipped_delays_add_up_to_a_takeover_within_a_minute(files):
    config = ConfigParser()
    assert len(config.read(REPOSITORY / name for name in files)) == len(files)
    delays = [config["scheduler"][key] for key in ("worker_disconnect_delay", "retry_delay")]
    assert sum(map(float, [*delays, config["worker"]["wait_interval"]])) + CLAIM_LAPSES_AFTER_S < 60


# As Slurm's: after a node's loss the other tasks go on only with --no-kill, and it fails anyway.
SRUN = """#!/bin/bash
[[ " $* " == *" --no-kill "* ]] || exit 137
while [[ $1 == --* ]]; do shift; done
"$@"
exit 137
"""


def test_the_slurm_job_outlives_a_lost_node(lab):
    (lab.folder / "srun").write_text(SRUN)
    (lab.folder / "srun").chmod(0o755)
    script = REPOSITORY / "cluster/pool.sbatch"
    assert "\n#SBATCH --no-kill\n" in script.read_text()
    slurm = dict.fromkeys(("SLURM_JOB_ID", "SLURM_JOB_NUM_NODES", "SLURM_CPUS_PER_TASK"), "1")
    path = f"{lab.folder}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    job = lab.start("bash", script, "--module", "tests.pool.gated", "Toy", PATH=path, **slurm)
    assert job.succeeds().out == SCORES


def test_a_scheduler_that_stays_away_is_named(lab):
    lab.configure(attempts=2, wait=0)
    scheduler = lab.scheduler()
    worker = join(lab, scheduler, HOLD="first")
    lab.held(worker)
    scheduler.kill()
    assert scheduler.url in worker.fails(25)
    assert "meshline scheduler" in lab.luigi("Toy", "--scheduler-url", scheduler.url).fails(35)


def test_a_busy_port_is_named(lab, scheduler):
    second = lab.start(sys.executable, "-m", "pipeline.cli", "scheduler", "--port", scheduler.port)
    assert second.wait() != 0
    assert f"cannot listen on 127.0.0.1 port {scheduler.port}" in second.err
    scheduler.terminate()
    scheduler.succeeds()


def test_gpu_stages_go_to_gpu_workers_one_for_each_device(lab, scheduler):
    for number in range(3):
        (lab.folder / "inputs" / f"gpu{number}").touch()
    gate = {"HOLD": "gpu", "HOLD_ALL": ""}
    both = join(lab, scheduler, "--workers", 6, **gate, **with_gpus(lab, "0,1"))
    lab.held(both, 2)
    rival = join(lab, scheduler, "--workers", 6, **gate, **with_gpus(lab, "1"))
    plain = join(lab, scheduler, "--workers", 6, **gate)

    both.until(lambda: {"a", "b"} <= set(lab.built()))
    assert len(lab.held(both, 2)) == 2
    lab.open_gate()
    for worker in (both, rival, plain):
        worker.succeeds()
    seen = [lab.seen_by(f"gpu{number}") for number in range(3)]
    assert {each["devices"] for each in seen} == {"0", "1"}
    assert plain.pid not in {each["worker"] for each in seen}
    assert lab.seen_by("first")["devices"] == ""


def test_a_card_that_torch_cannot_use_does_not_hold_gpu_stages_to_one_at_a_time(lab):
    for number in range(2):
        (lab.folder / "inputs" / f"gpu{number}").touch()
    gate = {"HOLD": "gpu", "HOLD_ALL": "", "TRY_CARDS": ""}
    worker = lab.luigi("Toy", "--workers", 4, **gate, **with_gpus(lab, "GPU-aaaa"))
    lab.held(worker, 2)
    lab.open_gate()
    worker.succeeds()
    assert [lab.seen_by(f"gpu{number}")["devices"] for number in range(2)] == ["", ""]


def test_a_pool_that_loses_its_only_gpu_still_finishes(lab, scheduler):
    (lab.folder / "inputs" / "gpu").touch()
    lost = join(lab, scheduler, HOLD="gpu", **with_gpus(lab, "0"))
    lab.held(lost)
    plain = join(lab, scheduler)
    lost.terminate()
    plain.succeeds()
    assert lab.seen_by("gpu") | {"cores": 0} == {"worker": plain.pid, "devices": "", "cores": 0}
