"""Worlds for the claims about the dual problem, its steps and the gradient's norm."""

import numpy as np

from beltrami.convergence.claims.lipschitz import dual_gap, multiples, non_convex, primal_step
from beltrami.lipschitz import duals, penalties
from beltrami.lipschitz.graph import Graph
from worlds import slowed, world


@world("dual-rate", "near-feasibility")
def the_errors_fall_a_quarter_more_slowly(monkeypatch):
    slowed(monkeypatch, dual_gap, "_errors")


@world("dual-consistency")
def the_dual_value_is_a_twentieth_too_small(monkeypatch):
    sound = multiples.Labels.draw

    def faulty(*arguments):
        means, steepest = sound(*arguments)
        return means, 0.95 * steepest

    monkeypatch.setattr(multiples.Labels, "draw", faulty)


@world("non-convex-gap")
def the_duality_gap_closes_a_quarter_more_slowly(monkeypatch):
    sound = non_convex._gap
    monkeypatch.setattr(
        non_convex, "_gap", lambda covering, offset: sound(covering, offset) * covering**-0.25
    )


@world("network-gap", slow=True)
def the_networks_stay_a_sixth_too_steep(monkeypatch):
    sound = non_convex._excess
    monkeypatch.setattr(
        non_convex, "_excess", lambda *arguments: {"excess": sound(*arguments)["excess"] + 1 / 6}
    )


@world("uniform-multipliers", becomes="inconclusive")
def algorithm_2_ignores_lambda(monkeypatch):
    sound = penalties.HeatKernel.averaged
    monkeypatch.setattr(penalties.HeatKernel, "averaged", lambda self, lam: sound(self, np.ones_like(lam)))


@world("uniform-multipliers", becomes="refuted")
def the_energy_counts_each_pair_twice(monkeypatch):
    sound = penalties.HeatKernel.averaged
    monkeypatch.setattr(penalties.HeatKernel, "averaged", lambda self, lam: sound(self, 2 * lam))


@world("gradient-norm")
def the_quotients_are_two_percent_short(monkeypatch):
    sound = Graph.gradient_norms
    monkeypatch.setattr(Graph, "gradient_norms", lambda self, values: 0.98 * sound(self, values))


@world("mu-step", "mu-step-printed", becomes="refuted")
def the_mu_step_aims_at_twice_epsilon(monkeypatch):
    sound = duals.additive_mu
    monkeypatch.setattr(
        duals, "additive_mu", lambda mu, loss, epsilon, step: sound(mu, loss, 2 * epsilon, step)
    )


@world("projection", becomes="refuted")
def the_projection_has_no_clip(monkeypatch):
    monkeypatch.setattr(duals, "project_to_simplex", lambda lam: lam - lam.mean() + 1)


@world("primal-step", becomes="refuted")
def the_gradient_points_downhill(monkeypatch):
    sound = primal_step._Quadratic.gradient
    monkeypatch.setattr(primal_step._Quadratic, "gradient", lambda self, theta: -sound(self, theta))
