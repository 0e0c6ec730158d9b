"""Do the paper's two simulated experiments come out as it reports?"""

import warnings

import numpy as np

from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim
from beltrami.convergence.curve import Estimate
from beltrami.lipschitz.experiments import navigation as task
from beltrami.lipschitz.experiments.two_moons import Moons
from beltrami.plotting.panel import Panel, Series


@claim(
    "Lipschitz learning classifies two moons from one label each even where edges join the moons, and "
    "manifold regularisation does not.",
    source="Cerviño et al., Figure 1 and Table 3",
    group="lipschitz",
    slow=True,
)
def two_moons(run: Run) -> Evidence:
    """Over ten seeds at each of t = 0.005, 0.01 and 0.015, with the same graph, network and loss, Algorithm 1
    must have a mean accuracy of at least 99%, and be ahead of manifold regularisation."""

    def measure(thousandths: int, rng: np.random.Generator) -> dict[str, float]:
        moons = Moons.draw(int(rng.integers(2**31)))
        scores = {
            name: moons.accuracy(moons.fit(name, thousandths / 1000)) for name in ("Algorithm 1", "manifold")
        }
        return scores | {"lead": scores["Algorithm 1"] - scores["manifold"]}

    curves = {
        name: c.against(c.x / 1000) for name, c in run.replicate("moons", measure, [5, 10, 15], 10).items()
    }
    for k, t in enumerate(curves["lead"].x):
        yield judge.at_least(f"t = {t}: accuracy of Algorithm 1", curves["Algorithm 1"][k : k + 1].last, 0.99)
        yield judge.at_least(f"t = {t}: its lead", curves["lead"][k : k + 1].last, 0)
    yield Panel(
        "Two moons", "t", "accuracy", [curves[n].series(n) for n in ("Algorithm 1", "manifold")], False, False
    )


@claim(
    "From 100 random starts, the field learnt with the least Lipschitz constant reaches the goal more "
    "often (94) than plain risk minimisation (85), manifold regularisation (77) and ambient regularisation "
    "(66).",
    source="Cerviño et al., Table 1",
    group="lipschitz",
    slow=True,
)
def navigation(run: Run) -> Evidence:
    """Over ten seeds, with the same graph, network, starts and 5,000 steps, Algorithm 1 must be ahead of each
    baseline."""
    baselines = ("ERM", "manifold", "ambient")

    def measure(_: int, rng: np.random.Generator) -> dict[str, float]:
        seed = int(rng.integers(2**31))
        return {
            name: float(task.drive(task.fit(name, seed, max_steps=5000), seed)[1].sum())
            for name in ("Algorithm 1", *baselines)
        }

    with warnings.catch_warnings():
        # All have one budget.
        warnings.filterwarnings("ignore", "training stopped early|the model did not reach")
        curves = run.replicate("navigation", measure, [100], 10)
    for name in baselines:
        lead = Estimate.of_mean(curves["Algorithm 1"].replicates[0] - curves[name].replicates[0])
        means = f"{curves['Algorithm 1'].means[0]:.0f} against {curves[name].means[0]:.0f}"
        yield judge.at_least(f"lead over {name} ({means})", lead, 0)
    series = [
        Series(name, np.arange(1, 11), curve.replicates[0], style="points") for name, curve in curves.items()
    ]
    yield Panel("Navigation", "seed", "arrivals of 100", series, False, False)
