"""Integrals over a manifold."""
