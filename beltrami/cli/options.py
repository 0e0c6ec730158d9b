"""Turns the text of options into the library's objects."""

import dataclasses
import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import beltrami
from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami._core.schedule import Schedule
from beltrami.estimators.estimator import Laplacian
from beltrami.estimators.kernel.richardson import Richardson

if TYPE_CHECKING:
    from beltrami.manifolds.manifold import Manifold


def manifold(text: str, dim: int | None) -> "Manifold":
    """From a name such as ``flat-torus``, or a name with numbers such as ``torus(3, 1)``."""
    name, _, rest = text.strip().partition("(")
    kind = _public_class("manifolds", "manifold", name)
    numbers = [number(word, "a manifold's parameter") for word in rest.removesuffix(")").split(",") if word]
    takes_dim = dim is not None and "dim" in inspect.signature(kind).parameters
    try:
        arguments = inspect.signature(kind).bind(*numbers, **({"dim": dim} if takes_dim else {}))
    except TypeError as error:
        raise InputError(f"{name} takes ({', '.join(inspect.signature(kind).parameters)}): {error}") from None
    made: Manifold = kind(*arguments.args, **arguments.kwargs)
    if dim not in (None, made.dim):
        raise InputError(f"{made} has dimension {made.dim}, not {dim}")
    return made


def estimator(name: str, given: Mapping[str, Any]) -> Laplacian:
    """From a command's arguments, among which a setting that is None was not given."""
    kind = _public_class("estimators", "estimator", name)
    laws = {setting: schedule(given.get(setting), setting) for setting in ("t", "neighbors", "radius")}
    plain = {
        setting: given.get(setting) for setting in ("dim", "degree", "alpha", "normalization", "bandwidth")
    }
    settings = {setting: value for setting, value in (laws | plain).items() if value is not None}
    for setting in settings.keys() - {field.name for field in dataclasses.fields(kind)}:
        raise InputError(f"--{setting} is not a setting of {name}")
    made: Any = kind(**settings)
    return Richardson(made, given["richardson"]) if given.get("richardson") is not None else made


def prepare_pictures(paths: list[Path] | None) -> None:
    for path in paths or []:
        from beltrami.plotting import draw  # Matplotlib is slow to import

        draw.prepare(path)


def schedule(text: str | None, name: str) -> float | Schedule | None:
    """A number, or a power law such as ``0.2*N^-0.2`` or ``N**(-1/5)``."""
    if text is None:
        return None
    law = re.fullmatch(r"(?:([^*]+)\*)?N(?:\^|\*\*)\(?([^()]+)\)?", "".join(text.split()), re.IGNORECASE)
    return Schedule(number(law[1] or "1", name), number(law[2], name)) if law else number(text, name)


def sizes(text: str) -> list[int]:
    """Such as ``1000,4k,1e6``."""
    words = [word.strip().lower() for word in text.split(",") if word.strip()]
    if any(word.startswith("00") for word in words):
        raise InputError(f"commas separate the sizes, so write 16000 or 16k for 16,000; got {text!r}")
    return [
        checks.integer(number(w.replace("k", "e3").replace("m", "e6"), "a size"), "a size") for w in words
    ]


def number(text: str, name: str) -> float:
    numerator, slash, denominator = text.partition("/")
    try:
        value = float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{name} must be a number; got {text!r}") from None
    return int(value) if value.is_integer() else value


def _public_class(package: str, kind: str, name: str) -> Any:
    """Whatever is exported from a package can be named, if it can be made without arguments."""
    classes = {}
    stub = (Path(beltrami.__file__).parent / "__init__.pyi").read_text()  # spares importing every package
    for exported in re.findall(rf"from \.{package}\S+ import ([A-Z]\w+)", stub):
        value = getattr(beltrami, exported)
        if (package == "manifolds" or issubclass(value, Laplacian)) and not inspect.isabstract(value):
            parameters = inspect.signature(value).parameters.values()
            if all(p.default is not p.empty for p in parameters) and value is not Richardson:
                classes[re.sub(r"(?<=[a-z])(?=[A-Z])", "-", exported).lower()] = value
    return classes[checks.choice(name.strip().lower().replace("_", "-"), kind, classes)]
