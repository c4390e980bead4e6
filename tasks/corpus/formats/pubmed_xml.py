"""PubMed XML: baseline and update files, E-utilities' answers and the older MEDLINE sets."""

from collections.abc import Iterator
from functools import lru_cache

from pygixml import XMLNode

from tasks.base.citation import Citation
from tasks.corpus.entries import (
    Deletion,
    Entry,
    ReadOptions,
    Record,
    RisTags,
    Unreadable,
    bare_doi,
    first_year,
    indexing_method,
    one_line,
)
from tasks.corpus.formats.authors import surname_first
from tasks.corpus.formats.pubmed_indexing import read_indexing
from tasks.corpus.formats.ris_tags import nlm_tags
from tasks.corpus.formats.xml_entries import line_at, xml_entries
from tasks.io.streams import Content
from tasks.io.xml_records import root_of, text_at

_WRAPPERS = {"PubmedArticle": "MedlineCitation", "PubmedBookArticle": "BookDocument"}
_DELETIONS = ("DeleteCitation", "DeleteDocument")
_DETAILS = {
    "J2": "Article/Journal/ISOAbbreviation | MedlineJournalInfo/MedlineTA",
    "VL": "Article/Journal/JournalIssue/Volume",
    "IS": "Article/Journal/JournalIssue/Issue",
    "SP": "Article/Pagination/MedlinePgn",
    "SN": "Article/Journal/ISSN | Book/Isbn",
    "PB": "Book/Publisher/PublisherName",
    "CY": "MedlineJournalInfo/Country | Book/Publisher/PublisherLocation",
    "C2": "../PubmedData/ArticleIdList/ArticleId[@IdType='pmc']",
}

_text = text_at(".")
_journal = text_at("Article/Journal/Title")
_doi = text_at("../PubmedData/ArticleIdList/ArticleId[@IdType='doi']")
_located_doi = text_at(
    "ELocationID[@EIdType='doi' and not(@ValidYN='N')] | ArticleIdList/ArticleId[@IdType='doi']"
)
_address = text_at("AffiliationInfo | Affiliation")
_names = [text_at(path) for path in ("LastName", "ForeName | Initials", "Suffix")]
_dates = [
    text_at(path)
    for path in ("Article/Journal/JournalIssue/PubDate", "Article/ArticleDate", "Book/PubDate")
]
_first_year = lru_cache(maxsize=1024)(first_year)
_titles = [text_at(path) for path in ("ArticleTitle", "VernacularTitle", "Book/BookTitle")]


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    def entries_of(node: XMLNode, place: str) -> list[Entry]:
        tag = node.name
        if tag in _WRAPPERS and (inner := node.child(_WRAPPERS[tag])):
            return [_record(inner, options)]
        if tag in _WRAPPERS.values():
            return [_record(node, options)]
        if tag in _DELETIONS:
            return [Deletion(pmid) for one in node.children() if (pmid := _text(one).strip())]
        return [Unreadable(place, f"<{tag}> holds no citation")]

    wrapped = root_of(content).startswith("Pubmed") or any(
        f"</{tag}>" in content.opening for tag in _WRAPPERS
    )
    tags = (*(_WRAPPERS if wrapped else _WRAPPERS.values()), *_DELETIONS)
    return xml_entries(content, tags, entries_of)


def _record(node: XMLNode, options: ReadOptions) -> Record:
    """From a ``MedlineCitation`` or a ``BookDocument``."""
    article = node.child("Article") or node
    title, year = "", None
    for title_of in _titles:
        if title := one_line(title_of(article)):
            break
    for date_of in _dates:
        if year := _year(date_of(node)):
            break
    abstract, pmid = _sections(article.child("Abstract")), node.child("PMID")
    citation = Citation(
        title,
        abstract or _other_abstract(node),
        (pmid.child_value() or "").strip() or None,
        one_line(_journal(node)) or None,
        year,
        (),
        indexing_method(node.attribute("IndexingMethod").value),
        bare_doi(doi) if (doi := _doi(node) or _located_doi(article)) else None,
    )
    names, has_ids = read_indexing(citation, node, options.parts)
    if options.details:
        citation.fields = _details(citation, node)
    version = pmid.attribute("Version").value or ""
    number = int(version) if version.isdecimal() and len(version) < 5 else 1
    return Record(citation, number, names, bool(citation.abstract) and not abstract, has_ids)


def _details(citation: Citation, node: XMLNode) -> RisTags:
    article = node.child("Article") or node
    authors = _items(article, "AuthorList")
    values = {
        "AU": map(_author, authors),
        "AD": map(one_line, dict.fromkeys(map(_address, authors))),
        **{tag: [line_at(node, path)] for tag, path in _DETAILS.items()},
        "LA": [line_at(one, ".") for one in article.children() if one.name == "Language"],
        "M3": ["; ".join(line_at(one, ".") for one in _items(article, "PublicationTypeList"))],
        "KW": [line_at(keyword, ".") for keyword in _items(node, "KeywordList")],
        "registry numbers": [
            *map(_registered, node.child("ChemicalList").children()),
            *(line_at(one, ".") for one in node.child("SupplMeshList").children()),
        ],
    }
    return nlm_tags(
        citation,
        line_at(node, "Book/BookTitle"),
        ((tag, value) for tag, all in values.items() for value in all),
        list(map(_as_medline, node.child("MeshHeadingList").children())),
    )


def _registered(chemical: XMLNode) -> str:
    return f"{line_at(chemical, 'RegistryNumber') or 0} ({line_at(chemical, 'NameOfSubstance')})"


def _as_medline(heading: XMLNode) -> str:
    return "/".join(
        "*" * (one.attribute("MajorTopicYN").value == "Y") + one_line(_text(one))
        for one in heading.children()
    )


def _author(author: XMLNode) -> str:
    surname, given, suffix = (name_of(author).strip() for name_of in _names)
    if not surname:
        return line_at(author, "CollectiveName")
    name = ", ".join(filter(None, [surname, given, suffix]))
    return surname_first(name) if given.isupper() and " " not in given else name


def _items(node: XMLNode, list_tag: str) -> list[XMLNode]:
    return [item for one in node.children() if one.name == list_tag for item in one.children()]


def _year(date: str) -> int | None:
    """Without indentation, a date's year, month and day run together."""
    return _first_year(date.lstrip()[:4]) or first_year(date)


def _sections(abstract: XMLNode) -> str:
    parts = [one_line(_text(part)) for part in abstract.children() if part.name == "AbstractText"]
    return " ".join(filter(None, parts))


def _other_abstract(node: XMLNode) -> str:
    if not node.child("OtherAbstract"):
        return ""
    others = [other for other in node.children() if other.name == "OtherAbstract"]
    others.sort(key=lambda other: other.attribute("Language").value not in (None, "eng"))
    return next(filter(None, map(_sections, others)), "")
