"""Invented records in the layouts of real exporters."""

import io
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tasks.base.errors import InputError, SettingsError
from tasks.corpus.cleaning import cleaned
from tasks.corpus.duplicates import NO_ID
from tasks.corpus.names import HeadingResolver
from tasks.corpus.parsed import RECORDS, load_keys, pmid_keys, write_parsed
from tasks.corpus.reading import read_current
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tests.corpus.writers import read

CASES = Path(__file__).with_name("cases") / "tables"
EXPECTED = json.loads((CASES / "expected.json").read_text())
NAMES = {
    "D000818": "Animals",
    "D001241": "Aspirin",
    "D001741": "Black or African American",
    "D001769": "Blood",
    "D004285": "Dogs",
    "D004372": "Ducks",
    "D006801": "Humans",
    "D007223": "Infant",
    "D007231": "Infant, Newborn",
    "D007855": "Lead Poisoning",
    "D008297": "Male",
    "D015704": "CD4 Antigens",
    "D020521": "Stroke",
}
T, A, J, DOI = "Lead in ducks", "Ducks ate lead.", "Pond Medicine", "10.1000/pond.1"


def resolver():
    return HeadingResolver(lambda: Vocabulary.of(Descriptor(*pair) for pair in NAMES.items()))


def current(*texts, **options):
    return list(read_current([io.BytesIO(text.encode()) for text in texts], **options))


def notices_for(content, **options):
    notices = []
    read(content, on_notice=notices.append, **options)
    return notices


@pytest.mark.parametrize("name", EXPECTED)
def test_cases(name):
    found = list(read_current([CASES / name], resolver=resolver()))
    assert len(found) == EXPECTED[name]["records"]
    assert {key: getattr(found[0], key) for key in EXPECTED[name]["first"]} == EXPECTED[name][
        "first"
    ]


def test_boilerplate_in_a_table():
    assert [cleaned(one).abstract for one in read_current([CASES / "boilerplate.csv"])] == [
        "Propranolol lowered blood pressure in 40 patients.",
        "Blood lead was measured in 40 dogs.",
        "Blood lead was measured in 40 dogs (p < 0.05).",
        "Blood lead was measured in 40 dogs.",
        "Copyright law limits the reuse of trial data. Doses <5 mg and ages >60 were compared.",
    ]


TABLES = {
    "Scopus": f"Authors,Title,Year,Source title,DOI,Abstract,PubMed ID,Source,EID\n"
    f"Doe,{T},2021,{J},{DOI},{A},77,Scopus,2-s2.0-1",
    "Web of Science": f"PT\tTI\tSO\tDE\tID\tAB\tPY\tDI\tPM\tUT\n"
    f"J\t{T}\t{J}\ta\tB\t{A}\t2021\t{DOI}\t77\tW",
    "Dimensions": '"About the data: exported on a day",,\nRank,Publication ID,DOI,PMID,Title,'
    f"Abstract,Source title/Anthology title,PubYear\n9,pub.1,{DOI},77,{T},{A},{J},2021",
    "Embase": '"SEARCH QUERY","ducks:ti"\n-----------\n\nTitle,Original Title,Source,Publication '
    f"Year,Abstract,Medline PMID,PUI,DOI\n{T},Blei,{J} (2021) 4:2,2021,{A},77,L20,{DOI}",
    "Embase by row": f'"SEARCH QUERY","ducks:ti"\n---------\n\n"TITLE","{T}"\n"AUTHOR NAMES"'
    f',"Doe A.","Roe B."\n'
    f'"SOURCE","{J} (2021) 4:2"\n"DATE OF PUBLICATION","1 Mar 2021"\n"ABSTRACT","{A}"\n'
    f'"MEDLINE PMID","77","http://www.ncbi.nlm.nih.gov/pubmed/77"\n"DOI","{DOI}"\n',
    "Ovid MEDLINE": "ORN,DB,UI,TI,SO,AB,PM,YR,DO\n"
    f'1,Ovid MEDLINE(R),77,{T},"{J}. 4(2):10-2, 2021 Mar.",{A},'
    f"https://www.ncbi.nlm.nih.gov/pmc/articles/PMC5,2021,https://dx.doi.org/{DOI}",
    "Zotero": "Key,Publication Year,Title,Publication Title,DOI,Abstract Note,Short Title,Extra\n"
    f"AB12,2021,{T},{J},{DOI},{A},Lead,Publisher: Example PMID: 77",
    "Rayyan": f"key,title,year,journal,abstract,doi,pubmed_id\n"
    f"r-1,{T},2021,{J},{A},{DOI}  LK - x,77",
    "EBSCO": "Article Title,Journal Title,Publication Date,Accession Number,DOI,Abstract,Database\n"
    f'{T},{J},="Jun2021",="77",{DOI},{A},MEDLINE',
    "DSpace": "dc.title[de],dc.title[en_US],dc.description[en],dc.description.abstract[],dc.source,"
    f"dc.date.issued,dc.identifier.doi,dc.identifier.pmid\nBlei,{T},Thesis,{A},{J},2021-03,{DOI},77",
}
OPENALEX = {
    "id": "https://openalex.org/W1",
    "doi": f"https://doi.org/{DOI}",
    "display_name": T,
    "publication_year": 2021,
    "ids": {"pmid": "https://pubmed.ncbi.nlm.nih.gov/77"},
    "primary_topic": {"id": "T1", "display_name": "Birds"},
    "primary_location": {"source": {"display_name": J}},
    "abstract_inverted_index": {"lead.": [2], "Ducks": [0], "ate": [1]},
}
CROSSREF = {
    "reference": [{"article-title": "Cited"}],
    "abstract": f"<jats:p>{A}</jats:p>",
    "DOI": DOI,
    "source": "Crossref",
    "title": [T],
    "container-title": [J, "Pond Med"],
    "issued": {"date-parts": [[2021, 3]]},
}
EUROPE_PMC = {"id": "77", "source": "MED", "pmid": "77", "doi": DOI, "title": T, "pubYear": "2021"}
EUROPE_PMC |= {"journalInfo": {"journal": {"title": J}}, "abstractText": A}
CSL = {"id": 5, "title": T, "abstract": A, "container-title": J, "DOI": DOI}
CSL |= {"issued": {"date-parts": [["2021"]]}}
PLAIN = {"title": T, "abstract": A, "journal": J, "date": "2021-03-01", "doi": DOI}
ANSWERS = {
    "OpenAlex": ({"meta": {"count": 1}, "results": [OPENALEX], "group_by": []}, "77"),
    "OpenAlex, one work": (OPENALEX, "77"),
    "Crossref": ({"status": "ok", "message": {"facets": {}, "items": [CROSSREF], "n": 1}}, None),
    "Crossref, one work": ({"status": "ok", "message": CROSSREF}, None),
    "Europe PMC": ({"request": {"query": "x"}, "resultList": {"result": [EUROPE_PMC]}}, "77"),
    "Europe PMC, one article": ({"hitCount": 1, "result": EUROPE_PMC}, "77"),
    "bioRxiv": ({"messages": [{"count": 1}], "collection": [PLAIN | {"published": "NA"}]}, None),
    "CSL": ([CSL], None),
    "pages in a list": ([{"results": [OPENALEX]}], "77"),
    "a saved search": ({"title": "My search", "results": [PLAIN]}, None),
    "an unknown key": ({"found": [PLAIN]}, None),
    "a nested record": ([{"rank": 1, "paper": PLAIN | {"pmid": 77}}], "77"),
    "own results": ({"title": T, "results": [{"n": 1}], "data": {"n": 1}} | PLAIN, None),
    "sections": ([PLAIN | {"abstract": [{"text": "Ducks ate"}, {"text": "lead."}]}], None),
}


def parts_of(citation):
    one = cleaned(citation)
    return one.title, one.abstract, one.journal, one.year, one.doi, one.pmid


@pytest.mark.parametrize("name", TABLES)
def test_tables(name):
    assert list(map(parts_of, read(TABLES[name]))) == [(T, A, J, 2021, DOI, "77")]


@pytest.mark.parametrize("name", ANSWERS)
@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("pages", [1, 3])
def test_answers(name, indent, pages):
    answer, pmid = ANSWERS[name]
    text = "\n".join([json.dumps(answer, indent=indent)] * pages)
    assert list(map(parts_of, read(text))) == [(T, A, J, 2021, DOI, pmid)] * pages


@pytest.mark.parametrize("text", ["[]", '{"meta": {}, "results": []}', "title,abstract\n"])
def test_a_search_that_found_nothing(text):
    assert read(text) == []


def test_nested_parquet():
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([OPENALEX]), file)
    assert parts_of(*read(file.getvalue(), details=False)) == (T, A, J, 2021, DOI, "77")


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Infant, Newborn, Infant, Male", "Infant, Newborn|Infant|Male"),
        ("Infant, Newborn", "Infant, Newborn"),
        ("Humans,Male", "Humans|Male"),
        ("Aspirin/blood, therapeutic use, Blood, Antigens, CD4", "Aspirin|Blood|CD4 Antigens"),
        (
            "Animals/ Blood/ *Lead Poisoning/bl [Blood] / Ducks/",
            "Animals|Blood|Lead Poisoning|Ducks",
        ),
        ("*Stroke/pc, dt [Prevention & Control, Drug Therapy] Humans *Dogs", "Stroke|Humans|Dogs"),
        ("Aspirin/Humans/Infant, Newborn", "Aspirin|Humans|Infant, Newborn"),
        ("Aspirin / blood*; Stroke [*therapy, blood]; Dogs/Blood", "Aspirin|Stroke|Dogs"),
        ("African Americans/psychology; Humans", "Black or African American|Humans"),
        (
            "{'descriptor_ui': 'D004285', 'qualifier_ui': ''}|{'descriptor_ui': 'D004372'}",
            "Dogs|Ducks",
        ),
    ],
)
def test_headings_parted_by_commas_and_slashes(cell, names):
    known = resolver()
    [one] = read(f"title\tmesh\nT\t{cell}\n", resolver=known)
    assert ("|".join(map(NAMES.get, one.mesh)), known.unknown) == (names, {})


def test_an_unknown_name_is_counted_and_not_cut_into_known_ones():
    known = resolver()
    assert known.resolve(["Stroke, Male/therapy", "Dogs"]) == ["D004285"]
    assert known.resolve(["Dogs, Odd, Ducks"]) == ["D004285", "D004372"]
    assert list(known.unknown) == ["Stroke, Male/therapy", "Odd"]


@pytest.mark.parametrize("header", ["MeSH 1,MeSH 2", "mesh,mesh.1", "Major MeSH,Minor MeSH"])
def test_numbered_heading_columns(header):
    assert read(f"title,{header}\nT,D004285,D004372")[0].mesh == ["D004285", "D004372"]


def test_it_says_which_columns_it_read():
    assert notices_for(f"ID,Article Title,Abstract (English)\n1,{T},{A}") == [
        "given: read id from 'ID' (not as a PMID), title from 'Article Title', abstract from "
        "'Abstract (English)'."
    ]
    assert notices_for(json.dumps({"id": "77", "title": T, "abstract": A, "keywords": [A]})) == []


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (f"title,abstract_clean\n{T},{A}", "abstract_clean"),
        (f"title,text,Abstract v2\n{T},Yes,{A}", "Abstract v2"),
        (f"title,Zusammenfassung\n{T},Kurz", "Zusammenfassung"),
        (f"title,body\n{T},{A} {A}", "body"),
        (f"Titel,abstract\n{T},{A}", "Titel"),
        (f'{{"title": "{T}"}}\n' * 30 + f'{{"title": "{T}", "abstract2": "{A}"}}', "abstract2"),
    ],
)
def test_a_column_that_may_hold_the_text_is_named_and_can_be_chosen(content, column):
    assert f"Not read: {column!r}" in notices_for(content)[-1]
    part = "title" if column == "Titel" else "abstract"
    chosen = read(content, columns={part: column.upper()})[-1]
    assert getattr(chosen, part) in (T, A, "Kurz", f"{A} {A}")


def test_columns_that_no_name_tells():
    table = f"Nr;Name;Body\n77;{T};{A}\n"
    [one] = read(table, columns={"title": "Name", "abstract": "Body", "pmid": "Nr"})
    assert (one.title, one.abstract, one.pmid) == (T, A, "77")
    assert read(json.dumps({"a": {"b": T}}), columns={"title": "a.b"})[0].title == T
    assert read("pmid,key,title\n77,k,T", columns={"id": "key"})[0].id == "k"
    for content in (f"title,year\n{T},2021", json.dumps({"title": T})):
        with pytest.raises(InputError, match=r"no column 'Body' .it has 'title'"):
            read(content, columns={"abstract": "Body"})
    with pytest.raises(SettingsError, match="PART one of pmid"):
        read(table, columns={"author": "Name"})


def test_ids_stay_as_written():
    ids = ["1.100", "1.10", "1.0", "1", "001", "2.000"]
    assert [one.id for one in read_current([CASES / "dotted-ids.csv"])] == ids
    objects = [f'{{"id": {id}, "title": "T"}}' for id in ids if id != "001"]
    for text in ("\n".join(objects), f"[{','.join(objects)}]"):
        assert [one.id for one in current(text)] == [id for id in ids if id != "001"]


def test_only_a_pmid_replaces_a_record():
    def lines(ids, **more):
        return "".join(json.dumps({"id": id, "title": "T", **more}) + "\n" for id in ids)

    for text in ("id,title\n1,T\n2,T\n88,T", lines([1, 2, 3]), lines(["a", "b", "c"])):
        assert [one.pmid for one in current(text, text)] == [None] * 6
    assert len(current(*[lines([7, 8], id_is_local=True)] * 2)) == 4
    for text in (
        "pmid,title\n1,T\n2,T\n3,T",
        lines([7, 8, 9]),
        lines([1, 2, 3], indexing="manual"),
    ):
        assert len(current(text, text)) == 3
    assert [one.id for one in current("pubmed id,title\n0,T\n0,U")] == [None, None]


@pytest.mark.parametrize("around", ["```json\n{}\n```\n", "// exported today\n{}"])
@pytest.mark.parametrize(
    "text",
    [
        '{"title": "A"}\n{"title": "B"}',
        '[\n{"title": "A"},\n{"title": "B"}\n]',
        '{"title": {"0": "A", "1": "B"}, "year": {"0": null, "1": 2020}}',
        '{"title": ["A", "B"], "year": [null, 2020]}',
    ],
)
def test_json_that_was_pasted_or_written_by_column(around, text):
    assert [one.title for one in read(around.format(text))] == ["A", "B"]


def test_a_date_that_a_spreadsheet_shows_as_a_number():
    assert [one.year for one in read("title,date\nT,44196\nT,44197")] == [2020, 2021]


def test_a_trial_from_the_registrys_service():
    names = {"nctId": "NCT00000001", "officialTitle": "Longer", "briefTitle": T}
    study = {"identificationModule": names, "descriptionModule": {"briefSummary": A}}
    [one] = read(json.dumps({"studies": [{"protocolSection": study}]}))
    assert (one.id, one.title, one.abstract) == ("NCT00000001", T, A)


def test_training_replaces_records_by_pmid_alone(tmp_path):
    (path := tmp_path / "joined.csv").write_text("id,title\n5,<b>A</b>\nPMID,title\n5,B\n")
    write_parsed(path, tmp_path)
    keys, _ = load_keys([tmp_path], resolver())
    assert (keys["id"].tolist(), pmid_keys(keys).tolist()) == ([5, 5], [NO_ID, 5])
    assert pq.read_table(tmp_path / RECORDS)["title"].to_pylist() == ["A", "B"]


@pytest.mark.parametrize(
    ("header", "medline", "other", "column"),
    [
        ("longDBName,an,title", "MEDLINE Complete", "CINAHL", "an"),
        ("SOURCE,EXTERNAL_ID,TITLE", "MED", "ETH", "EXTERNAL_ID"),
    ],
)
def test_medlines_accession_number_is_a_pmid_and_is_named(header, medline, other, column):
    text = f"{header}\n{medline},90000001,{T}\n{other},90000002,{T}\n"
    assert [(one.pmid, one.journal) for one in read(text)] == [("90000001", None), (None, None)]
    assert f"MEDLINE's PMIDs from '{column}'" in notices_for(text)[0]


def test_the_catalogue_of_a_csl_item_is_not_its_journal():
    item = {"title": T, "source": "Library Catalogue", "issued": {"date-parts": [[2019]]}}
    assert read(json.dumps([item]))[0].journal is None


@pytest.mark.parametrize(
    ("header", "columns", "types"),
    [
        ("Lens ID,Title,MeSH Terms,Publication Type", {}, None),
        ("Number,Title,Notes,Publication Type", {}, None),
        ("Number,Title,MeSH Terms,Publication Type", {}, ["D016428"]),
        ("Number,Title,Notes,Kind", {"publication_types": "Kind"}, ["D016428"]),
    ],
)
def test_only_medlines_types_are_read_and_named(header, columns, types):
    text, notices = f"{header}\n1,{T},Ducks,journal article\n", []
    (one,) = current(text, resolver=resolver(), columns=columns, on_notice=notices.append)
    assert one.publication_types == types
    assert ("publication_types from" in notices[0]) == bool(types)


def test_a_catalogues_dashes_mark_a_subheading():
    (one,) = current(f"title,mesh\n{T},Ducks||Stroke--blood\n", resolver=resolver())
    assert (one.mesh, one.subheadings) == (["D004372", "D020521"], ["D020521/Q000097"])


def test_authors_are_not_offered_as_an_abstract():
    (notice,) = notices_for(f'PMID,Title,Authors\n7,{T},"Doe J, Roe B, Poe C"\n')
    assert "Authors" not in notice


def test_europe_pmcs_xml_reads_as_its_json_does():
    text = f"""<responseWrapper><hitCount>3</hitCount>
<request><queryString>x</queryString></request>
<resultList><result><id>7</id><source>MED</source><pmid>7</pmid><title>{T}</title><doi>{DOI}</doi>
<journalInfo><journal><title>{J}</title></journal></journalInfo><pubYear>2021</pubYear>
<abstractText>{A}</abstractText><meshHeadingList><meshHeading><majorTopic_YN>N</majorTopic_YN>
<descriptorName>Ducks</descriptorName><meshQualifierList><meshQualifier>
<qualifierName>blood</qualifierName><majorTopic_YN>Y</majorTopic_YN></meshQualifier>
</meshQualifierList></meshHeading></meshHeadingList></result>
<result><title>Broken</result>
<result><id>PPR1</id><source>PPR</source><title>Geese</title></result>
</resultList></responseWrapper>"""
    problems = []
    first, last = current(text, resolver=resolver(), on_problem=problems.append)
    assert (first.pmid, first.title, first.abstract, first.journal) == ("7", T, A, J)
    assert (first.year, first.doi, first.major) == (2021, DOI, ["D004372/Q000097"])
    assert (last.id, last.title, len(problems)) == ("PPR1", "Geese", 1)


def test_ovids_older_line_of_substances_has_two_blanks_between_them():
    text = f"TI,MH,RN\n{T},Ducks,0 (CD4 Antigens).  50-78-2 (Aspirin).\n"
    assert current(text, resolver=resolver())[0].substances == ["D015704", "D001241"]


def test_a_cut_off_json_string_is_named_in_full_words():
    problems = []
    current('{"title": "One"}\n{"title": "Tw\n{"title": "Three"}\n', on_problem=problems.append)
    assert str(problems[0]).endswith("(Unterminated string)")
