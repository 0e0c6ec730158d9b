"""What kernel estimates tend to, for infinitely many points."""

from collections.abc import Iterator

import sympy
from sympy import Expr, Rational, exp, integrate, oo, pi, sqrt

from beltrami.convergence.claims.proofs import CODIM, DIMENSIONS, HALF
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding
from beltrami.convergence.theory.expansion.averages import gaussian_terms
from beltrami.convergence.theory.expansion.expand import DENSITY, TIME, expand, plain_and_drift
from beltrami.convergence.theory.expansion.jet import Jet
from beltrami.convergence.theory.expansion.patch import NORMALIZATION, Patch, derivative
from beltrami.convergence.theory.kernels import Gaussian
from beltrami.estimators.kernel.point_cloud import PointCloudLaplacian

V = sympy.Symbol("v", real=True)
# Each reading of eq. 117 as a limit of -L: the factors of div grad f, and of ∇λ·∇f.
LEMMA_8_READINGS = {"Δ = div grad": (-1, -1), "Δ = -div grad": (1, -1), "with the signs of eq. 161": (1, 1)}


def heat_kernel(t: Expr, v: Expr = V) -> Expr:
    """Give the heat kernel of a line."""
    return exp(-(v**2) / (4 * t)) / sqrt(4 * pi * t)


def drift_of_definition_2() -> Expr:
    """Give the factor on ∇log λ·∇f in the limit, as the expansion derives it."""
    return Rational(expand(PointCloudLaplacian(), 2, CODIM).limit.drift)


def limit(*, plain: int = 1, drift: Expr = 1, density_power: int = 0) -> Iterator[Finding]:
    """The estimate is expanded in t on a general manifold of dimension 1, 2 and 3 with two normals, whose shape,
    function and density have symbols for Taylor coefficients. The machine checks the first term in exact
    arithmetic. Assumed: the remainder of Laplace's method, which holds for smooth data away from a boundary."""
    for dim in DIMENSIONS:
        laplacian, transport = plain_and_drift(dim)
        claimed = plain * laplacian + drift * DENSITY**density_power * transport
        yield judge.identity(
            f"d = {dim}: the limit", expand(PointCloudLaplacian(), dim, CODIM).operator, claimed
        )


def printed_limit(*, density_power: int = 1) -> Iterator[Finding]:
    """The estimate is expanded in t on a general manifold of dimension 1, 2 and 3. Under each reading of the signs,
    the machine finds Taylor coefficients of f and λ at which the first term is not the printed one. Assumed: the
    remainder of Laplace's method, which holds for smooth data away from a boundary."""
    for name, (plain, drift) in LEMMA_8_READINGS.items():
        for step in limit(plain=plain, drift=drift, density_power=density_power):
            yield judge.reading(name, step)


def bias_order(*, fourth: Expr = HALF, kink: int = 8) -> Iterator[Finding]:
    """Terms of odd order in √t are odd in the Gaussian's variable, and vanish. The machine derives the term in t
    on a general manifold of dimension 1, 2 and 3, and checks that it holds half of f_xxxx, so that it is not zero.
    At the kink of |x|³ the manifold is flat and the density even to leading order, and it integrates exactly.
    Assumed: the remainder of Laplace's method."""
    for dim in DIMENSIONS:
        bias = expand(PointCloudLaplacian(), dim, CODIM).bias.expand()
        yield judge.identity(
            f"d = {dim}: the factor on f_xxxx", bias.coeff(derivative("f", 0, 0, 0, 0)), fourth * TIME
        )
    at_the_kink = 2 * integrate(heat_kernel(TIME) * V**3, (V, 0, oo)) / TIME
    yield judge.identity("|x|³ at its kink", at_the_kink, kink * sqrt(TIME / pi))


def operator_bound(*, drift: int = 1) -> Iterator[Finding]:
    """The estimate tends to Δf + ∇log λ·∇f, whose first term the machine checks on a general manifold of dimension
    1, 2 and 3. The bound follows by taking sizes. Assumed: the remainder of Laplace's method, which is uniform for
    smooth data on a closed manifold."""
    return limit(drift=drift)


def printed_operator_bound(*, factor: int = 2) -> Iterator[Finding]:
    """On the unit circle take f = y, so that F = 1, and λ ∝ exp(3y). The machine derives the limit, which is
    -y + 3(1 - y²), and compares its value 37/12 at y = -1/6 with the bound. Assumed: the estimate tends to its
    limit."""
    y = Rational(-1, 6)
    yield judge.inequality(
        "the limit at y = -1/6, against 2F", -y + drift_of_definition_2() * 3 * (1 - y**2), factor
    )


def kernel_tail(*, exponent: int = 1) -> Iterator[Finding]:
    """Outside the ball each factor of the integrand is at most its bound, and so is the volume. The machine writes
    each bound as the factor plus a slack, and checks that the difference of the products is not negative."""
    density, size, volume, *slacks, fall, further = sympy.symbols("λ f V α β γ w z", nonnegative=True)
    at_radius = 1 / (1 + fall)  # exp(-r²/4t)
    bound = (density + slacks[0]) * (size + slacks[1]) * (volume + slacks[2]) * at_radius**exponent
    yield judge.inequality(
        "the integrand times the volume", density * size * volume * at_radius / (1 + further), bound
    )


def degree_at_an_end(*, share: Expr = HALF) -> Iterator[Finding]:
    """On [0, 1] with λ = 1, the machine integrates the kernel exactly about the end 0, and takes the limit t → 0.
    Nothing is assumed."""
    degree = integrate(heat_kernel(TIME), (V, 0, 1))
    yield judge.identity("the degree at the end of [0, 1], as t → 0", sympy.limit(degree, TIME, 0), share)


def degree(*, share: Expr = HALF, curvature: Expr = HALF / 2) -> Iterator[Finding]:
    """On a general manifold of dimension 1, 2 and 3 the machine expands the degree. It is λ + t(Δλ + Eλ), where 4E is
    twice the squared second fundamental form less the square of its trace. At the end of an interval it integrates
    exactly. Assumed: the remainder of Laplace's method, and that a smooth boundary is flat to leading order."""
    for dim in DIMENSIONS:
        patch = Patch(dim, CODIM, 4)
        forms = [
            sympy.Matrix(dim, dim, lambda a, b, n=n: derivative(f"h{n}", a, b)) for n in range(1, CODIM + 1)
        ]
        potential = curvature * sum(2 * (form**2).trace() - form.trace() ** 2 for form in forms)
        claimed = 1 + TIME * (sum(derivative("p", a, a) for a in range(dim)) + potential)
        derived = sum(TIME**k * patch.expression(patch.at_point(k, patch.p)) for k in (0, 1))
        yield judge.identity(f"d = {dim}: the degree over λ", derived, claimed)
    yield from degree_at_an_end(share=share)


def boundary(*, growth: Expr = -HALF) -> Iterator[Finding]:
    """On a half-line with even points, the degree rises strictly from 1/2 at the end to 1. So from the end, the
    weights lie strictly between √2 and 2 times the kernel. The estimate for f = x is then of order 1/√t, and that
    for f = x²/2 is a constant below 1. The machine checks the degree and both moments exactly. Assumed: Taylor's
    theorem, by which any smooth f starts as these two do."""
    degrees = (1 + sympy.erf(V / (2 * sqrt(TIME)))) / 2
    yield judge.identity("the degree rises by the kernel", degrees.diff(V), heat_kernel(TIME))
    yield judge.identity(
        "the degree at the end", degrees.subs(V, 0), integrate(heat_kernel(TIME), (V, 0, oo))
    )
    first, second = (integrate(heat_kernel(TIME) * V**n / n, (V, 0, oo)) / TIME for n in (1, 2))
    yield judge.identity("the kernel's estimate for x", first, TIME**growth / sqrt(pi))
    yield judge.identity("twice the kernel's estimate for x²/2", 2 * second, 1)


def normalization(*, full: int = 2) -> Iterator[Finding]:
    """With ν a symbol, the machine expands the estimate in whole powers of t, on a general manifold of dimension 1, 2
    and 3, and checks the first term. Assumed: the remainder of Laplace's method."""
    for dim in DIMENSIONS:
        laplacian, transport = plain_and_drift(dim)
        patch = Patch(dim, CODIM, 2)
        [derived] = gaussian_terms(Gaussian(NORMALIZATION), patch, 1)
        yield judge.identity(f"d = {dim}, any ν", derived, laplacian + full * (1 - NORMALIZATION) * transport)
        bare = patch.expression(patch.at_point(1, patch.p * patch.f))
        yield judge.identity(f"d = {dim}, unnormalised, over p", bare, laplacian + full * transport)


def variable_bandwidth(*, extra: int = 2) -> Iterator[Finding]:
    """The kernel is the heat kernel times exp(-r²(1/ρ - 1)/4t), and only the first two terms of that factor reach
    the limit. The machine expands them on a general manifold of dimension 1, 2 and 3, with β a symbol. The variance
    at a heat time tρ² goes as 1/(p (tρ²)^(1 + d/2)), which gives the power of p in the spread. Assumed: the
    remainder of Laplace's method, and the variance of a fixed kernel."""
    beta = NORMALIZATION
    for dim in DIMENSIONS:
        laplacian, transport = plain_and_drift(dim)
        patch = Patch(dim, CODIM, 4)
        squares = Jet(patch.ring, [patch.ring.zero] * 2 + [sum(u**2 for u in patch.u)])
        charge = patch.p * patch.f
        widening = squares * (patch.p**-beta - 1) * charge / 4
        derived = patch.expression(patch.at_point(1, charge) - patch.at_point(2, widening))
        yield judge.identity(
            f"d = {dim}: the limit", derived, laplacian + (2 + (dim + extra) * beta) * transport
        )
        variance = 1 / (DENSITY * DENSITY ** (2 * beta * Gaussian(0).variance_power(dim)))
        yield judge.identity(f"d = {dim}: the variance", variance, DENSITY ** -(1 + (dim + extra) * beta))


def nearest_neighbors(*, loss: int = 2) -> Iterator[Finding]:
    """As k grows, a point's k nearest fill a ball of radius ε ∝ p^(-1/d). The neighbours that chose the point add a
    shell, on the side where that radius grows. With weights of 1/2 the shell is half as heavy, but has both sides.
    The machine integrates both exactly, to first order in ε, on a line, a plane and in space. Assumed: the counts
    have their means, and curvature enters at a higher order."""
    polar = sympy.Symbol("θ", real=True)
    for dim in DIMENSIONS:
        # With ∇p along the first axis, only that component of a direction matters.
        cosine = sympy.cos(polar)
        if dim == 1:
            half, area = sympy.S.One, 2
        else:
            element = sympy.sin(polar) ** (dim - 2)
            half, area = (
                integrate(cosine**2 * element, (polar, 0, pi / 2)),
                integrate(element, (polar, 0, pi)),
            )
        ball = 2 * half / (dim + 2)  # of the square of that component
        yield judge.identity(
            f"d = {dim}: the ball's second moment", ball, area / sympy.Integer(dim * (dim + 2))
        )
        drift = (ball - half / dim) / (ball / 2)
        yield judge.identity(f"d = {dim}: the drift", drift, 1 - Rational(loss, dim))


def lantern(*, quarter: Expr = HALF / 2) -> Iterator[Finding]:
    """The machine takes the limits n → ∞ of one facet's exact distance, tilt and area. Nothing is assumed."""
    n = sympy.Symbol("n", positive=True)
    sag = 1 - sympy.cos(pi / n)
    yield judge.identity("n² times the distance", sympy.limit(n**2 * sag, n, oo), pi**2 / 2)
    area = n * sympy.sin(pi / n) / pi * sqrt(1 + (n**2 * sag) ** 2)
    yield judge.identity("the area over the cylinder's", sympy.limit(area, n, oo), sqrt(1 + quarter * pi**4))
