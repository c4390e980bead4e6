import random
from xml.etree import ElementTree

import numpy as np
import pytest

from tasks.base.arrays import SparseRows
from tasks.base.batch import Batch
from tasks.base.citation import Citation, citation_table
from tasks.members.terms.member import Terms
from tasks.members.terms.phrases import Phrases
from tasks.members.terms.precision import DistinctMatches, PhrasePrecision
from tasks.members.terms.search import ABSTRACT, APART, NEAR, TITLE
from tasks.members.terms.unseen import UnseenHeadings
from tasks.mesh.introduction import years_introduced
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.text.tokens import tokenise, tokenise_texts
from tests.stages import trained

VOCABULARY = Vocabulary.of(
    [
        Descriptor("D1", "Breast Neoplasms", ["Cancer, Breast"]),
        Descriptor("D2", "Vitamin A"),
        Descriptor("D3", "Antibodies"),
        Descriptor("D4", "Anemia, Hemolytic"),
        Descriptor("D5", "Receptors, Adrenergic, beta"),
        Descriptor("D6", "Hospitalization"),
    ]
)


def batch_of(*citations):
    table = citation_table(citations)
    return Batch(table, tokenise(table), None)


def found(title, abstract, stem=False):
    phrases = Phrases.of(VOCABULARY, stem)
    hits = phrases.find(tokenise_texts([title], [abstract]))
    return set(
        zip(VOCABULARY.headings.take(phrases.columns[hits.phrases]), hits.kinds, strict=True)
    )


@pytest.mark.parametrize(
    ("title", "abstract", "expected"),
    [
        ("BREAST NEOPLASM", "", {("D1", TITLE)}),
        ("", "cancers of the breast", {("D1", ABSTRACT)}),
        ("An antibody", "haemolytic anaemias", {("D3", TITLE), ("D4", ABSTRACT)}),
        ("", "β-adrenergic receptor", {("D5", ABSTRACT)}),
        ("Vitamin D", "", set()),
        ("", "breast or ovarian cancer", {("D1", NEAR)}),
        ("Breast", "cancer", {("D1", APART)}),
    ],
)
def test_case_plurals_spelling_and_order_do_not_matter(title, abstract, expected):
    assert found(title, abstract) == expected


def test_stems_find_more_than_singulars():
    assert found("Hospitalised", "") == set()
    assert found("Hospitalised", "", stem=True) == {("D6", TITLE)}


@pytest.mark.parametrize("seed", range(5))
def test_spans_are_those_of_a_plain_search(seed):
    draw, words = random.Random(seed), [f"w{number}" for number in range(8)]
    names = [draw.sample(words, draw.randint(1, 3)) for _ in range(10)]
    texts = [draw.choices(words, k=draw.randrange(15)) for _ in range(40)]
    vocabulary = Vocabulary.of(
        Descriptor(f"D{at}", " ".join(name)) for at, name in enumerate(names)
    )
    phrases = Phrases.of(vocabulary, False)
    hits = phrases.find(tokenise_texts([""] * 40, [" ".join(text) for text in texts]))
    rows, which, _, starts, stops = (part[hits.kinds == ABSTRACT] for part in hits)
    for row, phrase, start, stop in zip(rows, which, starts, stops, strict=True):
        assert sorted(texts[row][start:stop]) == sorted(names[phrase])
    assert set(zip(rows, which, strict=True)) == {
        (row, at)
        for row, text in enumerate(texts)
        for at, name in enumerate(names)
        if any(
            sorted(text[start : start + len(name)]) == sorted(name) for start in range(len(text))
        )
    }


def test_coverage_is_the_weight_of_the_words_present():
    asked = SparseRows(np.array([0, 3]), np.array([1, 2, 3], np.int32), np.ones(3, "f4"), 6)
    tokens = tokenise_texts(["Anemia"], ["Hemolytic antibodies"])
    title, whole = Phrases.of(VOCABULARY, True).coverage(tokens, asked)
    np.testing.assert_allclose([title, whole], [[0, 0, 0.5], [0, 1, 1]])


def test_an_abbreviation_counts_as_a_mention():
    records = [
        PhrasePrecision.of(p, *np.zeros((2, len(p), 4), "i4"))
        for p in (Phrases.of(VOCABULARY, s) for s in (False, True))
    ]
    terms = Terms(VOCABULARY.headings, *records, 0.2, UnseenHeadings(np.zeros(6, "f4"), 0))
    evidence = terms.score(
        batch_of(Citation("", "Breast cancer (BC) is common. BC and BC."))
    ).evidence
    assert (evidence["mentions"], evidence["abbreviation_uses"]) == (1, 2)


def test_a_training_citation_does_not_vouch_for_itself(sources, dataset):
    record, gold = trained("terms", sources).stems, dataset.gold("train")
    matched = DistinctMatches.of(
        record.phrases.find(dataset.tokens("train").slice(0, 1)), record.phrases
    )
    right, seen, hits = matched.right(gold.slice(0, 1)), record.seen.copy(), record.right.copy()
    seen[matched.phrases, matched.kinds] -= 1
    hits[matched.phrases, matched.kinds] -= right
    without = PhrasePrecision(record.phrases, seen, hits, record.usual)
    assert right.any()
    none = np.zeros(len(right), bool)
    np.testing.assert_allclose(record.rate(matched, none, right), without.rate(matched, none))


def test_a_heading_is_not_blamed_for_matches_from_before_it_existed():
    ids = {"D012380": "Role", "D000072669": "Gene Editing"}
    vocabulary = Vocabulary.of(map(Descriptor, ids, ids.values()))
    named_in_vain = [
        PhrasePrecision(
            p, np.full((len(p), 4), 3), np.zeros((len(p), 4), int), np.full((4, 3), 0.6)
        )
        for p in (Phrases.of(vocabulary, stem) for stem in (False, True))
    ]
    unseen = UnseenHeadings(years_introduced(vocabulary.headings.entries), 1979)
    terms = Terms(vocabulary.headings, *named_in_vain, 0.2, unseen)
    batch = batch_of(*(Citation("The role of gene editing", year=y) for y in (1979, 2020, None)))
    made = terms.score(batch)
    assert vocabulary.headings.take(made.decisions.columns) == ["D000072669"] * 2
    assert made.decisions.entry_rows.tolist() == [1, 2]
    assert made.scores.entry_rows[made.evidence["premature"] > 0].tolist() == [0]


def test_years_of_introduction_are_near_nlms(shared):
    """Against the dates in NLM's XML. Publication types got theirs when they became descriptors."""
    records = ElementTree.parse(shared / "mesh" / "desc_samples_nlm.xml").findall(
        "DescriptorRecord"
    )
    dated = {one.findtext("DescriptorUI"): one.findtext("DateEstablished/Year") for one in records}
    ids = [ui for ui, year in dated.items() if year and ui > "D015000"]
    errors = years_introduced(ids) - [int(dated[ui]) for ui in ids]
    assert len(ids) > 10 and np.median(np.abs(errors)) <= 2 and errors.max() <= 2
    assert years_introduced(["D000001", "C000591245", "apple"]).tolist() == [0, 0, 0]
