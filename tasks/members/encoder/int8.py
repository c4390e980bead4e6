"""Linear layers that multiply in 8-bit integers, on an x86 processor."""

import platform

import numpy as np
import torch
from torch import Tensor, nn

from tasks.base.arrays import Array, Floats
from tasks.kernels.compiled import kernel
from tasks.kernels.quantisation import largest_magnitude

# Without VNNI, two products are added in 16 bits, which inputs of more than 7 bits can overflow.
_LARGEST, _ZERO = 63, 64


def has_int8_products() -> bool:
    return platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()


@kernel
def _round_unsigned(values: Floats, integers: Array, scales: Floats) -> None:
    """Fill the last two so that ``values[row] ≈ (integers[row] - 64) * scales[row]``."""
    for row in range(len(values)):
        scales[row] = max(float(largest_magnitude(values[row])), 1e-20) / _LARGEST
        inverse = np.float32(1) / scales[row]
        for column in range(values.shape[1]):
            integers[row, column] = np.int32(np.rint(values[row, column] * inverse)) + _ZERO


class Int8Linear(nn.Module):
    """``nn.Linear`` for the weights ``integers * scales[:, None]``.

    Each token is rounded with a scale of its own, and sums of integers are exact, so its result
    does not depend on the other tokens.
    """

    def __init__(self, integers: Tensor, scales: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self._weights = packed, scales, torch.zeros(len(scales), dtype=torch.long)
        self._bias = torch.zeros_like(scales) if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1]).contiguous().numpy()
        integers, scales = torch.empty(rows.shape, dtype=torch.uint8), torch.empty(len(rows))
        _round_unsigned(rows, integers.numpy(), scales.numpy())
        products = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, _ZERO, *self._weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        torch.addcmul(self._bias, products, scales[:, None], out=products)
        outputs: Tensor = products.view(*inputs.shape[:-1], -1)
        return outputs
