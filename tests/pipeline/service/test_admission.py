"""Requests in progress together, and clients that leave."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from pipeline.indexer import Indexer
from pipeline.service import admission
from pipeline.service.batcher import in_pieces
from tasks.base.citation import Citation
from tests.pipeline.service.running import refusal, running

FILE = {"file": b'{"title": "A title"}\n' * 1000}
BATCH = {"citations": [{"title": "A title"}] * 1000}


def until(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


@contextmanager
def held_service(folder, **limits):
    """A client, the sizes of the batches begun, and the event without which none ends."""
    indexer, sizes, released = Indexer.load(folder), [], Event()
    predict = indexer.model.predict

    def held(batch, *systems):
        sizes.append(len(batch))
        released.wait(60)
        return predict(batch, *systems)

    with running(indexer, **limits) as client:
        indexer.model.predict = held
        try:
            yield client, sizes, released
        finally:
            released.set()


def start(client, path, withheld=0, **content):
    """An open connection on which a request was sent, but for its last ``withheld`` bytes."""
    request = client.build_request("POST", path, **content)
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    whole = f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + request.read()
    connection = socket.create_connection((client.base_url.host, client.base_url.port), 60)
    connection.sendall(whole[: len(whole) - withheld])
    return connection


def catch_up(client):
    """Returns once the service has seen all that happened on other connections."""
    for _ in range(5):
        client.get("/api/model")


@pytest.mark.parametrize(
    ("path", "content"), [("/api/index", {"files": FILE}), ("/api/suggest", {"json": BATCH})]
)
def test_work_stops_when_the_client_leaves(plain_indexer, caplog, path, content):
    with held_service(plain_indexer.model.folder) as (client, sizes, released):
        with start(client, path, **content):
            until(lambda: sizes)
        catch_up(client)
        released.set()
    # The service has stopped, which it does only after its requests.
    assert len(sizes) == 1 and sizes[0] < 1000
    assert not caplog.records


def test_files_wait_their_turn_and_one_that_left_gives_it_up(plain_indexer):
    one = {"file": b'{"title": "A title"}'}
    with held_service(plain_indexer.model.folder) as (client, sizes, released):
        with ThreadPoolExecutor(5) as pool:
            asked = [pool.submit(client.post, "/api/index", files=one) for _ in range(5)]
            until(lambda: len(sizes) == admission.FILES_AT_ONCE)
            with start(client, "/api/index", files=FILE):
                catch_up(client)
            catch_up(client)
            assert len(sizes) == admission.FILES_AT_ONCE
            released.set()
            assert [answer.result().status_code for answer in asked] == [200] * 5
        for _ in range(admission.FILES_AT_ONCE + 1):
            refusal(client.post("/api/index", files={"file": b"\x1f\x8b"}), 400)
        assert client.post("/api/index", files=one).is_success
    assert sizes == [1] * 6


def test_requests_together_have_a_limit_that_frees_again(plain_indexer):
    with running(plain_indexer, held_bytes=2_000_000) as client:
        with start(client, "/api/read", 1, files=FILE), start(client, "/api/read", 1, files=FILE):
            catch_up(client)
            refused = client.post("/api/read", files=FILE)
            assert "try again" in refusal(refused, 503) and refused.headers["retry-after"]
        catch_up(client)
        assert client.post(
            "/api/read", files={"file": FILE["file"].replace(b"A", b"A" * 1500)}
        ).is_success


def test_a_body_that_stops_arriving_is_given_up(plain_client, monkeypatch):
    monkeypatch.setattr(admission, "SILENCE_S", 0.05)
    with start(plain_client, "/api/read", 1, files=FILE) as connection:
        answer = connection.makefile("rb").read()
    assert json.loads(answer.partition(b"\r\n\r\n")[2])["status"] == 408


@pytest.mark.parametrize("repeats", [1, 10])
def test_a_missing_temporary_folder_is_named(plain_client, monkeypatch, tmp_path, repeats):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    response = plain_client.post("/api/read", files={"file": FILE["file"] * repeats})
    assert "TMPDIR" in refusal(response, 507)
    assert plain_client.post("/api/suggest", json={"citations": [{"title": "a"}]}).is_success


def test_memory_is_released_after_a_file(plain_client, monkeypatch):
    admission.release_memory()
    released = Event()
    monkeypatch.setattr(admission, "release_memory", released.set)
    assert plain_client.post("/api/read", files=FILE).is_success
    assert released.wait(60)


def test_long_texts_are_scored_in_smaller_pieces():
    citations = [Citation("a")] * 5 + [Citation("a", "b" * 100_000)] * 7
    assert [len(piece) for piece in in_pieces(citations, 4)] == [4, 4, 4]
    assert [len(piece) for piece in in_pieces(citations)] == [10, 2]
