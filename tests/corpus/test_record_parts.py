"""The rest of a record, written in each format by code of the tests' own."""

import csv
import gzip
import io
import json
import random
import textwrap
from dataclasses import replace
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from Bio import Medline

from tasks.base.citation import OPTIONAL_LISTS, RECORD_PARTS, Citation
from tasks.base.errors import DownloadError
from tasks.corpus.entries import one_line
from tasks.corpus.formats import medline_records
from tasks.corpus.formats.tagged import tagged_records
from tasks.corpus.names import HeadingResolver
from tasks.corpus.reading import read_citations
from tasks.io.streams import open_contents
from tasks.mesh.concepts import Concept
from tasks.mesh.labels import QUALIFIER_NAMES
from tasks.mesh.reading import read_vocabulary
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tests.corpus import writers

TOPICS = {
    "D001249": "Asthma",
    "D001241": "Aspirin",
    "D001769": "Blood",
    "D000369": "Aged, 80 and over",
    "D006801": "Humans",
    "D002986": "Clinical Trials as Topic",
    "D019289": "Pyrans, 2,3-bis(Hydroxy) Derivatives",
}
TYPES = {
    "D016428": "Journal Article",
    "D016430": "Clinical Trial",
    "D017426": "Clinical Trial, Phase I",
    "D013486": "Research Support, U.S. Gov't, Non-P.H.S.",
}
CHEMICALS = {"D001241": "Aspirin", "C000591245": "semaglutide", "C000002": "N-(2-oxo) acid (+)"}
DISEASES = {"C535001": "Pond disease (type 2)"}
NAMES = TOPICS | TYPES | CHEMICALS | DISEASES | QUALIFIER_NAMES
ABBREVIATIONS = {"Q000188": "dt", "Q000097": "bl", "Q000517": "pc", "Q000000981": "dg"}
VOCABULARY = Vocabulary.of(
    Descriptor(ui, name, [], ["V02" if ui in TYPES else "C01"])
    for ui, name in (TOPICS | TYPES).items()
)
CONCEPTS = [Concept(ui, name) for ui, name in NAMES.items() if ui[0] == "C"]
ASTHMA, HUMANS, TREATED = "D001249", "D006801", "D001249/Q000188"


def resolver():
    return HeadingResolver(lambda: VOCABULARY, lambda: CONCEPTS)


def read(content, known=None):
    return writers.read(content, resolver=known or resolver())


def parts(citation, keys=("mesh", *OPTIONAL_LISTS)):
    return {key: None if (own := getattr(citation, key)) is None else sorted(own) for key in keys}


def drawn(seed):
    """The first heading has a starred qualifier, as in nearly every real record."""
    draw = random.Random(seed)

    def some(labels, least=0):
        return draw.sample(list(labels), draw.randint(least, 3))

    mesh = some(TOPICS, 1)
    pairs = [f"{ui}/{q}" for ui in mesh for q in some(ABBREVIATIONS, ui == mesh[0])]
    bare = [ui for ui in mesh if not any(pair.startswith(ui) for pair in pairs)]
    return Citation(
        f"Title {seed}",
        id=str(seed + 100),
        mesh=mesh,
        keywords=some(["PET/CT", "lead & zinc", "ducks"], 1),
        subheadings=pairs,
        major=[pairs[0], *(label for label in pairs[1:] + bare if draw.random() < 0.4)],
        publication_types=some(TYPES, 1),
        substances=some(CHEMICALS | DISEASES),
    )


def headings(one):
    """Each descriptor and then its qualifiers, as an id and whether it has a star."""
    for ui in one.mesh:
        own = [pair for pair in one.subheadings if pair.startswith(ui)]
        yield [(label.split("/")[-1], label in one.major) for label in (ui, *own)]


def medline_headings(one):
    return ["/".join("*" * star + NAMES[ui] for ui, star in own) for own in headings(one)]


def web_headings(one):
    pairs = ([own[0], last] for own in headings(one) for last in own[1:] or [None])
    return [" / ".join(NAMES[ui] + "*" * star for ui, star in filter(None, own)) for own in pairs]


def ovid_headings(one):
    for (ui, star), *qualifiers in headings(one):
        for q, star_of_pair in qualifiers:
            yield f"{'*' * star_of_pair}{NAMES[ui]}/{ABBREVIATIONS[q]} [{NAMES[q].title()}]"
        if not qualifiers:
            yield "*" * star + NAMES[ui]


def registered(one):
    return [NAMES[ui] if ui in DISEASES else f"0 ({NAMES[ui]})" for ui in one.substances]


def type_names(one):
    return [NAMES[ui] for ui in one.publication_types]


def xml(one, with_ids=True):
    def element(tag, ui, star=False):
        attributes = f' UI="{ui}"' * with_ids + f' MajorTopicYN="{"NY"[star]}"'
        return f"<{tag}{attributes}>{escape(NAMES[ui])}</{tag}>"

    def listed(tag, items):
        return f"<{tag}>\n{''.join(items)}</{tag}>" if items else ""

    mesh = [
        listed(
            "MeshHeading",
            [element("DescriptorName", *own[0]), *(element("QualifierName", *q) for q in own[1:])],
        )
        for own in headings(one)
    ]
    chemicals = [
        f"<Chemical><RegistryNumber>0</RegistryNumber>{element('NameOfSubstance', ui)}</Chemical>"
        for ui in one.substances
        if ui in CHEMICALS
    ]
    diseases = [element("SupplMeshName", ui) for ui in one.substances if ui in DISEASES]
    types = [element("PublicationType", ui) for ui in one.publication_types]
    return writers.article_set(
        f"<PubmedArticle><MedlineCitation><PMID>{one.id}</PMID><Article><ArticleTitle>{one.title}"
        f"</ArticleTitle>{listed('PublicationTypeList', types)}</Article>",
        listed("ChemicalList", chemicals) + listed("SupplMeshList", diseases),
        listed("MeshHeadingList", mesh),
        '<KeywordList Owner="NASA"><Keyword>Flight</Keyword></KeywordList>',
        listed("KeywordList", [f"<Keyword>{escape(word)}</Keyword>" for word in one.keywords]),
        "</MedlineCitation></PubmedArticle>",
    )


def medline(one):
    fields = [("PMID", one.id), ("TI", one.title), *(("PT", name) for name in type_names(one))]
    fields += [("RN", name) for name in registered(one)]
    fields += [("MH", heading) for heading in medline_headings(one)]
    fields += [("OTO", "NASA"), ("OT", "Flight"), ("OTO", "NOTNLM")]
    fields += [("OT", word) for word in one.keywords]
    wrapper = textwrap.TextWrapper(20, break_on_hyphens=False, break_long_words=False)
    return "".join(f"{tag:4}- " + "\n      ".join(wrapper.wrap(v)) + "\n" for tag, v in fields)


def ovid(one):
    fields = {"UI": [one.id], "TI": [one.title], "RO": ["From the National Library of Medicine"]}
    fields |= {"MH": ovid_headings(one), "PT": type_names(one), "RN": registered(one)}
    fields |= {"KW": one.keywords}
    return "<1>\n" + "".join(f"{tag}  - {v}\n" for tag, values in fields.items() for v in values)


def table(one, written=medline_headings, separator="; "):
    header = ["Title", "MeSH Terms", "Publication Type", "Substances", "Author Keywords"]
    lists = [separator.join(written(one)), separator.join(type_names(one))]
    text = io.StringIO()
    csv.writer(text).writerows(
        [header, [one.title, *lists, "; ".join(registered(one)), separator.join(one.keywords)]]
    )
    return text.getvalue()


def europe_pmc(one):
    def marked(key, ui, star):
        return {key: NAMES[ui], "majorTopic_YN": "NY"[star]}

    mesh = [
        marked("descriptorName", *own[0])
        | {"meshQualifierList": {"meshQualifier": [marked("qualifierName", *q) for q in own[1:]]}}
        for own in headings(one)
    ]
    result = {"title": one.title, "meshHeadingList": {"meshHeading": mesh}}
    result["pubTypeList"] = {"pubType": ["research-article", *type_names(one)]}
    result["keywordList"] = {"keyword": one.keywords}
    if one.substances:
        result["chemicalList"] = {"chemical": [{"name": NAMES[ui]} for ui in one.substances]}
    return json.dumps({"resultList": {"result": [result]}})


def openalex_mesh(one):
    return [
        {"descriptor_ui": own[0][0], "qualifier_ui": q, "is_major_topic": star}
        for own in headings(one)
        for q, star in own[1:] or [("", own[0][1])]
    ]


WRITERS = {
    "xml": xml,
    "xml without ids": lambda one: xml(one, with_ids=False),
    "medline": medline,
    "ovid": ovid,
    "table": table,
    "table as on the web": lambda one: table(one, web_headings, "\n"),
    "table with commas": lambda one: table(one, separator=", "),
    "ovid's table": lambda one: table(one, ovid_headings, "\n"),
    "europe pmc": europe_pmc,
    "jsonl": lambda one: json.dumps(writers.plain([one], ("title", "mesh", *OPTIONAL_LISTS))[0]),
    "parquet": lambda one: writers.parquet([one]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_record(name):
    known = resolver()
    for one in map(drawn, range(60)):
        [found] = read(WRITERS[name](one), known)
        assert parts(found) == parts(one), WRITERS[name](one)
    assert (known.warning(), known.parts_warning()) == (None, None)


@pytest.mark.parametrize("as_cell", [False, True])
def test_openalex_needs_no_vocabulary_and_has_no_authors_keywords(as_cell):
    for one in map(drawn, range(20)):
        mesh = "|".join(map(str, openalex_mesh(one))) if as_cell else openalex_mesh(one)
        work = {"title": "T", "mesh": mesh, "keywords": [{"display_name": "Lead", "score": 0.5}]}
        [found] = writers.read(json.dumps(work))
        unknown = dict.fromkeys(["keywords", "publication_types", "substances"])
        assert parts(found) == parts(one) | unknown


@pytest.mark.parametrize("name", WRITERS)
def test_no_part_is_read_for_prediction(name):
    [found] = writers.read(WRITERS[name](drawn(0)), details=False)
    assert parts(found, OPTIONAL_LISTS) == dict.fromkeys(OPTIONAL_LISTS)


@pytest.mark.parametrize("write", [xml, medline, ovid, table, europe_pmc])
def test_a_record_that_is_not_indexed_has_only_its_types(write):
    [found] = read(write(replace(drawn(0), mesh=[], substances=[], publication_types=["D016430"])))
    assert parts(found, RECORD_PARTS) == dict.fromkeys(RECORD_PARTS) | {
        "publication_types": ["D016430"]
    }


@pytest.mark.parametrize("name", ["jsonl", "parquet"])
@pytest.mark.parametrize("value", [None, []])
def test_unknown_and_none_stay_apart(name, value):
    one = Citation("T", mesh=[ASTHMA], **dict.fromkeys(OPTIONAL_LISTS, value))
    assert parts(*writers.read(WRITERS[name](one))) == parts(one)


def test_bare_descriptors_say_nothing_of_the_rest():
    one = Citation("T", "A", "1", "J", 2000, ["Asthma", "Humans"])
    for write in (writers.table, writers.bioasq, writers.medline):
        assert parts(*read(write([one])), RECORD_PARTS) == dict.fromkeys(RECORD_PARTS)
    [whole] = read("PMID- 1\nSTAT- MEDLINE\nMH  - Asthma\n")
    assert (whole.subheadings, whole.major, whole.substances) == ([], [], [])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["*Asthma; Humans"], (None, [ASTHMA])),
        (["Asthma/drug therapy"], ([TREATED], None)),
        (["*Asthma; Humans", "Blood/*blood"], ([], [ASTHMA])),
        (["Asthma", "Blood/*blood"], (None, None)),
        (["*Asthma/drug therapy"], ([TREATED], [ASTHMA])),
        (["Asthma [*drug therapy, blood]"], ([TREATED, f"{ASTHMA}/Q000097"], [TREATED])),
        (["D001249:Asthma / Q000188:drug therapy*"], ([TREATED], [TREATED])),
        (["D001249/Q000188"], ([TREATED], None)),
        (["Asthma/*radiography"], ([f"{ASTHMA}/Q000530"], [f"{ASTHMA}/Q000530"])),
        (["Asthma/*drug terapy/blood; Humans"], (None, [ASTHMA])),
        (["Gone/*blood; Asthma/*drug therapy"], ([TREATED], [TREATED])),
        (["Gone/*blood"], (None, None)),
    ],
)
def test_a_table_tells_what_its_headings_show(cells, expected):
    first = read("title\tmesh\n" + "".join(f"T\t{cell}\n" for cell in cells))[0]
    assert (first.subheadings, first.major) == expected


@pytest.mark.parametrize(
    ("given", "key", "expected"),
    [
        ({"subheadings": [TREATED, "D001769/Q000097"]}, "subheadings", [TREATED]),
        ({"subheadings": "Asthma/Drug Therapy"}, "subheadings", [TREATED]),
        ({"subheadings": ["drug therapy"]}, "subheadings", None),
        ({"major": ["Humans", "Asthma/drug therapy"]}, "major", [HUMANS, TREATED]),
        ({"major": ["Asthmo"]}, "major", None),
        ({"publication_types": ["Clinical Trials as Topic"]}, "publication_types", None),
        ({"substances": "0 (Aspirin). EC 1.- (semaglutide)."}, "substances", [*CHEMICALS][:2]),
        ({"substances": ["C000002:an acid"]}, "substances", ["C000002"]),
        ({"substances": "Aspirin", "mesh": []}, "substances", None),
        ({"mesh": "descriptor_ui=D001249, descriptor_ui=D006801"}, "mesh", [ASTHMA, HUMANS]),
        ({"pt": "Research Support, U.S. Gov’t, Non–P.H.S."}, "publication_types", ["D013486"]),
        ({"substances": ""}, "substances", []),
        ({"substances": "", "mesh": "['D001249']"}, "substances", None),
        ({"substances": "[]", "mesh": "['D001249']"}, "substances", []),
        ({"mesh": None, "majorMesh": ["Asthma"], "minorMesh": ["Humans"]}, "major", [ASTHMA]),
    ],
)
def test_columns_of_parts(given, key, expected):
    [found] = read(json.dumps({"title": "T", "mesh": [ASTHMA, HUMANS]} | given))
    assert getattr(found, key) == expected


def test_an_unresolved_name_makes_its_part_unknown_and_is_reported():
    text = "PMID- 1\nPT  - Journal Article\nPT  - Odd\nRN  - 0 (Aspirin)\nRN  - 0 (newmab)\n"
    known = resolver()
    [found] = read(f"{text}MH  - *Asthma\n", known)
    assert (found.publication_types, found.substances, found.major) == (None, None, [ASTHMA])
    assert "2 ('Odd', '0 (newmab)')" in known.parts_warning()
    assert parts(*writers.read(f"{text}MH  - *Asthma\n"), RECORD_PARTS) == dict.fromkeys(
        RECORD_PARTS
    )


def test_nothing_is_loaded_or_required_before_it_is_needed():
    def offline():
        raise DownloadError("No network.")

    known = HeadingResolver(lambda: VOCABULARY, pytest.fail)
    assert read("PMID- 1\nRN  - 0 (Aspirin)\nMH  - *Asthma\n", known)[0].substances == ["D001241"]
    scopus = "Title,Publication Type\nT,Review\n"
    assert read(scopus, HeadingResolver(pytest.fail))[0].publication_types is None
    assert read("PMID- 1\nPT  - Review\n", HeadingResolver(offline))[0].publication_types is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "TY  - JOUR\nTI  - T\nKW  - a b\nKW  - c\nKW  - meshline: Dogs [mh]\nER  - ",
            ["a b", "c"],
        ),
        ("TY  - JOUR\nTI  - T\nKW  - Humans\nKW  - Asthma/*drug therapy\nER  - ", None),
        ("TY  - JOUR\nTI  - T\nER  - ", None),
        ("@article{k,\n title={T},\n keywords={a b, c}\n}", ["a b", "c"]),
        ("@article{k,\n title={T},\n keywords={x},\n author_keywords={a b; c}\n}", ["a b", "c"]),
        ("PT J\nTI T\nDE a\n   b; c\nID X\nER\n", ["a b", "c"]),
        (
            "<article><front><article-meta><title-group><article-title>T</article-title>"
            "</title-group><kwd-group><kwd>a <italic>b</italic></kwd><kwd>c</kwd></kwd-group>"
            "</article-meta></front></article>",
            ["a b", "c"],
        ),
        ("Title,Index Keywords,Author Keywords\nT,x,a b; c\n", ["a b", "c"]),
    ],
)
def test_authors_keywords(text, expected):
    assert writers.read(text)[0].keywords == expected


def test_medline_text_is_cut_as_it_would_be_line_by_line(monkeypatch):
    monkeypatch.setattr(medline_records, "_BLOCK_CHARACTERS", 37)
    monkeypatch.setattr(medline_records, "_LONGEST_BLOCK", 300)
    plain = [
        "\nPMID- 1",
        "TI  - a ",
        "MH  - b - c",
        "OAB - d",
        "      e",
        "      MH  - f",
        "AB  - ",
    ]
    odd = ["PMID- 2", "", "       ", "AB  -", "AB - g", "h", "\ufeffPMID- 3", "TI  – i", "A   - j"]

    def tidy(records):
        return [(line, [(tag, one_line(v)) for tag, v in fields]) for line, fields in records]

    for draw in map(random.Random, range(400)):
        lines = draw.choices(plain * draw.choice([1, 30]) + odd, k=draw.randint(1, 80))
        data = "\n".join(["PMID- 9", *lines]).encode()
        fast = [
            tidy(medline_records.medline_records(one)) for one in open_contents(io.BytesIO(data))
        ]
        assert fast == [
            tidy((r.line, r.fields) for r in tagged_records(one, medline_records.LAYOUT))
            for one in open_contents(io.BytesIO(data))
        ]


def as_element_tree_finds(citation):
    def ids(path):
        return sorted({one.get("UI") for one in citation.iterfind(path)})

    found = {"subheadings": [], "major": []}
    for descriptor, *qualifiers in citation.iterfind("MeshHeadingList/MeshHeading"):
        labels = {f"{descriptor.get('UI')}/{one.get('UI')}": one for one in qualifiers}
        found["subheadings"] += labels
        labels[descriptor.get("UI")] = descriptor
        found["major"] += [key for key, one in labels.items() if one.get("MajorTopicYN") == "Y"]
    found["substances"] = sorted(ids(".//NameOfSubstance") + ids(".//SupplMeshName"))
    is_indexed = citation.find("MeshHeadingList") is not None
    found = {key: sorted(value) if is_indexed else None for key, value in found.items()}
    return found | {"publication_types": ids("Article/PublicationTypeList/*") or None}


@pytest.mark.parametrize("name", ["medline16n0902", "pubmed20n1016", "pubmed26n1335"])
def test_real_xml_is_as_element_tree_finds_it(shared, name):
    path = shared / f"formats/pubmed_xml/{name}.xml.gz"
    wanted = ElementTree.fromstring(gzip.decompress(path.read_bytes())).iter("MedlineCitation")
    found = [parts(one, RECORD_PARTS) for one in read_citations(path, details=False, parts=True)]
    assert found == list(map(as_element_tree_finds, wanted))


def test_real_medline_text_is_as_biopython_finds_it(shared):
    vocabulary = read_vocabulary(shared / "mesh/mesh2024.tsv.xz")
    names = dict(zip(vocabulary.headings.entries, vocabulary.names, strict=True)) | QUALIFIER_NAMES
    known, checked = HeadingResolver(lambda: vocabulary), 0
    for path in sorted((shared / "formats/medline_text").glob("[ab]*")):
        records = Medline.parse(io.StringIO(path.read_text("utf-8-sig")))
        for one, record in zip(read_citations(path, resolver=known), records, strict=True):
            assert one.keywords == [word.lstrip("*") for word in record.get("OT", [])]
            assert len(one.publication_types) == len(record["PT"])
            if "MH" in record:
                written = ["/".join("*" * s + names[ui] for ui, s in own) for own in headings(one)]
                marks = [
                    [(h[0] == "*", h.split("/")[1:]) for h in hs] for hs in (written, record["MH"])
                ]
                assert marks[0] == marks[1]
                assert [names[ui] for ui in one.substances] == [
                    line.partition(" (")[2][:-1] for line in record.get("RN", [])
                ]
                checked += 1
    assert checked > 5
