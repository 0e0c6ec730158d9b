"""The paper's two simulated experiments: two moons on its terms, and navigation on ours."""

from dataclasses import replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import silenced
from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Estimate
from beltrami.convergence.inference.finding import Finding
from beltrami.lipschitz.experiments import moons_methods
from beltrami.lipschitz.experiments import navigation as task
from beltrami.lipschitz.experiments.two_moons import PLACINGS, Moons
from beltrami.plotting.panel import Panel, Series

_SEEDS = 10
_QUICK_SEEDS = 6  # of two moons outside a full run
_NOISE = 0.1  # the one of appendix G.2's two at which edges join the moons, as in Table 3
_HEAT_TIME = 0.01  # the middle row of Table 3
_PRINTED = ("Algorithm 1", "Algorithm 2")
_MANIFOLD = "manifold, γ = 0.5"
_BESIDE = ("script", "script, λ frozen", _MANIFOLD)
_WHERE = {"random": "random labels", "tips": "labels at the tips"}
_NAVIGATION_STEPS = 5000


def _moons_scores(run: Run, placing: str) -> dict[str, Array]:
    """Train every method on the same draws. Give the accuracies, and which runs diverged."""

    def measure(_: int, rng: np.random.Generator) -> dict[str, float]:
        moons = Moons.draw(int(rng.integers(2**31)), _NOISE, placing)
        scores = {}
        for name in (*_PRINTED, *_BESIDE):
            trained = moons_methods.train(moons, moons_methods.METHODS[name], _HEAT_TIME)
            scores[name] = 100 * trained.accuracy
            scores[f"{name}: diverged"] = float(trained.diverged)
        return scores

    curves = run.replicate(f"moons, {_NOISE}, {placing}", measure, [1], _SEEDS if run.full else _QUICK_SEEDS)
    return {name: curve.replicates[0] for name, curve in curves.items()}


def _lead(scores: dict[str, Array], name: str, rival: str, prefix: str = "") -> Finding:
    case = f"{prefix}lead over {rival} ({scores[name].mean():.1f} against {scores[rival].mean():.1f})"
    return judge.at_least(case, Estimate.of_mean(scores[name] - scores[rival]), 0)


def _mostly_perfect(name: str, scores: dict[str, Array]) -> Finding:
    runs = len(scores[name])
    perfect = int(np.sum(scores[name] == 100))
    finding = judge.never_exceeds(name, 1 - perfect / runs, 1 / 2, trivial=1, trials=runs)
    measured = f"{perfect} of {runs} runs score 100%, and {scores[f'{name}: diverged'].sum():.0f} diverge"
    return replace(finding, measured=measured, required="100% in at least half of all runs")


@claim(
    "From one label a moon, on a graph that joins the moons, the paper's algorithm classifies every point.",
    title="the two-moons result (Table 3)",
    source="Cerviño et al., Figure 1, Table 3 and appendix G.2",
    origin="paper",
    tests="mathematics",
    assumptions="From appendix G.2: 200 unlabelled points a moon, noise 0.1, 64 tanh units, plain descent "
    "at rate 0.9, dual steps of 0.5 and 0.1, γ = 0.5 and weight decay 0.1. From the first author's public script: "
    "cross-entropy, ε = 0.01, a penalty on the softmax outputs and a kernel cut at 0.1. Our choice: 15,000 steps, "
    "a first μ of 1, and t = 0.01 of Table 3's twelve. The paper does not say where the labels are; the script "
    "has them at the inner tips. The script's method is not Algorithm 2: it keeps the Laplacian fixed, weighs the "
    "penalty by 10, caps μ at 1, and rescales λ after a step of 0.5.",
    group="lipschitz",
    long=True,
    experiment=True,
    expected="not reproduced",
)
def two_moons(run: Run) -> Evidence:
    """Table 3 has 100% at eleven of twelve values of t. So at t = 0.01, at least half of all runs must end at 100%,
    over six draws (ten in a full run) for each of two placings of the labels. The paper does not say which of its two
    algorithms it ran, so each is a reading. A run that diverges scores 50%. The authors' script is another method,
    and is shown beside them, with λ frozen too. Table 3 is one draw whose settings are not all given, so a miss says
    nothing about the authors' own run."""
    by_placing = {placing: _moons_scores(run, placing) for placing in PLACINGS}
    pooled = {
        name: np.concatenate([own[name] for own in by_placing.values()]) for name in by_placing[PLACINGS[0]]
    }
    for name in _PRINTED:
        yield judge.reading(name, _mostly_perfect(name, pooled))
    for placing, scores in by_placing.items():
        for name in _BESIDE:
            yield judge.aside(replace(_mostly_perfect(name, scores), case=f"{_WHERE[placing]}: {name}"))
        for rival in _BESIDE[1:]:
            yield judge.aside(_lead(scores, "script", rival, f"{_WHERE[placing]}: the script's "))
        accuracies = {name: scores[name] for name in (*_PRINTED, *_BESIDE)}
        yield _by_seed(_WHERE[placing].capitalize(), "accuracy in percent", accuracies)
    diverged = np.concatenate([pooled[f"{name}: diverged"] for name in _PRINTED])
    script, rival = (
        " or ".join(f"{own[name].mean():.1f}%" for own in by_placing.values()) for name in _BESIDE[::2]
    )
    yield Gist(
        f"On two moons, with the paper's steps and its script's loss, both blow up in {diverged.sum():.0f} of "
        f"{len(diverged)} runs. Our port of that script, a third method, scores {script} by where the labels lie, "
        f"against {rival} for manifold regularisation."
    )


def _arrivals(method: str, seed: int) -> float:
    with silenced():  # a run may stop early, since all have one budget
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
    experiment=True,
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
