"""Manifolds whose geometry is known exactly, with functions, densities and samples on them.

``submanifold.py`` says what a shape must supply, ``manifold.py`` has what users call, and ``shapes/`` is the catalogue.
"""
