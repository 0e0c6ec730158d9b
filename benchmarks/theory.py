"""How near theory's error and best width are to the measured ones. It prints the figures of docs/methods.md."""

import itertools
import sys
import time
import warnings

import numpy as np

import beltrami as bt

# Each shape with a function, an uneven density, a size, and enough replicates to pin the error to about 3%.
SHAPES = [
    (bt.Circle(), "x*y + x", "2 + y", 3000, 40),
    (bt.Sphere(), "x*y + z**3", "exp(z)", 3000, 10),
    (bt.Torus(1.5, 0.75), "z*sin(x) + y", "4 + x", 4000, 8),
    (bt.Sphere(3), "x1 + x2*x3", "2 + x1", 3000, 8),
]
KERNELS = {
    "Definition 2": lambda t: bt.PointCloudLaplacian(t, tolerance=1e-2),
    "diffusion, ν = 0": lambda t: bt.DiffusionLaplacian(t, 0, tolerance=1e-2),
    "diffusion, ν = 1": lambda t: bt.DiffusionLaplacian(t, 1, tolerance=1e-2),
    "Richardson": lambda t: bt.Richardson(bt.DiffusionLaplacian(t, tolerance=1e-2)),
    "ε-graph": lambda radius: bt.GraphLaplacian(radius=radius),
    "ε-graph, (1 - r²)²": lambda radius: bt.GraphLaplacian(radius=radius, profile="(1 - r**2)**2"),
    "ε-graph, exp(-3r)": lambda radius: bt.GraphLaplacian(radius=radius, profile="exp(-3*r)"),
}
FITS = {
    f"degree {degree}, {width}": lambda value, degree=degree, width=width: bt.LocalPolynomial(
        degree, **{width: value}
    )
    for degree in (2, 4)
    for width in ("radius", "neighbors")
}
FACTORS = 1.7 ** np.arange(-2, 3)  # on the predicted best t; their roots on a radius


def widths_about(best, name, dim):
    """A fit is best at its fewest neighbours, so its widths go up from there, to about eight times as many."""
    if "neighbors" in name:
        return [round(count) for count in best * FACTORS / FACTORS[0]]
    if name in FITS:
        return best * (FACTORS / FACTORS[0]) ** (1 / dim)
    return best * (np.sqrt(FACTORS) if "graph" in name else FACTORS)


def main(part=""):
    """Try the estimators that have ``part`` in their names."""
    warnings.simplefilter("ignore", bt.ReliabilityWarning)
    for name, make in (KERNELS | FITS).items():
        if part not in name:
            continue
        ratios, best_ratios, seconds, tried = [], [], [], 0
        for (shape, formula, uneven, size, count), is_even in itertools.product(SHAPES, (True, False)):
            f, density = shape.function(formula), None if is_even else uneven
            start = time.perf_counter()
            best = bt.theory(make(1), f, [size], density).best_t[0]
            seconds.append(time.perf_counter() - start)
            widths = widths_about(best, name, shape.dim)
            sweep = bt.bandwidth_study(make, f, widths, [size], density=density, replicates=count, rng=0)
            predictions = [bt.theory(make(width), f, [size], density) for width in widths]
            own = [
                p.errors[0] / error
                for p, error in zip(predictions, sweep.errors[0], strict=True)
                if p.applies[0]
            ]
            ratios += own
            tried += len(widths)
            if name in KERNELS and predictions[len(widths) // 2].applies[0]:
                best_ratios.append(best / sweep.best[0])
            print(f"  {shape}, p ∝ {density or 1}: {np.round(own, 2)} in {seconds[-1]:.1f} s", flush=True)
        within = np.sum(np.abs(np.array(ratios) - 1) <= 0.15)
        print(f"{name}: {within} of {len(ratios)} within 15% ({tried} tried),", end=" ")
        print(f"from {min(ratios):.2f} to {max(ratios):.2f}")
        if best_ratios:
            print(f"  best width: {min(best_ratios):.2f} to {max(best_ratios):.2f} times the measured one")


if __name__ == "__main__":
    main(*sys.argv[1:])
