"""Trains the networks of some headings on a dataset, and stores each in a folder of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import xxhash

from tasks.base.arrays import Floats
from tasks.base.citation import SplitName
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.arrays import save_arrays
from tasks.io.files import write_json
from tasks.members.cnn.gather import FACTS, WEIGHTS
from tasks.members.cnn.member import scores_for
from tasks.members.cnn.network import Network
from tasks.members.cnn.settings import NetworkSettings
from tasks.members.cnn.trainer import CnnTrainer, Examples, peak_bytes
from tasks.members.convolution.batches import TextLoader
from tasks.members.convolution.device import DeviceSetting, train_in_groups
from tasks.members.convolution.embeddings import centred_vectors
from tasks.members.convolution.epochs import run_epochs
from tasks.members.convolution.words import frequent_words
from tasks.text.dataset import Dataset

_ROWS_AT_ONCE = 50_000
_TRIGRAM_CITATIONS = 2000


class Inputs(NamedTuple):
    """Word2Vec's folder, and other systems' predictions that are extra inputs of the softmax."""

    word2vec: Path | None = None
    train_predictions: Sequence[Path] = ()
    validation_predictions: Sequence[Path] = ()


def _read_scores(paths: Sequence[Path], ids: Sequence[str], size: int) -> Floats:
    """Headings × citations × systems, from each system's predictions for ``size`` citations."""
    scores = np.zeros((len(ids), size, len(paths)), np.float32)
    for system, path in enumerate(paths):
        for start in range(0, size, _ROWS_AT_ONCE):
            stop = min(start + _ROWS_AT_ONCE, size)
            predictions = Predictions.read(path, Headings(ids), start, stop)
            scores[:, start:stop, system] = [scores_for(predictions, ui) for ui in ids]
    return scores


def train_networks(
    data: Dataset,
    ids: Sequence[str],
    inputs: Inputs,
    settings: NetworkSettings,
    seed: Sequence[int],
    scratch: Path,
    folder: Path,
    device: DeviceSetting = "auto",
) -> None:
    """Writes each heading's weights and training facts to ``folder / ui``."""
    text = data.tokens("train"), data.tokens("validation")
    words = frequent_words(text[0], settings.min_count, settings.max_words)
    pretrained, dimensions = None, settings.dimensions
    if inputs.word2vec:
        known, vectors = centred_vectors(inputs.word2vec)
        dimensions = vectors.shape[1]
        # The length of a random vector, as Kim matches their variances.
        pretrained = known, vectors * (settings.embedding_range * (dimensions / 3) ** 0.5)

    def train(span: slice, chosen: torch.device) -> None:
        group = ids[span]

        def examples(split: SplitName, paths: Sequence[Path]) -> Examples:
            labels = data.gold(split).to_scipy()[:, data.headings.lookup(group)].T.toarray() > 0
            loader = TextLoader(data.tokens(split), words, chosen)
            return Examples(loader, labels, _read_scores(paths, group, len(loader)))

        trainer = CnnTrainer(
            words,
            pretrained,
            examples("train", inputs.train_predictions),
            examples("validation", inputs.validation_predictions),
            [[*seed, xxhash.xxh32_intdigest(ui.encode())] for ui in group],
            settings,
        )
        limits = (settings.batch_size, settings.max_epochs, settings.patience)
        trained = run_epochs(trainer, *limits, seed, scratch / f"{group[0]}-{len(group)}")
        for ui, (arrays, curve) in zip(group, trained, strict=True):
            save_arrays(folder / ui / WEIGHTS, **arrays)
            trigrams = Network(**arrays).top_trigrams(text[1].slice(0, _TRIGRAM_CITATIONS), words)
            seen = len(curve.loss) * trainer.epoch_size
            facts = {"train_examples": seen, "curve": curve.facts(), "trigrams": trigrams}
            write_json(folder / ui / FACTS, facts)

    each = peak_bytes(len(words), dimensions, text, len(inputs.train_predictions), settings)
    train_in_groups(train, len(ids), device, each, sum(tokens.ids.nbytes for tokens in text))
