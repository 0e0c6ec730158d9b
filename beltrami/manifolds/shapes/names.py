"""Shapes by the names that a command or a file of settings gives them."""

import inspect
from pathlib import Path

from beltrami._core import checks, loading
from beltrami._core.errors import InputError
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.polyhedron import Polyhedron


def shape_named(text: str, dim: int | None = None, folder: Path = Path()) -> Manifold:
    """Make a shape from ``flat-torus``, ``torus(3, 1)`` or ``sphere(radius=0.1)``, or read a mesh file in a folder."""
    is_file = Path(text).suffix[1:].isalpha()
    shape = Polyhedron.read(folder / text) if is_file else _built_in(text, dim)
    if dim not in (None, shape.dim):
        raise InputError(f"{shape} has dimension {shape.dim}, not {dim}")
    return shape


def _built_in(text: str, dim: int | None) -> Manifold:
    name, _, rest = text.strip().partition("(")
    kind = loading.public_class(name, "manifold", Manifold)
    parameters = inspect.signature(kind).parameters
    entries = [word.rpartition("=") for word in rest.removesuffix(")").split(",") if word]
    numbers = [(key.strip(), checks.number(word, "a manifold's parameter")) for key, _, word in entries]
    in_order = [number for key, number in numbers if not key]
    by_name: dict[str, float] = {"dim": dim} if dim is not None and "dim" in parameters else {}
    by_name |= {key: number for key, number in numbers if key}
    try:
        inspect.signature(kind).bind(*in_order, **by_name)
    except TypeError as error:
        raise InputError(f"{name} takes ({', '.join(parameters)}): {error}") from None
    shape: Manifold = kind(*in_order, **by_name)
    return shape
