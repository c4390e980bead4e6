"""Takes publishers' and databases' rights notices out of an abstract.

A notice starts with a set phrase, and runs on over the sentences that only name the holder or
speak of rights. It may open the abstract, end it, or stand before a lay summary.
"""

import re

_YEAR = r"(?:19|20)\d\d\b"
_SIGN = r"(?:[Â¬]?©|[ⓒⒸ]|\([cC]\)|[(\[\\]copyright[)\]]?|\?\?)"
_COPYRIGHT = r"(?:(?:Crown\ )?Copyright|COPYRIGHT)"
_WORK = r"(?:article|work|paper|chapter|journal|book|content|manuscript)"
_START = re.compile(
    rf"""(?=[(\[\\?©Â¬ⓒⒸ12ACFGLOPRT])(?:
    (?P<whole>
        \(Psyc(?i:info|tests|articles|books)\ Database\ Record
          (?:\ \(c\)[^()]{{0,60}}(?:\)\.?|$)|\)\.?)?(?:\ \(Source:\ [a-z ]{{3,30}}\))?
      | \[(?i:abstract\ from\ (?:author|publisher)|publication\ abstract)\]
      | \(Contains\ \d+\ (?:tables?|figures?|notes?|footnotes?|references)\b[^()]{{0,80}}\)
      | ABSTRACT\ FROM\ (?:AUTHOR|PUBLISHER)$
      | \[(?:[Cc]opyright|The\ dissertation\ citations\ contained)\ [^\[\]]{{0,500}}\]
      | \(Copyright\ applies\ to\ all\ Abstracts\.?\)
    )
    | [(\[]?(?:
      (?P<dated>(?:{_SIGN}\ ?)?{_COPYRIGHT}[:,]?\ ?[?@]?\ ?{_YEAR}(?!\ (?!by|the)[a-z])
        | (?:{_COPYRIGHT}:?\ ?)?{_SIGN},?\ ?{_YEAR})
      | (?P<sure>(?:{_COPYRIGHT}:?\ ?{_SIGN}|Â?©)(?=\ ?[^\W\da-z]|\ ?by\ |\ ?the\ [Aa]uthor)
        | Copyright\ of\ .{{1,250}}?\ is\ the\ property\ of\b
        | (?:Copyright\ )?The\ copyright\ holder\ for\ this\ preprint\b
        | This\ {_WORK}\ is\ (?:protected\ by\ copyright | {_SIGN}
          | an?\ U\.?\ ?S\.?\ Government\ work
          | (?:an?\ )?[Oo]pen[ -][Aa]ccess\ (?:article|and)
          | (?:licen[cs]ed|distributed|published|(?:made\ )?available)\ under\ (?:the|an?|CC)\b)
        | Open\ Access[.:]?\ This\ {_WORK}\ is\b
        | This\ is\ an\ [Oo]pen[ -][Aa]ccess\ (?:article|paper),?\ (?:under|distr|licen|publ)
        | This\ is\ a\ U\.?S\.?\ [Gg]overnment\ work
        | For\ [Pp]ermissions,\ please\b
        | All\ [Rr]ights\ [Rr]eserved(?=[.)\]]|$))
      | (?:Published\ (?:by|on\ behalf\ of)|Licensee|Copyright(?::|\ by)?|\([cC]\))
        (?=\ (?:[Tt]he\ )?[A-Z])
      | Published\ {_YEAR}(?=\.|\ by\ )
      | (?:Thieme|Georg\ Thieme\ Verlag)(?=\.\ All\ rights|\ KG)
      # The sign was lost on the way.
      | (?:\?\ ?)?{_YEAR}(?=,?\ [A-Z][^.]{{0,60}}(?:\.V)?\.\ All\ rights\ reserved)
      | (?:Reprinted|Reproduced|Adapted)\ (?:by|with)\ permission\ (?:of|from)\b
    ))""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"[.!?。]+[)\]\"”]*(?:\s+|$|(?=[A-Z][a-z ]))|$")
_AFTER_SENTENCE = re.compile(r"(?:^|[.!?。][)\"”,]?|[\]\n])\s*\Z")
_SECOND_ITEM = re.compile(r"\([bB]\)")
_PUBLISHER = re.compile(r"Ltd|Inc\b|Society|Authors?\b|Elsevier|Wiley|reserved")
_LABEL = re.compile(r"(?!http|(?i:doi|url|e-?mail)\b)[^\W\d][\w /&-]{2,40}:")
_WORD = re.compile(r"(?:https?:|www\.)\S+|\S{1,64}@\S+|([^\W\d_][\w'’-]*)")
_BETWEEN_NAMES = re.compile(
    "an?|al|and|as|at|authors?|behalf|by|d[aeiou]?s?|del(la)?|der|die|e[nt]?|employers?|exclusive"
    "|exclusively|for|für|imprint|in|its|la|licen[cs]ee?|o[fnr]|originally|part|por|published"
    "|publishing|s|the|their|to|trading|und|under|v[ao]n|y|zu"
)
_ON_RIGHTS = re.compile(
    r"copyright|licen[cs]|rights? (?:are |is )?reserved|permission|creative ?commons|\bCC[ -]BY"
    r"|open[ -]access|public domain|government (?:work|employee)|published (?:by|on behalf)"
    r"|commercial re-?use|reproduction (?:is|in any|of this|which)|users (?:may|should refer)"
    r"|content may not be used"
    r"|may be abridged|no warranty|derechos reservados|droits réservés|rechte vorbehalten",
    re.IGNORECASE,
)
# Scopus puts the notice first, with no full stop and often no blank after it.
_HOLDER = re.compile(
    r"(?:[^a-z]|(?<=[\w(])[a-z]|\b(?:by|of|and|the|for)\b){0,150}?"
    r"(?:Ltd|Inc|LLC|GmbH|AG|BV|B\.V|SAS|IEEE|[Aa]uthors?(?:\(s\))?)\.?(?= ?[A-Z])"
)
_MOST_NAME_WORDS = 30
_MOST_NOTICES = 50
_LONGEST_NOTICE = 3000
_ODD_BLANK = re.compile("[\xa0\u2009\u202f]")

# Looking for these is far quicker than looking for a notice.
_ANYWHERE = ("©", "ⓒ", "Ⓒ", "opyright", "(c)", "(Contains ")
_AT_AN_END = (
    "(C)",
    "ublished",
    "icen",
    "eserved",
    "ermission",
    "Record",
    "RACT",
    "RIGHT",
    "Thieme",
)


def _may_have_notice(text: str) -> bool:
    for sign in _ANYWHERE:
        if sign in text:
            return True
    ends = text[:12] + text[-200:]
    for sign in _AT_AN_END:  # noqa: SIM110
        if sign in ends:
            return True
    return False


def without_rights(text: str) -> str:
    if not _may_have_notice(text):
        return text
    kept, done, at = [], 0, 0
    spaced = _ODD_BLANK.sub(" ", text) if not text.isascii() else text
    for _ in range(_MOST_NOTICES):
        if not (start := _START.search(spaced, at)):
            break
        end = start.end() if start["whole"] else _end_of_notice(spaced, start, done)
        at = end or start.end()
        if end:
            # Ovid parts an abstract's paragraphs with commas.
            kept.append(text[done : start.start()].rstrip().removesuffix(","))
            done = end
    return " ".join(filter(None, map(str.strip, [*kept, text[done:]]))) if kept else text


def _end_of_notice(text: str, start: re.Match[str], previous_end: int) -> int | None:
    """None if these words only look like the start of one."""
    before = text[max(previous_end, start.start() - 4) : start.start()]
    follows_sentence = bool(_AFTER_SENTENCE.search(before))
    if not follows_sentence and not start["dated"]:
        return None
    is_list_item = start[0].lower().startswith("(c)") and _SECOND_ITEM.search(text)
    if is_list_item and not _PUBLISHER.search(text, start.end(), start.end() + 200):
        return None
    leads, at = not text[: start.start()].strip(), start.end()
    trusted = follows_sentence and bool(start["dated"] or start["sure"])
    end = None
    limit = min(len(text), at + _LONGEST_NOTICE)
    while at < limit and (stop := _SENTENCE_END.search(text, at, limit)):
        sentence = text[at : stop.end()]
        if end and _LABEL.match(sentence):
            break
        if _only_names(sentence) and not (leads and ":" in sentence.replace("://", "")):
            end = at = stop.end()
        elif not end and leads and start["dated"]:
            holder = _HOLDER.match(text, at)
            return holder.end() if holder else start.end()
        elif (end or trusted) and _continues(sentence, leads, first=not end):
            end = at = stop.end()
        else:
            break
    return end or (at if at == len(text) else None)


def _only_names(sentence: str) -> bool:
    words = [word for word in _WORD.findall(sentence) if word]
    return len(words) <= _MOST_NAME_WORDS and all(
        word[0].isupper() or _BETWEEN_NAMES.fullmatch(word) for word in words
    )


def _continues(sentence: str, leads: bool, first: bool) -> bool:
    """After a notice that comes first, "copyright" is as likely to be the article's subject."""
    found = _ON_RIGHTS.findall(sentence)
    if first:
        return bool(found) or len(sentence.split()) <= _MOST_NAME_WORDS
    return any(not leads or phrase.lower() != "copyright" for phrase in found)
