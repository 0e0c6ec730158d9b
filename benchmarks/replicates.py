"""How often a study says that the replicates of a sound estimator disagree.

Each estimator meets 30 clouds at each of three sizes. Studies of 2, 3 and 5 replicates are drawn from those.
"""

import warnings

import numpy as np

import beltrami as bt
from beltrami.convergence.studies.disagreement import disagree

SIZES = [500, 1000, 2000]
CLOUDS = 30
DRAWS = 2000
REPLICATES = (2, 3, 5)


def sound_studies():
    """Give each study's name, whether its error is a norm over points, and its errors by size and cloud."""
    kernel = bt.DiffusionLaplacian(bt.Schedule(0.25, -0.25))
    shared = {"sizes": SIZES, "replicates": CLOUDS, "rng": 0}
    for shape in (bt.Sphere(), bt.Torus(), bt.Hemisphere(), bt.Circle()):
        f = shape.function("x*y + x")
        jobs = [
            (kernel, "laplacian", "l2"),
            (kernel, "energy", "l2"),
            (bt.LocalPolynomial(), "laplacian", "max"),
        ]
        jobs += [(bt.LocalPolynomial(degree), "laplacian", "l2") for degree in (2, 4)]
        jobs += [(bt.LocalPolynomial(), name, "l2") for name in ("gradient", "normals", "mean-curvature")]
        for estimator, quantity, norm in jobs:
            study = bt.study(estimator, f, quantity, norm=norm, **shared)
            yield f"{estimator}, {quantity}, {norm}, {shape}", quantity != "energy", study.replicate_errors
    for estimator in (kernel, bt.LocalPolynomial()):
        study = bt.study(estimator, bt.Sphere().function("x*y + x"), "poisson", **shared)
        yield f"{estimator}, poisson", True, study.replicate_errors
        spectra = bt.spectral_study(estimator, bt.Sphere(), modes=4, **shared)
        for study in (spectra.eigenvalues, spectra.eigenspaces, spectra.by_mode[2]):
            yield f"{estimator}, {study.quantity}", False, study.replicate_errors
    yield "a normal error about zero", False, np.abs(np.random.default_rng(0).normal(size=(len(SIZES), 5000)))


def share_that_disagree(errors, is_pointwise, replicates, rng):
    """Give the share of the drawn studies whose replicates disagree at any size."""
    studies = ([rng.choice(clouds, replicates, replace=False) for clouds in errors] for _ in range(DRAWS))
    return np.mean([any(disagree(clouds, is_pointwise) for clouds in study) for study in studies])


if __name__ == "__main__":
    warnings.simplefilter("ignore", bt.ReliabilityWarning)
    rng = np.random.default_rng(0)
    print("".join(f"{count:>7}" for count in REPLICATES), " replicates")
    for name, is_pointwise, errors in sound_studies():
        shares = [share_that_disagree(errors, is_pointwise, count, rng) for count in REPLICATES]
        print("".join(f"{share:>7.1%}" for share in shares), "", name, flush=True)
