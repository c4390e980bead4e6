"""Encodes a dataset's names and citations, and trains the member on them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from tasks.base.arrays import Array, Flags, Floats, SparseRows
from tasks.base.errors import SettingsError
from tasks.base.predictions import Predictions
from tasks.members.convolution.device import choose_device
from tasks.members.encoder.candidates import Candidates
from tasks.members.encoder.head import Head
from tasks.members.encoder.member import Encoder
from tasks.members.encoder.pretrained import open_network, rounded_copy
from tasks.members.encoder.priors import Priors
from tasks.members.encoder.settings import TrainingSettings
from tasks.members.encoder.texts import Text, key_of, save_vectors, titles_and_abstracts
from tasks.members.encoder.trainer import EncoderTrainer, Examples
from tasks.members.training import Device
from tasks.runtime.progress import track
from tasks.text.dataset import BATCH_SIZE, Dataset

_VALIDATION_CITATIONS = 2000
_TITLE_SHARE = 0.2
_SAMPLED_CITATIONS = 128
"""Enough for the mean and spread of each dimension."""


def name_vectors(pretrained: Path, names: Sequence[str], device: Device) -> Floats:
    """Headings × dimensions: the mean vector of each name's own tokens."""
    transformer, chosen, means = rounded_copy(pretrained), choose_device(device), []
    for start in track(range(0, len(names), 4 * BATCH_SIZE)):
        pairs = ((name, "") for name in names[start : start + 4 * BATCH_SIZE])
        for tokens, _ in transformer.encode(pairs, chosen):
            means.append((tokens[1:-1] if len(tokens) > 2 else tokens).mean(0, dtype=np.float32))
    return np.stack(means)


def encode_shard(
    pretrained: Path, data: Dataset, shard: tuple[int, int], device: Device, folder: Path
) -> None:
    """Store the token vectors of one shard of the training and validation splits."""
    transformer, chosen = rounded_copy(pretrained), choose_device(device)

    def encoded() -> Iterator[tuple[int, Text]]:
        for _, batch in chain(data.batches("train", *shard), data.batches("validation", *shard)):
            pairs = list(titles_and_abstracts(batch.citations))
            keys = (key_of(*pair) for pair in pairs)
            yield from zip(keys, transformer.encode(pairs, chosen), strict=True)

    save_vectors(folder, encoded())


def _candidates(
    data: Dataset, stored: Sequence[Path], count: int, limit: int, gold: SparseRows | None = None
) -> Candidates:
    """For a split's first ``count`` citations, from the needed members' stored predictions."""
    parts = []
    for start in range(0, count, 16 * BATCH_SIZE):
        span = start, min(start + 16 * BATCH_SIZE, count)
        inputs = [Predictions.read(path, data.headings, *span) for path in stored]
        parts.append(Candidates.of(inputs, limit, gold and gold.slice(*span)))
    return Candidates.stack(parts)


def _has_abstract(citations: pa.Table) -> Flags:
    return np.asarray(pc.binary_length(citations["abstract"]).fill_null(0)) > 0


def training_rows(has_abstract: Flags, validation_has_abstract: Flags) -> Array:
    """All, unless only abstracts are scored. Then a few titles are enough to calibrate titles."""
    whole, titles = np.flatnonzero(has_abstract), np.flatnonzero(~has_abstract)
    if len(whole) and validation_has_abstract.all():
        titles = titles[:: 1 + int(len(titles) / (_TITLE_SHARE * len(whole)))]
    return np.union1d(whole, titles)


def train_encoder(
    data: Dataset,
    inputs: Mapping[str, tuple[Path, Path]],
    pretrained: Path,
    names: Floats,
    frozen: Mapping[int, Text] | None,
    settings: TrainingSettings,
    seed: int,
    device: Device,
    scratch: Path,
) -> tuple[Encoder, dict[str, object]]:
    """``inputs`` holds each needed member's predictions of the training and validation splits.

    Given the ``frozen`` encoder's vectors only the head learns; otherwise the encoder does too.
    """
    chosen, transformer = choose_device(device), rounded_copy(pretrained)
    if frozen is None and chosen.type == "cpu":
        logging.getLogger(__name__).warning(
            "Fine-tuning the encoder without a GPU takes hours or days; encoder.fine_tune = false "
            "is far quicker. See docs/methods/encoder.md."
        )

    def texts_of(pairs: Iterator[tuple[str, str]]) -> list[Text]:
        if frozen is None:
            return [transformer.tokenise(*pair) for pair in pairs]
        return [frozen[key_of(*pair)] for pair in pairs]

    citations, checked = (data.citations(s, "title", "abstract") for s in ("train", "validation"))
    checked, gold = checked.slice(0, _VALIDATION_CITATIONS), data.gold("train")
    for_train, for_validation = zip(*inputs.values(), strict=True)
    rows = training_rows(_has_abstract(citations), _has_abstract(checked))
    candidates = _candidates(data, for_train, len(citations), settings.candidates, gold).take(rows)
    citations = citations.filter(np.isin(np.arange(len(citations)), rows))
    train = Examples(texts_of(titles_and_abstracts(citations)), candidates, gold.take(rows))
    validation = Examples(
        texts_of(titles_and_abstracts(checked)),
        _candidates(data, for_validation, len(checked), settings.candidates),
        data.gold("validation").slice(0, len(checked)),
    )
    every = max(len(citations) // _SAMPLED_CITATIONS, 1)
    sample = train.texts[::every]
    if frozen is None:
        pairs = islice(titles_and_abstracts(citations), 0, None, every)
        sample = transformer.encode(pairs, chosen)
    torch.manual_seed(seed)
    priors = Priors.of(names, sample, gold.column_counts(), data.vocabulary.trees)
    head = Head.initial(priors, len(inputs), settings)
    network = open_network(pretrained) if frozen is None else None
    try:
        trainer = EncoderTrainer(head, network, settings, chosen)
        threshold, curve = trainer.fit(train, validation, seed, scratch)
    except torch.OutOfMemoryError as error:
        raise SettingsError(
            f"The GPU's memory is too small for batches of {settings.batch_size} citations; lower "
            "encoder.training.batch_size or encoder.max_tokens."
        ) from error
    tuned = rounded_copy(pretrained, network) if network else transformer
    covered = np.arange(len(data.headings), dtype=np.int32)
    parts = tuned, head.cpu().eval(), settings.candidates, threshold, tuple(inputs)
    # The last epoch is kept, since the rates fall to zero in it.
    subject = {"ui": None, "name": "All headings", "network": "encoder"}
    curves = [subject | curve.facts() | {"best_epoch": settings.epochs}]
    facts = {"train_examples": settings.epochs * len(rows), "curves": curves}
    return Encoder(data.headings, covered, *parts), facts
