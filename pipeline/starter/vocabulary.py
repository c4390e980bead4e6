"""The starter's vocabulary: one year's terms and trees, a later year's names, and concepts."""

from collections.abc import Iterable
from pathlib import Path

from tasks.io.streams import open_contents
from tasks.mesh.concepts import Concept
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.model.upgrade import NOT_TOPICAL
from tasks.text.tokens import words_of

_MOST_CONCEPT_WORDS = 4


def with_newer_names(older: Vocabulary, topics: Vocabulary) -> Vocabulary:
    """Renames, adds and withdraws topical descriptors. A former name becomes an entry term."""
    names, descriptors = dict(zip(topics.headings.entries, topics.names, strict=True)), []
    for one in older.descriptors():
        if name := names.pop(one.ui, None):
            terms = [term for term in (one.name, *one.terms) if term != name]
            descriptors.append(one._replace(name=name, terms=terms))
        elif all(tree.startswith(NOT_TOPICAL) for tree in one.trees):
            descriptors.append(one)
    added = (Descriptor(ui, name) for ui, name in names.items())
    return Vocabulary.of([*descriptors, *added], topics.year)


def with_allowable(vocabulary: Vocabulary, table: Path) -> Vocabulary:
    """Each line of ``table`` has a descriptor's id, a tab, and qualifiers' ids parted by ``|``."""
    allowed: dict[str, list[str]] = {}
    for content in open_contents(table):
        with content.text() as lines:
            allowed |= {ui: ids for ui, *ids in (line.replace("|", " ").split() for line in lines)}
    rows = vocabulary.descriptors()
    changed = (one._replace(allowable=allowed.get(one.ui, one.allowable)) for one in rows)
    return Vocabulary.of(changed, vocabulary.year)


def write_short_concepts(concepts: Iterable[Concept], path: Path) -> None:
    """A table without the long synonyms, or the concepts that have no short name."""

    def short(names: Iterable[str]) -> list[str]:
        return [name for name in names if len(words_of(name)) <= _MOST_CONCEPT_WORDS]

    with path.open("w", encoding="utf-8") as table:
        for one in concepts:
            if (synonyms := short(one.synonyms)) or short([one.name]):
                cells = one.ui, one.name, "|".join(synonyms), ",".join(one.descriptors)
                print(*cells, sep="\t", file=table)
