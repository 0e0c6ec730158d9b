"""Bounds on a formula over whole cells, and the search for its jumps, peaks and zeros."""
