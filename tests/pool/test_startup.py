"""What the command and ``Indexer`` do to the process and the disk before any model is read."""

import sys

WATCHED = """
import os, sys

def watch(event, arguments):
    opened_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if opened_to_write or event in ("os.mkdir", "os.rename", "os.symlink", "os.utime"):
        print(event, arguments[0])

sys.addaudithook(watch)
finders = list(sys.meta_path)
from pipeline.cli.startup import tune_interpreter
tune_interpreter("predict")
assert sys.meta_path == finders
from pipeline import Indexer
import pipeline.cli.predict, tasks.runtime.machine
tasks.runtime.machine.usable_cores()
assert "luigi" not in sys.modules
"""


def test_starting_writes_nothing_and_hides_no_module(lab):
    assert lab.start(sys.executable, "-B", "-c", WATCHED).succeeds().out == ""
