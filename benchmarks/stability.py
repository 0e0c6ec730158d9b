"""The stability of local fits, and of the search that decides it.

`python benchmarks/stability.py defaults [SEED]` gives the rightmost eigenvalue and the error of the default fit's
matrix. `python benchmarks/stability.py search` holds the iterative search against dense eigenvalues, on 50 clouds.
"""

import itertools
import sys

import numpy as np
from scipy import linalg
from timing import error

import beltrami as bt
from beltrami.estimators.equations.stability import NEUTRAL, euler_step, extreme_eigenvalues
from beltrami.estimators.equations.system import System

SHAPES = (bt.Sphere(), bt.Torus(), bt.Ellipsoid())
DENSITIES = (None, "exp(x/2 + z/2)")
SIZES = (2000, 2000, 4000, 4000, 8000, 16_000)
DEGREES = (2, 3, 4)
# Degrees and neighbours, from many false modes through a single one to none. The few are the hardest to find.
FITS = ((2, 15), (2, 24), (2, 28), (2, 32), (2, None), (3, 30), (3, 40), (4, 45), (4, 55), (4, None))


def defaults(first=0):
    growths = []
    for seed, (shape, density, size, degree) in enumerate(
        itertools.product(SHAPES, DENSITIES, SIZES, DEGREES), int(first)
    ):
        sample = shape.sample(size, density, rng=seed)
        f = shape.function("x*y + z**3")
        matrix = bt.LocalPolynomial(degree).fit(sample.points).operator()
        rate = bt.Case(shape).length ** -2
        growths.append(extreme_eigenvalues(System.of(matrix), rate).real.max() / rate)
        missed = error(matrix @ f(sample), f.laplacian(sample))
        print(
            f"{shape!s:.9} {bool(density)} {size} {degree}: growth {growths[-1]:.1e} error {missed:.4e}",
            flush=True,
        )
    unstable = np.sum(np.array(growths) > NEUTRAL)
    print(f"{unstable} of {len(growths)} are unstable; the greatest growth is {max(growths):.1e}")


def search():
    cases = [*map(bt.Case, SHAPES), bt.Case(bt.Sphere(), "exp(z)"), bt.Case(bt.Hemisphere(), boundary=True)]
    rows = []
    for seed, (case, (degree, neighbors)) in enumerate(itertools.product(cases, FITS)):
        sample = case.draw(4000, seed)
        matrix = bt.LocalPolynomial(degree, neighbors=neighbors).fit(sample.points).operator()
        system = System.of(matrix, fixed=sample.boundary)
        rate = case.length**-2
        found = extreme_eigenvalues(system, rate)
        dense = linalg.eigvals(
            matrix[~system.fixed][:, ~system.fixed].toarray().astype(np.float32)
        )  # thrice as fast
        gap = abs(found.real.max() - dense.real.max()) / max(rate, abs(dense.real.max()))
        steps = [euler_step(values, rate) for values in (found, dense)]
        false_modes = np.sum(dense.real > NEUTRAL * rate)
        rows.append((false_modes, gap, abs(steps[0] - steps[1]) / (steps[1] or 1)))
        print(
            f"{case!s:.30} {degree} {neighbors}: false modes, gaps in the eigenvalue and the step {np.array(rows[-1])}",
            flush=True,
        )
    false_modes, gaps, steps = np.transpose(rows)
    print(
        f"{np.sum(false_modes > 0)} of {len(rows)} are unstable, {np.sum(false_modes == 1)} of them by one mode."
    )
    print(
        f"The largest relative gaps: {gaps.max():.1e} in the rightmost eigenvalue, {steps.max():.1e} in the time step"
    )


if __name__ == "__main__":
    {"defaults": defaults, "search": search}[sys.argv[1]](*sys.argv[2:])
