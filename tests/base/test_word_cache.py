from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tasks.base import word_cache
from tasks.base.lexicon import Lexicon
from tasks.base.word_cache import WordCache


@pytest.fixture(autouse=True)
def no_words_seen(monkeypatch):
    monkeypatch.setattr(word_cache, "_seen", word_cache._SeenWords())


def test_each_word_is_worked_out_once():
    asked = []
    lengths = WordCache(lambda words: asked.extend(words) or np.array([len(one) for one in words]))
    assert lengths(["a", "bb"]).tolist() == [1, 2]
    lengths(["a"])[0] = 9
    assert lengths(["ccc", "a"]).tolist() == [3, 1]
    assert asked == ["a", "bb", "ccc"]


@pytest.mark.parametrize("limit", ["_MOST_WORDS", "_MOST_CHARACTERS", "_LARGEST_BATCH"])
def test_results_hold_past_its_limits_and_among_threads(limit, monkeypatch):
    monkeypatch.setattr(word_cache, limit, 60)
    numbers, rng = WordCache(lambda words: np.array(words, int)), np.random.default_rng(0)
    batches = [rng.permutation(200)[: rng.integers(90)].tolist() for _ in range(300)]
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda batch: numbers(list(map(str, batch))).tolist(), batches)
        assert list(found) == batches


def test_a_lexicon_keeps_each_form_apart():
    lexicon, words = Lexicon(["a", "B"]), ["a", "b"]
    assert lexicon.lookup_words(words).tolist() == [0, -1]
    assert lexicon.lookup_words(words, lambda new: [one.upper() for one in new]).tolist() == [-1, 1]
