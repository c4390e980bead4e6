"""CPU time of each command from a cold process, on one citation and on many.

The citations of FILE need headings, and are repeated to make the many.
"""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from benchmarks.markdown import markdown_table
from benchmarks.readers import repeated_citations
from benchmarks.timing import timed
from tasks.base.citation import citation_table

# In the order in which they run. The last two read what ``predict`` wrote, and also run the model.
_COMMANDS = {
    "convert": "convert {file} -o converted.jsonl",
    "predict": "predict {file} -m {model} -o predicted.jsonl",
    "evaluate": "evaluate {file} -m {model}",
    "learn": "learn {file} -m {model} -o taught",
    "evaluate --predictions": "evaluate {file} -m {model} --predictions predicted.jsonl",
    "headings": "headings predicted.jsonl -m {model}",
}


def _seconds(name: str, model: Path, folder: Path) -> float:
    places = {"file": "citations.parquet", "model": model}
    arguments = [word.format(**places) for word in _COMMANDS[name].split()]
    command = [sys.executable, "-m", "pipeline.cli", *arguments, "--quiet"]
    return timed(
        partial(subprocess.run, command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    ).cpu


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="citations in any format")
    parser.add_argument("--model", type=Path, default=Path("runs"), help="(%(default)s)")
    parser.add_argument("--count", type=int, default=100_000, help="of the many (%(default)s)")
    options = parser.parse_args(argv)
    citations, times = repeated_citations(options.file, options.count), []
    for some in citations[:1], citations:
        with TemporaryDirectory() as folder:
            pq.write_table(citation_table(some), Path(folder, "citations.parquet"))
            times.append(
                [_seconds(name, options.model.resolve(), Path(folder)) for name in _COMMANDS]
            )
    rows = [
        [f"`{name}`", f"{one:.1f}", f"{many:.1f}", f"{1000 * (many - one) / len(citations):.2f}"]
        for name, one, many in zip(_COMMANDS, *times, strict=True)
    ]
    print(markdown_table(["CPU", "One, s", f"{len(citations):,}, s", "Each further one, ms"], rows))


if __name__ == "__main__":
    main()
