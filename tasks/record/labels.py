"""The MeSH ids that the record treats specially, and the names of the qualifiers."""

JOURNAL_ARTICLE = "D016428"

CHECK_TAGS = frozenset(
    {
        "D000293",  # Adolescent
        "D000328",  # Adult
        "D000368",  # Aged
        "D000369",  # Aged, 80 and over
        "D000818",  # Animals
        "D002415",  # Cats
        "D002417",  # Cattle
        "D002642",  # Chick Embryo
        "D002648",  # Child
        "D002675",  # Child, Preschool
        "D006224",  # Cricetinae
        "D004285",  # Dogs
        "D005260",  # Female
        "D006168",  # Guinea Pigs
        "D049668",  # History, 15th Century
        "D049669",  # History, 16th Century
        "D049670",  # History, 17th Century
        "D049671",  # History, 18th Century
        "D049672",  # History, 19th Century
        "D049673",  # History, 20th Century
        "D049674",  # History, 21st Century
        "D049690",  # History, Ancient
        "D049691",  # History, Medieval
        "D006801",  # Humans
        "D007223",  # Infant
        "D007231",  # Infant, Newborn
        "D008297",  # Male
        "D051379",  # Mice
        "D008875",  # Middle Aged
        "D011247",  # Pregnancy
        "D011817",  # Rabbits
        "D051381",  # Rats
        "D055815",  # Young Adult
    }
)

ORGANISMS = {
    "human": "D006801",
    "mouse": "D051379",
    "rat": "D051381",
    "Drosophila": "D004330",
    "zebrafish": "D015027",
    "C elegans": "D017173",
    "S cerevisiae": "D012441",
    "S pombe": "D012568",
    "Arabidopsis": "D017360",
    "E coli": "D004926",
    "Xenopus": "D014981",
}
"""The descriptor for each ending of a concept's name, as in "TREM2 protein, mouse"."""

QUALIFIER_NAMES = {
    "Q000002": "abnormalities",
    "Q000008": "administration & dosage",
    "Q000009": "adverse effects",
    "Q000819": "agonists",
    "Q000031": "analogs & derivatives",
    "Q000032": "analysis",
    "Q000033": "anatomy & histology",
    "Q000037": "antagonists & inhibitors",
    "Q000096": "biosynthesis",
    "Q000097": "blood",
    "Q000098": "blood supply",
    "Q000134": "cerebrospinal fluid",
    "Q000138": "chemical synthesis",
    "Q000139": "chemically induced",
    "Q000737": "chemistry",
    "Q000145": "classification",
    "Q000150": "complications",
    "Q000151": "congenital",
    "Q000166": "cytology",
    "Q000172": "deficiency",
    "Q000175": "diagnosis",
    "Q000000981": "diagnostic imaging",
    "Q000178": "diet therapy",
    "Q000187": "drug effects",
    "Q000188": "drug therapy",
    "Q000191": "economics",
    "Q000193": "education",
    "Q000196": "embryology",
    "Q000201": "enzymology",
    "Q000453": "epidemiology",
    "Q000941": "ethics",
    "Q000208": "ethnology",
    "Q000209": "etiology",
    "Q000235": "genetics",
    "Q000254": "growth & development",
    "Q000266": "history",
    "Q000276": "immunology",
    "Q000293": "injuries",
    "Q000294": "innervation",
    "Q000295": "instrumentation",
    "Q000302": "isolation & purification",
    "Q000331": "legislation & jurisprudence",
    "Q000378": "metabolism",
    "Q000379": "methods",
    "Q000382": "microbiology",
    "Q000401": "mortality",
    "Q000451": "nursing",
    "Q000458": "organization & administration",
    "Q000469": "parasitology",
    "Q000472": "pathogenicity",
    "Q000473": "pathology",
    "Q000493": "pharmacokinetics",
    "Q000494": "pharmacology",
    "Q000502": "physiology",
    "Q000503": "physiopathology",
    "Q000506": "poisoning",
    "Q000517": "prevention & control",
    "Q000523": "psychology",
    "Q000528": "radiation effects",
    "Q000532": "radiotherapy",
    "Q000534": "rehabilitation",
    "Q000556": "secondary",
    "Q000592": "standards",
    "Q000706": "statistics & numerical data",
    "Q000600": "supply & distribution",
    "Q000601": "surgery",
    "Q000627": "therapeutic use",
    "Q000628": "therapy",
    "Q000633": "toxicity",
    "Q000635": "transmission",
    "Q000637": "transplantation",
    "Q000639": "trends",
    "Q000648": "ultrastructure",
    "Q000652": "urine",
    "Q000662": "veterinary",
    "Q000821": "virology",
}
