"""Takes HTML, JATS and MathML out of text, and leaves comparisons such as ``a<b and c>d``."""

import html
import re
from html.entities import html5

# These sit inside a word or a sentence. Any other tag parts words.
_INLINE = (
    "a abbr b big bold cite code del em emphasis ext-link font hi i inf ins it ital italic mark "
    "mfrac mi mn mo monospace mrow ms msub msubsup msup mtext named-content overline q roman s sb "
    "sc scp small sp span strike strong styled-content sub subscript sup super superscript tt u "
    "underline uri var wbr xref"
)
_BLOCK = (
    "abstract abstracttext article blockquote body br break caption center dd disp-formula div dl "
    "dt fig figure graphic h1 h2 h3 h4 h5 h6 head hr html img inline-formula inline-graphic label "
    "li list list-item math mspace ol p para pre sec section table tbody td th thead title tr ul"
)
_JOINERS = dict.fromkeys(_INLINE.split(), "") | dict.fromkeys(_BLOCK.split(), " ")

_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|([A-Za-z][A-Za-z0-9]{1,30}));")
_TAG = re.compile(
    r"""<(?P<end>/)?(?P<prefix>[a-z]{1,9}:)?(?P<name>[a-z][a-z0-9-]{0,30}+)
    (?P<attributes>(?:\s++[a-z][\w:.-]*+\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++))*+)\s*+/?>""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_TEXT = re.compile(
    r"""<!--[^<>]*+(?<=--)> | <!\[CDATA\[ | \]\]> | <[?!](?:xml|doctype)[^<>]*+>
    | <(?P<code>style|script|(?:\w{1,9}:)?(?:tex-math|annotation))\b[^<>]*+>
      (?:<!\[CDATA\[)?[^<]*+</(?P=code)>
    | <<ETX>>
    | <(?P<heading>(?:jats:)?title|h[1-6])>\s*+(?:abstract|summary)[:.]?\s*+</(?P=heading)>""",
    re.IGNORECASE | re.VERBOSE,
)
# Springer gives each formula as a whole LaTeX document, and Excel writes a carriage return so.
_RESIDUE = re.compile(
    r"\\documentclass.{0,600}?\\begin\{document\}|\\end\{document\}|_x000[dD]_", re.DOTALL
)
# bioRxiv and medRxiv write <li> as O_LI and </li> as C_LI, and describe a figure's link in full.
_HIGHWIRE_LINK = re.compile(r"O_LINKSMALLFIG .{0,1000}?_HPS_FORMAT_FIGEXP", re.DOTALL)
_HIGHWIRE_TAG = re.compile(
    r"[OC]_(SCPLOW|SCPCAP|SCP)|[OMC]_(?:LI|FIG(?:_DISPLAY_L)?|TBL|FLOATNO|ST_ABS|TEXTBOX|QD)"
)
_OPENING = re.compile(r"<[A-Za-z/!?]")
_CLOSING_NAME = re.compile(r"</([a-z][a-z0-9-]*+)>", re.IGNORECASE)
_MAX_ESCAPES = 4


def without_markup(text: str) -> str:
    """Entities become their characters, even if escaped again and again, and tags are dropped."""
    plain = text
    for _ in range(_MAX_ESCAPES):
        before, plain = plain, _ENTITY.sub(_character, _without_tags(plain))
        if plain == before:
            break
    return text if plain == text else " ".join(plain.split())


def without_residue(text: str) -> str:
    """Without the markup that has no angle brackets."""
    plain = _RESIDUE.sub(" ", text)
    # These tags come in pairs, so a lone name such as C_LI is a word.
    if "O_" in plain and len(_HIGHWIRE_TAG.findall(plain)) > 1:
        plain = _HIGHWIRE_TAG.sub(lambda tag: "" if tag[1] else " ", _HIGHWIRE_LINK.sub(" ", plain))
    return text if plain == text else " ".join(plain.split())


def _character(entity: re.Match[str]) -> str:
    if not entity[1]:
        return html.unescape(entity[0])
    return html5.get(f"{entity[1]};") or html5.get(f"{entity[1].lower()};", entity[0])


def _without_tags(text: str) -> str:
    if not _OPENING.search(text):
        return text
    closed = set(_CLOSING_NAME.findall(text))

    def joiner(tag: re.Match[str]) -> str:
        """An unknown name, as in ``<probable>``, is a word unless it is used as only tags are."""
        is_tag = tag["prefix"] or tag["name"] in closed or '"' in tag["attributes"]
        return _JOINERS.get(tag["name"].lower(), " " if is_tag else tag[0])

    return _TAG.sub(joiner, _NOT_TEXT.sub(" ", text))
