"""Where kernels are cached, for an unprivileged user whose install is read-only."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tasks.kernels import cache

USER = os.geteuid() or 65534
PRIVATE = f"meshline-kernels-{USER}"
MODULE = """
from tasks.kernels.compiled import kernel

@kernel
def double(value):
    return 2 * value
"""
# The libraries load while it is still root, since their folders may be closed to other users.
SCRIPT = f"""
import os, sys, numba, tasks.kernels.compiled
numba.njit(lambda: 0)()
os.setuid({USER})
sys.path.insert(0, sys.argv[1])
from installed import double
print(double(21), len(double.stats.cache_hits), repr(numba.config.CACHE_DIR))
"""


@pytest.fixture
def root(monkeypatch):
    """Holds a read-only ``install`` and ``home``, and a ``tmp`` that is open to all."""
    folder = Path(tempfile.mkdtemp(dir="/tmp")).resolve()
    folder.chmod(0o755)
    for name in ("install", "home", "tmp"):
        (folder / name).mkdir()
    (folder / "install" / "installed.py").write_text(MODULE)
    for name, mode in {"install": 0o555, "home": 0o555, "tmp": 0o1777}.items():
        (folder / name).chmod(mode)
    monkeypatch.setenv("HOME", str(folder / "home"))
    monkeypatch.setenv("TMPDIR", str(folder / "tmp"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    yield folder
    for part in folder.iterdir():
        part.chmod(0o755)
    shutil.rmtree(folder)


def run(root):
    command, checkout = [sys.executable, "-c", SCRIPT, root / "install"], Path(__file__).parents[2]
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=checkout)


def test_a_read_only_install_and_home_cache_in_a_private_temporary_folder(root):
    assert [run(root).stdout for _ in range(2)] == ["42 0 ''\n", "42 1 ''\n"]
    assert (root / "tmp" / PRIVATE).stat().st_mode & 0o777 == 0o700
    (root / "tmp" / PRIVATE).chmod(0o777)
    opened = run(root)
    assert opened.stdout == "42 0 ''\n"
    assert opened.stderr.count("set NUMBA_CACHE_DIR") == 1


@pytest.fixture
def choose(root, monkeypatch):
    """Chooses as this user. Files stand for the read-only folders, which root could write."""
    (root / "file").touch()
    monkeypatch.setenv("HOME", str(root / "file"))
    monkeypatch.setattr(cache, "_private_folder", cache._private_folder.__wrapped__)
    return lambda source=root / "file": cache.cache_folder.__wrapped__(source)


def test_the_named_folder_comes_first_then_the_source_then_the_home(root, choose, monkeypatch):
    (root / "own").mkdir(0o700)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(root / "named"))
    assert choose(root / "own") == str(root / "named")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(root / "file" / "named"))
    assert choose(root / "own") == ""
    monkeypatch.setenv("HOME", str(root / "own"))
    assert choose() == str(root / "own" / ".cache" / "numba" / "meshline")


def test_a_home_that_others_can_write_is_passed_over(root, choose, monkeypatch):
    (root / "home").chmod(0o777)
    monkeypatch.setenv("HOME", str(root / "home"))
    assert Path(choose()).parent == root / "tmp"


@pytest.mark.parametrize("fault", ["link", "group", "owner", "parent's owner", "not sticky"])
def test_a_folder_that_another_user_could_fill_is_not_used(root, choose, fault):
    folder = Path(choose())
    if "owner" in fault and os.geteuid():
        pytest.skip("only root can give a folder away")
    if fault == "link":
        folder.symlink_to(folder.rename(root / "elsewhere"))
    elif fault == "group":
        folder.chmod(0o770)
    elif fault == "not sticky":
        folder.parent.chmod(0o777)
    else:
        os.chown(folder if fault == "owner" else folder.parent, USER, -1)
    assert choose() is None
