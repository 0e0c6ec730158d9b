"""Checks the Laplacians that people use today, and writes docs/gallery.md: python benchmarks/gallery.py"""

from importlib import metadata

import peers
from timing import DOCS, machine, table

import beltrami as bt

HOW = {
    "robust-laplacian": "`point_cloud_laplacian(points)`, as the pair (S, M)",
    "potpourri3d": "`cotan_laplacian` and `vertex_areas` on `PointCloudLocalTriangulation`, as the pair (S, M)",
    "graphlearning": "`graph(weightmatrix.knn(points, 10)).laplacian()`, given our sign and scale",
    "pydiffmap": "`DiffusionMap.from_sklearn(alpha=1).construct_Lmat(points).L`",
    "scikit-learn": "`kneighbors_graph(points, 10)` and SciPy's `csgraph.laplacian`, given our sign and scale",
    "beltrami": "`LocalPolynomial()`",
}
PREFACE = """# Gallery

`python benchmarks/gallery.py` wrote this page, on {machine}. Each library runs with its defaults, or with ten
neighbours where it has none, through [`check`](check.md) on surfaces, with seed 0 and up to 64,000 points.

Most of them aim at spectra or at smoothing, and none promises the Laplacian at single points. So read all three
verdicts. A fixed number of neighbours is a sensible default for those aims, though theory wants it to grow with N. A
library that claims no scale is given the one constant that makes Δ of the squared distance 4 on average."""

if __name__ == "__main__":
    found = bt.compare(
        peers.MATRICES | {"beltrami": bt.LocalPolynomial()}, surfaces_only=True, time_limit=120
    )
    rows, blocks = [], []
    for name, result in found.checks.items():
        errors = [f"{result.trend('sphere', sense).last:.2g}" for sense in ("pointwise", "spectral")]
        verdicts = [sense.verdict for sense in (result.pointwise, result.weak, result.spectral)]
        rows.append([f"{name} {metadata.version(name)}", *verdicts, *errors])
        blocks += [f"## {name}", f"{HOW[name]}.", "```text\n" + str(result).partition("\n")[2] + "\n```"]
    headings = ["Library", "Pointwise", "Weak", "Spectral", "Last pointwise error", "Last eigenvalue error"]
    for sense in ("pointwise", "spectral"):
        found.plot(DOCS / f"images/gallery-{sense}.png", sense=sense)
    pictures = [f"![The {sense} error](images/gallery-{sense}.png)" for sense in ("pointwise", "spectral")]
    page = [
        PREFACE.format(machine=machine()),
        table(headings, rows),
        "The errors are on the sphere.",
        *pictures,
    ]
    (DOCS / "gallery.md").write_text("\n\n".join(page + blocks) + "\n", encoding="utf-8")
