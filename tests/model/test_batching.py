import pyarrow as pa
import pytest

from tasks.base.citation import Citation
from tasks.model.batching import citations_of, in_batches

pd = pytest.importorskip("pandas")


def texts(given):
    return [(one.id, one.title, one.abstract) for one in citations_of(given)]


@pytest.fixture
def frame():
    return pd.DataFrame(
        {"pmid": [7, None], "title": ["One", "Two"], "abstract": ["Aim\nEnd", None], "n": [1, "x"]}
    )


def test_a_frame_and_its_rows_give_the_same(frame):
    expected = [("7", "One", "Aim End"), (None, "Two", "")]
    assert texts(frame) == texts(frame.itertuples()) == expected
    assert texts(row for _, row in frame.iterrows()) == expected
    assert texts(frame.iloc[0]) + texts(frame.convert_dtypes().iloc[1]) == expected
    assert texts(pa.Table.from_pandas(frame.drop(columns="n"))) == expected


def test_a_column_gives_a_citation_for_each_cell(frame):
    assert texts(frame["abstract"]) == [(None, "", "Aim End"), (None, "", "")]
    assert texts(frame["title"]) == [(None, "One", ""), (None, "Two", "")]
    cells = ["One\nAim", None]
    for column in (pd.Series(cells, ["a", "b"]), pa.array(cells), pa.chunked_array([cells])):
        assert texts(column) == [(None, "One", "Aim"), (None, "", "")]


def test_a_key_that_may_hold_the_abstract_is_named():
    notices = []
    list(citations_of([{"title": "One", "abstract_clean": "Aim"}] * 3, notices.append))
    assert len(notices) == 1
    assert "Not read: 'abstract_clean'" in notices[0]


@pytest.mark.parametrize(
    "given", [Citation("<i>One</i>", "NA"), {"title": "<i>One</i>"}, "<i>One</i>\n© 2020 Example"]
)
def test_the_model_gets_clean_text_and_the_caller_the_original(given):
    [([citation], table)] = in_batches(citations_of(given))
    assert citation.title == "<i>One</i>"
    assert table.select(["title", "abstract"]).to_pylist() == [{"title": "One", "abstract": ""}]


def test_a_frames_columns_as_lists_give_a_citation_for_each_row():
    columns = {"title": ["Ducks", "Geese"], "abstract": ["They ate.", float("nan")]}
    assert texts(columns) == [(None, "Ducks", "They ate."), (None, "Geese", "")]
    assert texts({"title": {0: "Ducks", 1: "Geese"}}) == [(None, "Ducks", ""), (None, "Geese", "")]
    assert texts(["Ducks", float("nan")]) == [(None, "Ducks", ""), (None, "", "")]
