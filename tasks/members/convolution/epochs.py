"""The training loop of every network: shuffled batches, early stopping and resumption."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tasks.base.arrays import Array
from tasks.base.checkpoint import Checkpoint
from tasks.io.arrays import load_mapped, save_mapped
from tasks.members.convolution.batches import TextLoader
from tasks.runtime.progress import report

# A card can finish an epoch of many networks sooner than a disk can store its state.
_GPU_SAVE_INTERVAL_S = 60


class Trainer(ABC):
    """The weights and optimiser of one or more networks that train on the same batches."""

    networks: int
    train: TextLoader
    epoch_size: int
    """How many of the training citations an epoch draws."""

    @abstractmethod
    def step(self, number: int, rows: Tensor) -> Tensor:
        """Take step ``number``, from 1, on these citations. Returns each network's loss."""

    @abstractmethod
    def validate(self) -> list[tuple[float, float]]:
        """Each network's F and loss on the validation split."""

    @abstractmethod
    def export(self, network: int) -> dict[str, Array]:
        """A copy of the arrays that this network needs to predict, by name."""

    @abstractmethod
    def state(self) -> dict[str, Tensor]:
        """Every tensor that training changes."""

    @abstractmethod
    def keep(self, networks: list[int]) -> None:
        """Go on training only these networks, which are then numbered from 0."""


@dataclass
class Curve:
    """One network's history, with an entry for each epoch."""

    loss: list[float] = field(default_factory=list)
    validation_f: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """From 1. Loss breaks ties, since a rare heading's F may stay at 0 for several epochs."""
        ranks = [
            (-f, loss) for f, loss in zip(self.validation_f, self.validation_loss, strict=True)
        ]
        return ranks.index(min(ranks)) + 1

    def facts(self) -> dict[str, object]:
        return {"best_epoch": self.best_epoch, **asdict(self)}


@dataclass
class _Progress:
    epochs: int
    curves: list[Curve]
    best: list[dict[str, Array]]

    def running(self, patience: int) -> list[int]:
        """The networks that have not stopped early."""
        return [
            network
            for network, curve in enumerate(self.curves)
            if not curve.loss or len(curve.loss) - curve.best_epoch < patience
        ]


def run_epochs(
    trainer: Trainer,
    batch_size: int,
    max_epochs: int,
    patience: int,
    seed: Sequence[int],
    scratch: Path,
) -> list[tuple[dict[str, Array], Curve]]:
    """Train, and return each network's arrays after its best epoch, with its learning curve.

    The state is saved in ``scratch``, from which an interrupted run resumes.
    """
    progress = _resume(trainer, patience, max_epochs, scratch)
    saved_epochs, saved_at = progress.epochs, time.monotonic()
    size = trainer.epoch_size
    steps = -(-size // batch_size)
    while progress.epochs < max_epochs and (running := progress.running(patience)):
        rng = np.random.default_rng([*seed, progress.epochs])
        order = rng.permutation(len(trainer.train))[:size]
        losses = torch.zeros(len(running), device=trainer.train.device)
        batches = torch.from_numpy(order).to(losses.device).split(batch_size)
        for done, rows in enumerate(batches, progress.epochs * steps):
            report(done / (max_epochs * steps), f"epoch {progress.epochs + 1}")
            losses += trainer.step(done + 1, rows) * len(rows)
        progress.epochs += 1
        for place, (f, loss) in enumerate(trainer.validate()):
            curve = progress.curves[running[place]]
            curve.loss.append(float(losses[place]) / size)
            curve.validation_f.append(f)
            curve.validation_loss.append(loss)
            if curve.best_epoch == progress.epochs:
                progress.best[running[place]] = trainer.export(place)
        if (remaining := progress.running(patience)) != running:
            trainer.keep([running.index(network) for network in remaining])
        if losses.is_cpu or time.monotonic() - saved_at > _GPU_SAVE_INTERVAL_S:
            _save(trainer, progress, scratch)
            _saved(scratch, saved_epochs).discard()
            saved_epochs, saved_at = progress.epochs, time.monotonic()
    return list(zip(progress.best, progress.curves, strict=True))


def _saved(scratch: Path, epochs: int) -> Checkpoint:
    return Checkpoint(scratch, f"epoch-{epochs}")


def _save(trainer: Trainer, progress: _Progress, scratch: Path) -> None:
    checkpoint = _saved(scratch, progress.epochs)
    with checkpoint.drafting() as draft:
        save_mapped(
            draft, **{name: tensor.cpu().numpy() for name, tensor in trainer.state().items()}
        )
        for network, arrays in enumerate(progress.best):
            save_mapped(draft / f"best-{network}", **arrays)
        checkpoint.publish(draft, {"curves": [asdict(curve) for curve in progress.curves]})


def _resume(trainer: Trainer, patience: int, max_epochs: int, scratch: Path) -> _Progress:
    for epochs in range(max_epochs, 0, -1):
        checkpoint = _saved(scratch, epochs)
        if checkpoint.is_intact(thorough=True):
            curves = [Curve(**curve) for curve in checkpoint.manifest()["curves"]]
            folders = (checkpoint.folder / f"best-{network}" for network in range(len(curves)))
            best = [{path.stem: np.load(path) for path in folder.iterdir()} for folder in folders]
            progress = _Progress(epochs, curves, best)
            trainer.keep(progress.running(patience))
            for name, tensor in trainer.state().items():
                tensor.copy_(torch.from_numpy(load_mapped(checkpoint.folder, name)))
            return progress
    networks = range(trainer.networks)
    return _Progress(0, [Curve() for _ in networks], [{} for _ in networks])
