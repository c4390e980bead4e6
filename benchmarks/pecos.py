"""Every heading's exact SVM against PECOS XR-Linear's tree, on one core and the same features.

Neither side's time includes imports, compilation or files. They take turns, and the best counts.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.data import prepared
from benchmarks.markdown import markdown_table
from benchmarks.peers.export import write_labels, write_matrix
from benchmarks.peers.steps import add_work_option, installed, peer_variables, worker
from benchmarks.timing import timed
from tasks.members.linear.settings import SvmSettings
from tasks.members.linear.shard import join
from tasks.members.linear.train import train_shard


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a corpus file; the default is the sample")
    parser.add_argument("--repeats", type=int, default=3, help="turns for each side")
    add_work_option(parser)
    options = parser.parse_args(argv)
    data, settings = prepared(options.corpus).open(), SvmSettings()
    features, gold = data.features("train"), data.gold("train")

    def ours(shards: int = 1) -> None:
        join([train_shard(features, gold, settings, (0, shards))])

    # A small shard compiles the kernels.
    ours(shards=1000)
    command = [*worker(installed(options.work, "pecos"), "pecos"), "time"]
    with tempfile.TemporaryDirectory() as folder:
        write_matrix(features.to_scipy(), Path(folder, "train.npz"))
        write_labels(data, Path(folder))
        turns = [
            (
                float(subprocess.check_output(command, cwd=folder, env=peer_variables())),
                timed(ours).cpu,
            )
            for _ in range(options.repeats)
        ]
    theirs, own = map(min, zip(*turns, strict=True))
    sides = {"PECOS XR-Linear": theirs, "meshline": own}
    rows = [[name, f"{seconds:.1f}", f"{theirs / seconds:.2f}×"] for name, seconds in sides.items()]
    print(markdown_table(["Training all headings", "CPU seconds", "Speed"], rows))


if __name__ == "__main__":
    main()
