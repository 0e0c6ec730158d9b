"""The expensive jobs, and the inputs that are hardest for the fast ones: python benchmarks/slow_paths.py

It rewrites its part of docs/benchmarks.md in about ten minutes.
"""

import itertools
import math
import sys
import warnings

import contests
import jobs
from timing import in_new_process, measured_by, publish, table, timed

PATIENCE = 2  # seconds, after which no further call is started
TIMES = (0.01, 0.003, 0.001, 0.0007, 0.0003, 0.0002, 0.0001)
PACKAGES = ("numpy", "scipy", "numba", "open3d-cpu", "potpourri3d", "graphlearning")


def _measure(job, size, *arguments):
    warnings.simplefilter("ignore")
    job(min(size, 4000), *arguments)[0]()  # loads the code
    call, score = job(size, *arguments)
    seconds, peak, answer = timed(call, PATIENCE)
    return seconds, peak, score(answer) if score else math.nan


def measure(*entry, task=_measure):
    found = in_new_process(task, *entry)
    print(*entry[1:], found, file=sys.stderr)
    return found


def row(name, ours, theirs, whose):
    return [name, f"{ours:.3g}", whose, f"{theirs:.3g}", f"{ours / theirs:.2f}"]


def with_peers():
    ours, theirs = (measure(jobs.normals, 500_000, method)[0] for method in ("beltrami", "Open3D"))
    rows = [
        row("oriented normals and curvature, 500,000 points", ours, theirs, "Open3D's unoriented normals")
    ]
    spectra = [measure(jobs.spectrum, 200_000, method) for method in ("beltrami", "potpourri3d")]
    rows.append(
        row("16 eigenpairs, 200,000 points", spectra[0][0], spectra[1][0], "potpourri3d with `eigsh`")
    )
    numpy = measure(jobs.noisy_kernel, 10_000, "blocked NumPy", 100, 0.02)[0]
    for name, t in (("t = 0.02", 0.02), ("choosing t", None)):
        ours = measure(jobs.noisy_kernel, 10_000, "beltrami", 100, t)[0]
        rows.append(
            row(f"kernel, 10,000 noisy points in R¹⁰⁰, {name}", ours, numpy, "blocked NumPy at t = 0.02")
        )
    ours, theirs = (
        measure(jobs.extension, 32_768, *entry) for entry in (("beltrami", 1e-12), ("amle", 1e-12))
    )
    rows.append(row("Lipschitz extension, 32,768 points", ours[0], theirs[0], "graphlearning's `amle`"))
    yield table(HEADINGS, rows)
    million = measure(jobs.spectrum, 1_000_000, "beltrami")
    yield (
        f"The eigenvalues are off by {spectra[0][2]:.1e}, and potpourri3d's by {spectra[1][2]:.1e}. Ours peak at "
        f"{spectra[0][1]:,.0f} MB, and a million points take {million[0]:.0f} s and {million[1]:,.0f} MB. "
        f"The extension "
        f"and `amle` both run to a residual of 1e-12, and agree to {theirs[2]:.1e}."
    )


def _kernel_ratios():
    warnings.simplefilter("ignore")
    ratios = []
    for size, width, t in itertools.product((2001, 6000), (3, 6, 30, 300), (0.5, 0.02, 0.001)):
        calls = [jobs.noisy_kernel(size, method, width, t)[0] for method in ("beltrami", "blocked NumPy")]
        ours, theirs = (timed(call, 0.3)[0] for call in calls if call() is not None)
        ratios.append(ours / theirs)
    return min(ratios), max(ratios)


def small_kernels():
    least, most = measure(task=_kernel_ratios)
    yield (
        "On 2,001 and 6,000 noisy points in 3 to 300 dimensions, with t from 0.001 to 0.5, the automatic route takes "
        f"{least:.2f} to {most:.2f} of blocked NumPy's time."
    )


def growth():
    rows = []
    sizes = (2000, 20_000, 200_000)
    for name, job in (
        ("`regress`, 50 labels", jobs.regression),
        ("local fit, 10% of the points in one place", jobs.piled),
    ):
        times = [measure(job, size)[0] for size in sizes]
        rows.append(
            [
                name,
                *(f"{each:.3g}" for each in times),
                f"{max(b / a for a, b in itertools.pairwise(times)):.1f}",
            ]
        )
    yield table(["Seconds", *(f"{size:,} points" for size in sizes), "Largest growth"], rows)


def widths():
    times = [measure(contests.gauss_sum, 200_000, "beltrami", "sphere", t)[0] for t in TIMES]
    headings = ["Definition 2 on 200,000 points, at t =", *(f"{t:g}" for t in TIMES)]
    yield table(headings, [["Seconds", *(f"{each:.3g}" for each in times)]])


HEADINGS = ["Job", "Seconds", "Peer", "Its seconds", "Ratio"]
PARTS = {
    "Beside peers": (with_peers, small_kernels),
    "Ten times the points": (growth,),
    "The width of the kernel": (widths,),
}

if __name__ == "__main__":
    blocks = [measured_by("slow_paths.py", PACKAGES)]
    for title, parts in PARTS.items():
        blocks += [f"### {title}", *(block for part in parts for block in part())]
    publish("slow_paths.py", blocks)
