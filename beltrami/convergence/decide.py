"""Decides many claims, on several cores."""

from collections.abc import Iterator, Sequence

import joblib

from beltrami._core.threads import thread_count
from beltrami.convergence.claim import Claim, Outcome, Run


def decide_all(claims: Sequence[Claim], run: Run, jobs: int | None = None) -> Iterator[Outcome]:
    """Outcomes in the order in which they are reached. No number depends on ``jobs`` beyond rounding.

    The claims of one module stay in one process, since they share measurements. A user's own claims stay in
    this one, where their code was loaded.
    """
    batches: dict[str, list[Claim]] = {}
    for claim in sorted(claims, key=lambda claim: not claim.slow):  # the longest start first
        batches.setdefault(claim.measure.__module__, []).append(claim)
    ours = [name for name in batches if name.startswith("beltrami.")]
    workers = min(jobs or min(thread_count(), 8), len(ours))
    if workers > 1:
        tasks = [joblib.delayed(_decide)(batches.pop(name), run) for name in ours]
        for outcomes in joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)(tasks):
            yield from outcomes
    yield from (claim.decide(run) for batch in batches.values() for claim in batch)


def _decide(claims: list[Claim], run: Run) -> list[Outcome]:
    return [claim.decide(run) for claim in claims]
