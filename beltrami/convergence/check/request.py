"""Reads the arguments of a check that name things, and refuses those that do not apply."""

from collections.abc import Sequence
from typing import Any

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami.convergence import quantities
from beltrami.convergence.check.conditions import CONDITIONS
from beltrami.convergence.check.laws import BINDING, laws_of
from beltrami.convergence.check.modes import MODES, SOLUTIONS, SPECTRAL
from beltrami.convergence.check.orientation import ORIENTATION
from beltrami.convergence.check.stability import STABILITY
from beltrami.convergence.inference.consistency import FEWEST_SIZES, Standard
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Quantity

DIMENSIONS = "dimensions"  # in ``require``, it binds the cases that are not surfaces in R³
_LEAST_SIZE = 100  # points; on fewer, a neighbourhood is most of the shape


def quantity_of(quantity: str | Quantity, estimator: Any) -> Quantity:
    """Give the quantity by which an estimator is checked."""
    asked = quantities.named(quantity)
    if not asked.is_pointwise:
        raise InputError(f"the {asked.title} is checked as a mode of the Laplacian: use require=, or a study")
    return asked.checked_as(estimator)


def ladder(sizes: Sequence[int]) -> dict[int, int]:
    """Give the number of clouds to start with at each size. The bias is found from the sizes that have several."""
    ascending = [size for size, _ in seeds.plan(sizes, 1)]
    if len(ascending) < FEWEST_SIZES or ascending[0] < _LEAST_SIZE:
        raise InputError(f"a check needs three sizes or more, from {_LEAST_SIZE} points up")
    return {size: max(4 - step, 1) for step, size in enumerate(ascending)} | {ascending[-1]: 2}


def standard(quantity: Quantity, tolerance: float | None, default: float) -> Standard:
    """Give what the error is held to. Only a tolerance that is given allows it to level off."""
    most = default if tolerance is None else checks.positive(tolerance, "tolerance")
    return Standard(most, tolerance is not None, min(quantity.floor, most), quantity.in_words)


def required(require: str | Sequence[str], quantity: Quantity, has_battery: bool) -> list[str]:
    """Give all that is required. "all" stands for the quantity's modes of convergence that need no matrix."""
    modes = quantity.convergence_modes
    if not (words := _words(require)):
        raise InputError("a check needs a mode of convergence or a condition to require")
    of_a_matrix = [SOLUTIONS.error.value, STABILITY] if SPECTRAL.error in modes else []
    for word in set(words) & {*MODES, ORIENTATION, STABILITY} - {*modes, *of_a_matrix}:
        raise InputError(
            f"the {quantity.title} is checked {', '.join(modes)}, so require={word!r} does not apply"
        )
    if DIMENSIONS in words and not has_battery:
        raise InputError(
            "require='dimensions' binds the battery's circle and flat torus, which are left out here"
        )
    others = (*of_a_matrix, DIMENSIONS, *CONDITIONS)
    chosen = _chosen([word for word in words if word not in others], "sense", modes)
    return chosen + [name for name in others if name in words]


def scope_in_words(cases: Sequence[Case], is_own: bool, is_everywhere: bool) -> str:
    """Say for which shapes a verdict holds. That goes without saying if it holds in every dimension tried."""
    if is_own:
        return "the given cases"
    if not cases[0].is_surface_in_space:
        return f"the {' and the '.join(map(str, cases))}"
    return "" if is_everywhere else "surfaces in R³"


def named_laws(laws: str | Sequence[str], adapter: Adapter) -> list[str] | None:
    """Give the laws that must hold exactly, or None for the default."""
    return None if laws is BINDING else _chosen(_words(laws), "law", laws_of(adapter))


def _words(given: str | Sequence[str]) -> list[str]:
    return [word.strip() for word in (given.split(",") if isinstance(given, str) else given) if word]


def _chosen(words: list[str], kind: str, known: Sequence[str]) -> list[str]:
    chosen = [checks.choice(word, kind, [*known, "all"]) for word in words]
    return [name for name in known if name in chosen or "all" in chosen]
