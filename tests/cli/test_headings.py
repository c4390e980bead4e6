import csv
import json
from collections import Counter
from dataclasses import replace

import pytest

from pipeline.indexer import Indexer
from pipeline.queries import QueryOptions, ovid_query, pubmed_query
from tests import invented
from tests.model.make_stored import STORED

MODEL = STORED / "format-2"
CITATIONS = invented.citations(30, seed=6, whole=True)
FIRST, SECOND = invented.DESCRIPTORS[:2]
SEEDS = f"""\
PMID- 1
TI  - One
MH  - Humans
MH  - {FIRST.name}/*genetics
MH  - {SECOND.name}

PMID- 2
TI  - Two
MH  - Humans
MH  - {FIRST.name}
MH  - Ponds
""".encode()


@pytest.fixture
def headings(meshline):
    return lambda *given, stdin=SEEDS: meshline(
        "headings", "-m", MODEL, "--workers", 1, *given, stdin=stdin
    )


def test_own_headings_count_and_the_other_citations_get_suggestions(headings, tmp_path):
    mixed = [replace(one, mesh=[]) if row % 3 else one for row, one in enumerate(CITATIONS)]
    carriers, major = {}, Counter()
    for one, suggestion in zip(mixed, Indexer.load(MODEL).suggest(mixed), strict=True):
        for ui in one.mesh or [heading.ui for heading in suggestion.headings]:
            carriers.setdefault(ui, []).append(one.id)
        starred = [heading.ui for heading in suggestion.headings if heading.major]
        major.update({label[:7] for label in one.major} if one.mesh else starred)
    ran = headings(invented.write_jsonl(tmp_path / "mixed.jsonl", mixed), "-f", "json")
    rows = json.loads(ran.out)
    assert {row["ui"]: row["ids"] for row in rows} == carriers
    assert all(row["major"] == major[row["ui"]] for row in rows)
    assert [row["citations"] for row in rows] == sorted(map(len, carriers.values()), reverse=True)
    assert "own MeSH for 10 citations, suggestions for 20 citations" in ran.err


def test_the_table_and_what_was_left_out(headings):
    ran = headings()
    assert [line.split(maxsplit=3) for line in ran.out.splitlines()[1:]] == [
        ["2", "1", FIRST.ui, FIRST.name],
        ["2", "0", "D006801", "Humans"],
        ["1", "0", SECOND.ui, SECOND.name],
    ]
    assert ran.status == 0 and "'Ponds'" in ran.err


def test_a_csv_file_lists_each_headings_citations(headings, tmp_path):
    assert headings("--no-check-tags", "--top", 2, "-o", "counts.csv").status == 0
    with (tmp_path / "counts.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["name"], row["ids"]) for row in csv.DictReader(file)]
    assert rows == [(FIRST.name, "1; 2"), (SECOND.name, "1")]
    assert headings("-o", "counts.xlsx").failed_with("writes no .xlsx file")


def test_a_query_has_check_tags_only_when_they_are_named(headings):
    assert headings("-f", "pubmed").out == f'"{FIRST.name}"[mh] OR "{SECOND.name}"[mh]\n'
    chosen = ("--only", "humans", "--only", SECOND.terms[0], "--all", "--no-explode")
    assert headings("-f", "ovid", *chosen).out == f"Humans/ and {SECOND.name}/\n"
    assert headings("--only", "Ponds").failed_with("no heading 'Ponds'")
    only_a_tag = b"PMID- 1\nTI  - One\nMH  - Humans\n"
    assert headings("-f", "ovid", stdin=only_a_tag).failed_with("no headings to search for")


def test_names_that_a_search_engine_would_misread_are_quoted():
    names = ["Diabetes Mellitus, Type 2", "Wounds and Injuries", "Poly(ADP-ribose)", "Tobacco Use"]
    assert ovid_query(names, QueryOptions(major=True)) == (
        'exp *Diabetes Mellitus, Type 2/ or exp *"Wounds and Injuries"/ or '
        'exp *"Poly(ADP-ribose)"/ or exp *"Tobacco Use"/'
    )
    assert pubmed_query(['A "B"', "C"], QueryOptions(True, False, True)) == (
        '"A B"[majr:noexp] AND "C"[majr:noexp]'
    )
