"""What was reviewed comes back whole from every format, and suggestions never do."""

import csv
import io
import random
from dataclasses import replace

import orjson
import pytest

from pipeline.output import write_suggestions
from pipeline.suggestion import Heading, Label, Subheading, Suggestion
from tasks.base.citation import RECORD_PARTS, Citation
from tasks.base.errors import InputError
from tasks.corpus.entries import RisTags
from tasks.corpus.names import HeadingResolver
from tasks.corpus.reading import read_citations
from tasks.mesh.concepts import Concept
from tasks.mesh.vocabulary import Descriptor, Vocabulary

FORMATS = ["csv", "xlsx", "ris", "nbib", "jsonl", "parquet"]
NAMES = {
    "D001249": "Asthma",
    "D003924": "Diabetes Mellitus, Type 2",
    "D006801": "Humans",
    "D007854": "Lead",
    "D016454": "Review",
    "D016428": "Journal Article",
    "C000001": "fusion protein t(9;22), human",
}
QUALIFIERS = {"Q000188": "drug therapy", "Q000097": "blood"}
HEADINGS, TYPES = list(NAMES)[:4], list(NAMES)[4:6]


def resolver():
    descriptors = [Descriptor(ui, NAMES[ui]) for ui in HEADINGS + TYPES]
    concepts = [Concept("C000001", NAMES["C000001"])]
    return HeadingResolver(lambda: Vocabulary.of(descriptors), lambda: concepts)


def heading(ui, major=False, **pairs):
    subheadings = [Subheading(one, QUALIFIERS[one], 0.5, star) for one, star in pairs.items()]
    return Heading(ui, NAMES[ui], 0.5).having(major or any(pairs.values()), subheadings)


def labels(ids):
    return [Label(ui, NAMES[ui], 0.5) for ui in ids]


def suggestion(number=0, reviewed=None):
    citation = Citation(f"Title {number}", "An abstract.", str(31000 + 7 * number), "Thorax", 2020)
    headings = [heading("D001249", Q000188=True), heading("D007854", Q000097=False)]
    types, substances = labels(TYPES[1:]), labels(["D007854", "C000001"])
    return Suggestion(citation, headings, "D006801", False, types, substances, reviewed)


def written(suggestions, format, parts=RECORD_PARTS):
    write_suggestions(suggestions, stream := io.BytesIO(), format, parts)
    return stream.getvalue()


def read(content, **options):
    return list(read_citations(io.BytesIO(content), resolver=resolver(), **options))


def record_of(one):
    if isinstance(one, Citation):
        return [set(getattr(one, part)) for part in ("mesh", *RECORD_PARTS)]
    return [
        {heading.ui for heading in one.headings},
        {f"{heading.ui}/{pair.ui}" for heading in one.headings for pair in heading.subheadings},
        {id for heading in one.headings for id in heading.starred_ids},
        {label.ui for label in one.publication_types},
        {label.ui for label in one.substances},
    ]


def random_suggestions(seed):
    chance = random.Random(seed)

    def some(items, least=0):
        return chance.sample(list(items), chance.randint(least, len(items)))

    return [
        replace(
            suggestion(number, chance.random() < 0.6),
            headings=[
                heading(ui, at == 0, **{one: chance.random() < 0.3 for one in some(QUALIFIERS)})
                for at, ui in enumerate(some(HEADINGS, 1))
            ],
            publication_types=labels(some(TYPES, 1)),
            substances=labels(some(["D007854", "C000001"])),
        )
        for number in range(40)
    ]


@pytest.mark.parametrize("details", [True, False])
@pytest.mark.parametrize("format", FORMATS)
def test_only_reviewed_records_come_back(format, details):
    given = random_suggestions(FORMATS.index(format))
    found = read(written(given, format), details=details, parts=True)
    for one, back in zip(given, found, strict=True):
        if one.reviewed:
            assert (back.reviewed, back.indexing) == (True, "curated")
            assert record_of(back) == record_of(one)
            assert (back.title, back.abstract) == (one.citation.title, "An abstract.")
            assert (back.id, back.journal, back.year) == (one.id, "Thorax", 2020)
        else:
            assert back.reviewed is False if format == "nbib" else not (back.mesh or back.reviewed)


@pytest.mark.parametrize("second", FORMATS)
@pytest.mark.parametrize("first", FORMATS)
def test_new_suggestions_do_not_inherit_the_mark(first, second):
    (citation,) = read(written([suggestion(reviewed=True)], first))
    (back,) = read(written([replace(suggestion(), citation=citation)], second))
    assert not back.reviewed
    assert not back.mesh or back.reviewed is False


@pytest.mark.parametrize("format", FORMATS)
def test_a_review_of_headings_alone_leaves_the_rest_unknown(format):
    bare = Suggestion(suggestion().citation, [Heading("D001249", "Asthma", 1)], "", reviewed=True)
    emptied, back = read(written([replace(bare, headings=[]), bare], format, ()))
    assert (emptied.reviewed, list(emptied.mesh), list(back.mesh)) == (True, [], ["D001249"])
    assert [getattr(back, part) for part in RECORD_PARTS] == [None] * 4


def edited(delimiter=",", rename=str, **cells):
    (row,) = csv.DictReader(io.StringIO(written([suggestion()], "csv").decode("utf-8-sig")))
    row |= {f"meshline_{name}": cell for name, cell in ({"reviewed": "x"} | cells).items()}
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([map(rename, row), row.values()])
    return text.getvalue().encode()


@pytest.mark.parametrize(
    "cells",
    [
        {"mesh_terms": "Asthma/*drug therapy;humans"},
        {"headings": "Asthma; Humans"},
        {"ids": "D001249; D006801"},
        {"headings": "Asthma; Humans", "ids": "D001249; D006801"},
        {"headings": "Humans\nAsthma", "mesh_terms": "Asthma/*drug therapy; Humans"},
        {"headings": "", "mesh_terms": "Asthma/*drug therapy; Humans", "checksums": ""},
    ],
    ids=lambda cells: "+".join(cells),
)
def test_a_spreadsheet_may_be_corrected_in_any_column(cells):
    pair = {"D001249/Q000188"}
    expected = [{"D001249", "D006801"}, pair, pair, {"D016454"}, set()]
    content = edited(";", str.upper, publication_types="Review", substances="", **cells)
    assert record_of(read(content)[0]) == expected


@pytest.mark.parametrize("mark", ["yes", " Y", "TRUE", "1", "1.0", "", "no", "FALSE", "0"])
def test_marks(mark):
    (back,) = read(edited(reviewed=mark))
    assert bool(back.mesh) == bool(back.reviewed) == (mark not in ("", "no", "FALSE", "0"))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"reviewed": "later"}, "neither yes nor empty"),
        ({"headings": "Lead", "mesh_terms": "Asthma"}, "changed in different ways"),
    ],
    ids=["mark", "columns"],
)
def test_an_unclear_review_is_reported_but_can_still_be_indexed(cells, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        read(edited(**cells))
    assert not read(edited(**cells), parts=False)[0].reviewed


@pytest.mark.parametrize(
    "export",
    [
        'Title,Manual Tags\nA title,"{semicolons}"\n',
        "@article{{a, title = {{A title}}, keywords = {{{commas}}}}}\n",
        '[{{"title": "A title", "type": "article-journal", "keyword": "{commas}"}}]',
        "TY  - JOUR\nTI  - A title\nKW  - {lines}\nER  - \n",
        "%0 Journal Article\n%T A title\n%K {lines}\n",
    ],
    ids=["zotero-csv", "bibtex", "csl", "endnote-ris", "enw"],
)
@pytest.mark.parametrize("reviewed", [True, False])
def test_a_review_survives_a_reference_manager(export, reviewed):
    one = suggestion(reviewed=reviewed)
    one.headings.append(heading("D003924"))
    lines = written([one], "ris").decode().splitlines()
    words = sorted(["own word", *(line[6:] for line in lines if line.startswith("KW"))])
    joined = {"semicolons": "; ", "commas": ", ", "lines": "\n"}
    (back,) = read(export.format(**{k: v.join(words) for k, v in joined.items()}).encode())
    assert record_of(back) == record_of(one) if reviewed else not back.mesh
    assert back.keywords in (None, ["own word"])


def test_a_rejected_heading_does_not_stay_as_a_ris_keyword():
    own = [("KW", "*humans/blood"), ("KW", "Mice\r\nHumans"), ("KW", "Humans and dogs")]
    citation = Citation(fields=RisTags([("TY", "JOUR"), ("TI", "Humans"), *own]))
    one = Suggestion(citation, [], "D006801", rejected=["Humans"])
    (back,) = read(written([one], "ris"))
    assert (back.title, back.keywords) == ("Humans", ["Mice", "Humans and dogs"])


def test_bioasq_adds_no_label_to_a_record_that_a_person_emptied():
    empty = Suggestion(Citation(id="1"), [], "D006801")
    given = [empty, replace(empty, reviewed=True), replace(empty, rejected=["Humans"])]
    documents = orjson.loads(written(given, "bioasq"))["documents"]
    assert [one["labels"] for one in documents] == [["D006801"], [], []]
