"""The base of every group of settings."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A frozen, hashable table of a profile. A field's docstring is its entry in the manual."""

    host_keys: ClassVar[tuple[str, ...]] = ()
    """Keys that hold paths or only divide the work, which a model's settings leave out."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )
