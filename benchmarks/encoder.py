"""Times the encoder's prediction and training on one device, with random weights and text.

It needs transformers, but no download, Luigi or corpus. Lengths are those of MEDLINE's citations.
"""

import argparse
import time
from collections.abc import Callable, Sequence

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig, BertModel

from benchmarks.markdown import markdown_table
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.convolution.device import choose_device
from tasks.members.encoder.candidates import Candidates
from tasks.members.encoder.head import Head
from tasks.members.encoder.priors import Priors
from tasks.members.encoder.settings import TrainingSettings
from tasks.members.encoder.trainer import EncoderTrainer, Examples, shuffled_batches
from tasks.members.encoder.transformer import Transformer, precision_on, token_vectors

SIZES = {"MiniLM-L6": (6, 384), "BERT-base": (12, 768)}
"""Layers and dimensions."""
WORDS, HEADINGS, CANDIDATES = 30_000, 30_000, 60


def random_bert(size: str) -> tuple[BertModel, Transformer]:
    layers, width = SIZES[size]
    shape = {"num_hidden_layers": layers, "hidden_size": width, "intermediate_size": 4 * width}
    network = BertModel(BertConfig(vocab_size=WORDS, **shape), add_pooling_layer=False)
    tokenizer = Tokenizer(models.WordLevel({str(id): id for id in range(WORDS)}, "0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return network, Transformer.of(network, tokenizer.to_str(), {})


def random_candidates(count: int, draw: np.random.Generator) -> Predictions:
    rows, scores = np.arange(count).repeat(CANDIDATES), draw.random(count * CANDIDATES)
    entries = rows, draw.integers(HEADINGS, size=len(rows)), scores, scores > 0.8
    return Predictions.from_entries(Headings(map(str, range(HEADINGS))), count, *entries)


def compare(size: str, count: int, device: torch.device) -> None:
    """A card is timed by the clock, and the CPU by its own time."""
    draw, (network, rounded) = np.random.default_rng(0), random_bert(size)
    lengths = draw.normal(215, 90, count).clip(20, 512).astype(int)
    citations = [(" ".join(map(str, draw.integers(WORDS, size=n))), "") for n in lengths]
    ids, vectors = (
        [rounded.tokenise(*pair) for pair in citations],
        rounded.encode(citations, device),
    )
    given, settings = random_candidates(count, draw), TrainingSettings()
    gold, names = given.decisions.as_ones(), draw.random((HEADINGS, SIZES[size][1]), np.float32)
    candidates = Candidates.of([given], CANDIDATES, gold)
    priors = Priors.of(names, vectors[:8], gold.column_counts(), [[]] * HEADINGS)
    batches = shuffled_batches(lengths, settings.batch_size, [0])
    clock = time.process_time if device.type == "cpu" else time.perf_counter

    def rate(work: Callable[[Sequence], object], parts: Sequence) -> str:
        work(parts[:1])
        started = clock()
        work(parts)
        return f"{count / (clock() - started):,.1f}"

    def plain(texts: Sequence) -> None:
        with torch.inference_mode():
            for text in texts:
                token_vectors(network, [text], device, torch.float32).cpu()

    def training(fine_tune: bool, precision: torch.dtype) -> str:
        head, train = Head.initial(priors, 1, settings), ids if fine_tune else vectors
        trainer = EncoderTrainer(head, network if fine_tune else None, settings, device, precision)
        examples = Examples(train, candidates, gold)
        return rate(lambda own: sum(trainer.step(examples, rows) for rows in own).item(), batches)

    network.to(device).eval()
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    rates = {
        "Encoding, float32, one at a time": rate(plain, ids),
        "Encoding, as meshline does": rate(lambda own: rounded.encode(own, device), citations),
        "Training the head": training(False, torch.float32),
    }
    for precision in dict.fromkeys([torch.float32, precision_on(device)]):
        rates[f"Fine-tuning, {str(precision).removeprefix('torch.')}"] = training(True, precision)
    name = torch.cuda.get_device_name() if device.type == "cuda" else "one core"
    print(
        markdown_table([f"{size} on {name}", "Citations a second"], list(map(list, rates.items())))
    )
    if device.type == "cuda":
        print(f"Peak memory: {torch.cuda.max_memory_allocated() / 2**30:.1f} GB")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="MiniLM-L6")
    parser.add_argument("--citations", type=int, default=64)
    options = parser.parse_args(argv)
    torch.set_num_threads(1)
    compare(options.size, options.citations, choose_device("cpu"))


if __name__ == "__main__":
    main()
