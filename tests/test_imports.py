"""What importing the package loads, and what it leaves alone."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import beltrami as bt


def test_every_public_name_loads_by_itself():
    """In a new process, where no other import can have supplied it."""
    script = "import beltrami; print(len([getattr(beltrami, name) for name in ['judge', *beltrami.__all__]]))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert int(done.stdout) == 1 + len(bt.__all__)


def test_the_import_and_the_help_load_no_heavy_library():
    script = "import sys, beltrami.cli.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"numpy", "scipy", "numba", "sympy", "matplotlib"} & set(loaded.split()) == set()


def test_fits_in_two_threads_leave_the_warnings_on():
    clouds = [bt.Sphere().sample(800, rng=seed).points for seed in range(6)]
    before = list(warnings.filters)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda points: bt.DiffusionLaplacian().fit(points), clouds))
    assert warnings.filters == before
    with pytest.warns(bt.ReliabilityWarning, match="outliers"):
        bt.LocalPolynomial().fit(np.vstack([clouds[0], [[9.0, 0, 0]]]))
