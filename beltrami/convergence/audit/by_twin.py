"""The twin of a scanned surface in place of the truth."""

import numpy as np

from beltrami._core.arrays import Array, Mask
from beltrami.convergence.audit.patches import LARGE
from beltrami.convergence.audit.scale import unit_of_error
from beltrami.convergence.audit.twin import Twin
from beltrami.convergence.audit.yardstick import Method, NoEstimate, Yardstick
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.measure.scoring import is_known
from beltrami.convergence.quantities.auditable import Auditable, Surface
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.orientation.sides import outside, wound_outwards
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.survey import Survey

_DOUBT = 0.1  # radians by which the twin's normal may be off, beyond which a point is not judged
# Radians over the survey's ball radius. A sharper bend is a rounded crease, and has no curvature to speak of.
_SHARPEST = 0.3
_SIGNAL = 0.2  # of the values' variance, which must be smooth for their derivatives to mean anything


def by_twin(
    quantity: Auditable,
    scan: Inputs,
    survey: Survey,
    usable: Mask,
    mesh: Mesh | None,
    rng: np.random.Generator,
) -> Yardstick:
    """Build the twin from the ``usable`` points, and take its exact values for the truth."""
    points = scan["points"]
    values = scan.get("values", np.empty((len(points), 0)))
    twin = Twin.of(points, values, usable, survey.stretch, quantity.of_derivatives)
    judged = is_known(np.column_stack([twin.feet, twin.values])) & (twin.doubts < _DOUBT)
    if quantity.is_second_order:
        judged &= ~(
            survey.crease & (np.linalg.norm(twin.shapes, axis=(1, 2)) * survey.ball_radius > _SHARPEST)
        )
    if judged.sum() < usable.sum() / 2:
        raise NoEstimate(
            "no smooth surface fits most of the points: they are too few or too rough for the shape"
        )
    if values.size and twin.values[judged].var(axis=0).sum() < _SIGNAL * values[judged].var(axis=0).sum():
        raise NoEstimate("the values are mostly noise at this spacing")
    outward = scan.get("normals")
    if outward is None and quantity.is_oriented and mesh is not None:
        outward = wound_outwards(mesh).vectors
    elif outward is None and quantity.is_oriented:
        outward = np.zeros_like(points)
        outward[judged] = outside(twin.normals[judged], Tree(twin.feet[judged])).vectors
    known, is_zero = _truth(quantity, twin, judged, outward)
    unit, name = unit_of_error(
        quantity, known, points[judged], values[judged], 2, survey.ball_radius, is_zero
    )
    twin_points, twin_values = twin.scanned(points, values, rng)
    scanned = scan | {"points": twin_points} | ({"values": twin_values} if values.size else {})
    truth = np.full((len(points), *known.shape[1:]), np.nan)
    truth[judged] = known
    second = None
    if len(points) <= LARGE:  # the twin's own twin differs from it by about as much as it does from the truth
        twin = Twin.of(twin_points, twin_values, usable, survey.stretch, quantity.of_derivatives)
        both = judged & is_known(np.column_stack([twin.feet, twin.values]))
        second = truth.copy()
        second[both] = _truth(quantity, twin, both, outward)[0]
    pieces = None if "normals" in scan else survey.component
    return Yardstick(
        Method.TWIN, quantity, 2, scan, truth, judged, unit, name, scanned, second, pieces=pieces
    )


def _truth(quantity: Auditable, twin: Twin, judged: Mask, outward: Array | None) -> tuple[Array, bool]:
    """Give the quantity at the judged points, and whether it is zero but for the twin's own error."""
    normals = twin.normals[judged]
    tangents = np.linalg.qr(normals[..., None], mode="complete").Q[..., 1:].mT
    forms = tangents @ twin.shapes[judged] @ tangents.mT
    if outward is not None:
        forms *= np.copysign(1, np.vecdot(normals, outward[judged]))[:, None, None]
    surface = Surface(normals, tangents, np.linalg.eigvalsh(forms), twin.derivatives[judged])
    return quantity.on_surface(surface), quantity.vanishes_on(
        surface, float(np.mean(twin.degrees[judged] == 1))
    )
