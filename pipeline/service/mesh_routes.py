"""The routes that look headings up, and that write them as a search query."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from pipeline.queries import QUERIES, QueryOptions
from pipeline.service.json_bodies import LimitedJsonRoute
from pipeline.service.mesh_search import Match
from pipeline.service.reviewed import descriptor_name
from pipeline.service.served import Served

Words = Annotated[
    str,
    Query(
        max_length=500,
        description="Words of a name or entry term, an id or a tree number.",
        openapi_examples={"entry term": {"value": "heart attack"}},
    ),
]


class Matches(BaseModel):
    """Best first."""

    matches: list[Match]


class QueryRequest(BaseModel):
    """Headings to search for."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"headings": ["D006801"]}]}
    )

    headings: list[str] = Field(description="Descriptor ids.")
    require_all: bool = Field(False, description="Join them with AND, not OR.")
    explode: bool = Field(True, description="Include the headings below each in the tree.")
    major: bool = Field(False, description="Only as major topics.")


class Queries(BaseModel):
    """One search in two query languages."""

    pubmed: str
    ovid: str


def mesh_routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["MeSH"], route_class=LimitedJsonRoute)

    @router.get("/mesh")
    def search_mesh(q: Words, limit: Annotated[int, Query(ge=1, le=100)] = 10) -> Matches:
        """The model's descriptors and supplementary concepts, exact matches first."""
        return Matches(matches=served.search.find(q, limit))

    @router.post("/query")
    def write_queries(request: QueryRequest) -> Queries:
        """A search for citations that carry these headings, for PubMed and for Ovid."""
        names = [descriptor_name(served.indexer.model, ui) for ui in request.headings]
        options = QueryOptions(request.require_all, request.explode, request.major)
        return Queries(**{language: write(names, options) for language, write in QUERIES.items()})

    return router
