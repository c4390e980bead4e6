"""The stages that index a folder of citation files with a saved model."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from pipeline.indexer import Indexer
from pipeline.output import write_suggestions
from tasks.base.citation import Citation
from tasks.base.errors import ModelError
from tasks.base.task import Stage, setting, upstream
from tasks.corpus.duplicates import DELETION
from tasks.corpus.listing import input_files
from tasks.corpus.parsed import KEYS, PROBLEMS, RECORDS
from tasks.corpus.task import ReadFile
from tasks.io.files import file_digest, link_file, read_json, write_json
from tasks.model.choice import Cutoff
from tasks.model.folder import MANIFEST
from tasks.model.model import Model
from tasks.runtime.progress import report
from tasks.runtime.shared_listings import agreed
from tasks.runtime.terminal import counted

_COLUMNS = ["id", "title", "abstract", "journal", "year"]
_PART = "headings.parquet"
# Above the largest of NLM's files, so that each of those is one task.
_SHARD_BYTES = 128 << 20


class Request(NamedTuple):
    """Everything but the citations that decides the headings."""

    model_digest: str
    system: str
    limit: int | None
    threshold: float | None


class IndexShard(Stage):
    source: ReadFile = upstream()
    model: Path = setting(fingerprinted=False)
    request: Request = setting()
    shard: tuple[int, int] = setting()

    modules = ("tasks.text.features",)

    @property
    def label(self) -> str:
        index, count = self.shard
        part = f"-{index + 1}-of-{count}" if count > 1 else ""
        return f"index{self.source.label.removeprefix('read')}{part}"

    def build(self, folder: Path) -> None:
        indexer, (digest, system, limit, threshold) = Indexer.load(self.model), self.request
        if _digest(indexer.model) != digest:
            raise ModelError(f"{self.model} changed during the run; run the same command again.")
        found = indexer.stream(self._citations(), system=system, limit=limit, threshold=threshold)
        with (folder / _PART).open("wb") as stream:
            write_suggestions(found, stream, "parquet")

    def _citations(self) -> Iterator[Citation]:
        """This shard's run of the file's records, deletions aside."""
        wanted = np.load(self.source.folder / KEYS)["version"] != DELETION
        index, count = self.shard
        start, stop = (len(wanted) * bound // count for bound in (index, index + 1))
        wanted[:start] = wanted[stop:] = False
        records, row = pq.ParquetFile(self.source.folder / RECORDS), 0
        for group in range(records.num_row_groups):
            keep = wanted[row : row + records.metadata.row_group(group).num_rows]
            if keep.any():
                report(max(0, row - start) / (stop - start))
                table = records.read_row_group(group, _COLUMNS)
                yield from (Citation(**fields) for fields in table.filter(keep).to_pylist())
            row += len(keep)


class GatherIndexed(Stage):
    """The Parquet files lie in a folder of their own, which readers take as one table."""

    sources: tuple[ReadFile, ...] = upstream()
    shards: tuple[IndexShard, ...] = upstream()
    names: tuple[str, ...] = setting()

    label = "indexed"

    def build(self, folder: Path) -> None:
        (folder / "headings").mkdir()
        citations = 0
        for name, shard in zip(self.names, self.shards, strict=True):
            link_file(shard.folder / _PART, folder / "headings" / name)
            citations += pq.read_metadata(shard.folder / _PART).num_rows
        lines = [f"Indexed {counted(citations, 'citation')}. Files read: {len(self.sources):,}."]
        found = (read_json(source.folder / PROBLEMS) for source in self.sources)
        if problems := [each for each in found if each["count"]]:
            write_json(folder / PROBLEMS, problems)
            count, first = sum(each["count"] for each in problems), problems[0]["examples"][0]
            lines.append(f"Unreadable records: {count:,}, see {PROBLEMS}. The first is {first}.")
        (folder / "summary.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def plan_indexing(
    model_path: Path, corpus: str, system: str | None, cutoff: Cutoff, workdir: Path
) -> Stage:
    model = Model.open(agreed("model", lambda: str(Model.open(model_path).folder)))
    request = Request(_digest(model), model.system(system), cutoff.limit, cutoff.threshold)
    files = input_files(corpus, workdir)
    sizes = agreed("sizes", lambda: [file.path.stat().st_size for file in files])
    sources = tuple(ReadFile(workdir=workdir, file=file, digest=file.digest) for file in files)
    shards, names = [], []
    seen: Counter[str] = Counter()
    for file, source, size in zip(files, sources, sizes, strict=True):
        # Parquet's readers pass over names that start with either of these.
        stem = file.name.lstrip("._")
        seen[stem] += 1
        stem += f"~{seen[stem]}" if seen[stem] > 1 else ""
        count = max(1, math.ceil(size / _SHARD_BYTES))
        for index in range(count):
            shards.append(
                IndexShard(source=source, model=model.folder, request=request, shard=(index, count))
            )
            names.append(f"{stem}.{index:04d}.parquet" if count > 1 else f"{stem}.parquet")
    return GatherIndexed(sources=sources, shards=tuple(shards), names=tuple(names))


def _digest(model: Model) -> str:
    return file_digest(model.folder / MANIFEST)
