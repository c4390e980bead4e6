"""A small collection to review, and the steps of a review in the page."""

from selenium.webdriver import Keys

from tests import invented

CITATIONS = invented.citations(6, seed=4, whole=True)
AUTHORS = ["Müller, A.", "Okafor, B.", "Tanaka, C.", "Silva, D.", "Novak, E.", "Haddad, F."]


def as_ris(citations, keywords=()):
    return "".join(
        f"TY  - JOUR\nAU  - {AUTHORS[row % 6]}\nTI  - {one.title}\nAB  - {one.abstract}\n"
        f"T2  - {one.journal}\nPY  - {one.year}\nAN  - PMID:{one.id}\n"
        + "".join(f"KW  - {keyword}\n" for keyword in keywords)
        + "ER  - \n\n"
        for row, one in enumerate(citations)
    )


RIS = as_ris(CITATIONS)


def open_file(page, name="a.ris", text=RIS):
    page.drop(name, text)
    page.until_shown("#list-caption", name)
    page.until_shown("#progress-text", "indexed. Open")


def open_row(page, place):
    selector = f"#rows > :nth-child({place + 1}) button"
    title = page.until_shown(selector)
    page.click(selector)
    page.until_shown("#shown-title", title)


def to_list(page):
    page.click("#back")
    page.until_shown("#range")


def add(page, words, name):
    page.one("#search").send_keys(words, Keys.ENTER)
    page.until(lambda: page.one("#search").get_property("value") == "")
    assert any(name in one for one in ticked(page))


def ticked(page):
    """The names of the record's headings, types and substances that are ticked."""
    return sorted(page.texts(".headings > li:has(> :first-child > :checked) .name"))
