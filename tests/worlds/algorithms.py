"""Faults in the steps of Algorithms 1 and 2, and in our own dual ascent."""

import dataclasses

import numpy as np

from beltrami.convergence.claims.lipschitz import algorithm_2
from beltrami.lipschitz import duals, penalties
from beltrami.lipschitz.graph import Graph
from worlds import world


@world("algorithm-1")
def no_penalty(monkeypatch):
    monkeypatch.setattr(penalties, "steepest_pairs", lambda graph, lam, values: penalties.NO_PAIRS)


@world("algorithm-1")
def a_penalty_twice_too_large(monkeypatch):
    """The optimum stays where it is, but μ has to double."""
    sound = penalties.steepest_pairs
    monkeypatch.setattr(penalties, "steepest_pairs", lambda graph, lam, values: sound(graph, 2 * lam, values))


@world("algorithm-2", becomes="confirmed", slow=True)
def the_energy_averages_lambda_over_each_pair(monkeypatch):
    sound = algorithm_2.train
    monkeypatch.setattr(
        algorithm_2, "train", lambda task, **changes: sound(task, **changes | {"energy": "averaged"})
    )


@world("algorithm-1")
def a_projection_without_its_clip(monkeypatch):
    monkeypatch.setattr(duals, "project_to_simplex", lambda lam: lam - lam.mean() + 1)


@world("algorithm-1")
def a_lambda_step_with_the_wrong_sign(monkeypatch):
    sound = duals.additive_lambda
    monkeypatch.setattr(duals, "additive_lambda", lambda lam, squares, step: sound(lam, squares, -step))


@world("algorithm-1")
def a_mu_step_that_aims_a_tenth_too_high(monkeypatch):
    sound = duals.additive_mu
    monkeypatch.setattr(
        duals, "additive_mu", lambda mu, loss, epsilon, step: sound(mu, loss, 1.1 * epsilon, step)
    )


@world("lipschitz-closed-form", slow=True)
@world("formulations", "ambient-problem", "interpolation")
def edges_a_twentieth_too_long(monkeypatch):
    sound = Graph.from_points

    def faulty(*arguments, **settings):
        graph = sound(*arguments, **settings)
        return dataclasses.replace(graph, lengths=1.05 * graph.lengths)

    monkeypatch.setattr(Graph, "from_points", faulty)


@world("lipschitz-multipliers", becomes="refuted", slow=True)
def multipliers_reported_as_uniform(monkeypatch):
    monkeypatch.setattr(Graph, "at_points", lambda graph, weights: np.ones(graph.size))
