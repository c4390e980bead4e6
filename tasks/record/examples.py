"""The citations that each model learns from, within limits that bound its time and memory."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array, Flags
from tasks.base.batch import FIELDS, Batch
from tasks.base.citation import RECORD_PARTS, SplitName
from tasks.record.gold import known_in, part_of
from tasks.text.dataset import Dataset

LEAST_CITATIONS = 30
"""With fewer that have a part, in either split, the model goes without it."""
_BLOCK = 10_000
MOST_CITATIONS: dict[SplitName, int] = {"train": 100_000, "validation": _BLOCK}


def read_parts(data: Dataset, split: SplitName) -> pa.Table:
    """What the record's models may see of a split and must learn, without its text."""
    return data.citations(split, "mesh", *RECORD_PARTS)


def with_known(citations: pa.Table, *parts: str) -> Flags:
    """Whether any of these parts is known for each citation."""
    known: Flags = np.any([known_in(part_of(citations, part)) for part in parts], axis=0)
    return known


def has_part(citations: pa.Table, part: str) -> bool:
    """Whether enough citations have some of it to learn from."""
    sizes = part_of(citations, part).value_lengths().fill_null(0)
    return bool(np.count_nonzero(sizes) >= LEAST_CITATIONS)


def latest(known: Flags, split: SplitName) -> Array:
    """The last of the flagged rows, which are the newest, up to the split's limit."""
    return np.flatnonzero(known)[-MOST_CITATIONS[split] :]


def batches_of(data: Dataset, split: SplitName, rows: Array) -> Iterator[tuple[int, Batch]]:
    """These ascending rows of a split in batches, each with its first place among them."""
    tokens, features = data.tokens(split), data.features(split)
    # Abstracts would be most of the memory, and their tokens are all that is read.
    citations = data.citations(split, *(field for field in FIELDS if field != "abstract"))
    citations = citations.append_column("abstract", pa.nulls(len(citations), pa.string()))
    for start in range(0, len(rows), _BLOCK):
        own = rows[start : start + _BLOCK]
        yield (
            start,
            Batch(citations.take(own), tokens.take(own), partial(features.take, own)),
        )
