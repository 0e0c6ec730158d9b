"""Numerics on the unit cube, which a chart maps onto a manifold. Nothing here knows of manifolds."""
