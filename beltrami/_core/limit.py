"""What an estimator of the Laplacian tends to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limit:
    """The operator ``scale * p**density_power * (Δ + drift * ∇log p·∇)``, for sampling density p."""

    scale: float = 1.0
    density_power: float = 0.0
    drift: float = 0.0

    def __str__(self) -> str:
        operator = f"Δ + {self.drift:g} ∇log p·∇".replace("+ 1 ", "+ ") if self.drift else "Δ"
        factors = [f"{self.scale:g}"] * (self.scale != 1) + [f"p^{self.density_power:g}"] * bool(
            self.density_power
        )
        return f"{' '.join(factors)} ({operator})" if factors else operator
