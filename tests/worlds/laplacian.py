"""Faults planted in Definition 2, and operators for which the printed statements hold."""

import dataclasses

import beltrami as bt
from beltrami.convergence.claims.laplacian import constants
from beltrami.estimators.kernel.point_cloud import inverse_power
from worlds import world

Cloud = bt.PointCloudLaplacian


def scale_the_estimate(monkeypatch, factor):
    sound = Cloud.laplacian
    monkeypatch.setattr(Cloud, "laplacian", lambda self, *a, **k: factor(self) * sound(self, *a, **k))


@world("laplacian-limit", becomes="refuted", slow=True)
@world("energy-weighted", slow=True)
def a_drift_of_one_and_a_tenth(monkeypatch):
    """Degrees to the power 0.45, where the definition has 1/2."""

    def charge(self):
        return inverse_power(self._others / (len(self.points_) - 1), 0.45) * self.weights_

    def factor(self, targets, total, mass):
        return inverse_power(total / len(self.points_), 0.55) / (self.t_ * len(self.points_))

    monkeypatch.setattr(Cloud, "_charge", charge)
    monkeypatch.setattr(Cloud, "_factor", factor)


@world("laplacian-pointwise", "energy", becomes="refuted")
def a_flipped_sign(monkeypatch):
    scale_the_estimate(monkeypatch, lambda cloud: -1)


@world("laplacian-pointwise", "energy", becomes="refuted")
@world("energy-from-p", becomes="refuted", slow=True)
@world("laplacian-sharp-rate", "laplacian-boundary", "laplacian-boundary-printed", slow=True)
def an_estimate_a_tenth_too_small(monkeypatch):
    scale_the_estimate(monkeypatch, lambda cloud: 0.9)


@world("operator-bound", "laplacian-pointwise")
@world("energy-weighted", "energy-worst-case", slow=True)
def an_estimate_four_percent_too_large(monkeypatch):
    scale_the_estimate(monkeypatch, lambda cloud: 1.04)


@world("theory-schedule", "theory-error", slow=True)
def a_prediction_an_eighth_too_large(monkeypatch):
    sound = constants.theory

    def faulty(*arguments):
        prediction = sound(*arguments)
        return dataclasses.replace(prediction, errors=1.125 * prediction.errors)

    monkeypatch.setattr(constants, "theory", faulty)


@world("theory-best-t", slow=True)
def a_best_time_two_fifths_too_large(monkeypatch):
    sound = constants.theory

    def faulty(*arguments):
        prediction = sound(*arguments)
        return dataclasses.replace(prediction, best_t=1.4 * prediction.best_t)

    monkeypatch.setattr(constants, "theory", faulty)


@world("laplacian-variance", becomes="refuted", slow=True)
def no_division_by_t(monkeypatch):
    scale_the_estimate(monkeypatch, lambda cloud: cloud.t_)


@world("energy-weighted", becomes="refuted")
def weights_that_are_ignored(monkeypatch):
    sound = Cloud.fit
    monkeypatch.setattr(Cloud, "fit", lambda self, points, weights=None: sound(self, points))


@world("degree-limit")
def degrees_a_twentieth_too_large(monkeypatch):
    sound = Cloud.degrees_.fget
    monkeypatch.setattr(Cloud, "degrees_", property(lambda self: 1.05 * sound(self)))
