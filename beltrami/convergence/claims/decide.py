"""Decides many claims, on several cores or a cluster."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from beltrami._core.jobs.runner import Runner, Task
from beltrami._core.saving import saved
from beltrami.convergence.claims.claim import Claim, Run
from beltrami.convergence.claims.statement import ClaimStatus, Outcome


def decide_all(claims: Sequence[Claim], run: Run, runner: Runner) -> Iterator[Outcome]:
    """Outcomes in the order in which they are reached.

    The claims of one module are one task, since they share measurements. A user's own claims stay in this
    process, where their code was loaded, and are never taken from an earlier run.
    """
    batches: dict[str, list[Claim]] = {}
    for claim in claims:
        batches.setdefault(claim.measure.__module__, []).append(claim)
    tasks = [
        Task(
            functools.partial(_decide, batch, run),
            ("claims", run.seed, run.full, batch),
            1 + any(claim.slow or claim.long for claim in batch),
            keep=lambda outcomes: all(each["status"] == ClaimStatus.MEASURED for each in outcomes),
        )
        for batch in [batches.pop(name) for name in list(batches) if name.startswith("beltrami.")]
    ]
    for _, outcomes in runner.completed(tasks):
        yield from saved.restored(list[Outcome], outcomes)
    yield from (claim.decide(run) for batch in batches.values() for claim in batch)


def _decide(claims: list[Claim], run: Run) -> list[dict[str, Any]]:
    return [claim.decide(run).to_dict() for claim in claims]
