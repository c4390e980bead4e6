"""Convolution and max-pooling of a stack of networks, differentiable and without padded products.

Each distinct word of the batch is multiplied by the filter rows once. A window's response is then
a sum of entries of that table, and only each filter's strongest window passes gradient.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor
from torch.nn import functional

from tasks.base.arrays import Array, Floats, Ints, Offsets
from tasks.kernels.quantisation import round_rows, rounded
from tasks.kernels.sparse import sparse_product, transposed
from tasks.members.convolution import pooling
from tasks.members.convolution.batches import TextBatch

# oneDNN compiles a product for each new shape, so the number of words is rounded up.
_SHAPE_STEP = 128
_Text = tuple[Ints, Offsets, Offsets]


def uses_kernels(weights: Tensor) -> bool:
    """One network on the CPU runs on numba's kernels; anything else on torch's."""
    return weights.is_cpu and len(weights) == 1


@cache
def has_int8() -> bool:
    """Whether torch multiplies 8-bit matrices fast on this CPU."""
    return bool(get_host_cpu_features().get("avx512vnni") and torch.backends.mkldnn.is_available())


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(get_host_cpu_features().get("avx512bf16"))


def convolve(
    vectors: Tensor, filters: Tensor, batch: TextBatch, widths: tuple[int, ...], rounding: bool
) -> Tensor:
    """Networks × citations × features: each filter's strongest response.

    ``vectors`` is networks × the batch's words × dimensions, zero for the first word.
    ``filters`` is networks × filter rows × dimensions, laid out as ``pooling`` says.
    """
    if uses_kernels(vectors):
        arguments = (vectors, filters, batch, widths, rounding and has_int8())
        peaks: Tensor = _Kernels.apply(*arguments)  # type: ignore[no-untyped-call]
        return peaks
    narrow = rounding and has_bfloat16(vectors.device)
    with torch.autocast(vectors.device.type, torch.bfloat16, enabled=narrow):
        table = vectors @ filters.mT
    return pool_table(table, batch, widths)


def pool_table(table: Tensor, batch: TextBatch, widths: tuple[int, ...]) -> Tensor:
    """``convolve`` in torch alone, from the table of networks × words × filter rows."""
    networks, words, rows = table.shape
    taps, device = sum(widths), table.device
    filters = rows // taps
    starts, lengths = batch.offsets[:-1, None, None], batch.offsets.diff()[:, None]
    # A short citation repeats its last window, which changes no maximum.
    ends = torch.arange(max(int(lengths.max()), 1), device=device).minimum(lengths - 1)
    padded_ids = functional.pad(batch.ids.long(), (1, 0))
    first_words = torch.arange(networks, device=device)[:, None, None, None] * words
    citations = torch.arange(len(lengths), device=device)[:, None]
    lanes = torch.arange(filters, device=device)[:, None]
    entries, first_tap = [], 0
    for width in widths:
        tap = torch.arange(width, device=device)
        places = ends[:, :, None] + tap - (width - 1)  # citations × windows × taps
        slots = padded_ids[(starts + places + 1) * (places >= 0)] * taps + first_tap + tap
        bags = (first_words * taps + slots).view(-1, width)
        responses = functional.embedding_bag(bags, table.detach().view(-1, filters), mode="sum")
        strongest = responses.view(networks, *ends.shape, filters).argmax(2)
        chosen = slots[citations, strongest]  # networks × citations × filters × taps
        entries.append((chosen * filters + lanes).flatten(2))
        first_tap += width
    # One gather, so that the backward pass fills one table.
    wanted = torch.cat(entries, 2)
    products = table.flatten(1).gather(1, wanted.flatten(1)).view_as(wanted).float()
    groups = products.split([filters * width for width in widths], 2)
    return torch.cat([group.unflatten(2, (filters, -1)).sum(3) for group in groups], 2)


def _pool_floats(vectors: Floats, rows: Floats, text: _Text) -> tuple[Floats, Floats]:
    scales = np.ones(len(vectors), np.float32)
    return pooling.pool_widths(lambda span: vectors @ rows[span].T, scales, *text, len(rows))


def _pool_int8(vectors: Floats, rows: Floats, text: _Text) -> tuple[Floats, Floats]:
    words = np.zeros((len(vectors) + -len(vectors) % _SHAPE_STEP, vectors.shape[1]), np.int8)
    word_scales = round_rows(vectors, np.arange(len(vectors), dtype=np.int32), words)
    whole, scales = rounded(rows, pooling.row_features(text[2], len(rows) // text[2].sum()))

    def table_of(span: slice) -> Array:
        return torch._int_mm(torch.from_numpy(words), torch.from_numpy(whole[span]).T).numpy()

    peaks, ends = pooling.pool_widths(table_of, word_scales, *text, len(rows))
    return peaks * scales, ends


class _Kernels(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        vectors: Tensor,
        filters: Tensor,
        batch: TextBatch,
        widths: tuple[int, ...],
        rounding: bool,
    ) -> Tensor:
        text = (batch.ids.numpy(), batch.offsets.numpy(), np.array(widths, np.int64))
        words, rows = vectors.detach()[0].numpy(), filters.detach()[0].numpy()
        peaks, ends = (_pool_int8 if rounding else _pool_floats)(words, rows, text)
        ctx.kept = words, rows, ends, text
        return torch.from_numpy(peaks)[None]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        words, rows, ends, text = ctx.kept
        by_row = pooling.table_gradient(gradients[0][0].contiguous().numpy(), ends, *text)
        for_words, for_rows = torch.empty(1, *words.shape), torch.empty(1, *rows.shape)
        sparse_product(*by_row, words, for_rows[0].numpy())
        sparse_product(*transposed(*by_row, len(words)), rows, for_words[0].numpy())
        return for_words, for_rows, None, None, None
