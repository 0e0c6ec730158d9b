"""What a derivative does on every cloud, whatever the manifold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import special_ortho_group

from beltrami._core.arrays import Array
from beltrami._core.records import Record
from beltrami.convergence.checking.subject import RANKS, Misbehaviour, Subject
from beltrami.manifolds.ellipsoid import Ellipsoid

_DEFECT = 1e-3  # relative; fast sums and iterative solvers are allowed their tolerances
_FAR = 10_000  # an offset that costs double precision nothing, and single precision over half its digits
_SIZES = (1000, 400, 150, 60)


@dataclass(frozen=True, repr=False)
class Law(Record):
    """A counterexample holds ``points`` and ``values``, those that they were changed to, and what was
    ``expected`` and ``found`` on the second pair."""

    name: str
    holds: bool
    counts: bool  # towards ``passed``
    message: str = ""
    counterexample: dict[str, Any] | None = None

    def __repr__(self) -> str:
        return f"{self.name}: {'holds' if self.holds else self.message}"


class Trial(NamedTuple):
    points: Array
    values: Array
    expected: Array
    tolerance: float = _DEFECT


Change = Callable[[Subject, Array, Array, Array, np.random.Generator], Trial]


def _constants(subject: Subject, x: Array, f: Array, answer: Array, rng: np.random.Generator) -> Trial:
    """adding a constant to the values changes the answer"""
    return Trial(x, f + _FAR, answer)


def _linearity(subject: Subject, x: Array, f: Array, answer: Array, rng: np.random.Generator) -> Trial:
    """the answer for a sum of functions is not the sum of the answers"""
    g = np.cos(2 * x[:, 1:2])
    return Trial(x, 100 * g - 30 * f, 100 * subject(x, g) - 30 * answer)


def _rigid_motion(subject: Subject, x: Array, f: Array, answer: Array, rng: np.random.Generator) -> Trial:
    """turning and moving the points changes the answer"""
    rotation = special_ortho_group.rvs(3, random_state=rng)
    for _ in range(RANKS[subject.quantity]):
        answer = np.moveaxis(answer, 2, -1) @ rotation
    return Trial(x @ rotation + _FAR, f, answer)


def _scaling(subject: Subject, x: Array, f: Array, answer: Array, rng: np.random.Generator) -> Trial:
    """a change of units does not scale the answer as it should, so some setting has a unit of length"""
    return Trial(x / 4, f, answer * (4 if subject.quantity == "gradient" else 16))


def _permutation(subject: Subject, x: Array, f: Array, answer: Array, rng: np.random.Generator) -> Trial:
    """the order of the rows changes the answer"""
    order = rng.permutation(len(x))
    return Trial(x[order], f[order], answer[order])


def _duplicates(subject: Subject, x: Array, f: Array, answer: Array, rng: np.random.Generator) -> Trial:
    """repeating a few points upsets the answer"""
    rows = np.append(np.arange(len(x)), np.arange(1 + len(x) // 50))
    return Trial(x[rows], f[rows], answer[rows], tolerance=0.5)  # they do change the sample a little


def _repeatability(subject: Subject, x: Array, f: Array, answer: Array, rng: np.random.Generator) -> Trial:
    """the same input gives another answer"""
    return Trial(x, f, answer)


_CHANGES: dict[str, Change] = {
    change.__name__[1:].replace("_", "-"): change
    for change in (_constants, _linearity, _rigid_motion, _scaling, _permutation, _duplicates, _repeatability)
}
LAWS = tuple(_CHANGES)
# A schedule with a unit of length breaks the first, many sound estimators the second, and both still converge.
BINDING = tuple(name for name in LAWS if name not in ("scaling", "duplicates"))


def try_law(name: str, subject: Subject, counts: bool, seed: int) -> Law:
    """A failure is tried again on smaller clouds, for as long as it lasts."""
    law = Law(name, True, counts)
    for size in _SIZES:
        rng, (x, f) = np.random.default_rng(seed), _cloud(size, seed)
        try:
            trial = _CHANGES[name](subject, x, f, subject(x, f), rng)
            if not np.isfinite(trial.expected).all():
                raise Misbehaviour("it returned NaN or infinity")
        except Misbehaviour as trouble:  # the battery reports that, and it is not this law's doing
            return law if not law.holds else Law(name, False, False, f"not tried, since {trouble}")
        try:
            found = subject(trial.points, trial.values)
            defect = float(np.linalg.norm(found - trial.expected) / (np.linalg.norm(trial.expected) or 1))
            how = f"by {defect:.2g} of its size" if np.isfinite(defect) else "to NaN or infinity"
        except Misbehaviour as trouble:
            found, defect, how = np.full_like(trial.expected, np.nan), np.inf, str(trouble)
        if defect <= trial.tolerance:
            break
        arrays = {"points": x, "values": f, "changed_points": trial.points, "changed_values": trial.values}
        arrays |= {"expected": trial.expected, "found": found}
        example = {key: array if key.endswith("points") else array[:, 0] for key, array in arrays.items()}
        law = Law(name, False, counts, f"{_CHANGES[name].__doc__} ({how}, on {size} points)", example)
    return law


def is_single_precision(subject: Subject, seed: int) -> bool:
    """Whether a nudge that double precision would notice is lost, on the values or on the points."""
    x, f = _cloud(_SIZES[0], seed)
    x, f = (array.astype(np.float32).astype(float) for array in (x, f))
    nudge = 1 + 1e-9 * np.random.default_rng(seed).standard_normal((len(x), 1))
    try:
        answer = subject(x, f)
        return bool(answer.any()) and any(
            np.mean(subject(*p) == answer) > 0.5 for p in ((x * nudge, f), (x, f * nudge))
        )
    except Misbehaviour:
        return False


def _cloud(size: int, seed: int) -> tuple[Array, Array]:
    x = Ellipsoid(1.2, 1, 0.9).sample(size, rng=seed).points
    return x, np.sin(x[:, :1] + 1) + x[:, 1:2] * x[:, 2:]
