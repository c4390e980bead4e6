"""The most that the service accepts in one request, and in all that it holds at once."""

from pydantic import BaseModel, Field

MEGABYTE = 1_000_000
TEXT_LENGTH = 100_000
"""Characters in a title or an abstract."""
JSON_VALUES = 250_000
"""Values in a JSON body. Parsed, each takes about 100 bytes, however short it is as text."""
JSON_DEPTH = 64
"""Lists and objects inside one another in a JSON body."""


class Limits(BaseModel, frozen=True):
    """A request past one of these is refused with status 413."""

    body_bytes: int = Field(
        default=10 * MEGABYTE, description="The body of a request without a file."
    )
    batch_citations: int = Field(default=1_000, description="Citations in such a request.")
    upload_bytes: int = Field(default=100 * MEGABYTE, description="A file as it is sent.")
    unpacked_bytes: int = Field(
        default=500 * MEGABYTE, description="A file once it is decompressed."
    )
    file_citations: int = Field(default=50_000, description="Citations in a file.")
    held_bytes: int = Field(
        default=1_000 * MEGABYTE,
        description="All unanswered requests together. One more is refused with status 503.",
    )
