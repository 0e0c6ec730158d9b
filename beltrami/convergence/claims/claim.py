"""A claim: a statement, its proof if it has one, and a measurement with the rule that judges it."""

import functools
import time
import traceback
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from beltrami._core import checks
from beltrami._core.errors import InputError, MissingExtraError
from beltrami._core.saving import saved
from beltrami._core.saving.records import Record
from beltrami.convergence.claims import weighing
from beltrami.convergence.claims.statement import AS_EXPERIMENT, Basis, ClaimStatus, Outcome, Statement
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding, Role, Verdict, verdict_of
from beltrami.convergence.measure import loop, seeds
from beltrami.convergence.measure.loop import FunctionProbe, curves
from beltrami.plotting.panel import Panel

T = TypeVar("T")


@dataclass(frozen=True)
class Gist(Record):
    """A sentence for the first screen of a report, which shows it if the claim comes out as expected."""

    words: str


Evidence: TypeAlias = Iterable[Finding | Panel | Gist]


@dataclass(frozen=True, eq=False)
class Run:
    """What a measurement is given. Its randomness depends on the seed and a name that it chooses, and so not
    on which other claims are run."""

    seed: int = 0
    full: bool = False
    _results: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])

    def replicate(
        self,
        name: str,
        measure: Callable[[Any, np.random.Generator], Mapping[str, float]],
        sizes: Sequence[Any],
        replicates: int | Sequence[int],
    ) -> dict[str, Curve]:
        """A curve over the sizes for each number that ``measure(size, rng)`` names.

        Unless all are whole numbers, they are taken for bandwidths, and fall along the curve.
        """
        seed = seeds.root_seed(self.rng(name))
        if all(checks.positive(size, "a size").is_integer() for size in sizes):
            return curves(
                loop.measure({name: FunctionProbe(measure, seed)}, seeds.plan(sizes, replicates))[name]
            )
        # A width's bits stand for it in the plan, and so seed its cells. They ascend as the widths do.
        widths = {int(np.float64(width).view(np.uint64)): float(width) for width in sizes}
        if len(widths) < len(sizes):
            raise InputError(f"the widths must differ from each other; got {list(sizes)}")
        probe = FunctionProbe(lambda bits, rng: measure(widths[bits], rng), seed)
        cells = loop.measure({name: probe}, seeds.plan(list(widths), replicates))[name]
        return {
            key: curve[::-1]
            for key, curve in curves(cell._replace(size=widths[cell.size]) for cell in cells).items()
        }

    def ladder(self, first: int, steps: int, factor: int = 4) -> list[int]:
        """Sizes in geometric progression, with one step more in a full run."""
        return [first * factor**step for step in range(steps + self.full)]

    def shared(self, measurement: Callable[..., T], *arguments: Any) -> T:
        """``measurement(run, *arguments)``, made once however many claims ask for it."""
        key = (measurement, *arguments)
        if key not in self._results:
            self._results[key] = measurement(self, *arguments)
        result: T = self._results[key]
        return result


@dataclass(frozen=True, kw_only=True)
class Claim(Statement):
    measure: Callable[[Run], Evidence]
    proof: Callable[[], Iterable[Finding]] | None = None
    slow: bool = False  # runs only when it is named, or in a full run
    long: bool = False  # takes about a minute, and so is started first
    strict: bool = False  # a measurement confirms it only if it would have noticed a small fault

    def described(self) -> Statement:
        return Statement(**{name: getattr(self, name) for name in Statement.__dataclass_fields__})

    def evidence(self, run: Run) -> Evidence:
        """Yield the steps of the proof, and then what is measured."""
        for step in self.proof() if self.proof else ():
            yield replace(step, role=Role.PROOF)
        yield from self.measure(run)

    def decide(self, run: Run | None = None) -> Outcome:
        """A measurement that raises gives an outcome with the status "error", so that no other is lost."""
        start = time.perf_counter()
        evidence, status, message = self._gathered(run or Run())
        findings = [item for item in evidence if isinstance(item, Finding)]
        basis = Basis.MEASURED if message else weighing.basis(findings)
        holds = not message and verdict_of(findings) is Verdict.CONFIRMED
        notices = weighing.smallest_faults(findings) if holds else {}
        if self.strict and basis is Basis.MEASURED and not self.experiment:
            findings += weighing.too_blunt(notices)
        verdict = Verdict.INCONCLUSIVE if message else verdict_of(findings)
        is_refuted = verdict is Verdict.REFUTED and not self.experiment
        return Outcome(
            **vars(replace(self.described(), severity=self.severity if is_refuted else None)),
            verdict=AS_EXPERIMENT.get(verdict, verdict) if self.experiment else verdict,
            status=status,
            message=message,
            findings=findings,
            panels=[item for item in evidence if isinstance(item, Panel)],
            seconds=round(time.perf_counter() - start, 2),
            evidence=basis,
            notices=notices,
            gist=" ".join(item.words for item in evidence if isinstance(item, Gist)),
        )

    def _gathered(self, run: Run) -> tuple[list[Finding | Panel | Gist], ClaimStatus, str]:
        evidence: list[Finding | Panel | Gist] = []
        try:
            for item in self.evidence(run):
                if not isinstance(item, Finding | Panel | Gist):
                    raise InputError(f"a claim yields findings from the judge, and panels; got {item!r:.80}")
                saved.require_savable(item)
                evidence.append(item)
            if not any(isinstance(item, Finding) for item in evidence):
                raise InputError("the claim yielded no finding")
        except MissingExtraError as error:
            return evidence, ClaimStatus.SKIPPED, str(error)
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            return evidence, ClaimStatus.ERROR, f"{type(error).__name__} in {place.name}: {error}"
        return evidence, ClaimStatus.MEASURED, ""


def claim(statement: str, *, rule: str = "", **details: Any) -> Callable[[Callable[[Run], Evidence]], Claim]:
    """Declares a claim from a function of a ``Run`` that yields findings, and panels for its figure.

    The id is the function's name, with hyphens. The rule defaults to its docstring. ``details`` are
    ``source``, ``formula``, ``group``, ``expected``, ``slow``, ``long``, ``id``, ``title``, ``origin`` ("paper" or
    "ours"), ``tests`` ("mathematics", "code" or "both"), ``assumptions``, ``amends``, ``experiment``, ``severity``
    ("misprint", "gap" or "result") and ``proof``. A proof is a function without arguments that yields exact
    findings, and whose docstring gives the argument.
    """

    def declare(measure: Callable[[Run], Evidence]) -> Claim:
        proof = details.get("proof")
        argument = getattr(proof, "func", proof).__doc__ if proof else ""
        own: dict[str, Any] = {
            "id": measure.__name__.lower().replace("_", "-"),
            "argument": _one_line(argument),
        }
        return Claim(
            **own | details, statement=statement, rule=_one_line(rule or measure.__doc__), measure=measure
        )

    return declare


def _one_line(words: str | None) -> str:
    return " ".join((words or "").split())


def misprint(
    *, corrected: Mapping[str, Any], printed: Mapping[str, Any], source: str, **common: Any
) -> Callable[[Callable[[Run, bool], Evidence]], tuple[Claim, Claim]]:
    """Declare a claim as corrected and as printed, so that both meet the same measurement and rule.

    The function takes a ``Run`` and ``printed``. Each mapping holds a ``statement``, and any details that
    differ from the ``common`` ones.
    """

    def declare(measure: Callable[[Run, bool], Evidence]) -> tuple[Claim, Claim]:
        def form(is_printed: bool, details: dict[str, Any]) -> Claim:
            return claim(**details)(functools.wraps(measure)(lambda run: measure(run, is_printed)))

        name = f"{measure.__name__.replace('_', '-')}-printed"
        ours = {"source": f"{source}, corrected", "expected": "confirmed", "origin": "ours", "amends": name}
        theirs = {"source": f"{source}, as printed", "expected": "refuted", "origin": "paper", "id": name}
        return form(False, {**ours, **common, **corrected}), form(True, {**theirs, **common, **printed})

    return declare
