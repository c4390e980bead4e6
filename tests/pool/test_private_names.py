"""The internals of Luigi and numba that the pool relies on, which an upgrade may remove."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import luigi
import luigi.server
from luigi.worker import TaskProcess

from pipeline.pool import entry, luigi_adapter
from tests.pool.lab import REPOSITORY


def private_names(path):
    """The attributes and methods in a file that start with one underscore."""
    nodes = list(ast.walk(ast.parse(Path(path).read_text())))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    members = [each for node in nodes if isinstance(node, ast.ClassDef) for each in node.body]
    names |= {each.name for each in members if isinstance(each, ast.FunctionDef)}
    targets = [each.targets[0] for each in members if isinstance(each, ast.Assign)]
    names |= {target.id for target in targets if isinstance(target, ast.Name)}
    return {name for name in names if name[0] == "_" and not name.endswith("__")}


def luigis_names():
    with luigi.worker.Worker(no_install_shutdown_handler=True) as worker:
        holders = luigi.interface, luigi.server, TaskProcess, luigi.RemoteScheduler(), worker
        return {name for holder in holders for name in dir(holder)}


def test_every_private_name_in_the_adapter_is_luigis():
    assert private_names(luigi_adapter.__file__) - luigis_names() == {"_pings"}


def test_no_other_module_uses_one():
    known = {*dir(luigi.Task()), *dir(luigi.Parameter()), *luigis_names()}
    files = [*REPOSITORY.glob("pipeline/pool/*.py"), *REPOSITORY.glob("tasks/**/task.py")]
    files.remove(Path(luigi_adapter.__file__))
    found = {(file.name, name) for file in files for name in private_names(file) & known}
    # These are attributes of the client's own.
    assert found == {("client.py", "_scheduler")}


def test_the_intercepted_function_has_the_parameters_of_its_replacement():
    original = luigi.interface._schedule_and_run
    original = getattr(original, "args", [original])[0]
    expected = list(inspect.signature(entry._run).parameters)[1:]
    assert list(inspect.signature(original).parameters) == expected


KERNEL = """
import numba, pathlib
from pipeline.pool.warmup import preload
preload([])
print(numba.njit(cache=True)(lambda: 7)(), len(list(pathlib.Path().rglob("kernel.*.lock"))))
"""


def test_compiling_is_locked_and_a_numba_that_names_no_cache_still_loads(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    variables = {"PYTHONPATH": str(REPOSITORY), "NUMBA_CACHE_DIR": "cache"}
    without = "import numba.core.dispatcher as d; del d.Dispatcher.stats; import kernel"
    printed = [
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=variables)
        for script in (without, "import kernel")
    ]
    assert printed == [b"7 0\n", b"7 1\n"]
