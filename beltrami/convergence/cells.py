"""Runs a measurement over sizes and replicates. Each cell's seed depends on that cell alone."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Seed
from beltrami._core.errors import InputError
from beltrami.convergence.curve import Curve

Measure: TypeAlias = Callable[[int, np.random.Generator], Mapping[str, float]]
Progress: TypeAlias = Callable[[float], None]  # receives the fraction done


def root_seed(rng: Seed) -> int:
    """An integer that repeats the run."""
    generator = checks.as_generator(rng)
    return int(rng) if isinstance(rng, int | np.integer) else int(generator.integers(2**53))


def replicate(
    measure: Measure,
    sizes: Sequence[int],
    replicates: int | Sequence[int],
    seed: int,
    progress: Progress | None = None,
) -> dict[str, Curve]:
    """A curve over the sizes for each number that ``measure(size, rng)`` names."""
    counts = list(replicates) if isinstance(replicates, Sequence | np.ndarray) else [replicates] * len(sizes)
    if len(counts) != len(sizes):
        raise InputError(f"replicates must be one count, or one for each of the {len(sizes)} sizes")
    plan = sorted(
        (checks.integer(size, "a size"), checks.integer(count, "replicates"))
        for size, count in zip(sizes, counts, strict=True)
    )
    if len(dict(plan)) < len(plan):
        raise InputError(f"the sizes must differ from each other; got {list(sizes)}")
    work, done = sum(size * count for size, count in plan), 0
    results: dict[int, list[Mapping[str, float]]] = {size: [] for size, _ in plan}
    for size, count in plan:
        for number in range(count):
            rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(size, number)))
            results[size].append(measure(size, rng))
            done += size
            if progress:
                progress(done / work)
    return {
        name: Curve(list(results), [[cell[name] for cell in cells] for cells in results.values()])
        for name in results[plan[0][0]][0]
    }
