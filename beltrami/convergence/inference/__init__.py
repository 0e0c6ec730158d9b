"""From measured numbers to estimates, and from estimates to verdicts. Nothing here knows what a manifold is."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["judge"])  # for beltrami.judge
