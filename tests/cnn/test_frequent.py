import numpy as np
import pytest
import torch

from tasks.members.cnn_frequent.member import FrequentNetwork
from tasks.members.cnn_frequent.settings import CnnFrequentSettings
from tasks.members.cnn_frequent.train import FrequentTrainer, Labelled
from tasks.members.convolution.batches import TextLoader
from tasks.members.convolution.embeddings import embeddings_from, unit_rows
from tasks.members.convolution.epochs import run_epochs
from tasks.members.convolution.words import IndexedText
from tests.cnn.trainers import DEVICES, WORDS, Killed, random_tokens, stopping_at

EPOCHS = 12


def trainer_of(device="cpu"):
    """Heading n is given when the word numbered n is present."""

    def labelled(count, seed):
        tokens = random_tokens(count, seed)
        runs = np.split(tokens.ids, tokens.offsets[1:-1])
        labels = torch.tensor(np.array([np.isin(range(3), run) for run in runs]), device=device)
        return Labelled(TextLoader(tokens, WORDS, torch.device(device)), labels)

    vectors = unit_rows(np.random.default_rng(0).standard_normal((len(WORDS), 32), np.float32))
    settings = CnnFrequentSettings(filters=16, epochs=EPOCHS)
    start = embeddings_from(vectors, WORDS, None)
    return FrequentTrainer(start, labelled(640, 0), labelled(100, 1), settings, 0)


@pytest.mark.parametrize("device", DEVICES)
def test_it_learns_and_the_stored_network_scores_as_torch_does(device, tmp_path):
    trainer = trainer_of(device)
    [(_, curve)] = run_epochs(trainer, 32, EPOCHS, EPOCHS, [0], tmp_path)
    assert curve.validation_f[-1] > 0.9
    batch = trainer.train.take(torch.arange(640, device=device))
    layers = trainer.layers._replace(embeddings=trainer.layers.embeddings[batch.words])
    expected = trainer.logits(layers, batch).sigmoid().cpu().numpy()
    text = IndexedText.of(random_tokens(640, 0), WORDS)
    assert np.abs(FrequentNetwork(**trainer.export(0)).probabilities(text) - expected).mean() < 0.01


def test_a_killed_training_resumes_to_the_same_weights(tmp_path):
    whole, resumed = trainer_of(), trainer_of()
    run_epochs(whole, 32, 3, 3, [0], tmp_path / "whole")
    with pytest.raises(Killed), stopping_at(0.5):
        run_epochs(trainer_of(), 32, 3, 3, [0], tmp_path / "killed")
    run_epochs(resumed, 32, 3, 3, [0], tmp_path / "killed")
    assert all(map(torch.equal, whole.layers, resumed.layers))
