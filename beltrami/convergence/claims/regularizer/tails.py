"""What it costs to cut the integrals of the Gaussian kernel's energies short."""

import functools

import mpmath
import numpy as np
import sympy
from scipy import integrate, special

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim, misprint
from beltrami.convergence.claims.proofs import gaussians
from beltrami.convergence.claims.proofs.gaussians import MU, SIGMA
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding
from beltrami.plotting.panel import Panel, Series

_ASSUMPTIONS = "m = 1 and K = exp(-x²/σ²). The text writes both u and μ for the end of the interval."


_SOME_RATIOS = (0.3, 1.0, 1.7)  # μ/σ
_MARGIN = 1e-9


def _by_quadrature(order: int, end: float) -> float:
    """Give ∫|Dᵏ exp(-x²)|² over (-end, end). That derivative is Hermite's polynomial times the Gaussian."""
    return float(
        integrate.quad(lambda x: special.eval_hermite(order, x) ** 2 * np.exp(-2 * x**2), -end, end)[0]
    )


def _share_outside(order: int, end: float) -> float:
    return 1 - _by_quadrature(order, end) / _by_quadrature(order, np.inf)


def _value(form: sympy.Expr, ratio: float) -> float:
    return float(form.subs({SIGMA: 1, MU: ratio}))


@claim(
    "The Gaussian's first- and second-order energies have the closed forms of eq. 21 and 22, and of the bracket "
    "of eq. 24.",
    title="the integrals of eq. 21, 22 and 24",
    formula=r"\int_{-\mu}^{\mu} |K'|^2 dx = \sqrt{\pi/2}\ \mathrm{erf}(\sqrt{2} \mu/\sigma) / \sigma - "
    r"2\mu\, e^{-2\mu^2/\sigma^2} / \sigma^2",
    source="Kim et al., supplement, eq. 21, 22 and 24",
    proof=gaussians.integrals,
    group="regularizer",
    expected="confirmed",
    origin="paper",
    tests="mathematics",
    assumptions=f"{_ASSUMPTIONS} The factor before eq. 24's bracket holds c₂, which is left open.",
)
def rkhs_integrals(run: Run) -> Evidence:
    """At μ/σ = 0.3, 1 and 1.7, each printed form must agree with numerical quadrature to 1e-9."""
    for ratio in _SOME_RATIOS:
        integrals = (_by_quadrature(1, np.inf), _by_quadrature(1, ratio), _share_outside(2, ratio))
        for (name, form), integral in zip(gaussians.printed_forms().items(), integrals, strict=True):
            yield judge.agrees(f"{name}, μ/σ = {ratio}", integral, _value(form, ratio), _MARGIN)


@misprint(
    corrected={
        "title": "the first-order tail, with a plus in eq. 23",
        "statement": "The share of the first-order energy outside (-μ, μ) is eq. 23's bracket with a plus before "
        "its last term, as eq. 21 and 22 imply. With the minus it turns negative.",
        "formula": r"1 - \mathrm{erf}(\sqrt{2} \mu/\sigma) + 2 \sqrt{2/\pi}\ (\mu/\sigma)\, "
        r"e^{-2\mu^2/\sigma^2}",
        "proof": gaussians.tail,
    },
    printed={
        "title": "the sign of the last term in eq. 23",
        "statement": "The share of the first-order energy outside (-μ, μ) is the bracket of eq. 23.",
        "formula": r"1 - \mathrm{erf}(\sqrt{2} \mu/\sigma) - 2 \sqrt{2/\pi}\ (\mu/\sigma)\, "
        r"e^{-2\mu^2/\sigma^2}",
        "proof": functools.partial(gaussians.tail, sign=-1),
        "severity": "misprint",
    },
    source="Kim et al., supplement, eq. 23",
    group="regularizer",
    tests="mathematics",
    assumptions=f"{_ASSUMPTIONS} The open c₁ cannot absorb the sign: the bracket is 1 at μ = 0, so the factor "
    "before it is the whole energy. Nothing here rests on the main paper.",
)
def rkhs_tail(run: Run, printed: bool) -> Evidence:
    """At μ/σ = 0.3, 1 and 1.7, the bracket must agree with numerical quadrature to 1e-9."""
    claimed = gaussians.bracket_of_23(-1 if printed else 1)
    for ratio in _SOME_RATIOS:
        yield judge.agrees(f"μ/σ = {ratio}", _share_outside(1, ratio), _value(claimed, ratio), _MARGIN)
    ratios = np.linspace(0.01, 2.5, 40)
    series = [
        Series("the integral", ratios, [_share_outside(1, ratio) for ratio in ratios], style="line"),
        Series("claimed", ratios, [_value(claimed, ratio) for ratio in ratios], style="guide"),
    ]
    yield Panel("The first-order tail", "μ/σ", "share outside", series, False, False)


_WIDTHS = [2.0**-k for k in range(1, 6)]


def _slopes(share: sympy.Expr) -> Array:
    """Give the slope of log share on log σ over each halving of σ, at μ = 1."""
    # The least share is about 1e-885: 1 - erf must cancel symbolically, and a float would underflow.
    at = sympy.lambdify(SIGMA, sympy.expand(share.subs(MU, 1).rewrite(sympy.erfc)), "mpmath")
    return -np.diff([float(mpmath.log(at(mpmath.mpf(width)), 2)) for width in _WIDTHS])


def _keeps_steepening(case: str, slopes: Array) -> Finding:
    return judge.at_least(f"{case}: least growth of the slope", np.min(slopes[1:] / slopes[:-1]), 2)


@claim(
    "On a fixed domain, the share of each energy that lies outside vanishes super-linearly as σ shrinks.",
    title="the super-linear decay of the tails (section 3)",
    formula=r"\int_{|x| > \mu} |D^k K|^2 dx \ /\ \int |D^k K|^2 dx = o(\sigma)",
    source="Kim et al., supplement, section 3",
    proof=gaussians.superlinear,
    group="regularizer",
    expected="confirmed",
    origin="paper",
    tests="mathematics",
    assumptions=f"{_ASSUMPTIONS} The domain is given before σ is chosen, as in the text. If it shrinks in "
    "proportion to σ, the share stays as it is.",
)
def rkhs_superlinear(run: Run) -> Evidence:
    """For orders 1 to 3 and μ = 1, the slope in σ over each halving from 1/2 to
    1/32 must be at least 1, and at least twice the one before: the share then outruns every power of σ. The
    share of 1/(1 + x²/σ²) outside, a power law, must miss that. The case μ = σ is shown for comparison."""
    series = []
    for order in (1, 2, 3):
        slopes = _slopes(gaussians.lost(order))
        yield judge.at_least(f"order {order}: least slope", slopes.min(), 1)
        yield _keeps_steepening(f"order {order}", slopes)
        change = gaussians.lost(order).subs(MU, SIGMA).diff(SIGMA)
        yield judge.aside(judge.identity(f"order {order}: derivative in σ with μ = σ", change, sympy.S.Zero))
        series.append(Series(f"order {order}", _WIDTHS[1:], slopes))
    yield judge.control(
        _keeps_steepening("1/(1 + x²/σ²)", _slopes(1 - 2 * sympy.atan(MU / SIGMA) / sympy.pi))
    )
    yield Panel("The slope grows without bound", "σ", "slope of log share on log σ", series)
