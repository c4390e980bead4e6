"""Needs no Luigi, so that `python -m benchmarks.gpu` can run it on a bare host with a card."""

import json
import random

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from tasks.base.errors import DownloadError, SettingsError
from tasks.members.encoder import pretrained, transformer
from tasks.members.encoder.int8 import Int8Linear, has_int8_products
from tasks.members.encoder.pretrained import fetch, rounded_copy
from tasks.members.encoder.texts import Text, key_of, load_vectors, save_vectors
from tasks.members.encoder.transformer import Transformer, batches_by_length
from tests.cnn.trainers import DEVICES
from tests.encoder import tiny

CPU = torch.device("cpu")


def words(draw, count):
    return " ".join("".join(draw.choices(tiny.SYLLABLES, k=2)) + "x" for _ in range(count))


_DRAW = random.Random(0)
CITATIONS = [(words(_DRAW, 3), words(_DRAW, _DRAW.randrange(6))) for _ in range(20)]
CITATIONS += [("", ""), ("", "Bazux."), ("Ünknown 语", ""), ("Bazux", words(_DRAW, 200))]


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    return tiny.write_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="module")
def fetched(given, tmp_path_factory):
    fetch(given, "main", 512, folder := tmp_path_factory.mktemp("fetched"))
    return folder


def assert_like_the_librarys(encoded, folder):
    tokenizer, network = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    for (title, abstract), text in zip(CITATIONS, encoded, strict=True):
        ids = tokenizer(title, abstract or None, truncation=True, max_length=tiny.POSITIONS)
        expected = network(torch.tensor([ids["input_ids"]])).last_hidden_state[0]
        assert text.tokens.shape == expected.shape and text.tokens.dtype == np.int8
        assert torch.cosine_similarity(torch.tensor(text.tokens).float(), expected).min() > 0.995


@pytest.mark.parametrize("device", DEVICES)
def test_vectors_are_those_of_the_library_in_float32(given, fetched, device):
    assert_like_the_librarys(rounded_copy(fetched).encode(CITATIONS, torch.device(device)), given)


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_a_cards_padded_batches_in_half_precision_give_them_too(given, fetched, precision):
    rounded = rounded_copy(fetched)
    texts = [rounded.tokenise(*pair) for pair in CITATIONS]
    found = transformer.token_vectors(
        rounded.float_network(), texts, CPU, getattr(torch, precision)
    )
    for text, own, alone in zip(texts, found, rounded.encode(CITATIONS, CPU), strict=True):
        expected = torch.tensor(alone.tokens).float()
        assert torch.cosine_similarity(own[: len(text.tokens)], expected).min() > 0.995


def test_a_processor_without_8_bit_products_gives_them_too(given, fetched, monkeypatch):
    monkeypatch.setattr(transformer, "has_int8_products", lambda: False)
    assert_like_the_librarys(rounded_copy(fetched).encode(CITATIONS, CPU), given)


def test_vectors_depend_neither_on_the_batch_nor_on_being_stored(fetched, tmp_path):
    rounded_copy(fetched).save(tmp_path)
    loaded = Transformer.load(tmp_path)
    for pair, text in zip(CITATIONS, rounded_copy(fetched).encode(CITATIONS, CPU), strict=True):
        assert np.array_equal(loaded.encode([pair], CPU)[0].tokens, text.tokens)
    assert str(fetched.parent) not in (tmp_path / "transformer.json").read_text()


def test_the_title_is_marked_and_a_long_text_is_cut(given, tmp_path):
    fetch(given, "main", 10, tmp_path)
    tokenise = rounded_copy(tmp_path).tokenise
    ids, title_length = tokenise("Bazux", "dokix " * 50)
    assert [tiny.PIECES[id] for id in ids[:title_length]] == ["[CLS]", "ba", "##zux", "[SEP]"]
    assert len(ids) == 10 and tokenise("").title_length == 2


@pytest.mark.skipif(not has_int8_products(), reason="needs an x86 processor")
def test_8_bit_products_are_exact_even_at_the_extremes():
    generator = torch.Generator().manual_seed(0)
    weights = torch.randint(-127, 128, (24, 256), generator=generator, dtype=torch.int8)
    inputs = torch.randint(-63, 64, (5, 256), generator=generator).float()
    weights[0], inputs[0], inputs[:, 0], inputs[1] = 127, 63, -63, 0
    layer = Int8Linear(weights, torch.full((24,), 0.5), torch.ones(24))
    assert layer(inputs).equal(inputs @ weights.float().T / 2 + 1)


@pytest.mark.parametrize("ragged", [False, True])
def test_batches_keep_to_their_size(ragged):
    lengths = np.random.default_rng(0).integers(2, 60, 300)
    batches = list(batches_by_length(lengths, 50, ragged))
    assert sorted(row for rows in batches for row in rows) == list(range(300))
    assert all(len(rows) == 1 or len(rows) * lengths[rows].max() <= 50 for rows in batches)
    assert any(np.ptp(lengths[rows]) for rows in batches) == ragged


def test_stored_vectors_come_back_under_their_keys(tmp_path):
    draw = np.random.default_rng(0)
    pairs = [("ab", "c"), ("a", "bc"), ("", "")]
    texts = {
        key_of(*p): Text(draw.integers(-9, 9, (n + 2, 4), "i1"), n) for n, p in enumerate(pairs)
    }
    for name, stored in ("full", texts), ("empty", {}):
        (tmp_path / name).mkdir()
        save_vectors(tmp_path / name, stored.items())
    loaded = load_vectors(tmp_path.iterdir())
    assert len(loaded) == 3
    for key, text in texts.items():
        assert np.array_equal(loaded[key].tokens, text.tokens)
        assert loaded[key].title_length == text.title_length


@pytest.mark.parametrize(
    ("removed", "config", "cause"),
    [
        ("vocab.txt", {}, "cannot be used"),
        ("model.safetensors", {}, "model.safetensors"),
        (None, {"num_hidden_layers": 2}, "its weights lack encoder.layer.1"),
        (None, {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "custom code"),
    ],
    ids=["no-tokenizer", "no-weights", "too-few-weights", "remote-code"],
)
def test_an_unusable_folder_is_explained(removed, config, cause, tmp_path):
    folder = tiny.write_bert(tmp_path / "bert")
    if removed:
        (folder / removed).unlink()
    settings = folder / "config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | config))
    with pytest.raises(SettingsError, match=cause):
        fetch(folder, "main", 512, tmp_path)


def test_a_hubs_encoder_is_recorded_with_its_commit(tmp_path, monkeypatch):
    snapshot = tiny.write_bert(tmp_path / "snapshots" / "abc123")
    monkeypatch.setattr(pretrained, "cached_file", lambda *_, **__: snapshot / "config.json")
    fetch(str(snapshot), "main", 512, tmp_path)
    assert rounded_copy(tmp_path).source["commit"] == "abc123"


def test_a_hub_that_cannot_be_reached_is_explained(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError("No route.\nMore.")

    monkeypatch.setattr(pretrained, "cached_file", refuse)
    with pytest.raises(DownloadError, match=r"a/b .* v2 \(No route\); .* encoder.folder"):
        fetch("a/b", "v2", 512, tmp_path)
