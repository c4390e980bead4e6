"""The service's routes and pages, put together."""

from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from pipeline.service.admission import Admission
from pipeline.service.annif_routes import annif_routes
from pipeline.service.citation_routes import citation_routes
from pipeline.service.file_routes import file_routes, upload_limits
from pipeline.service.guard import Guard
from pipeline.service.limits import JSON_DEPTH, JSON_VALUES, MEGABYTE, TEXT_LENGTH, Limits
from pipeline.service.mesh_routes import mesh_routes
from pipeline.service.problems import DOCUMENTED, answer_errors
from pipeline.service.served import Served

_STATIC = Path(__file__).with_name("static")


def create_app(served: Served, limits: Limits, hosts: Collection[str] | None) -> FastAPI:
    """``hosts`` are the names that the service answers to; None allows any."""
    # FastAPI's own pages for the OpenAPI document load their scripts from other sites.
    app = FastAPI(
        title="meshline",
        version=version("meshline"),
        description=_description(limits),
        # Relative, so that a proxy may put the service under a path.
        servers=[{"url": "."}],
        docs_url=None,
        redoc_url=None,
        responses=DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
    )
    app.include_router(citation_routes(served, limits))
    app.include_router(file_routes(served, limits))
    app.include_router(mesh_routes(served))
    app.include_router(annif_routes(served, limits))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(_STATIC / "reference.html")

    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    answer_errors(app)
    app.add_middleware(Admission, limits, upload_limits(limits))
    app.add_middleware(Guard, hosts)
    return app


def _description(limits: Limits) -> str:
    return (
        "MeSH headings for biomedical citations. A request may hold "
        f"{limits.body_bytes / MEGABYTE:g} MB and {limits.batch_citations:,} citations, and a file "
        f"{limits.upload_bytes / MEGABYTE:g} MB ({limits.unpacked_bytes / MEGABYTE:g} MB once "
        f"decompressed) and {limits.file_citations:,} citations. A title or abstract may have "
        f"{TEXT_LENGTH:,} characters, and a JSON body {JSON_VALUES:,} values nested "
        f"{JSON_DEPTH} deep."
    )
