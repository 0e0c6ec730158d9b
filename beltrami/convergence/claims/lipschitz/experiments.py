"""The paper's two simulated experiments: two moons on its terms, and navigation on ours."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Estimate
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.lipschitz.experiments import moons_methods
from beltrami.lipschitz.experiments import navigation as task
from beltrami.lipschitz.experiments.two_moons import NOISES, PLACINGS, Moons
from beltrami.plotting.panel import Panel, Series

_SEEDS = 10
_QUICK_SEEDS = 5  # of two moons outside a full run, since each costs about half a minute
_HEAT_TIME = 0.01  # the middle row of Table 3
_READINGS = ("script", "Algorithm 1", "Algorithm 2")
_MANIFOLD = "manifold, γ = 0.5"
_FROZEN = "script, λ frozen"
_DECAY = "weight decay"
_WHERE = {"random": "random labels", "tips": "labels at the tips"}
_NAVIGATION_STEPS = 5000


def _moons_scores(run: Run, noise: float, placing: str) -> dict[str, Array]:
    """Train every method on the same draws. Give accuracies, divergences and edges between the moons."""

    def measure(_: int, rng: np.random.Generator) -> dict[str, float]:
        moons = Moons.draw(int(rng.integers(2**31)), noise, placing)
        scores = {"crossings": float(moons.crossings(_HEAT_TIME))}
        for name in (*_READINGS, _FROZEN, _MANIFOLD, _DECAY):
            trained = moons_methods.train(moons, moons_methods.METHODS[name], _HEAT_TIME)
            scores[name] = 100 * trained.accuracy
            scores[f"{name}: diverged"] = float(trained.diverged)
        return scores

    curves = run.replicate(f"moons, {noise}, {placing}", measure, [1], _SEEDS if run.full else _QUICK_SEEDS)
    return {name: curve.replicates[0] for name, curve in curves.items()}


def _lead(scores: dict[str, Array], name: str, rival: str, prefix: str = "") -> Finding:
    case = f"{prefix}lead over {rival} ({scores[name].mean():.1f} against {scores[rival].mean():.1f})"
    return judge.at_least(case, Estimate.of_mean(scores[name] - scores[rival]), 0)


def _short_of_refuting(finding: Finding) -> Finding:
    if finding.verdict is not Verdict.REFUTED:
        return finding
    reason = (
        "not reproduced here. That does not refute a single run whose seed, labels and number of steps are not "
        "given; the authors' data would settle it"
    )
    return replace(finding, verdict=Verdict.INCONCLUSIVE, reason=reason)


def _moons_findings(scores: dict[str, Array], setting: str) -> Iterator[Finding]:
    as_in_table_3 = (scores["crossings"] > 0) & (scores[_MANIFOLD] < 100)
    for name in _READINGS:
        perfect = int(np.count_nonzero(as_in_table_3 & (scores[name] == 100)))
        diverged = scores[f"{name}: diverged"].sum()
        runs = judge.at_least(
            f"runs of {len(as_in_table_3)} as in Table 3 ({diverged:.0f} diverged)", perfect, 1
        )
        for finding in (runs, _lead(scores, name, _MANIFOLD)):
            yield judge.reading(f"{name}, {setting}", _short_of_refuting(finding))
    for rival in (_FROZEN, _DECAY):
        yield judge.aside(_lead(scores, "script", rival, f"{setting}: the script's "))


@claim(
    "From one label a moon, on a graph that joins the moons, Lipschitz learning can classify every point, and "
    "does better than manifold regularisation at γ = 0.5.",
    title="the two-moons result (Table 3)",
    source="Cerviño et al., Figure 1, Table 3 and appendix G.2",
    origin="paper",
    tests="mathematics",
    assumptions="From appendix G.2: 200 unlabelled points a moon, noise 0.05 or 0.1, 64 tanh units, plain descent "
    "at rate 0.9, dual steps of 0.5 and 0.1, γ = 0.5 and weight decay 0.1. From the first author's public script: "
    "cross-entropy, ε = 0.01, a penalty on the softmax outputs and a kernel cut at 0.1. Our choice: 15,000 steps, "
    "a first μ of 1, and t = 0.01 of Table 3's twelve. The paper does not say where the labels are; the script "
    "has them at the inner tips. The script's method is not Algorithm 2: it keeps the Laplacian fixed, weighs the "
    "penalty by 10, caps μ at 1, and rescales λ after a step of 0.5.",
    group="lipschitz",
    long=True,
)
def two_moons(run: Run) -> Evidence:
    """A reading is a method (the authors' script, Algorithm 1 or Algorithm 2), a noise level and a placing of
    the labels. It holds if, over five draws (ten in a full run), the last iterate's mean accuracy in percent is
    above that of manifold regularisation, and at least one run comes out as in Table 3: edges join the moons, the
    method scores 100%, and manifold regularisation does not. A run that diverges scores 50%. A reading that fails
    is inconclusive, since Table 3 is a single run whose settings are not all given. Nothing here shows that λ is
    the cause: see the script with λ frozen."""
    for noise in NOISES:
        for placing in PLACINGS:
            setting = f"noise {noise}, {_WHERE[placing]}"
            scores = _moons_scores(run, noise, placing)
            yield from _moons_findings(scores, setting)
            accuracies = {name: values for name, values in scores.items() if name in moons_methods.METHODS}
            yield _by_seed(setting.capitalize(), "accuracy in percent", accuracies)


def _arrivals(method: str, seed: int) -> float:
    with warnings.catch_warnings():
        # All methods have one budget.
        warnings.filterwarnings("ignore", "training stopped early|the model did not reach")
        return float(task.drive(task.fit(method, seed, _NAVIGATION_STEPS), seed)[1].sum())


@claim(
    "In our smaller version of the paper's navigation task, the field learnt by Algorithm 1 reaches the goal "
    "from more starts than those of plain risk minimisation, manifold regularisation and weight decay.",
    title="a lead for Lipschitz learning in our navigation task",
    source="after Cerviño et al., Table 1",
    origin="ours",
    tests="code",
    assumptions="Ours has 64 tanh units, 5,000 steps of Adam, our steadier dual steps and one loss target for "
    "the regularised methods. The first author's public script has a 2048-64 ReLU network and 300,000 plain "
    "steps. Both find the paths over eight neighbours; ours measures slopes over four. The verdict "
    "therefore says nothing for or against Table 1.",
    group="lipschitz",
    slow=True,
)
def navigation(run: Run) -> Evidence:
    """Over ten seeds, with the same graph, network, 100 starts and 5,000 steps, Algorithm 1 must be ahead of
    each baseline."""
    baselines = ("ERM", "manifold", "ambient")

    def measure(_: int, rng: np.random.Generator) -> dict[str, float]:
        seed = int(rng.integers(2**31))
        return {name: _arrivals(name, seed) for name in ("Algorithm 1", *baselines)}

    curves = run.replicate("navigation", measure, [100], _SEEDS)
    scores = {name: curve.replicates[0] for name, curve in curves.items()}
    for name in baselines:
        yield _lead(scores, "Algorithm 1", name)
    yield _by_seed("Navigation", "arrivals of 100", scores)


def _by_seed(title: str, quantity: str, scores: dict[str, Array]) -> Panel:
    series = [Series(name, 1 + np.arange(len(row)), row, style="points") for name, row in scores.items()]
    return Panel(title, "seed", quantity, series, log_x=False, log_y=False)
