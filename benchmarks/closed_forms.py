"""The Lipschitz solvers against the constants that are known exactly: python benchmarks/closed_forms.py"""

import functools

import numpy as np
from joblib import Parallel, delayed

import beltrami as bt
from beltrami.convergence.claims.lipschitz import algorithm_1, algorithm_2, trials
from beltrami.convergence.claims.lipschitz.closed_form import CIRCLE, SPHERE, TORUS, Case

CASES = (
    SPHERE,
    TORUS,
    CIRCLE,
    Case("flat torus, y = |one angle|", bt.FlatTorus(), CIRCLE.labels, CIRCLE.variance, 0.05),
    Case("[0, 1], y = x", bt.Interval(), lambda x: x[:, 0], 1 / 12, 0.01),
)
BAR = r"\|"
SEEDS = {125: 8, 1000: 8, 8000: 3}
MODELS = {
    "Algorithm 1 under Adam, network": {"model": "network"},
    "Algorithm 2 under Adam, radial basis": {"model": "radial", "solver": "laplacian", "t": 0.01},
    "Algorithm 2 under Adam, network": {"model": "network", "solver": "laplacian", "t": 0.01},
    "λ ≡ 1, radial basis": {"model": "radial", "solver": "manifold", "t": 0.01},
}
PRINTED = {
    "Algorithm 1": algorithm_1.train,
    "Algorithm 2": algorithm_2.train,
    "Algorithm 2, pair sum": functools.partial(algorithm_2.train, energy="rebuilt"),
    "Algorithm 2, averaged energy": functools.partial(algorithm_2.train, energy="averaged"),
}
RUN_ON = 40  # times the epochs that the claims take


def everywhere_labelled(case, size, seed, **settings):
    X = case.manifold.sample(size, rng=seed).points
    model = bt.LipschitzRegressor(case.epsilon, random_state=seed, **settings).fit(X, case.labels(X))
    return model.lipschitz_ / case.lipschitz - 1, model.mu_ / case.mu - 1, model.loss_ / case.epsilon


def few_labels(count, epsilon, size, seed):
    """Two labels at any ε, or any number at ε = 0 (McShane)."""
    X, (i, j) = bt.Sphere().sample(size, rng=seed).points, np.triu_indices(count, 1)
    y = np.where(np.arange(size) < count, np.arange(size), np.nan)
    exact = np.max((y[j] - y[i] - 2 * np.sqrt(epsilon)) / bt.Sphere().distance(X[i], X[j]))
    return bt.LipschitzRegressor(epsilon).fit(X, y).lipschitz_ / exact - 1


def last_iterate(case, train, share, seed):
    figures = trials.trial(case, functools.partial(train, share=share), 360, np.random.default_rng(seed))
    return figures["constant"] - 1, figures["mu"] - 1, figures["slack"]


def print_run_on():
    """Show what the printed steps do when they are not stopped. A run that diverged gives NaN."""
    print("\n| 360 points, four seeds | Epochs | Error of L | Error of μ | Share of λ that is 0 |")
    print("|---|---|---|---|---|")
    for case in (SPHERE, TORUS):
        for name, train in PRINTED.items():
            for share in (1, RUN_ON):
                constant, mu, slack = over(4, last_iterate, case, train, share).T
                errors = " | ".join(f"{error.min():+.1%} to {error.max():+.1%}" for error in (constant, mu))
                print(f"| {case.name.split(',')[0]}, {name} | × {share} | {errors} | {slack.mean():.0%} |")


def over(seeds, function, *arguments, **settings):
    return np.array(Parallel(-1)(delayed(function)(*arguments, seed, **settings) for seed in range(seeds)))


if __name__ == "__main__":
    print("| Error of L (and of μ) | N = 125 | 1,000 | 8,000 |\n|---|---|---|---|")
    for case in CASES:
        means = [
            np.abs(over(seeds, everywhere_labelled, case, size)).mean(0) for size, seeds in SEEDS.items()
        ]
        print(
            f"| {case.name.replace('|', BAR)} |", " | ".join(f"{m[0]:.2%} ({m[1]:.1%})" for m in means), "|"
        )
    for name, *arguments in (("S², two labels", 2, 0.04), ("S², eight labels, ε = 0", 8, 0)):
        print(
            f"| {name} |",
            " | ".join(f"{np.abs(over(8, few_labels, *arguments, n)).mean():.2%}" for n in SEEDS),
            "|",
        )
    print("\n| S², 2,000 points, four seeds | Error of L | Largest loss / ε |\n|---|---|---|")
    for name, settings in MODELS.items():
        found = over(4, everywhere_labelled, SPHERE, 2000, **settings)
        print(f"| {name} | {found[:, 0].min():+.1%} to {found[:, 0].max():+.1%} | {found[:, 2].max():.3f} |")
    print_run_on()
