"""Trains the head, alone on stored vectors or together with the transformer."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tasks.base.arrays import Array, SparseRows, sigmoid
from tasks.base.checkpoint import Checkpoint
from tasks.base.counts import Counts, best_threshold, found_in
from tasks.io.arrays import load_mapped, save_mapped
from tasks.members.convolution.epochs import Curve
from tasks.members.encoder.candidates import Candidates
from tasks.members.encoder.head import Head, Inputs, logits_of
from tasks.members.encoder.settings import TrainingSettings
from tasks.members.encoder.texts import Text, padded
from tasks.members.encoder.transformer import precision_on, token_vectors
from tasks.runtime.progress import report

SAVE_INTERVAL_S = 300
_SORTED_BATCHES = 32
_TEXT_LOSS_WEIGHT = 0.5
_WEIGHT_DECAY = 0.05
_LARGEST_GRADIENT = 10.0
_WARM_UP_SHARE = 0.04


class Examples(NamedTuple):
    texts: Sequence[Text]
    """Token ids if the transformer is trained, and otherwise its vectors."""
    candidates: Candidates
    gold: SparseRows


def shuffled_batches(lengths: Array, size: int, seed: Sequence[int]) -> list[Array]:
    """Every row once. A batch's texts are of similar length, which saves padding."""
    rng = np.random.default_rng(seed)
    order, batches = rng.permutation(len(lengths)), []
    for start in range(0, len(order), size * _SORTED_BATCHES):
        rows = order[start : start + size * _SORTED_BATCHES]
        batches += np.split(
            rows[lengths[rows].argsort(kind="stable")], range(size, len(rows), size)
        )
    return [batches[place] for place in rng.permutation(len(batches))]


class EncoderTrainer:
    """Minimises the binary cross-entropy of each citation's candidates, by AdamW."""

    def __init__(
        self,
        head: Head,
        network: nn.Module | None,
        settings: TrainingSettings,
        device: torch.device,
        precision: torch.dtype | None = None,
    ) -> None:
        """``network`` is the transformer to fine-tune. The head always runs in float32."""
        self._head, self._network, self._settings = head, network, settings
        self._device, self._precision = device, precision or precision_on(device)
        self._modules = nn.ModuleList([head, network] if network else [head]).to(device)
        self._rates = settings.learning_rate, settings.encoder_learning_rate
        groups = [{"params": module.parameters()} for module in self._modules]
        self._optimiser = torch.optim.AdamW(
            groups, betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        )
        # Small gradients vanish in float16, which cards without bfloat16 use.
        is_scaled = network is not None and self._precision == torch.float16
        self._scaler = torch.amp.GradScaler(device.type, 2.0**10, enabled=is_scaled)
        self._epoch_loss = torch.zeros(1, device=device)

    def _vectors(self, texts: Sequence[Text]) -> Tensor:
        if self._network is None:
            return padded(texts, self._device)[0].float()
        return token_vectors(self._network, texts, self._device, self._precision)

    def step(self, train: Examples, rows: Array, rate_share: float = 1.0) -> Tensor:
        """Learn from these citations at a share of the full rates. Returns their summed loss."""
        self._modules.train()
        texts = [train.texts[row] for row in rows]
        inputs = Inputs.of(texts, train.candidates, rows, self._device)
        text_loss, loss = (
            functional.binary_cross_entropy_with_logits(
                logits, inputs.gold, counted.float(), reduction="sum"
            )
            for logits, counted in zip(
                self._head(self._vectors(texts), inputs).unbind(2),
                (inputs.present, inputs.proposed),
                strict=True,
            )
        )
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=False):
            group["lr"] = rate * rate_share
        total = (loss + _TEXT_LOSS_WEIGHT * text_loss) / self._settings.batch_size
        self._scaler.scale(total).backward()
        self._scaler.unscale_(self._optimiser)
        nn.utils.clip_grad_norm_(self._modules.parameters(), _LARGEST_GRADIENT)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        return loss.detach()

    def validate(self, validation: Examples) -> tuple[float, float, float]:
        """The threshold, micro-F at it, and the cross-entropy of a citation's candidates."""
        self._modules.eval()
        texts, candidates, gold = validation
        logits = logits_of(self._head, texts, candidates, self._settings.batch_size, self._vectors)
        scores, right = sigmoid(logits[:, 1]), found_in(candidates.entries, gold)
        threshold = best_threshold(scores, right, len(gold.columns))
        assigned = candidates.entries.where(scores >= threshold)
        loss = np.logaddexp(0, np.where(right, -logits[:, 1], logits[:, 1])).sum()
        f = Counts.by_heading(assigned, gold).pooled.f
        return threshold, float(f), float(loss) / max(len(texts), 1)

    def fit(
        self, train: Examples, validation: Examples, seed: int, scratch: Path
    ) -> tuple[float, Curve]:
        """The threshold and the learning curve. It resumes from a step saved in ``scratch``."""
        size, epochs = self._settings.batch_size, self._settings.epochs
        lengths = np.array([len(text.tokens) for text in train.texts])
        steps_an_epoch = -(-len(lengths) // size)
        steps, (done, curve) = epochs * steps_an_epoch, self._resume(scratch)
        saved_at, threshold = time.monotonic(), 0.5
        for epoch in range(len(curve.loss), epochs):
            for rows in shuffled_batches(lengths, size, [seed, epoch])[done % steps_an_epoch :]:
                if time.monotonic() - saved_at >= SAVE_INTERVAL_S:
                    self._save(scratch, done, curve)
                    saved_at = time.monotonic()
                report(done / steps, f"epoch {epoch + 1}")
                # Dropout follows from the step's number, so that a resumed run repeats it.
                torch.manual_seed(seed << 32 | done)
                share = min((done + 1) / (_WARM_UP_SHARE * steps), 1, 2 * (1 - done / steps))
                self._epoch_loss += self.step(train, rows, share)
                done += 1
            threshold, f, loss = self.validate(validation)
            curve.loss.append(float(self._epoch_loss) / len(lengths))
            curve.validation_f.append(f)
            curve.validation_loss.append(loss)
            self._epoch_loss.zero_()
        return threshold, curve

    def _weights(self) -> dict[str, Tensor]:
        return {**dict(self._modules.named_parameters()), "epoch-loss": self._epoch_loss}

    def _save(self, scratch: Path, done: int, curve: Curve) -> None:
        state = self._optimiser.state_dict()["state"]
        tensors = self._weights() | {
            f"{number}.{name}": tensor for number in state for name, tensor in state[number].items()
        }
        earlier, checkpoint = _saved(scratch), Checkpoint(scratch, f"step-{done:010d}")
        with checkpoint.drafting() as draft:
            save_mapped(
                draft, **{name: one.detach().cpu().numpy() for name, one in tensors.items()}
            )
            facts = {"done": done, "curve": asdict(curve), "scaler": self._scaler.state_dict()}
            checkpoint.publish(draft, facts | {"state": {n: list(state[n]) for n in state}})
        for old in earlier:
            if old != checkpoint:
                old.discard()

    def _resume(self, scratch: Path) -> tuple[int, Curve]:
        checkpoint = next((one for one in _saved(scratch) if one.is_intact(thorough=True)), None)
        if checkpoint is None:
            return 0, Curve()

        def stored(name: str) -> Tensor:
            return torch.tensor(load_mapped(checkpoint.folder, name))

        facts = checkpoint.manifest()
        for name, tensor in self._weights().items():
            tensor.detach().copy_(stored(name))
        state = {
            int(number): {name: stored(f"{number}.{name}") for name in names}
            for number, names in facts["state"].items()
        }
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})
        if facts["scaler"]:
            self._scaler.load_state_dict(facts["scaler"])
        return facts["done"], Curve(**facts["curve"])


def _saved(scratch: Path) -> list[Checkpoint]:
    """The newest first."""
    names = sorted((path.name for path in scratch.glob("checkpoints/step-*")), reverse=True)
    return [Checkpoint(scratch, name) for name in names]
