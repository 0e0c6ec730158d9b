"""Checks the estimators of public libraries, and writes reports/gallery.md: python benchmarks/gallery.py

Each row is measured in a process of its own, on one thread, and saved in benchmarks/.gallery/.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import gallery_page
from entries import ENTRIES, FAULTS, Entry
from timing import machine

import beltrami as bt

SAVED = Path(__file__).parent / ".gallery"
REPORTS = Path(__file__).parents[1] / "reports"
TRIAL_SIZES = (500, 1000, 2000)
PATIENCE = 900  # seconds for a row, several times what the slowest takes; compiled code may hang
THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "IGL_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


def measure(entry, folder):
    """Check one estimator in this process, and save the result."""
    spectra = {"spectral": True} if entry.quantity == "laplacian" else {}
    result = bt.check(
        entry.estimator,
        entry.quantity,
        sizes=entry.sizes,
        surfaces_only=True,
        conditions=["noise"],
        **spectra,
        **entry.promise,
    )
    result.save(gallery_page.check_path(entry, folder))


def run_apart(arguments):
    """Run Python in a child process, and give what it printed and how it died, if it did.

    An exception is raised again here. `check` catches those of an estimator, so it is no library's doing.
    """
    try:
        done = subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, errors="replace", timeout=PATIENCE
        )
    except subprocess.TimeoutExpired:
        return "", f"did not finish in {PATIENCE} s"
    if done.returncode < 0:
        return done.stdout, f"crashed with {signal.Signals(-done.returncode).name}"
    done.check_returncode()
    return done.stdout, ""


def run(job, folder, is_trial):
    """Measure a row or run a fault's script, and save how that went."""
    arguments = [gallery_page.script_path(job)]
    if isinstance(job, Entry):
        arguments = [__file__, "--child", job.name, *["--trial"] * is_trial]
    gallery_page.run_path(job, folder).unlink(missing_ok=True)
    start = time.perf_counter()
    try:
        printed, death = run_apart(arguments)
    except subprocess.CalledProcessError as error:
        print(f"{job.name} could not be run:\n{error.stderr}", file=sys.stderr)
        return
    record = {
        "version": metadata.version(job.library),
        "machine": machine(),
        "seconds": time.perf_counter() - start,
        "printed": printed,
        "death": death,
    }
    gallery_page.run_path(job, folder).write_text(json.dumps(record) + "\n", encoding="utf-8")
    print(f"{job.name}: {record['seconds']:.0f} s {death}".rstrip(), flush=True)


def is_installed(library):
    return any(metadata.distributions(name=library))


def main():
    jobs = ENTRIES | {fault.name: fault for fault in FAULTS}
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The names are {', '.join(jobs)}.")
    parser.add_argument(
        "--only", nargs="+", choices=jobs, metavar="NAME", help="measure these, and reuse the rest"
    )
    parser.add_argument("--resume", action="store_true", help="measure only what is not saved yet")
    parser.add_argument("--trial", action="store_true", help="use small sizes, and leave reports/ as it is")
    parser.add_argument("--child", choices=ENTRIES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = SAVED / "trial" if options.trial else SAVED
    folder.mkdir(parents=True, exist_ok=True)
    if options.child:
        entry = ENTRIES[options.child]
        measure(replace(entry, sizes=TRIAL_SIZES) if options.trial else entry, folder)
        return

    def unsaved(names):
        return [name for name in names if not gallery_page.run_path(jobs[name], folder).exists()]

    wanted = options.only or list(jobs)
    wanted = unsaved(wanted) if options.resume else wanted
    if absent := sorted({jobs[name].library for name in wanted if not is_installed(jobs[name].library)}):
        sys.exit(f"Not installed: {', '.join(absent)}. Run pip install -e '.[gallery]'")
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    for name in wanted:
        run(jobs[name], folder, options.trial)
    if missing := unsaved(jobs):
        sys.exit(f"The page is not written, since these have no result yet: {', '.join(missing)}")
    print(f"Wrote {gallery_page.write(folder, folder if options.trial else REPORTS)}")


if __name__ == "__main__":
    main()
