"""What a model remembers of the citations that it learned from."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.arrays import Array, Flags
from tasks.base.batch import Tokens
from tasks.base.citation import CITATION_SCHEMA, Citation, pmids_of
from tasks.corpus.duplicates import NO_ID, id_key, text_key
from tasks.corpus.minhash import signatures
from tasks.corpus.near_copies import CopyIndex, read_signatures
from tasks.io.arrays import load_array, save_arrays
from tasks.runtime.progress import report
from tasks.text.tokens import tokenise_texts

_SHOWN = pa.schema(map(CITATION_SCHEMA.field, ("id", "title", "journal", "year", "mesh")))
_GROUP_SIZE, _FIRST_TITLES = 4096, 512


class TrainingCitations:
    """Titles, to show similar citations, and hashes, to notice scoring on training data."""

    def __init__(self, folder: Path) -> None:
        self._titles = pa.py_buffer((folder / "citations.parquet").read_bytes())
        self._metadata = pq.read_metadata(self._titles)
        self._hashes = {name: load_array(folder, name) for name in ("ids", "texts")}
        signed = (folder / "signatures.npy").exists()
        self._signatures = load_array(folder, "signatures") if signed else None

    def citations(self, rows: Iterable[int]) -> list[Citation]:
        """These rows of the training split, without their abstracts."""
        file = pq.ParquetFile(self._titles, metadata=self._metadata)
        places = [divmod(int(row), self._metadata.row_group(0).num_rows) for row in rows]
        groups = {group: file.read_row_group(group, use_threads=False) for group in dict(places)}
        return [Citation(**groups[group].slice(row, 1).to_pylist()[0]) for group, row in places]

    def first_titles(self) -> Tokens:
        """The words of a few hundred training titles."""
        titles = pq.ParquetFile(self._titles).read_row_group(0, ["title"])["title"][:_FIRST_TITLES]
        return tokenise_texts(titles.to_pylist(), [""] * len(titles))

    def headings(self) -> set[str]:
        """The ids of those that any training citation has."""
        groups = pq.ParquetFile(self._titles).iter_batches(columns=["mesh"], use_threads=False)
        return {ui for group in groups for ui in group["mesh"].flatten().unique().to_pylist()}

    def has_only(self, pmids: range) -> bool:
        """Whether every training and validation citation has one of these PMIDs."""
        return all(int(ui) in pmids for ui in self._hashes["ids"][[0, -1]])

    def seen(self, citations: pa.Table) -> Flags:
        """Which have the PMID, or nearly the words, of a citation that it learned from."""
        seen = np.zeros(len(citations), bool)
        for name, hashes in _hashes_of(citations).items():
            known = self._hashes[name]
            found = np.searchsorted(known, hashes, "right") > np.searchsorted(known, hashes)
            seen |= found & (hashes != NO_ID)
        if self._signatures is not None:
            seen |= self._copies.has_copy(signatures(citations))
        return seen

    @cached_property
    def _copies(self) -> CopyIndex:
        assert self._signatures is not None
        return CopyIndex(self._signatures)

    @staticmethod
    def write(corpus_folder: Path, folder: Path) -> None:
        """Validation citations count as seen, since the reranker and MULE are fitted on them."""
        folder.mkdir()
        train, validation = (
            pq.ParquetFile(corpus_folder / f"{split}.parquet") for split in ("train", "validation")
        )
        shown = train.read(_SHOWN.names).cast(_SHOWN)
        packing = {"compression": "zstd", "compression_level": 9, "write_statistics": False}
        pq.write_table(shown, folder / "citations.parquet", _GROUP_SIZE, **packing)
        parts: list[dict[str, Array]] = []
        total = train.metadata.num_rows + validation.metadata.num_rows
        for file in (train, validation):
            for rows in file.iter_batches(
                _GROUP_SIZE, columns=["id", "id_is_local", "title", "abstract"]
            ):
                report(len(parts) * _GROUP_SIZE / total, "hashing the training citations")
                parts.append(_hashes_of(rows))
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        save_arrays(folder, **{name: np.sort(hashes) for name, hashes in joined.items()})
        signed = [
            read_signatures(corpus_folder / f"{split}.parquet") for split in ("train", "validation")
        ]
        # A title alone is no near-copy of anything.
        save_arrays(folder, signatures=np.concatenate([s[s["abstract_words"] > 0] for s in signed]))

    def write_with(self, citations: pa.Table, folder: Path) -> None:
        """Itself, with these citations among the seen ones."""
        folder.mkdir()
        (folder / "citations.parquet").write_bytes(self._titles.to_pybytes())
        for name, hashes in _hashes_of(citations).items():
            save_arrays(folder, **{name: np.union1d(self._hashes[name], hashes)})
        signed = signatures(citations)
        if self._signatures is not None:
            signed = np.concatenate([self._signatures, signed])
        save_arrays(folder, signatures=signed)


def _hashes_of(citations: pa.Table | pa.RecordBatch) -> dict[str, Array]:
    titles, abstracts = (citations[name].to_pylist() for name in ("title", "abstract"))
    keys = {"ids": map(id_key, pmids_of(citations)), "texts": map(text_key, titles, abstracts)}
    return {name: np.fromiter(found, np.int64, len(titles)) for name, found in keys.items()}
