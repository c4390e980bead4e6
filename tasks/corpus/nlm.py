"""NLM's baseline, updates and MeSH, from its server or from a mirror on disk."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tasks.base.errors import DownloadError, InputError
from tasks.corpus.download import Downloader
from tasks.corpus.listing import InputFile, LocalFile, agreed_files
from tasks.corpus.settings import NlmSettings
from tasks.io.files import read_json, write_json
from tasks.io.locks import Lock
from tasks.runtime.shared_listings import agreed
from tasks.runtime.terminal import say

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


def nlm_citations(settings: NlmSettings, workdir: Path) -> list[InputFile]:
    """The newest baseline's files and its updates, in the order in which they apply."""
    if not _is_address(settings.url):
        return list(agreed_files(f"mirror {settings!r}", lambda: _mirrored(settings), workdir))
    downloader = Downloader(workdir / "downloads", settings)
    paths = agreed(f"nlm {settings!r}", lambda: _chosen(_listing(downloader), settings))
    return [RemoteFile(f"{settings.url.rstrip('/')}/{path}", downloader) for path in paths]


def nlm_vocabulary(settings: NlmSettings, citations: InputFile, workdir: Path) -> LocalFile:
    """The MeSH of these citations' baseline. It changes within a year, so planning fetches it."""
    year, place = _mesh_place(settings, citations)

    def look() -> list[Path]:
        downloader = Downloader(workdir / "downloads", settings)
        return [_on_disk(place, settings) or _download_mesh(place, year, downloader)]

    return agreed_files(f"mesh {place}", look, workdir)[0]


def nlm_concepts(settings: NlmSettings, citations: InputFile, workdir: Path) -> LocalFile | None:
    """The supplementary file beside the descriptors'. A mirror need not have one."""
    year, descriptors = _mesh_place(settings, citations)
    place = re.sub(r"desc(?=[^/]*$)", "supp", descriptors, count=1)

    def look() -> list[Path]:
        if place != descriptors:
            if mirrored := _on_disk(descriptors, settings):
                beside = mirrored.with_name(place.rpartition("/")[2])
                if beside.is_file():
                    return [beside]
            else:
                with suppress(DownloadError):
                    downloader = Downloader(workdir / "downloads", settings)
                    return [_download_mesh(place, year, downloader)]
        say(
            f"Found no supp{year}.gz beside the descriptor file, so the run goes on without a list "
            "of supplementary concepts; to give one, set corpus.concepts"
        )
        return []

    return next(iter(agreed_files(f"concepts {place}", look, workdir)), None)


def _mesh_place(settings: NlmSettings, citations: InputFile) -> tuple[str, str]:
    """The baseline's year, and the address or path of that year's descriptor file."""
    year = f"20{_FILE_NAME.findall(citations.name)[0][0]}"
    return year, settings.mesh_url.replace("{year}", year)


def _on_disk(place: str, settings: NlmSettings) -> Path | None:
    if not _is_address(place):
        return Path(place).expanduser()
    mirrored = Path(settings.url).expanduser() / place.rpartition("/")[2]
    return mirrored if not _is_address(settings.url) and mirrored.is_file() else None


def _download_mesh(url: str, year: str, downloader: Downloader) -> Path:
    """The file from ``url``, else from NLM's other folder, else as it was last downloaded.

    MESH_FILES moves on to the next year up to two months before the baseline does, and the
    baseline's MeSH is then in the folder named for its year.
    """
    settings, cached = downloader.settings, downloader.folder / url.rpartition("/")[2]
    if _is_fresh(cached, settings):
        return cached
    folders = ("/MESH_FILES/", f"/{year}/")
    urls = dict.fromkeys([url, url.replace(*folders), url.replace(folders[1], folders[0])])
    # A missing file may answer with a web page, so no address is retried until each was tried.
    once = replace(downloader, settings=settings.model_copy(update={"attempts": 1}))
    for client in (once, downloader):
        for address in urls:
            try:
                return client.fetch(address, has_md5=False, again=True)
            except DownloadError as error:
                say(str(error).partition("; ")[0])
        if cached.exists():
            say(f"Using the copy of MeSH that was downloaded earlier, {cached}")
            return cached
    raise DownloadError(
        f"Could not download MeSH {year} from {' or '.join(urls)}; check the network and "
        "corpus.nlm.mesh_url, or give the file as --vocabulary."
    )


def _is_address(place: str) -> bool:
    return place.startswith(("http://", "https://"))


def _is_fresh(path: Path, settings: NlmSettings) -> bool:
    return path.exists() and time.time() - path.stat().st_mtime < 3600 * settings.relist_after_hours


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


def _mirrored(settings: NlmSettings) -> list[Path]:
    root = Path(settings.url).expanduser()
    found = (
        f"{folder}/{path.name}"
        for folder in _folders(settings)
        for path in (root / folder).glob("*")
    )
    return [root / path for path in _chosen(found, settings)]


def _listing(downloader: Downloader) -> list[str]:
    """The server's files, as last listed unless that was long ago."""
    settings, kept = downloader.settings, downloader.folder / "listing.json"
    asked = [f"{settings.url.rstrip('/')}/{folder}/" for folder in _folders(settings)]
    with Lock(downloader.folder / ".listing.lock"):
        with suppress(ValueError):
            if _is_fresh(kept, settings) and (last := read_json(kept))["asked"] == asked:
                return list(last["paths"])
        paths = [
            f"{folder}/{name}"
            for folder, url in zip(_folders(settings), asked, strict=True)
            for name in downloader.read(url, _names_in)
        ]
        _chosen(paths, settings)  # An unusable listing must not be kept.
        write_json(kept, {"asked": asked, "paths": paths})
        return paths


def _names_in(page: str) -> list[str] | None:
    """The files whose checksums the page lists, or None if it is not a folder's listing."""
    names = sorted(set(re.findall(r"(pubmed\d\dn\d{4}\.xml\.gz)\.md5", page)))
    return names if names or re.search("Index of|Directory listing", page) else None
