"""The time, memory and rates of Poisson studies of local fits: python benchmarks/solutions.py [time | rates]"""

import resource
import sys
import time

import numpy as np
from timing import machine

import beltrami as bt

TORUS = bt.Case(bt.Torus(), functions=["x*y + z"])
RIMMED = [bt.Case(bt.Hemisphere(), functions=["x*y + z"], boundary=kind) for kind in ("dirichlet", "neumann")]


def cost():
    bt.study(bt.LocalPolynomial(), TORUS, "poisson", [4000, 5000], replicates=1)  # compiles
    start = time.perf_counter()
    study = bt.study(bt.LocalPolynomial(), TORUS, "poisson", [1000, 4000, 16_000, 64_000, 256_000], rng=0)
    seconds = time.perf_counter() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{study}\n{seconds:.0f} s and {gigabytes:.1f} GB on {machine()}")


def rates():
    for case in (TORUS, *RIMMED):
        study = bt.study(bt.LocalPolynomial(4), case, "poisson", replicates=20, rng=0)
        spread = max(errors.max() / np.median(errors) for errors in study.replicate_errors)
        print(
            f"{case}: error {study.errors[-1]:.1e}, slope {study.rate}, worst cloud {spread:.1f} times the median"
        )


if __name__ == "__main__":
    {"time": cost, "rates": rates}[sys.argv[1] if sys.argv[1:] else "time"]()
