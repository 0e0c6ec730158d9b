"""For other people's test suites: assertions, and in ``strategies`` some for Hypothesis."""

from beltrami.testing.assertions import (
    assert_accurate,
    assert_consistent,
    assert_converges,
    assert_laws,
    assert_rate,
)

__all__ = ["assert_accurate", "assert_consistent", "assert_converges", "assert_laws", "assert_rate"]
