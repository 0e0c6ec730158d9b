"""The certified solver beside CVXPY with Clarabel: python benchmarks/lipschitz.py [qdldl] [auto]"""

import resource
import sys
import time

import numpy as np
import peers
from timing import describe_machine, in_new_process, race

import beltrami as bt

EPSILON = 0.02


def polar_angles(size, labels):
    points = bt.Sphere().sample(size, rng=0).points
    return points, np.where(np.arange(size) < labels, np.arccos(points[:, 2]), np.nan)


def beside_clarabel(size, labels):
    points, y = polar_angles(size, labels)
    graph = bt.Graph.from_points(points, neighbors=12)
    [(ours, found)] = race(lambda: bt.least_lipschitz(graph, y, EPSILON), rounds=5)
    print(f"{size:,} points, {labels:,} labels: {ours:.2f} s, {found}")
    for method in sys.argv[1:] or ["qdldl"]:
        [(theirs, constant)] = race(lambda m=method: peers.clarabel_lipschitz(graph, y, EPSILON, m), rounds=1)
        difference = abs(constant / found.lipschitz - 1)
        print(
            f"  Clarabel with {method}: {theirs:.1f} s, ratio {theirs / ours:.1f}; L differs by {difference:.0e}"
        )


def large():
    (points, y), start = polar_angles(200_000, 20), time.perf_counter()
    model = bt.LipschitzRegressor(EPSILON).fit(points, y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{model.graph_}, 20 labels: {time.perf_counter() - start:.0f} s, {peak:.0f} MB, {model.result_}"


if __name__ == "__main__":
    describe_machine()
    print(in_new_process(large))
    beside_clarabel(20_000, 20_000)
    beside_clarabel(20_000, 20)
