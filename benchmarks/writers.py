"""CPU time of each output format, for citations with a whole record of the usual size.

python -m benchmarks.writers CITATIONS [COUNT]
"""

import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryFile

from pipeline.output import FORMATS, write_suggestions
from pipeline.suggestion import Heading, Label, Subheading, Suggestion
from tasks.base.citation import RECORD_PARTS, Citation
from tasks.corpus.reading import read_citations
from tasks.mesh.labels import QUALIFIER_NAMES

_PAIRS = [Subheading(ui, name, 0.61, ui < "Q0001") for ui, name in QUALIFIER_NAMES.items()]


def suggestion(citation: Citation, seed: int) -> Suggestion:
    """13 headings with 12 subheadings, 2 publication types and 4 substances."""
    numbers = [(seed * 7919 + at * 104_729) % 30_000 for at in range(19)]
    labels = [Label(f"D{n:06}", f"Heading Number {n}", n / 30_000) for n in numbers]
    headings = [
        Heading(*label).having(at % 4 == 0, _PAIRS[(seed + at) % 70 :][: at % 3])
        for at, label in enumerate(labels[:13])
    ]
    return Suggestion(citation, headings, "", False, labels[13:15], labels[15:])


def milliseconds(suggestions: list[Suggestion], format: str) -> float:
    with TemporaryFile() as stream:
        start = time.process_time()
        write_suggestions(suggestions, stream, format, RECORD_PARTS)
        return 1000 * (time.process_time() - start)


def main(path: str, count: str = "20000") -> None:
    citations = islice(cycle(read_citations(Path(path))), int(count))
    many = [suggestion(citation, seed) for seed, citation in enumerate(citations)]
    print(f"format    first, with imports (ms)  one (ms)  each of {len(many):,} (ms)")
    for format in FORMATS:
        first, one, whole = (milliseconds(some, format) for some in (many[:1], many[:1], many))
        print(f"{format:8}  {first:24.1f}  {one:8.2f}  {whole / len(many):18.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
