"""Exact geometry: shapes, densities, samplers, symbolic calculus and spectra."""
