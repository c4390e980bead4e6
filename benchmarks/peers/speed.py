"""Training, indexing a file and answering one request: a run's model beside Annif's ensemble."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.markdown import markdown_table
from benchmarks.peers.export import document_text, spread
from benchmarks.peers.serving import serving
from benchmarks.peers.steps import Steps
from benchmarks.peers.workers.exchange import write_lines
from benchmarks.timing import Seconds, timed
from pipeline.indexer import Indexer
from tasks.base.checkpoint import MANIFEST
from tasks.corpus.reading import read_citations
from tasks.io.files import read_json

ENSEMBLE = "annif-ensemble"
MESHLINE = (sys.executable, "-m", "pipeline.cli")
CLIENTS = 16
_REQUESTS, _WARM_UP = 300, 10
_SUGGEST = """
import sys
from pipeline import Indexer
from tasks.corpus.reading import read_citations
Indexer.load(sys.argv[1]).suggest(read_citations(sys.argv[2]))
"""


def speed_report(
    steps: Steps,
    annif: Path,
    run: Path,
    quick: Path | None,
    file: Path,
    annif_slice: int,
    crowd_s: float,
) -> Iterator[str]:
    """Three tables, each as soon as it is measured."""
    yield _training_table(steps, [quick, run] if quick else [run])
    texts = [document_text(one.title, one.abstract) for one in read_citations(file)]
    yield _indexing_table(steps, annif, run, file, len(texts), spread(texts, annif_slice))
    yield _service_table(steps.folder, annif, run, texts, crowd_s)


def _stages_cpu_s(run: Path) -> float:
    latest = (run / "latest").resolve()
    seconds, waiting = {}, [latest.name]
    while waiting:
        if (name := waiting.pop()) not in seconds:
            manifest = read_json(latest.with_name(name) / MANIFEST)
            seconds[name] = manifest["cpu_s"]
            waiting += manifest["inputs"]
    return float(sum(seconds.values()))


def _training_table(steps: Steps, runs: Sequence[Path]) -> str:
    """From the times that each side stored as it trained."""
    annif = steps.seconds("annif-vocabulary", "annif-bonsai-train", "annif-mllm-train").cpu
    sides = {"Annif's weighted ensemble: vocabulary, Bonsai and MLLM": annif}
    sides |= {f"meshline, raw file to report: `{run.name}`": _stages_cpu_s(run) for run in runs}
    rows = [[name, f"{seconds:.1f}", f"{annif / seconds:.1f}×"] for name, seconds in sides.items()]
    return markdown_table(["Training", "CPU seconds", "Speed"], rows)


def _quietly(*command: str | Path) -> Seconds:
    return timed(partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True))


def _indexing_table(
    steps: Steps, annif: Path, run: Path, file: Path, total: int, some: Sequence[str]
) -> str:
    def annif_on(texts: Sequence[str]) -> Seconds:
        write_lines(steps.folder / "slice.jsonl", ({"text": text} for text in texts))
        command = [str(annif), "index", "--force", "--no-include-doc", ENSEMBLE, "slice.jsonl"]
        return timed(partial(steps.execute, "annif-index", command))

    # Its start-up counts once, and the rest in proportion.
    start, sliced = np.array(annif_on(some[:1])), np.array(annif_on(some))
    theirs = Seconds(*(start + (sliced - start) * (total - 1) / (len(some) - 1)))
    predict = [*MESHLINE, "predict", "--quiet", "--model", run, "--format", "jsonl"]
    sides = {
        f"`annif index`, projected from {len(some):,}": theirs,
        "`meshline predict`": _quietly(*predict, file),
        "`Indexer.suggest`, one process": _quietly(sys.executable, "-c", _SUGGEST, run, file),
    }
    write_lines(steps.folder / "one.jsonl", [{"title": some[0]}])
    alone = min(_quietly(*predict, steps.folder / "one.jsonl").wall for _ in range(3))
    rows = [
        [name, f"{cpu:.1f}", f"{wall:.1f}", f"{total / wall:.0f}", f"{theirs.wall / wall:.1f}×"]
        for name, (cpu, wall) in sides.items()
    ]
    title = f"Indexing {total:,} citations of `{file.name}`, start-up included"
    table = markdown_table([title, "CPU seconds", "Seconds", "Citations a second", "Speed"], rows)
    return f"{table}\n\nOne citation, from a cold process: {alone:.2f} s; Annif {start[1]:.1f} s."


def _service_table(
    folder: Path, annif: Path, run: Path, texts: Sequence[str], crowd_s: float
) -> str:
    asked = spread(texts, _WARM_UP + _REQUESTS)
    with serving([annif, "run"], ENSEMBLE, folder) as service:
        rows = [latency_row("`annif run`", service.ask(asked)[_WARM_UP:])]
    with serving([*MESHLINE, "serve", "--model", run], "meshline", folder) as service:
        rows.append(latency_row("`meshline serve`", service.ask(asked)[_WARM_UP:]))
        title = f"`meshline serve`, {CLIENTS} clients for {crowd_s:.0f} s"
        rows.append(latency_row(title, service.crowd(texts, CLIENTS, crowd_s)))
    indexer = Indexer.load(run)
    waits = [timed(partial(indexer.suggest, text)).wall for text in asked]
    rows.append(latency_row("`Indexer.suggest`, with no service", waits[_WARM_UP:]))
    return markdown_table(
        ["One citation a request", "Requests", "Errors", "Median ms", "p99 ms"], rows
    )


def latency_row(name: str, waits: Sequence[float | None]) -> list[str]:
    answered = [1000 * wait for wait in waits if wait is not None]
    quantiles = np.quantile(answered or [np.nan], [0.5, 0.99])
    counts = len(waits), len(waits) - len(answered)
    return [name, *(f"{count:,}" for count in counts), *(f"{ms:.1f}" for ms in quantiles)]
