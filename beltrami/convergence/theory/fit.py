"""The bias and the variance of a local polynomial fit's Laplacian, at a finite width.

The bias is that of the fit on a quadrature of each ball. The variance is that of one point's influence, times a
factor for the number of neighbours, since a few of them determine a polynomial worse than that suggests.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami.convergence.theory import balls, series
from beltrami.convergence.theory.kernels import FLAT, Fit, unit_ball
from beltrami.convergence.theory.model import TOO_WIDE, Model
from beltrami.convergence.theory.population import Population
from beltrami.estimators.local.polynomial import LocalPolynomial
from beltrami.estimators.local.stencils import monomials

_MOST_DIM = 3
_CENTRES = 256  # quasi-random ones, which give a mean square to a few percent
_LEAST_REMAINDER = 1e-7  # (ε / reach)^(degree + 2) in the narrowest ball. Below it, rounding would show
_COUNTS = 2.0 ** np.arange(4)  # times the fewest neighbours: those at which the factor is found
_FLAT_FITS = 4000  # behind each factor
_WIDTHS = 40  # tried for the best one


class _Linearised(NamedTuple):
    """A fit on each ball's quadrature. An influence is the estimate's change for a unit share of the neighbours."""

    estimate: Array  # (centres,)
    through_values: Array  # (centres, nodes): the influence of a node by its value
    through_plane: Array  # and by tilting the tangent plane


class FitModel(Model):
    """Tabulates each centre's ball at a ladder of radii, less the leading powers of the radius."""

    def __init__(self, fit: Fit, population: Population) -> None:
        manifold = population.manifold
        if manifold.dim > _MOST_DIM:
            raise NotKnownError(
                f"theory knows a local fit up to dimension {_MOST_DIM}, and {manifold} has more"
            )
        self._fit = fit
        self._dim = manifold.dim
        self._fewest = _fewest(fit, self._dim)
        self._function = population.function
        self._centres = manifold.sample(_CENTRES, population.density, rng=0, sampling="quasi-random")
        steps = math.ceil(-math.log(_LEAST_REMAINDER, series.STEP) / (fit.degree + 2))
        self._radii = population.least_radius / series.STEP ** np.arange(steps + 1)[::-1]
        tilt = fit.degree if fit.is_corrected else 1
        self._powers = np.array(
            [[self._dim], [fit.order], [2 * fit.degree - 2], [fit.degree - 1 + tilt], [2 * tilt]]
        )
        table = np.array([self._in_balls(radius) / radius**self._powers for radius in self._radii])
        for narrower, row in itertools.pairwise(
            table
        ):  # a ball with no quadrature is scaled from a narrower one
            np.copyto(row, narrower, where=np.isnan(row))
        self._table = table[:, :, np.isfinite(table[0]).all(axis=0)]
        self._count = self._table.shape[2]

    def squares(self, width: float, size: float) -> Array:
        share, bias, by_values, mixed, by_plane = self._at(self._radius(width, size))
        counts = size * np.minimum(share, 1)
        excess = _excess(self._fit, self._dim)
        factor = np.exp(
            np.interp(self._fewest / counts, np.append(0, 1 / _COUNTS[::-1]), np.append(0, excess[::-1]))
        )
        variances = (factor * by_values + 2 * np.sqrt(factor) * mixed + by_plane) / counts
        # A leading term that is zero may be extrapolated to just below that.
        return np.array([np.mean(bias**2), np.mean(np.maximum(variances, 0))])

    def widths(self, size: float) -> Array:
        """The error grows with the width, but for the fewest neighbours. So sixteen times those are enough."""
        counts = self._fewest * np.geomspace(1, 16, _WIDTHS)
        if self._fit.width_name == "neighbors":
            return np.unique(np.ceil(counts))
        return np.array([self._holding(count / size).max() for count in counts * 1.001])

    def kernel_points(self, width: float, size: float) -> float:
        if self._fit.width_name == "neighbors":
            return width
        return size * min(float(self._at(self._radius(width, size))[0].min()), 1)

    def objection(self, width: float, size: float) -> str:
        if self.kernel_points(width, size) < self._fewest:
            return f"there are too few neighbours, under {self._fewest} where they are fewest"
        return TOO_WIDE if self._radius(width, size).max() > self._radii[-1] else ""

    def _radius(self, width: float, size: float) -> Array:
        return (
            self._holding(width / size)
            if self._fit.width_name == "neighbors"
            else np.full(self._count, width)
        )

    def _holding(self, share: float) -> Array:
        """Find the radius of the ball about each centre that holds this share of the points."""
        radii = np.full(self._count, self._radii[0])
        for _ in range(5):
            radii = radii * (share / self._at(radii)[0]) ** (1 / self._dim)
        return radii

    def _at(self, radii: Array) -> Array:
        """Interpolate the table in ε², at a radius for each centre. Beyond the widest only the powers change."""
        below = np.clip(np.searchsorted(self._radii, radii) - 1, 0, len(self._radii) - 2)
        squares = self._radii**2
        step = np.minimum((radii**2 - squares[below]) / (squares[below + 1] - squares[below]), 1)
        low, high = (self._table[row, :, np.arange(self._count)].T for row in (below, below + 1))
        return np.asarray((low + step * (high - low)) * radii**self._powers)

    def _in_balls(self, radius: float) -> Array:
        """Give each ball's share of the points, the bias, and the mean products of the two influences."""
        nodes, volumes = balls.about(self._centres, radius, self._radii[-1], _rule(self._fit, self._dim))
        sound = np.isfinite(volumes).all(axis=1)
        centres = self._centres[sound]
        nodes = nodes[np.repeat(sound, volumes.shape[1])]
        shape = volumes[sound].shape
        masses = volumes[sound] * centres.density(nodes).reshape(shape)
        offsets = nodes.points.reshape(*shape, -1) - centres.points[:, None]
        rises = self._function(nodes).reshape(shape) - self._function(centres)[:, None]
        shares = masses / masses.sum(axis=1, keepdims=True)
        estimate, a, b = _linearised(self._fit, self._dim, offsets / radius, rises, shares)
        bias = estimate / radius**2 - self._function.laplacian(centres)
        products = [np.vecdot(shares, product) / radius**4 for product in (a * a, a * b, b * b)]
        row = np.full((len(self._powers), _CENTRES), np.nan)
        row[:, sound] = [masses.sum(axis=1), bias, *products]
        return row


def _linearised(fit: Fit, dim: int, offsets: Array, rises: Array, shares: Array) -> _Linearised:
    """Fit the values and the points themselves over each principal plane, in balls of radius 1."""
    frames = np.linalg.eigh((offsets.mT * shares[:, None]) @ offsets)[1][..., -dim:]
    local = offsets @ frames
    radii = np.linalg.norm(offsets, axis=2)
    data = np.concatenate([rises[..., None], offsets], axis=2)
    design = monomials(local, fit.degree)
    if fit.has_intercept:
        design = np.concatenate([design, np.ones_like(design[..., :1])], axis=2)
    stencils, coefficients, residuals = _least_squares(design, data, shares, fit.profile(radii.ravel()))
    rows, columns = np.triu_indices(dim)
    quadratic = slice(dim, dim + len(rows))
    slopes = coefficients[:, :dim, 0]
    tangents = coefficients[:, :dim, 1:] if fit.is_corrected else frames.mT
    metric = np.linalg.inv(tangents @ tangents.mT)
    along = (metric @ slopes[..., None])[..., 0]
    gradient = (along[:, None] @ tangents)[:, 0]
    trace = 2 * metric[:, None, rows, columns]  # of the Hessian, from the coefficients of u_r u_s
    traces = (trace @ coefficients[:, quadratic])[:, 0]
    bending = traces[:, 1:]
    adjusted = np.concatenate([np.ones((len(gradient), 1)), -gradient * fit.is_corrected], axis=1)
    through_values = (trace @ stencils[:, quadratic])[:, 0] * np.vecdot(residuals, adjusted[:, None])
    if not fit.is_corrected:
        stencils, _, residuals = _least_squares(local, data, shares, FLAT(radii.ravel()))
    through_plane = -(along[:, None] @ stencils[:, :dim])[:, 0] * np.vecdot(
        residuals[..., 1:], bending[:, None]
    )
    return _Linearised(np.vecdot(traces, adjusted), through_values, through_plane)


def _least_squares(design: Array, data: Array, shares: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Give the stencils for a unit share at each node, the coefficients, and the residuals."""
    weighted = design.mT * weights.reshape(shares.shape)[:, None]
    stencils = np.asarray(np.linalg.solve(weighted @ (shares[..., None] * design), weighted), float)
    coefficients = stencils @ (shares[..., None] * data)
    return stencils, coefficients, data - design @ coefficients


@functools.cache
def _excess(fit: Fit, dim: int) -> Array:
    """Give the logarithm of a fit's variance over that of the influence, for each of the ``_COUNTS``.

    It is a constant of the fit, whatever the manifold. It has no closed form, so it is found from uniform points
    of a flat cube, for the first power of x that the fit does not reproduce.
    """
    rule = _rule(fit, dim)
    nodes = rule.nodes.reshape(1, -1, dim)
    shares = rule.weights.reshape(1, -1) / rule.weights.sum()
    power = fit.degree + 1
    influence = np.vecdot(
        shares, _linearised(fit, dim, nodes, nodes[..., 0] ** power, shares).through_values ** 2
    )
    ratios = []
    for count in np.round(_fewest(fit, dim) * _COUNTS).astype(int):
        size = max(_FLAT_FITS * count // 8, 4**dim * 4 * count)
        radius = (count / (size * float(unit_ball(dim)))) ** (1 / dim)
        points = np.random.default_rng(0).random((size, dim)) - 0.5
        inner = np.flatnonzero(np.abs(points).max(axis=1) < 0.5 - 1.5 * radius)[:_FLAT_FITS]
        kernel = "uniform" if fit.profile == FLAT else "taper"
        width = {"neighbors": int(count)} if fit.width_name == "neighbors" else {"radius": radius}
        flat = LocalPolynomial(fit.degree, dim=dim, kernel=kernel, intercept=fit.has_intercept, **width)
        stencils = flat.fit(points).operator(inner).tocoo()
        steps = (points[stencils.col, 0] - points[inner[stencils.row], 0]) / radius
        errors = np.bincount(stencils.row, stencils.data * radius**2 * steps**power)
        ratios.append(count * errors.var() / influence[0])
    return np.log(ratios)


def _fewest(fit: Fit, dim: int) -> int:
    """Give the fewest neighbours for which the error's mean square is steady.

    Near the number of coefficients it is ruled by rare, nearly singular fits. In a ball of a given radius the count
    varies too, and should stay above that by three deviations.
    """
    steady = math.comb(fit.degree + dim, dim) * 3 // 2 + 3
    return steady if fit.width_name == "neighbors" else round(steady + 3 * math.sqrt(steady))


def _rule(fit: Fit, dim: int) -> balls.UnitBall:
    return balls.UnitBall.of(dim, 2 * fit.degree + 3)
