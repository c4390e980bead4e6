"""A citation stays the same on its way through two output formats."""

import io
import json
from dataclasses import replace

import pytest

from pipeline.output import write_suggestions
from tasks.corpus.reading import read_citations
from tests.output.records import WHOLE

T, A, J = "Lead in ducks", "Ducks ate lead.", "Pond Medicine"
NESTED = [
    {"ids": {"pmid": 7}, "id": "W1", "title": T, "abstract": A, "journal": {"name": J}},
    {"pmid": 7, "metadata": {"title": T}, "abstract": [{"text": A}], "journal": J},
    {"pmid": 7, "title": T, "abstractText": A, "journalInfo": {"journal": {"title": J}}},
]


def through(text, *formats):
    content = text.encode()
    for format in formats:
        citations, stream = read_citations(io.BytesIO(content), details=True), io.BytesIO()
        write_suggestions([replace(WHOLE, citation=one) for one in citations], stream, format)
        content = stream.getvalue()
    (citation,) = read_citations(io.BytesIO(content))
    return citation


@pytest.mark.parametrize("formats", [("csv", "ris"), ("ris", "xlsx"), ("xlsx", "nbib")])
@pytest.mark.parametrize("record", NESTED)
def test_nested_json(record, formats):
    one = through(json.dumps(record), *formats)
    assert (one.pmid, one.title, one.abstract, one.journal) == ("7", T, A, J)


def test_a_row_number_never_becomes_a_pmid():
    one = through(f"id,title\n7,{T}\n", "nbib", "csv")
    assert (one.id, one.pmid) == ("7", None)


def test_a_pmid_that_convert_printed_reaches_ris():
    assert through(json.dumps({"id": "7", "title": T, "indexing": "manual"}), "ris").pmid == "7"
