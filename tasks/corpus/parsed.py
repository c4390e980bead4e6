"""One input file as a checkpoint: its records, and the numbers that choose among them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from tasks.base.citation import CITATION_SCHEMA, Citation, citation_table
from tasks.base.errors import InputError
from tasks.corpus.cleaning import cleaned
from tasks.corpus.duplicates import DELETION, NO_ID, Numbers, id_key, text_key
from tasks.corpus.entries import Deletion, ReadOptions, Record
from tasks.corpus.names import HeadingResolver, are_ids, is_resolved
from tasks.corpus.reading import readable_entries
from tasks.corpus.settings import INDEXING_METHODS
from tasks.io.files import write_json
from tasks.mesh.ids import concept_id, descriptor_id
from tasks.runtime.terminal import say

RECORDS, KEYS, PROBLEMS = "records.parquet", "keys.npy", "unreadable.json"
ROW_GROUP = 5_000
MAX_EXAMPLES = 20
_RECORDS_AT_ONCE = 250
_RECORDS_EXAMINED = 2_000

KEY_TYPE = np.dtype(
    [
        ("id", "i8"),
        ("is_pmid", "?"),
        ("text", "i8"),
        ("journal", "i8"),
        ("year", "i2"),
        ("version", "i2"),
        ("indexing", "i1"),
        ("has_title", "?"),
        ("has_abstract", "?"),
        ("other_abstract", "?"),
        ("has_headings", "?"),
        ("has_names", "?"),
    ]
)
Keys = NDArray[Any]
"""A row of ``KEY_TYPE`` for each record or deletion. A missing year or journal is 0."""

RECORD_SCHEMA = CITATION_SCHEMA.append(pa.field("names", pa.list_(pa.string())))


@lru_cache(maxsize=1 << 16)
def journal_key(journal: str | None) -> int:
    return text_key(journal, "") if journal else 0


def write_parsed(path: Path, folder: Path) -> None:
    """Headings stay as given, so that a new vocabulary does not mean parsing everything again."""
    problems: dict[str, Any] = {"count": 0, "examples": []}

    def note(problem: str) -> None:
        problems["count"] += 1
        problems["examples"] += [problem][: MAX_EXAMPLES - len(problems["examples"])]

    options = ReadOptions(
        on_notice=lambda notice: say(notice.replace(str(path), path.name)), parts=True
    )
    records = map(
        _as_record, readable_entries(path, None, note, None, options, stop_at_damage=True)
    )
    keys = []
    with pq.ParquetWriter(folder / RECORDS, RECORD_SCHEMA, compression="zstd") as writer:
        while group := list(_tables(islice(records, ROW_GROUP))):
            keys.append(np.concatenate([own for own, _ in group]))
            writer.write_table(pa.concat_tables(table for _, table in group).combine_chunks())
    if not keys and problems["count"]:
        raise InputError(f"{problems['examples'][0]}; no record can be read, so check the file.")
    np.save(folder / KEYS, np.concatenate([np.empty(0, KEY_TYPE), *keys]))
    # Reports get shared, so they name the file and not the user's folders.
    problems["examples"] = [line.replace(str(path), path.name) for line in problems["examples"]]
    write_json(folder / PROBLEMS, problems)


def _tables(records: Iterator[Record]) -> Iterator[tuple[Keys, pa.Table]]:
    """A few records at a time, since thousands of live lists keep the garbage collector busy."""
    while batch := list(islice(records, _RECORDS_AT_ONCE)):
        names = pa.array([record.names for record in batch], RECORD_SCHEMA.field("names").type)
        table = citation_table([record.citation for record in batch]).append_column("names", names)
        yield np.array([_key(record) for record in batch], KEY_TYPE), table


def names_substances(paths: Iterable[Path]) -> bool:
    """Whether substances are given by name, judged by the start of one file of each suffix."""
    for path in {"".join(path.suffixes[-2:]): path for path in paths}.values():
        with suppress(InputError):
            entries = readable_entries(path, None, lambda _: None, None, ReadOptions(parts=True))
            for entry in islice(entries, _RECORDS_EXAMINED):
                given = entry.citation.substances if isinstance(entry, Record) else None
                if not all(descriptor_id(one) or concept_id(one) for one in given or ()):
                    return True
    return False


def _as_record(entry: Record | Deletion) -> Record:
    if isinstance(entry, Deletion):
        return Record(Citation(id=entry.id), DELETION)
    citation = cleaned(entry.citation)
    return entry if citation is entry.citation else entry._replace(citation=citation)


def _key(record: Record) -> tuple[int, ...]:
    citation = record.citation
    return (
        id_key(citation.id),
        citation.pmid is not None,
        text_key(citation.title, citation.abstract),
        journal_key(citation.journal),
        citation.year or 0,
        record.version,
        INDEXING_METHODS.index(citation.indexing),
        bool(citation.title),
        bool(citation.abstract),
        record.other_abstract,
        bool(citation.mesh),
        not (are_ids(citation.mesh) if record.has_ids else is_resolved(citation)),
    )


def pmid_keys(keys: Keys) -> Numbers:
    """The ids by which records replace and delete one another."""
    return np.where(keys["is_pmid"], keys["id"], NO_ID)


def load_keys(folders: list[Path], resolver: HeadingResolver) -> tuple[Keys, list[int]]:
    """All files' keys end to end, and each file's count. Unknown names count as no headings."""
    counts = [len(np.load(folder / KEYS, mmap_mode="r")) for folder in folders]
    keys, start = np.empty(sum(counts), KEY_TYPE), 0
    for folder, count in zip(folders, counts, strict=True):
        own = keys[start : start + count]
        own[:] = np.load(folder / KEYS)
        if own["has_names"].any():
            own["has_headings"] = [bool(resolver.resolve(given)) for given in _headings(folder)]
        start += count
    return keys, counts


def _headings(folder: Path) -> Iterator[list[str]]:
    for batch in pq.ParquetFile(folder / RECORDS).iter_batches(ROW_GROUP, columns=["mesh"]):
        yield from batch["mesh"].to_pylist()
