import io
from dataclasses import replace

import pytest
from Bio import Medline
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.suggestion import Label
from tasks.base.citation import Citation
from tasks.corpus.reading import read_citations
from tests.output.records import AS_MEDLINE, BARE, OTHER, PARTS, WHOLE, main_fields, read, written

INDEXED = """\
PMID- 7
OWN - NLM
STAT- MEDLINE
IS  - 1234-5678 (Print)
DP  - 2021 Mar 4
TI  - Lead in ducks.
FAU - Doe, Jane
AU  - Doe J
AD  - Pond Street
PT  - Review
PT  - Retracted Publication
RN  - 2P299V784P (Lead)
MH  - Lung/*blood
GN  - KIE: a note
"""


def parsed(content):
    return list(Medline.parse(io.StringIO(content.decode())))


def test_the_record_reads_back():
    (record,) = parsed(written("nbib"))
    assert record == {
        **{"PMID": "123", "OWN": "NOTNLM", "DP": "2020", "JT": "The Journal"},
        **{"TI": "Budesonide in asthma", "AB": "It helped."},
        **{"LID": "10.1/x [doi]", "AID": ["10.1/x [doi]"]},
        "PT": ["Randomized Controlled Trial"],
        "RN": ["0 (Budesonide)", "0 (pondamycin)"],
        "MH": AS_MEDLINE,
        "GN": ["Predicted by meshline, not assigned by NLM: PT, RN, MH"],
    }
    (again,) = read(written("nbib"))
    assert main_fields(again) == main_fields(WHOLE.citation)
    assert set(again.mesh) == {one.ui for one in WHOLE.headings}
    for part in ("major", "subheadings", "publication_types"):
        assert set(getattr(again, part)) == set(PARTS[part])
    assert again.indexing == "automated"


def test_a_citation_with_no_pmid_is_given_none():
    citations = [
        Citation("One"),
        Citation("Two", id="17", id_is_local=True),
        Citation(abstract="Three", id="NCT01"),
        Citation("Four", id="4"),
    ]
    content = written("nbib", *citations)
    assert content.startswith(b"PMID- \n")
    assert [record["PMID"] for record in parsed(content)] == ["", "", "", "4"]
    assert list(map(main_fields, read(content))) == list(map(main_fields, citations))
    assert written("nbib", *read(content)) == content


def test_nlms_own_indexing_is_kept_in_notes():
    (record,), (original,) = parsed(written("nbib", *read(INDEXED))), parsed(INDEXED.encode())
    assert record["MH"] == AS_MEDLINE
    assert record["PT"] == ["Randomized Controlled Trial", "Retracted Publication"]
    assert record["GN"] == [
        "KIE: a note",
        "Predicted by meshline, not assigned by NLM: PT, RN, MH",
        *("Original OWN: NLM", "Original STAT: MEDLINE", "Original PT: Review"),
        *("Original PT: Retracted Publication", "Original RN: 2P299V784P (Lead)"),
        "Original MH: Lung/*blood",
    ]
    assert "STAT" not in record
    assert all(record[tag] == original[tag] for tag in ("IS", "DP", "TI", "FAU", "AU", "AD"))


def test_what_the_model_does_not_predict_stays_in_place():
    (record,) = parsed(written("nbib", *read(INDEXED), like=BARE))
    assert (record["PT"][0], record["RN"]) == ("Review", ["2P299V784P (Lead)"])
    assert record["GN"][1].endswith("NLM: MH")


def test_indexing_again_replaces_the_predictions_and_keeps_nlms():
    again = read(written("nbib", *read(INDEXED)))
    assert written("nbib", *again, like=OTHER) == written("nbib", *read(INDEXED), like=OTHER)
    ris = written("ris", *again, like=OTHER)
    assert b"NLM's MeSH headings: Lung/*blood\r\n" in ris
    assert b"Asthma" not in ris and b"Randomized" not in ris


def test_nlms_indexing_in_xml_is_kept_in_notes():
    xml = (
        "<MedlineCitation><PMID>7</PMID><ChemicalList><Chemical><RegistryNumber>0</RegistryNumber>"
        '<NameOfSubstance UI="D007854">Lead</NameOfSubstance></Chemical></ChemicalList>'
        '<MeshHeadingList><MeshHeading><DescriptorName UI="D008168">Lung</DescriptorName>'
        '<QualifierName UI="Q000097" MajorTopicYN="Y">blood</QualifierName></MeshHeading>'
        "</MeshHeadingList></MedlineCitation>"
    )
    notes = " ".join(parsed(written("nbib", *read(xml)))[0]["GN"])
    assert "NLM's MeSH headings: Lung/*blood" in notes and "0 (Lead)" in notes


def test_ris_fields_get_medlines_tags_or_become_notes():
    ris = (
        "TY  - CHAP\nTI  - Lead\nT2  - Handbook\nAU  - Doe, Jane A.\nAU  - Roe, J.-P., Jr\n"
        "AU  - Pond Group\nA2  - Poe, AB\nVL  - 3\nSP  - 4\nEP  - 9\nSN  - 978-3-16-148410-0\n"
        "KW  - ducks\ngeese\nUR  - http://example.org\nN1  - Read it\nER  - \n"
    )
    (record,) = parsed(written("nbib", *read(ris), like=BARE))
    assert record == {
        **{"PMID": "", "OWN": "NOTNLM", "TI": "Lead", "JT": "Handbook", "BTI": ["Handbook"]},
        **{"FAU": ["Doe, Jane A.", "Roe, J.-P., Jr"], "AU": ["Doe JA", "Roe JP Jr"]},
        **{"CN": ["Pond Group"], "FED": ["Poe, AB"], "ED": ["Poe AB"], "VI": "3", "PG": "4-9"},
        **{"ISBN": ["978-3-16-148410-0"], "PT": ["Book Chapter"], "MH": ["Ducks"]},
        **{"OTO": ["NOTNLM"], "OT": ["ducks", "geese"]},
        "GN": [
            "url: http://example.org",
            "Read it",
            "Predicted by meshline, not assigned by NLM: MH",
        ],
    }


def test_a_long_substance_stays_one():
    name = "very long " * 12 + "acid"
    content = written("nbib", like=replace(WHOLE, substances=[Label("C000002", name, 0.5)]))
    assert parsed(content)[0]["RN"] == [f"0 ({name})"]


WORDS = st.sampled_from(["a", " ", " ", "word ", "x" * 40, "\xa0", "β", "MH  - ", "PMID- 9", "\n"])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(WORDS, min_size=10, max_size=80).map("".join))
def test_wrapping_changes_no_text(text):
    content = written("nbib", Citation("T", f"A{text}Z"), like=BARE)
    (record,), (again,) = parsed(content), read(content)
    assert (record["PMID"], record["MH"], record["AB"]) == ("", ["Ducks"], again.abstract)
    assert again.abstract.split() == f"A{text}Z".split()
    assert "\n" in text or again.abstract == f"A{text}Z"


def test_lines_are_filled_to_pubmeds_width():
    text = written("nbib", Citation(f"{'a' * 79} b c {'d' * 90} e")).decode()
    assert f"TI  - {'a' * 79} b \n      c \n      {'d' * 90} \n      e\n" in text


def test_pubmeds_own_lines_come_out_as_they_went_in(shared):
    path = shared / "formats" / "medline_text" / "asreview_pubmed_misnamed.ris"
    lines = written("nbib", *read_citations(path), like=BARE).decode().splitlines()
    replaced = ("MH  - ", "OWN - ", "STAT- ")
    given = [line for line in path.read_text().splitlines() if not line.startswith(replaced)]
    assert set(given) <= set(lines)


@pytest.mark.parametrize("pattern", ["ris/*", "medline_text/*", "*_csv/*", "pubmed_xml/[bj]*.xml"])
def test_real_exports_read_back(shared, pattern):
    for path in (shared / "formats").glob(pattern):
        given = list(read_citations(path))
        content = written("nbib", *given)
        assert list(map(main_fields, read(content))) == list(map(main_fields, given)), path
        assert [(one["PMID"], one.get("TI", ""), one["MH"]) for one in parsed(content)] == [
            (one.pmid or "", one.title, AS_MEDLINE) for one in given
        ], path
