"""A citation from RIS tags, into which the other formats of reference managers are translated."""

import re
from collections.abc import Iterable, Iterator

from tasks.base.citation import Citation
from tasks.corpus.entries import Record, RisTags, Unreadable, bare_doi, first_year, one_line
from tasks.corpus.formats.authors import surname_first

Field = tuple[str, str]

# Each RIS type, with what BibTeX, EndNote, RefWorks, Zotero and the databases call it.
_TYPE_NAMES = {
    "JOUR": "j",
    "BOOK": "b booklet bookwhole editedbook monograph electronicbook proceedings collection",
    "CHAP": "inbook incollection booksection bookchapter chapter electronicbooksection",
    "CONF": "c conference conferenceproceedings conferenceproceeding",
    "CPAPER": "inproceedings conferencepaper proceedingspaper paperconference proceedingsarticle",
    "THES": "thesis phdthesis mastersthesis dissertation dissertationthesis",
    "RPRT": "report techreport",
    "PAT": "p patent",
    "ELEC": "online electronic webpage",
    "UNPB": "unpublished unpublishedwork preprint postedcontent",
    "DATA": "dataset",
    "COMP": "software computerprogram",
    "NEWS": "newspaperarticle",
    "MGZN": "magazinearticle",
    "GEN": "misc generic manual",
}
_TYPES = {
    name: kind for kind, names in _TYPE_NAMES.items() for name in (kind.lower(), *names.split())
}

# Embase's and ProQuest's own numbers have nine digits or more.
_PMID = r"([1-9]\d{0,7})(?!\w|\.\d)"
_BARE_PMID = re.compile(rf"{_PMID}(?: \[.*)?")
_NAMED_PMID = re.compile(
    r"(?:\bPMID|\bPUBMED|\bMEDLINE(?=:)|pubmed\.ncbi\.nlm\.nih\.gov|europepmc\.org/\w+/MED)"
    rf"(?:[:/ ]+|/\?term=){_PMID}|\b{_PMID} ?\[PMID]"
    # Ovid's and EBSCO's links name the database, and in MEDLINE the accession number is the PMID.
    rf"|[?&](?:D=(?:med|mes[xz]|prem|pmnm|ppez)\w*|db=(?:cmedm|mdc|mnh))&(?:\w+=\w*&)*AN={_PMID}"
    rf"|\bdb=pubmed&\S{{0,80}}?list_uids={_PMID}",
    re.IGNORECASE,
)
# Further into a note, a PMID is that of a comment or a cited paper. CINAHL's own has "NLM".
_NOTED_PMID = re.compile(rf"(?:^(?:<p>)?PMID:? *|\bPMID: NLM){_PMID}", re.MULTILINE)
_MEDLINE = re.compile(r"pubmed(?! central)|medline|\bnlm\b|\b(?:cmedm|mdc|mnh)\b")
_NAMED_DOI = re.compile(r"doi\.org/|^doi:|^10\.", re.IGNORECASE)


class Values:
    """A record's values by tag."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self.raw: dict[str, list[str]] = {}
        for tag, value in fields:
            self.raw.setdefault(tag, []).append(value)

    def all(self, *tags: str) -> list[str]:
        """Those that are not empty, each on one line."""
        return [line for tag in tags for one in self.raw.get(tag, ()) if (line := one_line(one))]

    def first(self, *tags: str) -> str:
        for tag in tags:
            for one in self.raw.get(tag, ()):
                if line := one_line(one):
                    return line
        return ""


def ris_type(name: str) -> str | None:
    """RIS's code for a kind of publication, by any format's name for it."""
    return _TYPES.get(re.sub(r"[^a-z]", "", name.lower()))


def citation_of(fields: RisTags) -> Citation:
    values = Values(fields)
    return Citation(
        title=values.first("TI", "T1", "CT", "BT", "TT", "ST"),
        abstract=" ".join(values.all("AB")) or values.first("N2"),
        id=_pmid(values),
        journal=values.first("JF", "T2", "JO", "JA", "J2", "J1") or None,
        year=next(filter(None, map(first_year, values.all("PY", "Y1", "DA"))), None),
        doi=_doi(values),
        fields=fields,
    )


def translated_record(fields: Iterable[Field], place: str) -> Record | Unreadable:
    """From another format's fields under RIS tags. ``TY`` may be a name, and ``PM`` is a PMID."""
    kind, tags = None, RisTags()
    for tag, value in fields:
        if tag == "TY":
            kind = kind or ris_type(value)
        elif value := value.strip():
            tags += _as_ris(tag, value)
    tags.insert(0, ("TY", kind or "JOUR"))
    citation = citation_of(tags)
    if citation.title or citation.abstract or citation.id:
        return Record(citation)
    return Unreadable(place, "it has no PMID, title or abstract")


def nlm_tags(citation: Citation, book: str, others: Iterable[Field], mesh: list[str]) -> RisTags:
    """A PubMed record in RIS. Its headings become a note: as keywords they would pass for ours."""
    is_chapter = bool(book) and book != citation.title
    tags = [
        ("TY", "CHAP" if is_chapter else "BOOK" if book else "JOUR"),
        ("ID", citation.id),
        ("TI", citation.title),
        ("AB", citation.abstract),
        ("T2", book if is_chapter else citation.journal),
        ("PY", str(citation.year or "")),
        ("AN", citation.pmid and f"PMID:{citation.pmid}"),
        ("DO", citation.doi),
        *others,
        ("N1", f"NLM's MeSH headings: {'; '.join(mesh)}" if mesh else ""),
    ]
    return RisTags((tag, value) for tag, value in tags if value)


def named_pmid(text: str) -> str | None:
    """A PMID that a label or a link shows to be one."""
    # Most links have none of these words, and the full search is slow.
    text = text[:2000].lower()
    found = _NAMED_PMID.search(text) if "pmid" in text or "med" in text or "an=" in text else None
    return next(filter(None, found.groups())) if found else None


def _as_ris(tag: str, value: str) -> list[Field]:
    if tag == "PM":
        found = re.match(rf"(?i)(?:PMID|PUBMED)?[: ]*{_PMID}", value)
        return [("AN", f"PMID:{found[1]}")] if found else []
    if tag == "KW":
        return [(tag, word) for word in map(str.strip, re.split(r"[;\n]", value)) if word]
    if tag == "DO":
        return [(tag, bare_doi(value) or value)]
    if tag == "N1":
        return [(tag, value)]
    line = one_line(value)
    if tag in ("AU", "A2"):
        # A closing comma marks an organisation, for EndNote.
        return [(tag, line[:-1] if line.endswith(",") else surname_first(line))]
    return [(tag, line)]


def _doi(values: Values) -> str | None:
    if doi := bare_doi(values.first("DO", "DI")):
        return doi
    others = values.all("L3", "M3", "UR", "L2", "N1")
    return next((bare_doi(one) for one in others if _NAMED_DOI.search(one[:40])), None)


def _pmid(values: Values) -> str | None:
    return next(
        (found[1] for found in map(_BARE_PMID.fullmatch, _candidates(values)) if found), None
    )


def _candidates(values: Values) -> Iterator[str]:
    """Most trusted first. ``AN`` and ``ID`` are a database's own numbers, as a rule."""
    yield from values.all("PM")
    for text in values.all("AN", "C3", "U1", "U2", "UR", "L2", "LK", "ID"):
        yield named_pmid(text) or ""
    database = " ".join(values.all("DB", "DP")).lower()
    source = f"{database} {values.first('UR', 'L2')}".lower()
    if "embase" in source:
        yield from values.all("C5")
    elif "scopus" in source:
        yield from values.all("C2")
    elif _MEDLINE.search(database) and ("proquest" in source or ";" in values.first("AN")):
        # ProQuest's own number comes first.
        yield values.first("AN").partition(";")[2].strip()
    elif _MEDLINE.search(database):
        yield from values.all("AN")
        # Ovid writes a year so. A reference manager does not, and puts its own number in ID.
        if "ovid" in database and re.fullmatch(r"\d{4}//", values.first("Y1")):
            yield from values.all("ID")
    for note in (*values.raw.get("N1", ()), *values.raw.get("M2", ())):
        yield from _NOTED_PMID.findall(note)
