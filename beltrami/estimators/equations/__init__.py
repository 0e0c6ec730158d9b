"""Equations that are solved with a Laplacian: Poisson's and the heat equation, and whether they are stable."""
