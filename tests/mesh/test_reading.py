import gzip
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest

from tasks.base.errors import InputError
from tasks.mesh.reading import read_vocabulary
from tasks.mesh.vocabulary import Vocabulary
from tests import invented

XML = """<?xml version="1.0"?>
<!DOCTYPE DescriptorRecordSet SYSTEM "absent/nlmdescriptorrecordset_20250101.dtd">
<DescriptorRecordSet><DescriptorRecord>
<DescriptorUI>D009369</DescriptorUI><DescriptorName><String>Neoplasms</String></DescriptorName>
<SeeRelatedList><SeeRelatedDescriptor><DescriptorReferredTo><DescriptorUI>D000970</DescriptorUI>
</DescriptorReferredTo></SeeRelatedDescriptor></SeeRelatedList>
<TreeNumberList><TreeNumber>C04</TreeNumber></TreeNumberList><ConceptList>
<Concept><TermList><Term><String>Neoplasms</String></Term><Term><String>Tumors</String></Term>
</TermList></Concept><Concept><TermList><Term><String>Cancer</String></Term></TermList></Concept>
</ConceptList></DescriptorRecord></DescriptorRecordSet>"""


def read(tmp_path, content, name="vocabulary"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_vocabulary(tmp_path / name)


def test_descriptor_xml_gives_the_terms_of_every_concept(tmp_path):
    vocabulary = read(tmp_path, gzip.compress(XML.encode()))
    assert vocabulary.year == 2025
    assert vocabulary.table.select(range(4)).to_pylist() == [
        {"ui": "D009369", "name": "Neoplasms", "terms": ["Tumors", "Cancer"], "trees": ["C04"]}
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
@pytest.mark.parametrize("header", ["", "MeSH\n\nid\tname\tterms\ttrees\n"])
def test_tables(tmp_path, encoding, delimiter, header):
    text = header + invented.write_vocabulary_tsv(tmp_path / "clean").read_text()
    data = text.replace("\t", delimiter).replace("\n", "\r\n").encode(encoding)
    vocabulary = read(tmp_path, data, "mesh2024.tsv")
    assert (vocabulary.table, vocabulary.year) == (invented.vocabulary().table, 2024)


def test_other_lists_of_names(tmp_path):
    assert read(tmp_path, "Aged, 80 and over=D000369\n").names == ["Aged, 80 and over"]
    listed = 'id,scheme,subject\nhttps://example.org/mesh/D000369,MeSH,"Aged, 80 and over"\n'
    assert read(tmp_path, listed).names == ["Aged, 80 and over"]
    invented.vocabulary().save(tmp_path / "saved")
    assert read_vocabulary(tmp_path / "saved").table == invented.vocabulary().table


DOGS = {"ui": "D004285", "name": "Dogs", "terms": ["Dog", "Canis"], "trees": ["B01.050", "B02"]}
DOGS |= {"allowable": None, "combinations": None}


@pytest.mark.parametrize(
    "text",
    [
        "DescriptorUI,DescriptorName,Tree numbers,Entry terms\nD004285,Dogs,B01.050|B02,Dog|Canis",
        "Synonyms;Notes;MeSH Heading;tree_numbers;Unique ID\nDog|Canis;x;Dogs;B01.050, B02;D004285",
        "My list, 2024\n\n,id,name,tree,terms\n,D004285,Dogs,B01.050,Dog\n,D004285,Canis,B02,",
        "Nummer\tBezeichnung\nD004285\tDogs\tDog|Canis\tB01.050|B02",
        "Dogs\tMESH:D004285\tDog|Canis\tB01.050|B02",
    ],
    ids=range(5),
)
def test_columns_are_read_by_their_header(tmp_path, text):
    assert read(tmp_path, text).table.to_pylist() == [DOGS]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (
            "<http://x.org/1>\tCats\t59.1\n<http://x.org/2>\tDogs\n<http://x.org/3>\t\n",
            "http://x.org/",
        ),
        (
            "uri,notation,label_fi,label_en\nurn:x:1,59.1,kissat,Cats\nurn:x:2,,koirat,Dogs",
            "urn:x:",
        ),
        ("uri,label_de\nurn:x:1,Cats\nurn:x:2,Dogs\nurn:x:3,", "urn:x:"),
        ("<http://id.nlm.nih.gov/mesh/D000001>\tCats\n<https://x.org/D000002>\tDogs", "D00000"),
        ('```\n11.0,"Cats\t"\n12.0,Dogs\0\n```', "1"),
        ("001,Cats\n002,Dogs", "00"),
        ("Animals\nSchluessel;Wort\nA.1;Cats\nA.2;Dogs", "A."),
        ("Label,Code\nCats,QL 1\nLabel,Code\nDogs,QL 2", "QL "),
    ],
    ids=range(8),
)
def test_ids_may_be_anything(tmp_path, text, ids):
    assert read(tmp_path, text).table.select(range(4)).to_pylist() == [
        {"ui": f"{ids}{number}", "name": name, "terms": [], "trees": []}
        for number, name in ((1, "Cats"), (2, "Dogs"))
    ]


def test_ids_without_digits_need_no_header(tmp_path):
    assert read(tmp_path, "ID\tIdaho\nOH\tOhio").headings.entries == ["ID", "OH"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<SupplementalRecordSet/>", "supplementary concepts"),
        ("<html><body>Moved</body></html>", "web page"),
        (XML[:-30], "cut off"),
        ("D000001\tOne\nD000002\n", "line 2"),
        ("", "no MeSH descriptors"),
        ("1\tOne\n2|3\tTwo\n", "line 2"),
        ('1\t"One\nmore"\n', "line 1: a quotation mark"),
        ("id,title,abstract\n1,T,A\n", "holds citations"),
        ('1,"One\n2,Two\n', "cut off"),
    ],
    ids=range(9),
)
def test_the_wrong_file_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"vocabulary.*{cause}"):
        read(tmp_path, content)


def test_real_files(shared):
    sizes = {"desc_samples_nlm.xml": (43, 71, 308), "desc2017_sample.xml": (6, 11, 26)}
    for name, (descriptors, trees, terms) in sizes.items():
        vocabulary = read_vocabulary(shared / "mesh" / name)
        assert (len(vocabulary), sum(map(len, vocabulary.trees))) == (descriptors, trees)
        assert sum(map(len, vocabulary.terms)) + descriptors == terms
    assert len(read_vocabulary(shared / "mesh/desc2026_FAKE_schema.xml")) == 1
    for name in ("mesh2014_name_id_bioasq.txt.gz", "mesh2026_names_invenio.csv.gz"):
        assert read_vocabulary(shared / "mesh" / name).names[0] == "Calcimycin"
    assert len(read_vocabulary(shared / "mesh/mesh2024.tsv.xz")) == 30_764


def referred(descriptor="", qualifier=""):
    parts = {"Descriptor": descriptor, "Qualifier": qualifier}
    return "".join(
        f"<{kind}ReferredTo><{kind}UI>{ui}</{kind}UI></{kind}ReferredTo>"
        for kind, ui in parts.items()
        if ui
    )


def test_descriptor_xml_gives_qualifiers_and_entry_combinations(tmp_path):
    leads = {"Q000293": ["D000007"], "Q000530": ["D000007", "Q000175"], "Q000002": ["D999999"]}
    combinations = "".join(
        f"<EntryCombination><ECIN>{referred('D000005', qualifier)}</ECIN>"
        f"<ECOUT>{referred(*out)}</ECOUT></EntryCombination>"
        for qualifier, out in leads.items()
    )
    lists = (
        f"<AllowableQualifiersList><AllowableQualifier>{referred('', 'Q000601')}"
        "</AllowableQualifier></AllowableQualifiersList>"
        f"<EntryCombinationList>{combinations}</EntryCombinationList>"
    )
    records = "".join(
        f"<DescriptorRecord><DescriptorUI>{ui}</DescriptorUI><DescriptorName><String>{ui}</String>"
        f"</DescriptorName>{more}</DescriptorRecord>"
        for ui, more in [("D000005", lists), ("D000007", "")]
    )
    read(tmp_path, f"<DescriptorRecordSet>{records}</DescriptorRecordSet>").extended(
        {"D000009": "Added"}
    ).save(tmp_path / "saved")
    vocabulary = Vocabulary.load(tmp_path / "saved")
    assert vocabulary.allowable == {"D000005": ["Q000601"], "D000007": []}
    assert vocabulary.combinations == {
        "D000005/Q000293": "D000007",
        "D000005/Q000530": "D000007/Q000175",
    }


def test_a_source_without_qualifiers_says_nothing_of_them(tmp_path):
    table = invented.vocabulary().table.select(range(4)).replace_schema_metadata({"year": "2024"})
    pq.write_table(table, tmp_path / "released")
    for vocabulary in (
        Vocabulary.load(tmp_path / "released"),
        read(tmp_path, XML),
        read(tmp_path, "id,name,qualifiers\nD004285,Dogs,\n"),
    ):
        assert (vocabulary.allowable, vocabulary.combinations) == ({}, {})


@pytest.mark.parametrize(
    "text",
    [
        "id,name,Allowable Qualifiers\nD004285,Dogs,Q000097|Q000254\nD008297,Male,",
        "id;name;AQ\nD004285;Dogs;BL GD\nD008297;Male",
        'id,name,subheadings\nD004285,Dogs,"Blood, growth and development"\nD008297,Male,',
        "id,name,qualifiers\nD004285,Dogs,Q000097\nD004285,Dogs,Q000254\nD008297,Male,",
        "D008297\tMale\t\t\t\t\nD004285\tDogs\tDog\tB01\t9615\tQ000097|Q000254",
    ],
)
def test_a_table_may_give_allowable_qualifiers(tmp_path, text):
    assert read(tmp_path, text).allowable == {"D004285": ["Q000097", "Q000254"], "D008297": []}


def test_a_misspelt_qualifier_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: 'blod' is no MeSH qualifier"):
        read(tmp_path, "id,name,qualifiers\nD004285,Dogs,blod")


@pytest.mark.parametrize("name", ["desc_samples_nlm.xml", "desc2017_sample.xml"])
def test_real_qualifiers_are_as_element_tree_finds_them(shared, name):
    path = shared / "mesh" / name
    root, vocabulary = ElementTree.parse(path).getroot(), read_vocabulary(path)
    assert vocabulary.allowable == {
        one.findtext("DescriptorUI"): [
            ui.text for ui in one.iterfind("AllowableQualifiersList//QualifierUI")
        ]
        for one in root
    }
    stored = vocabulary.table["combinations"].drop_null().to_pylist()
    assert sorted(pair for own in stored for pair in own) == sorted(
        tuple("/".join(ui.text for ui in side.iter() if ui.tag.endswith("UI")) for side in one)
        for one in root.iter("EntryCombination")
    )
