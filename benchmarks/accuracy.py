"""The order of the local fits, and their error beside Compadre's: python benchmarks/accuracy.py"""

import numpy as np
import peers
from timing import error

import beltrami as bt

SHAPES = {"sphere": bt.Sphere(), "torus": bt.Torus(2, 1), "ellipsoid": bt.Ellipsoid()}
FUNCTIONS = ("x*y + z**3", "z*sin(x) + y", "exp(x/2)*cos(y + z)")


def order(shape, degree):
    """At a fixed number of neighbours the radius goes as N^(-1/2)."""
    f = shape.function(FUNCTIONS[1])
    fit = bt.LocalPolynomial(degree, neighbors=(degree + 1) * (degree + 2) + 4, dim=2)
    return (
        -2
        * bt.study(fit, f, "hessian", [4000, 8000, 16000, 32000], replicates=2, scored=4000, rng=0).rate.slope
    )


def ratio_to_compadre(shape, degree):
    ratios = []
    for seed in range(3):
        sample = shape.sample(8000, rng=seed)
        functions = [shape.function(formula) for formula in FUNCTIONS]
        values = np.column_stack([f(sample) for f in functions])
        ours = bt.LocalPolynomial(degree).fit(sample).laplacian(values)
        theirs = peers.compadre(sample.points, values, degree)
        for f, first, second in zip(functions, ours.T, theirs.T, strict=True):
            ratios.append(error(first, f.laplacian(sample)) / error(second, f.laplacian(sample)))
    return f"{np.mean(ratios):.2f} (worst {max(ratios):.2f})"


if __name__ == "__main__":
    for name, shape in SHAPES.items():
        print(name, "order of the Hessian:", {p: round(order(shape, p), 2) for p in range(2, 7)})
        print(name, "error over Compadre's:", {p: ratio_to_compadre(shape, p) for p in (2, 4, 6)}, flush=True)
