"""Predicts the rest of the record from a batch and any system's descriptors."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Flags, SparseRows
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.mesh.vocabulary import Vocabulary
from tasks.record.classifier import Calibration, Classifier, Descriptors, years_of
from tasks.record.concepts import ConceptModels
from tasks.record.heading_models import HeadingEvidence, HeadingModels
from tasks.record.result import Record, check_tags
from tasks.record.rows import logit
from tasks.record.trials import TRIALS_AS_TOPIC, mistaken_topics
from tasks.record.type_models import TypeModels
from tasks.record.usage import in_category_d


class TrainedModels(NamedTuple):
    """What the training split taught. Each is trained and saved apart, and may be absent."""

    headings: HeadingModels | None = None
    types: TypeModels | None = None
    concepts: ConceptModels | None = None
    """Held and saved by the ``concepts`` member."""

    @classmethod
    def load(cls, headings: Path, types: Path, concepts: ConceptModels | None) -> Self:
        """From the folders of the first two, where those exist."""
        return cls(
            HeadingModels.load(headings) if headings.exists() else None,
            TypeModels.load(types) if types.exists() else None,
            concepts,
        )


def star_evidence(evidence: HeadingEvidence, pairs: SparseRows, chosen: Flags) -> dict[str, Array]:
    """For the ``chosen`` candidates, which have their probabilities in ``pairs``."""
    kept = pairs.where(chosen)
    entries = kept.entry_rows
    shares = kept.values / np.bincount(entries, kept.values)[entries]
    return {
        **{name: values[chosen] for name, values in evidence.of_pairs.items()},
        "start": logit(0.5 + 0.4 * shares),
        "assigned.probability": kept.values,
        "assigned.share": shares,
        "assigned.count": np.diff(kept.offsets)[entries],
    }


@dataclass(frozen=True)
class RecordModel:
    vocabulary: Vocabulary
    trained: TrainedModels
    calibration: Calibration
    classifiers: Mapping[str, Classifier]
    """Named ``major``, ``subheadings``, ``stars``, ``publication_types`` and ``concepts``."""
    chemicals: Headings | None
    """The descriptors outside category D that are substances too; None without that part."""

    @property
    def parts(self) -> tuple[str, ...]:
        """The parts that it predicts."""
        models = self.trained.headings, self.trained.headings, self.trained.types
        named = zip(("major", "subheadings", "publication_types"), models, strict=True)
        learned = (name for name, model in named if model and name in self.classifiers)
        return (*learned, *(() if self.chemicals is None else ("substances",)))

    def refitted(self, trained: TrainedModels) -> Self:
        """With models of a newer training split, and the trees and thresholds that it has."""
        if trained.types and self.trained.types:
            types = replace(trained.types, leading=self.trained.types.leading)
            trained = trained._replace(types=types)
        return replace(self, trained=trained)

    def predict(
        self, batch: Batch, predictions: Predictions, given: SparseRows | None = None
    ) -> Record:
        """The record around the assigned descriptors, over the vocabulary's columns.

        ``given`` descriptors, such as the gold ones, replace those and are taken to be right.
        """
        types = self._publication_types(batch)
        predictions = self._without_mistaken_topics(batch, predictions, types)
        descriptors = self.calibration.apply(predictions, given)
        assigned = predictions.decisions if given is None else given
        record = Record(_all_assigned(self.vocabulary.headings, assigned))
        if self.trained.headings and self.classifiers.keys() & {"major", "subheadings"}:
            evidence = self.trained.headings.evidence(batch, descriptors, self.vocabulary)
            record = self._with_stars(
                record, evidence, self.trained.headings.qualifiers, given is not None
            )
        record = record.combined(self.vocabulary.combinations)
        record = replace(record, publication_types=types)
        if self.chemicals is not None:
            record = self._with_substances(
                record, batch, descriptors, self.chemicals, given is not None
            )
        return record

    def descriptors(self, batch: Batch, predictions: Predictions) -> Record:
        """Only ``predict``'s headings, from no more of the record than they depend on."""
        if self.vocabulary.combinations:
            return Record(self.predict(batch, predictions).headings)
        topics = predictions.headings.lookup(TRIALS_AS_TOPIC)
        in_doubt = np.isin(predictions.decisions.columns, topics).any()
        types = self._publication_types(batch) if in_doubt else None
        kept = self._without_mistaken_topics(batch, predictions, types)
        return Record(_all_assigned(kept.headings, kept.decisions))

    def _without_mistaken_topics(
        self, batch: Batch, predictions: Predictions, types: Predictions | None
    ) -> Predictions:
        if predictions.headings != self.vocabulary.headings:
            predictions = predictions.reindex(self.vocabulary.headings)
        if types is None:
            return predictions
        scores = predictions.scores
        likely = scores._replace(values=self.calibration.probabilities_of(scores.values))
        mistaken = mistaken_topics(likely, predictions.headings, types, years_of(batch))
        return replace(predictions, assigned=predictions.assigned & ~mistaken)

    def _publication_types(self, batch: Batch) -> Predictions | None:
        if not (self.trained.types and (classifier := self.classifiers.get("publication_types"))):
            return None
        types = classifier.assign(*self.trained.types.evidence(batch))
        return _all_assigned(
            self.trained.types.types, types.where(batch.readable[types.entry_rows])
        )

    def _with_stars(
        self, record: Record, evidence: HeadingEvidence, qualifiers: Headings, given: bool
    ) -> Record:
        headings, assigned, major = record.headings.headings, record.headings.scores, None
        if classifier := self.classifiers.get("major"):
            can = ~check_tags(headings, assigned.columns)
            scores = assigned._replace(values=classifier.probabilities(evidence.of_headings) * can)
            # NLM gives every citation a major topic.
            stars = can & ((scores.values >= classifier.thresholds[given]) | (scores.ranks() == 0))
            major = Predictions(headings, scores, stars)
        if not (classifier := self.classifiers.get("subheadings")):
            return replace(record, major=major)
        pairs = evidence.pairs._replace(values=classifier.probabilities(evidence.of_pairs))
        chosen, starred = pairs.values >= classifier.thresholds[given], None
        if major is not None:
            probabilities = self.classifiers["stars"].probabilities(
                star_evidence(evidence, pairs, chosen)
            )
            starred = major.assigned[pairs.entry_rows[chosen]] & (probabilities >= 0.5)
        subheadings = _all_assigned(qualifiers, pairs.where(chosen))
        return replace(record, major=major, subheadings=subheadings, starred=starred)

    def _with_substances(
        self,
        record: Record,
        batch: Batch,
        descriptors: Descriptors,
        chemicals: Headings,
        given: bool,
    ) -> Record:
        """NLM lists exactly those descriptors of a citation that are chemicals."""
        headings, assigned = self.vocabulary.headings, record.headings.scores
        is_chemical = np.isin(assigned.columns, headings.lookup(chemicals.entries))
        listed = assigned.where(is_chemical | in_category_d(self.vocabulary, assigned.columns))
        scores = (
            np.ones_like(listed.values)
            if given
            else self.calibration.probabilities_of(listed.values)
        )
        rows, ids, names = listed.entry_rows, headings.take(listed.columns), {}
        if self.trained.concepts and (classifier := self.classifiers.get("concepts")):
            concepts = classifier.assign(
                *self.trained.concepts.evidence(batch, descriptors, headings)
            )
            concepts = concepts.where(batch.readable[concepts.entry_rows])
            labels = self.trained.concepts.index.labels_of(concepts.columns).to_pydict()
            rows, scores = np.append(rows, concepts.entry_rows), np.append(scores, concepts.values)
            ids, names = ids + labels["ui"], dict(zip(labels["ui"], labels["name"], strict=True))
        used = Headings(ids)
        entries = rows, used.lookup(ids), scores, np.ones(len(ids), bool)
        return replace(
            record, substances=Predictions.from_entries(used, len(batch), *entries), names=names
        )

    def save(self, folder: Path) -> None:
        """Everything but the vocabulary and the concepts."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, part in ("headings", self.trained.headings), ("types", self.trained.types):
            if part is not None:
                part.save(folder / name)
        for name, classifier in self.classifiers.items():
            classifier.save(folder / "classifiers" / name)
        chemicals = None if self.chemicals is None else self.chemicals.entries
        write_json(
            folder / "record.json",
            {
                "calibration": asdict(self.calibration),
                "classifiers": list(self.classifiers),
                "chemicals": chemicals,
            },
        )

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary, concepts: ConceptModels | None) -> Self:
        """On any year's vocabulary."""
        stored = read_json(folder / "record.json")
        trained = TrainedModels.load(folder / "headings", folder / "types", concepts)
        return cls(
            vocabulary,
            trained,
            Calibration(**stored["calibration"]),
            {
                name: Classifier.load(folder / "classifiers" / name)
                for name in stored["classifiers"]
            },
            None if stored["chemicals"] is None else Headings(stored["chemicals"]),
        )


def _all_assigned(labels: Headings, scores: SparseRows) -> Predictions:
    return Predictions(labels, scores, np.ones(len(scores.columns), bool))
