"""Exact expansions of estimators in their width, by Laplace's method."""
