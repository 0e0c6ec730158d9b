"""Mean, Gaussian and principal curvatures. Their signs refer to the outward normal."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import (
    Metric,
    Repair,
    Trial,
    lengths,
    residual,
)
from beltrami.convergence.quantities.auditable import Auditable, Surface, typical_size
from beltrami.convergence.quantities.integrated import per_area
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.shapes.torus import Torus

_EITHER_SIGN = "but for sign"
# The signs are to blame when, with the better one at each point, this share of the error is left.
_EXPLAINS = 0.5
_FLAT = (
    0.85  # the share of a fitted surface that is planes, from which its curvature counts as zero throughout
)
_CANCELLED = 0.1  # of what the principal curvatures allow, below which a curvature counts as zero
_FAT_TORUS = Torus(1.6, 1)  # whose mean curvature is negative inside, as that of Torus(2, 1) never is
_WRONG_TERM = "a wrong term in the fit"


# What a curvature of a surface is mistaken for, from its principal curvatures.
_OTHERS: dict[str, Callable[[Array, Array], Array]] = {
    "the largest principal curvature": lambda low, high: high,
    "the least principal curvature": lambda low, high: low,
    "the principal curvature of largest size": lambda low, high: np.where(high >= -low, high, low),
    "the mean curvature": lambda low, high: (low + high) / 2,
    "the mean of the principal curvatures' sizes": lambda low, high: (np.abs(low) + np.abs(high)) / 2,
    "the Gaussian curvature": lambda low, high: low * high,
    "the root of the Gaussian curvature's size": lambda low, high: np.sqrt(np.abs(low * high)),
    "the root mean square of the principal curvatures": lambda low, high: np.sqrt((low**2 + high**2) / 2),
    "the square of the mean curvature": lambda low, high: (low + high) ** 2 / 4,
}


class _Curvature(Auditable):
    length_power = -1
    reads_functions = False
    is_second_order = True
    needs_a_hypersurface = True

    def truth(self, sample: Sample, case: Case) -> Array:
        return np.asarray(getattr(case.manifold, self.methods[0])(sample))

    def in_battery(self, case: Case) -> Case:
        if case.manifold.ambient_dim > case.manifold.dim + 1:
            raise NotKnownError("curvatures are checked on hypersurfaces")
        return case

    def reversed(self, answer: Array) -> Array:
        """Give the answer as it would be for the opposite normal."""
        return -answer

    def seen_from_behind(self, answer: Array, dim: int) -> Array | None:
        return self.reversed(answer)

    def details(self, trial: Trial) -> dict[str, float]:
        if not trial.truth.any():
            return {}
        return {_EITHER_SIGN: residual(self._with_better_signs(trial), trial.truth)}

    def remarks(self, curves: Mapping[str, Curve]) -> Iterator[str]:
        left = curves[_EITHER_SIGN].means[-1] if _EITHER_SIGN in curves else np.inf
        if left < _EXPLAINS * curves[Metric.ERROR].means[-1]:
            yield f"it is right but for each point's sign, apart from which its L2 error is {left:.2g}"

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield Repair("unsigned curvatures", "it gives absolute values, and so is wrong on saddles", _signed)
        yield Repair(
            "opposite sign", "it refers to the inward normal", lambda trial: self.reversed(trial.answer)
        )
        words = "it is right but for each point's sign, as when normals are not all turned outwards"
        yield Repair("wrong signs", words, self._with_better_signs)
        for name, other in _OTHERS.items():
            yield Repair("another curvature", f"it gives {name}", functools.partial(_instead_of, other))
        words = f"its answer is a multiple of the {self.title} times each point's area. Divide by those areas"
        yield Repair("integrated for pointwise", words, per_area, start=(1,))

    def vanishes_on(self, surface: Surface, flat_share: float) -> bool:
        largest = np.abs(surface.curvatures).max(axis=1, keepdims=True).repeat(2, axis=1)
        most = self.on_surface(surface._replace(curvatures=largest))
        return flat_share > _FLAT or typical_size(self.on_surface(surface)) < _CANCELLED * typical_size(most)

    def _with_better_signs(self, trial: Trial) -> Array:
        other = self.reversed(trial.answer)
        is_better = lengths(other - trial.truth) < lengths(trial.answer - trial.truth)
        return np.where(is_better, other.T, trial.answer.T).T


class MeanCurvature(_Curvature):
    name = "mean-curvature"
    is_oriented = True

    def on_surface(self, surface: Surface) -> Array:
        return np.asarray(surface.curvatures.mean(axis=1))

    def of_fit(self, fit: Any, arguments: list[Array], outward: Array | None) -> Array:
        return np.asarray(fit.mean_curvature() if outward is None else fit.curvature(outward=outward).mean)

    def in_battery(self, case: Case) -> Case:
        return (
            replace(case, manifold=_FAT_TORUS, functions=())
            if isinstance(case.manifold, Torus)
            else super().in_battery(case)
        )


class GaussianCurvature(_Curvature):
    name = "gaussian-curvature"
    title = "Gaussian curvature"

    def seen_from_behind(self, answer: Array, dim: int) -> Array | None:
        return -answer if dim % 2 else None

    def unit(self, length: float, dim: int) -> float:
        return length**-dim

    def on_surface(self, surface: Surface) -> Array:
        return np.asarray(surface.curvatures.prod(axis=1))

    def objection(self, dim: int, ambient_dim: int) -> str:
        return super().objection(dim, ambient_dim) or (
            "a curve has no Gaussian curvature" if dim == 1 else ""
        )


class PrincipalCurvatures(_Curvature):
    name = "principal-curvatures"
    axes = ("d",)
    is_oriented = True

    def reversed(self, answer: Array) -> Array:
        return -answer[:, ::-1]

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield Repair(
            "swapped curvatures", "they are right, but not ascending", lambda trial: np.sort(trial.answer)
        )
        words = "their mean is right and their difference is not, as when the cross term or the discriminant is wrong"
        yield Repair(_WRONG_TERM, words, _right_but_for_the_mean)
        yield from super().repairs(dim)
        words = (
            "it finds the curvature along one direction and none across it, as when a square term is missing"
        )
        yield Repair(_WRONG_TERM, words, _right_along_one_direction, is_evident=True)
        words = "where the two are equal, one is right and the other is not, as when a square term is wrong"
        yield Repair(_WRONG_TERM, words, _by_the_better_one)

    def on_surface(self, surface: Surface) -> Array:
        return surface.curvatures

    def of_fit(self, fit: Any, arguments: list[Array], outward: Array | None) -> Array:
        return np.asarray(
            fit.principal_curvatures() if outward is None else fit.curvature(outward=outward).principal
        )


def _signed(trial: Trial) -> Array:
    if (trial.answer < 0).any():
        return trial.answer
    sizes = np.abs(trial.truth)
    return np.asarray(trial.truth + trial.answer - (np.sort(sizes) if sizes.ndim > 1 else sizes))


def _instead_of(other: Callable[[Array, Array], Array], trial: Trial) -> Array:
    """Give the truth, with the error that the answer has against another curvature."""
    if not trial.case.is_surface_in_space or not trial.case.manifold.is_orientable:
        return trial.answer
    mistaken = other(*trial.case.manifold.principal_curvatures(trial.sample).T)
    return np.asarray(trial.truth + (trial.answer.T - mistaken).T)


def _right_but_for_the_mean(trial: Trial) -> Array:
    return np.asarray(trial.truth + np.mean(trial.answer - trial.truth, axis=1, keepdims=True))


def _by_the_better_one(trial: Trial) -> Array:
    """Keep only the gap between the range of the normal curvatures and the answer that is nearest to it."""
    nearest = np.clip(trial.answer, trial.truth[:, :1], trial.truth[:, -1:])
    return np.asarray(trial.truth + np.abs(trial.answer - nearest).min(axis=1, keepdims=True))


def _right_along_one_direction(trial: Trial) -> Array:
    """If one curvature is lost, hold the other to the range of the normal curvatures, in which it must lie."""
    by_size = np.take_along_axis(trial.answer, np.argsort(np.abs(trial.answer)), axis=1)
    lost, kept = by_size[:, :1], by_size[:, -1:]
    if not np.median(np.abs(lost)) < np.median(np.abs(kept)) / 3:
        return trial.answer
    return np.asarray(trial.truth + kept - np.clip(kept, trial.truth[:, :1], trial.truth[:, -1:]))
