"""A suggestion with a whole record, and ways to write and read it."""

import io
from dataclasses import replace

from pipeline.output import write_suggestions
from pipeline.suggestion import Heading, Label, Subheading, Suggestion
from tasks.base.citation import Citation
from tasks.corpus.names import HeadingResolver
from tasks.corpus.reading import read_citations
from tasks.mesh.vocabulary import Descriptor, Vocabulary

GENETICS = Subheading("Q000235", "genetics", 0.75)
DRUG_THERAPY = Subheading("Q000188", "drug therapy", 0.5, True)
WHOLE = Suggestion(
    Citation("Budesonide in asthma", "It helped.", "123", "The Journal", 2020, doi="10.1/x"),
    [
        Heading("D006801", "Humans", 1.0).having(False, []),
        Heading("D008168", "Lung", 0.875).having(False, [GENETICS]),
        Heading("D001249", "Asthma", 0.75).having(True, [GENETICS, DRUG_THERAPY]),
        Heading("D019819", "Budesonide", 0.5).having(True, []),
    ],
    "D006801",
    publication_types=[Label("D016449", "Randomized Controlled Trial", 0.875)],
    substances=[Label("D019819", "Budesonide", 0.5), Label("C000001", "pondamycin", 0.25)],
)
AS_MEDLINE = ["Asthma/*drug therapy/genetics", "*Budesonide", "Lung/genetics", "Humans"]
PARTS = {
    "major": ["D001249/Q000188", "D019819"],
    "subheadings": ["D001249/Q000235", "D001249/Q000188", "D008168/Q000235"],
    "publication_types": ["D016449"],
    "substances": ["D019819", "C000001"],
}
OTHER = Suggestion(
    WHOLE.citation,
    [Heading("D004372", "Ducks", 0.5).having(True, [])],
    "D004372",
    publication_types=[],
    substances=[],
)
BARE = Suggestion(WHOLE.citation, [Heading("D004372", "Ducks", 0.5)], "D004372")
VOCABULARY = Vocabulary.of(
    Descriptor(one.ui, one.name)
    for one in (*WHOLE.headings, *WHOLE.publication_types, *OTHER.headings)
)


def written(format, *citations, like=WHOLE):
    stream = io.BytesIO()
    suggestions = (replace(like, citation=one) for one in citations or [like.citation])
    write_suggestions(suggestions, stream, format)
    return stream.getvalue()


def read(content):
    stream = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    return list(read_citations(stream, resolver=HeadingResolver(lambda: VOCABULARY)))


def main_fields(one):
    return one.id, one.pmid, one.title, one.abstract, one.journal, one.year, one.doi
