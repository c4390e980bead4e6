import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("tasks.members.cnn.member, tasks.members.cnn_multi.member", {"torch", "sklearn"}),
        ("benchmarks.gpu, tests.cnn.test_multi, tests.cnn.test_epochs", {"luigi", "gensim"}),
    ],
)
def test_prediction_needs_no_torch_and_the_gpu_script_no_luigi(modules, unwanted):
    command = [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"]
    loaded = subprocess.check_output(command, text=True, cwd=Path(__file__).parents[2]).split()
    assert "numba" in loaded
    assert not unwanted & set(loaded)
