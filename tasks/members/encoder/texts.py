"""Citations as token ids or token vectors, and the files that keep a frozen encoder's vectors."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
import xxhash
from torch import Tensor

from tasks.base.arrays import Array
from tasks.io.arrays import load_mapped, save_mapped


class Text(NamedTuple):
    tokens: Array
    """An id, or a vector of int8, for each token."""
    title_length: int


def padded(texts: Sequence[Text], device: torch.device) -> tuple[Tensor, Tensor]:
    """The texts' tokens, with zeros after the shorter ones, and their lengths."""
    lengths, like = [len(text.tokens) for text in texts], texts[0].tokens
    tokens = np.zeros((len(texts), max(lengths), *like.shape[1:]), like.dtype)
    for row, text in zip(tokens, texts, strict=True):
        row[: len(text.tokens)] = text.tokens
    return torch.from_numpy(tokens).to(device), torch.tensor(lengths, device=device)


def titles_and_abstracts(citations: pa.Table) -> Iterator[tuple[str, str]]:
    for part in citations.select(["title", "abstract"]).to_batches(4096):
        yield from zip(*(column.fill_null("").to_pylist() for column in part.columns), strict=True)


def key_of(title: str, abstract: str) -> int:
    return xxhash.xxh3_64_intdigest(f"{len(title)} {title}{abstract}".encode())


def save_vectors(folder: Path, encoded: Iterable[tuple[int, Text]]) -> None:
    """Each text under its ``key_of``, written as it comes."""
    index = []
    with (folder / "vectors.int8").open("wb") as file:
        for key, text in encoded:
            index.append((key, file.tell(), *text.tokens.shape, text.title_length))
            file.write(text.tokens.tobytes())
    save_mapped(folder, index=np.array(index, np.uint64))


def load_vectors(folders: Iterable[Path]) -> dict[int, Text]:
    """The texts of all these folders by their keys, mapped from disk."""
    texts = {}
    for folder in folders:
        if index := load_mapped(folder, "index").tolist():
            stored = np.memmap(folder / "vectors.int8", np.int8, "r")
            for key, start, length, dimensions, title_length in index:
                vectors = np.ndarray((length, dimensions), np.int8, stored, start)
                texts[key] = Text(vectors, title_length)
    return texts
