"""What an estimator of the Laplacian tends to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limit:
    """The operator ``scale * p**density_power * (Δ + drift * ∇log p·∇)``, for sampling density p."""

    scale: float = 1.0
    density_power: float = 0.0
    drift: float = 0.0

    def __str__(self) -> str:
        size = f"{abs(self.drift):g} " * (abs(self.drift) != 1)
        operator = f"Δ {'+-'[self.drift < 0]} {size}∇log p·∇" if self.drift else "Δ"
        factors = [f"{self.scale:g}"] * (self.scale != 1)
        factors += [f"p^{self.density_power:g}"] * bool(self.density_power)
        return f"{' '.join(factors)} ({operator})" if factors else operator
