"""What NLM's records of descriptors and of supplementary concepts have in common."""

from pygixml import XMLNode

from tasks.io.xml_records import text_at

_string = text_at("String")


def entry_terms(record: XMLNode, name: str) -> list[str]:
    """The terms of all its concepts, its name aside."""
    terms = dict.fromkeys(
        " ".join(_string(term).split())
        for concept in record.child("ConceptList").children()
        for term in concept.child("TermList").children()
    )
    return [term for term in terms if term and term != name]
