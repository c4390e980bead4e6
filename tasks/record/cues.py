"""The words that mention each descriptor.

They are the stems of its name and entry terms, and those that went with it in training. So
"renal" mentions Kidney, and part of a name counts for part.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import (
    Array,
    Floats,
    Ints,
    SparseRows,
    distinct,
    offsets_of,
    owners,
    require,
)
from tasks.base.batch import Tokens
from tasks.base.lexicon import UNKNOWN, Lexicon
from tasks.io.arrays import load_array, save_arrays
from tasks.members.terms.forms import CONNECTIVES, form_numbers, forms_of
from tasks.mesh.vocabulary import Vocabulary
from tasks.record.mentions import COMMON_WORDS, CONTEXT_WIDTH, Cues, describe_mentions
from tasks.text.tokens import tokenise_texts

_LEAST_SHARE = 0.12
_SHARE_STEPS = 32
_LEAST_TOGETHER = 3
_LEAST_PRECISION = 0.1
_LEAST_LIFT = 2.0
_MOST_LEARNED = 10


@dataclass(frozen=True)
class CueWords:
    descriptors: Lexicon
    words: Lexicon
    """Stems, the commonest first."""
    cues: Cues
    """A row for each of ``descriptors``, and then an empty one."""

    @classmethod
    def learn(cls, vocabulary: Vocabulary, tokens: Tokens, gold: SparseRows) -> Self:
        """``gold`` is the citations of ``tokens`` × the vocabulary."""
        labels = [
            [name, *terms] for name, terms in zip(vocabulary.names, vocabulary.terms, strict=True)
        ]
        texts = [text for own in labels for text in own]
        terms = tokenise_texts(texts, [""] * len(texts))
        stems = forms_of([*terms.words.entries, *tokens.words.entries], True)
        words = Lexicon(dict.fromkeys(stems))
        of_terms, of_text = np.split(words.lookup(stems), [len(terms.words)])
        in_terms = _presence(terms, of_terms, len(words))
        in_terms = in_terms.where(~np.isin(in_terms.columns, words.lookup(CONNECTIVES)))
        term_owners = owners(offsets_of([len(own) for own in labels]))
        named, shares = _name_shares(in_terms, term_owners)
        in_text = _presence(tokens, of_text, len(words))
        citations = in_text.column_counts()
        together = SparseRows.from_scipy(gold.to_scipy().T @ in_text.to_scipy())
        keys = distinct(np.concatenate([named, _learned(together, citations, gold)]))
        every_share = np.zeros(len(keys), np.float32)
        np.maximum.at(every_share, np.searchsorted(keys, named), shares)
        rows, columns = np.divmod(keys, len(words))
        order = np.argsort(-citations, kind="stable")
        kept = order[np.isin(order, columns) | (np.arange(len(order)) < COMMON_WORDS)]
        renumbered = np.zeros(len(words), np.int32)
        renumbered[kept] = np.arange(len(kept))
        cues = Cues(
            offsets_of(np.bincount(rows, minlength=len(vocabulary) + 1)),
            renumbered[columns],
            (np.rint(every_share * _SHARE_STEPS) / _SHARE_STEPS).astype(np.float32),
            together.values_at(keys).astype(np.int32),
            citations[kept].astype(np.int32),
        )
        return cls(vocabulary.headings, Lexicon(words.take(kept)), cues)

    def describe(
        self, tokens: Tokens, first: Array, rows: Ints, *, training: bool = False
    ) -> tuple[Floats, SparseRows]:
        """Entries × ``FIGURES``, and entries × the words around their mentions.

        Citation ``c`` has the entries from ``first[c]``. ``rows`` number their ``descriptors``.
        """
        words = form_numbers(self.words, tokens.words.entries, True)[tokens.ids]
        rows = np.where(rows == UNKNOWN, len(self.descriptors), rows).astype(np.int32)
        text = words, tokens.offsets, tokens.title_lengths
        figures, offsets, columns = describe_mentions(*text, first, rows, self.cues, int(training))
        sizes = np.diff(offsets)
        values = np.repeat((np.maximum(sizes, 10) ** -0.5).astype(np.float32), sizes)
        return figures, SparseRows(offsets, columns, values, CONTEXT_WIDTH)

    def save(self, folder: Path) -> None:
        save_arrays(folder, **self.cues._asdict())
        self.descriptors.save(folder / "descriptors.txt")
        self.words.save(folder / "words.txt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        descriptors, words = (Lexicon.load(folder / f"{n}.txt") for n in ("descriptors", "words"))
        cues = Cues(*(load_array(folder, name) for name in Cues._fields))
        rows = SparseRows(cues.offsets, cues.words, cues.shares, len(words))
        require(
            rows.is_valid()
            and rows.height == len(descriptors) + 1
            and (cues.together.shape, cues.citations.shape) == (cues.words.shape, (len(words),)),
            "its cue words are out of range",
        )
        return cls(descriptors, words, cues)


def _presence(tokens: Tokens, numbers: Ints, width: int) -> SparseRows:
    """Texts × stems ones, where ``numbers`` gives the stem of each of the tokens' words."""
    ones = np.ones(len(tokens.ids), np.float32)
    counts = SparseRows(tokens.offsets, numbers[tokens.ids], ones, width).to_scipy()
    present = SparseRows.from_scipy(counts.tocsc())
    return present._replace(values=ones[: len(present.values)])


def _name_shares(in_terms: SparseRows, term_owners: Ints) -> tuple[Array, Array]:
    """Places in descriptors × stems, and the stem's share of a term. Rarer stems weigh more."""
    terms = in_terms.entry_rows
    keys = term_owners[terms].astype(np.int64) * in_terms.width + in_terms.columns
    users = np.bincount(distinct(keys) % in_terms.width)
    weights = np.log1p((term_owners.max() + 1) / users[in_terms.columns])
    shares = weights / np.bincount(terms, weights)[terms]
    return keys[shares >= _LEAST_SHARE], shares[shares >= _LEAST_SHARE]


def _learned(together: SparseRows, citations: Array, gold: SparseRows) -> Array:
    """The places in descriptors × stems of each descriptor's most predictive stems, by their F."""
    common = together.where(together.values >= _LEAST_TOGETHER)
    uses, seen = gold.column_counts()[common.entry_rows], citations[common.columns]
    least = np.maximum(_LEAST_PRECISION, _LEAST_LIFT * uses / gold.height)
    scored = common._replace(values=(common.values / (uses + seen)).astype(np.float32))
    scored = scored.where(common.values >= least * seen)
    return scored.entry_keys[scored.ranks() < _MOST_LEARNED]
