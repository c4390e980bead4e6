"""One worker on the toy goal."""

import os
import signal
import sys

import pytest

from pipeline.pool.records import read_runs
from tests.pool.lab import flip_a_byte, is_gone, wait_for

SCORES = "last(a(first()) b(first()))\n"


def test_a_run_links_and_prints_its_result_and_a_rerun_builds_nothing(lab):
    first = lab.luigi("Toy").succeeds()
    assert first.out == (lab.workdir / "latest" / "scores.txt").read_text() == SCORES
    assert all(line.startswith("[") for line in first.err.splitlines())
    (run,) = read_runs(lab.workdir)
    assert (run.state(), run.is_linked(), run.goal) == ("done", True, "Toy")
    assert set(run.stage_states().values()) == {"done"}

    lab.workdir = lab.workdir.rename(lab.folder / "moved here")
    assert lab.luigi("Toy", "--workdir", lab.workdir).succeeds().out == SCORES
    assert sorted(lab.built()) == ["a", "b", "first", "last"]


def test_going_back_to_earlier_inputs_only_moves_the_link(lab):
    lab.luigi("Toy").succeeds()
    lab.luigi("Toy", LAST="other").succeeds()
    lab.luigi("Toy").succeeds()
    assert (lab.workdir / "latest" / "scores.txt").read_text() == SCORES
    assert lab.built()[4:] == ["other"]
    assert [run.is_linked() for run in read_runs(lab.workdir)] == [True, False]


@pytest.mark.parametrize(
    ("fault", "cause", "retried"),
    [
        ("input", "meshline: b.txt is unusable; mend it.", False),
        ("killed", "b was killed, most likely for lack of memory; give the run more", True),
        ("memory", "b ran out of memory", True),
        ("aborted", "b ended abruptly (exit code 3)", True),
        pytest.param(
            *("disk", "is full; free some space", False),
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full"),
        ),
    ],
)
def test_a_failure_ends_in_one_line_and_is_recorded(lab, fault, cause, retried):
    worker = lab.luigi("Toy", FAULT=fault)
    assert cause in worker.fails(30)
    assert worker.err.count("trying again") == retried
    (run,) = read_runs(lab.workdir)
    assert run.state() == "failed"
    assert run.error == worker.err.splitlines()[-1].removeprefix("meshline: ")
    states = {name.split("-")[0]: state for name, state in run.stage_states().items()}
    assert (states["first"], states["b"], states["last"]) == ("done", "failed", "waiting")


def test_a_bug_leaves_a_log_and_does_not_wait_for_other_stages(lab):
    worker = lab.luigi("Toy", "--workers", 2, FAULT="bug", HOLD="a-")
    log = lab.workdir / "logs" / "b.log"
    assert worker.fails(30).endswith(f"traceback in {log}.")
    assert "ZeroDivisionError" in log.read_text()
    assert lab.luigi("Toy").succeeds().out == SCORES
    assert lab.built().count("first") == 1
    assert not list((lab.workdir / "partial").iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_children_end_with_their_worker(lab, number):
    worker = lab.luigi("Toy", HOLD="b-")
    (child,) = lab.held(worker)
    (run,) = read_runs(lab.workdir)
    assert run.state() == "running"
    assert "running" in run.stage_states().values()
    worker.send_signal(number)
    if number != signal.SIGKILL:
        assert f"Stopped by {number.name}" in worker.fails(128 + number)
    wait_for(lambda: is_gone(child) and run.state() == "stopped")


def test_sigusr1_finishes_the_running_stage_and_starts_no_other(lab):
    worker = lab.luigi("Toy", HOLD="first")
    lab.held(worker)
    os.killpg(worker.pid, signal.SIGUSR1)
    lab.open_gate()
    assert "Stopped on request" in worker.fails(25)
    assert lab.built() == ["first"]


def test_a_damaged_result_is_rebuilt_with_its_damaged_inputs(lab):
    lab.luigi("Toy").succeeds()
    for label in ("last", "a", "first"):
        flip_a_byte(lab.checkpoint(label) / "scores.txt")
    assert lab.luigi("Toy").succeeds().out == SCORES
    assert lab.built()[4:] == ["first", "a", "last"]


def test_a_checkpoint_removed_in_mid_run_is_rebuilt(lab):
    worker = lab.luigi("Toy", "--workers", 2, HOLD="b-")
    worker.until(lambda: "a" in lab.built())
    (lab.checkpoint("a") / "scores.txt").unlink()
    lab.open_gate()
    assert worker.succeeds().out == SCORES


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        ((), {"LUIGI_CONFIG_PATH": "clustre.cfg"}, "clustre.cfg, which is not a file"),
        (("--workdir", "luigi.cfg"), {}, "luigi.cfg is a file"),
        (("--workers", 0), {}, "--workers must be at least 1"),
        (("--local-scheduler", "--scheduler-url", "http://localhost:1"), {}, "drop --local"),
    ],
)
def test_a_wrong_option_stops_it_before_any_work(lab, arguments, variables, cause):
    assert cause in lab.luigi("Toy", *arguments, **variables).fails(35)
    assert not lab.workdir.exists()


def test_a_folder_called_latest_is_left_alone(lab):
    (lab.workdir / "latest").mkdir(parents=True)
    assert "latest is in the way" in lab.luigi("Toy").fails(35)


def test_a_mistyped_goal_names_the_nearest(lab):
    command = sys.executable, "-m", "luigi", "--module", "pipeline", "FulRun"
    assert "FullRun" in lab.start(*command).fails(1)


def test_workers_and_threads_follow_the_allocation_unless_a_flag_says_otherwise(lab):
    assert "up to 1 at" in lab.luigi("Toy", SLURM_MEM_PER_NODE="2048").succeeds().err
    more = lab.luigi("Toy", "--workers", 5, SLURM_CPUS_PER_TASK="1", LAST="other").succeeds()
    assert "up to 5 at" in more.err
    assert lab.seen_by("other")["cores"] == 1


def test_importing_the_package_loads_no_library(lab):
    script = "import sys, pipeline; print(*sys.modules)"
    loaded = lab.start(sys.executable, "-c", script).succeeds().out.split()
    assert not {"luigi", "numpy", "numba", "torch", "pydantic"} & set(loaded)
