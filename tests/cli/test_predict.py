import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from operator import attrgetter
from pathlib import Path

import psutil
import pytest

from pipeline import Indexer
from pipeline.output import FORMATS
from tasks.corpus.reading import read_citations
from tests import invented

COMMAND = [sys.executable, "-m", "pipeline.cli"]
main_fields = attrgetter("id", "title", "abstract", "journal", "year")


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def lines_of(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def test_every_citation_gets_its_row_in_order_on_any_number_of_workers(meshline, model, tmp_path):
    made = invented.citations(700, seed=3)
    made[5].id, made[6].abstract, made[7].id = None, "", made[8].id
    path = invented.write_jsonl(tmp_path / "new.jsonl", made)
    expected = [one.to_dict() for one in Indexer.load(model).suggest(made)]
    for workers in (1, 2):
        ran = meshline("predict", "--model", model, "--format", "jsonl", "--workers", workers, path)
        assert (ran.status, ran.notices, lines_of(ran)) == (0, "", expected)


def test_arguments_keep_their_order_and_folders_go_by_name(meshline, model):
    Path("folder").mkdir()
    Path("folder/10.csv").write_text("pmid,title\n3,c\n")
    Path("folder/9.gz").write_bytes(gzip.compress(b"PMID- 2\nTI  - b\n"))
    Path("z.ris").write_text("TY  - JOUR\nTI  - a\nER  - \n")
    stdin = b'{"id": 4, "title": "d"}'
    ran = meshline(
        "predict", "-m", model, "-f", "jsonl", "z.ris", "folder", "-", "*/10*", stdin=stdin
    )
    assert [line["id"] for line in lines_of(ran)] == [None, "2", "3", "4", "3"]


def test_options_may_stand_between_files(meshline, model, unseen):
    assert len(lines_of(meshline("predict", unseen, "-m", model, unseen, "-f", "jsonl"))) == 300


def test_a_typed_citation_with_the_model_in_the_default_work_folder(meshline, model):
    shutil.copytree(model, "runs/latest/model")
    topic = invented.DESCRIPTORS[1]
    ran = meshline("predict", "--title", topic.name, "--abstract", " ".join(invented.CUES[1]))
    assert ran.out.splitlines()[0] == topic.name
    assert ran.out.splitlines()[1].split(maxsplit=2)[1:] == [topic.ui, topic.name]


def test_limit_threshold_and_system_reach_the_indexer(meshline, model, unseen):
    options = ("--limit", 4, "--threshold", -0.9, "--system", "svm")
    ran = meshline("predict", "-m", model, "-f", "jsonl", *options, stdin=unseen.read_bytes())
    made = invented.citations(900)[750:]
    expected = Indexer.load(model).suggest(made, limit=4, threshold=-0.9, system="svm")
    assert lines_of(ran) == [one.to_dict() for one in expected]


@pytest.mark.parametrize("format", FORMATS)
def test_the_suffix_chooses_the_format(meshline, model, unseen, format):
    by_suffix = Path("OUT" + FORMATS[format].suffix.upper())
    ran = meshline("predict", "-m", model, unseen, "-o", by_suffix)
    assert (ran.status, ran.out) == (0, "")
    assert "Indexed 150 citations" in ran.err
    assert meshline("predict", "-m", model, unseen, "-o", "named", "-f", format, "-q").err == ""
    assert by_suffix.read_bytes() == Path("named").read_bytes()


@pytest.mark.parametrize("format", ["parquet", "xlsx"])
def test_binary_output_is_not_sent_to_a_terminal(meshline, model, monkeypatch, format):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    ran = meshline("predict", "-m", model, "--title", "A title", "-f", format)
    assert ran.failed_with("not for a terminal") and not ran.out


def test_pubmed_xml_keeps_its_details_in_ris_and_csv(meshline, model):
    article = b"<Article><Pagination><MedlinePgn>10-9</MedlinePgn></Pagination></Article>"
    xml = b"<MedlineCitation><PMID>7</PMID>%s</MedlineCitation>" % article
    assert "SP  - 10-9" in meshline("predict", "-m", model, "-f", "ris", stdin=xml).out
    assert "\n7,,,,,JOUR,10-9," in meshline("predict", "-m", model, "-f", "csv", stdin=xml).out


def test_records_with_no_text_are_counted(meshline, model):
    ran = meshline("predict", "-m", model, "-f", "jsonl", stdin=b'{"id": 1, "headline": "a"}')
    assert (ran.status, lines_of(ran)) == (0, [{"id": "1", "doi": None, "headings": []}])
    assert "'headline'" in ran.err
    assert "no title or abstract in 1 record" in ran.err


def test_an_unreadable_record_is_reported_and_the_rest_are_indexed(meshline, model):
    Path("in.jsonl").write_text('{"id": 1, "title": "a"}\n{"id": 2, "ti\n{"id": 3, "title": "c"}\n')
    ran = meshline("predict", "-m", model, "-f", "jsonl", "in.jsonl")
    assert (ran.status, [line["id"] for line in lines_of(ran)]) == (3, ["1", "3"])
    assert "in.jsonl, line 2" in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.ris"], "missing.ris does not exist"),
        (["test.jsonl", "--system", "mule"], "no system 'mule'"),
        (["test.jsonl", "--model", "nowhere"], "nowhere does not exist"),
        (["test.jsonl", "--limit", "0"], "'0' is not a whole number from 1 up"),
        (["test.jsonl", "--threshold", "nan"], "threshold must be a number"),
        (["test.jsonl", "--format", "xml"], "invalid choice"),
        (["test.jsonl", "--colour"], "unrecognized arguments: --colour"),
        (["test.jsonl", "-o", "out.docx"], "does not say which format"),
        (["test.jsonl", "-o", "no/out.csv"], "Cannot write no/out.csv"),
        (["test.jsonl", "-o", ".", "-f", "csv"], "Cannot write ."),
        (["--title", "two", "words"], "put quotes around"),
        (["--title", " "], "has no text"),
    ],
)
def test_a_mistake_is_one_line(meshline, model, unseen, arguments, message):
    ran = meshline("predict", "-m", model, *arguments)
    assert ran.failed_with(message), ran.err
    assert (ran.out, names_in(".")) == ("", ["test.jsonl"])


def test_an_input_is_never_overwritten(meshline, model, unseen):
    before = unseen.read_bytes()
    Path("link.jsonl").symlink_to(unseen)
    os.link(unseen, "hard.jsonl")
    for output in ("test.jsonl", "link.jsonl", "hard.jsonl", model / "model.json"):
        assert meshline("predict", "-m", model, unseen, "-o", output).failed_with("also an input")
    assert meshline("predict", "-m", model, ".", "-o", "test.jsonl").failed_with("also an input")
    assert unseen.read_bytes() == before


def test_a_failure_half_way_leaves_the_old_output(meshline, model, unseen):
    Path("cut.gz").write_bytes(gzip.compress(unseen.read_bytes())[:-20])
    Path("out.jsonl").write_text("old")
    ran = meshline("predict", "-m", model, unseen, unseen, "cut.gz", "-o", "out.jsonl")
    assert ran.failed_with("cut.gz is cut off")
    assert Path("out.jsonl").read_text() == "old"
    assert names_in(".") == ["cut.gz", "out.jsonl", "test.jsonl"]


def test_a_replaced_output_keeps_its_permissions(meshline, model, unseen):
    Path("out.csv").touch(0o600)
    meshline("predict", "-m", model, unseen, "-o", "out.csv")
    assert (Path("out.csv").stat().st_mode & 0o777, len(Path("out.csv").read_bytes()) > 0) == (
        0o600,
        True,
    )


def test_a_closed_pipe_ends_it_quietly(model, unseen):
    arguments = [*COMMAND, "predict", "-m", model, "--workers", "2", *[unseen] * 40]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(100_000)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_leaves_no_worker_and_no_output(model, unseen, tmp_path, stop):
    output = tmp_path / "out.jsonl"
    arguments = [*COMMAND, "predict", "-m", model, "--workers", "2", "-o", output]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(unseen.read_bytes() * 30)
        process.stdin.flush()
        while process.poll() is None and len(psutil.Process(process.pid).children()) < 2:
            time.sleep(0.01)
        process.send_signal(stop)
        # The workers share standard error, so it ends only when they all have.
        assert process.stderr.read() == b""
        assert process.wait() in (128 + stop, -stop)
    assert not output.exists()
    assert stop == signal.SIGKILL or names_in(tmp_path) == ["test.jsonl"]


def test_help_loads_no_heavy_library():
    script = (
        "import sys, pipeline.cli\n"
        "try: pipeline.cli.main(['predict', '--help'])\n"
        "finally: print({'numpy', 'pyarrow', 'luigi', 'pydantic'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "--threshold" in out
    assert out.endswith("set()\n")


def test_real_exports_keep_their_records_through_ris_and_csv(meshline, model, shared):
    formats = shared / "formats"
    for path in [*formats.glob("ris/*"), *formats.glob("medline_text/*"), *formats.glob("*_csv/*")]:
        given = list(read_citations(path))
        for output in (Path("out.ris"), Path("out.csv")):
            assert meshline("predict", "-m", model, path, "-o", output).status == 0
            again = list(read_citations(output))
            assert list(map(main_fields, again)) == list(map(main_fields, given)), (path, output)
            if path.parent.name == output.suffix[1:]:
                assert all(
                    set(a.fields) >= set(b.fields) for a, b in zip(again, given, strict=True)
                )


def test_it_says_which_model_answered_and_that_a_citation_is_too_new(meshline, model):
    typed = "predict", "-m", model, "--title", invented.DESCRIPTORS[0].name
    assert meshline(*typed).err == f"meshline: Used the model in {model}.\n"
    assert meshline(*typed, "-q").err == ""
    [line] = meshline(*typed, "-q", "--year", "2026").err.splitlines()
    assert line.startswith("meshline: Some citations are much newer than the model in")
