"""Kim's network as PyTorch users write it: padded batches, ``Conv1d`` and dense AdaDelta.

The benchmarks time it, and the tests hold the fast network equal to it.
"""

import torch
from torch import Tensor, nn

from tasks.members.cnn.settings import NetworkSettings
from tasks.members.cnn.trainer import Layers
from tasks.members.convolution.batches import TextBatch


def padded(batch: TextBatch) -> tuple[Tensor, Tensor]:
    """Citations × the longest one's words, and each citation's length."""
    lengths = batch.offsets.diff()
    runs = batch.words[batch.ids.long()].split(lengths.tolist())
    return nn.utils.rnn.pad_sequence(list(runs), batch_first=True), lengths


class PlainCnn(nn.Module):
    def __init__(self, layers: Layers, network: int, settings: NetworkSettings) -> None:
        """A copy of one of the networks in ``layers``."""
        super().__init__()
        embeddings, filters, biases, output, output_biases = (one[network] for one in layers)
        count, dimensions = settings.filters, embeddings.shape[1]
        self.embedding = nn.Embedding.from_pretrained(embeddings.clone(), False, padding_idx=0)
        self.convolutions = nn.ModuleList(nn.Conv1d(dimensions, count, w) for w in settings.widths)
        self.output = nn.Linear(output.shape[1], 2)
        groups = filters.split([width * count for width in settings.widths])
        for layer, rows, bias in zip(
            self.convolutions, groups, biases.view(-1, count), strict=True
        ):
            layer.weight.data = (
                rows.view(-1, count, dimensions).permute(1, 2, 0).clone().contiguous()
            )
            layer.bias.data = bias.clone()
        self.output.weight.data, self.output.bias.data = output.clone(), output_biases[0].clone()
        self.optimiser = torch.optim.Adadelta(self.parameters(), 1, settings.rho, settings.epsilon)

    def forward(
        self, words: Tensor, lengths: Tensor, kept: Tensor | float, extra: Tensor
    ) -> Tensor:
        vectors = self.embedding(words).mT
        beyond = torch.arange(words.shape[1], device=words.device) >= lengths.clamp(min=1)[:, None]
        features = []
        for layer in self.convolutions:
            responses = layer(nn.functional.pad(vectors, (layer.kernel_size[0] - 1, 0))).relu()
            features.append(responses.masked_fill(beyond[:, None], 0).max(2).values)
        return self.output(torch.cat([torch.cat(features, 1) * kept, extra], 1))

    def step(self, inputs: tuple[Tensor, Tensor, Tensor, Tensor], labels: Tensor) -> Tensor:
        self.optimiser.zero_grad()
        loss = nn.functional.cross_entropy(self(*inputs), labels)
        loss.backward()
        self.optimiser.step()
        return loss.detach()

    def as_layers(self, gradients: bool = False) -> Layers:
        """Its weights, or their gradients, shaped as ``Layers`` without the axis of networks."""

        def read(parameter: nn.Parameter) -> Tensor:
            return parameter.grad if gradients else parameter.data

        return Layers(
            read(self.embedding.weight),
            torch.cat(
                [read(one.weight).permute(2, 0, 1).flatten(0, 1) for one in self.convolutions]
            ),
            torch.cat([read(one.bias) for one in self.convolutions])[None],
            read(self.output.weight),
            read(self.output.bias)[None],
        )
