"""NLM's baseline and updates, from its server or from a mirror on disk."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tasks.base.errors import InputError
from tasks.corpus.download import Downloader, is_address
from tasks.corpus.listing import InputFile, agreed_files
from tasks.corpus.settings import NlmSettings
from tasks.io.files import read_json, write_json
from tasks.io.locks import Lock
from tasks.runtime.shared_listings import agreed

_FILE_NAME = re.compile(r"pubmed(\d\d)n(\d{4})\.xml\.gz")


@dataclass(frozen=True)
class RemoteFile:
    url: str
    downloader: Downloader

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def digest(self) -> str:
        """NLM corrects a citation in a later file, so a name always has the same content."""
        return self.name

    @contextmanager
    def fetched(self) -> Iterator[Path]:
        path = self.downloader.fetch(self.url, has_md5=True)
        try:
            yield path
        except InputError:
            # It may have been damaged since it was checked, so the next attempt fetches it again.
            path.unlink(missing_ok=True)
            raise


@dataclass(frozen=True)
class Release:
    """The newest baseline and its updates."""

    paths: list[str]
    """Each file as ``folder/name``, in the order in which they apply."""
    downloader: Downloader
    workdir: Path

    @classmethod
    def listed(cls, settings: NlmSettings, workdir: Path) -> "Release":
        downloader = Downloader(workdir / "downloads", settings)
        paths = agreed(f"nlm {settings!r}", lambda: _chosen(_listing(downloader), settings))
        return cls(paths, downloader, workdir)

    @property
    def year(self) -> int:
        return 2000 + int(_FILE_NAME.findall(self.paths[0])[0][0])

    def files(self, paths: Sequence[str]) -> list[InputFile]:
        url = self.downloader.settings.url
        if is_address(url):
            return [RemoteFile(f"{url.rstrip('/')}/{path}", self.downloader) for path in paths]
        on_disk = [Path(url).expanduser() / path for path in paths]
        key = f"mirror {url} {paths[0]} {paths[-1]}"
        return list(agreed_files(key, lambda: on_disk, self.workdir))


def _folders(settings: NlmSettings) -> list[str]:
    return ["baseline", "updatefiles"] if settings.updates else ["baseline"]


def _chosen(paths: Iterable[str], settings: NlmSettings) -> list[str]:
    """The newest year's ``folder/name`` paths, in order. Folders may hold two years' files."""
    numbered = sorted(
        (found[1], found[2], path)
        for path in paths
        if (found := _FILE_NAME.fullmatch(path.partition("/")[2]))
    )
    years = [year for year, _, path in numbered if path.startswith("baseline/")]
    if not years:
        raise InputError(
            f"{settings.url} has no baseline/pubmedYYnNNNN.xml.gz; set corpus.nlm.url to the "
            "folder that holds baseline and updatefiles."
        )
    current = [(int(number), path) for year, number, path in numbered if year == years[-1]]
    current = current[-settings.newest_files :]
    numbers = {number for number, _ in current}
    if missing := sorted(set(range(min(numbers), max(numbers))) - numbers):
        raise InputError(
            f"{settings.url} lacks pubmed{years[-1]}n{missing[0]:04d}.xml.gz; try again once it is "
            "complete, or give the files that you have as --corpus."
        )
    return [path for _, path in current]


def _listing(downloader: Downloader) -> list[str]:
    """The files as last listed, unless that was long ago."""
    settings, kept = downloader.settings, downloader.folder / "listing.json"
    asked = [f"{settings.url.rstrip('/')}/{folder}/" for folder in _folders(settings)]
    remote = is_address(settings.url)
    # A folder costs nothing to list, so its list is kept only where it is to be kept for good.
    keeps = remote or math.isinf(settings.relist_after_hours)

    def names_at(place: str) -> list[str]:
        if remote:
            return downloader.read(place, _names_in)
        return [path.name for path in Path(place).expanduser().glob("*")]

    with Lock(downloader.folder / ".listing.lock"):
        with suppress(ValueError):
            if keeps and downloader.is_fresh(kept) and (last := read_json(kept))["asked"] == asked:
                return list(last["paths"])
        paths = [
            f"{folder}/{name}"
            for folder, place in zip(_folders(settings), asked, strict=True)
            for name in names_at(place)
        ]
        _chosen(paths, settings)  # An unusable listing must not be kept.
        write_json(kept, {"asked": asked, "paths": paths})
        return paths


def _names_in(page: str) -> list[str] | None:
    """The files whose checksums the page lists, or None if it is not a folder's listing."""
    names = sorted(set(re.findall(r"(pubmed\d\dn\d{4}\.xml\.gz)\.md5", page)))
    return names if names or re.search("Index of|Directory listing", page) else None
