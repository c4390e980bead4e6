"""One table of the peers' test scores, beside those of a run's default system."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from benchmarks.markdown import markdown_table
from benchmarks.peers.steps import Steps
from benchmarks.peers.suggestions import HeldOut, best_cut, best_macro_cut
from tasks.base.errors import InputError
from tasks.base.predictions import Predictions
from tasks.ensemble.outside import read_outside
from tasks.io.files import read_json
from tasks.mesh.vocabulary import Vocabulary
from tasks.scoring.evaluate import evaluate

PEERS = {
    "pecos": "PECOS XR-Linear",
    "omikuji": "Omikuji, Bonsai",
    "annif-bonsai": "Annif, Bonsai",
    "annif-mllm": "Annif, MLLM",
    "annif-ensemble": "Annif, weighted ensemble",
    "annif-nn": "Annif, neural ensemble",
}
OURS = "meshline"
_HEADLINES = {"micro_f": "micro-F", "macro_f": "macro-F"}
_OTHERS = {"micro_p": "Precision", "micro_r": "Recall", "lca_f": "LCA-F"}


def accuracy_report(steps: Steps, run: Path | None) -> str:
    """Every peer that has finished. With a run, on the test citations that both sides share."""
    validation, systems = HeldOut(steps.folder, "validation"), {}
    if run:
        test, systems[OURS] = _default_system(steps.folder, run / "latest")
    else:
        test = HeldOut(steps.folder, "test")
    tuning, for_macro = {OURS: ["its own", ""]}, dict(systems)
    for peer in (peer for peer in PEERS if steps.is_done(f"{peer}-test")):
        tuned_on, suggested = validation.suggestions(peer), test.suggestions(peer)
        cut = best_cut(validation.gold, tuned_on)
        systems[peer] = cut.apply(suggested)
        macro_cut = best_macro_cut(validation.gold, tuned_on)
        for_macro[peer] = macro_cut.apply(suggested)
        macro_f = macro_cut.counts(test.gold, suggested).macro_f
        tuning[peer] = [f"{cut.threshold:.2g}, {cut.limit}", f"{macro_f:.3f}"]
    result = evaluate(test.gold, systems, OURS if run else None)

    header = ["System", "Micro-F", "Macro-F", *_OTHERS.values()]
    header += ["Threshold, limit", "Macro-F if tuned for it"]
    rows = [
        [PEERS.get(name, f"**{OURS}**"), *_cells(scores), *tuning[name]]
        for name, scores in sorted(result["systems"].items(), key=lambda one: -one[1]["micro_f"])
    ]
    scored = f"{len(test.ids):,} of {test.exported:,} test citations"
    lines = [f"{scored}, with {result['confidence']:.0%} intervals.", ""]
    lines.append(markdown_table(header, rows))
    if run and len(systems) > 1:
        macro_result = evaluate(test.gold, for_macro, OURS)
        lines += ["", _lead(result, "micro_f"), _lead(macro_result, "macro_f")]
    return "\n".join(lines)


def _default_system(folder: Path, latest: Path) -> tuple[HeldOut, Predictions]:
    metrics = read_json(latest / "metrics.json")
    ours = read_outside(
        latest / "predictions.parquet", Vocabulary.load(folder / "vocabulary.parquet")
    )
    test = HeldOut(folder, "test", set(ours.records["id"].to_pylist()))
    if not test.ids:
        raise InputError(f"{latest} was tested on other citations; give its corpus as --corpus.")
    return test, ours.predictions(pa.array(test.ids), metrics["default"])


def _cells(scores: dict[str, Any]) -> list[str]:
    headlines = (
        "{:.3f} ({:.3f}-{:.3f})".format(scores[measure], *scores["intervals"][measure])
        for measure in _HEADLINES
    )
    return [*headlines, *(f"{scores[measure]:.3f}" for measure in _OTHERS)]


def _lead(result: dict[str, Any], measure: str) -> str:
    systems = result["systems"]
    best = max(PEERS.keys() & systems, key=lambda peer: systems[peer][measure])
    paired = systems[best]["against_reference"][measure]
    return (
        f"- In {_HEADLINES[measure]}, {OURS} minus the best peer tuned for it ({PEERS[best]}) is "
        f"{-paired['difference']:+.3f}; paired bootstrap p = {paired['p']:.3f}."
    )
