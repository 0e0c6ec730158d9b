"""What is reported on: one check, or several."""

from beltrami._core.errors import InputError
from beltrami.convergence.check.compare import Comparison
from beltrami.convergence.check.result import Check

BASELINE = "baseline"  # the key in a check's settings that names the file it was held against


def named_checks(result: Check | Comparison) -> dict[str, Check]:
    """Give each check under the name that its reader knows it by."""
    if isinstance(result, Check):
        return {result.estimator: result}
    if isinstance(result, Comparison):
        return result.checks
    raise InputError(f"give the result of check or of compare; got {result!r:.80}")
