"""The local quadratic fit of Kim et al., and the steps that bound its error."""

from collections.abc import Iterator

import sympy
from sympy import Expr, Rational

from beltrami.convergence.claims.proofs import DIMENSIONS, HALF
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding
from beltrami.convergence.theory.expansion.fits import fitted
from beltrami.convergence.theory.expansion.patch import Patch, derivative
from beltrami.convergence.theory.kernels import FLAT, Fit

NORMS = {"the spectral norm": 2, "the Frobenius norm": "fro"}
_EQUATIONS_1_TO_4 = Fit(2, FLAT, has_intercept=False, is_corrected=False, width_name="radius")
_GAMMA, _DISTANCE = sympy.symbols("γ s", positive=True)


def coefficients(*, mixed: Expr = 1) -> Iterator[Finding]:
    """In normal coordinates the fit is one on a flat ball, under some density. With symbols for the Taylor
    coefficients of f and of that density, the machine solves the normal equations for infinitely many points, as a
    series in ε, in dimension 1, 2 and 3. Assumed: the rest of that series, for smooth data."""
    for dim in DIMENSIONS:
        patch = Patch(dim, 0, 2)
        _, limits = fitted(_EQUATIONS_1_TO_4, patch, patch.f, 1)
        for powers in patch.powers(2):
            axes = [axis for axis, times in enumerate(powers) for _ in range(times)]
            found = limits[powers].as_expr() * patch.monomial(powers).LC
            entry = derivative("f", *axes)
            yield judge.identity(
                f"d = {dim}: the coefficient for {entry}", found, (HALF if 2 in powers else mixed) * entry
            )


def error_bounds(*, denominator: int = 36) -> Iterator[Finding]:
    """B - A is the pseudo-inverse of KX applied to the residual. In the basis of singular vectors, it divides each
    component by a singular value, and none is below the least. The machine checks that for one component, and that
    eq. 6 and 9 multiply to eq. 10. Assumed: the singular value decomposition. Eq. 6 and 9 have proofs of their own."""
    least, count, size, radius, dim, eigenvalue = sympy.symbols("σ k u ε m λ", positive=True)
    slack, residual = sympy.symbols("δ r", nonnegative=True)
    yield judge.inequality(
        "one component of eq. 5", (residual / (least + slack)) ** 2, residual**2 / least**2
    )
    product = count * _GAMMA**2 * radius**6 / 36 / (size * radius ** (dim + 4) * eigenvalue)
    yield judge.identity(
        "eq. 10", product, count * _GAMMA**2 / (denominator * eigenvalue * size * radius ** (dim - 2))
    )


def gram_bound(*, power: int = 4) -> Iterator[Finding]:
    """The quadratic form of XᵀKX is uε^m times that of B̄, at the vector whose linear part is scaled by ε and whose
    quadratic part by ε². So it is at least uε^m λ times that vector's squared length. The machine checks that this
    length is at least ε⁴ times the original one, for every ε = 1/(1 + w) ≤ 1. Nothing is assumed."""
    linear, quadratic, odds = sympy.symbols("a b w", nonnegative=True)
    radius = 1 / (1 + odds)
    scaled = radius**2 * linear + radius**4 * quadratic
    yield judge.inequality("the scaled vector's squared length", radius**power * (linear + quadratic), scaled)


def printed_gram_bound(*, factor: int = 1) -> Iterator[Finding]:
    """Take m = 1, and the two neighbours ±1/2. The machine works out both sides exactly. Nothing is assumed."""
    design = sympy.Matrix([[x, x**2] for x in (-HALF, HALF)])
    gram = design.T * design
    for name, norm in NORMS.items():
        yield judge.reading(
            name, judge.inequality("two neighbours", gram.inv().norm(norm), factor / gram.norm(norm))
        )


def taylor_residual(*, denominator: int = 36) -> Iterator[Finding]:
    """In the integral form of Taylor's remainder, the Hessian at a share τ of the distance s differs from the first by
    at most γsτ. The machine integrates that bound, and squares it. Assumed: Taylor's theorem."""
    share = sympy.Symbol("τ", positive=True)
    remainder = sympy.integrate((1 - share) * _GAMMA * share * _DISTANCE**3, (share, 0, 1))
    yield judge.identity(
        "one neighbour's squared bound", remainder**2, _GAMMA**2 * _DISTANCE**6 / denominator
    )


def printed_taylor_residual(*, across: Expr = 0) -> Iterator[Finding]:
    """Take f = x³/6 in the plane, for which γ = 1, and a neighbour on the y axis. The machine finds its residual to
    be zero, which no positive C₁ gives. Nothing is assumed."""
    residual = Rational(across) ** 3 / 6
    yield judge.inequality("zero against the squared residual", 0, residual**2, strict=True)
