import re
import shlex
from pathlib import Path

import pytest

from docs import list_settings
from pipeline.cli.arguments import parse
from pipeline.settings import load_settings
from tasks.corpus.reading import read_citations
from tasks.members.registry import declarations
from tasks.mesh.reading import read_vocabulary

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    titles = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def blocks(language, *pages):
    text = "".join(page.read_text() for page in pages)
    return re.findall(rf"```(?:{language})\n(.*?)```", text, re.DOTALL)


def test_the_lists_of_settings_are_current():
    for page, text in list_settings.pages().items():
        assert page.read_text() == text, "run python -m docs.list_settings"


def test_every_system_is_listed():
    listed = (ROOT / "docs/settings.md").read_text().partition("## Common")[0]
    assert [name for name in declarations() if f"`{name}`" not in listed] == []


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\]\(([^)#]*)", (ROOT / "README.md").read_text())
    assert set(PAGES) - {ROOT / path for path in linked} == {ROOT / "README.md"}


def test_pages_that_the_source_names_exist():
    files = [*ROOT.glob("pipeline/**/*.py"), *ROOT.glob("tasks/**/*.py"), *ROOT.glob("config/*")]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_commands_are_understood():
    text = "".join(blocks("sh|console", *PAGES))
    commands = re.findall(r"^[$ ]*meshline ([^|\n]+)", text, re.MULTILINE)
    assert commands
    for command in commands:
        assert parse(shlex.split(command, comments=True)).command == command.split()[0]


def test_the_examples_of_settings_load(tmp_path):
    # That page's examples need its own package, which test_plugin.py installs.
    examples = blocks("toml", *(page for page in PAGES if page.name != "members.md"))
    assert examples
    for example in examples:
        (tmp_path / "example.toml").write_text(example)
        assert load_settings(str(tmp_path / "example.toml")).systems


def test_the_training_guides_tables_are_read(tmp_path):
    corpus, subjects = tmp_path / "corpus.csv", tmp_path / "subjects.csv"
    for path, text in zip(
        (corpus, subjects), blocks("csv", ROOT / "docs/training.md"), strict=True
    ):
        path.write_text(text)
    assert [(one.pmid, one.year) for one in read_citations(corpus)] == [("101", 2019)]
    assert read_vocabulary(subjects).names == ["Law", "Tax law"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/*.toml")), ids=lambda path: path.name)
def test_the_experiments_settings_load(path):
    assert load_settings(str(path)).systems
