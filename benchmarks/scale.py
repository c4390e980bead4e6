"""Time and memory at MEDLINE's scale, on a synthetic corpus made from a real one.

``text`` prepares 100,000 and 1,000,000 citations. ``members`` trains each member of the
``medline`` profile on 850,000 and predicts 2,000; it stops the slowest early and projects their
time. ``record`` trains the rest of the record on the real corpus repeated to that size.
``quick`` runs that profile on 300,000. Each stage has a process of its own, whose peak memory
includes the files that it maps.
"""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from benchmarks.data import WORKDIR, prepared, splits
from benchmarks.markdown import markdown_table
from benchmarks.synthetic import FILE_SIZE, write_synthetic
from benchmarks.trials import Trial, apart, finish, start
from pipeline.graph import Systems, plan_run
from pipeline.settings import load_settings
from tasks.base.task import Stage, lineage, setting, upstream
from tasks.corpus.sample import CONCEPTS
from tasks.corpus.settings import CorpusSettings
from tasks.io.files import link_file, link_tree
from tasks.members.linear.settings import SvmSettings
from tasks.members.linear.shard import Shard
from tasks.members.linear.task import JoinSvm, TrainSvmShard
from tasks.members.llda.settings import ChainSettings
from tasks.members.task import System, plan_member, plan_system
from tasks.record.task import IndexConcepts
from tasks.text.task import TrainWord2Vec

SMALL, QUICK, LARGE = 100_000, 300_000, 1_000_000
_PREDICTED = 2000
_ONE_SWEEP = ChainSettings(burn_in=0, lag=1, samples=1)


class CopyShard(Stage):
    """A shard's weights under other headings, which spares training them."""

    shard: TrainSvmShard = upstream()
    number: int = setting()

    label = "shard-copy"

    def build(self, folder: Path) -> None:
        headings = self.shard.sources.open().headings
        size = len(Shard.load(self.shard.folder, headings).columns)
        link_tree(self.shard.folder / "weights", folder / "weights")
        link_file(self.shard.folder / "biases.npy", folder / "biases.npy")
        columns = np.arange(size, dtype=np.int32) + self.number * size
        headings.save_columns(folder / "headings.txt", columns)


def joined_copies(shard: Any, settings: SvmSettings) -> System:
    """An SVM of the whole one's size. It has one shard fewer, as shards may differ by a heading."""
    copies = tuple(CopyShard(shard=shard, number=n) for n in range(shard.shard[1] - 1))
    joined = JoinSvm(system=shard.system, sources=shard.sources, settings=settings, shards=copies)
    return plan_system(joined, shard.sources)


class RepeatTraining(Stage):
    """A real corpus with its training split repeated to this size, as synthetic ones lack parts."""

    corpus: Stage = upstream()
    size: int = setting()

    label = "corpus-repeated"

    def build(self, folder: Path) -> None:
        for name in ("validation", "test", "unlabelled", "vocabulary"):
            link_file(self.corpus.folder / f"{name}.parquet", folder / f"{name}.parquet")
        train = pq.read_table(self.corpus.folder / "train.parquet")
        with pq.ParquetWriter(folder / "train.parquet", train.schema) as writer:
            for done in range(0, self.size, len(train)):
                writer.write_table(train.slice(0, self.size - done))


class Scale:
    def __init__(self, real: str | None, work: Path) -> None:
        self.real, self.work = real, work.absolute()

    def corpus(self, size: int) -> str:
        every, own = self.work / "synthetic", self.work / f"synthetic-{size}"
        if not own.exists():
            apart(lambda: write_synthetic(prepared(self.real).open(), size, every))
            own.mkdir()
            for path in sorted(every.glob("*.xml.gz"))[: size // FILE_SIZE]:
                link_file(path, own / path.name)
        return str(own)

    def systems(self, size: int, profile: str) -> Systems:
        """85% is training, as in the MULE paper. Validation is the slice to predict."""
        corpus = CorpusSettings(test_size=size * 15 // 100 - _PREDICTED, validation_size=_PREDICTED)
        settings = load_settings(profile).model_copy(update={"corpus": corpus, "shards": 1})
        # A work folder for each size, so that the larger does not reuse the smaller's reading.
        return Systems(settings, splits(self.corpus(size), corpus, self.work / f"runs-{size}"))

    def text(self) -> str:
        rows = []
        for size in (SMALL, LARGE):
            sources = self.systems(size, "default").sources
            finish(sources.features)
            trials = {stage.label: Trial.of(stage) for stage in lineage(sources.features)}
            del trials["vocabulary"]
            reading = [trial for label, trial in trials.items() if label.startswith("read")]
            seconds = [sum(trial.cpu_s for trial in reading)]
            seconds += [trials[label].cpu_s for label in ("corpus", "tokens", "features")]
            data = sources.open()
            counts = size, len(data.tokens("train").words), data.features("train").width
            rows.append(
                [
                    *(
                        f"{count:,}"
                        for count in (*counts, (data.gold("train").column_counts() > 0).sum())
                    ),
                    *(f"{1e6 * part / size:.0f}" for part in (*seconds, sum(seconds))),
                    f"{max(trial.peak_gb for trial in trials.values()):.1f}",
                    f"{sum(trial.disk_gb for trial in trials.values()):.1f}",
                ]
            )
        header = ["Citations", "Words", "Features", "Headings", "Reading, µs each", "Splitting"]
        return markdown_table([*header, "Tokens", "Tf-idf", "All", "Peak GB", "Disk GB"], rows)

    def members(self, seconds: float) -> str:
        systems = self.systems(LARGE, "medline")
        sources, s = systems.sources, systems.settings

        def replanned(name: str, **changes: Any) -> System:
            return plan_member(systems.request(name)._replace(**changes))

        trials = {"Features": finish(sources.features)}
        count = s.linear.shards
        shards = {name: systems[name].member.parts()[count // 2] for name in ("svm", "svm-tuned")}
        trials |= {f"`{name}`, one shard of {count}": finish(shards[name]) for name in shards}
        members = (
            joined_copies(shards["svm-tuned"], s.linear.tuned),
            *systems.each(("terms", "neighbours")),
        )
        trials["The count model"] = finish(replanned("metalabeler", needs=members[1:2]).member)
        # Any system can tell LLDA how many headings to assign.
        short = s.llda.model_copy(update={"training": _ONE_SWEEP})
        llda = replanned("llda", needs=members[2:], settings=short)
        reranker = replanned("reranker", needs=members)
        for system in (*members, llda, reranker):
            trials[f"`{system.name}`, training"] = finish(system.member)
            if system is not reranker:
                trials[f"`{system.name}`, predicting"] = finish(system.validation)
        trials["`svm-tuned`, joining"] = trials.pop("`svm-tuned`, training")
        trials["`llda`, one sweep and its average"] = trials.pop("`llda`, training")
        trials["`llda`, training"] = start(systems["llda"].member, seconds)
        trials["`cnn-rand`, one heading"] = start(systems["cnn-rand"].member.parts()[0], seconds)
        once = s.word2vec.model_copy(update={"epochs": 1})
        vectors = TrainWord2Vec(sources=sources.text_only, settings=once, seed=s.seed)
        trials["Word2Vec, one epoch"] = finish(vectors)
        multi = replanned("cnn-multi", word2vec=vectors).member
        trials["`cnn-multi`, training"] = start(multi, seconds)
        rows = ([name, *trial.cells()] for name, trial in trials.items())
        return markdown_table(["Stage", "CPU seconds", "Peak GB", "Disk GB"], rows)

    def record(self) -> str:
        settings, workdir = load_settings("medline"), self.work / "runs-record"
        real = splits(self.real, CorpusSettings(), workdir)
        index = IndexConcepts(workdir=workdir, file=CONCEPTS, digest=CONCEPTS.digest)
        # The record's cost does not depend on which system assigns the descriptors.
        cheap = settings.model_copy(update={"default_system": "concepts", "shards": 1})
        systems = Systems(cheap, RepeatTraining(corpus=real, size=LARGE * 85 // 100), index)
        record = systems.record
        stages = index, *record.trained.concepts.stages, *record.parts(), record
        rows = ([f"`{stage.label}`", *finish(stage).cells()] for stage in stages)
        return markdown_table(["Stage", "CPU seconds", "Peak GB", "Disk GB"], rows)

    def quick(self) -> str:
        corpus, workdir = self.corpus(QUICK), self.work / f"runs-{QUICK}"
        command = [sys.executable, "-m", "luigi", "--module", "pipeline", "FullRun"]
        options = ["--config", "quick", "--corpus", corpus, "--workdir", str(workdir)]
        subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
        stages = lineage(plan_run(load_settings("quick"), corpus, None, workdir))
        trials = {stage.label: Trial.of(stage) for stage in stages}
        costly = sorted(trials, key=lambda label: -trials[label].cpu_s)[:12]
        seconds, peaks, _, disks = zip(*trials.values(), strict=True)
        rows = [[f"`{label}`", *trials[label].cells()] for label in costly]
        rows.append(["All", *Trial(sum(seconds), max(peaks), False, sum(disks)).cells()])
        return markdown_table(["Stage", "CPU seconds", "Peak GB", "Disk GB"], rows)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("text", "members", "record", "quick"))
    parser.add_argument("--corpus", help="the real corpus to mix; the default is the sample")
    parser.add_argument("--work", type=Path, default=WORKDIR / "scale", help="needs about 30 GB")
    parser.add_argument("--seconds", type=float, default=20, help="for each projected stage")
    options = parser.parse_args(argv)
    scale = Scale(options.corpus, options.work)
    jobs = {
        "text": scale.text,
        "members": partial(scale.members, options.seconds),
        "record": scale.record,
        "quick": scale.quick,
    }
    print(jobs[options.job]())


if __name__ == "__main__":
    main()
