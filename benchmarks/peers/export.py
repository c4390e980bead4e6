"""A prepared corpus, written in the forms that the peers read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_matrix, save_npz
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.peers.workers.exchange import URI, read_lines, write_lines
from tasks.base.citation import SplitName
from tasks.base.lexicon import Lexicon
from tasks.mesh.vocabulary import Vocabulary
from tasks.text.dataset import Dataset

Item = TypeVar("Item")

HELD_OUT: tuple[SplitName, ...] = ("validation", "test")
MLLM_DOCUMENTS = 4000
"""Annif advises a few thousand: MLLM learns which matches to trust, not each heading."""


def export(data: Dataset, folder: Path) -> None:
    """Annif's documents and vocabulary, and tf-idf matrices for PECOS and Omikuji."""
    data.vocabulary.save(folder / "vocabulary.parquet")
    write_skos(data.vocabulary, folder / "mesh.ttl")
    for split in ("train", *HELD_OUT):
        citations = data.citations(split, "id", "title", "abstract", "mesh").to_pylist()
        documents = [
            {
                "document_id": citation["id"],
                "text": document_text(citation["title"], citation["abstract"]),
                "subjects": [{"uri": URI + ui} for ui in citation["mesh"]],
            }
            for citation in citations
        ]
        write_lines(folder / f"{split}.jsonl", documents)
        if split == "train":
            write_lines(folder / "mllm.jsonl", spread(documents, MLLM_DOCUMENTS))
    _write_matrices(data, folder)


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most ``count`` of them, evenly spaced."""
    return [items[int(place)] for place in np.linspace(0, len(items) - 1, min(count, len(items)))]


def document_text(title: str, abstract: str) -> str:
    return f"{title}\n{abstract}"


def write_skos(vocabulary: Vocabulary, path: Path) -> None:
    """With the entry terms and the hierarchy, both of which MLLM uses."""
    ids, parents = vocabulary.headings.entries, vocabulary.parents
    children = parents.transpose()
    with path.open("w", encoding="utf-8") as turtle:
        turtle.write("@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n")
        for column, ui in enumerate(ids):
            facts = [
                "a skos:Concept",
                f"skos:prefLabel {_literal(vocabulary.names[column])}",
                *(f"skos:altLabel {_literal(term)}" for term in vocabulary.terms[column]),
                *(f"skos:broader <{URI}{ids[other]}>" for other in parents.row(column)[0]),
                *(f"skos:narrower <{URI}{ids[other]}>" for other in children.row(column)[0]),
            ]
            turtle.write(f"<{URI}{ui}> {' ; '.join(facts)} .\n")


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) + "@en"


def _write_matrices(data: Dataset, folder: Path) -> None:
    vectoriser = TfidfVectorizer(
        ngram_range=(1, 2),
        min_df=5,
        max_df=0.5,
        stop_words="english",
        sublinear_tf=True,
        dtype=np.float32,
    )
    for split in ("train", *HELD_OUT):
        texts = (document["text"] for document in read_lines(folder / f"{split}.jsonl"))
        rows = vectoriser.fit_transform(texts) if split == "train" else vectoriser.transform(texts)
        write_matrix(rows, folder / f"{split}.npz")
    write_labels(data, folder)


def write_matrix(rows: Any, path: Path) -> None:
    save_npz(path, csr_matrix(rows).sorted_indices(), compressed=False)


def write_labels(data: Dataset, folder: Path) -> None:
    gold = data.gold("train")
    trained = np.flatnonzero(gold.column_counts())
    write_matrix(gold.to_scipy()[:, trained], folder / "labels.npz")
    Lexicon(data.headings.take(trained.tolist())).save(folder / "labels.txt")
