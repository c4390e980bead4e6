"""Every error as one JSON shape: RFC 9457's problem details, which Annif's clients also read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from pipeline.service.report import for_http
from tasks.base.errors import InputError, MeshlineError, SettingsError
from tasks.io.streams import TooLargeError


class Problem(BaseModel):
    """Why a request failed."""

    title: str = Field(description="The name of the HTTP status.")
    status: int
    detail: str = Field(description="What was wrong, where, and what to do.")


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request was refused."}
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    content = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return JSONResponse(content, status, headers, "application/problem+json")


def too_large(what: str, limit: str) -> HTTPException:
    return HTTPException(
        413, f"{what} is over the limit of {limit}; split it, or use `meshline predict`."
    )


@contextmanager
def writing_temporary_files() -> Iterator[None]:
    """Turns a full or read-only temporary folder into status 507."""
    try:
        yield
    except OSError as error:
        raise HTTPException(
            507,
            f"The service cannot write a temporary file ({error.strerror}); start it with TMPDIR "
            "set to a writable folder with room.",
        ) from error


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        detail = error.detail
        if error.status_code in (404, 405) and detail == HTTPStatus(error.status_code).phrase:
            detail = f"There is no route {request.method} {request.url.path}; /docs lists them."
        return problem(error.status_code, detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes):
            return problem(415, "Send JSON, with the header Content-Type: application/json.")
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            place = f"{first['ctx']['error']} (character {first['loc'][-1]})"
            return problem(400, f"The body is not valid JSON: {place}.")
        place = ".".join(map(str, first["loc"][1:])) or "body"
        status = 413 if first["type"] == "string_too_long" else 400
        return problem(status, f"{place}: {first['msg']}; /docs describes the request.")

    @app.exception_handler(MeshlineError)
    async def unusable(request: Request, error: MeshlineError) -> JSONResponse:
        if isinstance(error, TooLargeError):
            return problem(413, str(error))
        return problem(
            400 if isinstance(error, InputError | SettingsError) else 500, for_http(str(error))
        )

    @app.exception_handler(Exception)
    async def failed(request: Request, error: Exception) -> JSONResponse:
        return problem(500, "The service failed; the terminal in which it runs shows why.")
