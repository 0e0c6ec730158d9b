"""The default local fit on awkward clouds whose normals and curvature are known: python benchmarks/awkward.py

A cloud passes if at most 1% of its points are over 20° off away from creases, and if at most 5% of any part of 50
points or more have no answer. A cloud that comes as a mesh is fitted with its faces.
"""

import warnings

import numpy as np
from scan_sets.awkward import CLOUDS

import beltrami as bt


def measure(cloud):
    """Give the share that is off, the worst part's share of NaN, and the median error of the unsigned mean
    curvature."""
    found = bt.LocalPolynomial().fit(cloud.points, faces=cloud.faces).curvature()
    if found.normals.ndim != 2:
        return 1.0, 0.0, np.nan
    is_off = np.abs(np.vecdot(found.normals, cloud.normals)) < np.cos(np.radians(20))
    _, parts, sizes = np.unique(cloud.part, return_inverse=True, return_counts=True)
    missing = (np.bincount(parts, found.flagged) / sizes)[sizes >= 50].max(initial=0)
    misses = np.abs(np.abs(found.mean) - np.abs(cloud.mean))[cloud.smooth]
    return (
        np.mean(is_off & cloud.smooth),
        missing,
        np.nanmedian(misses) / np.abs(cloud.mean[cloud.smooth]).mean(),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", bt.ReliabilityWarning)
    passes = 0
    for name, make in CLOUDS.items():
        off, missing, curvature = measure(make())
        has_passed = off <= 0.01 and missing <= 0.05
        passes += has_passed
        verdict = "passes" if has_passed else "FAILS"
        print(
            f"{name:<32} off {off:7.2%}  NaN {missing:7.2%}  curvature {curvature:6.1%}  {verdict}",
            flush=True,
        )
    print(f"{passes} of {len(CLOUDS)} pass")
