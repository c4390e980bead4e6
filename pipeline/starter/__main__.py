"""Rebuilds the starter model from a corpus and the built-in sample."""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pipeline.models import STARTER_FOLDER
from pipeline.starter.inputs import prepare
from pipeline.starter.publish import publish
from tasks.base.errors import MeshlineError
from tasks.model.model import Model


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m pipeline.starter", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, nargs="+", help="files of indexed citations")
    add("--vocabulary", type=Path, required=True, help="MeSH, with entry terms and trees")
    add("--names", type=Path, help="a later year's topical descriptors, by id and name")
    add("--allowable", type=Path, help="a table of each descriptor's allowable qualifiers")
    add("--workdir", type=Path, default=Path("runs-starter"), help="default: %(default)s")
    add("-o", "--output", type=Path, default=STARTER_FOLDER, help="default: the package's")
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    options = _parse(argv)
    workdir = options.workdir.absolute()
    try:
        flags = prepare(
            options.corpus, options.vocabulary, options.names, options.allowable, workdir
        )
        command = [sys.executable, "-P", "-m", "luigi", "--module=pipeline", "FullRun", *flags]
        if status := subprocess.run(command).returncode:
            return status
        size = publish(Model.open(workdir / "latest" / "model-refitted"), options.output)
    except (MeshlineError, OSError) as error:
        print(f"meshline: {error}", file=sys.stderr)
        return 1
    print(f"Wrote {options.output}: {size / 1e6:.1f} MB.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
