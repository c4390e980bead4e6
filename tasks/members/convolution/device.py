"""Chooses between the CPU and a CUDA card, and fits the networks into the card's memory."""

import gc
import logging
import os
import shutil
from collections.abc import Callable
from functools import cache
from typing import Literal, TypeVar

import torch
from torch import Tensor

from tasks.base.errors import SettingsError
from tasks.members.convolution.batches import TextBatch
from tasks.members.convolution.layer import convolve

DeviceSetting = Literal["auto", "cpu", "cuda"]
Result = TypeVar("Result")

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
# Gradients in bfloat16 are about 0.3% away from those in float32.
_TOLERANCE = 0.03
# The rest is for the allocator's gaps and cuBLAS's workspace.
_USABLE_SHARE = 0.9


@cache
def choose_device(setting: DeviceSetting) -> torch.device:
    """The card if ``setting`` allows it and it trains as the CPU does, else the CPU.

    A card that fails is logged for ``auto``, and raises ``SettingsError`` for ``cuda``.
    This starts CUDA, which processes forked afterwards cannot use.
    """
    if setting == "cpu" or (setting == "auto" and not _has_card()):
        return CPU
    fault = _fault_of(CUDA)
    return _fall_back(setting, fault) if fault else CUDA


def train_in_groups(
    train: Callable[[slice, torch.device], Result],
    networks: int,
    setting: DeviceSetting,
    bytes_each: int = 0,
    bytes_shared: int = 0,
) -> list[Result]:
    """The results of ``train(group, device)`` for consecutive slices of ``range(networks)``.

    On the CPU a group is one network. On a card it is as many as the free memory holds, and is
    halved if that runs out all the same. A card that holds none counts as unusable.
    """
    device, size = choose_device(setting), 1
    if device == CUDA:
        room = _USABLE_SHARE * torch.cuda.mem_get_info()[0] - bytes_shared
        size = max(1, int(room / max(bytes_each, 1)))
    results: list[Result] = []
    done = 0
    while done < networks:
        size = min(size, networks - done)
        try:
            results.append(train(slice(done, done + size), device))
            done += size
            continue
        except torch.OutOfMemoryError:
            if device == CPU:
                raise
        # Only here has the traceback let go of the tensors.
        gc.collect()
        torch.cuda.empty_cache()
        if size == 1:
            device = _fall_back(setting, "its free memory is too small for one network")
        size = max(1, size // 2)
    return results


def _has_card() -> bool:
    """Whether there is a card to try, even one that torch does not see."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and bool(shutil.which("nvidia-smi") or torch.cuda.is_available())


def _fall_back(setting: DeviceSetting, fault: str) -> torch.device:
    problem = f"torch {torch.__version__} cannot train on the GPU ({fault})"
    if setting == "cuda":
        raise SettingsError(f'device is "cuda", but {problem}; fix that, or set device to "auto".')
    logging.getLogger(__name__).warning("Using the CPU, since %s.", problem)
    return CPU


def _fault_of(device: torch.device) -> str | None:
    """Why the device cannot be used, or None if its steps agree with the CPU's."""
    expected = _trial_step(CPU, low_precision=False)
    try:
        steps = [_trial_step(device, low_precision) for low_precision in (False, True)]
    except Exception as error:  # The type depends on the build, the driver and the card.
        return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    agree = all(
        (found - right).norm() <= _TOLERANCE * right.norm()
        for step in steps
        for found, right in zip(step, expected, strict=True)
    )
    return None if agree else "a trial step gave other numbers than on the CPU"


def _trial_step(device: torch.device, low_precision: bool) -> list[Tensor]:
    """The features of two tiny networks, and their weights' changes in one step of descent."""
    generator = torch.Generator().manual_seed(0)
    # Small integers are exact in bfloat16, so every device picks the same windows.
    start = torch.randint(-2, 3, (2, 2, 40, 16), generator=generator).float()
    ids = torch.randint(40, (60,), generator=generator)
    text = (torch.arange(40), ids, torch.tensor([0, 1, 25, 60]))
    weights, batch = start.to(device).requires_grad_(), TextBatch(*(t.to(device) for t in text))
    features = convolve(weights[0], weights[1], batch, (2, 3), low_precision)
    [gradient] = torch.autograd.grad((features / 32).sigmoid().sum(), weights)
    return [features.detach().cpu(), *((weights - gradient).cpu() - start).detach()]
