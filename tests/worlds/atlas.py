"""Faults of the sizes that the atlas's measured entries say they would notice."""

from beltrami.convergence.claims.atlas import (
    best_time,
    few_labels,
    graph_distances,
    jets,
    meshes,
    noisy_normals,
    solutions,
)
from worlds import slowed, world


@world("graph-distances", slow=True)
def distances_one_percent_too_long(monkeypatch):
    sound = graph_distances._excess

    def faulty(size, rng):
        return {name: 1.01 * (1 + excess) - 1 for name, excess in sound(size, rng).items()}

    monkeypatch.setattr(graph_distances, "_excess", faulty)


@world("harmonic-flattening", becomes="confirmed")
def the_deviation_is_exactly_of_order_one_over_k(monkeypatch):
    def deviations(size, rng):
        return {"harmonic": rng.normal(1, 1e-3) / size**0.5, "Lipschitz": rng.normal(0.435, 1e-4)}

    monkeypatch.setattr(few_labels, "_deviations", deviations)


@world("jet-orders", slow=True)
def jets_a_quarter_slower(monkeypatch):
    slowed(monkeypatch, jets, "_errors")


@world("cotangent-senses", slow=True)
def cotangents_a_quarter_slower(monkeypatch):
    slowed(monkeypatch, meshes, "_errors")


@world("kernel-solutions", becomes="confirmed")
def each_error_is_one_power_of_the_size(monkeypatch):
    def errors(size, rng):
        slopes = {"solution": -0.5, "narrow": 0, "wide": -0.25}
        return {name: rng.normal(1, 1e-3) * size**slope for name, slope in slopes.items()}

    monkeypatch.setattr(solutions, "_on_the_sphere", errors)


@world("natural-neumann", slow=True)
def the_layer_vanishes_a_quarter_slower(monkeypatch):
    slowed(monkeypatch, solutions, "_on_the_interval")


@world("noisy-normals", becomes="confirmed")
def the_error_is_one_power_of_the_size(monkeypatch):
    def errors(size, rng):
        return {
            "chosen": rng.normal(1, 1e-3) / size**0.25,
            "wide": rng.normal(1, 1e-3),
            "counted": rng.normal(2, 1e-3),
        }

    monkeypatch.setattr(noisy_normals, "_errors", errors)


@world("best-heat-time", becomes="confirmed")
def the_error_is_exactly_as_predicted(monkeypatch):
    def errors(sphere, size, rng):
        best = size ** (-2 / (sphere.dim + 6))
        found = {
            f"{factor}": factor**2 + factor**-2
            for factor in best_time._FACTORS
            if size == best_time._SEARCHED
        }
        found |= {"at the predicted t": best, "at t ∝ N^(-2/(d+2))": 1}
        return {name: rng.normal(1, 1e-3) * error for name, error in found.items()}

    monkeypatch.setattr(best_time, "_errors", errors)
