"""How well ``check`` judges, at its default sizes: python benchmarks/verdicts.py [broken] [limits] [sound]"""

import collections
import sys
from pathlib import Path

import beltrami as bt

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import suspects

SHRINKING = bt.Schedule(0.25, -1 / 4)
THEORY = (
    *(bt.DiffusionLaplacian(SHRINKING, normalization, tolerance=1e-3) for normalization in (0, 0.5, 1)),
    bt.PointCloudLaplacian(alpha=1, tolerance=1e-3),
    bt.GraphLaplacian(radius=bt.Schedule(2.2, -1 / 4), normalized=False),
    bt.GraphLaplacian(bt.Schedule(0.5, 1 / 2), normalized=False, dim=2),
)


def broken():
    for name, (estimator, cause) in suspects.BROKEN.items():
        result = bt.check(estimator, spectral=False)
        named = "named" if cause in result.causes else "NOT NAMED"
        print(f"{name}: {result.verdict}; {cause} {named}; {', '.join(result.causes)}", flush=True)


def limits():
    for estimator in THEORY:
        result = bt.check(estimator, spectral=False, surfaces_only=True)
        print(f"{estimator}\n  theory {estimator.limit!r}\n  fitted {result.limit}", flush=True)


def sound():
    for name, (estimator, settings) in suspects.SOUND.items():
        results = [bt.check(estimator, spectral=False, rng=seed, **settings) for seed in range(20)]
        print(name, dict(collections.Counter(str(result.verdict) for result in results)), flush=True)
        for result in (result for result in results if result.verdict == "refuted"):
            print(f"  seed {result.seed}: {result}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("broken", "limits", "sound"):
        globals()[part]()
