"""The cost of `LipschitzRegressor` as points grow, and the error of its default ε as labels do.

OMP_NUM_THREADS=1 python benchmarks/many_labels.py [cost] [error]
"""

import itertools
import resource
import statistics
import sys
import time

import numpy as np
from scipy.spatial import KDTree
from timing import in_new_process, measured_by, table

import beltrami as bt

SIZES = (50_000, 500_000)  # of which 1% have labels
FITS = {"exact labels": (0, None), "noise of 0.1": (0.1, None), "exact labels, ε = 0.02": (0, 0.02)}
SHAPES = (bt.Sphere(), bt.Torus(), bt.Hemisphere())
FUNCTIONS = (
    lambda x, y, z: x * y + z,
    lambda x, y, z: np.cos(4 * y) + x,
    lambda x, y, z: np.abs(x - y),
    lambda x, y, z: np.sign(x + y / 2),
)
COUNTS = (10, 100, 1000)  # of labels, among 4,000 points


def fit_cost(size, noise, epsilon):
    """The median CPU time of the whole fit, over up to five runs that start within 30 s, and the peak in GB."""
    points = bt.Sphere().sample(size, rng=0).points
    labels = FUNCTIONS[0](*points.T) + noise * np.random.default_rng(1).standard_normal(size)
    labels[size // 100 :] = np.nan
    first = np.where(np.arange(2000) < 200, labels[:2000], np.nan)
    bt.LipschitzRegressor(epsilon).fit(points[:2000], first)  # compiles
    times = []
    while len(times) < 5 and sum(times) < 30:
        start = time.process_time()
        status = bt.LipschitzRegressor(epsilon).fit(points, labels).status_
        times.append(time.process_time() - start)
        assert status == "converged"
    return statistics.median(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def cost():
    rows = []
    for name, fit in FITS.items():
        (small, _), (large, peak) = (in_new_process(fit_cost, size, *fit) for size in SIZES)
        rows.append([name, f"{small:.2f}", f"{large:.1f}", f"{large / small:.0f}", f"{peak:.2f}"])
    return table(
        ["1% labelled", *(f"CPU seconds, {size:,} points" for size in SIZES), "Ratio", "Peak GB"], rows
    )


def errors(seed, shape, function, noise, count):
    """At the unlabelled points, in deviations of the function: of the default, a fixed ε and the nearest label."""
    rng = np.random.default_rng(seed)
    points = shape.sample(4000, rng=rng).points
    truth = function(*(points / np.abs(points).max()).T)
    truth /= truth.std()
    labels = truth + noise * rng.standard_normal(len(truth))
    labels[count:] = np.nan
    fits = [
        bt.LipschitzRegressor(epsilon).fit(points, labels) for epsilon in (None, 0.05 * np.nanvar(labels))
    ]
    copied = labels[KDTree(points[:count]).query(points)[1]]
    return [
        np.sqrt(np.mean((values - truth)[count:] ** 2)) for values in (*(f.values_ for f in fits), copied)
    ]


def error():
    rows, seeds = [], itertools.count()
    for noise, count in itertools.product((0, 0.1, 0.5), COUNTS):
        found = np.array(
            [errors(next(seeds), *case, noise, count) for case in itertools.product(SHAPES, FUNCTIONS)]
        )
        means, worst = np.exp(np.log(found).mean(axis=0)), np.max(found[:, 0] / found[:, 2])
        rows.append([f"{noise}", f"{count:,}", *(f"{mean:.3f}" for mean in means), f"{worst:.2f}"])
    headings = [
        "Noise",
        "Labels",
        "Default",
        "ε = 5% of the variance",
        "Nearest label",
        "Worst default / nearest",
    ]
    return table(headings, rows)


if __name__ == "__main__":
    print(measured_by("many_labels.py", ("numpy", "scipy", "numba")))
    for name in sys.argv[1:] or ("cost", "error"):
        print(f"\n{ {'cost': cost, 'error': error}[name]() }", flush=True)
