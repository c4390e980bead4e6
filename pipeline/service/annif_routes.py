"""The routes of Annif's REST API that cataloguing tools use, with the model as one project."""

import math
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import expit

from pipeline.service.citation_routes import check_batch, json_response
from pipeline.service.given import read_objects
from pipeline.service.json_bodies import LimitedJsonRoute
from pipeline.service.limits import TEXT_LENGTH, Limits
from pipeline.service.problems import too_large
from pipeline.service.report import ReadingReport
from pipeline.service.schemas import EXAMPLE, Text
from pipeline.service.served import Served
from tasks.base.citation import Citation
from tasks.mesh.ids import uri_of
from tasks.model.batching import citations_of

PROJECT = "meshline"

ProjectId = Annotated[str, Path(openapi_examples={PROJECT: {"value": PROJECT}})]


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


def annif_routes(served: Served, limits: Limits) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["Annif"], route_class=LimitedJsonRoute)

    async def subjects(
        documents: Sequence[tuple[str, dict[str, Any]]], options: AnnifOptions
    ) -> tuple[list[list[object]], dict[str, str]]:
        """The subjects of each text with its metadata, and a header if there are notices.

        Annif ranks and cuts, whatever is assigned, and its scores lie between 0 and 1.
        """
        report, model, batcher = ReadingReport(), served.indexer.model, served.batcher
        calibrated = model.member(model.default).calibrated
        citations = _citations(documents, report)
        suggestions = await batcher.suggest(citations, options.limit or 1, -math.inf, parts=False)
        found: list[list[object]] = []
        for suggestion in report.counting_unreadable_text(suggestions):
            found.append([])
            for ui, name, given in suggestion.headings[: options.limit]:
                score = given if calibrated else float(expit(given))
                if score >= options.threshold:
                    subject = {"uri": uri_of(ui), "label": name, "notation": ui}
                    found[-1].append({**subject, "score": score})
        return found, report.header() if report.notices else {}

    @router.post("/projects/{project_id}/suggest", response_model=AnnifResults)
    async def suggest_subjects(
        project_id: ProjectId, form: Annotated[AnnifForm, Form()], request: Request
    ) -> Response:
        _check_project(project_id)
        # FastAPI takes an empty field for a missing one, but an empty text is no error in Annif.
        fields = await request.form()
        if len(fields.getlist("text")) != 1:
            raise HTTPException(400, "Send one field named text, as form data.")
        metadata = {
            name.removeprefix("metadata_"): value
            for name, value in fields.items()
            if name not in ("text", *AnnifOptions.model_fields)
        }
        (results,), headers = await subjects([(form.text, metadata)], form)
        return json_response({"results": results}, headers)

    @router.post("/projects/{project_id}/suggest-batch", response_model=list[AnnifBatchResults])
    async def suggest_subjects_for_a_batch(
        project_id: ProjectId, batch: AnnifBatch, options: Annotated[AnnifOptions, Query()]
    ) -> Response:
        _check_project(project_id)
        check_batch(batch.documents, limits)
        documents = [(one.text, (one.model_extra or {}) | one.metadata) for one in batch.documents]
        found, headers = await subjects(documents, options)
        pairs = zip(batch.documents, found, strict=True)
        answer = [{"document_id": one.document_id, "results": results} for one, results in pairs]
        return json_response(answer, headers)

    @router.get("/")
    async def describe_the_service() -> dict[str, str]:
        return {"title": "meshline", "version": version("meshline")}

    @router.get("/projects")
    async def list_projects() -> dict[str, Any]:
        return {"projects": [_describe(served)]}

    @router.get("/projects/{project_id}")
    async def describe_a_project(project_id: ProjectId) -> dict[str, Any]:
        _check_project(project_id)
        return _describe(served)

    @router.get("/vocabs")
    async def list_vocabularies() -> dict[str, Any]:
        return {"vocabs": [_describe(served)["vocab"]]}

    return router


def _check_project(project_id: str) -> None:
    if project_id != PROJECT:
        raise HTTPException(404, f"Project {project_id!r} not found; the only one is {PROJECT!r}.")


def _citations(
    documents: Sequence[tuple[str, dict[str, Any]]], report: ReadingReport
) -> list[Citation]:
    """From texts with their metadata, which is free-form and so is read as a file's record is."""
    described = read_objects([{"title": None, **keys} for _, keys in documents], report.note)
    return [_with_text(one, text) for one, (text, _) in zip(described, documents, strict=True)]


def _with_text(described: Citation, text: str) -> Citation:
    """``described`` is what the metadata gave. An abstract there adds to the text."""
    if max(len(described.title), len(described.abstract)) > TEXT_LENGTH:
        raise too_large("A title or abstract", f"{TEXT_LENGTH:,} characters")
    own = Citation(described.title, text) if described.title else next(citations_of(text))
    added = "" if described.abstract in text else described.abstract
    return replace(described, title=own.title, abstract=f"{own.abstract} {added}".strip())


def _describe(served: Served) -> dict[str, Any]:
    model = served.indexer.model
    size = len(model.vocabulary)
    return {
        "project_id": PROJECT,
        "name": f"meshline (MeSH {model.mesh_year})" if model.mesh_year else "meshline (MeSH)",
        "language": "en",
        "backend": {"backend_id": model.default},
        "vocab": {"vocab_id": "mesh", "languages": ["en"], "size": size, "loaded": True},
        "vocab_language": "en",
        "is_trained": True,
        "modification_time": served.saved.isoformat(timespec="seconds"),
    }
