import csv
import io

import openpyxl
import pytest

from pipeline.output import write_suggestions, xlsx
from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tests.output.records import WHOLE, main_fields, read, written


def sheets_of(content):
    return openpyxl.load_workbook(io.BytesIO(content)).worksheets


def rows_of(sheet):
    return [[cell or "" for cell in row] for row in sheet.values]


def test_it_has_the_rows_of_csv_under_a_frozen_header():
    citations = [Citation("T", "word " * 100, "123"), *read("Title,Shelf\nOther,B4\n")]
    (sheet,) = sheets_of(written("xlsx", *citations))
    text = written("csv", *citations).decode("utf-8-sig")
    assert rows_of(sheet) == list(csv.reader(io.StringIO(text)))
    assert sheet.freeze_panes == "A2"
    assert sheet.column_dimensions["A"].width < 10 < 50 < sheet.column_dimensions["C"].width < 62


def test_no_citations_make_a_header():
    stream = io.BytesIO()
    write_suggestions([], stream, "xlsx")
    assert [row[0] for row in rows_of(sheets_of(stream.getvalue())[0])] == ["id"]


def test_text_stays_text():
    texts = ["=1+1", "{=A1}", "1.100", "007", "2020-03-04", "TRUE", "http://example.org", " a\nb "]
    texts += ["<r>x</r>", "#N/A"]
    content = written("xlsx", *(Citation("T", fields=[("title", "T"), ("x", t)]) for t in texts))
    cells = sheets_of(content)[0]["B"][1:]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(t, "s", None) for t in texts]


def test_meshline_reads_it_back():
    citations = [
        Citation("=A title", "β \x01 _x0041_ & <b>", "1.100", "The Journal", 2020, doi="10.1/x"),
        Citation("Another", id="a-7"),
    ]
    assert list(map(main_fields, read(written("xlsx", *citations)))) == list(
        map(main_fields, citations)
    )


@pytest.mark.parametrize(
    "abstract", ["abc" * 30_000, "a" + "🦆" * 20_000, "ab" + "🦆" * 20_000], ids=len
)
def test_a_long_cell_goes_on_in_the_next_columns(abstract):
    content = written("xlsx", Citation("T", abstract, journal="J"), WHOLE.citation)
    header, long, short = rows_of(sheets_of(content)[0])
    end = header.index("journal")
    assert set(header[3:end]) == {"abstract (continued)"}
    assert "".join(long[2:end]) == abstract
    assert max(len(cell.encode("utf-16-le")) for cell in long) <= 2 * 32_767
    assert (long[end], short[end]) == ("J", "The Journal")
    assert [one.abstract for one in read(content)] == [abstract, "It helped."]


@pytest.mark.parametrize(("count", "heights"), [(4, [3, 3]), (5, [3, 3, 2])])
def test_rows_go_on_in_the_next_sheet(monkeypatch, count, heights):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    titles = [f"Title {number}" for number in range(count)]
    content = written("xlsx", *map(Citation, titles))
    assert [sheet.max_row for sheet in sheets_of(content)] == heights
    assert [one.title for one in read(content)] == titles


def test_too_many_columns_are_refused():
    fields = [(f"column {number}", "x") for number in range(16_384)]
    with pytest.raises(InputError, match="write CSV instead"):
        written("xlsx", Citation("T", fields=fields))
