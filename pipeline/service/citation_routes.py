"""The routes that take citations as JSON, and the one that describes the model."""

from collections.abc import Mapping, Sized
from importlib.metadata import version
from typing import Annotated

import orjson
from fastapi import APIRouter, Body, Response

from pipeline.indexer import STALE_YEARS
from pipeline.models import is_starter, model_title
from pipeline.output import FORMATS
from pipeline.service.explain import explain
from pipeline.service.given import given_citations
from pipeline.service.json_bodies import LimitedJsonRoute
from pipeline.service.limits import Limits
from pipeline.service.problems import too_large
from pipeline.service.schemas import (
    CitationObject,
    Explanation,
    ModelFacts,
    Results,
    SuggestRequest,
    SystemScores,
)
from pipeline.service.served import Served
from tasks.mesh.labels import CHECK_TAGS

_VERSION = version("meshline")


def json_response(content: object, headers: Mapping[str, str] | None = None) -> Response:
    """Skips FastAPI's check of a response against its schema, which a large batch would feel."""
    return Response(orjson.dumps(content), headers=headers, media_type="application/json")


def check_batch(citations: Sized, limits: Limits) -> None:
    if len(citations) > limits.batch_citations:
        raise too_large(f"A batch of {len(citations):,}", f"{limits.batch_citations:,} citations")


def citation_routes(served: Served, limits: Limits) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Citations"], route_class=LimitedJsonRoute)

    @router.post("/suggest", response_model=Results)
    async def suggest_headings(request: SuggestRequest) -> Response:
        """The same headings and scores as `meshline predict` gives, for a batch of citations."""
        check_batch(request.citations, limits)
        notices: list[str] = []
        citations = given_citations(request.citations, notices.append, "citations")
        found = await served.batcher.suggest(
            citations, request.limit, request.threshold, request.system
        )
        answer = {"results": [suggestion.to_dict() for suggestion in found]}
        return json_response({**answer, "notices": notices} if notices else answer)

    @router.post("/explain", response_model_exclude_unset=True)
    def explain_headings(given: Annotated[CitationObject, Body()]) -> Explanation:
        """One citation's headings and near misses, with their reasons and places in the tree."""
        notices: list[str] = []
        (citation,) = given_citations([given], notices.append)
        return explain(served.indexer, citation, notices)

    @router.get("/model")
    async def describe_the_model() -> ModelFacts:
        """Answers as soon as the service is ready, so it also serves as a health check."""
        return _describe(served, limits)

    return router


def _describe(served: Served, limits: Limits) -> ModelFacts:
    model = served.indexer.model
    totals = [step["total"] for step in model.history if step["step"] == "learn"]
    scored = model.scores.get("systems", {})
    return ModelFacts(
        version=_VERSION,
        name=model_title(model, parents=False),
        is_starter=is_starter(model),
        stale_years=STALE_YEARS,
        digest=served.digest,
        can_learn=served.learn_into is not None,
        learned_citations=totals[-1] if totals else 0,
        mesh_year=model.mesh_year,
        training_citations=model.training_size,
        first_year=model.first_year,
        last_year=model.last_year,
        test_citations=model.scores.get("splits", {}).get("test"),
        refitted=model.refitted,
        default=model.default,
        calibrated=model.member(model.default).calibrated,
        record_parts=list(model.record_parts),
        check_tags=sorted(CHECK_TAGS),
        systems={name: SystemScores(**scored.get(name, {})) for name in model.systems},
        formats={name: format.suffix for name, format in FORMATS.items()},
        limits=limits,
    )
