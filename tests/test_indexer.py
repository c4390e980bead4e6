from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from pipeline import Citation, Indexer
from tasks.base.citation import citation_table
from tasks.base.errors import InputError, SettingsError
from tasks.model.batching import BATCH_SIZE
from tests import invented
from tests.model.trained import plan_systems, trained_model
from tests.stages import build

TEST_SPLIT = invented.citations(900)[750:]


@pytest.fixture
def indexer(sources):
    return Indexer.load(trained_model(sources))


@pytest.fixture(scope="module")
def scored(sources, dataset):
    """Each test citation's ``(ui, score, assigned)`` from the run's own files, best first."""
    predictions = build(plan_systems(sources)["metalabeler"].test).read(dataset.headings)
    rows = [[] for _ in TEST_SPLIT]
    for entry in predictions.to_table().to_pylist():
        rows[entry["row"]].append((entry["ui"], np.float32(entry["score"]), entry["assigned"]))
    return [sorted(row, key=lambda entry: (-entry[1], entry[0])) for row in rows]


@pytest.mark.parametrize("limit", [None, 1, 3, 10**30])
@pytest.mark.parametrize("threshold", [None, -0.5, 0.3, 1e99])
def test_suggestions_are_the_scored_predictions_cut_as_asked(indexer, scored, limit, threshold):
    suggestions = indexer.suggest(TEST_SPLIT, limit=limit, threshold=threshold)
    assert [one.citation for one in suggestions] == TEST_SPLIT
    for one, row in zip(suggestions, scored, strict=True):
        kept = [e[:2] for e in row if (e[2] if threshold is None else float(e[1]) >= threshold)]
        assert [(ui, np.float32(score)) for ui, _, score in one.headings] == kept[:limit]
        assert one.fallback == row[0][0]


def test_a_shown_score_passes_itself_as_a_threshold(indexer):
    citation = TEST_SPLIT[0]
    ranking = indexer.suggest(citation, threshold=-9)[0].headings
    for heading in ranking:
        assert heading in indexer.suggest(citation, threshold=heading.score)[0].headings


def test_headings_have_their_names(indexer):
    descriptor = invented.DESCRIPTORS[3]
    (suggestion,) = indexer.suggest({"pmid": 12, "title": descriptor.name}, system="terms")
    (heading,) = suggestion.to_dict()["headings"]
    assert (suggestion.id, heading["ui"], heading["name"]) == ("12", descriptor.ui, descriptor.name)


def test_every_way_to_give_a_citation_gives_the_same_headings(indexer):
    one = TEST_SPLIT[1]
    forms = [
        one,
        f"{one.title}\n{one.abstract}",
        {"title": one.title, "abstract": one.abstract, "year": float("nan"), "mesh": 3},
        {"Title": one.title, "abstractText": one.abstract, "year": "2019 Jan", "other": []},
    ]
    expected = indexer.suggest([one])[0].headings
    for given in (
        *forms,
        iter(forms),
        pa.table({"title": [one.title], "abstract": [one.abstract]}),
    ):
        suggestions = indexer.suggest(given)
        assert suggestions
        assert all(suggestion.headings == expected for suggestion in suggestions)


def test_a_lone_line_is_a_title_unless_it_is_too_long(indexer):
    short, long = (one.citation for one in indexer.suggest(["A title", "word " * 100]))
    assert (short.title, short.abstract, long.title, len(long.abstract)) == ("A title", "", "", 499)


def test_a_citation_without_words_gets_a_row_and_no_headings(indexer):
    given = [Citation(id="1"), TEST_SPLIT[0], Citation("[?]")]
    assert [bool(one.headings) for one in indexer.suggest(given)] == [False, True, False]
    assert indexer.suggest("", system="terms")[0].fallback == "D900000"
    assert indexer.suggest([]) == []


def test_choosing_from_ready_predictions_is_the_same(indexer):
    given = [*TEST_SPLIT[:9], Citation()]
    batch = indexer.model.batch(citation_table(given))
    made = indexer.model.predict(batch)["metalabeler"]
    assert indexer.choose(given, made, batch) == indexer.suggest(given)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["fine", {"name": "x"}], "Citation 2 has no key 'title' or 'abstract'; its keys: 'name'"),
        ([{"title": {"a": 1}}], "Citation 1 cannot be read: its title is not text"),
        ([None], "Citation 1 is of type NoneType"),
        (Path("export.ris"), "read a file with read_citations"),
        ([Citation("A title", id=12)], "Citation 1 has a field of the wrong type"),
        (["cut \ud83d"], "Citation 1 has .* text that is not valid Unicode"),
    ],
)
def test_a_bad_citation_is_named(indexer, given, message):
    with pytest.raises(InputError, match=message):
        indexer.suggest(given)


@pytest.mark.parametrize(
    "option",
    [{"limit": 0}, {"limit": 1.5}, {"threshold": float("nan")}, {"threshold": "1"}, {"system": ""}],
)
def test_a_bad_option_is_refused_before_anything_is_read(indexer, option):
    with pytest.raises(SettingsError):
        indexer.stream([], **option)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_stream_reads_only_a_few_batches_ahead(indexer, workers):
    numbers = count()
    endless = (TEST_SPLIT[number % 150] for number in numbers)
    stream = indexer.stream(endless, workers=workers)
    first = list(islice(stream, 900))
    stream.close()
    assert next(numbers) <= 900 + 6 * BATCH_SIZE
    assert first == indexer.suggest(TEST_SPLIT) * 6


def test_threads_may_share_a_fresh_indexer(indexer):
    with ThreadPoolExecutor(8) as threads:
        singly = list(threads.map(lambda one: indexer.suggest(one)[0], TEST_SPLIT))
    assert singly == indexer.suggest(TEST_SPLIT)
