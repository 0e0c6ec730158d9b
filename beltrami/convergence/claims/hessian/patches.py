"""The quantities in Kim et al.'s proof, on ε-balls in exact normal coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Run
from beltrami.convergence.claims.hessian import quadratic_fit
from beltrami.manifolds.function import Function
from beltrami.manifolds.shapes.flat_torus import FlatTorus
from beltrami.manifolds.shapes.sphere import Sphere

_CENTRES = 300
_SIZES = {0.4: 2_000, 0.2: 8_000, 0.1: 32_000, 0.05: 128_000}  # by radius

# γ bounds the third derivative along unit-speed geodesics, on which each term is a sum of waves: a wave of
# amplitude a and frequency ω adds at most aω³.
CASES = {
    "S²": (Sphere(), "x*y + z", 2**3 / 2 + 1),
    "flat torus": (FlatTorus(), "x1*x4 + x2", 2**1.5 + 1),
}


def design(x: Array) -> Array:
    """The paper's X(x), for m = 2."""
    return np.column_stack([x[:, 0], x[:, 1], x[:, 0] ** 2, x[:, 0] * x[:, 1], x[:, 1] ** 2])


def taylor_coefficients(gradient: Array, hessian: Array, off_diagonal: float = 1) -> Array:
    """Of the Taylor polynomial, in the order of ``design``. Eq. 3 as printed has ``off_diagonal`` = 1/2."""
    return np.column_stack(
        [gradient, hessian[:, 0, 0] / 2, off_diagonal * hessian[:, 0, 1], hessian[:, 1, 1] / 2]
    )


@dataclass(frozen=True, eq=False)
class Patches:
    """Neighbourhoods of radius ε in one sample of u points. Arrays and lists have one entry a centre."""

    u: int
    epsilon: float
    designs: list[Array]  # X
    rises: list[Array]  # f - f(0)
    gradient: Array
    hessian: Array
    fitted: Array  # B, from the estimator under test

    @classmethod
    def measure(
        cls, functions: Sequence[Function], u: int, epsilon: float, rng: np.random.Generator
    ) -> list["Patches"]:
        """Measure each function on the same neighbourhoods."""
        manifold = functions[0].manifold
        rows = np.arange(_CENTRES)
        sample = manifold.sample(u, rng=rng)
        centres = sample[rows]
        fit = quadratic_fit(radius=epsilon, dim=2, coordinates=manifold.log).fit(sample)
        frames = manifold.frames(centres)
        designs = []
        neighbors = []
        for i, near in enumerate(KDTree(sample.points).query_ball_point(centres.points, epsilon)):
            x = manifold.log(centres[i], sample[near]) @ frames[i].T
            inside = (np.linalg.norm(x, axis=1) <= epsilon) & (np.array(near) != i)
            designs.append(design(x[inside]))
            neighbors.append(np.array(near)[inside])

        def in_frames(gradient: Array, hessian: Array) -> tuple[Array, Array]:
            return np.einsum("nai,ni->na", frames, gradient), frames @ hessian @ frames.mT

        values = np.column_stack([f(sample) for f in functions])
        found = fit.derivatives(values, rows)
        return [
            cls(
                u,
                epsilon,
                designs,
                [values[near, j] - values[i, j] for i, near in enumerate(neighbors)],
                *in_frames(f.gradient(centres), f.hessian(centres)),
                taylor_coefficients(*in_frames(found.gradient[:, j], found.hessian[:, j])),
            )
            for j, f in enumerate(functions)
        ]

    @cached_property
    def exact(self) -> Array:
        """A."""
        return taylor_coefficients(self.gradient, self.hessian)

    @cached_property
    def k(self) -> Array:
        return np.array([len(rises) for rises in self.rises], float)

    @cached_property
    def gram(self) -> Array:
        """XᵀKX."""
        return np.array([X.T @ X for X in self.designs])

    @cached_property
    def least_eigenvalue(self) -> Array:
        """Of the Gram matrix of the neighbourhood scaled to unit radius, over uε^m."""
        scale = self.epsilon ** -np.array([1.0, 1, 2, 2, 2])
        return np.asarray(
            np.linalg.eigvalsh(self.gram * np.outer(scale, scale))[:, 0] / (self.u * self.epsilon**2)
        )

    def residual_bound(self, gamma: float) -> Array:
        return self.k * gamma**2 * self.epsilon**6 / 36

    @cached_property
    def remainders(self) -> list[Array]:
        """K(XA - f)."""
        return [X @ A - f for X, A, f in zip(self.designs, self.exact, self.rises, strict=True)]

    @property
    def residual(self) -> Array:
        """‖K(XA - f)‖²."""
        return np.array([remainder @ remainder for remainder in self.remainders])


def ladder_of(run: Run, name: str, functions: Sequence[Function]) -> list[list[Patches]]:
    """Measure functions on one of the ``CASES``, from the widest radius to the narrowest. Balls hold some 80 points."""
    return [
        Patches.measure(functions, size, epsilon, run.rng(f"patches {name} {size}"))
        for epsilon, on_sphere in _SIZES.items()
        for size in [round(on_sphere * functions[0].manifold.volume / Sphere().volume)]
    ]


def all_patches(run: Run) -> dict[str, list[Patches]]:
    """Measure each case's own function."""
    return {
        name: [only for (only,) in ladder_of(run, name, [manifold.function(formula)])]
        for name, (manifold, formula, _) in CASES.items()
    }
