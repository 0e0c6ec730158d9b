"""The cases that an estimator is tried on, and what is measured on one cloud of one case."""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami.convergence.checking.subject import Built, Misbehaviour, Subject
from beltrami.convergence.spectral import spectral_errors, whole_spaces
from beltrami.estimators.spectra.solver import lowest_modes
from beltrami.manifolds.flat_torus import FlatTorus
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.sphere import Circle, Sphere
from beltrami.manifolds.torus import Torus


@dataclass(frozen=True)
class Case:
    """The first half of the functions vary slowly, and the rest faster. Smoothing shrinks the second more."""

    name: str
    manifold: Manifold
    functions: tuple[str, ...]
    density: str | None = None

    @property
    def is_surface_in_space(self) -> bool:
        return self.manifold.ambient_dim == 3


_HARMONICS = ("z", "x", "x*y", "(3*z**2 - 1)/4 + x*z/2")
SPHERE = Case("sphere", Sphere(), _HARMONICS)
UNEVEN = Case("uneven sphere", Sphere(), _HARMONICS, "exp(z)")
TORUS = Case("torus", Torus(2, 1), ("z + x/2", "z*sin(x) + x*y/4"))
FLAT = Case("flat torus", FlatTorus(), ("x1 + x4", "2*x1*x2 + x3**2 - x4**2"))
CIRCLE = Case("uneven circle", Circle(), ("y", "x", "x*y", "(x**2 - y**2)/2"), "exp(y)")
CASES = (SPHERE, UNEVEN, TORUS, FLAT, CIRCLE)


def measure(
    subject: Subject, case: Case, expected: Limit, size: int, rng: np.random.Generator, spectral: bool
) -> dict[str, Any]:
    """The numbers of one cell. A "problem" among them says in words what went wrong."""
    sample, numbers = case.manifold.sample(size, case.density, rng), dict[str, Any]()
    values = np.column_stack([case.manifold.function(formula)(sample) for formula in case.functions])
    try:
        start = time.perf_counter()
        built, answers = subject.run(sample.points, values)
        numbers["seconds"] = time.perf_counter() - start
    except Misbehaviour as trouble:
        return {"problem": str(trouble), "slow": trouble.slow}
    good = (np.abs(answers) < 1e100).reshape(size, -1).all(axis=1)
    if not good.all():
        numbers["problem"] = f"it returned NaN or infinity at {np.sum(~good):,} of {size:,} points"
    if good.mean() < 0.5:
        return {"problem": numbers["problem"]}
    # With a mass matrix, that is the inner product in which the estimator is meant to be right.
    volumes = 1 / (size * sample.density(sample)) if built.mass is None else built.mass
    numbers |= _pointwise(
        subject.quantity, case, expected, sample[good], values[good], answers[good], volumes[good]
    )
    if built.mass is not None:
        numbers["area"] = float(built.mass.sum() / case.manifold.volume)
    if spectral and good.all():
        try:
            numbers |= _spectral(subject, built, sample, expected)
        except Misbehaviour as trouble:
            numbers["no spectrum"] = str(trouble)
    return numbers


def _pointwise(
    quantity: str, case: Case, expected: Limit, sample: Sample, values: Array, answers: Array, volumes: Array
) -> dict[str, float]:
    functions = [case.manifold.function(formula) for formula in case.functions]
    plain = truth = np.stack([getattr(f, quantity)(sample) for f in functions], axis=1)
    density, numbers = sample.density(sample)[:, None], {}
    weights = np.abs(volumes * density[:, 0])
    model = truth
    if quantity == "laplacian":
        drifts = np.column_stack([f.weighted_laplacian(sample) for f in functions]) - plain
        model = truth = expected.scale * density**expected.density_power * (plain + expected.drift * drifts)
        centred = volumes[:, None] * (values - np.average(values, axis=0, weights=volumes))
        energies = np.vecdot(centred.T, answers.T) / np.vecdot(centred.T, truth.T)
        numbers["weak"] = _rms(energies - 1)
        if case.density:
            power, drift = _shape(answers, plain, drifts, density, weights)
            numbers |= {"density_power": power, "drift": drift}
            # The level of the expected p^power is kept, so that a wrong power does not pass for a wrong scale.
            level = expected.scale / case.manifold.volume**expected.density_power
            model = level * (density * case.manifold.volume) ** power * (plain + drift * drifts)
    answers, truth, model = (array.reshape(*values.shape, -1) for array in (answers, truth, model))
    overlaps, squares = (
        np.einsum("n,nmi,nmi->m", weights, model, other).reshape(2, -1) for other in (answers, model)
    )
    slow, fast = overlaps.sum(axis=1) / squares.sum(axis=1)
    fitted = np.repeat([slow, fast], len(functions) // 2)[:, None] * model
    misses = np.linalg.norm((answers - truth).reshape(len(values), -1), axis=1)
    size = np.linalg.norm(truth) / math.sqrt(len(values))
    return numbers | {
        "pointwise": _rms(misses) / size,
        "largest": float(misses.max() / size),
        "scale": float(slow),
        "smoothing": float(1 - fast / slow) if slow else 0.0,
        "residual": float(np.linalg.norm(answers - fitted) / (np.linalg.norm(fitted) or 1)),
    }


def _shape(
    answers: Array, plain: Array, drifts: Array, density: Array, weights: Array
) -> tuple[float, float]:
    """The power and the drift that explain the answers best, on the slow functions."""
    half, root = answers.shape[1] // 2, np.sqrt(weights)[:, None]
    wanted, *terms = (root * array[:, :half] for array in (answers, plain, drifts))
    products = np.array([np.vecdot(a, b) for a in terms for b in (*terms, wanted)])
    logs = np.log(density[:, 0] / density.mean())

    def solve(power: float) -> tuple[float, Array]:
        factor = np.exp(power * logs)
        table = np.column_stack([(products @ factor**2).reshape(2, 3)[:, :2], products[2::3] @ factor])
        coefficients = np.linalg.solve(table[:, :2], table[:, 2])
        return -float(coefficients @ table[:, 2]), coefficients

    start = min(np.linspace(-3, 3, 13), key=lambda power: solve(power)[0])
    power = optimize.minimize_scalar(
        lambda p: solve(p)[0], bounds=(start - 0.5, start + 0.5), method="bounded"
    ).x
    scale, drift = solve(power)[1]
    return (float(power), float(drift / scale)) if scale else (0.0, 0.0)


def _spectral(subject: Subject, built: Built, sample: Sample, expected: Limit) -> dict[str, float]:
    manifold, size = sample.manifold, len(sample)
    modes = whole_spaces(manifold, 6)
    if built.spectrum is None and built.operator is None:  # its matrix is its answer to each unit vector
        operator = subject.apply(built, sample.points, np.eye(size))
        operator = sparse.csr_array(operator) if np.count_nonzero(operator) < 100 * size else operator
    with subject.guard():
        if built.spectrum is not None:
            values, vectors = built.spectrum(modes)
        else:
            operator = operator if built.operator is None else built.operator()
            sign = np.sign(-sample.points[:, 0] @ (operator @ sample.points[:, 0])) or 1
            # With the wrong sign, the search would go to the far end.
            found = lowest_modes(sign * operator, modes)
            values, vectors = sign * found.values.real, found.vectors.real + found.vectors.imag
        values = np.asarray(values) * manifold.volume**expected.density_power / expected.scale
        errors = spectral_errors(values, np.asarray(vectors), sample)
    exact = manifold.eigenvalues(modes)
    slow, fast = (np.mean(values[exact == level]) / level for level in (exact[1], exact[-1]))
    return {
        "spectral": errors["eigenvalues"],
        "eigenspaces": errors["eigenspaces"],
        "spectral scale": float(slow),
        "spectral smoothing": float(1 - fast / slow) if slow else 0.0,
    }


def _rms(array: Array) -> float:
    return float(np.sqrt(np.mean(array**2)))
