"""Eigenfunctions on the manifolds that the orthogonal group O(n) acts on, from its irreducible representations.

Each representation has a highest weight λ, which is a descending list of integers. Its polynomials share one
eigenvalue, and rotating any one of them gives all the others.
"""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import sympy

Weight = tuple[int, ...]


def casimir(weight: Weight, n: int) -> int:
    """The eigenvalue Σ λ_i (λ_i + n - 2i) of -Δ on O(n), where a turn by θ has length θ."""
    return sum(part * (part + n - 2 * i) for i, part in enumerate(weight, start=1))


def ascending(level: Callable[[int], Iterable[tuple[float, Weight]]]) -> Iterator[tuple[float, Weight]]:
    """Merge the eigenvalues and labels of levels 0, 1, 2, ..., whose least eigenvalues must ascend."""
    waiting: list[tuple[float, Weight]] = []
    for k in itertools.count():
        pairs = sorted(level(k))
        while waiting and waiting[0] < pairs[0]:
            yield waiting.pop(0)
        waiting = list(heapq.merge(waiting, pairs))


def isotropic(n: int) -> sympy.Matrix:
    """The rows e1 + i e2, e3 + i e4, ..., and then the last axis if n is odd. Minors in them have highest weights."""
    axes = sympy.eye(n + 1, n)
    return axes[0:n:2, :] + sympy.I * axes[1 : n + 1 : 2, :]


def generators(n: int) -> list[sympy.Matrix]:
    """The infinitesimal turns in the planes of neighbouring axes, which generate all rotations."""
    axes = sympy.eye(n)
    return [axes[:, k] * axes[k + 1, :] - axes[:, k + 1] * axes[k, :] for k in range(n - 1)]


def mirrors(n: int) -> list[sympy.Matrix]:
    """The reflections of one axis each."""
    axes = sympy.eye(n)
    return [axes - 2 * axes[:, k] * axes[k, :] for k in range(n)]


def orthogonal_basis(
    member: sympy.Expr,
    matrix: sympy.Matrix,
    velocities: Sequence[sympy.Matrix],
    images: Sequence[sympy.Matrix],
) -> Iterator[sympy.Expr]:
    """An orthogonal basis of the irreducible space of polynomials that holds the real part of ``member``.

    By Schur's lemma, all invariant inner products on that space are proportional. So Fischer's, in which the
    monomials x^k are orthogonal with squared norms k!, stands in for the integral over the manifold.

    Args:
        matrix: The variables. It may be symmetric.
        velocities: How the group's generators move that matrix.
        images: What its reflections make of it.
    """
    counts = Counter(matrix)
    ring, *variables = sympy.ring(list(counts), sympy.QQ)

    def by_variable(other: sympy.Matrix) -> list[tuple[Any, Any]]:
        return list(zip(variables, map(ring, dict(zip(matrix, other, strict=True)).values()), strict=True))

    def fischer(first: Any, second: Any) -> Any:
        """A variable that stands in two entries of the matrix is 1/√2 times an orthonormal coordinate."""
        return sum(
            first[k] * second[k] * math.prod(map(math.factorial, k)) / math.prod(map(pow, counts.values(), k))
            for k in first.keys() & second.keys()
        )

    first = ring({k: c.x for k, c in ring.clone(domain=sympy.QQ_I)(member).items()})
    for image in images:  # a part that is even or odd in every reflection has few terms, and so has the basis
        first = first + first.compose(by_variable(image)) or first
    fields = [by_variable(velocity) for velocity in velocities]
    basis: list[tuple[Any, Any]] = []
    candidates = [first]
    for candidate in candidates:  # the list grows
        for earlier, squared_norm in basis:
            if overlap := fischer(candidate, earlier):
                candidate -= earlier * (overlap / squared_norm)
        if candidate:
            found = candidate / max(candidate.values(), key=abs)
            basis.append((found, fischer(found, found)))
            yield found.as_expr()
            candidates += [sum(speed * found.diff(x) for x, speed in field if speed) for field in fields]
