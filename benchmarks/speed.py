"""Time, peak memory and error beside every peer: python benchmarks/speed.py

It rewrites its part of docs/benchmarks.md and the picture, and takes about twenty minutes.
"""

import functools
import math
import sys

import contests
import peers
from contests import gauss_sum, laplacian, lipschitz, search
from timing import DOCS, in_new_process, measured_by, publish, table, timed

import beltrami as bt
from beltrami.plotting import figures as pictures

QUADRATIC = 20_000  # points at which the quadratic peers are timed
SIZES = (10_000, 100_000, 1_000_000, 10_000_000)
PACKAGES = ("numpy", "pykeops", "pycompadre", "treverhines-rbf", *peers.MATRICES, "scipy", "pykdtree", "napf")


def _measure(contest, size, *arguments):
    contest(min(size, 10_000), *arguments)[0]()  # loads the code
    call, score = contest(size, *arguments)
    seconds, peak, answer = timed(call)
    return seconds, peak, score(answer) if score else math.nan


@functools.cache
def measure(*entry):
    found = in_new_process(_measure, *entry)
    print(entry[0].__name__, *entry[1:], found, file=sys.stderr)
    return found


def seconds(*entry):
    return measure(*entry)[0]


def figures(*entry):
    time, peak, error = measure(*entry)
    return [f"{time:.3g}", f"{peak:,.0f}", "" if math.isnan(error) else f"{error:.1e}"]


def ratio(slow, fast):
    return f"{slow / fast:,.0f}" if slow > 100 * fast else f"{slow / fast:.1f}"


def scaled(method, size, cloud="sphere"):
    return seconds(gauss_sum, QUADRATIC, method, cloud) * (size / QUADRATIC) ** 2


def gauss_sums():
    rows = []
    for cloud in contests.CLOUDS:
        size = 1_000_000 if cloud == "sphere" else 200_000
        ours, theirs = seconds(gauss_sum, size, "beltrami", cloud), scaled("blocked NumPy", size, cloud)
        over = ratio(ours, seconds(gauss_sum, size, "floor", cloud))
        own = figures(gauss_sum, size, "beltrami", cloud)
        rows.append([cloud, f"{size:,}", *own, f"{theirs:,.0f}", ratio(theirs, ours), over])
    yield table(["Cloud", "Points", *FIGURES, "NumPy's seconds, scaled", "Speed-up", "Over the floor"], rows)
    rows = [
        [m, *figures(gauss_sum, QUADRATIC, m, "sphere")] for m in ("beltrami", "blocked NumPy", "PyKeOps")
    ]
    yield table([f"Sphere, {QUADRATIC:,} points", *FIGURES], rows)


def laplacians():
    rows, size = [], 128_000
    for degree in (2, 4):
        ours, theirs, floor = (seconds(laplacian, size, m, degree) for m in ("beltrami", "Compadre", "floor"))
        own = figures(laplacian, size, "beltrami", degree)
        rows.append([f"**beltrami, degree {degree}**", *own, ratio(theirs, ours), ratio(ours, floor)])
        rows.append([f"Compadre, degree {degree}", *figures(laplacian, size, "Compadre", degree), "", ""])
    rows += [[name, *figures(laplacian, size, name), "", ""] for name in ("treverhines-rbf", *peers.MATRICES)]
    yield table(["128,000 sphere points", *FIGURES, "Speed-up on Compadre", "Over the floor"], rows)


def searches():
    names = ("beltrami", "napf", "pykdtree", "SciPy")
    yield table(
        ["24 neighbours of 128,000 points", "Seconds"], [[n, figures(search, 128_000, n)[0]] for n in names]
    )


def growth():
    rows = []
    for name, (contest, *rest) in GROWING.items():
        times = [seconds(contest, size, *rest) for size in SIZES]
        steps = ["", *map(ratio, times[1:], times)]
        rows += [[name, f"{n:,}", *figures(contest, n, *rest), s] for n, s in zip(SIZES, steps, strict=True)]
    yield table(["On the sphere", "Points", *FIGURES, "Time over the row above"], rows)


def solvers():
    rows = []
    for labels in (20_000, 20):
        ours, theirs = ((lipschitz, 20_000, method, labels) for method in ("beltrami", "Clarabel"))
        rows.append(["**beltrami**", f"{labels:,}", *figures(*ours), ratio(seconds(*theirs), seconds(*ours))])
        rows.append(["CVXPY with Clarabel", f"{labels:,}", *figures(*theirs), ""])
    rows.append(["**beltrami**, 200,000 points", "20", *figures(lipschitz, 200_000, "beltrami", 20), ""])
    yield table(["20,000 sphere points", "Labels", *FIGURES, "Speed-up"], rows)


def picture():
    sizes = [
        bt.Series(n, SIZES, [seconds(c, size, *rest) for size in SIZES]) for n, (c, *rest) in GROWING.items()
    ]
    sizes.append(
        bt.Series("blocked NumPy, scaled", SIZES, [scaled("blocked NumPy", n) for n in SIZES], style="guide")
    )
    entries = {name: [(name, 2), (name, 4)] for name in ("beltrami", "Compadre")}
    entries |= {name: [(name,)] for name in ("treverhines-rbf", *peers.MATRICES)}
    trade = []
    for name, runs in entries.items():
        times, _, errors = zip(*(measure(laplacian, 128_000, *run) for run in runs), strict=True)
        trade.append(bt.Series(name + ", degrees 2 and 4" * (len(runs) > 1), times, errors))
    panels = [
        bt.Panel("Time against size", "number of points N", "seconds", sizes),
        bt.Panel("The pointwise Laplacian at 128,000 points", "seconds", "relative L2 error", trade),
    ]
    pictures.save(pictures.figure_of(panels), DOCS / "images/benchmarks.png", dpi=110)


FIGURES = ("Seconds", "Peak MB", "Error")
GROWING = {
    "Definition 2": (gauss_sum, "beltrami", "sphere"),
    "local fit, degree 2": (laplacian, "beltrami", 2),
    "local fit, degree 4": (laplacian, "beltrami", 4),
}
PARTS = {
    "Definition 2": gauss_sums,
    "Pointwise Laplacians": laplacians,
    "Neighbour search": searches,
    "Growth": growth,
    "The certified Lipschitz solver": solvers,
}

if __name__ == "__main__":
    blocks = [
        measured_by("speed.py", (*PACKAGES, "clarabel")),
        "![Time against size, and error against time](images/benchmarks.png)",
        *(block for title, part in PARTS.items() for block in (f"### {title}", *part())),
    ]
    picture()
    publish("speed.py", blocks)
