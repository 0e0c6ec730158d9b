"""From a cloud to its yardstick: the inputs are checked, the cloud is surveyed, and a method is chosen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask, Seed
from beltrami._core.errors import InputError
from beltrami.convergence import quantities
from beltrami.convergence.audit.by_twin import by_twin
from beltrami.convergence.audit.patches import LARGE
from beltrami.convergence.audit.reference import by_reference, steadiest_fit
from beltrami.convergence.audit.yardstick import NoEstimate, Yardstick
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.quantities.auditable import Auditable
from beltrami.estimators.flaws.sheets import TERRACED
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.probes import Waves, probe_rows
from beltrami.estimators.shape import PROBES
from beltrami.estimators.survey import Survey, survey_of

BY_CHANCE = 0.003  # the share of a smooth, closed manifold that a survey may mark
_FEWEST = 100  # points, which a sweep of the reference needs
_EVEN = 2  # the stretch up to which a cloud has no scan lines to speak of
_NOISY = 0.02  # times the survey's ball radius
Progress = Callable[[str], None]


def served(quantity: str | Quantity) -> Auditable:
    """Give a quantity whose truth can be had from the points near each point."""
    asked = quantities.named(quantity)
    kinds = {
        name: kind
        for name, kind in quantities.catalogue().items()
        if issubclass(kind, Auditable) and kind.is_pointwise
    }
    if not isinstance(asked, Auditable) or type(asked) not in kinds.values():
        raise InputError(
            f"nothing stands in for the true {asked.title} on a real cloud. Choose from: {', '.join(kinds)}"
        )
    return asked


def objection(survey: Survey) -> str:
    """Say why no estimate on a cloud can be vouched for, if the survey alone shows that."""
    usable = usable_rows(survey)
    if usable.sum() < _FEWEST:
        return f"it takes at least {_FEWEST} points, and a survey of fewer is rough"
    if ((survey.singular & ~survey.crease) | survey.boundary)[usable].mean() > 0.5:
        return (
            f"most points are not inside a manifold of dimension {survey.dim}: they are at edges, or on none"
        )
    if (share := survey.close_sheets[usable].mean()) > TERRACED:
        return (
            f"{share:.0%} of the points lie on sheets closer than a neighbourhood is wide. They may be thin walls, or "
            "the terraces of a depth camera's rounded depths, and nothing tells which. Smooth such a frame first"
        )
    return ""


def usable_rows(survey: Survey) -> Mask:
    """Select the points that belong to the manifold."""
    return ~(survey.outliers | survey.placeholders | survey.other_dimension)


@dataclass(frozen=True, eq=False)
class Scan:
    """A user's cloud, with what came with it, and the first estimator that is to be judged on it."""

    adapter: Adapter
    points: Array
    values: Array | None
    extras: Inputs

    @classmethod
    def of(
        cls,
        adapter: Adapter,
        points: ArrayLike,
        values: ArrayLike | None,
        normals: ArrayLike | None,
        faces: ArrayLike | None,
    ) -> "Scan":
        """Check that the estimator gets what it takes, and that nothing given goes unused."""
        cloud = checks.as_points(points, at_least=3)
        quantity = adapter.quantity
        extras: dict[str, Any] = {} if faces is None else {"faces": np.asarray(checks.plain(faces, "faces"))}
        if normals is not None:
            extras["normals"] = checks.as_values(
                checks.as_points(normals, "normals", width=cloud.shape[1]), len(cloud), "normals"
            )
        is_signed = quantity.seen_from_behind(np.zeros((1, 1)), cloud.shape[1] - 1) is not None
        if normals is not None and not is_signed and "normals" not in adapter.accepted:
            raise InputError(f"{adapter.name} has no parameter called normals, so normals= does not apply")
        for name in (
            name for name, is_needed in adapter.accepted.items() if is_needed and name not in extras
        ):
            raise InputError(f"{adapter.name} takes {name}, and none came with the cloud")
        if values is not None and not quantity.takes_functions:
            raise InputError(f"values do not apply to the {quantity.title}")
        columns = None if values is None else checks.as_values(values, len(cloud)).reshape(len(cloud), -1)
        return cls(adapter, cloud, columns, extras)

    @property
    def quantity(self) -> Auditable:
        return served(self.adapter.quantity)

    @cached_property
    def mesh(self) -> Mesh | None:
        is_surface = "faces" in self.extras and self.points.shape[1] == 3
        return Mesh.of(self.points, self.extras["faces"]) if is_surface else None

    @cached_property
    def survey(self) -> Survey:
        return survey_of(self.points, getattr(self.adapter.estimator, "dim", None), self.mesh)

    def yardstick(self, rng: Seed, progress: Progress) -> Yardstick:
        """Choose what stands in for the truth, or raise ``NoEstimate``."""
        progress("surveying the cloud")
        survey = self.survey
        if reason := objection(survey) or self.quantity.objection(survey.dim, self.points.shape[1]):
            raise NoEstimate(reason)
        progress("fitting a stand-in for the truth")
        return replace(self._chosen(checks.as_generator(rng)), has_own_values=self.values is not None)

    def _chosen(self, rng: np.random.Generator) -> Yardstick:
        """A reference is sharper than a twin where nothing disturbs it, and is all there is off surfaces in R³."""
        survey = self.survey
        quantity = self.quantity
        usable = usable_rows(survey)
        inputs = {"points": self.points} | self.extras
        if quantity.takes_functions:
            inputs["values"] = self._waves(usable) if self.values is None else self.values
        degree = getattr(self.adapter.estimator, "degree", 0)
        own_values = None if self.values is None else self.values[usable]
        fit = (self.points[usable], own_values, survey.dim, degree if isinstance(degree, int) else 0)
        if (survey.dim, self.points.shape[1]) != (2, 3):
            return by_reference(steadiest_fit(*fit), quantity, inputs, survey, usable)
        # On a large cloud, a deviation cannot be the shape's own bending, and the reference need not be tried.
        is_noisy = len(self.points) > LARGE and survey.noise > _NOISY * survey.ball_radius
        is_plain = survey.stretch < _EVEN and (survey.singular | ~usable).mean() <= BY_CHANCE
        if is_plain and not is_noisy:
            with suppress(NoEstimate):
                if not (reference := steadiest_fit(*fit)).intercept_:  # which it takes once it meets noise
                    return by_reference(reference, quantity, inputs, survey, usable)
        return by_twin(quantity, inputs, survey, usable, self.mesh, rng)

    def _waves(self, usable: Mask) -> Array:
        body = self.points[usable]
        return Waves.across(body[probe_rows(body, PROBES)], self.survey.dim)(self.points)
