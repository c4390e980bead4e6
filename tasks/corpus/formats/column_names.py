"""Which column of a table, or key of a JSON object, holds each part of a citation."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from tasks.base.citation import OPTIONAL_LISTS
from tasks.base.errors import SettingsError

Columns = Mapping[str, str] | Iterable[tuple[str, str]]
Chosen = tuple[tuple[str, str], ...]
"""Parts of a citation, each with the column that the user named for it."""
Roles = Mapping[str, tuple[int, ...]]

PARTS = ("pmid", "id", "title", "abstract", "journal", "year", "doi", "mesh", "indexing")
ALL_PARTS = (*PARTS, *OPTIONAL_LISTS)

# Names are compared as lower-case letters and digits, so a nested key is its whole path. An earlier
# name is preferred, and names joined by "=" rank alike. Those after "|" often mean something else,
# and count only in a table that has none of the others.
_NAMES = {
    "pmid": "pmid pubmedid medlinepmid pubmed idspmid externalidspubmed dcidentifierpmid "
    "pubmedidentifier pmidnumber pm",
    "id": "id uid recordid citationid articleid documentid nctnumber nctid "
    "protocolsectionidentificationmodulenctid",
    "title": "title articletitle documenttitle primarytitle titleprimary papertitle itemtitle ti "
    "t1 dctitle dctermstitle worktitle studytitle brieftitle officialtitle publictitle "
    "scientifictitle projecttitle preprinttitle manuscripttitle translatedtitle originaltitle "
    "originalnonenglishtitle originalforeigntitle | displayname titles",
    "abstract": "abstract abstracttext abstractnote notesabstract ab n2 dcdescriptionabstract "
    "dctermsabstract abstractinvertedindex abstractinvertedindexinvertedindex articleabstract "
    "paperabstract projectabstract preprintabstract briefsummary originalabstract summary text "
    "| abstracts detaileddescription dcdescription dctermsdescription",
    "journal": "journal journaltitle journalname journalbook sourcetitle sourcetitleanthologytitle "
    "publicationtitle containertitle periodicalfull fulljournalname pubtitle prismpublicationname "
    "journalinfojournaltitle primarylocationsourcedisplayname hostvenuedisplayname "
    "publishedjournal dcrelationjournal secondarytitle jt jf jn so periodicalabbrev "
    "| source venue periodical dcsource dcrelationispartof t2 jo",
    "year": "year publicationyear pubyear publishedyear yearpublished yearofpublication py yr "
    "issueddateparts issuedraw issuedliteral issued dcdateissued dctermsissued publicationdate "
    "pubdate dateofpublication datepublished publisheddate publisheddateparts "
    "firstpublicationdate prismcoverdate preprintdate publishtime date dp "
    "| published dcdate y1 firstposted protocolsectionstatusmodulestudyfirstpostdatestructdate",
    "doi": "doi di do articledoi itemdoi idsdoi externalidsdoi dcidentifierdoi prismdoi "
    "preprintdoi digitalobjectidentifier doilink doiurl",
    "mesh": "mesh meshids meshid meshui meshdescriptorui meshmajor=meshminor=majormesh=minormesh "
    "meshterms meshterm meshheadings meshheading meshheadinglistmeshheading meshheadinglist "
    "meshdescriptors meshdescriptorname meshsubjectheadings medicalsubjectheadings dcsubjectmesh "
    "headings descriptors mh",
    "indexing": "indexing indexingmethod",
    "id_is_local": "idislocal",
    "keywords": "authorkeywords authorskeywords keywords keywordlistkeyword keywordlist keyword "
    "keywordheading otherterm otherterms ot kw | de",
    "subheadings": "subheadings meshsubheadings",
    "major": "major majortopics majorheadings meshmajortopics majormeshterms",
    "publication_types": "publicationtypes pubtypelistpubtype publicationtypelist publicationtype "
    "pubtypes pubtype pt",
    "substances": "substances=substancenames=chemicallistchemical=chemicallist=chemicals=rn=nm"
    "=registrynumbers=registrynumbernameofsubstance=nameofsubstance=supplmeshlist"
    "=supplementaryconcepts",
    # These hold a PMID in some exports.
    "accession": "ui an accessionnumber externalid",
    "database": "db database databasename nameofdatabase librarycatalog dbname longdbname",
    "link": "url link links extra pubmedurl pubmedlink",
    "note": "note",
}
# Beside all of the first names, the second has another role or none.
_EXCEPTIONS = (
    # Web of Science and Ovid: keywords.
    *(({"TI", tag}, "ID", None) for tag in ("SO", "UT", "DE")),
    # Lens and Dimensions: every article is an "article", also a trial.
    *(({name}, "Publication Type", None) for name in ("Lens ID", "Publication ID")),
    # Europe PMC, CSL and Crossref.
    *(({name}, "source", "database") for name in ("pubYear", "issued.date-parts", "issued.raw")),
    ({"EXTERNAL_ID"}, "SOURCE", "database"),
)
_MESH_TYPES = ("publication_types", "pubTypeList.pubType")
_ENGLISH = r"english|eng|en(?:[_-][a-z]{2})?"
_LANGUAGE = re.compile(
    rf"^({_ENGLISH})[\W_]|[\W_](?:in )?({_ENGLISH})[)\]]?$|\[([a-z]{{2,3}}(?:_[a-z]{{2}})?|\*?)\]$"
)
_LOOKS_LIKE = {
    "title": re.compile(r"tit(?:le|el|re|olo|ulo)|títul|headline|标题|题名|название"),
    "abstract": re.compile(
        r"abstra[ck]t|\babs\b|summary|synopsis|description|r[eé]sum|zusammenfassung|摘要|аннотация"
    ),
}
_OF_SOMETHING_ELSE = re.compile(
    r"journal|source|series|book|conference|container|antholog|abbrev|short|secondary|tertiary"
    r"|language|author|meeting|fund|count|length|url|topic|reference"
)
_LONGEST_NAME = 120
_WEAK, _NESTED = 1000, 10_000


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


_RANKS = {
    name: (role, weak * _WEAK + 3 * rank + 1)
    for role, names in _NAMES.items()
    for weak, group in enumerate(names.split("|"))
    for rank, alike in enumerate(group.split())
    for name in alike.split("=")
}


def parse_columns(texts: Iterable[str]) -> Chosen:
    """From ``title=NAME`` and the like, as ``--column`` takes them."""
    pairs = (text.partition("=") for text in texts)
    return checked_columns((part.strip().lower(), name.strip()) for part, _, name in pairs)


def checked_columns(columns: Columns) -> Chosen:
    chosen = tuple(columns.items() if isinstance(columns, Mapping) else columns)
    for part, name in chosen:
        if part not in ALL_PARTS or not name:
            raise SettingsError(
                f"Cannot use --column {part}={name}; give PART=NAME, where NAME is a column and "
                f"PART one of {', '.join(ALL_PARTS)}."
            )
    return chosen


def is_same_name(one: str, other: str) -> bool:
    return one == other or _plain(one) == _plain(other) != ""


def role_of(name: str) -> str | None:
    known = _ranked_role(name) if len(name) <= _LONGEST_NAME else None
    return known[0] if known else None


@lru_cache(maxsize=4096)
def _ranked_role(name: str) -> tuple[str, int] | None:
    """With its rank. Of one name's languages English comes first, and any other last."""
    if found := _RANKS.get(_plain(name)):
        return found
    name, shift = name.strip().lower(), 0
    if language := _LANGUAGE.search(name):
        is_english = re.fullmatch(_ENGLISH, language[language.lastindex or 0])
        name, shift = _LANGUAGE.sub("", name), -1 if is_english else 1
    if found := _RANKS.get(plain := _plain(name)):
        return found[0], found[1] + shift
    # Columns of one heading each are numbered, by their author or by pandas.
    found = _RANKS.get(plain.rstrip("0123456789"))
    return found if found and found[0] == "mesh" else None


def ranked_roles(names: Sequence[str], chosen: Chosen = ()) -> dict[str, list[tuple[int, int]]]:
    """For each role, the ranks and positions of the names that may fill it, best first."""
    found: dict[str, list[tuple[int, int]]] = {}
    usable = {at: name for at, name in enumerate(names) if 0 < len(name) <= _LONGEST_NAME}
    for part, wanted in chosen:
        same = [at for at, name in usable.items() if name == wanted]
        for at in same or [at for at, name in usable.items() if is_same_name(name, wanted)]:
            found.setdefault(part, []).append((0, at))
    taken = {at for places in found.values() for _, at in places}
    # An id of the user's choice is not to be displaced by a PMID.
    settled = {*found, *(("pmid", "accession", "link", "note") if "id" in found else ())}
    usable = {at: name for at, name in usable.items() if at not in taken}
    guessed = [(*known, at) for at, name in usable.items() if (known := _ranked_role(name))]
    guessed += _nested(usable, guessed)
    for role, rank, at in sorted(_with_exceptions(guessed, names)):
        best = found[role][0][0] if role in found else rank
        if role not in settled and rank // _WEAK == best // _WEAK:
            found.setdefault(role, []).append((rank, at))
    # Other databases have columns of types too, which are not MeSH's.
    types = found.get("publication_types")
    if types and types[0][0] and "mesh" not in found and names[types[0][1]] not in _MESH_TYPES:
        del found["publication_types"]
    return found


def _with_exceptions(
    guessed: Iterable[tuple[str, int, int]], names: Sequence[str]
) -> list[tuple[str, int, int]]:
    other = {name: role for beside, name, role in _EXCEPTIONS if beside <= set(names)}
    return [(new, rank, at) for role, rank, at in guessed if (new := other.get(names[at], role))]


def _nested(
    names: Mapping[int, str], direct: Sequence[tuple[str, int, int]]
) -> list[tuple[str, int, int]]:
    """Roles for paths such as ``metadata.title``, and for the keys that stand beside that one."""
    ends: list[tuple[str, int, int, str]] = []
    for at, name in names.items():
        for dot in () if _ranked_role(name) else re.finditer(r"\.", name):
            if (known := _ranked_role(name[dot.end() :])) and known[1] < _WEAK:
                depth = name.count(".", 0, dot.end())
                ends.append((known[0], (depth + 1) * _NESTED + known[1], at, name[: dot.start()]))
                break
    lacking = {"title", "abstract"} - {role for role, _, _ in direct}
    texts = [end for end in ends if end[0] in lacking and _looks_like(names[end[2]], end[0])]
    found = [*direct, *(end[:3] for end in texts)]
    titles = sorted((rank, at) for role, rank, at in found if role == "title")
    home = names[titles[0][1]] if titles else ""
    beside = [end for end in ends if home.startswith(f"{end[3]}.")]
    return [end[:3] for end in dict.fromkeys(texts + beside)]


def roles_of(names: tuple[str, ...], chosen: Chosen = ()) -> Roles:
    """For each role, the positions of the names that may fill it, best first."""
    return (_remembered_roles if is_small(names) else _roles)(names, chosen)


def is_small(names: Sequence[str]) -> bool:
    """Whether a cache may keep them."""
    return len(names) <= 500 and sum(map(len, names)) <= 20_000


def _roles(names: tuple[str, ...], chosen: Chosen) -> Roles:
    found = ranked_roles(names, chosen)
    return {role: tuple(at for _, at in places) for role, places in found.items()}


_remembered_roles = lru_cache(maxsize=256)(_roles)


def names_text(names: Iterable[str], chosen: Chosen = ()) -> bool:
    """Whether these names include a title's or an abstract's."""
    return bool({"title", "abstract"} & roles_of(tuple(names), chosen).keys())


def lookalike_role(name: str) -> str | None:
    """``title`` or ``abstract``, if a column of this name may well hold one."""
    return next((role for role in _LOOKS_LIKE if _looks_like(name, role)), None)


def is_of_something_else(name: str) -> bool:
    """Whether the name shows that its words are no title or abstract, as ``Authors`` does."""
    return bool(_OF_SOMETHING_ELSE.search(name.lower()))


def _looks_like(name: str, role: str) -> bool:
    name = name[:_LONGEST_NAME].lower().replace("_", " ")
    return bool(_LOOKS_LIKE[role].search(name)) and not is_of_something_else(name)
