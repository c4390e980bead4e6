"""Writes citations in every input format, with other code than reads them."""

import csv
import io
import json
import re
import textwrap
from xml.sax.saxutils import escape

import openpyxl
import pyarrow.parquet as pq

from tasks.base.citation import citation_table
from tasks.corpus.entries import ReadOptions
from tasks.corpus.formats.detect import read_entries
from tasks.corpus.reading import read_citations
from tasks.io.streams import open_contents

KEYS = ("id", "title", "abstract", "journal", "year", "mesh")


def plain(citations, keys=KEYS):
    return [
        {k: list(one.mesh) if k == "mesh" else getattr(one, k) for k in keys} for one in citations
    ]


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return list(read_citations(io.BytesIO(data), name="given", **options))


def article(one, version=1, names=None):
    headings = "".join(
        f'<MeshHeading><DescriptorName UI="{ui}">{(names or {}).get(ui, "Name")}</DescriptorName>'
        '<QualifierName UI="Q000001">analysis</QualifierName></MeshHeading>'
        for ui in one.mesh
    )
    return (
        f'<PubmedArticle><MedlineCitation IndexingMethod="{one.indexing.title()}">\n'
        f'<PMID Version="{version}">{one.id}</PMID><Article><Journal><JournalIssue><PubDate>'
        f"<Year>{one.year}</Year><Month>03</Month></PubDate></JournalIssue>"
        f"<Title>{escape(one.journal or '')}</Title></Journal>"
        f"<ArticleTitle>{escape(one.title)}</ArticleTitle>"
        f"<Abstract><AbstractText>{escape(one.abstract)}</AbstractText></Abstract></Article>\n"
        f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation></PubmedArticle>\n"
    )


def deletion(*pmids):
    return f"<DeleteCitation>{''.join(f'<PMID>{pmid}</PMID>' for pmid in pmids)}</DeleteCitation>\n"


def article_set(*parts):
    return f'<?xml version="1.0"?>\n<PubmedArticleSet>\n{"".join(parts)}</PubmedArticleSet>\n'


def xml(citations):
    return article_set(*map(article, citations))


def json_lines(citations):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in plain(citations))


def json_list(citations):
    return json.dumps(plain(citations), indent=2, ensure_ascii=False)


def bioasq(citations):
    names = ("pmid", "title", "abstractText", "journal", "year", "meshMajor")
    rows = [dict(zip(names, row.values(), strict=True)) for row in plain(citations)]
    return '{"articles":[\n' + ",\n".join(json.dumps(r, ensure_ascii=False) for r in rows) + "]}"


def medline(citations):
    lines = []
    for one in citations:
        fields = [("PMID", one.id), ("DP", f"{one.year} Mar"), ("TI", one.title)]
        fields += [("AB", one.abstract), ("JT", one.journal), *(("MH", ui) for ui in one.mesh)]
        for tag, value in fields:
            wrapped = textwrap.wrap(value, 40, break_on_hyphens=False, break_long_words=False)
            lines.append(f"{tag:4}- " + "\n      ".join(wrapped))
        lines.append("")
    return "\n".join(lines)


def ris(citations):
    return "".join(
        f"TY  - JOUR\nDB  - PubMed\nAN  - {one.id}\nTI  - {one.title}\nAB  - {one.abstract}\n"
        f"T2  - {one.journal}\nPY  - {one.year}///\nER  - \n\n"
        for one in citations
    )


def entries(content, **options):
    """All that the file's reader gives: records, deletions and what is unreadable."""
    data = content.encode() if isinstance(content, str) else content
    return [
        entry
        for one in open_contents(io.BytesIO(data), "given")
        for entry in read_entries(one, ReadOptions(details=True, **options))
    ]


def bibtex(citations):
    def latex(text):
        text = re.sub(
            r"[{}&%]|\\", lambda m: r"\textbackslash{}" if m[0] == "\\" else f"\\{m[0]}", text
        )
        return text.replace("ï", r"{\"\i}").replace("α", r"$\alpha$").replace("—", "---")

    return "".join(
        f"@article{{key,\n  title = {{{{{latex(one.title)}}}}},\n  pmid = {one.id},\n"
        f'  abstract = {{{latex(one.abstract)}}},\n  journal = "{one.journal}",\n'
        f"  year = {one.year}\n}}\n\n"
        for one in citations
    )


def web_of_science(citations):
    def wrapped(text):
        return "\n   ".join(textwrap.wrap(text, 40, break_on_hyphens=False, break_long_words=False))

    records = (
        f"PT J\nTI {wrapped(one.title)}\nSO {one.journal}\nAB {wrapped(one.abstract)}\n"
        f"PY {one.year}\nPM {one.id}\nER\n\n"
        for one in citations
    )
    return f"FN Clarivate Analytics Web of Science\nVR 1.0\n{''.join(records)}EF"


def endnote_xml(citations):
    records = (
        f"<record><titles><title><style>{escape(one.title)}</style></title><secondary-title>"
        f"{one.journal}</secondary-title></titles><dates><year>{one.year}</year></dates>"
        f"<accession-num>{one.id}</accession-num><abstract>{escape(one.abstract)}</abstract>"
        "<remote-database-provider>NLM</remote-database-provider></record>\n"
        for one in citations
    )
    return f'<?xml version="1.0"?><xml><records>\n{"".join(records)}</records></xml>'


def jats(citations):
    articles = (
        f"<article><front><journal-meta><journal-title>{one.journal}</journal-title></journal-meta>"
        f'<article-meta><article-id pub-id-type="pmid">{one.id}</article-id><title-group>'
        f"<article-title>{escape(one.title)}</article-title></title-group><pub-date><year>"
        f"{one.year}</year></pub-date><abstract><p>{escape(one.abstract)}</p></abstract>"
        "</article-meta></front></article>\n"
        for one in citations
    )
    return f"<pmc-articleset>\n{''.join(articles)}</pmc-articleset>"


def rows(citations):
    header = ["PMID", "Article Title", "Abstract", "Source title", "Publication Year", "MeSH Terms"]
    return [
        header,
        *([*list(row.values())[:5], "; ".join(row["mesh"])] for row in plain(citations)),
    ]


def table(citations, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows(citations))
    return text.getvalue()


def workbook(citations):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on this search"])
    sheet = book.create_sheet("Results")
    for row in [["Exported today"], [], *rows(citations)]:
        sheet.append([int(cell) if str(cell).isdigit() else cell for cell in row])
    book.save(file)
    return file.getvalue()


def parquet(citations):
    file = io.BytesIO()
    pq.write_table(citation_table(citations), file)
    return file.getvalue()


TEXT_FORMATS = {
    "xml": xml,
    "jsonl": json_lines,
    "json": json_list,
    "bioasq": bioasq,
    "medline": medline,
    "ris": ris,
    "csv": table,
    "semicolons": lambda citations: table(citations, ";"),
    "tsv": lambda citations: table(citations, "\t"),
}
FORMATS = {**TEXT_FORMATS, "xlsx": workbook, "parquet": parquet}
