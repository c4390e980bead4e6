"""The id of a qualifier, however it is written."""

import re

from tasks.mesh.ids import QUALIFIER_PATTERN
from tasks.mesh.labels import QUALIFIER_NAMES

_ABBREVIATIONS = """
ab=Q000002 ad=Q000008 ae=Q000009 ag=Q000819 aa=Q000031 an=Q000032 ah=Q000033 ai=Q000037
bi=Q000096 bl=Q000097 bs=Q000098 cf=Q000134 cs=Q000138 ci=Q000139 ch=Q000737 cl=Q000145
co=Q000150 cn=Q000151 cy=Q000166 df=Q000172 di=Q000175 dg=Q000000981 dh=Q000178 de=Q000187
dt=Q000188 ec=Q000191 ed=Q000193 em=Q000196 en=Q000201 ep=Q000453 es=Q000941 eh=Q000208
et=Q000209 ge=Q000235 gd=Q000254 hi=Q000266 im=Q000276 in=Q000293 ir=Q000294 is=Q000295
ip=Q000302 lj=Q000331 me=Q000378 mt=Q000379 mi=Q000382 mo=Q000401 nu=Q000451 og=Q000458
ps=Q000469 py=Q000472 pa=Q000473 pk=Q000493 pd=Q000494 ph=Q000502 pp=Q000503 po=Q000506
pc=Q000517 px=Q000523 re=Q000528 rt=Q000532 rh=Q000534 sc=Q000556 st=Q000592 sn=Q000706
sd=Q000600 su=Q000601 tu=Q000627 th=Q000628 to=Q000633 tm=Q000635 tr=Q000637 td=Q000639
ul=Q000648 ur=Q000652 ve=Q000662 vi=Q000821
"""
# Older records have these, which MeSH has since withdrawn.
_FORMER = {
    "Q000744": ("contraindications", "ct"),
    "Q000176": ("diagnostic use", "du"),
    "Q000353": ("manpower", "ma"),
    "Q000530": ("radiography", "ra"),
    "Q000531": ("radionuclide imaging", "ri"),
    "Q000557": ("secretion", "se"),
    "Q000736": ("ultrasonography", "us"),
    "Q000656": ("utilization", "ut"),
}
_WRITTEN_ID = re.compile(rf"({QUALIFIER_PATTERN})(?::[^/]*)?", re.IGNORECASE)
_IDS = {
    **dict(pair.split("=") for pair in _ABBREVIATIONS.split()),
    **{spelling: ui for ui, spellings in _FORMER.items() for spelling in spellings},
    **{
        name.replace("&", conjunction): ui
        for ui, name in QUALIFIER_NAMES.items()
        for conjunction in ("&", "&amp;", "and")
    },
}


def qualifier_id(text: str) -> str | None:
    """From an id, ``id:name``, a name or NLM's two letters, in any case, with or without a star."""
    text = " ".join(text.strip("* ").split()).lower()
    return found[1].upper() if (found := _WRITTEN_ID.fullmatch(text)) else _IDS.get(text)
