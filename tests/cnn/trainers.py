"""Small networks on random text, made without Luigi or gensim."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch

from tasks.base.arrays import offsets_of
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.members.cnn.settings import NetworkSettings
from tasks.members.cnn.trainer import CnnTrainer, Examples
from tasks.members.convolution.batches import TextLoader
from tasks.runtime import progress

# As in a stage. On tensors this small, threads only wait for each other.
torch.set_num_threads(1)

WORDS = Lexicon(["", *(f"w{number}" for number in range(150))])
SETTINGS = NetworkSettings(dimensions=20, filters=6, batch_size=8, rounded_products=False)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]


def random_tokens(count, seed):
    """With empty citations, ones shorter than a window, and words that ``WORDS`` lacks."""
    draw = np.random.default_rng(seed)
    lengths = np.append([0, 1, 2], draw.integers(3, 30, count - 4)).tolist()
    words = Lexicon(f"w{number}" for number in range(160))
    ids = draw.integers(len(words), size=sum(lengths), dtype=np.int32)
    return Tokens(words, ids, offsets_of([*lengths, 0]), np.zeros(count, np.int32))


def examples(networks, seed, device="cpu", count=48):
    """Network n learns whether a word numbered from 5n to 5n + 4 is present."""
    tokens = random_tokens(count, seed)
    runs = np.split(tokens.ids // 5, tokens.offsets[1:-1])
    labels = np.array([[network in run for run in runs] for network in networks])
    extra = [np.random.default_rng([seed, n]).random((count, 2), np.float32) for n in networks]
    return Examples(TextLoader(tokens, WORDS, torch.device(device)), labels, np.array(extra))


def trainer_of(networks, device="cpu", settings=SETTINGS):
    splits = (examples(networks, seed, device) for seed in (0, 1))
    return CnnTrainer(WORDS, None, *splits, [[network] for network in networks], settings)


class Killed(Exception):
    pass


@contextmanager
def stopping_at(share):
    """Ends training once this share of it is done. Gives the notes of the epochs that ran."""
    notes = set()

    def listen(fraction, note):
        if fraction > share:
            raise Killed
        notes.add(note)

    with progress.listening(listen):
        yield notes
