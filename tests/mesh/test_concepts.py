from xml.etree import ElementTree

import pytest

from tasks.base.errors import InputError
from tasks.mesh.concepts import Concept, read_concepts

XML = """<SupplementalRecordSet><SupplementalRecord><SupplementalRecordUI>C000002
</SupplementalRecordUI><SupplementalRecordName><String>one</String></SupplementalRecordName>
<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D000001</DescriptorUI>
</DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList><ConceptList><Concept><TermList>
<Term><String>one</String></Term><Term><String>two</String></Term></TermList></Concept>
</ConceptList></SupplementalRecord></SupplementalRecordSet>"""


@pytest.mark.parametrize("text", [XML, "id\tname\nC000002\tone\ttwo\tD000001\n\n"])
def test_xml_and_a_table_give_the_same(tmp_path, text):
    (tmp_path / "given").write_text(text)
    assert read_concepts(tmp_path / "given") == [Concept("C000002", "one", ["two"], ["D000001"])]


@pytest.mark.parametrize("text", ["<DescriptorRecordSet/>", "D000001\tDogs", "C000002\tone\nodd"])
def test_another_kind_of_file_is_refused(tmp_path, text):
    (tmp_path / "given").write_text(text)
    with pytest.raises(InputError, match="concept"):
        read_concepts(tmp_path / "given")


def test_real_concepts_are_as_element_tree_finds_them(shared):
    path = shared / "mesh/supp_samples_nlm.xml"
    assert [(one.ui, one.descriptors) for one in read_concepts(path)] == [
        (
            one.findtext("SupplementalRecordUI"),
            [ui.text.lstrip("*") for ui in one.iterfind("HeadingMappedToList//DescriptorUI")],
        )
        for one in ElementTree.parse(path).getroot()
    ]
