"""Every subcommand's options. Nothing heavy is imported here, so that help comes at once."""

import sys
from argparse import (
    Action,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from pipeline.cli.messages import tell
from pipeline.models import DEFAULT_WORKDIR, STARTER
from pipeline.output import FORMATS

_MODEL = f"a model folder, the work folder of a finished run, or {STARTER}"
_DEFAULT_MODEL = f"{DEFAULT_WORKDIR}/latest, or the starter if that is missing or the sample's"
_EXAMPLES = """\
examples:
  meshline predict --title "Aspirin after a stroke"
  meshline predict export.ris -o indexed.ris       add headings as marked keywords
  meshline evaluate indexed-by-nlm.nbib            see how often the model is right
  meshline serve                                   index and review in a browser
  meshline learn reviewed.ris -o my-model          teach the model your corrections
  luigi --module pipeline FullRun --config current train a model into runs/latest"""


class _KeepLast(Action):
    """Of a repeated option, as argparse does, but with a note of each value that is dropped."""

    def __call__(
        self, parser: ArgumentParser, options: Namespace, value: object, flag: str | None = None
    ) -> None:
        given = vars(options).setdefault("given", {})
        if (earlier := given.get(self.dest, value)) != value:
            note = f"{flag} takes one value, so {str(earlier)!r} gave way to {str(value)!r}."
            vars(options).setdefault("dropped", []).append(note)
        given[self.dest] = value
        setattr(options, self.dest, value)


class _Parser(ArgumentParser):
    def __init__(self, **named: Any) -> None:
        super().__init__(**named)
        self.register("action", None, _KeepLast)

    def error(self, message: str) -> NoReturn:
        tell(f"{message}; see `{self.prog} --help`.")
        self.exit(2)


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *given: object, **named: object) -> None:
        from importlib.metadata import version

        print("meshline", version("meshline"))
        parser.exit()


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = _build_parser()
    # argparse takes only the first run of files, and leaves those that follow an option.
    options, rest = parser.parse_known_args(argv)
    if options.command is None:
        parser.print_help(sys.stderr)
        parser.exit(2)
    if unknown := [word for word in rest if "files" not in options or word[:1] == "-" != word]:
        parser.prog += f" {options.command}"
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if rest:
        options.files += rest
    return options


def _build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="meshline",
        description="Assign MeSH headings to citations.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, (summary, add_options) in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        add_options(commands.add_parser(name, help=summary, description=description))
    return parser


def _predict(parser: ArgumentParser) -> None:
    _files(parser, "citations to index")
    one = parser.add_argument_group("one citation, in place of files")
    one.add_argument("--title", metavar="TEXT")
    one.add_argument("--abstract", metavar="TEXT")
    one.add_argument("--journal", metavar="TEXT", help="its full title")
    one.add_argument("--year", type=_whole_number(1000, 9999))
    _model(parser)
    parser.add_argument("--system", metavar="NAME", help="use this system, not the model's default")
    _prediction_options(parser)
    parser.add_argument(
        "-f", "--format", choices=FORMATS, help="default: by the output's suffix, else table"
    )
    _output(parser)


def _evaluate(parser: ArgumentParser) -> None:
    _files(parser, "citations with gold headings")
    parser.add_argument(
        "-m",
        "--model",
        metavar="DIR",
        action="append",
        help=f"{_MODEL}; repeat it to compare models (default without --predictions: "
        f"{_DEFAULT_MODEL})",
    )
    parser.add_argument(
        "--system",
        metavar="NAME",
        action="append",
        help="score this system of the model, or of a run's predictions.parquet; may be repeated",
    )
    parser.add_argument(
        "--predictions",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="score an indexer's saved output, matched by citation id; may be repeated",
    )
    parser.add_argument(
        "--unseen", action="store_true", help="leave out citations that a model was trained on"
    )
    _vocabulary(parser, "the model's, else MeSH 2024")
    _prediction_options(parser)
    parser.add_argument(
        "-f",
        "--format",
        choices=("table", "json"),
        help="json has every measure (default: by the output's suffix, else table)",
    )
    _output(parser)


def _headings(parser: ArgumentParser) -> None:
    _files(parser, "citations, whose own MeSH counts where they have any")
    _model(parser)
    rows = parser.add_argument_group(
        "which headings (default: all; in a query, all but check tags)"
    )
    rows.add_argument("--top", metavar="N", type=_whole_number(1), help="the N commonest")
    rows.add_argument(
        "--only",
        metavar="HEADING",
        action="append",
        default=[],
        help="this one, by name, entry term or id; may be repeated",
    )
    rows.add_argument("--no-check-tags", action="store_true", help="not Humans, Adult and the like")
    query = parser.add_argument_group("a pubmed or ovid query")
    query.add_argument("--all", action="store_true", help="join the headings with AND, not OR")
    query.add_argument("--major", action="store_true", help="find them only as major topics")
    query.add_argument("--no-explode", action="store_true", help="leave out narrower headings")
    _workers(parser)
    parser.add_argument(
        "-f",
        "--format",
        choices=("table", "csv", "json", "pubmed", "ovid"),
        help="csv and json also list each heading's citations (default: by the output's suffix, "
        "else table)",
    )
    _output(parser)


def _convert(parser: ArgumentParser) -> None:
    _files(parser, "citations, with revisions and deletions applied in this order")
    _vocabulary(parser, "MeSH 2024")
    parser.add_argument(
        "--concepts",
        metavar="FILE",
        type=Path,
        help="NLM's supplementary XML or a table, for substances given by name (default: the "
        "built-in table, unless --vocabulary is given)",
    )
    parser.add_argument(
        "--indexing", action="store_true", help="has no effect: it is always written"
    )
    _output(parser)


def _learn(parser: ArgumentParser) -> None:
    _files(parser, "indexed citations, or meshline's output with reviewed records")
    _model(parser)
    _new_model(parser, "show no progress")


def _upgrade(parser: ArgumentParser) -> None:
    _model(parser)
    parser.add_argument(
        "--vocabulary",
        metavar="FILE",
        type=Path,
        required=True,
        help="NLM's descriptor file (descYEAR.xml), or a table of ids and names",
    )
    _new_model(parser, "count the changes, and do not list them")


def _serve(parser: ArgumentParser) -> None:
    _model(parser)
    _listening(parser, "--host", 8000)
    parser.add_argument(
        "--learn-into",
        metavar="DIR",
        type=Path,
        help="learn from the page's reviews and through Annif's learn route, and save the new "
        "model in this folder; a restart goes on from it (default: no learning)",
    )


def _scheduler(parser: ArgumentParser) -> None:
    _listening(parser, "--address", 8082)
    parser.add_argument(
        "--state", metavar="FILE", type=Path, help="where the scheduler keeps its tasks on exit"
    )


def _status(parser: ArgumentParser) -> None:
    _workdir(parser)
    parser.add_argument("--stages", action="store_true", help="list every stage of each run")
    parser.add_argument("-f", "--format", choices=("table", "json"), default="table")


def _clean(parser: ArgumentParser) -> None:
    parser.epilog = (
        "A run is kept while it runs, while a link in the work folder points to it, and while it "
        "is the newest of its goal, so that it can resume."
    )
    _workdir(parser)
    parser.add_argument("-n", "--dry-run", action="store_true", help="only list what would go")


_COMMANDS = {
    "predict": ("suggest headings for citations", _predict),
    "evaluate": ("score a model, or anyone's predictions, against gold headings", _evaluate),
    "headings": ("count the citations under each heading, or make a search query", _headings),
    "convert": ("print citations as meshline reads them, as JSON Lines", _convert),
    "learn": ("make a model that has also learned from corrected citations", _learn),
    "upgrade": ("make a model for another year's MeSH", _upgrade),
    "serve": ("start the web page and JSON service", _serve),
    "status": ("show which runs are done, running or failed", _status),
    "clean": ("remove checkpoints that no kept run uses", _clean),
    "scheduler": ("start Luigi's scheduler for a pool of workers", _scheduler),
}


def _files(parser: ArgumentParser, what: str) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        help=f"{what}: files, folders or globs; - or none reads standard input",
    )
    parser.add_argument(
        "--column",
        metavar="PART=NAME",
        action="append",
        default=[],
        help="the column or JSON key that holds the title, abstract, pmid, id, journal, year, doi, "
        "keywords, mesh, subheadings, major, publication_types, substances or indexing; may be "
        "repeated",
    )
    parser.epilog = (
        "Input may be PubMed XML, MEDLINE text (.nbib), RIS, BibTeX, EndNote XML, JATS, Web of "
        "Science text, CSV, TSV, Excel, JSON, JSON Lines, Parquet or plain text, compressed or "
        "not. Its format is known by its content."
    )


def _model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        metavar="DIR",
        help=f"{_MODEL} (default: {_DEFAULT_MODEL})",
    )


def _prediction_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        metavar="SCORE",
        type=float,
        help="take every heading that scores at least this, in place of the system's own choice",
    )
    parser.add_argument(
        "--limit", metavar="N", type=_whole_number(1), help="keep at most the best N headings"
    )
    _workers(parser)


def _workers(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--workers", metavar="N", type=_whole_number(1, 1024), help="default: one for each core"
    )


def _vocabulary(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--vocabulary",
        metavar="FILE",
        type=Path,
        help=f"MeSH descriptors, for headings given by name (default: {default})",
    )


def _output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=_output_path, help="default: standard output"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def _new_model(parser: ArgumentParser, quiet: str) -> None:
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="a new folder for the model"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help=quiet)


def _workdir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--workdir", metavar="DIR", type=Path, default=DEFAULT_WORKDIR, help="default: %(default)s"
    )


def _listening(parser: ArgumentParser, flag: str, port: int) -> None:
    parser.add_argument(
        "--port",
        metavar="N",
        type=_whole_number(0, 65535),
        default=port,
        help="0 picks a free one (default: %(default)s)",
    )
    parser.add_argument(
        flag,
        default="127.0.0.1",
        help="where to listen; there is no login, so the default is this machine only",
    )


def _output_path(text: str) -> Path | None:
    return None if text == "-" else Path(text)


def _whole_number(lowest: int, highest: int = sys.maxsize) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            span = f"from {lowest} " + ("up" if highest == sys.maxsize else f"to {highest}")
            raise ArgumentTypeError(f"{text!r} is not a whole number {span}")
        return int(text)

    return convert
