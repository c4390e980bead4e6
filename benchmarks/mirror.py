"""A folder laid out as NLM's, with the end of a synthetic baseline, its updates and its MeSH.

The files have the size and the mix of records of the sample's two real ones. Like the rest of
``synthetic``, they are good only for measuring time, memory and disk.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
from isal import igzip

from benchmarks.synthetic import Mixer
from tasks.base.arrays import Array
from tasks.corpus.listing import md5_of
from tasks.corpus.sample import CONCEPTS
from tasks.mesh.concepts import read_concepts
from tasks.mesh.labels import JOURNAL_ARTICLE, QUALIFIER_NAMES
from tasks.text.dataset import Dataset

YEAR, LAST_BASELINE = 2026, 1334
# pubmed20n0014 has 30,000 records, 49% with headings and an abstract.
_BASELINE_SIZE, _INDEXED_PERCENT = 30_000, 49
# pubmed21n1298's records. It also has 20 deletions, and 12% of it has no abstract.
_NEW, _REVISED, _INDEXED, _OLD, _DELETED, _TITLE_ONLY = 5_200, 15_253, 300, 35, 20, 0.12
_AUTHORS, _REFERENCES = 6, 11
_RECORD = (
    '<PubmedArticle><MedlineCitation IndexingMethod="Automated"><PMID Version="1">{}</PMID>'
    "<Article><Journal><JournalIssue><PubDate><Year>{}</Year></PubDate></JournalIssue>"
    "<Title>{}</Title></Journal><ArticleTitle>{}</ArticleTitle><Abstract><AbstractText>{}"
    "</AbstractText></Abstract><AuthorList>{}</AuthorList><PublicationTypeList>{}"
    "</PublicationTypeList></Article>{}</MedlineCitation><PubmedData><ReferenceList>{}"
    "</ReferenceList></PubmedData></PubmedArticle>\n"
)
_INDEXING = "<ChemicalList>{}</ChemicalList><MeshHeadingList>{}</MeshHeadingList>"
_QUALIFIER = '<QualifierName UI="{}" MajorTopicYN="{}"/>'
_AUTHOR = (
    '<Author ValidYN="Y"><LastName>{:.8}</LastName><ForeName>A</ForeName><AffiliationInfo>'
    "<Affiliation>{}</Affiliation></AffiliationInfo></Author>"
)
_REFERENCE = (
    "<Reference><Citation>{}</Citation><ArticleIdList>"
    '<ArticleId IdType="pubmed">{}</ArticleId></ArticleIdList></Reference>'
)


def _each(template: str, values: Iterable[str]) -> str:
    return "".join(map(template.format, values))


def _write(path: Path, root: str, records: Iterable[str]) -> None:
    """The ``.md5`` comes last, so a file that has one is whole, and is kept."""
    if not (beside := path.with_name(f"{path.name}.md5")).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(igzip.compress(f"<{root}>\n{''.join(records)}</{root}>\n".encode(), 1))
        beside.write_text(f"MD5({path.name})= {md5_of(path)}\n")


class Records:
    """Mixed citations, with the stars, subheadings, types and substances of their real sources."""

    def __init__(self, real: Dataset) -> None:
        self.mixer, self.ids = Mixer(real), real.headings.entries
        self.names = [escape(name) for name in real.vocabulary.names]
        parts = "mesh", "subheadings", "major", "publication_types", "substances"
        self.real = real.citations("train", *parts).to_pylist()
        # For each descriptor and real citation that has it: its star, and its qualifiers' XML.
        self.uses: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)
        for row, one in enumerate(self.real):
            star = defaultdict(lambda: "N", dict.fromkeys(one["major"] or (), "Y"))
            for ui in one["mesh"] if one["subheadings"] is not None else ():
                pairs = [pair for pair in one["subheadings"] if pair.startswith(f"{ui}/")]
                self.uses[ui][row] = (
                    star[ui],
                    "".join(_QUALIFIER.format(pair[len(ui) + 1 :], star[pair]) for pair in pairs),
                )

    def _heading(self, source: int, real: int, column: int) -> str:
        uses = self.uses[self.ids[real]]
        star, qualifiers = uses.get(source) or next(iter(uses.values()), ("N", ""))
        return (
            f'<MeshHeading><DescriptorName UI="{self.ids[column]}" MajorTopicYN="{star}">'
            f"{self.names[column]}</DescriptorName>{qualifiers}</MeshHeading>"
        )

    def of(self, seed: int, pmids: Array, years: Array, indexed: Array) -> Iterator[str]:
        draw = np.random.default_rng(seed)
        mixed = self.mixer.mix(draw, len(pmids))
        title_only = ~indexed & (draw.random(len(pmids)) < _TITLE_ONLY)
        others = draw.integers(len(pmids), size=(len(pmids), _AUTHORS + _REFERENCES)).tolist()
        for row, source in enumerate(mixed.sources.tolist()):
            real, indexing = self.real[source], ""
            if indexed[row]:
                own = slice(*mixed.offsets[row : row + 2])
                columns = dict(zip(mixed.headings[own], mixed.real_headings[own], strict=True))
                headings = "".join(self._heading(source, was, now) for now, was in columns.items())
                named = _each(
                    '<Chemical><NameOfSubstance UI="{}"/></Chemical>', real["substances"] or ()
                )
                indexing = _INDEXING.format(named, headings)
            filler = [mixed.texts[2 * other] for other in others[row]]
            yield _RECORD.format(
                pmids[row],
                years[row],
                self.mixer.journals[source],
                mixed.texts[2 * row],
                "" if title_only[row] else mixed.texts[2 * row + 1],
                "".join(map(_AUTHOR.format, filler, filler[:_AUTHORS])),
                _each('<PublicationType UI="{}"/>', real["publication_types"] or [JOURNAL_ARTICLE]),
                indexing,
                "".join(map(_REFERENCE.format, filler[_AUTHORS:], others[row])),
            )

    def baseline(self, number: int) -> Iterator[str]:
        pmids = np.arange(_BASELINE_SIZE) + (number - 1) * _BASELINE_SIZE
        return self.of(number, pmids, np.full(len(pmids), YEAR - 1), pmids % 100 < _INDEXED_PERCENT)

    def update(self, number: int) -> Iterator[str]:
        draw, end = np.random.default_rng(number), LAST_BASELINE * _BASELINE_SIZE
        new = end + (number - LAST_BASELINE - 1) * _NEW + np.arange(_NEW)
        earlier = new[0] - 1 - draw.permutation(1_000_000)
        # A revision never takes a record's headings away.
        pending = earlier[earlier % 100 >= _INDEXED_PERCENT][:_REVISED]
        newly = earlier[earlier % 100 < _INDEXED_PERCENT][:_INDEXED]
        pmids = np.concatenate([draw.integers(1, end // 2, _OLD), newly, pending, new])
        years = np.select([pmids < end // 2, pmids < end], [YEAR - 25, YEAR - 1], YEAR)
        yield from self.of(number, pmids, years, np.arange(len(pmids)) < _OLD + _INDEXED)
        yield f"<DeleteCitation>{_each('<PMID>{}</PMID>', earlier[-_DELETED:])}</DeleteCitation>"


def _terms(terms: Iterable[str]) -> str:
    listed = _each("<Term><String>{}</String></Term>", map(escape, terms))
    return f"<ConceptList><Concept><TermList>{listed}</TermList></Concept></ConceptList>"


def _descriptors(real: Dataset) -> Iterator[str]:
    allowable = "".join(
        f"<AllowableQualifier><QualifierReferredTo><QualifierUI>{ui}</QualifierUI><QualifierName>"
        f"<String>{escape(name)}</String></QualifierName></QualifierReferredTo></AllowableQualifier>"
        for ui, name in QUALIFIER_NAMES.items()
    )
    for one in real.vocabulary.table.to_pylist():
        yield (
            f"<DescriptorRecord><DescriptorUI>{one['ui']}</DescriptorUI><DescriptorName><String>"
            f"{escape(one['name'])}</String></DescriptorName><AllowableQualifiersList>{allowable}"
            "</AllowableQualifiersList><TreeNumberList>"
            f"{_each('<TreeNumber>{}</TreeNumber>', one['trees'])}</TreeNumberList>"
            f"{_terms(one['terms'])}</DescriptorRecord>\n"
        )


def _concepts() -> Iterator[str]:
    mapped = (
        "<HeadingMappedTo><DescriptorReferredTo><DescriptorUI>{}</DescriptorUI>"
        "</DescriptorReferredTo></HeadingMappedTo>"
    )
    for one in read_concepts(CONCEPTS.path()):
        yield (
            f"<SupplementalRecord><SupplementalRecordUI>{one.ui}</SupplementalRecordUI>"
            f"<SupplementalRecordName><String>{escape(one.name)}</String></SupplementalRecordName>"
            f"<HeadingMappedToList>{_each(mapped, one.descriptors)}</HeadingMappedToList>"
            f"{_terms(one.synonyms)}</SupplementalRecord>\n"
        )


def write_mirror(real: Dataset, citations: int, updates: int, folder: Path) -> None:
    """With baseline files for ``citations`` indexed ones, and one more. Finished files are kept."""
    records = Records(real)
    files = math.ceil(citations / (_BASELINE_SIZE * _INDEXED_PERCENT / 100)) + 1
    for number in range(LAST_BASELINE - files + 1, LAST_BASELINE + updates + 1):
        kind, make = (
            ("updatefiles", records.update)
            if number > LAST_BASELINE
            else ("baseline", records.baseline)
        )
        path = folder / kind / f"pubmed{YEAR % 100}n{number:04d}.xml.gz"
        _write(path, "PubmedArticleSet", make(number))
    (folder / "updatefiles").mkdir(exist_ok=True)
    _write(folder / f"desc{YEAR}.gz", "DescriptorRecordSet", _descriptors(real))
    _write(folder / f"supp{YEAR}.gz", "SupplementalRecordSet", _concepts())
