"""Annif, PECOS and Omikuji on the same citations as meshline.

Each is installed in an environment of its own. Finished steps are kept, so an interrupted run
resumes and the tables can be made again without training.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.data import prepared
from benchmarks.peers.accuracy import accuracy_report
from benchmarks.peers.export import export
from benchmarks.peers.speed import speed_report
from benchmarks.peers.steps import Steps, add_work_option, installed
from benchmarks.peers.train import run_annif, run_tree
from tasks.base.errors import MeshlineError
from tasks.corpus.sample import sample_file
from tasks.io.files import file_digest

INSTALLABLE = ("pecos", "omikuji", "annif")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    add = parser.add_argument
    add("job", nargs="?", choices=("accuracy", "speed"), default="accuracy", help="the tables")
    add("--corpus", type=Path, help="a corpus file; the default is the sample")
    add("--run", type=Path, help="the work folder of a meshline run on that corpus")
    add_work_option(parser)
    add("--peers", nargs="*", choices=INSTALLABLE, default=INSTALLABLE, help="train only these")
    add("--quick", type=Path, help="speed: the work folder of a quick run, to compare as well")
    add("--file", type=Path, help="speed: citations to index; the default is pubmed21n1298")
    add("--slice", type=int, default=600, help="speed: how many of them Annif indexes")
    add("--seconds", type=float, default=60, help="speed: how long the concurrent clients ask")
    return parser


def _trained(options: argparse.Namespace) -> Steps:
    corpus = options.corpus
    name = f"{corpus.name.partition('.')[0]}-{file_digest(corpus)[:8]}" if corpus else "sample"
    steps = Steps(options.work.resolve() / name)
    steps.once("export", lambda: export(prepared(corpus and str(corpus)).open(), steps.folder))
    for peer in options.peers:
        if peer == "annif":
            run_annif(steps, installed(options.work, peer))
        else:
            run_tree(steps, installed(options.work, peer), peer)
    return steps


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(argv)
    if options.corpus and not options.corpus.is_file():
        parser.error(f"--corpus {options.corpus} is not a file")
    for run in filter(None, (options.run, options.quick)):
        if not (run / "latest" / "metrics.json").exists():
            parser.error(f"{run} has no latest/metrics.json; give a finished run")
    if options.job == "speed" and not options.run:
        parser.error("speed needs --run, whose model it times")
    try:
        steps = _trained(options)
        if options.job == "accuracy":
            print(accuracy_report(steps, options.run))
            return
        annif = installed(options.work, "annif") / "annif"
        file = options.file or sample_file("pubmed21n1298.xml.gz")
        sizes = options.slice, options.seconds
        for table in speed_report(steps, annif, options.run.resolve(), options.quick, file, *sizes):
            print(table, end="\n\n", flush=True)
    except MeshlineError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
