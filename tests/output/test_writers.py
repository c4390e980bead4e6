import csv
import io
import json

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.output import FORMATS, write_suggestions
from pipeline.suggestion import Heading, Suggestion
from tasks.base.citation import Citation
from tasks.corpus.reading import read_citations

HEADINGS = [Heading("D006801", "Humans", 0.75), Heading("D003924", "Diabetes, Type 2", 0.5)]
PLAIN = Citation('β-cells, "revisited"', "We looked.", "123", "The Journal", 2020)
RIS = (
    "TY  - CHAP\r\nAU  - Doe, Jane\r\nAU  - Roe, R.\r\nT1  - A title\r\nN2  - An abstract.\r\n"
    "KW  - humans\r\nsecond keyword\r\nDO  - 10.1/x\r\nZZ  - private\r\nER  - \r\n\r\n"
)
TABLE = 'PMID,Title,Authors,DOI,Note,Note\r\n77,A title,"Doe J, van Roe RA.",10.1/x,one,two\r\n'


def written(format, *citations, headings=HEADINGS):
    stream = io.BytesIO()
    write_suggestions((Suggestion(one, headings, "D000818") for one in citations), stream, format)
    return stream.getvalue()


def read(content):
    return list(
        read_citations(io.BytesIO(content if isinstance(content, bytes) else content.encode()))
    )


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def main_fields(citation):
    return citation.id, citation.title, citation.abstract, citation.journal, citation.year


def test_table():
    assert written("table", PLAIN, Citation(abstract="Only this.")).decode().split("\n") == [
        '123  β-cells, "revisited"',
        "  0.750  D006801     Humans",
        "  0.500  D003924     Diabetes, Type 2",
        "",
        "Only this.",
        "  0.750  D006801     Humans",
        "  0.500  D003924     Diabetes, Type 2",
        "",
    ]


def test_a_table_passes_no_escape_code_to_the_terminal():
    text = written("table", Citation("a\x1b[2Jb\x9b\r\nc"), headings=[])
    assert text == b"a [2Jb c\n  (no headings)\n"


def test_jsonl_and_parquet_hold_the_same():
    expected = [heading._asdict() for heading in HEADINGS]
    lines = list(map(json.loads, written("jsonl", PLAIN, Citation()).splitlines()))
    assert lines == [{"id": id, "doi": None, "headings": expected} for id in ("123", None)]
    table = pq.read_table(io.BytesIO(written("parquet", PLAIN, Citation())))
    assert table.select(["id", "doi", "headings"]).to_pylist() == lines


def test_a_bioasq_submission_always_has_a_label():
    assert json.loads(written("bioasq", PLAIN)) == {
        "documents": [{"pmid": 123, "labels": ["D006801", "D003924"]}]
    }
    bare = json.loads(written("bioasq", Citation(id="007"), Citation(), headings=[]))["documents"]
    assert bare == [{"pmid": "007", "labels": ["D000818"]}, {"pmid": None, "labels": ["D000818"]}]


def test_no_citations_make_valid_files():
    assert json.loads(written("bioasq")) == {"documents": []}
    assert pq.read_table(io.BytesIO(written("parquet"))).num_rows == 0
    assert len(rows_of(written("csv"))) == 1


def test_an_unknown_format_lists_the_known():
    with pytest.raises(ValueError, match=", ".join(FORMATS)):
        written("text")


@pytest.mark.parametrize("format", ["ris", "csv"])
def test_the_output_reads_back_as_the_citation_with_no_gold_headings(format):
    (again,) = read(written(format, PLAIN))
    assert (main_fields(again), list(again.mesh)) == (main_fields(PLAIN), [])


def test_ris_keeps_the_record_and_adds_marked_keywords():
    added = "KW  - meshline: Humans [mh]\r\nKW  - meshline: Diabetes, Type 2 [mh]\r\n"
    expected = RIS.replace("ER  -", f"{added}ER  -").encode()
    assert written("ris", *read(RIS)) == expected
    assert written("ris", *read(expected)) == expected


def test_csv_keeps_the_columns_and_replaces_an_earlier_prediction():
    first = written("csv", *read(TABLE))
    header, row = rows_of(TABLE.encode())
    assert first.startswith("\ufeff".encode())
    assert [cells[:-2] for cells in rows_of(first)] == [
        [*header, "meshline_headings", "meshline_ids", "meshline_scores"],
        [*row, "Humans; Diabetes, Type 2", "D006801; D003924", "0.7500; 0.5000"],
    ]
    assert written("csv", *read(first)) == first


def test_columns_become_ris_tags_or_notes():
    assert written("ris", *read(TABLE), headings=[]).decode().splitlines() == [
        *("TY  - JOUR", "ID  - 77", "TI  - A title", "AN  - PMID:77", "AU  - Doe, J."),
        *(
            "AU  - van Roe, R.A.",
            "DO  - 10.1/x",
            "N1  - Note: one",
            "N1  - Note: two",
            "ER  - ",
            "",
        ),
    ]


def test_a_row_number_is_not_passed_off_as_a_pmid():
    assert b"PMID" not in written("ris", *read("id,title\n1.0,A title\n"))


def test_ris_tags_become_columns_even_when_a_later_record_brings_them():
    header, first, second = rows_of(written("csv", *read("PMID- 1\n"), *read(RIS)))
    assert dict(zip(header, first, strict=True))["authors"] == ""
    assert dict(zip(header[:-5], second[:-5], strict=True)) == {
        **{"pmid": "", "title": "A title", "abstract": "An abstract.", "journal": "", "year": ""},
        **{"reference type": "CHAP", "authors": "Doe, Jane; Roe, R.", "doi": "10.1/x"},
        **{"keywords": "humans\nsecond keyword", "ZZ": "private"},
    }


def test_columns_that_look_like_ris_tags_are_still_columns():
    table = "AU,TI,SP,ID,BP,DI,PM\r\nDoe,A title,A sponsor,A keyword,5,10.1/x,77\r\n"
    assert [row[:-5] for row in rows_of(written("csv", *read(table)))] == rows_of(table.encode())
    assert written("ris", *read(table), headings=[]).decode().splitlines()[1:-2] == [
        *("ID  - 77", "TI  - A title", "AN  - PMID:77", "AU  - Doe", "N1  - SP: A sponsor"),
        *("N1  - ID: A keyword", "SP  - 5", "DO  - 10.1/x"),
    ]


def test_exports_of_several_databases_share_their_columns():
    exports = ("PMID,Title,DOI\n1,One,x\n", "id,Article Title\n9,Two\n", "PMID- 3\nTI  - Three\n")
    rows = rows_of(written("csv", *(read(export)[0] for export in exports)))
    assert [row[:4] for row in rows] == [
        ["PMID", "Title", "DOI", "id"],
        ["1", "One", "x", ""],
        ["", "Two", "", "9"],
        ["3", "Three", "", ""],
    ]


def test_pubmeds_books_and_chapters_are_not_journal_articles():
    book = (
        "<BookDocument><PMID>5</PMID><Book><BookTitle>Handbook</BookTitle></Book>{}</BookDocument>"
    )
    xml = f"<PubmedBookArticle>{book}</PubmedBookArticle>"
    for text in (
        xml.format("<ArticleTitle>Lead</ArticleTitle>"),
        "PMID- 5\nTI  - Lead\nBTI - Handbook",
    ):
        assert written("ris", *read(text), headings=[]).decode().splitlines()[:-2] == [
            *("TY  - CHAP", "ID  - 5", "TI  - Lead", "T2  - Handbook", "AN  - PMID:5")
        ]
    assert written("ris", *read(xml.format(""))).startswith(
        b"TY  - BOOK\r\nID  - 5\r\nTI  - Handbook"
    )


def test_an_earlier_prediction_does_not_become_a_note():
    assert written("ris", *read(written("csv", *read(TABLE)))) == written("ris", *read(TABLE))


@pytest.mark.parametrize(
    "cell", ["Doe, J.; Roe, R.", "Doe, J. and Roe, R.", "Doe J, Roe R.", "Food and Drug Agency"]
)
def test_each_author_gets_a_line(cell):
    ris = written("ris", Citation("T", fields=[("Authors", cell)]))
    assert ris.count(b"AU  - ") == (2 if "Doe" in cell else 1)


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "\rx"])
def test_a_formula_stays_text(text):
    header, row = rows_of(written("csv", Citation(fields=[(text, text), ("n", "-1.5")])))
    assert (header[0], row[:2]) == (f"'{text}", [f"'{text}", "-1.5"])


AWKWARD = st.lists(
    st.sampled_from(
        [
            "\n",
            "\r",
            "\u2028",
            "\x85",
            " ",
            "\ufeff",
            "ER  - ",
            "TY  - JOUR",
            "KW  -",
            "x",
            '"',
            ",",
        ]
    )
).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(AWKWARD, AWKWARD)
def test_text_cannot_start_a_ris_field_or_a_csv_cell(title, note):
    citation = Citation(f"T{title}", fields=[("Title", f"T{title}"), ("Remark", f"R{note}")])
    (again,) = read(written("ris", citation))
    assert [tag for tag, _ in again.fields] == ["TY", "TI", "N1", "KW", "KW"]
    assert rows_of(written("csv", citation))[1][:-5] == [f"T{title}", f"R{note}"]


def tags_of(content, *tags):
    lines = (line.split("  - ", 1) for line in content.decode().splitlines())
    return [line[1] for line in lines if line[0] in tags]


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        (
            "Smith JA, van Roe R Jr, The Lead and Duck Group.",
            "Smith, J.A.|van Roe, R., Jr|The Lead and Duck Group.",
        ),
        ("Smith J.A., Øst É.-M.", "Smith, J.A.|Øst, É.-M."),
        ("Smith, JA; Doe, Jane (57000000001); LI, WEI", "Smith, J.A.|Doe, Jane|LI, WEI"),
        ("Smith, J.A., Doe, J.", "Smith, J.A.|Doe, J."),
        ("Smith JA\n\nDoe J", "Smith, J.A.|Doe, J."),
        ("Jane A. Doe|Jan van Roe", "Doe, Jane A.|van Roe, Jan"),
        ("Jane Doe, J. Roe and Ann Poe", "Doe, Jane|Roe, J.|Poe, Ann"),
        ("De La Cruz, Mary Ann", "De La Cruz, Mary Ann"),
        ("World Health Organization; Study Group ABC", "World Health Organization|Study Group ABC"),
        (
            '[{"family": "Doe", "given": "Jane"}, {"author": {"display_name": "Al Roe"}}]',
            "Doe, Jane|Roe, Al",
        ),
    ],
)
def test_people_are_written_surname_first(cell, names):
    ris = written("ris", Citation("T", fields=[("Author(s)", cell)]))
    assert tags_of(ris, "AU") == names.split("|")


def test_pubmeds_short_names_are_people_and_its_groups_are_not():
    xml = (
        "<MedlineCitation><PMID>1</PMID><Article><AuthorList><Author><LastName>Smith</LastName>"
        "<Initials>JA</Initials></Author><Author><CollectiveName>Lead UK</CollectiveName></Author>"
        "</AuthorList></Article></MedlineCitation>"
    )
    for text in (xml, "PMID- 1\nAU  - Smith JA\nCN  - Lead UK\n"):
        assert tags_of(written("ris", *read(text)), "AU") == ["Smith, J.A.", "Lead UK"]


def test_medline_text_loses_no_field_in_a_table():
    fields = {"AD": "Pond Street", "PT": "Review", "GR": "G1/Example", "PMC": "PMC9", "VI": "3"}
    fields |= {"RN": "0 (Lead)", "DP": "2021 Mar 4", "MH": "Ducks/*blood", "EDAT": "2021/03/05"}
    text = "PMID- 1\n" + "".join(f"{tag:4}- {value}\n" for tag, value in fields.items())
    row = dict(zip(*rows_of(written("csv", *read(text))), strict=True))
    assert (row["address"], row["grants"]) == ("Pond Street", "G1/Example")
    ris = written("ris", *read(text)).decode()
    assert all(value in "|".join(row.values()) and value in ris for value in fields.values())


@pytest.mark.parametrize("kind", ["BOOK", "CHAP", "SLIDE"])
def test_a_record_survives_a_table(kind):
    lines = [f"TY  - {kind}", "TI  - T", "T2  - Pond", "PY  - 2021", "AU  - Doe, Jane"]
    lines += [
        "A2  - Roe, R.",
        "VL  - 2021",
        "SP  - 4",
        "PB  - Press",
        "CY  - Leeds",
        "DO  - 10.1/x",
    ]
    table = written("csv", *read("\n".join([*lines, "ER  - "])))
    assert written("ris", *read(table), headings=[]).decode().splitlines()[:-2] == lines


def test_another_exports_kind_of_publication_becomes_the_type():
    assert tags_of(written("ris", *read("Item Type,Title\nbookSection,T\n")), "TY") == ["CHAP"]


def test_parquet_has_the_doi():
    table = pq.read_table(io.BytesIO(written("parquet", *read(RIS), PLAIN)))
    assert table["doi"].to_pylist() == ["10.1/x", None]


@pytest.mark.parametrize(
    "layout",
    [
        "TY  - JOUR\nTI  - {}\nAB  - {}\nER  - \n",
        "PMID- 1\nTI  - {}\nAB  - {}\n",
        "@article{{k, title={{{}}}, abstract={{{}}}}}",
        "Article Title,Abstract\n{},{}\n",
    ],
)
def test_exports_keep_the_text_that_was_not_indexed(layout):
    texts = ["Lead in <i>Anas</i>", "It rose. © 2021 Example Press. All rights reserved."]
    citations = read(layout.format(*texts))
    assert tags_of(written("ris", *citations), "TI", "AB", "N1") == texts
    assert set(texts) <= set(rows_of(written("csv", *citations))[1])


@pytest.mark.parametrize(("other", "tag"), [("Pond Med", "J2"), ("Pond Medicine. 4(2):10", "N1")])
def test_a_second_journal_column_is_an_abbreviation_only_if_shorter(other, tag):
    ris = written("ris", *read(f"title,journal,SO\nT,Pond Medicine,{other}\n"))
    assert [line.endswith(other) for line in tags_of(ris, tag)] == [True]
