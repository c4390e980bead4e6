"""Time and peak memory of de-duplicating and splitting as many ids as MEDLINE has.

The ids are synthetic, and have no text: the rules see only these keys in a real run too.
"""

import argparse
import time
from collections.abc import Sequence

import numpy as np

from benchmarks.markdown import markdown_table
from tasks.corpus.duplicates import DELETION
from tasks.corpus.parsed import KEY_TYPE, Keys
from tasks.corpus.settings import CorpusSettings
from tasks.corpus.splits import choose_splits
from tasks.runtime.machine import peak_memory

_FILE_RECORDS = 30_000


def synthetic_keys(ids: int) -> Keys:
    """A baseline of distinct PMIDs, then a tenth as many revisions, new versions and deletions."""
    random = np.random.default_rng(0)
    keys = np.zeros(ids + ids // 10, KEY_TYPE)
    for start in range(0, len(keys), _FILE_RECORDS):
        file = keys[start : start + _FILE_RECORDS]
        rows = np.arange(start, start + len(file))
        pmids = np.where(rows < ids, rows, random.integers(ids, size=len(file))) + 1
        chance = random.random((4, len(file)))
        file["id"] = pmids
        # Multiplying scatters the texts as a hash would; one in a thousand repeats its neighbour.
        file["text"] = (pmids - (chance[0] < 0.001)) * 0x1E3779B97F4A7C15
        file["journal"] = random.integers(1, 30_000, len(file))
        file["year"] = 1960 + 65 * pmids // ids - random.geometric(0.6, len(file))
        file["version"] = np.select(
            [rows < ids, chance[1] < 0.02, chance[1] < 0.03], [1, DELETION, 2], 1
        )
        file["has_title"] = True
        file["has_abstract"] = chance[2] < 0.7
        file["has_headings"] = chance[3] < 0.85
    return keys


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ids", type=int, default=40_000_000)
    ids = parser.parse_args(argv).ids
    keys = synthetic_keys(ids)
    started = time.process_time()
    splits = choose_splits(keys, CorpusSettings(), {})
    seconds = time.process_time() - started
    duplicates = sum(splits.dropped[rule] for rule in ("deleted", "superseded", "repeated_text"))
    counts = (ids, len(keys), duplicates, len(splits.rows["train"]))
    row = [*(f"{count:,}" for count in counts), f"{seconds:.1f}", f"{peak_memory() / 2**30:.1f}"]
    header = ["Synthetic ids", "Entries", "Removed", "Training", "CPU seconds", "Peak GB"]
    print(markdown_table(header, [row]))


if __name__ == "__main__":
    main()
