"""Writers of suggestions. Each is imported only when it is used."""

from collections.abc import Collection, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from pipeline.suggestion import Suggestion


class Format(NamedTuple):
    suffix: str
    media_type: str
    details: bool = False
    """Whether it carries the input's other fields."""
    binary: bool = False


_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

# Each has a module of its name in this package, with a function ``write``.
FORMATS = {
    "table": Format(".txt", "text/plain; charset=utf-8"),
    "jsonl": Format(".jsonl", "application/jsonl"),
    "csv": Format(".csv", "text/csv; charset=utf-8", details=True),
    "xlsx": Format(".xlsx", _EXCEL, details=True, binary=True),
    "parquet": Format(".parquet", "application/vnd.apache.parquet", binary=True),
    "bioasq": Format(".json", "application/json"),
    "ris": Format(".ris", "application/x-research-info-systems", details=True),
    "nbib": Format(".nbib", "application/nbib", details=True),
}


def write_suggestions(
    suggestions: Iterable["Suggestion"],
    stream: BinaryIO,
    format: str,
    parts: Collection[str] | None = None,
) -> None:
    """Write one row for each, in order and in constant memory. The stream is left open.

    ``parts`` is the model's ``record_parts``. Without it the suggestions show which they have,
    which they cannot if none has a heading.
    """
    from pipeline.suggestion import with_parts

    if format not in FORMATS:
        raise ValueError(f"Unknown format {format!r}; choose among {', '.join(FORMATS)}.")
    suggestions, parts = with_parts(suggestions, parts)
    import_module(f"{__name__}.{format}").write(suggestions, stream, parts)
