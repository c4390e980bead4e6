"""Finds input files, and fingerprints them by content."""

import glob
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tasks.base.errors import InputError
from tasks.io.files import file_digest, read_json, write_json
from tasks.io.locks import Lock
from tasks.io.streams import is_side_file, numeric_order
from tasks.runtime.shared_listings import agreed
from tasks.runtime.terminal import say

_SLOW_TO_HASH_BYTES = 2 << 30


class InputFile(Protocol):
    """A file that a stage will read, which may not be on this machine yet."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """Changes whenever the content does."""

    def fetched(self) -> AbstractContextManager[Path]:
        """The file on disk, for as long as it is being read."""


@dataclass(frozen=True)
class LocalFile:
    path: Path
    digest: str

    @property
    def name(self) -> str:
        return self.path.name

    @contextmanager
    def fetched(self) -> Iterator[Path]:
        """Yield the path. Afterwards, raise if the file has changed since it was fingerprinted."""
        try:
            self._check_md5()
            yield self.path
        finally:
            if _digest(self.path) != self.digest:
                raise InputError(
                    f"{self.path} changed after the run started; run the same command again."
                )

    def _check_md5(self) -> None:
        beside = self.path.with_name(f"{self.name}.md5")
        expected = md5_in(beside.read_text("latin-1")) if beside.is_file() else None
        if expected and md5_of(self.path) != expected:
            raise InputError(f"{self.path} does not match {beside.name}; download both again.")


def md5_in(text: str) -> str | None:
    """The checksum in NLM's ``MD5(NAME)= HEX`` or md5sum's ``HEX  NAME``."""
    found = re.match(r"\s*(?:MD5 ?\(.*\) ?= ?)?([0-9a-fA-F]{32})\b", text)
    return found[1].lower() if found else None


def md5_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def list_files(pattern: str) -> list[Path]:
    """The files that a path, folder or glob names, in the order in which they apply."""
    given = Path(pattern).expanduser()
    if os.path.exists(given) and not given.is_dir():  # noqa: PTH110, a glob may be too long a name
        return [given.absolute()]
    matches = [given] if given.is_dir() else map(Path, glob.glob(str(given), recursive=True))  # noqa: PTH207
    files = {file.absolute() for match in matches for file in _files_at(match)}
    if not files:
        problem = "holds no files" if given.is_dir() else "does not exist or matches no file"
        raise InputError(f"{pattern} {problem}; check the path.")
    return sorted(files, key=numeric_order)


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for child in path.iterdir():
            if not child.name.startswith("."):
                yield from _files_at(child)
    elif not is_side_file(path.name):
        yield path


def agreed_files(key: str, find: Callable[[], Sequence[Path]], workdir: Path) -> list[LocalFile]:
    """The files that ``find`` gives, with digests. A pool's workers all get the first's list."""
    found = agreed(key, lambda: _fingerprinted(find(), workdir))
    return [LocalFile(Path(path), digest) for path, digest in found]


def input_file(path: Path, workdir: Path) -> LocalFile:
    return agreed_files(f"file {path}", lambda: [path.expanduser()], workdir)[0]


def input_files(pattern: str, workdir: Path) -> list[LocalFile]:
    return agreed_files(f"files {pattern}", lambda: list_files(pattern), workdir)


def _fingerprinted(paths: Sequence[Path], workdir: Path) -> list[list[str]]:
    """Each path and its digest, which is cached until the file's size or dates change."""
    stamps = {str(path): _stamp(path) for path in map(Path.absolute, paths)}
    cache = workdir / "inputs.json"
    with Lock(workdir / "locks" / cache.name):
        known = {}
        with suppress(FileNotFoundError, ValueError):
            known = read_json(cache)
        new = [path for path, stamp in stamps.items() if known.get(path, [])[:-1] != stamp]
        if (size := sum(stamps[path][0] for path in new)) > _SLOW_TO_HASH_BYTES:
            say(f"Fingerprinting {size / 1e9:.0f} GB of input, which is needed only once")
        if new:
            known |= {path: [*stamps[path], _digest(Path(path))] for path in new}
            write_json(cache, known)
    return [[path, known[path][-1]] for path in stamps]


def _stamp(path: Path) -> list[int]:
    if not path.is_file():
        raise InputError(f"{path} does not exist or is not a plain file; check the path.")
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from error
