"""The audit and the automatic settings against the truth: python benchmarks/automatic.py

They were tuned on the sphere, S³, the circle, the hemisphere and Torus(2, 1), with other densities, functions
and levels of noise than these.
"""

import dataclasses
import itertools
import math
import warnings

import numpy as np
from timing import error

import beltrami as bt

CASES = (
    (bt.Ellipsoid(), "exp(x/2)*y + z", "3 + y"),
    (bt.FlatTorus(), "x1*x3 + x2", "exp(x4/2)"),
    (bt.Torus(3, 1.5), "sin(x/2)*z + y", "6 + y"),
    (bt.Embedded(bt.Sphere(radius=2), 10), "x1*x2 + sin(x3)", None),
    (bt.SwissRoll(), "sin(x/6) + y*z/100", None),
    (bt.Product(bt.Circle(), bt.Sphere()), "x1*x3 + x5", "3 + x4"),
)
NOISES = ((0, 0), (0.02, 0), (0.2, 0), (0, 0.004))  # on the points, in spacings; on the values, in deviations
ESTIMATORS = (bt.LocalPolynomial(), bt.LocalPolynomial(4), bt.DiffusionLaplacian(tolerance=0.01))


def rivals(fitted):
    if isinstance(fitted, bt.DiffusionLaplacian):
        return [dataclasses.replace(fitted, t=fitted.t_ * 2 ** (step / 2)) for step in range(-5, 6)]
    counts = [round(fitted.neighbors_ * 2 ** (step / 2)) for step in range(-3, 5)]
    least = 3 + math.comb(fitted.dim_ + fitted.degree, fitted.degree)
    return [
        dataclasses.replace(fitted, neighbors=count, intercept=intercept, dim=fitted.dim_)
        for count, intercept in itertools.product(counts, (False, True))
        if least < count < len(fitted.points_)
    ]


def measure(shape, formula, density, noise, value_noise, seed):
    rng, f, size = np.random.default_rng(seed), shape.function(formula), 5000
    sample = shape.sample(size, density, rng, noise=noise * (shape.volume / size) ** (1 / shape.dim))
    values, rows = f.observe(sample, value_noise * f(sample).std(), rng), np.arange(400)
    given, truth = values if value_noise else None, f.laplacian(sample)
    for estimator in ESTIMATORS:
        fitted = dataclasses.replace(estimator).fit(sample, values=given)
        answer = fitted.laplacian(values)
        best = np.nanmin([error(r.fit(sample).laplacian(values, rows), truth[rows]) for r in rivals(fitted)])
        estimated = bt.audit(sample, estimator, given).estimated_error
        yield estimator, error(answer[rows], truth[rows]) / best, estimated / error(answer, truth)


if __name__ == "__main__":
    warnings.simplefilter("ignore", bt.ReliabilityWarning)
    results = []
    for seed, (case, noises) in enumerate(itertools.product(CASES, NOISES)):
        for estimator, over_best, over_truth in measure(*case, *noises, seed):
            print(f"{case[0]!s:.16} {noises} {estimator!s:.26}: {over_best:.2f} {over_truth:.2f}", flush=True)
            results.append((over_best, over_truth))
    over_best, over_truth = np.transpose(results)
    print(
        f"{len(results)} cases. Automatic settings within a factor 2 of the best: {np.mean(over_best <= 2):.0%}"
    )
    print(f"  median {np.median(over_best):.2f}, worst {over_best.max():.2f}")
    print(f"Audit within a factor 3: {np.mean(np.abs(np.log(over_truth)) <= np.log(3)):.0%}")
    print(
        f"  no estimate: {np.isnan(over_truth).sum()}, from {np.nanmin(over_truth):.2f} to {np.nanmax(over_truth):.2f}"
    )
