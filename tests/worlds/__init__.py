"""Worlds in which a claim's measurement must turn: a planted fault, or data in which an experiment succeeds.

A world is a function that takes pytest's ``monkeypatch`` and changes what a claim measures, never its rule.
"""

import importlib
import pkgutil
from typing import Any, NamedTuple

import beltrami as bt
from beltrami.convergence.inference.finding import Finding, Role, verdict_of


class World(NamedTuple):
    claim: str
    becomes: tuple[str, ...]
    enter: Any
    slow: bool


_WORLDS = []


def world(*claims, becomes=("refuted", "inconclusive"), slow=False):
    """Register a world for these claim ids. A slow one, of over ten seconds, runs under `make release`."""
    verdicts = (becomes,) if isinstance(becomes, str) else becomes

    def register(enter):
        _WORLDS.extend(World(claim, verdicts, enter, slow) for claim in claims)
        return enter

    return register


def slowed(monkeypatch, module, name):
    """Take a quarter off the rate of a measurement whose last arguments are a size and a generator."""
    sound = getattr(module, name)
    first = {}

    def faulty(*arguments):
        *settings, size, rng = arguments
        start = first.setdefault(repr(settings), size)
        return sound(*settings, type(size)(start * (size / start) ** 0.75), rng)

    monkeypatch.setattr(module, name, faulty)


def all_worlds():
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    return _WORLDS


def verdict_here(claim, becomes):
    """Judge a claim's measurement, but stop at the first case which shows that it cannot be confirmed."""
    findings = []
    for item in claim.measure(bt.Run()):
        if isinstance(item, Finding):
            findings.append(item)
            settles = not item.reading and item.role is not Role.ASIDE and item.verdict != "confirmed"
            if settles and item.verdict in becomes:
                return item.verdict
    return verdict_of(findings)
