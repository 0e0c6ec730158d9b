"""The spaces of geomstats as manifolds of ours, and their points as ours."""

import importlib
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, MissingExtraError
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.geomstats_spaces import factors_of, is_space
from beltrami.manifolds.shapes.product import Product


def import_geomstats() -> ModuleType:
    """``import geomstats``, under any NumPy. Its modules can then be imported as usual.

    Version 2.8 reads ``numpy.trapz`` as it loads, which NumPy 2.4 removed. NumPy has that name back for so long.
    """
    is_lent = "trapz" not in vars(np)
    vars(np).setdefault("trapz", np.trapezoid)
    try:
        return importlib.import_module("geomstats")
    except (ImportError, AttributeError) as error:
        raise MissingExtraError(
            f"geomstats cannot be imported ({error}). Run: pip install 'beltrami[geomstats]'"
        ) from None
    finally:
        if is_lent:
            del vars(np)["trapz"]


def from_geomstats(space: Any) -> Manifold:
    """The manifold that is isometric to a geomstats space under its metric, or else ``NotKnownError`` with the reason.

    The space is a ``Hypersphere``, ``PreShapeSpace``, ``SpecialOrthogonal``, ``Stiefel``, ``Grassmannian`` or a product
    of those. The samples are ours, because geomstats 2.8's ``random_uniform`` on SO(3) does not follow Haar's measure.
    """
    if not is_space(space):
        raise InputError(f"expected a geomstats space; got {space!r:.80}")
    manifolds = [factor.manifold for factor in factors_of(space)]
    return manifolds[0] if len(manifolds) == 1 else Product(*manifolds)


def as_manifold(value: Any) -> Any:
    """Turn a geomstats space into its manifold, and leave anything else for the caller to judge."""
    return from_geomstats(value) if is_space(value) else value


def points_from_geomstats(space: Any, points: ArrayLike) -> Array:
    """Turn one or more points of a geomstats space into points of ``from_geomstats(space)``, (n, D)."""
    manifold, given = from_geomstats(space), checks.as_real(points, "points")
    if space.shape not in (given.shape, given.shape[1:]) or not given.size:
        raise InputError(
            f"each point of this space has shape {space.shape}; got an array of shape {given.shape}"
        )
    factors = factors_of(space)
    ends = np.cumsum([factor.width for factor in factors])
    rows = checks.as_points(given.reshape(-1, ends[-1]))
    parts = np.split(rows, ends[:-1], axis=1)
    converted = np.hstack([factor.to_points(part) for factor, part in zip(factors, parts, strict=True)])
    manifold.locate(converted)
    return converted


def points_to_geomstats(space: Any, points: ArrayLike) -> Any:
    """Turn points of ``from_geomstats(space)`` into an array of geomstats's backend, (n, *space.shape).

    Of a noisy sample, it gives the points before the noise.
    """
    manifold, factors = from_geomstats(space), factors_of(space)
    ends = np.cumsum([factor.manifold.ambient_dim for factor in factors])
    parts = np.split(manifold._embed(manifold.locate(points)), ends[:-1], axis=1)
    rows = np.hstack([factor.to_rows(part) for factor, part in zip(factors, parts, strict=True)])
    return importlib.import_module("geomstats.backend").array(rows.reshape(-1, *space.shape))
