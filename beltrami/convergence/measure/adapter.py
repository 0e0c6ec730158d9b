"""One way to call an estimator, whatever form it comes in."""

import copy
import functools
import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Seed
from beltrami._core.errors import InputError, NotKnownError, UnsolvedError
from beltrami._core.jobs.fingerprint import Fingerprint
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami.convergence.measure.case import BOUNDARY_CONDITIONS, DIRICHLET, NEUMANN, Case
from beltrami.convergence.measure.deadline import within
from beltrami.convergence.measure.failures import Failure, Trouble, guard, too_slow
from beltrami.convergence.measure.fit import Fit, Inputs, as_matrix
from beltrami.convergence.measure.program import Program
from beltrami.convergence.measure.quantity import Quantity
from beltrami.manifolds.sample import Sample

_ON_THE_BOUNDARY = ("boundary", "conormals")
# A parameter of this name gets them, wherever it stands.
_EXTRAS = ("normals", "faces", *_ON_THE_BOUNDARY, *BOUNDARY_CONDITIONS)
_ARGUMENTS = ("values", "vectors", "source")  # that a program can have a placeholder for
_SAME_ANSWER = 1e-5  # relative; a fast sum may take another route for several functions than for one


class Form(StrEnum):
    FUNCTION = "function"
    MATRIX = "matrix"
    OBJECT = "object"


@dataclass(frozen=True)
class Adapter:
    """An estimator of one quantity. With a ``time_limit``, all that goes wrong in it becomes a ``Failure``."""

    estimator: Any
    quantity: Quantity
    form: Form
    method: str  # by which an object gives the quantity
    time_limit: float | None
    key: Fingerprint | None  # stands for the estimator, its form and the limit in the keys of saved cells
    batches: bool = False  # it takes several functions at once
    stalls: dict[int, int] = field(default_factory=dict)  # the least size that ran out of time, by D

    @classmethod
    def of(
        cls,
        estimator: Any,
        quantity: Quantity,
        form: str | None = None,
        time_limit: float | None = None,
        runner: Runner | None = None,
    ) -> "Adapter":
        """Tell an estimator's form, and refuse one that cannot give the quantity."""
        if isinstance(estimator, type) and hasattr(estimator, "fit"):
            try:
                estimator = estimator()
            except TypeError as error:
                raise InputError(f"pass an estimator, not its class: {error}") from None
        kind = (
            _form_of(estimator, quantity) if form is None else Form(checks.choice(form, "form", list(Form)))
        )
        if kind is Form.MATRIX and not quantity.has_matrix:
            raise InputError(f"no matrix gives the {quantity.title}, so form={form!r} does not apply")
        if kind is not Form.OBJECT and not (callable(estimator) or isinstance(estimator, Program)):
            raise InputError(f"an estimator of the form '{kind}' must be callable; got {estimator!r:.80}")
        method = _method_of(estimator, quantity) if kind is Form.OBJECT else ""
        # The key is taken before the first call, which may fill the estimator's caches.
        unused = _unfitted(estimator) if method else estimator
        key = runner.snapshot(unused, kind, time_limit) if runner else None
        return cls(estimator, quantity, kind, method, time_limit, key, batches=kind is Form.MATRIX)

    def for_quantity(self, quantity: Quantity) -> "Adapter":
        """Give the same estimator for a related quantity, such as a Laplacian's spectrum."""
        method = _method_of(self.estimator, quantity) if self.method else ""
        return replace(self, quantity=quantity, method=method, stalls={})

    @property
    def name(self) -> str:
        own = getattr(self.estimator, "__name__", None) or repr(self.estimator)
        return type(self.estimator).__name__ if " at 0x" in own else own  # an address names nothing

    @functools.cached_property
    def extras(self) -> dict[str, bool]:
        """What a study has to supply. An estimator that ``is_meshfree`` is studied on clouds, though it takes faces."""
        is_meshfree = getattr(self.estimator, "is_meshfree", False)
        return {
            name: is_needed
            for name, is_needed in self.accepted.items()
            if name not in BOUNDARY_CONDITIONS and not (is_meshfree and name == "faces")
        }

    @functools.cached_property
    def accepted(self) -> dict[str, bool]:
        """What the estimator takes by naming it, such as normals, and whether it cannot do without each."""
        if isinstance(self.estimator, Program):
            return {name: True for name in _EXTRAS if self.estimator.takes(name)}
        calls = (
            [self.estimator.fit, getattr(self.estimator, self.method)] if self.method else [self.estimator]
        )
        named = [part for call in calls for part in _parameters(call).values() if part.name in _EXTRAS]
        return {part.name: part.default is part.empty for part in named}

    @property
    def gives_matrix(self) -> bool:
        return self.form is Form.MATRIX or self.method == "operator"

    @property
    def _boundary_data(self) -> list[str]:
        """The kinds of boundary data that the estimator can take."""
        if not self.gives_matrix:
            return [name for name in BOUNDARY_CONDITIONS if name in self.accepted]
        return [DIRICHLET, NEUMANN] if hasattr(self.estimator, "boundary_operator") else [DIRICHLET]

    def suited(self, case: Case) -> Case:
        """Give the case with what the estimator asks for, or say why it cannot be had."""
        try:
            case = case.meshed() if "faces" in self.extras else case
        except InputError:
            if self.extras["faces"]:
                raise
        if any(map(self.extras.get, _ON_THE_BOUNDARY)) and case.manifold.boundary is not None:
            case = case if case.boundary else replace(case, boundary=True)
        case = self.quantity.posed_on(case, self._boundary_data)
        self.inputs(case.probe, case)
        return case

    def inputs(self, sample: Sample, case: Case, rng: Seed = 0) -> Inputs:
        """Give all that the estimator gets for one cloud, in the case's units."""
        inputs = {"points": case.units * sample.points} | self.quantity.inputs(
            sample, case, np.random.default_rng(rng)
        )
        if "faces" in self.extras and sample.faces is not None:
            inputs["faces"] = sample.faces
        if "normals" in self.extras:
            with suppress(*() if self.extras["normals"] else (NotKnownError,)):
                inputs["normals"] = case.manifold.normals(sample)
        if self.extras.get("boundary") or ("boundary" in self.extras and case.boundary):
            inputs["boundary"] = sample.boundary
        if self.extras.get("conormals") or ("conormals" in self.extras and case.boundary):
            inputs["conormals"] = (
                np.zeros_like(sample.points) if sample.conormals is None else sample.conormals
            )
        return inputs

    def batched(self, inputs: Inputs, dim: int) -> "Adapter":
        """Learn whether the estimator takes several functions at once, which saves most of the time."""
        may_batch = self.quantity.takes_functions and self.quantity.takes_batches
        if self.batches or isinstance(self.estimator, Program) or not may_batch:
            return self
        inputs = inputs | {"values": np.sin(inputs["points"][:, [0, -1]] + 1)}
        careful = replace(self, time_limit=self.time_limit or math.inf)
        try:
            apart = careful.answer(inputs, dim)
            together = replace(careful, batches=True).answer(inputs, dim)
        except Failure:
            return self
        return replace(
            self, batches=bool(np.linalg.norm(apart - together) <= _SAME_ANSWER * np.linalg.norm(apart))
        )

    def answer(self, inputs: Inputs, dim: int) -> Array:
        """Give the estimate on a cloud from a manifold of dimension ``dim``."""
        return self.run(inputs, dim)[0]

    def run(
        self, inputs: Inputs, dim: int, rows: Indices | None = None, tuning: Array | None = None
    ) -> tuple[Array, Fit]:
        """Give the estimate at some ``rows``, and the fit. A ``fit`` that takes ``values`` gets the ``tuning``."""
        size, width = inputs["points"].shape
        if self.time_limit and size >= self.stalls.get(width, math.inf):
            # The limit is not sat out again on a cloud like one that reached it.
            raise too_slow(self.time_limit)
        shape = tuple(int({"d": dim, "D": width}.get(str(axis), axis)) for axis in self.quantity.axes)
        try:
            with guard(self.time_limit if self.form is not Form.FUNCTION else None):
                fit = self._fit(inputs, math.prod(shape), rows, tuning)
            answer = self.quantity.ask(fit, inputs, shape)
        except Failure as failure:
            if failure.trouble is Trouble.OUT_OF_REACH:
                self.stalls[width] = size
            raise
        except UnsolvedError as error:
            raise Failure(Trouble.UNSOLVABLE if error.is_proved else Trouble.UNSOLVED, error.words) from None
        return (answer if rows is None or fit.size < size else answer[rows]), fit

    def _fit(self, inputs: Inputs, rows_a_point: int, rows: Indices | None, tuning: Array | None) -> Fit:
        points = inputs["points"]
        offered = {
            name: inputs[name] for name in inputs if name in self.accepted.keys() - BOUNDARY_CONDITIONS
        }
        call = functools.partial(self._call, self.estimator, offered, points=points)
        is_program = isinstance(self.estimator, Program)
        fit = Fit(
            len(points), self.time_limit, call, self.method, batches=self.batches, is_tabular=is_program
        )
        if self.form is Form.OBJECT:
            model = _unfitted(self.estimator)
            self._call(model.fit, offered if tuning is None else offered | {"values": tuning}, points=points)
            method = getattr(model, self.method)
            takes_rows = "at" in _parameters(method) and not self.gives_matrix
            if takes_rows and rows is not None and len(rows) < len(points):
                offered["at"] = rows
                fit = replace(fit, size=len(rows))
            fit = replace(fit, call=functools.partial(self._call, method, offered), model=model)
        if self.gives_matrix:
            columns_a_point = points.shape[1] if self.quantity.takes_fields else 1
            matrix, mass = as_matrix(fit.call(), len(points), rows_a_point, columns_a_point)
            fit = replace(fit, matrix=matrix, mass=mass)
        return fit

    def _call(self, function: Callable[..., Any], offered: Inputs, **arguments: Any) -> Any:
        """Pass copies of the arguments in their order, and of those ``offered`` that the function names."""
        data = {name: arguments.pop(name) for name in BOUNDARY_CONDITIONS if name in arguments}
        offered = offered | {name: array for name, array in data.items() if name in self.accepted}
        if isinstance(function, Program):
            return function.run(arguments | offered, self.form is Form.MATRIX, self.time_limit)
        parameters = _parameters(function)
        given = arguments | {name: array for name, array in offered.items() if name in parameters}
        copies = copy.deepcopy(given)
        in_order = list(arguments)
        for place, part in enumerate(parameters.values()):
            is_positional = part.kind < part.VAR_POSITIONAL and place <= len(in_order)
            if is_positional and part.name in offered:
                in_order.insert(place, part.name)
        by_name = {name: array for name, array in copies.items() if name not in in_order}
        result = within(self.time_limit, lambda: function(*(copies[name] for name in in_order), **by_name))
        for name in given:
            if self.time_limit and not np.array_equal(given[name], copies[name], equal_nan=True):
                raise Failure(Trouble.ALTERED_INPUT, f"altered the {name} that it was given")
        return result


def as_limit(expected: Limit | None, default: Limit) -> Limit:
    """Give the ``expected`` limit, or else the default."""
    if expected is not None and not (isinstance(expected, Limit) and expected.scale):
        raise InputError(f"expected must be a Limit whose scale is not zero; got {expected!r}")
    return expected or default


def declared_limit(estimator: Any, dim: int) -> Limit:
    """Give what an estimator says that it tends to, by ``limit_in(dim)`` or ``limit``, or else Δ."""
    if isinstance(estimator, type):
        return Limit()
    limit = estimator.limit_in(dim) if hasattr(estimator, "limit_in") else getattr(estimator, "limit", None)
    return limit if isinstance(limit, Limit) else Limit()


def _unfitted(estimator: Any) -> Any:
    return estimator.unfitted() if hasattr(estimator, "unfitted") else copy.deepcopy(estimator)


def _parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    """Give a function's parameters. A compiled one may not show any."""
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}


def _method_of(estimator: Any, quantity: Quantity) -> str:
    offered = [name for name in quantity.methods if callable(getattr(estimator, name, None))]
    if not hasattr(estimator, "fit") or not offered:
        missing = "fit" if offered else quantity.methods[0]
        raise InputError(f"{type(estimator).__name__} has no method {missing}(), which is needed here")
    return offered[0]


def _form_of(estimator: Any, quantity: Quantity) -> Form:
    if isinstance(estimator, Program):
        if quantity.has_matrix and not estimator.takes_values:
            return Form.MATRIX
        if estimator.takes("points") and any(
            estimator.takes(n) != (n in quantity.arguments) for n in _ARGUMENTS
        ):
            places = " ".join(f"{{{name}}}" for name in ("points", *quantity.arguments))
            raise InputError(f"a program for the {quantity.title} takes {places}; got {estimator!r:.200}")
        return Form.FUNCTION
    if hasattr(estimator, "fit"):
        return Form.OBJECT
    parts = [part for part in _parameters(estimator).values() if part.name not in _EXTRAS]
    is_opaque = not parts or parts[0].kind is parts[0].VAR_POSITIONAL
    if is_opaque and callable(estimator) and not quantity.has_matrix:
        return Form.FUNCTION
    counts = {Form.MATRIX: 1} if quantity.has_matrix else {}
    for form, count in (counts | {Form.FUNCTION: 1 + len(quantity.arguments)}).items():
        with suppress(TypeError):
            if not is_opaque and inspect.Signature(parts).bind(*range(count)):
                return form
    matrices = "a function of points that returns a matrix, an operator or a pair (S, M), " if counts else ""
    raise InputError(
        f"an estimator of the {quantity.title} is a function of ({', '.join(['points', *quantity.arguments])}), "
        f"{matrices}or an object with fit. {estimator!r:.80} does not show which: pass form="
    )
