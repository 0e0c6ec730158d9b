"""Next-state prediction on real logs, after section J of Cerviño et al.

Give two or more Crazyflie flights of NanoBench (CSV files with the columns t, px..pz and vx..vz), or the
archive F1tenthCar.zip of AutoKoopman. Every second run is kept for testing, since neighbouring rows are not
independent.
"""

import argparse
import csv
import warnings
import zipfile
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

import beltrami as bt
from beltrami.lipschitz.experiments import METHODS, settings


def flight(path):
    lines = Path(path).read_text(encoding="utf-8-sig").lower().splitlines() or [""]
    rows = csv.DictReader(lines, delimiter=max(",;\t", key=lines[0].count), skipinitialspace=True, restval="")
    columns = ("t", "px", "py", "pz", "vx", "vy", "vz")
    log = np.array([[float(row[name]) for name in columns] for row in rows if any(row.values())])
    if len(log) < 2 or not np.isfinite(log).all():
        raise ValueError(f"{path} needs two rows or more, with finite numbers in {', '.join(columns)}")
    states, ticks = log[:, 1:], np.diff(log[:, 0])
    regular = ticks < 1.5 * np.median(ticks)  # a dropped row doubles the step
    return states[:-1][regular], np.diff(states, axis=0)[regular]


def drives(path):
    with zipfile.ZipFile(path) as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith("trajectory.csv")):
            states, inputs = (
                np.loadtxt(archive.open(part), delimiter=",")
                for part in (name, name.replace("trajectory", "input"))
            )
            states[:, 2] = np.unwrap(states[:, 2])
            yield np.hstack([states[:-1], inputs]), np.diff(states, axis=0)


def trial(X, y, X_test, seed):
    """Predictions by each method. The regularised ones may have half as much loss again as ERM reaches."""
    graph, steps = bt.Graph.from_points(X, 12), {"max_steps": 3000}
    warnings.filterwarnings("ignore", "training stopped early")  # the budget is the same for all
    plain = bt.LipschitzRegressor(solver="erm", model="network", random_state=seed, **steps).fit(X, y, graph)
    models = {"ERM": plain}
    for name in list(METHODS)[1:]:
        models[name] = bt.LipschitzRegressor(**settings(name, 1.5 * plain.loss_, None, seed), **steps).fit(
            X, y, graph
        )
    return {name: model.predict(X_test) for name, model in models.items()}


def compare(runs, seeds, out):
    (X, y), (X_test, y_test) = (
        map(np.concatenate, zip(*half, strict=True)) for half in (runs[::2], runs[1::2])
    )
    inputs, changes = StandardScaler().fit(X), StandardScaler().fit(y)
    X, X_test, y, y_test = *map(inputs.transform, (X, X_test)), *map(changes.transform, (y, y_test))
    trials = Parallel(-1)(delayed(trial)(X, y, X_test, seed) for seed in range(seeds))
    print("| Method | Mean squared error of the standardised change |\n|---|---|")
    print(f"| the mean change | {np.mean(y_test**2):.3f} |")
    print(f"| linear | {np.mean((LinearRegression().fit(X, y).predict(X_test) - y_test) ** 2):.3f} |")
    figure = Figure((10, 3.5), layout="constrained")
    ax = figure.add_subplot(xlabel="test row", ylabel="standardised change of the last state")
    ax.plot(y_test[:1500, -1], color="#bbbbbb", linewidth=0.8, label="measured")
    for name in METHODS:
        print(f"| {name} | {bt.Estimate.of_mean([np.mean((t[name] - y_test) ** 2) for t in trials]):.3f} |")
        ax.plot(trials[0][name][:1500, -1], linewidth=0.8, label=name)
    ax.legend(ncols=6)
    figure.savefig(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path("next-state.png"))
    options = parser.parse_args()
    try:
        runs = [
            run
            for path in options.logs
            for run in (drives(path) if path.suffix == ".zip" else [flight(path)])
        ]
        if len(runs) < 2:
            parser.error("it takes two runs: one to train on and one to test on")
        compare(runs, options.seeds, options.out)
    except (OSError, ValueError, KeyError, IndexError, zipfile.BadZipFile) as error:
        parser.error(f"cannot use these logs: {error!r}")
