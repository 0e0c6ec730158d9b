"""A twin of a scan: the same points, noise and flaws, on a surface whose calculus is known exactly.

Patches of every size are blended into one implicit function, so that the best fits count most and none is
blended across a crease. The scan is projected on its zero set, and the residuals are put back with random signs.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from beltrami._core.arrays import Array, Mask
from beltrami._core.machine.threads import map_blocks
from beltrami.convergence.audit.blend import blended, patch_normals
from beltrami.convergence.audit.patches import Cover, Patches, covered

_SAME_SIDE = (0.95, 0.8)  # the cosine between two patches' normals, for the shape and for the functions
# Times the noise's variance, which is five deviations: a point farther from the twin is an outlier.
_STRAY = 25
_SLIGHT = 1e-3  # of a patch's radius. On clean points, a residual this small is the twin's own and no flaw
# Of the points. More would have bent the patches, which are then fitted again without them.
_FEW_STRAYS = 0.002
_ROWS_AT_ONCE = 20_000
Derivative = Callable[[Array, Array], Array]  # keeps what is wanted of the gradients and the Hessians


@dataclass(frozen=True, eq=False)
class Twin:
    """Each field has a row for each point of the scan, and is NaN where the twin has no surface."""

    feet: Array  # the points, projected on the surface
    normals: Array  # which may point either way
    shapes: Array  # the shape operators for those normals, (N, 3, 3)
    values: Array  # the functions at the feet, (N, m)
    derivatives: Array  # of the functions along the surface, as asked for: (N, m), (N, m, 3) or (N, m, 3, 3)
    degrees: Array  # of the patch that explains the point best
    doubts: Array  # the angle by which that patch's misfit may tilt the normal
    noise: Array  # the variance along the normal that is to be expected, the twin's misfit included

    @classmethod
    def of(cls, points: Array, values: Array, usable: Mask, stretch: float, derivative: Derivative) -> "Twin":
        """Build the twin from the ``usable`` points, less any that turn out to lie off the surface."""
        twin = _built(points, values, usable, stretch, derivative)
        strays = twin._strays(points)
        if strays.mean() > _FEW_STRAYS:
            twin = _built(points, values, usable & ~strays, stretch, derivative)
            strays = twin._strays(points)
        for part in fields(twin):
            getattr(twin, part.name)[strays] = np.nan
        return twin

    def _strays(self, points: Array) -> Mask:
        return np.asarray(np.sum((points - self.feet) ** 2, axis=1) > _STRAY * self.noise)

    def scanned(self, points: Array, values: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Scan the twin: give the points and values with each residual kept or mirrored. Other rows stay."""
        is_known = np.isfinite(self.feet[:, 0]) & np.isfinite(self.values).all(axis=1)
        is_mirrored = (is_known & (rng.random(len(points)) < 0.5))[:, None]
        mirrored_values = np.where(is_mirrored, 2 * self.values - values, values)
        return np.where(is_mirrored, 2 * self.feet - points, points), mirrored_values


def _built(points: Array, values: Array, usable: Mask, stretch: float, derivative: Derivative) -> Twin:
    origin = np.median(points[usable], axis=0)
    scales = values[usable].std(axis=0)
    scales[scales == 0] = 1
    own = points[usable] - origin
    patches, covers, noise = covered(own, np.ascontiguousarray(values[usable] / scales), stretch)
    parts = map_blocks(lambda part: _block(patches, covers, own, part, derivative), len(own), _ROWS_AT_ONCE)
    feet, normals, shapes, smooth, derivatives, degrees, doubts, misfits = map(
        np.concatenate, zip(*parts, strict=True)
    )
    derivatives *= scales.reshape(-1, *[1] * (derivatives.ndim - 2))
    known = (feet + origin, normals, shapes, smooth * scales, derivatives, degrees, doubts, noise + misfits)
    arrays = [np.full((len(points), *array.shape[1:]), np.nan) for array in known]
    for whole, array in zip(arrays, known, strict=True):
        whole[usable] = array
    return Twin(*arrays)


def _block(
    patches: Patches, covers: list[Cover], points: Array, part: slice, derivative: Derivative
) -> tuple[Array, ...]:
    here = points[part]
    shape, *functions = (_within(cover, part) for cover in covers)
    anchors = np.zeros(len(here), shape.patches.dtype)
    worst_first = np.argsort(-shape.costs, kind="stable")
    anchors[shape.rows[worst_first]] = shape.patches[worst_first]
    sides = patch_normals(patches, here, np.arange(len(here), dtype=shape.rows.dtype), anchors)
    blend = _on_one_side(patches, 0, here, shape, sides)
    feet = here
    for _ in range(2):  # Newton's steps towards the zero set. The second hardly moves the derivatives
        value, gradient, hessian = (array[:, 0] for array in blended(patches, 0, feet, *blend))
        steepness = np.linalg.norm(gradient, axis=1)
        normals = gradient / steepness[:, None]
        feet = feet - (value / steepness)[:, None] * normals
    projectors = np.eye(3) - normals[:, :, None] * normals[:, None]
    shapes = projectors @ hessian @ projectors / steepness[:, None, None]
    smooth = derivatives = np.empty((len(here), 0))
    if functions:
        smooth, gradients, hessians = blended(
            patches, 1, feet, *_on_one_side(patches, 1, here, functions[0], sides)
        )
        bending = (gradients @ normals[..., None])[..., None] * shapes[:, None]
        hessians = projectors[:, None] @ hessians @ projectors[:, None] - bending
        derivatives = derivative(gradients @ projectors, hessians)
    degrees = np.where(np.isnan(value), np.nan, patches.degrees[anchors, 0])
    misfits = patches.misfits[anchors, 0]
    # Markov's bound on a polynomial's slope.
    doubts = (degrees + 1) ** 2 * np.sqrt(misfits / patches.squares[anchors])
    return (
        feet,
        normals,
        shapes,
        smooth,
        derivatives,
        degrees,
        doubts,
        misfits + _SLIGHT**2 * patches.squares[anchors],
    )


def _within(cover: Cover, part: slice) -> Cover:
    """Give the pairs of a block of points, with rows that count from its start."""
    pairs = slice(*np.searchsorted(cover.rows, np.array([part.start, part.stop], cover.rows.dtype)))
    return Cover(cover.rows[pairs] - part.start, cover.patches[pairs], cover.costs[pairs])


def _on_one_side(
    patches: Patches, group: int, points: Array, cover: Cover, sides: Array
) -> tuple[np.ndarray, ...]:
    """Keep the patches that face as each point's best one does. Give where each point's start, and their shares."""
    cosines = np.vecdot(patch_normals(patches, points, cover.rows, cover.patches), sides[cover.rows])
    kept = np.abs(cosines) > _SAME_SIDE[group]
    rows = cover.rows[kept]
    chosen = cover.patches[kept]
    least = np.full(len(points), np.inf)
    np.minimum.at(least, rows, patches.costs[chosen, group])
    shares = np.copysign((least[rows] / patches.costs[chosen, group]) ** 2, cosines[kept])
    return np.searchsorted(rows, np.arange(len(points) + 1)), chosen, shares
