import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from tasks.base.arrays import SparseRows
from tasks.base.lexicon import Lexicon
from tasks.members.cnn_multi.attention import chosen_products
from tasks.members.cnn_multi.keywords import inverse_frequencies, keywords_of
from tasks.members.cnn_multi.network import MultiNetwork
from tasks.members.cnn_multi.settings import CnnMultiSettings
from tasks.members.cnn_multi.trainer import LabelledText, MultiTrainer
from tasks.members.convolution.embeddings import (
    embeddings_from,
    spelling_vectors,
    unit_rows,
    whitened,
)
from tasks.members.convolution.epochs import run_epochs
from tasks.text.tokens import tokenise_texts
from tests.cnn.trainers import DEVICES, WORDS, Killed, random_tokens, stopping_at

HEADINGS = 30


def labelled(count, seed):
    """Heading n is given when the word numbered n is present."""
    tokens = random_tokens(count, seed)
    runs = np.split(tokens.ids, tokens.offsets[1:-1])
    gold = np.array([np.isin(np.arange(HEADINGS), run) for run in runs], np.float32)
    return LabelledText(tokens, SparseRows.from_scipy(csr_array(gold)))


def trainer_of(device="cpu", **changes):
    options = {"filters": 6, "batch_size": 20, "epochs": 4, "sampled_headings": 10, **changes}
    train, draw = labelled(300, 0), np.random.default_rng(0)
    vectors = unit_rows(draw.standard_normal((len(WORDS) + HEADINGS, 32), np.float32))
    return MultiTrainer(
        WORDS,
        inverse_frequencies(train.tokens, WORDS),
        np.arange(HEADINGS, dtype=np.int32),
        (embeddings_from(vectors[HEADINGS:], WORDS, None), vectors[:HEADINGS]),
        train,
        labelled(60, 1),
        CnnMultiSettings(**options),
        0,
        torch.device(device),
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("rounded", [False, True])
def test_it_learns_and_the_stored_network_scores_as_torch_does(device, rounded, tmp_path):
    trainer = trainer_of(device, rounded_products=rounded, learning_rate=0.1)
    [(_, curve)] = run_epochs(trainer, 20, 4, 4, [0], tmp_path)
    assert max(curve.validation_f) > 0.9
    rows = torch.arange(300, device=device)
    batch = trainer.train.take(rows)
    layers = trainer.layers._replace(embeddings=trainer.layers.embeddings[batch.words])
    expected = (
        trainer.logits(layers, batch, rows, 0, torch.Generator(device)).sigmoid().cpu().numpy()
    )
    _, scores = MultiNetwork(**trainer.export(0)).candidates(random_tokens(300, 0), WORDS)
    assert np.abs(scores - expected).mean() < 0.003
    assert np.abs(scores - expected).max() < 0.1


def test_the_path_of_a_gpu_trains_as_the_kernels_do(monkeypatch):
    def losses():
        trainer = trainer_of(rounded_products=False)
        batches = enumerate(torch.arange(100).split(20), 1)
        return torch.cat([trainer.step(*batch) for batch in batches])

    expected = losses()
    monkeypatch.setattr("tasks.members.convolution.layer.uses_kernels", lambda weights: False)
    torch.testing.assert_close(losses(), expected)


def test_a_citation_has_the_same_candidates_in_any_batch():
    network, tokens = MultiNetwork(**trainer_of(candidates=7).export(0)), random_tokens(150, 2)
    places, scores = network.candidates(tokens, WORDS)
    assert places.shape == (150, 7)
    for row in range(150):
        alone = network.candidates(tokens.slice(row, row + 1), WORDS)
        np.testing.assert_equal(alone, (places[row : row + 1], scores[row : row + 1]))


def test_the_candidates_are_the_best_before_attention():
    arrays, tokens = trainer_of().export(0), random_tokens(40, 2)
    arrays["attention_gains"][:] = 0
    _, every = MultiNetwork(**arrays).candidates(tokens, WORDS)
    arrays["sizes"][2] = 7
    places, _ = MultiNetwork(**arrays).candidates(tokens, WORDS)
    assert np.array_equal(places, np.sort(np.argsort(-every, kind="stable")[:, :7]))


def test_it_resumes_to_the_same_bytes(tmp_path):
    [(expected, expected_curve)] = run_epochs(trainer_of(), 20, 4, 4, [0], tmp_path / "whole")
    with pytest.raises(Killed), stopping_at(0.6):
        run_epochs(trainer_of(), 20, 4, 4, [0], tmp_path)
    [(arrays, curve)] = run_epochs(trainer_of(), 20, 4, 4, [0], tmp_path)
    assert curve == expected_curve
    np.testing.assert_equal(arrays, expected)


@pytest.mark.parametrize("device", DEVICES)
def test_batches_at_once_learn_too(device, tmp_path, monkeypatch):
    monkeypatch.setattr("tasks.members.cnn_multi.trainer._WARM_UP_BATCHES", 2)
    trainer = trainer_of(device, batches_at_once=4, learning_rate=0.1, epochs=6)
    [(_, curve)] = run_epochs(trainer, 80, 6, 6, [0], tmp_path)
    assert max(curve.validation_f) > 0.9


def test_batches_at_once_give_the_same_bytes_on_any_number_of_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("tasks.members.cnn_multi.trainer._WARM_UP_BATCHES", 2)
    results = []
    for cores in (1, 3):
        monkeypatch.setattr("tasks.runtime.threads.usable_cores", lambda cores=cores: cores)
        [(arrays, _)] = run_epochs(
            trainer_of(batches_at_once=4), 80, 2, 2, [0], tmp_path / str(cores)
        )
        results.append(arrays)
    np.testing.assert_equal(*results)


def test_sampled_headings_hold_the_positives_and_stand_for_all():
    trainer, gold = trainer_of(), labelled(300, 0).gold.to_scipy().toarray()
    totals, draw = np.zeros(HEADINGS), torch.Generator().manual_seed(0)
    for _ in range(1000):
        headings, labels, weights = trainer.sample_headings(torch.tensor([5, 9]), draw)
        assert np.array_equal(labels, gold[[5, 9]][:, headings])
        assert labels.sum() == gold[[5, 9]].sum() > 0
        totals[headings] += weights.numpy()
    assert totals / 1000 == pytest.approx(np.ones(HEADINGS), abs=0.2)


def test_keywords_are_the_words_of_highest_tf_idf():
    words, idf = Lexicon(["", "a", "b", "c"]), np.array([0, 1, 2, 0.5], np.float32)
    found = keywords_of(tokenise_texts(["a", ""], ["c a b new", ""]), words, idf, 2)
    assert found.words.tolist() == [[1, 2], [0, 0]]
    weights = np.array([1 + np.log(3), 2])
    assert np.allclose(found.weights, [weights / np.linalg.norm(weights), [0, 0]])


def test_whitening_evens_out_the_directions():
    draw = np.random.default_rng(0)
    narrow = (draw.normal(size=(2000, 8)) * np.geomspace(1, 50, 8) + 3).astype(np.float32)
    assert np.allclose(np.cov(whitened(narrow).T), np.eye(8) / 8, atol=0.01)
    assert np.isfinite(whitened(narrow[:1])).all()


def test_words_that_are_spelled_alike_start_close():
    blank, one, like, unlike = spelling_vectors(
        Lexicon(["", "nephritic", "nephritis", "renal"]), 100, 0
    )
    assert one @ like > 0.25 > abs(one @ unlike)
    assert not blank.any()


def test_the_kernels_attention_has_torchs_products_and_gradients():
    rng = torch.Generator().manual_seed(0)
    headings, vectors = (torch.randn(n, 130, generator=rng, requires_grad=True) for n in (9, 20))
    best, words = (torch.randint(9, (4, size), generator=rng) for size in (5, 7))
    upstream = torch.randn(4, 5, 7, generator=rng)
    exact, quick = (chosen_products(headings, best, vectors, words, low) for low in (False, True))
    assert (exact - quick).abs().max() < 0.06 * exact.std()
    gradients = [torch.autograd.grad(one, (headings, vectors), upstream) for one in (exact, quick)]
    torch.testing.assert_close(*gradients)
