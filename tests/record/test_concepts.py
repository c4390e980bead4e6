import random

import numpy as np
import pyarrow as pa

from tasks.mesh.concepts import Concept
from tasks.record import concept_index
from tasks.record.concept_index import ConceptIndex
from tasks.text.tokens import tokenise_texts


def found_in(index, title, abstract=""):
    concepts = index.concepts_of(index.find(tokenise_texts([title], [abstract])).names)
    return index.labels_of(concepts)["name"].to_pylist()


def index_of(*names):
    return ConceptIndex.build(Concept(f"C{n:06}", name) for n, name in enumerate(names))


def test_it_finds_what_a_plain_search_finds():
    draw, words = random.Random(0), ["ka", "kak", "ak", "mu", "zo", "pit"]
    names = [draw.choices(words, k=draw.randint(1, 4)) for _ in range(300)]
    texts = [[draw.choices(words, k=draw.randint(0, size)) for size in (5, 30)] for _ in range(40)]
    index = index_of(*map(" ".join, names))
    tokens = tokenise_texts(*([" ".join(text[zone]) for text in texts] for zone in (0, 1)))
    expected, start = [], 0
    for zone in (zone for text in texts for zone in text):
        expected += [
            (start + at, len(name), number)
            for at in range(len(zone))
            for number, name in enumerate(names)
            if zone[at : at + len(name)] == name
        ]
        start += len(zone)
    found = index.find(tokens)
    assert sorted(
        zip(found.starts, found.lengths, index.concepts_of(found.names), strict=True)
    ) == sorted(expected)


def test_names_match_however_they_are_written():
    index = index_of(
        "BI 10773", "TREM2 protein, human", "Trem2 protein, mouse", "sulfanilamide", "asa"
    )
    assert found_in(index, "BI10773, or bi-10773") == ["BI 10773"] * 2
    assert found_in(index, "TREM-2") == ["TREM2 protein, human", "Trem2 protein, mouse"]
    assert found_in(index, "Sulphanilamides") == ["sulfanilamide"]
    assert found_in(index, "As a BI 107 73", "") == []
    assert found_in(index, "Against BI", "10773 patients") == []


def test_stop_words_and_numbers_name_nothing():
    index = index_of("WAS protein, human", "1080", "drug")
    assert found_in(index, "It was 1080") == []


def test_the_protein_of_a_stop_word_is_found_by_both_words():
    assert found_in(index_of("WAS protein, human"), "The WAS protein") == ["WAS protein, human"]


def test_labels_and_columns_follow_the_ids_across_blocks(monkeypatch, tmp_path):
    monkeypatch.setattr(concept_index, "_BLOCK", 4)
    index_of(*(f"drug {n}" for n in range(20))).save(tmp_path)
    index, wanted = ConceptIndex.load(tmp_path), [19, 0, 7, 7, 18, 1]
    assert index.labels_of(np.array(wanted))["name"].to_pylist() == [f"drug {n}" for n in wanted]
    matrix = index.matrix(pa.array([["C000012", "D000001", "C000003"], None, ["C999999"]]))
    assert (matrix.offsets.tolist(), matrix.columns.tolist()) == ([0, 2, 2, 2], [3, 12])
