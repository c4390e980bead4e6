"""What the network reads of a citation and each of its descriptors."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array, Flags, Floats, SparseRows, offsets_of
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.lexicon import Lexicon
from tasks.mesh.vocabulary import Vocabulary
from tasks.record.cues import CueWords
from tasks.record.gold import GoldHeadings, known_in, qualifiers_of
from tasks.record.mentions import FIGURES
from tasks.record.network import Inputs
from tasks.record.rows import logit, narrowed, one_hot, scaled, side_by_side, summed_runs, unit_rows
from tasks.record.usage import Usage

_FEATURES = 12_000
_COMMON_DESCRIPTORS = 2500
_LEAST_SHARE = 0.004
_TITLE_NAME, _TITLE_OWN_STRENGTH = FIGURES.index("title_name"), FIGURES.index("title_own_strength")
# Under AdaGrad an input's size sets how fast it is learned.
_TEXT, _CONTEXT, _IDENTITY, _TITLE_BRANCHES = 2.0, 0.5, 0.5, 0.5


class Described(NamedTuple):
    inputs: Inputs
    """Its outputs are the candidate qualifiers and, last in each row, the star."""
    figures: Floats
    """Entries × ``FIGURES``."""
    uses: Floats
    """Each entry's descriptor's citations in training."""
    right: Flags
    """In training, whether each asked output is true."""


@dataclass(frozen=True)
class HeadingInputs:
    usage: Usage
    cues: CueWords
    common: Lexicon
    """The descriptors that are inputs themselves; the rest are known by their branches."""

    @classmethod
    def of(cls, usage: Usage, cues: CueWords) -> Self:
        order = np.argsort(-usage.counts[:-1].max(axis=1), kind="stable")
        return cls(usage, cues, Lexicon(usage.descriptors.take(order[:_COMMON_DESCRIPTORS])))

    def describe(
        self,
        batch: Batch,
        assigned: SparseRows,
        vocabulary: Vocabulary,
        gold: GoldHeadings | None = None,
    ) -> Described:
        """``assigned`` is citations × the vocabulary.

        Training citations come with their ``gold``, which is then left out of every count.
        """
        columns, which = np.unique(assigned.columns, return_inverse=True)
        ids, rates = vocabulary.headings.take(columns), self.usage.rates(vocabulary, columns)
        star, first = len(self.usage.qualifiers), assigned.offsets
        allowed = rates.in_branch | (rates.counts > 0)
        if gold is None:
            _apply_vocabulary(allowed[:, :star], vocabulary, columns, self.usage.qualifiers)
        allowed &= rates.shares() >= _LEAST_SHARE
        allowed[:, star] = True
        outputs = np.nonzero(allowed)[1].astype(np.int32)
        asked = SparseRows(offsets_of(allowed.sum(1)), outputs, outputs.astype("f4"), star + 1)
        asked, right = asked.take(which), np.zeros(0, bool)
        entries, is_star = asked.entry_rows, asked.columns == star
        if gold is not None:
            right = np.where(is_star, gold.major[entries], gold.has(asked._replace(width=star)))
        shares = rates.shares((which[entries], asked.columns), None if gold is None else right)
        asked = asked._replace(values=logit(shares))
        priors = asked.values[is_star]
        if gold is not None:
            likely = gold.pairs_known[entries] & (shares >= _LEAST_SHARE)
            known = np.where(is_star, gold.major_known[entries], likely)
            asked, right = asked.where(known), right[known]

        cue_rows = self.cues.descriptors.lookup(ids)[which]
        figures, context = self.cues.describe(batch.tokens, first, cue_rows, training=bool(gold))
        sizes = np.diff(first)[assigned.entry_rows]
        named = figures[:, _TITLE_NAME]
        dense: list[Array] = [np.ones(len(sizes)), np.log1p(figures), named > 0.95, named > 0]
        dense += [np.log(sizes / 10), priors / 3]
        table = np.column_stack(dense).astype(np.float32)
        identity = one_hot(self.common.lookup(ids), len(self.common)).take(which)
        levels = side_by_side([unit_rows(level)._replace(width=0) for level in rates.branches])
        branches = levels._replace(width=len(self.usage.branches)).take(which)
        own = side_by_side(
            [scaled(context, _CONTEXT), scaled(identity, _IDENTITY), branches], table.shape[1]
        )
        in_title = _TITLE_BRANCHES * np.minimum(figures[:, _TITLE_OWN_STRENGTH], 1)
        together = [
            scaled(narrowed(batch.features, _FEATURES), _TEXT),
            scaled(identity, sizes**-0.5)._replace(offsets=identity.offsets[first]),
            summed_runs(scaled(branches, sizes**-0.5), first),
            summed_runs(scaled(branches, in_title), first),
        ]
        shared = side_by_side(together, own.width)
        inputs = Inputs(shared, first, own._replace(width=shared.width), table, asked)
        return Described(inputs, figures, rates.uses[which, star], right)

    def save(self, folder: Path) -> None:
        self.usage.save(folder / "usage")
        self.cues.save(folder / "cues")
        self.common.save(folder / "common.txt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        usage, cues = Usage.load(folder / "usage"), CueWords.load(folder / "cues")
        return cls(usage, cues, Lexicon.load(folder / "common.txt"))


def _apply_vocabulary(
    allowed: Flags, vocabulary: Vocabulary, columns: Array, qualifiers: Headings
) -> None:
    """Overwrites the rows of these descriptors × qualifiers for which MeSH lists what it allows."""
    rules = vocabulary.table.select(["allowable", "combinations"])
    if all(column.null_count == len(rules) for column in rules.columns):
        return
    allowable, combinations = (column.combine_chunks() for column in rules.take(columns).columns)
    allowed[known_in(allowable)] = False
    # The pairs that NLM replaces are not allowed either, but must be predicted to be replaced.
    replaced = pa.ListArray.from_arrays(combinations.offsets, qualifiers_of(combinations.keys))
    for pairs in qualifiers.matrix(allowable), qualifiers.matrix(replaced):
        allowed[pairs.entry_rows, pairs.columns] = True
