"""Taylor series that know how many of their terms are right."""

from dataclasses import dataclass
from typing import Any

import sympy
from sympy.polys.rings import PolyElement, PolyRing


@dataclass(frozen=True, eq=False)
class Jet:
    """The terms of a Taylor series with exact coefficients: ``parts[n]`` is homogeneous of degree n.

    Every operation keeps only the terms that its operands determine. So a coefficient that can be read is right,
    and asking for one that the data do not determine raises ``IndexError``.
    """

    ring: PolyRing
    parts: list[PolyElement]

    def __len__(self) -> int:
        return len(self.parts)

    @property
    def valuation(self) -> int:
        """The degree of the first term that may differ from zero."""
        return next((degree for degree, part in enumerate(self.parts) if part), len(self))

    def through(self, degree: int) -> "Jet":
        """Forget the terms above a degree."""
        return Jet(self.ring, self.parts[: degree + 1])

    def diff(self, variable: PolyElement) -> "Jet":
        return Jet(self.ring, [part.diff(variable) for part in self.parts[1:]])

    def __add__(self, other: Any) -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.ring, [part + self.ring(other) for part in self.parts[:1]] + self.parts[1:])
        return Jet(self.ring, [a + b for a, b in zip(self.parts, other.parts, strict=False)])

    def __mul__(self, other: Any) -> "Jet":
        if not isinstance(other, Jet):
            factor = self.ring(other)
            return Jet(self.ring, [part * factor for part in self.parts])
        parts = [self.ring.zero] * min(len(self) + other.valuation, len(other) + self.valuation)
        for first, a in enumerate(self.parts[: len(parts)]):
            for degree, b in enumerate(other.parts[: len(parts) - first], start=first):
                parts[degree] = parts[degree] + a * b
        return Jet(self.ring, parts)

    __radd__ = __add__
    __rmul__ = __mul__

    def __sub__(self, other: Any) -> "Jet":
        return self.__add__(other * -1)

    def __truediv__(self, other: Any) -> "Jet":
        return self.__mul__(other ** sympy.Integer(-1))

    def __pow__(self, exponent: Any) -> "Jet":
        """Raise a series that starts with 1 to any power, by J. C. P. Miller's recurrence."""
        if self.parts[0] != 1:
            raise ValueError("only a series that starts with 1 has every power")
        return self._solved(lambda k, n: self.ring((exponent + 1) * k - n))

    def exp(self) -> "Jet":
        """Give the exponential of a series that starts with 0."""
        return self._solved(lambda k, n: k)

    def _solved(self, weight: Any) -> "Jet":
        """Give the series y that starts with 1, for which n yₙ = Σₖ weight(k, n) partsₖ yₙ₋ₖ."""
        y = [self.ring.one]
        for n in range(1, len(self)):
            y.append(sum(self.parts[k] * weight(k, n) * y[n - k] for k in range(1, n + 1)) / n)
        return Jet(self.ring, y)
