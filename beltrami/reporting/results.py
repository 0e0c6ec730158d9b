"""The outcomes of one run of the claims, and results.json."""

import platform
import shlex
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Self

from beltrami._core.saving import saved
from beltrami._core.saving.records import Record
from beltrami.convergence.claims.claim import Run
from beltrami.convergence.claims.statement import Outcome

FORMAT = 1
_LIBRARIES = ("beltrami", "numpy", "scipy", "sympy", "numba")


@dataclass(frozen=True, kw_only=True, repr=False)
class Results(Record):
    """Everything that a report shows, the data of its figures included."""

    format: int = FORMAT
    seed: int
    full: bool
    sources: list[str]  # the user's own files of claims
    versions: dict[str, str]
    claims: list[Outcome]

    @classmethod
    def of(cls, run: Run, outcomes: list[Outcome], sources: list[str]) -> Self:
        versions = {"python": platform.python_version()} | {n: metadata.version(n) for n in _LIBRARIES}
        return cls(seed=run.seed, full=run.full, sources=sources, versions=versions, claims=outcomes)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return saved.load(cls, path, FORMAT, "`beltrami verify`")

    def save(self, path: str | Path) -> None:
        saved.save(self, path)

    @property
    def exit_status(self) -> int:
        """A contradiction outranks an open question."""
        return min({claim.exit_status for claim in self.claims} - {0}, default=0)

    @property
    def headline(self) -> str:
        labels = [claim.label for claim in self.claims]
        counts = ", ".join(f"{labels.count(label)} {label}" for label in sorted(set(labels)))
        surprises = [claim.id for claim in self.claims if claim.exit_status]
        return f"{counts}. " + (f"Not as expected: {', '.join(surprises)}." if surprises else "No surprises.")

    @property
    def libraries(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in self.versions.items())

    def command(self, claim: Outcome) -> str:
        """What reproduces one claim."""
        sources = [word for source in self.sources for word in ("--claims", source)]
        words = ["beltrami", "verify", claim.id, *sources, "--seed", str(self.seed)]
        return shlex.join(words + ["--full"] * self.full)

    def __repr__(self) -> str:
        return f"Results({self.headline})"
