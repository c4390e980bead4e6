"""BibTeX's LaTeX as plain text.

Exporters leave ``%``, ``&`` and ``$`` bare, which a LaTeX parser would take for a comment, a table
and a formula, and lose the text. So only the commands go to the parser, one at a time.
"""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

_LETTER = r"(?:\{\s*(?:\\[ij]\s*|[^\W\d])?\}|\\[ij]\b ?|[^\W\d])"
# Every alternative starts with a literal character, so the search skips plain text quickly.
_MARKUP = re.compile(
    rf"""\\[`'^"~=.] ?{_LETTER}|\\[uvHcdbrk](?![A-Za-z]) ?{_LETTER}"""
    # A blank after a letter's command only ends the command.
    r"|\\(?:ss|aa|AA|ae|AE|oe|OE|[oOlLij])(?![A-Za-z]) ?"
    r"|\\(?P<name>[A-Za-z]+)(?=(?P<argument>\{)?)|\\.|\{|\}|---?|``|''|~(?<=[\w.]~)(?=[\w\\{])",
    re.DOTALL,
)
# Dollar signs around a command, an index or a lone symbol. Prices have none of these.
_FORMULA = re.compile(
    r"(?<!\\)\$(?=[^$]{0,200}[\\^_]|[^\s\d$][^$]{0,12}\$)([^$]{1,200})(?<![\\ ])\$"
)
_SIGNS = {
    **{"{": "", "}": "", "--": "–", "---": "—", "``": "“", "''": "”", "~": " ", "\\\\": " "},
    **{r"\textless": "<", r"\textgreater": ">", r"\textbar": "|", r"\textunderscore": "_"},
    **{r"\textquotesingle": "'", r"\textquotedbl": '"', r"\par": " ", r"\-": "", r"\/": ""},
    **{rf"\{font}": "" for font in ("em", "it", "bf", "sc", "rm", "sl", "sf", "tt", "relax")},
}


def plain_text(latex: str) -> str:
    if "$" in latex:
        latex = _FORMULA.sub(lambda found: re.sub(r"(?<!\\)[_^]", "", found[1]), latex)
    return _MARKUP.sub(_replacement, latex)


def verbatim(latex: str) -> str:
    """An address or a DOI, in which only the escapes are LaTeX."""
    return re.sub(r"\\url|\\+(?=[_%&#~$])|[{}]", "", latex)


def _replacement(found: re.Match[str]) -> str:
    if (sign := _SIGNS.get(found[0])) is not None:
        return sign
    symbol = _symbol(found[0])
    # A command that gives no character either formats its argument, or is a name as \LaTeX is.
    return symbol or ("" if found["argument"] else found[0][1:])


@lru_cache(maxsize=4096)
def _symbol(command: str) -> str:
    # Commands that want arguments fail in several ways without them.
    with suppress(Exception):
        text: str = _converter().latex_to_text(command)
        if len(text) <= 3:
            return text
    return ""


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()
