"""A synthetic corpus of any size, as PubMed XML. It is good only for measuring time and memory.

Each citation mixes two real ones and speaks one of many dialects, which are Zipf-distributed. A
dialect has its own spelling of rare words and its own rare headings, so words and headings keep
growing with the corpus as real ones do.
"""

from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from tasks.base.arrays import Array, gather_runs, offsets_of, owners
from tasks.text.dataset import Dataset

FILE_SIZE = 25_000
_DIALECTS = 26**2
_COMMON_WORDS = 4000
_COMMON_HEADINGS = 1500
_BORROWED = 0.35
_RECORD = (
    "<PubmedArticle><MedlineCitation><PMID>{}</PMID><Article><Journal><JournalIssue><PubDate>"
    "<Year>{}</Year></PubDate></JournalIssue><Title>{}</Title></Journal>"
    "<ArticleTitle>{}</ArticleTitle><Abstract><AbstractText>{}</AbstractText></Abstract></Article>"
    "<MeshHeadingList>{}</MeshHeadingList></MedlineCitation></PubmedArticle>\n"
)


def _joined(strings: pa.Array, offsets: Array, separator: str) -> list[str]:
    lists = pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), strings)
    return list(pc.binary_join(lists, separator).to_pylist())


def _is_rare(counts: Array, common: int) -> Array:
    return np.argsort(np.argsort(-counts, kind="stable")) >= common


class Mixed(NamedTuple):
    """Synthetic citations. ``offsets`` divides the last two among them."""

    sources: Array
    """The real training citation that each takes most from."""
    texts: list[str]
    """Each one's title, then its abstract."""
    offsets: Array
    real_headings: Array
    headings: Array
    """``real_headings`` in each citation's dialect."""


class Mixer:
    def __init__(self, real: Dataset) -> None:
        self.tokens, self.gold = real.tokens("train"), real.gold("train")
        self.journals = [
            escape(name or "") for name in real.citations("train", "journal")[0].to_pylist()
        ]
        self.rare_words = _is_rare(np.bincount(self.tokens.ids), _COMMON_WORDS)
        self.rare_headings = _is_rare(self.gold.column_counts(), _COMMON_HEADINGS)
        self.words = pa.array(self.tokens.words.entries)
        letters = [chr(ord("a") + letter) for letter in range(26)]
        self.endings = pa.array(["", *(f"q{a}{b}" for a in letters for b in letters)])
        self.headings = pa.array(
            f'<MeshHeading><DescriptorName UI="{ui}">{escape(name)}</DescriptorName></MeshHeading>'
            for ui, name in zip(real.headings.entries, real.vocabulary.names, strict=True)
        )

    def mix(self, draw: np.random.Generator, size: int) -> Mixed:
        first, second = draw.integers(len(self.tokens), size=(2, size))
        dialects = draw.zipf(1.5, size) % _DIALECTS

        def mixed(offsets: Array, values: Array, rare: Array) -> tuple[Array, Array, Array]:
            """The first's values, some replaced by the second's, and each one's dialect or 0."""
            packed, entries = gather_runs(offsets, first)
            rows = owners(packed)
            # Runs of three keep most word pairs real.
            borrowed = np.repeat(draw.random(len(rows) // 3 + 1) < _BORROWED, 3)[: len(rows)]
            other = (
                offsets[second[rows]]
                + (entries - offsets[first[rows]]) % np.diff(offsets)[second[rows]]
            )
            chosen = values[np.where(borrowed, other, entries)]
            return (
                packed,
                chosen,
                dialects[rows] * (rare[chosen] & ((chosen + dialects[rows]) % 3 == 0)),
            )

        offsets, words, spoken = mixed(self.tokens.offsets, self.tokens.ids, self.rare_words)
        spelled = pc.binary_join_element_wise(self.words.take(words), self.endings.take(spoken), "")
        titles = self.tokens.title_lengths[first]
        texts = _joined(
            spelled, offsets_of(np.stack([titles, np.diff(offsets) - titles], 1).ravel()), " "
        )
        offsets, columns, spoken = mixed(self.gold.offsets, self.gold.columns, self.rare_headings)
        return Mixed(first, texts, offsets, columns, (columns + 7919 * spoken) % len(self.headings))

    def file(self, number: int) -> bytes:
        first, texts, offsets, _, headings = self.mix(np.random.default_rng(number), FILE_SIZE)
        mesh = _joined(self.headings.take(headings), offsets, "")
        records = (
            _RECORD.format(
                number * FILE_SIZE + row + 1,
                1980 + number,
                self.journals[source],
                *texts[2 * row : 2 * row + 2],
                mesh[row],
            )
            for row, source in enumerate(first)
        )
        return f"<PubmedArticleSet>\n{''.join(records)}</PubmedArticleSet>\n".encode()


def write_synthetic(real: Dataset, citations: int, folder: Path) -> None:
    """Files that are already there are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    mixer = Mixer(real)
    for number in range(citations // FILE_SIZE):
        path, draft = folder / f"synthetic{number:04d}.xml.gz", folder / ".draft"
        if not path.exists():
            draft.write_bytes(igzip.compress(mixer.file(number), 1, mtime=0))
            draft.rename(path)
