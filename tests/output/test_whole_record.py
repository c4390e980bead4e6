import csv
import io
import json
from dataclasses import replace
from itertools import combinations

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rispy

from pipeline.output import write_suggestions
from pipeline.output.parquet import suggestion_table
from pipeline.suggestion import Label
from tasks.base.citation import RECORD_PARTS, Citation
from tasks.base.errors import InputError
from tasks.ensemble.outside import read_outside
from tests.output.records import AS_MEDLINE, OTHER, PARTS, VOCABULARY, WHOLE, read, written

EMPTY = replace(OTHER, headings=[])


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def keywords(content):
    (record,) = rispy.loads(content.decode().replace("\r\n", "\n"))
    return record["keywords"]


def with_only(parts):
    headings = [
        one.having(
            one.major if "major" in parts else None,
            one.subheadings if "subheadings" in parts else None,
        )
        for one in WHOLE.headings
    ]
    lacking = {"publication_types", "substances"} - set(parts)
    return replace(WHOLE, headings=headings, **dict.fromkeys(lacking))


def test_the_table_has_major_topics_first_and_check_tags_last():
    assert written("table").decode().splitlines() == [
        "123  Budesonide in asthma",
        "  0.750  D001249     Asthma/*drug therapy/genetics",
        "  0.500  D019819     *Budesonide",
        "  0.875  D008168     Lung/genetics",
        "  1.000  D006801     Humans",
        "  Publication types:",
        "  0.875  D016449     Randomized Controlled Trial",
        "  Substances:",
        "  0.500  D019819     Budesonide",
        "  0.250  C000001     pondamycin",
    ]


def test_csv_has_columns_for_each_part():
    (row,) = csv_rows(written("csv"))
    added = {name[9:]: cell.split("; ") for name, cell in row.items() if "meshline_" in name}
    assert (len(added.pop("checksums")), added.pop("reviewed")) == (4, [""])
    assert added == {
        "headings": ["Asthma", "Budesonide", "Lung", "Humans"],
        "ids": ["D001249", "D019819", "D008168", "D006801"],
        "scores": ["0.7500", "0.5000", "0.8750", "1.0000"],
        "mesh_terms": AS_MEDLINE,
        "major_ids": PARTS["major"],
        "subheading_ids": PARTS["subheadings"],
        "subheading_scores": ["0.7500", "0.5000", "0.7500"],
        "publication_types": ["Randomized Controlled Trial"],
        "publication_type_ids": PARTS["publication_types"],
        "publication_type_scores": ["0.8750"],
        "substances": ["Budesonide", "pondamycin"],
        "substance_ids": PARTS["substances"],
        "substance_scores": ["0.5000", "0.2500"],
    }


def test_a_json_line_has_the_record_best_first():
    line = json.loads(written("jsonl"))
    assert [one["name"] for one in line["headings"]] == ["Humans", "Lung", "Asthma", "Budesonide"]
    assert line["headings"][2] == {
        **{"ui": "D001249", "name": "Asthma", "score": 0.75, "major": True},
        "subheadings": [
            {"ui": "Q000235", "name": "genetics", "score": 0.75, "major": False},
            {"ui": "Q000188", "name": "drug therapy", "score": 0.5, "major": True},
        ],
    }
    assert line["substances"][1] == {"ui": "C000001", "name": "pondamycin", "score": 0.25}
    assert json.loads(written("bioasq"))["documents"] == [
        {"pmid": 123, "labels": [one.ui for one in WHOLE.headings]}
    ]


@pytest.mark.parametrize("parts", [some for n in range(5) for some in combinations(PARTS, n)])
def test_parquet_and_the_table_have_what_json_has_whichever_parts_the_model_gives(parts):
    whole = with_only(parts)
    empty = replace(whole, headings=[])
    stream = io.BytesIO()
    write_suggestions(iter([empty, whole]), stream, "parquet")
    table = pq.read_table(stream)
    assert table.drop_columns("title").to_pylist() == [empty.to_dict(), whole.to_dict()]
    assert table == suggestion_table([empty, whole])
    assert table.schema == suggestion_table([], parts).schema


def test_duckdb_reads_the_nested_parts(tmp_path):
    (path := tmp_path / "out.parquet").write_bytes(written("parquet"))
    query = (
        "SELECT h.name, s.name, publication_types[1].ui FROM read_parquet(?), "
        "unnest(headings) AS a(h), unnest(h.subheadings) AS b(s) WHERE s.major"
    )
    assert duckdb.execute(query, [str(path)]).fetchall() == [("Asthma", "drug therapy", "D016449")]


def test_given_the_parts_the_columns_do_not_depend_on_the_citations():
    stream = io.BytesIO()
    write_suggestions([EMPTY], stream, "csv", RECORD_PARTS)
    assert csv_rows(stream.getvalue())[0].keys() == csv_rows(written("csv"))[0].keys()


def test_ris_marks_each_prediction():
    assert keywords(written("ris")) == [
        *(f"meshline: {heading} [mh]" for heading in AS_MEDLINE),
        "meshline: Randomized Controlled Trial [pt]",
        *("meshline: Budesonide [nm]", "meshline: pondamycin [nm]"),
    ]


@pytest.mark.parametrize("separator", ["\nKW  - ", "\n", "; ", ", "])
def test_indexing_again_replaces_the_marked_keywords_however_they_were_joined(separator):
    own = ["Asthma", "Lung [mh]", "meshline: check later"]
    first, *ours = keywords(written("ris"))
    joined = separator.join([first, own[0], *ours[:2], *own[1:], *ours[2:]])
    layout = "TY  - JOUR\nTI  - T\nKW  - {}\nER  - \n"
    for format in ("ris", "csv", "nbib"):
        again, fresh = (
            written(format, *read(layout.format(given)), like=OTHER)
            for given in (joined, separator.join(own))
        )
        assert again == fresh
        assert all(keyword.encode() in again for keyword in own)


def test_marked_keywords_in_a_reference_managers_table_are_replaced_too():
    table = "Title,Manual Tags\nT,mine; meshline: Lung [mh]\n"
    assert keywords(written("ris", *read(table), like=OTHER)) == ["mine", "meshline: *Ducks [mh]"]


def test_a_semicolon_in_a_name_does_not_part_it():
    like = replace(EMPTY, substances=[Label("C000002", "fusion t(9;22)", 0.5)])
    assert keywords(written("ris", like=like)) == ["meshline: fusion t(9,22) [nm]"]
    assert csv_rows(written("csv", like=like))[0]["meshline_substances"] == "fusion t(9,22)"


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_indexing_a_table_again_replaces_every_added_column(format):
    (again,) = read(written(format))
    assert written("csv", again, like=OTHER) == written("csv", like=OTHER)
    assert not (again.mesh or again.major or again.publication_types or again.substances)


@pytest.mark.parametrize("format", ["jsonl", "parquet", "csv", "xlsx", "bioasq", "ris", "nbib"])
def test_the_descriptors_read_back_as_predictions(format, tmp_path):
    ids = ["123", "a-7"]
    (tmp_path / "out").write_bytes(written(format, *(Citation("T", id=id) for id in ids)))
    predictions = read_outside(tmp_path / "out", VOCABULARY).predictions(pa.array(ids))
    for row in range(2):
        found = predictions.headings.take(predictions.decisions.row(row)[0])
        assert set(found) == {one.ui for one in WHOLE.headings}


@pytest.mark.parametrize("format", ["jsonl", "parquet", "csv", "xlsx"])
@pytest.mark.parametrize("parts", [(), ("subheadings", "substances"), tuple(PARTS)])
def test_the_parts_read_back_as_lists_of_ids(format, parts, tmp_path):
    (tmp_path / "out").write_bytes(written(format, like=with_only(parts)))
    table = read_outside(tmp_path / "out", VOCABULARY).parts(pa.array(["9", "123"]))
    assert {part: list(map(set, rows)) for part, rows in table.to_pydict().items()} == {
        part: [set(), set(PARTS[part])] for part in parts
    }


@pytest.mark.parametrize("text", ["TY  - JOUR\nTI  - T\nKW  - Lung\nER  - ", "PMID- 1\nMH  - Lung"])
def test_a_records_own_terms_are_not_predictions(text, tmp_path):
    (tmp_path / "out").write_text(text)
    with pytest.raises(InputError, match="holds no predictions"):
        read_outside(tmp_path / "out", VOCABULARY)
