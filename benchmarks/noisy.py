"""The cost and the error of the default local fit on noisy points: OMP_NUM_THREADS=1 python benchmarks/noisy.py

It rewrites its part of docs/benchmarks.md in about ten minutes.
"""

import resource
import time

import numpy as np
from timing import in_new_process, measured_by, publish, table

import beltrami as bt

TORUS = bt.Torus(0.75, 0.25)
NOISE = 0.005
# The least error among seven fits and seven radii, in the survey of Arnal-Anger et al. (Computer Graphics Forum, 2026).
SURVEY = {0: 0.00086, 0.0025: 0.071, 0.01: 0.141}


def scan(size, noise, seed=0):
    """Give noisy points of the torus, and the mean curvature where they came from."""
    rng = np.random.default_rng(seed)
    clean = TORUS.sample(size, rng=rng)
    return clean.points + noise * rng.standard_normal((size, 3)), TORUS.mean_curvature(clean)


def curvature(points, degree=2):
    return bt.LocalPolynomial(degree).fit(points).curvature().mean


def audit(points):
    return bt.audit(points, quantity="normals")


def cost(job, size, noise):
    """Give the least CPU seconds of up to five runs, and the peak in GB."""
    job(scan(20_000, NOISE)[0])  # compiles
    points = scan(size, noise)[0]
    times = []
    while len(times) < 5 and sum(times) < 30:
        start = time.process_time()
        job(points)
        times.append(time.process_time() - start)
    return min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def growth():
    rows = []
    for name, job, noise, sizes in (
        ("normals and curvature, clean", curvature, 0, [1_000_000]),
        ("normals and curvature, noisy", curvature, NOISE, [10_000, 100_000, 1_000_000]),
        ("audit of the normals, noisy", audit, NOISE, [5000, 50_000]),
    ):
        before = None
        for size in sizes:
            seconds, peak = in_new_process(cost, job, size, noise)
            rows.append(
                [
                    name,
                    f"{size:,}",
                    f"{seconds:.3g}",
                    f"{peak:.2f}",
                    f"{seconds / before:.1f}" if before else "",
                ]
            )
            before = seconds
    return table(
        [f"On a torus, with noise {NOISE}", "Points", "CPU seconds", "Peak GB", "Time over the row above"],
        rows,
    )


def error(noise, degree, seed):
    points, truth = scan(50_000, noise, seed)
    return np.sqrt(np.mean((np.abs(curvature(points, degree)) - np.abs(truth)) ** 2))


def beside_the_survey():
    rows = [
        [
            f"{noise}",
            f"{theirs}",
            *(f"{np.mean([error(noise, degree, seed) for seed in range(3)]):.2g}" for degree in (2, 4)),
        ]
        for noise, theirs in SURVEY.items()
    ]
    return table(["Noise", "The survey's best", "beltrami, degree 2", "beltrami, degree 4"], rows)


if __name__ == "__main__":
    publish("noisy.py", [measured_by("noisy.py", ["numpy", "numba"]), growth(), beside_the_survey()])
