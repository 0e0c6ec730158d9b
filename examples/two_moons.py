"""Two moons, with the sweep of t in Table 3 of Cerviño et al. Prints a table and saves two pictures."""

import argparse
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure

import beltrami as bt
from beltrami.lipschitz.experiments import METHODS
from beltrami.lipschitz.experiments.two_moons import ON_POINTS, TIMES, Moons

NAMES = [*METHODS, *ON_POINTS]


def scores(seed, times):
    moons = Moons.draw(seed)
    return [[moons.crossings(t), *(moons.accuracy(moons.fit(name, t)) for name in NAMES)] for t in times]


def regions(t):
    moons, figure = Moons.draw(0), Figure((13, 5), layout="constrained")
    axes = figure.subplots(2, 4, subplot_kw={"aspect": "equal", "xticks": [], "yticks": []}).ravel()
    grid = np.stack(np.meshgrid(np.linspace(-1.5, 2.5, 160), np.linspace(-1, 1.5, 100)), axis=-1)
    for name, ax in zip(NAMES, axes, strict=False):
        model = moons.fit(name, t)
        field = model.decision_function(grid.reshape(-1, 2)).reshape(grid.shape[:2])
        ax.contourf(grid[..., 0], grid[..., 1], field, [-np.inf, 0, np.inf], colors=["#cfe5f5", "#fbdcc4"])
        ax.scatter(*moons.points.T, 5, np.array(["#0072B2", "#D55E00"])[moons.classes])
        ax.scatter(*moons.points[moons.labels >= 0].T, 90, "black", marker="*")
        ax.set_title(f"{name}: {moons.accuracy(model):.0%}")
        if name == "Algorithm 1":
            axes[-1].scatter(*moons.points[moons.reached(t)].T, 1 + 8 * model.lambda_, "#555555", alpha=0.6)
            axes[-1].set_title("λ of Algorithm 1, as area")
    figure.suptitle(f"Seed 0, t = {t}. Stars are the labels")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--times", type=float, nargs="+", default=TIMES)
    parser.add_argument("--out", type=Path, default=Path())
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    table = np.array(Parallel(-1)(delayed(scores)(seed, options.times) for seed in range(options.seeds)))
    print("| t | edges between moons |", " | ".join(NAMES), "|\n" + "|---" * (len(NAMES) + 2) + "|")
    for t, row in zip(options.times, table.transpose(1, 2, 0), strict=True):
        cells = [f"{bt.Estimate.of_mean(100 * column):.0f}" for column in row[1:]]
        print(f"| {t} | {row[0].mean():.0f} |", " | ".join(cells), "|")
    series = [bt.Series(name, options.times, table[..., k].mean(axis=0)) for k, name in enumerate(NAMES, 1)]
    bt.Panel("Two moons", "t", "mean accuracy", series, log_y=False).plot(options.out / "moons-sweep.png")
    regions(0.01).savefig(options.out / "moons-regions.png", dpi=80)
