"""How often the judge is right, on curves and studies whose rate is known: python benchmarks/judge.py"""

import functools

import numpy as np

import beltrami as bt

MARGIN = 0.1


def synthetic(rng, orders=(1, 1.5)):
    """A true slope and a curve N^slope·(1 + c·h), where h is the leading term to one of the ``orders``.

    The second-order term is up to 30% at the first size. Replicates are skewed, with a spread of 1% to 20%
    that shrinks with N, and there are as few as three of them.
    """
    slope, sizes = -rng.choice([0.2, 0.25, 0.5, 1, 2]), 1000 * 4.0 ** np.arange(rng.integers(3, 7))
    relative = sizes / sizes[0]
    means = relative**slope * (1 + rng.uniform(-0.3, 0.3) * relative ** (slope * rng.choice(orders)))
    spreads = np.exp(rng.uniform(np.log(0.01), np.log(0.2))) * relative ** -rng.uniform(0, 0.5)
    count = rng.choice([3, 5, 8, 20])
    return slope, bt.Curve(
        sizes, [m * rng.lognormal(-(s**2) / 2, s, count) for m, s in zip(means, spreads, strict=True)]
    )


def real(rng):
    """The Hessian of a quadratic fit on a fixed number of neighbours has slope -1/2 on a surface."""
    f = bt.Sphere().function("x*y + z**3")
    return -0.5, bt.study(
        bt.LocalPolynomial(dim=2), f, "hessian", [1000, 4000, 16000], scored=4000, rng=rng
    ).curve


def rates(draw, count, seed):
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        slope, curve = draw(rng)
        true = bt.judge.sharp_rate("", curve, slope, MARGIN)
        wrong = [bt.judge.sharp_rate("", curve, slope + way * 2 * MARGIN, MARGIN).verdict for way in (-1, 1)]
        rows.append(
            {
                "the 95% interval covers the true slope": true.numbers["low"]
                <= slope
                <= true.numbers["high"],
                "a true rate is confirmed": true.verdict == "confirmed",
                "a true rate is refuted": true.verdict == "refuted",
                "a rate off by twice the margin is confirmed": wrong.count("confirmed") / 2,
                "a rate off by twice the margin is refuted": wrong.count("refuted") / 2,
            }
        )
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


if __name__ == "__main__":
    columns = rates(synthetic, 10_000, seed=1), rates(real, 100, seed=1)
    print("| How often | 10,000 synthetic curves | 100 real studies |\n|---|---|---|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1%}" for column in columns), "|")
    for order in (1, 1.5, 2):
        found = rates(functools.partial(synthetic, orders=[order]), 2000, seed=2)
        print(f"Second-order term of relative order {order} alone:", *(f"{v:.1%}" for v in found.values()))
