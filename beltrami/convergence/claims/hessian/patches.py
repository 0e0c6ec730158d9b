"""The quantities in Kim et al.'s proof, on ε-balls in exact normal coordinates."""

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
    gamma: float
    designs: list[Array]  # X
    rises: list[Array]  # f - f(0)
    gradient: Array
    hessian: Array
    fitted: Array  # B, from the estimator under test

    @classmethod
    def measure(
        cls, f: Function, gamma: float, u: int, epsilon: float, rng: np.random.Generator
    ) -> "Patches":
        manifold = f.manifold
        rows = np.arange(_CENTRES)
        sample = manifold.sample(u, rng=rng)
        values = f(sample)
        centres = sample[rows]
        found = (
            quadratic_fit(radius=epsilon, dim=2, coordinates=manifold.log)
            .fit(sample)
            .derivatives(values, rows)
        )
        frames = manifold.frames(centres)
        designs = []
        rises = []
        for i, near in enumerate(KDTree(sample.points).query_ball_point(centres.points, epsilon)):
            x = manifold.log(centres[i], sample[near]) @ frames[i].T
            inside = (np.linalg.norm(x, axis=1) <= epsilon) & (np.array(near) != i)
            designs.append(design(x[inside]))
            rises.append(values[near][inside] - values[i])

        def in_frames(gradient: Array, hessian: Array) -> tuple[Array, Array]:
            return np.einsum("nai,ni->na", frames, gradient), frames @ hessian @ frames.mT

        exact = in_frames(f.gradient(centres), f.hessian(centres))
        return cls(
            u,
            epsilon,
            gamma,
            designs,
            rises,
            *exact,
            taylor_coefficients(*in_frames(found.gradient, found.hessian)),
        )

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

    @property
    def residual_bound(self) -> Array:
        return self.k * self.gamma**2 * self.epsilon**6 / 36

    @cached_property
    def residual(self) -> Array:
        """‖K(XA - f)‖²."""
        return np.array(
            [np.sum((X @ A - f) ** 2) for X, A, f in zip(self.designs, self.exact, self.rises, strict=True)]
        )


def all_patches(run: Run) -> dict[str, list[Patches]]:
    """For each manifold, from the widest radius to the narrowest. Balls hold some 80 points."""
    return {
        name: [
            Patches.measure(
                manifold.function(formula), gamma, size, epsilon, run.rng(f"patches {name} {size}")
            )
            for epsilon, on_sphere in _SIZES.items()
            for size in [round(on_sphere * manifold.volume / Sphere().volume)]
        ]
        for name, (manifold, formula, gamma) in CASES.items()
    }
