"""A claim of one's own. Run it with: beltrami verify --claims examples/own_claim.py"""

import beltrami as bt


@bt.claim("Cubic fits give the Hessian on a torus with an error of order 1/N.", expected="confirmed")
def cubic_fits(run):
    """The relative L2 error must have slope -1 ± 0.1 in N."""
    f = bt.Torus().function("z*sin(x) + y")
    study = bt.study(bt.LocalPolynomial(3), f, "hessian", run.ladder(2000, 3), rng=run.rng("cubic"))
    yield bt.judge.sharp_rate("torus", study.curve, -1)
    yield study.panel()
