"""Moves a saved model to another vocabulary."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tasks.base.errors import InputError
from tasks.corpus.names import HeadingResolver
from tasks.mesh.change import VocabularyChange
from tasks.mesh.reading import read_vocabulary
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.model.derive import check_output, derive
from tasks.model.learning.citations import taught_citations, taught_table, with_successors
from tasks.model.model import Model

_SEXES = {"D005260", "D008297"}
"""Female and Male, which every whole MeSH has, and a list of its topical descriptors lacks."""
NOT_TOPICAL = ("V", "Z")
_DETAILS = ("terms", "trees", "allowable", "combinations")


def upgrade(model: Model, file: str | os.PathLike[str], output: str | os.PathLike[str]) -> Model:
    """The last step of its history says what changed."""
    folder, given = check_output(model, output), read_vocabulary(Path(file).expanduser())
    shared = len(model.headings.numbers.keys() & given.headings.entries)
    if 2 * shared < len(model.headings):
        raise InputError(
            f"{file} has only {shared:,} of the model's {len(model.headings):,} headings; give a "
            "whole year of the same vocabulary."
        )
    vocabulary, step = compare(model.vocabulary, given)
    successors = {one["ui"]: one["successor"] for one in step["withdrawn"]}
    taught = taught_table(with_successors(one, successors) for one in taught_citations(model))
    change = VocabularyChange(model.headings, vocabulary, successors)
    return derive(model, folder, step, change=change, taught=taught)


def compare(former: Vocabulary, given: Vocabulary) -> tuple[Vocabulary, dict[str, Any]]:
    """The ``given`` vocabulary, with what its file leaves out, and how it differs."""
    old, new = _descriptors(former), _descriptors(given)
    lacking = [name for name in _DETAILS if not any(getattr(one, name) for one in new.values())]
    kept = _left_out_of(new, old)
    names = {one.name.casefold() for one in new.values()}
    for ui in old.keys() & new.keys():
        new[ui] = _completed(new[ui], old[ui], lacking, names)
    new |= kept
    qualifiers = former.qualifier_names | given.qualifier_names
    vocabulary = Vocabulary.of(new.values(), given.year, qualifiers)
    resolver = HeadingResolver(lambda: vocabulary)
    successors = {ui: _successor(one, resolver) for ui, one in old.items() if ui not in new}
    return vocabulary, {
        "step": "upgrade",
        "from_year": former.year,
        "to_year": given.year,
        "renamed": [
            {"ui": ui, "name": new[ui].name, "was": one.name}
            for ui, one in old.items()
            if ui in new and new[ui].name != one.name
        ],
        "withdrawn": [
            {"ui": ui, "name": old[ui].name, "successor": own} for ui, own in successors.items()
        ],
        "added": [ui for ui in vocabulary.headings.entries if ui not in old],
        "kept": list(kept),
        "inherited": [name for name in lacking if any(getattr(one, name) for one in old.values())],
    }


def _descriptors(vocabulary: Vocabulary) -> dict[str, Descriptor]:
    return {one.ui: one for one in vocabulary.descriptors()}


def _left_out_of(new: dict[str, Descriptor], old: dict[str, Descriptor]) -> dict[str, Descriptor]:
    """What a list of only the topical descriptors lacks, though NLM has not withdrawn it."""
    if _SEXES & new.keys() or not _SEXES & old.keys():
        return {}
    return {
        ui: one
        for ui, one in old.items()
        if ui not in new and all(tree.startswith(NOT_TOPICAL) for tree in one.trees)
    }


def _completed(
    new: Descriptor, old: Descriptor, lacking: Sequence[str], names: set[str]
) -> Descriptor:
    """With the details that the new file has for no heading, and its former name as a term.

    An old term is left behind if it is now one of the ``names``.
    """
    if not lacking and new.name == old.name:
        return new
    former = [old.name] * (old.name != old.ui) + list(old.terms if "terms" in lacking else ())
    terms = dict.fromkeys([*new.terms, *(one for one in former if one.casefold() not in names)])
    return new._replace(**{name: getattr(old, name) for name in lacking})._replace(
        terms=list(terms)
    )


def _successor(withdrawn: Descriptor, resolver: HeadingResolver) -> str | None:
    """The descriptor that now has its name as a name or term, or else the only one with a term."""
    if ui := resolver.named(withdrawn.name):
        return ui
    found = set(filter(None, map(resolver.named, withdrawn.terms)))
    return found.pop() if len(found) == 1 else None
