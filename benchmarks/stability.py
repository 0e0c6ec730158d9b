"""The rightmost eigenvalue and the error of the default local fit's matrix: python benchmarks/stability.py [SEED]"""

import itertools
import sys

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigs, splu
from timing import error

import beltrami as bt

SHAPES = (bt.Sphere(), bt.Torus(), bt.Ellipsoid())
DENSITIES = (None, "exp(x/2 + z/2)")
SIZES = (2000, 2000, 4000, 4000, 8000, 16_000)
DEGREES = (2, 3, 4)


def growth(matrix):
    """Give the real part of the least stable eigenvalue, over the spectral radius.

    The Cayley transform (s - A)⁻¹(s + A) takes the right half-plane outside the unit circle, and Arnoldi's iteration
    finds the eigenvalues of greatest modulus first.
    """
    start = np.random.default_rng(0).standard_normal(matrix.shape[0])
    radius = abs(eigs(matrix, 1, v0=start, tol=1e-3)[0][0])
    shift = radius / 30
    solve = splu((shift * sparse.eye_array(len(start)) - matrix).tocsc()).solve
    cayley = LinearOperator(matrix.shape, lambda x: 2 * shift * solve(x) - x, dtype=float)
    images = eigs(cayley, 1, v0=start, ncv=40, tol=1e-9)[0]
    return (shift * (images - 1) / (images + 1)).real.max() / radius


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 0
    growths = []
    for seed, (shape, density, size, degree) in enumerate(
        itertools.product(SHAPES, DENSITIES, SIZES, DEGREES), first
    ):
        sample = shape.sample(size, density, rng=seed)
        f = shape.function("x*y + z**3")
        matrix = bt.LocalPolynomial(degree).fit(sample.points).operator()
        growths.append(growth(matrix))
        missed = error(matrix @ f(sample), f.laplacian(sample))
        print(
            f"{shape!s:.9} {bool(density)} {size} {degree}: growth {growths[-1]:.1e} error {missed:.4e}",
            flush=True,
        )
    print(
        f"{np.sum(np.array(growths) > 1e-6)} of {len(growths)} are unstable; the greatest growth is {max(growths):.1e}"
    )
