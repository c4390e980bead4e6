"""Reads NLM's files from the newest back, until they hold enough recent, indexed citations.

A later file revises or deletes an earlier one's records and never the reverse, so the last few
files alone give the current state of every citation that is in them.
"""

import json
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import xxhash

from tasks.base.errors import MeshlineError
from tasks.corpus.download import is_address
from tasks.corpus.listing import InputFile
from tasks.corpus.near_copies import load_signatures
from tasks.corpus.nlm import Release, RemoteFile
from tasks.corpus.parsed import KEYS, Keys
from tasks.corpus.settings import CorpusSettings
from tasks.corpus.splits import distinct_rows, usable
from tasks.io.files import read_json, write_json
from tasks.runtime.shared_listings import agreed
from tasks.runtime.terminal import counted, say

RECENT_YEARS = 2
"""A citation is recent if it is from at most this many years before the baseline's."""

_RECORDS_A_FILE = 30_000
"""The most that NLM puts in one. About half of a baseline file's have headings and an abstract."""
_GB_A_FILE = 0.045
_OLD_FILES_IN_A_ROW = 10
"""The baseline runs by PMID, but a few files in a row may be a journal's back issues."""


class RecentFiles:
    """How many of a release's last files a run takes. The answer is kept in the work folder."""

    def __init__(self, release: Release, settings: CorpusSettings) -> None:
        self._release, self._settings = release, settings
        self._wanted, self._since = settings.nlm.recent_citations, release.year - RECENT_YEARS
        filters = {"journals", "train_indexing", "test_indexing", "require_abstract"}
        asked = [
            settings.nlm.url,
            release.paths,
            self._wanted,
            settings.model_dump(include=filters),
        ]
        self._key = xxhash.xxh3_64_hexdigest(json.dumps(asked).encode())
        self._kept = release.downloader.folder / f"taken-{self._key}.json"

    def announce(self, mesh: str | None) -> None:
        """Say what is to be downloaded, or what is kept. ``mesh`` is the descriptors' place."""
        release, url = self._release, self._settings.nlm.url
        if self._kept.exists():
            day = time.strftime("%Y-%m-%d", time.localtime(self._kept.stat().st_mtime))
            last = Path(release.paths[-1]).name
            looked = not self._settings.nlm.relist_after_hours
            newer = "there are no newer ones" if looked else "--refresh looks for newer ones"
            say(f"Keeping the files chosen on {day}, up to {last}; {newer}")
            return
        updates = sum(path.startswith("updatefiles/") for path in release.paths)
        most = min(updates + math.ceil(2 * self._wanted / _RECORDS_A_FILE), len(release.paths))
        say(
            f"Will {'download' if is_address(url) else 'read'} the files of {url} from "
            f"{Path(release.paths[-1]).name} back, until they hold {self._wanted:,} indexed "
            f"citations from {self._since} or later. That may take {counted(most, 'file')}, about "
            f"{most * _GB_A_FILE:.1f} GB"
        )
        if mesh and is_address(mesh):
            say(
                f"Will also download MeSH {release.year}: its descriptors and qualifiers, {mesh}, "
                "and the supplementary concepts beside it"
            )
        if is_address(url):
            say(f"Downloads are kept in {release.downloader.folder}, and none is repeated")

    def files(
        self, parse: Callable[[InputFile], Path], is_parsed: Callable[[InputFile], bool]
    ) -> list[InputFile]:
        """The files in the order in which they apply. ``parse`` gives a file's checkpoint."""

        def count() -> int:
            with suppress(FileNotFoundError, ValueError):
                return int(read_json(self._kept))
            write_json(self._kept, taken := self._read_back(parse, is_parsed))
            return taken

        return self._release.files(self._release.paths[-agreed(f"recent {self._key}", count) :])

    def _read_back(
        self, parse: Callable[[InputFile], Path], is_parsed: Callable[[InputFile], bool]
    ) -> int:
        newest_first, folders = self._release.paths[::-1], list[Path]()
        found = old_files = 0
        for position, path in enumerate(newest_first):
            needs_next = (
                found + _RECORDS_A_FILE < self._wanted and old_files + 1 < _OLD_FILES_IN_A_ROW
            )
            if needs_next and (following := newest_first[position + 1 : position + 2]):
                (file,) = self._release.files(following)
                if isinstance(file, RemoteFile) and not is_parsed(file):
                    threading.Thread(target=_try_to_fetch, args=[file], daemon=True).start()
            folders.insert(0, parse(self._release.files([path])[0]))
            own = self._recent_in(np.load(folders[0] / KEYS))
            # The sum counts revised and deleted records too, so it is checked before it is trusted.
            if (found := found + own) >= self._wanted:
                found = self._standing_in(folders)
            say(f"{Path(path).name}: about {found:,} of {self._wanted:,} citations so far")
            if found >= self._wanted:
                return len(folders)
            old_files = old_files + 1 if path.startswith("baseline/") and not own else 0
            if old_files == _OLD_FILES_IN_A_ROW:
                break
        say(
            f"Found only {self._standing_in(folders):,} indexed citations from {self._since} or "
            f"later in {counted(len(folders), 'file')}; the run adds the older ones that are there"
        )
        return len(folders)

    def _recent_in(self, keys: Keys) -> int:
        return int(np.count_nonzero(usable(keys, self._settings) & (keys["year"] >= self._since)))

    def _standing_in(self, folders: Sequence[Path]) -> int:
        """The recent citations that are left after de-duplication."""
        keys = np.concatenate([np.load(folder / KEYS) for folder in folders])
        return self._recent_in(keys[distinct_rows(keys, partial(load_signatures, folders))[0]])


def _try_to_fetch(file: RemoteFile) -> None:
    """Downloads a file while another is parsed. After a failure it is tried again in its turn."""
    with suppress(MeshlineError, OSError):
        file.downloader.without_retries().fetch(file.url, has_md5=True)
