import pytest

from tasks.corpus.entries import bare_doi


@pytest.mark.parametrize(
    ("text", "doi"),
    [
        ("10.1000/Xyz", "10.1000/Xyz"),
        ("doi:10.1000/xyz.", "10.1000/xyz"),
        ("10.1000/xyz [doi]", "10.1000/xyz"),
        ("(DOI: 10.1000/a(1)b)", "10.1000/a(1)b"),
        ("https://dx.doi.org/10.1000%2Fa%3C1%3E", "10.1000/a<1>"),
        (
            "10.1000/(SICI)1(19)3:4<5::AID-X>3.0.CO;2-B",
            "10.1000/(SICI)1(19)3:4<5::AID-X>3.0.CO;2-B",
        ),
        ("10.1000/first; 10.1000/second", "10.1000/first"),
        ("2010.12/3", None),
        ("NA", None),
    ],
)
def test_a_doi_is_made_bare(text, doi):
    assert bare_doi(text) == doi
