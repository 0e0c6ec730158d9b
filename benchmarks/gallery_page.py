"""Draws the gallery's page and pictures from saved results."""

import html
import json
import math
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from entries import ENTRIES, FAULTS, SOURCES, TABLES, Entry
from timing import table

import beltrami as bt
from beltrami.plotting import figures
from beltrami.plotting.panel import Panel, Series

EXACT = 1e-12  # an error below this is rounding, and has no rate
WIDTH = 120  # of the page's prose
DPI = 110  # enough for a page's column, and keeps six panels small
NOTHING = "–"
PREFACE = """\
`python benchmarks/gallery.py` put {rows} estimators from {libraries} public libraries and beltrami through
[`check`](../docs/check.md), on the battery's surfaces with seed 0. It needs the `gallery` extra, and took {minutes:.0f}
minutes on {machine}. `--only NAME` measures one row again, and `--resume` redraws this page from the saved results.

Each estimator runs with its defaults, or with the setting of its own examples. `benchmarks/adapters.py` and
`benchmarks/peers.py` convert the documented signs, orders and integrated values. A call on a mesh (V, F) gets irregular
triangles on random vertices, which is a hard case for one-ring formulas.

Each row is judged first on what it is made for, as the column "Asked" says: a finite-element Laplacian on its
energy, its spectrum, its solutions and its stability, an approximate distance to within 3%, and a dimension on whether
it rounds to the right number.

**"Refuted" does not mean a bug.** It means that the error does not tend to zero in the way that was asked, or
that a law is broken. A fixed number of neighbours or an integrated measure is a sensible default for other aims.
The [faults](#faults) are listed apart. The rows of beltrami get the same check, but it was developed on these
shapes."""
LEGEND = [
    [
        "Asked",
        "the modes of convergence that were required, and the tolerance if an error was allowed to level off",
    ],
    [
        "Verdict",
        "that of the check, and its [causes](../docs/check.md#causes-of-failure); "
        "a variance that stays counts as growing",
    ],
    [
        "Solutions, Stability",
        "the verdicts on the solutions of u - Δu = g and on the matrix's eigenvalues. Unless they were asked for, "
        "they are from small clouds of the sphere",
    ],
    ["Left", "the bound on the error in the limit, for a pass, or the level at which the error rests"],
    ["Limit", "the fitted multiple of the truth; for a Laplacian, scale · p^power (Δ + drift ∇log p·∇)"],
    ["Error", "the [quantity's error](../docs/quantities.md) on the worst case, at the largest N"],
    ["Rate", "the slope of log error on log N, on the case where it falls slowest"],
    [
        "Noise",
        "the most noise, in spacings, at which its error is within 0.1 or twice its error on clean "
        "points. So a poor estimator can score well. Hover for the details",
    ],
    ["Laws broken", "those in brackets do not count towards the verdict"],
    ["ms", "the median CPU time on a sphere of {size:,} points"],
    ["N", "the largest size, which is lower for slow methods. Errors at different N do not compare"],
]
REMARKS = {
    "Normals": "The error is an angle in radians, whatever the sign.",
    "Laplacian": 'None of the other libraries promises the pointwise mode. A "scaled" matrix claims no scale, and '
    "gets the one constant that makes Δ of the squared distance 4 on average.",
}
SOURCES_PREFACE = (
    "A check sees only symptoms. A model read each row that fails or levels off against the library's source, and "
    "argued the library's side. For libigl, MeshLab and Open3D it read stored commits of the C++, which may be older "
    "than the versions that were run."
)
FAULTS_PREFACE = (
    "Each script shows a library doing what its manual does not lead one to expect, without beltrami. "
    "The command runs them from "
    "`benchmarks/faults/`, and copies here what they print."
)


def run_path(job, folder):
    return folder / f"{job.name}.run.json"


def check_path(entry, folder):
    return folder / f"{entry.name}.json"


def script_path(fault):
    return Path(__file__).parent / "faults" / f"{fault.name}.py"


@dataclass(frozen=True)
class Row:
    """An entry, how its process went, and its result unless the process died."""

    entry: Entry
    run: dict
    result: bt.Check | None

    @classmethod
    def load(cls, entry, folder):
        run = _run(entry, folder)
        return cls(entry, run, None if run["death"] else bt.Check.load(check_path(entry, folder)))

    def cells(self, common_size):
        """Give the row's text by heading. What does not apply is empty."""
        cells = {
            "Library": f"{self.entry.library} {self.run['version']}",
            "Call and aim": f"{self.entry.call}: {self.entry.aim}",
        }
        result = self.result
        if result is None:
            return cells | {"Verdict": self.run["death"]}
        is_laplacian = self.entry.quantity == "laplacian"
        return cells | {
            "Asked": _asked(self.entry, result),
            "Verdict": _verdict(result),
            "Left": _left(result),
            "Pointwise": str(result.pointwise.verdict) if is_laplacian else "",
            "Weak": str(result.weak.verdict) if is_laplacian else "",
            "Spectral": str(result.spectral.verdict) if is_laplacian else "",
            "Solutions": str(result.solutions.verdict) if result.solutions else "",
            "Stability": result.stability.headline if result.stability else "",
            "Limit": _limit(result.limit),
            "Error": _error(result.pointwise),
            "Rate": _rate(result.pointwise),
            "Noise": _noise(result.conditions.get("noise")),
            "Laws broken": _laws(result.laws),
            "ms": _milliseconds(result, common_size),
            "N": _largest(result),
        }


def write(folder, reports):
    """Write the page and its pictures into ``reports``, and give the page's path."""
    tables = {title: [Row.load(entry, folder) for entry in entries] for title, entries in TABLES.items()}
    rows = [row for each in tables.values() for row in each]
    common_size = max(set.intersection(*(set(row.result.sizes) for row in rows if row.result)))
    preface = PREFACE.format(
        rows=len(rows),
        libraries=len({row.entry.library for row in rows} - {"beltrami"}),
        minutes=sum(row.run["seconds"] for row in rows) / 60,
        machine=" and ".join(sorted({row.run["machine"] for row in rows})),
    )
    legend = [[heading, words.format(size=common_size)] for heading, words in LEGEND]
    pointwise = [_panel(title, each, "pointwise") for title, each in tables.items()]
    laplacians = [_panel("Laplacian", tables["Laplacian"], sense) for sense in ("weak", "spectral")]
    figures.save(figures.figure_of(pointwise), reports / "images/gallery-pointwise.png", DPI)
    figures.save(figures.figure_of(laplacians), reports / "images/gallery-spectral.png", DPI)
    parts = ["# Gallery", *map(_filled, preface.split("\n\n")), table(["Column", "Gives"], legend)]
    for title, each in tables.items():
        parts += [f"## {title}", _filled(REMARKS.get(title, "")), _table(each, common_size)]
    parts += [
        "## What the sources show",
        _filled(SOURCES_PREFACE),
        table(["Rows", "Why"], [[_calls(names), words] for names, words in SOURCES.items()]),
        "## Errors on the sphere",
        "![The pointwise error of every estimator against N](images/gallery-pointwise.png)",
        "![The weak and the spectral error of the Laplacians against N](images/gallery-spectral.png)",
        "## Faults",
        _filled(FAULTS_PREFACE),
    ]
    for fault in FAULTS:
        parts += _fault(fault, _run(fault, folder))
    page = reports / "gallery.md"
    page.write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    return page


def _calls(names):
    return "; ".join(f"{ENTRIES[name].library}, {ENTRIES[name].call}" for name in names)


def _run(job, folder):
    return json.loads(run_path(job, folder).read_text(encoding="utf-8"))


def _filled(text):
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def _table(rows, common_size):
    """Lay out the rows, without the columns that are empty in all of them."""
    cells = [row.cells(common_size) for row in rows]
    headings = [heading for heading in max(cells, key=len) if any(row.get(heading) for row in cells)]
    return table(headings, [[row.get(heading) or NOTHING for heading in headings] for row in cells])


def _asked(entry, result):
    settings = {"tolerance": "to within {:g}", "expected": "against {}"}
    extras = [form.format(entry.promise[name]) for name, form in settings.items() if name in entry.promise]
    return ", ".join([*result.require, *extras])


def _verdict(result):
    if result.passed:
        return f"**{result.verdict}**"
    named = [cause for cause in result.causes if cause != bt.Cause.UNKNOWN]
    return ": ".join(filter(None, [result.verdict, "; ".join(named)]))


def _left(result):
    """Give what is left of the error in the limit, in the modes that were asked for."""
    numbers = [
        finding.numbers
        for name in result.require
        if name != "stability"
        for finding in result.senses[name].findings
    ]
    if levels := [each["level"] for each in numbers if "level" in each]:
        return f"rests at {_rounded(max(levels))}"
    return f"below {_rounded(max(each['high'] for each in numbers))}" if result.passed else ""


def _limit(limit):
    parts = [
        (limit.scale, "{:#.3g}"),
        (limit.density_power, "power {:z.2f}"),
        (limit.drift, "drift {:z.2f}"),
    ]
    return ", ".join(form.format(value) for value, form in parts if math.isfinite(value))


def _error(sense):
    if not math.isfinite(sense.error):
        return ""
    return "exact" if sense.error < EXACT else _rounded(sense.error)


def _rate(sense):
    if sense.rate is None or not math.isfinite(sense.rate.slope) or sense.error < EXACT:
        return ""
    return f"{sense.rate.slope:z.2f}"


def _noise(condition):
    """Give the limit, with the condition's words as a tooltip."""
    if condition is None:
        return ""
    amount = NOTHING
    if math.isfinite(condition.limit):
        is_open = condition.limit >= max(condition.levels, default=math.inf)
        amount = "≥ " * is_open + _rounded(condition.limit)
    words = html.escape(condition.words).replace("|", "&#124;")
    return f'<span title="{words}">{amount}</span>'


def _laws(laws):
    broken = [law for law in laws if not law.holds and not law.message.startswith("not tried")]
    return ", ".join(law.name if law.counts else f"({law.name})" for law in broken) or "none"


def _milliseconds(result, size):
    if "sphere" not in result.cells:
        return ""
    trend = result.trend("sphere", "cpu seconds")
    times = trend.values[trend.sizes == size]
    return _rounded(1000 * np.median(times)) if len(times) else ""


def _largest(result):
    """Give the largest size that was reached, which a crash or the time limit may have lowered."""
    reached = result.trend("sphere").steps if "sphere" in result.cells else []
    return f"{max(reached):,.0f}" if len(reached) else ""


def _rounded(value):
    """Give two digits, with no exponent for a large number."""
    return f"{float(f'{value:.2g}'):,g}"


def _panel(title, rows, sense):
    series = []
    for row in rows:
        if row.result and "sphere" in row.result.cells:
            trend = row.result.trend("sphere", sense)
            if len(trend.steps) and trend.means.max() >= EXACT:
                series.append(Series(row.entry.name, trend.steps, trend.means))
    return Panel(title, "number of points N", f"{sense} error", series)


def _fault(fault, run):
    """Give the parts of a fault's section. The blocks are marked as text, since the tests run those in Python."""
    script = script_path(fault).read_text(encoding="utf-8")
    printed = (run["printed"] + run["death"]).strip()
    return [
        f"### {fault.library} {run['version']}: {fault.title}",
        _filled(fault.words),
        f"```text\n{script}```",
        f"```text\n{printed}\n```",
    ]
