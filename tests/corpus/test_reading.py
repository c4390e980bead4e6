import bz2
import gzip
import importlib
import io
import lzma
import random
import sys
import tarfile
import zipfile

import pytest

from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.listing import list_files
from tasks.corpus.names import HeadingResolver
from tasks.corpus.reading import read_citations, read_current
from tasks.io.streams import TooLargeError
from tests import invented
from tests.corpus import writers
from tests.corpus.writers import FORMATS, KEYS, TEXT_FORMATS, plain, read

WORDS = [
    "cell",
    "α-helix",
    '"quoted"',
    "a,b",
    "c;d",
    "<i>",
    "&",
    "&amp;",
    "5%",
    "naïve",
    "—",
    "TI",
    "{x}",
    "[y]",
    "\\n",
    "|",
    "患者",
    "😀",
    "it's",
]
zstd = importlib.import_module(
    "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
)


def awkward(seed, count=12):
    draw = random.Random(seed)
    made = invented.citations(count, seed)
    for one in made:
        one.title = " ".join(draw.choices(WORDS, k=draw.randint(1, 9)))
        one.abstract = " ".join(draw.choices(WORDS, k=draw.randint(0, 60)))
    return made


def keys_of(name):
    return KEYS[:-1] if name == "ris" else KEYS


def zipped(*members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._export", b"\0\5\x16\7")
        for number, data in enumerate(members):
            archive.writestr(f"folder/{number}.txt", data)
    return file.getvalue()


def tarred(data):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        member = tarfile.TarInfo("export")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped, tarred]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_back_what_was_written(name):
    for seed in range(8):
        made = awkward(seed)
        assert plain(read(FORMATS[name](made)), keys_of(name)) == plain(made, keys_of(name))


@pytest.mark.parametrize("name", TEXT_FORMATS)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-be", "\n"),
        ("cp1252", "\r\n"),
        ("mac-roman", "\r"),
    ],
)
def test_files_saved_again_read_the_same(name, encoding, line_end):
    made = invented.citations(3)
    made[1].title = "Sjögren’s syndrome – a naïve view at 37°C"
    data = TEXT_FORMATS[name](made).replace("\n", line_end).encode(encoding)
    assert plain(read(data), keys_of(name)) == plain(made, keys_of(name))


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("name", ["xml", "xlsx", "parquet"])
def test_compression_is_known_by_content(pack, name, tmp_path):
    made = invented.citations(5)
    data = FORMATS[name](made)
    path = tmp_path / "misnamed.csv.gz"
    path.write_bytes(pack(data.encode() if isinstance(data, str) else data))
    assert plain(read_citations(path)) == plain(made)


@pytest.mark.parametrize("pack", PACKERS)
def test_a_cut_off_download_is_never_a_success(pack):
    data = pack(writers.json_lines(invented.citations(300)).encode())
    for kept in (len(data) // 2, len(data) - 3):
        with pytest.raises(InputError, match=r"given.*cut off or damaged"):
            read(data[:kept])


def test_a_path_may_be_a_string(tmp_path):
    (path := tmp_path / "list.csv").write_text("title\nLead poisoning\n")
    assert [one.title for one in read_citations(str(path))] == ["Lead poisoning"]


def test_an_archive_gives_all_its_files():
    made = invented.citations(4)
    data = zipped(writers.xml(made[:2]), gzip.compress(writers.table(made[2:]).encode()))
    assert plain(read(data)) == plain(made)


@pytest.mark.parametrize("kind", ["zip", "tar", "tar:gz"])
def test_an_archive_is_read_in_the_order_of_its_folder(kind, tmp_path):
    folder, packed = tmp_path / "folder", tmp_path / "packed"
    mode = kind.replace("tar", "w")
    with zipfile.ZipFile(packed, "w") if kind == "zip" else tarfile.open(packed, mode) as archive:
        for name in ("a/part10", "z/part2", "part1"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"title\n{name}\n")
            (archive.write if kind == "zip" else archive.add)(folder / name, name)
    unpacked = [one.title for path in list_files(str(folder)) for one in read_citations(path)]
    assert unpacked == ["part1", "z/part2", "a/part10"]
    assert [one.title for one in read_citations(packed)] == unpacked
    assert [one.title for one in read(packed.read_bytes())] == unpacked


class Trickle(io.RawIOBase):
    def __init__(self, data):
        self.rest = memoryview(data)

    def readinto(self, buffer):
        size = min(len(buffer), len(self.rest), 5000)
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size


@pytest.mark.parametrize("name", ["xml", "jsonl", "bioasq", "medline", "csv"])
def test_a_long_pipe_is_streamed(name):
    made = invented.citations(50)
    for one in made:
        one.abstract = " ".join([one.abstract] * 200)[:50_000].strip()
    pipe = Trickle(FORMATS[name](made).encode())
    citations = read_citations(pipe)
    first = next(citations)
    assert len(pipe.rest) > 500_000
    assert plain([first, *citations]) == plain(made)


@pytest.mark.parametrize("name", ["jsonl", "xlsx", "parquet"])
def test_the_limit_counts_unpacked_bytes(name):
    data = FORMATS[name]([Citation("t", f"{row} " + "long " * 6000, str(row)) for row in range(60)])
    data = gzip.compress(data.encode()) if isinstance(data, str) else data
    assert len(data) < 500_000
    with pytest.raises(TooLargeError, match="more than 500,000 bytes"):
        read(data, max_bytes=500_000)
    assert len(read(data, max_bytes=5_000_000)) == 60


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<!DOCTYPE html><html><body>Busy</body></html>", "web page"),
        ("<DescriptorRecordSet></DescriptorRecordSet>", "not PubMed XML"),
        ("name = 1\nsize = 2\n", "no format"),
        (b"%PDF-1.4\n" + bytes(range(256)), "no format"),
        (b"PAR1 and no more", "cut off or damaged"),
        ('{"articles":[{"title": "a"}, {"title": "b', "record 2.*cut off"),
        ('title,year\n"never closed,2001\nnext,2002\n', "line 2.*never closed"),
        (b'{"title": "a"}\n' * 80_000 + b'{"title": "caf\xe9"}\n', "save it as UTF-8"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_is_refused_in_one_line(content, cause):
    with pytest.raises(InputError, match=f"^given.*{cause}[^\n]*$"):
        read(content)


def test_unreadable_records_are_reported_with_their_place():
    lines = '{"title": "a"}\n{"title": \n\n[1]\n{"title": {"b": 1}}\n{"x": 1}\n{"title": "z"}\n'
    problems = []
    assert [one.title for one in read(lines, on_problem=problems.append)] == ["a", "z"]
    assert [line.partition(":")[0] for line in problems] == [
        f"given, line {n}" for n in (2, 4, 5, 6)
    ]
    with pytest.raises(InputError, match="given, line 2"):
        read(lines)


def test_current_citations_follow_versions_revisions_and_deletions(tmp_path):
    def record(pmid, title, version=1):
        return writers.article(Citation(title, id=pmid, year=2000), version)

    first, second, third = (tmp_path / name for name in "abc")
    first.write_text(
        writers.article_set(*(record(n, "old") for n in "123"), record("4", "second version", 2))
    )
    second.write_text(
        writers.article_set(record("1", "new"), record("4", "late"), writers.deletion(2, 3, 99))
    )
    third.write_text('{"id": 3, "title": "back"}\n{"title": "no id"}\n{"title": "no id"}\n')
    found = [(one.id, one.title) for one in read_current([first, second, third])]
    assert found == [("4", "second version"), ("1", "new"), ("3", "back"), *[(None, "no id")] * 2]
    assert len(list(read_citations(second))) == 2


def test_the_vocabulary_is_loaded_only_for_names():
    def unwanted():
        raise AssertionError

    made = invented.citations(3)
    assert plain(read(writers.xml(made), resolver=HeadingResolver(unwanted))) == plain(made)
    named = f'{{"title": "t", "mesh": ["{invented.DESCRIPTORS[0].name}", "D000002"]}}'
    assert read(named)[0].mesh == ["D000002"]
    resolver = HeadingResolver(invented.vocabulary)
    assert read(named, resolver=resolver)[0].mesh == ["D900000", "D000002"]
    stranger = io.BytesIO(b'{"title": "t", "mesh": ["Nothing"]}')
    with pytest.raises(InputError, match=r"No heading.*'Nothing'"):
        list(read_current([stranger], resolver=HeadingResolver(invented.vocabulary)))


def test_files_are_listed_in_numeric_order_without_side_files(tmp_path):
    wanted = ["z/part2.xml", "a/part10.xml", "part[11].xml"]
    for name in [*wanted, "z/part2.xml.md5", "README.txt", ".git/x", "a/part10_stats.html"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    paths = [tmp_path / name for name in wanted]
    assert list_files(str(tmp_path)) == paths
    assert list_files(f"{tmp_path}/*/part*") == paths[:2]
    assert list_files(str(paths[2])) == paths[2:]
    with pytest.raises(InputError, match="absent"):
        list_files(f"{tmp_path}/absent*")
