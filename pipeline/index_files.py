"""The stages that index citation files with a saved model, and keep a table of the current state.

Each file is indexed once, whatever later files do to its citations. The last stage then leaves
out the rows that later records revise or delete, so a new file costs no other file's indexing.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.indexer import Indexer
from pipeline.models import ModelName, model_title, open_model
from pipeline.output.parquet import suggestion_table
from pipeline.suggestion import Suggestion
from tasks.base.citation import Citation
from tasks.base.errors import ModelError
from tasks.base.task import Stage, setting, upstream
from tasks.corpus.duplicates import DELETION, Mask, standing_records
from tasks.corpus.listing import input_files
from tasks.corpus.parsed import KEYS, PROBLEMS, RECORDS, pmid_keys
from tasks.corpus.task import ReadFile
from tasks.io.files import file_digest, link_file, read_json, write_json
from tasks.model.choice import Cutoff
from tasks.model.folder import MANIFEST
from tasks.model.model import Model
from tasks.runtime.progress import report, track
from tasks.runtime.shared_listings import agreed
from tasks.runtime.terminal import counted
from tasks.runtime.threads import Threads

_COLUMNS = ["id", "title", "abstract", "journal", "year", "doi", "id_is_local"]
_PART, _PMIDS, _VERSIONS = "headings.parquet", "pmids.npy", "versions.npy"
# Above the largest of NLM's files, so that each of those is one task.
_SHARD_BYTES = 128 << 20
_ROW_GROUP = 32_768
_MOST_THREADS = 8


class Request(NamedTuple):
    """Everything but the citations that decides the rows."""

    model_digest: str
    mesh_year: int | None
    system: str
    limit: int | None
    threshold: float | None
    record_parts: tuple[str, ...]

    def table(self, suggestions: list[Suggestion]) -> pa.Table:
        """The columns of ``meshline predict``'s Parquet, and those that the state needs."""
        table, count = suggestion_table(suggestions, self.record_parts), len(suggestions)
        added = {
            "pmid": pa.array([one.citation.pmid for one in suggestions], pa.string()),
            "unreadable": pa.array([one.unreadable for one in suggestions], pa.bool_()),
            "model": pa.repeat(self.model_digest, count),
            "system": pa.repeat(self.system, count),
            "mesh_year": pa.repeat(pa.scalar(self.mesh_year, pa.int32()), count),
        }
        return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | added)


class IndexShard(Stage):
    """A row for each record in one part of a file, and the PMID and version of each entry."""

    source: ReadFile = upstream()
    model: Path = setting(fingerprinted=False)
    request: Request = setting()
    shard: tuple[int, int] = setting()

    modules = ("tasks.text.features",)
    version = 2

    @property
    def label(self) -> str:
        index, count = self.shard
        part = f"-{index + 1}-of-{count}" if count > 1 else ""
        return f"index{self.source.label.removeprefix('read')}{part}"

    def build(self, folder: Path) -> None:
        indexer, (digest, _, system, limit, threshold, _) = Indexer.load(self.model), self.request
        if _digest(indexer.model) != digest:
            raise ModelError(f"{self.model} changed during the run; run the same command again.")
        keys, (index, count) = np.load(self.source.folder / KEYS), self.shard
        start, stop = (len(keys) * bound // count for bound in (index, index + 1))
        np.save(folder / _PMIDS, pmid_keys(keys[start:stop]))
        np.save(folder / _VERSIONS, keys["version"][start:stop])
        if index == 0:
            link_file(self.source.folder / PROBLEMS, folder / PROBLEMS)
        citations = self._citations(keys["version"] != DELETION, start, stop)
        found = indexer.stream(citations, system=system, limit=limit, threshold=threshold)
        with _writer(folder / _PART, self.request.table([]).schema) as writer:
            while group := list(islice(found, _ROW_GROUP)):
                writer.write_table(self.request.table(group))

    def _citations(self, wanted: Mask, start: int, stop: int) -> Iterator[Citation]:
        """The ``wanted`` records among the file's rows ``start`` to ``stop``."""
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
    """The shards' rows that still stand, in a folder of Parquet files that is one table."""

    workdir: Path = setting(fingerprinted=False)
    shards: tuple[IndexShard, ...] = upstream()
    names: tuple[str, ...] = setting()
    request: Request = setting()
    empty_files: tuple[str, ...] = setting()
    model_title: str = setting(fingerprinted=False)

    label = "indexed"
    version = 2

    def build(self, folder: Path) -> None:
        (headings := folder / "headings").mkdir()
        kept = _current_rows([shard.folder for shard in self.shards])

        def copy(number: int) -> int:
            part = self.shards[number].folder / _PART
            return _copy_rows(part, kept[number], headings / self.names[number])

        numbers = range(len(kept))
        counts = Threads(_MOST_THREADS).map(copy, numbers)
        unreadable = sum(next(counts) for _ in track(numbers))
        if not kept:
            pq.write_table(self.request.table([]), headings / "empty.parquet")
        lines = self._summary(kept, unreadable, folder)
        (folder / "summary.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")

    def _summary(self, kept: list[Mask], unreadable: int, folder: Path) -> Iterator[str]:
        """The lines for the user. Records that could not be parsed are listed in ``folder``."""
        found = [read_json(one.folder / PROBLEMS) for one in self.shards if one.shard[0] == 0]
        current = sum(int(rows.sum()) for rows in kept)
        files = len(found) + len(self.empty_files)
        yield f"Indexed {counted(current, 'citation')}. Files read: {files:,}."
        yield f"Used {self.model_title}."
        if dropped := sum(map(len, kept)) - current:
            yield f"Records that a later one revised or deleted, and so left out: {dropped:,}."
        if unreadable:
            yield f"Citations whose text the model cannot read, given no headings: {unreadable:,}."
        if self.empty_files:
            yield f"Files of 0 bytes: {len(self.empty_files):,}, such as {self.empty_files[0]}."
        if problems := [each for each in found if each["count"]]:
            write_json(folder / PROBLEMS, problems)
            count, first = sum(each["count"] for each in problems), problems[0]["examples"][0]
            yield f"Unreadable records: {count:,}, see {PROBLEMS}. The first is {first}."


def _current_rows(shards: list[Path]) -> list[Mask]:
    """For each shard's folder, which of its rows no revision or deletion has replaced."""
    if not shards:
        return []
    versions = [np.load(shard / _VERSIONS) for shard in shards]
    pmids = np.concatenate([np.load(shard / _PMIDS) for shard in shards])
    standing, _ = standing_records(pmids, np.concatenate(versions))
    parts = np.split(standing, np.cumsum([len(own) for own in versions])[:-1])
    return [part[own != DELETION] for part, own in zip(parts, versions, strict=True)]


def _copy_rows(source: Path, keep: Mask, target: Path) -> int:
    """Give ``target`` the rows to keep. Returns how many of them the model could not read."""
    with pq.ParquetFile(source) as rows:
        if keep.all():
            link_file(source, target)
        else:
            with _writer(target, rows.schema_arrow) as writer:
                start = 0
                for batch in rows.iter_batches(_ROW_GROUP, use_threads=False):
                    writer.write_batch(batch.filter(keep[start : start + len(batch)]))
                    start += len(batch)
        return int(rows.read(["unreadable"])[0].to_numpy()[keep].sum())


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, schema, compression="zstd")


def plan_indexing(
    name: ModelName, corpus: str, system: str | None, cutoff: Cutoff, workdir: Path
) -> Stage:
    model = Model.open(agreed("model", lambda: str(open_model(name, workdir).folder)))
    request = Request(
        _digest(model),
        model.mesh_year,
        model.system(system),
        cutoff.limit,
        cutoff.threshold,
        model.record_parts,
    )
    files = input_files(corpus, workdir)
    sizes = agreed("sizes", lambda: [file.path.stat().st_size for file in files])
    shards, names = [], []
    seen: Counter[str] = Counter()
    for file, size in zip(files, sizes, strict=True):
        source = ReadFile(workdir=workdir, file=file, digest=file.digest)
        # Parquet's readers skip names that start with either of these.
        stem = file.name.lstrip("._")
        seen[stem] += 1
        stem += f"~{seen[stem]}" if seen[stem] > 1 else ""
        count = math.ceil(size / _SHARD_BYTES)
        for index in range(count):
            shards.append(
                IndexShard(source=source, model=model.folder, request=request, shard=(index, count))
            )
            names.append(f"{stem}.{index:04d}.parquet" if count > 1 else f"{stem}.parquet")
    empty = tuple(file.name for file, size in zip(files, sizes, strict=True) if not size)
    return GatherIndexed(
        workdir=workdir,
        shards=tuple(shards),
        names=tuple(names),
        request=request,
        empty_files=empty,
        model_title=model_title(model),
    )


def _digest(model: Model) -> str:
    return file_digest(model.folder / MANIFEST)
