"""Reading a baseline file on one core: ``meshline convert`` against pubmed_parser.

Our time is the whole command's, start-up and output included. The peer's is its parsing alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.markdown import markdown_table
from benchmarks.timing import timed
from tasks.corpus.sample import cache_folder, sample_file

_PEER_PACKAGES = ("pubmed-parser==0.5.1", "lxml", "unidecode", "six")
_PEER_PROGRAM = """
import sys, time, pubmed_parser
started = time.process_time()
count = sum(1 for _ in pubmed_parser.parse_medline_xml(sys.argv[1]))
print(count, time.process_time() - started)
"""


def install_peer() -> Path:
    """Into a folder of its own, since its wheel also brings ``data``, ``docs`` and ``tests``."""
    folder = cache_folder() / "pubmed-parser"
    if not (folder / "pubmed_parser").is_dir():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--no-deps", f"--target={folder}", *_PEER_PACKAGES], check=True)
    return folder


def time_peer(path: Path, peer: Path) -> tuple[int, float]:
    command = [sys.executable, "-c", _PEER_PROGRAM, str(path)]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(peer)})
    count, seconds = printed.split()
    return int(count), float(seconds)


def time_convert(path: Path) -> tuple[int, float]:
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, "-m", "pipeline.cli", "convert", str(path)]
        quietly = partial(subprocess.run, stdout=output, stderr=subprocess.DEVNULL, check=True)
        seconds = timed(partial(quietly, command)).cpu
        output.seek(0)
        return sum(1 for _ in output), seconds


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a PubMed XML file; the default is the sample")
    parser.add_argument("--repeats", type=int, default=3, help="each side's best run counts")
    arguments = parser.parse_args(argv)
    path, peer = arguments.corpus or sample_file(), install_peer()
    runs = [(time_peer(path, peer), time_convert(path)) for _ in range(arguments.repeats)]
    theirs, ours = (min(side) for side in zip(*runs, strict=True))
    rows = [
        [name, f"{count:,}", f"{seconds:.2f}", f"{theirs[1] / seconds:.1f}×"]
        for name, (count, seconds) in {"pubmed_parser": theirs, "`meshline convert`": ours}.items()
    ]
    print(markdown_table([f"Reading `{path.name}`", "Records", "CPU seconds", "Speed"], rows))


if __name__ == "__main__":
    main()
