"""How well ``check`` judges: python benchmarks/verdicts.py [blind] [simulated] [suspects] [limits] [sound]"""

import collections
import sys
from pathlib import Path

import numpy as np

import beltrami as bt
from beltrami.testing import assert_consistent

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import geometric_suspects
import suspects as laplacians
from blind import fourth

SEEDS = 3
DRAWS = 300
TOLERANCE = 0.05  # that of assert_consistent
SHRINKING = bt.Schedule(0.25, -1 / 4)
THEORY = (
    *(bt.DiffusionLaplacian(SHRINKING, normalization, tolerance=1e-3) for normalization in (0, 0.5, 1)),
    bt.PointCloudLaplacian(alpha=1, tolerance=1e-3),
    bt.GraphLaplacian(radius=bt.Schedule(2.2, -1 / 4), normalized=False),
    bt.GraphLaplacian(bt.Schedule(0.5, 1 / 2), normalized=False, dim=2),
)


def on_one_case(estimator, function, *arguments, **settings):
    """Give the verdict of ``assert_consistent``, and its words."""
    try:
        finding = assert_consistent(estimator, function, *arguments, **settings)
    except AssertionError as error:
        return str(error).split(":")[0], str(error)
    return "confirmed", finding.measured


def blind():
    """Run the last blind set. Only its first run says how the rules do on estimators that they have not seen."""
    counts = collections.Counter()
    for name, answer in fourth.ANSWERS.items():
        if "manifold" in answer:
            shape = answer["manifold"]
            function = shape.function(answer["function"]) if answer["function"] else shape
            verdict, words = on_one_case(
                answer["estimator"], function, answer["density"], quantity=answer["quantity"]
            )
        else:
            result = bt.check(answer["estimator"], answer["quantity"], spectral=False)
            verdict, words = str(result.verdict), result.diagnosis
        counts["sound" if answer["sound"] else "broken", verdict] += 1
        print(f"{name}: {verdict}\n  fault: {answer['fault']}\n  found: {words}", flush=True)
    print(dict(counts))


def simulated_laplacian(rng, floor):
    """Make an estimator of Δ(xy) on the sphere whose error is a floor, a transient and noise, in units of the truth.

    The floor and the transient are each a multiple of the truth or a wave of frequency 1 to 20, and may cancel. At
    1,000 points the transient is up to 20% and the noise 2% to 50%, and each falls as a power from 1/4 to 1.
    """

    def pattern():
        wave = rng.normal(size=3) * np.exp(rng.uniform(0, np.log(20))) / np.sqrt(3)
        phase, sign, is_a_multiple = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1]), rng.random() < 0.5

        def at(points, truth):
            values = truth if is_a_multiple else np.sin(points @ wave + phase)
            return sign * values / np.sqrt(np.mean(values**2))

        return at

    lasting, passing = pattern(), pattern()
    transient, noise = rng.uniform(0, 0.2), np.exp(rng.uniform(np.log(0.02), np.log(0.5)))
    transient_power, noise_power = np.exp(rng.uniform(np.log(1 / 4), 0, 2))

    def estimate(points, values):
        truth = -6 * values
        growth = len(points) / 1000
        error = floor * lasting(points, truth) + transient * growth**-transient_power * passing(points, truth)
        error += noise * growth**-noise_power * rng.standard_normal(len(points))
        return truth + 6 / np.sqrt(15) * error

    return estimate


def simulated():
    """Count the verdicts on simulated errors whose bias vanishes, and on those whose bias stays at 1.5 tolerances."""
    function = bt.Sphere().function("x*y")
    for floor in (0, 1.5 * TOLERANCE):
        estimators = (simulated_laplacian(np.random.default_rng([1, draw]), floor) for draw in range(DRAWS))
        verdicts = [
            on_one_case(estimator, function, rng=draw)[0] for draw, estimator in enumerate(estimators)
        ]
        print(f"a floor of {floor:.1%}: {dict(collections.Counter(verdicts))}", flush=True)


def suspects():
    everything = {
        name: (estimator, "laplacian", {}, [cause]) for name, (estimator, cause) in laplacians.BROKEN.items()
    }
    for name, (estimator, quantity, settings, causes) in (
        everything | geometric_suspects.SHIPPED | geometric_suspects.BROKEN
    ).items():
        result = bt.check(estimator, quantity, spectral=False, **settings)
        named = "named" if result.causes[:1] == causes else "NOT NAMED"
        print(f"{name}: {result.verdict}; {causes[0]} {named}; {', '.join(result.causes)}", flush=True)


def limits():
    for estimator in THEORY:
        result = bt.check(estimator, spectral=False, surfaces_only=True)
        print(f"{estimator}\n  theory {estimator.limit!r}\n  fitted {result.limit}", flush=True)


def sound():
    for name, (estimator, settings) in laplacians.SOUND.items():
        results = [bt.check(estimator, spectral=False, rng=seed, **settings) for seed in range(SEEDS)]
        print(name, dict(collections.Counter(str(result.verdict) for result in results)), flush=True)
        for result in (result for result in results if result.verdict == "refuted"):
            print(f"  seed {result.seed}: {result}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("blind", "simulated", "suspects", "limits", "sound"):
        globals()[part]()
