"""Settings of the text stages."""

from pydantic import Field

from tasks.base.settings import Section


class FeatureSettings(Section):
    """Zoned tf-idf of words and word pairs."""

    min_citations: int = Field(2, ge=1)
    """Drop a word found in fewer training citations."""
    min_pair_citations: int = Field(4, ge=1)
    """The same for a pair of words."""
    max_share: float = Field(0.5, gt=0, le=1)
    """Drop an n-gram found in a greater share of them."""
    bigrams: bool = True
    """Use pairs of adjacent words, stop words aside, as well as words."""
    pair_weight: float = Field(0.6, gt=0)
    """Multiplies the weight of a pair."""
    stem: bool = True
    """Reduce words to their Snowball stems first."""
    title_zone: float = Field(2.0, ge=1)
    """Multiplies the count of an n-gram that is in the title."""
    heading_zone: float = Field(1.25, ge=1)
    """Multiplies the count of an n-gram that is a heading's name."""


class Word2VecSettings(Section):
    """Word vectors, trained on the training, validation and unlabelled citations."""

    dimensions: int = Field(300, ge=1)
    """The length of a vector, which the networks that start from them share."""
    window: int = Field(5, ge=1)
    """Words of context on each side."""
    min_count: int = Field(3, ge=1)
    """Leave out a word seen fewer times."""
    epochs: int = Field(5, ge=1)
    """Passes over the corpus."""
    skip_gram: bool = False
    """Use skip-gram, which is slower, in place of CBOW."""
    reproducible: bool = False
    """Train on one thread, so that the same seed gives the same vectors."""


class HeadingGroup(Section):
    """Headings that share a table in the report."""

    name: str
    """The table's title."""
    headings: tuple[str, ...]
    """Descriptor names or ids."""


class FocusSettings(Section):
    """The headings that get per-heading networks and baselines."""

    groups: tuple[HeadingGroup, ...] = ()
    """Named headings, as tables with a `name` and `headings`."""
    most_frequent: int = Field(2, ge=0)
    """Also take this many of the most frequent training headings."""
    min_positives: int = Field(20, ge=1)
    """Skip a heading with fewer training citations."""
