"""Worlds for the claims about the local quadratic fit and the Gaussian regulariser."""

import dataclasses

import beltrami as bt
from beltrami.convergence.claims.hessian import eigenvalue, patches
from worlds import world


def scale_the_hessian(monkeypatch, factor):
    sound = bt.LocalPolynomial.derivatives

    def faulty(*arguments, **settings):
        derivatives = sound(*arguments, **settings)
        return dataclasses.replace(derivatives, frame_hessian=factor * derivatives.frame_hessian)

    monkeypatch.setattr(bt.LocalPolynomial, "derivatives", faulty)


@world("coefficients", "hessian-bound", "hessian-rate", becomes="refuted")
def the_hessian_has_the_wrong_sign(monkeypatch):
    scale_the_hessian(monkeypatch, -1)


@world("coefficients", "hessian-rate")
def the_hessian_is_one_percent_large(monkeypatch):
    scale_the_hessian(monkeypatch, 1.01)


@world("taylor-residual", becomes="refuted")
def the_hessian_changes_faster_than_gamma(monkeypatch):
    manifold, formula, gamma = patches.CASES["S²"]
    monkeypatch.setitem(patches.CASES, "S²", (manifold, f"10*({formula})", gamma))


@world("gram-eigenvalue", becomes="refuted")
def the_points_lie_on_a_line(monkeypatch):
    sound = eigenvalue.design
    monkeypatch.setattr(eigenvalue, "design", lambda x: sound(x * [1, 0]))


@world("gram-eigenvalue")
def the_eigenvalue_is_a_twentieth_too_large(monkeypatch):
    sound = eigenvalue._eigenvalues
    monkeypatch.setattr(eigenvalue, "_eigenvalues", lambda *arguments: 1.05 * sound(*arguments))


@world("stabilised-energy", becomes="refuted")
def the_penalty_is_one_percent_large(monkeypatch):
    sound = bt.GaussianRegularizer.penalty
    monkeypatch.setattr(bt.GaussianRegularizer, "penalty", lambda self, values: 1.01 * sound(self, values))
