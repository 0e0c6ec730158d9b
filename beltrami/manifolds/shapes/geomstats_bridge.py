"""Manifolds of geomstats, as manifolds of ours."""

import importlib
import math
from types import ModuleType
from typing import Any

import numpy as np

from beltrami._core.errors import InputError, MissingExtraError, NotKnownError
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.product import Product
from beltrami.manifolds.shapes.rotations import SpecialOrthogonal
from beltrami.manifolds.shapes.sphere import Sphere


def import_geomstats() -> ModuleType:
    """``import geomstats``, with an explanation if that fails."""
    try:
        return importlib.import_module("geomstats")
    except (ImportError, AttributeError) as error:
        cause = f"geomstats cannot be imported ({error})"
        if "trapz" in str(error):
            cause = (
                f"geomstats needs numpy.trapz, which NumPy 2.4 removed, and this is NumPy {np.__version__}"
            )
        raise MissingExtraError(
            f"{cause}. Run: pip install 'beltrami[geomstats]', which takes NumPy 2.3"
        ) from None


def from_geomstats(space: Any) -> Manifold:
    """Our manifold for geomstats's ``Hypersphere``, ``SpecialOrthogonal`` or ``ProductManifold`` of those.

    Its points are geomstats's extrinsic ones, flattened and side by side. Rotations become matrices divided
    by √2, so that a turn by θ has length θ, as in geomstats. The samples are ours,
    because geomstats 2.8's ``random_uniform`` on SO(3) does not follow Haar's measure.
    """
    import_geomstats()
    kind = type(space).__name__
    if not type(space).__module__.startswith("geomstats"):
        raise InputError(f"expected a geomstats manifold; got {kind}")
    if kind == "ProductManifold":
        manifold: Manifold = Product(*map(from_geomstats, space.factors))
    elif kind == "Hypersphere":
        manifold = Sphere(space.dim)
    elif kind.startswith("_SpecialOrthogonal"):
        manifold = SpecialOrthogonal(space.n, math.sqrt(1 / 2))
    else:
        raise NotKnownError(
            f"there is no exact calculus for geomstats's {kind}; Parametrized may describe it"
        )
    metric = getattr(space, "metric", None)
    if type(metric).__name__ not in (
        "NoneType",
        "HypersphereMetric",
        "BiInvariantMetric",
        "ProductRiemannianMetric",
    ):
        raise NotKnownError(f"there is no exact calculus for a {kind} with a {type(metric).__name__}")
    return manifold
