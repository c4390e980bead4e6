"""A training sweep of Labeled LDA on one core, against tomotopy on the same tokens and priors."""

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.data import prepared
from benchmarks.markdown import markdown_table
from benchmarks.peers.steps import add_work_option, installed, peer_variables, worker
from benchmarks.peers.workers.exchange import write_lines
from benchmarks.timing import timed
from tasks.base.arrays import SparseRows
from tasks.members.llda.labelled import Corpus
from tasks.members.llda.settings import LldaSettings
from tasks.members.llda.train import arrange, random_state, sweep_in_parts, topics_of

OUR_SWEEPS = 20


def time_ours(corpus: Corpus, topics: int) -> float:
    state = random_state(corpus, topics, 0)
    # The first sweep compiles.
    sweep_in_parts(corpus, state, 1, 0)
    seconds = timed(lambda: [sweep_in_parts(corpus, state, 1, n + 1) for n in range(OUR_SWEEPS)])
    return seconds.cpu / OUR_SWEEPS


def time_tomotopy(
    programs: Path, features: SparseRows, labels: SparseRows, corpus: Corpus, sweeps: int
) -> float:
    documents = [
        {
            "words": features.row(row)[0].astype(np.str_).tolist(),
            "labels": labels.row(row)[0].astype(np.str_).tolist(),
        }
        for row in np.flatnonzero(np.diff(features.offsets)).tolist()
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.jsonl")
        write_lines(path, [{"alpha": corpus.alpha, "beta": corpus.beta}, *documents])
        command = [*worker(programs, "tomotopy"), path, str(sweeps)]
        return float(subprocess.check_output(command, env=peer_variables()))


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a corpus file; the default is the sample")
    parser.add_argument("--sweeps", type=int, default=2, help="how many of tomotopy's to time")
    add_work_option(parser)
    options = parser.parse_args(argv)
    data = prepared(options.corpus).open()
    features, (_, labels) = data.features("train"), topics_of(data.gold("train"))
    corpus, programs = (
        arrange(features, labels, LldaSettings()),
        installed(options.work, "tomotopy"),
    )
    theirs = time_tomotopy(programs, features, labels, corpus, options.sweeps)
    sides = {"tomotopy": theirs, "meshline": time_ours(corpus, labels.width)}
    rows = [[name, f"{seconds:.3f}", f"{theirs / seconds:.0f}×"] for name, seconds in sides.items()]
    title = f"One sweep of {len(corpus.citations):,} tokens, {labels.width:,} topics"
    print(markdown_table([title, "CPU seconds", "Speed"], rows))


if __name__ == "__main__":
    main()
