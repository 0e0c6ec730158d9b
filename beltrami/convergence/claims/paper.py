"""A paper whose claims the catalogue tests."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Paper:
    """Declare one in any module of the catalogue, and its groups become known to the commands and the report."""

    authors: str
    title: str
    subject: str  # what the paper sets out to do, whatever the verdicts are
    topics: dict[str, str]  # the heading of each group of claims, in the paper's order
    edition: str = ""  # what was read, as a noun phrase
    untested: dict[str, str] = field(default_factory=dict)  # the statements that have no claim, and why
    is_collection: bool = False  # of results from many sources, which are run only when they are named
