"""A primal-dual interior-point method with Mehrotra's corrector: one sparse factorisation a step."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array
from beltrami._core.factorizations.cholesky import SparseCholesky
from beltrami._core.machine import cost
from beltrami.lipschitz.exact import cones
from beltrami.lipschitz.exact.cone_program import ConeProgram

_USUAL_STEPS = 40
_SHY = 0.99  # of the way to the boundary


class Iterate(NamedTuple):
    x: Array
    s: Array  # the cones' slacks, Gx + h
    z: Array  # their multipliers
    mu: float  # the loss's multiplier


class _Direction(NamedTuple):
    x: Array
    s: Array  # scaled
    z: Array  # scaled
    mu: float
    room: float
    reach: float  # the multiple of it that ends on the boundary


def iterates(program: ConeProgram) -> Iterator[Iterate]:
    """Feasible points that approach the optimum, for as long as rounding allows."""
    x = program.start
    s = program.slacks(x) + program.offsets
    z = cones.reflect(s) / cones.determinant(s)
    # Against so many cones, a lone barrier term would let the iterates jam on the loss's curved boundary.
    weight = 0.0 if program.epsilon is None else 1 + s.shape[1] / 100
    level = program.first_gap / s.shape[1]
    mu = 1.0 if program.epsilon is None else weight * level / (program.epsilon - program.loss(x))
    state, cholesky = Iterate(x, s, level * z, mu), SparseCholesky(program.pattern())
    seconds = _USUAL_STEPS * cholesky.fronts.multiplications / cost.MULTIPLICATIONS_A_SECOND
    cost.foretell(program.task, seconds, program.remedy)
    while True:
        with np.errstate(all="ignore"):
            following = _Newton(program, state, weight, cholesky).step()
        if following is None:
            return
        yield (state := following)


class _Newton:
    """The optimality conditions, linearised at one iterate. ``room`` is ε less the loss."""

    def __init__(self, program: ConeProgram, state: Iterate, weight: float, cholesky: SparseCholesky) -> None:
        self.program, self.state, self.weight, self.cholesky = program, state, weight, cholesky
        self.scaling = cones.Scaling(state.s, state.z)
        self.gradient, self.curvature = program.loss_derivatives(state.x)
        self.room = 0.0 if program.epsilon is None else program.epsilon - program.loss(state.x)
        self.residual = program.objective + state.mu * self.gradient - program.forces(state.z)

    def step(self) -> Iterate | None:
        (x, s, z, mu), program = self.state, self.program
        matrix = program.stiffness(self.scaling.inverse_square()) + mu * self.curvature
        if not np.isfinite(matrix.data).all() or (solve := self._factor(matrix)) is None:
            return None
        self._solve, self._response = solve, solve(self.gradient) if self.weight else self.gradient
        gap = float(np.sum(self.scaling.point**2)) + mu * self.room
        move = self._corrected(gap)
        length = program.trusted(x, move.x, min(_SHY * move.reach, 1), 0.01 * gap / mu)
        while program.epsilon is not None and length > 1e-9:
            if program.epsilon - program.loss(x + length * move.x) > 0.3 * (self.room + length * move.room):
                break
            length *= 0.8
        if not length > 1e-9:
            return None
        s, z = s + length * program.slacks(move.x), z + length * self.scaling.inverse(move.z)
        return Iterate(x + length * move.x, s, z, mu + length * move.mu)

    def _corrected(self, gap: float) -> _Direction:
        """Mehrotra's predictor and corrector, and then Gondzio's corrector for the cones that block the way."""
        mu, point = self.state.mu, self.scaling.point
        guess = self._direction(-point, -mu * self.room, 0.0, 0.0)
        length, bent = min(guess.reach, 1), self.curvature @ guess.x
        # Newton's method needs many steps down an exponential's tail, and the barrier must wait for it.
        wait = min(mu * guess.x @ bent, gap) if self.program.exponential else 0
        target = max(gap * (1 - length) ** 2, gap / 100, wait / 2) / (point.shape[1] + self.weight)
        wanted = -cones.product(guess.s, guess.z) * min(4 * length, 1)  # a short guess foretells little
        wanted[0] += target
        product = self.weight * target - mu * self.room - guess.mu * guess.room * length
        of_the_loss = (product, length * guess.x @ bent / 2, length * guess.mu * bent)
        move = self._direction(self.scaling.divide(wanted) - point, *of_the_loss)
        if move.reach > 0.9:
            return move
        hope = min(move.reach + 0.3, 1)
        wanted += cones.pull_between(
            cones.product(point + hope * move.s, point + hope * move.z), target / 5, 5 * target
        )
        return max(
            move, self._direction(self.scaling.divide(wanted) - point, *of_the_loss), key=lambda d: d.reach
        )

    def _factor(self, matrix: sparse.csr_array) -> Callable[[Array], Array] | None:
        """Near the optimum rounding can spoil definiteness. A shift restores it, and refinement undoes that."""
        for shift in (1e-15, 1e-13, 1e-11, 1e-9):
            try:
                solve = self.cholesky.factor(matrix, shift)
            except np.linalg.LinAlgError:
                continue
            return functools.partial(_refined, solve, matrix)
        return None

    def _direction(self, total: Array, product: float, bend: float, twist: Array | float) -> _Direction:
        """Solves Δs + Δz = total and μ Δroom + room Δμ = product. ``bend`` and ``twist`` are second-order
        terms of the loss and of μ times its gradient."""
        mu, response = self.state.mu, self._response
        dx = self._solve(self.program.forces(self.scaling.inverse(total)) - self.residual - twist)
        dmu = droom = 0.0
        if self.weight:
            dmu = float(
                (self.gradient @ dx + product / mu + bend) / (self.gradient @ response + self.room / mu)
            )
            dx, droom = dx - dmu * response, (product - self.room * dmu) / mu
        ds = self.scaling.inverse(self.program.slacks(dx))
        dz = total - ds
        falling = [-now / change for now, change in ((mu, dmu), (self.room, droom)) if change < 0]
        return _Direction(
            dx, ds, dz, dmu, droom, min(self.scaling.reach(ds), self.scaling.reach(dz), *falling)
        )


def _refined(solve: Callable[[Array], Array], matrix: sparse.csr_array, b: Array) -> Array:
    x = solve(b)
    miss = b - matrix @ x
    return x if np.abs(miss).max() <= 1e-10 * np.abs(b).max() else x + solve(miss)
