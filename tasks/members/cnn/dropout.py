"""Dropout masks hashed from a counter, so that no device or other network changes them."""

import torch
from torch import Tensor

_LOW_32_BITS = 0xFFFFFFFF


def dropout_mask(keys: Tensor, step: int, shape: tuple[int, int], rate: float) -> Tensor:
    """Networks × ``shape`` flags of the units kept. ``keys`` holds each network's 32-bit seed."""
    counter = torch.arange(shape[0] * shape[1], device=keys.device)
    bits = _hashed(_hashed((keys + step * 0x9E3779B1) & _LOW_32_BITS)[:, None] ^ counter)
    return (bits >= int(rate * 2**32)).view(len(keys), *shape)


def _hashed(bits: Tensor) -> Tensor:
    for _ in range(2):
        bits = ((bits ^ bits >> 16) * 0x45D9F3B) & _LOW_32_BITS
    return bits
