"""The largest derivatives of a function along geodesics, from which its Cᵏ norm is made."""

import itertools
from collections.abc import Callable

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami._core.formulas.evaluation import evaluator
from beltrami.manifolds.submanifold import Submanifold
from beltrami.manifolds.unit_cube.search import extremes


def largest_derivatives(manifold: Submanifold, expression: sympy.Expr, order: int) -> list[float]:
    """Give the supremum of |dʲ/dsʲ f(γ(s))| over the geodesics γ of unit speed, for j from 0 to the order.

    The state of a geodesic is its coordinates and its velocity v in space. Since v = Pv for the tangent projector
    P, and the acceleration is normal, v' = P'v. The state's derivatives are symbols, whose values are found in
    turn, which keeps every expression short.
    """
    calculus = manifold.calculus
    velocity = sympy.Matrix(sympy.symbols(f"_v:{len(calculus.position)}", real=True))
    state = [*calculus.coordinates, *velocity]
    jets = [state, *(sympy.symbols(f"_s{j}_:{len(state)}", real=True) for j in range(1, order + 1))]

    def along(field: sympy.Matrix) -> sympy.Matrix:
        """Differentiate with respect to the arc length."""
        return sum(
            (field.jacobian(now) * sympy.Matrix(then) for now, then in itertools.pairwise(jets)), 0 * field
        )

    projector = calculus.partials(calculus.position) * calculus.lift.T
    motion = calculus.lift.T * velocity
    rates = motion.col_join(calculus.partials(projector * velocity) * motion)
    steps = []  # each gives the next derivative of the state from those before it
    values = [sympy.Matrix([expression])]
    for j in range(1, order + 1):
        rates = along(rates) if j > 1 else rates
        steps.append(evaluator([*itertools.chain(*jets[:j])], list(rates)))
        values.append(along(values[-1]))
    projectors = calculus.evaluator(list(projector))

    def on_cube(j: int) -> Callable[[Array], Array]:
        """The first coordinates of the cube choose a point, and the others a direction."""
        derivative = evaluator([*itertools.chain(*jets[: j + 1])], list(values[j]))

        def evaluate(cube: Array) -> Array:
            at = manifold._off_poles(manifold._from_cube(cube[:, : manifold.dim]))
            tangents = np.vecdot(
                projectors(at).reshape(-1, *projector.shape), cube[:, None, manifold.dim :] - 0.5
            )
            known = np.hstack([at, tangents / np.linalg.norm(tangents, axis=1, keepdims=True)])
            for step in steps[:j]:
                known = np.hstack([known, step(known)])
            return np.asarray(np.abs(derivative(known)[:, 0]))

        return evaluate

    return [extremes(on_cube(j), manifold.dim + len(velocity))[1] for j in range(order + 1)]
