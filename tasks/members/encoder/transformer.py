"""A transformer with 8-bit weights, which turns texts into token vectors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from tasks.base.arrays import Array, require
from tasks.io.arrays import load_array, load_text, save_arrays, save_text
from tasks.io.files import read_json, write_json
from tasks.kernels.quantisation import rounded
from tasks.members.convolution.layer import has_bfloat16
from tasks.members.encoder.int8 import Int8Linear, has_int8_products
from tasks.members.encoder.texts import Text, padded

SOURCE, TOKENIZER = "source.json", "tokenizer.json"
_LAYOUT, _SCALES = "transformer.json", ".scales"
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 768, 16_384


def precision_on(device: torch.device) -> torch.dtype:
    """The type of the transformer's products."""
    if device.type == "cpu":
        return torch.float32
    return torch.bfloat16 if has_bfloat16(device) else torch.float16


def token_vectors(
    network: nn.Module, texts: Sequence[Text], device: torch.device, precision: torch.dtype
) -> Tensor:
    """Texts × tokens × dimensions in float32, from token ids."""
    ids, lengths = padded(texts, device)
    is_ragged = len({len(text.tokens) for text in texts}) > 1
    mask = torch.arange(ids.shape[1], device=device) < lengths[:, None]
    with torch.autocast(device.type, precision, enabled=precision != torch.float32):
        output = network(input_ids=ids.long(), attention_mask=mask.long() if is_ragged else None)
    vectors: Tensor = output.last_hidden_state.float()
    return vectors


def batches_by_length(lengths: Array, most_tokens: int, ragged: bool) -> Iterator[list[int]]:
    """Rows of similar length or, unless ``ragged``, of the same length."""
    rows: list[int] = []
    for row in np.argsort(lengths, kind="stable").tolist():
        fits = (len(rows) + 1) * lengths[row] <= most_tokens
        if rows and not (fits and (ragged or lengths[row] == lengths[rows[0]])):
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


@dataclass
class Transformer:
    config: Mapping[str, Any]
    tokenizer_json: str
    weights: Mapping[str, Array]
    """By torch's names. A matrix is int8, with each row's scale under a name of its own."""
    source: Mapping[str, str | None]
    """The pretrained encoder's name and commit."""
    _networks: dict[torch.device, nn.Module] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, network: Any, tokenizer_json: str, source: Mapping[str, str | None]) -> Self:
        weights = {}
        for name, tensor in network.state_dict().items():
            values = tensor.detach().cpu().contiguous().numpy()
            if values.ndim == 2 and values.dtype == np.float32:
                values, weights[name + _SCALES] = rounded(values)
            weights[name] = values
        return cls(_plain(network.config.to_dict()), tokenizer_json, weights, source)

    def save(self, folder: Path) -> None:
        save_arrays(folder, **self.weights)
        save_text(folder / "tokenizer.txt", self.tokenizer_json)
        layout = {"source": self.source, "config": self.config, "weights": list(self.weights)}
        write_json(folder / _LAYOUT, layout)

    @classmethod
    def load(cls, folder: Path) -> Self:
        layout = read_json(folder / _LAYOUT)
        require(all(Path(name).name == name for name in layout["weights"]), "a weight is misnamed")
        weights = {name: load_array(folder, name) for name in layout["weights"]}
        tokenizer = load_text(folder / "tokenizer.txt")
        loaded = cls(_plain(layout["config"]), tokenizer, weights, layout["source"])
        with torch.device("meta"):
            expected = {name: one.shape for name, one in loaded._untrained().state_dict().items()}
        expected |= {name + _SCALES: shape[:1] for name, shape in expected.items()}
        fitting = (values.shape == expected.get(name) for name, values in weights.items())
        require(all(fitting), "its weights do not fit its configuration")
        return loaded

    def _untrained(self) -> Any:
        network = AutoModel.from_config(
            AutoConfig.for_model(**self.config), trust_remote_code=False
        )
        network.pooler = None
        return network

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_str(self.tokenizer_json)

    def tokenise(self, title: str, abstract: str = "") -> Text:
        encoding = self._tokenizer.encode(title, abstract or None)
        # The title is counted with the special token on each side of it.
        title_length = min(encoding.sequence_ids.count(0) + 2, len(encoding))
        return Text(np.array(encoding.ids, np.int32), title_length)

    def float_network(self) -> Any:
        """On the CPU, with the weights as float32."""
        network = self._untrained()
        state = {name: torch.from_numpy(values) for name, values in self.weights.items()}
        for name in [name.removesuffix(_SCALES) for name in state if name.endswith(_SCALES)]:
            state[name] = state[name] * state.pop(name + _SCALES)[:, None]
        network.load_state_dict(state)
        return network.eval().requires_grad_(False)

    def network_on(self, device: torch.device) -> nn.Module:
        if device not in self._networks:
            network = self.float_network().to(device)
            if device.type == "cpu" and has_int8_products():
                for name, layer in list(network.named_modules()):
                    if type(layer) is nn.Linear:
                        stored = (self.weights[f"{name}.weight{end}"] for end in ("", _SCALES))
                        integers, scales = map(torch.from_numpy, stored)
                        network.set_submodule(name, Int8Linear(integers, scales, layer.bias))
            self._networks[device] = network
        return self._networks[device]

    def encode(self, citations: Iterable[tuple[str, str]], device: torch.device) -> list[Text]:
        """The token vectors of each title and abstract.

        They are int8 without their scales, since the head normalises each. The CPU's batches have
        no padding, so that no text changes another's vectors.
        """
        texts, on_cpu = [self.tokenise(*pair) for pair in citations], device.type == "cpu"
        most = _CPU_BATCH_TOKENS * has_int8_products() if on_cpu else _GPU_BATCH_TOKENS
        lengths = np.array([len(text.tokens) for text in texts])
        for rows in batches_by_length(lengths, most, ragged=not on_cpu):
            network, batch = self.network_on(device), [texts[row] for row in rows]
            with torch.inference_mode():
                vectors = token_vectors(network, batch, device, precision_on(device))
                vectors *= 127 / vectors.abs().amax(2, keepdim=True).clamp(min=1e-20)
                integers = vectors.round().to(torch.int8).cpu().numpy()
            for row, own in zip(rows, integers, strict=True):
                texts[row] = texts[row]._replace(tokens=own[: lengths[row]])
        return texts


def _plain(config: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keys that hold a path, or that name code to download."""
    return {
        key: value
        for key, value in config.items()
        if not key.startswith("_") and "implementation" not in key and key != "auto_map"
    }
