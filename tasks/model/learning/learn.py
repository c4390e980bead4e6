"""Makes a new model that has also learned from indexed citations."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from tasks.base.citation import Citation, citation_table
from tasks.base.errors import InputError
from tasks.corpus.cleaning import cleaned
from tasks.corpus.names import HeadingResolver
from tasks.mesh.change import VocabularyChange
from tasks.model.derive import check_output, derive
from tasks.model.learning.citations import latest, taught_citations, taught_table, with_successors
from tasks.model.model import Model
from tasks.runtime.terminal import counted

MOST_TAUGHT = 100_000
LEFT_OUT = {
    "unreviewed": "with suggestions that nobody has marked as reviewed",
    "without_headings": "with no reviewed or indexed headings",
    "without_text": "with no title or abstract",
}


def learn(
    model: Model,
    citations: Iterable[Citation],
    output: str | os.PathLike[str],
    resolver: HeadingResolver,
) -> Model:
    """``resolver`` is the model's, and has turned the citations' names into ids."""
    folder, earlier = check_output(model, output), taught_citations(model)
    given, left_out = _usable(citations, model)
    resolver.check("these citations", advice="give its names or ids, or upgrade the model")
    given = latest(given)
    every = latest([*earlier, *given])
    added, replaced = [one for one in given if one.mesh], len(earlier) + len(given) - len(every)
    left_out["without_headings"] += len(given) - len(added)
    if not added and not replaced:
        reasons = [f"{counted(n, 'citation')} {LEFT_OUT[why]}" for why, n in left_out.items() if n]
        raise InputError(
            f"There is nothing to learn from {' and '.join(reasons) or 'no citations'}; give "
            "indexed citations, or mark meshline's records as reviewed (in a table, with yes under "
            "meshline_reviewed)."
        )
    _check_size(len(every))
    used = {ui for one in added for ui in one.mesh}
    new = {
        ui: " ".join(resolver.given_names.get(ui, "").split()) or ui
        for ui in used
        if ui not in model.headings.numbers
    }
    change = VocabularyChange(model.headings, model.vocabulary.extended(new), {}) if new else None
    taught = taught_table(every)
    step = {
        "step": "learn",
        "citations": len(added),
        "replaced": replaced,
        "skipped": left_out.total(),
        "left_out": dict(+left_out),
        "total": len(taught),
        "new_headings": sorted(used - _learned(model, earlier)),
        "f_before": None,
        "f_after": None,
    }
    return derive(model, folder, step, change=change, taught=taught, added=citation_table(added))


def _usable(citations: Iterable[Citation], model: Model) -> tuple[list[Citation], Counter[str]]:
    """A reviewed one counts even with no headings, since it takes back an earlier correction."""
    usable, left_out = [], Counter[str]()
    for citation in citations:
        one = with_successors(cleaned(citation), model.successors)
        if one.reviewed is False:
            left_out["unreviewed"] += 1
        elif not one.mesh and not one.reviewed:
            left_out["without_headings"] += 1
        elif not one.title and not one.abstract:
            left_out["without_text"] += 1
        else:
            usable.append(replace(one, fields=(), keywords=None))
            _check_size(len(usable))
    return usable, left_out


def _check_size(count: int) -> None:
    if count > MOST_TAUGHT:
        raise InputError(
            f"A model can be taught at most {MOST_TAUGHT:,} citations; train one on so many, with "
            "`luigi --module pipeline FullRun --corpus FILE`."
        )


def _learned(model: Model, taught: list[Citation]) -> set[str]:
    """The headings of its training and taught citations, and their successors."""
    trained = {model.successors.get(ui) or ui for ui in model.training.headings()}
    return trained.union(*(one.mesh for one in taught))
