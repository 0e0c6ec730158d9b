"""What the mean of f·Lf tends to, with each choice of weights."""

from collections.abc import Iterator

import sympy
from sympy import Expr, cos, pi, sin

from beltrami.convergence.claims.proofs import HALF
from beltrami.convergence.claims.proofs.limits import drift_of_definition_2
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding
from beltrami.manifolds.calculus import Calculus

FROM_LAMBDA = "the zᵢ come from λ"
FROM_P = "the zᵢ come from p"
TOTAL_1 = ", and dV has total 1"
SIGN_READINGS = {"Δ = div grad": 1, "Δ = -div grad": -1}

_ANGLE = sympy.Symbol("a", real=True)
_PLACE = sympy.symbols("u v")
_F, _LAMBDA, _P, *_ENTRIES = (sympy.Function(name)(*_PLACE) for name in "fλpabcdeg")
_ANY_SURFACE = Calculus(_PLACE, sympy.zeros(3, 1), sympy.Matrix(3, 2, _ENTRIES))
_SLOPE = _ANY_SURFACE.gradient(_F)


def _by_parts(cloud: Expr, weight: Expr, integrand: Expr, drift: Expr, sign: int = -1) -> Finding:
    """Check that sign · f · (Δf + drift ∇log cloud·∇f) · weight differs from the integrand by a divergence."""
    operator = _ANY_SURFACE.divergence(_SLOPE) + drift * _ANY_SURFACE.gradient(sympy.log(cloud)).dot(_SLOPE)
    flux = _ANY_SURFACE.divergence(_F * weight * _SLOPE)
    return judge.identity(
        "the integrands differ by a divergence", integrand - sign * _F * operator * weight, flux
    )


def _round_the_circle(integrand: Expr) -> Expr:
    return sympy.integrate(sympy.expand(sympy.cancel(integrand)), (_ANGLE, 0, 2 * pi))


def green(*, sign: int = -1) -> Iterator[Finding]:
    """For any f and λ on any surface, the machine checks that the two integrands differ by the divergence of fλ∇f.
    Only the product rule enters, so the dimension plays no part. Assumed: the divergence theorem."""
    yield _by_parts(_LAMBDA, _LAMBDA, _SLOPE.dot(_SLOPE) * _LAMBDA, 1, sign)


def printed_green(*, sign: int = 1) -> Iterator[Finding]:
    """On the circle take f = sin a and λ ∝ 1 + cos(2a)/2. The machine integrates both sides exactly, for either sign
    of Δ. Nothing is assumed."""
    f, lam = sin(_ANGLE), 1 + cos(2 * _ANGLE) / 2
    right = _round_the_circle(f.diff() ** 2 * lam)
    for name, convention in SIGN_READINGS.items():
        left = _round_the_circle(f * (convention * f.diff(_ANGLE, 2) * lam + lam.diff() * f.diff()))
        yield judge.reading(name, judge.identity("the two sides, on a circle", sign * left, right))


def from_lambda(*, power: int = 0) -> Iterator[Finding]:
    """The mean over points from λ tends to the integral of f·Lf against λ. The machine derives the limit of L on a
    general manifold, and checks for any f and λ that the integrand then differs from ‖∇f‖²λ by a divergence.
    Assumed: the remainder of Laplace's method, that the sample's sums tend to their integrals on the schedule, and the
    divergence theorem."""
    yield _by_parts(_LAMBDA, _LAMBDA ** (1 + power), _SLOPE.dot(_SLOPE) * _LAMBDA, drift_of_definition_2())


def from_p(*, power: int = 1) -> Iterator[Finding]:
    """The mean over points from p tends to the integral of f·Lf·λ against p. Whether L is built on points from λp or
    on points from p with the weights λ, its sums tend to integrals against λp. Its kernel is symmetric, so the sum
    over pairs has the same limit. The machine derives the limit of L on a general manifold, and checks for any f, λ
    and p that the integrand then differs from ‖∇f‖²λp by a divergence. Assumed: the remainder of Laplace's method,
    that the sample's sums tend to their integrals on the schedule, and the divergence theorem."""
    weight = _LAMBDA * _P
    yield _by_parts(_LAMBDA * _P**power, weight, _SLOPE.dot(_SLOPE) * weight, drift_of_definition_2())


def not_rebuilt(*, sign: int = 1) -> Iterator[Finding]:
    """The machine derives the limit of L on a general manifold, and checks for any f, λ and p that the two integrands
    differ by a divergence. The second term changes in proportion to a constant that is added to f. Assumed: the
    remainder of Laplace's method, that the sample's sums tend to their integrals on the schedule, and the divergence
    theorem."""
    integrand = _P * (_LAMBDA * _SLOPE.dot(_SLOPE) + sign * _F * _ANY_SURFACE.gradient(_LAMBDA).dot(_SLOPE))
    yield _by_parts(_P, _LAMBDA * _P, integrand, drift_of_definition_2())


def printed_weights(*, tilt: Expr = HALF) -> Iterator[Finding]:
    """On the circle take f = 2 + sin a, λ ∝ 1 + sin(a)/2 and p ∝ 1 - sin(a)/2. The machine derives the limit of L,
    and integrates both sides exactly under each reading. Assumed: the sum tends to its integral."""
    f = 2 + sin(_ANGLE)
    lam, p = ((1 + side * tilt * sin(_ANGLE)) / (2 * pi) for side in (1, -1))
    right = _round_the_circle(f.diff() ** 2 * lam)
    readings = {FROM_LAMBDA: (lam, lam), FROM_P: (p, lam), f"{FROM_P}, with L on λp": (p, lam * p)}
    for name, (points, cloud) in readings.items():
        operator = f.diff(_ANGLE, 2) + drift_of_definition_2() * cloud.diff(_ANGLE) / cloud * f.diff()
        left = _round_the_circle(-f * operator * lam * points)
        for volume, scale in (("", 1), (TOTAL_1, 2 * pi)):
            yield judge.reading(
                name + volume, judge.identity("the two sides, on a circle", scale * left, right)
            )
