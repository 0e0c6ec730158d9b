"""Plots and tables of results.

A ``Panel`` is a plot as plain data, and a ``Table`` is columns. Neither loads Matplotlib until something is drawn.
"""
