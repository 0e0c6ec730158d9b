"""Captions: what results on one plot or in one table have in common, and what sets each apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from beltrami._core.errors import InputError
from beltrami.plotting.phrase import capitalised, joined, with_dollars


@dataclass(frozen=True)
class Caption:
    """What a result is about, in phrases, so that several on one plot can tell what they share.

    The ``facts`` that all share make the title, and the others go to the legend. So do the ``settings`` that
    differ. A ``caveat`` is always in the legend, and so is what the method was ``given`` besides the points.
    """

    facts: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    caveat: str = ""
    kind: str = ""  # such as "theory", which sets a result apart from a measurement of the same thing
    given: str = ""  # such as "exact normals"

    @property
    def title(self) -> str:
        """The facts, in one line."""
        subject = joined(" ", [self.facts.get("estimator", ""), self.facts.get("shape", "")])
        others = [words for key, words in self.facts.items() if key not in ("estimator", "shape")]
        return joined(", ", [subject if "estimator" in self.facts else capitalised(subject), *others])

    @property
    def privilege(self) -> str:
        """The words that say what the method was given, if anything."""
        return self.given and f"given {self.given}"


def labelled(results: Any, kind: type) -> list[tuple[str | None, Any]]:
    """Give results with their labels, which those of a list do not have."""
    if isinstance(results, Mapping):
        named: list[tuple[str | None, Any]] = [
            (with_dollars(str(key)), result) for key, result in results.items()
        ]
    else:
        named = [(None, result) for result in results] if isinstance(results, Sequence) else []
    if not named or not all(isinstance(result, kind) for _, result in named):
        raise InputError(f"expected a list of results, or a mapping from labels to them; got {results!r:.80}")
    return named


def names_apart(captions: Sequence[Caption]) -> list[str]:
    """Name each result by what the others do not share. Those that nothing sets apart are numbered."""
    shared = shared_caption(captions).facts
    names = []
    for caption in captions:
        facts = [words for key, words in caption.facts.items() if key not in shared]
        settings = [
            words
            for key, words in caption.settings.items()
            if any(other.settings.get(key, words) != words for other in captions)
        ]
        names.append((joined(", ", facts + settings), caption.kind))
    return [
        joined(" ", [name, f"({number})"]) if names.count((name, kind)) > 1 else name
        for number, (name, kind) in enumerate(names, start=1)
    ]


def shared_caption(captions: Sequence[Caption]) -> Caption:
    """Give the facts that hold for every result."""
    first = captions[0].facts
    return Caption(
        {key: first[key] for key in first if all(c.facts.get(key) == first[key] for c in captions)}
    )
