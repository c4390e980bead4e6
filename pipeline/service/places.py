"""A heading's places in the MeSH tree, spelled out, and in a record."""

from itertools import accumulate

from pipeline.service.schemas import Descriptor, Place
from tasks.mesh.vocabulary import Vocabulary
from tasks.model.model import Model

# The top level of the tree has no descriptors.
CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Analytical, Diagnostic and Therapeutic Techniques, and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
    "H": "Disciplines and Occupations",
    "I": "Anthropology, Education, Sociology, and Social Phenomena",
    "J": "Technology, Industry, and Agriculture",
    "K": "Humanities",
    "L": "Information Science",
    "M": "Named Groups",
    "N": "Health Care",
    "V": "Publication Characteristics",
    "Z": "Geographicals",
}


def places_of(vocabulary: Vocabulary, column: int) -> list[Place]:
    return [
        Place(
            tree=tree,
            category=CATEGORIES.get(tree[:1], tree[:1]),
            ancestors=_ancestors(vocabulary, tree),
        )
        for tree in sorted(vocabulary.trees[column])
    ]


def parts_of(model: Model, column: int) -> list[str]:
    """The lists of this model's records in which the descriptor belongs."""
    categories = {tree[:1] for tree in model.vocabulary.trees[column]}
    if categories == {"V"} and "publication_types" in model.record_parts:
        return ["publication_types"]
    chemicals = model.record.chemicals if model.record else None
    is_substance = chemicals is not None and (
        "D" in categories or model.headings.entries[column] in chemicals.numbers
    )
    return ["headings", "substances"] if is_substance else ["headings"]


def _ancestors(vocabulary: Vocabulary, tree: str) -> list[Descriptor]:
    above = accumulate(tree.split(".")[:-1], "{}.{}".format)
    return [
        Descriptor(ui=vocabulary.headings.entries[column], name=vocabulary.names[column])
        for column in map(vocabulary.tree_columns.get, above)
        if column is not None
    ]
