"""The sparse samplers against plain dense ones, written from the papers' formulas."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from tasks.base.arrays import SparseRows
from tasks.members.llda import train
from tasks.members.llda.inference import Topics, topic_shares
from tasks.members.llda.labelled import State, expected_counts, sweep
from tasks.members.llda.settings import ChainSettings, LldaSettings

WORDS, TOPICS = 9, 5
PRIORS = {"alpha": 2.0, "beta": 0.2, "prune": 0}


def sparse(dense):
    return SparseRows.from_scipy(csr_array(np.asarray(dense, np.float32)))


def dense(rows):
    return rows.to_scipy().toarray()


def small_corpus(seed):
    """With a word that no citation has, and a citation that has no word."""
    random = np.random.default_rng(seed)
    has_word, has_topic = random.random((10, WORDS)) < 0.4, random.random((10, TOPICS)) < 0.35
    has_word[:, 3] = has_word[7] = False
    has_topic[np.arange(10), np.arange(10) % TOPICS] = True
    return has_word, has_topic


def draw(random, weights):
    return np.searchsorted(np.cumsum(weights), random.random() * weights.sum())


class DenseTrainer:
    def __init__(self, has_topic, tokens, assigned):
        self.has_topic, self.tokens, self.assigned = has_topic, tokens, assigned
        self.by_word, self.by_citation = np.zeros((WORDS, TOPICS)), np.zeros(has_topic.shape)
        for token in range(len(tokens)):
            self.count(token, 1)

    def count(self, token, change):
        citation, word = self.tokens[token]
        self.by_word[word, self.assigned[token]] += change
        self.by_citation[citation, self.assigned[token]] += change

    def visit(self, random=None):
        """Words × topics sums of the full conditionals; with ``random``, it also samples."""
        sums, alpha, beta = np.zeros((WORDS, TOPICS)), PRIORS["alpha"] / TOPICS, PRIORS["beta"]
        for token, (citation, word) in enumerate(self.tokens):
            self.count(token, -1)
            phi = (self.by_word[word] + beta) / (self.by_word.sum(axis=0) + WORDS * beta)
            weights = phi * (self.by_citation[citation] + alpha) * self.has_topic[citation]
            sums[word] += weights / weights.sum()
            if random:
                self.assigned[token] = draw(random, weights)
            self.count(token, 1)
        return sums


@pytest.mark.parametrize("seed", range(5))
def test_expected_counts_of_a_state_are_the_sums_of_its_full_conditionals(seed):
    has_word, has_topic = small_corpus(seed)
    corpus = train.arrange(sparse(has_word), sparse(has_topic), LldaSettings(**PRIORS))
    state = train.random_state(corpus, TOPICS, seed)
    sweep(corpus, state, 0, WORDS, seed)
    tokens = np.argwhere(has_word.T)[:, ::-1]
    assigned = corpus.topics[corpus.pair_offsets[corpus.citations] + state.choices]
    wanted = DenseTrainer(has_topic, tokens, assigned).visit()

    for prune in (0.0, 0.3):
        totals, samples = np.zeros(TOPICS), State(*(array[None] for array in state))
        found = SparseRows(*expected_counts(corpus, samples, 0, WORDS, prune, totals), TOPICS)
        np.testing.assert_allclose(dense(found), wanted * (wanted > prune), rtol=1e-5)
        np.testing.assert_allclose(totals, wanted.sum(axis=0))


def test_training_converges_to_the_dense_samplers_topics(tmp_path):
    has_word, has_topic = small_corpus(0)
    random, tokens = np.random.default_rng(0), np.argwhere(has_word)
    plain = DenseTrainer(has_topic, tokens, has_topic.argmax(axis=1)[tokens[:, 0]])
    counts = np.mean([plain.visit(random) for _ in range(1500)][50:], axis=0) + PRIORS["beta"]

    settings = LldaSettings(**PRIORS, training=ChainSettings(burn_in=50, lag=2, samples=3000))
    topics = train.train_topics(sparse(has_word), sparse(has_topic), settings, 0, tmp_path)
    phi = dense(topics.seen) + topics.floor
    np.testing.assert_allclose(phi, counts / counts.sum(axis=0), atol=0.012)
    np.testing.assert_allclose(phi.sum(axis=0), 1, rtol=1e-5)
    frequency = has_topic.sum(axis=0) / has_topic.sum()
    np.testing.assert_allclose(topics.alpha, 50 * frequency + 30 / TOPICS, rtol=1e-6)


def test_topics_follow_the_seed_and_not_the_blocks(tmp_path, monkeypatch):
    features, labels = map(sparse, small_corpus(1))

    def trained(seed):
        return dense(train.train_topics(features, labels, LldaSettings(), seed, tmp_path).seen)

    whole = trained(0)
    monkeypatch.setattr(train, "_BLOCK_TOKENS", 4)
    np.testing.assert_array_equal(trained(0), whole)
    assert not np.array_equal(trained(1), whole)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("parts", [2, 4, 50])
def test_a_sweep_in_parts_keeps_the_counts_true_on_any_number_of_cores(parts, monkeypatch):
    corpus, states = train.arrange(*map(sparse, small_corpus(2)), LldaSettings(**PRIORS)), []
    for cores in (1, 3):
        monkeypatch.setattr("tasks.runtime.threads.usable_cores", lambda cores=cores: cores)
        states.append(state := train.random_state(corpus, TOPICS, 0))
        for seed in range(5):
            train.sweep_in_parts(corpus, state, parts, seed)
    np.testing.assert_equal(*states)
    assert not np.array_equal(state.choices, train.random_state(corpus, TOPICS, 0).choices)
    pairs = corpus.pair_offsets[corpus.citations] + state.choices
    assert np.array_equal(state.pair_counts, np.bincount(pairs, minlength=len(corpus.topics)))
    assert np.array_equal(state.topic_counts, np.bincount(corpus.topics[pairs], minlength=TOPICS))


def test_a_citation_may_have_more_headings_than_a_byte_can_number(tmp_path):
    features, labels = sparse(np.ones((1, 3000))), sparse(np.ones((1, 300)))
    corpus = train.arrange(features, labels, LldaSettings())
    state = train.random_state(corpus, 300, 0)
    np.testing.assert_array_equal(np.bincount(state.choices, minlength=300), state.topic_counts)
    assert state.topic_counts[256:].sum() > 300


def dense_shares(phi, alpha, words, sweeps, random):
    assigned = random.integers(len(alpha), size=len(words))
    counts, sums = np.bincount(assigned, minlength=len(alpha)), np.zeros(len(alpha))
    for _ in range(sweeps):
        for token, word in enumerate(words):
            counts[assigned[token]] -= 1
            weights = phi[word] * (counts + alpha)
            sums += weights / weights.sum()
            assigned[token] = draw(random, weights)
            counts[assigned[token]] += 1
    return (sums / sweeps + alpha) / (len(words) + alpha.sum())


def small_topics(seed):
    """Each part of the sparse sampler has real mass, and word 0 is in no topic."""
    random = np.random.default_rng(seed)
    seen = random.random((WORDS, 12)) * (random.random((WORDS, 12)) < 0.3)
    seen[0] = 0
    floor, alpha = random.uniform(0.02, 0.2, 12), random.uniform(0.1, 0.7, 12)
    return Topics(sparse(seen), floor.astype("f4"), alpha.astype("f4"))


def shares(topics, words, samples, seed=0):
    table = np.zeros((len(topics.floor), len(words)), np.float32)
    found = topic_shares(topics, np.array(words, np.int32), table, 20, 1, samples, seed)
    assert not table.any()
    return found


@pytest.mark.parametrize("seed", range(3))
def test_prediction_converges_to_the_dense_samplers_shares(seed):
    topics, words = small_topics(seed), [4, 0, 7, 2, 5, 8]
    phi = dense(topics.seen) + topics.floor
    wanted = dense_shares(phi, topics.alpha, words, 6000, np.random.default_rng(seed))
    np.testing.assert_allclose(shares(topics, words, 100_000, seed), wanted, atol=0.005)


def test_shares_of_one_word_or_none_are_exact():
    topics = small_topics(0)
    weights = (dense(topics.seen)[4] + topics.floor) * topics.alpha
    wanted = (weights / weights.sum() + topics.alpha) / (1 + topics.alpha.sum())
    np.testing.assert_allclose(shares(topics, [4], 3), wanted, rtol=1e-5)
    np.testing.assert_allclose(shares(topics, [], 3), topics.alpha / topics.alpha.sum(), rtol=1e-5)
