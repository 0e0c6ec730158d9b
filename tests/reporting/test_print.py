"""Figures and tables that go into a paper unchanged."""

import csv
import math
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import beltrami as bt
from beltrami.plotting.phrase import notation

ROOT = Path(__file__).parents[2]
SIZES = [250, 500, 1000]
HOSTILE = r"=$\frac$ 50% & #1_\input{x}"


@pytest.fixture(scope="module")
def studies():
    f = bt.Sphere().function("x*y + z**3")
    return [bt.study(bt.LocalPolynomial(degree), f, sizes=SIZES, rng=0) for degree in (2, 3, 4)]


@pytest.fixture(scope="module")
def given_normals():
    def on_a_sphere(points, values, normals):
        return bt.LocalPolynomial().fit(points).laplacian(values)

    return bt.study(on_a_sphere, bt.Sphere().function("x*y + z**3"), sizes=SIZES, replicates=2, rng=0)


@pytest.fixture(scope="module")
def kernel():
    return bt.DiffusionLaplacian(bt.Schedule(0.25, -0.25))


def slope_of(line):
    (x0, y0), (x1, y1) = np.log(line.get_xydata()[:2])
    return (y1 - y0) / (x1 - x0)


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_studies_on_one_axes_are_told_apart(studies):
    ax = Figure().add_subplot()
    for study in studies:
        study.plot(ax=ax, guides=False)
    handles = ax.get_legend().legend_handles
    assert len({line.get_color() for line in handles}) == len({line.get_marker() for line in handles}) == 3
    assert [entry.split(":")[0] for entry in entries(ax)] == ["degree 2", "degree 3", "degree 4"]
    assert r"LocalPolynomial on the sphere, $\,f = x y + z^{3}$" in " ".join(ax.get_title().split())
    assert ax.get_xticks().tolist() == SIZES


def test_labels_hold_mathematics_and_other_text_stays_text(studies, tmp_path):
    named = replace(studies[0], subject=replace(studies[0].subject, estimator=HOSTILE))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax = bt.plot(
            {r"$\nu = 1$": named, HOSTILE: named}, tmp_path / "a.svg", colors=["red", "green"], size=(9, 4)
        )
    drawn = (tmp_path / "a.svg").read_text()
    letters = re.sub(
        r"<!--.*?-->|<[^>]*>|\s", "", drawn, flags=re.DOTALL
    )  # beside mathematics, each is set apart
    assert letters.count(HOSTILE.replace("&", "&amp;").replace(" ", "")) == 2
    assert ">ν</tspan>" in drawn
    assert [line.get_color() for line in ax.get_legend().legend_handles] == ["red", "green"]
    assert ax.set_ylabel("$x$").get_parse_math()


def test_the_users_settings_and_words_are_kept(studies, tmp_path):
    settings = {"font.size": 14, "lines.linewidth": 3, "axes.prop_cycle": "cycler(color=['purple'])"}
    with matplotlib.rc_context(settings | {"figure.figsize": (7, 5)}):
        ax = studies[0].plot(tmp_path / "a.png")
    assert (ax.lines[0].get_color(), ax.lines[0].get_linewidth(), ax.title.get_fontsize()) == (
        "purple",
        3,
        14,
    )
    assert ax.figure.get_size_inches().tolist() == [7, 5]
    ax.set_title("Mine")
    assert studies[1].plot(ax=ax).get_title() == "Mine"


@pytest.mark.parametrize("layout", ["constrained", None])
@pytest.mark.parametrize("guides", [False, True])
def test_the_legend_hides_nothing_at_column_width(studies, layout, guides):
    figure = Figure(figsize=(3.4, 3), layout=layout)
    ax = bt.plot(studies, ax=figure.add_subplot(), guides=guides)
    figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert not any(box.count_contains(ax.transData.transform(line.get_xydata())) for line in ax.lines)
    assert figure.bbox.padded(1).count_contains(box.corners()) == 4


def test_tables(studies, tmp_path):
    frame = pd.DataFrame(studies[0].table())
    assert (frame["N"].tolist(), frame["error"].tolist()) == (SIZES, studies[0].errors.tolist())
    table = bt.table({r"$\nu = 1$, Δ": studies[0], HOSTILE: studies[1]})
    table.save(tmp_path / "t.csv")
    heading, first, *_ = csv.reader((tmp_path / "t.csv").read_text("utf-8").splitlines())
    assert (heading[2], float(first[2])) == (f"'{HOSTILE}", studies[1].errors[0])
    latex = table.to_latex()
    assert r"{$\nu = 1$, $\Delta$}" in latex
    assert r"=\$\textbackslash{}frac\$ 50\% \&\\\#1\_\textbackslash{}input\{x\}" in latex
    assert latex.isascii()
    assert rf"${-studies[0].rate.slope:.2f} \pm" in latex


def test_a_study_is_saved_and_loaded_whole(studies, tmp_path):
    studies[0].save(tmp_path / "study.json")
    loaded = bt.Study.load(tmp_path / "study.json")
    assert (repr(loaded), loaded.to_dict()) == (repr(studies[0]), studies[0].to_dict())
    assert np.array_equal(loaded.curve.standard_errors, studies[0].curve.standard_errors)
    with pytest.raises(bt.InputError, match="no results file of `theory`"):
        bt.Theory.load(tmp_path / "study.json")
    with pytest.raises(bt.InputError, match="kind of file"):
        loaded.save(tmp_path / "study.xlsx")


def test_the_x_axis_may_be_the_spacing_or_the_width(kernel, tmp_path):
    study = bt.study(kernel, bt.Sphere(radius=2).function("x*y"), sizes=SIZES, replicates=2, rng=0)
    sizes = np.array(SIZES)
    for x, expected, symbol in (
        ("spacing", np.sqrt(16 * math.pi / sizes), "$h$"),
        ("width", 0.25 * sizes**-0.25, "$t$"),
        (lambda size: 3 / size, 3 / sizes, "$w$"),
    ):
        ax = study.plot(tmp_path / "a.pdf", x=x)
        slope = np.polyfit(np.log(expected), np.log(study.errors), 1)[0]
        assert ax.lines[0].get_xdata() == pytest.approx(expected)
        assert ax.get_xlabel().endswith(symbol)
        assert f"{slope:.2f}" in entries(ax)[0]
        assert slope_of(ax.lines[-1]) == pytest.approx(
            -0.25 * math.log(2) / math.log(expected[1] / expected[0])
        )


def test_an_x_axis_that_cannot_be_drawn_is_refused(studies, given_normals, tmp_path):
    with pytest.raises(bt.InputError, match="does not rise or fall"):
        studies[0].plot(tmp_path / "a.pdf", x="width")
    with pytest.raises(bt.InputError, match="records no width"):
        given_normals.table("width")
    with pytest.raises(bt.InputError, match="x axis"):
        studies[0].plot(tmp_path / "a.pdf", x="time")


@pytest.mark.parametrize(("kind", "name"), [(bt.Study, "study"), (bt.Theory, "theory")])
def test_a_file_of_the_first_release_is_drawn_against_n_and_says_what_it_lacks(kind, name, tmp_path):
    old = kind.load(ROOT / f"tests/saved/{name}-1.json")
    assert old.plot(tmp_path / "a.pdf").lines[0].get_ydata() == pytest.approx(old.errors)
    assert r"\begin{tabular}" in bt.table([old]).to_latex()
    with pytest.raises(bt.InputError, match="records no spacing"):
        old.plot(tmp_path / "a.pdf", x="spacing")


def test_a_bandwidth_study_of_the_first_release_is_drawn(tmp_path):
    old = bt.BandwidthStudy.load(ROOT / "tests/saved/bandwidth-1.json")
    assert old.plot(tmp_path / "a.pdf").lines[0].get_xdata() == pytest.approx(old.widths)


@pytest.mark.parametrize(
    ("style", "labels"), [("line", ["$O(h)$", "$O(h^{7/2})$"]), ("triangle", ["1", "1", "1", "7/2"])]
)
def test_guides_have_their_slopes_and_lie_clear_of_the_curves(studies, style, labels, tmp_path):
    ax = bt.plot(studies, tmp_path / "a.pdf", x="spacing", guides=[1, 3.5], guide_style=style, size="column")
    ax.figure.draw_without_rendering()
    guides = ax.lines[-2:]
    fits = [line for line in ax.lines[:-2] if line.get_linestyle() == "-"]
    assert [slope_of(line) for line in guides] == pytest.approx([1, 3.5])
    assert [text.get_text() for text in ax.texts] == labels
    boxes = [each.get_window_extent() for each in [*ax.texts, ax.get_legend()]]
    assert all(ax.bbox.count_contains(box.corners()) == 4 and box.count_overlaps(boxes) == 1 for box in boxes)
    paths = [ax.transData.transform_path(fit.get_path()) for fit in fits]
    assert not any(path.intersects_bbox(box, filled=False) for path in paths for box in boxes)
    for guide, fit in zip(guides, fits[::2], strict=True):
        middle = np.log(guide.get_xydata()[:2]).mean(axis=0)
        gaps = [abs(np.interp(middle[0], *np.log(each.get_xydata()[::-1]).T) - middle[1]) for each in fits]
        assert fits[np.argmin(gaps)] is fit
        assert not any(
            path.intersects_path(ax.transData.transform_path(guide.get_path()), False) for path in paths
        )


@pytest.mark.parametrize("guides", ["theory", [math.nan], [[1, 2]], {"a": "b"}])
def test_guides_that_are_no_slopes_are_refused(studies, guides, tmp_path):
    with pytest.raises(bt.InputError, match="guides must be"):
        studies[0].plot(tmp_path / "a.pdf", guides=guides)


def test_data_fits_theory_and_guides_differ_without_colour(kernel, tmp_path):
    f = bt.Sphere().function("x*y")
    study = bt.study(kernel, f, sizes=[1000, 2000], replicates=2, rng=0)
    ax = bt.plot([study, bt.theory(kernel, f, sizes=study.sizes)], tmp_path / "a.pdf", guides=[-0.25])
    looks = [(line.get_linestyle(), line.get_marker()) for line in ax.lines if line.get_marker() != "_"]
    assert looks == [("None", "o"), ("-", ""), ("--", ""), ("-.", "")]


@pytest.mark.parametrize("terms", [3, 12])
def test_a_title_never_breaks_inside_a_formula_or_leaves_the_figure(studies, terms, tmp_path):
    formula = " + ".join(f"sin({n}*x)*y**{n}" for n in range(2, 2 + terms))
    study = replace(studies[0], function=formula, density="2 + abs(z)", target="the operator Δ + 2 ∇log p·∇")
    ax = study.plot(tmp_path / "a.pdf", size="column")
    ax.figure.draw_without_rendering()
    lines = ax.get_title().split("\n")
    (line,) = (line for line in lines if "sin" in line)
    assert len(lines) > 1
    assert all(each.count("$") % 2 == 0 for each in lines)
    assert (line.count("sin") == terms) != (r"\cdots" in line)
    assert ax.figure.bbox.count_contains(ax.title.get_window_extent().corners()) == 4


@pytest.mark.parametrize(
    ("words", "typeset"),
    [
        (
            "the operator 0.5 p^-1 (Δ + 2 ∇log p·∇)",
            r"the operator $0.5 p^{-1} (\Delta + 2 \nabla \log p\cdot \nabla )$",
        ),
        ("bias, N = 4,000", "bias, $N = 4{,}000$"),
        ("the torus (R = 3, r = 0.5)", "the torus $(R = 3$, $r = 0.5)$"),
        ("t = 2e-05 N^-0.25", r"$t = 2\times 10^{-5} N^{-0.25}$"),
        (
            "a relative L2 error of 5, in units of the shape's size",
            "a relative $L^2$ error of 5, in units of the shape's size",
        ),
    ],
)
def test_the_mathematics_in_our_own_words_is_found(words, typeset):
    assert "$".join(notation(words).pieces) == typeset


def test_a_legend_below_the_axes_takes_nothing_from_them(studies, tmp_path):
    def height(results):
        ax = bt.plot(results, tmp_path / "a.pdf", size="column", title="")
        ax.figure.draw_without_rendering()
        assert ax.figure.get_figwidth() == 3.4
        return ax.bbox.height, ax.get_legend().get_window_extent().y1 < ax.bbox.y0

    crowd = {f"a method with a rather long name, {n}": studies[n % 3] for n in range(9)}
    (alone, _), (crowded, is_below) = height(studies[:1]), height(crowd)
    assert is_below
    assert crowded == pytest.approx(alone, rel=0.05)


def test_each_row_has_an_observed_order(studies):
    errors = studies[1].errors
    in_h = [2 * math.log2(errors[row] / errors[row + 1]) for row in range(2)]
    assert studies[1].table("spacing")["order"][1:] == pytest.approx(in_h)
    assert studies[1].table()["order"][1:] == pytest.approx(np.divide(in_h, 2))
    table = bt.table(dict(zip("abc", studies, strict=True)), x="spacing")
    assert table["b: order"][1:] == pytest.approx(in_h)
    last = next(line for line in table.to_latex().splitlines() if line.startswith("$1{,}000$")).split(" & ")
    assert (last[1], last[5]) == (f"${math.sqrt(4 * math.pi / 1000):.3f}$", f"${in_h[1]:.2f}$")


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ([0.25, 0.0996, math.nan], ["$0.2500$", "$0.0996$", "--"]),
        ([0.02, 0.0009996], [r"$2.00 \times 10^{-2}$", r"$1.00 \times 10^{-3}$"]),
        ([1e-9, 1e-10], [r"$1.00 \times 10^{-9\phantom{0}}$", r"$1.00 \times 10^{-10}$"]),
        ([500, 16000], ["$500$", "$16{,}000$"]),
    ],
)
def test_a_column_has_one_format(column, cells):
    lines = bt.Table({"a": column}).to_latex(booktabs=True).splitlines()
    assert lines[1:] == [
        r"\toprule",
        r"a \\",
        r"\midrule",
        *(rf"{cell} \\" for cell in cells),
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_exact_normals_are_never_passed_over(studies, given_normals, tmp_path):
    both = {"ours": studies[0], "theirs": given_normals}
    for table in (given_normals.table(), bt.table(both)):
        assert "given exact normals" in re.sub(r"(?m)^%.*", "", table.to_latex())
        assert "exact normals" in table.to_csv()
    assert entries(bt.plot(both, tmp_path / "a.pdf", title="")) == ["ours", "theirs; given exact normals"]
    assert given_normals.plot(tmp_path / "a.pdf").get_legend().get_title().get_text() == "given exact normals"


needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(path):
    """Give the log of pdflatex's second run, which has the references."""
    for _ in range(2):
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", path.name]
        done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.release
@needs_latex
def test_the_guides_page_compiles_and_nothing_overflows_its_column(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guide = (ROOT / "docs/rate-plot.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    (tmp_path / "paper.tex").write_text(re.search(r'"paper.tex"\n(.*?)```', guide, re.DOTALL)[1])
    log = compiled(tmp_path / "paper.tex")
    assert "(1 page" in log
    assert not re.findall("Overfull|Warning", log)
    assert b"/Type3" not in (tmp_path / "rivals.pdf").read_bytes()


@pytest.mark.release
@needs_latex
@pytest.mark.parametrize("booktabs", [False, True])
def test_every_kind_of_table_compiles(studies, given_normals, kernel, booktabs, tmp_path):
    f = bt.Sphere().function("x*y")
    erratic = replace(studies[0], disagreeing=[500], flagged=np.full(3, 0.01))
    theory = bt.theory(kernel, f, sizes=[1000, 10**9], density="2 + z")
    tables = [
        bt.table({HOSTILE: erratic, r"$\nu = 1$, Δ": given_normals, "[a]*": studies[2]}, x="spacing"),
        bt.table([studies[0], theory]),
        erratic.table(),
        theory.table(),
        bt.bandwidth_study(bt.DiffusionLaplacian, f, [0.01, 0.05, 0.3], [250, 500], rng=0).table(),
        bt.spectral_study(kernel, bt.Sphere(), 4, [250, 500], rng=0).table(),
    ]
    body = "\n\n".join(table.to_latex(booktabs=booktabs) for table in tables)
    packages = r"\usepackage{booktabs}" * booktabs
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    )
    assert "Output written" in compiled(tmp_path / "all.tex")
