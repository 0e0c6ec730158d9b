"""The cases that a check tries an estimator on."""

import math
from collections.abc import Sequence
from dataclasses import replace

import sympy

from beltrami._core.errors import InputError, NotKnownError
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case, as_cases
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.ellipsoid import Ellipsoid
from beltrami.manifolds.shapes.flat_torus import FlatTorus
from beltrami.manifolds.shapes.sphere import Circle, Sphere
from beltrami.manifolds.shapes.torus import Torus

SCORING = Scoring(is_signed=True, diagnostics=True, draws_portraits=True)
SCAN_SIZE = 8009  # points, of a cloud that stands for a scan
FLAT = "flat torus"
# Times a size, so that what a batch of any usual length leaves over is more than a row or two.
_BEYOND = 1.037
_SEEDS = 5  # that a check takes up. Baselines depend on it, so later cases share them, at sizes of their own


class _Graded(Case):
    """The first half of its functions vary slowly, and the rest faster."""

    has_slow_and_fast_functions = True


class _Odd(_Graded):
    """Its sizes are primes, which no batch divides."""

    counts_in_the_weak_sense = False  # whose verdict in a baseline rests on the other five

    def count(self, size: int) -> int:
        return odd(size)


_HARMONICS = ("z", "x", "x*y", "(3*z**2 - 1)/4 + x*z/2")
ELLIPSOID = _Odd(Ellipsoid(1.2, 1, 0.9), functions=("z + x/2", "x*y + z**2/2"), name="ellipsoid")
_STAND_IN = _Odd(Sphere(radius=1.1), functions=_HARMONICS, name="sphere of odd sizes")
CASES = (
    _Graded(Sphere(), functions=_HARMONICS, name="sphere"),
    _Graded(Sphere(), "exp(z)", functions=_HARMONICS, name="uneven sphere"),
    _Graded(Torus(2, 1), functions=("z + x/2", "z*sin(x) + x*y/4"), name="torus"),
    _Graded(FlatTorus(), functions=("x1 + x4", "2*x1*x2 + x3**2 - x4**2"), name=FLAT),
    _Graded(Circle(), "exp(y)", functions=("y", "x", "x*y", "(x**2 - y**2)/2"), name="uneven circle"),
)


def odd(size: int) -> int:
    """Give a prime a little above the size."""
    return int(sympy.nextprime(math.floor(_BEYOND * size)))


def chosen(
    adapter: Adapter, cases: Sequence[Case | Manifold] | None, surfaces_only: bool, seed: int
) -> tuple[dict[Case, int], dict[str, str]]:
    """Give the user's cases or ours, each with its seed, and why any other is skipped."""
    if cases is None:
        return _standard(adapter, surfaces_only, seed)
    return _own(adapter, cases, surfaces_only, seed), {}


def _standard(adapter: Adapter, surfaces_only: bool, seed: int) -> tuple[dict[Case, int], dict[str, str]]:
    seeds = {}
    skipped = {}
    for place, case in enumerate([*CASES, without_symmetry(adapter.quantity)]):
        if surfaces_only and not case.is_surface_in_space:
            skipped[case.name] = "it is for surfaces in R³ only"
        else:
            try:
                seeds[prepared(adapter, adapter.quantity.in_battery(case))] = _SEEDS * seed + place % _SEEDS
            except NotKnownError as error:
                skipped[case.name] = str(error)
    if not seeds:
        raise InputError(f"no case of the battery can be tried: {skipped[CASES[0].name]}")
    return seeds, skipped


def _own(
    adapter: Adapter, cases: Sequence[Case | Manifold], surfaces_only: bool, seed: int
) -> dict[Case, int]:
    """Give a user's cases, each with a name and its seed. One that cannot be tried is refused."""
    given = as_cases(cases)
    if surfaces_only and not all(case.is_surface_in_space for case in given):
        raise InputError("surfaces_only contradicts a case that is not a surface in R³")
    suited = [adapter.suited(replace(case, name=str(case))) for case in given]
    return {case: _SEEDS * seed + place for place, case in enumerate(suited)}


def without_symmetry(quantity: Quantity) -> Case:
    """Give the ellipsoid, or the sphere that stands in for it where its truth is not known."""
    try:
        quantity.truth_at(ELLIPSOID.probe, ELLIPSOID, slice(1))
    except NotKnownError:
        return _STAND_IN
    return ELLIPSOID


def prepared(adapter: Adapter, case: Case) -> Case:
    """Give one of our cases as this estimator needs it, or say why it cannot be tried."""
    case = adapter.suited(case if adapter.quantity.reads_functions else replace(case, functions=()))
    SCORING.is_absolute(adapter.quantity, case)
    return case
