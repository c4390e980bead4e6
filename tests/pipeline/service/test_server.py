import re
import shutil
import signal
import subprocess
import sys

import httpx
import pytest

from pipeline.indexer import Indexer
from pipeline.service import serve
from pipeline.service.server import listen
from tasks.base.errors import SettingsError
from tests import invented
from tests.pipeline.service.running import FOREIGN, as_json, running


def test_the_command_serves_on_loopback_and_stops_quietly(plain_indexer):
    model = str(plain_indexer.model.folder)
    command = [sys.executable, "-m", "pipeline.cli", "serve", "--model", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            (url,) = re.findall(r"http://127\.0\.0\.1:\d+/", process.stderr.readline())
            assert httpx.get(f"{url}api/model", trust_env=False).json()["default"] == "metalabeler"
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (0, "")
        finally:
            process.kill()


def remove(folder):
    shutil.rmtree(folder)


def overwrite(folder):
    for path in folder.rglob("*"):
        if path.is_file():
            path.chmod(0o644)
            path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize("spoil", [remove, overwrite])
def test_a_served_model_no_longer_needs_its_folder(indexer, client, tmp_path, spoil):
    citation = as_json(invented.citations(1, seed=4)[0])
    requests = [("/api/explain", citation), ("/api/explain", {"title": FOREIGN})]
    for system in indexer.model.systems:
        requests.append(("/api/suggest", {"citations": [citation], "system": system}))
    folder = shutil.copytree(indexer.model.folder, tmp_path / "model")
    with running(Indexer.load(folder)) as served:
        spoil(folder)
        for path, body in requests:
            assert served.post(path, json=body).json() == client.post(path, json=body).json()
        assert served.get("/v1/projects").is_success


def test_a_port_that_cannot_be_had_is_a_plain_error(plain_indexer):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SettingsError, match=f"port {port}: Address already in use; choose"):
            serve(plain_indexer, "127.0.0.1", port)
    with pytest.raises(SettingsError, match="port 70000"):
        serve(plain_indexer, "127.0.0.1", 70_000)
