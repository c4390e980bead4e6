"""``Conv1d`` and max-over-time pooling for one or more networks, without padding the batch.

Each distinct word of the batch is multiplied by the filter rows once (see ``pooling``). A window's
response is a sum of entries of that table, and only a filter's maximum passes gradient.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tasks.base.arrays import Array, Floats, Ints, Offsets
from tasks.kernels.integer_products import SEVEN_BITS, IntegerRows
from tasks.kernels.intrinsics import cpu_has
from tasks.kernels.quantisation import round_rows, rounded
from tasks.kernels.sparse import sparse_product, transposed
from tasks.members.convolution import pooling
from tasks.members.convolution.batches import TextBatch

# oneDNN compiles a product for each new shape, so the number of words is rounded up.
_SHAPE_STEP = 128
_TextAndWidths = tuple[Ints, Offsets, Offsets]


def uses_kernels(weights: Tensor) -> bool:
    """Whether weights of networks × rows × columns run on numba (one, on the CPU), not torch."""
    return weights.is_cpu and len(weights) == 1


def has_int8() -> bool:
    """Whether torch multiplies 8-bit matrices fast on this CPU. Only a private function does."""
    return (
        cpu_has("avx512vnni") and torch.backends.mkldnn.is_available() and hasattr(torch, "_int_mm")
    )


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return cpu_has("avx512bf16")


def convolve(
    vectors: Tensor, filters: Tensor, batch: TextBatch, widths: tuple[int, ...], low_precision: bool
) -> Tensor:
    """Networks × citations × features: each filter's maximum response, before bias and ReLU.

    ``vectors`` is networks × the batch's words × dimensions, zero for the first word.
    ``filters`` is networks × filter rows × dimensions, ordered as ``pooling`` says.
    ``low_precision`` allows products in integers or bfloat16, where the device has them.
    """
    if uses_kernels(vectors):
        arguments = (vectors, filters, batch, widths, low_precision)
        maxima: Tensor = _KernelConvolution.apply(*arguments)  # type: ignore[no-untyped-call]
        return maxima
    in_bfloat16 = low_precision and has_bfloat16(vectors.device)
    with torch.autocast(vectors.device.type, torch.bfloat16, enabled=in_bfloat16):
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
    filter_ids = torch.arange(filters, device=device)[:, None]
    entries, first_tap = [], 0
    for width in widths:
        tap = torch.arange(width, device=device)
        places = ends[:, :, None] + tap - (width - 1)  # citations × windows × taps
        # Rows of the table, viewed as (words × taps) × filters.
        slots = padded_ids[(starts + places + 1) * (places >= 0)] * taps + first_tap + tap
        bags = (first_words * taps + slots).view(-1, width)
        responses = functional.embedding_bag(bags, table.detach().view(-1, filters), mode="sum")
        best_windows = responses.view(networks, *ends.shape, filters).argmax(2)
        chosen = slots[citations, best_windows]  # networks × citations × filters × taps
        entries.append((chosen * filters + filter_ids).flatten(2))
        first_tap += width
    # One gather, so that the backward pass fills one table.
    wanted = torch.cat(entries, 2)
    products = table.flatten(1).gather(1, wanted.flatten(1)).view_as(wanted).float()
    groups = products.split([filters * width for width in widths], 2)
    return torch.cat([group.unflatten(2, (filters, -1)).sum(3) for group in groups], 2)


def _pool_floats(vectors: Floats, rows: Floats, text: _TextAndWidths) -> tuple[Floats, Floats]:
    scales = np.ones(len(vectors), np.float32)
    return pooling.pool_widths(lambda span: vectors @ rows[span].T, scales, *text, len(rows))


def _pool_int8(vectors: Floats, rows: Floats, text: _TextAndWidths) -> tuple[Floats, Floats]:
    words = np.zeros((len(vectors) + -len(vectors) % _SHAPE_STEP, vectors.shape[1]), np.int8)
    word_scales = round_rows(vectors, np.arange(len(vectors), dtype=np.int32), words)
    integers, scales = rounded(rows, pooling.row_features(text[2], len(rows) // text[2].sum()))

    def table_of(span: slice) -> Array:
        return torch._int_mm(torch.from_numpy(words), torch.from_numpy(integers[span]).T).numpy()

    maxima, ends = pooling.pool_widths(table_of, word_scales, *text, len(rows))
    return maxima * scales, ends


def _pool_int7(vectors: Floats, rows: Floats, text: _TextAndWidths) -> tuple[Floats, Floats]:
    integers, word_scales = rounded(vectors, None, SEVEN_BITS)
    words, features = (
        IntegerRows(integers),
        pooling.row_features(text[2], len(rows) // text[2].sum()),
    )
    filters, scales = rounded(rows, features, SEVEN_BITS)
    maxima, ends = pooling.pool_widths(
        lambda span: words.times(IntegerRows(filters[span])), word_scales, *text, len(rows)
    )
    return maxima * scales, ends


class _KernelConvolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        vectors: Tensor,
        filters: Tensor,
        batch: TextBatch,
        widths: tuple[int, ...],
        low_precision: bool,
    ) -> Tensor:
        text = (batch.ids.numpy(), batch.offsets.numpy(), np.array(widths, np.int64))
        words, rows = vectors.detach()[0].numpy(), filters.detach()[0].numpy()
        fastest = _pool_int8 if has_int8() else _pool_int7 if cpu_has("avx2") else _pool_floats
        maxima, ends = (fastest if low_precision else _pool_floats)(words, rows, text)
        ctx.inputs = words, rows, ends, text
        return torch.from_numpy(maxima)[None]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        words, rows, ends, text = ctx.inputs
        by_row = pooling.table_gradient(gradients[0][0].contiguous().numpy(), ends, *text)
        for_words, for_rows = torch.empty(1, *words.shape), torch.empty(1, *rows.shape)
        sparse_product(*by_row, words, for_rows[0].numpy())
        sparse_product(*transposed(*by_row, len(words)), rows, for_words[0].numpy())
        return for_words, for_rows, None, None, None
