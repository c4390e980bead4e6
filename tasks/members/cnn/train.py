"""Trains the networks of some headings on a dataset, and stores each in a folder of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import xxhash

from tasks.base.arrays import Floats, save_arrays
from tasks.base.citation import SplitName
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import write_json
from tasks.members.cnn.gather import FACTS, WEIGHTS
from tasks.members.cnn.member import scores_for
from tasks.members.cnn.network import Network
from tasks.members.cnn.settings import NetworkSettings
from tasks.members.cnn.stack import Examples, Stack
from tasks.members.convolution.embeddings import centred_vectors
from tasks.members.convolution.encoder import frequent_words
from tasks.members.convolution.epochs import run_epochs
from tasks.members.convolution.passages import Passages, best_device
from tasks.text.dataset import Dataset

_EVIDENCE_ROWS = 50_000
_TRIGRAM_CITATIONS = 2000


class Inputs(NamedTuple):
    """What a network reads beside the citations."""

    word2vec: Path | None = None
    train_evidence: Sequence[Path] = ()
    validation_evidence: Sequence[Path] = ()


def _evidence(paths: Sequence[Path], ids: Sequence[str], size: int) -> Floats:
    """Headings × citations × systems."""
    scores = np.zeros((len(ids), size, len(paths)), np.float32)
    for system, path in enumerate(paths):
        for start in range(0, size, _EVIDENCE_ROWS):
            stop = min(start + _EVIDENCE_ROWS, size)
            given = Predictions.read(path, Headings(ids), start, stop)
            scores[:, start:stop, system] = [scores_for(given, ui) for ui in ids]
    return scores


def train_networks(
    data: Dataset,
    ids: Sequence[str],
    inputs: Inputs,
    settings: NetworkSettings,
    seed: Sequence[int],
    scratch: Path,
    folder: Path,
    device: torch.device | None = None,
) -> None:
    """Fills ``folder / ui`` for each of the headings, which train as one stack."""
    words = frequent_words(data.tokens("train"), settings.min_count, settings.max_words)
    columns, device = data.headings.lookup(ids), device or best_device()

    def examples(split: SplitName, evidence: Sequence[Path]) -> Examples:
        labels = data.gold(split).to_scipy()[:, columns].T.toarray() > 0
        passages = Passages(data.tokens(split), words, device)
        return Examples(passages, labels, _evidence(evidence, ids, len(passages)))

    pretrained = None
    if inputs.word2vec:
        known, vectors = centred_vectors(inputs.word2vec)
        # The length of a random vector, as Kim matches their variances.
        pretrained = known, vectors * (settings.embedding_range * (vectors.shape[1] / 3) ** 0.5)
    stack = Stack(
        words,
        pretrained,
        examples("train", inputs.train_evidence),
        examples("validation", inputs.validation_evidence),
        [[*seed, xxhash.xxh32_intdigest(ui.encode())] for ui in ids],
        settings,
    )
    limits = (settings.batch_size, settings.max_epochs, settings.patience)
    shown = data.tokens("validation").slice(0, _TRIGRAM_CITATIONS)
    for ui, (arrays, curve) in zip(ids, run_epochs(stack, *limits, seed, scratch), strict=True):
        save_arrays(folder / ui / WEIGHTS, **arrays)
        facts = {
            "train_examples": len(curve.loss) * stack.epoch_size,
            "curve": curve.facts(),
            "trigrams": Network(**arrays).top_trigrams(shown, words),
        }
        write_json(folder / ui / FACTS, facts)
