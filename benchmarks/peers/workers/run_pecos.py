"""PECOS XR-Linear on the exported tf-idf: ``train``, ``time`` that, or ``suggest SPLIT``."""

import sys
import time
from pathlib import Path
from typing import Any

from pecos.xmc import Indexer, LabelEmbeddingFactory
from pecos.xmc.xlinear.model import XLinearModel
from scipy.sparse import load_npz

from benchmarks.peers.workers.exchange import LIMIT, write_suggestions

MODEL = "pecos-model"
BEAM = 30
"""Three times the default, since a citation's headings lie in more than ten clusters."""


def train() -> tuple[Any, float]:
    """The model, and the CPU seconds that it took."""
    features, labels = load_npz("train.npz"), load_npz("labels.npz")
    started = time.process_time()
    embeddings = LabelEmbeddingFactory.create(labels, features, method="pifa", threads=1)
    tree = Indexer.gen(embeddings, indexer_type="hierarchicalkmeans", threads=1)
    return XLinearModel.train(features, labels, C=tree, threads=1), time.process_time() - started


def suggest(split: str) -> None:
    ids = Path("labels.txt").read_text().split()
    model = XLinearModel.load(MODEL, is_predict_only=True)
    scores = model.predict(load_npz(f"{split}.npz"), only_topk=LIMIT, beam_size=BEAM, threads=1)
    rankings = (
        zip([ids[label] for label in row.indices], row.data.tolist(), strict=True) for row in scores
    )
    write_suggestions(Path(), "pecos", split, rankings)


if __name__ == "__main__":
    if sys.argv[1] == "train":
        train()[0].save(MODEL)
    elif sys.argv[1] == "time":
        print(train()[1])
    else:
        suggest(sys.argv[2])
