"""Stores a tiny model of the present format, with its predictions, for later releases to open.

Run as ``python -m tests.model.make_stored``. A released format's folder is never made again.
"""

import shutil
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from pipeline import Indexer
from pipeline.graph import Systems
from pipeline.settings import Settings
from tasks.corpus.listing import input_file
from tasks.io.files import write_json
from tasks.model.folder import FORMAT_VERSION
from tasks.record.task import IndexConcepts
from tasks.scoring.task import plan_scores
from tests import invented
from tests.encoder.tiny import write_bert
from tests.stages import InventedSplits, build

STORED = Path(__file__).parent / "stored"
CUTOFFS = {"assigned": {}, "ranked": {"threshold": -100, "limit": 3}}
SYSTEMS = ("metalabeler", "llda", "nb", "ada", "cnn-pre", "cnn-multi", "reranker", "vote2", "mule")
SMALL = {
    "features": {"min_citations": 19},
    "word2vec": {"dimensions": 8, "min_count": 20, "reproducible": True},
    "cnn": {"dimensions": 8, "filters": 4, "min_count": 20, "max_epochs": 2},
    "cnn_multi": {"filters": 4, "min_count": 20, "epochs": 2},
    "cnn_frequent": {"filters": 4},
    "baselines": {"ada_rounds": 10},
    "reranker": {"trees": 20, "depth": 3},
}
ENCODER = {"fine_tune": False, "max_tokens": 8, "shards": 1, "training": {"dimensions": 4}}


class FewSplits(InventedSplits):
    def build(self, folder):
        folder.rmdir()
        invented.write_splits(folder, train=200, validation=100, test=20, whole=True)


def make(folder):
    systems = (*SYSTEMS, "svm", "neighbours", "terms", "concepts", "cnn-frequent")
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as workdir:
        work = Path(workdir)
        # Its 8-bit rounding can differ between processors, so no other system builds on it.
        own = {"systems": (*systems, "encoder"), "saved": (*SYSTEMS, "encoder")}
        encoder = ENCODER | {"folder": write_bert(work / "bert", width=8)}
        values = SMALL | own | {"encoder": encoder, "benched": ["encoder"]}
        values["reranker"] = SMALL["reranker"] | {
            "members": Settings(systems=systems).reranker_inputs
        }
        settings = Settings.model_validate(values)
        table = input_file(invented.write_concepts_tsv(work / "concepts.tsv"), work)
        concepts = IndexConcepts(workdir=work, file=table, digest=table.digest)
        planned = Systems(settings, FewSplits(workdir=work), concepts)
        scores = plan_scores(planned.sources, planned.each(("mule",)), "mule", settings.scoring)
        untaught = Indexer.load(build(planned.model(scores)).model_folder)
        indexer = untaught.learn(invented.citations(12, 2, 5000, whole=True), folder / "model")
    citations = invented.citations(4, seed=1, whole=True)
    citations[0] = replace(citations[0], abstract="", journal=None, year=None)
    made = {name: scores_by_system(indexer, citations, **CUTOFFS[name]) for name in CUTOFFS}
    given = {
        "citations": list(map(asdict, citations)),
        "records": [one.to_dict() for one in indexer.suggest(citations)],
        "trained_on": asdict(invented.citations(320, whole=True)[0]),
    }
    write_json(folder / "predictions.json", given | made)


def scores_by_system(indexer, citations, **cutoff):
    return {
        system: [
            {ui: score for ui, _, score in suggestion.headings}
            for suggestion in indexer.suggest(citations, system=system, **cutoff)
        ]
        for system in indexer.model.systems
    }


if __name__ == "__main__":
    make(STORED / f"format-{FORMAT_VERSION}")
    # Checksums cover every byte, so Git must leave line endings alone.
    (STORED / ".gitattributes").write_text("* -text\n")
