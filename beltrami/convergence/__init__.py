"""Studies, rates, and the rules that turn measurements into verdicts."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["judge"])  # for beltrami.judge
