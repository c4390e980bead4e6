"""The bytes and text of an input, whatever compression or archive it came in."""

import importlib
import io
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from tasks.base.errors import InputError, MeshlineError
from tasks.runtime import progress

Source = str | Path | IO[bytes]

_HEAD_BYTES = 1 << 20
_OPENING_CHARACTERS = 100_000
_MAX_LAYERS = 4
# Citations compress about tenfold. A small input may unpack by any factor.
_MAX_EXPANSION, _ANY_EXPANSION_BYTES = 500, 1 << 25
_DECOMPRESSORS = {
    b"\x1f\x8b": "isal.igzip",
    b"BZh": "bz2",
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
# Unicode and Windows-1252 are told reliably. The rest are told only where they fill the text.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac-roman", "cp1251", "cp932", "cp949", "gb18030"),
]
_NOT_ASCII = bytes(range(128, 256))
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


class TooLargeError(InputError):
    """An input unpacks to more than its reader allows."""


def is_side_file(name: str) -> bool:
    """Whether it is one of the files that lie beside data: checksums, notes, hidden files."""
    name = name.lower()
    return name.startswith((".", "~$", "readme", "thumbs.db", "desktop.ini")) or name.endswith(
        (".md5", ".sha256", ".part", "_stats.html")
    )


def numeric_order(path: PurePath) -> tuple[list[str], PurePath]:
    """By name, with numbers compared as numbers, so that NLM's updates follow its baseline."""
    return [
        part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)
    ], path


class Allowance:
    """Counts the unpacked bytes of one input against its limit, and against its packed size."""

    def __init__(self, name: str, limit: int | None) -> None:
        self._name, self._limit, self._spent = name, limit, 0
        self.packed_size = 0

    def spend(self, size: int) -> None:
        self.check(size)
        self._spent += size

    def check(self, size: int) -> None:
        if self._limit is not None and self._spent + size > self._limit:
            raise TooLargeError(
                f"{self._name} unpacks to more than {self._limit:,} bytes; give it in parts."
            )
        if self._spent + size > max(_ANY_EXPANSION_BYTES, _MAX_EXPANSION * self.packed_size):
            raise TooLargeError(
                f"{self._name} unpacks to more than {_MAX_EXPANSION} times its size, which "
                "citations do not; check the file, or unpack it first."
            )


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    """Name the file when a library finds it damaged. Each has error classes of its own."""
    try:
        yield
    except (MeshlineError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"{name} is cut off or damaged ({cause}); download or export it again."
        ) from error


class _Replay(io.RawIOBase):
    """A stream whose first bytes are known in advance, though it cannot seek."""

    def __init__(self, source: IO[bytes], name: str, size: int) -> None:
        self._source, self._name, self._size, self._given = source, name, size, 0
        self.allowance: Allowance | None = None
        """Where its bytes count as unpacked."""
        self.packed_for: Allowance | None = None
        """Where they count as the input's own size."""
        head = b""
        with unpacking(name):
            while len(head) < _HEAD_BYTES and (block := source.read(_HEAD_BYTES - len(head))):
                head += block
        self.head = head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self.head[self._given : self._given + len(buffer)]
        if not block and len(self.head) == _HEAD_BYTES:
            with unpacking(self._name):
                block = self._source.read(len(buffer))
        buffer[: len(block)] = block
        self._given += len(block)
        if self.packed_for:
            self.packed_for.packed_size = max(self._size, self._given)
        if self.allowance:
            self.allowance.spend(len(block))
        if self._size:
            progress.report(min(self._given / self._size, 1.0))
        return len(block)


@dataclass
class Content:
    """One unpacked file, to be read once."""

    name: str
    head: bytes
    """Its first megabyte."""
    stream: IO[bytes]
    allowance: Allowance
    path: Path | None = None
    """Where these very bytes lie on disk, if they do."""

    @cached_property
    def encoding(self) -> str:
        """Text that starts as ASCII is UTF-8."""
        import chardet

        guess = chardet.detect(
            # A full head may end inside a character.
            self.head.rstrip(_NOT_ASCII) if len(self.head) == _HEAD_BYTES else self.head,
            max_bytes=_HEAD_BYTES,
            include_encodings=_ENCODINGS,
            no_match_encoding="utf-8",
        )
        return (guess["encoding"] or "utf-8").replace("ascii", "utf-8")

    @cached_property
    def opening(self) -> str:
        """The first of its text, from which to tell the format."""
        text = self.head.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")
        if not text and len(self.head) == _HEAD_BYTES:
            raise InputError(f"{self.name} starts with a megabyte of blanks; check the file.")
        return text[:_OPENING_CHARACTERS]

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        try:
            yield io.TextIOWrapper(self.stream, self.encoding, newline=newline)
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {self.encoding} text throughout; save it as UTF-8."
            ) from error

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") if self.path else tempfile.TemporaryFile() as file:
            if not self.path:
                shutil.copyfileobj(self.stream, file)
                file.seek(0)
            yield file


def name_of(source: Source) -> str:
    return str(source) if isinstance(source, str | Path) else "The input"


def open_contents(
    source: Source, name: str | None = None, max_bytes: int | None = None
) -> Iterator[Content]:
    """The file, or each file in it if it is an archive. Only content decides, never a name."""
    source = Path(source) if isinstance(source, str) else source
    name = name or name_of(source)
    with ExitStack() as stack:
        path = source if isinstance(source, Path) and source.is_file() else None
        try:
            stream = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        except OSError as error:
            raise InputError(f"Cannot open {name} ({error.strerror}); check the path.") from error
        yield from _unpack(stream, name, Allowance(name, max_bytes), path, 0)


def _unpack(
    source: IO[bytes], name: str, allowance: Allowance, path: Path | None, layers: int
) -> Iterator[Content]:
    if layers > _MAX_LAYERS:
        raise InputError(f"{name} is packed more than {_MAX_LAYERS} layers deep; unpack it first.")
    size = path.stat().st_size if path else 0
    raw = _Replay(source, name, size)
    if not layers:
        raw.packed_for, allowance.packed_size = allowance, size
    content = Content(name, raw.head, io.BufferedReader(raw, 1 << 18), allowance, path)
    for magic, module in _DECOMPRESSORS.items():
        if raw.head.startswith(magic):
            with importlib.import_module(module).open(content.stream, "rb") as inner:
                yield from _unpack(inner, name, allowance, None, layers + 1)
            return
    raw.allowance = allowance
    if raw.head.startswith(b"PK\x03\x04"):
        yield from _unzip(content, layers)
    elif raw.head[257:263] in (b"ustar\x00", b"ustar "):
        yield from _untar(content, layers)
    else:
        yield content


def _unzip(content: Content, layers: int) -> Iterator[Content]:
    with content.seekable() as file:
        with unpacking(content.name):
            archive = zipfile.ZipFile(file)
        if _WORKBOOK_MEMBERS & set(archive.namelist()):
            content.allowance.spend(sum(member.file_size for member in archive.infolist()))
            file.seek(0)
            yield Content(content.name, content.head, file, content.allowance, content.path)
            return
        members = [(one.filename, one) for one in archive.infolist() if not one.is_dir()]
        yield from _unpack_members(content, members, archive.open, layers)


def _untar(content: Content, layers: int) -> Iterator[Content]:
    # tar stores a folder's files in no set order, so they cannot be read as they stream by.
    with content.seekable() as file:
        with unpacking(content.name):
            archive = tarfile.TarFile(fileobj=file)
            members = [(one.name, one) for one in archive if one.isfile()]
        yield from _unpack_members(content, members, archive.extractfile, layers)


def _unpack_members(
    archive: Content, members: list[tuple[str, Any]], open_member: Callable[[Any], Any], layers: int
) -> Iterator[Content]:
    """In the order of a folder's files, since a later record replaces an earlier one."""
    for path, member in sorted(members, key=lambda one: numeric_order(PurePosixPath(one[0]))):
        if not is_side_file(PurePosixPath(path).name):
            name = f"{archive.name} ({path})"
            with unpacking(name):
                inner = open_member(member)
            yield from _unpack(inner, name, archive.allowance, None, layers + 1)
