"""From the formula of a manifold that the package does not ship, to a rate plot."""

import beltrami as bt

position = ["cosh(v)*cos(u)", "cosh(v)*sin(u)", "v"]
catenoid = bt.Parametrized(position, {"u": (0, "2*pi"), "v": (-1, 1)}, name="the catenoid")
f = catenoid.function("x*z + sin(y)")
study = bt.study(bt.LocalPolynomial(), f, quantity="hessian", sizes=[1000, 4000, 16000], rng=0)
print(study)
study.plot("catenoid.png")
