"""Every setting of a run, from a profile or from a file that extends one."""

import difflib
import tomllib
from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, Field, ValidationError, create_model, model_validator
from pydantic_core import ErrorDetails

from tasks.base.errors import SettingsError
from tasks.base.settings import Section
from tasks.corpus.settings import CorpusSettings
from tasks.ensemble.settings import OutsideMember
from tasks.members.declaration import Declaration
from tasks.members.member import with_needs
from tasks.members.registry import declarations
from tasks.members.training import Device
from tasks.papers.settings import DriftSettings
from tasks.scoring.settings import ScoringSettings
from tasks.text.focus import slots_of
from tasks.text.settings import FeatureSettings, FocusSettings, Word2VecSettings

PROFILES = Path(__file__).resolve().parents[1] / "config"


class _SharedSettings(Section):
    """The keys and tables that belong to no one member."""

    host_keys = ("shards", "device", "outside", "drift")

    systems: tuple[str, ...] = Field(min_length=1)
    """The systems to train and score. What they build on is trained too."""
    default_system: str = "mule"
    """The one that the saved model uses unless told otherwise."""
    benched: tuple[str, ...] = ()
    """Scored, but not offered to MULE."""
    saved: tuple[str, ...] = ()
    """Saved in the model if the run has them, beside the default system and what it needs."""
    outside: tuple[OutsideMember, ...] = ()
    """Other indexers' predictions, to score and to combine with ours."""
    record: bool = True
    """Also learn major topics, subheadings, publication types and substances, where the corpus
    has them."""
    paper_tables: bool = False
    """Add the two papers' tables to the report."""
    refit: bool = False
    """Also save `model-refitted`, whose members have learned from all three splits."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seeds every random choice."""
    shards: int = Field(1, ge=1, le=1024)
    """Tasks that share a split's citations when a slower member predicts it."""

    device: Device = "auto"
    """Where networks train. `auto` uses a CUDA card if it passes a trial step, and else the CPU;
    with `cuda` an unusable card is an error."""

    corpus: CorpusSettings = CorpusSettings()
    features: FeatureSettings = FeatureSettings()
    word2vec: Word2VecSettings = Word2VecSettings()
    focus: FocusSettings = FocusSettings()
    scoring: ScoringSettings = ScoringSettings()
    drift: DriftSettings = DriftSettings()


def _with_member_tables() -> Any:
    tables: dict[str, Any] = {}
    for declared in declarations().values():
        key, schema = declared.section, declared.settings
        if not (key and schema):
            continue
        if key in _SharedSettings.model_fields or tables.setdefault(key, schema) is not schema:
            raise SettingsError(f"The member {declared.name} needs a section other than {key}.")
    fields: dict[str, Any] = {key: (schema, schema()) for key, schema in tables.items()}
    return create_model("_MemberSettings", __base__=_SharedSettings, **fields)


class Settings(_with_member_tables()):  # type: ignore[misc]
    """What a run trains, scores and saves."""

    def having(self, names: Iterable[str]) -> tuple[str, ...]:
        """Those of the names that are among ``systems``."""
        return tuple(name for name in dict.fromkeys(names) if name in self.systems)

    def declared(self, test: Callable[[Declaration], object]) -> tuple[str, ...]:
        """Those of ``systems`` whose declarations pass the test, in the registry's order."""
        return self.having(name for name, one in declarations().items() if test(one))

    @property
    def competitors(self) -> tuple[str, ...]:
        """The systems that MULE chooses among."""
        return self.declared(lambda one: not one.is_ensemble and one.name not in self.benched)

    @property
    def reranker_inputs(self) -> tuple[str, ...]:
        named = self.reranker.members
        return (
            self.declared(lambda one: one.feeds_reranker) if named is None else self.having(named)
        )

    def with_needs(self, names: Iterable[str]) -> list[Declaration]:
        """The declarations of these systems, and of all that they need."""
        known = declarations()
        return [known[name] for name in with_needs(names, lambda one: _known(one).needs_in(self))]

    def without_concepts(self) -> Self:
        """For a run that has no supplementary concepts: without the systems that need them."""
        kept = tuple(name for name in self.systems if "concepts" not in _known(name).uses)
        try:
            without: Self = self.model_copy(update={"systems": kept})._check_systems()
            if any("concepts" in one.uses for one in without.with_needs(kept)):
                raise ValueError
        except ValueError:
            raise SettingsError(
                "These systems need supplementary concepts, which a run with its own vocabulary "
                "lacks; name a file of them as corpus.concepts."
            ) from None
        return without

    def portable(self) -> str:
        """As JSON for a model folder, without this machine's paths and division of work."""
        return str(self.model_dump_json(exclude=_host_keys(self)))

    @model_validator(mode="after")
    def _check_systems(self) -> Self:
        for key in ("systems", "benched", "saved", "reranker.members"):
            for name in attrgetter(key)(self) or ():
                _known(name, key)
        if self.default_system not in self.systems:
            raise ValueError(f"default_system is {self.default_system!r}, so systems must list it")
        if unfair := [
            one for one in self.with_needs(self.reranker_inputs) if one.learns_from_validation
        ]:
            raise ValueError(
                f"the reranker cannot learn from {unfair[0].name}, which saw validation data"
            )
        planned = self.with_needs(self.systems)
        if "reranker" in self.systems and not self.reranker_inputs:
            raise ValueError("the reranker needs one of reranker.members among systems")
        selects = any(one.is_ensemble and one.learns_from_validation for one in planned)
        if selects and all("focus" in _known(name).uses for name in self.competitors):
            raise ValueError(
                "MULE needs a member for all headings: add one, such as svm, to systems"
            )
        names = [member.name for member in self.outside]
        if len({*names} - {*declarations()}) < len(names):
            raise ValueError("each outside member needs a name that no other system has")
        if not slots_of(self.focus) and any("focus" in one.uses for one in planned):
            raise ValueError("per-heading systems need focus.groups or focus.most_frequent")
        return self


def _known(name: str, key: str = "needs") -> Declaration:
    if name not in declarations():
        raise ValueError(
            f"{key} has {name!r}, but no installed package declares that; choose among "
            f"{', '.join(declarations())}"
        )
    return declarations()[name]


def _host_keys(section: Section) -> dict[str, Any]:
    inner = {name: _host_keys(value) for name, value in section if isinstance(value, Section)}
    return inner | dict.fromkeys(section.host_keys, True)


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


def describe_config(config: str) -> str:
    """A profile's name, or a file's with the profile that it extends."""
    if config in profile_names() or not Path(config).is_file():
        return config
    return f"{Path(config).name}, which extends {_parsed(Path(config)).get('extends', 'default')}"


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, OSError) as error:
        raise SettingsError(f"{path} cannot be read as TOML in UTF-8: {error}.") from None


def _read(path: Path) -> dict[str, Any]:
    values = _parsed(path)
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
