"""A wrong estimator must not get its claim confirmed."""

import dataclasses

import numpy as np
import pytest

import beltrami as bt
from beltrami.convergence.claims import select
from beltrami.convergence.inference.judge import Finding


def first_verdict(name):
    """One case that is not confirmed settles the claim, so the rest need not run."""
    return next(item.verdict for item in select([name])[0].measure(bt.Run()) if isinstance(item, Finding))


@pytest.mark.release
@pytest.mark.parametrize("factor", [1, -1, 2, 0.5])
@pytest.mark.parametrize("name", ["laplacian-pointwise", "energy"])
def test_the_laplacian(monkeypatch, name, factor):
    sound = bt.PointCloudLaplacian.laplacian
    monkeypatch.setattr(bt.PointCloudLaplacian, "laplacian", lambda *a, **k: factor * sound(*a, **k))
    assert first_verdict(name) == ("confirmed" if factor == 1 else "refuted")


@pytest.mark.parametrize("factor", [1, -1, 0.5, 1 - np.eye(2) / 2], ids=["sound", "sign", "half", "diagonal"])
@pytest.mark.parametrize("name", ["hessian-rate", "hessian-bound"])
def test_the_quadratic_fit(monkeypatch, name, factor):
    sound = bt.LocalPolynomial.derivatives

    def faulty(*arguments, **settings):
        found = sound(*arguments, **settings)
        return dataclasses.replace(found, frame_hessian=factor * found.frame_hessian)

    monkeypatch.setattr(bt.LocalPolynomial, "derivatives", faulty)
    assert first_verdict(name) == ("confirmed" if np.all(factor == 1) else "refuted")
