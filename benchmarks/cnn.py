"""One heading's CNN on one core, against a padded ``Conv1d`` with dense AdaDelta.

The plain network is timed on a few training steps alone. Ours is timed on whole epochs, with its
set-up, validation passes, checkpoints and storing.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.data import prepared
from benchmarks.markdown import markdown_table
from benchmarks.plain_cnn import PlainCnn, padded
from tasks.members.cnn.gather import WEIGHTS
from tasks.members.cnn.network import Network
from tasks.members.cnn.settings import NetworkSettings
from tasks.members.cnn.train import Inputs, train_networks
from tasks.members.cnn.trainer import CnnTrainer, Examples
from tasks.members.convolution.batches import TextLoader
from tasks.members.convolution.device import CPU
from tasks.members.convolution.words import IndexedText, frequent_words
from tasks.text.dataset import Dataset


def plain_rate(data: Dataset, column: int, steps: int) -> tuple[float, float]:
    """Citations a second, and the greatest difference from our float32 outputs and gradients."""
    settings, tokens = NetworkSettings(rounded_products=False), data.tokens("train")
    words = frequent_words(tokens, settings.min_count, settings.max_words)
    labels = data.gold("train").to_scipy()[:, [column]].T.toarray() > 0
    train = Examples(TextLoader(tokens, words, CPU), labels, np.zeros((1, len(tokens), 0), "f4"))
    trainer = CnnTrainer(words, None, train, train, [[0]], settings)
    plain, seconds, gap = PlainCnn(trainer.layers, 0, settings), 0.0, 0.0
    order = torch.from_numpy(np.random.default_rng(0).permutation(len(tokens)))
    batches = order.split(settings.batch_size)[: steps + 1]
    for step, rows in enumerate(batches, 1):
        kept, extra = trainer.dropout_mask(step, len(rows))[0], torch.zeros(len(rows), 0)
        inputs = (*padded(train.loader.take(rows)), kept, extra)
        started = time.process_time()
        loss = plain.step(inputs, torch.from_numpy(labels[0])[rows].long())
        if step > 1:
            seconds += time.process_time() - started
            continue
        batch, our_loss, (for_words, *others) = trainer.gradients(step, rows)
        theirs = plain.as_layers(gradients=True)
        pairs = [(our_loss, loss), (for_words, theirs[0][batch.words])]
        pairs += zip(others, theirs[1:], strict=True)
        gap = max(float((one - other).abs().max()) for one, other in pairs)
        # Compile the remaining kernels before anything is timed.
        trainer.step(step, rows)
        Network(**trainer.export(0)).top_trigrams(tokens.slice(0, 5), words)
        CnnTrainer(words, None, train, train, [[0]], NetworkSettings()).step(step, rows)
    return sum(map(len, batches[1:])) / seconds, gap


def our_rates(data: Dataset, ui: str, settings: NetworkSettings) -> tuple[float, float]:
    """Citations a second in training, and in prediction."""
    with TemporaryDirectory() as name:
        folder, started = Path(name), time.process_time()
        train_networks(data, [ui], Inputs(), settings, [0], folder / "scratch", folder, "cpu")
        training = settings.max_epochs * data.size("train") / (time.process_time() - started)
        words = frequent_words(data.tokens("train"), settings.min_count, settings.max_words)
        network, started = Network.load(folder / ui / WEIGHTS), time.process_time()
        for _, batch in data.batches("validation"):
            network.probabilities(
                IndexedText.of(batch.tokens, words), np.zeros((len(batch), 0), "f4")
            )
        return training, data.size("validation") / (time.process_time() - started)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a corpus in place of the sample")
    parser.add_argument("--epochs", type=int, choices=range(1, 6), default=3, help="of ours")
    parser.add_argument("--steps", type=int, default=12, help="of the plain network")
    options = parser.parse_args(argv)
    data = prepared(options.corpus).open()
    column = int(data.gold("train").column_counts().argmax())
    torch.set_num_threads(1)
    with threadpool_limits(1):
        plain, gap = plain_rate(data, column, options.steps)
        rows = [["Plain PyTorch", f"{plain:,.0f}", "", ""]]
        for rounded in (False, True):
            settings = NetworkSettings(max_epochs=options.epochs, rounded_products=rounded)
            training, prediction = our_rates(data, data.headings.entries[column], settings)
            name = "meshline, " + ("rounded products" if rounded else "float32")
            rows.append(
                [name, f"{training:,.0f}", f"{training / plain:.1f}×", f"{prediction:,.0f}"]
            )
    header = ["Network", "Training, citations/s", "Against plain", "Prediction, citations/s"]
    print(markdown_table(header, rows))
    print(f"\nIn float32, the loss and gradients differ from the plain ones by {gap:.0e} at most.")


if __name__ == "__main__":
    main()
