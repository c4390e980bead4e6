"""Dropout from a counter, so that a mask is the same on any device, stacked or alone."""

import torch
from torch import Tensor

_LOW = 0xFFFFFFFF


def dropout_mask(keys: Tensor, step: int, shape: tuple[int, int], rate: float) -> Tensor:
    """Networks × ``shape`` flags of what is kept; ``keys`` holds 32 bits for each network."""
    counter = torch.arange(shape[0] * shape[1], device=keys.device)
    bits = _mixed(_mixed((keys + step * 0x9E3779B1) & _LOW)[:, None] ^ counter)
    return (bits >= int(rate * 2**32)).view(len(keys), *shape)


def _mixed(bits: Tensor) -> Tensor:
    for _ in range(2):
        bits = ((bits ^ bits >> 16) * 0x45D9F3B) & _LOW
    return bits
