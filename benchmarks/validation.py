"""How often a validation's interval and verdict are right, and what a validation costs.

    python benchmarks/validation.py coverage
    python benchmarks/validation.py cost

The true share of each setting is the mean over many further clouds, which plain NumPy scores.
"""

import sys
import time

import numpy as np
import timing
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import beltrami as bt

SEEDS = 200
REFERENCE_CLOUDS = 4000
SIZE = 1000
NEAR_MISS = 0.001  # by which the required share exceeds the true one
EASY = 0.5  # a required share that is met at the first look, where the interval rests on the fewest clouds


def pca(neighbors):
    def normals(points):
        near = points[KDTree(points).query(points, neighbors)[1]]
        near = near - near.mean(axis=1, keepdims=True)
        return np.linalg.eigh(near.mT @ near)[1][:, :, 0]

    return normals


def leaning(points):
    """PCA normals with a lean along a fixed axis, so that a cloud's share depends on its pose."""
    return pca(12)(points) + np.array([0.2, 0, 0])


def block():
    mesh = trimesh.creation.box((2, 1.5, 1))
    return bt.Polyhedron(mesh.vertices, mesh.faces, name="a block")


def true_share(estimator, case, degrees):
    rng = np.random.default_rng(12345)
    shares = []
    for _ in range(REFERENCE_CLOUDS):
        sample = case.draw(SIZE, rng)
        rotation = Rotation.random(rng=rng).as_matrix()
        normals = estimator(sample.points @ rotation)
        cosines = np.vecdot(normals, case.manifold.normals(sample) @ rotation) / np.linalg.norm(
            normals, axis=1
        )
        shares.append(np.mean(np.abs(cosines) >= np.cos(np.radians(degrees))))
    return np.mean(shares), np.std(shares)


def coverage():
    settings = {
        "a noisy ball": (pca(12), bt.Case(bt.Sphere(), noise=0.01), 7),
        "range scans of a block, from random places": (pca(12), bt.Case(block(), sampling="range-scan"), 5),
        "a block, with an error that depends on the pose": (leaning, bt.Case(block()), 11),
    }
    rows = []
    for name, (estimator, case, degrees) in settings.items():
        truth, deviation = true_share(estimator, case, degrees)
        row = [name, f"{truth:.1%} ± {deviation:.1%}"]
        for share in (EASY * truth, truth + NEAR_MISS):
            asked = {"size": SIZE, "within": f"{degrees} deg", "share": share, "headroom": False}
            results = [bt.validate(estimator, "normals", case, rng=seed, **asked) for seed in range(SEEDS)]
            covers = [result.interval[0] <= truth <= result.interval[1] for result in results]
            row.append(f"{np.mean(covers):.1%}")
        rows.append([*row, f"{np.mean([result.passed for result in results]):.1%}"])
        print(rows[-1], file=sys.stderr)
    headings = [
        "Setting",
        "True share ± one cloud's deviation",
        "Covered, easy",
        "Covered, near miss",
        "Near miss passes",
    ]
    return timing.table(headings, rows)


def cost():
    ball = trimesh.creation.icosphere(6)
    cases = {
        "a ball": bt.Case(bt.Sphere(), noise=0.001),
        "a block": bt.Case(block(), noise=0.001),
        "a mesh of 81,920 faces": bt.Case(bt.Polyhedron(ball.vertices, ball.faces), noise=0.001),
        "scan lines on a block": bt.Case(block(), sampling="scan-lines", stretch=2, noise=0.001),
        "range scans of a block": bt.Case(block(), sampling="range-scan", noise=0.001),
    }
    bt.validate(
        pca(12), "normals", block(), size=100, within="5 deg", headroom=False
    )  # which loads the modules
    rows = [[name, *_cost(case, 12), *_cost(case, 30)] for name, case in cases.items()]
    headings = ["Case", "PCA of 12, s", "Added", "PCA of 30, s", "Added"]
    return timing.table(headings, rows)


def _cost(case, neighbors):
    """Give the CPU seconds within the estimator, and all the other seconds of a decision as a part of those."""
    seconds = []

    def estimator(points):
        start = time.process_time()
        normals = pca(neighbors)(points)
        seconds.append(time.process_time() - start)
        return normals

    start = time.process_time()
    bt.validate(estimator, "normals", case, size=100_000, within="10 deg", share=0.5, headroom=False)
    return f"{sum(seconds):.1f}", f"{(time.process_time() - start) / sum(seconds) - 1:.0%}"


if __name__ == "__main__":
    print({"coverage": coverage, "cost": cost}[sys.argv[1]](), timing.machine(), sep="\n\n")
