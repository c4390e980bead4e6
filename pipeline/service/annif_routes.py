"""The routes of Annif's REST API that cataloguing tools use, with the model as one project."""

import math
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Path, Query, Request, Response
from pydantic import Field
from scipy.special import expit

from pipeline.service.annif_schemas import (
    AnnifBatch,
    AnnifBatchResults,
    AnnifForm,
    AnnifGivenSubject,
    AnnifIndexedDocument,
    AnnifOptions,
    AnnifResults,
)
from pipeline.service.citation_routes import check_batch, json_response
from pipeline.service.given import read_objects
from pipeline.service.json_bodies import LimitedJsonRoute
from pipeline.service.limits import TEXT_LENGTH, Limits
from pipeline.service.problems import too_large
from pipeline.service.report import ReadingReport
from pipeline.service.served import Served
from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.names import HeadingResolver
from tasks.mesh.ids import uri_of
from tasks.model.batching import citations_of
from tasks.model.model import Model

PROJECT = "meshline"

ProjectId = Annotated[str, Path(openapi_examples={PROJECT: {"value": PROJECT}})]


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
        documents = [one.text_and_metadata() for one in batch.documents]
        found, headers = await subjects(documents, options)
        pairs = zip(batch.documents, found, strict=True)
        answer = [{"document_id": one.document_id, "results": results} for one, results in pairs]
        return json_response(answer, headers)

    @router.post("/projects/{project_id}/learn", status_code=204)
    def learn_from_documents(
        project_id: ProjectId,
        documents: Annotated[list[AnnifIndexedDocument], Field(fail_fast=True)],
    ) -> None:
        """Needs `--learn-into`. It answers once the new model is saved and in use."""
        _check_project(project_id)
        check_batch(documents, limits)
        model = served.indexer.model
        citations = _citations([one.text_and_metadata() for one in documents], ReadingReport())
        resolver = model.resolver()
        served.learn(
            replace(citation, mesh=[_descriptor(model, resolver, each) for each in one.subjects])
            for citation, one in zip(citations, documents, strict=True)
        )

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


def _descriptor(model: Model, resolver: HeadingResolver, subject: AnnifGivenSubject) -> str:
    text = subject.uri or subject.label or ""
    if not (ui := model.vocabulary.find_id(text) or resolver.named(text)):
        raise InputError(
            f"The model's vocabulary has no subject {text[:80]!r}, so nothing was learned; give "
            "a descriptor's URI or id as uri, or its name as label."
        )
    return ui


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
