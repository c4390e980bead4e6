"""Downloads that resume, retry with back-off, and are checked before they are used."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import requests
import urllib3

from tasks.base.errors import DownloadError, InputError
from tasks.corpus.listing import md5_in, md5_of
from tasks.corpus.settings import NlmSettings
from tasks.io.locks import Lock, first_free
from tasks.io.streams import open_contents
from tasks.runtime.progress import report
from tasks.runtime.terminal import counted, say

Answer = TypeVar("Answer")

_TIMEOUT_S = 60
_LONGEST_PAUSE_S = 120.0
_WORTH_RETRYING = (403, 408, 416, 425, 429)
_WEB_PAGE = "the server answered with a web page or nothing"


class NotPublishedError(DownloadError):
    """The server was reached, and has no such file."""


class _FailedAttemptError(Exception):
    def __init__(self, cause: str, pause_s: float = 0) -> None:
        super().__init__(cause)
        self.pause_s = pause_s


def is_address(place: str) -> bool:
    return place.startswith(("http://", "https://"))


@dataclass(frozen=True)
class Downloader:
    folder: Path
    """Where files are kept. All processes that share it share its connections."""
    settings: NlmSettings

    def without_retries(self) -> "Downloader":
        return replace(self, settings=self.settings.model_copy(update={"attempts": 1}))

    def is_fresh(self, path: Path) -> bool:
        """Whether what was looked up and kept at ``path`` is too new to look up again."""
        hours = self.settings.relist_after_hours
        return bool(hours and path.exists() and time.time() - path.stat().st_mtime < 3600 * hours)

    def read(self, url: str, parse: Callable[[str], Answer | None]) -> Answer:
        """Download a small text and ``parse`` it. A result of None counts as a failed attempt."""
        return self._retrying(url, lambda: self._read_once(url, parse), lambda: 0)

    def fetch(self, url: str, *, has_md5: bool, again: bool = False) -> Path:
        """The file on disk. It gets its own name only once it is whole and checked."""
        target = self.folder / url.rpartition("/")[2]
        part = target.with_name(f"{target.name}.part")

        def attempt() -> None:
            md5 = self._read_once(f"{url}.md5", md5_in) if has_md5 else None
            self._append(url, part)
            if cause := _fault_in(part, md5):
                part.unlink()
                raise _FailedAttemptError(cause)

        with Lock(self.folder / f".{target.name}.lock"):
            if again or not target.exists():
                self._retrying(url, attempt, lambda: _size(part))
                part.replace(target)
        return target

    def _retrying(self, url: str, attempt: Callable[[], Answer], held: Callable[[], int]) -> Answer:
        """Repeat ``attempt`` until it succeeds. The failure count restarts when ``held`` grows."""
        failures, most = 0, held()
        while True:
            try:
                with self._connection():
                    return attempt()
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                failure = _FailedAttemptError(f"the connection failed: {type(error).__name__}")
            except _FailedAttemptError as error:
                failure = error
            failures, most = (0 if held() > most else failures + 1), max(most, held())
            if failures >= self.settings.attempts:
                raise (NotPublishedError if str(failure) == _WEB_PAGE else DownloadError)(
                    f"Could not download {url} in {counted(failures, 'attempt')} ({failure}); "
                    "check the network and run the same command again, which resumes the download."
                )
            backed_off = self.settings.first_pause_s * 2 ** max(failures - 1, 0)
            pause = min(max(backed_off, failure.pause_s), _LONGEST_PAUSE_S)
            say(f"{url}: {failure}; trying again in {pause:.0f} s")
            time.sleep(pause)

    @contextmanager
    def _connection(self) -> Iterator[None]:
        """Wait for one of the connections that the folder's users share."""
        slots = [self.folder / f".connection-{n}.lock" for n in range(self.settings.connections)]
        while not (slot := first_free(slots)):
            time.sleep(0.05)
        try:
            yield
        finally:
            slot.release()

    def _read_once(self, url: str, parse: Callable[[str], Answer | None]) -> Answer:
        with _get(url, 0) as response:
            if (answer := parse(response.text)) is None:
                raise _FailedAttemptError(f"{url} answered with an unexpected page")
            return answer

    def _append(self, url: str, part: Path) -> None:
        held = _size(part)
        with _get(url, held) as response:
            if response.status_code == 416:
                return  # Nothing lies beyond what is here, and the check will say if it is right.
            if "html" in response.headers.get("Content-Type", ""):
                raise _FailedAttemptError(_WEB_PAGE)
            if response.status_code != 206:
                held = 0
            total = held + int(response.headers.get("Content-Length", 0))
            with part.open("ab" if held else "wb") as file:
                for block in response.raw.stream(1 << 16, decode_content=False):
                    held += file.write(block)
                    report(held / max(total, held), f"downloading {part.stem}")


def _get(url: str, start: int) -> requests.Response:
    headers = {"User-Agent": "meshline", "Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    response = requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_S)
    status = response.status_code
    if response.ok or (start and status == 416):
        return response
    response.close()
    if status < 500 and status not in _WORTH_RETRYING:
        raise NotPublishedError(
            f"{url} answered HTTP {status}; check corpus.nlm.url. NLM withdraws its "
            "files each December: add --refresh to list the new ones."
        )
    asked = response.headers.get("Retry-After", "")
    raise _FailedAttemptError(f"HTTP {status}", int(asked) if asked.isdecimal() else 0)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _fault_in(path: Path, md5: str | None) -> str | None:
    """What is wrong with the file, by its MD5 or else by unpacking it; None if nothing is."""
    if md5:
        return None if md5_of(path) == md5 else "it does not match its .md5"
    try:
        for content in open_contents(path):
            if not content.opening or "<html" in content.opening[:2000].lower():
                return _WEB_PAGE
            while content.stream.read(1 << 20):
                pass
    except InputError:
        return "it arrived cut off or damaged"
    return None
