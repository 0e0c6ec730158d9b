"""A general smooth manifold near one of its points, and Laplace's method on it."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import TypeAlias

import sympy
from sympy.polys.rings import PolyElement

from beltrami.convergence.theory.expansion.jet import Jet

Powers: TypeAlias = tuple[int, ...]  # the exponent of each coordinate in a monomial
AXES = "xyz"
NORMALIZATION = sympy.Symbol("nu")


class Patch:
    """The graph of heights h(u) over a tangent plane, with a function f and a density p on it.

    Every smooth manifold is such a graph near each of its points. The Taylor coefficients of h, f and p are
    symbols, up to the ``order`` of f. At the point itself f is 0 and p is 1, which loses nothing: a Laplacian
    ignores a constant, and the density's level is a factor.
    """

    def __init__(self, dim: int, codim: int, order: int) -> None:
        self.dim = dim
        self.order = order
        letters = ["h"] if codim == 1 else [f"h{normal + 1}" for normal in range(codim)]
        degrees = {"f": range(1, order + 1), "p": range(1, order)} | dict.fromkeys(
            letters, range(2, order + 1)
        )
        names = [_name(letter, k) for letter in degrees for n in degrees[letter] for k in self.powers(n)]
        variables = [f"{letter}{axis}" for letter in "vu" for axis in range(dim)]
        self.ring, self._root, *rest = sympy.ring(["s", *variables, NORMALIZATION.name, *names], sympy.QQ)
        self._v = rest[:dim]
        self.u = rest[dim : 2 * dim]
        self._symbols = dict(zip(names, rest[2 * dim + 1 :], strict=True))
        self._degrees = degrees
        self._letters = letters
        self.f = self._taylor("f", self.u)
        self.p = self._taylor("p", self.u) + 1
        self.heights = [self._taylor(letter, self.u) for letter in letters]
        self._moment = functools.cache(self._moment_afresh)

    def powers(self, degree: int) -> list[Powers]:
        """List the monomials of one degree."""
        return [k for k in itertools.product(range(degree, -1, -1), repeat=self.dim) if sum(k) == degree]

    def monomial(self, powers: Powers, at: Sequence[PolyElement] = ()) -> PolyElement:
        """Give u^k / k!, whose coefficient in a Taylor series is a derivative."""
        factors = (x**n / math.factorial(n) for x, n in zip(at or self.u, powers, strict=True) if n)
        return math.prod(factors, start=self.ring.one)

    def by_monomial(self, polynomial: PolyElement) -> dict[Powers, PolyElement]:
        """Give the coefficient of each u^k in a polynomial."""
        place = slice(1 + self.dim, 1 + 2 * self.dim)
        terms: dict[Powers, dict[Powers, sympy.Rational]] = {}
        for powers, coefficient in polynomial.items():
            terms.setdefault(powers[place], {})[(0,) * place.stop + powers[place.stop :]] = coefficient
        return {powers: self.ring(own) for powers, own in terms.items()}

    def term(self, k: int, g: Jet) -> Jet:
        """Give A_k g near the point, where the heat kernel smooths g to (4πt)^(d/2) Σ t^k A_k g."""
        known = len(g) - 2 * k
        total = Jet(self.ring, [self.ring.zero] * known)
        for powers in itertools.chain.from_iterable(map(self.powers, range(2 * k + 1))):
            derivative = g
            for variable, times in zip(self.u, powers, strict=True):
                for _ in range(times):
                    derivative = derivative.diff(variable)
            total += derivative.through(known - 1) * self._moment(k, powers, known)
        return total

    def at_point(self, k: int, g: Jet) -> Jet:
        """Give A_k g at the point alone."""
        return self.term(k, g.through(2 * k))

    def expression(self, g: Jet) -> sympy.Expr:
        """Give the value at the point."""
        return g.parts[0].as_expr()

    def _taylor(self, letter: str, at: Sequence[PolyElement]) -> Jet:
        parts = [self.ring.zero] * self._degrees[letter].start
        for degree in self._degrees[letter]:
            parts.append(
                sum(self._symbols[_name(letter, k)] * self.monomial(k, at) for k in self.powers(degree))
            )
        return Jet(self.ring, parts)

    @functools.cached_property
    def _bending(self) -> Jet:
        """What the heights add to the flat integrand, as a series in u and s = √t together.

        From u to u + s v, the kernel is exp(-v²/4) exp(-rise²/4), where s times the rise is the change of height.
        The area element is √det(I + ∇h ∇hᵀ), which ½ tr log turns into an exponential too.
        """
        there = [u + self._root * v for u, v in zip(self.u, self._v, strict=True)]
        exponent = Jet(self.ring, [self.ring.zero] * self.order)
        slopes = []
        for letter, here in zip(self._letters, self.heights, strict=True):
            height = self._taylor(letter, there)
            rise = Jet(self.ring, [part.exquo(self._root) for part in (height - here).parts[1:]])
            exponent -= _product(rise, rise) / 4
            slopes.append([height.diff(u) for u in self.u])
        gram = [[_dot(a, b) for b in slopes] for a in slopes]
        power = gram
        for n in range(1, (self.order + 1) // 2):
            if n > 1:
                power = [[_dot(row, column) for column in gram] for row in power]
            for normal, row in enumerate(power):
                exponent -= row[normal] * sympy.Rational((-1) ** n, 2 * n)
        return exponent.exp()

    def _moment_afresh(self, k: int, powers: Powers, known: int) -> Jet:
        """Give the factor on one derivative in A_k: the term t^k of the Gaussian mean of bending · (s v)^α / α!."""
        roots = 2 * k - sum(powers)
        parts = []
        for part in self._bending.parts[roots : roots + known]:
            total: dict[Powers, sympy.Rational] = {}
            for (s, *others), coefficient in part.items():
                if s == roots and (mean := gaussian_mean(tuple(map(sum, zip(others, powers, strict=False))))):
                    rest = (0,) * (1 + self.dim) + tuple(others[self.dim :])
                    total[rest] = total.get(rest, 0) + coefficient * mean
            parts.append(self.ring(total) / math.prod(map(math.factorial, powers)))
        return Jet(self.ring, parts)


@functools.cache
def gaussian_mean(powers: Powers) -> int:
    """Give the mean of v^k under the density exp(-v²/4), scaled to a total of 1."""
    if any(n % 2 for n in powers):
        return 0
    return math.prod(math.factorial(n) // math.factorial(n // 2) for n in powers)


def derivative(letter: str, *axes: int) -> sympy.Symbol:
    """Give the symbol of a derivative at the point, such as f_xy for ("f", 0, 1)."""
    return sympy.Symbol(f"{letter}_{''.join(AXES[axis] for axis in sorted(axes))}")


def _name(letter: str, powers: Powers) -> str:
    return str(derivative(letter, *(axis for axis, times in enumerate(powers) for _ in range(times))))


def _product(a: Jet, b: Jet) -> Jet:
    """Multiply two series that start with 0, to no more terms than they have."""
    return a.through(len(a) - 2) * b.through(len(b) - 2)


def _dot(first: Sequence[Jet], second: Sequence[Jet]) -> Jet:
    head, *rest = map(_product, first, second)
    return sum(rest, head)
