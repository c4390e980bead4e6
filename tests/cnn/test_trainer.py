import numpy as np
import pytest
import torch
from torch.testing import assert_close

from benchmarks.plain_cnn import PlainCnn, padded
from tasks.members.cnn.dropout import dropout_mask
from tasks.members.cnn.network import Network
from tasks.members.cnn.trainer import Layers, logits_of
from tasks.members.convolution import layer
from tasks.members.convolution.words import IndexedText
from tests.cnn.trainers import DEVICES, SETTINGS, WORDS, examples, random_tokens, trainer_of

CLOSE = {"atol": 1e-5, "rtol": 0}
GROUPS = pytest.mark.parametrize("networks", [[0], [0, 1, 2]], ids=["single", "together"])


@pytest.fixture(autouse=True)
def full_precision_oracle():
    with torch.backends.cudnn.flags(enabled=False):
        yield


@GROUPS
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "shape", [{}, {"dimensions": 300, "filters": 100}, {"widths": (1, 7), "filters": 230}]
)
def test_outputs_and_gradients_equal_conv1d(networks, device, shape):
    settings = SETTINGS.model_copy(update=shape)
    trainer, train = trainer_of(networks, device, settings), examples(networks, 0, device)
    trainer.layers.filter_biases.uniform_(-0.05, 0.05)
    batch = train.loader.take(torch.arange(48, device=device))
    embeddings, *others = trainer.layers
    layers = Layers(
        *(one.clone().requires_grad_() for one in (embeddings[:, batch.words], *others))
    )
    kept, extra = trainer.dropout_mask(1, 48), torch.from_numpy(train.extra_inputs).to(device)
    logits = logits_of(layers, batch, kept, extra, settings)
    gradients = torch.autograd.grad(logits.sin().sum() / 48, layers)
    for network in networks:
        plain = PlainCnn(trainer.layers, network, settings)
        expected = plain(*padded(batch), kept[network], extra[network])
        (expected.sin().sum() / 48).backward()
        assert_close(logits[network], expected, **CLOSE)
        for_words, *for_others = plain.as_layers(gradients=True)
        assert_close(gradients[0][network, 1:], for_words[batch.words[1:]], **CLOSE)
        assert_close([one[network] for one in gradients[1:]], for_others, **CLOSE)


@GROUPS
@pytest.mark.parametrize("device", DEVICES)
def test_training_equals_dense_adadelta(networks, device):
    trainer, train = trainer_of(networks, device), examples(networks, 0, device)
    plains = [PlainCnn(trainer.layers, network, SETTINGS) for network in networks]
    labels = torch.from_numpy(train.labels).to(device, torch.int64)
    extra = torch.from_numpy(train.extra_inputs / train.extra_inputs.std(1, keepdims=True)).to(
        device
    )
    for step, rows in enumerate(torch.arange(48, device=device).repeat(2).split(4), 1):
        losses, kept = trainer.step(step, rows), trainer.dropout_mask(step, len(rows))
        for network, plain in enumerate(plains):
            inputs = (*padded(train.loader.take(rows)), kept[network], extra[network, rows])
            assert_close(losses[network], plain.step(inputs, labels[network, rows]), **CLOSE)
    for network, plain in enumerate(plains):
        assert_close([one[network] for one in trainer.layers], list(plain.as_layers()), **CLOSE)


@GROUPS
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("rounded", [False, True])
def test_rounded_and_stored_networks_stay_close(networks, device, rounded):
    settings = SETTINGS.model_copy(update={"rounded_products": rounded})
    exact, trainer = trainer_of(networks, device), trainer_of(networks, device, settings)
    for step, rows in enumerate(torch.arange(48, device=device).repeat(3).split(8), 1):
        exact.step(step, rows)
    for name, tensor in trainer.state().items():
        tensor.copy_(exact.state()[name])
    expected = exact.validation_logits().softmax(2)[:, :, 1].cpu().numpy()
    assert expected.std() > 0.005
    assert np.allclose(trainer.validation_logits().softmax(2)[:, :, 1].cpu(), expected, atol=5e-4)
    text, extra = (
        IndexedText.of(random_tokens(48, 1), WORDS),
        examples(networks, 1).extra_inputs,
    )
    for network in networks:
        stored = Network(**trainer.export(network)).probabilities(text, extra[network])
        assert np.allclose(stored, expected[network], atol=5e-4)


@GROUPS
def test_a_batch_without_words_trains(networks):
    assert trainer_of(networks).step(1, torch.tensor([0, 47])).isfinite().all()


def test_dropout_masks_are_fair_and_unrelated():
    masks = [dropout_mask(torch.tensor([7, 8]), step, (200, 300), 0.3) for step in (1, 2)]
    flat = torch.cat(masks).flatten(1).float()
    assert_close(flat.mean(1), torch.full((4,), 0.7), atol=0.01, rtol=0)
    shifted = torch.cat([flat, flat[:1].roll(1), flat[:1].roll(300)])
    assert_close(torch.corrcoef(shifted), torch.eye(6), atol=0.02, rtol=0)


def test_torch_has_the_private_int_mm_that_multiplies_in_8_bits(monkeypatch):
    assert hasattr(torch, "_int_mm"), "training has fallen back to float32, which is slower"
    monkeypatch.setattr(layer, "has_int8", lambda: True)
    rounded = SETTINGS.model_copy(update={"rounded_products": True})
    gap = (
        trainer_of([0], settings=rounded).validation_logits() - trainer_of([0]).validation_logits()
    )
    assert 0 < gap.abs().max() < 1e-3


def test_products_in_7_bits_are_close_to_float32(monkeypatch):
    monkeypatch.setattr(layer, "cpu_has", lambda feature: feature == "avx2")
    rounded = SETTINGS.model_copy(update={"rounded_products": True})
    exact = trainer_of([0]).validation_logits()
    assert 0 < (trainer_of([0], settings=rounded).validation_logits() - exact).abs().max() < 2e-3


def test_without_int_mm_or_avx2_training_is_in_float32(monkeypatch):
    monkeypatch.setattr(layer, "cpu_has", lambda feature: feature != "avx2")
    monkeypatch.delattr(torch, "_int_mm", raising=False)
    rounded = SETTINGS.model_copy(update={"rounded_products": True})
    losses = trainer_of([0], settings=rounded).step(1, torch.arange(8))
    assert losses == trainer_of([0]).step(1, torch.arange(8))
