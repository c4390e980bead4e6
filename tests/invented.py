"""A small invented corpus in which headings can be learned from the words."""

import json
import random
from collections import namedtuple

import pyarrow.parquet as pq

from tasks.base.citation import OPTIONAL_LISTS, Citation, citation_table
from tasks.mesh.vocabulary import Descriptor, Vocabulary

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
_WORDS = random.Random(0).sample([a + b + "x" for a in _SYLLABLES for b in _SYLLABLES], 900)
FILLER = _WORDS[:300]
TOPICS = 40


def _descriptor(number):
    first, second, synonym = _WORDS[300 + 3 * number : 303 + 3 * number]
    name = f"{first.title()} {second.title()}" if number % 2 else first.title()
    parent = f"C{number % 8 + 1:02d}"
    tree = parent if number < 8 else f"{parent}.{100 + number}"
    return Descriptor(f"D{900000 + number}", name, [synonym.title()], [tree])


DESCRIPTORS = [_descriptor(number) for number in range(TOPICS)]
CUES = [_WORDS[500 + 5 * number : 505 + 5 * number] for number in range(TOPICS)]

Concept = namedtuple("Concept", "ui name synonym topic")
HUMANS = Descriptor("D006801", "Humans", [], ["B01"])
TYPES = [
    Descriptor("D016428", "Journal Article", [], ["V01"]),
    Descriptor("D016449", "Randomized Controlled Trial", [], ["V02"]),
    Descriptor("D016454", "Review", [], ["V03"]),
]
QUALIFIERS = ["Q000175", "Q000188", "Q000235", "Q000378"]
CHEMICALS = range(2, TOPICS, 8)
"""The topics that are substances too."""
CONCEPTS = [Concept(f"C{900000 + n}", *_WORDS[800 + 2 * n : 802 + 2 * n], n) for n in range(2)]
_CUED = [*QUALIFIERS, HUMANS.ui, *(kind.ui for kind in TYPES[1:])]
LABEL_CUES = dict(zip(_CUED, _WORDS[850:], strict=False))


def allowable(topic):
    return QUALIFIERS[topic % 2 :: 2]


def descriptors(whole=False):
    return [HUMANS, *TYPES, *DESCRIPTORS] if whole else DESCRIPTORS


def vocabulary(whole=False):
    return Vocabulary.of(descriptors(whole), 2024)


def citations(count, seed=0, first_id=1000, whole=False):
    """Early topics are the common ones. A topic shows as cue words, and often by its name.

    ``whole`` ones have the rest of a record too, and need the ``whole`` vocabulary.
    """
    draw = random.Random(seed)
    weights = [1 / (rank + 2) for rank in range(TOPICS)]
    made = []
    for row in range(count):
        topics = sorted(set(draw.choices(range(TOPICS), weights, k=draw.randint(2, 6))))
        phrases = draw.choices([*FILLER, "the", "of", "and"], k=draw.randint(15, 35))
        for topic in topics:
            phrases += draw.choices(CUES[topic], k=draw.randint(0, 4))
            if draw.random() < 0.5:
                phrases.append(DESCRIPTORS[topic].name.lower())
        phrases.append(draw.choice(draw.choice(CUES)))
        draw.shuffle(phrases)
        made.append(
            Citation(
                id=str(first_id + row),
                title=" ".join(phrases[:5]).capitalize() + ".",
                abstract=" ".join(phrases[5:]).capitalize() + ".",
                journal=f"Journal of {FILLER[topics[-1] % 5].title()}",
                year=2000 + 20 * row // count,
                mesh=[DESCRIPTORS[topic].ui for topic in topics],
            )
        )
    if whole:
        for one in made:
            _add_record(one, draw)
    return made


def _add_record(one, draw):
    """Stars go to the title's topics. Every other label has a word of its own in the abstract."""
    topics = [int(ui[1:]) - 900000 for ui in one.mesh]
    starred = draw.sample(topics, min(len(topics), draw.randint(1, 2)))
    one.title = " and ".join(DESCRIPTORS[topic].name for topic in starred) + f": {one.title}"
    one.subheadings, one.major, words = [], [], []
    for topic in topics:
        ui = label = DESCRIPTORS[topic].ui
        if draw.random() < 0.6:
            qualifier = draw.choice(allowable(topic))
            label = f"{ui}/{qualifier}"
            one.subheadings.append(label)
            words.append(f"{DESCRIPTORS[topic].name.lower()} {LABEL_CUES[qualifier]}")
        if topic in starred:
            one.major.append(label)
    types = [kind.ui for kind in TYPES[1:] if draw.random() < 0.25]
    one.publication_types = [TYPES[0].ui, *types]
    words += [LABEL_CUES[ui] for ui in types]
    one.substances = [DESCRIPTORS[topic].ui for topic in topics if topic in CHEMICALS]
    for concept in CONCEPTS:
        if concept.topic in topics and draw.random() < 0.5:
            one.substances.append(concept.ui)
            words.append(draw.choice([concept.name, concept.synonym]))
    if draw.random() < 0.5:
        one.mesh = [HUMANS.ui, *one.mesh]
        words.append(LABEL_CUES[HUMANS.ui])
    one.abstract += "".join(f" {phrase.capitalize()}." for phrase in words)
    one.keywords = [CUES[topic][0] for topic in starred]


def write_splits(folder, train=600, validation=150, test=150, whole=False):
    """The folder that the split stage would publish."""
    folder.mkdir(parents=True)
    table = citation_table(citations(train + validation + test, whole=whole))
    bounds = {
        "train": (0, train),
        "validation": (train, validation),
        "test": (train + validation, test),
        "unlabelled": (0, 0),
    }
    for split, (start, size) in bounds.items():
        pq.write_table(table.slice(start, size), folder / f"{split}.parquet")
    vocabulary(whole).save(folder / "vocabulary.parquet")


def write_jsonl(path, made):
    keys = ("id", "title", "abstract", "journal", "year", "mesh")
    keys += OPTIONAL_LISTS if any(one.subheadings is not None for one in made) else ()
    lines = (json.dumps({key: getattr(one, key) for key in keys}) + "\n" for one in made)
    path.write_text("".join(lines))
    return path


def write_vocabulary_tsv(path, whole=False):
    rows = (
        f"{d.ui}\t{d.name}\t{'|'.join(d.terms)}\t{'|'.join(d.trees)}\t\n"
        for d in descriptors(whole)
    )
    path.write_text("".join(rows))
    return path


def write_concepts_tsv(path):
    rows = (f"{c.ui}\t{c.name}\t{c.synonym}\t{DESCRIPTORS[c.topic].ui}\n" for c in CONCEPTS)
    path.write_text("".join(rows))
    return path
