"""The ``encoder`` member: a transformer and the head that scores headings on its vectors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from tasks.base.arrays import Ints, sigmoid
from tasks.base.batch import Batch
from tasks.base.errors import ModelError
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.convolution.device import choose_device
from tasks.members.encoder.candidates import Candidates
from tasks.members.encoder.head import Head, logits_of
from tasks.members.encoder.settings import STORED_VECTORS, missing_library
from tasks.members.encoder.texts import Text, key_of, load_vectors, padded, titles_and_abstracts
from tasks.members.member import Member, stored_covered

if TYPE_CHECKING:
    from tasks.members.encoder.transformer import Transformer

_GPU_BATCH = 64


@dataclass
class Encoder(Member):
    calibrated = True

    headings: Headings
    covered: Ints
    transformer: "Transformer"
    head: Head
    candidates: int
    threshold: float
    needs: tuple[str, ...] = ()
    known: Mapping[int, Text] = field(default_factory=dict)
    """Vectors that the run has already made, by ``key_of``. An exported model has none."""

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        device = choose_device("auto")
        candidates = Candidates.of([inputs[name] for name in self.needs], self.candidates)
        pairs = list(titles_and_abstracts(batch.citations))
        keys = [key_of(*pair) for pair in pairs]
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self.known}
        encoded = self.transformer.encode(new.values(), device)
        made = dict(zip(new, encoded, strict=True))
        logits = logits_of(
            self.head.to(device),
            [made.get(key) or self.known[key] for key in keys],
            candidates,
            # Products of floats round differently in batches of other shapes.
            1 if device.type == "cpu" else _GPU_BATCH,
            lambda texts: padded(texts, device)[0].float(),
        )
        scores = candidates.entries._replace(values=sigmoid(logits[:, 1]))
        evidence = {"text_logit": np.ascontiguousarray(logits[:, 0])}
        return Predictions(self.headings, scores, scores.values >= self.threshold, evidence)

    def write(self, folder: Path) -> None:
        self.transformer.save(folder / "transformer")
        self.head.save(folder / "head")
        write_json(
            folder / "encoder.json", {"candidates": self.candidates, "threshold": self.threshold}
        )

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        if problem := missing_library():
            raise ModelError(problem)
        from tasks.members.encoder.transformer import Transformer

        facts = read_json(folder / "encoder.json")
        return cls(
            headings,
            stored_covered(folder, headings),
            Transformer.load(folder / "transformer"),
            Head.load(folder / "head", len(headings)),
            facts["candidates"],
            facts["threshold"],
            known=load_vectors((folder.parent / STORED_VECTORS).glob("*")),
        )
