"""``meshline upgrade``."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

from pipeline.models import model_title, open_model
from pipeline.output.text import one_line
from tasks.model.model import Model
from tasks.model.upgrade import upgrade
from tasks.runtime.terminal import counted

_DETAILS = {
    "terms": "entry terms",
    "trees": "tree numbers",
    "allowable": "allowable qualifiers",
    "combinations": "entry combinations",
}


def run(options: Namespace) -> int:
    model = open_model(options.model)
    upgraded = upgrade(model, options.vocabulary, options.output)
    step = upgraded.history[-1]
    for line in (*(() if options.quiet else _changes(upgraded, step)), *_summary(step)):
        print(one_line(line))
    print(f"Wrote {options.output}; {model_title(model)} is unchanged.")
    return 0


def _changes(model: Model, step: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"added      {ui:<10}  {model.name_of(ui)}" for ui in step["added"])
    yield from (
        f"renamed    {one['ui']:<10}  {one['was']} -> {one['name']}" for one in step["renamed"]
    )
    for one in step["withdrawn"]:
        successor = f" -> {ui} {model.name_of(ui)}" if (ui := one["successor"]) else ""
        yield f"withdrawn  {one['ui']:<10}  {one['name']}{successor}"


def _summary(step: Mapping[str, Any]) -> Iterator[str]:
    years = step["from_year"], step["to_year"]
    passed = sum(1 for one in step["withdrawn"] if one["successor"])
    yield (
        ("MeSH {} to {}: ".format(*years) if all(years) else "")
        + f"{counted(len(step['added']), 'heading')} added, {len(step['renamed']):,} renamed and "
        f"{len(step['withdrawn']):,} withdrawn ({passed:,} with a successor)."
    )
    if step["kept"]:
        yield (
            f"The file lists only topical descriptors, so {counted(len(step['kept']), 'other')} "
            "stay, such as Female, Male, places and publication types."
        )
    if lacking := [_DETAILS[name] for name in step["inherited"]]:
        yield f"The file has no {' or '.join(lacking)}, so the model keeps its own."
