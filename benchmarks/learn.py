"""What teaching a model gains on citations like the taught ones, and costs on other subjects.

Every citation of FILE that the model has not seen is used. A subject is a branch of the MeSH tree:
two thirds of its citations, up to --most, are taught, and the rest are scored. The other subjects
are the citations with no heading in that branch.
"""

import argparse
import random
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import markdown_table
from pipeline import Citation, Indexer
from tasks.base.counts import Counts
from tasks.corpus.reading import read_citations
from tasks.model.batching import in_batches
from tasks.model.choice import Cutoff
from tasks.model.model import Model

SUBJECTS = ("C01", "C04", "C05", "C14", "F03")


def micro_f(model: Model, citations: Sequence[Citation]) -> tuple[float, float]:
    """Of a taught model, before and after. A heading that its vocabulary lacks is a miss."""
    systems, counts = (model.untaught["default"], model.default), [[0, 0], [0, 0]]
    for _, table in in_batches(citations):
        batch, gold = model.batch(table), model.headings.matrix(table["mesh"])
        made = model.predict(batch)
        for system, sums in zip(systems, counts, strict=True):
            own = Counts.by_heading(Cutoff().apply(made[system], batch.readable).decisions, gold)
            sums[:] = sums[0] + own.hits.sum(), sums[1] + own.assigned.sum()
    wanted = sum(len(one.mesh) for one in citations)
    before, after = (2 * hits / (assigned + wanted) for hits, assigned in counts)
    return before, after


def trial(old: Indexer, taught: Sequence[Citation], *tests: Sequence[Citation]) -> list[str]:
    with TemporaryDirectory() as folder:
        start = time.process_time()
        model = old.learn(taught, Path(folder) / "model").model
        seconds, step = time.process_time() - start, model.history[-1]
        scores = [micro_f(model, citations) for citations in tests]
    return [
        f"{len(taught):,}",
        f"{seconds:.1f} s",
        f"{step['f_after'] - step['f_before']:+.3f}",
        *(f"{after - before:+.4f} from {before:.3f}" for before, after in scores),
    ]


def unseen(model: Model, path: Path) -> list[Citation]:
    """In a fixed random order, with their headings alone."""
    read = read_citations(path, resolver=model.resolver(), details=False)
    indexed = [
        Citation(one.title, one.abstract, one.id, one.journal, one.year, one.mesh)
        for one in read
        if one.mesh
    ]
    random.Random(0).shuffle(indexed)
    return [
        one
        for batch, table in in_batches(indexed)
        for one, seen in zip(batch, model.training.seen(table), strict=True)
        if not seen
    ]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--test", type=Path, help="teach all of FILE instead, and score on this")
    parser.add_argument("--subjects", nargs="+", default=SUBJECTS, help="tree numbers")
    parser.add_argument("--most", type=int, default=500, help="citations taught of a subject")
    parser.add_argument("--others", type=int, default=1500, help="citations on other subjects")
    options = parser.parse_args(argv)
    old = Indexer.load(options.model)
    citations, header = unseen(old.model, options.file), ["Taught", "CPU time", "Estimated gain"]
    if options.test:
        row = trial(old, citations, unseen(old.model, options.test))
        print(markdown_table([*header, "Gain"], [row]))
        return
    vocabulary, rows = old.model.vocabulary, []
    for subject in options.subjects:
        trees = zip(vocabulary.headings.entries, vocabulary.trees, strict=True)
        within = {ui for ui, own in trees if any(tree.startswith(subject) for tree in own)}
        own = [one for one in citations if not within.isdisjoint(one.mesh)]
        others = [one for one in citations if within.isdisjoint(one.mesh)][: options.others]
        size = min(len(own) * 2 // 3, options.most)
        name = vocabulary.names[vocabulary.tree_columns[subject]]
        rows.append([name, *trial(old, own[:size], own[size : 2 * size], others)])
    print(markdown_table(["Subject", *header, "Gain on it", "On other subjects"], rows))


if __name__ == "__main__":
    main()
