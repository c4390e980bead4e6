"""JATS, as PubMed Central and publishers give it. Only an article's own front matter is read."""

import html
import re
from collections.abc import Iterator

from pygixml import XMLNode

from tasks.corpus.entries import Entry, ReadOptions, Unreadable
from tasks.corpus.formats.ris_tags import Field, translated_record
from tasks.corpus.formats.xml_entries import line_at, xml_entries
from tasks.io.streams import Content

_JOURNAL = "../journal-meta"
# Paths from <article-meta>. The first that has a value gives it.
_PATHS = {
    "T2": (f"{_JOURNAL}//journal-title", f"{_JOURNAL}/journal-id[@journal-id-type='nlm-ta']"),
    "J2": (
        f"{_JOURNAL}/journal-id[@journal-id-type='nlm-ta']",
        f"{_JOURNAL}//abbrev-journal-title",
    ),
    # PubMed dates an article by its issue.
    "PY": (
        "pub-date[@pub-type='ppub' or @publication-format='print']/year",
        "pub-date[not(@pub-type='pmc-release' or @pub-type='nihms-submitted')]/year",
        "history/date[@date-type='accepted']/year",
    ),
    "PM": ("article-id[@pub-id-type='pmid']",),
    "DO": ("article-id[@pub-id-type='doi']",),
    "VL": ("volume",),
    "IS": ("issue",),
    "SP": ("fpage", "elocation-id"),
    "EP": ("lpage",),
    "SN": (f"{_JOURNAL}/issn",),
    "PB": (f"{_JOURNAL}/publisher/publisher-name",),
}
_TITLES = ("article-title", "subtitle", "trans-title", "trans-subtitle")
# Sections' titles are left out, as PubMed's labels are. So is the TeX that doubles a formula.
_NOT_TEXT = {"title", "label", "object-id", "fn", "xref", "tex-math", "mml:annotation", "fig"}
_BLOCKS = {"p", "sec", "list-item", "break", "td", "th", "term", "def", "disp-formula"}
_NAMED_ENTITY = re.compile(r"&\w+;")


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    return xml_entries(content, ["article"], _entries_of)


def _entries_of(article: XMLNode, place: str) -> list[Entry]:
    meta = article.child("front").child("article-meta")
    if not meta:
        return [Unreadable(place, f"<{article.name}> holds no JATS front matter")]
    return [translated_record(_fields(meta), place)]


def _fields(meta: XMLNode) -> Iterator[Field]:
    yield "TI", _title(meta.child("title-group"))
    yield "AB", _abstract(meta)
    for tag, paths in _PATHS.items():
        yield tag, next(filter(None, (line_at(meta, path) for path in paths)), "")
    if pmcid := line_at(meta, "article-id[@pub-id-type='pmcid' or @pub-id-type='pmc']"):
        yield "C2", f"PMC{pmcid.removeprefix('PMC')}"
    for group in meta.children():
        for one in group.children():
            if one.name == "kwd":
                yield "KW", _text(one)
            elif one.name == "contrib" and line_at(one, "@contrib-type") in ("author", ""):
                yield "AU", _author(one)


def _title(group: XMLNode) -> str:
    """With its subtitle, and in English if there is a choice."""
    translations = [one for one in group.children() if one.name == "trans-title-group"]
    titles = [
        [one for one in of.children() if one.name in _TITLES] for of in [group, *translations]
    ]
    best = min(filter(None, titles), key=lambda parts: _is_foreign(parts[0]), default=[])
    return ": ".join(filter(None, map(_text, best)))


def _is_foreign(element: XMLNode) -> bool:
    language = line_at(element, "ancestor-or-self::*[@xml:lang][1]/@xml:lang")
    return language[:2].lower() not in ("", "en")


def _abstract(meta: XMLNode) -> str:
    """The main one: in English if there is a choice, and no lay summary or list of highlights."""

    def rank(abstract: XMLNode) -> tuple[bool, bool]:
        kind = line_at(abstract, "@abstract-type")
        return kind not in ("", "structured", "main"), _is_foreign(abstract)

    abstracts = [one for one in meta.children() if one.name in ("abstract", "trans-abstract")]
    return next(filter(None, map(_text, sorted(abstracts, key=rank))), "")


def _author(contributor: XMLNode) -> str:
    if group := line_at(contributor, "collab/text()[normalize-space()] | collab/institution"):
        return f"{group},"
    parts = (line_at(contributor, f".//{part}") for part in ("surname", "given-names", "suffix"))
    return ", ".join(filter(None, parts)) or line_at(contributor, "string-name")


def _text(element: XMLNode) -> str:
    """Its running text, with a blank between paragraphs."""
    parts: list[str] = []
    waiting: list[XMLNode | None] = [element]
    while waiting:
        node = waiting.pop()
        if node is None:
            parts.append(" ")
        elif node.type != "element":
            parts.append(node.value or "")
        elif node is element or node.name not in _NOT_TEXT:
            children, child = [], node.first_child()  # type: ignore[no-untyped-call]
            while child:
                children.append(child)
                child = child.next_sibling
            waiting += [None, *children[::-1], None] if node.name in _BLOCKS else children[::-1]
    # The DTD, which is never fetched, names the same characters as HTML.
    text = _NAMED_ENTITY.sub(lambda found: html.unescape(found[0]), "".join(parts))
    return re.sub(r"[ \t\r\n]+", " ", text).strip()
