"""Products of each citation's candidate headings with its keywords, and their gradients."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tasks.base.arrays import Array, Floats
from tasks.kernels.compiled import kernel
from tasks.kernels.integer_products import SEVEN_BITS, IntegerRows
from tasks.kernels.intrinsics import cpu_has
from tasks.kernels.quantisation import rounded
from tasks.kernels.simd import VECTOR_LENGTH, add_scaled, broadcast, store


def chosen_products(
    headings: Tensor, best: Tensor, vectors: Tensor, words: Tensor, low_precision: bool
) -> Tensor:
    """``headings[best] @ vectors[words].mT``: citations × candidates × words."""
    if low_precision and headings.is_cpu and headings.dtype == torch.float32 and cpu_has("avx2"):
        products: Tensor = _KernelProducts.apply(headings, best, vectors, words)  # type: ignore[no-untyped-call]
        return products
    return (functional.embedding(best, headings) @ functional.embedding(words, vectors).mT).float()


@kernel
def _add_products(factors: Floats, rows: Array, dense: Floats, others: Array, sums: Floats) -> None:
    """For each citation ``c``, add ``factors[c] @ dense[others[c]]`` to ``sums[rows[c]]``."""
    # Unlike those of ``dense``, the tile's rows are aligned, which halves the cost of reading them.
    tile = np.empty((others.shape[1], VECTOR_LENGTH), np.float32)
    zeros = broadcast(0, VECTOR_LENGTH)
    for citation in range(len(factors)):
        for block in range(0, dense.shape[1], VECTOR_LENGTH):
            for other in range(len(tile)):
                store(tile, other, 0, add_scaled(zeros, dense, others[citation, other], block, 1))
            for place in range(rows.shape[1]):
                row = rows[citation, place]
                total = add_scaled(zeros, sums, row, block, 1)
                for other in range(len(tile)):
                    total = add_scaled(total, tile, other, 0, factors[citation, place, other])
                store(sums, row, block, total)


class _KernelProducts(torch.autograd.Function):
    """Reads the rows where they lie, since gathering them takes as long as multiplying them."""

    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        ctx.inputs = headings, best, vectors, words = [one.detach().numpy() for one in tensors]
        (left, left_scales), (right, right_scales) = (
            rounded(matrix, None, SEVEN_BITS) for matrix in (headings, vectors)
        )
        products = IntegerRows(left).times_chosen(best, IntegerRows(right), words)
        products *= left_scales[best][:, :, None] * right_scales[words][:, None]
        return torch.from_numpy(products)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        headings, best, vectors, words = ctx.inputs
        for_headings, for_vectors = np.zeros_like(headings), np.zeros_like(vectors)
        _add_products(gradients[0].contiguous().numpy(), best, vectors, words, for_headings)
        _add_products(gradients[0].mT.contiguous().numpy(), words, headings, best, for_vectors)
        return torch.from_numpy(for_headings), None, torch.from_numpy(for_vectors), None
