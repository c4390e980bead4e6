"""The choice of device, with the CPU standing in for a card."""

import numpy as np
import pytest
import torch

from tasks.base.errors import SettingsError
from tasks.io.files import read_json
from tasks.members.cnn import train as training
from tasks.members.cnn.network import Network
from tasks.members.cnn.trainer import peak_bytes
from tasks.members.convolution import device, layer
from tasks.members.convolution.device import CPU, choose_device, train_in_groups
from tests.cnn.trainers import SETTINGS, needs_cuda, random_tokens

CARD = torch.device("cpu", 0)


@pytest.fixture(autouse=True)
def fresh_choice():
    choose_device.cache_clear()
    yield
    choose_device.cache_clear()


@pytest.fixture
def card(monkeypatch):
    """A working card with bfloat16 and 1,000 bytes free."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(device, "CUDA", CARD)
    monkeypatch.setattr(layer, "has_bfloat16", lambda _: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (1000, 8000))


def spoil(monkeypatch, fault):
    """Passes the card's features in bfloat16 through ``fault``."""

    def convolve(*arguments):
        features = layer.convolve(*arguments)
        return fault(features) if arguments[-1] else features

    monkeypatch.setattr(device, "convolve", convolve)


def no_kernel(_):
    raise RuntimeError("CUDA error: no kernel image is available\nFor debugging consider...")


@needs_cuda
def test_a_real_cuda_card_passes_the_trial():
    assert choose_device("cuda").type == "cuda"


def test_a_working_card_is_used_unless_the_setting_is_cpu(card, caplog):
    assert [choose_device(setting) for setting in ("auto", "cuda", "cpu")] == [CARD, CARD, CPU]
    assert not caplog.text


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (no_kernel, "(CUDA error: no kernel image is available)"),
        (lambda features: features * torch.nan, "other numbers"),
        (lambda features: features * 1.1, "other numbers"),
        (lambda features: features.detach() + 0 * features, "other numbers"),
    ],
    ids=["raises", "nan", "wrong features", "no gradient"],
)
def test_a_faulty_card_is_named_and_not_used(card, monkeypatch, caplog, fault, reason):
    spoil(monkeypatch, fault)
    assert choose_device("auto") == choose_device("auto") == CPU
    assert caplog.text.count(reason) == 1
    with pytest.raises(SettingsError, match='set device to "auto"') as raised:
        choose_device("cuda")
    assert reason in str(raised.value)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that sees no card")
@pytest.mark.parametrize(
    ("tool", "visible", "warns"), [(None, "0", False), ("smi", "", False), ("smi", "0", True)]
)
def test_only_a_card_that_torch_misses_is_remarked_on(monkeypatch, caplog, tool, visible, warns):
    monkeypatch.setattr("shutil.which", lambda _: tool)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert choose_device("auto") == CPU
    assert ("Using the CPU" in caplog.text) == warns
    with pytest.raises(SettingsError, match="cannot train on the GPU"):
        choose_device("cuda")


def groups(setting, bytes_each, bytes_shared=0, really_fit=7):
    def train(span, chosen):
        if chosen == CARD and span.stop - span.start > really_fit:
            raise torch.OutOfMemoryError
        return "abcdefg"[span].upper() if chosen == CARD else "abcdefg"[span]

    return " ".join(train_in_groups(train, 7, setting, bytes_each, bytes_shared))


def test_groups_fit_the_free_memory(card):
    assert groups("auto", 100) == "ABCDEFG"
    assert groups("auto", 250) == "ABC DEF G"
    assert groups("auto", 250, bytes_shared=300) == "AB CD EF G"
    assert groups("auto", 5000) == "A B C D E F G"
    assert groups("cpu", 100) == "a b c d e f g"


def test_running_out_of_memory_halves_the_group_and_at_last_leaves_the_card(card, caplog):
    assert groups("auto", 100, really_fit=3) == "ABC DEF G"
    assert not caplog.text
    assert groups("auto", 100, really_fit=0) == "a b c d e f g"
    assert "too small for one network" in caplog.text
    with pytest.raises(SettingsError, match="too small for one network"):
        groups("cuda", 100, really_fit=0)


def test_a_word_of_300_dimensions_takes_6000_bytes():
    text = [random_tokens(48, 0)]
    fewer, more = (peak_bytes(words, 300, text, 0, SETTINGS) for words in (20_000, 20_001))
    assert more - fewer == 6000


def test_networks_come_out_the_same_in_groups_as_alone(card, dataset, tmp_path, monkeypatch):
    ids, settings = dataset.headings.entries[:3], SETTINGS.model_copy(update={"max_epochs": 1})
    monkeypatch.setattr(training, "peak_bytes", lambda *_: 4e8)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (1e9, 8e9))
    for name in ("cuda", "cpu"):
        folders = tmp_path / f"{name}-scratch", tmp_path / name
        training.train_networks(dataset, ids, training.Inputs(), settings, [0], *folders, name)
    assert len(list((tmp_path / "cuda-scratch").iterdir())) == 2
    for ui in ids:
        both = [tmp_path / name / ui for name in ("cuda", "cpu")]
        weights = (Network.load(folder / "weights").weights for folder in both)
        np.testing.assert_allclose(*weights, atol=1e-4)
        losses = (read_json(folder / "facts.json")["curve"]["loss"] for folder in both)
        np.testing.assert_allclose(*losses, atol=1e-5)
