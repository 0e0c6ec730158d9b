"""The lowest eigenvectors of a Laplacian, as an embedding gives them: with no eigenvalues, and at any scale."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import linalg

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Failure, Trouble, guard
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.measure.quantity import Quantity, Repair, Trial, lengths, rms
from beltrami.manifolds.density import Density
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample

_BASIS = 25  # eigenfunctions of Δ. On the battery's densities they give a weighted operator's to about 0.1%
_ORDER = 32  # of the quadrature in Galerkin's method
SAME_EIGENVALUE = 1e-6  # relative, between two exact eigenvalues of one space, which may be Galerkin's
_COLUMNS = 2  # that are scored, which every embedding has and every closed case's lowest eigenspace holds
_CONSTANT = 0.5  # a vector whose spread is less than this part of its mean's size is the trivial one


@dataclass(frozen=True)
class Eigenvectors(Quantity):
    """The first two vectors that are not trivial must lie in the lowest eigenspace, but for a constant.

    An uneven density splits that space, and the truth is then the span of its parts.
    """

    limit: Limit = field(default_factory=Limit)

    name = "eigenvectors"
    methods = ("eigenvectors", "spectrum")
    error_name = "part outside the eigenspace"
    floor = 0.01  # the truth under an uneven density is itself computed
    reads_functions = False
    is_a_span = True
    is_local = False
    laws = ()  # a basis of an eigenspace may change with the least cause

    def truth(self, sample: Sample, case: Case) -> Array:
        return _basis(sample) @ _lowest(sample.density, self.limit)

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        with guard(fit.time_limit):
            answer = fit.call(k=1 + _COLUMNS) if fit.method == "spectrum" else fit.call()
            if fit.method == "spectrum" or isinstance(answer, tuple):
                values, answer = answer
                answer = (
                    answer if fit.method != "spectrum" else np.asarray(answer)[:, np.argsort(np.abs(values))]
                )
            vectors = checks.as_real(np.real_if_close(answer), "the estimator's answer")
        if vectors.ndim != 2 or len(vectors) != fit.size:
            raise Failure(Trouble.WRONG_SHAPE, f"returned shape {vectors.shape}, and not ({fit.size}, m)")
        is_trivial = vectors[:, 0].std() < _CONSTANT * abs(vectors[:, 0].mean())
        chosen = vectors[:, int(is_trivial) :][:, :_COLUMNS]
        if not chosen.size:
            raise Failure(Trouble.WRONG_SHAPE, "returned only the constant vector")
        return chosen

    def misses(self, answer: Array, truth: Array) -> Array:
        """Vectors are made orthonormal first, so that a repeated or a vanishing one does not pass."""
        sizes = np.linalg.svdvals(answer - answer.mean(axis=0))
        if sizes[-1] <= np.finfo(np.float32).eps * sizes[0]:
            return np.ones(len(answer))
        return lengths(_outside(answer, truth)) / rms(lengths(_orthonormal(answer)))

    def deviations(self, answer: Array, truth: Array) -> Array:
        """Give the parts outside the eigenspace, each filed under the exact eigenfunctions that its vector is near.

        Both bases are made orthonormal by their polar factors, so that no cloud's choice of a basis matters.
        """
        exact = linalg.polar(truth - truth.mean(axis=0))[0]
        nearest = linalg.polar(exact.T @ _orthonormal(answer))[0]
        return np.asarray(_outside(answer, truth) @ nearest.T / rms(lengths(_orthonormal(answer))))

    def repairs(self, dim: int) -> Iterator[Repair]:
        for name, limit, power in _normalisations(dim):
            words = f"they fit those of {name}, whose limit is {limit}"
            yield Repair("depends on density", words, functools.partial(_as_if_exact, limit, power))

    def tending_to(self, limit: Limit) -> Quantity:
        return replace(self, limit=limit)

    def target(self, case: Case) -> str:
        return f"the lowest eigenfunctions of {self.limit}"


def _normalisations(dim: int) -> Iterator[tuple[str, Limit, float]]:
    """Give each one's name, its limit, and the power of the density that multiplies its vectors, commonest first."""
    kernels = {alpha: f"diffusion maps with normalization {alpha:g}" for alpha in (1, 0.5, 0)}
    for alpha, name in kernels.items():
        yield name, Limit(drift=2 - 2 * alpha), 0
    yield "a graph of the nearest neighbours", Limit(1, -2 / dim, 1 - 2 / dim), 0
    yield "a kernel's graph Laplacian that is not normalised", Limit(1, 1, 2), 0
    for alpha in (1, 0):  # at ½ the degrees are even, so the symmetric matrix has the same vectors
        yield f"the symmetric matrix of {kernels[alpha]}", Limit(drift=2 - 2 * alpha), 0.5 - alpha


def _as_if_exact(limit: Limit, power: float, trial: Trial) -> Array:
    """Give vectors that miss the truth only as far as the answer misses another normalisation's."""
    density = trial.sample.density
    modes = _basis(trial.sample) @ _lowest(density, limit)
    outside = _outside(trial.answer / density(trial.sample)[:, None] ** power, modes)
    return np.asarray(_orthonormal(trial.truth)[:, : outside.shape[1]] + outside)


def _whole_spaces(manifold: Manifold, modes: int) -> int:
    """Raise a number of modes until it cuts no eigenspace in two."""
    while math.isclose(*manifold.eigenvalues(modes + 1)[-2:], rel_tol=SAME_EIGENVALUE):
        modes += 1
    return modes


def _orthonormal(vectors: Array) -> Array:
    return np.linalg.qr(vectors - vectors.mean(axis=0)).Q


def _outside(vectors: Array, space: Array) -> Array:
    """Make the vectors orthonormal, and give their parts outside a space."""
    spanned = _orthonormal(vectors)
    exact = _orthonormal(space)
    return np.asarray(spanned - exact @ (exact.T @ spanned))


def _basis(sample: Sample) -> Array:
    manifold = sample.manifold
    count = _whole_spaces(manifold, 2 if sample.density.is_uniform else _BASIS)
    return np.column_stack([function(sample) for function in manifold.eigenfunctions(count)])


def _lowest(density: Density, limit: Limit) -> Array:
    """Give the lowest modes in the basis, by Galerkin's method for -div(p^drift ∇u) = λ p^(drift - power) u."""
    count = _whole_spaces(density.manifold, 2)
    if density.is_uniform:
        return np.eye(count)[:, 1:]
    weights, heights, values, gradients = _at_nodes(density)
    stiffness = np.einsum(
        "n,nia,nja->ij", weights * heights**limit.drift, gradients, gradients, optimize=True
    )
    mass = values.T * (weights * heights ** (limit.drift - limit.density_power)) @ values
    return np.asarray(linalg.eigh(stiffness, mass)[1][:, 1:count])


@functools.lru_cache(maxsize=8)
def _at_nodes(density: Density) -> tuple[Array, Array, Array, Array]:
    """Give a rule's weights, and at its nodes the density, the basis and the basis's gradients."""
    manifold = density.manifold
    nodes, weights = manifold.quadrature(_ORDER * math.ceil(2 / manifold.dim))
    functions = manifold.eigenfunctions(_whole_spaces(manifold, _BASIS))
    values = np.column_stack([function(nodes) for function in functions])
    return (
        weights,
        density(nodes),
        values,
        np.stack([function.gradient(nodes) for function in functions], axis=1),
    )
