"""The ordering and the factorisations, against dense linear algebra."""

import numpy as np
import pytest
from scipy import sparse

import beltrami as bt
from beltrami._core.factorizations.cholesky import SparseCholesky
from beltrami._core.factorizations.fronts import Fronts
from beltrami._core.factorizations.lu import SparseLU
from beltrami._core.factorizations.ordering import dissection_order
from beltrami.estimators.spectra import inverse


def grid(side):
    line = sparse.eye_array(side, k=1)
    return sparse.kronsum(line, line)


PATTERNS = {
    "grid": grid(25),
    "pieces": sparse.block_diag([grid(12), sparse.csr_array((90, 90)), grid(20)]),
    "clique": np.ones((150, 150)),
    "cliques in a row": sparse.kron(sparse.eye_array(9) + sparse.eye_array(9, k=1), np.ones((50, 50))),
    "star": np.outer(np.arange(300) == 7, np.ones(300)),
    "random": sparse.random_array((500, 500), density=0.01, rng=0),
    "one": np.ones((1, 1)),
}


def unsymmetric(name):
    matrix = sparse.csr_array(PATTERNS[name], dtype=float, copy=True)
    matrix.data = np.random.default_rng(0).standard_normal(matrix.nnz)
    return sparse.csr_array(
        matrix + sparse.diags_array(1 + abs(matrix).sum(axis=1) + abs(matrix).sum(axis=0))
    )


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-13)])
def test_lu_solves(name, dtype, tolerance):
    matrix = unsymmetric(name)
    sides = np.random.default_rng(1).standard_normal((matrix.shape[0], 3))
    solve = SparseLU(matrix, Fronts(matrix), dtype)
    expected = np.linalg.solve(matrix.toarray(), sides)
    np.testing.assert_allclose(solve(sides), expected, atol=tolerance, rtol=0)
    np.testing.assert_allclose(solve(sides[:, 0]), expected[:, 0], atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", PATTERNS)
def test_cholesky_solves(name):
    matrix = unsymmetric(name) + unsymmetric(name).T
    factor = SparseCholesky(matrix).factor(matrix)
    dense = np.linalg.inv(matrix.toarray())
    np.testing.assert_allclose(factor(np.ones(len(dense))), dense.sum(axis=1), atol=1e-13)
    rows = range(0, len(dense), 37)
    np.testing.assert_allclose([factor.inverse_diagonal(row) for row in rows], dense.diagonal()[rows])


def test_a_grid_fills_in_far_less_than_a_band_would():
    pattern = sparse.csr_array(grid(200) + grid(200).T)
    assert sorted(dissection_order(pattern)) == list(range(200**2))
    fronts = Fronts(pattern)
    assert np.sum(fronts.widths * (fronts.heights - (fronts.widths - 1) / 2)) < 200**3 / 2


def test_a_matrix_that_needs_pivoting_across_blocks_is_solved():
    size = 4000
    shift = sparse.csr_array(sparse.eye_array(size, k=1) + sparse.eye_array(size, k=1 - size))
    side = np.arange(size, dtype=float)
    np.testing.assert_allclose(inverse.inverse_of(shift).solve(side), np.roll(side, 1))


def test_single_precision_costs_a_spectrum_no_digit(monkeypatch):
    fitted = bt.LocalPolynomial(4).fit(bt.Sphere().sample(5000, rng=0))
    monkeypatch.setattr(inverse, "_FEW", 10**6)
    by_superlu = fitted.spectrum(9).values
    monkeypatch.setattr(inverse, "_FEW", 0)
    monkeypatch.setattr(inverse, "_LARGE", 0)
    assert inverse.inverse_of(sparse.csr_array(sparse.eye_array(5000) - fitted.operator())).is_rough
    np.testing.assert_allclose(fitted.spectrum(9).values, by_superlu, atol=1e-7)
