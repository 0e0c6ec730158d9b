"""A requirement in a TOML file."""

import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami.convergence import quantities
from beltrami.convergence.measure.case import Case
from beltrami.convergence.results.requirement import Requirement
from beltrami.io.cloud import naming
from beltrami.manifolds.shapes.names import shape_named

STATEMENT = ("within", "share", "rms", "largest")
# The keys at the top of a file, and the TOML types that each may have.
_KINDS: dict[str, tuple[type, ...]] = {
    "quantity": (str,),
    **dict.fromkeys(STATEMENT, (str, float, int)),
    **dict.fromkeys(
        ("spacing", "size", "edge_width", "min_clouds", "max_clouds", "time_limit"), (float, int)
    ),
    "where": (str,),
    "poses": (bool,),
    "headroom": (bool,),
    "case": (list,),
}
_IN_WORDS = {
    str: "text in quotes",
    float: "a number",
    bool: "true or false",
    list: "tables, each headed [[case]]",
}


def read_requirement(path: str | Path) -> dict[str, Any]:
    """Read a TOML file, and give the arguments of ``validate`` that it states.

    Its keys are the names of those arguments. Each table ``[[case]]`` has the arguments of a ``Case``, and a
    ``shape``: a name such as "sphere(radius=0.1)", or the path of a mesh from the file's own folder.
    """
    path = Path(path)
    with naming(path):
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"it is not TOML in UTF-8: {error}") from None
        for key, value in settings.items():
            kinds = _KINDS[checks.choice(key, "key", _KINDS)]
            if type(value) not in kinds:
                raise InputError(f"{key} must be {_IN_WORDS[kinds[0]]}; got {value!r:.80}")
        if "quantity" not in settings:
            raise InputError('it names no quantity, as in quantity = "normals"')
        Requirement.of(quantities.named(settings["quantity"]), *map(settings.get, STATEMENT))
        if tables := settings.pop("case", None):
            settings["cases"] = [_case(table, path.parent) for table in tables]
    return settings


def _case(table: Any, folder: Path) -> Case:
    if not isinstance(table, dict) or not isinstance(table.get("shape"), str):
        raise InputError(
            'each [[case]] needs a shape, as in shape = "part.stl" or shape = "sphere(radius=0.1)"'
        )
    known = ["shape", *(part.name for part in fields(Case) if part.name != "manifold")]
    for key in table:
        if key in _KINDS:
            raise InputError(f"{key} holds for every case, so it must stand above the first [[case]]")
        checks.choice(key, "key of a case", known)
    if not isinstance(table.get("name", ""), str):
        raise InputError(f"a case's name must be text in quotes; got {table['name']!r:.80}")
    return Case(shape_named(table.pop("shape"), folder=folder), **table)
