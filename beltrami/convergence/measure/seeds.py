"""Which clouds a measurement draws. The seed of each depends on that cloud alone."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Seed
from beltrami._core.errors import InputError

MAX_REPLICATES = 100_000
Plan: TypeAlias = list[tuple[int, int]]  # the size of each cloud, and its number among those of that size


def root_seed(rng: Seed) -> int:
    """Give an integer that repeats the run."""
    generator = checks.as_generator(rng)
    return int(rng) if isinstance(rng, int | np.integer) else int(generator.integers(2**53))


def generator(seed: int, size: int, number: int) -> np.random.Generator:
    """Give the source of one cloud's randomness."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(size, number)))


def plan(sizes: Sequence[int], replicates: int | Sequence[int]) -> Plan:
    """List the clouds by ascending size. ``replicates`` is one count, or one for each size."""
    counts = list(replicates) if isinstance(replicates, Sequence | np.ndarray) else [replicates] * len(sizes)
    if len(counts) != len(sizes):
        raise InputError(f"replicates must be one count, or one for each of the {len(sizes)} sizes")
    count_at = {
        checks.integer(size, "a size"): checks.integer(count, "replicates", at_most=MAX_REPLICATES)
        for size, count in zip(sizes, counts, strict=True)
    }
    if len(count_at) < len(sizes):
        raise InputError(f"the sizes must differ from each other; got {list(sizes)}")
    return [(size, number) for size in sorted(count_at) for number in range(count_at[size])]
