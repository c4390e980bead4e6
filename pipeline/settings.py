"""Every setting of a run, from a profile or from a file that extends one."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from tasks.base.errors import SettingsError
from tasks.base.settings import Section
from tasks.corpus.settings import CorpusSettings
from tasks.ensemble.settings import OutsideMember, SelectionSettings
from tasks.members.baselines.settings import BaselineSettings
from tasks.members.cnn.settings import CnnSettings
from tasks.members.cnn_multi.settings import CnnMultiSettings
from tasks.members.linear.settings import LinearSettings
from tasks.members.llda.settings import LldaSettings
from tasks.members.neighbours.settings import NeighboursSettings
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.terms.settings import TermsSettings
from tasks.papers.settings import DriftSettings
from tasks.scoring.settings import ScoringSettings
from tasks.text.settings import FeatureSettings, FocusSettings, Word2VecSettings

PROFILES = Path(__file__).resolve().parents[1] / "config"

WholeMember = Literal[
    "svm", "svm-tuned", "metalabeler", "llda", "neighbours", "terms", "cnn-multi", "reranker"
]
Network = Literal[
    "cnn-rand", "cnn-pre", "cnn-vote2", "cnn-features", "cnn-features-vote2", "cnn-features-best"
]
Baseline = Literal["nb", "lr", "svm-huber", "ada", "ada-over"]
Vote = Literal["vote2", "vote3"]
Selection = Literal["improve-f", "improve-micro-f", "mule", "mule-macro"]
SystemName = Literal[WholeMember, Network, Baseline, Vote, Selection]


class Settings(Section):
    """What a run trains, scores and saves."""

    systems: tuple[SystemName, ...] = Field(
        (*get_args(WholeMember), "cnn-rand", "cnn-pre", "mule", "mule-macro"), min_length=1
    )
    """The systems to train and score. What they build on is trained too."""
    default_system: SystemName = "mule"
    """The one that the saved model uses unless told otherwise."""
    benched: tuple[SystemName, ...] = ()
    """Scored, but not offered to MULE."""
    saved: tuple[SystemName, ...] = ("neighbours", "terms", "reranker")
    """Saved in the model if the run has them, beside the default system and what it needs."""
    outside: tuple[OutsideMember, ...] = ()
    """Other indexers' predictions, to score and to combine with ours."""
    paper_tables: bool = False
    """Add the two papers' tables to the report."""
    refit: bool = False
    """Also save `model-refitted`, whose members have learned from all three splits."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seeds every random choice."""
    shards: int = Field(1, ge=1, le=1024)
    """Tasks that share a split's citations when a slower member predicts it."""

    corpus: CorpusSettings = CorpusSettings()
    features: FeatureSettings = FeatureSettings()
    word2vec: Word2VecSettings = Word2VecSettings()
    focus: FocusSettings = FocusSettings()
    linear: LinearSettings = LinearSettings()
    baselines: BaselineSettings = BaselineSettings()
    llda: LldaSettings = LldaSettings()
    cnn: CnnSettings = CnnSettings()
    cnn_multi: CnnMultiSettings = CnnMultiSettings()
    terms: TermsSettings = TermsSettings()
    neighbours: NeighboursSettings = NeighboursSettings()
    reranker: RerankerSettings = RerankerSettings()
    selection: SelectionSettings = SelectionSettings()
    scoring: ScoringSettings = ScoringSettings()
    drift: DriftSettings = DriftSettings()

    def having(self, names: Iterable[str]) -> tuple[str, ...]:
        """Those of the names that are among ``systems``."""
        return tuple(name for name in dict.fromkeys(names) if name in self.systems)

    @property
    def competitors(self) -> tuple[str, ...]:
        members = self.having(get_args(Literal[WholeMember, Network, Baseline]))
        return tuple(name for name in members if name not in self.benched)

    def portable(self) -> str:
        """As JSON for a model folder, without this machine's paths and division of work."""
        ids = dict.fromkeys(("train_ids", "validation_ids", "test_ids", "nlm"), True)
        local: dict[str, Any] = {
            **dict.fromkeys(("shards", "outside", "drift"), True),
            "corpus": ids,
            "linear": {"shards", "predict_shards"},
            "cnn": {"networks_at_once"},
        }
        return self.model_dump_json(exclude=local)

    @model_validator(mode="after")
    def _check_systems(self) -> Self:
        if self.default_system not in self.systems:
            raise ValueError(f"default_system is {self.default_system!r}, so systems must list it")
        whole = set(self.competitors) & set(get_args(WholeMember))
        if self.having(get_args(Selection)) and not whole:
            raise ValueError(
                "MULE needs a member for all headings: add one, such as svm, to systems"
            )
        if "reranker" in self.systems and not self.having(self.reranker.members):
            raise ValueError("the reranker needs one of reranker.members among systems")
        names = [member.name for member in self.outside]
        if len({*names} - {*get_args(SystemName)}) < len(names):
            raise ValueError("each outside member needs a name that no other system has")
        if not (self.focus.groups or self.focus.most_frequent) and self.having(
            get_args(Literal[Network, Baseline, Vote])
        ):
            raise ValueError("per-heading systems need focus.groups or focus.most_frequent")
        return self


def profile_names() -> list[str]:
    return sorted(path.stem for path in PROFILES.glob("*.toml"))


def load_settings(config: str) -> Settings:
    """``config`` names a profile or a TOML file. A file's paths start from its own folder."""
    path = PROFILES / f"{config}.toml" if config in profile_names() else Path(config).absolute()
    if not path.is_file():
        raise SettingsError(
            f"--config {config} is neither a file nor a profile ({', '.join(profile_names())})."
        )
    try:
        settings = Settings.model_validate(_read(path))
    except ValidationError as error:
        raise SettingsError(f"{path}: {_explain(error.errors()[0])}.") from None
    anchored: Settings = _anchored(settings, path.parent)
    return anchored


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, OSError) as error:
        raise SettingsError(f"{path} cannot be read as TOML in UTF-8: {error}.") from None
    base = values.pop("extends", None if path == PROFILES / "default.toml" else "default")
    if base is None:
        return values
    if base not in profile_names():
        raise SettingsError(
            f"{path}: extends must be one of {', '.join(profile_names())}, not {base!r}."
        )
    return _merged(_read(PROFILES / f"{base}.toml"), values)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = base | changes
    for key in base.keys() & changes.keys():
        if isinstance(base[key], dict) and isinstance(changes[key], dict):
            merged[key] = _merged(base[key], changes[key])
    return merged


def _anchored(value: Any, folder: Path) -> Any:
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: _anchored(part, folder) for name, part in value})
    if isinstance(value, tuple):
        return tuple(_anchored(part, folder) for part in value)
    return folder / value.expanduser() if isinstance(value, Path) else value


def section_in(annotation: Any) -> type[BaseModel] | None:
    """The table, or the kind of table in a list, that a field holds."""
    kinds = (annotation, *get_args(annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, Section)), None)


def _keys(section: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        inner = section_in(field.annotation)
        keys += [prefix + name, *(_keys(inner, f"{prefix}{name}.") if inner else ())]
    return keys


def _explain(error: ErrorDetails) -> str:
    key = ".".join(part for part in error["loc"] if isinstance(part, str))
    problem = error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] == "extra_forbidden":
        known = ["extends", *_keys(Settings)]
        elsewhere = [other for other in known if other.split(".")[-1] == key.split(".")[-1]]
        nearest = difflib.get_close_matches(key, elsewhere or known, 1, 0)[0]
        return f"unknown key {key}; the nearest valid one is {nearest}"
    if error["type"] in ("value_error", "missing"):
        return f"{key}: {problem}" if key else problem
    problem = problem.replace("Input should", "should").replace("a valid tuple", "a list")
    return f"{key} is {error['input']!r}, but {problem[0].lower()}{problem[1:]}"
