"""Worlds for the two simulated experiments. Training takes minutes, so the scores are substituted."""

from types import SimpleNamespace

import numpy as np

from beltrami.convergence.claims.lipschitz import experiments
from beltrami.lipschitz.experiments import moons_methods
from worlds import world


def _accuracies(monkeypatch, lipschitz, manifold):
    """The methods whose λ moves score ``lipschitz``, and the others up to 0.02 less than ``manifold``."""

    def train(moons, method, t):
        wobble = np.random.default_rng(moons.seed).uniform(0, 0.02)
        return SimpleNamespace(
            accuracy=lipschitz if method.lambda_step else manifold - wobble, diverged=False
        )

    monkeypatch.setattr(moons_methods, "train", train)


@world("two-moons", becomes="confirmed")
def only_lipschitz_learning_is_perfect(monkeypatch):
    _accuracies(monkeypatch, lipschitz=1.0, manifold=0.7)


@world("two-moons", becomes="refuted")
def lipschitz_learning_leads_but_is_never_perfect(monkeypatch):
    _accuracies(monkeypatch, lipschitz=0.95, manifold=0.7)


def _arrivals(monkeypatch, lead_over_weight_decay):
    means = {"Algorithm 1": 80, "ERM": 60, "manifold": 60, "ambient": 80 - lead_over_weight_decay}
    rng = np.random.default_rng(0)
    monkeypatch.setattr(experiments, "_arrivals", lambda method, seed: means[method] + rng.integers(-2, 3))


@world("navigation", becomes="confirmed")
def algorithm_1_arrives_most_often(monkeypatch):
    _arrivals(monkeypatch, lead_over_weight_decay=15)


@world("navigation", becomes="refuted")
def weight_decay_arrives_most_often(monkeypatch):
    _arrivals(monkeypatch, lead_over_weight_decay=-15)
