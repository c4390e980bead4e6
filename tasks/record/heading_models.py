"""What the training split teaches about stars and subheadings, and the evidence that it gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow.compute as pc

from tasks.base.arrays import Array, Floats, SparseRows, offsets_of, require, sigmoid
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.mesh.vocabulary import Vocabulary
from tasks.record.classifier import Descriptors, years_of
from tasks.record.cues import CueWords
from tasks.record.examples import batches_of, has_part, latest, read_parts, with_known
from tasks.record.gold import GoldHeadings, part_of, qualifiers_of
from tasks.record.heading_inputs import Described, HeadingInputs
from tasks.record.mentions import FIGURES
from tasks.record.network import Inputs, Network
from tasks.record.qualifier_svms import FEATURES, QualifierSvms
from tasks.record.rows import greatest, logit, narrowed
from tasks.record.usage import Usage, first_categories
from tasks.text.dataset import Dataset

_LEAST_PROBABILITY = 0.015
_OF_THE_HEADING = (
    *("network", "probability", "score", "count", "uses", "pairs", "best_pair", "category"),
    *("title_own_strength", "mentions", "majors", "year"),
)


class HeadingEvidence(NamedTuple):
    """Figures for trees, for each assigned descriptor and for each candidate pair."""

    of_headings: dict[str, Array]
    pairs: SparseRows
    """The candidates: assigned descriptors × qualifiers."""
    of_pairs: dict[str, Array]


@dataclass(frozen=True)
class HeadingModels:
    inputs: HeadingInputs
    network: Network
    svms: QualifierSvms

    @property
    def qualifiers(self) -> Headings:
        return self.inputs.usage.qualifiers

    @classmethod
    def train(cls, data: Dataset, seed: int) -> Self | None:
        """From the training split, or None if it has neither stars nor subheadings."""
        citations, vocabulary = read_parts(data, "train"), data.vocabulary
        if not has_part(citations, "major") and not has_part(citations, "subheadings"):
            return None
        pairs = pc.list_flatten(part_of(citations, "subheadings"))
        # Old records have qualifiers that MeSH has since retired.
        qualifiers = Headings(
            vocabulary.qualifier_names.keys() & pc.unique(qualifiers_of(pairs)).to_pylist()
        )
        usage = Usage.count(
            GoldHeadings.of(citations, data.headings, qualifiers), vocabulary, qualifiers
        )
        rows = latest(with_known(citations, "major", "subheadings"), "train")
        citations, tokens = citations.take(rows), data.tokens("train").take(rows)
        cues = CueWords.learn(vocabulary, tokens, data.headings.matrix(citations["mesh"]))
        features, gold = (
            data.features("train"),
            GoldHeadings.of(citations, data.headings, qualifiers),
        )
        features = narrowed(features.take(rows), FEATURES)
        categories = first_categories(vocabulary, gold.assigned.columns)
        svms = QualifierSvms.train(features, gold, categories, qualifiers)
        del features, tokens
        inputs, parts = HeadingInputs.of(usage, cues), []
        for start, batch in batches_of(data, "train", rows):
            gold = GoldHeadings.of(citations.slice(start, len(batch)), data.headings, qualifiers)
            parts.append(inputs.describe(batch, gold.assigned, vocabulary, gold=gold))
        right = np.concatenate([part.right for part in parts])
        return cls(inputs, Network.train(_stacked(parts), right, seed), svms)

    def evidence(
        self, batch: Batch, descriptors: Descriptors, vocabulary: Vocabulary
    ) -> HeadingEvidence:
        assigned, star = descriptors.assigned, len(self.qualifiers)
        described = self.inputs.describe(batch, assigned, vocabulary)
        asked, log_odds = described.inputs.asked, self.network.log_odds(described.inputs)
        is_star, probabilities = asked.columns == star, sigmoid(log_odds)
        likely = ~is_star & (probabilities >= _LEAST_PROBABILITY)
        pairs = asked._replace(values=probabilities, width=max(star, 1)).where(likely)
        rows, entries, major = assigned.entry_rows, pairs.entry_rows, probabilities[is_star]
        expected = major * descriptors.probabilities
        categories = first_categories(vocabulary, assigned.columns)
        of_headings: dict[str, Array] = {
            **dict(zip(FIGURES, described.figures.T, strict=True)),
            "start": logit(expected),
            "network": log_odds[is_star],
            "prior": asked.values[is_star],
            "rank": assigned._replace(values=expected).ranks(),
            "majors": np.bincount(rows, expected)[rows],
            "probability": descriptors.probabilities,
            "score": assigned.values,
            "score_rank": assigned.ranks(),
            "count": np.diff(assigned.offsets)[rows],
            "uses": described.uses,
            "pairs": np.bincount(entries, pairs.values, len(rows)),
            "best_pair": greatest(entries, pairs.values, len(rows)),
            "category": categories,
            "title_words": batch.tokens.title_lengths[rows],
            "year": years_of(batch)[rows],
        }
        cells = rows[entries].astype(np.int64) * star + pairs.columns
        joint = pairs.values * descriptors.probabilities[entries]
        margins, in_category = self.svms.margins(
            batch.features, rows[entries], categories[entries], pairs.columns, self.qualifiers
        )
        best_of_qualifier = greatest(cells, pairs.values, len(batch) * star)[cells]
        of_pairs = {
            **{f"heading.{name}": of_headings[name][entries] for name in _OF_THE_HEADING},
            "start": logit(joint),
            "network": log_odds[likely],
            "prior": asked.values[likely],
            "lift": log_odds[likely] - asked.values[likely],
            "rank": pairs.ranks(),
            "share": pairs.values / of_headings["pairs"][entries],
            "qualifier": np.array([int(ui[1:]) for ui in self.qualifiers.entries])[pairs.columns],
            "qualifier.others": np.bincount(cells, joint)[cells] - joint,
            "qualifier.best": best_of_qualifier,
            "qualifier.share": pairs.values / best_of_qualifier,
            "qualifier.count": np.bincount(cells)[cells],
            "svm": margins,
            "svm.rank": pairs._replace(values=margins).ranks(),
            "svm.category": in_category,
            "svm.category.rank": pairs._replace(values=in_category).ranks(),
            "svm.and_network": margins + in_category + log_odds[likely],
        }
        return HeadingEvidence(of_headings, pairs, of_pairs)

    def save(self, folder: Path) -> None:
        self.inputs.save(folder)
        self.network.save(folder / "network")
        self.svms.save(folder / "svms")

    @classmethod
    def load(cls, folder: Path) -> Self:
        network, svms = Network.load(folder / "network"), QualifierSvms.load(folder / "svms")
        made = cls(HeadingInputs.load(folder), network, svms)
        require(len(network.outputs) == len(made.qualifiers) + 1, "its network has other outputs")
        return made


def _stacked(parts: list[Described]) -> Inputs:
    shared, first, own, figures, asked = zip(*(part.inputs for part in parts), strict=True)
    parts.clear()
    offsets = offsets_of(np.concatenate([np.diff(one) for one in first]))
    table: Floats = np.concatenate(figures)
    return Inputs(
        SparseRows.stack(shared), offsets, SparseRows.stack(own), table, SparseRows.stack(asked)
    )
