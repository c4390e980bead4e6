"""PubMed XML: baseline and update files, E-utilities' answers and the older MEDLINE sets."""

from collections.abc import Iterator, Sequence

from pygixml import XMLNode

from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.entries import (
    Deletion,
    Entry,
    ReadOptions,
    Record,
    RisTags,
    Unreadable,
    first_year,
    indexing_method,
    one_line,
    pubmed_tags,
)
from tasks.io.streams import Content
from tasks.io.xml_records import root_of, text_at, xml_records

_WRAPPERS = {"PubmedArticle": "MedlineCitation", "PubmedBookArticle": "BookDocument"}
_SETS = ("PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet", "BookDocumentSet")

_text = text_at(".")
_pmid = text_at("PMID")
_journal = text_at("Article/Journal/Title")
_dates = [
    text_at(path)
    for path in ("Article/Journal/JournalIssue/PubDate", "Article/ArticleDate", "Book/PubDate")
]
_titles = [text_at(path) for path in ("ArticleTitle", "VernacularTitle", "Book/BookTitle")]


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    root = root_of(content)
    if root.lower() == "html":
        raise InputError(
            f"{content.name} is a web page, not PubMed XML, as a failed download often is; "
            "download it again."
        )
    if root not in (*_SETS, *_WRAPPERS, *_WRAPPERS.values()):
        raise InputError(
            f"{content.name} holds <{root}>, not PubMed XML; export the citations as PubMed XML, "
            "RIS or CSV."
        )
    wrapped = any(f"</{tag}>" in content.opening for tag in _WRAPPERS) or root.startswith("Pubmed")
    nodes = xml_records(content, _WRAPPERS.keys() if wrapped else _WRAPPERS.values())
    for number, node in enumerate(nodes, 1):
        tag = node.name
        try:
            if tag in ("DeleteCitation", "DeleteDocument"):
                yield from [
                    Deletion(pmid) for one in node.children() if (pmid := _text(one).strip())
                ]
            elif tag in _WRAPPERS and (inner := node.child(_WRAPPERS[tag])):
                yield _record(inner, _details(node, inner) if options.details else ())
            elif tag in _WRAPPERS.values():
                yield _record(node, _details(node, node) if options.details else ())
            else:
                yield Unreadable(f"record {number}", f"<{tag}> holds no citation")
        except UnicodeDecodeError:
            yield Unreadable(f"record {number}", "it refers to a character that does not exist")


def _record(node: XMLNode, fields: Sequence[tuple[str, str]]) -> Record:
    """From a ``MedlineCitation`` or a ``BookDocument``."""
    article = node.child("Article") or node
    title, year = "", None
    for title_of in _titles:
        if title := one_line(title_of(article)):
            break
    for date_of in _dates:
        if year := _year(date_of(node)):
            break
    mesh, names = [], []
    for heading in node.child("MeshHeadingList").children():
        descriptor = heading.child("DescriptorName")
        name = descriptor.child_value() or ""
        if given := descriptor.attribute("UI").value or name.strip():
            mesh.append(given)
            names.append(name)
    abstract = _sections(article.child("Abstract"))
    citation = Citation(
        title,
        abstract or _other_abstract(node),
        _pmid(node).strip() or None,
        one_line(_journal(node)) or None,
        year,
        mesh,
        indexing_method(node.attribute("IndexingMethod").value),
        fields=fields,
    )
    version = node.child("PMID").attribute("Version").value or ""
    number = int(version) if version.isdecimal() and len(version) < 5 else 1
    return Record(citation, number, names, bool(citation.abstract) and not abstract)


def _details(wrapper: XMLNode, node: XMLNode) -> RisTags:
    article = node.child("Article") or node
    doi = _at(wrapper, "PubmedData/ArticleIdList/ArticleId[@IdType='doi']")
    return pubmed_tags(
        _at(node, "Book/BookTitle"),
        bool(article.child("ArticleTitle")),
        AU=map(_author, _items(article, "AuthorList")),
        J2=[_at(article, "Journal/ISOAbbreviation") or _at(node, "MedlineJournalInfo/MedlineTA")],
        VL=[_at(article, "Journal/JournalIssue/Volume")],
        IS=[_at(article, "Journal/JournalIssue/Issue")],
        SP=[_at(article, "Pagination/MedlinePgn")],
        SN=[_at(article, "Journal/ISSN")],
        DO=[doi or _at(article, "ELocationID[@EIdType='doi']")],
        PB=[_at(node, "Book/Publisher/PublisherName")],
        LA=[_at(one, ".") for one in article.children() if one.name == "Language"],
        KW=[_at(keyword, ".") for keyword in _items(node, "KeywordList")],
        mesh=[_at(heading, "DescriptorName") for heading in _items(node, "MeshHeadingList")],
    )


def _author(author: XMLNode) -> str:
    names = _at(author, "LastName"), _at(author, "ForeName") or _at(author, "Initials")
    return _at(author, "CollectiveName") or ", ".join(filter(None, [*names, _at(author, "Suffix")]))


def _items(node: XMLNode, list_tag: str) -> list[XMLNode]:
    return [item for one in node.children() if one.name == list_tag for item in one.children()]


def _at(node: XMLNode, path: str) -> str:
    return one_line(text_at(path)(node))


def _year(date: str) -> int | None:
    """Without indentation, a date's year, month and day run together."""
    return first_year(date.lstrip()[:4]) or first_year(date)


def _sections(abstract: XMLNode) -> str:
    parts = [one_line(_text(part)) for part in abstract.children() if part.name == "AbstractText"]
    return " ".join(filter(None, parts))


def _other_abstract(node: XMLNode) -> str:
    if not node.child("OtherAbstract"):
        return ""
    others = [other for other in node.children() if other.name == "OtherAbstract"]
    others.sort(key=lambda other: other.attribute("Language").value not in (None, "eng"))
    return next(filter(None, map(_sections, others)), "")
