"""Settings of the corpus stage."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from tasks.base.settings import Section

IndexingMethod = Literal["manual", "curated", "automated"]
INDEXING_METHODS: tuple[IndexingMethod, ...] = ("manual", "curated", "automated")


class NlmSettings(Section):
    """NLM's current baseline, updates and MeSH, used when no `--corpus` is given."""

    enabled: bool = False
    """Use NLM's current files in place of the sample, when no `--corpus` is given."""
    recent_citations: int = Field(default=0, ge=0, exclude_if=lambda count: not count)
    """Read the files from the newest back until they hold this many recent, indexed citations,
    and split the newest so many; 0 reads all."""
    newest_files: int = Field(default=0, ge=0)
    """Take only this many of the last files, which hold the newest citations; 0 takes all."""
    updates: bool = True
    """Take the daily update files as well as the baseline."""
    url: str = "https://ftp.ncbi.nlm.nih.gov/pubmed/"
    """The address or local folder that holds `baseline` and `updatefiles`."""
    mesh_url: str = "https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/desc{year}.gz"
    """The address or path of the descriptor file; `{year}` is the baseline's."""
    connections: int = Field(default=2, ge=1, le=8)
    """The most downloads at once, over all workers that share the work folder."""
    attempts: int = Field(default=8, ge=1)
    """Give up on a file after this many failures in a row."""
    first_pause_s: float = Field(default=2.0, ge=0)
    """Seconds to wait after a failure, doubled each time up to two minutes."""
    relist_after_hours: float = Field(default=72.0, ge=0, allow_inf_nan=True)
    """Look for new files once the list is this old; with `inf`, only on `--refresh`."""


class CorpusSettings(Section):
    """Which citations are used, and how they are split. Order is by year, then PMID."""

    host_keys = ("train_ids", "validation_ids", "test_ids", "concepts", "nlm")

    held_out_share: float = Field(default=0.1, gt=0, lt=0.5)
    """The newest such share is the test split, and as many before it the validation split."""
    max_test: int = Field(default=50_000, ge=1)
    """The most test citations that the share may give."""
    max_validation: int = Field(default=100_000, ge=1)
    """The most validation citations that the share may give."""
    max_train: int = Field(default=0, ge=0)
    """Train on only this many of the newest training citations; 0 takes all."""
    max_unlabelled: int = Field(default=1_000_000, ge=0)
    """Give Word2Vec up to this many of the newest citations that no split uses; 0 gives none."""
    test_size: int = Field(default=0, ge=0)
    """Exactly this many test citations; 0 uses the share."""
    validation_size: int = Field(default=0, ge=0)
    """Exactly this many validation citations; 0 uses the share."""
    test_years: tuple[int, int] | None = None
    """The first and last year of the test split. Later citations are not used."""
    validation_years: tuple[int, int] | None = None
    """The first and last year of the validation split."""
    test_ids: Path | None = None
    """A file that lists the test split's ids, one a line."""
    validation_ids: Path | None = None
    """The same for the validation split."""
    train_ids: Path | None = None
    """The same for the training split."""
    journals: tuple[str, ...] = ()
    """Use only these journals, by full title in any case; empty uses all."""
    test_journals_only: bool = False
    """Train and validate only on journals that the test split has."""
    train_indexing: tuple[IndexingMethod, ...] = Field(default=INDEXING_METHODS, min_length=1)
    """Train on citations that NLM indexed in these ways."""
    test_indexing: tuple[IndexingMethod, ...] = Field(default=INDEXING_METHODS, min_length=1)
    """Validate and test on citations that NLM indexed in these ways."""
    require_abstract: bool = True
    """Split only citations that have an abstract. With false, titles alone are scored too."""
    max_titles: int = Field(default=0, ge=0)
    """Add to the training split up to this many of the newest citations with only a title."""
    concepts: Path | None = None
    """NLM's supplementary XML, or a table of supplementary concepts. Unset, they come from where
    the vocabulary does, and a run with its own `--vocabulary` has none."""
    nlm: NlmSettings = NlmSettings()
    """Downloads from NLM."""

    @model_validator(mode="after")
    def _one_rule_a_split(self) -> Self:
        for split in ("validation", "test"):
            given = [key for key in self.rules_given() if key.startswith(split)]
            if len(given) > 1:
                raise ValueError(f"{' and '.join(given)} each define one split; keep one of them")
            if (years := getattr(self, f"{split}_years")) and years[0] > years[1]:
                raise ValueError(f"{split}_years is {list(years)}; give the first year first")
        tested, validated = self.test_years, self.validation_years
        if tested and validated and validated[1] >= tested[0]:
            raise ValueError("validation_years must end before test_years begin")
        return self

    def refreshed(self) -> Self:
        """The same settings, but NLM's files and MeSH are looked up again now."""
        return self.model_copy(
            update={"nlm": self.nlm.model_copy(update={"relist_after_hours": 0})}
        )

    def rules_given(self) -> list[str]:
        """The keys that define the validation or test split in place of the share."""
        keys = (
            f"{split}_{by}" for split in ("validation", "test") for by in ("size", "years", "ids")
        )
        return [key for key in keys if getattr(self, key)]
