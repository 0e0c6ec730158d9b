"""The default graph and kernels against their own limits, as the cloud grows: python benchmarks/densities.py [SIZE ...]

Each entry is the relative L2 error of the Laplacian of xy + z on the upper and on the lower half of a sphere, over the
points that have an answer. The share of the lower half that is NaN follows, if there is any.
"""

import sys
import warnings

import numpy as np
from timing import error

import beltrami as bt

F = bt.Sphere().function("x*y + z")
KINDS = (bt.GraphLaplacian, bt.DiffusionLaplacian, bt.PointCloudLaplacian, bt.Richardson)
DENSITIES = (None, "exp(z)", "exp(3*z)", "exp(5*z)")
SIZES = (1000, 3000, 10_000, 30_000, 100_000, 300_000)


def entry(kind, density, size):
    sample = F.manifold.sample(size, density, rng=0)
    fitted = kind().fit(sample)
    try:
        answer = fitted.laplacian(F(sample))
    except bt.InputError:
        return "refused"
    truth = F.apply_laplacian(fitted.limit, density)(sample)
    lower, answered = sample.points[:, 2] < 0, np.isfinite(answer)
    halves = (~lower & answered, lower & answered)
    text = " / ".join(f"{error(answer[half], truth[half]):.2f}" if half.any() else "-" for half in halves)
    return text if answered[lower].all() else f"{text}, {1 - answered[lower].mean():.1%} NaN"


if __name__ == "__main__":
    warnings.simplefilter("ignore", bt.ReliabilityWarning)
    sizes = [int(size) for size in sys.argv[1:]] or SIZES
    print("| Estimator | Density |", " | ".join(f"{size:,}" for size in sizes), "|")
    print("|---" * (2 + len(sizes)) + "|")
    for kind in KINDS:
        for density in DENSITIES:
            entries = " | ".join(entry(kind, density, size) for size in sizes)
            print(f"| `{kind.__name__}()` | {density or 'even'} | {entries} |", flush=True)
