"""Downloads, against a loopback server that misbehaves and a folder that stands in for PyPI."""

import gzip
import hashlib
import json
import re
import threading
import time
import zipfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from tasks.base.errors import DownloadError, InputError
from tasks.base.task import lineage
from tasks.corpus import download, sample
from tasks.corpus.download import Downloader
from tasks.corpus.sample import BundledFile, Wheel
from tasks.corpus.settings import CorpusSettings, NlmSettings
from tasks.corpus.task import concept_source, plan_corpus
from tasks.io.files import file_digest
from tasks.mesh.vocabulary import Vocabulary
from tasks.runtime.shared_listings import sharing
from tests import invented
from tests.corpus import writers
from tests.stages import build

FIRST = "/baseline/pubmed26n0001.xml.gz"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server, path = self.server, self.server.root / self.path.lstrip("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.asked.append((self.path, start))
        fault = server.faults[self.path].pop(0) if server.faults[self.path] else None
        if fault == "html":
            return self.answer(200, b"<html><body>Try later</body></html>")
        if fault == "busy":
            return self.answer(503, b"", {"Retry-After": "7"})
        if path.is_dir():
            links = "".join(f'<a href="{one.name}">{one.name}</a>' for one in path.iterdir())
            return self.answer(200, f"<html><title>Index of /</title>{links}</html>".encode())
        if not path.exists():
            return self.answer(404, b"")
        data = path.read_bytes()
        if fault == "corrupt":
            data = data[:-40] + bytes(40)
        if fault == "whole" or not start:
            return self.answer(200, data, drop=fault == "drop")
        return self.answer(206 if start < len(data) else 416, data[start:], drop=fault == "drop")

    def answer(self, status, body, headers=(), drop=False):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:200] if drop else body)


def publish(root, folder, number, year=26):
    path = root / folder / f"pubmed{year}n{number:04d}.xml.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        gzip.compress(writers.xml(invented.citations(20, number, 100 * number)).encode())
    )
    md5 = hashlib.md5(path.read_bytes()).hexdigest()
    path.with_name(f"{path.name}.md5").write_text(f"MD5({path.name})= {md5}\n")


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.root, server.url = tmp_path / "nlm", f"http://127.0.0.1:{server.server_port}"
        server.asked, server.faults, server.pauses = [], defaultdict(list), []
        monkeypatch.setattr(
            download, "time", SimpleNamespace(sleep=server.pauses.append, time=time.time)
        )
        for folder, number in [("baseline", 1), ("baseline", 2), ("updatefiles", 3)]:
            publish(server.root, folder, number)
        publish(server.root, "updatefiles", 900, year=25)
        mesh = invented.write_vocabulary_tsv(tmp_path / "mesh.tsv").read_bytes()
        (server.root / "desc2026.gz").write_bytes(gzip.compress(mesh))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def settings_for(server, **changes):
    places = {"url": server.url, "mesh_url": server.url + "/desc{year}.gz"}
    return NlmSettings(**{"enabled": True, "attempts": 4, **places, **changes})


def plan(server, **changes):
    settings = CorpusSettings(nlm=settings_for(server, **changes))
    return plan_corpus(None, None, settings, server.root.parent / "work")


def fetch(server, path=FIRST):
    downloader = Downloader(server.root.parent / "downloads", settings_for(server))
    return downloader.fetch(server.url + path, has_md5=path == FIRST).read_bytes()


def labels(stage):
    return [reader.label[-4:] for reader in stage.readers]


def test_dropped_connections_resume_for_as_long_as_bytes_arrive(server):
    server.faults[FIRST] = ["drop"] * 6
    assert fetch(server) == (server.root / FIRST[1:]).read_bytes()
    assert [start for path, start in server.asked if path == FIRST] == list(range(0, 1400, 200))


@pytest.mark.parametrize("path", [FIRST, "/desc2026.gz"])
@pytest.mark.parametrize(
    "faults",
    [["corrupt"], ["html"], ["busy"], ["drop", "whole"], ["drop", "html"], ["drop", "corrupt"]],
)
def test_a_bad_answer_is_tried_again(server, path, faults):
    server.faults[path], server.faults[f"{path}.md5"] = list(faults), ["html"]
    assert fetch(server, path) == (server.root / path[1:]).read_bytes()
    assert not server.faults[path]


def test_lasting_faults_back_off_and_stop_with_the_cause(server):
    server.faults[FIRST] = ["busy", *["corrupt"] * 3]
    with pytest.raises(DownloadError, match=r"pubmed26n0001.*4 attempts.*\.md5"):
        fetch(server)
    assert server.pauses == [7, 4, 8]
    assert not list((server.root.parent / "downloads").glob("pubmed*"))
    with pytest.raises(DownloadError, match="404"):
        fetch(server, "/desc1999.gz")


def test_a_download_killed_at_its_last_byte_is_kept(server):
    data = (server.root / FIRST[1:]).read_bytes()
    (server.root.parent / "downloads").mkdir()
    (server.root.parent / "downloads/pubmed26n0001.xml.gz.part").write_bytes(data)
    assert fetch(server) == data
    assert (FIRST, 0) not in server.asked


def test_workers_share_connections_and_files(server, monkeypatch):
    open_now, counts, real = [], [], Downloader._append

    def counted(*arguments):
        open_now.append(1)
        counts.append(len(open_now))
        threading.Event().wait(0.05)
        real(*arguments)
        open_now.pop()

    monkeypatch.setattr(Downloader, "_append", counted)
    files = [reader.file for reader in plan(server, connections=1).readers] * 2
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda file: file.downloader.fetch(file.url, has_md5=True), files))
    assert counts == [1] * 4


def test_a_whole_corpus_and_then_one_update(server):
    server.faults["/baseline/"], server.faults[FIRST] = ["html"], ["drop", "corrupt"]
    with sharing(pool := {}):
        stage = build(plan(server))
    assert json.loads((stage.folder / "summary.json").read_bytes())["records"] == 60
    assert Vocabulary.load(stage.folder / "vocabulary.parquet").year == 2026
    publish(server.root, "updatefiles", 4)
    server.asked.clear()
    assert plan(server, connections=1).fingerprint == stage.fingerprint
    assert not server.asked
    later = plan(server, relist_after_hours=0)
    waiting = [one.label for one in lineage(later) if not one.complete()]
    assert waiting == ["read-pubmed26n0004", "corpus"]
    with sharing(pool):
        assert plan(server).fingerprint == stage.fingerprint


CURRENT, ARCHIVED = "/mesh/MESH_FILES/xmlmesh/desc2026.gz", "/mesh/2026/xmlmesh/desc2026.gz"


def mesh_from(server, address=CURRENT, **changes):
    url = server.url + address.replace("2026", "{year}")
    return plan(server, mesh_url=url, relist_after_hours=0, **changes).vocabulary.file


def move_mesh(server, address):
    (server.root / address[1:]).parent.mkdir(parents=True)
    return (server.root / "desc2026.gz").rename(server.root / address[1:])


@pytest.mark.parametrize(("asked", "found"), [(CURRENT, ARCHIVED), (ARCHIVED, CURRENT)])
@pytest.mark.parametrize("fault", [None, "html", "busy"])
def test_mesh_is_found_in_either_folder_without_a_wait(server, asked, found, fault):
    server.faults[asked] = [fault] * 9
    assert move_mesh(server, found).read_bytes() == mesh_from(server, asked).path.read_bytes()
    assert not server.pauses


def test_mesh_is_tried_again_when_there_is_no_copy(server):
    server.faults[ARCHIVED] = ["busy", "corrupt", "html"]
    assert move_mesh(server, ARCHIVED).read_bytes() == mesh_from(server).path.read_bytes()


@pytest.mark.parametrize("fault", [None, "html", "busy"])
def test_withdrawn_mesh_is_taken_from_the_last_download(server, fault, capsys):
    published = move_mesh(server, CURRENT)
    first = mesh_from(server)
    published.unlink()
    server.faults[CURRENT] = [fault] * 9
    assert mesh_from(server) == first
    assert "downloaded earlier" in capsys.readouterr().err
    first.path.unlink()
    with pytest.raises(DownloadError, match=f"{CURRENT} or .*{ARCHIVED}.*--vocabulary"):
        mesh_from(server)


def concepts_from(server, **changes):
    settings = CorpusSettings(nlm=settings_for(server, **changes))
    return concept_source(None, None, settings, server.root.parent / "work")


def test_concepts_come_from_either_folder_and_then_the_last_download(server, capsys):
    changes = {"mesh_url": server.url + CURRENT, "relist_after_hours": 0}
    assert concepts_from(server, **changes) is None
    assert "Found no supp2026.gz" in capsys.readouterr().err
    published = move_mesh(server, ARCHIVED.replace("desc", "supp"))
    first = concepts_from(server, **changes)
    assert (first.name, first.path.read_bytes()) == ("supp2026.gz", published.read_bytes())
    published.unlink()
    assert concepts_from(server, **changes) == first


def test_concepts_of_a_mirror_on_disk_need_no_network(server):
    assert concepts_from(server, url=str(server.root)) is None
    beside = invented.write_concepts_tsv(server.root / "supp2026.gz")
    assert (concepts_from(server, url=str(server.root)).path, server.asked) == (beside, [])


def test_newest_files_and_gaps(server):
    assert labels(plan(server, newest_files=2)) == ["0002", "0003"]
    assert labels(plan(server, updates=False)) == ["0001", "0002"]
    publish(server.root, "updatefiles", 5)
    with pytest.raises(InputError, match="lacks pubmed26n0004"):
        plan(server)


def test_a_mirror_on_disk_needs_no_network(server):
    stage = build(plan(server, url=str(server.root)))
    assert labels(stage) == ["0001", "0002", "0003"]
    assert not server.asked
    with pytest.raises(InputError, match="has no baseline"):
        plan(server, url=str(server.root / "baseline"))


@pytest.fixture
def bundled(tmp_path, monkeypatch):
    for name, value in {
        "NO_INDEX": "1",
        "FIND_LINKS": tmp_path,
        "CONFIG_FILE": "/dev/null",
    }.items():
        monkeypatch.setenv(f"PIP_{name}", str(value))
    monkeypatch.setenv("MESHLINE_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "carrier-1.0-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("data/file", "content")
        wheel.writestr(
            "carrier-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: carrier\nVersion: 1.0\n"
        )
        wheel.writestr("carrier-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    (tmp_path / "file").write_text("content")
    carrier = Wheel("carrier==1.0", hashlib.sha256(path.read_bytes()).hexdigest())
    return BundledFile("file", carrier, "data/file", file_digest(tmp_path / "file"))


def test_a_damaged_sample_is_fetched_again_and_only_once(bundled, tmp_path, capsys):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/file").write_text("damaged")
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: bundled.path().read_text(), range(2))) == ["content"] * 2
    assert Counter(capsys.readouterr().err.split())["Downloading"] == 1


def test_mesh_and_its_concepts_take_one_download(bundled, monkeypatch, capsys):
    second = replace(bundled, name="second")
    monkeypatch.setattr(sample, "MESH", bundled)
    monkeypatch.setattr(sample, "CONCEPTS", second)
    with ThreadPoolExecutor() as pool:
        paths = list(pool.map(BundledFile.path, [second, bundled]))
    assert [path.name for path in paths if path.is_file()] == ["second", bundled.name]
    assert capsys.readouterr().err.count("Downloading") == 1


def test_the_download_runs_no_code_from_the_current_folder(bundled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in ("pip", "optparse", "runpy", "sitecustomize"):
        Path(f"{module}.py").write_text("open('ran', 'w')")
    assert bundled.path().read_text() == "content"
    assert not Path("ran").exists()


def test_no_python_that_meshline_starts_imports_from_the_current_folder():
    root = Path(download.__file__).parents[2]
    files = [file for top in ("pipeline", "tasks") for file in (root / top).rglob("*.py")]
    source = "".join(file.read_text() for file in files)
    assert set(re.findall(r"sys\.executable,?\s*(.{4})", source)) <= {'"-P"', '"-I"'}


@pytest.mark.parametrize(
    ("wheel", "cause"),
    [
        (Wheel("carrier==1.0", "0"), "wrong SHA-256"),
        (Wheel("carrier==2.0", "0"), "check the network"),
    ],
)
def test_a_wrong_or_missing_wheel_is_refused(bundled, tmp_path, wheel, cause):
    with pytest.raises(DownloadError, match=cause):
        replace(bundled, wheel=wheel).path()
    assert not (tmp_path / "cache/file").exists()
