"""The forms and JSON of Annif's REST API."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from pipeline.service.schemas import EXAMPLE, Text


class AnnifOptions(BaseModel):
    limit: int = Field(10, ge=0, description="Give at most this many subjects.")
    threshold: float = Field(0, ge=0, le=1, description="Give none with a lower score.")
    language: Literal["en"] = "en"


class AnnifForm(AnnifOptions):
    """A text to index."""

    text: Text = Field("", examples=[EXAMPLE["title"]], description="The first line is the title.")
    metadata_title: Text | None = Field(
        None, examples=[""], description="With this, `text` is the abstract."
    )
    metadata_journal: Text | None = Field(None, examples=[""])


class AnnifDocument(BaseModel, coerce_numbers_to_str=True, extra="allow"):
    """A text whose first line is its title, unless `metadata` has a `title`."""

    text: Text
    document_id: Text | None = None
    metadata: dict[str, Text] = Field({}, description="Read as a citation of `/api/suggest`.")

    def text_and_metadata(self) -> tuple[str, dict[str, Any]]:
        return self.text, (self.model_extra or {}) | self.metadata


class AnnifBatch(BaseModel):
    """Texts to index."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"documents": [{"text": EXAMPLE["title"]}]}]}
    )

    documents: list[AnnifDocument] = Field(fail_fast=True)


class AnnifSubject(BaseModel):
    """A descriptor, with a score from 0 to 1."""

    uri: str
    label: str
    notation: str = Field(description="The descriptor id.")
    score: float


class AnnifResults(BaseModel):
    """One text's subjects, best first."""

    results: list[AnnifSubject]


class AnnifBatchResults(AnnifResults):
    """One document's subjects, best first."""

    document_id: str | None


class AnnifGivenSubject(BaseModel):
    """A descriptor, by its URI or id, or else by its name."""

    uri: Text | None = None
    label: Text | None = None


class AnnifIndexedDocument(AnnifDocument):
    """A text with the subjects that are right for it."""

    subjects: list[AnnifGivenSubject] = Field(fail_fast=True)
