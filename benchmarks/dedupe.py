"""Time and peak memory of de-duplicating and splitting as many ids as MEDLINE has.

The keys and MinHash signatures are synthetic, with no text: a real run's rules see only those too.
With ``--recall FILE`` it instead measures how many changed copies of real citations are found.
"""

import argparse
import random
import re
import time
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.markdown import markdown_table
from tasks.base.arrays import Array
from tasks.corpus import minhash
from tasks.corpus.duplicates import DELETION
from tasks.corpus.near_copies import CopyIndex
from tasks.corpus.parsed import KEY_TYPE, Keys
from tasks.corpus.reading import read_citations
from tasks.corpus.settings import CorpusSettings
from tasks.corpus.splits import choose_splits
from tasks.runtime.machine import peak_memory

_FILE_RECORDS = 30_000


def synthetic_keys(ids: int) -> Keys:
    """A baseline of distinct PMIDs, then a tenth as many revisions, new versions and deletions."""
    draw = np.random.default_rng(0)
    keys = np.zeros(ids + ids // 10, KEY_TYPE)
    for start in range(0, len(keys), _FILE_RECORDS):
        file = keys[start : start + _FILE_RECORDS]
        rows = np.arange(start, start + len(file))
        pmids = np.where(rows < ids, rows, draw.integers(ids, size=len(file))) + 1
        chance = draw.random((4, len(file)))
        file["id"] = pmids
        # Multiplying scatters the texts as a hash would; one in a thousand repeats its neighbour.
        file["text"] = (pmids - (chance[0] < 0.001)) * 0x1E3779B97F4A7C15
        file["journal"] = draw.integers(1, 30_000, len(file))
        file["year"] = 1960 + 65 * pmids // ids - draw.geometric(0.6, len(file))
        file["version"] = np.select(
            [rows < ids, chance[1] < 0.02, chance[1] < 0.03], [1, DELETION, 2], 1
        )
        file["is_pmid"] = file["has_title"] = True
        file["has_abstract"] = chance[2] < 0.7
        file["has_headings"] = chance[3] < 0.85
    return keys


def synthetic_signatures(rows: Array) -> Array:
    """One in a hundred is a near-copy of the one before. As many share a title or a template."""
    draw = np.random.default_rng(1)
    signed = np.empty(len(rows), minhash.SIGNATURE)
    for start in range(0, len(rows), _FILE_RECORDS):
        file = signed[start : start + _FILE_RECORDS]
        file[:] = np.frombuffer(draw.bytes(file.nbytes), minhash.SIGNATURE)
        file["abstract_words"], file["title_words"] = 200, 12
        file["whole_title"][10::100] = draw.integers(1, 1000, len(file[10::100]))
        file["abstract"][20::100, :16] = 1
        file[1::100] = file[:-1:100]
        file["abstract"][1::100, :3] = 1
    return signed


def changes(title: str, abstract: str, draw: random.Random) -> dict[str, tuple[str, str]]:
    """The title and abstract after each kind of change that copies show."""
    words, sentences, heading = abstract.split(), re.split(r"(?<=\.) ", abstract), title.split()
    word, sentence, at = (draw.randrange(len(parts)) for parts in (words, sentences, heading))
    labels = ["BACKGROUND: ", "METHODS: ", "RESULTS: ", "CONCLUSIONS: ", *[""] * len(sentences)]
    abstracts = {
        "A word changed": [*words[:word], "changed", *words[word + 1 :]],
        "A word dropped": words[:word] + words[word + 1 :],
        "One word in 20 changed": [one if n % 20 else "changed" for n, one in enumerate(words)],
        "A sentence dropped": sentences[:sentence] + sentences[sentence + 1 :],
        "A sentence added": [abstract, "This was the first study of its kind in the region."],
        "Section labels": [label + one for label, one in zip(labels, sentences, strict=False)],
        "Cut to three quarters": words[: len(words) * 3 // 4],
        "Cut to half": words[: len(words) // 2],
        "Cut to a quarter": words[: len(words) // 4],
    }
    return {name: (title, " ".join(parts)) for name, parts in abstracts.items()} | {
        "Title's punctuation, and a word": (f"“{' — '.join(heading)}”", f"Abstract {abstract}"),
        "A word of the title changed": (
            " ".join([*heading[:at], "x", *heading[at + 1 :]]),
            abstract,
        ),
        "No title": ("", abstract),
    }


def is_near_copy(first: tuple[str, str], second: tuple[str, str]) -> bool:
    """The rule that signatures estimate, computed exactly from two titles and abstracts."""
    titles, abstracts = (
        [re.findall(r"[^\W_]+", text.lower()) for text in pair]
        for pair in zip(first, second, strict=True)
    )
    one, other = (set(pairwise(words)) for words in abstracts)
    same_title = titles[0] == titles[1]
    long_title = same_title and len(titles[0]) >= minhash.LONG_TITLE
    fewest = minhash.MIN_WORDS_UNDER_LONG_TITLE if long_title else minhash.MIN_WORDS
    if min(map(len, abstracts)) < fewest:
        return False
    if same_title and len(one & other) >= minhash.MIN_CONTAINMENT * min(len(one), len(other)):
        return True
    ours, theirs = map(set, titles)
    alike = not all(titles) or len(ours & theirs) >= minhash.MIN_TITLE_JACCARD * len(ours | theirs)
    return alike and len(one & other) >= minhash.MIN_JACCARD * len(one | other)


def signed_texts(texts: Sequence[tuple[str, str]]) -> Array:
    return minhash.signatures(pa.table(list(zip(*texts, strict=True)), ["title", "abstract"]))


def recall_table(path: Path) -> str:
    citations = (one for one in read_citations(path) if one.title and one.abstract)
    texts = [(one.title, one.abstract) for one in islice(citations, 2000)]
    index, draw = CopyIndex(signed_texts(texts)), random.Random(0)
    changed, rows = [changes(*text, draw) for text in texts], []
    for name in changed[0]:
        copies = [kinds[name] for kinds in changed]
        found = index.has_copy(signed_texts(copies))
        exact = np.array(list(map(is_near_copy, texts, copies)))
        rows.append([name, *(f"{flags.mean():.3f}" for flags in (found, exact, found[exact]))])
    return markdown_table(["Change", "Found", "Meet the exact rule", "Of those, found"], rows)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ids", type=int, default=40_000_000)
    parser.add_argument("--recall", type=Path, metavar="FILE")
    options = parser.parse_args(argv)
    if options.recall:
        print(recall_table(options.recall))
        return
    ids = options.ids
    keys = synthetic_keys(ids)
    started = time.process_time()
    splits = choose_splits(keys, synthetic_signatures, CorpusSettings(), {})
    seconds = time.process_time() - started
    duplicates = sum(
        splits.dropped[rule] for rule in ("deleted", "superseded", "repeated_text", "near_copy")
    )
    counts = (ids, len(keys), duplicates, len(splits.rows["train"]))
    row = [*(f"{count:,}" for count in counts), f"{seconds:.1f}", f"{peak_memory() / 2**30:.1f}"]
    header = ["Synthetic ids", "Entries", "Removed", "Training", "CPU seconds", "Peak GB"]
    print(markdown_table(header, [row]))


if __name__ == "__main__":
    main()
