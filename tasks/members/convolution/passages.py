"""A split's words on the device that trains, and the batches cut from them there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.members.convolution.encoder import BLANK, word_numbers


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Passage(NamedTuple):
    """A ``Text`` of tensors. The first of its ``words`` is ``BLANK``."""

    words: Tensor
    ids: Tensor
    offsets: Tensor


class Passages:
    def __init__(self, tokens: Tokens, words: Lexicon, device: torch.device) -> None:
        self._numbers = torch.from_numpy(word_numbers(tokens, words)).to(device, torch.int64)
        # On the CPU these stay mapped from disk, so the networks of one host share them.
        self._ids = torch.from_numpy(tokens.ids).to(device)
        self._offsets = torch.from_numpy(np.asarray(tokens.offsets)).to(device)
        self._words = len(words)
        self.device = device

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def take(self, rows: Tensor) -> Passage:
        offsets, places = gather_runs(self._offsets, rows)
        numbers = self._numbers.index_select(0, self._ids.index_select(0, places))
        used = torch.zeros(self._words, dtype=torch.bool, device=self.device)
        used.index_fill_(0, numbers, True)[BLANK] = True
        renumbered = used.cumsum(0, dtype=torch.int32) - 1
        return Passage(used.nonzero()[:, 0], renumbered.index_select(0, numbers), offsets)

    def in_order(self, size: int) -> Iterator[Tensor]:
        """The rows, ``size`` at a time."""
        yield from torch.arange(len(self), device=self.device).split(size)


def gather_runs(offsets: Tensor, runs: Tensor) -> tuple[Tensor, Tensor]:
    """As ``tasks.base.arrays.gather_runs``, on the device."""
    starts = offsets[runs]
    lengths = offsets[runs + 1] - starts
    packed = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
    shifts = (starts - packed[:-1]).repeat_interleave(lengths)
    return packed, shifts + torch.arange(len(shifts), device=offsets.device)
