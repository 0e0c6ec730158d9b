"""A paper whose claims the catalogue tests."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Paper:
    """Declare one in any module of the catalogue, and its groups become known to the commands and the report."""

    authors: str
    title: str
    subject: str  # what the paper sets out to do, whatever the verdicts are
    topics: dict[str, str]  # the heading of each group of claims, in the paper's order
    is_collection: bool = False  # of results from many sources, which are run only when they are named
