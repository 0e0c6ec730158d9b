"""The choices in training a model."""

from dataclasses import dataclass

from beltrami._core import checks
from beltrami._core.schedule import Schedule

CONSTRAINED = ("gradient", "laplacian")  # Algorithms 1 and 2
BASELINES = ("erm", "ambient", "manifold")


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """``LipschitzRegressor`` describes them."""

    t: float | Schedule | None = None
    energy: str = "averaged"
    gamma: float | None = None
    dual_steps: str = "multiplicative"
    mu_step: float | None = None
    lambda_step: float | None = None
    primal_steps: int = 10
    learning_rate: float | None = None
    batch_size: int | None = None
    tolerance: float | None = None
    max_steps: int | None = None

    def _check(self) -> None:
        checks.choice(self.energy, "energy", ("averaged", "rebuilt"))
        checks.choice(self.dual_steps, "dual_steps", ("multiplicative", "additive"))
        for name in ("gamma", "mu_step", "lambda_step", "learning_rate", "tolerance"):
            if getattr(self, name) is not None:
                checks.positive(getattr(self, name), name, or_zero=name == "lambda_step")
        for name in ("primal_steps", "batch_size", "max_steps"):
            if getattr(self, name) is not None or name == "primal_steps":
                checks.integer(getattr(self, name), name)
