import html
import random

import pytest

from tasks.base.citation import Citation
from tasks.corpus.cleaning import clean_abstract, clean_title, cleaned

TEXT = "Blood lead was measured in 40 dogs (p<0.05). Most recovered."
NOTICES = [
    "[ABSTRACT FROM AUTHOR] Copyright of J. Pond & Marsh Med. is the property of Example Press Ltd "
    "and its content may not be copied without the copyright holder's permission. However, users "
    "may print articles. This abstract may be abridged. No warranty is given about the copy. Users "
    "should refer to the original. (Copyright applies to all Abstracts.)",
    "(PsycInfo Database Record (c) 2021 APA, all rights reserved).",
    "(PsycINFO Database Record",
    "[Copyright &y& Elsevier]",
    "Copyright © 2019 Elsevier B.V. All rights reserved.",
    "Crown Copyright (C) 2011. Published by Elsevier Ltd. All rights reserved.",
    "Published by Elsevier Inc.",
    "Copyright\xa0©\xa02019 Example Society.",
    "(c) 2020 The Authors. Pond Medicine published by Example Periodicals LLC.",
    "© 2021, The Author(s), under exclusive licence to Example Press Switzerland AG.",
    "© 2020 by the authors. Licensee MDPI, Basel, Switzerland.",
    "© 2018 S. Karger AG, Basel.",
    "Â© 2018 Example Society.",
    "Copyright ? 2018 Example Society.",
    "© The Author(s) 2019. Published by Example University Press on behalf of the Pond Society. "
    "All rights reserved. For permissions, please e-mail: someone@example.org.",
    "© Author(s) (or their employer(s)) 2020. No commercial re-use. See rights and permissions. "
    "Published by BMJ.",
    "This article is protected by copyright. All rights reserved.",
    "Copyright: © 2015 Doe et al. This is an open access article distributed under the terms of "
    "the Creative Commons Attribution License, which permits use in any medium.",
    "This work is licensed under a Creative Commons Attribution 4.0 International License.",
    "©Ann Doe, Bo van Roe. Originally published in Pond Research (http://example.org), 01.02.2020.",
    "Published 2020. This article is a U.S. Government work and is in the public domain.",
    "Thieme. All rights reserved.",
    "Copyright 2023 Doe et al.",
    "Copyright of Pond Medicine is the property of Example Press and its content may not be copied "
    "without permission. Additionally, content may not be used with any machine learning tools. "
    "However, users may print articles.",
    "This journal is © The Example Society of Chemistry.",
    "The copyright holder for this preprint is the author, who has granted a license to show it.",
    "(copyright) 2009 Example Inc. All rights reserved.",
    "2009 Example Ireland Ltd. All rights reserved.",
    "? 2015 Example B.V. All rights reserved.",
    "Ⓒ 2019 The Authors",
    "Georg Thieme Verlag KG Stuttgart · New York.",
    "(PsycInfo Database Record (c) 2023 APA, all rights reserved) (Source: journal abstract)",
    "(Contains 3 tables and 2 figures.)",
]


@pytest.mark.parametrize("notice", NOTICES)
def test_a_notice_at_the_end_goes_whole(notice):
    assert clean_abstract(f"{TEXT} {notice}") == TEXT
    assert clean_abstract(f"<p>{html.escape(TEXT)}</p><p>{notice}</p>") == TEXT
    assert clean_abstract(notice) == ""


@pytest.mark.parametrize(
    "notice",
    [
        "© 2020 Elsevier Ltd",
        "© 2020 Elsevier B.V. ",
        "© 2017 The Authors ",
        "© 2019, Springer Science+Business Media, LLC, part of Springer Nature. ",
        "Copyright © 2016 John Wiley & Sons, Ltd.",
    ],
)
@pytest.mark.parametrize("text", [TEXT, f"Background: {TEXT}", "Copyright law limits reuse."])
def test_a_notice_at_the_start_takes_none_of_the_text(notice, text):
    assert clean_abstract(notice + text) == text


@pytest.mark.parametrize(
    "rest", ["LAY SUMMARY: Dogs eat paint.", "Mice died.", "Keywords: Lead.", "狗吃了含铅的油漆。"]
)
def test_text_after_a_notice_stays(rest):
    assert clean_abstract(f"{TEXT} © 2017 Example Periodicals, Inc. {rest}") == f"{TEXT} {rest}"


@pytest.mark.parametrize(
    "text",
    [
        "Copyright law limits the reuse of trial data. Doses <5 mg and ages >60 were compared.",
        "Copyright 1976 legislation changed libraries. Copyright of trial data is unclear.",
        "We found p<0.05 and x>3, a<b and c>d, P</=0.01 and n>/=2, and <probable> cases.",
        "R&D; and AT&T; use &param=1.",
        "We used (a) saline. (b) Placebo. (c) 2000 IU Vitamin D.",
        "The SF-36 © Health Survey and Wii Fit© were used. Both worked.",
        "In a survey (© 2005 Example Forms), we asked 767 surgeons.",
        "Published by WHO in 2010, the guideline is still in use.",
        "Half of the journals use a Creative Commons license, and half say all rights reserved.",
        "This is an open access journal's first audit of its reviewers.",
        "No abstract reasoning was impaired.",
        "Na",
    ],
)
def test_content_keeps_every_character(text):
    assert (clean_abstract(text), clean_title(text)) == (text, text)
    assert cleaned(citation := Citation(text, text)) is citation


@pytest.mark.parametrize(
    "text",
    [
        *("NA", "N/A", "n.a.", "-", "null", "#N/A", "[No abstract available]", "[Not Available]."),
        *("Abstract not available.", "No abstract.", "<p>None</p>", "Abstract: No abstract"),
        "No abstract is available for this article.",
        "This article does not have an abstract",
    ],
)
def test_a_placeholder_is_no_text(text):
    assert clean_abstract(text) == ""
    assert clean_title(text) == "" or len(text) >= 40


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ca<sup>2+</sup> in <i>Anas</i>, CO<inf>2</inf>", "Ca2+ in Anas, CO2"),
        ("<h4>Aim</h4>One.<br/>Two.", "Aim One. Two."),
        ("<jats:title>Abstract</jats:title><jats:p>H<jats:sub>2</jats:sub>O</jats:p>", "H2O"),
        ('<p><span style="color: black" lang=EN>Lead</span></p><o:p></o:p>', "Lead"),
        ("&amp;lt;p&amp;gt;p &amp;lt; 0.05&amp;lt;/p&amp;gt;", "p < 0.05"),
        ("&alpha;&#x2013;&#946;&NBSP;cells &amp; more", "α–β cells & more"),
        ("<style>p {color: black}</style><!-- note --><![CDATA[Lead]]>", "Lead"),
        ("<Odd>Lead</Odd>", "Lead"),
    ],
)
def test_markup_becomes_its_text(text, expected):
    assert (clean_abstract(text), clean_title(text)) == (expected, expected)


def test_clean_text_is_not_cleaned_further():
    draw = random.Random(0)
    parts = [TEXT, TEXT, "<p>", "</p>", "&amp;", "&lt;i&gt;", "a<b", *NOTICES]
    for _ in range(300):
        once = clean_abstract(" ".join([TEXT, *draw.choices(parts, k=3)]))
        assert once.startswith(TEXT)
        assert clean_abstract(once) == once


@pytest.mark.parametrize(
    ("given", "clean"),
    [
        (f"{TEXT}, Copyright (C) 2019 Example Health, Inc.", TEXT),
        (f"{TEXT}<<ETX>>", TEXT),
        (f"{TEXT}_x000D_", TEXT),
        (
            f'{TEXT}\n\nO_FIG O_LINKSMALLFIG WIDTH=200 SRC="FIGDIR/a.gif">\nView larger version:\n'
            "org.highwire.dtl.DTLVardef@1a_HPS_FORMAT_FIGEXP  M_FIG C_FIG",
            TEXT,
        ),
        (
            "PointsO_LIO_SCPLOWLC_SCPLOW-dopa helps.\nC_LIO_LIRest too.C_LI",
            "Points L-dopa helps. Rest too.",
        ),
        (
            r"Of \documentclass{minimal} \usepackage{amsmath} \begin{document}x\end{document}.",
            "Of x .",
        ),
        ("Click to increase image sizeClick to decrease image size", ""),
        ("We measured O_2 and C_LI.", "We measured O_2 and C_LI."),
        ("Lead fell. 2009 Was The Worst Year. All dogs lived.", None),
    ],
)
def test_what_exporters_leave_in_an_abstract_goes(given, clean):
    assert clean_abstract(given) == (given if clean is None else clean)
