"""The estimators that theory knows, as the few numbers that it needs of them."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias

import sympy

from beltrami._core.errors import NotKnownError
from beltrami._core.formulas.parsing import exact
from beltrami._core.schedule import OfSize, Schedule, as_count, as_schedule
from beltrami.estimators.graph.laplacian import GraphLaplacian
from beltrami.estimators.kernel.diffusion import DiffusionLaplacian
from beltrami.estimators.kernel.point_cloud import PointCloudLaplacian
from beltrami.estimators.kernel.richardson import Richardson
from beltrami.estimators.local.polynomial import LocalPolynomial
from beltrami.estimators.local.stencils import TAPER
from beltrami.estimators.profile import Profile, R

FLAT = Profile(sympy.S.One)
_KNOWN = (
    "PointCloudLaplacian, DiffusionLaplacian with a fixed bandwidth, Richardson of either, GraphLaplacian "
    "with a radius, and LocalPolynomial without coordinates="
)


@dataclass(frozen=True)
class Gaussian:
    """The heat kernel G, with its columns divided by the degree u to the power ``normalization``.

    Its rows are divided by their sums, or if it ``is_symmetric`` by √u, as in Definition 2. An ``order`` above 1
    is Richardson's combination of the times t, 2t, 4t, ...
    """

    normalization: sympy.Expr
    is_symmetric: bool = False
    order: int = 1
    width_name = "t"

    @property
    def shares(self) -> dict[int, Fraction]:
        """The share of each multiple of t. They are Lagrange's weights for the value at t = 0."""
        multiples = [2**step for step in range(self.order)]
        return {
            own: math.prod(
                (Fraction(other, other - own) for other in multiples if other != own), start=Fraction(1)
            )
            for own in multiples
        }

    def volume(self, t: float, dim: int) -> float:
        """Give the kernel's integral over a flat space, which times N p is the number of points in it."""
        return math.pow(4 * math.pi * t, dim / 2)

    def variance_power(self, dim: int) -> sympy.Rational:
        """Give the power of the width by which the variance is divided."""
        return sympy.Rational(dim + 2, 2)

    def variance_constant(self, dim: int) -> sympy.Expr:
        """Give C in the variance C ‖∇f‖² / (N p t^(1 + d/2)).

        A point at the offset v moves the estimate by ∇f·v (g_t(v) - ν g_2t(v) / 2) / (N p t), where g is the
        Gaussian density: once directly, and once through its neighbours' degrees. C is the integral of the square.
        """
        terms = [
            (sympy.Rational(share) / multiple * factor, sympy.Integer(multiple * stretch))
            for multiple, share in self.shares.items()
            for factor, stretch in ((1, 1), (-self.normalization / 2, 2))
        ]
        return sum(
            first * second * 2 * a * b / (a + b) * (4 * sympy.pi * (a + b)) ** sympy.Rational(-dim, 2)
            for first, a in terms
            for second, b in terms
        )


@dataclass(frozen=True)
class Ball:
    """The ε-graph, with each row scaled by its own second moment if it ``is_normalized``."""

    is_normalized: bool
    profile: Profile = FLAT
    width_name = "radius"

    def volume(self, radius: float, dim: int) -> float:
        """Give the volume that counts in a flat ball, (∫K)²/∫K², which times N p is a number of points."""
        share = self.profile.mean(0, dim) ** 2 / self.profile.squared.mean(0, dim)
        return share * float(unit_ball(dim)) * radius**dim

    def variance_power(self, dim: int) -> sympy.Rational:
        """Give the power of the width by which the variance is divided."""
        return sympy.Integer(dim + 2)

    def variance_constant(self, dim: int) -> sympy.Expr:
        """Give C in the variance C ‖∇f‖² / (N p ε^(d + 2)). Without normalising, it is p² times that."""
        moments = self.profile.squared.exact_mean(2, dim) / self.profile.exact_mean(2, dim) ** 2
        return 4 * dim * moments / unit_ball(dim)


@dataclass(frozen=True)
class Fit:
    """A local polynomial fit. Its width is a "radius" or a number of "neighbors"."""

    degree: int
    profile: Profile
    has_intercept: bool
    is_corrected: bool
    width_name: str

    @property
    def order(self) -> int:
        """The power of the radius in the bias. Terms of odd order cancel, and a tilted plane costs two."""
        return self.degree // 2 * 2 if self.is_corrected else 2


Kernel: TypeAlias = Gaussian | Ball | Fit


def gaussian_moment(term: int, dim: int) -> int:
    """Give the mean of r^(2k) under the heat kernel at t = 1.

    Any kernel that depends on the distance r alone smooths g to Σ ε^(2k) A_k g, with the heat kernel's own operators
    A_k, each weighted by the kernel's moment in r^(2k) over this one.
    """
    return math.prod(2 * (dim + 2 * step) for step in range(term))


def kernel_of(estimator: Any, dim: int) -> tuple[Kernel, OfSize | None]:
    """Give an estimator's kernel, and its width as a function of N unless it chooses that from the cloud.

    A subclass may compute anything, so it counts as unknown.
    """
    if type(estimator) is GraphLaplacian and estimator.radius is not None and estimator.dim in (None, dim):
        profile = FLAT if estimator.profile is None else Profile.of(estimator.profile)
        return Ball(estimator.normalized, profile), as_schedule(estimator.radius, "radius")
    if type(estimator) is LocalPolynomial and estimator.coordinates is None and estimator.dim in (None, dim):
        return _fit_of(estimator)
    inner, order = (estimator.estimator, estimator.order) if type(estimator) is Richardson else (estimator, 1)
    if type(inner) is PointCloudLaplacian:
        kernel = Gaussian(sympy.S.Half, is_symmetric=True, order=order)
    elif type(inner) is DiffusionLaplacian and inner.bandwidth == "fixed":
        kernel = Gaussian(exact(inner.normalization), order=order)
    else:
        raise NotKnownError(
            f"theory does not apply to {estimator!r:.100}. It knows {_KNOWN}; bandwidth_study measures any other"
        )
    if inner.alpha is not None:
        return kernel, Schedule.from_alpha(inner.alpha, inner.dim or dim)
    return kernel, None if inner.t is None else as_schedule(inner.t, "t")


def _fit_of(estimator: LocalPolynomial) -> tuple[Fit, OfSize | None]:
    profile = Profile((1 - R / exact(TAPER)) ** 2) if estimator.kernel == "taper" else FLAT
    fit = Fit(estimator.degree, profile, bool(estimator.intercept), bool(estimator.correction), "neighbors")
    if estimator.radius is not None:
        return replace(fit, width_name="radius"), as_schedule(estimator.radius, "radius")
    if (neighbors := estimator.neighbors) is not None:
        return fit, lambda size: as_count(neighbors, size, "neighbors")
    return fit, None


def unit_ball(dim: int) -> sympy.Expr:
    return sympy.pi ** sympy.Rational(dim, 2) / sympy.gamma(sympy.Rational(dim + 2, 2))
