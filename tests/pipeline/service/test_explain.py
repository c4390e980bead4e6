import random

import numpy as np
import pytest

from pipeline.indexer import Indexer
from pipeline.service.explain import NEAR_MISSES, explain
from pipeline.service.places import places_of
from pipeline.service.spans import LocatedText, locate_words
from tasks.base.citation import Citation, citation_table
from tasks.corpus.cleaning import clean_abstract
from tasks.members.reasons import Reasons
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.text.features import Vectoriser
from tasks.text.settings import FeatureSettings
from tasks.text.tokens import tokenise, words_of
from tests import invented
from tests.pipeline.service.running import as_json

TOPIC = invented.DESCRIPTORS[9]
CUES = invented.CUES[9]
CITATION = Citation(
    f"🧬 Ünïcode ﬁrst: {TOPIC.name.upper()} and {CUES[0]}",
    f"TNF-α, {CUES[1]}; the {CUES[2]} of {TOPIC.terms[0]} (½ {CUES[3]}).",
)


def quoted(span):
    return getattr(CITATION, span["field"])[span["start"] : span["stop"]]


@pytest.fixture(scope="module")
def explanation(client):
    return client.post("/api/explain", json=as_json(CITATION)).json()


@pytest.fixture
def topic(explanation):
    return next(heading for heading in explanation["headings"] if heading["ui"] == TOPIC.ui)


def test_located_words_are_the_tokenisers():
    draw = random.Random(0)
    alphabet = "abXx9 \n-.éßİﬁ½αΩµ²\u0301\u00ad\u200b\u00a0🧬中㎎"
    for _ in range(500):
        text = "".join(draw.choices(alphabet, k=draw.randint(0, 20)))
        located = locate_words(text, text)
        assert [word for word, _, _ in located] == words_of(text)
        for word, start, stop in located:
            assert word in " ".join(words_of(text[start:stop]))


def test_words_are_located_exactly():
    text = "Cafe\u0301, TNFα in\u00adtact"
    found = [text[start:stop] for _, start, stop in locate_words(text, text)]
    assert found == ["Cafe\u0301", "TNF", "α", "in\u00adtact"]


def test_words_are_located_through_markup_and_notices():
    draw = random.Random(0)
    words = ["italic", "sub", "p", "amp", "Elsevier", "rights", "H<sub>2</sub>O", "caf&eacute;"]
    words += ["&#945;", "M&amp;eacute;ni&egrave;re", "rats", "i", "abstract"]
    between = [" ", " <italic>", "</italic> ", "</p><p>", " &amp; ", " &lt;i&gt;", "&nbsp;", " < "]
    between += [' <a href="rats">', "</sub> <sub>"]
    for _ in range(300):
        text = draw.choice(["", "<jats:title>Abstract</jats:title>", "<style>p {}</style>"])
        text += "<p>"
        places = []
        for word in ["Forty", *draw.choices(words, k=draw.randint(5, 30))]:
            places.append((len(text), len(text) + len(word)))
            text += word + draw.choice(between)
        text += draw.choice(["", ". Copyright © 2020 Elsevier Ltd. All rights reserved."])
        located = locate_words(text, clean_abstract(text))
        assert [word for word, _, _ in located] == words_of(clean_abstract(text))
        assert [(start, stop) for _, start, stop in located] == places, text


def test_a_word_is_not_located_in_a_deleted_part_that_also_has_it():
    text = "Rats are copyright. Rats ran. Mice are free. Mice hid."
    starts = [start for _, start, _ in locate_words(text, "Rats ran. Mice hid.")]
    assert starts == [20, 25, 45, 50]


def test_markup_changes_neither_the_headings_nor_what_is_marked(client, topic):
    title = f"<i>{CITATION.title}</i>"
    abstract = f"<jats:p>{CITATION.abstract}</jats:p> © 2020 Elsevier Ltd. All rights reserved."
    sent = {"title": title, "abstractText": abstract}
    answer = client.post("/api/explain", json=sent).json()
    assert (answer["title"], answer["abstract"]) == (title, abstract)
    found = next(heading for heading in answer["headings"] if heading["ui"] == TOPIC.ui)
    assert found["score"] == topic["score"]

    def spans(heading):
        return [*heading["matches"], *(one for word in heading["words"] for one in word["spans"])]

    marked = [answer[span["field"]][span["start"] : span["stop"]] for span in spans(found)]
    assert marked == list(map(quoted, spans(topic)))


def test_an_abstract_that_the_model_did_not_see_is_reported(indexer):
    (notice,) = explain(indexer, Citation(TOPIC.name, "[No abstract available]")).notices
    assert "title alone" in notice


def test_any_members_reasons_are_passed_on(plain_indexer):
    indexer = Indexer.load(plain_indexer.model.folder)
    member = indexer.model.member(indexer.model.default)
    reasons = Reasons(spans=[(1, 2)], note="A rule fired.")
    object.__setattr__(member, "explain", lambda batch, columns: dict.fromkeys(columns, reasons))
    best = explain(indexer, CITATION).headings[0]
    assert best.note == "A rule fired."
    assert [quoted(span.model_dump()) for span in best.matches] == ["ﬁrst"]


@pytest.mark.parametrize("stem", [False, True])
def test_every_feature_is_found_in_the_text(stem):
    citation = Citation("Kidneys of the rats", "Running β-blockers were given to rats.")
    tokens = tokenise(citation_table([citation, Citation("Other")]))
    settings = FeatureSettings(min_citations=1, min_pair_citations=1, stem=stem)
    vectoriser = Vectoriser.fit(tokens, [], settings)
    names = vectoriser.names(vectoriser.transform(tokens).row(0)[0])
    text = LocatedText(citation, citation, stem)
    assert text.ngrams.keys() == set(names)
    (pair,) = text.ngrams["kidney rat" if stem else "kidneys rats"]
    assert text.quote(text.span(*pair)) == citation.title


def test_assigned_headings_come_first_and_then_the_best_of_the_rest(explanation, indexer):
    (assigned,), (ranked,) = indexer.suggest(CITATION), indexer.suggest(CITATION, threshold=0)
    missed = [one for one in ranked.headings if one not in assigned.headings][:NEAR_MISSES]
    shown = [(one["ui"], one["score"], one["assigned"]) for one in explanation["headings"]]
    assert assigned.headings and missed
    assert shown == [
        (one.ui, one.score, one in assigned.headings) for one in assigned.headings + missed
    ]


def test_matches_mark_the_name_and_the_entry_term(topic):
    assert list(map(quoted, topic["matches"])) == [TOPIC.name.upper(), TOPIC.terms[0]]


def test_words_are_those_with_the_largest_products(topic, indexer):
    model = indexer.model
    svm, features = model.member("svm"), model.batch(citation_table([CITATION])).features
    place = svm.covered.tolist().index(model.headings.numbers[TOPIC.ui])
    products = features.to_scipy().toarray()[0] * svm.weights.to_scipy().toarray()[:, place]
    heaviest = np.sort(products)[::-1][: len(topic["words"])]
    assert [word["weight"] for word in topic["words"]] == pytest.approx(heaviest, abs=1e-4)
    assert {word["text"] for word in topic["words"]} & set(CUES)
    for word in topic["words"]:
        assert {quoted(span) for span in word["spans"]} == {word["text"]}


def test_similar_citations_are_the_closest_that_carry_the_heading(
    topic, explanation, indexer, dataset
):
    own = indexer.model.batch(citation_table([CITATION])).features.to_scipy()
    cosines = (dataset.features("train").to_scipy() @ own.T).toarray()[:, 0]
    nearest = np.argsort(-cosines, kind="stable")[: explanation["neighbours"]]
    training = dataset.citations("train", "id", "title", "mesh").take(nearest).to_pylist()
    carriers = [(one["id"], one["title"]) for one in training if TOPIC.ui in one["mesh"]]
    assert topic["votes"] == len(carriers) > 3
    assert [(one["id"], one["title"]) for one in topic["similar"]] == carriers[:3]


def test_places_name_every_ancestor_that_the_vocabulary_has():
    vocabulary = Vocabulary.of(
        [
            Descriptor("D1", "Top", trees=["C01"]),
            Descriptor("D2", "Middle", trees=["C01.100"]),
            Descriptor("D3", "Leaf", trees=["G02.5", "C01.100.200"]),
            Descriptor("D4", "Female"),
        ]
    )
    found = [
        (place.tree, place.category, [above.name for above in place.ancestors])
        for place in places_of(vocabulary, 2)
    ]
    assert found == [
        ("C01.100.200", "Diseases", ["Top", "Middle"]),
        ("G02.5", "Phenomena and Processes", []),
    ]
    assert places_of(vocabulary, 3) == []


def test_a_model_gives_the_reasons_that_it_has(plain_indexer):
    explanation = explain(plain_indexer, CITATION)
    best = explanation.headings[0]
    assert best.ui == TOPIC.ui and best.matches and best.words
    assert (explanation.neighbours, best.votes, best.similar) == (0, 0, [])


def test_text_without_known_words_has_no_reasons(indexer):
    assert explain(indexer, Citation("?!")).headings == []
    unknown = explain(indexer, Citation("Qqqq"))
    assert unknown.neighbours == 0 and not any(one.words for one in unknown.headings)
