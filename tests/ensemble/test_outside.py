import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.output import write_suggestions
from pipeline.suggestion import Heading, Suggestion
from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.ensemble.outside import read_outside
from tasks.ensemble.settings import OutsideMember
from tasks.ensemble.task import plan_outside
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tests.stages import build

MICE, HUMANS, CCL5, PYRIDINES, BLOOD = (f"D00000{number}" for number in range(1, 6))
NAMES = ["Mice", "Humans", "Chemokine CCL5", "Pyridines", "Blood"]
VOCABULARY = Vocabulary.of(Descriptor(f"D00000{n}", name) for n, name in enumerate(NAMES, 1))
MTI = """\
7|*RANTES|C1|900|ET|Entry Term Replacement for "Chemokine CCL5";RtM via: RANTES|AB|MM
7|Chemokine CCL5|C1|950|MH|RtM via: x|AB|MM
7|Humans|C2|1000|CT|Hela Cells||RC
7|blood|C3|656|SH1|RtM via: In Blood|AB|MM
7|Mice|C4|10|NM|||MM
------
8|*Mice|C4|0|MH-S|||RC
8|Pyridines|C5|-1|HM|RtM via: cerivastatin|AB|MM
8|Long Gone|C6|5|MH|||RC
------
"""


def read(path, ids, system=None):
    predictions = read_outside(path, VOCABULARY).predictions(pa.array(ids, pa.string()), system)
    rows = map(predictions.decisions.row, range(len(ids)))
    return [dict(zip(predictions.headings.take(c), s.tolist(), strict=True)) for c, s in rows]


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-16"))],
)
def test_mti_output(saved, tmp_path):
    path = tmp_path / "out"
    path.write_bytes(saved(MTI))
    expected = [{MICE: 0, PYRIDINES: -1}, {}, {CCL5: 950, HUMANS: 1000}, {}]
    assert read(path, ["8", "9", "7", None]) == expected
    outside = read_outside(path, VOCABULARY)
    assert (outside.unknown, outside.missing(pa.array(["8", "9", None]))) == (["Long Gone"], 2)


def test_an_error_line_of_mtis_is_reported_and_the_rest_is_read(tmp_path, capsys):
    lines = ["7|*Mice|C1|9|MH|x|TI|MM", "[500]: *** ERROR *** ERROR ***", "8|Blood|C2|8|MH|x|TI|MM"]
    (tmp_path / "out").write_text("\n".join(lines))
    assert read(tmp_path / "out", ["7", "8"]) == [{MICE: 9}, {BLOOD: 8}]
    assert "out, line 2: left out MTI's error '[500]" in capsys.readouterr().err


@pytest.mark.parametrize("format", ["jsonl", "parquet", "csv", "bioasq"])
def test_any_ids_read_back(format, tmp_path):
    ids = ["-1", "0", "QL 7", "http://example.org/a/b#c"]
    vocabulary = Vocabulary.of(Descriptor(ui, "A name") for ui in ids)
    given = Suggestion(Citation("A", id="7"), [Heading(ui, "A name", 1.0) for ui in ids], ids[0])
    with (tmp_path / "out").open("wb") as stream:
        write_suggestions([given], stream, format)
    predictions = read_outside(tmp_path / "out", vocabulary).predictions(pa.array(["7"]))
    assert predictions.headings.take(predictions.decisions.columns) == ids


@pytest.mark.parametrize(
    "text",
    [
        '[{"id": 7, "doi": null, "unreadable": false, "headings": [{"uri": "D000001"}]}]',
        '{"documents": [{"pmid": 7.0, "labels": ["D000001"]}]}',
        "ID,Title,Meshline IDs\n7,A title,D000001",
    ],
)
def test_predictions_as_other_programs_save_them(text, tmp_path):
    (tmp_path / "out").write_text(text)
    assert read(tmp_path / "out", ["7"]) == [{MICE: 1}]


def test_real_mti_output(shared):
    outside = read_outside(shared / "formats" / "mti" / "S200_MTI.out", VOCABULARY)
    assert len(outside.records) == 200
    first = outside.predictions(pa.array(["15545608"]))
    assert first.headings.take(first.decisions.columns) == [MICE, HUMANS, CCL5]


@pytest.mark.parametrize("format", ["jsonl", "parquet", "csv", "bioasq"])
def test_what_predict_writes_reads_back(format, tmp_path):
    def suggestion(id, *headings):
        given = [Heading(ui, "A name", score) for ui, score in headings]
        return Suggestion(Citation("A title", id=id), given, HUMANS)

    suggestions = [
        suggestion("7", (BLOOD, 1.0)),
        suggestion("8", (MICE, -0.25), ("D999999", -0.5)),
        suggestion(None, (MICE, 1.0)),
        suggestion("9"),
        suggestion("7", (CCL5, 1.0), (HUMANS, 0.5)),
    ]
    with (tmp_path / "out").open("wb") as stream:
        write_suggestions(suggestions, stream, format)
    expected = [{CCL5: 1.0, HUMANS: 0.5}, {MICE: -0.25, "D999999": -0.5}, {}, {}]
    if format == "bioasq":
        expected[1:3] = {MICE: 1.0, "D999999": 0.5}, {HUMANS: 1.0}
    assert read(tmp_path / "out", ["7", "8", "9", None]) == expected


def test_a_runs_predictions_hold_several_systems(tmp_path):
    path = tmp_path / "predictions.parquet"
    columns = {
        "system": list("aba"),
        "id": [7, 7, 7],
        "ui": [MICE, BLOOD, CCL5],
        "score": [1, 2, 3],
    }
    pq.write_table(pa.table(columns), path)
    assert read(path, ["7"], "a") == [{MICE: 1, CCL5: 3}]
    for system in (None, "c"):
        with pytest.raises(InputError, match="holds the systems a, b"):
            read(path, ["7"], system)
    pq.write_table(pa.table({"id": ["7"]}), path)
    with pytest.raises(InputError, match="columns id, ui and score"):
        read(path, ["7"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no predictions"),
        ("<html>Not found</html>", "holds no predictions"),
        (MTI + "9|Mice|C4", "line 11"),
        (MTI.replace("|950|", "|nan|"), "finite score"),
        ('{"id": 1, "headings": []}\n{"id": 2, "mesh": []}', "line 2"),
        ('{"id": 1, "headings": "Mice"}', "line 1"),
        ('{"id": 1, "headings": ["Unheard Of"]}', "No heading"),
        ('{"documents": [{"pmid": 1, "labels": []}, {"pmid": 2}]}', "document 2"),
        ('{"documents": [{"pmid": 1, ', "valid JSON"),
    ],
)
def test_bad_files_are_refused_with_their_place(text, message, tmp_path):
    (tmp_path / "out").write_text(text)
    with pytest.raises(InputError, match=message):
        read_outside(tmp_path / "out", VOCABULARY)


def test_an_outside_member_follows_its_file_and_must_know_the_test_split(sources, tmp_path):
    def planned(id):
        (tmp_path / id).write_text(json.dumps({"id": id, "headings": ["D900000"]}))
        return plan_outside(OutsideMember(name="other", path=tmp_path / id), sources).test

    known, unknown = planned("1899"), planned("5")
    assert build(known).read(sources.open().headings).scores.entry_rows.tolist() == [149]
    with pytest.raises(InputError, match="none of the test citations"):
        build(unknown)
