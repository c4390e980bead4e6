"""Runs the CUDA tests, then times CNNs against one plain CNN at a time, and the encoder.

It needs neither Luigi, gensim nor a corpus: the text is random, with MEDLINE's lengths and word
frequencies. The plain network's batches are padded and on the device before its clock starts.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks.markdown import markdown_table
from benchmarks.plain_cnn import PlainCnn, padded
from tasks.base.arrays import offsets_of
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.members.cnn.settings import NetworkSettings
from tasks.members.cnn.trainer import CnnTrainer, Examples
from tasks.members.convolution.batches import TextLoader
from tasks.members.convolution.device import choose_device
from tasks.members.encoder.settings import missing_library

ROOT = Path(__file__).resolve().parents[1]
TESTS = [f"tests/cnn/test_{name}.py" for name in ("trainer", "epochs", "multi", "frequent")]
ENCODER_TESTS = [f"tests/encoder/test_{name}.py" for name in ("transformer", "trainer")]
WORDS = Lexicon(["", *map(str, range(20_000))])
MODELS = 6
WARM_UP_STEPS = 3


def random_examples(citations: int, headings: int, device: torch.device) -> Examples:
    draw = np.random.default_rng(citations)
    offsets = offsets_of(draw.normal(245, 80, citations).clip(20).astype(int))
    shares = np.arange(1, len(WORDS)) ** -1.1
    ids = 1 + draw.choice(len(shares), offsets[-1], p=shares / shares.sum()).astype(np.int32)
    loader = TextLoader(Tokens(WORDS, ids, offsets, np.zeros(citations, np.int32)), WORDS, device)
    labels = draw.random((headings, citations)) < 0.1
    return Examples(loader, labels, np.zeros((headings, citations, 0), np.float32))


def seconds_a_step(step: Callable[[int], torch.Tensor], steps: int) -> float:
    def run(numbers: range) -> float:
        losses = [step(number) for number in numbers]
        losses[-1].cpu()  # waits for the device
        return time.perf_counter()

    started = run(range(WARM_UP_STEPS))
    return (run(range(WARM_UP_STEPS, WARM_UP_STEPS + steps)) - started) / steps


def compare(headings: int, steps: int, device: torch.device) -> None:
    settings = NetworkSettings()
    size = settings.batch_size
    train = random_examples((WARM_UP_STEPS + steps) * size, headings, device)
    batches = list(train.loader.row_batches(size))
    seeds = [[heading] for heading in range(headings)]

    def together(rounded: bool) -> float:
        trainer = CnnTrainer(
            WORDS, None, train, train, seeds, NetworkSettings(rounded_products=rounded)
        )
        return seconds_a_step(lambda number: trainer.step(number + 1, batches[number]), steps)

    first = CnnTrainer(WORDS, None, train, train, seeds, settings)
    plain, kept = PlainCnn(first.layers, 0, settings), first.dropout_mask(1, size)[0]
    del first
    extra, labels = torch.zeros(size, 0, device=device), torch.from_numpy(train.labels[0]).long()
    ready = [
        ((*padded(train.loader.take(rows)), kept, extra), part)
        for rows, part in zip(batches, labels.to(device).split(size), strict=True)
    ]
    alone = headings * seconds_a_step(lambda number: plain.step(*ready[number]), steps)
    times = {
        "Plain PyTorch, one at a time": alone,
        "Together, float32": together(False),
        "Together, mixed precision": together(True),
    }
    name = torch.cuda.get_device_name() if device.type == "cuda" else "the CPU"
    rows = [
        [method, f"{1000 * MODELS * seconds:,.1f}", f"{alone / seconds:.1f}×"]
        for method, seconds in times.items()
    ]
    title = f"{headings} headings × {MODELS} models on {name}"
    print(markdown_table([title, "ms a batch", "Against plain"], rows))


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headings", type=int, default=29, help="networks trained together")
    parser.add_argument("--steps", type=int, default=100, help="timed on each side")
    parser.add_argument("--cpu", action="store_true", help="try the script without a card")
    parser.add_argument("--citations", type=int, default=2048, help="for the encoder; 0 skips it")
    options = parser.parse_args(argv)
    if options.citations and (problem := missing_library()):
        sys.exit(f"{problem} Or add --citations 0.")
    device = choose_device("cpu" if options.cpu else "auto")
    if device.type == "cpu" and not options.cpu:
        trial = "--cpu --headings 2 --steps 2 --citations 4"
        sys.exit(f"No usable CUDA device; use a host with one, or add {trial}.")
    # The suite's conftest.py imports Luigi, which these tests do not use.
    pytest = [sys.executable, "-m", "pytest", "-q", "--noconftest", "-k", device.type, *TESTS]
    pytest += ENCODER_TESTS if options.citations else []
    if failure := subprocess.run(pytest, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        sys.exit(failure)
    compare(options.headings, options.steps, device)
    if options.citations:
        from benchmarks import encoder

        encoder.compare("BERT-base", options.citations, device)


if __name__ == "__main__":
    main()
