import csv
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from tasks.base.errors import InputError
from tests.corpus.writers import plain, read


def test_a_table_as_a_person_saves_it():
    text = (
        "sep=;\nMy search, March;;\n;;\n PMID ;TITLE;Year;Notes;\n"
        '12.0;"Two\nlines";03/04/2019;a, b;\n;;;;\n"1,234";Short\n;Only a title;NA;;\n'
        " PMID ;TITLE;Year;Notes;\n5;Split; in two;2001;x;y\n1,23E+07;Rounded;;;\n"
    )
    problems = []
    found = read(text, on_problem=problems.append)
    assert [(one.id, one.title, one.year) for one in found] == [
        ("12", "Two lines", 2019),
        ("1234", "Short", None),
        (None, "Only a title", None),
    ]
    assert found[0].fields[3] == ("Notes", "a, b")
    assert [line.partition(":")[0] for line in problems] == ["given, line 11", "given, line 12"]


@pytest.mark.parametrize(
    "text",
    [
        "```csv\npmid,title\n1,One\n2,Two\n```\n",
        "| PMID | Title |\n|:---|---:|\n| 1 | One |\n| 2 | Two |\n",
        "pmid,title\n1,One\nTitle,Abstract,PubMed ID\nTwo,,2\n",
    ],
)
def test_markdown_and_joined_tables_make_no_rows_and_lose_none(text):
    assert [(one.id, one.title) for one in read(text)] == [("1", "One"), ("2", "Two")]


def test_a_row_is_not_taken_for_a_header():
    assert len(read("title,type,journal\nOne,Abstract,Journal\nTwo,Abstract,Journal\n")) == 2


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_workbooks(suffix):
    """Each has a sheet of notes, then a title row, an empty row, numbers and a date."""
    content = Path(__file__).with_name(f"search.{suffix}").read_bytes()
    assert plain(read(content), ("id", "title", "abstract", "year")) == [
        {"id": "12345678", "title": "β-cells", "abstract": "Two lines", "year": 2019},
        {"id": None, "title": "Only a title", "abstract": "", "year": None},
    ]
    with pytest.raises(InputError, match="cut off or damaged"):
        read(content[: len(content) // 2])


def test_a_word_document_is_refused_as_one():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in ("[Content_Types].xml", "word/document.xml"):
            archive.writestr(name, "<a/>")
    with pytest.raises(InputError, match="is a Word document"):
        read(file.getvalue())


def test_a_workbook_with_a_stray_cell_is_refused_before_it_fills_memory():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["AZ1048576"] = "title", "stray"
    book.save(file)
    with pytest.raises(InputError, match="stray cells"):
        read(file.getvalue())


def test_quotes_and_commas_that_nobody_escaped():
    assert read('id\ttitle\n1\t"Smart" drugs\n')[0].title == '"Smart" drugs'
    assert [one.title for one in read("Title\nOne, two\nThree\n")] == ["One, two", "Three"]


def tsv(rows, quoted=False):
    rows, text = [("pmid", "title", "abstract"), *rows], io.StringIO()
    csv.writer(text, delimiter="\t").writerows(rows)
    return text.getvalue() if quoted else "".join("\t".join(row) + "\n" for row in rows)


def cells_of(text):
    return [tuple(filter(None, (one.id, one.title, one.abstract))) for one in read(text)]


@pytest.mark.parametrize(
    "rows",
    [
        [("1", '"Unclosed title', "A"), ("2", "Two", "B"), ("3", "Three", "C")],
        [("1", "One", '"Unclosed abstract')],
        [("1", '"Unclosed', "A"), ("2", '"Silent" ischaemia', "B"), ("3", '"Again', "C")],
        [("1", '"Unclosed', "A"), ("2", "Two", 'A tube of 5"'), ("3", "Three", "C")],
        [("1", "One", '"Unclosed'), ("2", 'A tube of 5"', "B")],
        [("1", '"Unclosed', 'A tube of 5"')],
        [("1", '"Unclosed'), ("2", 'A tube of 5"'), ("3", "Three", "C")],
        [("1", '"Silent" ischaemia', "A"), ("2", '"Unclosed', "B"), ("3", 'Of 5"', "C")],
    ],
)
def test_a_tsv_with_bare_quotation_marks_gives_every_row(rows):
    assert cells_of(tsv(rows)) == rows


@pytest.mark.parametrize(
    "cell",
    [
        '"Silent" ischaemia',
        '"Unclosed',
        "a\tb",
        "a\nb",
        "a\n\tb",
        "a\tb\n\nc\td\te",
        '"a"\tb\n2\tc',
    ],
)
def test_a_tsv_with_quoted_cells_keeps_them_whole(cell):
    rows = [("1", cell, "A"), ("2", "Two", cell), ("3", cell, cell)]
    expected = [tuple(" ".join(text.split()) for text in row) for row in rows]
    assert cells_of(tsv(rows, quoted=True)) == expected


def test_a_tsv_that_reads_both_ways_or_is_cut_off_is_refused():
    with pytest.raises(InputError, match="line 2: the quotation marks here and on line 4"):
        read(tsv([("1", '"Unclosed', "A"), ("2", "Two", "B"), ("3", 'Of 5"', "C")]))
    with pytest.raises(InputError, match="line 2: a quotation mark is never closed"):
        read(tsv([("1", "One", "Two\nparagraphs")], quoted=True)[:-6])


def test_a_list_of_titles_may_open_quotations():
    titles = ['"Silent" ischaemia', '"Unclosed', "One, two"]
    assert [one.title for one in read("\n".join(["Title", *titles]))] == titles
