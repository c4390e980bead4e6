import pytest

from pipeline import Citation, Indexer
from tests import invented
from tests.model.trained import trained_model

KNOWN = invented.citations(1, seed=3)[0]
GERMAN = "Die Kinder wurden mit Digitalis behandelt. Man hat also Rat gesucht."


@pytest.fixture(scope="module")
def indexer(sources):
    return Indexer.load(trained_model(sources))


@pytest.mark.parametrize(
    "text",
    [GERMAN, "Θεραπεία της υπέρτασης", "老年高血压患者的治疗效果观察", "asdf qwer", "12 345"],
)
def test_text_in_unknown_words_gets_no_headings_at_any_threshold(indexer, text):
    foreign, known = indexer.suggest([text, KNOWN], threshold=-100)
    assert (foreign.headings, foreign.unreadable) == ([], True)
    assert foreign.to_dict()["unreadable"] is True
    assert known.headings and not known.unreadable


def test_no_text_is_not_called_unreadable(indexer):
    (empty,) = indexer.suggest(Citation())
    assert (empty.headings, empty.unreadable) == ([], False)


def test_numbers_symbols_and_a_few_new_words_leave_text_readable(indexer):
    (made,) = indexer.suggest(f"{KNOWN.title} α 12 34 56 78 x9 y8 z7 w6 of semaglutide")
    assert made.headings


def test_a_foreign_abstract_under_a_readable_title_is_ignored(indexer):
    both, alone = indexer.suggest([Citation(KNOWN.title, GERMAN * 5), Citation(KNOWN.title)])
    assert both.headings == alone.headings != []
