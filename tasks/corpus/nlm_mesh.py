"""The descriptors and supplementary concepts of a baseline's year, from NLM or a mirror."""

import re
from contextlib import suppress
from pathlib import Path

from tasks.base.errors import DownloadError
from tasks.corpus.download import Downloader, NotPublishedError, is_address
from tasks.corpus.listing import LocalFile, agreed_files
from tasks.corpus.settings import NlmSettings
from tasks.runtime.terminal import say


def mesh_place(settings: NlmSettings, year: int) -> str:
    """The address or path of that year's descriptor file. A mirror on disk may have its own."""
    place = settings.mesh_url.replace("{year}", str(year))
    mirrored = Path(settings.url).expanduser() / place.rpartition("/")[2]
    if is_address(place) and not is_address(settings.url) and mirrored.is_file():
        return str(mirrored)
    return place


def nlm_vocabulary(year: int, downloader: Downloader, workdir: Path) -> LocalFile:
    """MeSH changes within a year, so planning fetches it."""
    place = mesh_place(downloader.settings, year)

    def look() -> list[Path]:
        if is_address(place):
            return [_download(place, year, downloader)]
        return [Path(place).expanduser()]

    return agreed_files(f"mesh {place}", look, workdir)[0]


def nlm_concepts(year: int, downloader: Downloader, workdir: Path) -> LocalFile | None:
    """The supplementary file beside the descriptors', or None if the server or mirror has none."""
    descriptors = mesh_place(downloader.settings, year)
    place = re.sub(r"desc(?=[^/]*$)", "supp", descriptors, count=1)

    def look() -> list[Path]:
        if place != descriptors and (found := _if_published(place, year, downloader)):
            return [found]
        say(
            f"Found no supp{year}.gz beside the descriptor file, so the run goes on without a list "
            "of supplementary concepts; to give one, set corpus.concepts"
        )
        return []

    return next(iter(agreed_files(f"concepts {place}", look, workdir)), None)


def _if_published(place: str, year: int, downloader: Downloader) -> Path | None:
    if not is_address(place):
        return path if (path := Path(place).expanduser()).is_file() else None
    # The note lets a rerun plan the same graph without asking the server.
    note = downloader.folder / f"{place.rpartition('/')[2]}.missing"
    if not downloader.is_fresh(note):
        with suppress(NotPublishedError):
            found = _download(place, year, downloader)
            note.unlink(missing_ok=True)
            return found
        note.touch()
    return None


def _download(url: str, year: int, downloader: Downloader) -> Path:
    """The file from ``url``, else from NLM's other folder, else as it was last downloaded.

    MESH_FILES moves on to the next year up to two months before the baseline does, and the
    baseline's MeSH is then in the folder named for its year.
    """
    cached = downloader.folder / url.rpartition("/")[2]
    if downloader.is_fresh(cached):
        return cached
    folders = ("/MESH_FILES/", f"/{year}/")
    urls = dict.fromkeys([url, url.replace(*folders), url.replace(folders[1], folders[0])])
    errors = {}
    # A missing file may answer with a web page, so no address is retried until each was tried.
    for client in (downloader.without_retries(), downloader):
        for address in urls:
            try:
                return client.fetch(address, has_md5=False, again=True)
            except DownloadError as error:
                errors[address] = error
                say(str(error).partition("; ")[0])
        if cached.exists():
            say(f"Using the copy of MeSH that was downloaded earlier, {cached}")
            return cached
    missing = all(isinstance(error, NotPublishedError) for error in errors.values())
    raise (NotPublishedError if missing else DownloadError)(
        f"Could not download MeSH {year} from {' or '.join(urls)}; check the network and "
        "corpus.nlm.mesh_url and run the same command again, or give the file as "
        f"{'corpus.concepts' if cached.name.startswith('supp') else '--vocabulary'}."
    )
