"""``meshline learn``."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

from pipeline.cli.inputs import Inputs
from pipeline.cli.messages import Meter, tell
from pipeline.models import model_title, open_model
from tasks.model.learning.learn import LEFT_OUT, learn
from tasks.model.learning.teach import LEAST_FOR_ESTIMATE
from tasks.model.model import Model
from tasks.runtime.terminal import counted

_SHOWN = 5


def run(options: Namespace) -> int:
    meter = Meter("Read", options.output, quiet=options.quiet, streams=False)
    inputs, model = Inputs(options.files, meter, options.column), open_model(options.model)
    resolver = model.resolver()
    citations = meter.counting(inputs.every_record(details=False, resolver=resolver))
    taught = learn(model, citations, options.output, resolver)
    step = taught.history[-1]
    for reason, count in step["left_out"].items():
        tell(f"Left out {counted(count, 'citation')} {LEFT_OUT[reason]}.")
    for warning in filter(None, [resolver.warning(), resolver.parts_warning()]):
        tell(warning)
    if unnamed := [ui for ui in step["new_headings"] if taught.name_of(ui) == ui]:
        tell(
            f"The model's vocabulary lacked {counted(len(unnamed), 'heading')} given by id alone, "
            f"such as {unnamed[0]}; `meshline upgrade` with a newer one gives the names."
        )
    print(*_lines(taught, step), sep="\n")
    print(f"Wrote {options.output}; {model_title(model)} is unchanged.")
    return inputs.exit_status()


def _lines(model: Model, step: Mapping[str, Any]) -> Iterator[str]:
    replaced = f", replacing {step['replaced']:,} taught before" if step["replaced"] else ""
    total = f"; {step['total']:,} in all" if step["total"] != step["citations"] else ""
    yield f"Learned from {counted(step['citations'], 'citation')}{replaced}{total}."
    if new := step["new_headings"]:
        names = "; ".join([*map(model.name_of, new[:_SHOWN]), *["..."] * (len(new) > _SHOWN)])
        yield f"{counted(len(new), 'heading')} new to the model: {names}"
    before, after = step["f_before"], step["f_after"]
    if after is None:
        yield f"Estimated gain: unknown until {LEAST_FOR_ESTIMATE} citations are taught."
    else:
        yield (
            f"Estimated gain in micro-F on such citations: {after - before:+.3f} "
            f"({before:.3f} untaught, {after:.3f} by cross-validation)."
        )
