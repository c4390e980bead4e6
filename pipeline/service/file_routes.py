"""The routes that take files in any input format. Nothing is kept between requests.

Citations stream through them and the answer waits on disk, so memory does not grow with a file.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import Annotated, Any, BinaryIO
from urllib.parse import quote

import orjson
from fastapi import APIRouter, Depends, File, Query, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import AfterValidator, BaseModel, Field, WithJsonSchema

from pipeline.output import FORMATS, write_suggestions
from pipeline.service.batcher import in_pieces
from pipeline.service.file_details import FileContents, FileDetails, nearest_format
from pipeline.service.limits import MEGABYTE, Limits
from pipeline.service.problems import too_large, writing_temporary_files
from pipeline.service.report import REPORT_HEADER
from pipeline.service.reviewed import reviewed, reviewed_parts
from pipeline.service.schemas import Choice, GivenCitation
from pipeline.service.served import Served
from pipeline.service.uploads import FormParts, Uploads
from pipeline.suggestion import Suggestion
from tasks.base.errors import InputError

_REPORTED: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The file, as an attachment.",
        "headers": {
            REPORT_HEADER: {
                "description": "JSON: `unreadable`, `problems` and `notices`, as in `/api/read`.",
                "schema": {"type": "string"},
            }
        },
    }
}


def _known_format(format: str) -> str:
    if format not in FORMATS:
        raise ValueError(f"choose among {', '.join(FORMATS)}")
    return format


# Swagger UI offers a file chooser in a list only for this spelling of the type.
Binary = Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]
Files = Annotated[list[Binary], File(description="Citations in any input format, read in order.")]
Records = Annotated[
    UploadFile,
    File(
        description="JSON: for each citation of `/api/read`, a list of `[ui, score]`, or null to "
        "leave it out, or a result as `/api/suggest` gives it. A result may also have `reviewed`, "
        "true or false, and `rejected`, the names of headings that were taken away."
    ),
]
FormatName = Annotated[
    str, AfterValidator(_known_format), Field(json_schema_extra={"enum": [*FORMATS]})
]


_STRICT = "Refuse the file if a record cannot be read."


class ReadQuery(BaseModel, extra="forbid"):
    column: list[str] = Field(
        [], description="The column that holds a part of the citations, as `title=NAME`."
    )
    strict: bool = Field(False, description=_STRICT)


class DetailsQuery(ReadQuery):
    details: bool = Field(False, description="Also give authors, own headings and reviews.")


class ExportQuery(ReadQuery):
    format: FormatName = "jsonl"


class IndexQuery(Choice, ExportQuery):
    # A download has no place to name the records left out but a header, which is easily missed.
    strict: bool = Field(True, description=_STRICT)


class Learned(BaseModel):
    """What the model was taught."""

    citations: int = Field(description="In this request.")
    total: int = Field(description="In all, with a citation that was taught again counted once.")
    f_before: float | None = Field(description="Micro-F by cross-validation; null with too few.")
    f_after: float | None


def upload_limits(limits: Limits) -> dict[str, int]:
    """The largest body of each route. Exporting and learning also send the headings."""
    size = limits.upload_bytes
    return {"/api/index": size, "/api/read": size, "/api/export": 2 * size, "/api/learn": 2 * size}


def file_routes(served: Served, limits: Limits) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Files"])
    download: dict[str, Any] = {"response_class": StreamingResponse, "responses": _REPORTED}

    @router.post("/index", dependencies=[Depends(FormParts())], **download)
    def index_a_file(file: Files, query: Annotated[IndexQuery, Query()]) -> Response:
        """The file that `meshline predict` would write."""
        indexer = served.indexer
        choice = query.model_dump(include=set(Choice.model_fields))
        indexer.model.system(query.system)
        trial, uploads = (Uploads(file, query.column, limits, query.strict) for _ in range(2))
        # A first reading refuses a file past a limit before any of it is indexed.
        if not deque(trial.citations(details=False), 1) and trial.report.problems:
            raise InputError(f"{trial.report.problems[0]}; no record can be read.")
        pieces = in_pieces(uploads.citations(FORMATS[query.format].details))
        suggestions = (one for piece in pieces for one in indexer.suggest(piece, **choice))
        counted = uploads.report.counting_unreadable_text(suggestions)
        return _download(counted, indexer.model.record_parts, uploads, query.format)

    @router.post("/read", dependencies=[Depends(FormParts())], response_model=FileContents)
    def read_a_file(file: Files, query: Annotated[DetailsQuery, Query()]) -> Response:
        """The file's citations, ready for `/api/suggest`, and its unreadable records."""
        uploads = Uploads(file, query.column, limits, query.strict)
        details = FileDetails(served.indexer.model) if query.details else None
        content = _written(lambda answer: _write_contents(answer, uploads, details))
        return StreamingResponse(content, media_type="application/json")

    @router.post("/export", dependencies=[Depends(FormParts("headings"))], **download)
    def export_reviewed_headings(
        file: Files,
        headings: Records,
        query: Annotated[ExportQuery, Query()],
    ) -> Response:
        """The file with headings of your choosing, such as suggestions after review."""
        uploads = Uploads(file, query.column, limits, query.strict)
        citations = uploads.citations(FORMATS[query.format].details)
        model, chosen = served.indexer.model, _content(headings, limits)
        suggestions = reviewed(model, citations, chosen)
        return _download(suggestions, reviewed_parts(model, chosen), uploads, query.format)

    @router.post("/learn", dependencies=[Depends(FormParts("headings"))])
    def learn_from_reviews(
        file: Files, headings: Records, query: Annotated[ReadQuery, Query()]
    ) -> Learned:
        """Teaches the model the results that have `"reviewed": true`. Needs `--learn-into`."""
        citations = Uploads(file, query.column, limits, query.strict).citations(details=False)
        reviews = reviewed(served.indexer.model, citations, _content(headings, limits))
        return Learned.model_validate(served.learn(reviews))

    return router


def _content(headings: UploadFile, limits: Limits) -> bytes:
    if (headings.size or 0) > limits.upload_bytes:
        raise too_large("The file of headings", f"{limits.upload_bytes / MEGABYTE:g} MB")
    return headings.file.read()


def _write_contents(answer: BinaryIO, uploads: Uploads, details: FileDetails | None) -> None:
    """As ``FileContents``."""
    rest: dict[str, Any] = {}
    answer.write(b'{"citations":[')
    citations = uploads.citations(bool(details), details.own.resolver if details else None)
    for number, citation in enumerate(citations):
        given = {key: getattr(citation, key) for key in GivenCitation.model_fields}
        if details:
            given |= details.of(citation)
        if details and not number:
            rest["format"] = nearest_format(citation, uploads.files[0].filename or "")
        answer.write(b"," * bool(number) + orjson.dumps(given))
    if details:
        rest |= {"names": details.names, "digest": uploads.digest()}
        uploads.report.notices += details.notices()
    answer.write(b"]," + orjson.dumps(uploads.report.model_dump() | rest)[1:])


def _download(
    suggestions: Iterable[Suggestion], parts: Collection[str], uploads: Uploads, format: str
) -> Response:
    if format == "bioasq":
        suggestions = uploads.report.counting_unlabelled(suggestions)
    content = _written(lambda answer: write_suggestions(suggestions, answer, format, parts))
    only_name = uploads.files[0].filename if len(uploads.files) == 1 else None
    name = quote(f"{PurePath(only_name or 'citations').stem}-mesh{FORMATS[format].suffix}", safe="")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
        **uploads.report.header(),
    }
    return StreamingResponse(content, headers=headers, media_type=FORMATS[format].media_type)


def _written(write: Callable[[BinaryIO], None]) -> Iterator[bytes]:
    """Calls ``write`` now, so that a failure is an error and not a cut-off answer."""

    def blocks() -> Iterator[bytes]:
        with writing_temporary_files(), TemporaryFile() as answer:
            write(answer)
            answer.seek(0)
            yield b""
            yield from iter(lambda: answer.read(1 << 18), b"")

    content = blocks()
    next(content)
    return content
