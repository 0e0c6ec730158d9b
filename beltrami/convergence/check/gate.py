"""From all that is required to one verdict, and only then to its causes and its words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from beltrami.convergence.check.bench import Bench
from beltrami.convergence.check.causes import diagnosis
from beltrami.convergence.check.causes.names import Cause
from beltrami.convergence.check.causes.symptoms import Symptom
from beltrami.convergence.check.conditions import Condition, cause_of
from beltrami.convergence.check.judgement import Judgement
from beltrami.convergence.check.laws import LAWS, Law
from beltrami.convergence.check.modes import MODES, POINTWISE, SOLUTIONS, SPECTRAL, WEAK, Sense
from beltrami.convergence.check.orientation import FLIPPED_NORMALS, ORIENTATION
from beltrami.convergence.check.request import DIMENSIONS
from beltrami.convergence.check.stability import STABILITY
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.measure.loop import curves
from beltrami.convergence.measure.quantity import Metric


@dataclass(frozen=True)
class Gate:
    """A check passes if every requirement is confirmed, and every law that counts holds."""

    judgement: Judgement
    senses: Mapping[str, Sense]
    conditions: Mapping[str, Condition]
    laws: list[Law]
    bench: Bench

    @cached_property
    def verdict(self) -> Verdict:
        if self._is_lawless:
            return Verdict.REFUTED
        return Verdict.of_all(self._parts[name].verdict for name in self.judgement.required)

    @cached_property
    def causes(self) -> dict[str, str]:
        """The causes of a failure with their words, the most important first."""
        if self.verdict is not Verdict.REFUTED:
            return {}
        causes = self._diagnosed() if self._is_lawless or self._deciding.keys() & MODES else {}
        direct = {name: cause_of(name, self.bench.adapter) for name in self.conditions}
        direct |= {ORIENTATION: FLIPPED_NORMALS, STABILITY: Cause.UNSTABLE, DIMENSIONS: Cause.DIMENSION}
        causes |= {direct[name]: words for name, words in self._deciding.items() if name in direct}
        return causes or {Cause.UNKNOWN: f"no known cause explains it. On the {self._first_deciding}"}

    @cached_property
    def notes(self) -> list[str]:
        """What is worth knowing, and changes no verdict."""
        evidence = self.judgement.evidence
        remarks = [
            f"on the {case}, {remark}"
            for case in self.judgement.scope
            for remark in evidence.adapter.quantity.remarks(curves(evidence.usable(case)))
        ]
        advice = [law for law in self.laws if not law.holds and not law.counts and law.counterexample]
        return [*evidence.cures(), *remarks[:1], *(LAWS[law.name].breach for law in advice)]

    @property
    def paragraph(self) -> str:
        """The verdict and its grounds, in a few sentences."""
        if self.verdict is Verdict.CONFIRMED:
            sentences = [self._bound(), *([f"Note: {'; '.join(self.notes)}."] if self.notes else [])]
        elif self.verdict is Verdict.REFUTED:
            sentences = [f"{cause.capitalize()}: {words}." for cause, words in self.causes.items()]
        else:
            sentences = [f"Not settled: {self._first_deciding}."]
        verdicts = {name: sense.verdict for name, sense in self.senses.items()}
        if verdicts[POINTWISE.error] is Verdict.REFUTED:
            good = [name for name in (WEAK.error, SPECTRAL.error) if verdicts[name] is Verdict.CONFIRMED]
            sentences += [f"It converges in the {' and the '.join(good)} sense, but not pointwise."] * bool(
                good
            )
            if (
                verdicts.get(SOLUTIONS.error) is Verdict.CONFIRMED
                and SOLUTIONS.error not in self.judgement.required
            ):
                sentences.append("The solutions that it gives converge.")
        if verdicts.get(STABILITY) is Verdict.REFUTED and STABILITY not in self.judgement.required:
            sentences.append("Its matrix is unstable, so heat flow with it blows up.")
        return " ".join(sentences)

    @property
    def _is_lawless(self) -> bool:
        return any(law.counts and not law.holds for law in self.laws)

    @property
    def _parts(self) -> dict[str, Sense | Condition]:
        return {**self.senses, **self.conditions}

    @cached_property
    def _deciding(self) -> dict[str, str]:
        """The requirements that have the check's own verdict, each with its grounds."""
        parts = {name: self._parts[name] for name in self.judgement.required}
        return {
            name: part.deciding if isinstance(part, Sense) else part.words
            for name, part in parts.items()
            if part.verdict is self.verdict
        }

    @property
    def _first_deciding(self) -> str:
        return next(iter(self._deciding.values()))

    def _bound(self) -> str:
        """Say what a pass has shown."""
        required = self.judgement.required
        standard = self.judgement.standard
        if not (modes := [name for name in required if name in MODES]):
            return f"It meets what is required ({', '.join(required)}). Convergence was not asked for."
        numbers = [finding.numbers for name in modes for finding in self.senses[name].findings]
        bound = f"in the limit the error is below {standard.in_words(max(each['high'] for each in numbers))}"
        tolerance = standard.in_words(standard.tolerance)
        if levels := [each["level"] for each in numbers if "level" in each]:
            level = standard.in_words(max(levels))
            return f"Its error levels off at {level}, which the tolerance of {tolerance} allows: {bound}."
        if standard.allows_a_floor:
            return f"It is within the tolerance of {tolerance} ({', '.join(modes)}): {bound}."
        return f"It converges ({', '.join(modes)}): {bound}."

    def _diagnosed(self) -> dict[str, str]:
        """Give the causes of a failure to answer, of the error, and of a broken law. What is unexplained comes last."""
        of_laws = diagnosis.of_the_laws(self.laws, self.bench)
        if Cause.STATE in of_laws:  # which would spoil every experiment
            return of_laws
        failures = diagnosis.of_the_failures(self.judgement.evidence, self.judgement.scope)
        causes = failures | self._of_the_error()
        if not failures:  # which would break the laws too
            causes |= {cause: words for cause, words in of_laws.items() if cause not in causes}
        return dict(sorted(causes.items(), key=lambda entry: entry[0] == Cause.UNKNOWN))

    def _of_the_error(self) -> dict[str, str]:
        judgement = self.judgement
        refuted = judgement.refuted(judgement.scope)
        watches = {watch.metric: watch for watch in judgement.evidence.adapter.quantity.watches}
        by_norm = [case for case, names in refuted.items() if str(case) in names]
        by_largest = [case for case, names in refuted.items() if Metric.LARGEST in names]
        if not by_norm and not by_largest:
            return {
                watches[name].cause: f"on the {case}, the {name} does not fall as N grows"
                for case, (name, *_) in refuted.items()
            }
        # A case that is still undecided may show a bias more clearly than the one that was refuted first.
        biased = by_norm and by_norm + judgement.undecided()
        wrong = {Symptom.ERROR: by_norm, Symptom.BIAS: biased, Symptom.LARGEST: by_largest}
        return diagnosis.of_the_error(
            judgement.evidence, judgement.scope, wrong, self.bench, judgement.standard
        )
