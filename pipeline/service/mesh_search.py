"""Finds a model's descriptors and supplementary concepts by name, entry term, id or tree number."""

import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from threading import Lock
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from pipeline.service.places import parts_of, places_of
from pipeline.service.schemas import Descriptor, Parts, Place
from tasks.base.arrays import Array
from tasks.mesh.ids import concept_id
from tasks.model.model import Model
from tasks.record.concept_index import ConceptIndex
from tasks.text.tokens import tokenise_texts

# MeSH spells Greek letters out.
_GREEK = {
    code: f" {unicodedata.name(chr(code)).split()[-1].replace('LAMDA', 'LAMBDA')} "
    for code in range(ord("α"), ord("ω") + 1)
}


class Match(Descriptor):
    """A descriptor or a supplementary concept."""

    term: str | None = Field(default=None, description="The entry term that matched.")
    parts: Parts
    places: list[Place] = Field(default=[], description="In the tree; a concept has none.")
    qualifiers: list[Descriptor] = Field(default=[], description="The subheadings it may take.")
    qualifiers_known: bool = Field(
        default=False, description="False if the vocabulary does not say, so that all are listed."
    )


class _Spellings(NamedTuple):
    """Every name and entry term: the descriptors' names, their terms, then the concepts' names."""

    ids: pa.Array
    texts: pa.Array
    keys: pa.Array
    first_concept: int


class MeshSearch:
    """Its index is built on the first search for words."""

    def __init__(self, model: Model) -> None:
        self._model, self._vocabulary = model, model.vocabulary
        self._building = Lock()

    def find(self, text: str, limit: int) -> list[Match]:
        """Best first. Each word of ``text`` must begin a word of the name or entry term."""
        if ui := self._vocabulary.find_id(text):
            return [self._match(ui, None)]
        if (column := self._vocabulary.tree_columns.get(text.strip().upper())) is not None:
            return [self._match(self._vocabulary.headings.entries[column], None)]
        found: dict[str, str] = {}
        for ui, spelling in self._ranked(text):
            found.setdefault(ui, spelling)
            if len(found) == limit:
                break
        return [self._match(ui, spelling) for ui, spelling in found.items()]

    def _ranked(self, text: str) -> Iterator[tuple[str, str]]:
        """Ids, each with the spelling that matched."""
        with self._building:
            ids, texts, keys, first_concept = self._spellings
        phrase = _keys(pa.array([text.lower().translate(_GREEK)]))[0].as_py()
        if ui := concept_id(text.strip()):
            rows, ahead = np.flatnonzero(pc.equal(ids, ui)), 0
        elif words := sorted(set(phrase.split()), key=len, reverse=True):
            rows = np.flatnonzero(pc.match_substring(keys, f" {words[0]}"))
            for word in words[1:]:
                rows = rows[_having(keys.take(rows), f" {word}")]
            found = keys.take(rows)
            is_exact = np.asarray(pc.equal(found, phrase))
            # The last of these decides first.
            preferences = (
                np.asarray(pc.binary_length(found)),
                rows >= len(self._vocabulary),
                ~np.asarray(pc.starts_with(found, phrase.rstrip())),
                ~np.all([_having(found, f" {word} ") for word in words], axis=0),
                rows >= first_concept,
                ~is_exact,
            )
            ahead = int((is_exact | (rows < first_concept)).sum())
            rows = rows[np.lexsort(preferences)]
        else:
            return iter(())
        listed = ((ids[row].as_py(), texts[row].as_py()) for row in rows)
        return chain(islice(listed, ahead), self._by_synonym(text), listed)

    def _by_synonym(self, text: str) -> Iterator[tuple[str, str]]:
        """A model holds its concepts' synonyms as hashes, so only a whole one is found."""
        if index := self._concepts:
            tokens = tokenise_texts([text], [""])
            found = index.find(tokens)
            whole = index.concepts_of(found.names[found.lengths == len(tokens.ids)])
            labels = index.labels_of(whole)
            yield from zip(labels["ui"].to_pylist(), labels["name"].to_pylist(), strict=True)

    def _match(self, ui: str, spelling: str | None) -> Match:
        vocabulary = self._vocabulary
        if (column := vocabulary.headings.numbers.get(ui)) is None:
            return Match(ui=ui, name=spelling or ui, parts=["substances"])
        name, allowable = vocabulary.names[column], vocabulary.allowable.get(ui)
        qualifiers = [
            Descriptor(ui=qualifier, name=qualifier_name)
            for qualifier, qualifier_name in vocabulary.qualifier_names.items()
            if (allowable is None or qualifier in allowable)
            and f"{ui}/{qualifier}" not in vocabulary.combinations
        ]
        return Match(
            ui=ui,
            name=name,
            term=None if spelling == name else spelling,
            parts=parts_of(self._model, column),
            places=places_of(vocabulary, column),
            qualifiers=qualifiers,
            qualifiers_known=allowable is not None,
        )

    @property
    def _concepts(self) -> ConceptIndex | None:
        record = self._model.record
        return record.trained.concepts.index if record and record.trained.concepts else None

    @cached_property
    def _spellings(self) -> _Spellings:
        table = self._vocabulary.table
        ids, names, terms = (table[name].combine_chunks() for name in ("ui", "name", "terms"))
        concepts = self._concepts.named() if self._concepts else table.slice(0, 0)
        concept_ids, concept_names = (concepts[name].combine_chunks() for name in ("ui", "name"))
        texts = pa.concat_arrays([names, terms.flatten(), concept_names])
        owners = pa.concat_arrays([ids, ids.take(terms.value_parent_indices()), concept_ids])
        return _Spellings(owners, texts, _keys(texts), len(texts) - len(concepts))


def _keys(texts: pa.Array) -> pa.Array:
    """In lower case, without accents or punctuation, and with a blank on each side of each word."""
    plain = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"\pM|['’]", "")
    words = pc.replace_substring_regex(pc.utf8_lower(plain), r"[^\pL\pN]+", " ")
    return pc.binary_join_element_wise("", pc.utf8_trim(words, " "), "", " ")


def _having(keys: pa.Array, part: str) -> Array:
    return np.asarray(pc.match_substring(keys, part))
