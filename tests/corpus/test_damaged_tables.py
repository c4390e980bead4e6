"""One bad record costs only itself, and an input past a limit is refused in bounded memory."""

import csv
import gzip
import io
import json
import random
import tracemalloc

import pytest

from tasks.base.errors import InputError
from tasks.corpus.formats import json_text
from tasks.corpus.parsed import write_parsed
from tests.corpus.writers import read

ROWS = [{"id": f"r{n}", "title": f"Title, {n}", "abstract": f'A "{n}"\nB'} for n in range(40)]


def outcome(text):
    problems = []
    return [one.id for one in read(text, on_problem=problems.append)], problems


def all_but(*numbers):
    return [row["id"] for n, row in enumerate(ROWS) if n not in numbers]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("bad", [0, 17, 39])
def test_a_csv_row_that_is_cut_short(quoting, bad):
    lines = ["id,title,abstract\n"]
    for row in ROWS:
        csv.writer(line := io.StringIO(), quoting=quoting).writerow(row.values())
        lines.append(line.getvalue())
    lines[bad + 1] = lines[bad + 1].partition("Title")[0] + "Tit\n"
    ids, problems = outcome("".join(lines))
    assert ids == all_but(bad)
    assert len(problems) == 1
    assert problems[0].startswith(f"given, line {2 + 2 * bad}: a quotation mark is never closed")


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("block", [256, 1 << 18])
def test_a_broken_record_in_a_json_list(indent, block, monkeypatch):
    monkeypatch.setattr(json_text, "_BLOCK", block)
    draw = random.Random(0)
    faults = [('"Title', '"Ti"tle'), ('"title":', '"title"'), ('"Title', "'Title"), ("B", "\\x")]
    for _ in range(30):
        bad = sorted(draw.sample(range(len(ROWS)), 2))
        nested = {"topics": [{"id": "t1", "display_name": "A"}, {"id": "t2", "display_name": "B"}]}
        objects = [json.dumps(row | nested, indent=indent) for row in ROWS]
        for at in bad:
            objects[at] = objects[at].replace(*draw.choice(faults), 1)
        ids, problems = outcome('{"results": [' + ", ".join(objects) + '], "more": 1}')
        assert ids == all_but(*bad)
        assert [line.partition(":")[0] for line in problems] == [
            f"given, record {n + 1}" for n in bad
        ]


def test_json_that_is_cut_off_anywhere_keeps_its_whole_records():
    text = json.dumps({"articles": ROWS[:3]})
    for end in range(20, len(text)):
        ids, problems = outcome(text[:end])
        assert (ids, len(problems)) == (all_but()[: text[:end].count("}")], 1)


def test_half_a_surrogate_pair_is_one_bad_record():
    objects = ['{"id": "a", "title": "\\ud83d"}', '{"id": "b", "title": "\\ud83d\\ude00"}']
    for text in ("\n".join(objects), f"[{','.join(objects)}]"):
        ids, problems = outcome(text)
        assert (ids, len(problems)) == (["b"], 1)


@pytest.mark.parametrize(
    "text", ['title,year\nA,1\n"B,2\nC,3\n', '[{"title": "A"}, {"ti', '{"title": "A"}\n{"ti']
)
def test_training_stops_at_damage(text, tmp_path):
    (path := tmp_path / "dump").write_text(text)
    with pytest.raises(InputError, match="correct or remove"):
        write_parsed(path, tmp_path)


def test_training_names_a_column_that_it_leaves(tmp_path, capsys):
    (path := tmp_path / "corpus.csv").write_text("title,abstract_clean\nA,B\n")
    write_parsed(path, tmp_path)
    assert "corpus.csv: read title from 'title'. Found no abstract. Not" in capsys.readouterr().err


VAST = {
    "many lists": lambda: '[{"title": "T", "x": [' + "[]," * 9_000_000 + "[]]}]",
    "many lists on a line": lambda: '{"title": "T", "x": [' + "{}," * 2_500_000 + "{}]}\n",
    "deep lists": lambda: '[{"title": "T", "x": ' + "[" * 9_000_000,
    "deep objects": lambda: "{\n" + '"message": {' * 1_000_000,
    "many keys": lambda: "{\n" + "".join(f'"{n}": 0,\n' for n in range(30_000)) + '"title": "T"}',
    "long text": lambda: '[{"title": "' + "word " * 8_000_000 + '"}]',
    "no citations": lambda: '[{"title": "T"}' + ",0" * 9_000_000 + "]",
    "many cells": lambda: "title,year\n" + "a," * 3_000_000,
    "long cell": lambda: 'title,year\n"' + "word\n" * 8_000_000 + '",1',
}


@pytest.mark.parametrize("name", VAST)
def test_vast_input_is_refused(name):
    packed, problems = gzip.compress(VAST[name]().encode(), 1), []
    tracemalloc.start()
    try:
        read(packed, on_problem=problems.append)
    except InputError as error:
        problems.append(str(error))
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert any(cause in problems[-1] for cause in ("more than", "cannot be read either"))
    assert peak < 100e6
