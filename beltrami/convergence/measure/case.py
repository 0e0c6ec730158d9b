"""A manifold, and the conditions under which an estimator meets it."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Seed
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import Formula
from beltrami._core.schedule import OfSize
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.shapes.geomstats_bridge import as_manifold
from beltrami.manifolds.shapes.polyhedron import RANGE_SCAN, Polyhedron
from beltrami.manifolds.vector_field import VectorField

DIRICHLET, NEUMANN = BOUNDARY_CONDITIONS = ("dirichlet", "neumann")

_PROBE_SIZE = 1000  # points, which give the shape's size and its medians to a few percent
_MESH_FOR = {"independent": "irregular", "grid": "regular", "scan-lines": "stretched"}
_FLAT = 1e-9  # a curvature below this, in units of the shape's size, is rounding


@dataclass(frozen=True)
class Case:
    """Says how the clouds are drawn that an estimator is measured on.

    Args:
        density: A positive formula; uniform in volume by default.
        sampling: "independent", "quasi-random", "grid" or "scan-lines"; on a polyhedron, also "range-scan".
        noise: The deviation of Gaussian noise on the points: a number, or any function of N.
        outliers: The share of the points that lie anywhere about the shape. They are not scored.
        functions: The test functions of a derivative. By default, a slow wave and a faster one.
        fields: The test fields of a divergence or a vector Laplacian. By default, one made of each wave.
        value_noise: Noise on their values, as ``noise`` is on the points.
        noise_direction: "isotropic", "normal", or a viewpoint for noise along the line of sight.
        stretch: How much farther apart scan lines are than their points, or how long a mesh's triangles are.
        viewpoint: The place from which a range scan is taken. By default each cloud has a random one.
        mesh: "regular", "irregular" or "stretched". By default an estimator that takes ``faces`` gets the mesh
            that is most like the sampling.
        units: The estimator sees every length multiplied by this, and its answer is converted back.
        boundary: True puts points on the boundary. So do "dirichlet" and "neumann", which also name the condition
            of an equation there.
    """

    manifold: Manifold
    density: Formula = None
    sampling: str = "independent"
    noise: float | OfSize = 0
    outliers: float = 0
    _: KW_ONLY
    functions: Sequence[Formula] = ()
    fields: Sequence[Formula] = ()
    value_noise: float | OfSize = 0
    noise_direction: str | Sequence[float] = "isotropic"
    stretch: float | None = None
    viewpoint: Sequence[float] | None = None
    mesh: str | None = None
    units: float = 1
    name: str = ""
    boundary: bool | str = False
    counts_in_the_weak_sense: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "manifold", as_manifold(self.manifold))
        if not isinstance(self.manifold, Manifold):
            raise InputError(f"a case needs a manifold, such as Sphere(); got {self.manifold!r:.80}")
        if self.mesh and (self.outliers or self.sampling != "independent"):
            raise InputError("a mesh places its own vertices, so sampling= and outliers= do not apply to it")
        for name in ("functions", "fields"):
            if not isinstance(given := getattr(self, name), list | tuple):
                raise InputError(f"{name} must be a list of formulas; got {given!r:.80}")
        object.__setattr__(self, "functions", tuple(map(self.manifold.function, self.functions)))
        object.__setattr__(self, "fields", tuple(map(self.manifold.field, self.fields)))
        is_range_scan = self.sampling == RANGE_SCAN or self.viewpoint is not None
        if is_range_scan and not isinstance(self.manifold, Polyhedron):
            raise InputError(
                f"a range scan, with its viewpoint, is taken of a Polyhedron; got {self.manifold}"
            )
        for name in ("noise_direction", "viewpoint"):
            if not isinstance(place := getattr(self, name), str | None):
                object.__setattr__(self, name, tuple(checks.as_real(place, name).ravel().tolist()))
        object.__setattr__(self, "boundary", self.boundary or False)
        if not isinstance(self.boundary, bool):
            checks.choice(self.boundary, "boundary condition", BOUNDARY_CONDITIONS)
        checks.positive(self.units, "units")
        checks.positive(self.value_noise_at(len(self.probe)), "value_noise", or_zero=True)

    def draw(self, size: int, rng: Seed = None) -> Sample:
        """Draw one cloud, in the manifold's own units."""
        noise = self.noise(size) if callable(self.noise) else self.noise
        shared: dict[str, Any] = {"noise": noise, "noise_direction": self.noise_direction}
        shared["stretch"] = self.stretch
        shared["boundary"] = bool(self.boundary)
        if self.viewpoint is not None:
            shared["viewpoint"] = self.viewpoint
        if self.mesh:
            return self.manifold.mesh(size, self.mesh, self.density, rng, **shared)
        return self.manifold.sample(
            size, self.density, rng, sampling=self.sampling, outliers=self.outliers, **shared
        )

    def count(self, size: int) -> int:
        """Give the number of points that stands for this size of a ladder."""
        return size

    def value_noise_at(self, size: int) -> float:
        """Give the deviation of the noise on the values of a cloud of this size."""
        return self.value_noise(size) if callable(self.value_noise) else self.value_noise

    def meshed(self) -> "Case":
        """Give the case with a mesh on its points."""
        if self.mesh:
            return self
        kind = _MESH_FOR[checks.choice(self.sampling, "sampling for a mesh", _MESH_FOR)]
        return replace(self, mesh=kind, sampling="independent")

    @cached_property
    def probe(self) -> Sample:
        """A small, fixed cloud, on which whatever cannot be done is found before the work starts."""
        return self.draw(_PROBE_SIZE, 0)

    @cached_property
    def volume(self) -> float:
        """The volume that a cloud covers, which for a range scan is less than the manifold's."""
        if isinstance(self.manifold, Polyhedron) and self.sampling == RANGE_SCAN:
            return self.manifold.visible_area(self.viewpoint)
        return self.manifold.volume

    def spacing(self, size: int) -> float:
        """Give (volume / N)^(1/d), the side of the cube that each of so many points has to itself."""
        return float((self.volume / size) ** (1 / self.manifold.dim))

    @cached_property
    def length(self) -> float:
        """The shape's size: the root mean square distance from its centroid, which is a sphere's radius."""
        points = self.manifold.sample(_PROBE_SIZE, rng=0).points
        return float(np.sqrt(points.var(axis=0).sum()))

    @cached_property
    def test_functions(self) -> list[Function]:
        """The ``functions``, or else the default waves."""
        first = f"x1/{self.length:.2g}"
        last = f"x{self.manifold.ambient_dim}/{self.length:.2g}"
        waves = [f"sin({first} + 1) + cos({last})", f"sin(2*{first}) * cos(2*{last} + 1)"]
        return [self.manifold.function(formula) for formula in self.functions or waves]

    @cached_property
    def test_fields(self) -> list[VectorField]:
        """The ``fields``, or else each test function times the sum of the first and the last axis."""
        width = self.manifold.ambient_dim
        waves = ([f if axis in (0, width - 1) else 0 for axis in range(width)] for f in self.test_functions)
        return [self.manifold.field(components) for components in self.fields or waves]

    @property
    def has_slow_and_fast_functions(self) -> bool:
        """Whether the second half of the test functions varies faster than the first, which shows a bandwidth."""
        return not (self.functions or self.fields)

    @cached_property
    def is_random(self) -> bool:
        """Whether replicates differ, which those of a grid without noise do not."""
        return bool(self.noise or self.value_noise) or not np.array_equal(
            self.probe, self.draw(_PROBE_SIZE, 1)
        )

    @property
    def is_uneven(self) -> bool:
        """Whether the density varies."""
        return not self.probe.density.is_uniform

    @property
    def is_curved(self) -> bool:
        """Whether the manifold has curvature of its own, which a curve or a rolled-up sheet has not."""
        return bool(np.abs(self.manifold.scalar_curvature(self.probe)).max() * self.length**2 > _FLAT)

    @property
    def is_surface_in_space(self) -> bool:
        """Whether the manifold is a surface in R³."""
        return (self.manifold.dim, self.manifold.ambient_dim) == (2, 3)

    @property
    def conditions(self) -> dict[str, str]:
        """The settings of the sampling that are not at their defaults, in words."""
        apart = ("manifold", "density", "functions", "fields", "name")
        changed = [part.name for part in fields(self) if getattr(self, part.name) != part.default]
        return {name: _in_words(getattr(self, name)) for name in changed if name not in apart}

    def __str__(self) -> str:
        density = [f"p ∝ {self.manifold.density(self.density)}"] if self.density is not None else []
        conditions = [f"{name.replace('_', ' ')} {value}" for name, value in self.conditions.items()]
        return self.name or ", ".join([str(self.manifold), *density, *conditions])


def as_cases(cases: Sequence[Case | Manifold] | Case | Manifold) -> list[Case]:
    """Give a user's cases or manifolds as cases whose names differ."""
    is_several = isinstance(cases, Iterable) and not isinstance(cases, str)
    listed: Any = cases if is_several else [cases]
    given = [case if isinstance(case, Case) else Case(case) for case in listed]
    names = [str(case) for case in given]
    if not names or len(set(names)) < len(names):
        raise InputError(f"cases= takes one case or more, and each needs a name of its own; got {names}")
    return given


def _in_words(setting: object) -> str:
    if setting is True:
        return "sampled"
    return "as a function of N" if hasattr(setting, "__name__") else str(setting)
