"""The network that scores a citation's candidate headings on its token vectors.

A heading's query is its encoded name, plus learned rows for itself and its branches. It attends
to the tokens, above all to those like its name, which gives a logit from the text alone. The
candidates then gain what other members say of them and attend to each other, for the final logit.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tasks.base.arrays import Array, Floats, all_within, require
from tasks.io.arrays import load_array, save_arrays
from tasks.members.encoder.candidates import FIGURES_A_MEMBER, Candidates
from tasks.members.encoder.priors import Priors
from tasks.members.encoder.settings import TrainingSettings
from tasks.members.encoder.texts import Text

_ATTENTION_HEADS = 4
_ABSTRACT_PARTS = 16
_MATCH_FIGURES = 8
_CLOSE = 0.3
"""A token whose cosine with a name is above this counts towards a mention."""
_HIDDEN = -1e4


class Inputs(NamedTuple):
    """A batch, apart from its vectors. All but the lengths are citations × candidates."""

    lengths: Tensor
    title_lengths: Tensor
    columns: Tensor
    figures: Tensor
    gold: Tensor
    present: Tensor
    """False for padding."""
    proposed: Tensor

    @classmethod
    def of(
        cls, texts: Sequence[Text], candidates: Candidates, rows: Array, device: torch.device
    ) -> Self:
        """``texts`` are those of the candidates' ``rows``."""
        places, present = candidates.places(rows)
        arrays = (
            np.array([len(text.tokens) for text in texts]),
            np.array([text.title_length for text in texts]),
            candidates.entries.columns[places].astype(np.int64),
            candidates.figures[places],
            candidates.entries.values[places] * present,
            present,
            candidates.proposed[places] & present,
        )
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))


def _feed_forward(width: int, inner: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, width)
    )


def _by_head(values: Tensor) -> Tensor:
    return values.view(*values.shape[:2], _ATTENTION_HEADS, -1).transpose(1, 2)


class Head(nn.Module):
    names: Tensor
    token_scales: Tensor
    token_shifts: Tensor
    counts: Tensor
    own_rows: Tensor

    def __init__(self, priors: Priors, width: int, figures: int, dropout: float = 0) -> None:
        super().__init__()
        for name, values in priors._asdict().items():
            self.register_buffer(name, torch.from_numpy(values))
        dimensions, self._dropout = priors.names.shape[1], dropout
        self.token = nn.Linear(dimensions, width)
        self.place = nn.Embedding(_ABSTRACT_PARTS + 1, width)
        self.keys_and_values = nn.Linear(width, 2 * width)
        self.citation = nn.Linear(2 * dimensions, width)
        self.name = nn.Linear(dimensions, width)
        rows = int(priors.own_rows.max()) + 1
        self.rows = nn.EmbeddingBag(rows, 2 * width, mode="sum", padding_idx=0)
        self.sharpness = nn.Parameter(torch.linspace(0, 2, _ATTENTION_HEADS))
        self.match = nn.Linear(_MATCH_FIGURES, width)
        self.mix = nn.Linear(3 * width, width)
        self.text_layer = _feed_forward(width, width)
        self.text_output = nn.Linear(width, 1)
        self.figures = nn.Linear(figures + 1, width)
        self.among = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.final_layer = _feed_forward(width, 2 * width)
        self.final_output = nn.Linear(width, 1)
        nn.init.normal_(self.rows.weight, std=0.02)
        nn.init.normal_(self.place.weight, std=0.1)
        nn.init.constant_(self.text_output.bias, -1.5)

    @classmethod
    def initial(cls, priors: Priors, members: int, settings: TrainingSettings) -> Self:
        return cls(priors, settings.dimensions, members * FIGURES_A_MEMBER, settings.dropout)

    def _drop(self, values: Tensor, times: int = 1) -> Tensor:
        return functional.dropout(values, times * self._dropout, self.training)

    def forward(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        """Citations × candidates × 2: the logit from the text alone, and the final one."""
        text_logits, states = self._read_text(vectors, inputs)
        figures = torch.cat([inputs.figures, text_logits / 2], 2)
        states = states + 2 * self.figures(figures)
        # A gold heading that no member proposed must not give the others away.
        visible = torch.where(inputs.proposed, 0.0, _HIDDEN)[:, None, None]
        queries, keys, values = map(_by_head, self.among(states).chunk(3, 2))
        weights = (queries @ keys.mT * keys.shape[3] ** -0.5 + visible).softmax(3)
        states = states + (weights @ values).transpose(1, 2).flatten(2)
        states = states + self.final_layer(states)
        return torch.cat([text_logits, self.final_output(states) + text_logits / 2], 2)

    def _read_text(self, vectors: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Each candidate's logit and state, from citations × tokens × dimensions."""
        shape = vectors.shape[2:]
        vectors = functional.layer_norm(vectors, shape, self.token_scales, self.token_shifts)
        lengths, titles = inputs.lengths[:, None], inputs.title_lengths[:, None]
        position = torch.arange(vectors.shape[1], device=vectors.device)
        spans = torch.stack([position < lengths, position < titles], 1).float()
        means = spans / spans.sum(2, keepdim=True) @ vectors  # of the whole text, and of the title
        citation = self.citation(self._drop(2 * means.flatten(1), 2))[:, None]
        part = _ABSTRACT_PARTS * (position - titles) // (lengths - titles).clamp(min=1)
        place = self.place((part + 1).clamp(0, _ABSTRACT_PARTS))
        # Hiding the weights of some dimensions costs far less than hiding them in every token.
        kept = self.token.weight * self._drop(torch.ones_like(self.token_scales))
        tokens = functional.gelu(functional.linear(vectors, kept, self.token.bias) + place)
        keys, values = map(_by_head, self.keys_and_values(tokens).chunk(2, 2))

        names = functional.normalize(self.names[inputs.columns].float(), dim=2)
        rows = 3 * self.rows(self.own_rows[inputs.columns].flatten(0, 1))
        offsets, outputs = rows.view(*inputs.columns.shape, -1).chunk(2, 2)
        queries = self.name(self._drop(names * shape[0] ** 0.5)) + offsets
        cosines = names @ vectors.mT / vectors.norm(dim=2).clamp(min=1e-6)[:, None]
        padding, not_title = (_HIDDEN * (1 - spans))[:, :, None].unbind(1)
        attention = (_by_head(queries) * keys.shape[3] ** -0.5) @ keys.mT + padding[:, None]
        sharpness = 10 * self.sharpness[:, None, None]
        attention = torch.addcmul(attention, sharpness, cosines[:, None]).softmax(3)
        read = (attention @ values).transpose(1, 2).flatten(2)

        within = cosines + padding
        # A training citation's own headings are not counted, as a new citation's cannot be.
        counts = (self.counts[inputs.columns] - inputs.gold).log1p() / 3
        match = (
            4 * within.amax(2),
            4 * (cosines + not_title).amax(2),
            *(4 * names @ functional.normalize(means, dim=2).mT).unbind(2),
            4 * (attention[:, -1] * cosines).sum(2),
            (within - _CLOSE).relu().sum(2).log1p(),
            counts,
            (lengths.log() - 5).expand_as(counts),
        )
        products = self._drop(torch.cat([read, read * queries, citation * queries], 2))
        states = queries + citation + self.match(torch.stack(match, 2)) + self.mix(products)
        states = states + self.text_layer(states)
        own = ((read + citation) * outputs).sum(2, keepdim=True) * read.shape[2] ** -0.5
        return self.text_output(states) + own, states

    def save(self, folder: Path) -> None:
        """Learned weights are stored as float16."""
        learned = {name: one.detach().half() for name, one in self.named_parameters()}
        tensors = learned | dict(self.named_buffers())
        save_arrays(folder, **{name: one.cpu().numpy() for name, one in tensors.items()})

    @classmethod
    def load(cls, folder: Path, headings: int) -> Self:
        priors = Priors(*(load_array(folder, name) for name in Priors._fields))
        sizes = {len(priors.names), len(priors.counts), len(priors.own_rows)}
        rows = len(load_array(folder, "rows.weight"))
        require(sizes == {headings} and all_within(priors.own_rows, 0, rows), "the head is damaged")
        shapes = {priors.token_scales.shape, priors.token_shifts.shape}
        require(shapes == {priors.names.shape[1:]}, "the head's dimensions disagree")
        width, figures = load_array(folder, "figures.weight").shape
        head = cls(priors, width, figures - 1).eval().requires_grad_(False)
        for name, weights in head.named_parameters():
            stored = torch.from_numpy(load_array(folder, name))
            require(stored.shape == weights.shape, f"the head's {name} has the wrong shape")
            weights.copy_(stored)
        return head


def logits_of(
    head: Head,
    texts: Sequence[Text],
    candidates: Candidates,
    batch_size: int,
    vectors_of: Callable[[Sequence[Text]], Tensor],
) -> Floats:
    """The head's two logits for each of the candidates' entries."""
    logits = np.zeros((len(candidates.proposed), 2), np.float32)
    order = np.argsort([len(text.tokens) for text in texts], kind="stable")
    order = order[candidates.entries.lengths[order] > 0]
    for start in range(0, len(order), batch_size):
        rows = order[start : start + batch_size]
        batch, (places, present) = [texts[row] for row in rows], candidates.places(rows)
        with torch.no_grad():
            found = head(vectors_of(batch), Inputs.of(batch, candidates, rows, head.names.device))
        logits[places[present]] = found.cpu().numpy()[present]
    return logits
