"""Finds the declarations of the built-in members, and of those in other installed packages."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple

from tasks.base.errors import SettingsError
from tasks.members.declaration import Declaration

ENTRY_POINTS = "meshline.members"
OWN_PACKAGE = "meshline"
_OWN_TABLES = ("tasks.members.built_in:MEMBERS", "tasks.ensemble.built_in:ENSEMBLES")


class Registered(NamedTuple):
    declaration: Declaration
    package: str


@cache
def _own() -> Mapping[str, Registered]:
    return _with({}, ((OWN_PACKAGE, table) for table in _OWN_TABLES))


@cache
def _all() -> Mapping[str, Registered]:
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINTS)
    return _with(_own(), sorted((one.dist.name if one.dist else "", one.value) for one in points))


def _with(
    known: Mapping[str, Registered], sources: Iterable[tuple[str, str]]
) -> Mapping[str, Registered]:
    """Each source is a package, and the ``module:name`` of a declaration or a sequence of them."""
    found = dict(known)
    for package, path in sources:
        try:
            given = resolve_name(path)
            for declared in [given] if isinstance(given, Declaration) else given:
                if declared.name in found:
                    raise ValueError(f"{found[declared.name].package} has {declared.name!r} too")
                if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", declared.name):
                    raise ValueError(f"{declared.name!r} is not lower case, digits and hyphens")
                found[declared.name] = Registered(declared, package)
        except Exception as error:
            raise SettingsError(
                f"The package {package} declares members in {path} that cannot be used ({error}); "
                "upgrade or uninstall it."
            ) from error
    return found


def declarations() -> dict[str, Declaration]:
    """Every system that can be trained here, by name, the built-in ones first."""
    return {name: registered.declaration for name, registered in _all().items()}


def find(name: str) -> Declaration | None:
    """Other packages are imported only if the name is not a built-in one."""
    registered = _own().get(name) or _all().get(name)
    return registered.declaration if registered else None


def first_declared(member_class: type) -> Registered:
    """The first system of this class, under whose name all its members are stored."""
    path = f"{member_class.__module__}:{member_class.__qualname__}"
    for table in (_own, _all):
        for registered in table().values():
            if registered.declaration.class_path == path:
                return registered
    raise SettingsError(f"No declaration has the class {path}; give that as its `member`.")
