"""Needs no Luigi, so that `python -m benchmarks.gpu` can run it on a bare host with a card."""

import numpy as np
import pytest
import torch

from tasks.base.counts import found_in
from tasks.members.encoder import trainer as training
from tasks.members.encoder.head import Head, Inputs, logits_of
from tasks.members.encoder.texts import padded
from tasks.members.encoder.trainer import EncoderTrainer, shuffled_batches
from tasks.runtime import progress
from tests.cnn.trainers import DEVICES, needs_cuda
from tests.encoder import tiny

CPU = torch.device("cpu")
TRAIN, VALIDATION = tiny.examples(96, 0), tiny.examples(40, 1, training=False)
FROZEN = tiny.as_vectors(TRAIN), tiny.as_vectors(VALIDATION)
every_device = pytest.mark.parametrize("device", DEVICES)


def logits(head, given, size):
    device = head.names.device
    return logits_of(
        head.eval(), given.texts, given.candidates, size, lambda own: padded(own, device)[0].float()
    )


@every_device
def test_the_head_learns_on_frozen_vectors(device, tmp_path):
    trainer = EncoderTrainer(tiny.head(), None, tiny.SETTINGS, torch.device(device))
    threshold, curve = trainer.fit(*FROZEN, 0, tmp_path)
    assert curve.validation_f[-1] > 0.95 and curve.loss[1] < curve.loss[0]
    assert threshold == pytest.approx(curve.validation_f[-1] / 2, abs=0.01)


@every_device
@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_fine_tuning_changes_the_transformer_and_learns(device, precision, tmp_path):
    network, before = tiny.bert(), tiny.bert().state_dict()
    names = before["embeddings.word_embeddings.weight"][10 : 10 + tiny.TOPICS].numpy()
    settings = tiny.SETTINGS.model_copy(update={"epochs": 3})
    trainer = EncoderTrainer(
        tiny.head(names), network, settings, torch.device(device), getattr(torch, precision)
    )
    # Assigning every heading would score about 0.55.
    assert trainer.fit(TRAIN, VALIDATION, 0, tmp_path)[1].validation_f[-1] > 0.8
    for name, weights in network.state_dict().items():
        assert weights.dtype == torch.float32 and weights.isfinite().all()
        assert name.endswith("key.bias") or not weights.cpu().equal(before[name]), name


def test_a_heading_that_training_never_saw_is_found_by_its_name(tmp_path):
    train, validation = FROZEN
    seen, counts = train.candidates.entries.columns != 0, np.array([0, 40, 40, 40, 40, 40])
    entries, figures, proposed = train.candidates
    without = type(train.candidates)(entries.where(seen), figures[seen], proposed[seen])
    head = tiny.head(counts=counts)
    trainer = EncoderTrainer(head, None, tiny.SETTINGS, CPU)
    trainer.fit(train._replace(candidates=without), validation, 0, tmp_path)
    entries, found = validation.candidates.entries, logits(head, validation, 8)[:, 1]
    right, unseen = found_in(entries, validation.gold), entries.columns == 0
    assert (found[unseen & right, None] > found[unseen & ~right]).mean() > 0.9


@every_device
def test_padding_changes_no_logit(device):
    alone = logits(tiny.head(), FROZEN[0], 1)
    assert logits(tiny.head().to(device), FROZEN[0], 32) == pytest.approx(alone, abs=1e-3)


def test_gold_headings_that_no_member_proposed_do_not_affect_the_others():
    given = FROZEN[0]
    entries, figures, proposed = given.candidates
    assert not proposed.all()
    fewer = type(given.candidates)(entries.where(proposed), figures[proposed], proposed[proposed])
    expected = logits(tiny.head(), given._replace(candidates=fewer), 8)
    assert logits(tiny.head(), given, 8)[proposed] == pytest.approx(expected, abs=1e-4)


def test_the_head_makes_no_tensor_off_its_device():
    """Like a card, the meta device refuses to mix its tensors with the CPU's."""
    meta, (texts, candidates, _) = torch.device("meta"), FROZEN[0]
    inputs = Inputs.of(texts[:4], candidates, np.arange(4), meta)
    found = tiny.head().to(meta)(padded(texts[:4], meta)[0].float(), inputs)
    assert found.shape == (*inputs.columns.shape, 2) and found.is_meta


@every_device
def test_a_stored_head_gives_nearly_the_same_logits(device, tmp_path):
    head = tiny.head().to(device)
    head.save(tmp_path)
    loaded = Head.load(tmp_path, tiny.TOPICS).to(device)
    assert logits(loaded, FROZEN[1], 8) == pytest.approx(logits(head, FROZEN[1], 8), abs=0.02)
    with pytest.raises(ValueError, match="damaged"):
        Head.load(tmp_path, tiny.TOPICS + 1)


def test_batches_hold_every_row_once_and_little_padding():
    lengths = np.random.default_rng(0).integers(10, 500, 1003)
    batches = shuffled_batches(lengths, 8, [0, 0])
    assert sorted(np.concatenate(batches)) == list(range(1003)) and len(batches) == 126
    assert sum(lengths[rows].max() * len(rows) for rows in batches) < 1.05 * lengths.sum()
    assert batches[0].tolist() != shuffled_batches(lengths, 8, [0, 1])[0].tolist()


class Killed(Exception):
    pass


@pytest.mark.parametrize(
    ("device", "precision", "killed_at"),
    [
        ("cpu", "float32", 2),
        ("cpu", "float32", 3),
        ("cpu", "float16", 4),
        pytest.param("cuda", "bfloat16", 4, marks=needs_cuda),
        pytest.param("cuda", "float16", 4, marks=needs_cuda),
    ],
)
def test_training_resumes_at_the_step_that_it_reached(
    device, precision, killed_at, tmp_path, monkeypatch
):
    """An epoch has three steps."""
    train = tiny.examples(24, 0)

    def fit(scratch, listener):
        modules = torch.nn.ModuleList([tiny.head(), tiny.bert()])
        how = tiny.SETTINGS, torch.device(device), getattr(torch, precision)
        with progress.listening(listener):
            curve = EncoderTrainer(*modules, *how).fit(train, VALIDATION, 0, scratch)[1]
        return torch.nn.utils.parameters_to_vector(modules.parameters()).detach().cpu(), curve

    def kill(fraction, _):
        if round(6 * fraction) == killed_at:
            raise Killed

    expected, whole_curve = fit(tmp_path / "whole", None)
    monkeypatch.setattr(training, "SAVE_INTERVAL_S", 0)
    with pytest.raises(Killed):
        fit(tmp_path, kill)
    assert len(list(tmp_path.glob("checkpoints/*"))) == 1
    monkeypatch.undo()
    steps = []
    weights, curve = fit(tmp_path, lambda fraction, _: steps.append(round(6 * fraction)))
    assert steps == list(range(killed_at, 6))
    if device == "cpu":
        assert weights.equal(expected) and curve == whole_curve
    else:  # A card adds in no fixed order.
        assert curve.loss == pytest.approx(whole_curve.loss, rel=0.02)
