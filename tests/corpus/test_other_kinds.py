"""Files that hold no citations are named for what they are."""

import io
import random

import pytest

from tasks.base.errors import InputError
from tasks.corpus.reading import read_citations

STARTS = {
    "a PDF": b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n",
    "a PNG image": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "a JPEG image": b"\xff\xd8\xff\xe0\0\x10JFIF\0",
    "a GIF image": b"GIF89a\x10\0\x10\0",
    "a TIFF image": b"II*\0\x08\0\0\0",
    "a BMP image": b"BM\x36\n\0\0\0\0\0\0\x36\0",
    "a WebP image": b"RIFF\n\x01\0\0WEBPVP8 ",
    "a HEIC or AVIF image": b"\0\0\0\x18ftypheic",
    "not text": b"\x7fELF\x02\x01\x01\0",
}


@pytest.mark.parametrize("kind", STARTS)
def test_the_kind_is_named_and_no_bytes_are_shown(kind):
    content = STARTS[kind] + random.Random(0).randbytes(3000)
    with pytest.raises(InputError, match=f"is {kind}") as raised:
        list(read_citations(io.BytesIO(content), name="scan"))
    assert str(raised.value).isascii() and "\\" not in str(raised.value)
