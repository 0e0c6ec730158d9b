"""The catalogue: every claim that a module in this package declares, or in a user's files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from beltrami._core.errors import InputError, unknown_name
from beltrami._core.loading import declared_in, names_in
from beltrami.convergence.claims.claim import Claim
from beltrami.convergence.claims.paper import Paper


def catalogue() -> list[Claim]:
    """Give every claim of this package, in the order of the papers and of their topics."""
    groups = [group for paper in papers() for group in paper.topics]
    claims = [replace(claim, strict=True) for claim in _claims_among(declared_in(__name__))]
    return sorted(claims, key=lambda claim: groups.index(claim.group))


def papers() -> list[Paper]:
    """Give the papers that this package declares, by their authors' names."""
    by_title = {value.title: value for value in declared_in(__name__) if isinstance(value, Paper)}
    return sorted(by_title.values(), key=lambda paper: (paper.is_collection, paper.authors))


def from_files(sources: Sequence[str]) -> list[Claim]:
    """The claims that Python files or importable modules declare. This runs them, as Python would."""
    found: list[Claim] = []
    for source in sources:
        if not (declared := _claims_among(names_in(source).values())):
            raise InputError(f"{source} declares no claim: put @beltrami.claim(...) on a function")
        found += declared
    return found


def select(names: Sequence[str], own: Sequence[Claim] = (), everything: bool = False) -> list[Claim]:
    """The claims with these ids or in these groups. With no name: the ``own`` ones, or else the papers'.

    A slow claim is left out unless its id is given or ``everything`` is wanted.
    """
    claims = list(own) if own and not names else [*catalogue(), *own]
    if twice := [name for name, count in Counter(claim.id for claim in claims).items() if count > 1]:
        raise InputError(f"two claims have the id {twice[0]!r}; rename one")
    known = dict.fromkeys([*(claim.group for claim in claims), *(claim.id for claim in claims)])
    for name in names:
        if name not in known:
            raise unknown_name("claim or group", name, known)
    collected = {group for paper in papers() if paper.is_collection and not own for group in paper.topics}
    groups = names or {claim.group for claim in claims} - collected
    chosen = [
        claim
        for claim in claims
        if claim.id in names or (claim.group in groups and (everything or not claim.slow))
    ]
    if not chosen:
        raise InputError("every claim selected is marked slow: name them, or ask for a full run")
    return chosen


def _claims_among(values: Iterable[object]) -> list[Claim]:
    flat = (item for value in values for item in (value if isinstance(value, tuple) else [value]))
    return list(dict.fromkeys(item for item in flat if isinstance(item, Claim)))
