"""The benchmark's own logic, with made-up suggestions in place of the peers."""

import random
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import f1_score

from benchmarks.peers.accuracy import accuracy_report
from benchmarks.peers.export import HELD_OUT, export
from benchmarks.peers.serving import serving
from benchmarks.peers.speed import latency_row
from benchmarks.peers.steps import Steps
from benchmarks.peers.suggestions import HeldOut, best_cut, best_weight, weighted_mean
from benchmarks.peers.workers.exchange import SOURCES, read_suggestions, write_suggestions
from tasks.base.errors import InputError, MeshlineError
from tasks.io.files import write_json

NOISE = {"annif-bonsai": 0.25, "annif-mllm": 0.6}
SERVER = """
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        refused = b"bad" in self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(400 if refused else 200)
        self.end_headers()
        self.wfile.write(b'{"detail": ""}' if refused else b'{"results": []}')
ThreadingHTTPServer((sys.argv[2], int(sys.argv[4])), Handler).serve_forever()
"""


@pytest.fixture(scope="module")
def steps(dataset, tmp_path_factory):
    steps, draw = Steps(tmp_path_factory.mktemp("peers")), random.Random(0)
    export(dataset, steps.folder)
    for peer, noise in NOISE.items():
        for split in HELD_OUT:
            rankings = [
                [
                    (ui, round(2 + draw.gauss(ui in mesh, noise), 1))
                    for ui in draw.sample(dataset.headings.entries, 35)
                ]
                for mesh in dataset.citations(split, "mesh")["mesh"].to_pylist()
            ]
            write_suggestions(steps.folder, peer, split, rankings)
        steps.once(f"{peer}-test", list)
    return steps


def micro_f(dataset, split, assigned):
    gold = dataset.gold(split).to_scipy().toarray() > 0
    return f1_score(gold.ravel(), assigned.ravel())


def test_a_step_is_done_once_and_a_failed_one_again(tmp_path):
    steps = Steps(tmp_path)
    append = [sys.executable, "-c", "open('runs', 'a').write('x')"]
    with pytest.raises(MeshlineError, match=r"train\.log"):
        steps.command("train", [sys.executable, "-c", "raise SystemExit(1)"])
    steps.command("train", append)
    steps.command("train", append)
    assert (tmp_path / "runs").read_text() == "x"
    assert steps.seconds("train").cpu > 0


def test_no_threshold_beats_the_tuned_cut(steps, dataset):
    validation = HeldOut(steps.folder, "validation")
    suggested = validation.suggestions("annif-mllm")
    tuned = best_cut(validation.gold, suggested).apply(suggested).decisions.to_scipy().toarray()
    scores = suggested.scores.to_scipy().toarray()
    cuts = np.unique(scores[scores > 2])
    best = max(micro_f(dataset, "validation", scores >= cut) for cut in cuts)
    assert micro_f(dataset, "validation", tuned > 0) >= best


def test_the_ensemble_is_a_mean_that_favours_the_better_source(steps):
    validation = HeldOut(steps.folder, "validation")
    mean = weighted_mean(*map(validation.suggestions, SOURCES), 0.75)
    first, second = (
        read_suggestions(steps.folder, peer, "validation")[validation.ids[3]] for peer in SOURCES
    )
    columns, scores = mean.scores.row(3)
    wanted = {ui: 0.75 * first.get(ui, 0) + 0.25 * second.get(ui, 0) for ui in first | second}
    assert dict(zip(mean.headings.take(columns), scores, strict=True)) == pytest.approx(wanted)
    assert best_weight(validation) > 0.5


def write_run(folder, citations):
    """Its default system is always right, and its other one always wrong."""
    rows = [
        {"system": system, "id": one["id"], "ui": ui, "score": 1.0}
        for one in citations
        for system, ids in {"svm": ["D999999"], "mule": one["mesh"]}.items()
        for ui in ids
    ]
    (folder / "latest").mkdir(exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), folder / "latest" / "predictions.parquet")
    write_json(folder / "latest" / "metrics.json", {"default": "mule"})
    return folder


def test_a_run_is_matched_by_id_and_compared_with_the_best_peer(steps, dataset, tmp_path):
    shared = dataset.citations("test", "id", "mesh").to_pylist()[:49:-1]
    lines = accuracy_report(steps, write_run(tmp_path, shared)).splitlines()
    assert lines[0].startswith("100 of 150 test citations")
    assert lines[4].startswith("| **meshline** | 1.000 (1.000-1.000)")
    name, micro = lines[5].split(" | ")[:2]
    assert name == "| Annif, Bonsai"
    assert f"(Annif, Bonsai) is {1 - float(micro[:5]):+.3f}" in lines[-2]

    others = dataset.citations("validation", "id", "mesh").to_pylist()
    with pytest.raises(InputError, match="other citations"):
        accuracy_report(steps, write_run(tmp_path, others))


def test_refused_requests_count_as_errors(tmp_path):
    with serving([sys.executable, "-c", SERVER], "mock", tmp_path) as service:
        assert latency_row("mock", service.ask(["good", "bad", "good"]))[1:3] == ["3", "1"]
    assert service.ask(["good"]) == [None]


def test_a_service_that_does_not_start_is_reported(tmp_path):
    failing = serving([sys.executable, "-c", "raise SystemExit(1)"], "mock", tmp_path)
    with pytest.raises(MeshlineError, match="did not start"), failing:
        pass
