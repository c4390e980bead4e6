"""CPU time of each reader, on one citation and on many, with every field that it can read.

FILE's indexed citations are repeated in each format. meshline's own formats have a whole record.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path
from string import Template
from xml.sax.saxutils import escape

from benchmarks.markdown import markdown_table
from benchmarks.timing import timed
from benchmarks.writers import suggestion
from pipeline.output import FORMATS, write_suggestions
from tasks.base.citation import RECORD_PARTS, Citation
from tasks.corpus.reading import read_citations

_LATEX = str.maketrans(
    {"\\": "", "{": "", "}": "", "%": r"\%", "&": r"\&", "$": r"\$", "_": r"\_", "#": r"\#"}
    | {"é": r"{\'e}", "α": r"$\alpha$", "β": r"$\beta$", "±": r"$\pm$"}
)
# A file's start, a record, and its end. A record has $id, $title, $text, $journal and $year.
_EXPORTS: dict[str, tuple[Callable[[str], str], str, str, str]] = {
    "BibTeX": (
        lambda text: text.translate(_LATEX),
        "",
        "@article{k$id,\n author = {Roe, Ann and Li, Wei},\n title = {{$title}},\n"
        " abstract = {$text},\n journal = {$journal},\n year = $year\n}\n\n",
        "",
    ),
    "EndNote XML": (
        escape,
        "<xml><records>",
        "<record><contributors><authors><author>Roe, Ann</author></authors></contributors><titles>"
        "<title>$title</title><secondary-title>$journal</secondary-title></titles><dates><year>"
        "$year</year></dates><abstract>$text</abstract></record>\n",
        "</records></xml>",
    ),
    "Europe PMC XML": (
        escape,
        "<responseWrapper><resultList>",
        "<result><pmid>$id</pmid><title>$title</title><authorString>Roe A, Li W.</authorString>"
        "<journalInfo><journal><title>$journal</title></journal></journalInfo><pubYear>$year"
        "</pubYear><abstractText>$text</abstractText></result>\n",
        "</resultList></responseWrapper>",
    ),
    "JATS": (
        escape,
        "<pmc-articleset>",
        "<article><front><journal-meta><journal-title>$journal</journal-title></journal-meta>"
        "<article-meta><title-group><article-title>$title</article-title></title-group><pub-date>"
        "<year>$year</year></pub-date><abstract><p>$text</p></abstract></article-meta></front>"
        "</article>\n",
        "</pmc-articleset>",
    ),
    "CSL JSON": (
        lambda text: json.dumps(text)[1:-1],
        "[",
        '{"id": "$id", "title": "$title", "abstract": "$text", "container-title": "$journal", '
        '"author": [{"family": "Roe", "given": "Ann"}], "issued": {"date-parts": [[$year]]}},',
        "]",
    ),
    "Web of Science": (
        str,
        "FN Web of Science\nVR 1.0\n",
        "PT J\nAU Roe, A\n   Li, W\nTI $title\nSO $journal\nAB $text\nPY $year\nPM $id\nER\n\n",
        "EF",
    ),
    "EndNote text": (
        str,
        "",
        "%0 Journal Article\n%A Roe, Ann\n%T $title\n%J $journal\n%D $year\n%X $text\n\n",
        "",
    ),
    "RefWorks": (
        str,
        "",
        "RT Journal Article\nA1 Roe,Ann\nT1 $title\nJF $journal\nYR $year\nAB $text\n\n",
        "",
    ),
    "Ovid": (
        str,
        "",
        "<$id>\nUI  - $id\nTI  - $title\nAU  - Roe A\nSO  - $journal. 5(2):53-65, $year.\n"
        "AB  - $text\n\n",
        "",
    ),
    "Cochrane": (
        str,
        "",
        "Record #$id of 9\nAU: Roe A\nTI: $title\nSO: $journal\nYR: $year\nAB: $text\n\n",
        "",
    ),
}


def repeated_citations(path: Path, count: int) -> list[Citation]:
    """Those with an abstract and headings, again and again, each with an id of its own."""
    usable = islice(
        (one for one in read_citations(path) if one.title and one.abstract and one.mesh), count
    )
    return [replace(one, id=str(n)) for n, one in enumerate(islice(cycle(usable), count), 1)]


def _exported(name: str, citations: Sequence[Citation]) -> bytes:
    escaped, start, record, end = _EXPORTS[name]
    records = (
        Template(record).substitute(
            id=one.id,
            title=escaped(one.title),
            text=escaped(one.abstract),
            journal=escaped(one.journal or "Unknown"),
            year=one.year or 2020,
        )
        for one in citations
    )
    return (start + "".join(records).removesuffix(",") + end).encode()


def _written(name: str, citations: Sequence[Citation]) -> bytes:
    file, suggestions = BytesIO(), map(suggestion, citations, range(len(citations)))
    write_suggestions(suggestions, file, name, RECORD_PARTS)
    return file.getvalue()


def _makers() -> Iterator[tuple[str, Callable[[Sequence[Citation]], bytes]]]:
    yield from ((name, partial(_exported, name)) for name in _EXPORTS)
    # Neither of these two holds the citations' text.
    readable = [name for name in FORMATS if name not in ("table", "bioasq")]
    yield from ((f"meshline's {name}", partial(_written, name)) for name in readable)


def _milliseconds(content: bytes, count: int) -> float:
    """For each citation."""

    def read() -> None:
        found = sum(1 for _ in read_citations(BytesIO(content), name="file", parts=True))
        assert found == count, f"{found} of {count} citations were read"

    return 1000 * timed(read).cpu / count


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="citations in any format")
    parser.add_argument("--count", type=int, default=100_000, help="of the many (%(default)s)")
    options = parser.parse_args(argv)
    citations, rows = repeated_citations(options.file, options.count), []
    for name, make in _makers():
        one, many = make(citations[:1]), make(citations)
        times = _milliseconds(one, 1), _milliseconds(one, 1), _milliseconds(many, len(citations))
        rows.append([name, f"{times[0]:.0f}", f"{times[1]:.1f}", f"{times[2]:.3f}"])
    header = ["CPU ms", "The first, with imports", "One", f"Each of {len(citations):,}"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
