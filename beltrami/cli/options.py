"""Turns the text of options into the library's objects."""

import dataclasses
import inspect
import re
from typing import Any

import beltrami
from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami._core.schedule import Schedule
from beltrami.estimators.estimator import Estimator
from beltrami.estimators.regularizers import Regularizer
from beltrami.manifolds.manifold import Manifold


def manifold(text: str, dim: int | None) -> Manifold:
    """From a name such as ``flat-torus``, or a name with numbers such as ``torus(3, 1)``."""
    name, _, rest = text.strip().partition("(")
    kind = _public_class(Manifold, "manifold", name)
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


def estimator(name: str, dim: int, **settings: Any) -> Estimator:
    """Settings that are None were not given."""
    kind = _public_class(Estimator, "estimator", name)
    given = {setting: value for setting, value in settings.items() if value is not None}
    for setting in given.keys() - {field.name for field in dataclasses.fields(kind)}:
        raise InputError(f"--{setting} is not a setting of {name}")
    made: Estimator = kind(dim=dim, **given)
    return made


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


def _public_class(base: type, kind: str, name: str) -> Any:
    """Whatever the package exports can be named, if it can be made without arguments."""
    classes = {}
    for exported in (word for word in dir(beltrami) if word[0].isupper()):
        value = getattr(beltrami, exported)
        if issubclass(value, base) and not inspect.isabstract(value) and not issubclass(value, Regularizer):
            parameters = inspect.signature(value).parameters.values()
            if all(p.default is not p.empty for p in parameters):
                classes[re.sub(r"(?<=[a-z])(?=[A-Z])", "-", exported).lower()] = value
    return classes[checks.choice(name.strip().lower().replace("_", "-"), kind, classes)]
