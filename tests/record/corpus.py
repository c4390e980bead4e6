"""The invented corpus with its whole record, a simple system for it, and a trained model."""

import random
import zlib
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq

from tasks.base.citation import citation_table
from tasks.base.predictions import Predictions
from tasks.mesh.concepts import Concept
from tasks.record.concept_index import ConceptIndex
from tasks.record.concepts import ConceptModels
from tasks.record.heading_models import HeadingModels
from tasks.record.model import TrainedModels
from tasks.record.train import fit_record
from tasks.record.type_models import TypeModels
from tasks.text.dataset import Dataset
from tasks.text.features import Vectoriser
from tasks.text.prepare import write_features, write_tokens
from tasks.text.settings import FeatureSettings
from tests import invented

UNSEEN = Concept("C900077", "quenzumab", ["QZ-17"], [invented.DESCRIPTORS[0].ui])
CONCEPTS = [
    *(
        Concept(c.ui, c.name, [c.synonym], [invented.DESCRIPTORS[c.topic].ui])
        for c in invented.CONCEPTS
    ),
    UNSEEN,
]


def dataset(folder, change=dict, train=600, validation=250):
    """``change`` gives the fields to replace in each citation."""
    made = invented.citations(train + validation + 150, whole=True)
    table = citation_table([replace(one, **change()) for one in made])
    starts = {"train": (0, train), "validation": (train, validation)}
    starts |= {"test": (train + validation, 150), "unlabelled": (0, 0)}
    for split, span in starts.items():
        pq.write_table(table.slice(*span), folder / f"{split}.parquet")
    invented.vocabulary(whole=True).save(folder / "vocabulary.parquet")
    data = Dataset(folder, folder / "tokens", folder / "features")
    write_tokens(folder, data.tokens_folder)
    write_features(data, FeatureSettings(min_citations=2), data.features_folder)
    return data


def system(citations, headings):
    """Margins, not probabilities, which are mostly right and depend on the citation alone."""
    entries = []
    for row, one in enumerate(citations.to_pylist()):
        draw = random.Random(zlib.crc32(one["id"].encode()))
        for ui in sorted({*one["mesh"], *(d.ui for d in draw.sample(invented.DESCRIPTORS, 6))}):
            margin = draw.gauss(1 if ui in one["mesh"] else -1, 0.6)
            entries.append((row, headings.numbers[ui], margin))
    rows, columns, scores = np.array(entries).reshape(-1, 3).T
    places = rows.astype(int), columns.astype(int)
    return Predictions.from_entries(headings, len(citations), *places, scores, scores > 0)


def train(data):
    concepts = ConceptModels.train(data, ConceptIndex.build(CONCEPTS), 0)
    trained = TrainedModels(HeadingModels.train(data, 0), TypeModels.train(data), concepts)
    return fit_record(
        data, system(data.citations("validation", "id", "mesh"), data.headings), trained, 0
    )


def held_out(data):
    return pq.read_table(data.corpus_folder / "test.parquet")


def predict(model, data, citations, given=False):
    batch = Vectoriser.load(data.vectoriser_folder).batch(citations)
    gold = model.vocabulary.headings.matrix(citations["mesh"]) if given else None
    return model.predict(batch, system(citations, data.headings), gold)
