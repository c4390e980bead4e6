"""meshline beside a user's own Luigi tasks and settings."""

import signal
import socket
import sys

import pytest

from tests.pool.lab import is_gone, wait_for

TASKS = """
import logging, os, signal, sys, time
from pathlib import Path
import luigi

def settings():
    config, log = luigi.configuration.get_config(), logging.getLogger("luigi-interface")
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    variables = [os.environ.get(name) for name in ("no_proxy", "OPENBLAS_NUM_THREADS")]
    sections = {name: dict(config[name]) for name in config.sections()}
    return sections, log.level, list(log.handlers), handlers, variables, sys.excepthook

class Touch(luigi.Task):
    name = luigi.Parameter()
    def output(self):
        return luigi.LocalTarget(self.name)
    def run(self):
        Path(self.name).write_text(str(os.getpid()))

class Copy(Touch):
    def requires(self):
        from tests.pool.gated import Toy
        return Toy(workdir=Path("runs"))
    def run(self):
        yield Touch("yielded")
        Path(self.name).write_text(Path(self.input().path, "scores.txt").read_text())

class Fails(Touch):
    priority = 9
    def run(self):
        raise ValueError

class Hangs(Touch):
    worker_timeout = 1
    def run(self):
        time.sleep(3600)

class All(luigi.WrapperTask):
    def requires(self):
        return Fails("failed"), Hangs("hung"), Copy("copy"), Touch("sibling")
"""
SCORES = "last(a(first()) b(first()))\n"


def python(lab, script, **variables):
    return lab.start(sys.executable, "-c", TASKS + script, **variables)


def default_port(port):
    """A line that moves Luigi's default address to a port of the test's own."""
    return f"luigi.interface.core.scheduler_port._default = {port}\n"


def test_importing_the_indexer_leaves_luigi_as_it_was(lab):
    script = """
def state():
    return settings(), luigi.task_register.Register.task_names(), dict(vars(luigi.interface))
before = state()
from pipeline import Indexer
assert state() == before
"""
    python(lab, script).succeeds()


def test_a_goal_is_planned_afresh_and_leaves_the_settings_as_they_were(lab):
    script = """
before = settings()
from tests.pool.gated import Toy
assert settings() == before
assert luigi.build([Toy()]) and Toy().complete()
Path("inputs/c").touch()
assert not Toy().complete()
assert luigi.build([Toy()], detailed_summary=True).status == luigi.LuigiStatusCode.SUCCESS
assert not luigi.build([Toy(inputs="luigi.cfg")])
assert luigi.build([Toy()], scheduler_url=os.environ["URL"])
assert settings() == before
assert luigi.build([Touch("own")], local_scheduler=True)
assert Path("own").read_text() == str(os.getpid())
"""
    process = python(lab, script, URL=lab.scheduler().url).succeeds()
    assert "c(first())" in process.out
    assert process.err.count("Luigi Execution Summary") == 2


@pytest.mark.parametrize("workers", [1, 2])
def test_beside_a_goal_their_tasks_time_out_and_fail_alone(lab, workers):
    script = f"""
from pipeline import FullRun
assert not luigi.build([All()], local_scheduler=True, workers={workers})
"""
    process = python(lab, script).succeeds()
    assert "timed out after 1 seconds" in process.err
    assert f"up to {workers} at a time" in process.err
    assert (lab.folder / "copy").read_text() == SCORES
    assert (lab.folder / "sibling").exists()


def test_a_failing_goal_is_one_failed_task_with_their_exit_code(lab):
    (lab.folder / "mine.py").write_text(TASKS + "from pipeline import FullRun")
    (lab.folder / "luigi.cfg").write_text("[retcode]\ntask_failed = 7\n")
    command = sys.executable, "-m", "luigi", "--module", "mine", "All", "--local-scheduler"
    process = lab.start(*command, FAULT="input")
    assert process.wait() == 7
    assert "meshline: b.txt is unusable; mend it." in process.err
    assert (lab.folder / "sibling").exists()
    assert not (lab.folder / "copy").exists()


def test_with_no_scheduler_only_a_graph_with_a_goal_runs_locally(lab):
    lab.configure(attempts=1, wait=0)
    script = """
from pipeline import FullRun
assert luigi.build([Copy("copy")]) and luigi.build([Copy("copy")])
try:
    luigi.build([Touch("alone")])
except luigi.RPCError:
    print("refused")
"""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        process = python(lab, default_port(closed.getsockname()[1]) + script).succeeds()
    assert process.out == SCORES + "refused\n"
    assert (lab.folder / "copy").read_text() == SCORES


def test_their_scheduler_at_the_default_address_is_used(lab):
    scheduler = lab.scheduler()
    script = "from pipeline import FullRun\nassert luigi.build([Copy('copy')])"
    python(lab, default_port(scheduler.port) + script).succeeds()
    done = {task["name"] for task in scheduler.api.task_list("DONE").values()}
    assert done == {"Copy", "Touch", "Toy"}


def test_sigterm_during_a_goal_ends_their_worker_too(lab):
    script = "luigi.build([Copy('copy')], local_scheduler=True)"
    process = python(lab, script, HOLD="first")
    (child,) = lab.held(process)
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    wait_for(lambda: is_gone(child))
