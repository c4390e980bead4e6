"""Keeps a split's text on the training device, and cuts batches from it there."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.members.convolution.words import PADDING, embedding_rows


class TextBatch(NamedTuple):
    """An ``IndexedText`` as tensors."""

    words: Tensor
    ids: Tensor
    offsets: Tensor


class TextLoader:
    def __init__(self, tokens: Tokens, words: Lexicon, device: torch.device) -> None:
        self._rows = torch.from_numpy(embedding_rows(tokens, words)).to(device, torch.int64)
        # On the CPU these stay mapped from disk, so the networks of one host share them.
        self._ids = torch.from_numpy(tokens.ids).to(device)
        self._offsets = torch.from_numpy(np.asarray(tokens.offsets)).to(device)
        self._word_count = len(words)
        self.device = device

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def take(self, rows: Tensor) -> TextBatch:
        """The citations with these indices."""
        offsets, places = gather_runs(self._offsets, rows)
        words = self._rows.index_select(0, self._ids.index_select(0, places))
        used = torch.zeros(self._word_count, dtype=torch.bool, device=self.device)
        used.index_fill_(0, words, True)[PADDING] = True
        renumbered = used.cumsum(0, dtype=torch.int32) - 1
        return TextBatch(used.nonzero()[:, 0], renumbered.index_select(0, words), offsets)

    def row_batches(self, size: int) -> tuple[Tensor, ...]:
        """The indices of all citations in order, ``size`` at a time."""
        return tuple(torch.arange(len(self), device=self.device).split(size))


def gather_runs(offsets: Tensor, runs: Tensor) -> tuple[Tensor, Tensor]:
    """For some rows of a CSR matrix: their offsets when packed, and their entries' indices."""
    starts = offsets[runs]
    lengths = offsets[runs + 1] - starts
    packed = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
    shifts = (starts - packed[:-1]).repeat_interleave(lengths)
    return packed, shifts + torch.arange(len(shifts), device=offsets.device)
