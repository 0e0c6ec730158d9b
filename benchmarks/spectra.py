"""The local fit's eigenvalues, and its guard against spurious modes: python benchmarks/spectra.py"""

import itertools
import sys
import warnings
from pathlib import Path

import numpy as np

import beltrami as bt

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from oracles import torus_eigenvalues

MODES = 16
TORUS = bt.Torus(2, 1)
SHAPES = (bt.Sphere(), TORUS, bt.FlatTorus(), bt.Circle())
DENSITIES = (None, "4 + x1", "exp(x1/2)", "2 + sin(2*x2)", "1 + x1**2")


def intruders(spectrum, exact):
    """The unflagged modes that are more than 5% from every exact eigenvalue not yet taken."""
    free, count = list(exact), 0
    for value in spectrum.values[~spectrum.spurious]:
        nearest = min(free, key=lambda known: abs(known - value))
        if abs(nearest - value) <= 0.05 * nearest + 1e-6:
            free.remove(nearest)
        else:
            count += 1
    return count


if __name__ == "__main__":
    warnings.simplefilter("ignore", bt.ReliabilityWarning)
    for seed in range(3):
        values, _ = bt.LocalPolynomial(4).fit(bt.Sphere().sample(32_000, rng=seed)).spectrum(MODES)
        miss = np.mean(np.abs(values[1:] / bt.Sphere().eigenvalues(MODES)[1:] - 1))
        print(f"32,000 sphere points, seed {seed}: mean error {miss:.5%}", flush=True)
    exact = {
        s: torus_eigenvalues(2, 1, 2 * MODES) if s is TORUS else s.eigenvalues(2 * MODES) for s in SHAPES
    }
    fits = {
        "defaults": bt.LocalPolynomial(4),
        "too few neighbours": bt.LocalPolynomial(4, neighbors=18),
        "an intercept": bt.LocalPolynomial(4, neighbors=30, intercept=True),
    }
    for name, fit in fits.items():
        flagged = missed = 0
        for seed, (shape, density) in enumerate(itertools.product(SHAPES, DENSITIES)):
            found = fit.fit(shape.sample(1000 * shape.dim**2, density, seed)).spectrum(MODES)
            flagged, missed = flagged + found.spurious.sum(), missed + intruders(found, exact[shape])
        print(f"{name}: 20 clouds, {flagged} modes flagged, {missed} spurious and not flagged", flush=True)
