"""Streams the citations of a request's files within the limits, and reports on the reading."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import xxhash
from anyio.from_thread import check_cancelled
from fastapi import Request, UploadFile

from pipeline.service.limits import MEGABYTE, TEXT_LENGTH, Limits
from pipeline.service.problems import too_large
from pipeline.service.report import ReadingReport
from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.formats.column_names import parse_columns
from tasks.corpus.names import HeadingResolver
from tasks.corpus.reading import read_citations


class FormParts:
    """A dependency that refuses the parts of a form which the route would otherwise ignore."""

    def __init__(self, *once: str) -> None:
        self._once = once

    async def __call__(self, request: Request) -> None:
        for name, count in Counter(
            name for name, _ in (await request.form()).multi_items()
        ).items():
            if name in self._once and count > 1:
                raise InputError(f"The form has {count} parts named {name}; send one.")
            if name != "file" and name not in self._once:
                raise InputError(
                    f"The form has a part named {name[:40]!r}; name each file of citations "
                    "`file`, and give options in the query."
                )


class Uploads:
    """Files that are read in order, as one. Use it in the thread of a route."""

    def __init__(
        self, files: Sequence[UploadFile], columns: Sequence[str], limits: Limits, strict: bool
    ) -> None:
        """``columns`` are as ``title=NAME``. With ``strict``, an unreadable record is an error."""
        self.files, self._columns, self._limits, self._strict = (
            files,
            parse_columns(columns),
            limits,
            strict,
        )
        self._name = (files[0].filename or "The file") if len(files) == 1 else "The upload"
        self._records = 0
        self.report = ReadingReport()

    def digest(self) -> str:
        """Of the files' bytes, in order."""
        digest = xxhash.xxh3_128()
        for file in self.files:
            file.file.seek(0)
            for block in iter(partial(file.file.read, 1 << 20), b""):
                digest.update(block)
        return digest.hexdigest()

    def citations(
        self, details: bool, resolver: HeadingResolver | None = None
    ) -> Iterator[Citation]:
        """To be called once. ``report`` is whole when the last has been taken."""
        self._records = characters = 0
        for file in self.files:
            file.file.seek(0)
            name = file.filename or "The file"
            citations = read_citations(
                file.file,
                name=name,
                on_problem=self._note_problem,
                max_bytes=self._limits.unpacked_bytes,
                details=details,
                resolver=resolver,
                columns=self._columns,
                on_notice=self.report.note,
            )
            for number, one in enumerate(citations, 1):
                self._count_record()
                texts = one.title, one.abstract, one.id or "", one.journal or ""
                if max(map(len, texts)) > TEXT_LENGTH:
                    raise too_large(f"{name}, citation {number:,},", f"{TEXT_LENGTH:,} characters")
                characters += sum(map(len, texts)) + sum(len(value) for _, value in one.fields)
                # Each file's own bytes are limited as it is read. A field may repeat a text.
                if characters > 2 * (most := self._limits.unpacked_bytes):
                    raise too_large(self._name, f"{most / MEGABYTE:g} MB once decompressed")
                yield one

    def _note_problem(self, problem: str) -> None:
        if self._strict:
            raise InputError(
                f"{problem}; correct or remove that record, or add strict=false to keep the others."
            )
        self._count_record()
        self.report.note_problem(problem)

    def _count_record(self) -> None:
        check_cancelled()
        self._records += 1
        if self._records > self._limits.file_citations:
            raise too_large(self._name, f"{self._limits.file_citations:,} citations")
