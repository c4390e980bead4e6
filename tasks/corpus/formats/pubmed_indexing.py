"""The headings of a PubMed XML record, and the rest of its indexing."""

from collections.abc import Iterable

from pygixml import XMLNode

from tasks.base.citation import Citation
from tasks.corpus.entries import one_line
from tasks.corpus.formats.keywords import AUTHORS_OWNERS
from tasks.io.xml_records import text_at

_text = text_at(".")


def read_indexing(citation: Citation, node: XMLNode, parts: bool) -> tuple[list[str], bool]:
    """Fills ``mesh`` and, if wanted, the other parts, from a ``MedlineCitation``.

    Returns the headings' names, and whether everything had an id. Older files have only names.
    """
    has_ids = True

    def name_of(element: XMLNode) -> str:
        nonlocal has_ids
        has_ids = False
        return (element.child_value() or "").strip()

    mesh, names, subheadings, major = [], [], [], []
    for heading in node.child("MeshHeadingList").children():
        element = heading.child("DescriptorName")
        if not (descriptor := element.attribute("UI").value or name_of(element)):
            continue
        mesh.append(descriptor)
        names.append(element.child_value() or "")
        if not parts:
            continue
        if element.attribute("MajorTopicYN").value == "Y":
            major.append(descriptor)
        while element := element.next_element_sibling:
            subheadings.append(f"{descriptor}/{element.attribute('UI').value or name_of(element)}")
            if element.attribute("MajorTopicYN").value == "Y":
                major.append(subheadings[-1])
    citation.mesh = mesh
    if not parts:
        return names, has_ids

    def labels(elements: Iterable[XMLNode]) -> list[str]:
        return [ui for one in elements if (ui := one.attribute("UI").value or name_of(one))]

    types = (node.child("Article") or node).child("PublicationTypeList")
    citation.publication_types = labels(types.children()) or None
    citation.keywords = _keywords(node) if node.child("KeywordList") else []
    # NLM lists the substances when it assigns the headings. Until then they are unknown.
    if mesh:
        listed = [one.child("NameOfSubstance") for one in node.child("ChemicalList").children()]
        if supplementary := node.child("SupplMeshList"):
            listed += supplementary.children()
        citation.subheadings, citation.major = subheadings, major
        citation.substances = list(dict.fromkeys(labels(listed)))
    return names, has_ids


def _keywords(node: XMLNode) -> list[str]:
    lists = (one for one in node.children() if one.name == "KeywordList")
    authors = (one for one in lists if one.attribute("Owner").value in AUTHORS_OWNERS)
    return [word for own in authors for one in own.children() if (word := one_line(_text(one)))]
