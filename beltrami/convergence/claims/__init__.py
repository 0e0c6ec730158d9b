"""The catalogue: every claim that a module in this package declares."""

import importlib
import pkgutil
from collections.abc import Iterable, Sequence
from types import ModuleType

from beltrami._core.errors import unknown_name
from beltrami.convergence.claim import Claim


def declared_in(module: ModuleType) -> list[Claim]:
    return [value for value in vars(module).values() if isinstance(value, Claim)]


def catalogue() -> list[Claim]:
    modules = (
        importlib.import_module(found.name) for found in pkgutil.walk_packages(__path__, f"{__name__}.")
    )
    return [claim for module in modules for claim in declared_in(module)]


def select(names: Sequence[str], claims: Iterable[Claim]) -> list[Claim]:
    """The claims with these ids or in these groups; all of them if no name is given."""
    claims = list(claims)
    known = dict.fromkeys([*(claim.group for claim in claims), *(claim.id for claim in claims)])
    for name in names:
        if name not in known:
            raise unknown_name("claim or group", name, known)
    return [claim for claim in claims if not names or claim.id in names or claim.group in names]
