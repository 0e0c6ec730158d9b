"""How well ``assert_rate`` judges 20 drawn cases: python benchmarks/rates.py [fit] [kernel]

Each estimator has a known rate. It is claimed once at half of that, which is true, and once at twice, which is not.
"""

import sys
from collections import Counter

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

import beltrami as bt
from beltrami.testing import assert_rate, strategies

CASES = 20


def fit(dim):
    """A quadratic fit on a fixed number of neighbours is of first order in the spacing."""
    return bt.LocalPolynomial(neighbors=20, dim=dim, correction=False), -1 / dim


def kernel(dim):
    """On this schedule, the bias and the noise both fall as t."""
    return bt.DiffusionLaplacian(bt.Schedule(0.25, -2 / (dim + 6))), -2 / (dim + 6)


def drawn():
    cases = {}

    @seed(0)
    @settings(max_examples=3 * CASES, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.data(), strategies.manifolds(max_dim=2))
    def collect(data, manifold):
        cases[data.draw(strategies.functions(manifold)), data.draw(strategies.densities(manifold))] = None

    collect()
    return list(cases)[:: len(cases) // CASES][:CASES]


def verdict(estimator, slope, f, density):
    try:
        return "confirmed", assert_rate(estimator, slope, function=f, density=density).measured
    except AssertionError as error:
        return str(error).split(":")[0], str(error).splitlines()[1].strip()


if __name__ == "__main__":
    for name in sys.argv[1:] or ("fit", "kernel"):
        for factor in (0.5, 2):
            verdicts = Counter()
            for f, density in drawn():
                estimator, rate = {"fit": fit, "kernel": kernel}[name](f.manifold.dim)
                outcome, words = verdict(estimator, factor * rate, f, density)
                verdicts[outcome] += 1
                print(f"  {outcome} at {factor * rate:.3g}: {f!r}, {density}: {words}", flush=True)
            print(f"{name}, claimed at {factor:g} times its rate: {dict(verdicts)}", flush=True)
