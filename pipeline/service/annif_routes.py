"""The routes of Annif's REST API that cataloguing tools use, with the model as one project."""

import math
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import expit

from pipeline.indexer import Indexer
from pipeline.service.batcher import Batcher
from pipeline.service.citation_routes import check_batch, json_response
from pipeline.service.limits import Limits
from pipeline.service.schemas import EXAMPLE, Text
from tasks.base.citation import Citation
from tasks.model.batching import citations_of
from tasks.model.folder import MANIFEST
from tasks.model.model import Model

PROJECT = "meshline"
URI_PREFIX = "http://id.nlm.nih.gov/mesh/"

ProjectId = Annotated[str, Path(examples=[PROJECT])]


class AnnifOptions(BaseModel):
    limit: int = Field(10, ge=0, description="Give at most this many subjects.")
    threshold: float = Field(0, ge=0, le=1, description="Give none with a lower score.")
    language: Literal["en"] = "en"


class AnnifForm(AnnifOptions):
    """A text to index."""

    text: Text = Field("", examples=[EXAMPLE["title"]], description="The first line is the title.")
    metadata_title: Text | None = Field(None, description="With this, `text` is the abstract.")
    metadata_journal: Text | None = None


class AnnifDocument(BaseModel, coerce_numbers_to_str=True):
    """A text whose first line is its title, unless `metadata` has a `title`."""

    text: Text
    document_id: Text | None = None
    metadata: dict[str, Text] = Field({}, description="`title` and `journal` are used.")


class AnnifBatch(BaseModel):
    """Texts to index."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"documents": [{"text": EXAMPLE["title"]}]}]}
    )

    documents: list[AnnifDocument]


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


def annif_routes(indexer: Indexer, batcher: Batcher, limits: Limits) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["Annif"])
    project = _describe(indexer.model)
    calibrated = indexer.model.member(indexer.model.default).calibrated

    async def subjects(citations: list[Citation], options: AnnifOptions) -> list[list[object]]:
        """Annif ranks and cuts, whatever is assigned, and its scores lie between 0 and 1."""
        found: list[list[object]] = []
        for suggestion in await batcher.suggest(citations, options.limit or 1, -math.inf):
            found.append([])
            for ui, name, given in suggestion.headings[: options.limit]:
                score = given if calibrated else float(expit(given))
                if score >= options.threshold:
                    subject = {"uri": URI_PREFIX + ui, "label": name, "notation": ui}
                    found[-1].append({**subject, "score": score})
        return found

    @router.post("/projects/{project_id}/suggest", response_model=AnnifResults)
    async def suggest_subjects(
        project_id: ProjectId, form: Annotated[AnnifForm, Form()], request: Request
    ) -> Response:
        _check_project(project_id)
        # FastAPI takes an empty field for a missing one, but an empty text is no error in Annif.
        if "text" not in await request.form():
            raise HTTPException(400, "The field text is missing; send it as form data.")
        citation = _citation(form.text, form.metadata_title, form.metadata_journal)
        return json_response({"results": (await subjects([citation], form))[0]})

    @router.post("/projects/{project_id}/suggest-batch", response_model=list[AnnifBatchResults])
    async def suggest_subjects_for_a_batch(
        project_id: ProjectId, batch: AnnifBatch, options: Annotated[AnnifOptions, Query()]
    ) -> Response:
        _check_project(project_id)
        check_batch(batch.documents, limits)
        citations = [
            _citation(one.text, one.metadata.get("title"), one.metadata.get("journal"))
            for one in batch.documents
        ]
        pairs = zip(batch.documents, await subjects(citations, options), strict=True)
        return json_response(
            [{"document_id": one.document_id, "results": results} for one, results in pairs]
        )

    @router.get("/")
    async def describe_the_service() -> dict[str, str]:
        return {"title": "meshline", "version": version("meshline")}

    @router.get("/projects")
    async def list_projects() -> dict[str, Any]:
        return {"projects": [project]}

    @router.get("/projects/{project_id}")
    async def describe_a_project(project_id: ProjectId) -> dict[str, Any]:
        _check_project(project_id)
        return project

    @router.get("/vocabs")
    async def list_vocabularies() -> dict[str, Any]:
        return {"vocabs": [project["vocab"]]}

    return router


def _check_project(project_id: str) -> None:
    if project_id != PROJECT:
        raise HTTPException(404, f"Project {project_id!r} not found; the only one is {PROJECT!r}.")


def _citation(text: str, title: str | None, journal: str | None) -> Citation:
    citation = Citation(title, text) if title else next(citations_of(text))
    citation.journal = journal
    return citation


def _describe(model: Model) -> dict[str, Any]:
    saved = datetime.fromtimestamp((model.folder / MANIFEST).stat().st_mtime, UTC)
    size = len(model.vocabulary)
    return {
        "project_id": PROJECT,
        "name": f"meshline (MeSH {model.mesh_year})" if model.mesh_year else "meshline (MeSH)",
        "language": "en",
        "backend": {"backend_id": model.default},
        "vocab": {"vocab_id": "mesh", "languages": ["en"], "size": size, "loaded": True},
        "vocab_language": "en",
        "is_trained": True,
        "modification_time": saved.isoformat(timespec="seconds"),
    }
