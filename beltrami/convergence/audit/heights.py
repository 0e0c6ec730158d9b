"""Polynomial heights over a plane, fitted at the degree that the points bear. These loops are compiled.

A fit has channels: the first is the height, and any others are the values of functions. They form two groups,
the shape and the functions, and each group chooses its own degree.
"""

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined

TOP = 6  # the highest degree. It only serves to test the lower ones
POWERS = np.array([(degree - b, b) for degree in range(TOP + 1) for b in range(degree + 1)])
TERMS = np.array([(degree + 1) * (degree + 2) // 2 for degree in range(TOP + 1)])  # up to each degree
KEPT = int(TERMS[TOP - 1])
# The columns of a group's figures
DEGREE, NOISE, FREEDOM, MISFIT, SHARE = range(5)
_FULLEST = 0.65  # terms for each point, beyond which too few residuals are left to show the noise
# Of a term's spread on an evenly filled disc. With less, as across too few scan lines, it is not.
_DETERMINED = 0.05
_SIGNIFICANT = 2  # standard deviations of χ², by which higher terms must stand out from the noise
MISFIT_WEIGHT = 5  # a misfit is smooth, and so harms a derivative more than as much noise does
_ROUNDING = 1e-14  # of the sum of squares, below which a residual is lost in the normal equations


def _pivots_on_a_disc() -> Array:
    """Give each term's mean square on the unit disc, once the earlier terms have been taken out of it."""
    nodes, weights = np.polynomial.legendre.leggauss(TOP + 1)
    angles = np.linspace(0, 2 * np.pi, 2 * TOP + 2, endpoint=False)
    u, v = (np.outer(np.sqrt((nodes + 1) / 2), turn(angles)).reshape(-1, 1) for turn in (np.cos, np.sin))
    design = (
        u ** POWERS[:, 0]
        * v ** POWERS[:, 1]
        * np.sqrt(np.repeat(weights / 2 / len(angles), len(angles)))[:, None]
    )
    return np.asarray(np.diag(np.linalg.qr(design, mode="r")) ** 2)


_EVEN_PIVOTS = _pivots_on_a_disc()


@compiled
def spreads(
    points: Array, centres: Array, starts: Indices, members: Indices, inner: float
) -> tuple[Array, Array, Array]:
    """Give each neighbourhood's squared radius, and the centroid and covariance of its ``inner`` share by area."""
    squares = np.zeros(len(centres))
    centroids = np.zeros((len(centres), 3))
    covariances = np.zeros((len(centres), 3, 3))
    for patch in range(len(centres)):
        for place in range(starts[patch], starts[patch + 1]):
            squares[patch] = max(squares[patch], squared_distance(points, members[place], centres, patch))
        count = 0
        for place in range(starts[patch], starts[patch + 1]):
            row = members[place]
            if squared_distance(points, row, centres, patch) <= inner * squares[patch]:
                count += 1
                for i in range(3):
                    offset = points[row, i] - centres[patch, i]
                    centroids[patch, i] += offset
                    for j in range(3):
                        covariances[patch, i, j] += offset * (points[row, j] - centres[patch, j])
        for i in range(3):
            for j in range(3):
                product = centroids[patch, i] * centroids[patch, j] / count
                covariances[patch, i, j] = (covariances[patch, i, j] - product) / count
        for i in range(3):
            centroids[patch, i] = centres[patch, i] + centroids[patch, i] / count
    return squares, centroids, covariances


@compiled
def fit(
    points: Array,
    values: Array,
    centres: Array,
    starts: Indices,
    members: Indices,
    reaches: Array,
    origins: Array,
    axes: Array,
) -> tuple[Array, Array]:
    """Fit the members within each squared reach. Give coefficients, (patches, channels, terms), and figures.

    The figures are (patches, 2, 5). A group whose degree is 0 has no fit that could be tested.
    """
    channels = 1 + values.shape[1]
    coefficients = np.zeros((len(centres), channels, KEPT))
    figures = np.zeros((len(centres), 2, 5))
    moments = np.empty((2 * TOP + 1, 2 * TOP + 1))
    sides = np.empty((channels, len(POWERS)))
    totals = np.empty(channels)
    levels = np.zeros(channels)
    lower = np.empty((len(POWERS), len(POWERS)))
    u = np.empty(2 * TOP + 1)
    v = np.empty(2 * TOP + 1)
    terms = np.empty(len(POWERS))
    for patch in range(len(centres)):
        moments.fill(0)
        sides.fill(0)
        totals.fill(0)
        for channel in range(1, channels):  # taken out, so that a large mean does not cancel
            levels[channel] = values[members[starts[patch]], channel - 1]
        for place in range(starts[patch], starts[patch + 1]):
            row = members[place]
            if squared_distance(points, row, centres, patch) > reaches[patch]:
                continue
            raise_to_powers(along(points, row, origins, axes, patch, 0), u)
            raise_to_powers(along(points, row, origins, axes, patch, 1), v)
            for a in range(2 * TOP + 1):
                for b in range(2 * TOP + 1 - a):
                    moments[a, b] += u[a] * v[b]
            for term in range(len(POWERS)):
                terms[term] = u[POWERS[term, 0]] * v[POWERS[term, 1]]
            for channel in range(channels):
                target = values[row, channel - 1] if channel else along(points, row, origins, axes, patch, 2)
                target -= levels[channel]
                totals[channel] += target * target
                for term in range(len(POWERS)):
                    sides[channel, term] += target * terms[term]
        determined = _factorise(moments, sides, lower)
        for group in range(min(channels, 2)):
            last = channels if group else 1
            _choose_degree(
                sides, totals, lower, group, last, moments[0, 0], determined, figures[patch, group]
            )
            count = TERMS[int(figures[patch, group, DEGREE])] if figures[patch, group, DEGREE] else 0
            for channel in range(group, last):
                for term in range(count - 1, -1, -1):
                    rest = sides[channel, term]
                    for later in range(term + 1, count):
                        rest -= lower[later, term] * coefficients[patch, channel, later]
                    coefficients[patch, channel, term] = rest / lower[term, term]
                coefficients[patch, channel, 0] += levels[channel]
    return coefficients, figures


@inlined
def _factorise(moments: Array, sides: Array, lower: Array) -> int:
    """Do Cholesky's factorisation and the forward solve, skipping the terms that the points do not determine.

    Give the highest degree all of whose terms they do.
    """
    count = moments[0, 0]
    determined = TOP
    for term in range(len(POWERS)):
        degree = POWERS[term, 0] + POWERS[term, 1]
        for earlier in range(term + 1):
            entry = moments[POWERS[term, 0] + POWERS[earlier, 0], POWERS[term, 1] + POWERS[earlier, 1]]
            for k in range(earlier):
                entry -= lower[term, k] * lower[earlier, k]
            if earlier < term:
                lower[term, earlier] = entry / lower[earlier, earlier] if lower[earlier, earlier] else 0.0
            elif TERMS[degree] <= _FULLEST * count and entry > _DETERMINED * count * _EVEN_PIVOTS[term]:
                lower[term, term] = np.sqrt(entry)
            else:
                lower[term, term] = 0.0
                determined = min(determined, degree - 1)
        for channel in range(len(sides)):
            for k in range(term):
                sides[channel, term] -= lower[term, k] * sides[channel, k]
            sides[channel, term] = sides[channel, term] / lower[term, term] if lower[term, term] else 0.0
    return determined


@inlined
def _choose_degree(
    sides: Array,
    totals: Array,
    lower: Array,
    first: int,
    last: int,
    count: float,
    determined: int,
    figures: Array,
) -> None:
    """Take the degree with the least mean squared error. Only a higher one can show a misfit, so one must be left."""
    total = 0.0
    unexplained = 0.0
    for channel in range(first, last):
        total += totals[channel]
        unexplained += totals[channel]
        for term in range(len(POWERS)):
            unexplained -= sides[channel, term] ** 2
    freedom = count
    for term in range(len(POWERS)):
        freedom -= lower[term, term] > 0
    noise = max(unexplained, _ROUNDING * total) / max(freedom, 1.0)
    figures[NOISE] = noise
    figures[FREEDOM] = freedom
    least = np.inf
    for degree in range(1, determined):
        misfit = gain = more = 0.0
        for term in range(TERMS[degree], len(POWERS)):
            more += lower[term, term] > 0
            for channel in range(first, last):
                gain += sides[channel, term] ** 2
            if not POWERS[term, 0]:  # the last of its degree
                chance = more + _SIGNIFICANT * np.sqrt(2 * more * (1 + more / freedom))
                misfit = max(misfit, gain - noise * chance)
        error = MISFIT_WEIGHT * misfit + noise * TERMS[degree]
        if error < least:
            least = error
            figures[DEGREE] = degree
            figures[MISFIT] = misfit / count
            figures[SHARE] = TERMS[degree] / count


@inlined
def squared_distance(points: Array, row: int, centres: Array, patch: int) -> float:
    total = 0.0
    for i in range(3):
        total += (points[row, i] - centres[patch, i]) ** 2
    return total


@inlined
def along(points: Array, row: int, origins: Array, axes: Array, patch: int, axis: int) -> float:
    """Give one of a point's coordinates in a patch's frame."""
    total = 0.0
    for i in range(3):
        total += (points[row, i] - origins[patch, i]) * axes[patch, axis, i]
    return total


@inlined
def raise_to_powers(x: float, powers: Array) -> None:
    powers[0] = 1.0
    for k in range(1, len(powers)):
        powers[k] = powers[k - 1] * x
