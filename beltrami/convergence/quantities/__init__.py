"""The catalogue of quantities: every subclass of ``Quantity`` in this package that has a name of its own."""

import functools

from beltrami._core import checks
from beltrami._core.loading import declared_in
from beltrami.convergence.measure.quantity import Quantity


def named(quantity: str | Quantity | type[Quantity]) -> Quantity:
    """Give the quantity of this name, or a user's own as it is."""
    if isinstance(quantity, Quantity):
        return quantity
    if isinstance(quantity, type):
        return quantity()
    return catalogue()[checks.choice(quantity, "quantity", catalogue())]()


@functools.cache
def catalogue() -> dict[str, type[Quantity]]:
    """Give the kinds of quantity by name."""
    kinds = [
        value for value in declared_in(__name__) if isinstance(value, type) and issubclass(value, Quantity)
    ]
    return dict(sorted({kind.name: kind for kind in kinds if "name" in vars(kind)}.items()))
