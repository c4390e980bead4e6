"""The JSON that the service takes and gives. Descriptions go into the OpenAPI document."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator

from pipeline.service.limits import TEXT_LENGTH, Limits
from tasks.base.citation import Citation
from tasks.corpus.entries import bare_doi

Text = Annotated[str, Field(max_length=TEXT_LENGTH)]

_IF_GIVEN = "Absent unless it is among the model's `record_parts`."

EXAMPLE: dict[str, Any] = {
    "title": "Propranolol lowers blood pressure and plasma renin in essential hypertension",
    "abstract": (
        "Forty men and women with essential hypertension, aged 38 to 64, took propranolol or "
        "placebo for twelve weeks in a double-blind clinical trial. Propranolol lowered blood "
        "pressure and heart rate, both at rest and during exercise. Plasma renin activity fell by "
        "half, and the patients whose renin was highest before treatment responded best. Cardiac "
        "output fell slightly, while urinary sodium and aldosterone did not change. Beta blockade "
        "may therefore act in part by suppressing renin."
    ),
}


class GivenCitation(BaseModel):
    """An article, with a title, an abstract or both.

    The names that files use for these also work, such as `abstractText`, `pmid` and `DOI`.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True, json_schema_extra={"examples": [EXAMPLE]})

    id: Text | None = Field(None, description="Given back with the headings.")
    title: Text | None = None
    abstract: Text | None = None
    journal: Text | None = Field(None, description="The journal's full title.")
    year: int | None = Field(None, ge=0, le=9999)
    doi: Text | None = Field(None, description="Given back with the headings.")

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if not self.model_fields_set & {"title", "abstract"}:
            raise ValueError("a citation needs the key title or abstract")
        return self

    def citation(self) -> Citation:
        texts, doi = (self.title or "", self.abstract or ""), bare_doi(self.doi or "")
        return Citation(*texts, self.id, self.journal, self.year, doi=doi)


def _object(given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise ValueError("a citation is a JSON object")
    return given


CitationObject = Annotated[
    dict[str, Any], PlainValidator(_object, json_schema_input_type=GivenCitation)
]
"""Described as a ``GivenCitation``, and checked as one once its keys have been read."""
Notices = Annotated[list[str], Field(description="Such as an unused key that looks like text.")]
Parts = Annotated[
    list[str],
    Field(description="Where a record lists it: `headings`, `publication_types`, `substances`."),
]
Unreadable = Annotated[
    bool, Field(description="True if the model knows too few of its words to give headings.")
]


class Choice(BaseModel, extra="forbid"):
    """Which headings to give. By default, those that the model assigns."""

    limit: int | None = Field(None, ge=1, description="Keep at most this many, best first.")
    threshold: float | None = Field(
        None,
        allow_inf_nan=False,
        description="Give every candidate with at least this score, in place of those assigned.",
    )
    system: str | None = Field(None, description="One of the model's systems, not the default.")


class SuggestRequest(Choice):
    """Citations to index. By default, each gets the headings that the model assigns."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"citations": [EXAMPLE]}]})

    citations: list[CitationObject] = Field(fail_fast=True)


class Descriptor(BaseModel):
    """A MeSH descriptor."""

    ui: str
    name: str


class Label(Descriptor):
    """A publication type or a substance, with its probability."""

    score: float


class Subheading(Label):
    """A qualifier of a heading, with the pair's probability."""

    major: bool = Field(description="Whether it carries the star.")


class Heading(Descriptor):
    """A descriptor, with the system's score for it."""

    score: float
    major: bool | None = Field(None, description=f"Whether it is a major topic. {_IF_GIVEN}")
    subheadings: list[Subheading] | None = Field(None, description=_IF_GIVEN)


class Record(BaseModel):
    id: str | None
    doi: str | None
    publication_types: list[Label] | None = Field(None, description=_IF_GIVEN)
    substances: list[Label] | None = Field(None, description=_IF_GIVEN)


class Result(Record):
    """One citation's record, each part best first."""

    headings: list[Heading]
    unreadable: Unreadable = False


class Results(BaseModel):
    """One result for each citation, in order."""

    results: list[Result]
    notices: Notices = []


class Span(BaseModel):
    """Part of the text, counted in Unicode code points."""

    field: Literal["title", "abstract"]
    start: int
    stop: int


class Word(BaseModel):
    """A word or pair of words that raised a heading's score in the linear model."""

    text: str
    weight: float = Field(description="What it added to the margin.")
    spans: list[Span]


class Place(BaseModel):
    """One of a heading's places in the MeSH tree."""

    tree: str = Field(description="The tree number.")
    category: str
    ancestors: list[Descriptor] = Field(description="From the broadest down to the parent.")


class Similar(BaseModel):
    """A training citation that resembles the given one."""

    id: str | None
    title: str
    journal: str | None
    year: int | None
    similarity: float = Field(description="The cosine of their tf-idf vectors.")


class ExplainedHeading(Heading):
    """A heading and the reasons for it. A kind that the model lacks is left empty."""

    assigned: bool = Field(description="False for a near miss.")
    places: list[Place]
    parts: Parts
    matches: list[Span] = Field(description="Where the text has its name or an entry term.")
    words: list[Word] = Field(description="The words that weighed most, heaviest first.")
    votes: int = Field(description="How many of the nearest training citations carry it.")
    similar: list[Similar] = Field(description="The closest of those.")
    note: str = Field(description="Any other reason that a member gives, as a sentence.")


class Explanation(Record):
    """The assigned headings, then the near misses, which have no stars or subheadings."""

    title: str = Field(description="With `abstract`, the text in which spans are counted.")
    abstract: str
    headings: list[ExplainedHeading]
    neighbours: int = Field(description="How many training citations `votes` is counted among.")
    unreadable: Unreadable
    notices: Notices


class SystemScores(BaseModel):
    """A system's scores on the test split; null where it was not scored."""

    micro_p: float | None = None
    micro_r: float | None = None
    micro_f: float | None = None
    macro_f: float | None = None


class ModelFacts(BaseModel):
    """What the model was trained on, how it scored, and what the service accepts."""

    version: str = Field(description="meshline's version.")
    name: str = Field(description="Which model this is.")
    is_starter: bool = Field(description="Whether it is the one that comes with the package.")
    digest: str = Field(description="Changes whenever the model does.")
    can_learn: bool = Field(description="Whether the service was started with `--learn-into`.")
    learned_citations: int = Field(description="How many it was taught after its training.")
    mesh_year: int | None
    training_citations: int
    first_year: int | None = Field(description="Of the training citations.")
    last_year: int | None
    stale_years: int = Field(description="Citations from longer after that are too new for it.")
    test_citations: int | None
    refitted: bool = Field(description="Whether it was trained again on all splits after scoring.")
    default: str = Field(description="The system that answers unless another is named.")
    calibrated: bool = Field(description="Whether the default's scores are probabilities.")
    record_parts: list[str] = Field(
        description="Which it gives of `major`, `subheadings`, `publication_types`, `substances`."
    )
    check_tags: list[str] = Field(description="The descriptors, such as Humans, to show last.")
    systems: dict[str, SystemScores]
    formats: dict[str, str] = Field(description="The output formats, with their file suffixes.")
    limits: Limits
