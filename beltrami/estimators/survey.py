"""What each point's neighbourhood says about a cloud: its noise, its density, its edges and its flaws."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from scipy import special

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask, T
from beltrami._core.saving.records import Record
from beltrami.estimators.dimension import LINED
from beltrami.estimators.flaws.patches import Patches, patches_at
from beltrami.estimators.flaws.sheets import two_sheets
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.search.components import by_size, components
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.shape import Shape

_THICK = 0.4  # a patch whose thickness is this much of its width is no manifold, whatever the others are
_THIN = 0.2  # and one this thin is sound
_SLENDER = 0.04  # a width over the reach, below which a patch lacks a dimension
_BY_CHANCE = 0.003  # the share of a smooth manifold that may be taken for creases or close sheets
_WIDENINGS = 3  # doublings of a patch that lies on too few scan lines
_ACROSS_LINES = 0.25  # the width over the reach of a patch that spans enough of them. Half a disc has 0.26
_CAUSES = {
    "placeholders": "are piled up in one place, like placeholders for missing data",
    "outliers": "are outliers, off the manifold that the others lie on",
    "other_dimension": "lie in a part of another dimension",
    "crease": "lie beside a crease or a crossing, where there is no tangent plane",
    "close_sheets": "lie where two sheets are closer than a neighbourhood is wide",
}


def _finding(marked: Mask, cause: str) -> str:
    """Say how many points are marked, which, and what holds for them."""
    return f"{marked.sum():,} of {len(marked):,} points ({checks.name_rows(marked)}) {cause}"


def _spacings_a_radius(dim: int) -> float:
    """Give the side of a cube that has the volume of the unit ball."""
    return math.sqrt(math.pi) * math.exp(-math.lgamma(dim / 2 + 1) / dim)


def _unmarked() -> Any:
    return field(default_factory=lambda: np.zeros(0, bool))


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Record):
    """Arrays have an entry for each row of the cloud. Outliers and placeholders count towards no figure."""

    dim: int
    spacing: float  # (volume / N)^(1/d), from the typical density of the points
    noise: float  # the typical deviation from a smooth manifold, along one normal
    density_spread: float  # the 95th percentile of the density over the 5th, beyond what chance gives
    duplicates: int  # rows that repeat another
    components: int
    component: Indices  # numbered by size, from 0 for the largest; -1 for outliers and placeholders
    thickness: Array  # of the neighbourhood about a fitted quadric, over its least width; NaN for those too
    boundary: Mask  # the neighbours lie to one side
    singular: Mask  # there is no manifold of this dimension here, for a reason below or another
    _: KW_ONLY
    stretch: float = 1.0  # the spacing across scan lines over that along them; about 1 without scan lines
    outliers: Mask = _unmarked()  # off the manifold that the other points lie on
    placeholders: Mask = _unmarked()  # piled up in one place, as rows that stand for missing data are
    crease: Mask = _unmarked()  # the neighbourhood holds two sheets that meet
    close_sheets: Mask = _unmarked()  # the neighbourhood holds two sheets side by side
    other_dimension: Mask = _unmarked()  # in a part that is thicker or thinner than the rest

    def __post_init__(self) -> None:
        for name in _CAUSES:
            if np.shape(getattr(self, name)) == (0,):
                object.__setattr__(self, name, np.zeros_like(self.singular))

    @property
    def ball_radius(self) -> float:
        """The radius of a typical ball that holds one point."""
        return self.spacing / _spacings_a_radius(self.dim)

    def findings(self) -> list[str]:
        """Say what sets the cloud apart from an even sample of a smooth manifold, in a sentence each."""
        said = []
        if self.stretch >= LINED:
            said.append(
                f"the points lie on scan lines, {self.stretch:.0f} times as far apart as along a line"
            )
        unexplained = self.singular.copy()
        for name, cause in _CAUSES.items():
            marked = getattr(self, name)
            unexplained &= ~marked
            if marked.mean() > (_BY_CHANCE if name in ("crease", "close_sheets") else 0):
                said.append(_finding(marked, cause))
        if unexplained.mean() > _BY_CHANCE:
            said.append(
                _finding(unexplained, "lie where the cloud is too rough or too sparse for a manifold")
            )
        return said


def survey_of(points: Array, dim: int | None = None, mesh: Mesh | None = None) -> Survey:
    """Survey a cloud, whose dimension is estimated unless it is given."""
    shape = Shape.of(Tree(points), dim, mesh)
    body = shape.body
    least = max(shape.neighbors, 3 * math.comb(shape.dim + 2, 2))
    count = min(shape.gauge.count if shape.gauge else least, shape.size)
    patches = _patches(shape, count)
    wide = min(max(2 * min(count, shape.neighbors), 64), shape.size)
    extents = _patches(shape, wide)
    other = np.zeros(shape.size, bool)
    other[shape.sites[shape.other_dimension]] = True
    crease, close = _sheets(shape, patches, other)
    thickness = patches.thickness
    singular = thickness > np.clip(4 * np.median(thickness), _THIN, _THICK) * _allowance(shape, thickness)
    singular |= (patches.width < _SLENDER * patches.reach) | crease | close | other
    boundary = _one_sided(extents, shape.dim) & ~singular
    links = max(shape.neighbors // 2, 16) * (1 + (shape.dim == 1))
    if mesh is not None:
        pieces = np.empty(shape.size, np.intp)
        pieces[shape.sites[~shape.left_out]] = mesh.pieces[~shape.left_out]
        component = by_size(pieces)
    else:
        component = components(body, min(links, shape.size))
    smooth = ~singular if not singular.all() else singular
    normals = max(points.shape[1] - shape.dim, 1)

    def by_row(data: T, missing: float) -> T:
        whole = data[shape.sites]
        whole[shape.left_out] = missing
        return whole  # type: ignore[return-value]

    return Survey(
        dim=shape.dim,
        spacing=shape.spacing * _spacings_a_radius(shape.dim),
        stretch=shape.stretch,
        noise=float(np.median(patches.deviation[smooth])) / math.sqrt(normals),
        density_spread=_density_spread(extents.reach, ~boundary & ~other, shape.dim, wide),
        duplicates=shape.duplicates,
        components=int(component.max()) + 1,
        component=by_row(component, -1),
        thickness=by_row(thickness, math.nan),
        boundary=by_row(boundary, False),
        singular=by_row(singular, True),
        outliers=shape.outliers,
        placeholders=shape.placeholders,
        crease=by_row(crease, False),
        close_sheets=by_row(close, False),
        other_dimension=shape.other_dimension,
    )


def _patches(shape: Shape, count: int) -> Patches:
    """Fit a patch at every point of the body, and a wider one where it spans too few scan lines."""
    body = shape.body
    figures = np.empty((len(Patches.__annotations__), shape.size))
    rows = body.order
    for doubling in range(1 + _WIDENINGS * shape.lined):
        found = patches_at(body, body.points[rows], count << doubling, shape.dim)
        figures[:, rows] = [*vars(found).values()]
        rows = rows[found.width < _ACROSS_LINES * found.reach]
    return Patches(*figures)


def _allowance(shape: Shape, thickness: Array) -> float:
    """Give the factor by which noise in many normal directions thickens every patch."""
    return (
        max(1.0, 2 * float(np.median(thickness)) / _THICK)
        if shape.body.points.shape[1] > shape.dim + 1
        else 1.0
    )


def _sheets(shape: Shape, patches: Patches, other: Mask) -> tuple[Mask, Mask]:
    """Mark the creases and the close sheets in the body."""
    crease = np.zeros(shape.size, bool)
    close = np.zeros(shape.size, bool)
    if shape.gauge is not None:
        rows = shape.body.order[(shape.gauge.rough(patches) & ~other)[shape.body.order]]
        crease[rows], close[rows] = two_sheets(shape.body, shape.gauge, rows, patches.deviation[rows])
    return crease, close


def _one_sided(extents: Patches, dim: int) -> Mask:
    """Mark the neighbourhoods that lie to one side. A density gradient leans too, but has depth."""
    # The centroid of half a unit ball.
    half = math.exp(special.gammaln(dim / 2 + 1) - special.gammaln((dim + 3) / 2)) / math.sqrt(math.pi)
    return (extents.lean > 0.7 * half) & (extents.depth < 0.3)


def _density_spread(reach: Array, inner: Mask, dim: int, count: int) -> float:
    """Give the 95th percentile of the density over the 5th, less the spread of a Poisson count."""
    levels = -dim * np.log(reach[inner] if inner.any() else reach)
    return math.exp(math.sqrt(max(0, np.ptp(np.quantile(levels, [0.05, 0.95])) ** 2 - 3.29**2 / count)))
