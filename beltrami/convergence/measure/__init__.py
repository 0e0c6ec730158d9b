"""Draws clouds, calls an estimator on them, and scores its answers. ``loop.measure`` is the only loop."""
