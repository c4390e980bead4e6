import io
import json
import re
import textwrap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tasks.base.errors import InputError
from tasks.corpus.names import HeadingResolver
from tasks.io import xml_records
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tests import invented
from tests.corpus import writers
from tests.corpus.writers import plain, read

VOCABULARY = Vocabulary.of(
    [
        Descriptor("D000001", "Aged, 80 and over", ["Oldest Old"]),
        Descriptor("D000002", "CD4 Antigens", ["Shared"]),
        Descriptor("D000003", "Sodium/Potassium Pump", ["Shared", "Sodium"]),
        Descriptor("D000004", "Sodium"),
        Descriptor("D000005", "Catalogs as Topic"),
        Descriptor("D000006", "Catalog"),
    ]
)


def resolver():
    return HeadingResolver(lambda: VOCABULARY)


def in_xml(article="", after="", prolog=""):
    [citation] = read(
        f"{prolog}<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID>"
        f"<Article>{article}</Article>{after}</MedlineCitation></PubmedArticle></PubmedArticleSet>"
    )
    return citation


def test_xml_keeps_all_text_and_only_its_own_pmid():
    citation = in_xml(
        "<ArticleTitle><i>E.</i> <i>coli<sub>2</sub></i>,\n <![CDATA[a<b]]> &#x3b1;</ArticleTitle>"
        '<Abstract><AbstractText Label="AIM">One <mml:math><mml:mi>x</mml:mi></mml:math>.'
        "</AbstractText><AbstractText/><AbstractText>Two.</AbstractText>"
        "<CopyrightInformation>Ours</CopyrightInformation></Abstract>",
        "<CommentsCorrectionsList><CommentsCorrections><PMID>8</PMID></CommentsCorrections>"
        "</CommentsCorrectionsList><OtherAbstract><AbstractText>No</AbstractText></OtherAbstract>",
    )
    assert (citation.id, citation.title) == ("7", "E. coli2, a<b α")
    assert citation.abstract == "One x. Two."


def test_xml_falls_back_on_other_titles_abstracts_and_dates():
    citation = in_xml(
        "<Journal><JournalIssue><PubDate><MedlineDate>Winter 1998-1999</MedlineDate></PubDate>"
        "</JournalIssue></Journal><ArticleTitle/><VernacularTitle>Titre</VernacularTitle>",
        '<OtherAbstract Language="fre"><AbstractText>Non</AbstractText></OtherAbstract>'
        '<OtherAbstract Language="eng"><AbstractText>Yes</AbstractText></OtherAbstract>',
    )
    assert (citation.title, citation.abstract, citation.year) == ("Titre", "Yes", 1998)


def test_xml_reads_books_bare_records_and_joined_files():
    book = (
        "<PubmedBookArticle><BookDocument><PMID>5</PMID><Book><BookTitle>Handbook</BookTitle>"
        "<PubDate><Year>2009</Year></PubDate></Book></BookDocument></PubmedBookArticle>\n"
    )
    assert plain(read(book), ("id", "title", "year")) == [
        {"id": "5", "title": "Handbook", "year": 2009}
    ]
    old = (
        "<MedlineCitationSet><MedlineCitation><PMID>6</PMID></MedlineCitation></MedlineCitationSet>"
    )
    assert [one.id for one in read(old)] == ["6"]
    made = invented.citations(4)
    assert plain(read(writers.xml(made[:2]) + writers.xml(made[2:]))) == plain(made)


def test_xml_expands_and_fetches_nothing(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    prolog = (
        f'<!DOCTYPE PubmedArticleSet SYSTEM "{tmp_path}/absent.dtd" [<!ENTITY a "many">'
        f'<!ENTITY b SYSTEM "file://{tmp_path}/secret">]>'
    )
    assert in_xml("<ArticleTitle>&a; &b;</ArticleTitle>", prolog=prolog).title == "&a; &b;"


def test_xml_nested_very_deeply_is_only_text():
    assert in_xml(f"<ArticleTitle>{'<i>' * 200_000}x{'</i>' * 200_000}</ArticleTitle>").title == "x"


@pytest.mark.parametrize("size", [1, 37, 900])
def test_xml_does_not_depend_on_where_chunks_end(size, monkeypatch):
    monkeypatch.setattr(xml_records, "_CHUNK_CHARACTERS", size)
    made = invented.citations(9)
    parts = [f"{writers.article(one)}<!-- {writers.article(one)} -->" for one in made]
    assert plain(read(writers.article_set(*parts))) == plain(made)
    assert plain(read("".join(map(writers.article, made)))) == plain(made)
    whole = writers.xml(made)
    for end in range(len(whole) - 3, 50, -211):
        with pytest.raises(InputError, match="cut off"):
            read(whole[:end])
    broken = whole.replace(f">{made[6].id}</PMID>", f">{made[6].id}</PMIX>")
    line = broken[: broken.index("PMIX")].count("\n") + 1
    with pytest.raises(InputError, match=f"given, line {line}: .*mismatched tag"):
        read(broken)


def test_xml_reports_a_record_that_holds_no_citation():
    problems, made = [], invented.citations(1)
    text = writers.article_set("<PubmedArticle/>", writers.article(made[0]))
    assert plain(read(text, on_problem=problems.append)) == plain(made)
    assert problems == ["given, record 1: <PubmedArticle> holds no citation"]


def test_xml_has_what_a_reference_manager_needs():
    text = writers.article_set(
        "<PubmedArticle><MedlineCitation><PMID>7</PMID><Article><Journal><ISSN>1234-5678</ISSN>"
        "<JournalIssue><Volume>3</Volume><Issue>2</Issue></JournalIssue><ISOAbbreviation>J Ex"
        "</ISOAbbreviation></Journal><Pagination><MedlinePgn>10-9</MedlinePgn></Pagination>"
        "<AuthorList>\n<Author><LastName>Doe</LastName><ForeName>Jane</ForeName></Author>\n<Author>"
        "<CollectiveName>The <i>X</i> Group</CollectiveName></Author></AuthorList><Language>eng"
        "</Language></Article><KeywordList><Keyword>salt</Keyword></KeywordList><MeshHeadingList>"
        '<MeshHeading><DescriptorName UI="D000004">Sodium</DescriptorName></MeshHeading>'
        "</MeshHeadingList></MedlineCitation><PubmedData><ReferenceList><Reference><ArticleIdList>"
        '<ArticleId IdType="doi">10.1/cited</ArticleId></ArticleIdList></Reference></ReferenceList>'
        '<ArticleIdList><ArticleId IdType="pii">S1</ArticleId><ArticleId IdType="doi">10.1/x'
        "</ArticleId></ArticleIdList></PubmedData></PubmedArticle>"
    )
    assert read(text)[0].fields == [
        *[("TY", "JOUR"), ("ID", "7"), ("AN", "PMID:7"), ("DO", "10.1/x")],
        *[("AU", "Doe, Jane"), ("AU", "The X Group"), ("J2", "J Ex"), ("VL", "3"), ("IS", "2")],
        *[("SP", "10-9"), ("SN", "1234-5678"), ("LA", "eng"), ("KW", "salt")],
        ("N1", "NLM's MeSH headings: Sodium"),
    ]
    [bare] = read(text, details=False)
    assert (bare.doi, bare.fields) == ("10.1/x", ())


def test_json_and_parquet_keep_their_other_keys_as_columns():
    row = {"title": "T", "authors": ["Doe J", "Roe R"], "n": 0, "doi": None, "more": {"a": 1}}
    cells = [("title", "T"), ("authors", "Doe J; Roe R"), ("n", "0"), ("doi", "")]
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([row]), file)
    for content in (json.dumps(row), json.dumps([row]), file.getvalue()):
        assert read(content)[0].fields == [*cells, ("more.a", "1")]
        assert not read(content, details=False)[0].fields


def test_a_parquet_date_may_have_nanoseconds():
    file = io.BytesIO()
    dates = pa.array([10**18 + 1], pa.timestamp("ns"))
    pq.write_table(pa.table({"title": ["T"], "date": dates}), file)
    assert read(file.getvalue())[0].year == 2001


def test_json_lines_as_python_writes_a_data_frame():
    row = {"title": 'NaN "NaN" \\', "abstract": float("nan")}
    assert plain(read(json.dumps(row)), row) == [{**row, "abstract": ""}]


def test_headings_of_no_known_shape_are_unknown_and_lose_no_citation():
    names = resolver()
    text = '{"title": "T", "mesh": [{"term": "x"}, 7, null, "Sodium"]}'
    assert read(text, resolver=names)[0].mesh == ["D000004"]
    assert list(names.unknown) == ['{"term":"x"}', "7"]


@pytest.mark.parametrize("write", [writers.medline, writers.ris])
def test_tagged_text_pasted_from_a_document_or_a_web_page(write):
    text = write(invented.citations(3))
    for pasted in (textwrap.indent(text, "    "), re.sub(" +", " ", text)):
        assert plain(read(pasted)) == plain(read(text))


def test_ris_joined_to_medline_text_is_refused_and_a_table_may_quote_either():
    ris, medline = "TY  - JOUR\nTI  - A\nER  - \n", "PMID- 2\nTI  - B\n"
    for text, line in ((ris + medline, 4), (medline + ris, 3)):
        with pytest.raises(InputError, match=f"line {line}: RIS and MEDLINE text are mixed"):
            read(text)
    assert [one.title for one in read(f'title,notes\nOwn,"See\n{ris}"\n')] == ["Own"]


def test_medline_text_joins_wrapped_lines():
    text = (
        "\nPMID- 1\nTI  - First\n      \n      half.\n\n      More.\nFAU - Doe, Jane\nAU  - Doe J\n"
        "OAB - Non\nOABL- fre\nOAB - Yes\nOABL- eng\nAID - 10.1/x [doi]\n"
        "MH  - *Aged, 80 and\n      over/drug effects/*radiation\n      effects\nMH  - Sodium\n"
        "PMID- 2\nTT  - Titre\n"
    )
    first, second = read(text, resolver=resolver())
    assert (first.title, first.abstract) == ("First half. More.", "Yes")
    assert first.mesh == ["D000001", "D000004"]
    note = "NLM's MeSH headings: *Aged, 80 and over/drug effects/*radiation effects; Sodium"
    wanted = [("DO", "10.1/x"), ("AU", "Doe, Jane"), ("N1", note)]
    assert [field for field in first.fields if field[0] in dict(wanted)] == wanted
    assert (second.id, second.title) == ("2", "Titre")


def test_ris_keeps_fields_and_takes_only_real_pmids():
    text = (
        "#1\nTY  -  JOUR\nAN  - 123\nT1  - One\nN2  - Two\nlines\nKW  - Sodium\nsalt\nER  -\n"
        "2.\nTY  - JOUR\nDB  - Embase\nC5  - 456\nY1  - 1989//\n"
        "TY  - BOOK\nUR  - https://pubmed.ncbi.nlm.nih.gov/789/\nER  - \n"
    )
    citations = read(text, resolver=resolver())
    assert [(one.id, one.year) for one in citations] == [(None, None), ("456", 1989), ("789", None)]
    assert (citations[0].abstract, citations[0].mesh) == ("Two lines", [])
    assert citations[0].fields == [
        *[("TY", "JOUR"), ("AN", "123"), ("T1", "One")],
        *[("N2", "Two\nlines"), ("KW", "Sodium\nsalt")],
    ]


def test_ris_that_stops_inside_a_record_leaves_that_record_out():
    problems = []
    assert len(read("TY  - JOUR\nER  - \nTY  - JOUR\nTI  - Cu", on_problem=problems.append)) == 1
    assert [line.partition(":")[0] for line in problems] == ["given, line 3"]


def test_bioasq_oddities():
    text = '{\'articles\'=[\n{"pmid":"1","title":"Été","year":"2001 Jan","meshMajor":["Sodium"]}]}'
    [one] = read(text.encode("latin-1"), resolver=resolver())
    assert (one.title, one.year, one.mesh) == ("Été", 2001, ["D000004"])
    [one] = read('{"user": "x", "documents":[{"pmid": 2, "title": "T", "abstract": "A"}]}')
    assert (one.id, one.abstract) == ("2", "A")
    assert read('{\n "title": "Alone"\n}')[0].title == "Alone"
    assert read('{"documents": []}') == []
    assert read('{"id": 1, "citations": [{"id": 2}], "title": "Citing"}')[0].title == "Citing"


@pytest.mark.parametrize(
    "cell",
    [
        "D000001, D000004",
        "D000001:Aged, 80 and over; D000004:Sodium",
        "aged, 80 AND over|Sodium/*blood",
        "['Oldest Old', 'Sodium']",
        "http://id.nlm.nih.gov/mesh/D000001;MESH:D000004;D000004",
    ],
)
def test_headings_in_one_cell(cell):
    assert read(f"title\tmesh\nT\t{cell}\n", resolver=resolver())[0].mesh == ["D000001", "D000004"]


def test_former_names_resolve_and_unknown_ones_are_counted():
    names = resolver()
    given = ["Antigen, CD4", "Sodium/Potassium Pump/analysis", "Catalogs", "Shared", "Odd", "Odd"]
    assert names.resolve(given) == ["D000002", "D000003", "D000005"]
    assert names.unknown == {"Shared": 1, "Odd": 2}
    assert "3 ('Odd', 'Shared')" in names.warning()


def test_pubtator_lines():
    text = "1|t|One\n1|a|Text\n1|m|sodium!|sodium!blood*\n1\t0\t3\tOne\n\n2|t|Two\n"
    found = [(c.id, c.title, c.abstract, c.mesh) for c in read(text, resolver=resolver())]
    assert found == [("1", "One", "Text", ["D000004"]), ("2", "Two", "", [])]
